package e2e

import (
	"net/http"
	"slices"
	"testing"
)

func TestStackPlans(t *testing.T) {
	t.Parallel()
	inStackboxes(t, "", map[string]func(*stackbox){
		"unknowns":   aPlanHasRealUnknowns,
		"why":        aPlanSaysWhy,
		"moves":      movesAndHints,
		"moved-name": aMovedMemberKeepsItsName,
		"imports":    importsInADocument,
		"refresh":    freshRecordsAreSkipped,
		"consent":    destroyingNeedsConsent,
		"protected":  preventDestroy,
		"ignored":    ignoreChanges,
		"absent":     absentMembers,
		"dormant":    dormantRecords,
		"names":      namesClashOrAreReused,
		"types":      aTypeChanges,
		"saved":      savedPlans,
		"stale":      stalePlans,
		"one-offs":   oneOffStackRoutes,
	})
}

func aPlanHasRealUnknowns(s *stackbox) {
	document := stackOf(objectAt("a"), objectAt("b", `value: '${upper("x-${a.id}")}', owner: '${a.name}'`))
	s.plan(document).is(200).plans("create a", "create b").has("/plan/summary/create", 2).
		has("/plan/changes/0/why", "no record at this address").has("/plan/changes/0/before", nil).
		has("/plan/changes/1/unknown", []string{"/id", "/value"}).has("/plan/changes/1/after/owner", "unknowns.a")
	s.did()
	s.get(s.stack).fails(404, "not_found")
	s.get(s.ns+"/operations").lists("/items", "/id")
}

func aPlanSaysWhy(s *stackbox) {
	s.given(stackOf(objectAt("a"), objectAt("b"), objectAt("c"), objectAt("d"), objectAt("e"), objectAt("f"), objectAt("g")))
	s.backend.Delete(s.object("d").ID)
	r := s.put(s.stack+"?dry_run=true&replace=e",
		stackOf(objectAt("a", "value: 1"), objectAt("b=new"), objectAt("c", "owner: x"), objectAt("d"), objectAt("e"), objectAt("f"))).is(200)
	r.plans("update a", "replace b", "replace c", "create d", "replace e", "delete g").
		lists("/plan/changes", "/why", "it differs at value", "name cannot be changed in place", "owner is immutable: it is billed",
			"its object is gone", "a replacement was asked for", "the document no longer declares it").
		has("/plan/changes/1/replace_paths", []string{"/name"})
	s.put(s.stack+"?replace=z", stackOf(objectAt("a"))).fails(422, "invalid")
	s.did()
	s.member("d").has("/status", "ready")

	s.put(s.stack+"?allow_destroy=true&replace=e", stackOf(objectAt("e"))).is(200).has("/summary/replace", 1)
	if calls := s.calls(false); slices.Index(calls, "created e") < slices.Index(calls, "deleted e") || !slices.Contains(calls, "deleted e") {
		s.t.Errorf("e was not replaced by %q", calls)
	}
}

func movesAndHints(s *stackbox) {
	s.given(stackOf(objectAt("port"), "old: {"+objectAt("x")+"}"))
	s.plan(stackOf(objectAt("listen=port"), "old: {"+objectAt("x")+"}")).plans("create listen", "delete port").
		has("/plan/hints", []string{"listen has the type and spec of port; add $from: port to keep the object"})

	moved := stackOf(objectAt("listen=port", "$from: port"), "new: {$from: old, "+objectAt("x", "value: 1")+"}")
	s.plan(moved).plans("none listen", "update new.x").lists("/plan/changes", "/moved_from", "port", "old.x")
	s.records("old.x", "port")
	s.apply(moved).is(200).has("/summary/move", 2)
	s.records("listen", "new.x")
	s.did("updated x")
	s.plan(moved).plans()
}

func aMovedMemberKeepsItsName(s *stackbox) {
	s.given(stackOf("a: {$type: test_versioned}"))
	name := s.member("a").text("/state/name")
	s.apply(stackOf("b: {$type: test_versioned, $from: a}")).is(200)
	s.apply(stackOf("a: {$type: test_versioned}", "b: {$type: test_versioned}")).is(200)
	s.member("b").has("/state/name", name)
	s.member("a").is(200).hides(name)
}

