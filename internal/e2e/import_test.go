package e2e

import (
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func importWithoutSpec(_ *testing.T, s sandbox) {
	o := s.backend.Put(backend.Object{Name: s.ns, Value: "a", Secret: "hunter2", Rules: []backend.Rule{{Port: 80}}})
	body := `{"import_id": ` + quote(o.ID) + `}`
	s.put(s.object+"?dry_run=true", body).is(200).has("/change/action", "none").has("/change/import_id", o.ID)
	s.get(s.object).fails(404, "not_found")

	adopted := s.put(s.object, body).is(201).has("/id", o.ID).has("/warnings", []string{}).hides("hunter2").
		has("/spec", literal(`{"name": "import", "value": "a", "rule": [{"port": 80}]}`))
	requireSameResource(adopted, s.put(s.object, body).is(200))
	requireSettled(s.client, s.object, adopted)

	s.post(s.resources+"test_object", body).fails(409, "already_exists")
	s.post(s.resources+"test_object", `{"import_id": "name:import"}`).fails(409, "already_exists")
	s.post("import-too/resources/test_object", body).fails(404, "not_found").hides(s.ns + "/")
	s.post(s.resources+"test_object", `{"import_id": "obj-0"}`).fails(404, "not_found").has("/errors/0/pointer", "/import_id")
	s.post(s.resources+"test_nested", `{"import_id": "x"}`).fails(422, "import_not_supported")
	s.wrote()

	s.put(s.resources+"random_integer/five", `{"import_id": "5,1,10"}`).is(201).
		has("/state/result", 5).has("/spec", literal(`{"min": 1, "max": 10}`))
	s.put(s.resources+"random_integer/five-too", `{"import_id": "5,1,10", "spec": {"min": 1, "max": 10}}`).is(201).has("/state/result", 5)
	s.put(s.resources+"random_integer/bad", `{"import_id": "zzz"}`).fails(422, "invalid").
		has("/errors/0/pointer", "/import_id").says("{result},{min},{max}")
	s.get(s.ns + "/resources").lacks("/items/3")
}

func importWithSpec(_ *testing.T, s sandbox) {
	o := s.backend.Put(backend.Object{Name: s.ns, Value: "a"})
	start := `{"import_id": ` + quote(o.ID) + `, `
	s.put(s.object+"?allow_replace=true", start+`"spec": {"name": "other"}}`).fails(409, "replace_required").has("/errors/0/pointer", "/spec/name")
	s.get(s.object).fails(404, "not_found")

	body := start + s.spec(`"value": "b"`)[1:]
	adopted := s.put(s.object, body).is(201).has("/id", o.ID).has("/state/value", "b").has("/revision", 1)
	s.holds("b")
	requireSameResource(adopted, s.put(s.object, body).is(200))
	requireSameResource(adopted, s.put(s.object, `{"import_id": "obj-0", `+s.spec(`"value": "b"`)[1:]).is(200))
	s.wrote(backend.Updated)
}

func TestADerivedSpecKeepsAnEmptyValueThatWouldForceAReplacement(t *testing.T) {
	t.Parallel()
	g := servePlain(t, "providers:\n  time: {source: hashicorp/time, version: "+testenv.Version("time")+", resources: {time_sleep: {}}}\n")
	const path = "acme/resources/time_sleep/nap"
	adopted := g.put(path, `{"import_id": "1s,"}`).is(201).has("/spec", literal(`{"create_duration": "1s", "triggers": {}}`))
	requireSettled(g.client, path, adopted)
}

// The provider's default for max_open_connections is 2, so a spec that left the 0 out would change the object.
func TestADerivedSpecKeepsANestedZeroThatHasAnotherDefault(t *testing.T) {
	t.Parallel()
	vault := testenv.Vault(t)
	g := servePlain(t, differentialConfig(map[string]string{"vault": vaultProviderConfig(vault)}))
	g.put("acme/resources/vault_mount/db", `{"spec": {"path": "db", "type": "database"}}`).is(201)
	const path = "acme/resources/vault_database_secret_backend_connection/main"
	made := g.put(path, `{"spec": {"backend": "db", "name": "main", "verify_connection": false,
		"postgresql": {"connection_url": "postgres://127.0.0.1:1/a", "max_open_connections": 0}}}`).is(201)
	g.delete(path + "?forget=true").is(204)

	imported := g.put(path, `{"import_id": `+quote(made.text("/id"))+`}`).is(201).has("/warnings", []string{}).
		has("/spec/postgresql/0/max_open_connections", 0).lacks("/spec/postgresql/0/max_idle_connections")
	requireSettled(g.client, path, imported)
}

// The provider reports both token_ttl and tune, and then objects to token_ttl beside a tune, which is computed.
func TestADerivedSpecDropsTheComputedOneOfTwoThatConflict(t *testing.T) {
	t.Parallel()
	g := servePlain(t, differentialConfig(map[string]string{"vault": vaultProviderConfig(testenv.Vault(t))}))
	const path = "acme/resources/vault_ldap_auth_backend/staff"
	g.put(path, `{"spec": {"path": "staff", "url": "ldap://127.0.0.1:1", "token_ttl": 60}}`).is(201)
	g.delete(path + "?forget=true").is(204)

	imported := g.put(path, `{"import_id": "staff"}`).is(201).has("/warnings", []string{}).has("/spec/token_ttl", 60).lacks("/spec/tune")
	requireSettled(g.client, path, imported)
}
