package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// lateCall is a write with no idempotency key, whose call the backend holds before it takes effect.
type lateCall struct {
	path, name string
	stall      *backend.Injection
	answer     <-chan *reply
	operation  string // its path
}

// startLateCall stalls the backend call with the given method, which is POST for a create.
func startLateCall(c *client, b *backend.Backend, name, call string, findable bool) *lateCall {
	c.t.Helper()
	l := &lateCall{path: "acme/resources/object/" + name, name: name}
	if call != http.MethodPost {
		c.put(l.path, objectBody(name, "old", findable)).is(201)
	}
	l.stall = b.Inject(backend.Fault{Method: call, Name: name, Stall: true})
	if call == http.MethodDelete {
		l.answer = sendAside(c, http.MethodDelete, l.path, "")
	} else {
		l.answer = sendAside(c, http.MethodPut, l.path, objectBody(name, "late", findable))
	}
	receive(c.t, "the backend has the call", l.stall.Arrived)
	l.operation = "acme/operations/" + c.get(l.path).text("/operation")
	return l
}

func (l *lateCall) awaitOperation(c *client, status string) {
	c.t.Helper()
	eventually(c.t, l.name+"'s operation is "+status, func() bool { return c.get(l.operation).text("/status") == status })
}

func (l *lateCall) awaitLateID(c *client) string {
	c.t.Helper()
	eventually(c.t, l.name+"'s result is on its step", func() bool { return c.get(l.operation).at("/progress/steps/0/late_id") != nil })
	return c.get(l.operation).text("/progress/steps/0/late_id")
}

func idsNamed(b *backend.Backend, name string) (ids []string) {
	for _, o := range b.Objects() {
		if o.Name == name {
			ids = append(ids, o.ID)
		}
	}
	return ids
}

func onlyIDNamed(t testing.TB, b *backend.Backend, name string) string {
	t.Helper()
	eventually(t, "the backend has "+name, func() bool { return len(idsNamed(b, name)) > 0 })
	ids := idsNamed(b, name)
	if len(ids) != 1 {
		t.Fatalf("the objects named %s are %v, want one", name, ids)
	}
	return ids[0]
}

// orphansLogged is the lines in which the gateway reported an orphan.
func orphansLogged(g *gateway) (lines []string) {
	for line := range strings.Lines(g.logs()) {
		if strings.Contains(line, "left an orphan") {
			lines = append(lines, line)
		}
	}
	return lines
}

func TestLateResultsOfAFrozenReplica(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	config := postgresStore(t, testenv.Postgres(t)) + interruptibleConfig(b.URL, "10m")
	frozen, other := serve(t, config), serve(t, config)
	start := func(name, call string) *lateCall { return startLateCall(frozen.client, b, name, call, false) }
	decided, forgotten, removed := start("decided", "POST"), start("forgotten", "POST"), start("removed", "POST")
	updated, deleted := start("updated", "PUT"), start("deleted", "DELETE")

	frozen.signal(syscall.SIGSTOP)
	for l, status := range map[*lateCall]string{decided: "unknown", forgotten: "unknown", removed: "unknown", updated: "failed", deleted: "failed"} {
		l.awaitOperation(other.client, status)
		l.stall.Release()
	}
	other.delete(forgotten.path + "?forget=true").is(204)
	removedID := onlyIDNamed(t, b, "removed")
	other.put(removed.path, `{"import_id": `+quote(removedID)+`}`).has("/status", "ready")
	other.delete(removed.path).is(204)
	frozen.signal(syscall.SIGCONT)

	// The unknown record gets its object, and the caller who waited gets the resource.
	id := onlyIDNamed(t, b, "decided")
	answerOf(t, decided.answer).is(201).has("/id", id)
	other.get(decided.path).has("/status", "ready").has("/id", id)
	other.get(decided.operation).has("/status", "succeeded")

	// The fenced replica brings back no record that was dropped meanwhile. Only a living object is an orphan.
	orphan := onlyIDNamed(t, b, "forgotten")
	for l, id := range map[*lateCall]string{forgotten: orphan, removed: removedID} {
		if got := l.awaitLateID(other.client); got != id {
			t.Errorf("%s's step has the late id %s, want %s", l.name, got, id)
		}
		answerOf(t, l.answer).fails(502, "interrupted")
		other.get(l.path).is(404)
	}
	frozen.awaitLog("left an orphan")
	if lines := orphansLogged(frozen); len(lines) != 1 || !strings.Contains(lines[0], quote(orphan)) {
		t.Errorf("want only %s logged as an orphan, got %q", orphan, lines)
	}

	// An update and a delete stay failed, but their records show what they did.
	answerOf(t, updated.answer).fails(502, "interrupted")
	other.get(updated.path).has("/status", "ready").has("/spec/value", "old").has("/state/value", "late")
	answerOf(t, deleted.answer).fails(502, "interrupted")
	other.get(deleted.path).has("/status", "missing")
}

