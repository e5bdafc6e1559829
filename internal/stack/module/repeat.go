package module

import (
	"errors"
	"fmt"
	"math/big"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// repeating is the argument that says how many instances a block has.
type repeating string

const (
	single   repeating = ""
	counted  repeating = "count"
	keyed    repeating = "for_each"
	optional repeating = "enabled"
)

// repetition is that argument of one block. A nil one stands for a single instance.
type repetition struct {
	how     repeating
	formula *formula
	where   hcl.Range
	listed  bool // a for_each may be a list, as that of an import may
}

// item is one instance of a block.
type item struct {
	label  string         // such as [0]; empty if the block has no keys
	key    cty.Value      // count.index or each.key
	source *document.Expr // the repetition's value; nil for a single instance
}

// repetition takes the arguments of a block and of its lifecycle.
func (c *compiler) repetition(owner *declaration, block, lifecycle *content) (r *repetition) {
	for _, how := range []repeating{counted, keyed, optional} {
		from := block
		if how == optional {
			from = lifecycle
		}
		x := from.take(string(how))
		switch {
		case x == nil:
		case r != nil:
			c.fault(x.Range(), "%s and %s cannot go together", r.how, how)
		default:
			r = &repetition{how: how, formula: c.formula(c.newUses(owner, nil), x), where: x.Range()}
		}
	}
	return r
}

func (r *repetition) kind() repeating {
	if r == nil {
		return single
	}
	return r.how
}

// steps counts those that a reference takes to pick one instance.
func (r *repetition) steps() int {
	if r.kind() == counted || r.kind() == keyed {
		return 1
	}
	return 0
}

func (r *repetition) bindings() []*binding {
	if r == nil {
		return nil
	}
	return r.formula.bindings
}

// repeat returns a block's instances, and the expression that decided on them.
func (s site) repeat(r *repetition) ([]item, *document.Expr) {
	if r == nil {
		return []item{{}}, s.nothing
	}
	source := s.value(r.formula)
	v := s.builder.Resolve(source, keysKnown)
	if s.builder.Failed() {
		return nil, source
	}
	items, err := r.items(v)
	if err != nil {
		s.builder.Fail(s.about, located{fmt.Sprintf("%s%s %v", s.unit.place(r.where), r.how, err), err})
	}
	for i := range items {
		items[i].source = source
	}
	return items, source
}

func keysKnown(v cty.Value) bool {
	v, _ = v.Unmark()
	return v.IsKnown() && (!v.Type().IsSetType() || v.IsWhollyKnown())
}

var errTooMany = located{fmt.Sprintf("gives more than %d instances", document.MaxNodes), expr.ErrBudget}

func (r *repetition) items(v cty.Value) ([]item, error) {
	switch {
	case v.HasMark(expr.Ephemeral):
		return nil, errors.New("cannot be ephemeral, since it decides what is stored")
	case v.HasMark(expr.Sensitive) && r.how != counted:
		return nil, errors.New("cannot be sensitive, since addresses would show it")
	case !keysKnown(v):
		return nil, errors.New("depends on values that only the apply gives")
	case v.IsNull():
		return nil, errors.New("cannot be null")
	}
	v, _ = v.Unmark()
	switch r.how {
	case counted:
		return countedItems(v)
	case keyed:
		return r.keyedItems(v)
	}
	v, err := convert.Convert(v, cty.Bool)
	if err != nil {
		return nil, errors.New("must be true or false")
	}
	if v.False() {
		return nil, nil
	}
	return []item{{}}, nil
}

func countedItems(v cty.Value) ([]item, error) {
	v, err := expr.Conform(v, cty.Number, nil, expr.NewBudget())
	if err != nil || !v.AsBigFloat().IsInt() || v.AsBigFloat().Sign() < 0 {
		return nil, errors.New("must be a whole number, and not negative")
	}
	n, accuracy := v.AsBigFloat().Int64()
	if accuracy != big.Exact || n > document.MaxNodes {
		return nil, errTooMany
	}
	items := make([]item, n)
	for i := range items {
		items[i].key = cty.NumberIntVal(int64(i))
		items[i].label = keyLabel(items[i].key)
	}
	return items, nil
}

func (r *repetition) keyedItems(v cty.Value) (items []item, err error) {
	ty := v.Type()
	if !v.CanIterateElements() || !r.listed && (ty.IsListType() || ty.IsTupleType()) {
		return nil, fmt.Errorf("must be a map or a set of strings, not a %s", ty.FriendlyName())
	}
	if v.LengthInt() > document.MaxNodes {
		return nil, errTooMany
	}
	for key := range v.Elements() {
		if ty.IsSetType() && (key.IsNull() || key.Type() != cty.String && !r.listed) {
			return nil, errors.New("must be a map or a set of strings, none of them null")
		}
		items = append(items, item{label: keyLabel(key), key: key})
	}
	return items, nil
}

// valueIn returns each.value.
func (i item) valueIn(collection cty.Value) cty.Value {
	collection, marks := collection.Unmark()
	if collection.Type().IsSetType() {
		return i.key.WithMarks(marks)
	}
	v, diagnostics := hcl.Index(collection, i.key, nil)
	if diagnostics.HasErrors() { // a pass that knows no node
		return cty.DynamicVal
	}
	return v.WithMarks(marks)
}

// gather makes the value of a block from those of its instances.
func (in *instance) gather(r *repetition, items []item, values []*document.Expr, after ...*document.Expr) *document.Expr {
	collect := func(values []cty.Value, _ document.World, _ *expr.Budget) (cty.Value, error) {
		switch r.kind() {
		case counted:
			return cty.TupleVal(values), nil
		case keyed:
			byKey := make(map[string]cty.Value, len(values))
			for i, v := range values {
				byKey[items[i].key.AsString()] = v
			}
			return cty.ObjectVal(byKey), nil
		}
		if len(values) == 0 {
			return cty.NullVal(cty.DynamicPseudoType), nil
		}
		return values[0], nil
	}
	return in.builder.Compute(document.Formula{Operands: values, After: after, Compute: collect})
}
