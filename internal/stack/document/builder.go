package document

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/expr"
)

// World is what a Computation can reach beside its operands. The zero World reaches nothing.
type World struct {
	Applying bool
	// Call calls a function of the provider that has this name in the config.
	Call func(provider, function string, args []cty.Value) (cty.Value, error)
}

// Computation gives the value of a Computed expression from those of its operands. It runs at most once
// in a Pass, and only if no operand is at fault. Its error is a fault in the input, unless it is a Foreign.
type Computation func(operands []cty.Value, world World, budget *expr.Budget) (cty.Value, error)

// Foreign is an error that is no fault of the input. It ends the work, which returns what it wraps.
type Foreign struct{ Err error }

func (f Foreign) Error() string { return f.Err.Error() }

// Formula describes a Computed expression.
type Formula struct {
	About    string // what a fault in it concerns; empty for nothing but its pointer
	Pointer  string // of its faults; empty for /spec
	Operands []*Expr
	After    []*Expr // it depends on the nodes behind these too, but reads none of them
	Compute  Computation
}

// Native is what only a node of a Terraform module has.
type Native struct {
	Label  string  // its address as Terraform spells it
	Source string  // of its provider
	From   Address // where its record is, if that is to move
	// Awaits holds the nodes whose pending changes put off the read of a data source.
	Awaits []Address
	// Triggers are the changes that call for its replacement.
	Triggers []Trigger
	// Precondition and Postcondition may be nil. Each is at fault where its condition is false, and the second
	// reads the node itself.
	Precondition, Postcondition *Expr
	// Transient says that a data source is read only when a template needs it, and never recorded.
	Transient bool
}

// Trigger is a change to a node, or to a place in it.
type Trigger struct {
	Address Address
	Within  hcl.Traversal
}

// Builder makes a Graph for another language than that of documents. Each expression is built from those
// that exist already, so there can be no cycle. Once the builder has Failed, what it returns is of no use.
type Builder struct{ x *expander }

// NewBuilder starts a graph. It takes only the Resolver and the World of env.
func NewBuilder(env Env) *Builder {
	x := &expander{faults: &faults{}, Graph: &Graph{byAddress: map[Address]*Node{}}}
	x.startPasses(env)
	return &Builder{x}
}

var inSpec = &place{key: "/spec"}

// Failed reports whether there is a fault, or an error.
func (b *Builder) Failed() bool { return b.x.any() }

// Fail reports a fault in the spec as a whole.
func (b *Builder) Fail(about string, err error) { b.x.failed(inSpec.as(about), err) }

// Fixed makes a constant.
func (b *Builder) Fixed(v cty.Value) *Expr { return b.x.fixed(v, "", inSpec) }

// Compute makes an expression. One that reads no node is evaluated now, for all passes.
func (b *Builder) Compute(f Formula) *Expr {
	at := &place{key: cmp.Or(f.Pointer, inSpec.key), about: f.About}
	e := b.x.newExpr(Computed, f.About, at)
	e.operands, e.needs, e.compute = f.Operands, slices.Concat(f.Operands, f.After), f.Compute
	b.x.spend(len(f.About)+len(e.needs)*stepCost, at)
	e.reads = slices.ContainsFunc(e.needs, func(need *Expr) bool { return need.reads })
	if e.reads || b.x.stopped() {
		return e
	}
	var own faults
	switch v := b.x.blind.value(e, &own); {
	case own.stopped():
		b.x.merge(&own)
	case !own.any() && v.IsWhollyKnown(): // what is unknown, such as the time, waits for the apply
		e.Kind, e.fixed = Constant, v
	}
	return e
}

// Applying makes the expression that tells an apply from its plan.
func (b *Builder) Applying() *Expr {
	e := b.x.newExpr(Computed, "", inSpec)
	e.reads = true
	e.compute = func(_ []cty.Value, world World, _ *expr.Budget) (cty.Value, error) {
		return cty.BoolVal(world.Applying).Mark(expr.Ephemeral), nil
	}
	return e
}

