package module

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/builtin"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// resource is a resource, data or ephemeral block.
type resource struct {
	declaration *declaration
	mode        document.Mode
	typ         *catalog.Type // nil if it is at fault
	source      string        // of its provider
	check       *declaration  // the check block that it is in, or nil

	uses       *uses // of its attributes
	attributes map[string]*expr.Template
	writeOnly  []hcl.Range // where the values of write-only attributes are written
	repetition *repetition
	after      *uses

	lifecycle                     document.Lifecycle
	triggers                      []*trigger
	preconditions, postconditions []*condition
	imports                       []*importBlock
}

var modes = map[string]document.Mode{"resource": document.Managed, "data": document.Data, "ephemeral": document.Ephemeral}

// Sorts says which of a provider's types the nodes of each mode have.
var Sorts = map[document.Mode]catalog.Sort{
	document.Managed: catalog.Resources, document.Data: catalog.DataSources, document.Ephemeral: catalog.Ephemerals,
}

var metaKinds = kinds{"lifecycle": 0, "provisioner": 1, "connection": 0}

func (c *compiler) resource(u *unit, block *declared) *resource {
	r := &resource{mode: modes[block.Type]}
	r.declaration = c.declare(u, block.address, block.DefRange, r)
	r.uses = c.newUses(r.declaration, nil)
	// JSON cannot be read without the schema, and so only the provider is taken from this first look.
	local := new(findings).read(block.body, nil).providerName(block.Labels[0])
	r.source = u.dir.sourceOf(local)
	known := maps.Clone(metaKinds)
	if r.typ = c.typeOf(r, block); r.typ != nil {
		c.use(u.dir, local, r.typ.Provider)
		maps.Copy(known, kindsIn(r.typ.Root()))
	}
	content := c.read(block.body, known)
	content.providerName("")
	for _, refused := range slices.Concat(content.takeBlocks("provisioner"), content.takeBlocks("connection")) {
		c.fault(refused.DefRange, "a %s block is not supported: provisioners would run commands on the gateway", refused.Type)
	}
	lifecycle := content.takeMerged("lifecycle", kinds{"precondition": 0, "postcondition": 0})
	r.repetition, r.after = c.repetition(r.declaration, content, lifecycle), c.dependsOn(r.declaration, content)
	r.uses.each = r.repetition
	c.lifecycle(r, lifecycle)
	if r.typ != nil {
		r.attributes = map[string]*expr.Template{}
		for name, x := range c.lower(r, content, r.typ.Root(), block.Block) {
			r.attributes[name] = c.template(r.uses, x)
		}
	}
	return r
}

// typeOf returns nil after a fault.
func (c *compiler) typeOf(r *resource, block *declared) *catalog.Type {
	name, sort := block.Labels[0], Sorts[r.mode]
	t := c.types.ModulePart(sort, name, r.source)
	providers := c.types.From(r.source)
	switch rival := rivalOf(t, providers, sort); {
	case rival != nil:
		c.fault(block.DefRange, "%s could come from the provider %s or %s; a module needs one of each source, so use regions to reach several backends",
			name, t.Provider.Name, rival.Name)
	case t != nil:
	case r.source == builtin.Source:
		c.fault(block.DefRange, "%s is not supported; of the built-in types, only terraform_data is", name)
	case len(providers) == 0 || providers[0].Binary.Source == "":
		c.fault(block.DefRange, "%s needs the provider %s, which is not in the config", name, r.source)
	default:
		names := slices.Sorted(maps.Keys(providers[0].Schemas(sort)))
		c.fault(block.DefRange, "%s %s has no %s type %s%s", r.source, providers[0].Binary.Version, block.Type, name, problem.Suggest(name, names))
	}
	return t
}

// rivalOf finds another provider that could give a type, which may be nil. A record could not tell the two apart.
func rivalOf(t *catalog.Type, providers []*catalog.Provider, sort catalog.Sort) *catalog.Provider {
	for _, p := range providers {
		if t != nil && p != t.Provider && p.Schemas(sort)[t.Name] != nil {
			return p
		}
	}
	return nil
}

