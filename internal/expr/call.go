package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// builtin is a function that templates may call. Every call pays for its arguments and its result.
type builtin struct {
	function.Function
	// prepay charges in advance for a call whose work or result can outgrow its arguments. It gets
	// them converted, weighed and without marks, but they may be null or unknown.
	prepay func(m *meter, args []cty.Value) error
}

func (b builtin) checkArity(name string, given int) error {
	switch want := len(b.Params()); {
	case b.VarParam() == nil && given != want:
		return fmt.Errorf("%s takes %d argument(s), not %d", name, want, given)
	case given < want:
		return fmt.Errorf("%s takes at least %d argument(s), not %d", name, want, given)
	default:
		return nil
	}
}

func (e *evaluator) call(x *hclsyntax.FunctionCallExpr) (cty.Value, error) {
	if err := e.spend(4 * valueCost); err != nil {
		return cty.NilVal, err
	}
	if err := e.checkCall(x); err != nil {
		return cty.NilVal, err
	}
	if x.Name == "try" || x.Name == "can" {
		return e.attempt(x)
	}
	args, err := e.evalAll(x.Args...)
	if err != nil {
		return cty.NilVal, err
	}
	if x.ExpandFinal {
		last, marks := args[len(args)-1].Unmark()
		switch ty := last.Type(); {
		case last.IsNull():
			return cty.NilVal, unset("the list before ... is null")
		case !last.IsKnown(), ty.IsSetType() && !last.Length().IsKnown():
			return cty.DynamicVal.WithSameMarks(args...), nil
		case !isSequence(ty):
			return cty.NilVal, errors.New("only a list or a set can be expanded with ... into arguments")
		}
		if err := e.spendOnIterating(last); err != nil {
			return cty.NilVal, err
		}
		args = args[:len(args)-1]
		for _, element := range last.Elements() {
			args = append(args, element.WithMarks(marks))
		}
	}
	if x.Name == "lookup" && len(args) > 1 {
		args[0] = onlyEntry(args[0], args[1])
	}
	result, err := e.apply(x.Name, args)
	switch {
	case err == nil, errors.Is(err, ErrBudget):
		return result, err
	case slices.ContainsFunc(args, holdsNull):
		return cty.NilVal, unset(x.Name + ": " + err.Error())
	default:
		return cty.NilVal, fmt.Errorf("%s: %w", x.Name, err)
	}
}

// onlyEntry narrows a map or an object to one key, so that a lookup costs no more than an index does.
func onlyEntry(from, key cty.Value) cty.Value {
	bare, marks := from.Unmark()
	ty := bare.Type()
	if !bare.IsKnown() || bare.IsNull() || !ty.IsMapType() && !ty.IsObjectType() || key.IsMarked() || !key.IsKnown() || key.IsNull() || key.Type() != cty.String {
		return from
	}
	switch entry, diagnostics := hcl.Index(bare, key, nil); {
	case ty.IsMapType() && diagnostics.HasErrors():
		bare = cty.MapValEmpty(ty.ElementType())
	case ty.IsMapType():
		bare = cty.MapVal(map[string]cty.Value{key.AsString(): entry})
	case diagnostics.HasErrors():
		bare = cty.EmptyObjectVal
	default:
		bare = cty.ObjectVal(map[string]cty.Value{key.AsString(): entry})
	}
	return bare.WithMarks(marks)
}

// holdsNull reports whether v is null, or a sequence with a null element.
func holdsNull(v cty.Value) bool {
	v, _ = v.Unmark()
	return v.IsNull() || v.IsKnown() && isSequence(v.Type()) && slices.ContainsFunc(v.AsValueSlice(), cty.Value.IsNull)
}

func (e *evaluator) apply(name string, given []cty.Value) (cty.Value, error) {
	f, _ := e.function(name)
	for _, arg := range given {
		// All are weighed before any can fail, so that no secret among them goes unnoticed.
		if _, err := e.weighToPrint(arg); err != nil {
			return cty.NilVal, err
		}
	}
	if err := f.checkArity("it", len(given)); err != nil {
		return cty.NilVal, err
	}
	params := f.Params()
	args, bare := make([]cty.Value, len(given)), make([]cty.Value, len(given))
	var marks []cty.ValueMarks
	for i, arg := range given {
		param := f.VarParam()
		if i < len(params) {
			param = &params[i]
		}
		var err error
		if args[i], err = e.convert(arg, param.Type); err != nil {
			return cty.NilVal, fmt.Errorf("argument %d: %w", i+1, err)
		}
		if bare[i] = args[i]; e.touched && args[i].ContainsMarked() {
			var found cty.ValueMarks
			bare[i], found = args[i].UnmarkDeep()
			marks = append(marks, found)
		}
	}
	// cty copies the arguments for each one that is marked.
	if err := e.spend(len(marks), len(args), stepCost); err != nil {
		return cty.NilVal, err
	}
	if f.prepay != nil {
		if err := f.prepay(&e.meter, bare); err != nil {
			return cty.NilVal, err
		}
	}
	result, err := f.Call(args)
	if err != nil {
		return cty.NilVal, e.withoutPanic(err)
	}
	if !result.IsKnown() && !decidesMarks[name] { // cty drops some marks from an unknown result
		result = result.WithMarks(marks...)
	}
	return e.built(result)
}

// withoutPanic drops the stack trace that cty gives for such as the square root of -1.
func (m *meter) withoutPanic(err error) error {
	if _, ok := errors.AsType[function.PanicError](err); ok {
		return cmp.Or(m.spend(64*valueCost), errUndefined)
	}
	return err
}

// attempt evaluates try or can. Whether an expression fails can tell of a secret that it read, so
// that makes the result sensitive, and ephemeral if the secret is. A module keeps Terraform's rule, which
// adds no mark: its text is the operator's, and its for_each may rest on that.
func (e *evaluator) attempt(x *hclsyntax.FunctionCallExpr) (cty.Value, error) {
	var marks []cty.ValueMarks
	var failure error
	for _, arg := range x.Args {
		outer, reads := e.touched, e.ephemeralReads
		e.touched = false
		value, err := e.eval(arg)
		if e.touched && e.host == nil && (err != nil || x.Name == "can") {
			marks = append(marks, cty.NewValueMarks(Sensitive))
			if e.ephemeralReads > reads {
				marks = append(marks, cty.NewValueMarks(Ephemeral))
			}
		}
		e.touched = e.touched || outer
		if errors.Is(err, ErrBudget) {
			return cty.NilVal, err
		}
		if failure = err; err != nil {
			continue
		}
		if _, err := e.weigh(value); err != nil {
			return cty.NilVal, err
		}
		// What is not wholly known may fail yet.
		switch known := value.IsWhollyKnown(); {
		case x.Name == "can" && known:
			value = cty.True
		case x.Name == "can":
			value = cty.UnknownVal(cty.Bool).RefineNotNull()
		case !known:
			value = cty.DynamicVal.WithSameMarks(value)
		}
		return value.WithMarks(marks...), nil
	}
	switch {
	case x.Name == "can":
		return cty.False.WithMarks(marks...), nil
	case e.touched: // the failure was judged without what had been read before it
		return cty.NilVal, withheld{unset: errors.Is(failure, ErrUnset)}
	default:
		return cty.NilVal, failure
	}
}