// Check reports the faults that an expression has whatever the nodes turn out to be.
func (b *Builder) Check(e *Expr) { b.x.blind.value(e, b.x.faults) }

// Resolve evaluates an expression that decides the shape of the graph. It has the nodes behind it planned
// only if its value is not enough without them.
func (b *Builder) Resolve(e *Expr, enough func(cty.Value) bool) cty.Value {
	v := b.x.blind.value(e, b.x.faults)
	if b.Failed() || enough(v) || b.x.informed == nil {
		return v
	}
	return b.x.informed.value(e, b.x.faults)
}

// Ancestors returns every node that some expressions depend on, at any remove.
func (b *Builder) Ancestors(of ...*Expr) (all []Address) {
	seen := map[Address]bool{}
	add := func(address Address) {
		if b.x.spend(stepCost, inSpec); !seen[address] {
			seen[address], all = true, append(all, address)
		}
	}
	for _, n := range b.x.nodesBehind(of...) {
		add(n.Address)
	}
	for i := 0; i < len(all) && !b.x.stopped(); i++ {
		for _, address := range b.x.byAddress[all[i]].DependsOn {
			add(address)
		}
	}
	return all
}

// Add adds a node, which depends on what its expressions read and on what is behind after. It returns its value.
func (b *Builder) Add(n *Node, after ...*Expr) *Expr {
	x, label := b.x, n.Native.Label
	e := x.newExpr(Resource, label, inSpec.as(label))
	e.Node, e.reads, n.self = n, true, e
	var err error
	switch n.Address, err = ParseAddress(label); {
	case err != nil || len(label) > maxAddressLen:
		x.add(e.at, "an address has at most %d bytes", maxAddressLen)
	case len(x.Nodes) >= MaxNodes:
		x.exceed(e.at, "an instance has at most %d parts", MaxNodes)
	}
	needs := append([]*Expr{n.Attributes, n.Import, n.Native.Precondition}, after...)
	x.depend(n, slices.DeleteFunc(needs, func(need *Expr) bool { return need == nil }))
	x.byAddress[n.Address] = n
	return e
}

// Ending is all of a built graph but its nodes.
type Ending struct {
	Names   []string // of the outputs
	Outputs []*Expr
	Checked []*Expr // evaluated with the outputs, for their faults alone
	// Assertions are like Checked, but their faults are only warnings.
	Assertions []*Expr
}

// Finish returns the graph.
func (b *Builder) Finish(end Ending) (*Graph, error) {
	x := b.x
	x.outputs, x.checked, x.assertions = x.newExpr(Map, "", inSpec), end.Checked, end.Assertions
	x.outputs.keys, x.outputs.parts = end.Names, end.Outputs
	if err := x.err(); err != nil {
		return nil, err
	}
	return x.Graph, nil
}

// computed evaluates a Computed expression.
func (p *Pass) computed(e *Expr, f *faults) cty.Value {
	operands := make([]cty.Value, len(e.operands))
	for i, operand := range e.operands {
		operands[i] = p.value(operand, f)
	}
	if f.any() {
		return cty.DynamicVal
	}
	v, err := e.compute(operands, p.world, p.budget.templates)
	if foreign, ok := errors.AsType[Foreign](err); ok {
		f.foreign = foreign.Err
	} else if err != nil {
		f.failed(e.at, err)
	}
	return v
}

// Warnings returns what is wrong with the graph's assertions.
func (p *Pass) Warnings() (warnings []string) {
	var f faults
	for _, e := range p.graph.assertions {
		p.value(e, &f)
	}
	for _, found := range f.list {
		warnings = append(warnings, found.at.about+": "+found.detail)
	}
	if f.foreign != nil {
		warnings = append(warnings, "a check could not be evaluated: "+f.foreign.Error())
	}
	return warnings
}
