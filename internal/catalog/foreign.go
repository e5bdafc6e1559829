package catalog

import (
	"slices"

	"github.com/tofugate/tofugate/internal/doc"
)

// SecretAt turns paths that are sensitive, by the provider's names, into pointers as Spec.Secret has
// them. It leaves out what the schema makes sensitive anyway.
func (t *Type) SecretAt(paths [][]string) (pointers []string) {
	for _, path := range paths {
		f, pointer, open := t.Root(), "", true
		for _, step := range path {
			if f == nil || f.Sensitive || f.Kind == Any {
				break
			}
			if open = open && !f.sequence(); open {
				pointer = doc.Child(pointer, step)
			}
			f = f.at(step)
		}
		if f != nil && !f.Sensitive && pointer != "" && !slices.Contains(pointers, pointer) {
			pointers = append(pointers, pointer)
		}
	}
	return pointers
}

// Query is the spec that may have given a data source this state. It cannot be told whether an
// attribute that is both optional and computed was asked for, so that is for the caller to try.
func (t *Type) Query(state *doc.Node, withComputed bool) (*Spec, error) {
	return t.Decode(t.Root().query(state, withComputed), false)
}

func (f *Field) query(n *doc.Node, withComputed bool) *doc.Node {
	if f == nil || f.Kind == Primitive {
		return n
	}
	if f.Kind == Any && n.Get("type") != nil && len(n.Fields) == 2 { // how a state file writes a dynamic value
		return n.Get("value")
	}
	out := &doc.Node{Kind: n.Kind, Text: n.Text}
	for _, item := range n.Items {
		out.Items = append(out.Items, f.Element.query(item, withComputed))
	}
	for _, entry := range n.Fields {
		child, key := f.renamed(entry.Key)
		if child == nil || !child.Settable || child.Computed && !withComputed {
			continue
		}
		out.Add(key, child.query(entry.Value, withComputed))
	}
	return out
}

// Named returns the field for a key below f, by the provider's name, or nil where the schema says nothing.
func (f *Field) Named(name string) *Field { return f.at(name) }

// Ruled reports whether a value or default rule sets the field, or one below it.
func (f *Field) Ruled() bool { return f.filled }

// Plain reports whether callers see the field's value just as the provider has it.
func (f *Field) Plain() bool {
	return !f.contains(func(below *Field) bool { return below != f && below.As != below.Name || !below.Shown() || below.JSON })
}

// Settings returns the provider's config as it is written, and the tree of its fields.
func (p *Provider) Settings() (*Field, *doc.Node) { return p.root, p.settings.root }
