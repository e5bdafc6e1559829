package e2e

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

var (
	releaseBinary = flag.String("release.binary", "", "the absolute path of a release's binary, for TestRecordRelease")
	releaseName   = flag.String("release.name", "", "the new directory under "+releasesDir+", for TestRecordRelease")
)

// fixtureConfig takes the caller's token hash, and more settings for the store. The fleet comes last,
// so that it can be cut off.
//
// The import_id rule applies only to an object with an owner. The provider "local" has no settings,
// so the claims that are made from those stay the same when the backend gets another port.
const fixtureConfig = `version: 1
auth:
  tokens: [{subject: alice, sha256: "%x"}]
  grants: [{subjects: [alice], namespaces: ["*"], types: ["*"], allow: [read, write, import, reveal, admin]}]
store:
  key_file: state.key
  retention: ${env.RETENTION}
%sproviders:
  test:
    source: example.com/tofugate/test
    path: ${env.TEST_PROVIDER}
    config: {url: "${env.BACKEND_URL}"}
    resources:
      test_object:
        as: object
        import_id: "name:${spec.owner}"
        serialize_by: "${spec.name}"
        unique: [{attribute: name, within: [ns]}]
    data: {test_object: {as: object}}
  local:
    path: ${env.TEST_PROVIDER}
    regions: [eu, us]
    credentials: {exec: {command: [echo, '{"pin": "a-credential"}']}}
    resources:
      test_identity: {as: identity}
      test_nested:
        as: nested
        destroy_loses_data: true
        attributes: {key: {default: "${spec.value}"}, secret: {value: "${secret.pin}"}}
blueprints:
  pair: {file: blueprints/pair.yaml}
  annex: {file: blueprints/annex.yaml}
fleets:
  baseline: {repo: "${env.FLEET_REPO}", mode: enforce, interval: 1h, namespaces: [fleet]}
`

const pairBlueprint = `version: 1
inputs:
  value: {type: string}
  suffix: {type: string, default: a}
  password: {type: string, sensitive: true, default: none}
resources:
  base: {$type: object, name: "${name}.base", owner: "${name}.base", value: "${input.value}", secret: "${input.password}"}
  top: {$type: object, name: "${name}.top-${input.suffix}", owner: "${name}.top-${input.suffix}", value: "${input.value} on ${base.id}"}
outputs:
  id: "${base.id}"
  password: "${base.secret}"
`

const annexBlueprint = `version: 1
inputs:
  value: {type: string}
resources:
  house: {$type: object, $import: "name:${name}.house", name: "${name}.house", value: "${input.value}"}
  wing: {$type: object, name: "${name}.wing", owner: "${name}.wing", value: "${input.value} by ${house.id}"}
`

const fixtureFleet = `kind: Namespace
name: fleet
labels: {tier: gold}
---
kind: Namespace
name: elsewhere
---
kind: Layer
name: base
resources:
  kept: {$type: object, name: "${ns}.kept", value: "${try(labels.tier, ns)}"}
`

// TestRecordRelease has a release write its fixtures, and then holds that release to them, as
// TestStoresOfEarlierReleases will hold every later one.
func TestRecordRelease(t *testing.T) {
	if *releaseBinary == "" || *releaseName == "" {
		t.Skip("it writes fixtures, and takes -release.binary and -release.name")
	}
	dir := filepath.Join(releasesDir, *releaseName)
	must(t, os.MkdirAll(releasesDir, 0o755))
	must(t, os.Mkdir(dir, 0o755)) // never over those of an earlier release
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			r := newRecorder(t, kind)
			r.writeObjects()
			r.writeTroubledObjects()
			r.writeInstances()
			r.writeStacks()
			r.writeTroubledStacks()
			r.cancelStack()
			r.writeStackRoutes()
			r.savePlans()
			r.readEverything()
			r.interruptWrites()
			r.crash()
			r.save(filepath.Join(dir, kind))
			carryOnFrom(t, filepath.Join(dir, kind), *releaseBinary)
		})
	}
}

// recorder drives a release, and keeps the transcript.
type recorder struct {
	*client
	gateway    *gateway
	backend    *backend.Backend
	proxy      *storeProxy // nil with SQLite
	transcript transcript
	keys       int // how many idempotency keys it has made
}

func newRecorder(t *testing.T, kind string) *recorder {
	r := &recorder{backend: backend.New(t, backend.Options{})}
	fleet := newRepository(t, t.TempDir())
	fleet.commit("fleet.yaml", fixtureFleet)
	env := []string{"BACKEND_URL=" + r.backend.URL, "FLEET_REPO=" + fleet.dir, fixtureRetention()}
	store := ""
	if kind == "postgres" {
		r.proxy = newStoreProxy(t)
		store = "  url: ${env.STORE_URL}\n"
		env = append(env, "STORE_URL="+r.proxy.url)
	}
	s := newSite(t, fmt.Sprintf(fixtureConfig, sha256.Sum256([]byte(fixtureToken)), store), env...)
	s.write("state.key", newKey()+"\n")
	s.write("blueprints/pair.yaml", pairBlueprint)
	s.write("blueprints/annex.yaml", annexBlueprint)
	r.gateway = s.serveWith(*releaseBinary)
	r.client = r.gateway.as(fixtureToken)
	r.post("/v1/fleets/baseline/sync", "").is(200).has("/namespaces/0/name", "fleet")
	return r
}

// keyed makes a request with a new idempotency key, which is also its request id.
func (r *recorder) keyed(method, path, body string, headers ...string) recordedRequest {
	r.keys++
	key := fmt.Sprintf("key-%d", r.keys)
	headers = append([]string{"Idempotency-Key: " + key, "X-Request-Id: " + key}, headers...)
	return recordedRequest{Method: method, Path: path, Headers: headers, Body: body}
}

