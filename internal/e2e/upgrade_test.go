package e2e

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// What a release stored must open, whole, in every later one. If this test fails, mend the code and
// leave the fixture alone: it stands for the stores that users have.
func TestStoresOfEarlierReleases(t *testing.T) {
	t.Parallel()
	fixtures, err := filepath.Glob(filepath.Join(releasesDir, "*", "*", "store.sql"))
	must(t, err)
	if len(fixtures) == 0 {
		t.Fatalf("there is no fixture in %s", releasesDir)
	}
	for _, dump := range fixtures {
		dir := filepath.Dir(dump)
		t.Run(strings.TrimPrefix(dir, releasesDir+"/"), func(t *testing.T) {
			t.Parallel()
			carryOnFrom(t, dir, binary(t))
		})
	}
}

// carryOnFrom has a program open a fixture, and work with its records until none is left. Whatever
// is compared with the release's answers comes before anything is written.
func carryOnFrom(t *testing.T, dir, program string) {
	u := openFixture(t, dir, program, func(*site) {})
	u.requireSameReads()
	u.requireSettled()
	u.requireReplays()
	u.requireClaimsAndEdges()
	u.requireCounts()

	u.retryUnfinished()
	u.applyPlans()
	u.runFleet()
	u.readRetiredType()
	u.mendObjects()
	u.mendStacks()
	u.updateEverything()
	u.deleteEverything()
}

// upgrade is a gateway on a copy of a fixture.
type upgrade struct {
	*client
	program    string
	gateway    *gateway
	backend    *backend.Backend
	transcript transcript
	// failFetch lets the fleet's first pass go on, which waits for its repository until then.
	failFetch func()
}

// openFixture serves a copy of a fixture, once prepare has had its way with it.
func openFixture(t *testing.T, dir, program string, prepare func(*site)) *upgrade {
	u := &upgrade{program: program}
	must(t, json.Unmarshal([]byte(readText(t, dir, "transcript.json")), &u.transcript))
	u.backend = u.transcript.newBackend(t)

	failing := make(chan struct{})
	u.failFetch = sync.OnceFunc(func() { close(failing) })
	repository := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		<-failing
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(repository.Close)
	t.Cleanup(u.failFetch)

	env := []string{"BACKEND_URL=" + u.backend.URL, "FLEET_REPO=" + repository.URL, fixtureRetention()}
	s := &site{t: t, dir: t.TempDir(), env: env}
	s.config = filepath.Join(s.dir, "tofugate.yaml")
	must(t, os.CopyFS(s.dir, os.DirFS(dir)))
	must(t, os.CopyFS(filepath.Join(s.dir, ".tofugate", "spool"), os.DirFS(filepath.Join(dir, "spool"))))
	s.configure(strings.Replace(readText(t, s.config), "  lease: 3s\n", "", 1)) // which a busy machine cannot keep
	if dump := readText(t, dir, "store.sql"); filepath.Base(dir) == "postgres" {
		s.env = append(s.env, "STORE_URL="+restorePostgres(t, dump))
	} else {
		restoreSQLite(t, s, dump)
	}
	prepare(s)
	u.gateway = s.serveWith(program)
	u.client = u.gateway.as(fixtureToken)
	return u
}

// serveWith is serve for any build of tofugate.
func (s *site) serveWith(program string) *gateway {
	s.t.Helper()
	cmd := s.command("serve", "--config", s.config, "--listen", "127.0.0.1:0")
	cmd.Path = program
	return s.startCommand(cmd, nil)
}

func (u *upgrade) config() string { return readText(u.t, u.gateway.site.config) }

func (u *upgrade) restartWith(config string) {
	s := u.gateway.site
	u.gateway.stop()
	s.configure(config)
	u.gateway = s.serveWith(u.program)
	u.client = u.gateway.as(fixtureToken)
}

func (u *upgrade) requireSameReads() {
	for _, read := range u.transcript.Reads {
		requireSameAnswer(read, read.Request.send(u.client))
	}
}

