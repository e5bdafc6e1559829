package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"strconv"
	"time"
)

// Revision is a resource or a stack as one of its writes left it. A stack's spec is its inputs, and its
// state is its outputs.
type Revision struct {
	Revision  int64             `json:"revision"`
	Region    string            `json:"region,omitempty"`
	Spec      json.RawMessage   `json:"spec"`
	State     json.RawMessage   `json:"state,omitempty"`    // left out of lists
	Document  json.RawMessage   `json:"document,omitempty"` // a stack's, if one had been applied
	Labels    map[string]string `json:"labels"`
	Refs      map[string]string `json:"refs"`
	Redacted  []string          `json:"redacted"`
	Subject   string            `json:"subject"` // who wrote it; empty if that is no longer known
	Operation string            `json:"operation"`
	At        time.Time         `json:"at"`
}

func revisionsPath(namespace, typ, name string, below ...string) []string {
	return append([]string{"namespaces", namespace, "resources", typ, name, "revisions"}, below...)
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

// Revisions lists a resource's history, the newest first.
func (c *Client) Revisions(ctx context.Context, namespace, typ, name string, options ...Option) iter.Seq2[*Revision, error] {
	return list[Revision](ctx, c, options, revisionsPath(namespace, typ, name)...)
}

// Revision returns one revision of a resource, with its state.
func (c *Client) Revision(ctx context.Context, namespace, typ, name string, revision int64, options ...Option) (*Revision, error) {
	return call[Revision](ctx, c, newRequest(http.MethodGet, options, revisionsPath(namespace, typ, name, decimal(revision))...))
}

// Restore is a Put of one of a resource's revisions, with its sensitive values.
func (c *Client) Restore(ctx context.Context, namespace, typ, name string, revision int64, options ...Option) (*Resource, error) {
	return call[Resource](ctx, c, newWrite(http.MethodPost, options, revisionsPath(namespace, typ, name, decimal(revision), "restore")...))
}

// StackRevisions lists a stack's history, the newest first.
func (c *Client) StackRevisions(ctx context.Context, namespace, stack string, options ...Option) iter.Seq2[*Revision, error] {
	return list[Revision](ctx, c, options, stackPath(namespace, stack, "revisions")...)
}

// StackRevision returns one revision of a stack, with its outputs.
func (c *Client) StackRevision(ctx context.Context, namespace, stack string, revision int64, options ...Option) (*Revision, error) {
	return call[Revision](ctx, c, newRequest(http.MethodGet, options, stackPath(namespace, stack, "revisions", decimal(revision))...))
}

// RestoreStack is an ApplyStack of the document and the inputs of one of a stack's revisions.
func (c *Client) RestoreStack(ctx context.Context, namespace, stack string, revision int64, options ...Option) (*Stack, error) {
	return call[Stack](ctx, c, newWrite(http.MethodPost, options, stackPath(namespace, stack, "revisions", decimal(revision), "restore")...))
}
