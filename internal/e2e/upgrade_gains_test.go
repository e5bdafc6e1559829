package e2e

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// The first release had no revisions, events, expiry, drift checks, approvals or rollouts. Each test here
// has copies of its stores to itself, so that what it tries is the first write to an old record.

const (
	upgradeResource = "solo/resources/object/target"
	upgradeInstance = "parts/resources/pair/whole"
	upgradeStack    = "many/stacks/full"
)

// upgradeOnBothStores runs a test on each of the first release's stores, once prepare has had its way with the site.
func upgradeOnBothStores(t *testing.T, prepare func(*site), test func(*upgrade)) {
	t.Parallel()
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) {
			t.Parallel()
			test(openFixture(t, filepath.Join(releasesDir, "first", database), binary(t), prepare))
		})
	}
}

func TestOldRecordsGainAHistory(t *testing.T) {
	upgradeOnBothStores(t, func(*site) {}, func(u *upgrade) {
		for _, path := range []string{upgradeResource, upgradeInstance, upgradeStack} {
			old := u.get(path).is(200)
			u.requireEvents(path)
			u.get(path+"/revisions").lists("/items", "/revision", old.text("/revision")).
				has("/items/0/operation", old.text("/operation")).has("/items/0/subject", "alice")
		}
		objects := u.backend.Objects()

		u.changeValueAndSecret()
		u.get(upgradeResource+"/revisions").lists("/items", "/revision", "2", "1").lists("/items", "/spec/value", newValue, oldValue).hides("a-secret")
		u.get(upgradeInstance+"/revisions").lists("/items", "/revision", "3", "2").lists("/items", "/spec/value", newValue, oldValue).hides("a-password")
		u.get(upgradeStack+"/revisions").lists("/items", "/revision", "3", "2").lists("/items", "/spec/value", newValue, oldValue).hides("a-password")
		u.requireEvents(upgradeResource, "resource.updated 2 by alice")
		u.requireEvents(upgradeInstance, "resource.updated 3 by alice")
		u.requireEvents(upgradeStack, "stack.applied 3 by alice")

		u.get(upgradeStack+"/revisions/1").fails(404, "not_found") // the release did not keep it
		u.restoreOldRevisions(objects)
	})
}

// changeValueAndSecret writes the resource, the instance and the stack once each.
func (u *upgrade) changeValueAndSecret() {
	u.patch(upgradeResource, `{"spec": {"value": "new-value", "secret": "another"}}`).is(200)
	u.patch(upgradeInstance, `{"spec": {"value": "new-value", "password": "another"}}`).is(200)
	u.put(upgradeStack+"?input=value=new-value&input=password=another&input=zones=[eu,us]", fmt.Sprintf(fullStack, "full")).is(200)
}

// restoreOldRevisions undoes changeValueAndSecret, and requires the values and the secrets that the backend had before it.
func (u *upgrade) restoreOldRevisions(before []backend.Object) {
	u.post(upgradeResource+"/revisions/1/restore", "").is(200).has("/revision", 3)
	u.post(upgradeInstance+"/revisions/2/restore", "").is(200).has("/revision", 4)
	u.post(upgradeStack+"/revisions/2/restore", "").is(200).has("/revision", 4)
	for _, name := range []string{"target", "whole.base", "whole.top-b", "full.base", "full.child", "full.us"} {
		want, got := upgradeObjectNamed(u.t, before, name), upgradeObjectNamed(u.t, u.backend.Objects(), name)
		want.SecretWO = "" // a write-only value was never stored
		if quote(got) != quote(want) {
			u.t.Errorf("after the restore the backend has %+v, want %+v", got, want)
		}
	}
}

// The first rotation finds no table of revisions. The second finds in it what the release wrote.
func TestOldRevisionsOutliveRotationsOfTheDataKey(t *testing.T) {
	rotate := func(s *site) { s.printsAndExits(0, "store rekey --rotate-data-key", "sealed under a new data key") }
	upgradeOnBothStores(t, rotate, func(u *upgrade) {
		objects := u.backend.Objects()
		u.changeValueAndSecret()
		u.gateway.stop()
		rotate(u.gateway.site)
		u.restartWith(u.config())
		u.restoreOldRevisions(objects)
		u.requireEvents(upgradeResource, "resource.updated 2 by alice", "resource.updated 3 by alice")
	})
}

