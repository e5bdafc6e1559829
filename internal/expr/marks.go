package expr

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

type mark string

// The marks of cty values. Each follows a value through every expression.
const (
	Sensitive = mark("sensitive") // it is a secret
	Ephemeral = mark("ephemeral") // it must never be stored
)

// decidesMarks lists the functions whose results have just the marks that they are given.
var decidesMarks = map[string]bool{"nonsensitive": true, "issensitive": true, "ephemeralasnull": true}

func ofMarks(impl func(cty.Value) cty.Value) function.Function {
	return defineSpec(function.Spec{Params: []function.Parameter{*anything(cty.DynamicPseudoType)}}, cty.DynamicPseudoType,
		func(args []cty.Value) (cty.Value, error) { return impl(args[0]), nil })
}

func isSensitive(v cty.Value) cty.Value {
	if !v.IsKnown() && !v.HasMark(Sensitive) {
		return cty.UnknownVal(cty.Bool)
	}
	return cty.BoolVal(v.HasMark(Sensitive))
}

func withoutSensitive(v cty.Value) cty.Value {
	v, marks := v.Unmark()
	delete(marks, Sensitive)
	return v.WithMarks(marks)
}

func withoutEphemeral(v cty.Value) cty.Value {
	v, _ = cty.Transform(v, func(_ cty.Path, v cty.Value) (cty.Value, error) { // which cannot fail
		if !v.HasMark(Ephemeral) {
			return v, nil
		}
		marks := v.Marks()
		delete(marks, Ephemeral)
		return cty.NullVal(v.Type()).WithMarks(marks), nil
	})
	return v
}
