package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
	"time"
)

// Desired is what a resource is to be. It needs a Spec, an ImportID or an ImportIdentity.
type Desired struct {
	Name   string            `json:"name,omitempty"` // for Create, which otherwise makes one up
	Region string            `json:"region,omitempty"`
	Labels map[string]string `json:"labels,omitzero"`
	Spec   any               `json:"spec,omitempty"` // anything that marshals to a JSON object
	// ImportID adopts the object that the provider knows by this id.
	ImportID string `json:"import_id,omitempty"`
	// ImportIdentity names it in place of ImportID: a Discovered's Identity, or anything else that marshals to a JSON object.
	ImportIdentity any `json:"import_identity,omitempty"`
	// Refs fill attributes from other resources: "/folder": "folder/root.uid".
	Refs map[string]string `json:"refs,omitzero"`
	TTL  TTL               `json:"ttl,omitzero"`
}

// TTL is how long from a write until its resource is deleted. Zero keeps the date that it has.
type TTL time.Duration

// Forever is the TTL of a resource that is not to expire.
const Forever TTL = -1

// MarshalJSON writes a duration, or null for Forever.
func (t TTL) MarshalJSON() ([]byte, error) {
	if t == Forever {
		return []byte("null"), nil
	}
	return json.Marshal(time.Duration(t).String())
}

// Get returns a resource.
func (c *Client) Get(ctx context.Context, namespace, typ, name string, options ...Option) (*Resource, error) {
	return call[Resource](ctx, c, newRequest(http.MethodGet, options, "namespaces", namespace, "resources", typ, name))
}

// List lists a namespace's resources of a type, or of all types if that is empty. Like every list, it
// fetches pages as they are needed, and ends after an error.
func (c *Client) List(ctx context.Context, namespace, typ string, options ...Option) iter.Seq2[*Resource, error] {
	if typ == "" {
		return list[Resource](ctx, c, options, "namespaces", namespace, "resources")
	}
	return list[Resource](ctx, c, options, "namespaces", namespace, "resources", typ)
}

// Create makes a new resource.
func (c *Client) Create(ctx context.Context, namespace, typ string, d Desired, options ...Option) (*Resource, error) {
	return call[Resource](ctx, c, newWrite(http.MethodPost, options, "namespaces", namespace, "resources", typ).withJSON(d))
}

// Put creates or changes a resource, so that it is as desired.
func (c *Client) Put(ctx context.Context, namespace, typ, name string, d Desired, options ...Option) (*Resource, error) {
	return call[Resource](ctx, c, newWrite(http.MethodPut, options, "namespaces", namespace, "resources", typ, name).withJSON(d))
}

// Patch changes a resource by a JSON Merge Patch over its Desired.
func (c *Client) Patch(ctx context.Context, namespace, typ, name string, patch any, options ...Option) (*Resource, error) {
	return call[Resource](ctx, c, newWrite(http.MethodPatch, options, "namespaces", namespace, "resources", typ, name).withJSON(patch))
}

// Renew gives a resource a new time to live, and changes nothing else.
func (c *Client) Renew(ctx context.Context, namespace, typ, name string, ttl TTL, options ...Option) (*Resource, error) {
	return c.Patch(ctx, namespace, typ, name, map[string]TTL{"ttl": ttl}, options...)
}

// Delete destroys a resource. Only a dry run returns one.
func (c *Client) Delete(ctx context.Context, namespace, typ, name string, options ...Option) (*Resource, error) {
	return call[Resource](ctx, c, newWrite(http.MethodDelete, options, "namespaces", namespace, "resources", typ, name))
}

// TakeOver records the instance of a Terraform module that a state has, and changes no object. Module says
// where it is, as in module.vpc, and is empty for the root. The state is JSON.
func (c *Client) TakeOver(ctx context.Context, namespace, typ, name, module string, d Desired, state []byte, options ...Option) (*Resource, error) {
	r := newWrite(http.MethodPost, options, "namespaces", namespace, "resources", typ, name, "tfstate")
	if module != "" {
		parameter("module", module).apply(r)
	}
	return call[Resource](ctx, c, r.withJSON(struct {
		Desired
		State json.RawMessage `json:"tfstate"`
	}{d, state}))
}

// ReadData reads a data source. The spec is anything that marshals to a JSON object.
// Where("region", …) picks another region than the default.
func (c *Client) ReadData(ctx context.Context, namespace, typ string, spec any, options ...Option) (*Data, error) {
	r := newRequest(http.MethodPost, options, "namespaces", namespace, "data", typ)
	region := r.query.Get("region")
	r.query.Del("region") // this route takes it in the body
	return call[Data](ctx, c, r.withJSON(Desired{Region: region, Spec: spec}))
}

// Namespaces lists the namespaces with records that the caller may read.
func (c *Client) Namespaces(ctx context.Context) iter.Seq2[*Namespace, error] {
	return list[Namespace](ctx, c, nil, "namespaces")
}

func list[T any](ctx context.Context, c *Client, options []Option, path ...string) iter.Seq2[*T, error] {
	return pages[T](ctx, c, func() *request { return newRequest(http.MethodGet, options, path...) })
}

// pages follows a list from the request for its first page.
func pages[T any](ctx context.Context, c *Client, first func() *request) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for r := first(); ; {
			page, err := call[Page[*T]](ctx, c, r)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if page.Next == nil {
				return
			}
			r.query.Set("cursor", *page.Next)
		}
	}
}