func TestOldRecordsExpire(t *testing.T) {
	const resource, stack = "solo/resources/object/edited", "many/stacks/dormant"
	upgradeOnBothStores(t, upgradeAdding("expiry: [{namespaces: [solo, parts, many], max: 7d}]"), func(u *upgrade) {
		u.get(resource).lacks("/expires_at") // a new rule gives it no date
		u.patch(resource, `{"ttl": "3d"}`).is(200).has("/revision", 4).says("expires_at")
		u.get(resource+"/revisions").lists("/items", "/revision", "4")

		u.requireSettled()
		since := len(u.backend.Ledger())
		u.patch(resource, `{"ttl": "1s"}`).is(200)
		u.patch(upgradeInstance, `{"ttl": "1s"}`).is(200)
		u.put(stack, `{"ttl": "1s", `+u.get(stack + "/document").is(200).body[1:]).is(200)
		for _, path := range []string{resource, upgradeInstance, stack} {
			eventually(u.t, path+" has expired", func() bool { return u.get(path).status == 404 })
		}
		u.requireWrites(since, "deleted renamed", "deleted whole.base", "deleted whole.top-b", "deleted dormant.awake", "deleted dormant.asleep")
		u.requireEvents(resource, "resource.expired 4 by system:expiry")
		u.requireEvents(upgradeInstance, "resource.expired 2 by system:expiry")
		u.requireEvents(stack, "resource.expired 2 by system:expiry")
	})
}

func TestOldRecordsAreCheckedForDrift(t *testing.T) {
	const resource = "solo/resources/object/drifted" // the release has seen its drift
	upgradeOnBothStores(t, func(*site) {}, func(u *upgrade) {
		for _, name := range []string{"whole.top-b", "full.api"} {
			object := upgradeObjectNamed(u.t, u.backend.Objects(), name)
			object.Value = "meddled"
			u.backend.Put(object)
		}
		awaitDrift := func(drifted bool) {
			for _, path := range []string{resource, upgradeInstance, upgradeStack} {
				eventually(u.t, fmt.Sprint("whether ", path, " has drifted is ", drifted), func() bool {
					r := u.get(path).is(200)
					return r.text("/status") == "ready" && r.at("/drifted_at").IsNull() != drifted
				})
			}
		}
		config := u.config()
		u.restartWith(config + "drift: [{namespaces: [solo, parts, many], every: 1h}]\n")
		awaitDrift(true)
		u.restartWith(config + "drift: [{namespaces: [solo, parts, many], every: 1h, repair: true}]\n")
		awaitDrift(false)

		for _, name := range []string{"drifted", "whole.top-b", "full.api"} {
			if object := upgradeObjectNamed(u.t, u.backend.Objects(), name); !strings.HasPrefix(object.Value, oldValue) {
				u.t.Errorf("after the repair the backend has %+v", object)
			}
		}
		u.requireEvents(resource, "resource.drifted 1 by system:drift", "resource.updated 2 by system:drift")
		u.requireEvents(upgradeInstance, "resource.drifted 2 by system:drift", "resource.updated 3 by system:drift")
		u.requireEvents(upgradeStack, "resource.drifted 2 by system:drift", "stack.applied 3 by system:drift")
		u.requireEvents(upgradeResource) // both passes have been through its namespace, and it has not drifted
	})
}

