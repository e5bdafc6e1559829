package e2e

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// servePool gives each namespace a process, and a token that is its name.
func servePool(t *testing.T, pool string) (*gateway, *backend.Backend) {
	b := backend.New(t, backend.Options{})
	return serve(t, tenantProvider(tenantObjects+`credentials: {exec: {command: [echo, '{"token": "${ns}"}']}}
pool: `+pool), "BACKEND="+b.URL), b
}

// servingPID is the process that takes a namespace's calls.
func servingPID(c *client, namespace string) int {
	c.t.Helper()
	pid, err := strconv.Atoi(c.post(namespace+"/data/test_process", `{}`).is(200).text("/state/pid"))
	must(c.t, err)
	return pid
}

// pidRuns counts a process that has exited, but that nobody has waited for, as ended.
func pidRuns(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // not every system has it
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}

// stallCreate returns once a create is held in the backend. Finish lets it go, and requires its success.
func stallCreate(c *client, b *backend.Backend, namespace, name string) (finish func()) {
	c.t.Helper()
	stall := b.Inject(backend.Fault{Method: "POST", Name: name, Stall: true})
	operation := putNamed(c.with("Prefer: respond-async"), namespace, name).is(202).header.Get("Location")
	<-stall.Arrived
	return func() {
		c.t.Helper()
		stall.Release()
		c.with("Prefer: wait=60").get(operation).has("/status", "succeeded")
	}
}

func TestKilledProviderIsReplaced(t *testing.T) {
	t.Parallel()
	for name, credentials := range map[string]string{"with credentials": "credentials: {exec: {command: [echo, '{}']}}", "without": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := serve(t, tenantProvider("resources: {test_dynamic: {}}\ndata: {test_process: {}}\n"+credentials))
			if shared := servingPID(g.client, "acme") == servingPID(g.client, "other"); shared != (credentials == "") {
				t.Errorf("two namespaces share a process: %t", shared)
			}
			for i := range 3 {
				pid := servingPID(g.client, "acme")
				must(t, syscall.Kill(pid, syscall.SIGKILL))
				g.put(fmt.Sprint("acme/resources/test_dynamic/d", i), `{"spec": {}}`).is(201)
				if servingPID(g.client, "acme") == pid {
					t.Fatal("the dead process answers")
				}
			}
		})
	}
}

func TestAnImportIsStillOneAfterItsProcessDies(t *testing.T) {
	t.Parallel()
	g, b := servePool(t, "{}")
	pid, stall := servingPID(g.client, "acme"), b.Inject(backend.Fault{Method: "POST", AfterCommit: true, Stall: true})
	defer stall.Release()
	operation := putNamed(g.with("Prefer: respond-async"), "acme", "a").is(202).header.Get("Location")
	<-stall.Arrived
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	g.with("Prefer: wait=60").get(operation).has("/status", "unknown")

	id, fuse := onlyIDNamed(t, b, "a"), g.site.write("fuse", "")
	g.put("acme/resources/object/a?allow_replace=true", `{"import_id": "`+id+`", "spec": {"name": "b", "value": "crash:`+fuse+`"}}`).
		fails(409, "replace_required").says("an import never replaces")
	if _, err := os.Stat(fuse); err == nil || onlyIDNamed(t, b, "a") != id {
		t.Error("the provider did not crash, or the object was replaced")
	}
}

func TestRecyclingSparesALongCall(t *testing.T) {
	t.Parallel()
	g, b := servePool(t, "{max_age: 300ms, max_processes: 1}")
	finish := stallCreate(g.client, b, "acme", "long")
	pids := map[int]bool{}
	eventually(t, "a successor takes new calls", func() bool {
		g.post("acme/resources/object", `{"spec": {"name": "short"}}`).is(201)
		pids[servingPID(g.client, "acme")] = true
		return len(pids) > 2
	})
	finish()
	last := servingPID(g.client, "acme")
	for pid := range pids {
		eventually(t, "each retired process ends", func() bool { return pid == last || !pidRuns(pid) })
	}
	requireTokens(t, b, "long", "acme")
}

