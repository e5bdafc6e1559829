package catalog

import (
	"errors"
	"fmt"
	"math/bits"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
)

// maxFaults bounds the answer to a body that is wrong throughout.
const maxFaults = 100

// Spec is what a caller asks for.
type Spec struct {
	Value cty.Value // unmarked, by the provider's names, and conforming to the schema
	// Secret points at what is sensitive because of where it came from, whatever the schema says.
	Secret []string
	// Nulls names the variables of a module that are null because the caller says so.
	Nulls []string
}

// Decode reads a caller's spec. A write-only value is not required where there is an object
// already, since the caller cannot read it back.
func (t *Type) Decode(spec *doc.Node, exists bool) (*Spec, error) {
	return t.decode(decoder{caller: true, exists: exists, private: t.Ephemeral}, spec)
}

// DecodePartial is Decode for a spec that only says which object is meant, so nothing is required.
func (t *Type) DecodePartial(spec *doc.Node) (*Spec, error) {
	return t.decode(decoder{caller: true, partial: true}, spec)
}

// Recall reads a stored spec as a write would that changes none of it. No check binds it: it may have
// been derived from an object, or be older than the check.
func (t *Type) Recall(spec Stored) (*Spec, error) {
	return t.decode(decoder{caller: true, partial: true, unchecked: true}, (&View{Type: t, Reveal: true}).Spec(spec))
}

func (t *Type) decode(d decoder, spec *doc.Node) (*Spec, error) {
	v := d.value(t.Root(), spec, "/spec")
	if len(d.faults) > 0 {
		return nil, problem.Of(problem.Invalid, d.faults...)
	}
	return &Spec{Value: v, Secret: d.secretPointers(t.Root(), spec, ""), Nulls: t.nulls(spec)}, nil
}

// decoder reads a tree against a field, and gathers every fault. Where it finds one it goes on with
// a null of the right type. No fault quotes a value: it may be a secret.
type decoder struct {
	caller    bool // the tree has the API's names and must obey the rules; else it is the operator's
	exists    bool
	private   bool                 // inside a write-only value, or an ephemeral one
	partial   bool                 // required attributes may be absent
	unchecked bool                 // no check binds it
	opaque    func(*doc.Node) bool // reports a template, whose value is not known yet
	setWork   int                  // see affords
	faults    []problem.Fault
}

func (d *decoder) fault(pointer string, pos doc.Pos, format string, args ...any) {
	if len(d.faults) < maxFaults {
		d.faults = append(d.faults, problem.Fault{
			Pointer: pointer, Detail: fmt.Sprintf(format, args...), Line: pos.Line, Column: pos.Column,
		})
	}
}

func (d *decoder) value(f *Field, n *doc.Node, pointer string) cty.Value {
	if n.IsNull() {
		return f.absent()
	}
	if f.WriteOnly && !d.private {
		d.private = true
		defer func() { d.private = false }()
	}
	if d.withheld(n, pointer) {
		return cty.UnknownVal(f.Type)
	}
	before := len(d.faults)
	v, err := d.shape(f, n, pointer)
	if err != nil {
		d.fault(pointer, n.Pos, "%v", err)
		return cty.NullVal(f.Type)
	}
	if len(d.faults) == before {
		d.check(f, v, pointer, n.Pos)
	}
	return v
}

func (d *decoder) check(f *Field, v cty.Value, pointer string, pos doc.Pos) {
	if !d.caller || d.unchecked {
		return
	}
	for _, detail := range f.Checks.Faults(v) {
		d.fault(pointer, pos, "%s", detail)
	}
}

// withheld reports a node whose value is not known yet, or may not be used here.
func (d *decoder) withheld(n *doc.Node, pointer string) bool {
	if n.Ephemeral && !d.private {
		d.fault(pointer, n.Pos, "is not write-only, so it cannot take an ephemeral value")
		return true
	}
	return n.Kind == doc.Unknown || d.opaque != nil && d.opaque(n)
}

