package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
)

// Members returns a way to show each of an owner's records, with the references between them.
func Members(types *catalog.Catalog, all []*record.Record, reveal bool) func(*record.Record) *client.Member {
	addresses, dependents := map[string]string{}, map[string][]string{}
	for _, r := range all {
		addresses[r.UID] = r.Address
		for _, uid := range r.Edges {
			dependents[uid] = append(dependents[uid], r.Address)
		}
	}
	return func(r *record.Record) *client.Member {
		return &client.Member{
			Resource: *Resource(r.TypeIn(types), r, reveal), Address: r.Address, Mode: string(stack.ModeOf(r)), Deposed: r.Deposed,
			DependsOn: List(dependencies(r, addresses)), Dependents: List(slices.Compact(dependents[r.UID])),
		}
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
	}
	for _, pointer := range v.Redacted {
		shown.Redacted = append(shown.Redacted, "/outputs"+strings.TrimPrefix(pointer, "/state"))
	}
	return shown
}
