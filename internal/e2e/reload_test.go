package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// reloadConfig has the test provider, whose label is its setting to change, and random, which keeps its own.
func reloadConfig(b *backend.Backend, label string, callers ...string) string {
	return callerTokens(append(callers, "root")...) + `  grants: [{subjects: ["*"], namespaces: ["*"], types: ["*"], allow: [write, admin]}]` +
		strings.Replace(sandboxConfig(b), "label: sandbox", "label: "+label, 1)
}

// replace writes a file in one step.
func (s *site) replace(name, content string) {
	must(s.t, os.Rename(s.write(name+".new", content), filepath.Join(s.dir, name)))
}

// reload does something that leads to a reload, and waits until that has been made or refused.
func (g *gateway) reload(cause func()) {
	g.site.t.Helper()
	count := func() int {
		return strings.Count(g.logs(), "reloaded the config") + strings.Count(g.logs(), "was not reloaded")
	}
	before := count()
	cause()
	eventually(g.site.t, "the config is read again", func() bool { return count() > before })
}

func (g *gateway) reconfigure(config string) {
	g.site.t.Helper()
	g.reload(func() { g.site.replace("tofugate.yaml", config+"\nversion: 1\n") })
}

func TestReloadsUnderLoad(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, reloadConfig(b, "first"))
	c := g.as("key-of-root")
	c.put("acme/resources/random_pet/a", `{"spec": {}}`).is(201)
	random := c.get("/v1/processes").lists("/items", "/provider", "random").text("/items/0/id")

	var stop atomic.Bool
	var made atomic.Int64
	var load sync.WaitGroup
	for i := range 3 {
		load.Go(func() {
			for !stop.Load() {
				n := made.Add(1)
				path, body := fmt.Sprintf("ns%d/resources/test_object/o%d", i, n), named(fmt.Sprint(n))
				if i == 0 {
					path, body = fmt.Sprint("ns0/stacks/s", n), stackOf(objectAt(fmt.Sprint("o", n)), "p: {$type: random_pet}")
				}
				if r, err := c.try(http.MethodPut, path, body); err != nil || r.status != http.StatusCreated {
					t.Errorf("got %v and %v", r, err)
					return
				}
			}
		})
	}
	for i := range 100 {
		before := made.Load()
		g.reload(func() {
			g.site.replace("tofugate.yaml", reloadConfig(b, fmt.Sprint("v", i/10), fmt.Sprint("caller", i))+"\nversion: 1")
			g.signal(syscall.SIGHUP)
		})
		eventually(t, "the load goes on", func() bool { return made.Load() > before || t.Failed() })
	}
	stop.Store(true)
	load.Wait()

	eventually(t, "the last label is in force", func() bool { return c.post("acme/data/test_process", "{}").text("/state/label") == "v9" })
	eventually(t, "only two processes are left", func() bool { return len(g.liveProviders()) == 2 })
	if ids := c.get("/v1/processes").each("/items", "/id"); len(ids) != 2 || ids[0] != random || len(b.Objects()) != int(made.Load()) {
		t.Errorf("the processes are %q, and %d writes made %d objects", ids, made.Load(), len(b.Objects()))
	}
}

func TestARemovedTokenIsRefusedAndItsWriteEnds(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, reloadConfig(b, "old", "leaver"))
	leaver, root := g.as("key-of-leaver"), g.as("key-of-root")
	stall := b.Inject(backend.Fault{Method: "POST", Stall: true})
	document := stackOf(objectAt("a"), "p: {$data: test_process, $depends_on: [a]}") + "outputs: {label: '${p.label}'}"
	operation := leaver.with("Prefer: wait=0").put("acme/stacks/s", document).acceptedAt("acme")
	<-stall.Arrived
	theirs, ours := leaver.with("Prefer: wait=60").later("GET", operation, ""), root.with("Prefer: wait=60").later("GET", operation, "")

	g.reconfigure(reloadConfig(b, "new"))
	leaver.get("/v1/whoami").fails(401, "unauthenticated")
	theirs().fails(401, "unauthenticated")
	stall.Release()
	ours().has("/status", "succeeded")
	root.get("acme/stacks/s").has("/outputs/label", "old")
	root.post("acme/data/test_process", "{}").has("/state/label", "new")
}

