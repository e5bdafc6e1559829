package module

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// parser reads a string of a JSON file.
type parser func(source []byte, file string, start hcl.Pos) (hclsyntax.Expression, hcl.Diagnostics)

// computed returns an expression in the native syntax. In JSON, its strings are templates.
func (f *findings) computed(x hcl.Expression) hclsyntax.Expression {
	return f.native(x, hclsyntax.ParseTemplate)
}

// spelled is computed for what names things, such as depends_on. In JSON, its strings are expressions.
func (f *findings) spelled(x hcl.Expression) hclsyntax.Expression {
	return f.native(x, hclsyntax.ParseExpression)
}

func (f *findings) native(x hcl.Expression, parse parser) hclsyntax.Expression {
	if native, ok := x.(hclsyntax.Expression); ok {
		return native
	}
	where := x.Range()
	if items, diagnostics := hcl.ExprList(x); !diagnostics.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: where}
		for _, item := range items {
			tuple.Exprs = append(tuple.Exprs, f.native(item, parse))
		}
		return tuple
	}
	if pairs, diagnostics := hcl.ExprMap(x); !diagnostics.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: where}
		for _, pair := range pairs {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: f.native(pair.Key, parse), ValueExpr: f.native(pair.Value, parse)})
		}
		return object
	}
	v, _ := x.Value(nil) // a scalar is itself
	if v.Type() != cty.String {
		return literal(v, where)
	}
	parsed, diagnostics := parse([]byte(v.AsString()), where.Filename, where.Start)
	if !f.accept(diagnostics) {
		return literal(cty.DynamicVal, where)
	}
	return parsed
}

func literal(v cty.Value, where hcl.Range) hclsyntax.Expression {
	return &hclsyntax.LiteralValueExpr{Val: v, SrcRange: where}
}

// list returns the items of a list of names, which must be written out. The expression may be nil.
func (f *findings) list(x hcl.Expression) []hclsyntax.Expression {
	if x == nil {
		return nil
	}
	tuple, ok := f.spelled(x).(*hclsyntax.TupleConsExpr)
	if !ok {
		f.fault(x.Range(), "this must be a list that is written out")
		return nil
	}
	for i, item := range tuple.Exprs {
		// Old modules put each name in quotes.
		if quoted, ok := item.(*hclsyntax.TemplateExpr); ok && quoted.IsStringLiteral() {
			text, _ := quoted.Value(nil)
			if bare, diagnostics := hclsyntax.ParseExpression([]byte(text.AsString()), item.Range().Filename, item.Range().Start); f.accept(diagnostics) {
				tuple.Exprs[i] = bare
			}
		}
	}
	return tuple.Exprs
}

// constant returns the value of an argument that must be written out. It is null if the expression is nil.
func (f *findings) constant(x hcl.Expression, name string, ty cty.Type) cty.Value {
	if x == nil {
		return cty.NullVal(ty)
	}
	v, diagnostics := x.Value(nil)
	if !diagnostics.HasErrors() {
		if v, err := convert.Convert(v, ty); err == nil {
			return v
		}
	}
	f.fault(x.Range(), "%s must be a %s that is written out, with no variable or function", name, ty.FriendlyName())
	return cty.NullVal(ty)
}

// text takes an argument that is a constant string, or returns "".
func (c *content) text(name string) string { return c.textOf(c.take(name), name) }

func (f *findings) textOf(x hcl.Expression, name string) string {
	if v := f.constant(x, name, cty.String); !v.IsNull() {
		return v.AsString()
	}
	return ""
}

// flag takes an argument that is a constant bool.
func (c *content) flag(name string, otherwise bool) bool {
	if v := c.constant(c.take(name), name, cty.Bool); !v.IsNull() {
		return v.True()
	}
	return otherwise
}

// nameAt returns the name or the string that a traversal has at a step, or "".
func nameAt(t hcl.Traversal, i int) string {
	if i >= len(t) {
		return ""
	}
	switch step := t[i].(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			return step.Key.AsString()
		}
	}
	return ""
}

// unwind takes apart a traversal whose keys may be computed. It returns nil for any other expression. The
// keys are by the steps that they stand at.
func unwind(x hclsyntax.Expression) (hcl.Traversal, map[int]hclsyntax.Expression) {
	switch x := x.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return append(hcl.Traversal{}, x.Traversal...), map[int]hclsyntax.Expression{}
	case *hclsyntax.RelativeTraversalExpr:
		if t, keys := unwind(x.Source); t != nil {
			return append(t, x.Traversal...), keys
		}
	case *hclsyntax.IndexExpr:
		if t, keys := unwind(x.Collection); t != nil {
			keys[len(t)] = x.Key
			return append(t, hcl.TraverseIndex{Key: cty.DynamicVal, SrcRange: x.BracketRange}), keys
		}
	}
	return nil, nil
}
