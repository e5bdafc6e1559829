package e2e

import (
	"encoding/json"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	goclient "github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// discoveryRig is a gateway at which each test has a namespace, and owns the objects that name it.
type discoveryRig struct {
	*gateway
	t         *testing.T
	backend   *backend.Backend
	namespace string
}

func TestDiscoverCommand(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, `
providers:
  test:
    path: ${env.TEST_PROVIDER}
    config: {url: "${env.BACKEND}"}
    regions: [east, west]
    resources:
      test_object: {}
      test_listed: {as: thing, attributes: {owner: {value: "${ns}"}}, unique: [{attribute: value, within: [ns]}]}
      test_named: {as: fixed, attributes: {name: {value: "${ns}/${name}"}}}
`, "BACKEND="+b.URL)
	for namespace, test := range map[string]func(discoveryRig){
		"table": discoveryRig.table, "import": discoveryRig.imports, "failure": discoveryRig.failure,
		"demanded": discoveryRig.demandedName, "client": discoveryRig.goClient,
	} {
		t.Run(namespace, func(t *testing.T) { test(discoveryRig{g, t, b, namespace}) })
	}
}

func (r discoveryRig) add(id, name, value string) {
	r.backend.Put(backend.Object{ID: r.namespace + "-" + id, Name: name, Value: value, Owner: r.namespace})
}

// discover runs the command, and checks its exit code.
func (r discoveryRig) discover(code int, args ...string) (stdout, stderr string) {
	r.t.Helper()
	var out, failures strings.Builder
	cmd := r.site.command(append([]string{"discover", "--url", r.url, "-n", r.namespace}, args...)...)
	cmd.Stdout, cmd.Stderr = &out, &failures
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		must(r.t, err)
	}
	if got := cmd.ProcessState.ExitCode(); got != code {
		r.t.Fatalf("%q: the exit code is %d, after:\n%s%s", args, got, &out, &failures)
	}
	return out.String(), failures.String()
}

func (r discoveryRig) prints(want string, args ...string) {
	r.t.Helper()
	if got, _ := r.discover(0, args...); got != want[1:] {
		r.t.Errorf("%q (-want +got):\n%s", args, cmp.Diff(want[1:], got))
	}
}

func (r discoveryRig) refuses(want string, args ...string) {
	r.t.Helper()
	if _, got := r.discover(1, args...); !strings.Contains(got, want) {
		r.t.Errorf("%q: want %q in %q", args, want, got)
	}
}

func (r discoveryRig) resources() *reply { return r.in(r.t).get(r.namespace + "/resources").is(200) }

func (r discoveryRig) table() {
	r.prints("\nNo thing was found.\n", "thing")
	r.prints("\n[]\n", "thing", "--json")
	r.add("1", "web", "")
	r.add("2", "db\x1b[2J", "")
	r.in(r.t).put("table/resources/thing/site", `{"import_id": "table-1"}`).is(201)
	r.prints(`
DISPLAY NAME  RECORD      IDENTITY
db\x1b[2J     -           {"id":"table-2","name":"db\u001b[2J"}
web           thing/site  {"id":"table-1","name":"web"}
`, "thing")
	r.prints(`
[
  {
    "identity": {
      "id": "table-1",
      "name": "web"
    },
    "display_name": "web",
    "region": "east",
    "record": "thing/site",
    "redacted": []
  }
]
`, "thing", "--json", "--filter", "name: w")
	r.refuses("discovery_not_supported", "test_object")
	r.refuses(`did you mean "name"`, "thing", "--filter", `{"nam": "w"}`)
	r.refuses("--filter must be an object", "thing", "--filter", "name=w")
	r.refuses("--dry-run needs --import", "thing", "--dry-run")
}

func (r discoveryRig) imports() {
	c := r.in(r.t)
	r.add("1", "Web Site", "")
	r.add("2", "web.site", "")
	r.add("3", "db", "")
	c.put("import/resources/thing/db", `{"spec": {"name": "made"}}`).is(201)
	r.backend.Inject(backend.Fault{Method: "POST", Name: "lost", Reset: true})
	c.put("import/resources/thing/db-2", `{"spec": {"name": "lost"}}`)
	c.get("import/resources/thing/db-2").has("/status", "unknown")

	before := r.resources()
	r.prints(`
Would import Web Site as thing/web-site
Would import db as thing/db-3
Skipped made, which thing/db holds
Would import web.site as thing/web-site-2
3 to import, 1 held already, 0 failed.
`, "thing", "--import", "--dry-run")
	r.resources().says(before.body)

	r.prints(`
Imported Web Site as thing/web-site
Imported db as thing/db-3
Skipped made, which thing/db holds
Imported web.site as thing/web-site-2
3 imported, 1 held already, 0 failed.
`, "thing", "--import")
	after := r.resources().has("/items/0/state/name", "made").has("/items/1/status", "unknown").has("/items/2/id", "import-3")

	if out, _ := r.discover(0, "thing", "--import"); !strings.HasSuffix(out, "\n0 imported, 4 held already, 0 failed.\n") {
		r.t.Errorf("the second run printed:\n%s", out)
	}
	r.resources().says(after.body)
}

func (r discoveryRig) failure() {
	r.add("1", "a", "taken")
	r.add("2", "b", "taken")
	r.add("3", "c", "free")
	out, failures := r.discover(1, "thing", "--import", "--json", "--region", "west")
	var results []struct {
		Name, Result string
		Error        struct{ Code string }
	}
	must(r.t, json.Unmarshal([]byte(out), &results))
	var got []string
	for _, result := range results {
		got = append(got, strings.TrimSpace(result.Name+" "+result.Result+" "+result.Error.Code))
	}
	if !slices.Equal(got, []string{"a imported", "b failed already_exists", "c imported"}) || !strings.HasPrefix(failures, "Failed to import b: ") {
		r.t.Errorf("got %q, and %q", got, failures)
	}
	r.resources().has("/items/1/name", "c").has("/items/1/region", "west").lacks("/items/2")
}

func (r discoveryRig) demandedName() {
	r.add("1", "demanded/web", "")
	r.prints("\nImported demanded/web as fixed/web\n1 imported, 0 held already, 0 failed.\n", "fixed", "--import")
}

func (r discoveryRig) goClient() {
	for _, name := range []string{"web-1", "web-2", "web-3", "db"} {
		r.add(name, name, "")
	}
	c := &goclient.Client{URL: r.url}
	var names []string
	for object, err := range c.Discover(r.t.Context(), r.namespace, "thing", map[string]string{"name": "web"}, goclient.Where("limit", "1")) {
		must(r.t, err)
		imported, err := c.Put(r.t.Context(), r.namespace, "thing", object.DisplayName, goclient.Desired{ImportIdentity: object.Identity})
		must(r.t, err)
		names = append(names, imported.Name)
	}
	slices.Sort(names)
	if !slices.Equal(names, []string{"web-1", "web-2", "web-3"}) {
		r.t.Errorf("got %q", names)
	}
	// These are held against the OpenAPI document, as every answer to this client is.
	r.in(r.t).get("client/discover/thing?limit=1&region=east&reveal=true").is(200)
	r.in(r.t).post("client/discover/thing?limit=1", `{"spec": {"name": "web"}}`).is(200).says(`"record"`)
	r.in(r.t).get("/v1/types/thing").is(200).has("/identity/required/0", "id")
}
