package module

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
)

// kindsIn names the blocks that can stand in the body of an object.
func kindsIn(f *catalog.Field) kinds {
	known := kinds{"dynamic": 1}
	for _, child := range f.Fields {
		if child.Nested && child.Kind != catalog.Map {
			known[child.Name] = 0
		}
	}
	return known
}

func namesOf(f *catalog.Field) (names []string) {
	for _, child := range f.Fields {
		names = append(names, child.Name)
	}
	return names
}

// lower turns what is left of a body into an expression for each attribute of an object. The blocks of one kind
// become a tuple, and a dynamic one becomes a for.
func (c *compiler) lower(r *resource, content *content, f *catalog.Field, block *hcl.Block) map[string]hclsyntax.Expression {
	lowered := map[string]hclsyntax.Expression{}
	for name, a := range content.attributes {
		lowered[name] = c.computed(a.Expr)
		switch child := f.Named(name); {
		case child == nil:
			c.fault(a.NameRange, "%s has no argument %s here%s", r.typ.Name, name, problem.Suggest(name, namesOf(f)))
		case child.Nested:
			c.fault(a.NameRange, "%s is a block, so it is written with no =", name)
		case child.WriteOnly:
			r.writeOnly = append(r.writeOnly, a.Expr.Range())
		}
	}
	tuples := map[string][]hclsyntax.Expression{}
	for _, nested := range content.blocks {
		name := kindOf(nested)
		if object := c.objectOf(r, f, nested); object != nil {
			tuples[name] = append(tuples[name], c.lowerBlock(r, nested, object))
		}
		if content.attributes[name] != nil {
			c.fault(nested.DefRange, "%s is given both as an argument and as a block", name)
		}
	}
	for name, each := range tuples {
		lowered[name] = &hclsyntax.FunctionCallExpr{Name: "concat", Args: each, NameRange: each[0].Range(), CloseParenRange: each[0].Range()}
		if len(each) == 1 {
			lowered[name] = each[0]
		}
	}
	for _, child := range f.Fields {
		if child.Required && child.Settable && lowered[child.Name] == nil {
			c.fault(block.DefRange, "%s requires %s here", r.typ.Name, child.Name)
		}
	}
	return lowered
}

// objectOf finds what a nested block describes, or returns nil after a fault. Older providers take blocks for an
// attribute that is a list or a set of objects.
func (c *compiler) objectOf(r *resource, holder *catalog.Field, block *hcl.Block) *catalog.Field {
	name := kindOf(block)
	switch f := holder.Named(name); {
	case f == nil:
		c.fault(block.DefRange, "%s has no %s block here%s", r.typ.Name, name, problem.Suggest(name, namesOf(holder)))
	case f.Kind == catalog.Map && f.Nested || block.Type != "dynamic" && len(block.Labels) > 0:
		c.fault(block.DefRange, "a %s block with labels is not supported", name)
	case f.Kind == catalog.Object && f.Nested:
		return f
	case (f.Kind == catalog.List || f.Kind == catalog.Set) && f.Element.Kind == catalog.Object:
		return f.Element
	default:
		c.fault(block.DefRange, "%s is an argument, so it is written with =", name)
	}
	return nil
}

// lowerBlock gives the tuple of the objects that one block makes.
func (c *compiler) lowerBlock(r *resource, block *hcl.Block, f *catalog.Field) hclsyntax.Expression {
	where := block.DefRange
	if block.Type != "dynamic" {
		return &hclsyntax.TupleConsExpr{Exprs: []hclsyntax.Expression{c.lowerObject(r, block, f)}, SrcRange: where}
	}
	content := c.read(body{block.Body}, kinds{"content": 0})
	collection, iterator, inner := content.need("for_each", block), content.take("iterator"), content.takeBlocks("content")
	content.refuseRest("a dynamic block")
	if len(inner) != 1 {
		c.fault(where, "a dynamic block takes one content block")
	}
	if len(inner) != 1 || collection == nil {
		return literal(cty.DynamicVal, where)
	}
	name := kindOf(block)
	if iterator != nil {
		if name = hcl.ExprAsKeyword(iterator); name == "" {
			c.fault(iterator.Range(), "iterator must be a bare name")
		}
	}
	entries := &hclsyntax.FunctionCallExpr{
		Name: expr.Entries, Args: []hclsyntax.Expression{c.computed(collection)}, NameRange: collection.Range(), CloseParenRange: collection.Range(),
	}
	return &hclsyntax.ForExpr{ValVar: name, CollExpr: entries, ValExpr: c.lowerObject(r, inner[0], f), SrcRange: where}
}

func (c *compiler) lowerObject(r *resource, block *hcl.Block, f *catalog.Field) hclsyntax.Expression {
	object := &hclsyntax.ObjectConsExpr{SrcRange: block.DefRange}
	lowered := c.lower(r, c.read(body{block.Body}, kindsIn(f)), f, block)
	for _, name := range slices.Sorted(maps.Keys(lowered)) {
		object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: literal(cty.StringVal(name), block.DefRange), ValueExpr: lowered[name]})
	}
	return object
}
