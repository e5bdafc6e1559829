package e2e

import (
	"fmt"
	"strings"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// This file is what a release is asked to store. The checks in upgrade_test.go name some of its
// records, and run on the fixtures of every release: add to it, but keep those names.

// Every record is written with oldValue, and a later release changes that to newValue.
const (
	oldValue = "old-value"
	newValue = "new-value"
)

// plant makes an object behind the gateway's back, and returns its id.
func (r *recorder) plant(name string) string {
	return r.backend.Put(backend.Object{Name: name, Value: oldValue}).ID
}

// discard removes an object behind the gateway's back.
func (r *recorder) discard(name string) { r.backend.Delete(onlyIDNamed(r.t, r.backend, name)) }

// refuse has the backend fail the next such request.
func (r *recorder) refuse(method, name string) {
	r.backend.Inject(backend.Fault{Method: method, Name: name, Status: 500, Body: "out of order"})
}

// ifMatch is the header that makes a write depend on a record as it is now.
func (r *recorder) ifMatch(path string) string {
	return "If-Match: " + r.get(path).is(200).header.Get("ETag")
}

// writeObjects makes single objects that are ready, with each method and each option.
func (r *recorder) writeObjects() {
	const objects = "solo/resources/object"
	r.write("POST", objects, objectBody("unnamed", oldValue, false)).is(201)
	r.write("POST", objects, `{"name": "target", "labels": {"team": "sre", "tier": "<gold & ü>"}, "spec": {
		"value": "old-value", "name": "target", "secret": "a-secret", "secret_wo": "never-stored",
		"tags": {"z": "1", "a": "2"}, "rule": [{"name": "web", "port": 443}, {"name": "ssh", "port": 22}]}}`).is(201)
	r.write("PUT", objects+"/referrer", `{"spec": {"name": "referrer", "value": "old-value"},
		"refs": {"/tags/target": "object/target.id", "/tags/copy": "object/target.secret"}}`, "If-None-Match: *").is(201)

	r.write("PUT", objects+"/edited", "spec:\n  name: edited\n  value: 0644\n  tags: {v: 1.10}\n").is(201)
	r.write("PATCH", objects+"/edited", `{"spec": {"value": "old-value", "tags": null}}`, r.ifMatch(objects+"/edited")).is(200)
	r.write("PUT", objects+"/edited", objectBody("edited", oldValue, false), r.ifMatch(objects+"/edited")+`, "another"`).is(200)
	r.write("PATCH", objects+"/edited", `{"labels": {"team": "web"}}`, "If-Match: *", `If-None-Match: "another"`).is(200)
	r.write("PATCH", objects+"/edited", `{"spec": {"name": "renamed"}}`).fails(409, "replace_required")
	r.write("PATCH", objects+"/edited?allow_replace=true", `{"spec": {"name": "renamed"}}`).is(200)

	r.write("PUT", objects+"/imported", `{"import_id": `+quote(r.plant("imported"))+`}`).is(201)
	r.write("PUT", "solo/resources/identity/badge", `{"import_id": "badge", "region": "us", "spec": {"value": "old-value"}}`).is(201)
	r.write("PUT", "solo/resources/nested/defaulted", `{"spec": {"value": "old-value", "single": {"secret": "a-nested-secret"}}}`).is(201)
	r.put("solo/resources/nested/disk", `{"spec": {"value": "old-value", "key": "a"}}`).is(201)
	r.write("PATCH", "solo/resources/nested/disk?allow_replace=true&allow_data_loss=true", `{"spec": {"key": "b"}}`).is(200)

	r.put(objects+"/deleted", objectBody("deleted", oldValue, false)).is(201)
	r.write("DELETE", objects+"/deleted", "", r.ifMatch(objects+"/deleted")).is(204)
	r.put(objects+"/forgotten", objectBody("forgotten", oldValue, false)).is(201)
	r.write("DELETE", objects+"/forgotten?forget=true", "").is(204)
	r.discard("forgotten")

	r.write("DELETE", objects+"/never", "").fails(404, "not_found")
	r.write("DELETE", objects+"/target", "").fails(409, "in_use")
	r.write("PUT", objects+"/invalid", `{"spec": {"no_such_attribute": "invalid"}}`).fails(422, "invalid")
	r.write("PUT", objects+"/target", objectBody("target", oldValue, false), "If-None-Match: *").fails(412, "precondition_failed")
}

// writeTroubledObjects leaves single objects that are failed, missing, unknown or drifted.
func (r *recorder) writeTroubledObjects() {
	const objects = "solo/resources/object/"
	r.backend.Inject(backend.Fault{Name: "tainted", PathSuffix: "/confirm", Status: 500, Body: "out of order"})
	r.write("PUT", objects+"tainted", objectBody("tainted", oldValue, false, `"confirm": true`)).fails(502, "provider_error")
	r.get(objects+"tainted").has("/status", "failed")

	r.put(objects+"missing", objectBody("missing", oldValue, true)).is(201)
	r.discard("missing")
	r.get(objects+"missing?refresh=true").has("/status", "missing")

	id := r.put(objects+"drifted", objectBody("drifted", oldValue, false)).is(201).text("/id")
	r.backend.Put(backend.Object{ID: id, Name: "drifted", Value: "meddled"})
	r.get(objects+"drifted?refresh=true").has("/drift", []string{"/state/value"})

	r.backend.Inject(backend.Fault{Method: "POST", Name: "unknown", AfterCommit: true, Reset: true})
	request := r.keyed("PUT", objects+"unknown", objectBody("unknown", oldValue, false))
	request.send(r.client).fails(502, "interrupted")
	r.leaveUnfinished(request, "unknown", 409)

	r.backend.Inject(backend.Fault{Method: "POST", Name: "retryable", Status: 503})
	request = r.keyed("POST", "solo/resources/object", objectBody("retryable", oldValue, false))
	request.send(r.client).fails(503, "unavailable")
	r.leaveUnfinished(request, "failed", 201)
}

// readFilters records the lists that are found by hashes and indexes.
func (r *recorder) readFilters() {
	const objects = "solo/resources/object"
	r.read(objects+"?label=team=sre").lists("/items", "/name", "target")
	r.read(objects+"?id="+onlyIDNamed(r.t, r.backend, "imported")).lists("/items", "/name", "imported")
	r.read(objects+"?status=unknown").lists("/items", "/name", "unknown")
	r.read(objects + "?limit=1&cursor=" + r.read(objects+"?limit=1").text("/next"))
	for _, plan := range r.transcript.Plans {
		r.readAndReveal(plan)
	}
}

// writeInstances makes instances of a blueprint, one of which is left failed.
func (r *recorder) writeInstances() {
	const pairs, body = "parts/resources/pair", `{"spec": {"value": "old-value"}}`
	r.write("POST", pairs, body).is(201)
	r.write("PUT", pairs+"/whole", `{"labels": {"team": "sre"}, "spec": {"value": "old-value", "password": "a-password"}}`, "If-None-Match: *").is(201)
	r.write("PATCH", pairs+"/whole", `{"spec": {"suffix": "b"}}`).fails(409, "replace_required")
	r.write("PATCH", pairs+"/whole?allow_replace=true", `{"spec": {"suffix": "b"}}`, r.ifMatch(pairs+"/whole")).is(200)

	r.put(pairs+"/halfway", `{"spec": {"value": "earlier"}}`).is(201)
	r.refuse("PUT", "halfway.top-a")
	r.write("PUT", pairs+"/halfway", body).fails(502, "provider_error")
	r.get(pairs+"/halfway").has("/status", "failed")

	r.write("POST", pairs, `{"name": "gone", "spec": {"value": "old-value"}}`).is(201)
	r.write("DELETE", pairs+"/gone/parts/top?forget=true", "").is(204)
	r.discard("gone.top-a")
	r.write("DELETE", pairs+"/gone", "", r.ifMatch(pairs+"/gone")).is(204)

	r.put(pairs+"/left", body).is(201)
	r.write("DELETE", pairs+"/left?forget=true", "").is(204)
	r.discard("left.base")
	r.discard("left.top-a")
}

// fullStack has each form of member, input and output. It takes the start of its objects' names.
const fullStack = `inputs:
  value: {type: string}
  password: {type: string, sensitive: true}
  zones: {type: list(string), default: [eu]}
locals: {prefix: %s}
modules:
  service:
    inputs: {name: {type: string}, value: {type: string}}
    resources:
      server: {$type: object, name: "${input.name}", value: "${input.value}", tags: {mode: 0644}}
resources:
  base: {$type: object, name: "${local.prefix}.base", value: "${input.value}", secret: "${input.password}"}
  found: {$data: object, name: "${base.name}"}
  child: {$type: object, name: "${local.prefix}.child", value: "${input.value} on ${found.id}", tags: {copy: "${base.secret}"}}
  zones: {$for_each: "${input.zones}", $type: object, name: "${local.prefix}.${each.key}", value: "${input.value}"}
  api: {$module: service, name: "${local.prefix}.api", value: "${input.value}"}
  badge: {$type: identity, $region: us, value: "${input.value}"}
outputs:
  child: "${child.id}"
  password: "${base.secret}"
`

// oldObjectAt is objectAt for a fixture, where test_object is served as "object".
func oldObjectAt(address, name string, more ...string) string {
	entries := append([]string{"$type: object", "name: " + name, "value: " + oldValue}, more...)
	return address + ": {" + strings.Join(entries, ", ") + "}"
}

// writeStacks makes stacks that are ready, with each option.
func (r *recorder) writeStacks() {
	const full = "many/stacks/full?input=value=old-value&input=password=a-password&input=zones=[eu,us]"
	document := fmt.Sprintf(fullStack, "full")
	r.write("PUT", full, document, "If-None-Match: *").is(201)
	r.write("PUT", full+"&replace=api.server", document).fails(409, "destroy_not_allowed")
	r.write("PUT", full+"&replace=api.server&replace=zones.us&allow_destroy=true", document, r.ifMatch("many/stacks/full")).is(200)

	r.write("PUT", "many/stacks/guarded", stackOf(oldObjectAt("a", "guarded.a", "$lifecycle: {prevent_destroy: true}"))).is(201)

	const secrets = "inputs: {password: {type: string, sensitive: true}}\nvalues: {password: a-password}\n"
	r.write("PUT", "many/stacks/gone", secrets+stackOf(
		oldObjectAt("a", "gone.a", "secret_wo: never-stored", `secret: "${input.password}"`), "disk: {$type: nested, value: a}")).is(201)
	r.write("PUT", "many/stacks/gone?allow_destroy=true&allow_data_loss=true", stackOf(oldObjectAt("a", "gone.a"))).is(200)
	r.write("DELETE", "many/stacks/gone", "", r.ifMatch("many/stacks/gone")).is(204)
	r.write("DELETE", "many/stacks/gone", "").fails(404, "not_found")
	r.write("PUT", "many/stacks/gone", stackOf(`a: {$type: object, name: "${nowhere.id}"}`)).fails(422, "invalid")
}

// writeTroubledStacks leaves a dormant member, a deposed one, and a stack that failed half-way.
func (r *recorder) writeTroubledStacks() {
	awake := oldObjectAt("awake", "dormant.awake")
	r.put("many/stacks/dormant", stackOf(awake, oldObjectAt("asleep", "dormant.asleep"))).is(201)
	r.write("PUT", "many/stacks/dormant", "on_undeclared: keep\n"+stackOf(awake)).is(200)
	r.get("many/stacks/dormant/resources/asleep").has("/status", "dormant")

	const createFirst = "$lifecycle: {create_before_destroy: true}"
	r.put("many/stacks/deposed", stackOf(oldObjectAt("a", "deposed.first", createFirst))).is(201)
	r.refuse("DELETE", "deposed.first")
	r.write("PUT", "many/stacks/deposed?allow_destroy=true", stackOf(oldObjectAt("a", "deposed.second", createFirst))).fails(502, "provider_error")
	r.get("many/stacks/deposed/resources").says(`"deposed":true`)

	r.refuse("POST", "failed.b")
	r.write("PUT", "many/stacks/failed", stackOf(oldObjectAt("a", "failed.a"), oldObjectAt("b", "failed.b", "$depends_on: [a]"))).fails(502, "provider_error")
	r.get("many/stacks/failed").has("/status", "failed")
}

// cancelStack leaves a stack whose apply was cancelled between its two members.
func (r *recorder) cancelStack() {
	document := stackOf(oldObjectAt("a", "canceled.a"), oldObjectAt("b", "canceled.b", "$depends_on: [a]"))
	request := r.keyed("PUT", "many/stacks/canceled", document)
	stall := r.backend.Inject(backend.Fault{Method: "POST", Name: "canceled.a", Stall: true})
	id := request.send(r.with("Prefer: respond-async")).is(202).text("/operation")
	receive(r.t, "the backend has the first create", stall.Arrived)
	r.post("many/operations/"+id+"/cancel", "").is(200)
	stall.Release()
	answer := request.send(r.client).fails(409, "canceled")
	r.transcript.Writes = append(r.transcript.Writes, exchangeOf(request, answer))
}

// writeStackRoutes uses the routes that change a stack with no document.
func (r *recorder) writeStackRoutes() {
	const adopted = "many/stacks/adopted"
	r.write("POST", adopted+"/imports", `{"address": "a", "type": "object", "import_id": `+quote(r.plant("adopted.a"))+`}`).is(201)
	r.write("POST", adopted+"/imports", `{"address": "b", "type": "identity", "import_id": "b", "region": "us"}`).is(200)
	r.write("POST", adopted+"/moves", `{"to": "group.a", "from": "a"}`, r.ifMatch(adopted)).is(200)
	r.write("DELETE", adopted+"/resources/b?forget=true", "", r.ifMatch(adopted)).is(204)

	const state = `{"version": 4, "resources": [{"mode": "managed", "type": "test_object", "name": "a",
		"provider": "provider[\"example.com/tofugate/test\"]",
		"instances": [{"schema_version": 0, "attributes": {"id": %q, "name": %q, "value": "old-value", "rule": []}}]}]}`
	r.write("POST", "many/stacks/taken/tfstate", fmt.Sprintf(state, r.plant("taken.a"), "taken.a")).is(201)
	r.write("POST", "many/stacks/left/tfstate?alias=west=us", fmt.Sprintf(state, r.plant("left.a"), "left.a")).is(201)
	r.write("DELETE", "many/stacks/left?forget=true", "").is(204)
	r.discard("left.a")
}

// savePlans applies one plan, and leaves two: for a new stack, and with every kind of change.
func (r *recorder) savePlans() {
	const changed = "plans/stacks/changed"
	save := func(stack, query, document string) string {
		return stack + "/plans/" + r.post(stack+"/plans"+query, document).is(201).text("/id")
	}
	first := save(changed, "", stackOf(
		oldObjectAt("updated", "changed.updated"), oldObjectAt("replaced", "changed.replaced"),
		oldObjectAt("deleted", "changed.deleted"), oldObjectAt("here", "changed.moved")))
	r.write("POST", first+"/apply", "", "If-None-Match: *").is(201)
	r.write("POST", first+"/apply", "").fails(409, "stale_plan")

	r.transcript.Plans = []string{
		save(changed, "?replace=replaced", stackOf(
			oldObjectAt("updated", "changed.updated", "tags: {version: 1.10}"), oldObjectAt("replaced", "changed.replaced"),
			oldObjectAt("created", "changed.created"), oldObjectAt("there", "changed.moved", "$from: here"),
			oldObjectAt("imported", "changed.imported", "$import: "+r.plant("changed.imported")))),
		save("plans/stacks/new", "?input=value=old-value", "values: {password: a-password}\n"+fmt.Sprintf(fullStack, "new")),
	}
}

// interruptWrites leaves an operation of each kind waiting for the backend.
func (r *recorder) interruptWrites() {
	const objects = "cut/resources/object"
	for _, name := range []string{"updated", "replaced", "destroyed"} {
		r.put(objects+"/"+name, objectBody(name, "earlier", true)).is(201)
	}
	r.plant("annexed.house")
	afterEffect := func(method, name string) backend.Fault {
		return backend.Fault{Method: method, Name: name, AfterCommit: true}
	}

	r.interrupt(r.keyed("PUT", objects+"/created", objectBody("created", oldValue, true)),
		afterEffect("POST", "created"), "succeeded", 201)
	r.interrupt(r.keyed("POST", objects, objectBody("unsent", oldValue, true)),
		backend.Fault{Method: "POST", Name: "unsent"}, "unknown", 201)
	// This one still looks for an object in its way, so its step is pending.
	r.interrupt(r.keyed("PUT", objects+"/pending", objectBody("pending", oldValue, true)),
		backend.Fault{Method: "GET", Name: "pending"}, "failed", 201)
	r.interrupt(r.keyed("PUT", objects+"/updated", objectBody("updated", oldValue, true)),
		afterEffect("PUT", "updated"), "succeeded", 200)
	r.interrupt(r.keyed("PUT", objects+"/replaced?allow_replace=true", objectBody("replacement", oldValue, true)),
		afterEffect("DELETE", "replaced"), "failed", 200)
	r.interrupt(r.keyed("DELETE", objects+"/destroyed", ""),
		afterEffect("DELETE", "destroyed"), "succeeded", 204)

	chain := stackOf(oldObjectAt("a", "chain.a"),
		oldObjectAt("b", "chain.b", "owner: chain.b", "$depends_on: [a]"), oldObjectAt("c", "chain.c", "$depends_on: [b]"))
	r.interrupt(r.keyed("PUT", "cut/stacks/chain", chain), afterEffect("POST", "chain.b"), "failed", 200)
	r.interrupt(r.keyed("PUT", "cut/resources/annex/annexed", `{"spec": {"value": "old-value"}}`),
		afterEffect("POST", "annexed.wing"), "failed", 201)
}
