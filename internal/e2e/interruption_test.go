package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// shortTimeout is a provider timeout that a test waits out. Its other calls must fit in it on a busy
// machine, and so must the start of a process that settles.
const shortTimeout = "12s"

// interruptibleConfig serves test_object as "object". Its import_id rule applies only to a spec with
// an owner, so one type shows both kinds of create.
func interruptibleConfig(url, timeout string) string {
	return fmt.Sprintf(`
providers:
  test:
    path: ${env.TEST_PROVIDER}
    config: {url: %q}
    timeout: %s
    pool: {parallelism: 200}
    resources:
      test_object: {as: object, import_id: "name:${spec.owner}"}
`, url, timeout)
}

// objectBody is a write's body for interruptibleConfig. More holds further attributes.
func objectBody(name, value string, findable bool, more ...string) string {
	attributes := append([]string{`"name": ` + quote(name), `"value": ` + quote(value)}, more...)
	if findable {
		attributes = append(attributes, `"owner": `+quote(name))
	}
	return `{"spec": {` + strings.Join(attributes, ", ") + `}}`
}

// writeKind is a write, and which of its provider calls is to be interrupted.
type writeKind string

const (
	aCreate          writeKind = "create"
	aTwoCallCreate   writeKind = "create that the provider makes in two calls"
	anUpdate         writeKind = "update"
	aWriteOnlyUpdate writeKind = "update with a write-only value"
	aDelete          writeKind = "delete"
	aReplacesDelete  writeKind = "replace, at its delete"
	aReplacesCreate  writeKind = "replace, at its create"
)

// writeMoment is how far a write has come, in the order in which it gets there.
type writeMoment string

const (
	whilePlanning       writeMoment = "while planning"
	beforeIntent        writeMoment = "before the intent is committed"
	afterIntent         writeMoment = "with the intent committed but not acknowledged"
	whileCheckingVacant writeMoment = "while checking that no such object exists"
	beforeEffect        writeMoment = "before the call takes effect"
	afterEffect         writeMoment = "after the call took effect"
	beforeOutcome       writeMoment = "before the outcome is committed"
	afterOutcome        writeMoment = "with the outcome committed but not acknowledged"
)

// interruption is a row of a table: a write that is cut off, and what must come of that.
type interruption struct {
	kind     writeKind
	findable bool // an import_id rule applies
	moment   writeMoment
	// The statuses once it is settled. Each is empty where there must be none.
	operation, record string
}

// settlingTable holds however a call is interrupted.
var settlingTable = []interruption{
	{anUpdate, false, beforeEffect, "failed", "ready"},
	{anUpdate, false, afterEffect, "succeeded", "ready"},
	{aWriteOnlyUpdate, false, afterEffect, "failed", "ready"},
	{aDelete, false, beforeEffect, "failed", "ready"},
	{aDelete, false, afterEffect, "succeeded", ""},
	{aCreate, true, beforeEffect, "unknown", "unknown"},
	{aCreate, true, afterEffect, "succeeded", "ready"},
	{aCreate, false, beforeEffect, "unknown", "unknown"},
	{aCreate, false, afterEffect, "unknown", "unknown"},
	{aReplacesDelete, false, beforeEffect, "failed", "ready"},
	{aReplacesDelete, false, afterEffect, "failed", "missing"},
	{aReplacesDelete, true, afterEffect, "failed", "missing"},
	{aReplacesCreate, true, beforeEffect, "unknown", "unknown"},
	{aReplacesCreate, true, afterEffect, "succeeded", "ready"},
	{aReplacesCreate, false, beforeEffect, "unknown", "unknown"},
	{aReplacesCreate, false, afterEffect, "unknown", "unknown"},
	{aTwoCallCreate, true, afterEffect, "unknown", "unknown"},
}

// cutWrite runs an interruption on a resource of its own, in the namespace acme.
type cutWrite struct {
	interruption
	backend *backend.Backend
	name    string // of the record; also the write's idempotency key and request id
	oldID   string // of the object that was there before the write
	stall   *backend.Injection
	answer  <-chan *reply
}

// prepareCutWrites makes the objects that the writes start from.
func prepareCutWrites(c *client, b *backend.Backend, table []interruption) []*cutWrite {
	c.t.Helper()
	var writes []*cutWrite
	for i, row := range table {
		w := &cutWrite{interruption: row, backend: b, name: fmt.Sprintf("cut-%02d", i)}
		if !w.creates() || w.moment == whilePlanning {
			w.oldID = c.put(w.path(), objectBody(w.name+"-a", "old", w.findable)).is(201).text("/id")
		}
		if w.creates() && w.moment == whilePlanning {
			b.Delete(w.oldID) // only with a record of a lost object does a create's plan call the backend
		}
		writes = append(writes, w)
	}
	return writes
}

