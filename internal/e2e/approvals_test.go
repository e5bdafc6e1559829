package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

const approvalRules = `
drift: [{namespaces: [all-repair, edit-led], every: 200ms, repair: true}]
approvals:
  - {namespaces: ["prod-*"], types: [test_object], actions: [delete, replace], approvers: {groups: [dba]}}
  - {namespaces: ["all-*"], actions: [create, update, replace, delete, import, forget], approvers: {groups: [dba]}}
  - {namespaces: ["swap-*"], types: [test_object], actions: [replace], approvers: {groups: [dba]}}
  - {namespaces: ["whole-*"], types: [pair], actions: [delete], approvers: {groups: [dba]}}
  - {namespaces: ["edit-*"], types: [test_object], actions: [update], approvers: {groups: [dba]}}
  - {namespaces: [stacks], types: [stack], actions: [update], approvers: {groups: [dba]}}
  - {namespaces: [prod-both], types: [test_nested], actions: [delete], approvers: {subjects: [nia]}}
`

func TestApprovals(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		tests := map[string]func(*testing.T, estate){
			"prod-who": onlyAnotherApproverDecides, "prod-both": eachRuleNeedsItsApprover, "prod-race": racingApprovalsRunItOnce,
			"prod-down": aWriteThatCannotBePlannedGoesOnWaiting, "prod-stack": noStackRouteGoesRound, "swap-move": aMoveDoesNotHideAReplacement,
			"whole-part": losingAPartIsLosingSomeOfTheInstance, "prod-expiry": anExpiryAwaitsApproval, "all-repair": aRepairAwaitsApproval,
			"all-import": everyImportAwaitsApproval, "all-secrets": whatWaitsKeepsItsSecrets, "prod-clients": approvingFromClients,
			"prod-empty": emptyingAwaitsApproval, "prod-retry": theRetryOfAnInterruptedWriteAsksAgain,
			"edit-led": whoLedToARepairCannotApproveIt, "edit-swap": aReplacementIsAnUpdateToo, "all-left": emptyingWithdrawsWhatWaits,
			"stacks": aRuleMayNameStacks, "prod-renewed": aRenewedExpiryDoesNotAsk,
		}
		everyKind(tests, "all-steps", eachWriteAwaitsApproval)
		everyKind(tests, "prod-round", nothingGoesRound)
		everyKind(tests, "all-stale", whatRunsIsWhatWasApproved)
		newEstate(t, store+approvalRules).each(t, tests)
	})
}

// awaits checks that a write awaits approval, and returns the path of its operation.
func (r *reply) awaits() string {
	r.t.Helper()
	r.is(202).has("/status", "awaiting_approval")
	return r.header.Get("Location")
}

func (e estate) approve(operation string) *reply {
	e.t.Helper()
	return e.by("ada").post(operation+"/approve", "")
}

func (e estate) awaiting() []string {
	e.t.Helper()
	return e.get(e.at("operations?status=awaiting_approval")).each("/items", "/id")
}

func eachWriteAwaitsApproval(t *testing.T, e estate, k written) {
	e.write(k, "?dry_run=true", "a", "").is(200).says("would await approval by dba")
	keyed := e
	keyed.client = e.with("Idempotency-Key: k")
	operation := keyed.write(k, "", "a", "").says(`"action":"create"`).awaits()
	if again := keyed.write(k, "", "a", "").awaits(); again != operation || len(e.awaiting()) != 1 {
		t.Errorf("the same key gave %s and %s", operation, again)
	}
	keyed.write(k, "", "b", "").fails(422, "idempotency_mismatch")
	e.get(operation).has("/status", "awaiting_approval").has("/finished_at", nil).has("/approval/needs/0/groups", []string{"dba"}).says(`"action":"create"`)
	e.get(e.at(k.path)).is(404)
	e.holds()

	e.by("ada").post(operation+"/approve", `{"comment": "fine"}`).is(200).has("/status", "succeeded").has("/caller", "dev").
		has("/approval/decisions/0/subject", "ada").has("/approval/decisions/0/comment", "fine").has("/progress/done", 1)
	keyed.write(k, "", "a", "").is(201).has("/revision", 1)
	e.write(k, "", "a", "", `"ttl": "1h"`).is(200) // which changes nothing that a rule names
	e.write(k, "", "b", "").is(409)                // consent comes first

	update := e.write(k, "", "a", "+").awaits()
	e.by("bob").post(update+"/reject", `{"comment": "no"}`).is(200).has("/status", "failed").has("/error/code", "rejected")
	e.approve(update).fails(409, "already_decided")
	e.holds("a.first=v1")
	e.approve(e.delete(e.at(k.path)).awaits()).is(200)
	e.holds()
	s := " " + k.subject + " "
	e.told("awaiting_approval"+s+"0", k.made+s+"1", "awaiting_approval"+s+"1", "failed"+s+"1", "awaiting_approval"+s+"1", "deleted"+s+"1")
}

