package client

import (
	"context"
	"encoding/json"
	"iter"
	"net/http"
)

// Import says which object to adopt into a stack, and at which address.
type Import struct {
	Address string `json:"address"`
	Type    string `json:"type"`
	ID      string `json:"import_id"`
	Region  string `json:"region,omitempty"`
}

func stackPath(namespace, stack string, below ...string) []string {
	return append([]string{"namespaces", namespace, "stacks", stack}, below...)
}

// Stack returns a stack.
func (c *Client) Stack(ctx context.Context, namespace, stack string, options ...Option) (*Stack, error) {
	return call[Stack](ctx, c, newRequest(http.MethodGet, options, stackPath(namespace, stack)...))
}

// Stacks lists a namespace's stacks.
func (c *Client) Stacks(ctx context.Context, namespace string) iter.Seq2[*Stack, error] {
	return list[Stack](ctx, c, nil, "namespaces", namespace, "stacks")
}

// DriftedStacks lists those of a namespace's stacks in which the last drift check found drift.
func (c *Client) DriftedStacks(ctx context.Context, namespace string) iter.Seq2[*Stack, error] {
	return list[Stack](ctx, c, []Option{flag("drifted")}, "namespaces", namespace, "stacks")
}

// ApplyStack plans a document, in YAML or JSON, and applies it. A plan that deletes or replaces is
// refused without AllowDestroy, and the Problem then has that plan.
func (c *Client) ApplyStack(ctx context.Context, namespace, stack string, document []byte, options ...Option) (*Stack, error) {
	return call[Stack](ctx, c, newWrite(http.MethodPut, options, stackPath(namespace, stack)...).withText(document))
}

// RenewStack gives a stack a new time to live, and changes nothing else.
func (c *Client) RenewStack(ctx context.Context, namespace, stack string, ttl TTL, options ...Option) (*Stack, error) {
	return call[Stack](ctx, c, newWrite(http.MethodPatch, options, stackPath(namespace, stack)...).withJSON(map[string]TTL{"ttl": ttl}))
}

// DeleteStack destroys a stack and all its members. Only a dry run returns a stack.
func (c *Client) DeleteStack(ctx context.Context, namespace, stack string, options ...Option) (*Stack, error) {
	return call[Stack](ctx, c, newWrite(http.MethodDelete, options, stackPath(namespace, stack)...))
}

// Document returns the document that was last applied to a stack, or one derived from its records.
func (c *Client) Document(ctx context.Context, namespace, stack string, options ...Option) (json.RawMessage, error) {
	return c.text(ctx, newRequest(http.MethodGet, options, stackPath(namespace, stack, "document")...))
}

// SavePlan plans a document, and has the gateway keep the plan for ApplyPlan.
func (c *Client) SavePlan(ctx context.Context, namespace, stack string, document []byte, options ...Option) (*Plan, error) {
	return call[Plan](ctx, c, newRequest(http.MethodPost, options, stackPath(namespace, stack, "plans")...).withText(document))
}

// Plan returns a saved plan.
func (c *Client) Plan(ctx context.Context, namespace, stack, id string, options ...Option) (*Plan, error) {
	return call[Plan](ctx, c, newRequest(http.MethodGet, options, stackPath(namespace, stack, "plans", id)...))
}

// ApplyPlan does what a saved plan showed, whatever that destroys, or fails with the code stale_plan.
func (c *Client) ApplyPlan(ctx context.Context, namespace, stack, id string, options ...Option) (*Stack, error) {
	return call[Stack](ctx, c, newWrite(http.MethodPost, options, stackPath(namespace, stack, "plans", id, "apply")...))
}

// Member returns the record at an address in a stack.
func (c *Client) Member(ctx context.Context, namespace, stack, address string, options ...Option) (*Member, error) {
	return call[Member](ctx, c, newRequest(http.MethodGet, options, stackPath(namespace, stack, "resources", address)...))
}

// Members lists a stack's records in the order of their addresses.
func (c *Client) Members(ctx context.Context, namespace, stack string, options ...Option) iter.Seq2[*Member, error] {
	return list[Member](ctx, c, options, stackPath(namespace, stack, "resources")...)
}

// MoveMember gives a record, or a group of them, another address. No object is touched.
func (c *Client) MoveMember(ctx context.Context, namespace, stack, from, to string, options ...Option) (*Stack, error) {
	r := newWrite(http.MethodPost, options, stackPath(namespace, stack, "moves")...)
	return call[Stack](ctx, c, r.withJSON(map[string]string{"from": from, "to": to}))
}

// ImportMember adopts an object into a stack, which it creates if need be.
func (c *Client) ImportMember(ctx context.Context, namespace, stack string, i Import, options ...Option) (*Stack, error) {
	return call[Stack](ctx, c, newWrite(http.MethodPost, options, stackPath(namespace, stack, "imports")...).withJSON(i))
}

// ForgetMember drops the record at an address, and leaves its object alone. Only a dry run returns a stack.
func (c *Client) ForgetMember(ctx context.Context, namespace, stack, address string, options ...Option) (*Stack, error) {
	r := newWrite(http.MethodDelete, options, stackPath(namespace, stack, "resources", address)...)
	Forget().apply(r)
	return call[Stack](ctx, c, r)
}

// ImportState takes a Terraform state over into a stack, whole or not at all.
func (c *Client) ImportState(ctx context.Context, namespace, stack string, state []byte, options ...Option) (*Stack, error) {
	return call[Stack](ctx, c, newWrite(http.MethodPost, options, stackPath(namespace, stack, "tfstate")...).withText(state))
}

// Export returns a stack as the text of a main.tf and its state, which holds every sensitive value.
// With no stack, it returns the namespace's single resources and the parts of its blueprints.
func (c *Client) Export(ctx context.Context, namespace, stack string) (config, state []byte, err error) {
	path := []string{"namespaces", namespace}
	if stack != "" {
		path = stackPath(namespace, stack)
	}
	return c.export(ctx, path...)
}

// ExportResource is Export for one resource. The instance of a Terraform module becomes a call of that.
func (c *Client) ExportResource(ctx context.Context, namespace, typ, name string) (config, state []byte, err error) {
	return c.export(ctx, "namespaces", namespace, "resources", typ, name)
}

func (c *Client) export(ctx context.Context, path ...string) (config, state []byte, err error) {
	if config, err = c.text(ctx, newRequest(http.MethodGet, nil, append(path, "export")...)); err == nil {
		state, err = c.text(ctx, newRequest(http.MethodGet, nil, append(path, "tfstate")...))
	}
	return config, state, err
}
