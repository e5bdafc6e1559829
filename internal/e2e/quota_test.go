package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func newQuotaSite(t *testing.T, b *backend.Backend, more string) *site {
	s := newSite(t, more+`
blueprints: {pair: {file: pair.yaml}}
quotas:
  - {namespaces: ["ten-*"], max: 10}
  - {namespaces: ["three-*"], max: 3}
  - {namespaces: ["*-typed"], types: [pair], max: 1}
  - {namespaces: ["*-typed"], types: ["random_*"], max: 0}
`+sandboxConfig(b))
	s.write("pair.yaml", stackOf(`a: {$type: test_object, name: "${ns}.${name}.a"}`, `b: {$type: test_object, name: "${ns}.${name}.b"}`))
	return s
}

func named(name string) string { return `{"spec": {"name": "` + name + `"}}` }

func TestAQuotaHoldsUnderARace(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		b := backend.New(t, backend.Options{})
		replicas := []*gateway{newQuotaSite(t, b, store).serve()}
		if store != "" {
			replicas = append(replicas, newQuotaSite(t, b, store).serve())
		}
		for ns, write := range map[string]func(i int) (path, body string){
			"ten-objects":   func(i int) (string, string) { return "resources/test_object", named(fmt.Sprint("o", i)) },
			"ten-instances": func(int) (string, string) { return "resources/pair", `{"spec": {}}` },
			"ten-stacks": func(i int) (string, string) {
				return fmt.Sprint("stacks/s", i), stackOf(objectAt(fmt.Sprint("a", i)), objectAt(fmt.Sprint("b", i), fmt.Sprintf("$depends_on: [a%d]", i)))
			},
		} {
			before := len(b.Ledger())
			var answers []func() *reply
			for i := range 50 {
				method := http.MethodPost
				if ns == "ten-stacks" {
					method = http.MethodPut
				}
				path, body := write(i)
				answers = append(answers, replicas[i%len(replicas)].later(method, ns+"/"+path, body))
			}
			for _, answer := range answers {
				if r := answer(); r.status != http.StatusCreated {
					r.fails(409, "quota_exceeded")
				}
			}
			made := 0
			for _, request := range b.Ledger()[before:] {
				if request.Effect == backend.Created {
					made++
				}
			}
			if made != 10 {
				t.Errorf("%s made %d objects", ns, made)
			}
			replicas[0].get(ns).has("/counts/test_object", 10).has("/quotas/0/used", 10)
		}
	})
}

func TestWhatAQuotaCounts(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		b, r := backend.New(t, backend.Options{}), newRepository(t, t.TempDir())
		r.commit("ns.yaml", "kind: Namespace\nname: three-fleet", "all.yaml", layerOf(`o: {$for_each: [a, b, c, d], $type: test_object, name: "${each.key}"}`))
		g := newQuotaSite(t, b, store+fleetConfig(r, "mode: enforce")).serve()
		refused := func(r *reply) { t.Helper(); r.fails(409, "quota_exceeded") }
		g.post(fleetSync, "").has("/namespaces/0/outcome", "failed").says("quota_exceeded")
		g.get("three-fleet").is(200).has("/counts", literal("{}")).has("/quotas/0/max", 3)

		const objects, stack = "three-a/resources/test_object/", "three-a/stacks/s"
		g.put(objects+"one", named("one")).is(201)
		lookup := "found: {$data: test_object, name: one}"
		refused(g.put(stack+"?dry_run=true", stackOf(objectAt("a"), objectAt("b"), objectAt("c"))))
		g.put(stack, stackOf(objectAt("a"), objectAt("b"), lookup)).is(201)
		g.get("three-a").has("/name", "three-a").has("/counts", literal(`{"test_object":3}`)).has("/quotas", literal(`[{"types":[],"max":3,"used":3}]`))

		calls, id := len(b.Objects()), b.Put(backend.Object{Name: "outside"}).ID
		g.put(objects+"two", named("two")).fails(409, "quota_exceeded").says("quota of 3")
		refused(g.put(objects+"two?dry_run=true", named("two")))
		refused(g.put(objects+"two", `{"import_id": "`+id+`"}`))
		refused(g.post(stack+"/imports", `{"address": "x", "type": "test_object", "import_id": "`+id+`"}`))
		refused(g.post("three-a/stacks/t/tfstate", `{"version": 4, "resources": [{"mode": "managed", "type": "test_object", "name": "x",
			"provider": "provider[\"registry.terraform.io/hashicorp/test\"]", "instances": [{"attributes": {"id": "`+id+`", "name": "outside"}}]}]}`))
		refused(g.put("three-a/resources/pair/p", `{"spec": {}}`))
		if len(b.Objects()) != calls+1 {
			t.Errorf("the backend has %+v", b.Objects())
		}

		// A full namespace can still change, replace, swap and delete.
		g.put(objects+"one", `{"spec": {"name": "one", "value": "new"}}`).is(200)
		first := "$lifecycle: {create_before_destroy: true}"
		g.put(stack+"?allow_destroy=true", stackOf(objectAt("a=renamed", first), objectAt("c"))).is(200).has("/summary/replace", 1)
		g.put("three-b/resources/test_object/one", named("elsewhere")).is(201)
		g.delete(objects + "one").is(204)
		g.put(objects+"two", named("two")).is(201)

		// Every quota that matches holds.
		g.put("ten-typed/resources/pair/p", `{"spec": {}}`).is(201)
		g.put("ten-typed/resources/pair/q", `{"spec": {}}`).fails(409, "quota_exceeded").says("for pair")
		refused(g.put("ten-typed/resources/random_pet/p", `{"spec": {}}`))
		g.get("ten-typed").has("/counts", literal(`{"pair":1,"test_object":2}`)).lists("/quotas", "/used", "2", "1", "0")
	})
}

