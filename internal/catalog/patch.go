package catalog

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
)

// NormalizeKeys writes a tree's keys as stored ones are written, so that the two can be matched. It
// leaves alone a key that would collide, which is for Decode to refuse.
func NormalizeKeys(n *doc.Node) *doc.Node {
	if len(n.Items) == 0 && len(n.Fields) == 0 {
		return n
	}
	normal := *n
	normal.Items, normal.Fields = slices.Clone(n.Items), slices.Clone(n.Fields)
	for i, item := range n.Items {
		normal.Items[i] = NormalizeKeys(item)
	}
	taken := fieldsOf(n)
	for i, entry := range n.Fields {
		normal.Fields[i].Value = NormalizeKeys(entry.Value)
		if key := cty.NormalizeString(entry.Key); taken[key] == nil {
			normal.Fields[i].Key, taken[key] = key, entry.Value
		}
	}
	return &normal
}

// MisspeltRemovals finds the nulls in a merge patch that name no attribute. Merging drops them, so
// Decode would never see that the value meant to be cleared is still there. What the stored spec
// has can be removed whatever it is: a newer provider may have dropped the attribute.
func (t *Type) MisspeltRemovals(patch, stored *doc.Node) []problem.Fault {
	d := decoder{caller: true}
	d.removals(t.Root(), patch, stored, "/spec")
	return d.faults
}

func (d *decoder) removals(f *Field, patch, stored *doc.Node, pointer string) {
	if patch.IsNull() || f.Kind == Any || f.Kind == Primitive {
		return
	}
	if f.sequence() { // a list in a patch is not merged, but a block sent as a bare object is
		d.removals(f.Element, patch, nil, pointer)
		return
	}
	was := stored.Lookup()
	for _, entry := range patch.Fields {
		child, at := f.at(entry.Key), doc.Child(pointer, entry.Key)
		if f.Kind == Object {
			child = d.find(f, entry.Key)
		}
		switch {
		case len(d.faults) == maxFaults:
			return
		case child != nil && len(entry.Value.Fields) > 0:
			d.removals(child, entry.Value, was(entry.Key), at)
		case child == nil && entry.Value.IsNull() && was(entry.Key) == nil:
			d.fault(at, entry.Pos, "is not an attribute%s", d.suggest(f, entry.Key))
		}
	}
}
