package expr

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/tofugate/tofugate/internal/doc"
)

// functions is all that a template may call, beside try and can. Each does what Terraform's of the
// same name does, and none reads a file, the environment, the clock or the network.
var functions = map[string]builtin{
	"chomp":       {Function: stdlib.ChompFunc},
	"endswith":    {Function: stringTest(strings.HasSuffix)},
	"format":      {stdlib.FormatFunc, prepayFormat},
	"formatdate":  {Function: stdlib.FormatDateFunc},
	"formatlist":  {stdlib.FormatListFunc, prepayFormatList},
	"indent":      {stdlib.IndentFunc, prepayIndent},
	"join":        {stdlib.JoinFunc, prepayJoin},
	"lower":       {Function: stdlib.LowerFunc},
	"regex":       {stdlib.RegexFunc, prepayRegex},
	"regexall":    {stdlib.RegexAllFunc, prepayRegexAll},
	"replace":     {replaceFunc, prepayReplace},
	"split":       {stdlib.SplitFunc, prepaySplit},
	"startswith":  {Function: stringTest(strings.HasPrefix)},
	"strcontains": {Function: stringTest(strings.Contains)},
	"strrev":      {Function: stdlib.ReverseFunc},
	"substr":      {Function: stdlib.SubstrFunc},
	"timeadd":     {Function: stdlib.TimeAddFunc},
	"title":       {Function: stdlib.TitleFunc},
	"trim":        {stdlib.TrimFunc, prepayTrim},
	"trimprefix":  {Function: stdlib.TrimPrefixFunc},
	"trimspace":   {Function: stdlib.TrimSpaceFunc},
	"trimsuffix":  {Function: stdlib.TrimSuffixFunc},
	"upper":       {Function: stdlib.UpperFunc},

	"alltrue":         {Function: quantifier(false)},
	"anytrue":         {Function: quantifier(true)},
	"chunklist":       {Function: stdlib.ChunklistFunc},
	"coalesce":        {Function: coalesceFunc},
	"coalescelist":    {Function: stdlib.CoalesceListFunc},
	"compact":         {Function: stdlib.CompactFunc},
	"concat":          {stdlib.ConcatFunc, prepayConcat},
	"contains":        {stdlib.ContainsFunc, prepaySearch},
	"distinct":        {stdlib.DistinctFunc, prepayDistinct},
	"element":         {Function: stdlib.ElementFunc},
	"flatten":         {Function: stdlib.FlattenFunc},
	"index":           {indexFunc, prepaySearch},
	"keys":            {Function: stdlib.KeysFunc},
	"length":          {Function: lengthFunc},
	"lookup":          {Function: lookupFunc},
	"merge":           {Function: stdlib.MergeFunc},
	"one":             {Function: oneFunc},
	"range":           {stdlib.RangeFunc, prepayRange},
	"reverse":         {Function: stdlib.ReverseListFunc},
	"setintersection": {stdlib.SetIntersectionFunc, prepaySetOperation},
	"setproduct":      {stdlib.SetProductFunc, prepaySetProduct},
	"setsubtract":     {stdlib.SetSubtractFunc, prepaySetOperation},
	"setunion":        {stdlib.SetUnionFunc, prepaySetOperation},
	"slice":           {Function: stdlib.SliceFunc},
	"sort":            {Function: stdlib.SortFunc},
	"sum":             {sumFunc, prepaySum},
	"values":          {Function: stdlib.ValuesFunc},
	"zipmap":          {Function: stdlib.ZipmapFunc},

	"abs":      {Function: stdlib.AbsoluteFunc},
	"ceil":     {Function: stdlib.CeilFunc},
	"floor":    {Function: stdlib.FloorFunc},
	"log":      {Function: stdlib.LogFunc},
	"max":      {Function: stdlib.MaxFunc},
	"min":      {Function: stdlib.MinFunc},
	"parseint": {stdlib.ParseIntFunc, prepayParseInt},
	"pow":      {Function: stdlib.PowFunc}, // in float64, so it takes constant time
	"signum":   {Function: stdlib.SignumFunc},

	"base64decode": {Function: base64DecodeFunc},
	"base64encode": {Function: encoder(base64.StdEncoding.EncodeToString)},
	"base64sha256": {Function: encoder(func(b []byte) string { return base64.StdEncoding.EncodeToString(sum256(b)) })},
	"jsondecode":   {jsonDecodeFunc, prepayJSONDecode},
	"jsonencode":   {Function: stdlib.JSONEncodeFunc},
	"sha256":       {Function: encoder(func(b []byte) string { return hex.EncodeToString(sum256(b)) })},
	"sha512":       {Function: encoder(func(b []byte) string { sum := sha512.Sum512(b); return hex.EncodeToString(sum[:]) })},
	"urlencode":    {Function: encoder(func(b []byte) string { return url.QueryEscape(string(b)) })},

	"sensitive": {Function: identity(cty.DynamicPseudoType, cty.NewValueMarks(Sensitive))},
	"tobool":    {Function: identity(cty.Bool)},
	"tolist":    {Function: identity(cty.List(cty.DynamicPseudoType))},
	"tomap":     {Function: identity(cty.Map(cty.DynamicPseudoType))},
	"tonumber":  {Function: identity(cty.Number)},
	"toset":     {Function: identity(cty.Set(cty.DynamicPseudoType))},
	"tostring":  {Function: identity(cty.String)},
}

