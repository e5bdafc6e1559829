package stack

import (
	"cmp"
	"maps"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// Redacted stands in a stored or shown document for a value that is not there. No document may hold
// it, so one that is sent back is refused, and never applied with a secret missing.
var Redacted = &doc.Node{Kind: doc.Map, Fields: []doc.Field{{Key: "$redacted", Value: &doc.Node{Kind: doc.Bool, Text: "true"}}}}

// AppliedDocument is the document that was last applied to a stack, with its inputs under `values`. It holds
// every sensitive value, and Redacted for each write-only one. It is nil if none has been applied.
func AppliedDocument(owner *record.Record) *doc.Node {
	tree, values := owner.Notes.Document.Tree, owner.Spec.Tree
	switch {
	case tree.IsNull():
		return nil
	case values.IsNull() || len(values.Fields) == 0:
		return tree
	}
	return tree.With("values", values)
}

// withoutWriteOnlyValues makes a stored document one that can be parsed, though not applied.
func withoutWriteOnlyValues(tree *doc.Node) *doc.Node {
	return cmp.Or(tree, &doc.Node{}).Rewrite("", func(n *doc.Node, _ string) *doc.Node {
		if doc.Equal(n, Redacted) {
			return &doc.Node{Kind: doc.Null}
		}
		return nil
	})
}

func (s secrets) storeDocument(d *document.Document) (stored catalog.Stored) {
	for name, level := range s.inputs {
		if fallback := d.Tree().Get("inputs").Get(name).Get("default"); !fallback.IsNull() {
			s.nodes[fallback] = max(s.nodes[fallback], level)
		}
	}
	delete(s.nodes, nil)
	if len(s.nodes) == 0 {
		return catalog.Stored{Tree: d.Tree()}
	}
	stored.Tree = d.Tree().Rewrite("", func(n *doc.Node, pointer string) *doc.Node {
		switch s.nodes[n] {
		case writeOnly:
			return Redacted
		case sensitive:
			stored.Sensitive = append(stored.Sensitive, pointer)
			return n
		}
		return nil
	})
	return stored
}

// storeInputs keeps the inputs that were given.
func (s secrets) storeInputs(d *document.Document, inputs document.Inputs, values *doc.Node, texts map[string]string) catalog.Stored {
	given := &doc.Node{Kind: doc.Map}
	for _, input := range d.Inputs {
		if _, ok := texts[input.Name]; (ok || !values.Get(input.Name).IsNull()) && s.inputs[input.Name] != writeOnly {
			value := expr.Tree(inputs[input.Name], doc.Pos{})
			if s.inputs[input.Name] == sensitive {
				value = catalog.Secret(value)
			}
			given.Fields = append(given.Fields, doc.Field{Key: input.Name, Value: value})
		}
	}
	return storeTree(given)
}

// storeTree keeps an object whose entries are each secret as a whole, or not at all.
func storeTree(n *doc.Node) catalog.Stored {
	stored := catalog.Stored{Tree: n}
	for _, entry := range n.Fields {
		if entry.Value.Any(func(n *doc.Node) bool { return n.Secret }) {
			stored.Sensitive = append(stored.Sensitive, doc.Child("", entry.Key))
		}
	}
	return stored
}

// WithoutWriteOnly returns a document, and the inputs from a query, less what may be write-only values:
// those that stand in its declarations, and those of its sensitive inputs. Where an input leads shows
// only in a plan, which a replay does not make.
func WithoutWriteOnly(types *catalog.Catalog, tree *doc.Node, texts map[string]string) (*doc.Node, map[string]string) {
	texts = maps.Clone(texts)
	inputs, hidden := sensitiveAmong(tree.Get("inputs")), map[*doc.Node]bool{}
	for name, fallback := range inputs {
		delete(texts, name)
		hidden[fallback] = true
	}
	for _, value := range fieldsOf(tree.Get("values")) {
		_, hidden[value.Value] = inputs[value.Key]
	}
	return tree.Rewrite("", func(n *doc.Node, _ string) *doc.Node {
		if hidden[n] {
			return Redacted
		}
		if name := n.Get("$type"); name != nil {
			if t := types.Resource(name.Text); t != nil {
				return t.WithoutWriteOnly(n)
			}
		}
		return nil
	}), texts
}
