package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

const rollouts = "/v1/rollouts"

func (e estate) editPair(old, new string) {
	e.t.Helper()
	e.gateway.reload(func() { e.gateway.site.replace("pair.yaml", strings.Replace(estatePair, old, new, 1)) })
}

// rollOut starts a rollout, and returns it once it has ended.
func (e estate) rollOut(body string) *reply {
	e.t.Helper()
	return e.awaitRollout(e.post(rollouts, body).is(202).header.Get("Location"))
}

func (e estate) awaitRollout(path string) (r *reply) {
	e.t.Helper()
	eventually(e.t, "the rollout ends", func() bool { r = e.get(path).is(200); return r.text("/status") != "running" })
	return r
}

// makePairs makes an instance of each NAMESPACE/NAME, which has the label name=NAME.
func (e estate) makePairs(paths ...string) {
	for _, path := range paths {
		ns, name, _ := strings.Cut(path, "/")
		e.put(ns+"/resources/pair/"+name, fmt.Sprintf(`{"labels": {"name": %q}, "spec": {"name": "acme.%s-%s"}}`, name, ns, name)).is(201)
	}
}

func TestARolloutTouchesWhatItIsAskedAndAllowedTo(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "").by("root")
	e.makePairs("team-a/x", "team-a/y", "team-b/x", "other/x")
	e.put("team-a/resources/test_nested/n", `{"spec": {}}`).is(201)
	e.rollOut(`{"type": "pair", "parallel": 4.0}`).has("/status", "succeeded").has("/counts/total", 0)
	e.editPair(`"v1`, `"v2`)
	e.makePairs("team-a/z")
	e.get("team-a/resources?outdated=true&limit=1").lists("/items", "/name", "x")
	e.get("team-a/resources/pair?outdated=true").lists("/items", "/name", "x", "y")
	e.get("team-a/resources?outdated=false").lists("/items", "/name", "z", "n")

	e.by("dev").post(rollouts, `{"type": "pair"}`).fails(403, "forbidden")
	e.post(rollouts, `{"type": "piar"}`).fails(404, "not_found").says("did you mean")
	e.post(rollouts, `{"type": "test_object"}`).fails(422, "invalid")
	e.post(rollouts, `{"type": "pair", "dry_run": true}`).fails(400, "malformed")
	e.post(rollouts, `{"namespaces": [], "parallel": 1.5, "max_failures": "few", "allow_replace": 2}`).fails(422, "invalid").
		lists("/errors", "/pointer", "/type", "/namespaces", "/parallel", "/max_failures", "/allow_replace")
	e.post(rollouts, `{"type": "pair", "namespaces": "team-a"}`).fails(422, "invalid")
	e.post(rollouts, `{"type": "pair", "labels": {"name": null}}`).fails(422, "invalid")

	lead := e.by("lead")
	lead.post(rollouts+"?dry_run=true", `{"type": "pair"}`).is(200).lists("/items", "/namespace", "team-a", "team-a", "team-b").
		lists("/items", "/change/why", "update first", "update first", "update first")
	lead.client = lead.with("Idempotency-Key: k")
	done := lead.rollOut(`{"type": "pair", "labels": {"name": "x"}}`).has("/status", "succeeded").has("/counts/succeeded", 2)
	lead.post(rollouts, `{"labels": {"name": "x"}, "type": "pair"}`).is(202).has("/id", done.text("/id"))
	lead.post(rollouts, `{"type": "pair"}`).fails(422, "idempotency_mismatch")
	e.holds("other-x.first=v1", "team-a-x.first=v2", "team-a-y.first=v1", "team-a-z.first=v2", "team-b-x.first=v2")
	e.get("team-a/operations?request_id="+done.text("/id")).lists("/items", "/id", done.text("/items/0/operation")).has("/items/0/caller", "lead")

	foreign := rollouts + "/" + e.rollOut(`{"type": "pair", "namespaces": ["oth*"]}`).has("/counts/total", 1).text("/id")
	e.by("lead").get(foreign).fails(404, "not_found")
	e.by("lead").post(foreign+"/cancel", "").fails(404, "not_found")
	e.get(rollouts+"/"+done.text("/items/0/operation")).fails(404, "not_found")
	e.by("lead").get(rollouts).lists("/items", "/counts/total", "2", "0")
	next := e.get(rollouts+"?limit=2").lists("/items", "/caller", "root", "lead").text("/next")
	e.get(rollouts+"?cursor="+next).lists("/items", "/counts/total", "0")
	e.cli("lead", 0, []string{"rollout", "--list"}, done.text("/id"))

	// A version that changes no part still makes its instances current.
	e.editPair("version: 1", "version: 1\ndescription: The same.")
	e.rollOut(`{"type": "pair", "namespaces": ["team-a"]}`).has("/counts/succeeded", 3)
	e.get("team-a/resources?outdated=true").lists("/items", "/name")
}