// define makes a function whose arguments are known and not null. cty moves their marks to the result.
func define(result cty.Type, impl func(args []cty.Value) (cty.Value, error), types ...cty.Type) function.Function {
	params := make([]function.Parameter, len(types))
	for i, ty := range types {
		params[i].Type = ty
	}
	return defineSpec(function.Spec{Params: params}, result, impl)
}

func defineSpec(spec function.Spec, result cty.Type, impl func(args []cty.Value) (cty.Value, error)) function.Function {
	spec.Type = function.StaticReturnType(result)
	spec.Impl = func(args []cty.Value, _ cty.Type) (cty.Value, error) { return impl(args) }
	return function.New(&spec)
}

// anything is a parameter that takes every value as it is.
func anything(ty cty.Type) *function.Parameter {
	return &function.Parameter{Type: ty, AllowNull: true, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true}
}

// identity makes a conversion: every call converts its arguments to the types of the parameters.
func identity(ty cty.Type, marks ...cty.ValueMarks) function.Function {
	return defineSpec(function.Spec{Params: []function.Parameter{*anything(ty)}}, cty.DynamicPseudoType,
		func(args []cty.Value) (cty.Value, error) { return args[0].WithMarks(marks...), nil })
}

func stringTest(test func(s, part string) bool) function.Function {
	return define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	}, cty.String, cty.String)
}

func encoder(encode func([]byte) string) function.Function {
	return define(cty.String, func(args []cty.Value) (cty.Value, error) {
		return cty.StringVal(encode([]byte(args[0].AsString()))), nil
	}, cty.String)
}

func sum256(b []byte) []byte {
	sum := sha256.Sum256(b)
	return sum[:]
}

var base64DecodeFunc = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	decoded, err := base64.StdEncoding.DecodeString(args[0].AsString())
	if err == nil && !utf8.Valid(decoded) {
		err = errors.New("the result is not UTF-8 text")
	}
	return cty.StringVal(string(decoded)), err
}, cty.String)

// jsonDecodeFunc reads JSON as a request's body is read. cty's decoder bounds neither depth nor numbers.
var jsonDecodeFunc = define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
	root, err := doc.Parse([]byte(args[0].AsString()), doc.JSON)
	if err != nil {
		return cty.NilVal, err
	}
	return fromJSON(root)
}, cty.String)

func fromJSON(n *doc.Node) (value cty.Value, err error) {
	switch n.Kind {
	case doc.Bool:
		return cty.BoolVal(n.Text == "true"), nil
	case doc.String:
		return cty.StringVal(n.Text), nil
	case doc.Number:
		if value, err = Number(n); err != nil {
			return cty.NilVal, errors.New("a number " + err.Error())
		}
		return value, nil
	case doc.List:
		elements := make([]cty.Value, len(n.Items))
		for i, item := range n.Items {
			if elements[i], err = fromJSON(item); err != nil {
				return cty.NilVal, err
			}
		}
		return cty.TupleVal(elements), nil
	case doc.Map:
		attributes := make(map[string]cty.Value, len(n.Fields))
		for _, f := range n.Fields {
			if attributes[cty.NormalizeString(f.Key)], err = fromJSON(f.Value); err != nil {
				return cty.NilVal, err
			}
		}
		return cty.ObjectVal(attributes), nil
	default:
		return cty.NullVal(cty.DynamicPseudoType), nil
	}
}

var replaceFunc = define(cty.String, func(args []cty.Value) (cty.Value, error) {
	if pattern, ok := slashed(args[1].AsString()); ok {
		return stdlib.RegexReplace(args[0], cty.StringVal(pattern), args[2])
	}
	return stdlib.Replace(args[0], args[1], args[2])
}, cty.String, cty.String, cty.String)

// slashed returns the regular expression in "/…/".
func slashed(s string) (string, bool) {
	if len(s) < 2 || s[0] != '/' || s[len(s)-1] != '/' {
		return "", false
	}
	return s[1 : len(s)-1], true
}

var lengthFunc = defineSpec(function.Spec{Params: []function.Parameter{{Type: cty.DynamicPseudoType, AllowMarked: true}}}, cty.Number,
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

var oneFunc = overSequence(cty.DynamicPseudoType, func(elements, _ []cty.Value) (cty.Value, error) {
	switch len(elements) {
	case 0:
		return cty.NullVal(cty.DynamicPseudoType), nil
	case 1:
		return elements[0], nil
	default:
		return cty.NilVal, errors.New("the list has more than one element")
	}
})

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