func TestAFencedReplicaSettlesForOneThatDiedSettling(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	config := postgresStore(t, testenv.Postgres(t)) + interruptibleConfig(b.URL, "10m")
	frozen, other := serve(t, config), serve(t, config)
	l := startLateCall(frozen.client, b, "thing", "POST", true)

	settling := b.Inject(backend.Fault{Method: "GET", Name: "thing", Stall: true})
	frozen.signal(syscall.SIGSTOP)
	receive(t, "the other replica has taken over", settling.Arrived)
	other.kill()
	l.stall.Release()
	id := onlyIDNamed(t, b, "thing")
	frozen.signal(syscall.SIGCONT)

	answerOf(t, l.answer).is(201).has("/id", id)
	frozen.delete(l.path).is(204)
	requireNoOrphan(t, frozen)
}

func TestAnswersAfterTheTimeout(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, interruptibleConfig(b.URL, shortTimeout))
	start := func(name, call string) *lateCall { return startLateCall(g.client, b, name, call, false) }
	updated, decided, forgotten := start("updated", "PUT"), start("decided", "POST"), start("forgotten", "POST")
	for _, l := range []*lateCall{updated, decided, forgotten} {
		answerOf(t, l.answer).fails(504, "timeout")
	}
	g.get(decided.path).has("/status", "unknown")
	g.delete(forgotten.path + "?forget=true").is(204)
	for _, l := range []*lateCall{updated, decided, forgotten} {
		l.stall.Release()
	}

	decided.awaitOperation(g.client, "succeeded")
	g.get(decided.path).has("/status", "ready").has("/id", onlyIDNamed(t, b, "decided"))

	orphan := forgotten.awaitLateID(g.client)
	g.awaitLog("left an orphan")
	if lines := orphansLogged(g); orphan != onlyIDNamed(t, b, "forgotten") || len(lines) != 1 || !strings.Contains(lines[0], quote(orphan)) {
		t.Errorf("the step has the late id %s, and the log %q", orphan, lines)
	}
	g.put(forgotten.path, `{"import_id": `+quote(orphan)+`}`).is(201).has("/state/value", "late")

	updated.awaitLateID(g.client)
	g.get(updated.path).has("/spec/value", "old").has("/state/value", "late")
	g.awaitLog("a late result contradicts its operation")
}

func TestALateCreateThatContradictsItsSettling(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{Duplicates: backend.Allow})
	g := serve(t, interruptibleConfig(b.URL, shortTimeout))

	// Settling takes a twin for one create's object, and finds that of another, which then rolls back.
	twinned := startLateCall(g.client, b, "twinned", "POST", true)
	twin := b.Put(backend.Object{Name: "twinned", Value: "late", Owner: "twinned"})
	const path = "acme/resources/object/undone"
	failure := b.Inject(backend.Fault{Method: "POST", Name: "undone", AfterCommit: true, Stall: true, Status: 500})
	undone := sendAside(g.client, http.MethodPut, path, objectBody("undone", "v", true))
	answerOf(t, twinned.answer).is(201).has("/id", twin.ID)
	twinned.stall.Release()
	b.Delete(answerOf(t, undone).is(201).text("/id"))
	failure.Release()

	orphan := twinned.awaitLateID(g.client)
	g.awaitLog("left an orphan")
	if lines := orphansLogged(g); orphan == twin.ID || len(lines) != 1 || !strings.Contains(lines[0], quote(orphan)) {
		t.Errorf("the step has the late id %s, and the log %q", orphan, lines)
	}
	g.awaitLog("a late result contradicts its operation")
	g.get(path).has("/status", "missing")
}
