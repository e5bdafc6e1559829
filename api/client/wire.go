package client

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"
)

// Resource is one record, and the object behind it.
type Resource struct {
	Namespace string  `json:"namespace"`
	Type      string  `json:"type"`
	Name      string  `json:"name"`
	Region    string  `json:"region,omitempty"`
	ID        *string `json:"id"` // the provider's; nil if the object has none
	// Status is ready, creating, updating, deleting, failed, missing or unknown. In the answer to a write
	// that needs approval, it is awaiting_approval.
	Status   string            `json:"status"`
	Revision int64             `json:"revision"`
	Labels   map[string]string `json:"labels"`
	Spec     json.RawMessage   `json:"spec"`  // what the caller asked for
	State    json.RawMessage   `json:"state"` // what the provider last reported
	Refs     map[string]string `json:"refs"`
	// Redacted points at the sensitive values that were left out.
	Redacted []string `json:"redacted"`
	// Drift points at what has changed since the last write. It is nil unless the object was just read.
	Drift []string `json:"drift,omitzero"`
	// InSync says whether a write of the same spec would do nothing. It is nil unless the object was
	// just read, and its spec could be planned.
	InSync *bool   `json:"in_sync,omitempty"`
	Change *Change `json:"change,omitempty"` // of a dry run
	// Outdated says that its blueprint has been edited since its last write.
	Outdated   bool      `json:"outdated,omitempty"`
	Warnings   []string  `json:"warnings"`
	Operation  string    `json:"operation,omitempty"` // the one that is writing it, or else the last to change it
	CreatedAt  time.Time `json:"created_at"`
	UpdatedAt  time.Time `json:"updated_at"`
	ObservedAt time.Time `json:"observed_at,omitzero"`
	ExpiresAt  time.Time `json:"expires_at,omitzero"`
	// DriftedAt is when a read first saw drift that a write would act on. It is zero if the last saw none.
	DriftedAt time.Time `json:"drifted_at,omitzero"`
	// ETag is for IfMatch. Lists and dry runs have none.
	ETag string `json:"-"`
}

// Change is what a write would do to one resource. Its pointers lead into Before and After.
type Change struct {
	Address string `json:"address"` // in its stack, or else the resource's name
	Type    string `json:"type"`
	// Action is create, update, replace, delete, release, read or none.
	Action       string          `json:"action"`
	Why          string          `json:"why"`
	Before       json.RawMessage `json:"before"` // a state, or null
	After        json.RawMessage `json:"after"`
	Unknown      []string        `json:"unknown"`  // known only after the apply
	Redacted     []string        `json:"redacted"` // sensitive, and so left out of Before or After
	Changed      []string        `json:"changed"`  // of an update or a replacement, sensitive values included
	ReplacePaths []string        `json:"replace_paths"`
	LosesData    bool            `json:"loses_data"`
	MovedFrom    *string         `json:"moved_from"`
	ImportID     *string         `json:"import_id"`
	// DependsOn has the addresses that its declaration in a stack refers to.
	DependsOn []string `json:"depends_on,omitempty"`
}

// Data is what a data source gave.
type Data struct {
	State    json.RawMessage `json:"state"`
	Redacted []string        `json:"redacted"`
	Warnings []string        `json:"warnings"`
}

// Page is part of a list. Next is the cursor for the rest, or nil at the end.
type Page[T any] struct {
	Items []T     `json:"items"`
	Next  *string `json:"next"`
}

// Operation is one durable write request, and its entry in the audit trail.
type Operation struct {
	ID string `json:"id"`
	// Kind is create, update, replace, import, delete, forget, renew, expire, reveal, or for a stack apply or move.
	Kind      string `json:"kind"`
	Target    string `json:"target"` // type/name
	Caller    string `json:"caller"`
	RequestID string `json:"request_id"`
	// Status is awaiting_approval, running, succeeded, failed or unknown.
	Status       string     `json:"status"`
	Error        *Problem   `json:"error,omitempty"`
	ProviderText string     `json:"provider_text,omitempty"` // shown to an admin only
	Progress     Progress   `json:"progress"`
	CreatedAt    time.Time  `json:"created_at"`
	FinishedAt   *time.Time `json:"finished_at"`

	// One that has needed approval says what it would do: to a resource, or else to a stack.
	Approval *Approval `json:"approval,omitempty"`
	Change   *Change   `json:"change,omitempty"`
	Plan     *Plan     `json:"plan,omitempty"`
}

// Progress counts an operation's steps: the provider calls that change something.
type Progress struct {
	Total  int    `json:"total"`
	Done   int    `json:"done"`
	Failed int    `json:"failed"`
	Steps  []Step `json:"steps,omitempty"` // left out of lists
}

// Step is one provider call that changes something.
type Step struct {
	Address string `json:"address,omitempty"`
	Action  string `json:"action"` // create, update or delete
	// Status is pending, running, succeeded, failed or unknown.
	Status string `json:"status"`
	// LateID is the id of an object that the call reported after the step had been given up on.
	LateID string `json:"late_id,omitempty"`
}