func (w *cutWrite) String() string {
	rule := ""
	if w.findable {
		rule = ", with an import_id rule"
	}
	return fmt.Sprintf("%s%s, %s", w.kind, rule, w.moment)
}

func (w *cutWrite) path() string   { return "acme/resources/object/" + w.name }
func (w *cutWrite) creates() bool  { return w.kind == aCreate || w.kind == aTwoCallCreate }
func (w *cutWrite) replaces() bool { return w.kind == aReplacesDelete || w.kind == aReplacesCreate }

// newName is what the object is to be called.
func (w *cutWrite) newName() string {
	if w.replaces() {
		return w.name + "-b"
	}
	return w.name + "-a"
}

func (w *cutWrite) request() (method, path, body string) {
	var more []string
	switch w.kind {
	case aDelete:
		return http.MethodDelete, w.path(), ""
	case aTwoCallCreate:
		more = append(more, `"confirm": true`)
	case aWriteOnlyUpdate:
		more = append(more, `"secret_wo": "hunter2"`)
	}
	return http.MethodPut, w.path() + "?allow_replace=true", objectBody(w.newName(), "new", w.findable, more...)
}

func (w *cutWrite) keyed(c *client) *client { return c.with("Idempotency-Key: " + w.name) }

func (w *cutWrite) send(c *client) {
	method, path, body := w.request()
	w.answer = sendAside(w.keyed(c).with("X-Request-Id: "+w.name), method, path, body)
}

// stallBackend sends the write, and returns once the backend holds it up. When released, a call
// that was stalled around its effect meets a reset.
func (w *cutWrite) stallBackend(c *client) {
	c.t.Helper()
	fault := backend.Fault{Stall: true, AfterCommit: w.moment != beforeEffect, Reset: w.moment == beforeEffect || w.moment == afterEffect}
	switch {
	case w.moment == whilePlanning:
		fault.Method, fault.PathSuffix = http.MethodGet, "/"+w.oldID
	case w.moment == whileCheckingVacant:
		fault.Method, fault.Name = http.MethodGet, w.newName()
	case w.kind == aDelete || w.kind == aReplacesDelete:
		fault.Method, fault.PathSuffix = http.MethodDelete, "/"+w.oldID
	case w.kind == anUpdate || w.kind == aWriteOnlyUpdate:
		fault.Method, fault.Name = http.MethodPut, w.newName()
	default:
		fault.Method, fault.Name = http.MethodPost, w.newName()
	}
	w.stall = w.backend.Inject(fault)
	w.send(c)
	receive(c.t, "the backend has "+w.String(), w.stall.Arrived)
}

// operations lists what the first request journaled: one operation, or none.
func (w *cutWrite) operations(c *client) *reply {
	return c.get("acme/operations?request_id=" + w.name).is(200)
}

// requireSettled holds the operation and the record against the table.
func (w *cutWrite) requireSettled(c *client) {
	t := c.t
	t.Helper()
	var operation, record string
	eventually(t, "the operation has ended", func() bool {
		operation = strings.Join(w.operations(c).each("/items", "/status"), " ")
		return operation != "running"
	})
	got := c.get(w.path())
	if got.status != 404 {
		record = got.is(200).text("/status")
	}
	if operation != w.operation || record != w.record {
		t.Fatalf("the operation is %q and the record %q, want %q and %q\n%s", operation, record, w.operation, w.record, w.operations(c))
	}
	if objects := w.objects(); record == "ready" && !w.creates() || operation == "succeeded" && record != "" {
		if len(objects) != 1 {
			t.Fatalf("the record is ready, and the backend has %v", objects)
		}
		got.has("/id", objects[0].ID).has("/state/value", objects[0].Value)
	}
}

// finish does what a caller would: it retries with the same key, and resolves an unknown outcome.
func (w *cutWrite) finish(c *client) {
	t := c.t
	t.Helper()
	before := w.effects()
	retry := w.keyed(c).do(w.request())
	if w.record == "unknown" && (!w.findable || w.kind == aTwoCallCreate) {
		retry.fails(409, "outcome_unknown").has("/retryable", false).has("/resource", "/v1/namespaces/"+w.path())
		if diff := cmp.Diff(before, w.effects()); diff != "" {
			t.Fatalf("the retry changed the backend (-before +after):\n%s", diff)
		}
		retry = w.resolve(c)
	}
	if retry.status/100 != 2 {
		t.Fatalf("the retry failed: %s", retry)
	}
	if replayed := retry.header.Get("Idempotent-Replayed") != ""; replayed != (w.operation == "succeeded") {
		t.Errorf("the operation was %q, and the retry's replay is %v", w.operation, replayed)
	}
}

