package module

import (
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// Instance is what a module is expanded for.
type Instance struct {
	Type      *catalog.Type        // that serves the module
	Variables map[string]cty.Value // those that are given
	Region    string
	Recorded  []string // the addresses of the objects that it has
}

// expansion is the work of one Expand.
type expansion struct {
	Instance
	module  *Module
	builder *document.Builder
	ending  document.Ending
	planned time.Time
	root    *instance

	nothing, region *document.Expr
	instances       int
	sources         map[string]string // where the record for an address is, if it moves
	imported        map[*importBlock]map[string]*document.Expr
}

// instance is one instance of a unit.
type instance struct {
	*expansion
	unit   *unit
	prefix string // of the addresses in it, such as module.db[0].
	parent *instance
	item   item               // of its call
	after  *document.Expr     // all in it depends on the nodes behind this
	awaits []document.Address // and its data sources wait for changes to these

	built  map[*declaration]*document.Expr
	scopes map[*uses][]*document.Expr
	called map[*call]*called
	parts  map[*resource][]part
	whole  *document.Expr
}

// Expand builds the graph of an instance. Of env, it takes the Resolver and the World.
func (m *Module) Expand(given Instance, env document.Env) (*document.Graph, error) {
	x := &expansion{
		Instance: given, module: m, builder: document.NewBuilder(env), planned: time.Now(),
		imported: map[*importBlock]map[string]*document.Expr{},
	}
	x.nothing, x.region = x.builder.Fixed(cty.DynamicVal), x.builder.Fixed(cty.NullVal(cty.String))
	if given.Region != "" {
		x.region = x.builder.Fixed(cty.StringVal(given.Region))
	}
	x.root = x.newInstance(m.root, "")
	x.root.after = x.nothing
	x.relocate()
	x.checkVariables()
	x.root.everything()
	x.checkImports()
	for _, o := range m.root.outputs {
		if !o.ephemeral {
			x.ending.Names, x.ending.Outputs = append(x.ending.Names, o.name), append(x.ending.Outputs, x.root.of(o.declaration))
		}
	}
	return x.builder.Finish(x.ending)
}

// checkVariables finds what is wrong with the caller's values, before anything is made of them. A validation
// that reads more than variables goes last, since what it reads may need them to be right.
func (x *expansion) checkVariables() {
	var plain, others []*variable
	for _, v := range x.root.unit.variables {
		readsMore := func(d *declaration) bool { _, ok := d.builder.(givenValue); return !ok }
		if slices.ContainsFunc(v.declaration.needs, readsMore) {
			others = append(others, v)
		} else {
			plain = append(plain, v)
		}
	}
	check := func(all []*variable, declarationOf func(*variable) *declaration) {
		var built []*document.Expr
		for _, v := range all {
			built = append(built, x.root.of(declarationOf(v)))
		}
		for _, e := range built {
			x.builder.Check(e)
		}
	}
	check(x.root.unit.variables, func(v *variable) *declaration { return v.given })
	check(plain, func(v *variable) *declaration { return v.declaration })
	check(others, func(v *variable) *declaration { return v.declaration })
}

func (x *expansion) newInstance(u *unit, prefix string) *instance {
	return &instance{
		expansion: x, unit: u, prefix: prefix, built: map[*declaration]*document.Expr{}, scopes: map[*uses][]*document.Expr{},
		called: map[*call]*called{}, parts: map[*resource][]part{},
	}
}

// of returns the expression for a declaration, which it builds when it is first asked for.
func (in *instance) of(d *declaration) *document.Expr {
	if in.built[d] == nil {
		if in.builder.Failed() {
			return in.nothing
		}
		in.built[d] = d.build(in)
	}
	return in.built[d]
}

// everything builds all that is in the instance, and returns what comes after all its nodes.
func (in *instance) everything() *document.Expr {
	if in.whole != nil {
		return in.whole
	}
	var nodes []*document.Expr
	for _, d := range in.unit.all {
		e := in.of(d)
		switch what := d.builder.(type) {
		case *resource:
			if what.mode != document.Ephemeral && what.check == nil {
				nodes = append(nodes, e)
			}
		case *call:
			if made := in.called[what]; made != nil {
				for _, child := range made.instances {
					nodes = append(nodes, child.everything())
				}
			}
		}
	}
	in.whole = in.join(nodes...)
	return in.whole
}

// operands returns an expression for each binding.
func (in *instance) operands(u *uses) []*document.Expr {
	if in.scopes[u] == nil {
		operands := make([]*document.Expr, len(u.bindings))
		for i, b := range u.bindings {
			if k, ok := b.target.builder.(*call); ok {
				operands[i] = k.read(in, b.outputs)
			} else {
				operands[i] = in.of(b.target)
			}
		}
		in.scopes[u] = operands
	}
	return in.scopes[u]
}

func (in *instance) at(d *declaration) site { return site{instance: in, about: in.prefix + d.address} }

// atVariable places the faults of a variable: in the spec, if the caller can give it.
func (in *instance) atVariable(v *variable) site {
	if f := in.Type.Root().Named(v.Name); in.parent == nil && f.Settable {
		return site{instance: in, pointer: doc.Child("/spec", f.As)}
	}
	return in.at(v.declaration)
}

// checked has an expression evaluated even if nothing reads it.
func (in *instance) checked(e *document.Expr) *document.Expr {
	in.ending.Checked = append(in.ending.Checked, e)
	return e
}

// guarded has the value of an expression, unless one of some conditions is at fault.
func (in *instance) guarded(e *document.Expr, conditions []*document.Expr) *document.Expr {
	if len(conditions) == 0 {
		return e
	}
	in.ending.Checked = append(in.ending.Checked, conditions...)
	return in.builder.Compute(document.Formula{Operands: append(conditions, e), Compute: last})
}

func last(values []cty.Value, _ document.World, _ *expr.Budget) (cty.Value, error) {
	return values[len(values)-1], nil
}

// allOf is at fault if any of some conditions is. It is nil if there are none.
func (in *instance) allOf(conditions []*document.Expr) *document.Expr {
	if len(conditions) == 0 {
		return nil
	}
	return in.builder.Compute(document.Formula{Operands: conditions, Compute: tuple})
}

func tuple(values []cty.Value, _ document.World, _ *expr.Budget) (cty.Value, error) {
	return cty.TupleVal(values), nil
}

// join makes one expression that stands for the nodes behind several.
func (in *instance) join(after ...*document.Expr) *document.Expr {
	return in.builder.Compute(document.Formula{After: after, Compute: tuple})
}
