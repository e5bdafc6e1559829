package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestExpiry(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		tests := map[string]func(*testing.T, estate){
			"referred": whatIsReferredToStays, "protected": aProtectedStackStays, "renewed": aRenewalJustInTimeHolds,
			"failing": aFailedExpiryIsTriedAgain, "clients": renewingFromClients, "saved": aSavedPlanHasItsTTL,
			"hung": aBackendThatHangsHoldsUpNoOtherNamespace,
		}
		everyKind(tests, "expires", whatExpiresIsDeleted)
		everyKind(tests, "dates", aTTLSetsTheDate)
		everyKind(tests, "renewal", aRenewalCallsNoProvider)
		everyKind(tests, "preview", aRuleBoundsTheTTL)
		newEstate(t, store+`
expiry:
  - {namespaces: ["preview-*"], types: [test_object, pair, stack], default: 3d, max: 14d}
  - {namespaces: ["preview-*"], max: 1s}
`).each(t, tests)
	})
}

// expiresIn checks how long after a time a write's answer says that its record expires.
func (r *reply) expiresIn(life time.Duration, sent time.Time) *reply {
	r.t.Helper()
	at, err := time.Parse(time.RFC3339Nano, r.text("/expires_at"))
	if start := at.Add(-life); err != nil || start.Before(sent.Truncate(time.Microsecond)) || start.After(time.Now()) {
		r.t.Fatalf("want it to expire %s after the write: %s", life, r)
	}
	return r
}

func whatExpiresIsDeleted(_ *testing.T, e estate, k written) {
	e.write(k, "", "a", "", `"ttl": "1s"`).is(201)
	e.awaitEvent("expired " + k.subject + " 1")
	e.told(k.made+" "+k.subject+" 1", "expired "+k.subject+" 1")
	e.get(e.at(k.path)).is(404)
	e.get(e.at("operations")).has("/items/0/kind", "expire").has("/items/0/caller", "system:expiry")
	e.holds()
}

func aTTLSetsTheDate(_ *testing.T, e estate, k written) {
	e.write(k, "", "a", "").is(201).lacks("/expires_at")
	sent := time.Now()
	e.write(k, "?dry_run=true", "a", "", `"ttl": "1h"`).expiresIn(time.Hour, sent)
	e.get(e.at(k.path)).lacks("/expires_at")
	date := e.write(k, "", "a", "", `"ttl": "72h"`).is(200).has("/revision", 1).expiresIn(72*time.Hour, sent).text("/expires_at")
	e.write(k, "", "a", "+").has("/expires_at", date)
	e.write(k, k.consent, "b", "").has("/expires_at", date)
	e.post(e.at(k.path+"/revisions/2/restore"+k.consent), "").has("/expires_at", date)
	e.backend.Inject(backend.Fault{Method: "PUT", Name: e.ns + ".a.first", Status: 500})
	e.write(k, "", "a", "!", `"ttl": "2h"`).is(502)
	e.get(e.at(k.path)).has("/expires_at", date)
	sent = time.Now()
	e.write(k, "", "a", "", `"ttl": "3d"`).expiresIn(72*time.Hour, sent)
	for _, ttl := range []string{`"soon"`, `""`, `0`, `3600`, `"-1h"`, `"1ms"`, `true`, `["1h"]`, `"99999999d"`} {
		e.write(k, "", "a", "", `"ttl": `+ttl).fails(422, "invalid").has("/errors/0/pointer", "/ttl")
	}
	e.write(k, "", "a", "", `"ttl": null`).is(200).lacks("/expires_at")
	e.get(e.at(k.path)).lacks("/expires_at")
}

func aRuleBoundsTheTTL(_ *testing.T, e estate, k written) {
	sent := time.Now()
	e.write(k, "", "a", "", `"ttl": "15d"`).fails(422, "invalid").says("at most 14d")
	e.holds()
	e.write(k, "", "a", "").is(201).expiresIn(72*time.Hour, sent)
	e.write(k, "", "a", "", `"ttl": null`).fails(422, "invalid")
	e.write(k, "", "a", "", `"ttl": "14d"`).is(200).expiresIn(14*24*time.Hour, sent)
}

func aRenewalCallsNoProvider(_ *testing.T, e estate, k written) {
	e.patch(e.at(k.path), `{"ttl": "1h"}`).fails(404, "not_found")
	e.write(k, "", "a", "").is(201)
	e.tamper("a.first", "edited")
	e.backend.Inject(backend.Fault{Method: "GET", Name: e.ns + ".a.first", Status: 503, Every: true})
	sent := time.Now()
	e.patch(e.at(k.path+"?dry_run=true"), `{"ttl": "1h"}`).is(200).expiresIn(time.Hour, sent).says(`"change`)
	e.by("reader").patch(e.at(k.path), `{"ttl": "1h"}`).fails(403, "forbidden")
	e.get(e.at(k.path)).lacks("/expires_at")
	e.patch(e.at(k.path), `{"ttl": "2h"}`).is(200).has("/revision", 1).expiresIn(2*time.Hour, sent)
	e.get(e.at("operations")).lists("/items", "/status", "succeeded", "succeeded").has("/items/0/kind", "renew")
	e.cli("dev", 0, []string{"renew", k.subject, "never"}, "does not expire")
	e.holds("a.first=edited")
	e.told(k.made + " " + k.subject + " 1")
}

