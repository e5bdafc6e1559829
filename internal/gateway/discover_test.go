package gateway_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/testgateway"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// sharedBackend is a gateway at which acme and globex have the same credentials, and apart has others.
type sharedBackend struct {
	*testgateway.Gateway
	t *testing.T
}

// startShared serves every type, and those that the rules name by them. More is the rest of the config.
func startShared(t *testing.T, rules, more string) sharedBackend {
	g := sharedBackend{t: t, Gateway: testgateway.Start(t, `
version: 1
blueprints: {pair: {file: pair.yaml}}
providers:
  test:
    path: ${env.TEST_PROVIDER}
    credentials: {file: {path: "${ns}.json"}}
    config: {url: "${env.BACKEND}", token: "${secret.token}"}
    resources: {"*": {}, `+rules+"}\n"+more)}
	for namespace, token := range map[string]string{"acme": "shared-token", "globex": "shared-token", "apart": "own-token"} {
		g.giveSecret(namespace, `{"token": "`+token+`"}`)
	}
	return g
}

func (g sharedBackend) giveSecret(namespace, text string) {
	must(g.t, os.WriteFile(filepath.Join(g.Config.Dir, namespace+".json"), []byte(text), 0o600))
}

func (g sharedBackend) add(owner string, names ...string) {
	for _, name := range names {
		g.Backend.Put(backend.Object{Name: name, Owner: owner})
	}
}

func pathIn(namespace, path string) string { return "/v1/namespaces/" + namespace + "/" + path }

func (g sharedBackend) page(r testgateway.Reply) (page client.Page[client.Discovered]) {
	g.t.Helper()
	must(g.t, json.Unmarshal([]byte(r.Is(200).Body), &page))
	return page
}

// shows checks a last page, whose items are each written as "DISPLAY-NAME" or "DISPLAY-NAME=RECORD".
func (g sharedBackend) shows(r testgateway.Reply, want ...string) {
	g.t.Helper()
	page := g.page(r)
	var got []string
	for _, item := range page.Items {
		got = append(got, strings.TrimSuffix(item.DisplayName+"="+item.Record, "="))
	}
	if !slices.Equal(got, want) || page.Next != nil {
		g.t.Fatalf("want %q and no more, not %s", want, r.Body)
	}
}

func TestDiscoveryListsObjectsWithTheirRecords(t *testing.T) {
	t.Parallel()
	g := startShared(t, "test_listed: {as: thing}", "")
	g.Do("GET", "discover/thing", "").Is(200).Says(`{"items":[],"next":null}`)
	g.add("", "web")
	g.Do("GET", "discover/thing", "").Is(200).Says(`{"items":[{"identity":{"id":"obj-1","name":"web"},"display_name":"web","redacted":[]}],"next":null}`)

	g.Do("PUT", "resources/thing/made", `{"spec": {"name": "db"}}`).Is(201)
	g.Do("PUT", "stacks/s", `{"version": 1, "resources": {"part": {"$type": "thing", "name": "cache"}}}`).Is(201)
	g.shows(g.Do("GET", "discover/thing", ""), "cache=part", "db=thing/made", "web")
	g.Do("GET", "operations", "").Is(200).Has("/items/2/id", "")

	g.Do("PUT", "resources/test_named/made", `{"spec": {"name": "no-id"}}`).Is(201)
	g.shows(g.Do("GET", "discover/test_named", ""), "cache", "db", "no-id=test_named/made", "web")
}

func TestDiscoveryKnowsTheRecordOfAnObjectWithASharedID(t *testing.T) {
	t.Parallel()
	g := startShared(t, "test_listed: {unique_ids: false}", "")
	g.add("", "web", "db")
	g.Do("PUT", "resources/test_listed/a", `{"import_identity": {"id": "obj-1"}}`).Is(201)
	g.shows(g.Do("GET", "discover/test_listed", ""), "db", "web=test_listed/a")
	g.shows(g.Do("GET", pathIn("globex", "discover/test_listed"), ""), "db", "web")
}

