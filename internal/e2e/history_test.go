package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestHistory(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		if store == "" {
			store = "store:\n"
		}
		tests := map[string]func(*testing.T, estate){
			"secrets": secretsAreRestoredUnseen, "inputs": aStackIsRestoredWithItsInputs, "grants": aRevisionNeedsItsOwnGrants,
			"failed": aFailedApplyIsTakenBack, "refs": labelsAndRefsAreRestored, "cli": historyAtTheCommandLine,
		}
		everyKind(tests, "restore", aRevisionIsRestored)
		everyKind(tests, "bound", aHistoryIsBounded)
		newEstate(t, store+"  revisions: 3\n").each(t, tests)
	})
}

func aRevisionIsRestored(_ *testing.T, e estate, k written) {
	first := e.write(k, "", "a", "").is(201)
	e.write(k, "", "a", "").is(200)
	second := e.by("root").write(k, "", "a", "+").is(200)
	e.get(e.at(k.path+"/revisions")).is(200).lists("/items", "/revision", "2", "1").lists("/items", "/subject", "root", "dev").
		lists("/items", "/operation", second.text("/operation"), first.text("/operation")).has("/items/1/at", first.text("/updated_at")).lacks("/items/0/state")
	e.get(e.at(k.path+"/revisions/1")).is(200).has("/revision", 1).says(e.ns+".a", `"state":`).hides("+")

	restore := e.at(k.path + "/revisions/1/restore")
	e.post(restore+"?dry_run=true", "").is(200).says(`"action":"update"`)
	e.with("If-Match: "+first.header.Get("ETag")).post(restore, "").fails(412, "precondition_failed")
	e.by("reader").post(restore, "").fails(403, "forbidden")
	e.post(restore, `{"spec": {}}`).fails(400, "malformed")
	e.holds("a.first=v1+")
	keyed := e.with("Idempotency-Key: k")
	keyed.post(restore, "").is(200).has("/revision", 3)
	keyed.post(e.at(k.path+"/revisions/2/restore"), "").fails(422, "idempotency_mismatch")
	e.post(restore, "").is(200).has("/revision", 3)
	e.holds("a.first=v1")

	e.write(k, k.consent, "b", "").is(200)
	e.post(e.at(k.path+"/revisions/3/restore"), "").is(409)
	e.post(e.at(k.path+"/revisions/3/restore"+k.consent), "").is(200).has("/revision", 5)
	e.holds("a.first=v1")
}

func aHistoryIsBounded(_ *testing.T, e estate, k written) {
	for i := range 5 {
		e.write(k, "", "a", fmt.Sprint(i))
	}
	next := e.get(e.at(k.path+"/revisions?limit=2")).lists("/items", "/revision", "5", "4").text("/next")
	e.get(e.at(k.path+"/revisions?cursor="+next)).lists("/items", "/revision", "3").has("/next", nil)
	e.get(e.at(k.path+"/revisions/2")).fails(404, "not_found").says("no longer kept")
	e.post(e.at(k.path+"/revisions/6/restore"), "").fails(404, "not_found").says("its latest is 5")
	e.get(e.at(k.path+"/revisions/0")).fails(400, "malformed")
	e.get(e.at(k.path+"/revisions?cursor=YQ")).fails(400, "malformed")

	e.delete(e.at(k.path)).is(204)
	e.get(e.at(k.path+"/revisions")).fails(404, "not_found")
	e.post(e.at(k.path+"/revisions/5/restore"), "").fails(404, "not_found")
	e.write(k, "", "a", "").is(201)
	e.get(e.at(k.path+"/revisions")).lists("/items", "/revision", "1")
}

func secretsAreRestoredUnseen(t *testing.T, e estate) {
	path := e.at("resources/test_object/x")
	for _, more := range []string{"", `, "secret": "hunter2"`, `, "secret": "hunter3"`} {
		e.put(path, `{"spec": {"name": "secrets.a"`+more+`}}`)
	}
	e.get(path+"/revisions").hides("hunter").has("/items/0/redacted", []string{"/spec/secret"})
	e.get(path+"/revisions/2").hides("hunter").has("/redacted", []string{"/spec/secret", "/state/secret"})
	e.get(path+"/revisions/2?reveal=true").fails(403, "forbidden")
	e.by("root").get(path+"/revisions/2?reveal=true").has("/state/secret", "hunter2")
	e.get(e.at("operations")).has("/items/0/kind", "reveal")
	e.get(e.at("events")).hides("hunter", "secrets.a")

	e.post(path+"/revisions/2/restore", "").is(200).hides("hunter")
	if got := e.object("a").Secret; got != "hunter2" {
		t.Errorf("the secret is %q", got)
	}
	e.post(path+"/revisions/4/restore", "").is(200).has("/revision", 4)

	e.put(e.at("resources/test_object/y"), `{"spec": {"name": "secrets.b"}}`).is(201)
	e.patch(e.at("resources/test_object/y"), `{"spec": {"secret": "hunter2"}}`).is(200)
	e.post(e.at("resources/test_object/y/revisions/1/restore"), "").is(200).has("/redacted", []string{})
	if got := e.object("b").Secret; got != "" {
		t.Errorf("a secret that the revision lacked is still %q", got)
	}
}

