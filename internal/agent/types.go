package agent

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
)

const maxSummary = 120

// listTypes puts the shortest names first when it searches, so that aws_s3_bucket comes before its settings.
func (c call) listTypes(context.Context) (*doc.Node, error) {
	all, err := c.as.Types(gateway.Paging{Limit: math.MaxInt})
	if err != nil {
		return nil, err
	}
	words, kind := strings.Fields(strings.ToLower(c.text("search"))), c.text("kind")
	types := slices.DeleteFunc(all.Items, func(t *client.Type) bool {
		text := strings.ToLower(t.Name + " " + t.Description)
		return kind != "" && kind != t.Kind || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
	if len(words) > 0 {
		slices.SortStableFunc(types, func(a, b *client.Type) int { return len(a.Name) - len(b.Name) })
	}
	items := make([]*doc.Node, len(types))
	for i, t := range types {
		items[i] = doc.NewMap().Add("name", doc.Text(t.Name)).Add("kind", doc.Text(t.Kind))
		if t.Description != "" {
			items[i].Add("description", doc.Text(doc.Clip(t.Description, maxSummary)))
		}
		if t.Deprecated {
			items[i].Add("deprecated", doc.True())
		}
	}
	answer := doc.NewMap().Add("total", doc.Int(len(items)))
	if c.text("cursor") == "" {
		answer.Add("grants", treeOf(gateway.Whoami(c.as.Caller).Grants))
	}
	return c.page(answer, "items", items)
}

// describeType shows one level of a type's schemas. The whole of some would fill a model's context.
func (c call) describeType(context.Context) (*doc.Node, error) {
	t, err := c.as.Type(c.text("type"), c.text("kind"))
	if err != nil {
		return nil, err
	}
	t.Description = doc.Clip(t.Description, maxText)
	tree := treeOf(t)
	at := level{root: tree, spec: tree.Get("spec"), state: tree.Get("state")}
	for name := range strings.FieldsFuncSeq(c.text("path"), func(r rune) bool { return r == '.' || r == '/' }) {
		if at, err = at.below(name); err != nil {
			return nil, err
		}
	}
	answer := only(tree, "name", "kind", "description", "regions", "deprecated", "destroy_loses_data")
	if at.path != "" {
		answer = only(tree, "name", "kind").Add("path", doc.Text(at.path))
	}
	return c.page(answer, "attributes", at.attributes())
}

// level is an object in a type, as its spec and its state have it. Either schema may be nil.
type level struct {
	root, spec, state *doc.Node
	path              string
}

func (l level) below(name string) (level, error) {
	next := level{root: l.root, path: strings.TrimPrefix(l.path+"."+name, ".")}
	next.spec, next.state = l.innermost(l.spec.Get("properties").Get(name)), l.innermost(l.state.Get("properties").Get(name))
	if next.spec.Get("properties") != nil || next.state.Get("properties") != nil {
		return next, nil
	}
	detail := doc.Clip(next.path, 200) + " has no attributes of its own"
	if next.spec == nil && next.state == nil {
		names := slices.Concat(keysOf(l.spec.Get("properties")), keysOf(l.state.Get("properties")))
		detail = "there is no attribute " + doc.Clip(next.path, 200) + problem.Suggest(name, names)
	}
	return next, problem.Of(problem.NotFound, problem.Fault{Pointer: "/path", Detail: detail})
}

// resolve follows a schema's reference, if it is one.
func (l level) resolve(schema *doc.Node) *doc.Node {
	if ref := cmp.Or(schema.At("/allOf/0"), schema).Get("$ref"); ref != nil {
		return l.root.At(strings.TrimPrefix(ref.Text, "#"))
	}
	return schema
}

// element is the schema of a collection's items, or nil.
func (l level) element(schema *doc.Node) *doc.Node {
	if open := schema.Get("additionalProperties"); open != nil && open.Kind == doc.Map {
		return l.resolve(open)
	}
	return l.resolve(schema.Get("items"))
}

// innermost looks through lists and maps.
func (l level) innermost(schema *doc.Node) *doc.Node {
	schema = l.resolve(schema)
	for schema.Get("properties") == nil && l.element(schema) != nil {
		schema = l.element(schema)
	}
	return schema
}

// attributes lists the required ones, the optional ones, and then those that only the state has.
func (l level) attributes() []*doc.Node {
	var required, optional, readOnly []*doc.Node
	inSpec := l.spec.Get("properties")
	for _, name := range keysOf(inSpec) {
		if shown := l.attribute(name, inSpec.Get(name)); slices.Contains(textsOf(l.spec.Get("required")), name) {
			required = append(required, shown.Add("required", doc.True()))
		} else {
			optional = append(optional, shown)
		}
	}
	inState := l.state.Get("properties")
	for _, name := range keysOf(inState) {
		if inSpec.Get(name) == nil {
			readOnly = append(readOnly, l.attribute(name, inState.Get(name)).Add("read_only", doc.True()))
		}
	}
	return slices.Concat(required, optional, readOnly)
}

// checks are the keywords of a schema that say which values it takes.
var checks = []string{"enum", "pattern", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "default", "deprecated"}

func (l level) attribute(name string, schema *doc.Node) *doc.Node {
	schema = l.resolve(schema)
	shown := doc.NewMap().Add("name", doc.Text(name)).Add("type", doc.Text(l.typeName(schema)))
	if text := textOf(schema.Get("description")); text != "" {
		shown.Add("description", doc.Text(doc.Clip(text, maxText)))
	}
	inner := l.innermost(schema)
	for _, key := range checks {
		if value := cmp.Or(schema.Get(key), inner.Get(key)); value != nil && cost(value) < pageRoom/len(checks) {
			shown.Add(key, value)
		}
	}
	if inner.Get("properties") != nil {
		shown.Add("path", doc.Text(strings.TrimPrefix(l.path+"."+name, ".")))
	}
	return shown
}

// typeName writes a type as Terraform does, such as list(object).
func (l level) typeName(schema *doc.Node) string {
	element := l.element(schema)
	switch {
	case element == nil:
		return cmp.Or(textOf(schema.Get("type")), "any")
	case schema.Get("items") != nil:
		return "list(" + l.typeName(element) + ")"
	}
	return "map(" + l.typeName(element) + ")"
}