// requireSettled waits for recovery and the spool, which must not make anything. A blueprint's
// rollback destroys what its create made, and spares what it adopted.
func (u *upgrade) requireSettled() {
	for _, write := range u.transcript.Unfinished {
		eventually(u.t, write.Operation+" ends", func() bool { return u.get(write.Operation).is(200).text("/status") != "running" })
		u.get(write.Operation).has("/status", write.Ends)
	}
	eventually(u.t, "the spool is empty", func() bool { return u.gateway.site.spooled() == 0 })
	u.requireWrites(0, "deleted annexed.wing")
	u.get("cut/resources/annex/annexed").fails(404, "not_found")
	for _, name := range []string{"spooled", "created", "updated"} {
		u.get("cut/resources/object/"+name).has("/status", "ready").has("/id", u.idOf(name)).has("/state/value", oldValue)
	}
	u.get("cut/resources/object/replaced").has("/status", "missing")
	u.get("cut/stacks/chain/resources/b").has("/status", "ready").has("/id", u.idOf("chain.b"))
	u.get("cut/stacks/spooled/resources/a").has("/status", "ready").has("/id", u.idOf("spooled.a"))
}

func (u *upgrade) requireReplays() {
	since := len(u.backend.Ledger())
	for _, write := range u.transcript.Writes {
		answer := write.Request.send(u.client)
		requireSameAnswer(write, answer)
		// A problem has no such header, but names the first request's operation.
		if write.Status < 300 && answer.header.Get("Idempotent-Replayed") != "true" {
			u.t.Errorf("this was not a replay: %s", answer)
		}
		another := write.Request
		another.Headers = append(slices.Clone(another.Headers), `If-Match: "never-sent"`)
		another.send(u.client).fails(422, "idempotency_mismatch")
	}
	u.requireWrites(since)
}

func (u *upgrade) requireClaimsAndEdges() {
	since := len(u.backend.Ledger())
	const other = "solo/resources/object/other"
	u.put(other, objectBody("target", "", false)).fails(409, "already_exists").says("must be unique", "object/target")
	u.put("many/resources/object/other", objectBody("full.base", "", false)).fails(409, "already_exists").says("must be unique")
	u.put(other, `{"import_id": `+quote(u.idOf("imported"))+`}`).fails(409, "already_exists").says("object/imported")
	// Only a claim can refuse these two: the one has no object, and the other is in another region.
	u.put(other, objectBody("other", "", false, `"owner": "missing"`)).fails(409, "already_exists").says("object/missing")
	u.put("solo/resources/identity/other", `{"import_id": "badge", "region": "eu"}`).fails(409, "already_exists").says("identity/badge")

	u.delete("solo/resources/object/target").fails(409, "in_use").says("referrer")
	u.delete("many/stacks/guarded").is(409).says("prevent_destroy")
	u.requireWrites(since)
}

// requireCounts holds that the data sources of a stack are not taken for objects.
func (u *upgrade) requireCounts() {
	objects, data := 0, 0
	for _, stack := range stackPaths(u.client, "many") {
		for _, mode := range u.get(stack+"/resources").each("/items", "/mode") {
			if mode == "data" {
				data++
			} else {
				objects++
			}
		}
	}
	if data == 0 {
		u.t.Fatal("the fixture has no data source")
	}
	eventually(u.t, "only objects are counted", func() bool {
		counted := 0
		for _, count := range u.get("many").is(200).at("/counts").Fields {
			n, err := strconv.Atoi(count.Value.Text)
			must(u.t, err)
			counted += n
		}
		return counted == objects
	})
}

func (u *upgrade) retryUnfinished() {
	since := len(u.backend.Ledger())
	for _, write := range u.transcript.Unfinished {
		write.Request.send(u.client).is(write.Retry)
	}
	u.requireWrites(since, "created annexed.wing", "created chain.c", "created pending", "created replacement", "created retryable", "created unsent")
	u.get("cut/resources/object?status=unknown").lists("/items", "/name")
}

func (u *upgrade) applyPlans() {
	since := len(u.backend.Ledger())
	for _, plan := range u.transcript.Plans {
		u.post(plan+"/apply", "").has("/status", "ready")
	}
	u.requireWrites(since,
		"created changed.created", "created changed.replaced", "deleted changed.deleted", "deleted changed.replaced", "updated changed.updated",
		"created new.api", "created new.base", "created new.child", "created new.eu")
	u.get("plans/stacks/changed/resources/updated").has("/state/tags/version", "1.10")
	u.get("plans/stacks/changed/resources/there").has("/id", u.idOf("changed.moved"))
	u.get("plans/stacks/new?reveal=true").has("/outputs/password", "a-password")
}