func (d *decoder) shape(f *Field, n *doc.Node, pointer string) (cty.Value, error) {
	switch {
	case f.JSON:
		return d.jsonObject(n, pointer)
	case f.Kind == Primitive:
		return primitive(f.Type, n)
	case f.Kind == Any:
		v, err := f.conform(d.dynamic(n, pointer))
		if err != nil {
			return v, fmt.Errorf("must be a %s", f.Type.FriendlyNameForConstraint())
		}
		return v, nil
	case f.Kind == Object && n.Kind == doc.Map:
		return d.object(f, n, pointer), nil
	case f.Kind == Map && n.Kind == doc.Map:
		return d.entries(f, n, pointer)
	case f.sequence() && n.Kind == doc.List:
		return d.items(f, n, pointer)
	case f.sequence() && n.Kind == doc.Map && (f.MaxItems == 1 || f.block && f.MinItems <= 1):
		// Any block may hold at most one item: terraform-plugin-framework keeps that limit out of its schemas.
		return f.sequenceOf([]cty.Value{d.value(f.Element, n, pointer)})
	case f.sequence():
		return cty.NilVal, fmt.Errorf("must be a list, not %s", n.Kind)
	default:
		return cty.NilVal, fmt.Errorf("must be an object, not %s", n.Kind)
	}
}

func primitive(ty cty.Type, n *doc.Node) (cty.Value, error) {
	switch {
	case ty == cty.Bool:
		if truth, ok := n.Truth(); ok {
			return cty.BoolVal(truth), nil
		}
		return cty.NilVal, fmt.Errorf("must be true or false, not %s", n.Kind)
	case ty == cty.Number && (n.Kind == doc.Number || n.Kind == doc.String):
		return expr.Number(n)
	case ty == cty.String && n.Kind != doc.List && n.Kind != doc.Map:
		return cty.StringVal(n.Text), nil
	default:
		return cty.NilVal, fmt.Errorf("must be a %s, not %s", ty.FriendlyName(), n.Kind)
	}
}

func (d *decoder) name(f *Field) string {
	if d.caller {
		return f.As
	}
	return f.Name
}

func (d *decoder) object(f *Field, n *doc.Node, pointer string) cty.Value {
	attributes := make(map[string]cty.Value, len(f.Fields))
	given := make(map[*Field]bool, len(n.Fields))
	for _, entry := range n.Fields {
		if len(d.faults) == maxFaults {
			break
		}
		at := doc.Child(pointer, entry.Key)
		child := d.find(f, entry.Key)
		if child == nil {
			d.fault(at, entry.Pos, "is not an attribute%s", d.suggest(f, entry.Key))
		} else if child.given(entry.Value) && d.settable(child, entry, at) {
			attributes[child.Name], given[child] = d.value(child, entry.Value, at), true
		}
	}
	for _, child := range f.Fields {
		if !given[child] {
			attributes[child.Name] = child.absent()
			if child.Required && !d.partial && (!child.WriteOnly || !d.exists) {
				d.fault(doc.Child(pointer, d.name(child)), n.Pos, "is required")
			}
		}
	}
	return cty.ObjectVal(attributes)
}

// given reports whether what is sent for the field says anything.
func (f *Field) given(n *doc.Node) bool { return !n.IsNull() || f.Nullable && f.Settable }

// find returns the attribute for a key. To a caller, a hidden one does not exist.
func (d *decoder) find(f *Field, key string) *Field {
	for _, child := range f.Fields {
		if d.name(child) == key && (!d.caller || !child.Hidden) {
			return child
		}
	}
	return nil
}

func (d *decoder) suggest(f *Field, key string) string {
	var names []string
	for _, child := range f.Fields {
		if !child.Settable {
			continue
		}
		if d.caller && child.Name == key {
			return fmt.Sprintf("; did you mean %q?", child.As)
		}
		names = append(names, d.name(child))
	}
	return problem.Suggest(key, names)
}

func (d *decoder) settable(f *Field, entry doc.Field, pointer string) bool {
	switch {
	case f.Settable || !d.caller && (f.Pinned() || f.Hidden):
		return true
	case f.Pinned():
		d.fault(pointer, entry.Pos, "is set by the gateway and cannot be sent")
	case f.Hidden:
		d.fault(pointer, entry.Pos, "is not a key that can be set")
	default:
		d.fault(pointer, entry.Pos, "is read-only: the provider computes it")
	}
	return false
}

