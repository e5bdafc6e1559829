package view

import (
	"slices"
	"strings"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/store"
)

// Document shows the document that was last applied to a stack, with its inputs under `values`. What
// is not shown stands as {"$redacted": true}.
func Document(owner *record.Record, reveal bool) *doc.Node {
	tree := redact(owner.Notes.Document, reveal)
	if values := redact(owner.Spec, reveal); len(values.Fields) > 0 {
		tree = tree.With("values", values)
	}
	return tree
}

func redact(stored catalog.Stored, reveal bool) *doc.Node {
	if stored.Tree.IsNull() {
		return doc.NewMap()
	}
	if reveal {
		return stored.Tree
	}
	return without(stored.Tree, "", stored.Sensitive)
}

func without(tree *doc.Node, top string, pointers []string) *doc.Node {
	hidden := map[string]bool{}
	for _, pointer := range pointers {
		hidden[pointer] = true
	}
	return tree.Rewrite(top, func(_ *doc.Node, pointer string) *doc.Node {
		if hidden[pointer] {
			return stack.Redacted
		}
		return nil
	})
}

// DerivedDocument writes a document that plans no change to these records.
func DerivedDocument(types *catalog.Catalog, members []*record.Record, reveal bool) *doc.Node {
	members = slices.DeleteFunc(slices.Clone(members), func(r *record.Record) bool { return r.Deposed || r.Status == store.Dormant })
	addresses := map[string]string{}
	for _, r := range members {
		addresses[r.UID] = r.Address
	}
	resources := &group{}
	for _, r := range members {
		address, _ := document.ParseAddress(r.Address) // it was printed from one
		resources.put(address.Steps(), declaration(r.TypeIn(types), r, addresses, reveal))
	}
	return doc.NewMap().Add("version", doc.Int(1)).Add("resources", resources.tree())
}

func declaration(t *catalog.Type, r *record.Record, addresses map[string]string, reveal bool) *doc.Node {
	n := doc.NewMap()
	name := r.TypeName(t)
	if r.Notes.Data {
		n.Add("$data", doc.Text(name))
	} else {
		n.Add("$type", doc.Text(name))
	}
	if t != nil && r.Region != "" && r.Region != t.Provider.DefaultRegion() {
		n.Add("$region", doc.Text(r.Region))
	}
	if after := dependencies(r, addresses); after != nil {
		n.Add("$depends_on", doc.Texts(after...))
	}
	if r.Notes.PreventDestroy {
		n.Add("$lifecycle", doc.NewMap().Add("prevent_destroy", doc.True()))
	}
	shown := catalog.View{Type: t, Reveal: reveal}
	shown.Spec(r.Spec)
	n.Fields = append(n.Fields, asData(without((&catalog.View{Type: t, Reveal: true}).Spec(r.Spec), "/spec", shown.Redacted)).Fields...)
	return n
}

// asData writes a value so that a document takes none of it for a template or an option.
func asData(n *doc.Node) *doc.Node {
	return n.Rewrite("", func(n *doc.Node, _ string) *doc.Node {
		switch {
		case n == stack.Redacted:
			return n
		case n.Kind == doc.String && (strings.Contains(n.Text, "${") || strings.Contains(n.Text, "%{")):
			return doc.Text(expr.Escape(n.Text))
		case slices.ContainsFunc(n.Fields, func(entry doc.Field) bool { return strings.HasPrefix(entry.Key, "$") }):
			return doc.NewMap().Add("$literal", n)
		}
		return nil
	})
}

// group gathers declarations by their addresses.
type group struct {
	declaration *doc.Node
	names       []string
	named       map[string]*group
	items       []*group
}

func (g *group) put(steps []document.Step, declaration *doc.Node) {
	switch {
	case len(steps) == 0:
		g.declaration = declaration
	case steps[0].IsIndex:
		for len(g.items) <= min(steps[0].Index, document.MaxNodes) {
			g.items = append(g.items, &group{}) // an empty group keeps the place of one that is missing
		}
		g.items[min(steps[0].Index, document.MaxNodes)].put(steps[1:], declaration)
	default:
		name := steps[0].Name
		if g.named[name] == nil {
			if g.named == nil {
				g.named = map[string]*group{}
			}
			g.named[name], g.names = &group{}, append(g.names, name)
		}
		g.named[name].put(steps[1:], declaration)
	}
}

func (g *group) tree() *doc.Node {
	if g.declaration != nil {
		return g.declaration
	}
	n := doc.NewMap()
	for _, name := range g.names {
		n.Add(name, g.named[name].tree())
	}
	if g.items != nil {
		n = &doc.Node{Kind: doc.List}
	}
	for _, item := range g.items {
		n.Items = append(n.Items, item.tree())
	}
	return n
}
