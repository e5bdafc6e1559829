package expr

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
)

// Tree writes a value as a tree whose nodes all stand at pos. What is not known becomes a
// doc.Unknown. A mark becomes a flag on its node, and on every node below that.
func Tree(v cty.Value, pos doc.Pos) *doc.Node { return subtree(v, &doc.Node{Pos: pos}) }

func subtree(v cty.Value, parent *doc.Node) *doc.Node {
	n := &doc.Node{
		Pos:       parent.Pos,
		Secret:    parent.Secret || v.HasMark(Sensitive),
		Ephemeral: parent.Ephemeral || v.HasMark(Ephemeral),
	}
	v, _ = v.Unmark()
	switch ty := v.Type(); {
	case !v.IsKnown():
		n.Kind = doc.Unknown
	case v.IsNull():
		n.Kind = doc.Null
	case ty == cty.String:
		n.Kind, n.Text = doc.String, v.AsString()
	case ty == cty.Bool:
		n.Kind, n.Text = doc.Bool, strconv.FormatBool(v.True())
	case ty == cty.Number:
		n.Kind, n.Text = doc.Number, numeral(v.AsBigFloat())
	case ty.IsSetType() && !v.Length().IsKnown(): // its unknown items may turn out to be one
		n.Kind = doc.Unknown
	case isSequence(ty):
		n.Kind = doc.List
		for _, item := range v.Elements() {
			n.Items = append(n.Items, subtree(item, n))
		}
	default:
		n.Kind = doc.Map
		for key, item := range v.Elements() {
			n.Fields = append(n.Fields, doc.Field{Key: key.AsString(), Pos: n.Pos, Value: subtree(item, n)})
		}
	}
	return n
}

// Number reads a number, or a string that holds one, exactly. With an error its value is unknown.
func Number(n *doc.Node) (cty.Value, error) {
	decimal, err := n.Decimal()
	if err != nil {
		return cty.DynamicVal, err
	}
	return cty.ParseNumberVal(decimal)
}

// numeral rounds a number such as 1/3 to the digits that a tree may hold.
func numeral(number *big.Float) string {
	const maxDigits = 150
	if n, accuracy := number.Int64(); accuracy == big.Exact {
		return strconv.FormatInt(n, 10)
	}
	text := number.Text('f', -1)
	if len(strings.Trim(strings.Replace(text, ".", "", 1), "-0")) > maxDigits {
		return number.Text('g', maxDigits)
	}
	return text
}
