package catalog

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/rules"
)

// Ignorable checks a path, by the API's names, whose changes are to be ignored.
func (t *Type) Ignorable(path rules.Path) bool { return t.ignored(path) != nil }

// ignored is the field at the end of a path, or nil if the path is not Ignorable.
func (t *Type) ignored(path rules.Path) *Field {
	f := t.Root()
	for _, step := range path {
		if _, isIndex := indexOf(step); isIndex && f.Kind == List {
			f = f.Element
			continue
		}
		if f.Kind == Any && !step.Each {
			continue
		}
		if f.sequence() && f.MaxItems == 1 {
			f = f.Element
		}
		if f.sequence() {
			return nil
		}
		if f = f.Called(step.Name); f == nil || !f.Settable || step.Each && f.Kind != List {
			return nil
		}
		if step.Each {
			f = f.Element
		}
	}
	return f
}

// indexOf reads a step that names one item of a list. No attribute's name is a number.
func indexOf(step rules.Step) (int, bool) {
	i, err := strconv.Atoi(step.Name)
	return i, err == nil && !step.Each
}

// Ignoring returns a spec that asks, at each Ignorable path, for what the object has now.
func (t *Type) Ignoring(spec *Spec, paths []rules.Path, state cty.Value) *Spec {
	v := spec.Value
	for _, path := range paths {
		v = t.Root().ignoring(path, v, state)
	}
	return &Spec{Value: v, Secret: spec.Secret}
}

// Revert gives a planned state what the object has now at each Ignorable path. It passes over a path
// with a value rule below it, which holds whatever is ignored.
func (t *Type) Revert(planned cty.Value, paths []rules.Path, state cty.Value) cty.Value {
	for _, path := range paths {
		if !t.ignored(path).contains((*Field).Pinned) {
			planned = t.Root().ignoring(path, planned, state)
		}
	}
	return planned
}

func (f *Field) ignoring(path rules.Path, asked, state cty.Value) cty.Value {
	switch {
	case len(path) == 0 && f.WriteOnly:
		return asked
	case len(path) == 0:
		return state
	case !asked.IsKnown() || f.Kind != Map && (asked.IsNull() || state.IsNull()):
		return asked
	case f.Kind == Any:
		return ignoringInAny(path, asked, state)
	case f.sequence():
		items, now := asked.AsValueSlice(), state.AsValueSlice()
		only, isIndex := indexOf(path[0])
		for i := range min(len(items), len(now)) {
			if !isIndex || f.Kind == Set {
				items[i] = f.Element.ignoring(path, items[i], now[i])
			} else if i == only {
				items[i] = f.Element.ignoring(path[1:], items[i], now[i])
			}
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

// ignoringInAny follows a path into a dynamic value, as far as both sides have it.
func ignoringInAny(path rules.Path, asked, state cty.Value) cty.Value {
	kept, _ := cty.Transform(asked, func(at cty.Path, v cty.Value) (cty.Value, error) { // which cannot fail
		same := slices.EqualFunc(at, path, func(a cty.PathStep, b rules.Step) bool { key, _ := stepKey(a); return key == b.Name })
		if now, err := at.Apply(state); same && err == nil && now.Type().Equals(v.Type()) {
			return now, nil
		}
		return v, nil
	})
	return kept
}
