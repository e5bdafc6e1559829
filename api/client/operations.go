package client

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
)

const firstPoll, longestPoll = 10 * time.Millisecond, 250 * time.Millisecond

// stepsPerSecond spaces out the polls of a large operation, since each answer has all its steps.
const stepsPerSecond = 2000

// Operation returns an operation as it is now.
func (c *Client) Operation(ctx context.Context, namespace, id string) (*Operation, error) {
	return call[Operation](ctx, c, newRequest(http.MethodGet, nil, "namespaces", namespace, "operations", id))
}

// Operations lists a namespace's audit trail, the newest first.
func (c *Client) Operations(ctx context.Context, namespace string, options ...Option) iter.Seq2[*Operation, error] {
	return list[Operation](ctx, c, options, "namespaces", namespace, "operations")
}

// Cancel makes an operation on a stack or a blueprint start nothing new. Its running calls finish. One
// that awaits approval is withdrawn.
func (c *Client) Cancel(ctx context.Context, namespace, id string) (*Operation, error) {
	return call[Operation](ctx, c, newRequest(http.MethodPost, nil, "namespaces", namespace, "operations", id, "cancel"))
}

// followError is an operation that could not be followed to its end. It may still be running.
type followError struct{ error }

func (e followError) Unwrap() error { return e.error }

// finish makes one attempt at a request, and sees a 202 to its end.
func (c *Client) finish(ctx context.Context, r *request) (*answer, error) {
	for followed := ""; ; {
		a, err := c.send(ctx, r)
		if err != nil || a.status != http.StatusAccepted || !r.writes {
			return a, err
		}
		_, location, _ := strings.Cut(a.header.Get("Location"), "/v1/namespaces/")
		namespace, id, ok := strings.Cut(location, "/operations/")
		if !ok || id == followed {
			return nil, fmt.Errorf("%s accepted the write, and named no running operation", c.URL)
		}
		op, err := c.follow(ctx, namespace, id, r.progress)
		if err != nil {
			return nil, followError{fmt.Errorf("lost sight of the operation %s, which may still be running: %w", id, err)}
		}
		if op.Status == "awaiting_approval" {
			return nil, &AwaitingApproval{Operation: op}
		}
		if op.Error != nil {
			op.Error.Operation = op.ID
			return nil, op.Error
		}
		// The same key now gives this write's own result, where a GET might give a later one's.
		followed = id
	}
}

// follow returns an operation once it is not running. Report may be nil.
func (c *Client) follow(ctx context.Context, namespace, id string, report func(*Operation)) (*Operation, error) {
	r := newRequest(http.MethodGet, nil, "namespaces", namespace, "operations", id)
	if report == nil {
		r.header.Set("Prefer", "wait=25")
	}
	pauses := backoff.ExponentialBackOff{InitialInterval: firstPoll, MaxInterval: longestPoll, Multiplier: 2}
	for {
		op, err := call[Operation](ctx, c, r)
		if err != nil {
			return nil, err
		}
		if report != nil {
			report(op)
			r.header.Set("Prefer", fmt.Sprint("wait=", min(25, len(op.Progress.Steps)/stepsPerSecond))) // which its end cuts short
		}
		if op.Status != "running" {
			return op, nil
		}
		if err := sleep(ctx, pauses.NextBackOff()); err != nil {
			return nil, err
		}
	}
}