func aStackIsRestoredWithItsInputs(t *testing.T, e estate) {
	const document = `
inputs: {value: {type: string}, secret: {type: string, sensitive: true}}
resources: {a: {$type: test_object, name: inputs.a, value: "${input.value}", secret: "${input.secret}"}}
outputs: {value: "${a.value}"}`
	path := e.at("stacks/x")
	e.put(path+"?input=value=one&input=secret=hunter2", document).is(201)
	e.put(path+"?input=value=two&input=secret=hunter3", document).is(200)
	e.get(path+"/revisions/1").hides("hunter").has("/spec/value", "one").has("/state/value", "one").has("/document/values/value", "one")
	e.post(path+"/revisions/1/restore", "").is(200).has("/outputs/value", "one")
	e.get(path + "/revisions").hides("hunter")
	if o := e.object("a"); o.Value != "one" || o.Secret != "hunter2" {
		t.Errorf("the object is %+v", o)
	}

	e.put(e.at("stacks/y"), `{resources: {a: {$type: test_write_only, password_wo: hunter2}}}`).is(201)
	e.post(e.at("stacks/y/revisions/1/restore"), "").fails(422, "invalid").says("write-only")
	id := e.backend.Put(backend.Object{Name: "inputs.b"}).ID
	e.post(e.at("stacks/z/imports"), `{"address": "b", "type": "test_object", "import_id": "`+id+`"}`).is(201)
	e.post(e.at("stacks/z/revisions/1/restore"), "").fails(422, "invalid").says("no document")
}

func aRevisionNeedsItsOwnGrants(_ *testing.T, e estate) {
	path := e.at("stacks/x")
	e.put(path, `{resources: {n: {$type: test_nested, value: classified}}}`).is(201)
	e.by("reader").get(path+"/revisions").fails(403, "forbidden")
	e.put(path+"?allow_destroy=true&allow_data_loss=true", `{resources: {a: {$type: test_object, name: grants.a}}}`).is(200)
	e.by("reader").get(path+"/revisions").lists("/items", "/revision", "2").hides("classified")
	e.by("reader").get(path+"/revisions/1").fails(403, "forbidden")
	e.put(e.at("resources/test_nested/n"), `{"spec": {}}`).is(201)
	e.by("reader").get(e.at("resources/test_nested/n/revisions")).fails(403, "forbidden")
}

func aFailedApplyIsTakenBack(_ *testing.T, e estate) {
	document := func(value string) string {
		return strings.ReplaceAll(`{resources: {a: {$type: test_object, name: failed.a, value: V}, b: {$type: test_object, name: failed.b, value: V}}}`, "V", value)
	}
	e.put(e.at("stacks/x"), document("one")).is(201)
	e.backend.Inject(backend.Fault{Method: "PUT", Name: "failed.b", Status: 500})
	e.put(e.at("stacks/x"), document("two")).is(502)
	e.holds("a=two", "b=one")
	e.get(e.at("stacks/x/revisions")).lists("/items", "/revision", "1").hides("two")
	e.post(e.at("stacks/x/revisions/1/restore"), "").is(200).has("/status", "ready")
	e.holds("a=one", "b=one")
}

func labelsAndRefsAreRestored(_ *testing.T, e estate) {
	path := e.at("resources/test_object/x")
	e.put(e.at("resources/test_object/source"), `{"spec": {"name": "refs.source", "value": "one"}}`).is(201)
	e.put(path, `{"labels": {"team": "sre"}, "refs": {"/value": "test_object/source.value"}, "spec": {"name": "refs.x"}}`).is(201)
	e.put(path, `{"labels": {"tier": "gold"}, "spec": {"name": "refs.x"}}`).is(200)
	e.patch(e.at("resources/test_object/source"), `{"spec": {"value": "two"}}`).is(200)
	e.post(path+"/revisions/1/restore", "").is(200).has("/labels", map[string]string{"team": "sre"}).has("/state/value", "two")
	e.delete(e.at("resources/test_object/source")).fails(409, "in_use")
}

func historyAtTheCommandLine(_ *testing.T, e estate) {
	for name, k := range map[string]written{"a": writtenKinds["object"], "s": writtenKinds["stack"]} {
		e.write(k, "", name, "").is(201)
		e.write(k, k.consent, name+"2", "").is(200)
		e.cli("dev", 0, []string{"history", k.subject}, "REVISION", "\n2  ", "\n1  ", "dev")
		e.cli("dev", 0, []string{"history", k.subject, "1"}, "# revision 1, by dev", `"cli.`+name+`.first"`)
		e.cli("dev", 0, []string{"restore", k.subject, "1", "--dry-run"}, "must be replaced")
		e.cli("dev", 1, []string{"restore", k.subject, "1"}, "add --auto-approve")
		e.cli("dev", 0, []string{"restore", k.subject, "1", "--auto-approve"}, "now has revision 3")
	}
	e.holds("a.first=v1", "s.first=v1")
	e.cli("dev", 1, []string{"history", "x"}, "TYPE/NAME")
	e.cli("dev", 0, []string{"events", "--type", "stack"}, "applied   cli/stack/x  revision 3, by dev")
}

func TestDayTwoPages(t *testing.T) {
	t.Parallel()
	s := exampleSite(t, "quickstart").serve()
	for _, name := range []string{"history", "events", "upkeep"} {
		followPage(t, strings.ReplaceAll(readCheckout(t, "docs/"+name+".md"), "http://127.0.0.1:8080", s.url), []string{"console"}, "jq", "curl")
	}
}