func TestARolloutStopsSkipsAndWaits(t *testing.T) {
	t.Parallel()
	e := newEstate(t, `approvals: [{namespaces: [prod], types: [test_object], actions: [update], approvers: {groups: [dba]}}]`).by("root")
	e.makePairs("dev/a", "dev/b", "dev/c", "dev/d", "prod/a")
	e.editPair(`"v1`, `"v2`)
	const inDev = `{"type": "pair", "namespaces": ["dev"]`
	broken := e.backend.Inject(backend.Fault{Method: "PUT", Name: "acme.dev-b.first", Status: 400, Every: true})
	e.rollOut(inDev+`}`).has("/status", "failed").lists("/items", "/status", "succeeded", "failed", "pending", "pending").has("/items/1/error/code", "invalid")
	e.rollOut(inDev+`, "max_failures": 1}`).has("/status", "failed").lists("/items", "/status", "failed", "succeeded", "succeeded")
	broken.Release()
	waiting := e.rollOut(`{"type": "pair"}`).has("/status", "succeeded").lists("/items", "/status", "succeeded", "awaiting_approval")
	e.get("prod/resources/pair/a").has("/outdated", true)
	e.post(rollouts+"?dry_run=true", `{"type": "pair"}`).lists("/items", "/status", "awaiting_approval")
	e.cli("root", 3, []string{"rollout", "--follow", waiting.text("/id")})
	e.approve("prod/operations/" + waiting.text("/items/1/operation")).is(200)
	e.get(rollouts+"/"+waiting.text("/id")).has("/counts/succeeded", 2)
	e.holds("dev-a.first=v2", "dev-b.first=v2", "dev-c.first=v2", "dev-d.first=v2", "prod-a.first=v2")

	stopAt := func(name string, stop func(path string)) *reply {
		stall := e.backend.Inject(backend.Fault{Method: "PUT", Name: "acme.dev-" + name + ".first", Stall: true})
		path := e.post(rollouts, inDev+`}`).is(202).header.Get("Location")
		<-stall.Arrived
		stop(path)
		stall.Release()
		return e.awaitRollout(path)
	}
	e.editPair(`"v1`, `"v3`)
	stopAt("a", func(path string) { e.post(path+"/cancel", "").is(200).has("/counts/running", 1) }).
		has("/status", "canceled").lists("/items", "/status", "succeeded", "pending", "pending", "pending")
	stopAt("b", func(string) { e.editPair(".first", ".second") }).has("/status", "failed").has("/error/code", "stale_plan").has("/counts/pending", 2)

	e.post(rollouts+"?dry_run=true", inDev+`}`).has("/counts/skipped", 4).has("/items/0/change/action", "replace")
	e.rollOut(inDev+`}`).has("/status", "succeeded").has("/counts/skipped", 4).has("/items/0/error/code", "replace_required")
	e.cli("root", 0, []string{"rollout", "pair", "--namespaces", "dev", "--allow-replace"}, "[4/4] dev/d: succeeded", "4 of 4 brought up to date")
	e.holds("dev-a.second=v1", "dev-b.second=v1", "dev-c.second=v1", "dev-d.second=v1", "prod-a.first=v2")
}