func nothingGoesRound(_ *testing.T, e estate, k written) {
	root := e.by("root")
	e.write(k, "", "a", "").is(201)
	e.approve(e.write(k, k.consent, "b", "").awaits()).is(200)
	restore := e.post(e.at(k.path+"/revisions/1/restore"+k.consent), "").awaits()
	root.delete(e.at(k.path)).awaits()
	root.delete(e.at(k.path + "?forget=true")).awaits()
	root.with("Idempotency-Key: k", "Prefer: wait=5").delete(e.at(k.path)).awaits()
	root.with("Idempotency-Key: k", "Prefer: wait=5").delete(e.at(k.path)).awaits()
	e.holds("b.first=v1")
	e.approve(restore).is(200)
	e.holds("a.first=v1")
	e.write(k, "", "a", "+").is(200) // no lock is held, and no rule names an update
}

func whatRunsIsWhatWasApproved(_ *testing.T, e estate, k written) {
	first, twin := e.write(k, "", "a", "").awaits(), e.write(k, "", "a", "twin").awaits()
	e.approve(first).is(200)
	e.approve(twin).fails(409, "stale_plan")
	e.get(twin).has("/status", "failed").has("/error/code", "stale_plan")

	deletion, update := e.delete(e.at(k.path)).awaits(), e.write(k, "", "a", "+").awaits()
	e.approve(update).is(200)
	e.approve(deletion).fails(409, "stale_plan")

	update = e.write(k, "", "a", "++").awaits()
	e.backend.Delete(e.object("a.first").ID) // so that it would now be a create
	e.approve(update).fails(409, "stale_plan")
	e.holds()
}

func onlyAnotherApproverDecides(_ *testing.T, e estate) {
	k := writtenKinds["object"]
	created := e.write(k, "", "a", "").is(201).text("/operation")
	e.approve(e.at("operations/"+created)).fails(409, "already_decided")
	operation := e.by("ada").delete(e.at(k.path)).awaits()
	for _, verdict := range []string{"/approve", "/reject"} {
		e.by("ada").post(operation+verdict, "").fails(403, "forbidden").says("another must decide")
		e.by("root").post(operation+verdict, "").fails(403, "forbidden").says("not among the approvers")
		e.by("bob").post(strings.Replace(operation, e.ns, "prod-other", 1)+verdict, "").fails(404, "not_found")
		e.by("bob").post(operation+verdict, `{"coment": "x"}`).fails(400, "malformed")
		e.by("bob").post(operation+verdict, `{"comment": "`+strings.Repeat("x", 1001)+`"}`).fails(422, "invalid")
	}
	e.by("reader").post(operation+"/cancel", "").fails(403, "forbidden")
	e.by("ada").post(operation+"/cancel", "").is(200).has("/error/code", "canceled")
	e.by("bob").post(operation+"/approve", "").fails(409, "already_decided")
	e.holds("a.first=v1")
}

func eachRuleNeedsItsApprover(_ *testing.T, e estate) {
	e.put(e.at("stacks/x"), `{resources: {a: {$type: test_object, name: prod-both.a}, n: {$type: test_nested}}}`).is(201)
	operation := e.delete(e.at("stacks/x")).awaits()
	for _, approver := range []string{"ada", "ada", "bob"} {
		e.by(approver).post(operation+"/approve", "").is(202).has("/status", "awaiting_approval").lists("/approval/needs", "/subjects/0", "nia")
	}
	e.holds("a=")
	e.by("nia").post(operation+"/approve", "").is(200).lists("/approval/decisions", "/subject", "ada", "bob", "nia").has("/plan/summary/delete", 2)
	e.holds()
}

