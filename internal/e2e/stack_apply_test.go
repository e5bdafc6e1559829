package e2e

import (
	"syscall"
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestStackApplies(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		inStackboxes(t, store, map[string]func(*stackbox){
			"order":    orderFollowsNewAndRecordedReferences,
			"through":  orderReachesThroughDataSources,
			"parallel": independentMembersRunTogether,
			"failure":  aFailureBlocksOnlyItsDependents,
			"undone":   aFailedChildKeepsItsParent,
			"deposing": createBeforeDestroy,
			"deposed":  createBeforeDestroyThatFails,
			"wider":    aWiderActionIsRefused,
			"cancel":   progressBusyAndCancel,
			"keys":     stackIdempotencyKeys,
		})
	})
}

const createFirst = "$lifecycle: {create_before_destroy: true}"

func orderFollowsNewAndRecordedReferences(s *stackbox) {
	s.apply("locals: {id: '${b.id}'}\n" + stackOf(
		objectAt("d", "$depends_on: [g]"), "g: {"+objectAt("c", "value: '${local.id}'")+"}", objectAt("b", "value: '${a.id}'"), objectAt("a"))).is(201)
	s.did("created a", "created b", "created c", "created d")

	// Only the records know that b read a, and d waited for c.
	s.force(stackOf(objectAt("n"), objectAt("b", "value: '${n.id}'"), "g: {"+objectAt("c", "value: '${b.id}'")+"}", objectAt("d", "$depends_on: [g.c]"))).is(200)
	s.did("created n", "updated b", "deleted a")
	s.force(stackOf(objectAt("n=m"), objectAt("b", "owner: '${n.id}'"), "g: {"+objectAt("c", "value: '${b.id}'")+"}", objectAt("d", "$depends_on: [g.c]"))).is(200)
	s.did("deleted b", "deleted n", "created m", "created b", "updated c")
	s.delete(s.stack).is(204)
	s.did("deleted d", "deleted c", "deleted b", "deleted m")
	s.get(s.stack).fails(404, "not_found")
}

func orderReachesThroughDataSources(s *stackbox) {
	reads := func(parent string) string { return "d: {$data: test_object, name: '${" + parent + ".name}'}" }
	s.given(stackOf(objectAt("a", "owner: one"), reads("a"), objectAt("child", "owner: '${d.id}'")))
	s.force(stackOf(objectAt("a", "owner: two"), reads("a"), objectAt("child", "owner: '${d.id}'"))).is(200)
	s.did("deleted child", "deleted a", "created a", "created child")

	// The data source moves on at the first attempt, and the child only at the second.
	owner := "owner: '" + s.object("child").Owner + "'"
	s.apply(stackOf(objectAt("a", "owner: two"), objectAt("b"), reads("a"), objectAt("child", owner, "value: '${d.id}'"))).is(200)
	s.calls(true)
	moved := stackOf(objectAt("b"), reads("b"), objectAt("child", owner, "value: '${d.id}'"))
	for range 2 {
		s.refuse("PUT", "child")
		s.force(moved).fails(502, "provider_error")
		s.did()
	}
	s.force(moved).is(200)
	s.did("updated child", "deleted a")
}

func independentMembersRunTogether(s *stackbox) {
	stalls := []*backend.Injection{s.stall("POST", "a"), s.stall("POST", "b"), s.stall("POST", "d")}
	operation := s.begin(stackOf(objectAt("a"), objectAt("b"), objectAt("c"), objectAt("d", "value: '${c.id}'")))
	for _, stall := range stalls {
		s.await(stall)
	}
	s.member("c").has("/status", "ready")
	for _, stall := range stalls {
		stall.Release()
	}
	s.ended(operation).has("/status", "succeeded").has("/progress/done", 4)
}

func aFailureBlocksOnlyItsDependents(s *stackbox) {
	document := "outputs: {c: '${c.id}'}\n" + stackOf(objectAt("a"), objectAt("b", "value: '${a.id}'"), objectAt("c", "value: '${b.id}'"),
		objectAt("x"), objectAt("y", "value: '${x.id}'"))
	s.refuse("POST", "b")
	s.apply(document).fails(502, "provider_error").says("b: ").lists("/errors", "/pointer", "/resources/b")
	s.didInAnyOrder("created a", "created x", "created y")
	s.get(s.stack).has("/status", "failed").has("/summary/create", 3)
	s.records("a", "x", "y")
	s.apply(document).is(200).has("/status", "ready").has("/summary/create", 2).has("/outputs/c", s.object("c").ID)
	s.did("created b", "created c")
}

func aFailedChildKeepsItsParent(s *stackbox) {
	s.given(stackOf(objectAt("a"), objectAt("b", "value: '${a.id}'"), objectAt("c", "value: '${b.id}'")))
	next := stackOf(objectAt("b"), objectAt("c", "value: '${b.id}'"))
	s.refuse("PUT", "b")
	s.force(next).fails(502, "provider_error")
	s.did()
	s.force(next).is(200)
	s.did("updated b", "deleted a")

	s.refuse("DELETE", "c")
	s.delete(s.stack).fails(502, "provider_error")
	s.records("b", "c")
	s.delete(s.stack).is(204)
	s.did("deleted c", "deleted b")
}

func createBeforeDestroy(s *stackbox) {
	document := func(root string) string {
		return stackOf(objectAt("root="+root), objectAt("a=a-"+root, "owner: '${root.id}'", createFirst), objectAt("child", "value: '${a.id}'"))
	}
	s.given(document("1"))
	s.force(document("2")).is(200).has("/summary/replace", 2)
	s.did("created 2", "created a-2", "updated child", "deleted a-1", "deleted 1")
	s.records("a", "child", "root")
	s.put(s.stack+"?allow_destroy=true&replace=a", document("2")).fails(409, "already_exists").says("another name")
}

