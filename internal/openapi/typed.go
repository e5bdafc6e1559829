package openapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
)

const schemaPrefix = "#/components/schemas/"

// family says what each resource type, or each data source, gets a copy of.
type family struct {
	paths      []string
	operations map[string]operation // by the generic operation's id
	envelopes  []copied             // the root's schemas that hold a spec or a state
	trees      []copied             // those that the type's own fields stand in for
}

type operation struct{ verb, summary string }

// copied names a generic schema, and what follows a type's stem in the name of its copy.
type copied struct{ generic, suffix string }

// uses says which of a type's fields stand in for each generic tree.
var uses = map[string]catalog.Use{
	"Spec": catalog.InSpec, "SpecPatch": catalog.InPatch, "SavedSpec": catalog.InSavedSpec, "State": catalog.InState,
}

var resources = family{
	paths: []string{"/v1/namespaces/{namespace}/resources/{type}", "/v1/namespaces/{namespace}/resources/{type}/{name}"},
	operations: map[string]operation{
		"listResources":  {"list", "List %s resources"},
		"createResource": {"create", "Create or import one %s"},
		"getResource":    {"get", "Get one %s"},
		"putResource":    {"put", "Create, import or change one %s"},
		"patchResource":  {"patch", "Change part of one %s"},
		"deleteResource": {"delete", "Delete one %s"},
	},
	envelopes: []copied{{"Resource", "Resource"}, {"ResourcePage", "Page"}, {"ResourceWrite", "Write"}, {"ResourcePatch", "Patch"}},
	trees:     []copied{{"Spec", "Spec"}, {"SpecPatch", "PatchSpec"}, {"SavedSpec", "SavedSpec"}, {"State", "State"}},
}

var dataSources = family{
	paths:      []string{"/v1/namespaces/{namespace}/data/{type}"},
	operations: map[string]operation{"readData": {"read", "Read %s"}, "queryData": {"query", "Read %s, with its spec in the query"}},
	envelopes:  []copied{{"DataQuery", "DataQuery"}, {"DataResult", "DataResult"}},
	trees:      []copied{{"Spec", "DataSpec"}, {"State", "DataState"}},
}

func familyOf(t *catalog.Type) family {
	if t.Data {
		return dataSources
	}
	return resources
}

func (f family) schemas() []copied { return slices.Concat(f.envelopes, f.trees) }

// names lists the operations and the top-level schemas of a type with this stem.
func (f family) names(stem string) []string {
	var names []string
	for _, op := range f.operations {
		names = append(names, op.verb+stem)
	}
	for _, schema := range f.schemas() {
		names = append(names, stem+schema.suffix)
	}
	return names
}

// typed makes one type's copies.
type typed struct {
	*catalog.Type
	family
	stem, tag string
	renamed   map[string]string // references
}

// describe returns what a type adds to the document.
func describe(served *catalog.Type, n *names) sections {
	t := served.Glance()
	c := typed{Type: t, family: familyOf(t), stem: n.stems[served], tag: t.As, renamed: map[string]string{}}
	if t.Data {
		c.tag += " (data)"
	}
	for _, schema := range c.schemas() {
		c.renamed[schemaPrefix+schema.generic] = schemaPrefix + c.stem + schema.suffix
	}
	s := sections{tags: &doc.Node{Kind: doc.List, Items: []*doc.Node{c.describeTag()}}, paths: doc.NewMap(), schemas: doc.NewMap()}
	for _, path := range c.paths {
		s.paths.Add(strings.Replace(path, "{type}", t.As, 1), c.pathItem(root().Get("paths").Get(path)))
	}
	for _, envelope := range c.envelopes {
		s.schemas.Add(c.stem+envelope.suffix, c.envelope(root().At("/components/schemas/"+envelope.generic)))
	}
	var trees []catalog.Tree
	for _, tree := range c.trees {
		fields := t.Root()
		if uses[tree.generic] == catalog.InState {
			fields = t.StateRoot()
		}
		trees = append(trees, catalog.Tree{Name: c.stem + tree.suffix, Root: fields, Use: uses[tree.generic]})
	}
	roots, nested := catalog.Schemas(schemaPrefix, func(name string) bool { return n.owner(name) == served }, trees...)
	s.schemas.Fields = append(append(s.schemas.Fields, roots.Fields...), nested.Fields...)
	return s
}

func (c typed) describeTag() *doc.Node {
	origin := "Defined by the gateway's config."
	if c.Provider != nil {
		origin = "From the provider " + c.Provider.Name + "."
	}
	text := cmp.Or(strings.TrimSpace(c.Root().Description), origin)
	if c.LosesData {
		text += "\n\nDestroying one loses its data."
	}
	return doc.NewMap().Add("name", doc.Text(c.tag)).Add("description", doc.Text(text))
}

func (c typed) pathItem(generic *doc.Node) *doc.Node {
	item := doc.NewMap()
	for _, entry := range generic.Fields {
		if entry.Key != "parameters" {
			item.Add(entry.Key, c.operation(entry.Key, entry.Value))
			continue
		}
		parameters := slices.DeleteFunc(slices.Clone(entry.Value.Items), func(parameter *doc.Node) bool {
			return parameter.Get("$ref").Text == "#/components/parameters/TypeName"
		})
		item.Add(entry.Key, &doc.Node{Kind: doc.List, Items: parameters})
	}
	return item
}

// operation has one response for every error, so that a generated client has one place to look.
func (c typed) operation(method string, generic *doc.Node) *doc.Node {
	named := c.operations[generic.Get("operationId").Text]
	op := c.retarget(generic).Without("description").
		With("operationId", doc.Text(named.verb+c.stem)).
		With("tags", doc.Texts(c.tag)).
		With("summary", doc.Text(fmt.Sprintf(named.summary, c.As)))
	if c.Root().Deprecated {
		op.Add("deprecated", doc.True())
	}
	if body := op.Get("requestBody"); body != nil {
		media := body.Get("content").Get("application/json")
		if method != "patch" { // whose example fits any type
			media = media.Without("example")
			if spec := c.Example(); spec != nil {
				media.Add("example", doc.NewMap().Add("spec", spec))
			}
		}
		op = op.With("requestBody", body.With("content", doc.NewMap().Add("application/json", media)))
	}
	responses := doc.NewMap()
	for _, response := range op.Get("responses").Fields {
		if response.Key[0] == '2' || response.Key[0] == '3' {
			responses.Add(response.Key, response.Value)
		}
	}
	return op.With("responses", responses.Add("default", doc.NewMap().Add("$ref", doc.Text("#/components/responses/Failure"))))
}

// envelope copies a schema. One that is sent takes only the type's regions. One that is shown may
// hold a region that has since left the config.
func (c typed) envelope(generic *doc.Node) *doc.Node {
	schema := c.retarget(generic)
	properties := schema.Get("properties")
	switch region, shown := properties.Get("region"), schema.Get("required") != nil; {
	case region == nil || shown:
		return schema
	case len(c.Regions()) == 0:
		return schema.With("properties", properties.Without("region"))
	default:
		return schema.With("properties", properties.With("region", region.With("enum", doc.Texts(c.Regions()...))))
	}
}

// retarget copies a tree, and points its references at the type's own schemas.
func (c typed) retarget(n *doc.Node) *doc.Node {
	copied := &doc.Node{Kind: n.Kind, Text: cmp.Or(c.renamed[n.Text], n.Text)}
	for _, item := range n.Items {
		copied.Items = append(copied.Items, c.retarget(item))
	}
	for _, entry := range n.Fields {
		copied.Add(entry.Key, c.retarget(entry.Value))
	}
	return copied
}
