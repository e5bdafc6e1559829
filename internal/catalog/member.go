package catalog

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/rules"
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
func (t *Type) ExposeUnknown() cty.Value {
	state := &doc.Node{Kind: doc.Map}
	for _, f := range t.Root().Fields {
		state.Fields = append(state.Fields, doc.Field{Key: f.Name, Value: &doc.Node{Kind: doc.Unknown}})
	}
	return t.Expose(Stored{Tree: state})
}

type exposer struct{ sensitive, withheld map[string]bool }

func (e exposer) value(f *Field, n *doc.Node, pointer string) cty.Value {
	ty := cty.DynamicPseudoType
	if f != nil && f.Kind == Primitive {
		ty = f.Type
	}
	var v cty.Value
	switch {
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

// Ignorable checks a path, by the API's names, whose changes are to be ignored.
func (t *Type) Ignorable(path rules.Path) bool {
	f := t.Root()
	for _, step := range path {
		if f.sequence() && f.MaxItems == 1 {
			f = f.Element
		}
		if f.sequence() {
			return false
		}
		if f = f.Called(step.Name); f == nil || !f.Settable || step.Each && f.Kind != List {
			return false
		}
		if step.Each {
			f = f.Element
		}
	}
	return true
}

// Ignoring returns a spec that asks, at each Ignorable path, for what the object has now.
func (t *Type) Ignoring(spec *Spec, paths []rules.Path, state cty.Value) *Spec {
	v := spec.Value
	for _, path := range paths {
		v = t.Root().ignoring(path, v, state)
	}
	return &Spec{Value: v, Secret: spec.Secret}
}

func (f *Field) ignoring(path rules.Path, asked, state cty.Value) cty.Value {
	switch {
	case len(path) == 0 && (f.WriteOnly || asked.IsNull() && f.Computed):
		return asked
	case len(path) == 0:
		return f.rewrite(state, (*Field).derive)
	case !asked.IsKnown() || f.Kind != Map && (asked.IsNull() || state.IsNull()):
		return asked
	case f.sequence():
		items, now := asked.AsValueSlice(), state.AsValueSlice()
		for i := range min(len(items), len(now)) {
			items[i] = f.Element.ignoring(path, items[i], now[i])
		}
		if v, err := f.sequenceOf(items); err == nil {
			return v
		}
		return asked
	}
	child, entries := f.Called(path[0].Name), entriesOf(asked)
	key := path[0].Name
	if child.Name != "" {
		key = child.Name
	}
	valueOf := func(entries map[string]cty.Value) cty.Value {
		if v, ok := entries[key]; ok {
			return v
		}
		return child.absent()
	}
	entries[key] = child.ignoring(path[1:], valueOf(entries), valueOf(entriesOf(state)))
	if f.Kind == Object {
		return cty.ObjectVal(entries)
	}
	if entries[key].IsNull() {
		delete(entries, key)
	}
	if v, err := f.mapOf(entries); err == nil && (len(entries) > 0 || !asked.IsNull()) {
		return v
	}
	return asked
}

func entriesOf(v cty.Value) map[string]cty.Value {
	if empty(v) {
		return map[string]cty.Value{}
	}
	return v.AsValueMap()
}
