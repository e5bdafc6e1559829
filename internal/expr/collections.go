package expr

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
)

// built weighs a value that was just built. The elements of a collection may share memory, so
// building it was cheap, but no use of it will be.
func (e *evaluator) built(v cty.Value, marks ...cty.ValueMarks) (cty.Value, error) {
	_, err := e.weigh(v)
	return v.WithMarks(marks...), err
}

func (e *evaluator) tuple(x *hclsyntax.TupleConsExpr) (cty.Value, error) {
	elements, err := e.evalAll(x.Exprs...)
	if err != nil {
		return cty.NilVal, err
	}
	return e.built(cty.TupleVal(elements))
}

func (e *evaluator) object(x *hclsyntax.ObjectConsExpr) (cty.Value, error) {
	attributes := make(map[string]cty.Value, len(x.Items))
	var marks []cty.ValueMarks
	known := true
	for _, item := range x.Items {
		key, err := e.key(item.KeyExpr)
		if err != nil {
			return cty.NilVal, err
		}
		value, err := e.eval(item.ValueExpr)
		if err != nil {
			return cty.NilVal, err
		}
		key = unmark(key, &marks)
		if known = known && key.IsKnown(); known {
			attributes[key.AsString()] = value
		}
	}
	if !known {
		return cty.DynamicVal.WithMarks(marks...), nil
	}
	return e.built(cty.ObjectVal(attributes), marks...)
}

// key evaluates the key of an object, and charges for hashing it.
func (e *evaluator) key(x hclsyntax.Expression) (cty.Value, error) {
	key, err := e.evalAs(x, cty.String)
	if err != nil {
		return cty.NilVal, err
	}
	return e.built(key)
}

// objectKey takes a bare name as text.
func (e *evaluator) objectKey(x *hclsyntax.ObjectConsKeyExpr) (cty.Value, error) {
	if _, isName := x.Wrapped.(*hclsyntax.ScopeTraversalExpr); !x.ForceNonLiteral && (isName || hcl.ExprAsKeyword(x.Wrapped) != "") {
		key, diags := x.Value(nil)
		return key, diagnosis(diags)
	}
	return e.eval(x.Wrapped)
}

// spendOnIterating charges for starting to read a collection, which sorts a map or a set.
func (e *evaluator) spendOnIterating(collection cty.Value) error {
	if collection.Type().IsSetType() {
		_, err := e.weigh(collection)
		return err
	}
	return e.spend(collection.LengthInt(), valueCost)
}

// gathered is the result of a for expression so far.
type gathered struct {
	elements []cty.Value
	groups   map[string][]cty.Value
	marks    []cty.ValueMarks
	unknown  bool
}

func (e *evaluator) loop(x *hclsyntax.ForExpr) (cty.Value, error) {
	collection, err := e.eval(x.CollExpr)
	if err != nil {
		return cty.NilVal, err
	}
	var g gathered
	switch collection = unmark(collection, &g.marks); {
	case collection.IsNull():
		return cty.NilVal, unset("the collection of this for is null")
	case collection.Type().IsPrimitiveType():
		return cty.NilVal, fmt.Errorf("for takes a list, a set or a map, not a %s", collection.Type().FriendlyName())
	case !collection.IsKnown(), collection.Type().IsSetType() && !collection.Length().IsKnown():
		return cty.DynamicVal.WithMarks(g.marks...), nil
	}
	if err := e.spendOnIterating(collection); err != nil {
		return cty.NilVal, err
	}
	outer := len(e.locals)
	defer func() { e.locals = e.locals[:outer] }()
	for key, value := range collection.Elements() {
		e.locals = append(e.locals[:outer], local{x.KeyVar, key}, local{x.ValVar, value})
		if _, err := e.weigh(key); err != nil {
			return cty.NilVal, err
		}
		if err := e.gather(x, &g); err != nil {
			return cty.NilVal, err
		}
	}
	switch {
	case g.unknown:
		return cty.DynamicVal.WithMarks(g.marks...), nil
	case x.KeyExpr == nil:
		return e.built(cty.TupleVal(g.elements), g.marks...)
	}
	attributes := make(map[string]cty.Value, len(g.groups))
	for key, group := range g.groups {
		if attributes[key] = group[0]; x.Group {
			attributes[key] = cty.TupleVal(group)
		}
	}
	return e.built(cty.ObjectVal(attributes), g.marks...)
}