func importsInADocument(s *stackbox) {
	same, differs := objectAt("same", "value: v, $import: "+s.plant("same", "v")), objectAt("differs", "value: w, $import: "+s.plant("differs", "v"))
	document := stackOf(same, differs)
	s.plan(document).plans("none same", "update differs").has("/plan/summary/import", 2)
	s.force(stackOf(same, differs, objectAt("renamed", "$import: "+s.plant("old", "")))).fails(409, "replace_required").says("renamed: name: ")
	s.get(s.stack).fails(404, "not_found")
	s.apply(document).is(201)
	s.did("updated differs")
	s.plan(document).plans()
	s.plan(stackOf(objectAt("none", "$import: obj-0"))).fails(404, "not_found").says("none")
}

func freshRecordsAreSkipped(s *stackbox) {
	document := func(refresh, value string) string {
		return "refresh: " + refresh + "\n" +
			stackOf(objectAt("a"), objectAt("b", "owner: '${a.id}', value: "+value), "d: {$data: test_object, name: '${a.name}'}")
	}
	s.given(document("1h", "1"))
	s.drift("a", "drifted")
	for _, refresh := range []string{"1h", "never"} {
		s.apply(document(refresh, "1")).is(200).has("/summary/skipped", 3)
		if calls := s.calls(true); calls != nil {
			s.t.Fatalf("refresh: %s made the calls %q", refresh, calls)
		}
	}
	s.apply(document("1h", "2")).is(200).has("/summary/skipped", 2)
	s.did("updated b")
	s.plan(document("always", "2")).plans("update a", "read d")
	s.apply(document("1ns", "2")).is(200).has("/summary/skipped", 0)
	s.did("updated a")
}

func destroyingNeedsConsent(s *stackbox) {
	const data = "data: {$type: test_nested}"
	s.given(stackOf(objectAt("a"), objectAt("b"), data))
	next := stackOf(objectAt("a=new"), objectAt("c"), data)
	s.apply(next).fails(409, "destroy_not_allowed").plans("replace a", "delete b", "create c").says("allow_destroy=true")
	s.did()
	s.force(next).is(200)
	s.exist("c", "new")

	next = stackOf(objectAt("a=new"), objectAt("c"))
	s.force(next).fails(409, "destroy_not_allowed").has("/plan/changes/0/loses_data", true).says("allow_data_loss=true")
	s.put(s.stack+"?allow_data_loss=true", next).fails(409, "destroy_not_allowed")
	s.put(s.stack+"?allow_destroy=true&allow_data_loss=true", next).is(200)
	s.records("a", "c")
}

func preventDestroy(s *stackbox) {
	const protected = "$lifecycle: {prevent_destroy: true}"
	s.given(stackOf(objectAt("a"), objectAt("b")))
	s.force(stackOf(objectAt("a", "$state: absent", protected), objectAt("b"))).fails(409, "destroy_not_allowed").says("prevent_destroy")
	s.apply("refresh: never\n" + stackOf(objectAt("a", protected), objectAt("b"))).is(200)
	for _, member := range []string{
		"", objectAt("a=new"), objectAt("a=new", "$lifecycle: {prevent_destroy: false}"), objectAt("a", "$state: absent"),
		"a: {$type: random_pet}", objectAt("z=new", "$from: a"),
	} {
		s.force(stackOf(objectAt("b"), member)).fails(409, "destroy_not_allowed").says("prevent_destroy")
	}
	s.delete(s.stack).fails(409, "destroy_not_allowed")
	s.did()
	s.apply(stackOf(objectAt("a", "$lifecycle: {prevent_destroy: false}"), objectAt("b"))).is(200)
	s.force(stackOf(objectAt("b"))).is(200)
	s.did("deleted a")
}