func TestDiscoveryTakesAFilter(t *testing.T) {
	t.Parallel()
	g := startShared(t, "", "")
	g.add("", "web-1", "web-2", "db")
	const path = "discover/test_listed"
	g.shows(g.Do("POST", path, `{"spec": {"name": "web"}}`), "web-1", "web-2")
	g.shows(g.Do("POST", path, `{}`), "db", "web-1", "web-2")
	g.Do("POST", path, `{"spec": {"nme": "web"}}`).Is(422).Has("/errors/0/pointer", "/spec/nme").Says(`did you mean \"name\"`)
	g.Do("POST", path, `{"spec": {"name": ""}}`).Is(422).Has("/errors/0/pointer", "/spec/name").Says("the prefix is empty")
	g.Do("POST", path, `{"name": "web"}`).Is(400).Has("/errors/0/pointer", "/name")
	g.Do("GET", path, `{"spec": {"name": "web"}}`).Is(400)
	g.Do("GET", path+"?name=web", "").Is(400)
	g.Do("GET", "/v1/types/test_listed", "").Is(200).Has("/filter/properties/name/type", "string").Has("/identity/required/0", "id")
	g.Do("GET", "/v1/types/test_identity", "").Is(200).Hides(`"filter"`).Has("/identity/required/0", "id")
}

func TestDiscoveryLooksInOneRegion(t *testing.T) {
	t.Parallel()
	g := startShared(t, `test_listed: {attributes: {owner: {value: "${region}"}}}`, "    regions: [east, west]\n")
	g.add("east", "e")
	g.add("west", "w")
	const path = "discover/test_listed"
	g.shows(g.Do("GET", path, "").Has("/items/0/region", "east"), "e")
	g.Do("PUT", "resources/test_listed/w", `{"region": "west", "import_identity": {"id": "obj-2"}}`).Is(201)
	g.shows(g.Do("GET", path+"?region=west", "").Has("/items/0/region", "west"), "w=test_listed/w")
	g.shows(g.Do("POST", path, `{"region": "west"}`), "w=test_listed/w")
	g.Do("GET", path+"?region=north", "").Is(400).Says("east, west")
	g.Do("POST", path, `{"region": "north"}`).Is(422).Has("/errors/0/pointer", "/region")
	g.Do("POST", path+"?region=west", `{"region": "east"}`).Is(400)
}

func TestDiscoveryKnowsAnObjectThatEveryRegionReaches(t *testing.T) {
	t.Parallel()
	g := startShared(t, "", "    regions: [east, west]\n")
	g.Do("PUT", "resources/test_listed/a", `{"region": "east", "spec": {"name": "global"}}`).Is(201)
	g.shows(g.Do("GET", "discover/test_listed?region=west", ""), "global=test_listed/a")
	g.shows(g.Do("GET", pathIn("globex", "discover/test_listed?region=west"), ""))
}

func TestDiscoveryAndImportByIdentityNeedTheImportGrant(t *testing.T) {
	t.Parallel()
	g := startShared(t, "", fmt.Sprintf(`
auth:
  tokens: [{subject: writer, sha256: "%x"}, {subject: importer, sha256: "%x"}]
  grants:
    - {subjects: [writer], namespaces: [acme], types: ["*"], allow: [write]}
    - {subjects: [importer], namespaces: [acme], types: [test_listed], allow: [import]}
`, sha256.Sum256([]byte("writer")), sha256.Sum256([]byte("importer"))))
	g.add("", "web")
	as := func(who, method, path, body string) testgateway.Reply {
		return g.Do(method, path, body, "Authorization", "Bearer "+who)
	}
	as("writer", "GET", "discover/test_listed", "").Is(403).Says("no import grant")
	as("writer", "POST", "discover/test_listed", "{}").Is(403)
	as("writer", "PUT", "resources/test_listed/a", `{"import_identity": {"id": "obj-1"}}`).Is(403).Says("no import grant")
	as("importer", "GET", "discover/test_named", "").Is(403)
	as("importer", "GET", pathIn("globex", "discover/test_listed"), "").Is(403)
	as("importer", "GET", "discover/test_listed?reveal=true", "").Is(403)
	if requests := g.Backend.Ledger(); len(requests) > 0 {
		t.Errorf("the backend was asked: %v", requests)
	}
	g.shows(as("importer", "GET", "discover/test_listed", ""), "web")
}

func TestSomeTypesCannotBeListed(t *testing.T) {
	t.Parallel()
	g := startShared(t, `test_listed: {hidden: true}, test_named: {attributes: {name: {value: "${name}", hidden: true}}}`, "")
	for _, typeName := range []string{"test_object", "test_identity", "pair", "test_named"} {
		g.Do("GET", "discover/"+typeName, "").Is(422).Has("/code", "discovery_not_supported")
		g.Do("POST", "discover/"+typeName, "{}").Is(422).Has("/code", "discovery_not_supported")
	}
	g.Do("GET", "discover/test_listed", "").Is(404).Says("there is no resource type")
	g.Do("GET", "discover/nothing", "").Is(404).Says("there is no resource type")
}

