package document

import (
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
)

// MaxNodes is the most resources, data sources and ephemeral values that a stack may have.
const MaxNodes = 10_000

// Expansion is charged in units of about a byte of memory, so that what holds few resources or
// none cannot grow without bound either.
const (
	maxWork  = 256 << 20
	exprCost = 400
	edgeCost = 128 // of one reference or one dependency
	stepCost = 8   // of following one
)

// Env is what a document is expanded for.
type Env struct {
	Namespace string
	Labels    map[string]string
	Name      string // seen only by a blueprint
	Inputs    Inputs // from Bind
	Resolve   Resolver
	World     World
}

// Resolver returns what a node's value is known to be at plan time: a data source's result, a
// resource's planned state, or cty.DynamicVal. Expand calls it only when the keys of a $for_each
// are not known without it: from its own goroutine, once a node, and for a node's DependsOn before
// the node. Its error ends Expand, which returns it as it is. A nil Resolver knows nothing.
type Resolver func(n *Node, spec Spec) (cty.Value, error)

// scope is what a member inherits.
type scope struct {
	members, inputs, locals *Expr   // of the document or the module instance
	each                    *Expr   // nil outside a $for_each
	base                    Address // what $from is relative to
	after, region           *Expr
	moved                   *move
}

type expander struct {
	*faults
	*Graph
	variables map[string]*Expr // ns, labels and name
	reserved  []string
	sketching bool // a $for_each whose keys are unknown gets one instance, which stands for all
	tryEmpty  bool // so does one that has no keys
	work      int
	visits    int

	pending   []*Expr // all that must be linked, read or not
	converted []*Expr
	stack     []*Expr
	constants map[*value]*Expr
	used      map[*module]bool
	blind     *Pass // knows no node
	informed  *Pass // asks the Resolver; nil without one
}

// Expand builds the graph.
func (d *Document) Expand(env Env) (*Graph, error) {
	labels := cty.MapValEmpty(cty.String)
	if len(env.Labels) > 0 {
		values := make(map[string]cty.Value, len(env.Labels))
		for key, text := range env.Labels {
			values[key] = cty.StringVal(text)
		}
		labels = cty.MapVal(values)
	}
	x := d.newExpander(&faults{}, cty.StringVal(env.Namespace), labels, cty.StringVal(env.Name))
	x.startPasses(env)
	x.top(d.top, func(in *Input) cty.Value {
		v, ok := env.Inputs[in.Name]
		if !ok {
			x.add(d.top.at, "the input %q is not bound", clip(in.Name))
			return cty.DynamicVal
		}
		return v
	})
	if err := x.err(); err != nil {
		return nil, err
	}
	return x.Graph, nil
}

// Sketch builds a graph to be checked, and never planned. The namespace is unknown in it, and so is each
// input that is not given. A $for_each whose keys are unknown has one instance, at the key `[*]`.
func (d *Document) Sketch(inputs Inputs) (*Graph, error) {
	text := cty.UnknownVal(cty.String)
	x := d.newExpander(&faults{}, text, cty.MapValEmpty(cty.String), text)
	x.sketching = true
	x.startPasses(Env{})
	x.top(d.top, func(in *Input) cty.Value {
		if v, ok := inputs[in.Name]; ok {
			return v
		}
		if in.Sensitive {
			return in.unknown().Mark(expr.Sensitive)
		}
		return in.unknown()
	})
	if err := x.err(); err != nil {
		return nil, err
	}
	return x.Graph, nil
}

// unknown stands for any value that the input may be given.
func (in *Input) unknown() cty.Value {
	if in.Type.HasDynamicTypes() {
		return cty.DynamicVal
	}
	return cty.UnknownVal(in.Type.WithoutOptionalAttributesDeep())
}

// sketch finds the faults that show without inputs, by expanding with unknown ones. A module that
// has no instance is tried as if it were a document.
func (d *Document) sketch(f *faults) {
	text := cty.UnknownVal(cty.String)
	x := d.newExpander(f, text, cty.UnknownVal(cty.Map(cty.String)), text)
	x.sketching, x.tryEmpty = true, true
	x.startPasses(Env{})
	x.top(d.top, (*Input).unknown)
	for _, m := range d.modules {
		if !x.used[m] {
			x.top(m, (*Input).unknown)
		}
	}
}

func (d *Document) newExpander(f *faults, ns, labels, name cty.Value) *expander {
	x := &expander{faults: f, reserved: d.variables(), used: map[*module]bool{}, constants: map[*value]*Expr{}}
	x.variables = map[string]*Expr{"ns": x.fixed(ns, "ns", d.top.at), "labels": x.fixed(labels, "labels", d.top.at)}
	if d.blueprint {
		x.variables["name"] = x.fixed(name, "name", d.top.at)
	}
	return x
}

