// Package view turns records and plans into what callers are shown. It decides nothing: whether
// to reveal is for its user to say.
package view

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/store"
)

// Resource shows a record. The type is nil where it is no longer served.
func Resource(t *catalog.Type, r *record.Record, reveal bool) *client.Resource {
	v := catalog.View{Type: t, Reveal: reveal, Redacted: []string{}}
	shown := &client.Resource{
		Namespace: r.Namespace, Type: r.TypeName(t), Name: r.Name, Region: r.Region, ID: Optional(v.ID(r.State)),
		Status: string(r.Status), Revision: r.Revision, Labels: orEmpty(r.Labels), Refs: orEmpty(r.Refs),
		Spec: v.Spec(r.Spec).AppendJSON(nil), State: v.State(r.State).AppendJSON(nil),
		Warnings: []string{}, Operation: cmp.Or(r.Lock, r.Operation),
		CreatedAt: r.CreatedAt, UpdatedAt: r.UpdatedAt, ObservedAt: r.ObservedAt, ExpiresAt: r.ExpiresAt, DriftedAt: r.DriftedAt,
	}
	shown.Redacted = v.Redacted
	shown.Outdated = r.Outdated(t)
	return shown
}

// ETag changes with each write that changes something. It holds the uid, so it is never used again.
func ETag(r *record.Record) string {
	return `"` + r.UID + "." + strconv.FormatInt(r.Revision, 10) + `"`
}

// Data shows what a data source gave.
func Data(t *catalog.Type, reading engine.Reading, reveal bool) *client.Data {
	v := catalog.View{Type: t, Reveal: reveal, Redacted: []string{}}
	state := v.State(t.StoreState(reading.State, nil)).AppendJSON(nil)
	return &client.Data{State: state, Redacted: v.Redacted, Warnings: List(reading.Warnings)}
}

// Problem shows a failure. The base path is added only here, since a stored failure outlives the config.
func Problem(p *problem.Problem, requestID, basePath string) *client.Problem {
	shown := &client.Problem{
		Type: "about:blank", Title: http.StatusText(p.Status), Status: p.Status, Code: string(p.Code), Detail: p.Detail,
		Retryable: p.Retryable, RequestID: requestID, Operation: p.Operation, Errors: []client.Fault{},
	}
	if p.Record != "" {
		shown.Resource = basePath + p.Record
	}
	if p.Plan != nil {
		_ = json.Unmarshal(p.Plan, &shown.Plan) // it was marshalled from one
	}
	for _, fault := range p.Faults {
		shown.Errors = append(shown.Errors, client.Fault(fault))
	}
	return shown
}

// Optional shows an empty string as null.
func Optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// List shows a nil slice as an empty list.
func List[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func orEmpty(m map[string]string) map[string]string {
	if m == nil {
		return map[string]string{}
	}
	return m
}

var null = json.RawMessage("null")

// Type shows a type as a list does.
func Type(t *catalog.Type) *client.Type {
	description, deprecated := t.Summary()
	shown := &client.Type{
		Name: t.As, Kind: Kind(t), Description: strings.TrimSpace(description), Regions: List(t.Regions()),
		Deprecated: deprecated, DestroyLosesData: t.LosesData,
	}
	if t.Provider != nil {
		shown.Provider = t.Provider.Name
	}
	return shown
}

// Kind is "resource" or "data".
func Kind(t *catalog.Type) string {
	if t.Data {
		return "data"
	}
	return "resource"
}

// TypeWithSchemas shows all of a type.
func TypeWithSchemas(t *catalog.Type) *client.Type {
	trees := []catalog.Tree{{Name: "Spec", Root: t.Root(), Use: catalog.InSpec}, {Name: "State", Root: t.StateRoot(), Use: catalog.InState}}
	roots, definitions := catalog.Schemas("#/definitions/", func(string) bool { return true }, append(trees, discoveryTrees(t)...)...)
	shown := Type(t)
	shown.Identity, shown.Filter = optionalJSON(roots.Get("Identity")), optionalJSON(roots.Get("Filter"))
	shown.Spec, shown.State = roots.Get("Spec").AppendJSON(nil), roots.Get("State").AppendJSON(nil)
	shown.Definitions = definitions.AppendJSON(nil)
	return shown
}

// Member shows one of an owner's records, with its references to the others and theirs to it.
func Member(types *catalog.Catalog, r *record.Record, n store.Neighbours, reveal bool) *client.Member {
	return &client.Member{
		Resource: *Resource(r.TypeIn(types), r, reveal), Address: r.Address, Mode: string(stack.ModeOf(r)), Deposed: r.Deposed,
		DependsOn: List(dependencies(r, n.Addresses)), Dependents: List(slices.Compact(slices.Clone(n.Dependents[r.UID]))),
	}
}

// dependencies lists the addresses that a record refers to, in order. Addresses is by uid.
func dependencies(r *record.Record, addresses map[string]string) (list []string) {
	for _, uid := range r.Edges {
		if address, ok := addresses[uid]; ok {
			list = append(list, address)
		}
	}
	slices.Sort(list)
	return list
}

// Stack shows a stack by its owner.
func Stack(owner *record.Record, reveal bool) *client.Stack {
	v := catalog.View{Reveal: reveal}
	shown := &client.Stack{
		Namespace: owner.Namespace, Name: owner.Name, Status: string(owner.Status), Revision: owner.Revision,
		Outputs: v.State(owner.State).AppendJSON(nil), Redacted: []string{}, Summary: client.Summary(owner.Notes.Summary),
		Warnings: []string{}, Operation: cmp.Or(owner.Lock, owner.Operation), CreatedAt: owner.CreatedAt, UpdatedAt: owner.UpdatedAt,
		ExpiresAt: owner.ExpiresAt, DriftedAt: owner.DriftedAt,
	}
	for _, pointer := range v.Redacted {
		shown.Redacted = append(shown.Redacted, "/outputs"+strings.TrimPrefix(pointer, "/state"))
	}
	return shown
}