func TestDiscoveryLeavesOutWhatAValueRuleForbids(t *testing.T) {
	t.Parallel()
	g := startShared(t, `test_listed: {attributes: {owner: {value: "${ns}"}}}`, "")
	want := []string{"a", "b", "c", "d", "e", "f"}
	g.add("acme", want...)
	pages := func() (bodies []string) {
		var got []string
		for query := "?limit=2"; query != ""; {
			r := g.Do("GET", "discover/test_listed"+query, "")
			page := g.page(r)
			bodies, query = append(bodies, r.Body), ""
			if page.Next != nil {
				query = "?limit=2&cursor=" + *page.Next
			}
			for _, item := range page.Items {
				got = append(got, item.DisplayName)
			}
		}
		slices.Sort(got)
		if len(bodies) != 3 || !slices.Equal(got, want) {
			t.Fatalf("got %q", bodies)
		}
		return bodies
	}
	alone := pages()
	for i := range 20 {
		g.add("globex", fmt.Sprint("theirs-", i))
	}
	g.add("", "nobodys")
	if beside := pages(); !slices.Equal(alone, beside) {
		t.Errorf("other tenants' objects change the pages from\n%q\nto\n%q", alone, beside)
	}
	for _, cursor := range []string{"zz", "YWJj", "!"} {
		g.Do("GET", "discover/test_listed?cursor="+cursor, "").Is(400)
	}
}

func TestDiscoveryLeavesOutWhatAnotherNamespaceHolds(t *testing.T) {
	t.Parallel()
	for _, typeName := range []string{"test_listed", "test_named"} {
		t.Run(typeName, func(t *testing.T) {
			t.Parallel()
			g := startShared(t, "", "")
			g.add("", "free")
			g.Do("PUT", pathIn("globex", "resources/"+typeName+"/their-record"), `{"spec": {"name": "theirs"}}`).Is(201)
			path := "discover/" + typeName
			g.shows(g.Do("GET", path, ""), "free")
			g.shows(g.Do("GET", pathIn("globex", path), ""), "free", "theirs="+typeName+"/their-record")
			// With other credentials, the same id is another backend's.
			g.shows(g.Do("GET", pathIn("apart", path), ""), "free", "theirs")

			g.Do("DELETE", pathIn("globex", "resources/"+typeName+"/their-record?forget=true"), "").Is(204)
			g.shows(g.Do("GET", path, ""), "free", "theirs")
		})
	}
}

func TestDiscoveryLeavesOutWhatAnUnreadableSecretMayShare(t *testing.T) {
	t.Parallel()
	g := startShared(t, "", "")
	g.add("", "free")
	g.Do("PUT", pathIn("globex", "resources/test_listed/a"), `{"spec": {"name": "theirs"}}`).Is(201)
	g.giveSecret("globex", "{broken")
	g.Restart()
	g.shows(g.Do("GET", "discover/test_listed", ""), "free")
}

func TestDiscoveryHonoursTheClaimOfACreateUnderWay(t *testing.T) {
	t.Parallel()
	g := startShared(t, `test_listed: {import_id: "name:${spec.name}"}`, "")
	stall := g.Backend.Inject(backend.Fault{Method: "POST", AfterCommit: true, Stall: true})
	created := g.Go("PUT", pathIn("globex", "resources/test_listed/new"), `{"spec": {"name": "theirs"}}`)
	<-stall.Arrived
	g.shows(g.Do("GET", "discover/test_listed", ""))
	g.shows(g.Do("GET", pathIn("globex", "discover/test_listed"), ""), "theirs=test_listed/new")
	stall.Release()
	created().Is(201)
}

func TestDiscoveryFindsTheNameThatAValueRuleDemands(t *testing.T) {
	t.Parallel()
	g := startShared(t, `test_listed: {attributes: {name: {value: "/${ns}/${name}.x"}}},
      test_named: {attributes: {name: {value: "${upper(name)}+${upper(ns)}"}}}`, "")
	g.add("", "/acme/web.x", "/acme/web-x", "/acme/Web.x", "/acme/a b.x", "/globex/web.x", "DB+ACME", "DB+GLOBEX")
	g.shows(g.Do("GET", "discover/test_named", "").Has("/items/0/name", "db"), "DB+ACME")
	g.shows(g.Do("GET", "discover/test_listed", "").Has("/items/0/name", "web"), "/acme/web.x")
	g.Do("PUT", "resources/test_listed/other", `{"import_identity": {"id": "obj-1"}}`).Is(404)
	g.Do("PUT", "resources/test_listed/web", `{"import_identity": {"id": "obj-1"}}`).Is(201)
	g.shows(g.Do("GET", "discover/test_listed", "").Has("/items/0/name", ""), "/acme/web.x=test_listed/web")
}

