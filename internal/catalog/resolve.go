package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
)

// Env is what rule templates see, beside the object itself.
type Env struct {
	Namespace, Region, Name string
	Secret, Provider        cty.Value // as in Setup
	Budget                  *expr.Budget

	secretAt []string // as Spec.Secret
}

// Defaults are the values of default rules, by the rules' paths. They are computed at create, and
// kept from then on.
type Defaults map[string]*doc.Node

// Resolved is a spec with the rules applied.
type Resolved struct {
	Spec         *Spec
	Config       cty.Value // what the provider is told
	Defaults     Defaults
	ImportID     string // how to find the object; empty where no import_id rule applies
	SerializeKey string // what serialize_by gives; empty for none
	Unique       []Unique

	typ  *Type
	pins map[*Field]cty.Value
}

// Unique is a value that no other resource may have.
type Unique struct {
	Key   string // the value and its scope
	Place Place
}

// Resolve applies the rules to a decoded spec. Frozen is nil at create.
func (t *Type) Resolve(spec *Spec, frozen Defaults, env Env) (*Resolved, error) {
	env.secretAt = t.spreadSecrets(spec.Secret)
	r := &Resolved{Spec: spec, Config: spec.Value, Defaults: maps.Clone(frozen), typ: t}
	if frozen == nil {
		var err error
		if r.Defaults, err = t.computeDefaults(spec.Value, env); err != nil {
			return nil, err
		}
	}
	for _, step := range []func(Env) error{r.applyDefaults, r.applyPins, r.findKeys, r.findUniques} {
		if err := step(env); err != nil {
			return nil, err
		}
	}
	r.Spec = &Spec{Value: spec.Value, Secret: env.secretAt}
	return r, nil
}

// SameKeys reports whether the rules find, order and claim the two objects alike.
func (r *Resolved) SameKeys(other *Resolved) bool {
	return r.ImportID == other.ImportID && r.SerializeKey == other.SerializeKey && slices.Equal(r.Unique, other.Unique)
}

func (t *Type) computeDefaults(spec cty.Value, env Env) (Defaults, error) {
	defaults := Defaults{}
	if len(t.defaults) == 0 {
		return defaults, nil
	}
	scope := t.scope(env, "spec", spec)
	for _, route := range t.defaults {
		f := route.end()
		v, err := f.fallback.eval(f, scope, env.Budget)
		if errors.Is(err, expr.ErrUnset) {
			continue
		} else if err != nil {
			return nil, t.ruleFailure("default", route, f.fallback.references, err)
		}
		defaults[f.rulePath] = encode(f, v, true)
	}
	return defaults, nil
}

func (r *Resolved) applyDefaults(Env) error {
	values := map[*Field]cty.Value{}
	for _, route := range r.typ.defaults {
		// A default that no longer fits the schema is as good as none.
		if v, err := trusted(route.end(), r.Defaults[route.end().rulePath]); err == nil && !v.IsNull() {
			values[route.end()] = v
		}
	}
	r.Config = r.typ.Root().fill(r.Config, values, false)
	return nil
}

func (r *Resolved) applyPins(env Env) error {
	t := r.typ
	if len(t.pins) == 0 {
		return nil
	}
	scope := t.scope(env, "spec", r.Config)
	r.pins = map[*Field]cty.Value{}
	for _, route := range t.pins {
		f := route.end()
		v, err := f.pin.eval(f, scope, env.Budget)
		if err == nil && v.IsNull() && f.pin.readsNull(env.Secret) {
			err = errors.New("a field of the namespace's secret is null") // the object would be outside every boundary
		}
		if err != nil {
			return t.ruleFailure("value", route, f.pin.references, err)
		}
		r.pins[f] = v
	}
	if r.Config = t.Root().fill(r.Config, r.pins, true); r.Spec.Value.IsWhollyKnown() && !r.Config.IsWhollyKnown() {
		return problem.New(problem.Invalid, "the spec has values of another type than those that the gateway sets beside them")
	}
	return nil
}

// readsNull reports whether the template reads a field that is null in the secret.
func (t *template) readsNull(secret cty.Value) bool {
	return slices.ContainsFunc(t.references, func(r []string) bool {
		return r[0] == "secret" && len(r) > 1 && secret.Type().HasAttribute(r[1]) && secret.GetAttr(r[1]).IsNull()
	})
}

// fill puts values into an object: always, or only where it has none.
func (f *Field) fill(v cty.Value, values map[*Field]cty.Value, always bool) cty.Value {
	if len(values) == 0 {
		return v
	}
	if value, ok := values[f]; ok && (always || v.IsNull() || f.block && empty(v)) {
		v = value
	}
	if f.summoned && empty(v) && f.contains(func(below *Field) bool { _, ok := values[below]; return ok && below != f }) {
		switch f.Kind {
		case Object:
			v = f.blank()
		case Map:
			v, _ = f.mapOf(nil)
		default:
			v, _ = f.sequenceOf([]cty.Value{f.Element.blank()})
		}
	}
	return f.rewrite(v, func(child *Field, v cty.Value) cty.Value {
		if !child.filled {
			return v
		}
		return child.fill(v, values, always)
	})
}