func ignoreChanges(s *stackbox) {
	document := func(more string) string {
		return stackOf(objectAt("a", "$lifecycle: {ignore_changes: [value, tags.theirs]}", more))
	}
	s.given(document("value: first"))
	s.requireValue("a", "first")
	o := s.object("a")
	o.Value, o.Tags = "drifted", map[string]string{"theirs": "x"}
	s.backend.Put(o)
	s.plan(document("value: second")).plans()
	s.apply(document("value: second, tags: {ours: y}")).is(200)
	if o = s.object("a"); o.Value != "drifted" || o.Tags["theirs"] != "x" || o.Tags["ours"] != "y" {
		s.t.Errorf("the backend has %+v", o)
	}
	s.plan(stackOf(objectAt("a", "$lifecycle: {ignore_changes: [vlaue]}"))).fails(422, "invalid").says("vlaue")
}

func absentMembers(s *stackbox) {
	s.given(stackOf(objectAt("recorded")))
	s.plant("by-rule", "")
	document := stackOf("recorded: {$type: test_object, $state: absent}", objectAt("rule=by-rule", "$state: absent"),
		"id: {$type: test_object, $state: absent, $import: "+s.plant("by-id", "")+"}", objectAt("never", "$state: absent"))
	s.apply(document).fails(409, "destroy_not_allowed").plans("delete recorded", "delete rule", "delete id")
	s.force(document).is(200).has("/summary/delete", 3)
	s.exist()
	s.records()
	s.plan(document).plans()

	// An object that another record holds is not the stack's to destroy.
	s.put(s.ns+"/resources/test_object/one", `{"spec": {"name": "absent.never"}}`).is(201)
	s.force(document).fails(409, "already_exists")
	s.exist("never")
}

func dormantRecords(s *stackbox) {
	s.given(stackOf(objectAt("a"), objectAt("b")))
	kept := "on_undeclared: keep\n" + stackOf(objectAt("a"))
	s.plan(kept).plans("release b")
	s.apply(kept).is(200).has("/summary/release", 1)
	s.member("b").has("/status", "dormant")
	s.drift("b", "drifted")
	s.apply(stackOf(objectAt("a"))).is(200)
	if calls := s.calls(true); slices.ContainsFunc(calls, func(call string) bool { return call != "read a" }) {
		s.t.Fatalf("a dormant record took the calls %q", calls)
	}
	s.apply(stackOf(objectAt("a"), objectAt("c=b"))).fails(409, "already_exists")

	s.apply("refresh: never\n" + stackOf(objectAt("a"), objectAt("b"))).is(200)
	s.did("updated b")
	s.member("b").has("/status", "ready")
	s.apply(kept).is(200)
	s.delete(s.stack).is(204)
	s.exist()
}

func namesClashOrAreReused(s *stackbox) {
	s.apply(stackOf(objectAt("first"), objectAt("a=x"), objectAt("b=x"))).fails(409, "already_exists").says("b: ")
	s.plant("theirs", "")
	s.apply(stackOf(objectAt("first"), objectAt("a=theirs"))).fails(409, "already_exists")
	s.did()
	s.given(stackOf(objectAt("a=x")))
	s.put(s.ns+"/stacks/other", stackOf(objectAt("first"), objectAt("a=x"))).fails(409, "already_exists")

	s.force(stackOf(objectAt("b=x"))).is(200)
	s.did("deleted x", "created x")
	s.force(stackOf(objectAt("a=x"), objectAt("b=y"))).is(200)
	s.did("deleted x", "created y", "created x")
	s.force(stackOf(objectAt("a=y"), objectAt("b=x"))).fails(422, "invalid").says("two applies")
	s.did()
}

func aTypeChanges(s *stackbox) {
	child := objectAt("child", "value: '${a.id}'")
	s.given(stackOf(objectAt("a"), child))
	next := stackOf("a: {$type: random_pet}", child)
	s.apply(next).fails(409, "destroy_not_allowed").plans("delete a", "create a", "update child")
	s.force(next).is(200)
	s.did("deleted a", "updated child")
	s.requireValue("child", s.member("a").has("/type", "random_pet").text("/id"))
}

