package document

import (
	"cmp"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
)

// open gives a $for_each its instances, and reports whether e has all its parts.
func (x *expander) open(e *Expr) bool {
	if e.repeat != nil && x.enter(e, &e.opened) {
		x.link(e.repeat)
		e.partial = !x.usable(e.repeat) || !x.repeat(e)
		x.leave(&e.opened)
	}
	return !e.partial && e.opened != running && !x.stopped()
}

func (x *expander) repeat(e *Expr) bool {
	at := e.repeat.place()
	for _, n := range x.nodesBehind(e.repeat) {
		if n.Mode == Ephemeral {
			x.add(at, "$for_each cannot read the ephemeral value %s, since its keys are stored", n.Address)
			return false
		}
	}
	var own faults
	defer x.merge(&own)
	collection := x.blind.value(e.repeat, &own)
	if !own.any() && !keysKnown(collection) && x.informed != nil {
		collection = x.informed.value(e.repeat, &own)
	}
	switch {
	case own.any() || !checkCollection(collection, at, &own):
		return false
	case keysKnown(collection) && (collection.LengthInt() > 0 || !x.tryEmpty):
		return x.instances(e, collection, &own)
	case x.sketching:
		e.anyKey = true
		x.instance(e, "", Address{e.name + "[*]"}, cty.UnknownVal(cty.String), x.fixed(cty.DynamicVal, e.name, e.at))
		return true
	default:
		own.add(at, "the keys of $for_each are not known until apply; use a map whose keys are written out, or apply what they come from first")
		return false
	}
}

func isKeyed(v cty.Value) bool { return v.Type().IsMapType() || v.Type().IsObjectType() }

func keysKnown(v cty.Value) bool {
	v, _ = v.Unmark()
	return v.IsKnown() && (isKeyed(v) || v.IsWhollyKnown())
}

func checkCollection(v cty.Value, at *place, f *faults) bool {
	switch {
	case keysKnown(v) && (v.IsMarked() || !isKeyed(v) && v.ContainsMarked()):
		f.add(at, "the keys of $for_each are sensitive, and would show in addresses")
	case v.IsNull():
		f.add(at, "$for_each must be a list or a map, not null")
	case v.Type().IsPrimitiveType():
		f.add(at, "$for_each must be a list or a map, not a %s", v.Type().FriendlyName())
	default:
		return true
	}
	return false
}

func (x *expander) instances(e *Expr, collection cty.Value, f *faults) bool {
	at, source := e.repeat.place(), x.follow(e.repeat)
	seen := map[string]bool{}
	for key, item := range collection.Elements() {
		if x.stopped() {
			return false
		}
		if !isKeyed(collection) {
			n := expr.Tree(item, doc.Pos{})
			if n.Kind != doc.String && n.Kind != doc.Number {
				f.add(at, "a list in $for_each holds strings or numbers, not %s; use a map to give each item a key", n.Kind)
				return false
			}
			if key = cty.StringVal(n.Text); seen[n.Text] {
				f.add(at, "$for_each has the key %q twice", clip(n.Text))
				return false
			}
			seen[n.Text] = true
		}
		name := key.AsString()
		var value *Expr
		switch {
		case !isKeyed(collection):
			value = x.fixed(item, e.name, e.repeat.at)
		case !source.reads:
			value = x.fixed(item, e.name, e.repeat.at)
			value.origin = cmp.Or(source.origin, source).towards(name)
		case source.Kind == Map:
			value = source.part(name)
		default:
			value = x.newExpr(Element, e.name, e.repeat.at)
			value.Operand, value.Key = source, name
		}
		x.instance(e, name, e.address.Child(name), key, value)
	}
	return true
}

func (x *expander) instance(e *Expr, name string, address Address, key cty.Value, value *Expr) {
	s := *e.scope
	s.each = x.newExpr(Map, address.text, e.at)
	s.each.keys, s.each.parts = eachKeys, []*Expr{x.fixed(key, address.text, e.at), value}
	e.add(name, x.single(e.declaration, address, s))
}

var eachKeys = []string{"key", "value"}

// resolver adapts a Resolver to a Pass, which asks for each node once.
func (x *expander) resolver(resolve Resolver) func(*Node, *faults) cty.Value {
	return func(n *Node, f *faults) cty.Value {
		for _, address := range n.DependsOn {
			if x.informed.value(x.byAddress[address].self, f); f.any() {
				return cty.DynamicVal
			}
		}
		spec := x.informed.evaluate(n, f)
		if f.any() {
			return cty.DynamicVal
		}
		v, err := resolve(n, spec)
		if f.foreign = err; err != nil {
			return cty.DynamicVal
		}
		return v
	}
}
