package catalog

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
)

// Derive returns the spec that describes an object: what a caller may set of it, less the empty
// values that providers report for what was never set. Overrides names top-level attributes to
// keep (true) or drop (false) regardless. The nested fields in zeros keep their empty values.
func (t *Type) Derive(state cty.Value, overrides map[string]bool, zeros ...*Field) *Spec {
	derive := deriving(zeros)
	return &Spec{Value: t.Root().rewrite(state, func(f *Field, v cty.Value) cty.Value {
		keep, overridden := overrides[f.Name]
		switch {
		case !overridden || !f.Settable:
			return derive(f, v)
		case keep:
			return f.rewrite(v, derive)
		default:
			return f.absent()
		}
	})}
}

// deriving returns the rewrite that leaves out, at every depth, what a derived spec does not state.
func deriving(zeros []*Field) func(*Field, cty.Value) cty.Value {
	var derive func(*Field, cty.Value) cty.Value
	derive = func(f *Field, v cty.Value) cty.Value {
		if f.omits(v) && !slices.Contains(zeros, f) {
			return f.absent()
		}
		return f.rewrite(v, derive)
	}
	return derive
}

// omits reports whether a derived spec leaves a value out.
func (f *Field) omits(v cty.Value) bool {
	optional := f.Name != "" && !f.Required
	return !f.Settable || f.Withheld || optional && (zero(v) || f.Deprecated && f.Computed)
}

// Defaulted lists the nested attributes whose empty values in an object a plan fills in, as a provider's
// default does. It counts values and follows no path, since the items of a set have none.
func (t *Type) Defaulted(object, planned cty.Value) []*Field {
	var empties []*Field
	gained := map[*Field]int{}
	count := func(state cty.Value, sign int) {
		walk(t.Root(), state, "", func(f *Field, v cty.Value, _ string) bool {
			switch {
			case f == nil || !present(v) || !f.Settable || f.Withheld:
				return false
			case f.Name == "" || f.Nested || t.Root().named(f.Name) == f:
			case !zero(v):
				gained[f] += sign
			case sign < 0 && !slices.Contains(empties, f):
				empties = append(empties, f)
			}
			return true
		})
	}
	count(object, -1)
	count(planned, +1)
	return slices.DeleteFunc(empties, func(f *Field) bool { return gained[f] <= 0 })
}

func zero(v cty.Value) bool {
	return empty(v) || v.RawEquals(cty.StringVal("")) || v.RawEquals(cty.False) || v.RawEquals(cty.Zero)
}

// ImportedDefaults freezes the defaults of an imported object at the values that it has. It was not
// created here, and a default must not change it.
func (t *Type) ImportedDefaults(state cty.Value) Defaults {
	defaults := Defaults{}
	for _, r := range t.defaults {
		if values := r.collect(state); len(values) == 1 && !zero(values[0]) {
			defaults[r.end().rulePath] = encode(r.end(), r.end().rewrite(values[0], deriving(nil)), true)
		}
	}
	return defaults
}

// Dispensable lists the top-level attributes that a spec has, and that it may be able to do without.
func (t *Type) Dispensable(spec *Spec) (fields []*Field) {
	for _, f := range t.Root().Fields {
		if f.Settable && !f.Required && !f.Ruled() && !empty(spec.Value.GetAttr(f.Name)) {
			fields = append(fields, f)
		}
	}
	return fields
}

// Dropped lists the places at which a stored spec has a value, and a config has none. It follows the
// items of a list by position, and does not look into a set.
func (t *Type) Dropped(stored Stored, config cty.Value) []cty.Path {
	return t.Root().dropped(nil, stored.Tree, config)
}

func (f *Field) dropped(path cty.Path, had *doc.Node, v cty.Value) (paths []cty.Path) {
	switch {
	case had.IsNull() || !v.IsKnown():
	case v.IsNull() || f.block && empty(v):
		return []cty.Path{path}
	case f.Kind == Object:
		for _, entry := range had.Fields {
			if child := f.named(entry.Key); child != nil && child.Settable {
				paths = append(paths, child.dropped(path.GetAttr(child.Name), entry.Value, v.GetAttr(child.Name))...)
			}
		}
	case f.Kind == List && f.Element.Kind == Object:
		for i, item := range v.AsValueSlice()[:min(v.LengthInt(), len(had.Items))] {
			paths = append(paths, f.Element.dropped(path.IndexInt(i), had.Items[i], item)...)
		}
	}
	return paths
}

// Lingers reports whether a state has a value at a path, and says how a caller clears that.
func (t *Type) Lingers(state cty.Value, path cty.Path) (remedy string, ok bool) {
	v, err := path.Apply(state)
	if err != nil || !v.IsKnown() || zero(v) {
		return "", false
	}
	switch f := t.Locate(path).field; {
	case f.block:
		return "to change it, send the block with the values that you want", true
	case f.sequence():
		return "to clear it, send []", true
	case f.Kind == Map:
		return "to clear it, send {}", true
	}
	return "to change it, send the value that you want", true
}
