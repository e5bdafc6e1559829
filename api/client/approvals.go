package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// Approval says who must approve an operation, and who has decided on it.
type Approval struct {
	Goal      *ApprovalGoal `json:"goal,omitempty"` // nil for a delete
	Needs     []Approvers   `json:"needs"`          // one of each must still approve
	Decisions []Decision    `json:"decisions"`
	LapsesAt  time.Time     `json:"lapses_at"`
}

// ApprovalGoal is what a write asks its record to be, less sensitive values. A stack's spec is its inputs.
type ApprovalGoal struct {
	Spec     json.RawMessage   `json:"spec"`
	Document json.RawMessage   `json:"document,omitempty"`
	Labels   map[string]string `json:"labels"`
	Refs     map[string]string `json:"refs"`
	TTL      string            `json:"ttl,omitempty"` // a duration or "never"; empty if the write has none
}

// Approvers are the callers that some globs name.
type Approvers struct {
	Subjects []string `json:"subjects"`
	Groups   []string `json:"groups"`
}

// Decision is one approver's.
type Decision struct {
	Subject  string    `json:"subject"`
	Approved bool      `json:"approved"`
	Comment  string    `json:"comment"`
	At       time.Time `json:"at"`
}

// AwaitingApproval is the error of a write that has changed nothing yet, and will run if it is approved.
type AwaitingApproval struct{ Operation *Operation }

func (e *AwaitingApproval) Error() string {
	return fmt.Sprintf("the write to %s awaits approval, as the operation %s", e.Operation.Target, e.Operation.ID)
}

// Approve approves an operation. If that is the last approval that it needs, it runs, and this returns
// once it has ended. Otherwise its status is still awaiting_approval.
func (c *Client) Approve(ctx context.Context, namespace, id, comment string, options ...Option) (*Operation, error) {
	r := decision(namespace, id, "approve", comment, options)
	op, err := call[Operation](ctx, c, r)
	if err == nil && op.Status == "running" {
		op, err = c.follow(ctx, namespace, id, r.progress)
	}
	if err == nil && op.Error != nil {
		return nil, op.Error
	}
	return op, err
}

// Reject makes an operation that awaits approval fail.
func (c *Client) Reject(ctx context.Context, namespace, id, comment string) (*Operation, error) {
	return call[Operation](ctx, c, decision(namespace, id, "reject", comment, nil))
}

func decision(namespace, id, verdict, comment string, options []Option) *request {
	return newRequest(http.MethodPost, options, "namespaces", namespace, "operations", id, verdict).withJSON(map[string]string{"comment": comment})
}
