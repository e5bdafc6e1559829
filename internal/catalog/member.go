package catalog

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
)

// Called returns the field below f that the API calls as, or nil. For a key of a map or an index of
// a list that has no rule of its own, that is the element.
func (f *Field) Called(as string) *Field {
	if i := slices.IndexFunc(f.Fields, func(child *Field) bool { return child.As == as && !child.Hidden }); i >= 0 {
		return f.Fields[i]
	}
	return f.Element
}

// HoldsSensitive reports whether the field, or any that is shown below it, is sensitive.
func (f *Field) HoldsSensitive() bool {
	return f.contains(func(f *Field) bool { return f.Sensitive && f.Shown() })
}

// HoldsComputed reports whether the provider may choose the field's value, or any below it.
func (f *Field) HoldsComputed() bool { return f.contains(func(f *Field) bool { return f.Computed }) }

// Expose is a state as a document's templates see it: by the API's names, with what callers never
// see left out, and with what is sensitive marked.
func (t *Type) Expose(state Stored) cty.Value {
	e := exposer{sensitive: setOf(state.Sensitive), withheld: setOf(state.Withheld)}
	return e.value(t.Root(), state.Tree, "")
}

// ExposeUnknown is Expose for an object of which only the type is known.
func (t *Type) ExposeUnknown() cty.Value { return t.Expose(t.unknownState()) }

func (t *Type) unknownState() Stored {
	state := &doc.Node{Kind: doc.Map}
	for _, f := range t.Root().Fields {
		state.Fields = append(state.Fields, doc.Field{Key: f.Name, Value: &doc.Node{Kind: doc.Unknown}})
	}
	return Stored{Tree: state}
}

type exposer struct{ sensitive, withheld map[string]bool }

func (e exposer) value(f *Field, n *doc.Node, pointer string) cty.Value {
	ty := cty.DynamicPseudoType
	if f != nil && f.Kind == Primitive && !f.JSON {
		ty = f.Type
	}
	var v cty.Value
	switch n = f.Shape(n); {
	case n.IsNull():
		return cty.NullVal(ty)
	case n.Kind == doc.Unknown:
		v = cty.UnknownVal(ty)
	case n.Kind == doc.List:
		items := make([]cty.Value, len(n.Items))
		for i, item := range n.Items {
			items[i] = e.value(f.element(), item, pointer+"/"+strconv.Itoa(i))
		}
		v = cty.TupleVal(items)
	case n.Kind == doc.Map:
		v = e.object(f, n, pointer)
	default:
		v = new(decoder).dynamic(n, pointer)
	}
	if e.sensitive[pointer] || f != nil && f.Sensitive {
		return v.Mark(expr.Sensitive)
	}
	return v
}

func (e exposer) object(f *Field, n *doc.Node, pointer string) cty.Value {
	entries := make(map[string]cty.Value, len(n.Fields))
	for _, entry := range n.Fields {
		child, key := f.renamed(entry.Key)
		at := doc.Child(pointer, entry.Key)
		if !e.withheld[at] && (child == nil || child.Shown()) {
			entries[key] = e.value(child, entry.Value, at)
		}
	}
	return cty.ObjectVal(entries)
}

// HasImportRule reports whether an object of the type can be found from its spec.
func (t *Type) HasImportRule() bool { return t.importID != nil }
