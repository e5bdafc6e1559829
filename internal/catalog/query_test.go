package catalog

import (
	"net/url"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/tofugate/tofugate/internal/doc"
)

func queriedType() *Type {
	root := typeField(cty.Object(map[string]cty.Type{
		"name": cty.String, "ids": cty.Set(cty.Number), "tags": cty.Map(cty.String), "any": cty.DynamicPseudoType,
		"filter": cty.Set(cty.Object(map[string]cty.Type{"name": cty.String, "values": cty.List(cty.String)})),
	}))
	return &Type{Root: func() *Field { return root }}
}

func TestSpecOfQuery(t *testing.T) {
	for query, want := range map[string]string{
		"":                   `{}`,
		"name=007&ids=1":     `{"ids":["1"],"name":"007"}`,
		"tags.a.b/c=1&name=": `{"name":"","tags":{"a.b/c":"1"}}`,
		"filter.name=n&filter.values=a&filter.values=b": `{"filter":[{"name":"n","values":["a","b"]}]}`,
		"name.a=1":      "has no attributes",
		"tags=1":        "after a dot",
		"name=a&name=b": "more than once",
	} {
		values, _ := url.ParseQuery(query)
		spec, err := queriedType().SpecOfQuery(values)
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && string(spec.AppendJSON(nil)) != want {
			t.Errorf("%s: want %s, got %v and %v", query, want, spec, err)
		}
	}
}

func TestAnyQueryIsRefusedOrGivesADocument(t *testing.T) {
	names := rapid.StringMatching(`((name|ids|tags|any|filter|values|other|)\.?){1,3}`)
	rapid.Check(t, func(t *rapid.T) {
		spec, err := queriedType().SpecOfQuery(rapid.MapOf(names, rapid.SliceOfN(rapid.String(), 1, 2)).Draw(t, "query"))
		if err != nil {
			return
		}
		if _, err := doc.Parse(spec.AppendJSON(nil), doc.JSON); err != nil { // which refuses a repeated key
			t.Fatalf("%s: %v", spec.AppendJSON(nil), err)
		}
	})
}