func TestProcessesEndWhenIdleOrTooBig(t *testing.T) {
	t.Parallel()
	for _, pool := range []string{"{idle: 50ms}", "{max_memory: 1MiB}"} {
		t.Run(pool, func(t *testing.T) {
			t.Parallel()
			if runtime.GOOS != "linux" && strings.Contains(pool, "max_memory") {
				t.Skip("memory is measured on Linux only")
			}
			g, b := servePool(t, pool)
			finish := stallCreate(g.client, b, "busy", "long")
			pid := servingPID(g.client, "acme")
			eventually(t, "the process ends", func() bool { return !pidRuns(pid) })
			putNamed(g.client, "acme", "a").is(201)
			finish()
		})
	}
}

func TestNoProviderOutlivesTheGateway(t *testing.T) {
	t.Parallel()
	g, b := servePool(t, "{}")
	pid := servingPID(g.client, "acme")
	if g.stop(); pidRuns(pid) {
		t.Error("a provider outlived a clean stop")
	}
	if runtime.GOOS != "linux" {
		return
	}
	g = g.restart()
	idle, busy := servingPID(g.client, "idle"), servingPID(g.client, "busy")
	stallCreate(g.client, b, "busy", "long")
	g.kill()
	eventually(t, "the providers are gone", func() bool { return !pidRuns(idle) && !pidRuns(busy) })
}

func TestProviderSeesOnlyItsOwnEnvironment(t *testing.T) {
	t.Parallel()
	g := serve(t, tenantProvider(`
env: {TENANT: "${ns}", PASSED: "${env.CHOSEN}"}
data: {test_process: {}}`), "VAULT_TOKEN=gateway-marker", "DATABASE_URL=gateway-marker", "AWS_PROFILE=gateway-marker", "TENANT=gateway-marker", "CHOSEN=yes")
	r := g.post("acme/data/test_process", `{}`).is(200).hides("gateway-marker", "TOFUGATE_", "CHOSEN").
		has("/state/env/TENANT", "acme").has("/state/env/PASSED", "yes")
	if r.text("/state/env/HOME") == g.site.dir {
		t.Error("the provider has the gateway's home")
	}
	g.post("other/data/test_process", `{}`).has("/state/env/TENANT", "other")
}

func TestStalledTenantHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	t.Run("in a shared process", func(t *testing.T) {
		t.Parallel()
		b := backend.New(t, backend.Options{})
		g := serve(t, tenantProvider(`
config: {url: "${env.BACKEND}"}
pool: {parallelism: 2}
resources: {test_object: {as: object}}`), "BACKEND="+b.URL)
		first, second := stallCreate(g.client, b, "slow", "one"), stallCreate(g.client, b, "slow", "two")
		putNamed(g.client, "quick", "a").is(201)
		first()
		second()
	})
	t.Run("in its credentials", func(t *testing.T) {
		t.Parallel()
		s := newSite(t, tenantProvider(`
credentials: {exec: {command: [sh, creds.sh, "${ns}"]}}
data: {test_process: {}}`))
		s.write("creds.sh", `if [ $1 = slow ]; then : > waiting; until [ -e go ]; do sleep 0.1; done; fi; echo {}`)
		g := s.serve()
		slow := make(chan *reply, 1)
		go func() {
			r, _ := g.try("POST", "slow/data/test_process", `{}`) // nil is reported below
			slow <- r
		}()
		eventually(t, "the lookup stalls", func() bool { _, err := os.Stat(s.dir + "/waiting"); return err == nil })
		servingPID(g.client, "quick")
		s.write("go", "")
		if r := <-slow; r == nil || r.status != 200 {
			t.Errorf("the stalled request ended with %v", r)
		}
	})
}

func TestMaxProcesses(t *testing.T) {
	t.Parallel()
	g, b := servePool(t, "{max_processes: 2}")
	oldest, newer := servingPID(g.client, "a"), servingPID(g.client, "b")
	if servingPID(g.client, "c"); pidRuns(oldest) || !pidRuns(newer) {
		t.Fatal("the longest-idle process did not make room")
	}
	first, second := stallCreate(g.client, b, "b", "one"), stallCreate(g.client, b, "c", "two")
	putNamed(g.client, "a", "x").is(201) // from the reserve, though every place is stalled
	first()
	second()
	eventually(t, "the reserve is given back", func() bool { return len(g.liveProviders()) == 2 })
}
