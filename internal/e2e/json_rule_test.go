package e2e

import (
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// The provider compares the attribute as text, so any change of spelling would show as a call.
func TestTheJSONRule(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := servePlain(t, `
providers:
  test:
    path: ${env.TEST_PROVIDER}
    config: {url: "`+b.URL+`"}
    resources:
      test_object:
        attributes:
          value: {json: true, max_length: 60}
          secret: {json: true}
          owner: {json: true, default: {team: "${ns}"}}
          rule[].name: {json: true}`)

	t.Run("requests and answers", func(t *testing.T) {
		s := newSandbox(g.in(t), b, "one")
		created := s.put(s.object, s.spec(`"value": {"b": [1.50, null], "a": "<é>"}, "secret": {"pin": "hunter2"}, "rule": [{"name": {}}]`)).is(201).
			has("/spec/value/a", "<é>").has("/state/value/b", literal("[1.5,null]")).has("/state/owner/team", "one").
			has("/state/rule/0/name", literal("{}")).hides("hunter2")
		s.holds(`{"a":"\u003cé\u003e","b":[1.5,null]}`)
		requireSettled(s.client, s.object, created)
		s.patch(s.object+"?reveal=true", `{"spec": {"value": {"b": null, "c": true}}}`).is(200).has("/state/secret/pin", "hunter2")
		s.holds(`{"a":"\u003cé\u003e","c":true}`)
		s.patch(s.object, `{"spec": {"value": "{\"c\": true, \"a\": \"<é>\"}"}}`).is(200).has("/spec/value/c", true)
		s.wrote(backend.Created, backend.Updated)
		for _, value := range []string{`"text"`, `[1]`, `1`, `"[1]"`} {
			s.patch(s.object, `{"spec": {"value": `+value+`}}`).fails(422, "invalid").has("/errors/0/pointer", "/spec/value").says("must be an object")
		}
		s.patch(s.object, `{"spec": {"value": {"long": "0123456789012345678901234567890123456789"}}}`).fails(422, "invalid").says("60")
		s.get("/v1/types/test_object").has("/spec/properties/value/type", "object").lacks("/spec/properties/value/maxLength").
			has("/state/properties/value/type", "object")
		s.get("/openapi.json").has("/components/schemas/TestObjectSpec/properties/value/type", "object")
		checkExport(t, s.client, s.ns)
	})
	t.Run("an import keeps its spelling", func(t *testing.T) {
		s := newSandbox(g.in(t), b, "two")
		id := b.Put(backend.Object{Name: s.ns, Value: `{ "z": 1, "a": 2 }`, Owner: `{"team": "theirs"}`}).ID
		requireSettled(s.client, s.object, s.put(s.object, `{"import_id": "`+id+`"}`).is(201).has("/spec/value/z", 1).has("/state/owner/team", "theirs"))
		s.wrote()
	})
	t.Run("a ref beside a string", func(t *testing.T) {
		s := newSandbox(g.in(t), b, "four")
		s.put(s.object, s.spec(`"value": {}`)).is(201)
		const path = "four/resources/test_object/referrer"
		s.put(path, `{"spec": {"value": "{ \"a\": 1 }"}, "refs": {"/name": "test_object/one.id"}}`).is(201)
		s.get(path+"?refresh=true").has("/drift", []string{}).has("/in_sync", true)
	})
	t.Run("a stack", func(t *testing.T) {
		s := newStackbox(g.in(t), b, "three")
		document := stackOf(objectAt("a", "value: {k: [v]}"), objectAt("b", "value: {id: '${a.id}', k: '<${a.value.k[0]}'}"),
			objectAt("c", "value: '${b.value}'"), objectAt("d", "value: {$json: {html: '<'}}"), objectAt("e", "value: {html: '<'}"))
		s.given(document)
		s.requireValue("c", `{"id":"`+s.object("a").ID+`","k":"\u003cv"}`)
		s.plan(document).plans()
		checkExport(t, s.client, s.stack).says(`jsonencode(`, `test_object.a.id`)
	})
}
