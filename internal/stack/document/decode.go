package document

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
)

// A small tree can ask for much through a large type, so decoding counts the values that it makes.
const (
	maxDecoded = 1 << 20
	typeCost   = 50 // of a value that carries a compound type and nothing else
)

type decoder struct {
	*faults
	budget *budget
	made   int
}

// decode reads a tree as a value of a type. Its flags become marks, and a scalar that is bound for
// a string keeps its text. What is at fault becomes unknown. No fault quotes a value.
func decode(n *doc.Node, ty cty.Type, at *place, budget *budget, f *faults) cty.Value {
	d := decoder{faults: f, budget: budget}
	return d.value(n, ty, at)
}

func (d *decoder) value(n *doc.Node, ty cty.Type, at *place) cty.Value {
	if d.made++; d.made > maxDecoded {
		d.exceed(at, "the value is too large")
		return cty.DynamicVal
	}
	v := d.bare(n, ty, at)
	if n.Secret {
		v = v.Mark(expr.Sensitive)
	}
	if n.Ephemeral {
		v = v.Mark(expr.Ephemeral)
	}
	return v
}

func (d *decoder) bare(n *doc.Node, ty cty.Type, at *place) cty.Value {
	open := ty == cty.DynamicPseudoType
	switch {
	case n.Kind == doc.Null:
		return cty.NullVal(d.exact(ty))
	case n.Kind == doc.Unknown:
		return cty.UnknownVal(d.exact(ty))
	case ty == cty.Bool, open && n.Kind == doc.Bool:
		return cty.BoolVal(d.truth(n, at))
	case ty == cty.Number, open && n.Kind == doc.Number:
		v, err := expr.Number(n)
		if err != nil && open { // such as 0644
			return cty.StringVal(n.Text)
		} else if err != nil {
			d.add(at, "%v", err)
		}
		return v
	case isScalar(n) && (open || ty == cty.String):
		return cty.StringVal(n.Text)
	case !open && !d.is(n, kindOf(ty), at):
		return cty.DynamicVal
	case n.Kind == doc.List:
		return d.sequence(n, ty, at)
	default:
		return d.mapping(n, ty, at)
	}
}

// exact turns a constraint into the type of a value.
func (d *decoder) exact(ty cty.Type) cty.Type {
	if ty.IsPrimitiveType() || ty == cty.DynamicPseudoType {
		return ty
	}
	d.made += typeCost
	return ty.WithoutOptionalAttributesDeep()
}

func kindOf(ty cty.Type) doc.Kind {
	switch {
	case ty == cty.String:
		return doc.String
	case ty.IsMapType(), ty.IsObjectType():
		return doc.Map
	default:
		return doc.List
	}
}

func (d *decoder) sequence(n *doc.Node, ty cty.Type, at *place) cty.Value {
	if ty.IsTupleType() && ty.Length() != len(n.Items) {
		d.add(at, "must have exactly %d items", ty.Length())
		return cty.DynamicVal
	}
	items := make([]cty.Value, len(n.Items))
	for i, item := range n.Items {
		want := cty.DynamicPseudoType
		if ty.IsTupleType() {
			want = ty.TupleElementType(i)
		} else if ty.IsCollectionType() {
			want = ty.ElementType()
		}
		items[i] = d.value(item, want, at.item(i, item))
	}
	switch {
	case ty.IsSetType() && len(items) == 0:
		return cty.SetValEmpty(d.exact(ty.ElementType()))
	case ty.IsSetType():
		return call(asSet, expr.Scope{"v": cty.TupleVal(items)}, at, d.budget, d.faults)
	case ty.IsListType() && len(items) == 0:
		return cty.ListValEmpty(d.exact(ty.ElementType()))
	case ty.IsListType() && alike(items):
		return cty.ListVal(items)
	default:
		return cty.TupleVal(items)
	}
}

func (d *decoder) mapping(n *doc.Node, ty cty.Type, at *place) cty.Value {
	entries := make(map[string]cty.Value, len(n.Fields))
	for _, f := range d.fields(n, at) {
		want, entryAt := cty.DynamicPseudoType, at.field(f)
		if n.Secret || n.Ephemeral { // its keys are secret too
			entryAt = at
		}
		switch {
		case ty.IsMapType():
			want = ty.ElementType()
		case !ty.IsObjectType(), d.stopped():
		case ty.HasAttribute(f.Key):
			want = ty.AttributeType(f.Key)
		case entryAt == at:
			d.add(at, "has an attribute that its type lacks")
		default:
			d.made += len(ty.AttributeTypes())
			d.unknown(at.keyOf(f), "attribute", f.Key, slices.Sorted(maps.Keys(ty.AttributeTypes())))
		}
		entries[f.Key] = d.value(f.Value, want, entryAt)
	}
	switch {
	case ty.IsObjectType():
		d.complete(entries, ty, at)
	case ty.IsMapType() && len(entries) == 0:
		return cty.MapValEmpty(d.exact(ty.ElementType()))
	case ty.IsMapType() && alike(slices.Collect(maps.Values(entries))):
		return cty.MapVal(entries)
	}
	return cty.ObjectVal(entries)
}

// complete adds the attributes that were left out of an object.
func (d *decoder) complete(entries map[string]cty.Value, ty cty.Type, at *place) {
	for _, name := range slices.Sorted(maps.Keys(ty.AttributeTypes())) {
		if _, given := entries[name]; given {
			continue
		}
		if !ty.AttributeOptional(name) {
			d.add(at, "the attribute %q is required", name)
		}
		entries[name] = d.value(&doc.Node{}, ty.AttributeType(name), at)
	}
}

func alike(values []cty.Value) bool {
	return !slices.ContainsFunc(values, func(v cty.Value) bool { return !v.Type().Equals(values[0].Type()) })
}
