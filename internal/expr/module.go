package expr

import (
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/go-cty-funcs/crypto"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
)

// Host is what the expressions of a Terraform module reach beyond their variables. It gives them the
// functions that are not pure.
type Host struct {
	Files   Files
	Planned time.Time // what plantimestamp gives
	// Applying gives timestamp, uuid and bcrypt their values. In a plan they are unknown.
	Applying bool
	// Provided finds a function such as provider::aws::arn_parse.
	Provided func(name string) (function.Function, bool)
}

// Of makes a template of an expression that the operator has written, to which the bounds of Parse do not apply.
func Of(root hclsyntax.Expression) *Template { return &Template{root: root} }

// EvalIn is Eval with the functions of a host.
func (t *Template) EvalIn(host *Host, scope Scope, budget *Budget) (cty.Value, error) {
	return t.evaluate(evaluator{meter: meter{unbounded: true}, host: host, scope: scope}, budget, false)
}

// CheckCalls returns the faults in the calls of an expression, as Check does for a template.
func CheckCalls(root hclsyntax.Expression, host *Host) (faults []error) {
	e := evaluator{host: host}
	_ = hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok {
			if err := e.checkCall(call); err != nil {
				faults = append(faults, at(call.NameRange, err))
			}
		}
		return nil
	})
	return faults
}

// Conform makes a value fit a type, once its optional attributes have their defaults, which may be nil.
func Conform(v cty.Value, ty cty.Type, defaults *typeexpr.Defaults, budget *Budget) (_ cty.Value, err error) {
	defer func() {
		if recover() != nil { // as in evaluate
			err = errUndefined
		}
	}()
	m := meter{budget: budget}
	if _, err := m.weigh(v); err != nil {
		return cty.NilVal, err
	}
	if defaults != nil && !v.IsNull() {
		if err := m.spend(length(v), countParts(ty, 0), valueCost); err != nil {
			return cty.NilVal, err
		}
		v = defaults.Apply(v)
	}
	if v, err = m.convert(v, ty); err != nil && m.touched && !errors.Is(err, ErrBudget) {
		err = withheld{}
	}
	return v, err
}

// Entries is the name of a function that no source can spell. It gives an object with a key and a value for
// each element of a collection, as a dynamic block goes through them.
const Entries = "for_each of a dynamic block"

var entriesFunc = defineSpec(function.Spec{Params: []function.Parameter{*anything(cty.DynamicPseudoType)}}, cty.DynamicPseudoType,
	func(args []cty.Value) (cty.Value, error) {
		switch collection, marks := args[0].Unmark(); {
		case collection.IsNull() || collection.Type().IsPrimitiveType():
			return cty.NilVal, errors.New("it must be a list, a set or a map")
		case !collection.IsKnown() || !collection.Length().IsKnown():
			return cty.DynamicVal.WithMarks(marks), nil
		default:
			var entries []cty.Value
			for key, value := range collection.Elements() {
				entries = append(entries, cty.ObjectVal(map[string]cty.Value{"key": key, "value": value}))
			}
			return cty.TupleVal(entries).WithMarks(marks), nil
		}
	})

// function finds a function by its name.
func (e *evaluator) function(name string) (builtin, bool) {
	if e.host != nil {
		name = strings.TrimPrefix(name, "core::")
		if f, ok := e.moduleFunction(name); ok {
			return f, true
		}
		if f, ok := e.fileFunction(name); ok {
			return builtin{Function: f}, true
		}
	}
	f, ok := functions[name]
	return f, ok
}

func (e *evaluator) moduleFunction(name string) (builtin, bool) {
	switch name {
	case Entries:
		return builtin{Function: entriesFunc}, true
	case "coalesce":
		return builtin{typedCoalesceFunc, prepayUnifying}, true
	case "contains":
		return builtin{strictContainsFunc, prepaySearch}, true
	case "lookup":
		return builtin{Function: typedLookupFunc}, true
	case "sum":
		return builtin{strictSumFunc, prepaySum}, true
	case "plantimestamp":
		return builtin{Function: constant(func() string { return e.host.Planned.UTC().Format(time.RFC3339) })}, true
	case "timestamp":
		return builtin{Function: e.atApply(constant(func() string { return time.Now().UTC().Format(time.RFC3339) }))}, true
	case "uuid":
		return builtin{Function: e.atApply(constant(uuid.NewString))}, true
	case "bcrypt":
		return builtin{e.atApply(crypto.BcryptFunc), prepayBcrypt}, true
	}
	if strings.HasPrefix(name, "provider::") {
		f, ok := e.host.Provided(name)
		return builtin{f, prepayProvided}, ok
	}
	return builtin{}, false
}

func constant(text func() string) function.Function {
	return define(cty.String, func([]cty.Value) (cty.Value, error) { return cty.StringVal(text()), nil })
}

func (e *evaluator) atApply(f function.Function) function.Function {
	if e.host.Applying {
		return f
	}
	return function.Unpredictable(f)
}

// A stack's templates see tuples and objects where a module has lists and maps, so there these two
// convert nothing. In a module they give the one type that all of their choices can take.
var (
	typedCoalesceFunc = defineSpec(function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true},
	}, cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
		ty, _ := convert.UnifyUnsafe(cty.TupleVal(args).Type().TupleElementTypes())
		if ty == cty.NilType {
			return cty.NilVal, errors.New("all arguments must have the same type")
		}
		for _, arg := range args {
			switch v, err := convert.Convert(arg, ty); {
			case err != nil:
				return cty.NilVal, err
			case !v.IsKnown():
				return cty.UnknownVal(ty).RefineNotNull(), nil
			case !v.IsNull() && (ty != cty.String || v.AsString() != ""):
				return v, nil
			}
		}
		return cty.NilVal, unset("every argument is null or empty")
	})

	typedLookupFunc = defineSpec(function.Spec{Params: lookupFunc.Params(), VarParam: lookupFunc.VarParam()}, cty.DynamicPseudoType,
		func(args []cty.Value) (_ cty.Value, err error) {
			if ty := args[0].Type(); ty.IsMapType() && len(args) == 3 {
				if args[2], err = convert.Convert(args[2], ty.ElementType()); err != nil {
					return cty.NilVal, errors.New("the default must have the type of the map's elements")
				}
			}
			return lookupFunc.Call(args)
		})
)

var strictContainsFunc = containsFunc(false)

// strictSumFunc has no sum for nothing, so that a module's try gives its fallback.
var strictSumFunc = defineSpec(function.Spec{Params: sumFunc.Params()}, cty.Number, func(args []cty.Value) (cty.Value, error) {
	if length(args[0]) == 0 {
		return cty.NilVal, errors.New("it takes a list that is not empty")
	}
	return sumFunc.Call(args)
})
