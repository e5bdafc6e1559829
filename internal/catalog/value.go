package catalog

import (
	"errors"
	"maps"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tofugate/tofugate/internal/doc"
)

var errMixed = errors.New("its items must all have the same type")

// sequenceOf builds the value of a List or Set.
func (f *Field) sequenceOf(items []cty.Value) (cty.Value, error) {
	switch {
	case f.Type.HasDynamicTypes():
		return f.conform(cty.TupleVal(items))
	case f.Kind == Set && len(items) == 0:
		return cty.SetValEmpty(f.Type.ElementType()), nil
	case f.Kind == Set:
		return cty.SetVal(items), nil
	case len(items) == 0:
		return cty.ListValEmpty(f.Type.ElementType()), nil
	default:
		return cty.ListVal(items), nil
	}
}

// mapOf builds the value of a Map.
func (f *Field) mapOf(entries map[string]cty.Value) (cty.Value, error) {
	switch {
	case f.Type.HasDynamicTypes():
		return f.conform(cty.ObjectVal(entries))
	case len(entries) == 0:
		return cty.MapValEmpty(f.Type.ElementType()), nil
	default:
		return cty.MapVal(entries), nil
	}
}

func (f *Field) conform(v cty.Value) (converted cty.Value, err error) {
	// cty panics on some mixes that it cannot unify, and the mix is the caller's choice.
	defer func() {
		if recover() != nil {
			converted, err = cty.NullVal(f.Type), errMixed
		}
	}()
	if converted, err = convert.Convert(v, f.Type); err != nil {
		return cty.NullVal(f.Type), errMixed
	}
	return converted, nil
}

// present reports whether there is a value to look into.
func present(v cty.Value) bool { return !v.IsNull() && v.IsKnown() }

func keyed(v cty.Value) bool { return v.Type().IsObjectType() || v.Type().IsMapType() }

// empty reports whether a value is null, or a collection with nothing in it.
func empty(v cty.Value) bool {
	return v.IsNull() || v.IsKnown() && v.CanIterateElements() && v.LengthInt() == 0
}

// walk visits v and all that is in it, by the provider's names, until visit returns false for a
// branch. The field is nil inside a dynamic value.
func walk(f *Field, v cty.Value, pointer string, visit func(f *Field, v cty.Value, pointer string) bool) {
	if !visit(f, v, pointer) || !present(v) || !v.CanIterateElements() {
		return
	}
	i := 0
	for key, item := range v.Elements() {
		if keyed(v) {
			walk(f.at(key.AsString()), item, doc.Child(pointer, key.AsString()), visit)
		} else {
			walk(f.element(), item, pointer+"/"+strconv.Itoa(i), visit)
		}
		i++
	}
}

// rewrite rebuilds v with change applied to each of its attributes, keys or items.
func (f *Field) rewrite(v cty.Value, change func(*Field, cty.Value) cty.Value) cty.Value {
	if !present(v) || f.Kind == Primitive || f.Kind == Any {
		return v
	}
	var rebuilt cty.Value
	var err error
	if f.sequence() {
		items := v.AsValueSlice()
		for i, item := range items {
			items[i] = change(f.Element, item)
		}
		rebuilt, err = f.sequenceOf(items)
	} else {
		rebuilt, err = f.rewriteKeys(v, change)
	}
	if err != nil { // a rule gave a dynamic value a type that its siblings lack
		return cty.UnknownVal(f.Type)
	}
	return rebuilt
}

func (f *Field) rewriteKeys(v cty.Value, change func(*Field, cty.Value) cty.Value) (cty.Value, error) {
	entries := make(map[string]cty.Value, v.LengthInt())
	for key, item := range v.Elements() {
		entries[key.AsString()] = change(f.at(key.AsString()), item)
	}
	if f.Kind == Object {
		return cty.ObjectVal(entries), nil
	}
	for _, key := range f.Fields {
		if _, ok := entries[key.Name]; !ok {
			entries[key.Name] = change(key, key.absent())
		}
	}
	maps.DeleteFunc(entries, func(_ string, item cty.Value) bool { return len(f.Fields) > 0 && item.IsNull() })
	return f.mapOf(entries)
}

// encode writes an unmarked value as a tree, by the provider's names. A sparse tree leaves out what is absent, and never holds a write-only value.
func encode(f *Field, v cty.Value, sparse bool) *doc.Node {
	switch {
	case !v.IsKnown():
		return &doc.Node{Kind: doc.Unknown}
	case v.IsNull():
		return &doc.Node{Kind: doc.Null}
	case v.Type() == cty.String:
		return doc.Text(v.AsString())
	case v.Type() == cty.Bool:
		return &doc.Node{Kind: doc.Bool, Text: strconv.FormatBool(v.True())}
	case v.Type() == cty.Number:
		return &doc.Node{Kind: doc.Number, Text: numberText(v)}
	case !keyed(v):
		n := &doc.Node{Kind: doc.List}
		for _, item := range v.Elements() {
			n.Items = append(n.Items, encode(f.element(), item, sparse))
		}
		return n
	}
	n := &doc.Node{Kind: doc.Map}
	for key, item := range v.Elements() {
		child := f.at(key.AsString())
		if sparse && child != nil && (child.WriteOnly || item.IsNull() && !child.keepsNull() || child.block && empty(item)) {
			continue
		}
		n.Fields = append(n.Fields, doc.Field{Key: key.AsString(), Value: encode(child, item, sparse)})
	}
	return n
}

// keepsNull reports a field that is null only if it was sent so: an element, or a required attribute.
func (f *Field) keepsNull() bool { return f.Nullable && (f.Name == "" || f.Required) }

func numberText(v cty.Value) string {
	number := v.AsBigFloat()
	if i, accuracy := number.Int64(); accuracy == 0 && number.IsInt() {
		return strconv.FormatInt(i, 10)
	}
	return number.Text('f', -1)
}