func createBeforeDestroyThatFails(s *stackbox) {
	document := func(name string) string {
		return stackOf(objectAt("a="+name, "confirm: true", createFirst), objectAt("child", "value: '${a.id}'"))
	}
	s.given(document("1"))
	s.refuse("POST", "2")
	s.force(document("2")).fails(502, "provider_error")
	s.records("a", "child").lacks("/items/0/deposed").has("/items/0/id", s.object("1").ID)
	s.plan(document("1")).plans()

	// Half made, then the child's update fails, and then the delete. None needs consent again.
	s.backend.Inject(backend.Fault{Name: s.ns + ".2", PathSuffix: "/confirm", Status: 500})
	s.force(document("2")).fails(502, "provider_error")
	s.did("created 2")
	s.refuse("PUT", "child")
	s.apply(document("2")).fails(502, "provider_error")
	s.did("deleted 2", "created 2", "confirmed 2")
	s.refuse("DELETE", "1")
	s.apply(document("2")).fails(502, "provider_error")
	s.did("updated child")
	s.records("a", "a", "child").has("/items/1/deposed", true)
	s.apply(document("2")).is(200)
	s.did("deleted 1")
	s.records("a", "child")
	s.requireValue("child", s.object("2").ID)
}

func aWiderActionIsRefused(s *stackbox) {
	s.given(stackOf(objectAt("b")))
	stall := s.stall("POST", "a")
	operation := s.begin(stackOf(objectAt("a"), objectAt("b", "value: '${a.id}'")))
	s.await(stall)
	o := s.object("b")
	o.Owner = "another"
	s.backend.Put(o)
	stall.Release()
	s.ended(operation).has("/error/code", "stale_plan").says("showed the action update", "it is replace")
	s.did("created a")
}

func progressBusyAndCancel(s *stackbox) {
	document := stackOf(objectAt("a"), objectAt("b", "value: '${a.id}'"), objectAt("c", "value: '${b.id}'"))
	stall := s.stall("POST", "b")
	operation := s.begin(document)
	s.await(stall)
	running := s.get(operation).has("/status", "running").has("/target", "stack/app").has("/progress/total", 3).has("/progress/done", 1).
		lists("/progress/steps", "/address", "a", "b")
	s.get(s.stack).has("/status", "creating").has("/operation", running.text("/id"))
	for _, r := range []*reply{s.apply(document), s.delete(s.stack), s.post(s.stack+"/moves", `{"from": "a", "to": "z"}`)} {
		r.fails(409, "busy").has("/retryable", true)
	}

	s.post(operation+"/cancel", `{"dry_run": true}`).fails(400, "malformed")
	if r := s.post(operation+"/cancel", ""); r.status >= 300 {
		s.t.Fatal(r)
	}
	stall.Release()
	s.ended(operation).has("/status", "failed").has("/error/code", "canceled").has("/progress/done", 2)
	s.did("created a", "created b")
	s.apply(document).is(200)
	s.did("created c")
}

func stackIdempotencyKeys(s *stackbox) {
	first, second := stackOf(objectAt("a", "value: 1")), stackOf(objectAt("a", "value: 2"))
	keyed, stall := s.with("Idempotency-Key: k"), s.stall("POST", "a")
	operation := keyed.with("Prefer: respond-async").put(s.stack, first).is(202).text("/operation")
	keyed.with("Prefer: respond-async").put(s.stack, first).is(202).has("/operation", operation)
	stall.Release()
	keyed.put(s.stack, first).is(201).has("/operation", operation)
	s.apply(second).is(200)
	keyed.put(s.stack, first).is(201).has("/revision", 1)
	keyed.put(s.stack, second).fails(422, "idempotency_mismatch")
	s.did("created a", "updated a")

	path := s.post(s.stack+"/plans", first).is(201).header.Get("Location")
	for range 2 {
		s.with("Idempotency-Key: plan").post(path+"/apply", "").is(200).has("/revision", 3)
	}
	for range 2 {
		s.with("Idempotency-Key: delete").delete(s.stack).is(204)
	}
	s.did("updated a", "deleted a")
}

func TestAStackApplyIsCutShort(t *testing.T) {
	t.Parallel()
	document := stackOf(objectAt("a"), objectAt("b", "value: '${a.id}'"), objectAt("c", "value: '${b.id}'"))
	onBothStores(t, func(t *testing.T, store string) {
		b := backend.New(t, backend.Options{})
		g := serve(t, store+stackboxConfig(b))
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
			s := newStackbox(g.client, b, signal.String())
			stall := s.stall("POST", "b")
			operation := s.begin(document)
			s.await(stall)
			g.signal(signal)
			eventually(t, "the gateway stops serving", func() bool {
				r, err := s.try("GET", "/readyz", "")
				return err != nil || r.status != 200
			})
			stall.Release()
			receive(t, "the gateway exits", g.exited)

			g = g.restart()
			s.client = g.client
			s.ended(operation).has("/status", "failed").has("/error/code", "interrupted")
			s.get(s.stack).has("/status", "failed")
			s.records("a", "b").lists("/items", "/status", "ready", "ready")
			s.apply(document).is(200).has("/summary/create", 1)
			s.did("created a", "created b", "created c")
			s.requireValue("c", s.object("b").ID)
		}
	})
}