// write sends a keyed write whose answer is final, and records it.
func (r *recorder) write(method, path, body string, headers ...string) *reply {
	r.t.Helper()
	request := r.keyed(method, path, body, headers...)
	answer := request.send(r.client)
	r.transcript.Writes = append(r.transcript.Writes, exchangeOf(request, answer))
	return answer
}

// read sends a GET that must succeed, and records it.
func (r *recorder) read(path string) *reply {
	r.t.Helper()
	request := recordedRequest{Method: http.MethodGet, Path: path}
	answer := request.send(r.client).is(200)
	r.transcript.Reads = append(r.transcript.Reads, exchangeOf(request, answer))
	return answer
}

// leaveUnfinished records a keyed write that has its operation by now, and how it is to go on.
func (r *recorder) leaveUnfinished(request recordedRequest, ends string, retry int) {
	r.t.Helper()
	namespace, _, _ := strings.Cut(request.Path, "/")
	key := strings.TrimPrefix(request.Headers[0], "Idempotency-Key: ")
	id := r.get(namespace + "/operations?request_id=" + key).is(200).text("/items/0/id")
	r.transcript.Unfinished = append(r.transcript.Unfinished, unfinishedWrite{
		Request: request, Operation: namespace + "/operations/" + id, Ends: ends, Retry: retry,
	})
}

// interrupt sends a write, and leaves it waiting where the fault stalls the backend.
func (r *recorder) interrupt(request recordedRequest, fault backend.Fault, ends string, retry int) *backend.Injection {
	r.t.Helper()
	fault.Stall = true
	stall := r.backend.Inject(fault)
	sendAside(r.with(request.Headers...), request.Method, request.Path, request.Body)
	receive(r.t, "the backend has the call for "+fault.Name, stall.Arrived)
	r.leaveUnfinished(request, ends, retry)
	return stall
}

// readEverything records all that the release shows of the writes so far. What a later gateway
// changes soonest is put first: the fleet's status, then the operations.
func (r *recorder) readEverything() {
	namespaces := r.get("/v1/namespaces").is(200).each("/items", "/name")
	// A reveal is an operation. So the operations are listed last, though they are compared before the records.
	for _, ns := range namespaces {
		r.readNamespace(ns)
	}
	r.readFilters()
	records := r.transcript.Reads
	r.transcript.Reads = nil
	r.read("/v1/fleets/baseline")
	for _, ns := range namespaces {
		operations := r.read(ns+"/operations?limit=1000").has("/next", nil)
		statuses := operations.each("/items", "/status")
		for i, id := range operations.each("/items", "/id") {
			if i == len(statuses)-1 || statuses[i] != "succeeded" {
				r.read(ns + "/operations/" + id) // with its steps
			}
		}
	}
	r.transcript.Reads = append(r.transcript.Reads, records...)
}

func (r *recorder) readNamespace(ns string) {
	for _, path := range resourcePaths(r.client, ns) {
		r.readAndReveal(path)
		if strings.Contains(path, "/pair/") {
			r.readAndReveal(path + "/parts")
		}
	}
	for _, path := range stackPaths(r.client, ns) {
		r.readAndReveal(path)
		r.readAndReveal(path + "/document")
		r.readAndReveal(path + "/resources")
	}
}

// readAndReveal reads a path, and again with its sensitive values if it has any.
func (r *recorder) readAndReveal(path string) {
	r.t.Helper()
	if body := r.read(path).body; strings.Contains(body, `"redacted":["`) || strings.Contains(body, `"$redacted"`) {
		r.read(path + "?reveal=true")
	}
}

// crash has two more creates end while the store is away, a resource's and a stack member's, and kills
// the release once their outcomes are in the spool. The objects have no owner, so nothing but the
// spool can tell what was made.
func (r *recorder) crash() {
	request := r.keyed("PUT", "cut/resources/object/spooled", objectBody("spooled", oldValue, false))
	resource := r.interrupt(request, backend.Fault{Method: "POST", Name: "spooled"}, "succeeded", 201)
	request = r.keyed("PUT", "cut/stacks/spooled", stackOf(oldObjectAt("a", "spooled.a")))
	member := r.interrupt(request, backend.Fault{Method: "POST", Name: "spooled.a"}, "failed", 200)
	if r.proxy != nil {
		r.proxy.cut()
	} else {
		defer lockSQLite(r.t.(*testing.T), r.gateway.site)()
	}
	resource.Release()
	member.Release()
	eventually(r.t, "both outcomes are in the spool", func() bool { return r.gateway.site.spooled() == 2 })
	r.gateway.kill()
}

func (r *recorder) save(dir string) {
	r.transcript.Objects = r.backend.Objects()
	r.transcript.LastID = r.backend.Put(backend.Object{}).ID

	from, fixture := r.gateway.site, &site{t: r.t, dir: dir}
	fixture.write("transcript.json", r.transcript.text(r.t))
	for _, name := range []string{"tofugate.yaml", "state.key", "blueprints/pair.yaml", "blueprints/annex.yaml"} {
		fixture.write(name, readText(r.t, from.dir, name))
	}
	must(r.t, os.CopyFS(filepath.Join(dir, "spool"), os.DirFS(filepath.Join(from.dir, ".tofugate", "spool"))))
	if r.proxy != nil {
		fixture.write("store.sql", dumpPostgres(r.t, r.proxy.direct))
	} else {
		fixture.write("store.sql", dumpSQLite(r.t, from))
	}
}
