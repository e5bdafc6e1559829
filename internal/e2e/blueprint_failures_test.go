package e2e

import (
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func towerIsUndone(_ *testing.T, w tower) {
	target := w.name + "/resources/test_nested/n"
	w.put(target, `{"spec": {"value": "a"}}`).is(201)
	fault := w.refuse("POST", "top")
	failure := w.put(w.path, `{"spec": {}, "refs": {"/value": "test_nested/n.value"}}`).fails(502, "provider_error").
		says("top", "destroyed again").lacks("/resource")
	w.wrote("created base", "created middle", "deleted middle", "deleted base")
	w.get(w.path).fails(404, "not_found")
	w.get(w.name+"/operations/"+failure.text("/operation")).is(200).has("/status", "failed")
	w.delete(target).is(204)

	fault.Release()
	w.put(w.path, `{"spec": {"value": "b"}}`).is(201).has("/revision", 1)
	w.stands("base=b", "middle=b", "top=b")
}

// adopting puts a base in the backend, and returns a body that adopts it.
func (w tower) adopting() string {
	base := w.backend.Put(backend.Object{Name: w.name + "-base", Owner: w.name + "-base", Value: "a"})
	return `{"spec": {"value": "a", "adopt": "` + base.ID + `"}}`
}

func towerAdopts(_ *testing.T, w tower) {
	body := w.adopting()
	w.refuse("POST", "top")
	w.put(w.path, body).fails(502, "provider_error")
	w.get(w.path).fails(404, "not_found")
	w.wrote("created middle", "deleted middle")

	// Nor is it destroyed when a DELETE finishes the rollback.
	fault := w.refuse("DELETE", "middle")
	w.put(w.path, body).fails(502, "provider_error").says("; middle could not be destroyed")
	fault.Release()
	w.delete(w.path).is(204)
	w.stands("base=a")
}

func towerNeverReplacesWhatItAdopts(_ *testing.T, w tower) {
	shed := w.backend.Put(backend.Object{Name: w.name + "-shed", Value: "a"})
	w.put(w.path+"?allow_replace=true&allow_data_loss=true", `{"spec": {"value": "a", "adopt": "`+shed.ID+`"}}`).fails(409, "replace_required")
	w.wrote()
}

func towerIsStuck(_ *testing.T, w tower) {
	const body = `{"spec": {"value": "a"}}`
	create, destroy := w.refuse("POST", "top"), w.refuse("DELETE", "middle")
	w.put(w.path, body).fails(502, "provider_error").has("/resource", "/v1/namespaces/"+w.path)
	w.get(w.path).is(200).has("/status", "failed").has("/spec/value", "a")
	w.stands("base=a", "middle=a")
	w.delete(w.path).fails(502, "provider_error")
	w.get(w.name+"/resources?status=failed").is(200).has("/items/0/name", w.name)

	create.Release()
	destroy.Release()
	w.put(w.path, body).is(201).has("/status", "ready")
	w.wrote("created base", "created middle", "created top")
}

func towerResumes(_ *testing.T, w tower) {
	const update = `{"spec": {"value": "b"}}`
	w.put(w.path, `{"spec": {"value": "a"}}`).is(201)
	fault := w.refuse("PUT", "middle")
	w.put(w.path, update).fails(502, "provider_error").says("middle")
	w.get(w.path).is(200).has("/status", "failed").has("/spec/value", "a").has("/state/value", "a")
	w.stands("base=b", "middle=a", "top=a")

	fault.Release()
	w.put(w.path, update).is(200).has("/status", "ready").has("/state/value", "b")
	w.wrote("created base", "created middle", "created top", "updated base", "updated middle", "updated top")
}

// One crash cuts five writes short, each just after the backend has acted on its middle.
func TestBlueprintsAfterACrash(t *testing.T) {
	t.Parallel()
	const body, update, unfindable = `{"spec": {"value": "a"}}`, `{"spec": {"value": "b"}}`, `{"spec": {"value": "a", "findable": false}}`
	s, b := towerSite(t)
	g := s.serve()
	cut := func(name, method, body string) {
		w := newTower(g.client, b, name)
		stall := b.Inject(backend.Fault{Method: method, Name: name + "-middle", AfterCommit: true, Stall: true})
		w.with("Prefer: respond-async", "Idempotency-Key: cut").put(w.path, body).is(202)
		receive(t, "the middle is written", stall.Arrived)
	}
	cut("made", "POST", body)
	cut("adopted", "POST", newTower(g.client, b, "adopted").adopting())
	cut("unknown", "POST", unfindable)
	w := newTower(g.client, b, "updated")
	w.put(w.path, body).is(201)
	cut("updated", "PUT", update)
	newTower(g.client, b, "undoing").refuse("POST", "top")
	cut("undoing", "DELETE", body)

	g.kill()
	g = g.restart()
	recovered := func(name string) tower {
		w := newTower(g.client, b, name)
		eventually(t, name+" is recovered", func() bool { return w.get(name+"/operations").text("/items/0/status") != "running" })
		w.get(name+"/operations").has("/items/0/error/code", "interrupted")
		return w
	}

	w = recovered("made")
	w.get(w.path).fails(404, "not_found")
	w.wrote("created base", "created middle", "deleted middle", "deleted base")
	w.with("Idempotency-Key: cut").put(w.path, body).is(201)
	w.stands("base=a", "middle=a", "top=a")

	w = recovered("adopted")
	w.get(w.path).fails(404, "not_found")
	w.stands("base=a")

	w = recovered("undoing")
	w.get(w.path).fails(404, "not_found")
	w.stands()

	w = recovered("updated")
	w.stands("base=b", "middle=b", "top=a")
	w.with("Idempotency-Key: cut").put(w.path, update).is(200)
	w.wrote("created base", "created middle", "created top", "updated base", "updated middle", "updated top")

	requireWayOutOfUnknownPart(recovered("unknown"), unfindable)
}

// Nothing says whether the middle was made, so only a person can tell the gateway to go on.
func requireWayOutOfUnknownPart(w tower, body string) {
	middle := w.path + "/parts/middle"
	w.get(w.path).is(200).has("/status", "failed")
	w.put(w.path, body).fails(409, "outcome_unknown").says("/parts/middle?forget=true").hides("state rm")
	w.delete(w.path).fails(409, "outcome_unknown").says("/parts/middle?forget=true")
	w.delete(middle+"?forget=true").fails(403, "forbidden")
	w.boss.delete(middle).fails(400, "malformed")
	w.boss.delete(w.path+"/parts/cellar?forget=true").fails(404, "not_found")
	w.boss.delete(middle+"?forget=true&dry_run=true").is(200).has("/change/action", "update")
	w.boss.get(w.path+"/parts").has("/items/1/status", "unknown")

	w.boss.delete(middle + "?forget=true").is(204)
	w.get(w.path).is(200).has("/status", "failed").has("/revision", 0)
	w.delete(w.path).is(204)
	w.stands("middle=a")
}
