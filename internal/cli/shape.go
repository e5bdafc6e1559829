package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/doc"
)

// The kinds of type, as the API names them.
const resourceKind, dataKind = "resource", "data"

// servedType is a type with its schemas read.
type servedType struct {
	*client.Type
	spec, state shape
}

func fetchType(ctx context.Context, c *client.Client, name, kind string) (*servedType, error) {
	t, err := c.Type(ctx, name, when(kind != "", client.Where("kind", kind)))
	if err != nil {
		return nil, err
	}
	return readType(t)
}

func readType(t *client.Type) (*servedType, error) {
	var trees [3]*doc.Node
	for i, text := range [][]byte{t.Definitions, t.Spec, t.State} {
		if len(text) == 0 {
			continue
		}
		tree, err := doc.ParseStored(text)
		if err != nil {
			return nil, fmt.Errorf("the schemas of %s cannot be read: %w", t.Name, err)
		}
		trees[i] = tree
	}
	root := shape{definitions: trees[0]}
	return &servedType{Type: t, spec: root.follow(trees[1]), state: root.follow(trees[2])}, nil
}

// shape is a JSON Schema at one place in a spec or a state. The zero shape takes any value, and so
// stands for a place that the type does not have, which is for the gateway to refuse.
type shape struct{ node, definitions *doc.Node }

// follow returns the shape of a schema, which may be a reference to one.
func (h shape) follow(n *doc.Node) shape {
	if all := n.Get("allOf"); all != nil && len(all.Items) > 0 {
		n = all.Items[0]
	}
	if ref := n.Get("$ref"); ref != nil {
		n = h.definitions.Get(strings.TrimPrefix(ref.Text, "#/definitions/"))
	}
	return shape{n, h.definitions}
}

// text returns a keyword's value, or nothing if the schema lacks it.
func (h shape) text(keyword string) string {
	if n := h.node.Get(keyword); n != nil {
		return n.Text
	}
	return ""
}

func (h shape) is(keyword string) bool { return h.text(keyword) == "true" }

// kind is the JSON type, or empty if any is taken.
func (h shape) kind() string { return h.text("type") }

func (h shape) item() shape { return h.follow(h.node.Get("items")) }

// entry is the shape of a map's values. Its node is nil for all but a map.
func (h shape) entry() shape {
	if n := h.node.Get("additionalProperties"); n != nil && n.Kind == doc.Map {
		return h.follow(n)
	}
	return shape{}
}

// at is the shape of an attribute, or of a map's entry.
func (h shape) at(key string) shape {
	if n := h.node.Get("properties").Get(key); n != nil {
		return h.follow(n)
	}
	return h.entry()
}

// unlisted looks through lists, to their items.
func (h shape) unlisted() shape {
	for h.kind() == "array" {
		h = h.item()
	}
	return h
}

// element looks through lists and maps, to what they hold.
func (h shape) element() shape {
	h = h.unlisted()
	if h.entry().node != nil && h.attributes() == nil {
		return h.entry().element()
	}
	return h
}

// attributes names an object's attributes, in the schema's order.
func (h shape) attributes() (names []string) {
	for _, f := range cmp.Or(h.node.Get("properties"), doc.NewMap()).Fields {
		names = append(names, f.Key)
	}
	return names
}

// requiredAtCreate is how a schema marks a required secret. That is not in `required`, since a later
// write may leave it out.
const requiredAtCreate = "Required at create."

func (h shape) requires(name string) bool {
	required := cmp.Or(h.node.Get("required"), &doc.Node{})
	return slices.ContainsFunc(required.Items, func(n *doc.Node) bool { return n.Text == name }) ||
		strings.Contains(h.at(name).text("description"), requiredAtCreate)
}

// choices lists the values that an enum allows.
func (h shape) choices() (texts []string) {
	for _, n := range cmp.Or(h.node.Get("enum"), &doc.Node{}).Items {
		if !n.IsNull() {
			texts = append(texts, n.Text)
		}
	}
	return texts
}

// String names the type for people: "list of string".
func (h shape) String() string {
	switch {
	case h.kind() == "array":
		return "list of " + h.item().String()
	case h.entry().node != nil:
		return "map of " + h.entry().String()
	case h.kind() == "boolean":
		return "bool"
	}
	return cmp.Or(h.kind(), "any")
}

// keepText copies a tree, and makes a string of each scalar that is bound for one. JSON would otherwise
// carry `0x1F` as 31, and `True` as true.
func (h shape) keepText(n *doc.Node) *doc.Node {
	out := *n
	switch n.Kind {
	case doc.Bool, doc.Number:
		if h.kind() == "string" {
			out.Kind = doc.String
		}
	case doc.List:
		out.Items = slices.Clone(n.Items)
		for i, item := range n.Items {
			out.Items[i] = h.item().keepText(item)
		}
	case doc.Map:
		out.Fields = slices.Clone(n.Fields)
		for i, f := range n.Fields {
			out.Fields[i].Value = h.unlisted().at(f.Key).keepText(f.Value) // a bare object stands for a list of one
		}
	default:
	}
	return &out
}
