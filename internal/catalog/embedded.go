package catalog

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/tofugate/tofugate/internal/doc"
)

// A json rule makes an object of a string attribute. Providers, records and rules keep the string, so
// adding or dropping the rule changes nothing that is stored.

// jsonObject reads the value of such an attribute. A string that holds an object will do too. One that
// the gateway has stored or been told by the operator is taken as it is.
func (d *decoder) jsonObject(n *doc.Node, pointer string) (cty.Value, error) {
	switch {
	case n.Kind == doc.String && (!d.caller || d.unchecked || objectIn(n.Text) != nil):
		return cty.StringVal(n.Text), nil
	case n.Kind == doc.String:
		return cty.NilVal, errors.New("must be an object, or a string that holds one as valid JSON")
	case n.Kind != doc.Map:
		return cty.NilVal, fmt.Errorf("must be an object, not %s", n.Kind)
	}
	v := d.dynamic(n, pointer)
	if !v.IsWhollyKnown() {
		return cty.UnknownVal(cty.String), nil
	}
	return stdlib.JSONEncode(v) // so that an export, which calls jsonencode, gives the very same text
}

// objectIn returns the object that a text holds, or nil.
func objectIn(text string) *doc.Node {
	if n, err := doc.Parse([]byte(text), doc.JSON); err == nil && n.Kind == doc.Map {
		return n.Copy() // less its positions, which are not in any request
	}
	return nil
}

// Shape returns a stored value of the field as the API has it. Under a json rule, the empty string that
// stands for no value is null, and any other string that holds no object stays a string.
func (f *Field) Shape(n *doc.Node) *doc.Node {
	switch {
	case f == nil || !f.JSON || n == nil || n.Kind != doc.String:
		return n
	case n.Text == "":
		return &doc.Node{Kind: doc.Null}
	}
	return cmp.Or(objectIn(n.Text), n)
}

// Respell gives each JSON attribute of a config the text that the object has for the same value. The
// caller has sent no text, so a change in spacing or in the order of keys must not be one to the object.
func (t *Type) Respell(config, state cty.Value) cty.Value {
	if !t.hasJSON {
		return config
	}
	spellings := map[spelling]cty.Value{}
	walk(t.Root(), state, "", func(f *Field, v cty.Value, _ string) bool {
		if key, ok := spellingOf(f, v); ok {
			spellings[key] = v
		}
		return f != nil
	})
	var respell func(*Field, cty.Value) cty.Value
	respell = func(f *Field, v cty.Value) cty.Value {
		key, _ := spellingOf(f, v)
		if text, ok := spellings[key]; ok {
			return text
		}
		return f.rewrite(v, respell)
	}
	return respell(t.Root(), config)
}

// SameSpec reports whether two stored specs ask for the same, however their JSON attributes are spelled.
func (t *Type) SameSpec(a, b Stored) bool {
	view := View{Type: t, Reveal: true}
	return doc.Equal(a.Tree, b.Tree) || t.hasJSON && doc.Equal(view.Spec(a), view.Spec(b))
}

// spelling stands for all the texts of one object at one field.
type spelling struct {
	field *Field
	text  string
}

func spellingOf(f *Field, v cty.Value) (spelling, bool) {
	if f == nil || !f.JSON || f.Pinned() || !present(v) {
		return spelling{}, false
	}
	text := canonical(v.AsString())
	return spelling{f, text}, text != ""
}

// SameJSON reports whether two texts hold the same object.
func SameJSON(a, b string) bool { return canonical(a) != "" && canonical(a) == canonical(b) }

// canonical is one text for all the spellings of an object, or "" for a text that holds none.
func canonical(text string) string {
	n := objectIn(text)
	if n == nil {
		return ""
	}
	var d decoder
	if v := d.dynamic(n, ""); d.faults == nil {
		return jsonText(v)
	}
	return ""
}