func TestACrashLeaksNoQuota(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	store := postgresStore(t, testenv.Postgres(t))
	doomed, other := newQuotaSite(t, b, store).serve(), newQuotaSite(t, b, store).serve()
	stall := b.Inject(backend.Fault{Method: "PUT", Stall: true, Status: http.StatusBadRequest})
	defer stall.Release()
	doomed.put("three-a/stacks/s", stackOf(objectAt("a"))).is(201)
	after := "$depends_on: [a]"
	doomed.with("Prefer: wait=0").put("three-a/stacks/s", stackOf(objectAt("a", "value: x"), objectAt("b", after), objectAt("c", after))).is(202)
	<-stall.Arrived
	other.get("three-a").has("/quotas/0/used", 3)
	other.put("three-a/resources/test_object/x", named("x")).fails(409, "quota_exceeded")

	doomed.kill()
	eventually(t, "the room is free again", func() bool { return other.get("three-a").text("/quotas/0/used") == "1" })
	other.put("three-a/resources/test_object/x", named("x")).is(201)
	other.put("three-a/resources/test_object/y", named("y")).is(201)
}

func TestAQuotaNamesTypesThatAreServed(t *testing.T) {
	t.Parallel()
	s := newSite(t, randomProvider+`quotas: [{namespaces: ["*"], types: [random_integr], max: 1}]`)
	requireRefusal(s, []string{"check", "--config", s.config}, `"random_integr", which is not served; did you mean "random_integer"?`)
}

func TestEachCallerHasItsRate(t *testing.T) {
	t.Parallel()
	g := serve(t, "limits: {rate: 1/h, burst: 3}\n"+callerTokens("a", "b"))
	for range 3 {
		g.as("key-of-a").get("/v1/whoami").is(200)
	}
	refusal := g.as("key-of-a").get("acme/resources").fails(429, "throttled")
	if after := refusal.header.Get("Retry-After"); len(after) != len("3600") {
		t.Errorf("Retry-After is %s", after)
	}
	g.as("key-of-b").get("/v1/whoami").is(200)
	g.get("/healthz").is(200)
}

func TestAReplacementUsesNoRoom(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := newQuotaSite(t, b, "").serve()
	const stack, first = "three-a/stacks/s", "$lifecycle: {create_before_destroy: true}"
	g.put(stack, stackOf(objectAt("a", first), objectAt("b"))).is(201)
	stall := b.Inject(backend.Fault{Method: "PUT", Stall: true})
	defer stall.Release()
	g.with("Prefer: wait=0").put(stack+"?allow_destroy=true",
		stackOf(objectAt("a=renamed", first), objectAt("b", "value: x", "$depends_on: [a]"), objectAt("c", "$depends_on: [b]"))).is(202)
	<-stall.Arrived
	eventually(t, "the old object has gone", func() bool { return len(b.Objects()) == 2 && g.get("three-a").text("/quotas/0/used") != "4" })
	g.put("three-a/resources/test_object/x", named("x")).fails(409, "quota_exceeded")
}

func TestAFailedSwapCanBeFinished(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := newQuotaSite(t, b, "").serve()
	const stack = "three-a/stacks/s?allow_destroy=true"
	pair := func(x, y string) string {
		return stackOf(objectAt(x), objectAt(y, "$depends_on: ["+x+"]"), objectAt("z", "value: '${"+y+".id}'", "$depends_on: ["+x+"]"))
	}
	g.put(stack, pair("a", "b")).is(201)
	b.Inject(backend.Fault{Method: "PUT", Status: http.StatusBadRequest})
	g.put(stack, pair("c", "d"))
	g.get("three-a").has("/quotas/0/used", 5)
	g.put(stack, pair("e", "f")).fails(409, "quota_exceeded").says("add 2 and drop 4")
	g.put(stack, pair("c", "e")).is(200)
	g.get("three-a").has("/quotas/0/used", 3)
}

func TestOnlyAnAdminForgetsWhatAQuotaCounts(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := newQuotaSite(t, b, callerTokens("user", "admin")+`  grants:
    - {subjects: [user], namespaces: ["*"], types: ["*"], allow: [read, write]}
    - {subjects: [admin], namespaces: ["*"], types: ["*"], allow: [read, write, admin]}
`).serve()
	for path, body := range map[string]string{"resources/test_object/x": named("x"), "resources/pair/p": `{"spec": {}}`, "stacks/s": stackOf(objectAt("a"))} {
		g.as("key-of-user").put("three-a/"+path, body).is(201)
		g.as("key-of-user").delete("three-a/"+path+"?forget=true").fails(403, "forbidden").says("quota")
		g.as("key-of-admin").delete("three-a/" + path + "?forget=true").is(204)
	}
	g.as("key-of-user").put("free/resources/test_object/y", named("y")).is(201)
	g.as("key-of-user").delete("free/resources/test_object/y?forget=true").is(204)
}