// gather runs one iteration.
func (e *evaluator) gather(x *hclsyntax.ForExpr, g *gathered) error {
	if x.CondExpr != nil {
		include, err := e.evalAs(x.CondExpr, cty.Bool)
		if err != nil {
			return err
		}
		if include = unmark(include, &g.marks); !include.IsKnown() || include.False() {
			g.unknown = g.unknown || !include.IsKnown()
			return nil
		}
	}
	value, err := e.eval(x.ValExpr)
	if err != nil || x.KeyExpr == nil {
		g.elements = append(g.elements, value)
		return err
	}
	key, err := e.key(x.KeyExpr)
	if err != nil {
		return err
	}
	if key = unmark(key, &g.marks); !key.IsKnown() {
		g.unknown = true
		return nil
	}
	if g.groups == nil {
		g.groups = map[string][]cty.Value{}
	}
	name := key.AsString()
	if g.groups[name] = append(g.groups[name], value); len(g.groups[name]) > 1 && !x.Group {
		return fmt.Errorf("two elements give the key %q; to group them, write ... after the value", doc.Clip(name, 64))
	}
	return nil
}

// repeat evaluates a %{for} directive. Each iteration has given a string.
func (e *evaluator) repeat(x *hclsyntax.TemplateJoinExpr) (cty.Value, error) {
	pieces, err := e.eval(x.Tuple)
	if err != nil {
		return cty.NilVal, err
	}
	pieces, marks := pieces.UnmarkDeep()
	if !pieces.IsWhollyKnown() {
		return cty.UnknownVal(cty.String).RefineNotNull().WithMarks(marks), nil
	}
	var text strings.Builder
	for _, piece := range pieces.Elements() {
		text.WriteString(piece.AsString())
	}
	return cty.StringVal(text.String()).WithMarks(marks), nil
}

// splat evaluates `source[*].each`. A source that is no sequence stands for one of itself, or for
// none if it is null.
func (e *evaluator) splat(x *hclsyntax.SplatExpr) (cty.Value, error) {
	source, err := e.eval(x.Source)
	if err != nil {
		return cty.NilVal, err
	}
	source, marks := source.Unmark()
	ty := source.Type()
	switch {
	case source.IsNull() && isSequence(ty):
		return cty.NilVal, unset("the list before [*] is null")
	case source.IsNull():
		return cty.EmptyTupleVal.WithMarks(marks), nil
	case !source.IsKnown(), ty.IsSetType() && !source.Length().IsKnown():
		return cty.DynamicVal.WithMarks(marks), nil
	case !isSequence(ty):
		source = cty.TupleVal([]cty.Value{source})
	}
	if err := e.spendOnIterating(source); err != nil {
		return cty.NilVal, err
	}
	isList, items := source.Type().IsCollectionType(), source.AsValueSlice()
	if isList && len(items) == 0 {
		items = []cty.Value{cty.UnknownVal(ty.ElementType())} // only to learn the type of the result
	}
	defer func(outer cty.Value) { e.item = outer }(e.item)
	for i := range items {
		e.item = items[i]
		if items[i], err = e.eval(x.Each); err != nil {
			return cty.NilVal, err
		}
	}
	result, err := e.built(cty.TupleVal(items), marks)
	switch {
	case err != nil, !isList:
		return result, err
	case source.LengthInt() == 0:
		return cty.ListValEmpty(items[0].Type()).WithMarks(marks), nil
	case !cty.CanListVal(items):
		return cty.NilVal, errors.New("[*] gives elements of different types here; use a for expression")
	default:
		return cty.ListVal(items).WithMarks(marks), nil
	}
}

// length returns the number of elements of a known collection, and zero for anything else.
func length(v cty.Value) int {
	if v, _ = v.Unmark(); v.IsKnown() && !v.IsNull() && v.CanIterateElements() {
		return v.LengthInt()
	}
	return 0
}