func racingApprovalsRunItOnce(t *testing.T, e estate) {
	k := writtenKinds["object"]
	e.write(k, "", "a", "").is(201)
	operation := e.write(k, k.consent, "b", "").awaits()
	var answers []<-chan *reply
	for i := range 8 {
		answers = append(answers, sendAside(e.by([]string{"ada", "bob"}[i%2]).client, http.MethodPost, operation+"/approve", ""))
	}
	for _, answer := range answers {
		if r := answerOf(t, answer); r.status >= 300 && r.status != 409 || strings.Contains(r.body, "stale_plan") {
			t.Errorf("an approval got %s", r)
		}
	}
	e.with("Prefer: wait=30").get(operation).has("/status", "succeeded")
	e.told("created test_object/x 1", "awaiting_approval test_object/x 1", "updated test_object/x 2")
}

func aWriteThatCannotBePlannedGoesOnWaiting(_ *testing.T, e estate) {
	e.write(writtenKinds["object"], "", "a", "").is(201)
	operation := e.delete(e.at("resources/test_object/x")).awaits()
	e.backend.Inject(backend.Fault{Method: "GET", Name: "prod-down.a.first", Status: 503})
	e.approve(operation).is(503)
	e.get(operation).has("/status", "awaiting_approval").lists("/approval/decisions", "/subject")

	stall := e.backend.Inject(backend.Fault{Method: "DELETE", Name: "prod-down.a.first", Stall: true})
	e.by("ada").with("Prefer: respond-async").post(operation+"/approve", "").is(202).has("/status", "running")
	e.post(operation+"/cancel", "").is(200).has("/status", "running")
	stall.Release()
	e.with("Prefer: wait=30").get(operation).has("/status", "succeeded")
	e.approve(operation).is(200) // to say the same again changes nothing
}

func theRetryOfAnInterruptedWriteAsksAgain(_ *testing.T, e estate) {
	e.write(writtenKinds["object"], "", "a", "").is(201)
	keyed := e.with("Idempotency-Key: k")
	operation := keyed.delete(e.at("resources/test_object/x")).awaits()
	e.backend.Inject(backend.Fault{Method: "DELETE", Name: "prod-retry.a.first", Status: 503})
	e.approve(operation).is(503)
	keyed.delete(e.at("resources/test_object/x")).awaits()
	e.holds("a.first=v1")
}

func noStackRouteGoesRound(_ *testing.T, e estate) {
	const declared = `{resources: {a: {$type: test_object, name: prod-stack.a}}}`
	path := e.at("stacks/x")
	e.put(path, declared).is(201)
	e.put(path+"?allow_destroy=true", `{resources: {}}`).awaits()
	e.put(path+"?allow_destroy=true&replace=a", declared).awaits()
	e.put(path+"?allow_destroy=true", `{resources: {a: {$type: test_object, $state: absent}}}`).awaits()
	e.put(path+"?allow_destroy=true", `{resources: {a: {$type: test_nested}}}`).awaits()
	e.delete(path + "/resources/a?forget=true").awaits()
	e.put(path, `{on_undeclared: keep, resources: {}}`).is(200)
	e.delete(path).awaits()
	e.put(path, declared).is(200)
	e.post(path+"/moves", `{"from": "a", "to": "b"}`).is(200)
	plan := e.post(path+"/plans", `{resources: {}}`).is(201).text("/id")
	operation := e.post(path+"/plans/"+plan+"/apply", "").awaits()
	e.holds("a=")
	e.approve(operation).is(200)
	e.holds()
}

func aMoveDoesNotHideAReplacement(_ *testing.T, e estate) {
	k := writtenKinds["stack"]
	e.write(k, "", "a", "").is(201)
	e.post(e.at("stacks/x/moves"), `{"from": "first", "to": "old"}`).is(200)
	e.write(k, k.consent, "b", "").awaits()
	e.holds("a.first=v1")
}

func losingAPartIsLosingSomeOfTheInstance(_ *testing.T, e estate) {
	e.write(writtenKinds["instance"], "", "a", "").is(201)
	operation := e.by("root").delete(e.at("resources/pair/x/parts/first?forget=true")).awaits()
	e.approve(operation).is(200)
	e.by("root").get(e.at("resources/pair/x/parts")).lists("/items", "/address")
}

