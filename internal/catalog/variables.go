package catalog

import (
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
)

// variableField describes the type of a module's variable as far down as that goes. It leaves values as they
// are sent: it is for the module to fill in optional attributes, and to find one type for an `any`.
func variableField(ty cty.Type) *Field {
	f := typeField(ty.WithoutOptionalAttributesDeep())
	switch {
	case f.Kind == Object:
		f.Fields = nil
		for name, attribute := range ty.AttributeTypes() {
			child := variableField(attribute)
			child.Required = !ty.AttributeOptional(name)
			child.Nullable = child.Required
			f.add(name, child)
		}
	case f.Element != nil:
		f.Element = variableField(ty.ElementType())
		f.Element.Nullable = true
	}
	if ty.HasDynamicTypes() {
		f.Type = cty.DynamicPseudoType
		if f.Kind == Set {
			f.Kind = List
		}
	}
	return f
}

// presetAll gives the optional attributes below a field their defaults, which may be nil.
func (f *Field) presetAll(defaults *typeexpr.Defaults) {
	if defaults == nil {
		return
	}
	for _, child := range f.Fields {
		if v, ok := defaults.DefaultValues[child.Name]; ok {
			child.preset = expr.Tree(v, doc.Pos{})
		}
		child.presetAll(defaults.Children[child.Name])
	}
	if f.Element != nil {
		f.Element.presetAll(defaults.Children[""])
	}
}

// refuseUnruledNulls makes a null stand for no value wherever it would pass a check, or undo a rule below it.
func (f *Field) refuseUnruledNulls() {
	checked := func(f *Field) bool { return !reflect.ValueOf(f.Checks).IsZero() }
	ruled := func(other *Field) bool { return checked(other) || other != f && (other.Hidden || other.filled) }
	f.Nullable = f.Nullable && !f.contains(ruled)
	for _, child := range f.Fields {
		child.refuseUnruledNulls()
	}
	if f.Element != nil {
		f.Element.Nullable = f.Element.Nullable && !checked(f)
		f.Element.refuseUnruledNulls()
	}
}

// withPresets gives the module's own defaults to those of some variables that have no value.
func (t *Type) withPresets(config cty.Value, nulls []string, chosen func(*Field) bool) cty.Value {
	values := config.AsValueMap()
	for _, input := range t.Blueprint.Inputs {
		f := t.Root().named(input.Name)
		if !chosen(f) || !values[f.Name].IsNull() || input.Default.IsNull() || slices.Contains(nulls, f.Name) {
			continue
		}
		if v, err := trusted(f, input.Default); err == nil {
			values[f.Name] = v
		}
	}
	return cty.ObjectVal(values)
}

// resolveVariables is Resolve, in which a rule for a part of a variable keeps the rest of its default.
func (t *Type) resolveVariables(spec *Spec, frozen Defaults, env Env) (*Resolved, error) {
	partly := func(f *Field) bool { return f.filled && !f.Pinned() && !f.HasDefault() }
	return t.Resolve(&Spec{Value: t.withPresets(spec.Value, spec.Nulls, partly), Secret: spec.Secret}, frozen, env)
}

// Variables are what an instance gives its module.
type Variables struct {
	Values   map[string]cty.Value // those that are given, with their marks
	Defaults Defaults
	// Immutable names the immutable variables that differ from those of the prior spec.
	Immutable []problem.Fault
}

// Variables applies the rules to the spec of a module's instance. Prior and frozen are its record's, or nil.
func (t *Type) Variables(spec *Spec, prior *Stored, frozen Defaults, env Env) (Variables, error) {
	resolved, err := t.resolveVariables(spec, frozen, env)
	if err != nil {
		return Variables{}, err
	}
	all := Variables{Values: markSecrets(resolved.Config, resolved.Spec.Secret).AsValueMap(), Defaults: resolved.Defaults}
	for name, v := range all.Values {
		if v.IsNull() && !slices.Contains(spec.Nulls, name) && !t.Root().named(name).Pinned() {
			delete(all.Values, name)
		}
	}
	if prior != nil && len(t.immutables) > 0 {
		all.Immutable = t.immutablesChanged(*prior, spec, resolved, env)
	}
	return all, nil
}

// immutablesChanged takes a prior spec that no longer fits the module for one that set nothing.
func (t *Type) immutablesChanged(prior Stored, spec *Spec, resolved *Resolved, env Env) (faults []problem.Fault) {
	all := func(*Field) bool { return true }
	before, now := t.withPresets(t.Root().blank(), nil, all), t.withPresets(resolved.Config, spec.Nulls, all)
	if old, err := t.Recall(prior); err == nil {
		if then, err := t.resolveVariables(old, resolved.Defaults, env); err == nil {
			before = t.withPresets(then.Config, old.Nulls, all)
		}
	}
	for _, cause := range t.Immutables(before, now, now) {
		faults = append(faults, problem.Fault{Pointer: "/spec" + t.Locate(cause.Path).Pointer, Detail: cause.Reason})
	}
	return faults
}

// nulls lists the variables for which a caller has sent a null that is to stand in place of the default.
func (t *Type) nulls(spec *doc.Node) (names []string) {
	for _, f := range t.Root().Fields {
		if f.Nullable && f.Settable && spec.Get(f.As) != nil && spec.Get(f.As).IsNull() {
			names = append(names, f.Name)
		}
	}
	return names
}