// runFleet has the fleet repair drift with no repository, and so from the commit in the store.
func (u *upgrade) runFleet() {
	revision := u.get("/v1/fleets/baseline").text("/revision_applied")
	u.failFetch()
	u.post("/v1/fleets/baseline/sync", "").is(200).has("/revision_applied", revision).has("/namespaces/0/outcome", "converged")

	since := len(u.backend.Ledger())
	u.backend.Put(backend.Object{ID: u.idOf("fleet.kept"), Name: "fleet.kept", Value: "meddled"})
	u.post("/v1/fleets/baseline/sync", "").is(200).has("/namespaces/0/outcome", "changed")
	u.requireWrites(since, "updated fleet.kept")
	u.get("fleet/stacks/baseline/resources/kept").has("/state/value", "gold")
}

// readRetiredType reads a record while its type is not served. Only the record itself then says
// which of its values are sensitive, and which came from the credentials.
func (u *upgrade) readRetiredType() {
	config := u.config()
	typeAndItsRules := regexp.MustCompile(`(?m)^ {6}test_nested:\n( {8}.*\n)*`)
	u.restartWith(typeAndItsRules.ReplaceAllString(config, ""))
	const path = "solo/resources/nested/defaulted"
	u.patch(path, "{}").fails(409, "not_served")
	u.get(path).is(200).has("/state/value", oldValue).hides("a-nested-secret", "a-credential")
	u.get(path + "?reveal=true").is(200).says("a-nested-secret").hides("a-credential")
	u.restartWith(config)
}

// mendObjects makes every resource ready, each in the way that its status calls for.
func (u *upgrade) mendObjects() {
	since := len(u.backend.Ledger())
	const objects = "solo/resources/object/"
	u.get(objects+"drifted?refresh=true").has("/drift", []string{"/state/value"})
	for _, name := range []string{"drifted", "tainted", "missing"} {
		u.patch(objects+name, "{}").is(200).has("/status", "ready")
	}
	u.put(objects+"unknown", `{"import_id": `+quote(u.idOf("unknown"))+`}`).has("/status", "ready")
	u.put("parts/resources/pair/halfway", `{"spec": {"value": "old-value"}}`).is(200).has("/status", "ready")
	u.requireWrites(since, "updated drifted", "deleted tainted", "created tainted", "confirmed tainted", "created missing", "updated halfway.top-a")
}

// mendStacks finishes the failed applies, and revives the dormant member.
func (u *upgrade) mendStacks() {
	since := len(u.backend.Ledger())
	for _, stack := range []string{"many/stacks/failed", "many/stacks/deposed", "many/stacks/canceled"} {
		u.put(stack, u.get(stack+"/document").is(200).body).is(200).has("/status", "ready")
	}
	u.put("many/stacks/dormant", stackOf(oldObjectAt("awake", "dormant.awake"), oldObjectAt("asleep", "dormant.asleep"))).is(200)
	u.requireWrites(since, "created failed.b", "deleted deposed.first", "created canceled.b")
}

// updateEverything changes oldValue to newValue in each record. No request allows a replacement, and
// those for resources leave their sensitive values out, which must be kept.
func (u *upgrade) updateEverything() {
	want := u.backend.Objects()
	for i := range want {
		want[i].Value = strings.ReplaceAll(want[i].Value, oldValue, newValue)
		want[i].SecretWO = "" // the backend forgets it at an update that does not send it
	}
	edit := strings.NewReplacer(oldValue, newValue, `"prevent_destroy":true`, `"prevent_destroy":false`)
	for _, ns := range u.namespaces() {
		for _, path := range resourcePaths(u.client, ns) {
			before := u.get(path).has("/spec/value", oldValue)
			after := u.with("If-Match: "+before.header.Get("ETag")).patch(path, `{"spec": {"value": "new-value"}}`)
			after.is(200).has("/status", "ready").has("/spec/value", newValue).has("/id", literal(string(before.at("/id").AppendJSON(nil))))
			after.hides("a-secret", "a-password", "a-nested-secret", "a-credential")
		}
		for _, path := range stackPaths(u.client, ns) {
			if ns != "fleet" {
				document := u.get(path + "/document?reveal=true").is(200).body
				u.put(path, edit.Replace(document)).is(200).has("/status", "ready").hides("a-password")
			}
		}
	}
	if diff := cmp.Diff(want, u.backend.Objects()); diff != "" {
		u.t.Fatalf("the backend differs after the updates (-want +got):\n%s", diff)
	}
}