func anExpiryAwaitsApproval(t *testing.T, e estate) {
	path := e.at("resources/test_object/x")
	ask := func() string {
		e.by("ada").patch(path, `{"ttl": "1s"}`).is(200)
		eventually(t, "the expiry asks", func() bool { return len(e.awaiting()) == 1 })
		return e.at("operations/" + e.awaiting()[0])
	}
	e.write(writtenKinds["object"], "", "a", "").is(201)
	operation := ask()
	e.approve(operation).fails(403, "forbidden") // it was ada who sent the ttl
	e.patch(path, `{"ttl": "1h"}`).is(200)
	e.by("bob").post(operation+"/approve", "").fails(409, "stale_plan")
	e.holds("a.first=v1")
	e.by("bob").post(ask()+"/approve", "").is(200).has("/caller", "system:expiry")
	e.awaitEvent("expired test_object/x 1")
}

func aRenewedExpiryDoesNotAsk(t *testing.T, e estate) {
	path := e.at("resources/test_object/x")
	e.write(writtenKinds["object"], "", "a", "").is(201)
	stall := e.backend.Inject(backend.Fault{Method: "GET", Name: e.ns + ".a.first", Stall: true})
	e.patch(path, `{"ttl": "1s"}`).is(200)
	receive(t, "the expiry is being planned", stall.Arrived)
	e.patch(path, `{"ttl": "1h"}`).is(200)
	e.put(e.at("resources/test_nested/later"), `{"ttl": "1s", "spec": {}}`).is(201)
	stall.Release()
	e.awaitEvent("expired test_nested/later 1") // in a later pass
	if waiting := e.awaiting(); len(waiting) > 0 {
		t.Errorf("%q await approval", waiting)
	}
}

func aRepairAwaitsApproval(t *testing.T, e estate) {
	e.approve(e.write(writtenKinds["object"], "", "a", "").awaits()).is(200)
	e.tamper("a.first", "edited")
	eventually(t, "the repair asks", func() bool { return len(e.awaiting()) > 0 })
	e.awaitChecks("a.first")
	if asked := e.awaiting(); len(asked) != 1 {
		t.Fatalf("the repair has asked as %q", asked)
	}
	e.holds("a.first=edited")
	e.approve(e.at("operations/" + e.awaiting()[0])).is(200)
	e.holds("a.first=v1")
}

func whoLedToARepairCannotApproveIt(t *testing.T, e estate) {
	e.put(e.at("resources/test_nested/a"), `{"spec": {"value": "one"}}`).is(201)
	e.put(e.at("resources/test_object/b"), `{"spec": {"name": "edit-led.b"}, "refs": {"/value": "test_nested/a.value"}}`).is(201)
	e.by("ada").patch(e.at("resources/test_nested/a"), `{"spec": {"value": "two"}}`).is(200)
	eventually(t, "the repair asks", func() bool { return len(e.awaiting()) > 0 })
	operation := e.at("operations/" + e.awaiting()[0])
	e.approve(operation).fails(403, "forbidden")
	e.by("bob").post(operation+"/approve", "").is(200)
	e.holds("b=two")
}

func aReplacementIsAnUpdateToo(_ *testing.T, e estate) {
	k := writtenKinds["object"]
	e.write(k, "", "a", "").is(201)
	e.write(k, k.consent, "b", "+").awaits()
}

func aRuleMayNameStacks(_ *testing.T, e estate) {
	k := writtenKinds["stack"]
	e.write(k, "", "a", "").is(201)
	e.write(k, "", "a", "+").awaits()
	e.post(e.at("stacks/x/moves"), `{"from": "first", "to": "old"}`).awaits()
	e.get(e.write(k, "", "a", "", `"outputs": {"id": "${first.id}"}`).awaits()).says("${first.id}")
}

func emptyingWithdrawsWhatWaits(_ *testing.T, e estate) {
	operation := e.write(writtenKinds["object"], "", "a", "").awaits()
	e.by("root").delete(e.emptying("")).is(204)
	e.approve(operation).fails(409, "already_decided")
	e.holds()
}

