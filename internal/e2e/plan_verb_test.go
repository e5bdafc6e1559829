package e2e

import (
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestThePlanVerbAllowsOnlyDryRuns(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	s := newEstateSite(t, b, "")
	s.configure(strings.Replace(estateConfig(b, ""), "  grants:\n", `  grants:
    - {subjects: [guest], namespaces: ["plan-*"], types: [test_object, pair], allow: [plan]}
    - {subjects: [guest], namespaces: [plan-admin], types: ["*"], allow: [plan, admin]}
`, 1))
	tests := map[string]func(*testing.T, estate){
		"plan-stacks": func(_ *testing.T, e estate) {
			guest, path := e.by("guest"), e.at("stacks/x")
			guest.put(path+"?dry_run=true", `{resources: {n: {$type: test_nested}}}`).fails(403, "forbidden")
			guest.put(path+"?dry_run=true", `{resources: {a: {$type: test_object, name: a, $import: obj-1}}}`).fails(403, "forbidden")
			guest.post(path+"/plans", `{resources: {}}`).fails(403, "forbidden")
			guest.post(path+"/plans/"+e.post(path+"/plans", `{resources: {}}`).is(201).text("/id")+"/apply", "").fails(403, "forbidden")
			guest.put("other/stacks/x?dry_run=true", `{resources: {}}`).fails(403, "forbidden")
			guest.get("/v1/whoami").has("/grants/0/allow", []string{"plan"})
		},
		"plan-admin": func(_ *testing.T, e estate) {
			guest := e.by("guest")
			e.write(writtenKinds["object"], "", "a", "").is(201)
			guest.delete(e.ns+"?dry_run=true").is(200).has("/summary/delete", 1)
			guest.delete(e.emptying("")).fails(403, "forbidden")
			guest.post(rollouts+"?dry_run=true", `{"type": "pair"}`).is(200)
			guest.post(rollouts, `{"type": "pair"}`).fails(403, "forbidden")
		},
	}
	everyKind(tests, "plan", func(_ *testing.T, e estate, k written) {
		guest := e.by("guest")
		guest.write(k, "?dry_run=true", "a", "").is(200).says(`"action":"create"`)
		guest.write(k, "", "a", "").fails(403, "forbidden")
		e.by("reader").write(k, "?dry_run=true", "a", "").fails(403, "forbidden").says("a plan grant would do")
		e.write(k, "", "a", "").is(201)
		guest.get(e.at(k.path)).is(200)
		guest.write(k, "?dry_run=true&reveal=true", "a", "+").fails(403, "forbidden")
		guest.delete(e.at(k.path + "?dry_run=true")).is(200)
		guest.delete(e.at(k.path)).fails(403, "forbidden")
		guest.patch(e.at(k.path), `{"ttl": "1s"}`).fails(403, "forbidden")
		e.holds("a.first=v1")
	})
	estate{backend: b}.on(s.serve()).each(t, tests)
}
