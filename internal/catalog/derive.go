package catalog

import (
	"github.com/zclconf/go-cty/cty"
)

// Derive returns the spec that describes an object: what a caller may set of it, less the empty
// values that providers report for what was never set. Overrides names top-level attributes to
// keep (true) or drop (false) regardless.
func (t *Type) Derive(state cty.Value, overrides map[string]bool) *Spec {
	return &Spec{Value: t.Root().rewrite(state, func(f *Field, v cty.Value) cty.Value {
		keep, overridden := overrides[f.Name]
		switch {
		case !overridden || !f.Settable:
			return f.derive(v)
		case keep:
			return f.rewrite(v, (*Field).derive)
		default:
			return f.absent()
		}
	})}
}

func (f *Field) derive(v cty.Value) cty.Value {
	optional := f.Name != "" && !f.Required
	if !f.Settable || f.Withheld || optional && (zero(v) || f.Deprecated && f.Computed) {
		return f.absent()
	}
	return f.rewrite(v, (*Field).derive)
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
			defaults[r.end().rulePath] = encode(r.end(), r.end().rewrite(values[0], (*Field).derive), true)
		}
	}
	return defaults
}