func everyImportAwaitsApproval(_ *testing.T, e estate) {
	id := func(name string) string { return e.backend.Put(backend.Object{Name: e.ns + "." + name}).ID }
	for path, body := range map[string]string{
		"resources/test_object": fmt.Sprintf(`{"import_id": %q}`, id("a")),
		"stacks/x/imports":      fmt.Sprintf(`{"address": "b", "type": "test_object", "import_id": %q}`, id("b")),
		"stacks/y/tfstate": fmt.Sprintf(`{"version": 4, "resources": [{"mode": "managed", "type": "test_object", "name": "c",
			"provider": "provider[\"registry.opentofu.org/hashicorp/test\"]", "instances": [{"attributes": {"id": %q, "name": "all-import.c"}}]}]}`, id("c")),
	} {
		asked := e.post(e.at(path), body)
		e.approve(asked.awaits()).is(200).has("/kind", "import").says("/" + asked.text("/name") + `"`)
	}
	e.get(e.at("resources/test_object")).lists("/items", "/state/name", "all-import.a")

	e.backend.Put(backend.Object{Name: "found", Owner: e.ns})
	e.cli("dev", 3, []string{"discover", "test_listed", "--import"}, "0 imported, 1 awaiting approval")
	e.approve(e.at("operations/" + e.awaiting()[0])).is(200)
	e.get(e.at("resources/test_listed/found")).is(200)
}

func whatWaitsKeepsItsSecrets(t *testing.T, e estate) {
	path := e.at("resources/test_object/x")
	operation := e.by("root").put(path+"?reveal=true", `{"spec": {"name": "all-secrets.a", "secret": "hunter2"}}`).hides("hunter").awaits()
	e.by("root").get(operation).hides("hunter").has("/approval/goal/spec/name", "all-secrets.a")
	e.approve(operation).is(200).hides("hunter")
	if got := e.object("a").Secret; got != "hunter2" {
		t.Errorf("the secret is %q", got)
	}
	e.patch(path, `{"spec": {"value": "new", "secret_wo": "hunter3"}}`).fails(422, "invalid").says("write-only")
	e.put(e.at("stacks/x"), `{resources: {a: {$type: test_write_only, password_wo: hunter3}}}`).fails(422, "invalid").says("write-only")
	e.get(e.patch(path, `{"labels": {"team": "sre"}, "ttl": "1s"}`).awaits()).has("/approval/goal/labels/team", "sre").has("/approval/goal/ttl", "1s")
	e.cli("ada", 0, []string{"approvals", e.awaiting()[0]}, `"sre"`, `"1s"`)
}

func emptyingAwaitsApproval(_ *testing.T, e estate) {
	e.write(writtenKinds["object"], "", "a", "").is(201)
	e.put(e.at("resources/test_nested/n"), `{"spec": {}}`).is(201)
	empty := e.ns + "?allow_data_loss=true&confirm=" + e.ns
	e.by("root").delete(empty).fails(409, "in_use").says("awaits approval")
	e.holds("a.first=v1")
	e.approve(e.at("operations/" + e.awaiting()[0])).is(200)
	e.by("root").delete(empty).is(204)
}

func approvingFromClients(t *testing.T, e estate) {
	e.write(writtenKinds["object"], "", "a", "").is(201)
	_, err := (&sdk.Client{URL: e.url, Token: "key-of-dev"}).Delete(t.Context(), e.ns, "test_object", "x")
	awaiting, ok := errors.AsType[*sdk.AwaitingApproval](err)
	if !ok || awaiting.Operation.Change.Action != "delete" {
		t.Fatalf("the delete gave %v", err)
	}
	id := awaiting.Operation.ID
	e.cli("ada", 0, []string{"approvals"}, id, "test_object/x", "dba")
	e.cli("ada", 0, []string{"approvals", id}, "will be destroyed", "needs an approval by dba")
	e.cli("ada", 0, []string{"reject", id, "-m", "Not yet."}, "Rejected")
	e.cli("dev", 0, []string{"approvals", id}, "Rejected by ada. Not yet.")

	e.write(writtenKinds["stack"], "", "s", "").is(201)
	e.cli("dev", 3, []string{"destroy", "x", "--auto-approve"}, "awaits approval by dba", "tofugate approve -n prod-clients op_")
	e.cli("dev", 1, []string{"approve", e.awaiting()[0]}, "forbidden")
	e.cli("ada", 0, []string{"approve", e.awaiting()[0]}, "Approved, and done")
	e.holds("a.first=v1")
}

