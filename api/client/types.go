package client

import (
	"context"
	"iter"
	"net/http"
)

// Types lists the types that the caller has some grant for, without their schemas: resource types, then
// data sources.
func (c *Client) Types(ctx context.Context) iter.Seq2[*Type, error] {
	return list[Type](ctx, c, nil, "types")
}

// Type returns a type with its schemas. Where a resource type and a data source share the name, it
// returns the resource type, unless it is given Where("kind", "data").
func (c *Client) Type(ctx context.Context, name string, options ...Option) (*Type, error) {
	return call[Type](ctx, c, newRequest(http.MethodGet, options, "types", name))
}

// PutBody is Put for a body that someone else wrote, which is anything that marshals to a JSON object.
// The gateway checks all of it, where a Desired would drop a misspelt key or an empty value.
func (c *Client) PutBody(ctx context.Context, namespace, typ, name string, body any, options ...Option) (*Resource, error) {
	return call[Resource](ctx, c, newWrite(http.MethodPut, options, "namespaces", namespace, "resources", typ, name).withJSON(body))
}