func aBackendThatHangsHoldsUpNoOtherNamespace(_ *testing.T, e estate) {
	var stalls []*backend.Injection
	for i := range 9 {
		path, name := e.at(fmt.Sprint("resources/test_object/x", i)), fmt.Sprint("hung.", i)
		e.put(path, named(name)).is(201)
		stalls = append(stalls, e.backend.Inject(backend.Fault{Method: "DELETE", Name: name, Stall: true}))
		e.patch(path, `{"ttl": "1s"}`).is(200)
	}
	<-stalls[0].Arrived
	other := e
	other.ns = "unhung"
	other.write(writtenKinds["object"], "", "a", "", `"ttl": "2s"`).is(201)
	other.awaitEvent("expired test_object/x 1")
	for _, stall := range stalls {
		stall.Release()
	}
	e.awaitEvent("expired test_object/x8 1")
}

func aSavedPlanHasItsTTL(_ *testing.T, e estate) {
	id := e.post(e.at("stacks/x/plans"), "ttl: 5h\nresources: {}").is(201).text("/id")
	sent := time.Now()
	e.post(e.at("stacks/x/plans/"+id+"/apply"), "").is(201).expiresIn(5*time.Hour, sent)
	e.get(e.at("stacks/x/document")).hides("ttl")
	e.patch(e.at("stacks/x"), `{"ttl": "1h", "resources": {}}`).fails(400, "malformed")
}

func whatIsReferredToStays(_ *testing.T, e estate) {
	e.put(e.at("resources/test_object/a"), named("referred.a")).is(201)
	e.put(e.at("resources/test_object/b"), `{"refs": {"/value": "test_object/a.name"}, "spec": {"name": "referred.b"}}`).is(201)
	e.patch(e.at("resources/test_object/a"), `{"ttl": "1s"}`).is(200)
	e.awaitEvent("failed test_object/a 1")
	e.get(e.at("operations")).has("/items/0/error/code", "in_use")
	e.holds("a=", "b=referred.a")
	e.delete(e.at("resources/test_object/b")).is(204)
	e.awaitEvent("expired test_object/a 1")
	e.holds()
}

func aProtectedStackStays(_ *testing.T, e estate) {
	e.put(e.at("stacks/x"), `{ttl: 1s, resources: {
		a: {$type: test_object, name: protected.a, $lifecycle: {prevent_destroy: true}}, b: {$type: test_object, name: protected.b}}}`).is(201)
	e.awaitEvent("failed stack/x 1")
	e.get(e.at("operations")).has("/items/0/error/code", "destroy_not_allowed")
	e.holds("a=", "b=")
}

// The renewal comes when the delete has been selected, and is being planned.
func aRenewalJustInTimeHolds(t *testing.T, e estate) {
	path := e.at("resources/test_object/a")
	e.put(path, `{"spec": {"name": "renewed.a"}}`).is(201)
	stall := e.backend.Inject(backend.Fault{Method: "GET", Name: "renewed.a", Stall: true})
	e.patch(path, `{"ttl": "1s"}`).is(200)
	receive(t, "the expiry reads the object", stall.Arrived)
	e.patch(path, `{"ttl": "1h"}`).is(200)
	e.put(e.at("resources/test_object/later"), `{"ttl": "1s", "spec": {"name": "renewed.later"}}`).is(201)
	stall.Release()
	e.awaitEvent("expired test_object/later 1") // in a later pass
	e.holds("a=")
	if story := e.story(); slices.ContainsFunc(story[1:], func(line string) bool { return strings.Contains(line, "/a ") }) {
		t.Errorf("the events are %q", story)
	}
}

func aFailedExpiryIsTriedAgain(_ *testing.T, e estate) {
	e.backend.Inject(backend.Fault{Method: "DELETE", Name: "failing.a", Status: 400})
	e.put(e.at("resources/test_object/a"), `{"ttl": "1s", "spec": {"name": "failing.a"}}`).is(201)
	e.awaitEvent("expired test_object/a 1")
	e.told("created test_object/a 1", "failed test_object/a 1", "expired test_object/a 1")
}

func renewingFromClients(t *testing.T, e estate) {
	c := &sdk.Client{URL: e.url, Token: "key-of-dev"}
	for _, step := range []struct {
		ttl     sdk.TTL
		expires bool
	}{{sdk.TTL(time.Hour), true}, {0, true}, {sdk.Forever, false}} {
		r, err := c.Put(t.Context(), e.ns, "test_nested", "a", sdk.Desired{Spec: struct{}{}, TTL: step.ttl})
		if must(t, err); r.ExpiresAt.IsZero() == step.expires {
			t.Errorf("with the ttl %d it expires at %s", step.ttl, r.ExpiresAt)
		}
	}
	e.cli("dev", 0, []string{"renew", "test_nested/a", "3d"}, "expires at")
	e.cli("dev", 0, []string{"renew", "test_nested/a", "never"}, "does not expire")
}