// deleteEverything first restarts the gateway without the fleet, whose stack nobody else may delete.
func (u *upgrade) deleteEverything() {
	config, _, _ := strings.Cut(u.config(), "\nfleets:")
	u.restartWith(config)

	u.delete("solo/resources/object/referrer").is(204) // before its target
	for _, ns := range u.namespaces() {
		for _, path := range slices.Concat(stackPaths(u.client, ns), resourcePaths(u.client, ns)) {
			u.delete(path).is(204)
		}
	}
	if objects := u.backend.Objects(); len(objects) > 0 {
		u.t.Fatalf("the backend still has %+v", objects)
	}
	// A claim that the release stored is gone with its record.
	u.put("solo/resources/object/other?dry_run=true", objectBody("target", "", false, `"owner": "missing"`)).is(200)
}

func (u *upgrade) namespaces() []string {
	return u.get("/v1/namespaces").is(200).each("/items", "/name")
}

func (u *upgrade) idOf(name string) string {
	u.t.Helper()
	return onlyIDNamed(u.t, u.backend, name)
}

// requireWrites checks what the backend has done from an entry of its ledger on, apart from reading.
// Each is "EFFECT NAME", in any order.
func (u *upgrade) requireWrites(since int, want ...string) {
	u.t.Helper()
	var got []string
	for _, request := range u.backend.Ledger()[since:] {
		if request.Effect != backend.None && request.Effect != backend.Read {
			got = append(got, string(request.Effect)+" "+request.Name)
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		u.t.Fatalf("want the backend to have done %q, not %q", want, got)
	}
}

func resourcePaths(c *client, ns string) (paths []string) {
	c.t.Helper()
	list := c.get(ns+"/resources").is(200).has("/next", nil)
	names := list.each("/items", "/name")
	for i, typeName := range list.each("/items", "/type") {
		paths = append(paths, ns+"/resources/"+typeName+"/"+names[i])
	}
	return paths
}

func stackPaths(c *client, ns string) (paths []string) {
	c.t.Helper()
	for _, name := range c.get(ns+"/stacks").is(200).has("/next", nil).each("/items", "/name") {
		paths = append(paths, ns+"/stacks/"+name)
	}
	return paths
}

// requireSameAnswer holds an answer to the one that a release gave. It may only have more fields.
func requireSameAnswer(want exchange, answer *reply) {
	t := answer.t
	t.Helper()
	got := exchangeOf(want.Request, answer.is(want.Status))
	if got.ETag != want.ETag || got.Location != want.Location {
		t.Errorf("want the ETag %q and the Location %q, not %q and %q, from %s", want.ETag, want.Location, got.ETag, got.Location, answer)
	}
	wantBody, gotBody := decodeAnswer(t, want.Answer), decodeAnswer(t, got.Answer)
	dropAddedFields(wantBody, gotBody)
	if diff := cmp.Diff(wantBody, gotBody); diff != "" {
		t.Errorf("%s %s differs (-release +now):\n%s", want.Request.Method, want.Request.Path, diff)
	}
}

// decodeAnswer keeps each number's text. An empty body is nil.
func decodeAnswer(t testing.TB, body []byte) (value any) {
	t.Helper()
	if len(body) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.UseNumber()
		must(t, decoder.Decode(&value))
	}
	return value
}

// callersData are the fields that hold a caller's values. One more key in them is not an addition
// to the API, and may be a secret that is no longer hidden.
var callersData = []string{"spec", "state", "labels", "refs", "inputs", "values", "resources", "outputs", "before", "after"}

// dropAddedFields takes out of got the fields of the API that want does not have.
func dropAddedFields(want, got any) {
	switch got := got.(type) {
	case map[string]any:
		fields, _ := want.(map[string]any)
		for name, value := range got {
			if wanted, known := fields[name]; !known {
				delete(got, name)
			} else if !slices.Contains(callersData, name) {
				dropAddedFields(wanted, value)
			}
		}
	case []any:
		items, _ := want.([]any)
		for i := range min(len(items), len(got)) {
			dropAddedFields(items[i], got[i])
		}
	}
}
