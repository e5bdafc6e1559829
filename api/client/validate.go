package client

import (
	"context"
	"net/http"
	"strings"
)

// Validation is what is said of a document in which no fault was found.
type Validation struct {
	// UnsetInputs are the required inputs that were given no value. What depends on their values was not checked.
	UnsetInputs []string `json:"unset_inputs"`
}

// Validate checks a stack's document, in YAML or JSON, against the served types. The gateway stores nothing
// and calls no provider. The document's faults come as the Errors of a Problem. It takes the option Input.
func (c *Client) Validate(ctx context.Context, document []byte, options ...Option) (*Validation, error) {
	return call[Validation](ctx, c, newRequest(http.MethodPost, options, "validate").withText(document))
}

// CUE returns a file of CUE definitions: for a stack's document, and for the types that match some glob, or
// with no globs for all that the caller has a grant for. An empty pkg names the package `stack`.
func (c *Client) CUE(ctx context.Context, pkg string, globs ...string) ([]byte, error) {
	r := newRequest(http.MethodGet, nil, "cue")
	if pkg != "" {
		r.query.Set("package", pkg)
	}
	if len(globs) > 0 {
		r.query.Set("types", strings.Join(globs, ","))
	}
	return c.text(ctx, r)
}