func TestWritesToOldRecordsAwaitApproval(t *testing.T) {
	prepare := func(s *site) {
		addBob := strings.NewReplacer(
			"tokens: [", fmt.Sprintf(`tokens: [{subject: bob, sha256: "%x"}, `, sha256.Sum256([]byte("key-of-bob"))),
			"subjects: [alice]", "subjects: [alice, bob]")
		s.configure(addBob.Replace(readText(s.t, s.config)))
		upgradeAdding("approvals: [{namespaces: [solo, parts, many], actions: [update, delete], approvers: {subjects: [bob]}}]")(s)
	}
	upgradeOnBothStores(t, prepare, func(u *upgrade) {
		u.requireSettled()
		since := len(u.backend.Ledger())
		waiting := []*reply{
			u.patch(upgradeResource, `{"spec": {"value": "new-value"}}`),
			u.delete(upgradeInstance),
			u.put("many/stacks/guarded", stackOf(oldObjectAt("a", "guarded.a", "tags: {team: sre}"))),
		}
		u.requireWrites(since)
		for _, write := range waiting {
			u.gateway.as("key-of-bob").post(write.is(202).header.Get("Location")+"/approve", "{}").is(200).has("/status", "succeeded")
		}
		u.requireWrites(since, "updated target", "deleted whole.base", "deleted whole.top-b", "updated guarded.a")
		u.requireEvents(upgradeResource, "operation.awaiting_approval 1 by alice", "resource.updated 2 by alice")
		u.requireEvents(upgradeInstance, "operation.awaiting_approval 2 by alice", "resource.deleted 2 by alice")
		u.requireEvents("many/stacks/guarded", "operation.awaiting_approval 1 by alice", "stack.applied 2 by alice")
		u.get(upgradeResource+"/revisions").lists("/items", "/revision", "2", "1")
	})
}

func TestOldInstancesAreRolledOut(t *testing.T) {
	const outdated = "parts/resources?outdated=true"
	upgradeOnBothStores(t, func(*site) {}, func(u *upgrade) {
		u.get(outdated).lists("/items", "/name") // an upgrade is no edit
		instances := u.get("parts/resources").each("/items", "/name")

		s := u.gateway.site
		s.write("blueprints/pair.yaml", strings.Replace(readText(u.t, s.dir, "blueprints/pair.yaml"), "base: {", "base: {tags: {edition: second}, ", 1))
		u.restartWith(u.config())
		u.get(outdated).lists("/items", "/name", instances...)

		rollout := "/v1/rollouts/" + u.post("/v1/rollouts", `{"type": "pair"}`).is(202).text("/id")
		eventually(u.t, "the rollout ends", func() bool { return u.get(rollout).text("/status") != "running" })
		u.get(rollout).has("/status", "succeeded").has("/counts/succeeded", len(instances))
		u.get(outdated).lists("/items", "/name")
		if base := upgradeObjectNamed(u.t, u.backend.Objects(), "whole.base"); base.Tags["edition"] != "second" || base.Secret != "a-password" {
			u.t.Errorf("after the rollout the backend has %+v", base)
		}
		u.get(upgradeInstance+"/revisions").lists("/items", "/revision", "3", "2")
		u.requireEvents(upgradeInstance, "resource.updated 3 by alice")
	})
}

// upgradeAdding prepares a site by adding a top-level line to its config.
func upgradeAdding(line string) func(*site) {
	return func(s *site) { s.configure(readText(s.t, s.config) + line + "\n") }
}

// requireEvents checks all the events of the record at a path. Each is "TYPE REVISION by CALLER", less "tofugate.".
func (u *upgrade) requireEvents(path string, want ...string) {
	u.t.Helper()
	namespace, _, _ := strings.Cut(path, "/")
	var got []string
	for _, e := range u.get(namespace + "/events?name=" + filepath.Base(path)).is(200).at("/items").Items {
		kind := strings.TrimPrefix(e.At("/type").Text, "tofugate.")
		got = append(got, kind+" "+e.At("/data/revision").Text+" by "+e.At("/data/by").Text)
	}
	if !slices.Equal(got, want) {
		u.t.Errorf("want %s to have the events %q, not %q", path, want, got)
	}
}

func upgradeObjectNamed(t testing.TB, objects []backend.Object, name string) backend.Object {
	t.Helper()
	i := slices.IndexFunc(objects, func(o backend.Object) bool { return o.Name == name })
	if i < 0 {
		t.Fatalf("the backend has no object named %s", name)
	}
	return objects[i]
}