func (x *expander) startPasses(env Env) {
	x.blind = &Pass{budget: newBudget(), world: env.World, valueOf: func(*Node, *faults) cty.Value { return cty.DynamicVal }}
	if env.Resolve != nil {
		x.informed = &Pass{budget: x.blind.budget, world: env.World, valueOf: x.resolver(env.Resolve)}
	}
}

// top expands a module as a whole document: first all that needs no evaluation, then the
// references, which open each $for_each as they reach it.
func (x *expander) top(m *module, valueOf func(*Input) cty.Value) {
	x.Graph = &Graph{byAddress: map[Address]*Node{}, moves: map[Address]*move{}}
	x.pending, x.converted = nil, nil
	inputs := x.newExpr(Map, "input", m.at)
	for _, in := range m.inputs {
		inputs.add(in.Name, x.fixed(valueOf(in), "input."+in.Name, m.at))
	}
	members := x.newExpr(Map, "", m.at)
	x.outputs = x.body(m, members, inputs, scope{})
	for ; len(x.pending) > 0; x.pending = x.pending[1:] { // opening a $for_each adds to it
		x.link(x.pending[0])
	}
	x.checkSources()
	// What is wrong whatever the nodes turn out to be is refused now, even if nothing reads it.
	for _, e := range x.converted {
		if x.usable(e) {
			x.blind.value(e, x.faults)
		}
	}
	if x.usable(x.outputs) && m.at.parent == nil {
		x.blind.outputs(x.outputs, x.faults)
	}
}

func (x *expander) usable(e *Expr) bool { return e.linked == done && !e.broken && !x.stopped() }

func (x *expander) spend(cost int, at *place) {
	if x.work += cost; x.work > maxWork {
		x.exceed(at, "the document is too large once its modules, $for_each and references are expanded")
	}
}

func (x *expander) newExpr(kind Kind, name string, at *place) *Expr {
	x.spend(exprCost, at)
	return &Expr{Kind: kind, name: name, at: at}
}

func (x *expander) fixed(v cty.Value, name string, at *place) *Expr {
	e := x.newExpr(Constant, name, at)
	e.fixed = v
	return e
}

// instantiate places a written value in a scope.
func (x *expander) instantiate(v *value, name string, s *scope) *Expr {
	e := x.newExpr(v.kind, name, v.at)
	e.value, e.scope = v, s
	if x.stopped() {
		return e
	}
	for i, part := range v.parts {
		switch inner := x.instantiatePart(part.value, name, s); v.kind {
		case JSON:
			e.Operand = inner
		case List:
			e.add(strconv.Itoa(i), inner)
		default:
			e.add(part.key, inner)
		}
	}
	return e
}

// instantiatePart shares a constant among all instances.
func (x *expander) instantiatePart(v *value, name string, s *scope) *Expr {
	if v.kind != Constant {
		return x.instantiate(v, name, s)
	}
	if x.spend(4*stepCost, v.at); x.constants[v] == nil {
		x.constants[v] = x.instantiate(v, v.at.about, nil)
	}
	return x.constants[v]
}

// spendOnConstants charges for a value that is copied or decoded for each instance.
func (x *expander) spendOnConstants(v *value) {
	x.spend(v.size, v.at)
	for _, part := range v.parts {
		if x.stopped() {
			return
		}
		x.spend(len(part.key), v.at)
		x.spendOnConstants(part.value)
	}
}

func (x *expander) convert(e *Expr, shape *Shape) *Expr {
	if shape.isOpen() {
		return e
	}
	x.spendOnConstants(e.value)
	converted := x.newExpr(Converted, e.name, e.at)
	converted.Operand, converted.Shape = e, shape
	if x.converted = append(x.converted, converted); shape.Sensitive {
		x.sensitive = append(x.sensitive, converted)
	}
	return converted
}

// qualify names an input, a local or an output of the module instance at an address.
func (x *expander) qualify(instance *Expr, name string) string {
	x.spend(len(instance.name)+len(name), instance.at)
	return instance.address.join(Address{name}).text
}

// body expands a module's members into e, and returns its outputs.
func (x *expander) body(m *module, e, inputs *Expr, s scope) *Expr {
	x.used[m] = true
	s.members, s.inputs, s.locals, s.each = e, inputs, x.newExpr(Map, x.qualify(e, "local"), m.at), nil
	outputs := x.newExpr(Map, x.qualify(e, "output"), m.at)
	if x.stopped() {
		return outputs
	}
	s.base = e.address
	for _, local := range m.locals {
		s.locals.add(local.key, x.instantiate(local.value, x.qualify(e, "local."+local.key), &s))
	}
	for _, o := range m.outputs {
		outputs.add(o.Name, x.convert(x.instantiate(o.value, x.qualify(e, "output."+o.Name), &s), &o.Shape))
	}
	x.members(e, m.members, &s)
	x.pending = append(x.pending, inputs, s.locals, outputs)
	return outputs
}

