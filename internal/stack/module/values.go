package module

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// variable is a variable block. Its declaration has the value once that has passed its validations.
type variable struct {
	catalog.Port
	declaration *declaration
	given       *declaration // has the value before that
	fallback    cty.Value
	ephemeral   bool
	validations []*condition
	argument    *formula // what a call gives it; may be nil
}

func (c *compiler) variable(u *unit, block *declared) {
	content := c.read(block.body, kinds{"validation": 0})
	v := &variable{ephemeral: content.flag("ephemeral", false)}
	v.Port = catalog.Port{
		Name: block.Labels[0], Description: content.text("description"), Deprecation: content.text("deprecated"),
		Sensitive: content.flag("sensitive", false), Nullable: content.flag("nullable", true), WriteOnly: v.ephemeral,
	}
	v.Type, v.Optionals = c.constraint(content.take("type"))
	c.fallback(v, content.take("default"))
	v.given = c.declare(u, "the value of "+block.address, block.DefRange, givenValue{v})
	v.declaration = c.declare(u, block.address, block.DefRange, v)
	v.declaration.needs = append(v.declaration.needs, v.given)
	v.validations = c.conditions(content, "validation", func() *uses {
		reads := c.newUses(v.declaration, nil)
		reads.validating = true
		return reads
	})
	content.refuseRest("a variable block")
	u.variables = append(u.variables, v)
}

func (c *compiler) constraint(x hcl.Expression) (cty.Type, *typeexpr.Defaults) {
	if x == nil {
		return cty.DynamicPseudoType, nil
	}
	switch hcl.ExprAsKeyword(x) {
	case "list":
		return cty.List(cty.DynamicPseudoType), nil
	case "map":
		return cty.Map(cty.DynamicPseudoType), nil
	}
	ty, defaults, diagnostics := typeexpr.TypeConstraintWithDefaults(c.spelled(x))
	c.accept(diagnostics)
	return ty, defaults
}

func (c *compiler) fallback(v *variable, x hcl.Expression) {
	v.Required = x == nil
	if v.Required {
		return
	}
	value, diagnostics := x.Value(nil)
	if !c.accept(diagnostics) {
		return
	}
	if v.Optionals != nil && !value.IsNull() {
		value = v.Optionals.Apply(value)
	}
	value, err := convert.Convert(value, v.Type)
	if err != nil {
		c.fault(x.Range(), "the default of %s does not fit its type: %v", v.Name, err)
		return
	}
	if value.IsNull() && !v.Nullable {
		c.fault(x.Range(), "the default of %s is null, and it is not nullable", v.Name)
	}
	v.fallback, v.Default = value, expr.Tree(value, doc.Pos{})
}

// givenValue builds a variable's value from what it is given.
type givenValue struct{ *variable }

func (v givenValue) build(in *instance) *document.Expr {
	at := in.atVariable(v.variable)
	var operands []*document.Expr
	if given, ok := in.Variables[v.Name]; ok && in.parent == nil {
		operands = append(operands, in.builder.Fixed(given))
	} else if v.argument != nil {
		operands = append(operands, site{instance: in.parent, about: at.about, item: in.item}.value(v.argument))
	}
	conform := func(given []cty.Value, _ document.World, budget *expr.Budget) (cty.Value, error) {
		return v.conform(given, budget)
	}
	return in.checked(in.builder.Compute(document.Formula{About: at.about, Pointer: at.pointer, Operands: operands, Compute: conform}))
}

// conform gives the variable its value. It is given one, or none.
func (v *variable) conform(given []cty.Value, budget *expr.Budget) (cty.Value, error) {
	if len(given) == 0 || given[0].IsNull() && !v.Nullable {
		if v.Required {
			return cty.NilVal, errors.New("is required")
		}
		return marked(v.fallback, v.Sensitive, v.ephemeral), nil
	}
	value, err := expr.Conform(marked(given[0], v.Sensitive, v.ephemeral), v.Type, v.Optionals, budget)
	if err != nil && !errors.Is(err, expr.ErrBudget) {
		return value, fmt.Errorf("does not fit its type: %w", err)
	}
	return value, err
}

func marked(value cty.Value, sensitive, ephemeral bool) cty.Value {
	if sensitive {
		value = value.Mark(expr.Sensitive)
	}
	if ephemeral {
		value = value.Mark(expr.Ephemeral)
	}
	return value
}

func (v *variable) build(in *instance) *document.Expr {
	return in.guarded(in.of(v.given), in.atVariable(v).verify(v.validations))
}

// local is an entry of a locals block.
type local struct {
	declaration *declaration
	value       *formula
}

func (c *compiler) local(u *unit, block *declared) {
	l := &local{}
	l.declaration = c.declare(u, block.address, block.DefRange, l)
	l.value = c.formula(c.newUses(l.declaration, nil), block.value)
}

func (l *local) build(in *instance) *document.Expr {
	return in.checked(in.at(l.declaration).value(l.value))
}

// output is an output block.
type output struct {
	declaration          *declaration
	name, description    string
	sensitive, ephemeral bool
	value                *formula
	after                *uses
	preconditions        []*condition
}

func (c *compiler) output(u *unit, block *declared) {
	content := c.read(block.body, kinds{"precondition": 0})
	o := &output{
		name: block.Labels[0], description: content.text("description"),
		sensitive: content.flag("sensitive", false), ephemeral: content.flag("ephemeral", false),
	}
	if deprecation := content.text("deprecated"); deprecation != "" {
		o.description += " Deprecated: " + deprecation
	}
	o.declaration = c.declare(u, block.address, block.DefRange, o)
	newUses := func() *uses { return c.newUses(o.declaration, nil) }
	o.value, o.after = c.formula(newUses(), content.need("value", block.Block)), c.dependsOn(o.declaration, content)
	o.preconditions = c.conditions(content, "precondition", newUses)
	content.refuseRest("an output block")
	if o.ephemeral && u.call == nil {
		c.warn(block.DefRange, "the output %s is ephemeral, so it is no part of the state", o.name)
	}
	u.outputs = append(u.outputs, o)
}

func (o *output) build(in *instance) *document.Expr {
	at := in.at(o.declaration)
	mark := func(values []cty.Value, _ document.World, _ *expr.Budget) (cty.Value, error) {
		return marked(values[0], o.sensitive, o.ephemeral), nil
	}
	return in.checked(in.builder.Compute(document.Formula{
		About: at.about, Operands: []*document.Expr{in.guarded(at.value(o.value), at.verify(o.preconditions))},
		After: append(slices.Clip(in.operands(o.after)), in.after), Compute: mark,
	}))
}
