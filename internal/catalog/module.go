package catalog

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/tofu"
)

// Sort is one of the three sorts of type that a provider has.
type Sort uint8

// The sorts of type.
const (
	Resources Sort = iota
	DataSources
	Ephemerals
)

// From lists the providers that can stand for a source address, the best first. An empty one stands for any.
func (c *Catalog) From(source string) (providers []*Provider) {
	for _, named := range []bool{true, false} {
		for _, p := range c.providers {
			if p.Succeeds(source) && named == (p.Binary.Source != "") {
				providers = append(providers, p)
			}
		}
	}
	return providers
}

// ModulePart finds a type for a Terraform module, by the provider's name for it, or returns nil. One
// that the config lists has its rules. Any other that a provider has is there too, with its profile's.
func (c *Catalog) ModulePart(sort Sort, name, source string) *Type {
	listed := [...]index{c.resources, c.data, c.ephemeral}[sort].byName[name]
	if listed != nil && listed.Provider != nil && listed.Provider.Succeeds(source) {
		return listed
	}
	for _, p := range c.From(source) {
		if t := p.unlistedType(sort, name); t != nil {
			return t
		}
	}
	return nil
}

// Schemas gives the provider's types of one sort.
func (p *Provider) Schemas(sort Sort) map[string]*tofu.Type {
	return [...]map[string]*tofu.Type{p.Schema.Resources, p.Schema.DataSources, p.Schema.Ephemerals}[sort]
}

type unlistedKey struct {
	sort Sort
	name string
}

// unlistedType compiles a type when it is first asked for.
func (p *Provider) unlistedType(sort Sort, name string) *Type {
	schema := p.Schemas(sort)[name]
	if schema == nil {
		return nil
	}
	compile, _ := p.unlisted.LoadOrStore(unlistedKey{sort, name}, sync.OnceValue(func() *Type {
		profile := p.Profile()
		rules, _ := [...]ruleSource{profile.Resource, profile.DataSource, profile.EphemeralType}[sort](name)
		rules.Hidden = true
		return newCompiler("").compile(p, sort, schema, rules) // a profile's rules raise no fault
	}))
	return compile.(func() *Type)()
}

// Object is a state as a module sees it: by the provider's names, with the schema's types, and with what
// is sensitive marked. What callers never see is null. Exact is the state as the provider gave it, or
// NilVal. Only that has the types of dynamic values.
func (t *Type) Object(state Stored, exact cty.Value) cty.Value {
	e := exposer{sensitive: setOf(state.Sensitive), withheld: setOf(state.Withheld)}
	attributes := make(map[string]cty.Value, len(t.Root().Fields))
	for _, f := range t.Root().Fields {
		pointer := doc.Child("", f.Name)
		attributes[f.Name] = e.typed(f, state.Tree.Get(f.Name), pointer)
		// Marks can be laid on it only as a whole, and nothing in it can be kept back.
		if exact == cty.NilVal || !f.Type.HasDynamicTypes() || f.contains(func(f *Field) bool { return f.Hidden || f.Withheld }) {
			continue
		}
		attributes[f.Name] = exact.GetAttr(f.Name)
		if f.HoldsSensitive() || slices.ContainsFunc(state.Sensitive, func(at string) bool { return strings.HasPrefix(at+"/", pointer+"/") }) {
			attributes[f.Name] = attributes[f.Name].Mark(expr.Sensitive)
		}
	}
	return cty.ObjectVal(attributes)
}

// UnknownObject is Object for one of which only the type is known.
func (t *Type) UnknownObject() cty.Value { return t.Object(t.unknownState(), cty.NilVal) }

func (e exposer) typed(f *Field, n *doc.Node, pointer string) cty.Value {
	var v cty.Value
	switch {
	case n.IsNull() || !f.Shown() || e.withheld[pointer]:
		v = cty.NullVal(f.Type)
	case n.Kind == doc.Unknown:
		v = cty.UnknownVal(f.Type)
	case f.Kind == Object:
		attributes := make(map[string]cty.Value, len(f.Fields))
		for _, child := range f.Fields {
			attributes[child.Name] = e.typed(child, n.Get(child.Name), doc.Child(pointer, child.Name))
		}
		v = cty.ObjectVal(attributes)
	case f.Kind == Map:
		entries := make(map[string]cty.Value, len(n.Fields))
		for _, entry := range n.Fields {
			entries[entry.Key] = e.typed(f.at(entry.Key), entry.Value, doc.Child(pointer, entry.Key))
		}
		v, _ = f.mapOf(entries) // the provider has made one type of them
	case f.sequence():
		items := make([]cty.Value, len(n.Items))
		for i, item := range n.Items {
			items[i] = e.typed(f.Element, item, pointer+"/"+strconv.Itoa(i))
		}
		v, _ = f.sequenceOf(items)
	default:
		v = new(decoder).dynamic(n, pointer)
	}
	if e.sensitive[pointer] || f.Sensitive {
		return v.Mark(expr.Sensitive)
	}
	return v
}

// Pins reports whether a value rule sets any of the type's attributes.
func (t *Type) Pins() bool { return len(t.pins) > 0 }
