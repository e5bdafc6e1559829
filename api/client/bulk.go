package client

import (
	"context"
	"crypto/rand"
	"iter"
	"net/http"
	"time"
)

// RolloutRequest says which outdated instances of a blueprint to bring up to date, and how.
type RolloutRequest struct {
	Type          string            `json:"type"`
	Namespaces    []string          `json:"namespaces,omitzero"` // globs; nil is all
	Labels        map[string]string `json:"labels,omitempty"`
	Parallel      int               `json:"parallel,omitempty"`     // zero is 1
	MaxFailures   int               `json:"max_failures,omitempty"` // that it goes on after
	AllowReplace  bool              `json:"allow_replace,omitempty"`
	AllowDataLoss bool              `json:"allow_data_loss,omitempty"`
}

// Rollout is how far a RolloutRequest has come.
type Rollout struct {
	ID     string `json:"id,omitempty"` // a dry run has none
	Type   string `json:"type"`
	Caller string `json:"caller"`
	// Status is running, succeeded, failed or canceled.
	Status     string        `json:"status"`
	Counts     RolloutCounts `json:"counts"`
	Items      []RolloutItem `json:"items"`
	Error      *Problem      `json:"error,omitempty"`
	CreatedAt  time.Time     `json:"created_at"`
	FinishedAt *time.Time    `json:"finished_at"`
}

// RolloutCounts counts a rollout's items by their status.
type RolloutCounts struct {
	Total            int `json:"total"`
	Pending          int `json:"pending"`
	Running          int `json:"running"`
	Succeeded        int `json:"succeeded"`
	Failed           int `json:"failed"`
	Skipped          int `json:"skipped"`
	AwaitingApproval int `json:"awaiting_approval"`
}

// RolloutItem is one instance.
type RolloutItem struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Status is pending, running, succeeded, failed, skipped or awaiting_approval.
	Status    string   `json:"status"`
	Operation string   `json:"operation,omitempty"`
	Change    *Change  `json:"change,omitempty"` // in a dry run
	Error     *Problem `json:"error,omitempty"`  // why it failed, or was skipped
}

// StartRollout starts a rollout, and does not wait for it. With DryRun it gives each instance's change.
func (c *Client) StartRollout(ctx context.Context, asked RolloutRequest, options ...Option) (*Rollout, error) {
	r := newRequest(http.MethodPost, options, "rollouts").withJSON(asked)
	if r.header.Get("Idempotency-Key") == "" {
		r.header.Set("Idempotency-Key", rand.Text())
	}
	return call[Rollout](ctx, c, r)
}

// Rollout returns a rollout as it is now.
func (c *Client) Rollout(ctx context.Context, id string) (*Rollout, error) {
	return call[Rollout](ctx, c, newRequest(http.MethodGet, nil, "rollouts", id))
}

// Rollouts lists those that the caller may see, the newest first, with no items.
func (c *Client) Rollouts(ctx context.Context) iter.Seq2[*Rollout, error] {
	return list[Rollout](ctx, c, nil, "rollouts")
}

// CancelRollout makes a rollout start no more instances. Those that it has started finish.
func (c *Client) CancelRollout(ctx context.Context, id string) (*Rollout, error) {
	return call[Rollout](ctx, c, newRequest(http.MethodPost, nil, "rollouts", id, "cancel"))
}

// EmptyNamespace destroys every resource and stack of a namespace. Confirm must be its name again. Only a dry
// run returns a plan.
func (c *Client) EmptyNamespace(ctx context.Context, namespace, confirm string, options ...Option) (*Plan, error) {
	r := newWrite(http.MethodDelete, options, "namespaces", namespace)
	if confirm != "" {
		r.query.Set("confirm", confirm)
	}
	return call[Plan](ctx, c, r)
}
