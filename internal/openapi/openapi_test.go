package openapi

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
)

// blueprints are the types that need no provider. Each has the same ports in and out.
func blueprints(t rapid.TB, names []string, ports ...catalog.Port) *catalog.Catalog {
	c, err := catalog.Loader{}.Load(context.Background(), &config.Config{})
	for i := 0; i < len(names) && err == nil; i++ {
		c, err = c.WithBlueprint(names[i], catalog.Blueprint{Inputs: ports, Outputs: ports})
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// parsed fails on a key that is there twice.
func parsed(t rapid.TB, d *Document) *doc.Node {
	text, err := d.Text(JSON, nil)
	if err != nil {
		t.Fatal(err)
	}
	var whole bytes.Buffer
	if _, err := text.WriteTo(&whole); err != nil || whole.Len() != text.Len() {
		t.Fatalf("it wrote %d bytes of %d: %v", whole.Len(), text.Len(), err)
	}
	n, err := doc.Parse(whole.Bytes(), doc.JSON)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestATypeIsDescribedOnceAndOnlyWhenAskedFor(t *testing.T) {
	c := blueprints(t, []string{"a", "b", "c"})
	reads := map[string]*atomic.Int64{}
	for _, served := range c.Resources() {
		root, count := served.Root(), new(atomic.Int64)
		served.Root, reads[served.As] = func() *catalog.Field { count.Add(1); return root }, count
	}
	d := New(c, "")
	ask := func(names ...string) {
		if _, err := d.Text(JSON, names); err != nil {
			t.Error(err)
		}
	}
	ask("a")
	once := reads["a"].Load()
	if once == 0 || reads["b"].Load() != 0 {
		t.Fatalf("asking for a read it %d times, and b %d times", once, reads["b"].Load())
	}
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() { ask("b", "a"); ask("c", "b"); ask() })
	}
	callers.Wait()
	for name, count := range reads {
		if count.Load() != once {
			t.Errorf("%s was read %d times, where describing it once takes %d", name, count.Load(), once)
		}
	}
}

func TestNamesAreUniqueAndReferencesResolve(t *testing.T) {
	words := rapid.SampledFrom([]string{"a", "2", "a2", "resource", "spec", "state", "patch", "saved", "page", "type"})
	name := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(words, 1, 3).Draw(t, "words"), rapid.SampledFrom([]string{"_", "-", ""}).Draw(t, "joint"))
	})
	rapid.Check(t, func(t *rapid.T) {
		var ports []catalog.Port
		for _, port := range rapid.SliceOfNDistinct(name, 1, 4, rapid.ID).Draw(t, "ports") {
			ports = append(ports, catalog.Port{Name: port, Type: cty.Object(map[string]cty.Type{port: cty.String})})
		}
		root := parsed(t, New(blueprints(t, rapid.SliceOfNDistinct(name, 1, 5, rapid.ID).Draw(t, "types"), ports...), ""))
		seen := map[string]bool{}
		unique := func(name string) {
			if seen[strings.ToLower(name)] {
				t.Fatalf("%s is used twice", name)
			}
			seen[strings.ToLower(name)] = true
		}
		for _, schema := range root.At("/components/schemas").Fields {
			unique(schema.Key)
		}
		for queue := []*doc.Node{root}; len(queue) > 0; queue = queue[1:] {
			queue = append(queue, queue[0].Items...)
			for _, entry := range queue[0].Fields {
				if queue = append(queue, entry.Value); entry.Key == "operationId" {
					unique(entry.Value.Text)
				} else if entry.Key == "$ref" && (entry.Value.Text[0] != '#' || root.At(entry.Value.Text[1:]) == nil) {
					t.Fatalf("%s leads nowhere", entry.Value.Text)
				}
			}
		}
	})
}

func TestYAMLKeepsAnyText(t *testing.T) {
	awkward := rapid.SampledFrom([]string{"null", "~", "true", "1e3", ".5", "a: b", "- a", "# a", " a ", "a\n\n b", strings.Repeat("a  b ", 40)})
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(awkward, rapid.String()).Draw(t, "text")
		want := doc.NewMap().Add("a", doc.NewMap().Add("b", doc.NewMap().Add(text, doc.Texts(text))))
		got, err := doc.Parse(append([]byte("a:\n  b:\n"), YAML.entries(want.At("/a/b"), 2)...), doc.YAML)
		if err != nil || !doc.Equal(got, want) {
			t.Fatalf("got %s, %v", got.AppendJSON(nil), err)
		}
	})
}

func TestATypesOwnNamesDoNotCollide(t *testing.T) {
	schemas := parsed(t, New(blueprints(t, []string{"patch_patch"}), "")).At("/components/schemas")
	if schemas.Get("PatchPatch2Patch") == nil || schemas.Get("PatchPatchPatch") != nil {
		t.Error("patch_patch has a schema that is named as its PATCH operation is")
	}
}
