package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// spoolACreate has a create finish while the store is cut off. No import_id rule applies to it, so
// only the spool can tell what it made.
func spoolACreate(g *gateway, b *backend.Backend, proxy *storeProxy) *lateCall {
	l := startLateCall(g.client, b, "thing", http.MethodPost, false)
	proxy.cut()
	l.stall.Release()
	eventually(g.site.t, "the outcome is in the spool", func() bool { return g.site.spooled() == 1 })
	return l
}

func TestAnOutcomeOutlastsAStoreOutage(t *testing.T) {
	t.Parallel()
	b, proxy := backend.New(t, backend.Options{}), newStoreProxy(t)
	g := serve(t, postgresStore(t, proxy.url)+interruptibleConfig(b.URL, "10m"))
	l := spoolACreate(g, b, proxy)

	g.get("/readyz").is(503)
	g.get("/healthz").is(200)
	g.put("acme/resources/object/other", objectBody("other", "v", false)).fails(503, "unavailable").has("/retryable", true)
	select {
	case answer := <-l.answer:
		t.Fatalf("the write was answered before it was stored: %s", answer)
	default:
	}

	proxy.restore()
	id := onlyIDNamed(t, b, "thing")
	answerOf(t, l.answer).is(201).has("/id", id)
	eventually(t, "the gateway is ready", func() bool { return g.get("/readyz").status == 200 })
	g.get(l.path).has("/status", "ready").has("/id", id)
	if objects := b.Objects(); len(objects) != 1 || g.site.spooled() != 0 {
		t.Errorf("the backend has %v, and the spool %d outcomes", objects, g.site.spooled())
	}
}

func TestTheSpoolDecidesWhatAnotherReplicaCouldNot(t *testing.T) {
	t.Parallel()
	b, proxy := backend.New(t, backend.Options{}), newStoreProxy(t)
	config := postgresStore(t, proxy.url) + interruptibleConfig(b.URL, "10m")
	g, other := serve(t, config), serve(t, strings.Replace(config, proxy.url, proxy.direct, 1))
	l := spoolACreate(g, b, proxy)

	g.stop() // which does not wait for the store without end
	answerOf(t, l.answer).is(202)
	l.awaitOperation(other.client, "unknown")

	proxy.restore()
	g = g.restart()
	l.awaitOperation(other.client, "succeeded")
	other.get(l.path).has("/status", "ready").has("/id", onlyIDNamed(t, b, "thing"))
	eventually(t, "the spool is empty", func() bool { return g.site.spooled() == 0 })
}

func TestARequestOutlastsDroppedConnections(t *testing.T) {
	t.Parallel()
	b, proxy := backend.New(t, backend.Options{}), newStoreProxy(t)
	g := serve(t, postgresStore(t, proxy.url)+"  lease: 1m\n"+interruptibleConfig(b.URL, "10m"))
	const path = "acme/resources/object/thing"
	g.put(path, objectBody("thing", "v", false)).is(201)
	for range 10 {
		proxy.restore()
		g.get(path).is(200)
	}
	proxy.restore()
	g.put(path, objectBody("thing", "w", false)).is(200)
}

func TestACommitThatLandsUnacknowledgedIsNotRepeated(t *testing.T) {
	t.Parallel()
	b, proxy := backend.New(t, backend.Options{}), newStoreProxy(t)
	g := serve(t, postgresStore(t, proxy.url)+"  lease: 1m\n"+interruptibleConfig(b.URL, "10m"))
	var table []interruption
	for _, moment := range []writeMoment{afterIntent, afterOutcome} {
		for _, kind := range []writeKind{aCreate, anUpdate, aReplacesDelete, aDelete} {
			table = append(table, interruption{kind: kind, moment: moment})
		}
	}
	for _, w := range prepareCutWrites(g.client, b, table) {
		var landed <-chan struct{}
		if w.moment == afterIntent {
			landed = proxy.hold(w.name, true)
			w.send(g.client)
		} else {
			w.stallBackend(g.client)
			landed = proxy.hold(w.operations(g.client).text("/items/0/id"), true)
			w.stall.Release()
		}
		receive(t, "the commit has landed", landed)
		proxy.restore()

		// On a slow machine the gateway gives an intent up, and says so.
		answer := answerOf(t, w.answer)
		if answer.status == 503 && w.moment == afterIntent {
			answer = w.keyed(g.client).do(w.request())
		}
		if answer.status/100 != 2 {
			t.Fatalf("%s: %s", w, answer)
		}
		w.requireDoneOnce(g.client)
	}
}

func TestNoCallIsSentOnALeaseThatHasLapsed(t *testing.T) {
	t.Parallel()
	b, proxy := backend.New(t, backend.Options{}), newStoreProxy(t)
	config := postgresStore(t, proxy.url) + interruptibleConfig(b.URL, "10m")
	g, other := serve(t, config), serve(t, strings.Replace(config, proxy.url, proxy.direct, 1))
	w := prepareCutWrites(g.client, b, []interruption{{kind: aCreate, moment: afterIntent}})[0]

	// The replica hears that its intent is committed only after another has given the create up.
	landed := proxy.hold(w.name, true)
	w.send(g.client)
	receive(t, "the intent has landed", landed)
	g.signal(syscall.SIGSTOP)
	eventually(t, "the record is unknown", func() bool { return other.get(w.path()).text("/status") == "unknown" })
	proxy.deliver()
	g.signal(syscall.SIGCONT)

	answerOf(t, w.answer).fails(503, "unavailable")
	eventually(t, "the replica has said that it sent nothing", func() bool { return other.get(w.path()).status == 404 })
	if ledger := b.Ledger(); len(ledger) > 0 {
		t.Fatalf("the backend got %v", ledger)
	}
}
