package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/testgateway"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
	"github.com/tofugate/tofugate/store"
)

const ownedConfig = testgateway.Config + `      test_listed: {attributes: {owner: {value: "${ns}"}}}
`

// search asks for acme's test_listed, with a filter in YAML.
func (b bench) search(filter string, limit int) engine.Search {
	b.t.Helper()
	listing, err := b.Catalog.Resource("test_listed").Listing()
	b.must(err)
	tree, err := doc.Parse([]byte(filter), doc.YAML)
	b.must(err)
	q := engine.Search{Listing: listing, Namespace: "acme", Limit: limit, HurryAt: time.Now().Add(time.Hour)}
	q.Filter, err = listing.Filter.Decode(tree, false)
	b.must(err)
	return q
}

// discoverAll follows a search to its end, and returns the display names and the number of pages.
func (b bench) discoverAll(q engine.Search) (names []string, pages int) {
	b.t.Helper()
	for more := true; more; pages++ {
		var page []engine.Discovered
		var err error
		page, more, err = b.engine.Discover(b.t.Context(), q)
		b.must(err)
		if len(page) == 0 {
			b.t.Fatal("a page is empty")
		}
		for _, found := range page {
			names, q.After = append(names, found.DisplayName), found.Position
		}
	}
	slices.Sort(names)
	return names, pages
}

// fill gives the backend objects, of which acme owns one in every few. It returns their names.
func (b bench) fill(objects, few int) (ours []string) {
	for i := range objects {
		o := backend.Object{Name: fmt.Sprintf("o%04d", i), Owner: "globex"}
		if i%few == 0 {
			o.Owner, ours = "acme", append(ours, o.Name)
		}
		b.Backend.Put(o)
	}
	return ours
}

func TestADiscoveryListsAgainForWhatItCouldNotKeep(t *testing.T) {
	t.Parallel()
	b := newBench(t, ownedConfig)
	want := b.fill(2300, 10)
	if got, pages := b.discoverAll(b.search(`{}`, 1000)); pages != 1 || !slices.Equal(got, want) {
		t.Errorf("got %d of %d objects, in %d pages", len(got), len(want), pages)
	}
	lists := slices.DeleteFunc(b.Backend.Ledger(), func(r backend.Request) bool { return r.Path != "/search" })
	if len(lists) != 2 {
		t.Errorf("the provider listed %d times", len(lists))
	}
}

func TestADiscoveryInAHurryGivesShortPagesAndLosesNothing(t *testing.T) {
	t.Parallel()
	b := newBench(t, ownedConfig)
	want := b.fill(60, 2)
	q := b.search(`{}`, 100)
	q.HurryAt = time.Time{}
	if got, pages := b.discoverAll(q); pages < 2 || !slices.Equal(got, want) {
		t.Errorf("got %q in %d pages", got, pages)
	}
}

func TestAnEndlessListEndsInATimeout(t *testing.T) {
	t.Parallel()
	b := newBench(t, ownedConfig)
	b.fill(1, 1)
	b.discoverAll(b.search(`{}`, 1)) // so that the process is running
	endless := b.search(`{endless: true}`, 1)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	if page, _, err := b.engine.Discover(ctx, endless); !problem.Is(err, problem.Timeout) {
		t.Errorf("got %v, %v", page, err)
	}
}

// Neither plan can see the other's record, so only their claims keep them apart.
func TestImportsByIDAndByIdentityCannotBothWin(t *testing.T) {
	t.Parallel()
	b := newBench(t, `{version: 1, providers: {test: {path: "${env.TEST_PROVIDER}", config: {url: "${env.BACKEND}"}, resources: {"*": {}}}}}`)
	b.Backend.Put(backend.Object{Name: "web"})
	for typeName, names := range map[string][2]string{"test_listed": {"name:web", `{"id":"obj-1"}`}, "test_named": {"web", `{"name":"web"}`}} {
		plan := func(name string, d engine.Desired) *engine.Change {
			d.Type, d.Key, d.Derive = b.Catalog.Resource(typeName), store.Key{Namespace: "acme", Type: typeName, Name: name}, true
			c, err := b.engine.Plan(t.Context(), nil, &d)
			b.must(err)
			return c
		}
		byID, byIdentity := plan("a", engine.Desired{ImportID: names[0]}), plan("b", engine.Desired{ImportIdentity: json.RawMessage(names[1])})
		if !byIdentity.Imports || byIdentity.ImportID != names[1] {
			t.Errorf("%s: got %+v", typeName, byIdentity)
		}
		b.must(b.apply(byID))
		if err := b.apply(byIdentity); !problem.Is(err, problem.AlreadyExists) {
			t.Errorf("%s: the second import gives %v", typeName, err)
		}
	}
}
