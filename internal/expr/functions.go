package expr

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/url"
	"path"
	"strings"
	"time"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/tofugate/tofugate/internal/doc"
)

// functions is all that a template may call, beside try and can. Each does what Terraform's of the
// same name does, and none reads a file, the environment, the clock or the network.
var functions = map[string]builtin{
	"basename":    {Function: encoder(path.Base)},
	"chomp":       {Function: stdlib.ChompFunc},
	"dirname":     {Function: encoder(path.Dir)},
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
	"timecmp":     {Function: timeCompareFunc},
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
	"contains":        {containsFunc(true), prepaySearch},
	"distinct":        {stdlib.DistinctFunc, prepayDistinct},
	"element":         {Function: stdlib.ElementFunc},
	"flatten":         {Function: stdlib.FlattenFunc},
	"index":           {indexFunc, prepaySearch},
	"keys":            {Function: stdlib.KeysFunc},
	"length":          {Function: lengthFunc},
	"lookup":          {Function: lookupFunc},
	"matchkeys":       {matchKeysFunc, prepayMatchKeys},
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
	"transpose":       {transposeFunc, prepayTranspose},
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

	"cidrcontains": {Function: cidrContainsFunc},
	"cidrhost":     {Function: cidrHostFunc},
	"cidrnetmask":  {Function: cidrNetmaskFunc},
	"cidrsubnet":   {Function: cidrSubnetFunc},
	"cidrsubnets":  {Function: cidrSubnetsFunc},

	"base64decode":     {Function: textual(fromBase64)},
	"base64encode":     {Function: encoder(func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) })},
	"base64gunzip":     {textual(fromGzip), prepayGunzip},
	"base64gzip":       {textual(toGzip), prepayGzip},
	"base64sha256":     {Function: hasher("base64sha256")},
	"base64sha512":     {Function: hasher("base64sha512")},
	"csvdecode":        {stdlib.CSVDecodeFunc, prepayCSVDecode},
	"jsondecode":       {jsonDecodeFunc, prepayJSONDecode},
	"jsonencode":       {Function: stdlib.JSONEncodeFunc},
	"md5":              {Function: hasher("md5")},
	"rsadecrypt":       {rsaDecryptFunc, prepayRSADecrypt},
	"sha1":             {Function: hasher("sha1")},
	"sha256":           {Function: hasher("sha256")},
	"sha512":           {Function: hasher("sha512")},
	"textdecodebase64": {Function: inCharset(decodeText)},
	"textencodebase64": {Function: inCharset(encodeText)},
	"urldecode":        {Function: textual(url.QueryUnescape)},
	"urlencode":        {Function: encoder(url.QueryEscape)},
	"uuidv5":           {Function: uuidV5Func},
	"yamldecode":       {yamlDecodeFunc, prepayYAMLDecode},
	"yamlencode":       {Function: ctyyaml.YAMLEncodeFunc},

	"ephemeralasnull": {Function: ofMarks(withoutEphemeral)},
	"issensitive":     {Function: ofMarks(isSensitive)},
	"nonsensitive":    {Function: ofMarks(withoutSensitive)},
	"sensitive":       {Function: ofMarks(func(v cty.Value) cty.Value { return v.Mark(Sensitive) })},
	"tobool":          {Function: identity(cty.Bool)},
	"tolist":          {Function: identity(cty.List(cty.DynamicPseudoType))},
	"tomap":           {Function: identity(cty.Map(cty.DynamicPseudoType))},
	"tonumber":        {Function: identity(cty.Number)},
	"toset":           {Function: identity(cty.Set(cty.DynamicPseudoType))},
	"tostring":        {Function: identity(cty.String)},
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
func identity(ty cty.Type) function.Function {
	return defineSpec(function.Spec{Params: []function.Parameter{*anything(ty)}}, cty.DynamicPseudoType,
		func(args []cty.Value) (cty.Value, error) { return args[0], nil })
}

func stringTest(test func(s, part string) bool) function.Function {
	return define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	}, cty.String, cty.String)
}

func encoder(encode func(string) string) function.Function {
	return textual(func(s string) (string, error) { return encode(s), nil })
}

var timeCompareFunc = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	a, errA := time.Parse(time.RFC3339, args[0].AsString())
	b, errB := time.Parse(time.RFC3339, args[1].AsString())
	return cty.NumberIntVal(int64(a.Compare(b))), cmp.Or(errA, errB)
}, cty.String, cty.String)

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
