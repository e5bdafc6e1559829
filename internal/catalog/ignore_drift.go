package catalog

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/rules"
)

// checkDrifter refuses an ignore_drift rule that a write could not honour. It needs every rule to be in place.
func (t *Type) checkDrifter(r route) error {
	switch {
	case t.Blueprint != nil:
		return errors.New("an input does not drift; put ignore_drift on the type of the part that does")
	case slices.ContainsFunc(r, func(h hop) bool { return h.Pinned() }):
		return errors.New("a value rule sets it at every write, so its drift cannot be ignored")
	case slices.ContainsFunc(r, func(h hop) bool { return h.Hidden }):
		return errors.New("it is hidden, and ignore_drift needs an attribute that callers see")
	case r.settable() && !t.Ignorable(r.called()):
		return errors.New("ignore_drift cannot tell these items apart; put it on the whole collection")
	}
	return nil
}

func (r route) settable() bool {
	return !slices.ContainsFunc(r, func(h hop) bool { return !h.Settable })
}

// called is the route as a path, by the API's names.
func (r route) called() (path rules.Path) {
	for _, hop := range r {
		if hop.Name != "" {
			path = append(path, rules.Step{Name: hop.As})
		} else if hop.each {
			path[len(path)-1].Each = true
		}
	}
	return path
}

// Drifting lists the attributes whose drift is ignored, and for which a spec asks what the prior spec did. A write
// leaves those as the object has them. One inside a list's items takes the whole list to be the same, since only
// its position says which item is which.
func (t *Type) Drifting(spec *Spec, prior Stored) (paths []rules.Path) {
	if t.drifters == nil {
		return nil
	}
	before, err := t.Recall(prior)
	if err != nil { // it no longer fits the type, so nothing can be said to be the same
		return nil
	}
	for _, r := range t.drifters {
		whole := r
		if items := slices.IndexFunc(r, func(h hop) bool { return h.each }); items >= 0 {
			whole = r[:items]
		}
		if r.settable() && slices.EqualFunc(whole.collect(spec.Value), whole.collect(before.Value), cty.Value.RawEquals) {
			paths = append(paths, r.called())
		}
	}
	return paths
}

// WithoutIgnoredDrift returns a state less all whose drift is ignored. It is only fit to be compared with another.
func (t *Type) WithoutIgnoredDrift(state cty.Value) cty.Value {
	for _, r := range t.drifters {
		state = r.cleared(state)
	}
	return state
}

// cleared makes the values at the end of the route null. A map loses the key.
func (r route) cleared(v cty.Value) cty.Value {
	switch {
	case len(r) == 0:
		return cty.NullVal(v.Type())
	case !present(v) || v.LengthInt() == 0:
		return v
	case r[0].Name != "" || v.Type().IsMapType():
		entries := v.AsValueMap()
		for key, entry := range entries {
			if r[0].Name == "" || r[0].Name == key {
				entries[key] = r[1:].cleared(entry)
			}
		}
		if !v.Type().IsMapType() {
			return cty.ObjectVal(entries)
		}
		if len(r) == 1 {
			delete(entries, r[0].Name)
		}
		if len(entries) == 0 {
			return cty.NullVal(v.Type())
		}
		return cty.MapVal(entries)
	}
	items := v.AsValueSlice()
	for i := range items {
		items[i] = r[1:].cleared(items[i])
	}
	switch {
	case v.Type().IsSetType():
		return cty.SetVal(items)
	case v.Type().IsListType():
		return cty.ListVal(items)
	}
	return cty.TupleVal(items)
}
