package catalog

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/tofu"
)

// Type is a resource type, a data source or an ephemeral type, as the config serves it.
type Type struct {
	Name      string // the provider's, which the store uses too
	As        string // the API's
	Provider  *Provider
	Schema    *tofu.Type
	Blueprint *Blueprint // nil for a provider's type; if it is set, Provider and Schema are nil
	Data      bool       // it is a data source
	Ephemeral bool       // its values are never stored
	SharedIDs bool       // two objects may have the same id
	LosesData bool       // destroying an object loses what it holds
	Lookup    *Lookup    // nil for none

	// Root returns the tree of fields. For a type without rules it is built on first use: a
	// provider may have thousands, and most are never called.
	Root func() *Field

	plain                           bool // no rule has changed its tree
	hidden                          bool // only blueprints may use it
	pins, defaults, immutables      []route
	drifters                        []route // those with ignore_drift
	bounds                          []bound
	uniques                         []unique
	importID, goneWhen, serializeBy *expr.Template
	readsSpec, hasJSON              bool
	importState                     *template
	needsOneOf                      []route

	outputs         *Field   // a blueprint's
	sensitiveInputs []string // a blueprint's
}

type unique struct {
	attribute         route
	namespace, region bool
	within            []route
}

// Glance returns a copy of the type to describe. What that builds goes with it, so a pass over thousands of
// types leaves no memory behind.
func (t *Type) Glance() *Type {
	if !t.plain {
		return t
	}
	copied := *t
	copied.Root = sync.OnceValue(func() *Field { return t.fieldsOf(t.Schema.Glance()) })
	return &copied
}

// StateRoot returns the tree of fields that describes a state, as Root describes a spec.
func (t *Type) StateRoot() *Field {
	return cmp.Or(t.outputs, t.Root())
}

// Regions lists where a resource can be. The first is the default.
func (t *Type) Regions() []string {
	if t.Blueprint != nil {
		return t.Blueprint.Regions
	}
	return t.Provider.Regions
}

// Summary is what a list says of the type. It builds no tree where a schema has the answer.
func (t *Type) Summary() (description string, deprecated bool) {
	if t.Schema == nil {
		return t.Root().Description, t.Root().Deprecated
	}
	return t.Schema.Description, t.Schema.Deprecated
}

// ID is the provider's id for an object, or "" where it has none.
func ID(state cty.Value) string {
	if !present(state) || !state.Type().HasAttribute("id") {
		return ""
	}
	if id := state.GetAttr("id"); id.Type().IsPrimitiveType() {
		return encode(nil, id, false).Text
	}
	return ""
}

// section is one sort of a provider's types.
type section struct {
	what    string
	sort    Sort
	entries []*config.Type
	rules   ruleSource
	index   index
}

type ruleSource func(name string) (*config.Type, bool)

// types compiles those of a section that are served.
func (c *compiler) types(p *Provider, s section) {
	names := slices.Sorted(maps.Keys(p.Schemas(s.sort)))
	for _, entry := range s.entries {
		matches := func(name string) bool { ok, _ := path.Match(entry.Name, name); return ok }
		if entry.Name != "*" && !slices.ContainsFunc(names, matches) {
			c.fault(entry.Pos, "provider %s has no %s %q%s", p.Name, s.what, entry.Name, problem.Suggest(entry.Name, names))
		}
	}
	for _, name := range names {
		rules, ok := s.rules(name)
		if !ok {
			continue
		}
		t := c.compile(p, s.sort, p.Schemas(s.sort)[name], rules)
		switch twin, namesake := s.index.byName[name], s.index.byAs[t.As]; {
		case twin != nil:
			c.fault(rules.Pos, "%s is served by provider %s already; use regions to reach several backends", name, twin.Provider.Name)
		case namesake != nil:
			c.fault(rules.Pos, "%s and %s would both be called %q", namesake.Name, name, t.As)
		default:
			s.index.byName[name], s.index.byAs[t.As] = t, t
		}
	}
}

func (c *compiler) compile(p *Provider, sort Sort, schema *tofu.Type, rules *config.Type) *Type {
	t := &Type{
		Name: rules.Name, As: cmp.Or(rules.As, rules.Name), Provider: p, Schema: schema, Data: sort == DataSources, Ephemeral: sort == Ephemerals,
		SharedIDs: rules.SharedIDs, LosesData: rules.DestroyLosesData, hidden: rules.Hidden,
	}
	t.plain = len(rules.Attributes) == 0 && !rules.UnlistedHidden
	t.Root = sync.OnceValue(func() *Field { return t.fieldsOf(t.Schema.Block()) })
	c.attributeRules(t, rules)
	c.typeRules(t, rules)
	return t
}

func (c *compiler) typeRules(t *Type, rules *config.Type) {
	t.importID = c.typeTemplate(t, "import_id", rules.ImportID, "spec")
	t.Lookup = c.lookup(t, rules.Lookup)
	t.importState = c.importState(t, rules.ImportState)
	t.needsOneOf = c.oneOf(t, rules.NeedsOneOf)
	t.serializeBy = c.typeTemplate(t, "serialize_by", rules.SerializeBy, "spec")
	t.goneWhen = c.typeTemplate(t, "gone_when", rules.GoneWhen, "state")
	for _, rule := range rules.Unique {
		attribute, err := t.Root().follow(rule.Attribute)
		u := unique{attribute: attribute, namespace: rule.Namespace, region: rule.Region}
		for i := 0; i < len(rule.Within) && err == nil; i++ {
			var within route
			within, err = t.Root().follow(rule.Within[i])
			u.within = append(u.within, within)
		}
		switch {
		case err != nil:
			c.misfit(rule.Pos, "%s: unique: %v", t.Name, err)
		case attribute.writeOnly() || slices.ContainsFunc(u.within, route.writeOnly):
			c.misfit(rule.Pos, "%s: unique: it names a write-only attribute, and nothing made from one can be stored", t.Name)
		default:
			t.uniques = append(t.uniques, u)
		}
	}
}

// typeTemplate checks a type rule's template, which sees the object as the given variable.
func (c *compiler) typeTemplate(t *Type, key string, rule *config.Template, object string) *expr.Template {
	if rule == nil || rule.Template == nil {
		return nil
	}
	if err := t.checkReferences(rule.References(), object); err != nil {
		c.misfit(rule.Pos, "%s: %s: %v", t.Name, key, err)
		return nil
	}
	return rule.Template
}
