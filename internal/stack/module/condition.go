package module

import (
	"errors"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/stack/document"
)

const maxMessage = 2000

// condition is a validation, a precondition, a postcondition or an assertion.
type condition struct {
	test, message *formula // which share their uses
	where         hcl.Range
}

// conditions takes the blocks of one type. Each gets the uses that newUses gives.
func (c *compiler) conditions(within *content, kind string, newUses func() *uses) (all []*condition) {
	for _, block := range within.takeBlocks(kind) {
		content, u := c.read(body{block.Body}, nil), newUses()
		test, message := c.formula(u, content.need("condition", block)), c.formula(u, content.need("error_message", block))
		content.refuseRest("a " + kind + " block")
		all = append(all, &condition{test, message, block.DefRange})
	}
	return all
}

// verify makes an expression for each condition, which is at fault where that is false.
func (s site) verify(conditions []*condition) (all []*document.Expr) {
	for _, c := range conditions {
		all = append(all, s.compute(c.test.uses, c.evaluate))
	}
	return all
}

func (c *condition) evaluate(e *evaluation) (cty.Value, error) {
	v, err := e.eval(c.test.template)
	if err != nil {
		return v, err
	}
	v, _ = v.UnmarkDeep()
	switch v, err = convert.Convert(v, cty.Bool); {
	case err != nil || v.IsNull():
		return v, e.unit.errorAt(c.where, "the condition must be true or false")
	case !v.IsKnown() || v.True():
		return v, nil
	}
	message, err := e.eval(c.message.template)
	switch {
	case errors.Is(err, expr.ErrBudget):
		return v, err
	case err == nil && message.ContainsMarked():
		return v, e.unit.errorAt(c.where, "the condition is false; its message is withheld because it involves a sensitive value")
	case err != nil || !message.IsKnown() || message.IsNull() || message.Type() != cty.String:
		return v, e.unit.errorAt(c.where, "the condition is false")
	}
	return v, errors.New(doc.Clip(strings.TrimSpace(message.AsString()), maxMessage))
}

// check is a check block. What fails in it is only a warning.
type check struct {
	declaration *declaration
	assertions  []*condition
}

func (c *compiler) check(u *unit, block *declared) {
	k := &check{}
	k.declaration = c.declare(u, block.address, block.DefRange, k)
	content := c.read(block.body, kinds{"data": 2, "assert": 0})
	for _, data := range content.takeBlocks("data") {
		scoped := &declared{Block: data, address: "data." + strings.Join(data.Labels, "."), body: body{data.Body}}
		if u.dir.declared[scoped.address] != nil || u.byAddress[scoped.address] != nil {
			c.fault(data.DefRange, "%s is declared twice", scoped.address)
		}
		c.resource(u, scoped).check = k.declaration
	}
	k.assertions = c.conditions(content, "assert", func() *uses { return c.newUses(k.declaration, nil) })
	content.refuseRest("a check block")
}

func (k *check) build(in *instance) *document.Expr {
	in.ending.Assertions = append(in.ending.Assertions, in.at(k.declaration).verify(k.assertions)...)
	return in.nothing
}
