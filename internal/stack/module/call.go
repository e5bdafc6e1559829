package module

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// call is a module block. Its declaration stands for its instances, and not for what is in them.
type call struct {
	declaration *declaration
	unit        *unit // that it calls
	repetition  *repetition
	after       *uses
}

func (c *compiler) call(u *unit, block *declared) {
	k := &call{}
	k.declaration = c.declare(u, block.address, block.DefRange, k)
	k.unit = &unit{dir: u.dir.called[block.Labels[0]], call: k, path: append(slices.Clip(u.path), step{name: block.address})}
	c.unit(k.unit)

	content := c.read(block.body, kinds{"lifecycle": 0})
	content.take("source") // Load has read these two
	content.take("version")
	lifecycle := content.takeMerged("lifecycle", nil)
	k.repetition, k.after = c.repetition(k.declaration, content, lifecycle), c.dependsOn(k.declaration, content)
	lifecycle.refuseRest("the lifecycle of a module")
	c.passedProviders(content.take("providers"))

	var names []string
	for _, v := range k.unit.variables {
		reads := c.newUses(v.given, k.repetition)
		reads.unit, names = u, append(names, v.Name)
		if v.argument = c.formula(reads, content.take(v.Name)); v.argument == nil && v.Required {
			c.fault(block.DefRange, "%s requires the argument %s", block.address, v.Name)
		}
	}
	for name, a := range content.attributes {
		c.fault(a.NameRange, "%s has no variable %s%s", block.address, name, problem.Suggest(name, names))
	}
	clear(content.attributes)
	content.refuseRest("a module block")
}

// passedProviders refuses aliases. Without them there is one provider of each source, so nothing to choose.
func (c *compiler) passedProviders(x hcl.Expression) {
	if x == nil {
		return
	}
	pairs, diagnostics := hcl.ExprMap(x)
	c.accept(diagnostics)
	for _, pair := range pairs {
		if t, _ := hcl.AbsTraversalForExpr(pair.Key); len(t) > 1 {
			c.fault(pair.Key.Range(), noAliases)
		} else {
			c.localName(pair.Value)
		}
	}
}

// called is what a call makes in one instance of its module.
type called struct {
	items     []item
	instances []*instance
	values    map[string]*document.Expr // by the outputs that they hold
}

func (k *call) build(in *instance) *document.Expr {
	at := in.at(k.declaration)
	items, source := at.repeat(k.repetition)
	after := in.join(append(slices.Clip(in.operands(k.after)), in.after, source)...)
	awaits := slices.Concat(in.awaits, in.awaited(k.after))
	made := &called{values: map[string]*document.Expr{}}
	for _, item := range items {
		if in.instances++; in.instances > document.MaxNodes {
			in.builder.Fail(at.about, located{"there are too many instances of modules", expr.ErrBudget})
			break
		}
		child := in.newInstance(k.unit, at.about+item.label+".")
		child.parent, child.item, child.after, child.awaits = in, item, after, awaits
		made.items, made.instances = append(made.items, item), append(made.instances, child)
	}
	in.called[k] = made
	return after
}

// read makes the value of a call with some of its outputs. With none named, it has them all, and comes after
// all that is in the module.
func (k *call) read(in *instance, outputs []string) *document.Expr {
	after := []*document.Expr{in.of(k.declaration)}
	made, key := in.called[k], strings.Join(outputs, " ")
	if made == nil {
		return in.nothing // the builder has failed
	}
	if e := made.values[key]; e != nil {
		return e
	}
	if outputs == nil {
		for _, o := range k.unit.outputs {
			outputs = append(outputs, o.name)
		}
		for _, child := range made.instances {
			after = append(after, child.everything())
		}
	}
	var objects []*document.Expr
	for _, child := range made.instances {
		objects = append(objects, child.object(outputs))
	}
	made.values[key] = in.gather(k.repetition, made.items, objects, after...)
	return made.values[key]
}

func (in *instance) object(outputs []string) *document.Expr {
	operands := make([]*document.Expr, len(outputs))
	for i, name := range outputs {
		operands[i] = in.of(in.unit.byAddress["output."+name])
	}
	return in.builder.Compute(document.Formula{Operands: operands, Compute: func(values []cty.Value, _ document.World, _ *expr.Budget) (cty.Value, error) {
		byName := make(map[string]cty.Value, len(values))
		for i, v := range values {
			byName[outputs[i]] = v
		}
		return cty.ObjectVal(byName), nil
	}})
}
