package expr

import (
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
)

// evaluator is the state of one evaluation. Reading a variable costs a step whatever its size:
// a value is weighed when something is done with it.
type evaluator struct {
	meter
	host   *Host // nil outside a module
	depth  int   // of templates that functions evaluate
	scope  Scope
	locals []local   // the variables of enclosing for expressions, innermost last
	item   cty.Value // the element that the innermost splat is at
}

type local struct {
	name  string
	value cty.Value
}

// result evaluates a whole template.
func (e *evaluator) result(root hclsyntax.Expression, asString bool) (cty.Value, error) {
	if template, ok := root.(*hclsyntax.TemplateExpr); ok {
		return e.concatenate(template.Parts, true)
	}
	if asString {
		return e.concatenate([]hclsyntax.Expression{root}, true)
	}
	value, err := e.eval(root)
	if err != nil {
		return cty.NilVal, err
	}
	return e.built(value)
}

// eval evaluates an expression. The error has a position, and shows no secret.
func (e *evaluator) eval(x hclsyntax.Expression) (cty.Value, error) {
	if err := e.spend(stepCost); err != nil {
		return cty.NilVal, e.locate(x, err)
	}
	value, err := e.dispatch(x)
	if err != nil {
		return cty.NilVal, e.locate(x, err)
	}
	e.notice(value)
	return value, nil
}

// locate places an error at x, unless it has a place already.
func (e *evaluator) locate(x hclsyntax.Expression, err error) error {
	if _, ok := errors.AsType[*fault](err); ok {
		return err
	}
	if wrap, ok := x.(*hclsyntax.TemplateWrapExpr); ok {
		x = wrap.Wrapped
	}
	if e.touched && !errors.Is(err, ErrBudget) {
		err = withheld{unset: errors.Is(err, ErrUnset)}
	}
	return at(x.Range(), err)
}