func (r *Resolved) findKeys(env Env) error {
	t := r.typ
	if t.importID == nil && t.serializeBy == nil {
		return nil
	}
	scope := t.scope(env, "spec", r.Config)
	key := func(rule string, template *expr.Template) (string, error) {
		if template == nil {
			return "", nil
		}
		if !r.Config.IsWhollyKnown() {
			if v, err := template.Eval(scope, env.Budget); err == nil && !v.IsKnown() {
				return "", nil // the plan that is applied will know
			}
		}
		text, _, err := template.EvalString(scope, env.Budget)
		if err != nil && !errors.Is(err, expr.ErrUnset) {
			return "", t.ruleFailure(rule, nil, template.References(), err)
		}
		return text, nil
	}
	var err error
	if r.ImportID, err = key("import_id", t.importID); err != nil {
		return err
	}
	r.SerializeKey, err = key("serialize_by", t.serializeBy)
	return err
}

// ImportID is what the import_id rule makes of an object's own values, or "".
func (t *Type) ImportID(state cty.Value, env Env) string {
	r := &Resolved{Config: state, typ: t}
	_ = r.findKeys(env) // a rule that fails does not apply
	return r.ImportID
}

func (r *Resolved) findUniques(env Env) error {
	seen := map[string]bool{}
	for i, rule := range r.typ.uniques {
		scope := []string{r.typ.Name, fmt.Sprint(rule.attribute.names())}
		if rule.namespace {
			scope = append(scope, "ns", env.Namespace)
		}
		if rule.region {
			scope = append(scope, "region", env.Region)
		}
		known := true
		for _, within := range rule.within {
			values := cty.TupleVal(within.collect(r.Config))
			scope, known = append(scope, jsonText(values)), known && values.IsWhollyKnown()
		}
		place := r.typ.Locate(rule.attribute.path())
		for _, v := range rule.attribute.collect(r.Config) {
			if !known || !v.IsWhollyKnown() {
				continue
			}
			key := fmt.Sprintf("%q %s", scope, jsonText(v))
			if seen[fmt.Sprint(i, key)] {
				what := "value"
				if f := rule.attribute.end(); f.As != "" && !f.Hidden {
					what = f.As
				}
				return problem.Of(problem.AlreadyExists, problem.Fault{
					Pointer: "/spec" + place.Pointer, Detail: "has two entries with the same " + what + ", which must be unique",
				})
			}
			seen[fmt.Sprint(i, key)] = true
			r.Unique = append(r.Unique, Unique{Key: key, Place: place})
		}
	}
	return nil
}

func jsonText(v cty.Value) string { return string(encode(nil, v, false).AppendJSON(nil)) }

// Gone reports whether the gone_when rule takes this state for no object at all.
func (t *Type) Gone(state cty.Value, env Env) (bool, error) {
	if t.goneWhen == nil {
		return false, nil
	}
	text, _, err := t.goneWhen.EvalString(t.scope(env, "state", state), env.Budget)
	switch {
	case errors.Is(err, expr.ErrUnset):
		return false, nil
	case err != nil:
		return false, t.ruleFailure("gone_when", nil, nil, err)
	case text != "true" && text != "false":
		return false, t.ruleFailure("gone_when", nil, nil, errors.New("it gives neither true nor false"))
	}
	return text == "true", nil
}

// scope is what a template sees. Write-only values are not in it, and secrets are marked so that
// no error prints them.
func (t *Type) scope(env Env, variable string, object cty.Value) expr.Scope {
	scope := expr.Scope{
		"ns": cty.StringVal(env.Namespace), "region": cty.StringVal(env.Region), "name": cty.StringVal(env.Name),
		"secret": env.Secret, "provider": env.Provider,
	}
	if variable == "state" || t.readsSpec {
		scope[variable] = markSecrets(t.Root().guard(object), env.secretAt)
	}
	return scope
}

func (f *Field) guard(v cty.Value) cty.Value {
	switch {
	case f.WriteOnly:
		return cty.NullVal(f.Type)
	case f.Sensitive || f.Withheld:
		return v.Mark(expr.Sensitive)
	}
	return f.rewrite(v, (*Field).guard)
}

// ruleFailure blames a failed rule on the spec if the rule reads it, and else on the operator.
func (t *Type) ruleFailure(rule string, r route, references [][]string, err error) error {
	what := fmt.Sprintf("the %s rule of %s", rule, t.As)
	if place := t.Locate(r.path()); place.Pointer != "" && !place.Hidden {
		what = fmt.Sprintf("the %s rule for %s", rule, place.Pointer[1:])
	}
	if reads(references, "spec") {
		return problem.New(problem.Invalid, "%s cannot use this spec: %v", what, err)
	}
	return problem.New(problem.ProviderError, "%s failed: %v", what, err)
}