func TestARolloutRemakesNothingHalfDeleted(t *testing.T) {
	t.Parallel()
	const two = estatePair + `  second: {$type: test_object, name: "${input.name}.second", value: "${first.id}"}`
	e := newEstate(t, "").by("root")
	e.gateway.reload(func() { e.gateway.site.replace("pair.yaml", two) })
	e.makePairs("dev/a")
	e.backend.Inject(backend.Fault{Method: "DELETE", Name: "acme.dev-a.first", Status: 503})
	e.delete("dev/resources/pair/a").is(503)
	e.gateway.reload(func() { e.gateway.site.replace("pair.yaml", strings.Replace(two, `"v1`, `"v2`, 1)) })
	e.rollOut(`{"type": "pair"}`).has("/counts/skipped", 1).says("its last write was to delete")
	e.holds("dev-a.first=v1")
}

func TestASweepIsNotHeldToItsCallersCap(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "limits: {operations: 4}").by("root")
	for i := range 12 {
		e.makePairs(fmt.Sprint("dev/a", i))
	}
	e.editPair(`"v1`, `"v2`)
	e.post(rollouts+"?dry_run=true", `{"type": "pair"}`).has("/counts/pending", 12)
	e.delete("dev?confirm=dev").is(204)
	e.holds()
}

const rolledModule = `
terraform {
  required_providers {
    test = { source = "hashicorp/test" }
  }
}
variable "name" { type = string }
resource "test_object" "this" {
  name  = "acme.${var.name}"
  value = "v1"
}
`

func TestAModulesNewVersionReachesEveryInstance(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		const namespaces, each = 20, 10
		b := backend.New(t, backend.Options{})
		s := newSite(t, strings.Replace(estateConfig(b, store), "{pair: {file: pair.yaml}}", "{app: {module: ./app}}", 1))
		s.plain = true
		s.write("app/main.tf", rolledModule)
		e := estate{backend: b, ns: "acme"}.on(s.serve()).by("root")
		for i := range namespaces * each {
			e.put(fmt.Sprintf("team-%02d/resources/app/i%d", i/each, i%each), named(fmt.Sprintf("%03d", i))).is(201)
		}
		e.gateway.reload(func() { s.replace("app/main.tf", strings.Replace(rolledModule, "v1", "v2", 1)) })
		updated := func() int {
			return len(slices.DeleteFunc(e.objects(), func(o string) bool { return !strings.HasSuffix(o, "=v2") }))
		}

		e.cli("root", 0, []string{"rollout", "app", "--dry-run"}, "team-19/i9", "update test_object.this", "200 to bring up to date")
		b.Inject(backend.Fault{Method: "PUT", Name: "acme.020", Status: 400})
		e.cli("root", 1, []string{"rollout", "app"}, "[20/200] team-01/i9: succeeded", "[21/200] team-02/i0: failed", "1 failed, 179 not started")
		if n := updated(); n != 20 {
			t.Fatalf("%d instances were updated", n)
		}

		stall := b.Inject(backend.Fault{Method: "PUT", Name: "acme.100", Stall: true, Status: 500})
		id := strings.TrimSpace(e.cli("root", 0, []string{"rollout", "app", "--parallel", "4", "--detach"}))
		<-stall.Arrived
		e.gateway.kill()
		stall.Release()
		e = e.on(e.gateway.restart()).by("root")
		e.cli("root", 0, []string{"rollout", "--follow", id}, "[180/180]", "Rollout succeeded: 180 of 180")
		updates := slices.DeleteFunc(b.Ledger(), func(r backend.Request) bool { return r.Effect != backend.Updated })
		if updated() != namespaces*each || len(b.Objects()) != namespaces*each || len(updates) != namespaces*each {
			t.Errorf("%d of %d objects are new, by %d updates", updated(), len(b.Objects()), len(updates))
		}
		e.cli("root", 0, []string{"rollout", "app", "--dry-run"}, "No instance is outdated")
	})
}
