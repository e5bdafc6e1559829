// Package config reads the config file into its shape, with positions, defaults and the built-in
// profiles merged in. It knows no provider's schema: package catalog checks what needs one.
package config

import (
	"time"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/vault"
)

// Config is a whole config file. Its paths are absolute.
type Config struct {
	File       string // as it was named; empty for a config made in memory
	Digest     string // the SHA-256 of its bytes, in hex
	Dir        string // where relative paths start, and where providers run
	Listen     string
	BasePath   string // such as /infra, with no slash at its end; empty at the root
	TLS        *TLS
	DataDir    string
	Wait       time.Duration // how long a write waits before it answers 202
	Limits     Limits
	Quotas     []Quota
	Sandbox    SandboxMode
	Store      Store
	Install    Install
	Auth       *auth.Config // nil: every caller may do everything
	AuthNone   bool         // `auth: none` is spelled out, so any address and Host is allowed
	Protect    []string     // which of ProtectOpenAPI and ProtectMetrics take a token
	Vault      *vault.Config
	Providers  []*Provider
	Blueprints []Blueprint
	Fleets     []*Fleet
	Webhooks   []*Webhook
	Drift      []Drift
	Expiry     []Expiry
	Approvals  []Approval // nil if the key is left out
	MCP        *MCP       // nil: there is no /mcp
	Unset      []string   // environment variables that the file names and that are not set
}

// MCP says how agents are served.
type MCP struct {
	Writes bool   // they get the tools that change resources
	URL    string // where they reach /mcp; empty to go by each request
}

// TLS names the server's certificate.
type TLS struct{ CertFile, KeyFile string }

// Store says where records are kept, and under which key.
type Store struct {
	URL             string // empty: SQLite in DataDir
	KeyFile         string
	VaultTransit    string // mount/key
	OldKeyFiles     []string
	OldVaultTransit string
	Lease           time.Duration
	Retention       time.Duration // of finished operations, their idempotency keys, and events
	Revisions       int           // of each resource and stack
}

// Install says where provider binaries come from.
type Install struct {
	Dirs        []string
	Offline     bool
	LockFile    string
	TofuMirror  string // a URL
	TofuKeyFile string
}

// Provider is one entry of `providers`.
type Provider struct {
	Name        string
	Pos         doc.Pos
	Source      string
	From        []string // source addresses that it had before
	Version     string
	Path        string
	Regions     []string // the first is the default
	Credentials *Credentials
	Config      *doc.Node // a map whose strings are templates over ns, region and secret
	Env         map[string]*expr.Template
	PassEnv     []string // of the gateway's own variables, as NAME=value; nil if the key is left out
	Timeout     time.Duration
	Pool        Pool
	Sandbox     Sandbox
	Resources   []*Type // as written: a name may be a glob
	Data        []*Type
	Ephemeral   []*Type // nil if the key is left out
	Errors      []rules.ErrorRule
	ProfileName string   // empty: the one for the provider's type prefix
	Secrets     []string // what the entry took from environment variables whose names look secret

	file    string    // for faults
	envOff  []string  // variables of the profile that the entry sets to null
	profile *Provider // set by WithProfile
}

// Credentials is the source of a namespace's secret. Exactly one of Vault, File and Exec is set.
// Their templates see ns and region.
type Credentials struct {
	Vault     *expr.Template
	VaultData *doc.Node      // a map to post to that path, whose strings are templates; nil: it is read
	File      *expr.Template // a relative result starts at Config.Dir
	Exec      []*expr.Template
	PassEnv   []string // for the command, as in Provider
	Public    []string // fields that are not secret
}

// Pool bounds a provider's processes.
type Pool struct {
	Parallelism  int // requests at once, for each namespace and region
	Idle         time.Duration
	MaxAge       time.Duration
	MaxMemory    int64
	MaxProcesses int
}

// Type is the rules for a resource type or a data source.
type Type struct {
	Name             string
	Pos              doc.Pos
	As               string
	UnlistedHidden   bool
	Hidden           bool
	Attributes       []*Attribute
	ImportID         *Template
	ImportState      *ImportState
	Lookup           *Lookup
	NeedsOneOf       *OneOf
	GoneWhen         *Template
	SerializeBy      *Template
	Unique           []Unique
	SharedIDs        bool // `unique_ids: false`
	DestroyLosesData bool

	written *doc.Node // the entry as the file has it
}

// Template is a rule's template, and where it was written.
type Template struct {
	*expr.Template
	Pos doc.Pos // zero for a rule that a profile brought
}

// ImportState turns an id into a state from which the provider can read the object.
type ImportState struct {
	Pos   doc.Pos   // zero for a rule that a profile brought
	State *doc.Node // a map whose strings are templates
}

// OneOf is attributes of which a write must set at least one.
type OneOf struct {
	Pos        doc.Pos // zero for a rule that a profile brought
	Attributes []rules.Path
}

// Lookup turns an id into the provider's import id, by way of a data source.
type Lookup struct {
	Pos      doc.Pos // zero for a rule that a profile brought
	Data     string
	Spec     *doc.Node // its strings are templates
	ImportID *Template
}

// Unique says that an attribute's value is taken once within a scope.
type Unique struct {
	Pos       doc.Pos // zero for a rule that a profile brought
	Attribute rules.Path
	Namespace bool
	Region    bool
	Within    []rules.Path
}

// Attribute is the rules for one attribute.
type Attribute struct {
	Path        rules.Path
	Pos         doc.Pos // zero for a rule that a profile brought
	As          string
	Description string
	Value       *doc.Node // any value, whose strings are templates
	Default     *doc.Node // likewise
	Hidden      bool
	JSON        bool // its string holds a JSON object, which is how the API has it
	Immutable   bool
	Reason      string // why it is immutable; may be empty
	IgnoreDrift bool
	Checks      rules.Checks

	written *doc.Node // the entry as the file has it
}
