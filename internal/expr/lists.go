package expr

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

var lengthFunc = defineSpec(function.Spec{Params: []function.Parameter{{Type: cty.DynamicPseudoType, AllowMarked: true, AllowUnknown: true}}}, cty.Number,
	func(args []cty.Value) (cty.Value, error) {
		switch ty := args[0].Type(); {
		case ty == cty.String:
			return stdlib.Strlen(args[0])
		case ty.IsObjectType():
			return cty.NumberIntVal(int64(len(ty.AttributeTypes()))).WithSameMarks(args[0]), nil
		default:
			return stdlib.Length(args[0])
		}
	})

var lookupFunc = defineSpec(function.Spec{
	Params:   []function.Parameter{{Type: cty.DynamicPseudoType, AllowMarked: true}, {Type: cty.String}},
	VarParam: anything(cty.DynamicPseudoType),
}, cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
	from, marks := args[0].Unmark()
	if ty := from.Type(); len(args) > 3 || !ty.IsMapType() && !ty.IsObjectType() {
		return cty.NilVal, errors.New("it takes a map, a key and a default")
	}
	value, ok := from.AsValueMap()[args[1].AsString()]
	switch {
	case ok:
		return value.WithMarks(marks), nil
	case len(args) == 3:
		return args[2].WithMarks(marks), nil
	default:
		return cty.NilVal, unset("the map lacks the key, and there is no default")
	}
})

// containsFunc may look for a null, which OpenTofu refuses to. For a bare one, cty's gives an unknown for ever.
func containsFunc(findsNull bool) function.Function {
	params := []function.Parameter{{Type: cty.DynamicPseudoType}, {Type: cty.DynamicPseudoType, AllowNull: findsNull, AllowDynamicType: true}}
	return defineSpec(function.Spec{Params: params}, cty.Bool, func(args []cty.Value) (cty.Value, error) {
		if args[1].IsNull() {
			args[1] = cty.NullVal(cty.String) // every null equals every other
		}
		return stdlib.ContainsFunc.Call(args)
	})
}

// coalesceFunc passes over empty strings too, which cty's does not.
var coalesceFunc = defineSpec(function.Spec{VarParam: anything(cty.DynamicPseudoType)}, cty.DynamicPseudoType,
	func(args []cty.Value) (cty.Value, error) {
		var marks []cty.ValueMarks
		for _, arg := range args {
			switch arg = unmark(arg, &marks); {
			case !arg.IsKnown():
				return cty.DynamicVal.WithMarks(marks...), nil
			case !arg.IsNull() && !arg.RawEquals(cty.StringVal("")):
				return arg.WithMarks(marks...), nil
			}
		}
		return cty.NilVal, unset("every argument is null or empty")
	})

// quantifier makes anytrue, which one true element decides, or alltrue, which any other one does.
func quantifier(decisive bool) function.Function {
	return define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		result := cty.BoolVal(!decisive)
		for _, element := range args[0].Elements() {
			if !element.IsKnown() {
				result = cty.UnknownVal(cty.Bool)
			} else if element.RawEquals(cty.True) == decisive {
				return cty.BoolVal(decisive), nil
			}
		}
		return result, nil
	}, cty.List(cty.Bool))
}

// overSequence makes a function whose first argument is a sequence, and which waits until all its
// arguments are wholly known.
func overSequence(result cty.Type, impl func(elements, rest []cty.Value) (cty.Value, error), rest ...cty.Type) function.Function {
	return define(result, func(args []cty.Value) (cty.Value, error) {
		if !isSequence(args[0].Type()) {
			return cty.NilVal, errors.New("a list is required")
		}
		if !cty.TupleVal(args).IsWhollyKnown() {
			return cty.UnknownVal(result), nil
		}
		return impl(args[0].AsValueSlice(), args[1:])
	}, append([]cty.Type{cty.DynamicPseudoType}, rest...)...)
}

var indexFunc = overSequence(cty.Number, func(elements, rest []cty.Value) (cty.Value, error) {
	i := slices.IndexFunc(elements, func(v cty.Value) bool { return v.Equals(rest[0]).RawEquals(cty.True) })
	if i < 0 {
		return cty.NilVal, errors.New("the list does not hold the value")
	}
	return cty.NumberIntVal(int64(i)), nil
}, cty.DynamicPseudoType)

var oneFunc = define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
	switch list := args[0]; {
	case !isSequence(list.Type()):
		return cty.NilVal, errors.New("a list is required")
	case !list.Length().IsKnown():
		return cty.DynamicVal, nil
	case list.LengthInt() > 1:
		return cty.NilVal, errors.New("the list has more than one element")
	case list.LengthInt() == 1:
		return list.AsValueSlice()[0], nil
	case list.Type().IsCollectionType():
		return cty.NullVal(list.Type().ElementType()), nil
	}
	return cty.NullVal(cty.DynamicPseudoType), nil
}, cty.DynamicPseudoType)

var sumFunc = overSequence(cty.Number, func(elements, _ []cty.Value) (cty.Value, error) {
	total := cty.Zero
	for _, element := range elements {
		number, err := convert.Convert(element, cty.Number)
		if err != nil || number.IsNull() {
			return cty.NilVal, errors.New("every element must be a number")
		}
		total = total.Add(number)
	}
	return total, nil
})

var anyList = cty.List(cty.DynamicPseudoType)

var matchKeysFunc = define(anyList, func(args []cty.Value) (cty.Value, error) {
	if !cty.TupleVal(args).IsWhollyKnown() {
		return cty.UnknownVal(args[0].Type()), nil
	}
	both, err := convert.Convert(cty.TupleVal(args[1:]), cty.List(anyList))
	if err != nil || args[0].LengthInt() != args[1].LengthInt() {
		return cty.NilVal, errors.New("it takes as many keys as values, and keys to look for of the same type")
	}
	keys, wanted := both.AsValueSlice()[0].AsValueSlice(), both.AsValueSlice()[1].AsValueSlice()
	var found []cty.Value
	for i, value := range args[0].AsValueSlice() {
		if slices.ContainsFunc(wanted, keys[i].RawEquals) {
			found = append(found, value)
		}
	}
	if found == nil {
		return cty.ListValEmpty(args[0].Type().ElementType()), nil
	}
	return cty.ListVal(found), nil
}, anyList, anyList, anyList)

var listsByKey = cty.Map(cty.List(cty.String))

var transposeFunc = define(listsByKey, func(args []cty.Value) (cty.Value, error) {
	if !args[0].IsWhollyKnown() {
		return cty.UnknownVal(listsByKey), nil
	}
	keys := map[string][]cty.Value{}
	for key, list := range args[0].Elements() {
		if holdsNull(list) {
			return cty.NilVal, errors.New("it takes no null")
		}
		for _, item := range list.Elements() {
			keys[item.AsString()] = append(keys[item.AsString()], key)
		}
	}
	lists := map[string]cty.Value{}
	for item, holders := range keys {
		lists[item] = cty.ListVal(holders)
	}
	if len(lists) == 0 {
		return cty.MapValEmpty(cty.List(cty.String)), nil
	}
	return cty.MapVal(lists), nil
}, listsByKey)
