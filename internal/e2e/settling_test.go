package e2e

import (
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// stallSettlingTable has every row of the table in flight on one gateway.
func stallSettlingTable(g *gateway, b *backend.Backend) []*cutWrite {
	writes := prepareCutWrites(g.client, b, settlingTable)
	for _, w := range writes {
		w.stallBackend(g.client)
	}
	return writes
}

// requireToldTheOutcome checks that each caller heard what its operation records. One that failed
// gets the given status and code, unless it was a replace that came as far as its delete.
func requireToldTheOutcome(t *testing.T, c *client, writes []*cutWrite, status int, code string) {
	t.Helper()
	for _, w := range writes {
		switch answer := answerOf(t, w.answer); {
		case w.operation == "succeeded":
			if answer.status/100 != 2 {
				t.Errorf("%s: it succeeded, but the caller got %s", w, answer)
			}
		case w.record == "missing":
			answer.fails(502, "interrupted").says("the old object was destroyed")
		default:
			answer.fails(status, code).has("/operation", w.operations(c).text("/items/0/id"))
		}
	}
}

func requireNoOrphan(t *testing.T, g *gateway) {
	t.Helper()
	if strings.Contains(g.logs(), "orphan") {
		t.Error("the gateway reported an orphan")
	}
}

func TestSettlingAfterALapsedLease(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	config := postgresStore(t, testenv.Postgres(t)) + interruptibleConfig(b.URL, "10m")
	victim, survivor := serve(t, config), serve(t, config)
	writes := stallSettlingTable(victim, b)
	for _, w := range writes {
		survivor.delete(w.path()).fails(409, "busy")
	}
	victim.kill()
	requireRecovery(t, survivor.client, writes)
}

func TestSettlingAfterAProviderDies(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, interruptibleConfig(b.URL, "10m"))
	writes := stallSettlingTable(g, b)
	must(t, syscall.Kill(g.liveProviders()[0], syscall.SIGKILL))
	requireToldTheOutcome(t, g.client, writes, 502, "interrupted")
	requireRecovery(t, g.client, writes)
}

func TestSettlingAfterAnUncertainError(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, interruptibleConfig(b.URL, "10m"))
	writes := stallSettlingTable(g, b)
	for _, w := range writes {
		w.stall.Release()
	}
	requireToldTheOutcome(t, g.client, writes, 502, "interrupted")
	requireRecovery(t, g.client, writes)
}

func TestSettlingAfterATimeout(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, interruptibleConfig(b.URL, shortTimeout))
	writes := stallSettlingTable(g, b)
	stuck := g.liveProviders()[0]
	requireToldTheOutcome(t, g.client, writes, 504, "timeout")

	// The calls never answer, so at twice the timeout their process is ended.
	eventually(t, "the stuck process has ended", func() bool { return !slices.Contains(g.liveProviders(), stuck) })
	if err := syscall.Kill(stuck, 0); err == nil || !strings.Contains(g.logs(), `"reason":"stuck"`) {
		t.Errorf("want the process %d ended as stuck; signalling it gave %v", stuck, err)
	}
	requireRecovery(t, g.client, writes)
}

func TestSettlingFreesTheLockWhenNothingCanBeRead(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, interruptibleConfig(b.URL, "10m"))
	writes := prepareCutWrites(g.client, b, []interruption{
		{aCreate, true, afterEffect, "unknown", "unknown"},
		{anUpdate, false, afterEffect, "failed", "ready"},
		{aDelete, false, afterEffect, "failed", "ready"},
	})
	for _, w := range writes {
		w.stallBackend(g.client)
	}
	outage := b.Inject(backend.Fault{Every: true, Status: 503})
	for _, w := range writes {
		w.stall.Release()
		answerOf(t, w.answer).fails(502, "interrupted")
		w.operations(g.client).has("/items/0/status", w.operation)
		g.get(w.path()).has("/status", w.record)
	}
	outage.Release()
	for _, w := range writes {
		w.finish(g.client)
		w.requireDoneOnce(g.client)
	}
}

func TestAnotherObjectIsNotTakenForTheInterruptedCreate(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, interruptibleConfig(b.URL, "10m"))
	const path = "acme/resources/object/thing"
	b.Inject(backend.Fault{Method: "POST", Reset: true})
	g.put(path, objectBody("first", "v", true)).fails(502, "interrupted")
	b.Put(backend.Object{Name: "second"})
	g.put(path, objectBody("second", "v", true)).fails(409, "already_exists")
}

func TestARetryThatMeetsAnObjectInItsWay(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{Duplicates: backend.Refuse})
	g := serve(t, interruptibleConfig(b.URL, "10m"))
	interrupt := func(name, body string) (c *client, path string) {
		c, path = g.with("Idempotency-Key: "+name), "acme/resources/object/"+name
		b.Inject(backend.Fault{Method: "POST", Name: name, Reset: true})
		c.put(path, body).fails(502, "interrupted")
		return c, path
	}

	// The first create lands while the second is on its way, so one more retry finds it.
	body := objectBody("landed", "v", true)
	c, path := interrupt("landed", body)
	stall := b.Inject(backend.Fault{Method: "POST", Name: "landed", Stall: true})
	answer := sendAside(c, http.MethodPut, path, body)
	receive(t, "the backend has the second create", stall.Arrived)
	landed := b.Put(backend.Object{Name: "landed", Value: "v", Owner: "landed"})
	stall.Release()
	answerOf(t, answer).fails(502, "interrupted").has("/retryable", true)
	c.put(path, body).is(201).has("/id", landed.ID)

	// No retry can find this one, so none is asked for. The key still works once the way is clear.
	body = objectBody("hidden", "v", false, `"owner": "elsewhere"`)
	c, path = interrupt("hidden", body)
	hidden := b.Put(backend.Object{Name: "hidden"})
	c.put(path, body).fails(409, "outcome_unknown").has("/retryable", false).has("/resource", "/v1/namespaces/"+path)
	b.Delete(hidden.ID)
	c.put(path, body).is(201)
}

func TestStateBesideAnErrorIsKept(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, interruptibleConfig(b.URL, "10m"))
	halfMake := func(name string) (path, id string) {
		path = "acme/resources/object/" + name
		b.Inject(backend.Fault{Name: name, PathSuffix: "/confirm", Status: 500})
		g.put(path, objectBody(name, "v", false, `"confirm": true`)).fails(502, "provider_error").has("/resource", "/v1/namespaces/"+path)
		return path, g.get(path).has("/status", "failed").text("/id")
	}

	path, id := halfMake("deleted")
	if objects := b.Objects(); len(objects) != 1 || objects[0].ID != id {
		t.Fatalf("the record holds %s, and the backend %v", id, objects)
	}
	g.delete(path).is(204)
	if objects := b.Objects(); len(objects) != 0 {
		t.Fatalf("DELETE left %v", objects)
	}

	path, id = halfMake("replaced")
	made := g.put(path, objectBody("replaced", "v", false, `"confirm": true`)).is(200).has("/status", "ready").text("/id")
	if objects := b.Objects(); len(objects) != 1 || objects[0].ID != made || made == id {
		t.Fatalf("PUT was to replace %s, and gave %s; the backend has %v", id, made, objects)
	}
}
