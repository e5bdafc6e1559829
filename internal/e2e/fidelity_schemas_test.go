//go:build oracle

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/testenv"
)

// everyTypeHasASchema holds the OpenAPI document of each large provider against `tofu providers schema`.
// Neither command configures a provider.
func everyTypeHasASchema(t *testing.T) {
	for provider, config := range map[string]string{"aws": "{}", "azurerm": `{"features": {}}`, "google": "{}", "kubernetes": "{}"} {
		t.Run(provider, func(t *testing.T) {
			want, document := schemasOfCLI(t, provider, config), documentOf(t, provider, config)
			must(t, document.Validate(t.Context()))
			for typeName, schema := range want.Resources {
				checkType(t, document, "resources/"+typeName, "201", schema.Block)
			}
			for typeName, schema := range want.DataSources {
				checkType(t, document, "data/"+typeName, "200", schema.Block)
			}
			if len(want.Resources) == 0 || len(want.DataSources) == 0 {
				t.Fatal("tofu lists no types")
			}
			spoiltSchemasFail(t, document, want)
			fmt.Printf("%s: checked the schemas of %d resource types and %d data sources\n", provider, len(want.Resources), len(want.DataSources))
		})
	}
}

// cliSchemas is what the CLI prints for one provider.
type cliSchemas struct {
	Resources   map[string]struct{ Block cliBlock } `json:"resource_schemas"`
	DataSources map[string]struct{ Block cliBlock } `json:"data_source_schemas"`
}

// A cliBlock is also the nested type of an attribute, which alone has a Nesting.
type cliBlock struct {
	Nesting    string `json:"nesting_mode"`
	Attributes map[string]struct {
		Type               cty.Type
		Nested             *cliBlock `json:"nested_type"`
		Required, Optional bool
		Computed           bool
		Description        string
		WriteOnly          bool `json:"write_only"`
	}
	Blocks map[string]struct {
		Nesting string `json:"nesting_mode"`
		Block   cliBlock
	} `json:"block_types"`
}

func schemasOfCLI(t *testing.T, provider, config string) cliSchemas {
	printed, err := newOracle(t, map[string]string{provider: config}).output("providers", "schema")
	must(t, err)
	var all struct {
		Providers map[string]cliSchemas `json:"provider_schemas"`
	}
	must(t, json.Unmarshal(printed, &all))
	return all.Providers[defaultRegistries["tofu"]+"/"+testenv.Source(provider)]
}

func documentOf(t *testing.T, provider, config string) *openapi3.T {
	s := newSite(t, fmt.Sprintf(`providers: {%s: {path: %q, config: %s, resources: {"*": {}}, data: {"*": {}}}}`,
		provider, testenv.Provider(t, provider), config))
	printed, code := s.run("openapi", "--config", s.config)
	if code != 0 {
		t.Fatalf("tofugate openapi exits with %d: %.3000s", code, printed)
	}
	document, err := openapi3.NewLoader().LoadFromData([]byte(printed))
	must(t, err)
	return document
}

// checkType finds a type's spec and state as a client does, from the POST of its path.
func checkType(t testing.TB, document *openapi3.T, path, status string, block cliBlock) {
	item := document.Paths.Value("/v1/namespaces/{namespace}/" + path)
	if item == nil {
		t.Errorf("%s is not in the document", path)
		return
	}
	sent := item.Post.RequestBody.Value.Content.Get("application/json").Schema.Value
	shown := item.Post.Responses.Value(status).Value.Content.Get("application/json").Schema.Value
	settable := block.shape(true).AttributeTypes()
	// SDKv2 gives every resource type such an id, and refuses it in a config.
	if id := block.Attributes["id"]; id.Computed && id.Description == "" && strings.HasPrefix(path, "resources/") {
		settable = maps.Clone(settable)
		delete(settable, "id")
	}
	checkShape(t, path+" spec", sent.Properties["spec"], cty.Object(settable))
	checkShape(t, path+" state", shown.Properties["state"], block.shape(false))
}

// shape is the type of a spec, which has what a config may set, or of a state, which has all but write-only values.
func (b cliBlock) shape(spec bool) cty.Type {
	attributes := map[string]cty.Type{}
	for name, a := range b.Attributes {
		switch {
		case spec && !a.Required && !a.Optional, !spec && a.WriteOnly:
		case a.Nested != nil:
			attributes[name] = nestedIn(a.Nested.Nesting, a.Nested.shape(spec))
		default:
			attributes[name] = a.Type
		}
	}
	for name, nested := range b.Blocks {
		attributes[name] = nestedIn(nested.Nesting, nested.Block.shape(spec))
	}
	return cty.Object(attributes)
}

func nestedIn(nesting string, object cty.Type) cty.Type {
	switch nesting {
	case "list", "set":
		return cty.List(object)
	case "map":
		return cty.Map(object)
	}
	return object
}

// checkShape requires a schema to have the attributes and JSON types of a cty type, at every depth, and no others.
func checkShape(t testing.TB, at string, ref *openapi3.SchemaRef, want cty.Type) {
	if ref == nil {
		t.Errorf("%s has no schema", at)
		return
	}
	schema, kind := ref.Value, "object"
	switch {
	case want == cty.DynamicPseudoType:
		kind = ""
	case want == cty.Bool:
		kind = "boolean"
	case want.IsPrimitiveType():
		kind = want.FriendlyName()
	case want.IsListType() || want.IsSetType():
		kind = "array"
		checkShape(t, at+"[]", schema.Items, want.ElementType())
	case want.IsMapType():
		checkShape(t, at+"[]", schema.AdditionalProperties.Schema, want.ElementType())
	default:
		for name, attribute := range want.AttributeTypes() {
			checkShape(t, at+"."+name, schema.Properties[name], attribute)
		}
		for name := range schema.Properties {
			if !want.HasAttribute(name) {
				t.Errorf("%s has %s, which it should not", at, name)
			}
		}
	}
	if kind == "" && schema.Type != nil || kind != "" && !schema.Type.Is(kind) {
		t.Errorf("%s has the type %v, not %q", at, schema.Type, kind)
	}
}

// spoiltSchemasFail is the control. One type's schemas must not pass for another's, nor a missing path at all,
// and the validator must refuse a schema whose type does not exist. It leaves the document spoilt.
func spoiltSchemasFail(t *testing.T, document *openapi3.T, want cliSchemas) {
	names := slices.Sorted(maps.Keys(want.Resources))
	for _, path := range []string{"resources/" + names[len(names)-1], "resources/absent"} {
		heard := &complaints{TB: t}
		if checkType(heard, document, path, "201", want.Resources[names[0]].Block); len(heard.said) == 0 {
			t.Errorf("%s passes for %s", path, names[0])
		}
	}
	first := slices.Min(slices.Collect(maps.Keys(document.Components.Schemas)))
	document.Components.Schemas[first].Value.Type = &openapi3.Types{"text"}
	if document.Validate(t.Context()) == nil {
		t.Errorf("the validator passes a spoilt %s", first)
	}
}