func TestAFaultyConfigChangesNothing(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, reloadConfig(b, "good"))
	c := g.as("key-of-root")
	digest := c.get("/v1/status").is(200).has("/config/error", nil).text("/config/digest")
	for config, fault := range map[string]string{
		"{":                                 "tofugate.yaml:",
		reloadConfig(b, "bad") + "wiat: 1s": `unknown key \"wiat\"`,
		reloadConfig(b, "bad") + "  more: {path: absent}":                "provider more",
		reloadConfig(b, "bad") + "blueprints: {late: {file: late.yaml}}": "cannot read the blueprint",
	} {
		g.reconfigure(config)
		c.get("/v1/status").has("/config/digest", digest).says(fault)
		c.post("acme/data/test_process", "{}").has("/state/label", "good")
	}
	g.get("/metrics").says("\ntofugate_config_faulty 1\n", `tofugate_config_reloads_total{result="refused"} 4`)

	// A file that the config names is watched too.
	g.reconfigure(reloadConfig(b, "good") + "blueprints: {late: {file: late.yaml}}")
	for _, length := range []int{1, 3} {
		g.reload(func() { g.site.replace("late.yaml", fmt.Sprintf("{resources: {}, outputs: {length: %d}}", length)) })
		c.post("acme/resources/late", `{"spec": {}}`).is(201).has("/state/length", length)
		digest = c.get("/v1/status").has("/config/error", nil).hides(digest).text("/config/digest")
	}
	g.get("/metrics").says("\ntofugate_config_faulty 0\n")
}

func TestKeysThatNeedARestartAreNamed(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, reloadConfig(b, "one")+"sandbox: auto")
	g.reconfigure(sandboxConfig(b) + "base_path: /infra\nstore: {lease: 3s}\nquotas: [{namespaces: ['*'], max: 0}]")
	g.awaitLog(`"keys":["base_path","store","auth","sandbox"]`)
	g.get("/v1/whoami").fails(401, "unauthenticated")
	g.as("key-of-root").put("acme/resources/test_object/a", named("a")).fails(409, "quota_exceeded")
}

// Kubernetes writes a new directory, and renames a link to it over ..data.
func TestAConfigMapsSwapIsNoticed(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	swap := func(version, caller string) {
		s.write(version+"/tofugate.yaml", callerTokens(caller)+"version: 1")
		must(t, os.Symlink(version, filepath.Join(s.dir, "..data_tmp")))
		must(t, os.Rename(filepath.Join(s.dir, "..data_tmp"), filepath.Join(s.dir, "..data")))
	}
	swap("..1", "a")
	must(t, os.Remove(s.config))
	must(t, os.Symlink("..data/tofugate.yaml", s.config))
	g := s.serve()
	for version, caller := range map[string]string{"..2": "b", "..3": "c"} {
		g.reload(func() { swap(version, caller) })
		g.as("key-of-" + caller).get("/v1/whoami").is(200)
		g.as("key-of-a").get("/v1/whoami").is(401)
	}
}

func TestAFleetsNewSettingsKeepTheirPassThroughAnotherReload(t *testing.T) {
	t.Parallel()
	b, r := backend.New(t, backend.Options{}), newRepository(t, t.TempDir())
	r.commit("ns.yaml", "{kind: Namespace, name: acme}", "all.yaml", layerOf(`thing: {$type: test_object, name: "${ns}"}`))
	creating := b.Inject(backend.Fault{Method: "POST", Stall: true})
	g := serve(t, sandboxConfig(b)+fleetConfig(r, "mode: enforce"))
	receive(t, "the first pass is under way", creating.Arrived)
	observing := sandboxConfig(b) + fleetConfig(r, "mode: observe")
	g.reconfigure(observing)
	g.reconfigure(observing + "quotas: [{namespaces: [other], max: 1}]")
	creating.Release()
	eventually(t, "a second pass has run", func() bool { return slices.Contains(g.get(fleetStatus).each("/namespaces", "/outcome"), "converged") })
}

func TestFleetsComeAndGoWithReloads(t *testing.T) {
	t.Parallel()
	b, r := backend.New(t, backend.Options{}), newRepository(t, t.TempDir())
	r.commit("ns.yaml", twoTenants, "all.yaml", layerOf(`thing: {$type: test_object, name: "${ns}"}`))
	g := serve(t, sandboxConfig(b))
	for _, step := range [][2]string{{"observe", "drifted"}, {"enforce", "changed"}} {
		g.reconfigure(sandboxConfig(b) + fleetConfig(r, "mode: "+step[0]))
		eventually(t, "a pass has run", func() bool { return slices.Contains(g.get("/v1/fleets/base").each("/namespaces", "/outcome"), step[1]) })
	}
	g.reconfigure(sandboxConfig(b))
	g.get("/v1/fleets/base").fails(404, "not_found")
	g.delete("acme/stacks/base").is(204)
}