// Identity is who the gateway takes the caller for.
type Identity struct {
	Subject string   `json:"subject"`
	Groups  []string `json:"groups"`
	Grants  []Grant  `json:"grants"`
}

// Grant allows verbs on the types and in the namespaces that match its globs.
type Grant struct {
	Namespaces []string `json:"namespaces"`
	Types      []string `json:"types"`
	Allow      []string `json:"allow"`
}

// Namespace is a tenant that has records.
type Namespace struct {
	Name string `json:"name"`
}

// Problem is an error as RFC 9457 writes it. Switch on its Code, which is empty if the answer
// was not the gateway's own.
type Problem struct {
	Type      string  `json:"type"`
	Title     string  `json:"title"`
	Status    int     `json:"status"`
	Code      string  `json:"code"`
	Detail    string  `json:"detail"`
	Retryable bool    `json:"retryable"`
	RequestID string  `json:"request_id"`
	Operation string  `json:"operation,omitempty"`
	Resource  string  `json:"resource,omitempty"` // the path of a record that the failed write left to be dealt with
	Errors    []Fault `json:"errors"`
	Plan      *Plan   `json:"plan,omitempty"` // of a destroy_not_allowed

	retryAfter time.Duration
}

// Fault is one thing wrong with a request, and its place.
type Fault struct {
	Pointer string `json:"pointer"`
	Detail  string `json:"detail"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
}

func (p *Problem) Error() string {
	return fmt.Sprintf("%s (%d): %s", cmp.Or(p.Code, "unexpected answer"), p.Status, p.Detail)
}

// Type is a resource type or a data source. Lists leave out its schemas.
type Type struct {
	Name             string   `json:"name"`
	Kind             string   `json:"kind"`               // resource or data
	Provider         string   `json:"provider,omitempty"` // its name in the config
	Description      string   `json:"description"`
	Regions          []string `json:"regions"` // the first is the default
	Deprecated       bool     `json:"deprecated"`
	DestroyLosesData bool     `json:"destroy_loses_data"`

	// Spec and State are JSON Schemas, in OpenAPI 3.0's dialect. They refer to #/definitions/NAME.
	Spec        json.RawMessage `json:"spec,omitempty"`
	State       json.RawMessage `json:"state,omitempty"`
	Definitions json.RawMessage `json:"definitions,omitempty"`
	// Identity and Filter are the schemas of an ImportIdentity and of Discover's filter, if the type takes them.
	Identity json.RawMessage `json:"identity,omitempty"`
	Filter   json.RawMessage `json:"filter,omitempty"`
}

// Stack is a document's resources, planned and applied together.
type Stack struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Status is ready, creating, updating, deleting, or failed if its last apply did not finish.
	Status    string          `json:"status"`
	Revision  int64           `json:"revision"`
	Outputs   json.RawMessage `json:"outputs"`
	Redacted  []string        `json:"redacted"`       // points at the sensitive outputs that were left out
	Summary   Summary         `json:"summary"`        // what the last apply did
	Plan      *Plan           `json:"plan,omitempty"` // of a dry run
	Warnings  []string        `json:"warnings"`
	Operation string          `json:"operation,omitempty"`
	CreatedAt time.Time       `json:"created_at"`
	UpdatedAt time.Time       `json:"updated_at"`
	ExpiresAt time.Time       `json:"expires_at,omitzero"`
	DriftedAt time.Time       `json:"drifted_at,omitzero"` // as in Resource
	// ETag is for IfMatch. Lists and dry runs have none.
	ETag string `json:"-"`
}

// Plan is what an apply would do.
type Plan struct {
	ID       string    `json:"id,omitempty"` // of a saved plan
	Summary  Summary   `json:"summary"`
	Changes  []*Change `json:"changes"`
	Hints    []string  `json:"hints"`
	Warnings []string  `json:"warnings"`
	// Outputs shows the outputs as one updated object. It is nil if none would change.
	Outputs *Change `json:"outputs,omitempty"`
	// Edits says that the apply would change the stack's own record, such as its document or outputs,
	// which it may do with no change to any resource.
	Edits bool `json:"edits"`
}

// Summary counts the changes of a plan, or of an apply.
type Summary struct {
	Create  int `json:"create"`
	Update  int `json:"update"`
	Replace int `json:"replace"`
	Delete  int `json:"delete"`
	Release int `json:"release"`
	Move    int `json:"move"`
	Import  int `json:"import"`
	Skipped int `json:"skipped"` // unchanged and fresh enough, so not read
}

// Member is a record in a stack, or a part of a blueprint. Its status may also be dormant.
type Member struct {
	Resource
	Address    string   `json:"address"`
	Mode       string   `json:"mode"`              // managed or data
	Deposed    bool     `json:"deposed,omitempty"` // it was replaced, and awaits deletion
	DependsOn  []string `json:"depends_on"`
	Dependents []string `json:"dependents"`
}
