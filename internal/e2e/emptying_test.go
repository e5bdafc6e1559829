package e2e

import (
	"slices"
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestEmptyingANamespace(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		newEstate(t, store).by("root").each(t, map[string]func(*testing.T, estate){
			"order": dependentsGoFirst, "refused": whatIsRefusedDeletesNothing, "closed": aNamespaceIsClosedMeanwhile,
			"failing": aFailureHoldsUpOnlyItsTargets, "forgotten": aNamespaceIsForgotten,
		})
	})
}

// populate makes a stack, and two resources that refer to a third.
func (e estate) populate() {
	e.write(writtenKinds["stack"], "", "s", "").is(201)
	e.put(e.at("resources/test_object/a"), named(e.ns+".a")).is(201)
	e.put(e.at("resources/pair/b"), `{"refs": {"/value": "test_object/a.id"}, "spec": {"name": "`+e.ns+`.b"}}`).is(201)
	e.put(e.at("resources/test_object/c"), `{"refs": {"/value": "test_object/a.id"}, "spec": {"name": "`+e.ns+`.c"}}`).is(201)
}

func (e estate) emptying(more string) string { return e.ns + "?confirm=" + e.ns + more }

func dependentsGoFirst(t *testing.T, e estate) {
	e.populate()
	e.put("neighbour/resources/test_nested/n", `{"spec": {}}`).is(201)
	e.by("dev").delete(e.emptying("")).fails(403, "forbidden")
	e.delete(e.ns).fails(400, "malformed").says("?confirm=order")
	e.delete(e.ns+"?confirm=neighbour").fails(400, "malformed")
	e.delete(e.ns+"?dry_run=true").is(200).lists("/changes", "/address", "pair/b", "stack/x/first", "test_object/c", "test_object/a")
	e.cli("root", 1, []string{"empty", e.ns}, "4 to destroy", "add --auto-approve")
	e.cli("root", 0, []string{"empty", e.ns, "--auto-approve"}, "test_object/a: Destruction complete", "The namespace is empty")
	e.holds()
	if story := e.story(); story[len(story)-1] != "deleted test_object/a 1" || len(story) != 8 {
		t.Errorf("the events are %q", story)
	}
	e.get("neighbour/resources/test_nested/n").is(200)
	e.get(e.at("operations?target=namespace")).lists("/items", "/target", "namespace/order").has("/items/0/progress/done", 4)
	e.delete(e.emptying("")).is(204)
}

func whatIsRefusedDeletesNothing(_ *testing.T, e estate) {
	e.put(e.at("resources/test_object/a"), named("refused.a")).is(201)
	e.put(e.at("stacks/x"), `{resources: {n: {$type: test_nested, $lifecycle: {prevent_destroy: true}}}}`).is(201)
	e.delete(e.emptying("&allow_data_loss=true")).fails(409, "destroy_not_allowed").says("nothing was deleted, because of stack/x")
	e.put(e.at("stacks/x"), `{resources: {n: {$type: test_nested}}}`).is(200)
	e.delete(e.emptying("")).fails(409, "destroy_not_allowed").says("stack/x/n", "allow_data_loss=true").has("/plan/summary/delete", 2)
	e.holds("a=")

	keyed := e.with("Idempotency-Key: k")
	keyed.delete(e.emptying("&allow_data_loss=true")).is(204)
	e.put(e.at("resources/test_object/a"), named("refused.a")).is(201)
	keyed.delete(e.emptying("&allow_data_loss=true")).is(204)
	e.holds("a=")
}

func aNamespaceIsClosedMeanwhile(_ *testing.T, e estate) {
	e.put(e.at("resources/test_object/a"), named("closed.a")).is(201)
	planning := e.backend.Inject(backend.Fault{Method: "GET", Name: "closed.a", Stall: true})
	deleting := e.backend.Inject(backend.Fault{Method: "DELETE", Name: "closed.a", Stall: true})
	answer := sendAside(e.with("Prefer: respond-async"), "DELETE", e.emptying(""), "")
	<-planning.Arrived
	e.put(e.at("resources/test_object/late"), named("closed.late")).is(201) // after the list was made
	planning.Release()
	operation := (<-answer).is(202).header.Get("Location")
	<-deleting.Arrived
	e.put(e.at("resources/test_object/b"), named("closed.b")).fails(409, "busy").says("being emptied")
	e.put(e.at("stacks/b"), `{resources: {}}`).fails(409, "busy")
	e.get(e.at("resources/test_object/late?reveal=true")).is(200)
	e.put("open/resources/test_nested/n", `{"spec": {}}`).is(201)
	deleting.Release()
	e.with("Prefer: wait=30").get(operation).has("/status", "succeeded").has("/progress/done", 2)
	e.holds()
	e.put(e.at("resources/test_object/b"), named("closed.b")).is(201)
}

func aFailureHoldsUpOnlyItsTargets(t *testing.T, e estate) {
	e.populate()
	e.backend.Inject(backend.Fault{Method: "DELETE", Name: "failing.c", Status: 400})
	e.delete(e.emptying("")).fails(422, "invalid").says("failing/test_object/c", "failing/test_object/a")
	if left := e.objects(); len(left) != 2 {
		t.Errorf("%q are left", left)
	}
	e.delete(e.emptying("")).is(204)
	e.holds()
}

func aNamespaceIsForgotten(t *testing.T, e estate) {
	e.populate()
	before := e.objects()
	e.cli("root", 1, []string{"empty", e.ns, "--forget"}, "test_object/a will be forgotten", "add --auto-approve")
	e.cli("root", 0, []string{"empty", e.ns, "--forget", "--auto-approve"}, "Dropped 4 records")
	e.get(e.ns).has("/counts", map[string]int{})
	if !slices.Equal(before, e.objects()) {
		t.Errorf("of %q, %q are left", before, e.objects())
	}
}

func TestEmptyingCarriesOnAfterAStop(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "").by("root")
	e.populate()
	stall := e.backend.Inject(backend.Fault{Method: "DELETE", Name: "acme.c", Stall: true, Status: 500})
	operation := e.with("Prefer: respond-async").delete(e.emptying("")).is(202).header.Get("Location")
	<-stall.Arrived
	e.gateway.kill()
	stall.Release()

	reading := e.backend.Inject(backend.Fault{Method: "GET", Name: "acme.a", Stall: true})
	e = e.on(e.gateway.restart())
	<-reading.Arrived
	e = e.on(e.gateway.restart()).by("root") // with SIGTERM this time
	e.with("Prefer: wait=60").get(operation).has("/status", "succeeded")
	e.holds()
}
