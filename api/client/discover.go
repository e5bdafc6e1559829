package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
)

// Discovered is an object in a backend, which the namespace may import or holds already.
type Discovered struct {
	// Identity is for Desired.ImportIdentity.
	Identity    json.RawMessage `json:"identity"`
	DisplayName string          `json:"display_name"` // the provider's; it need not be unique, and may be empty
	Region      string          `json:"region,omitempty"`
	// Record is the namespace's record that holds the object: a resource's type/name, or the address of a
	// member of a stack or a blueprint. It is empty if there is none.
	Record string `json:"record,omitempty"`
	// Name is the only one that the object can be imported under. It is empty if any will do.
	Name string `json:"name,omitempty"`
	// Redacted points at the sensitive values that were left out of the identity.
	Redacted []string `json:"redacted"`
}

// Discover lists the objects of a type that are in the backend. The filter is the provider's own for that
// list: anything that marshals to a JSON object, or nil. Where("region", …) picks another region than the default.
func (c *Client) Discover(ctx context.Context, namespace, typ string, filter any, options ...Option) iter.Seq2[*Discovered, error] {
	path := []string{"namespaces", namespace, "discover", typ}
	if filter == nil {
		return list[Discovered](ctx, c, options, path...)
	}
	return pages[Discovered](ctx, c, func() *request {
		return newRequest(http.MethodPost, options, path...).withJSON(Desired{Spec: filter})
	})
}