func TestAnApprovalIsHeldToTheConfigInForce(t *testing.T) {
	t.Parallel()
	url := testenv.Postgres(t)
	more := postgresStore(t, url) + approvalRules
	e := newEstate(t, more)
	e.ns = "all-a"
	instance, object := e.write(writtenKinds["instance"], "", "a", "").awaits(), e.write(writtenKinds["object"], "", "b", "").awaits()
	revoked := e.by("nia").put(e.at("resources/test_nested/n"), `{"spec": {}}`).awaits()
	kept, old, unasked := e.write(writtenKinds["stack"], "", "c", "").awaits(), e.put(e.at("resources/test_nested/old"), `{"spec": {}}`).awaits(),
		e.put(e.at("resources/test_nested/unasked"), `{"spec": {}}`).awaits()

	e.gateway.kill()
	editStore(t, url, `UPDATE operations SET created_at = created_at - 7 * 86400e6 WHERE name = 'unasked'`)
	e.gateway.site.write("pair.yaml", strings.Replace(estatePair, `"v1`, `"v2`, 1))
	e.gateway.site.configure(strings.Replace(estateConfig(e.backend, more), "{groups: [dba, net],", "{groups: [dba],", 1))
	e = e.on(e.gateway.restart())
	e.awaitEvent("failed test_nested/unasked 0")
	e.get(unasked).has("/error/code", "approval_lapsed")
	editStore(t, url, `UPDATE operations SET created_at = created_at - 7 * 86400e6 WHERE name = 'old'`)
	e.approve(old).fails(409, "approval_lapsed")
	e.approve(instance).fails(409, "stale_plan")
	e.approve(revoked).fails(403, "forbidden").says("nia has no write grant")
	e.approve(kept).is(200)

	e.gateway.reconfigure(strings.Replace(estateConfig(e.backend, more), `test_object: {`, `test_object: {attributes: {owner: {value: pinned}}, `, 1))
	e.approve(object).fails(409, "stale_plan")
	e.holds("c.first=v1")

	// A file that has been cut short does not end the approvals. It takes an empty list to do that.
	withoutRules := strings.TrimSuffix(more, approvalRules)
	e.gateway.reconfigure(estateConfig(e.backend, withoutRules))
	e.write(writtenKinds["object"], "", "b", "").awaits()
	e.gateway.reconfigure(estateConfig(e.backend, withoutRules+"approvals: []"))
	e.write(writtenKinds["object"], "", "b", "").is(201)
}

func TestAFleetNeedsNoApprovalAndKeepsItsNamespaces(t *testing.T) {
	t.Parallel()
	r := newRepository(t, t.TempDir())
	layer := layerOf(`a: {$type: test_object, name: "${ns}.a"}`)
	r.commit("ns.yaml", "{kind: Namespace, name: all-a}\n---\n{kind: Namespace, name: all-b}", "layer.yaml", layer)
	rules := strings.Replace(approvalRules, "delete, import, forget", "import", 1) + "expiry: [{namespaces: [all-a], max: 1h}]"
	e := newEstate(t, rules+fleetConfig(r, "mode: enforce")).by("root")
	e.ns = "all-a"
	e.post(fleetSync, "").is(200)
	e.holds("a=")
	e.get(e.at("stacks/base")).is(200).lacks("/expires_at")
	e.delete("all-a?confirm=all-a").fails(403, "forbidden").says("the fleet base manages")

	r.commit("ns.yaml", "{kind: Namespace, name: all-b}")
	e.post(fleetSync, "").is(200)
	e.delete("all-a?confirm=all-a").is(204)
	e.holds()
}

func TestARuleMustNameAType(t *testing.T) {
	t.Parallel()
	s := newEstateSite(t, backend.New(t, backend.Options{}), `
drift: [{namespaces: [a], types: [piar], every: 1h}]
expiry: [{namespaces: [a], types: [stacks], max: 1h}]
approvals: [{namespaces: [a], types: [test_dynamic, test_objet], actions: [delete], approvers: {groups: [dba]}}]`)
	out, code := s.run("check", "--config", s.config)
	if code != 1 || strings.Count(out, "which is not served; did you mean") != 3 {
		t.Errorf("check ended with %d and %s", code, out)
	}
}
