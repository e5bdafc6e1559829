package catalog

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/rules"
)

// Example returns the smallest spec that the schema and the rules take, or nil if none is found,
// as with most patterns. The provider may still want other values.
func (t *Type) Example() *doc.Node {
	spec := t.Root().example(rules.Checks{})
	d := decoder{caller: true}
	if d.value(t.Root(), spec, ""); d.faults != nil {
		return nil
	}
	return spec
}

// example takes the checks of the collection that holds the field.
func (f *Field) example(inherited rules.Checks) *doc.Node {
	least := 0
	if f.Checks.MinLength != nil {
		least = min(*f.Checks.MinLength, 64)
	}
	switch choices := slices.Concat(f.Checks.Enum, inherited.Enum); {
	case f.sequence():
		n := &doc.Node{Kind: doc.List}
		for range max(1, least, f.MinItems) {
			n.Items = append(n.Items, f.Element.example(f.Checks))
		}
		return n
	case f.Kind != Primitive || f.JSON:
		n := doc.NewMap()
		for _, child := range f.Fields {
			if child.Required && child.Settable {
				n.Add(child.As, child.example(rules.Checks{}))
			}
		}
		return n
	case len(choices) > 0:
		if v, err := primitive(f.Type, doc.Text(choices[0])); err == nil {
			return encode(nil, v, false)
		}
	}
	low, high, one := cmp.Or(f.Checks.Minimum, inherited.Minimum), cmp.Or(f.Checks.Maximum, inherited.Maximum), big.NewFloat(1)
	switch {
	case f.Type == cty.Bool:
		return doc.True()
	case low != nil && low.Cmp(one) > 0:
		return encode(nil, cty.NumberVal(low), false)
	case high != nil && high.Cmp(one) < 0:
		return encode(nil, cty.NumberVal(high), false)
	case f.Type == cty.Number:
		return doc.Int(1)
	}
	const word = "example"
	length := max(least, len(word))
	if f.Checks.MaxLength != nil {
		length = min(length, *f.Checks.MaxLength)
	}
	return doc.Text(strings.Repeat(word, length/len(word)+1)[:length])
}
