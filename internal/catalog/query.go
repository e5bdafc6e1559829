package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
)

// SpecOfQuery makes a spec of a URL's parameters. A name is an attribute's path, with dots. A list of plain values
// takes each value of a repeated name, and a list of objects has one item. What else is wrong is left to Decode.
func (t *Type) SpecOfQuery(query map[string][]string) (*doc.Node, error) {
	spec := doc.NewMap()
	var faults []problem.Fault
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if detail := t.Root().addParameter(spec, name, query[name]); detail != "" && len(faults) < 20 {
			faults = append(faults, problem.Fault{Detail: "the parameter " + doc.Clip(name, 80) + " " + detail})
		}
	}
	if faults != nil {
		return nil, problem.Of(problem.Malformed, faults...)
	}
	return spec, nil
}

// addParameter puts values into the object that the field describes, or says why it cannot.
func (f *Field) addParameter(object *doc.Node, path string, values []string) string {
	name, rest, nested := strings.Cut(path, ".")
	if f.Kind == Map && f.Element.Kind == Primitive { // whose keys may have dots
		name, nested = path, false
	}
	child := f.Called(name)
	switch {
	case child == nil:
		if object.Get(name) == nil {
			object.Add(name, doc.Text("")) // which Decode refuses, with the nearest name
		}
		return ""
	case child.Sensitive || child.WriteOnly:
		return "is sensitive, and URLs are logged; send it in the body of a POST"
	}
	inner := child
	if child.sequence() {
		inner = child.Element
	}
	holdsAttributes := inner.Kind == Object || inner.Kind == Map
	switch {
	case nested && !holdsAttributes:
		return "leads below " + name + ", which has no attributes"
	case !nested && holdsAttributes:
		return "needs one of its attributes or keys after a dot"
	case nested:
		return inner.addParameter(child.objectIn(object, name), rest, values)
	case child.sequence():
		object.Add(name, doc.Texts(values...))
	case len(values) > 1:
		return "is given more than once, and is no list"
	default:
		object.Add(name, doc.Text(values[0]))
	}
	return ""
}

// objectIn returns the object that the field has in its parent, or is a list of. It makes one if there is none.
func (f *Field) objectIn(parent *doc.Node, name string) *doc.Node {
	if parent.Get(name) == nil {
		value := doc.NewMap()
		if f.sequence() {
			value = &doc.Node{Kind: doc.List, Items: []*doc.Node{value}}
		}
		parent.Add(name, value)
	}
	if f.sequence() {
		return parent.Get(name).Items[0]
	}
	return parent.Get(name)
}
