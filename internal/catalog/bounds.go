package catalog

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
)

// bound is a single value by which a value rule ties an object to its namespace.
type bound struct {
	route   route
	pointer string // into the rule's value, if that is an object or a map
}

// boundsOf finds the bounds in a value rule: its templates that read what differs between namespaces.
// A password is none, and an item of a list has no fixed place.
func boundsOf(r route) (bounds []bound) {
	if slices.ContainsFunc(r, func(h hop) bool { return h.WriteOnly || h.Sensitive }) {
		return nil
	}
	pin := r.end().pin
	pin.root.Rewrite("", func(n *doc.Node, pointer string) *doc.Node {
		if n.Kind == doc.List {
			return n
		}
		if template := pin.strings[n]; template != nil {
			if read := template.References(); reads(read, "ns") || reads(read, "secret") || reads(read, "provider") {
				bounds = append(bounds, bound{r, pointer})
			}
		}
		return nil
	})
	return bounds
}

// in lists the texts that an object has at the bound, but for empty ones.
func (b bound) in(object cty.Value) (texts []string) {
	for _, v := range b.route.collect(object) {
		if n := encode(b.route.end(), v, false).At(b.pointer); !n.IsNull() && n.Text != "" {
			texts = append(texts, n.Text)
		}
	}
	return texts
}

func (b bound) shared(object, other cty.Value) bool {
	theirs := b.in(other)
	return slices.ContainsFunc(b.in(object), func(text string) bool { return slices.Contains(theirs, text) })
}

// Strays reports whether an object has, at one of its bounds, a value that none of the others has.
func (t *Type) Strays(object cty.Value, others ...cty.Value) bool {
	return slices.ContainsFunc(t.bounds, func(b bound) bool {
		return b.in(object) != nil && !slices.ContainsFunc(others, func(other cty.Value) bool { return b.shared(object, other) })
	})
}

// Belongs reports whether an object has, at one of its bounds, the value that the other has.
func (t *Type) Belongs(object, other cty.Value) bool {
	return slices.ContainsFunc(t.bounds, func(b bound) bool { return b.shared(object, other) })
}

// WithoutBounds returns an object less the attributes that tie it to a namespace.
func (t *Type) WithoutBounds(object cty.Value) cty.Value {
	absent := map[*Field]cty.Value{}
	for _, b := range t.bounds {
		absent[b.route.end()] = b.route.end().absent()
	}
	return t.Root().fill(object, absent, true)
}
