package catalog

import (
	"errors"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
)

// Lookup puts a data source before each import of a type. It serves where the provider's import id
// cannot be made from a spec, or where the provider is slow to report a missing object.
type Lookup struct {
	Source *Type // the data source, which need not be served

	of       *Type
	spec     *template
	importID *expr.Template
}

func (c *compiler) lookup(t *Type, rule *config.Lookup) *Lookup {
	if rule == nil {
		return nil
	}
	sources := t.Provider.Schema.DataSources
	schema := sources[rule.Data]
	if schema == nil {
		c.misfit(rule.Pos, "%s: lookup: there is no data source %q%s", t.Name, rule.Data,
			problem.Suggest(rule.Data, slices.Sorted(maps.Keys(sources))))
		return nil
	}
	root := blockField(schema.Block())
	l := &Lookup{
		Source: &Type{Name: rule.Data, As: rule.Data, Provider: t.Provider, Schema: schema, Data: true, Root: func() *Field { return root }},
		of:     t, spec: parseTemplate(rule.Spec),
	}
	l.importID = c.typeTemplate(l.Source, "the import_id of a lookup", rule.ImportID, "state")
	if !c.fit(l.spec, root, t.Name+": lookup: spec", false) || l.importID == nil {
		return nil
	}
	return l
}

// Config is what the data source is asked for an id. It is NilVal if the rule reads something
// unset, and so does not apply.
func (l *Lookup) Config(id string, env Env) (cty.Value, error) {
	scope := l.Source.scope(env, "spec", cty.NilVal)
	scope["id"] = cty.StringVal(id)
	config, err := l.spec.eval(l.Source.Root(), scope, env.Budget)
	if err != nil && !errors.Is(err, expr.ErrUnset) {
		return cty.NilVal, l.of.ruleFailure("lookup", nil, nil, err)
	}
	return config, nil
}

// ImportID is the provider's import id for what the data source found.
func (l *Lookup) ImportID(id string, state cty.Value, env Env) (string, error) {
	scope := l.Source.scope(env, "state", state)
	scope["id"] = cty.StringVal(id)
	text, _, err := l.importID.EvalString(scope, env.Budget)
	if err != nil {
		return "", l.of.ruleFailure("lookup", nil, nil, err)
	}
	return text, nil
}

func (c *compiler) importState(t *Type, rule *config.ImportState) *template {
	if rule == nil {
		return nil
	}
	state := parseTemplate(rule.State)
	if !c.fit(state, stateFields(t), t.Name+": import_state", true) {
		return nil
	}
	return state
}

// stateFields is a type's tree as its provider has it, in which computed attributes can be set too.
func stateFields(t *Type) *Field {
	root := rootField(t.Schema.Block())
	for _, f := range root.Fields {
		f.Settable = true
	}
	return root
}

// ImportState is the state from which the provider is to read an id's object, in place of importing
// it. It is NilVal without an import_state rule, or if that reads something unset.
func (t *Type) ImportState(id string, env Env) (cty.Value, error) {
	if t.importState == nil {
		return cty.NilVal, nil
	}
	scope := expr.Scope{
		"ns": cty.StringVal(env.Namespace), "region": cty.StringVal(env.Region),
		"secret": env.Secret, "provider": env.Provider, "id": cty.StringVal(id),
	}
	state, err := t.importState.eval(stateFields(t), scope, env.Budget)
	if err != nil && !errors.Is(err, expr.ErrUnset) {
		return cty.NilVal, t.ruleFailure("import_state", nil, nil, err)
	}
	return state, nil
}

// Unfindable reports whether the import_id rule does not apply to a planned object. It is false for
// one whose id rests on a name that is yet to be generated, since no object can be in its way.
func (t *Type) Unfindable(planned cty.Value, env Env) bool {
	if t.importID == nil {
		return false
	}
	_, _, err := t.importID.EvalString(t.scope(env, "spec", planned), env.Budget)
	return errors.Is(err, expr.ErrUnset)
}
