package expr

import (
	"errors"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// operate applies an operator that needs all of its operands.
func (e *evaluator) operate(op *hclsyntax.Operation, xs ...hclsyntax.Expression) (cty.Value, error) {
	operands := make([]cty.Value, len(xs))
	for i, param := range op.Impl.Params() {
		var err error
		if param.Type == cty.DynamicPseudoType { // == and != take anything, null too
			operands[i], err = e.eval(xs[i])
		} else {
			operands[i], err = e.evalAs(xs[i], param.Type)
		}
		if err != nil {
			return cty.NilVal, err
		}
		w, err := e.weigh(operands[i])
		if err == nil && op.Type == cty.Bool {
			err = e.spend(w.comparing)
		}
		if err != nil {
			return cty.NilVal, err
		}
	}
	if (op == hclsyntax.OpDivide || op == hclsyntax.OpModulo) && isZero(operands[1]) {
		return cty.NilVal, errors.New("division by zero")
	}
	result, err := op.Impl.Call(operands)
	if err != nil {
		return cty.NilVal, e.withoutPanic(err)
	}
	return e.built(result)
}

func isZero(v cty.Value) bool {
	number, ok := knownNumber(v)
	return ok && number.Sign() == 0
}

// logical evaluates && or ||. When the left side decides, the right is not evaluated, or in a module only
// for its marks.
func (e *evaluator) logical(x *hclsyntax.BinaryOpExpr) (cty.Value, error) {
	decisive := x.Op == hclsyntax.OpLogicalOr
	decides := func(v cty.Value) bool { return v.IsKnown() && v.True() == decisive }
	left, err := e.evalAs(x.LHS, cty.Bool)
	if err != nil {
		return cty.NilVal, err
	}
	left, marks := left.Unmark()
	if decides(left) && e.host == nil {
		return left.WithMarks(marks), nil
	}
	right, err := e.evalAs(x.RHS, cty.Bool)
	switch {
	case err != nil && (left.IsKnown() && !decides(left) || errors.Is(err, ErrBudget)):
		return cty.NilVal, err
	case err != nil: // the left side decides, or may yet
		right = left
	}
	right, rightMarks := right.Unmark()
	if decides(left) {
		right = left
	} else if !left.IsKnown() && !decides(right) {
		right = cty.UnknownVal(cty.Bool).RefineNotNull()
	}
	return right.WithMarks(marks, rightMarks), nil
}

// conditional evaluates both branches, as HCL does, since the result has a type that suits both.
// Only the error of the branch that is taken counts.
func (e *evaluator) conditional(x *hclsyntax.ConditionalExpr) (cty.Value, error) {
	condition, err := e.evalAs(x.Condition, cty.Bool)
	if err != nil {
		return cty.NilVal, err
	}
	choice, _ := condition.Unmark()
	var branches [2]cty.Value
	for i, branch := range []hclsyntax.Expression{x.TrueResult, x.FalseResult} {
		branches[i], err = e.eval(branch)
		taken := choice.IsKnown() && choice.True() == (i == 0)
		switch {
		case err == nil:
			if _, err := e.weighToPrint(branches[i]); err != nil {
				return cty.NilVal, err
			}
		case taken, errors.Is(err, ErrBudget):
			return cty.NilVal, err
		default:
			branches[i] = cty.DynamicVal
		}
	}
	yes, no := branches[0].Type(), branches[1].Type()
	if choice.IsKnown() && yes.Equals(no) {
		taken := branches[1]
		if choice.True() {
			taken = branches[0]
		}
		return taken.WithSameMarks(condition, branches[0], branches[1]), nil
	}
	if err := e.spendOnChoosing(branches); err != nil {
		return cty.NilVal, err
	}
	decided := hclsyntax.ConditionalExpr{Condition: literal(condition), TrueResult: literal(branches[0]), FalseResult: literal(branches[1])}
	result, diags := decided.Value(nil)
	if diags.HasErrors() {
		return cty.NilVal, diagnosis(diags)
	}
	return e.built(result)
}

// spendOnChoosing charges for converting either branch to the type of both. That can copy the
// type of one into each element of the other, or build a set of its elements.
func (e *evaluator) spendOnChoosing(branches [2]cty.Value) error {
	if err := e.spendOnUnifying(branches[0].Type(), branches[1].Type()); err != nil {
		return err
	}
	for i, branch := range branches {
		if err := e.spend(length(branch), countParts(branches[1-i].Type(), 0), stepCost); err != nil {
			return err
		}
		if branches[1-i].Type().IsSetType() {
			branch, _ = branch.Unmark()
			w, err := e.weigh(branch)
			if err != nil {
				return err
			}
			if err := e.spendOnSet(branch, w); err != nil {
				return err
			}
		}
	}
	return nil
}

func literal(v cty.Value) hclsyntax.Expression { return &hclsyntax.LiteralValueExpr{Val: v} }