// part is one instance of a resource.
type part struct {
	item
	node *document.Node
}

func (r *resource) build(in *instance) *document.Expr {
	at := in.at(r.declaration)
	items, source := at.repeat(r.repetition)
	after := slices.Concat(in.operands(r.after), in.operands(r.uses), []*document.Expr{in.after, source})
	for _, condition := range r.postconditions {
		after = append(after, in.operands(condition.test.uses)...)
	}
	for _, t := range r.triggers {
		after = append(after, in.operands(t.uses)...)
	}
	first := in.join(after...)
	if len(items) == 0 { // what reads it still comes after all that it would have
		return in.gather(r.repetition, nil, nil, first)
	}
	awaits := r.awaits(in, first)
	var values []*document.Expr
	for _, item := range items {
		if in.builder.Failed() {
			return in.nothing
		}
		n, value := r.node(site{instance: in, about: at.about + item.label, item: item}, first)
		n.Native.Awaits = awaits
		values, in.parts[r] = append(values, value), append(in.parts[r], part{item, n})
	}
	return in.gather(r.repetition, items, values)
}

func (r *resource) node(at site, after *document.Expr) (*document.Node, *document.Expr) {
	n := &document.Node{
		Mode: r.mode, Type: r.typ.Name, Lifecycle: r.lifecycle, Attributes: at.compute(r.uses, r.evaluate), Region: at.region,
		Native: &document.Native{Label: at.about, Source: r.source, Transient: r.check != nil, Precondition: at.allOf(at.verify(r.preconditions))},
	}
	if r.mode == document.Managed {
		n.Import, n.Native.From, n.Native.Triggers = at.importID(r), at.sourceOfRecord(), at.triggers(r)
	}
	at.self = at.builder.Add(n, after)
	conditions := at.allOf(at.verify(r.postconditions))
	if conditions != nil && (r.mode == document.Ephemeral || r.check != nil) { // it has no turn of its own, so its readers check it
		return n, at.builder.Compute(document.Formula{Operands: []*document.Expr{conditions, at.self}, Compute: last})
	}
	n.Native.Postcondition = conditions
	return n, at.self
}

// evaluate takes each attribute by itself, so that a secret in one does not hide the error of another.
func (r *resource) evaluate(e *evaluation) (cty.Value, error) {
	values := make(map[string]cty.Value, len(r.attributes))
	for _, name := range slices.Sorted(maps.Keys(r.attributes)) {
		v, err := e.eval(r.attributes[name])
		if err != nil {
			return v, err
		}
		values[name] = v
	}
	return cty.ObjectVal(values), nil
}

// awaits lists the nodes whose changes put off the read of a data source: those under depends_on, and the
// resources that it names itself. Its conditions must see all that is behind first as the apply leaves it.
func (r *resource) awaits(in *instance, first *document.Expr) []document.Address {
	switch {
	case r.mode != document.Data:
		return nil
	case r.preconditions != nil || r.postconditions != nil:
		return in.builder.Ancestors(first)
	}
	all := slices.Concat(in.awaits, in.awaited(r.after))
	for _, b := range slices.Concat(r.uses.bindings, r.repetition.bindings()) {
		all = append(all, in.instancesOf(b)...)
	}
	return all
}

// awaited lists the nodes of a depends_on. As in Terraform, anything but a resource stands for all that is behind it.
func (in *instance) awaited(dependsOn *uses) (all []document.Address) {
	for i, e := range in.operands(dependsOn) {
		if _, isResource := dependsOn.bindings[i].target.builder.(*resource); isResource {
			all = append(all, in.instancesOf(dependsOn.bindings[i])...)
		} else {
			all = append(all, in.builder.Ancestors(e)...)
		}
	}
	return all
}

// instancesOf lists none unless the binding is to a resource.
func (in *instance) instancesOf(b *binding) (all []document.Address) {
	r, _ := b.target.builder.(*resource)
	for _, p := range in.parts[r] {
		all = append(all, p.node.Address)
	}
	return all
}