func (x *expander) members(e *Expr, members []*declaration, s *scope) {
	for i, d := range members {
		switch {
		case x.stopped():
			return
		case e.Kind == List:
			e.add(strconv.Itoa(i), x.member(d, e.address.Index(i), *s))
		default:
			e.add(d.name, x.member(d, e.address.Child(d.name), *s))
		}
	}
}

// member expands a declaration. Its $from and $depends_on are for all of its instances together.
func (x *expander) member(d *declaration, address Address, s scope) *Expr {
	if d.fromAt != nil {
		s.moved = x.addMove(d, address, &s)
	}
	if d.dependsOn != nil {
		after := x.newExpr(waiting, address.text, d.at)
		after.declaration, after.scope = d, new(s)
		s.after, x.pending = after, append(x.pending, after)
	}
	if d.forEach == nil {
		return x.single(d, address, s)
	}
	e := x.newMember(d, address)
	e.scope, e.repeat = &s, x.instantiate(d.forEach, address.text, &s)
	x.pending = append(x.pending, e)
	return e
}

func (x *expander) newMember(d *declaration, address Address) *Expr {
	x.spend(len(address.text), d.at)
	e := x.newExpr(Map, address.text, d.at)
	e.declaration, e.address = d, address
	return e
}

// single expands one instance of a declaration.
func (x *expander) single(d *declaration, address Address, s scope) *Expr {
	e := x.newMember(d, address)
	if d.region != nil {
		s.region = x.instantiate(d.region, address.text, new(s))
		x.pending = append(x.pending, s.region)
	}
	switch {
	case d.form == invalid:
		e.partial = true
	case len(address.text) > maxAddressLen:
		x.add(e.place(), "an address has at most %d bytes", maxAddressLen)
		e.partial = true
	case d.form == resource:
		x.resource(e, &s)
	case d.form == instance:
		outputs := x.body(d.module, e, x.arguments(e, new(s)), s)
		e.keys, e.parts = append(e.keys, outputs.keys...), append(e.parts, outputs.parts...)
	default:
		if d.form == list {
			e.Kind = List
		}
		if d.forEach != nil {
			s.base = address
		}
		x.members(e, d.members, &s)
	}
	return e
}

func (x *expander) resource(e *Expr, s *scope) {
	d := e.declaration
	if len(x.byAddress) >= MaxNodes {
		x.exceed(e.place(), "a stack has at most %d resources", MaxNodes)
	}
	x.spendOnConstants(d.attributes)
	n := &Node{
		Address: e.address, Mode: d.mode, Type: d.typeName, Absent: d.absent, Lifecycle: d.lifecycle, Pos: d.at.pos,
		Attributes: x.instantiate(d.attributes, e.name, s), Region: s.region, self: e, moved: s.moved,
	}
	if d.importID != nil {
		n.Import = x.instantiate(d.importID, e.name, s)
	}
	e.Kind, e.Node, e.scope = Resource, n, s
	x.byAddress[e.address], x.pending = n, append(x.pending, e)
}

// arguments returns the inputs of a module instance. Each stands alone, so that to read one is not
// to depend on the others.
func (x *expander) arguments(instance *Expr, s *scope) *Expr {
	d := instance.declaration
	inputs := x.newExpr(Map, x.qualify(instance, "input"), d.at)
	given := make(map[string]*value, len(d.arguments))
	for _, argument := range d.arguments {
		given[argument.key] = argument.value
	}
	for _, in := range d.module.inputs {
		name := x.qualify(instance, "input."+in.Name)
		switch v := given[in.Name]; {
		case v != nil && v.source.Kind != doc.Null:
			inputs.add(in.Name, x.convert(x.instantiate(v, name, s), &in.Shape))
		case in.Required:
			x.add(instance.place(), "the input %q of module %s is required", clip(in.Name), clip(d.typeName))
			inputs.add(in.Name, x.fixed(cty.DynamicVal, name, d.at))
		default:
			inputs.add(in.Name, x.fixed(in.Default, name, d.at))
		}
	}
	for _, argument := range d.arguments {
		if x.spend(stepCost, d.at); inputs.part(argument.key) == nil {
			x.spend(exprCost, d.at)
			x.unknown(&place{d.at, argument.key, argument.pos, instance.name}, "input", argument.key, inputs.keys)
		}
	}
	return inputs
}