func TestDiscoveryShowsAHeldObjectWhoseNameCannotBeGuessed(t *testing.T) {
	t.Parallel()
	g := startShared(t, `test_listed: {attributes: {name: {value: "${substr(name, 0, 3)}"}}}`, "")
	g.Do("PUT", "resources/test_listed/website", `{"spec": {}}`).Is(201)
	g.shows(g.Do("GET", "discover/test_listed", ""), "web=test_listed/website")
}

func TestDiscoveryRedacts(t *testing.T) {
	t.Parallel()
	t.Run("a hidden attribute", func(t *testing.T) {
		g := startShared(t, `test_listed: {attributes: {name: {default: unused, hidden: true}}}`, "")
		g.add("", "internal-name")
		g.Do("GET", "discover/test_listed?reveal=true", "").Is(200).Says(`"identity":{"id":"obj-1"}`).Hides("internal-name")
		g.Do("POST", "discover/test_listed", `{"spec": {"name": "internal"}}`).Is(422).Says("is not an attribute")
		g.Do("PUT", "resources/test_listed/a", `{"import_identity": {"id": "obj-1", "name": "x"}}`).Is(422).Says("is not an attribute")
	})
	t.Run("a sensitive attribute", func(t *testing.T) {
		g := startShared(t, `test_listed: {attributes: {name: {default: "${spec.secret}"}}}`, "")
		g.add("", "hunter2-name")
		g.Do("GET", "discover/test_listed", "").Is(200).Has("/items/0/redacted/0", "/identity/name").Hides("hunter2")
		g.Do("GET", "discover/test_listed?reveal=true", "").Is(200).Has("/items/0/identity/name", "hunter2-name")
		g.Do("GET", "operations", "").Has("/items/0/kind", "reveal").Has("/items/0/target", "test_listed")
	})
	t.Run("a value from a sensitive reference", func(t *testing.T) {
		g := startShared(t, "", "")
		g.Do("PUT", "resources/test_nested/source", `{"spec": {"secret": "hunter2-name"}}`).Is(201)
		g.Do("PUT", "resources/test_listed/a", `{"spec": {}, "refs": {"/name": "test_nested/source.secret"}}`).Is(201)
		g.Do("GET", "discover/test_listed", "").Is(200).Has("/items/0/redacted/0", "/identity/name").Hides("hunter2")
	})
}

func TestAFailedDiscoveryNamesNoObject(t *testing.T) {
	t.Parallel()
	g := startShared(t, `test_listed: {attributes: {owner: {value: "${ns}"}}}`,
		"    errors: [{match: under maintenance, on: [list], code: unavailable, detail: come back later}]\n")
	g.add("acme", "ours")
	g.add("globex", "their-name")
	const path = "discover/test_listed"

	g.Backend.Inject(backend.Fault{Name: "their-name", Status: 503, Body: "their-name is down"})
	g.Do("GET", path, "").Is(503).Has("/retryable", "true").Hides("their-name").Hides("obj-2")
	g.Backend.Inject(backend.Fault{Name: "their-name", Status: 403})
	g.Backend.Inject(backend.Fault{Name: "their-name", Status: 500})
	g.shows(g.Do("GET", path, ""), "ours")
	g.shows(g.Do("GET", path, ""), "ours")

	g.Backend.Inject(backend.Fault{PathSuffix: "/search", Status: 429, Body: "shared-token"})
	g.Do("GET", path, "").Is(429).Hides("shared-token").Hides("127.0.0.1")
	g.Backend.Inject(backend.Fault{PathSuffix: "/search", Status: 500, Body: "under maintenance"})
	g.Do("GET", path, "").Is(503).Has("/detail", "come back later")
	missing := g.Backend.Inject(backend.Fault{PathSuffix: "/search", Status: 404, Every: true})
	g.Do("GET", path, "").Is(502)
	g.shows(g.Do("POST", path, `{"spec": {"name": "absent"}}`))
	missing.Release()

	g.Backend.Put(backend.Object{Name: "their-broken-one", Owner: "globex", Value: "unlistable"})
	g.Do("GET", path, "").Is(502).Has("/code", "provider_error").Hides("their-broken-one")
	if log := g.Log(); !strings.Contains(log, "cannot describe their-broken-one") || strings.Contains(log, "shared-token") {
		t.Error("the log lacks the provider's text, or has the secret")
	}
}