func (e *evaluator) dispatch(x hclsyntax.Expression) (cty.Value, error) {
	switch x := x.(type) {
	case *hclsyntax.LiteralValueExpr:
		return x.Val, nil
	case *hclsyntax.ParenthesesExpr:
		return e.eval(x.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return e.eval(x.Wrapped)
	case *hclsyntax.TemplateExpr:
		return e.concatenate(x.Parts, false)
	case *hclsyntax.TemplateJoinExpr:
		return e.repeat(x)
	case *hclsyntax.ScopeTraversalExpr:
		value, err := e.variable(x.Traversal.RootName())
		if err != nil {
			return cty.NilVal, err
		}
		return e.traverse(value, x.Traversal[1:])
	case *hclsyntax.RelativeTraversalExpr:
		value, err := e.eval(x.Source)
		if err != nil {
			return cty.NilVal, err
		}
		return e.traverse(value, x.Traversal)
	case *hclsyntax.IndexExpr:
		operands, err := e.evalAll(x.Collection, x.Key)
		if err != nil {
			return cty.NilVal, err
		}
		return e.index(operands[0], operands[1])
	case *hclsyntax.UnaryOpExpr:
		return e.operate(x.Op, x.Val)
	case *hclsyntax.BinaryOpExpr:
		if x.Op == hclsyntax.OpLogicalAnd || x.Op == hclsyntax.OpLogicalOr {
			return e.logical(x)
		}
		return e.operate(x.Op, x.LHS, x.RHS)
	case *hclsyntax.ConditionalExpr:
		return e.conditional(x)
	case *hclsyntax.FunctionCallExpr:
		return e.call(x)
	case *hclsyntax.TupleConsExpr:
		return e.tuple(x)
	case *hclsyntax.ObjectConsExpr:
		return e.object(x)
	case *hclsyntax.ObjectConsKeyExpr:
		return e.objectKey(x)
	case *hclsyntax.ForExpr:
		return e.loop(x)
	case *hclsyntax.SplatExpr:
		return e.splat(x)
	case *hclsyntax.AnonSymbolExpr:
		return e.item, nil
	default:
		return cty.NilVal, errors.New("this kind of expression is not supported")
	}
}

func (e *evaluator) evalAll(xs ...hclsyntax.Expression) ([]cty.Value, error) {
	values := make([]cty.Value, len(xs))
	for i, x := range xs {
		var err error
		if values[i], err = e.eval(x); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// evalAs evaluates an expression that must give a value of a type, and not null.
func (e *evaluator) evalAs(x hclsyntax.Expression, want cty.Type) (cty.Value, error) {
	value, err := e.eval(x)
	switch {
	case err != nil:
		return cty.NilVal, err
	case value.IsNull():
		err = unset("this value is null, and must be a " + want.FriendlyName())
	case want == cty.String && value.Type() == cty.Number:
		value, err = e.numberToString(value)
	default:
		value, err = e.convert(value, want)
	}
	if err != nil {
		return cty.NilVal, e.locate(x, err)
	}
	return value, nil
}

// numberToString spares whole numbers cty's slow search for the shortest decimal.
func (e *evaluator) numberToString(v cty.Value) (cty.Value, error) {
	if bare, marks := v.Unmark(); bare.IsKnown() {
		if n, accuracy := bare.AsBigFloat().Int64(); accuracy == big.Exact && n != 0 { // zero has a sign
			return cty.StringVal(strconv.FormatInt(n, 10)).WithMarks(marks), nil
		}
	}
	return e.convert(v, cty.String)
}

// concatenate joins the parts of a template. At the top, the parts do not depend on each other,
// so a secret in one is no reason to withhold the error of the next.
func (e *evaluator) concatenate(parts []hclsyntax.Expression, top bool) (cty.Value, error) {
	var text strings.Builder
	var marks []cty.ValueMarks
	known := true
	for _, part := range parts {
		e.touched = e.touched && !top
		value, err := e.evalAs(part, cty.String)
		if err != nil {
			return cty.NilVal, err
		}
		value = unmark(value, &marks)
		if known = known && value.IsKnown(); known {
			if err := e.spend(len(value.AsString())); err != nil {
				return cty.NilVal, err
			}
			text.WriteString(value.AsString())
		}
	}
	if !known {
		// The start is enough to tell that it is not empty, on which a count may rest.
		const enough = 128
		start := strings.ToValidUTF8(text.String()[:min(text.Len(), enough)], "")
		return cty.UnknownVal(cty.String).Refine().NotNull().StringPrefix(start).NewValue().WithMarks(marks...), nil
	}
	return cty.StringVal(text.String()).WithMarks(marks...), nil
}

// unmark strips the marks from a value and adds them to marks.
func unmark(v cty.Value, marks *[]cty.ValueMarks) cty.Value {
	v, found := v.Unmark()
	if len(found) > 0 {
		*marks = append(*marks, found)
	}
	return v
}

func (e *evaluator) variable(name string) (cty.Value, error) {
	if err := e.spend(len(name), 1+len(e.locals)); err != nil {
		return cty.NilVal, err
	}
	for _, l := range slices.Backward(e.locals) {
		if l.name == name {
			return l.value, nil
		}
	}
	if value, ok := e.scope[name]; ok {
		return value, nil
	}
	return cty.NilVal, unknownName("variable", name, maps.Keys(e.scope))
}

func (e *evaluator) traverse(value cty.Value, steps hcl.Traversal) (cty.Value, error) {
	for _, step := range steps {
		var err error
		if attribute, ok := step.(hcl.TraverseAttr); ok && isSequence(value.Type()) && !value.IsNull() {
			e.notice(value)
			return cty.NilVal, fmt.Errorf("a list has no attribute %q; pick an element with [0], or all with [*]", attribute.Name)
		}
		if value, err = e.index(value, stepKey(step)); err != nil {
			return cty.NilVal, err
		}
	}
	return value, nil
}

// stepKey returns the key of a step, written `.key` or `[key]`.
func stepKey(step hcl.Traverser) cty.Value {
	switch step := step.(type) {
	case hcl.TraverseAttr:
		return cty.StringVal(step.Name)
	case hcl.TraverseIndex:
		return step.Key
	default:
		return cty.DynamicVal
	}
}

func isSequence(ty cty.Type) bool { return ty.IsListType() || ty.IsTupleType() || ty.IsSetType() }

func (e *evaluator) index(collection, key cty.Value) (cty.Value, error) {
	e.notice(collection)
	ty, keyType := collection.Type(), cty.String
	switch {
	case collection.IsNull():
		return cty.NilVal, unset("this steps into a value that is null")
	case key.IsNull():
		return cty.NilVal, unset("the index is null")
	case ty.IsPrimitiveType():
		return cty.NilVal, fmt.Errorf("a %s has no attributes or elements", ty.FriendlyName())
	case ty.IsSetType():
		return cty.NilVal, errors.New("a set has no order, and so no index; use tolist first")
	case isSequence(ty):
		keyType = cty.Number
	}
	key, err := e.convert(key, keyType)
	if err != nil {
		return cty.NilVal, fmt.Errorf("invalid index: %w", err)
	}
	key, marks := key.Unmark()
	if _, err := e.weigh(key); err != nil {
		return cty.NilVal, err
	}
	element, diags := hcl.Index(collection, key, nil)
	switch {
	case !diags.HasErrors():
		return element.WithMarks(marks), nil
	case ty.IsObjectType():
		return cty.NilVal, unknownName("attribute", key.AsString(), maps.Keys(ty.AttributeTypes()))
	case ty.IsMapType():
		return cty.NilVal, unset(fmt.Sprintf("the map has no key %q", doc.Clip(key.AsString(), 64)))
	case isSequence(ty) && key.AsBigFloat().IsInt() && key.AsBigFloat().Sign() >= 0:
		return cty.NilVal, unset("the list has no element at this index")
	default:
		return cty.NilVal, diagnosis(diags)
	}
}
