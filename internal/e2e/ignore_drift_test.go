package e2e

import (
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func withObjectRules(b *backend.Backend, attributes string) string {
	return strings.Replace(estateConfig(b, ""), "test_object: {", "test_object: {attributes: {"+attributes+"}, ", 1)
}

func TestIgnoreDrift(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	s := newEstateSite(t, b, "")
	s.configure(withObjectRules(b, `value: {ignore_drift: true}, tags.seen: {ignore_drift: true}, "rule[].port": {as: number, ignore_drift: true}`))
	tests := map[string]func(*testing.T, estate){"nested": driftIsIgnoredInAKeyAndInEachItem}
	everyKind(tests, "plain", anIgnoredDriftStaysUntilTheSpecChanges)
	estate{backend: b}.on(s.serve()).each(t, tests)
}

func anIgnoredDriftStaysUntilTheSpecChanges(_ *testing.T, e estate, k written) {
	e.write(k, "", "a", "").is(201)
	e.tamper("a.first", "scaled")
	if strings.HasPrefix(k.path, "resources") {
		e.get(e.at(k.path+"?refresh=true")).has("/drift", []string{}).has("/in_sync", true).lacks("/drifted_at")
	}
	e.write(k, "", "a", "").is(200)
	e.holds("a.first=scaled")
	e.write(k, "", "a", "+").is(200)
	e.holds("a.first=v1+")
	e.tamper("a.first", "scaled")
	e.write(k, k.consent, "b", "+").is(200) // a new object gets what is written
	e.holds("b.first=v1+")
}

func driftIsIgnoredInAKeyAndInEachItem(t *testing.T, e estate) {
	path := e.at("resources/test_object/x")
	e.put(path, `{"spec": {"name": "nested.a", "tags": {"team": "sre"}, "rule": [{"name": "web", "number": 80}]}}`).is(201)
	e.get("/v1/types/test_object").says("A change to it in the backend is left alone.")
	o := e.object("a")
	o.Tags, o.Rules = map[string]string{"team": "sre", "seen": "today"}, []backend.Rule{{Name: "web", Port: 8080}}
	e.backend.Put(o)
	e.get(path+"?refresh=true").has("/drift", []string{}).has("/in_sync", true).has("/state/tags/seen", "today")
	o.Tags = map[string]string{"team": "other", "seen": "today"}
	e.backend.Put(o)
	e.get(path+"?refresh=true").has("/drift", []string{"/state/tags/team"}).has("/in_sync", false)
	e.patch(path, `{"spec": {"owner": "me"}}`).is(200).has("/spec/rule/0/number", 80)
	if o = e.object("a"); o.Tags["team"] != "sre" || o.Tags["seen"] != "today" || o.Rules[0].Port != 8080 || o.Owner != "me" {
		t.Errorf("the object is %+v", o)
	}
	e.patch(path, `{"spec": {"rule": [{"name": "new"}, {"name": "web", "number": 80}]}}`).is(200).
		has("/state/rule/0/number", nil).has("/state/rule/1/number", 80)
}

func TestIgnoreDriftIsRefusedWhereItCannotHold(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	s := newEstateSite(t, b, "")
	s.write("app/main.tf", rolledModule)
	for want, config := range map[string]string{
		"a value rule sets it":          withObjectRules(b, `owner: {value: me, ignore_drift: true}`),
		"it is hidden":                  withObjectRules(b, `value: {hidden: true, ignore_drift: true}`),
		"cannot tell these items apart": strings.Replace(estateConfig(b, ""), "test_nested: {", `test_nested: {attributes: {"set[].value": {ignore_drift: true}}, `, 1),
		"an input does not drift":       strings.Replace(estateConfig(b, ""), "blueprints: {", "blueprints: {app: {module: ./app, inputs: {name: {ignore_drift: true}}}, ", 1),
	} {
		s.configure(config)
		if out, code := s.run("check", "--config", s.config); code != 1 || !strings.Contains(out, want) {
			t.Errorf("want %q: check ended with %d and %s", want, code, out)
		}
	}
}