// resolve adopts the object if it is there. Otherwise it forgets the record and starts again.
func (w *cutWrite) resolve(c *client) *reply {
	c.t.Helper()
	method, path, body := w.request()
	if objects := w.objects(); len(objects) > 0 {
		return c.do(method, path, `{"import_id": `+quote(objects[0].ID)+`, `+body[1:])
	}
	c.delete(w.path()).fails(409, "outcome_unknown")
	c.delete(w.path() + "?forget=true").is(204)
	return w.keyed(c).do(method, path, body)
}

// requireDoneOnce checks that the write has been made, that no part of it was made twice, and that
// the record is free.
func (w *cutWrite) requireDoneOnce(c *client) {
	t := c.t
	t.Helper()
	var want []backend.Effect
	if w.oldID != "" {
		want = append(want, backend.Created)
	}
	switch {
	case w.kind == aTwoCallCreate:
		want = append(want, backend.Created, backend.Updated) // the adoption confirms it
	case w.creates():
		want = append(want, backend.Created)
	case w.replaces():
		want = append(want, backend.Deleted, backend.Created)
	case w.kind == aDelete:
		want = append(want, backend.Deleted)
	default:
		want = append(want, backend.Updated)
	}
	if diff := cmp.Diff(want, w.effects()); diff != "" {
		t.Fatalf("the backend's ledger (-want +got):\n%s", diff)
	}
	if w.kind == aDelete {
		c.get(w.path()).is(404)
		return
	}
	object := w.objects()[0]
	c.get(w.path()+"?refresh=true").is(200).has("/status", "ready").has("/drift", []string{}).
		has("/id", object.ID).has("/state/name", w.newName()).has("/state/value", "new").has("/spec/value", "new")
}

func (w *cutWrite) objects() []backend.Object {
	return slices.DeleteFunc(w.backend.Objects(), func(o backend.Object) bool { return !strings.HasPrefix(o.Name, w.name) })
}

func (w *cutWrite) effects() (effects []backend.Effect) {
	for _, r := range w.backend.Ledger() {
		if strings.HasPrefix(r.Name, w.name) && r.Effect != backend.None && r.Effect != backend.Read {
			effects = append(effects, r.Effect)
		}
	}
	return effects
}

// requireRecovery takes each write from its settling to its end, in a subtest.
func requireRecovery(t *testing.T, c *client, writes []*cutWrite) {
	t.Helper()
	for _, w := range writes {
		t.Run(w.String(), func(t *testing.T) {
			c := c.in(t)
			w.requireSettled(c)
			w.finish(c)
			w.requireDoneOnce(c)
		})
	}
}

// sendAside sends a request in the background. The channel gives nil if no answer comes.
func sendAside(c *client, method, path, body string) <-chan *reply {
	answer := make(chan *reply, 1)
	go func() {
		r, _ := c.try(method, path, body)
		answer <- r
	}()
	return answer
}

// receive waits on a channel until what is said has happened.
func receive[T any](t testing.TB, what string, from <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(patience):
		t.Fatalf("gave up waiting until %s", what)
	}
	return v
}

// answerOf waits for a request that was sent aside, and requires that it got an answer.
func answerOf(t testing.TB, answer <-chan *reply) *reply {
	t.Helper()
	if r := receive(t, "the request is answered", answer); r != nil {
		r.t = t
		return r
	}
	t.Fatal("the request got no answer")
	return nil
}

// spooled counts the outcomes in the site's spool.
func (s *site) spooled() int {
	files, err := filepath.Glob(filepath.Join(s.dir, ".tofugate", "spool", "*.sealed"))
	must(s.t, err)
	return len(files)
}

// liveProviders lists the provider processes that the gateway has started and not seen end.
func (g *gateway) liveProviders() (pids []int) {
	for line := range strings.Lines(g.logs()) {
		var entry struct {
			Msg string
			PID int
		}
		switch {
		case !strings.Contains(line, "provider process") || json.Unmarshal([]byte(line), &entry) != nil:
		case entry.Msg == "started a provider process":
			pids = append(pids, entry.PID)
		default:
			pids = slices.DeleteFunc(pids, func(pid int) bool { return pid == entry.PID })
		}
	}
	return pids
}

// awaitLog waits until the gateway has printed a text.
func (g *gateway) awaitLog(text string) {
	g.site.t.Helper()
	eventually(g.site.t, "the log says "+quote(text), func() bool { return strings.Contains(g.logs(), text) })
}