func savedPlans(s *stackbox) {
	s.given(stackOf(objectAt("a"), objectAt("b")))
	saved := s.post(s.stack+"/plans?input=v=1.10&replace=a", "inputs: {v: {type: string}}\n"+
		stackOf(objectAt("a", "value: '${input.v}', secret: secret-marker"))).is(201).plans("replace a", "delete b").hides("secret-marker")
	path := saved.header.Get("Location")
	s.get(path).is(200).has("", literal(saved.body))
	s.get(path + "?reveal=true").is(200).says("secret-marker")
	s.get(s.ns+"/stacks/other/plans/"+saved.text("/id")).fails(404, "not_found")
	s.did()

	s.post(path+"/apply", "").is(200).has("/summary/replace", 1).has("/summary/delete", 1)
	s.exist("a")
	s.requireValue("a", "1.10")
	s.post(path+"/apply", "").fails(409, "stale_plan")
}

func stalePlans(s *stackbox) {
	s.plant("source", "1")
	document := func(value string) string {
		return stackOf("d: {$data: test_object, name: '${ns}.source'}", objectAt("a"), objectAt("b", "value: '${d.value}"+value+"'"))
	}
	goesStale := func(change func()) {
		s.t.Helper()
		path := s.post(s.stack+"/plans", document("next")).is(201).header.Get("Location")
		change()
		s.calls(false)
		s.post(path+"/apply", "").fails(409, "stale_plan")
		s.did()
		s.apply(document("")).is(200)
	}
	goesStale(func() { s.given(document("")) })
	goesStale(func() { s.apply(document("other")).is(200) })
	goesStale(func() { s.drift("a", "drifted") })
	goesStale(func() { s.backend.Delete(s.object("b").ID) })
	goesStale(func() { s.drift("source", "2") })
	goesStale(func() { s.delete(s.stack).is(204); s.given(document("")) })
}

func oneOffStackRoutes(s *stackbox) {
	s.post(s.stack+"/moves", `{"from": "a", "to": "b"}`).fails(404, "not_found")
	s.given(stackOf(objectAt("a"), "g: {"+objectAt("b", "value: '${a.id}'")+"}"))
	s.post(s.stack+"/moves?dry_run=true", `{"from": "g", "to": "h"}`).is(200).plans("none h.b")
	s.records("a", "g.b")
	s.post(s.stack+"/moves", `{"from": "g", "to": "h"}`).is(200)
	s.member("a").has("/dependents", []string{"h.b"})
	s.post(s.stack+"/moves", `{"from": "h.b", "to": "a"}`).fails(409, "already_exists")
	s.post(s.stack+"/moves", `{"from": "g", "to": "i"}`).fails(404, "not_found")
	s.post(s.stack+"/moves", `{"from": "a["}`).fails(422, "invalid").says("/from", "/to")

	adopt := func(address string) *reply {
		return s.post(s.stack+"/imports", quote(map[string]string{"address": address, "type": "test_object", "import_id": s.object("a").ID}))
	}
	adopt("c").fails(409, "already_exists")
	s.delete(s.stack+"/resources/a").fails(400, "malformed")
	s.delete(s.stack + "/resources/a?forget=true").is(204)
	s.delete(s.stack+"/resources/a?forget=true").fails(404, "not_found")
	adopt("h.b").fails(409, "already_exists")
	adopt("c").is(200)
	s.plan(stackOf(objectAt("c=a"), "h: {"+objectAt("b", "value: '${c.id}'")+"}")).plans()

	s.with("If-None-Match: *").put(s.stack, "{}").fails(412, "precondition_failed")
	s.with(`If-Match: "other"`).delete(s.stack).fails(412, "precondition_failed")
	s.with("If-Match: "+s.get(s.stack).header.Get("ETag")).do(http.MethodDelete, s.stack+"?forget=true", "").is(204)
	s.get(s.stack).fails(404, "not_found")
	s.did()
}