func (d *decoder) items(f *Field, n *doc.Node, pointer string) (cty.Value, error) {
	items := make([]cty.Value, len(n.Items))
	for i, item := range n.Items {
		at := pointer + "/" + strconv.Itoa(i)
		if !f.Element.given(item) && f.Element.Kind != Any {
			d.fault(at, item.Pos, "must not be null") // SDKv2 providers crash on it
		}
		items[i] = d.value(f.Element, item, at)
	}
	return d.bounded(f, items)
}

// bounded makes a list or a set of items, unless they are too few or too many.
func (d *decoder) bounded(f *Field, items []cty.Value) (cty.Value, error) {
	if len(items) < f.MinItems {
		return cty.NilVal, fmt.Errorf("must have at least %s", countItems(f.MinItems))
	}
	if f.MaxItems > 0 && len(items) > f.MaxItems {
		return cty.NilVal, fmt.Errorf("must have at most %s", countItems(f.MaxItems))
	}
	if f.Kind == Set && !d.affords(items) {
		return cty.NilVal, errors.New("is too large for a set, or has too many numbers that are not whole")
	}
	return f.sequenceOf(items)
}

// affords charges for the comparisons that a set of these items takes. cty sorts a set whenever it
// is read, and compares each item with all that share its hash, as numbers with the same first ten
// digits do. To compare a number that is not whole, it prints it.
func (d *decoder) affords(items []cty.Value) bool {
	const budget, printing = 4 << 20, 1000
	alike := map[int]int{}
	for _, item := range items {
		cost, hash := 1, item.Hash()
		for _, v := range cty.DeepValues(item) {
			if present(v) && v.Type() == cty.Number && !v.AsBigFloat().IsInt() {
				cost += printing
			}
		}
		if d.setWork += cost * (bits.Len(uint(len(items)-1)) + alike[hash]); d.setWork > budget {
			return false
		}
		alike[hash]++
	}
	return true
}

func countItems(n int) string {
	if n == 1 {
		return "1 item"
	}
	return strconv.Itoa(n) + " items"
}

func (d *decoder) entries(f *Field, n *doc.Node, pointer string) (cty.Value, error) {
	entries := make(map[string]cty.Value, len(n.Fields))
	for _, entry := range n.Fields {
		at := doc.Child(pointer, entry.Key)
		key := d.key(entry, entries, at)
		child := f.at(key)
		if !child.given(entry.Value) || !d.settable(child, entry, at) {
			continue
		}
		if entries[key] = d.value(child, entry.Value, at); child != f.Element {
			d.check(f.Element, entries[key], at, entry.Value.Pos) // a key with rules of its own is still an item
		}
	}
	return f.mapOf(entries)
}

// key normalizes a map key as cty does, and refuses one that then collides.
func (d *decoder) key(entry doc.Field, taken map[string]cty.Value, pointer string) string {
	key := cty.NormalizeString(entry.Key)
	if _, ok := taken[key]; ok {
		d.fault(pointer, entry.Pos, "is the same as another key once Unicode is normalized")
	}
	return key
}

// dynamic reads a value whose type is whatever it looks like.
func (d *decoder) dynamic(n *doc.Node, pointer string) cty.Value {
	if d.withheld(n, pointer) {
		return cty.DynamicVal
	}
	switch n.Kind {
	case doc.Null:
		return cty.NullVal(cty.DynamicPseudoType)
	case doc.List:
		items := make([]cty.Value, len(n.Items))
		for i, item := range n.Items {
			items[i] = d.dynamic(item, pointer+"/"+strconv.Itoa(i))
		}
		return cty.TupleVal(items)
	case doc.Map:
		entries := make(map[string]cty.Value, len(n.Fields))
		for _, entry := range n.Fields {
			at := doc.Child(pointer, entry.Key)
			key := d.key(entry, entries, at)
			entries[key] = d.dynamic(entry.Value, at)
		}
		return cty.ObjectVal(entries)
	case doc.Bool:
		return d.value(anyBool, n, pointer)
	case doc.Number:
		return d.value(anyNumber, n, pointer)
	default:
		return cty.StringVal(n.Text)
	}
}

var anyBool, anyNumber = typeField(cty.Bool), typeField(cty.Number)
