package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/testenv"
)

func TestVaultExample(t *testing.T) {
	t.Parallel()
	server := testenv.Vault(t)
	s := teamsSite(t, "vault", "VAULT_ADDR="+server.Address)
	operator := *s
	operator.env = append([]string{
		"VAULT_TOKEN=" + server.Token, "PATH=" + filepath.Dir(testenv.Tool(t, "vault")) + ":" + os.Getenv("PATH"),
	}, s.env...)
	runInSite(&operator, "sh", "setup.sh")
	g := s.serve()
	acme := g.as(acmeToken)
	acme.put("acme/resources/approle/web", `{"spec": {}}`).fails(404, "not_found")
	runInSite(&operator, "sh", "tenant.sh", "acme")

	sideBySide(t, "sequences", func(t *testing.T) {
		runExampleSequences(t, acme, "acme", map[string][2]string{
			"secret":  {`{"data_json": "{\"a\":\"1\"}"}`, `{"data_json": "{\"a\":\"2\"}"}`},
			"key":     {`{"deletion_allowed": true}`, `{"deletion_allowed": true, "auto_rotate_period": 86400}`},
			"approle": {`{}`, `{"token_ttl": 120}`},
		})
	})
	sideBySide(t, "tenants stay apart", func(t *testing.T) {
		c := acme.in(t)
		c.put("acme/resources/approle/web", `{"spec": {"token_policies": ["globex.app"]}}`).fails(422, "invalid")
		c.put("acme/resources/approle/web", `{"spec": {}}`).is(201).has("/state/token_policies", []string{"acme.app"})
		c.put("acme/resources/secret/db", `{"spec": {"data_json": "{\"password\":\"of-acme\"}"}}`).is(201).hides("of-acme")
		if diff := cmp.Diff(map[string]any{"password": "of-acme"}, server.Read(t, "apps/data/acme/db")["data"]); diff != "" {
			t.Errorf("the secret in Vault (-want +got):\n%s", diff)
		}
		c.put("acme/resources/secret/empty", `{"spec": {}}`).is(201)
		server.Write(t, "apps/data/globex/plans", map[string]any{"data": map[string]any{"a": "1"}})
		var refusals []*reply
		for _, id := range []string{"apps/data/acme/plans", "apps/data/globex/plans", "secret/data/tofugate/acme/vault"} {
			refusals = append(refusals, c.put("acme/resources/secret/plans", `{"import_id": "`+id+`"}`).fails(404, "not_found"))
		}
		requireAlike(t, refusals...)
	})
}

func TestVaultProfile(t *testing.T) {
	t.Parallel()
	server := testenv.Vault(t)
	proxy := newFaultProxy(t, server.Address)
	g := serve(t, `
providers:
  vault:
    source: hashicorp/vault
    credentials: {file: {path: "credentials/${ns}.json"}}
    config: {address: "`+proxy.URL+`", token: "${secret.token}"}
    resources: {vault_policy: {}, vault_kv_secret_v2: {}, vault_mount: {}, vault_transit_secret_backend_key: {}}`)
	giveCredentials(g.site, "acme", map[string]any{"token": server.Token})
	const policies, secrets = "acme/resources/vault_policy/", "acme/resources/vault_kv_secret_v2/"
	policy := func(name, text string) string { return `{"spec": {"name": "` + name + `", "policy": "` + text + `"}}` }
	secret := func(name string) string {
		return `{"spec": {"mount": "secret", "name": "` + name + `", "data_json": "{\"by\":\"gateway\"}"}}`
	}

	t.Run("a policy exists", func(t *testing.T) {
		c := g.in(t)
		server.Write(t, "sys/policies/acl/theirs", map[string]any{"policy": "# first"})
		c.put(policies+"first", policy("ours", "# first")).is(201)
		for _, name := range []string{"theirs", "ours"} {
			c.put(policies+"second", policy(name, "# second")).fails(409, "already_exists")
			if text := server.Read(t, "sys/policies/acl/"+name)["policy"]; text != "# first" {
				t.Errorf("the policy %s is now %q", name, text)
			}
		}
		c.put(policies+"second", policy("THEIRS", "# second")).fails(409, "already_exists") // Vault folds the case
	})
	t.Run("a secret exists", func(t *testing.T) {
		c := g.in(t)
		server.Write(t, "secret/data/theirs", map[string]any{"data": map[string]any{"by": "hand"}})
		c.put(secrets+"first", secret("ours")).is(201)
		for _, name := range []string{"theirs", "ours"} {
			c.put(secrets+"second", secret(name)).fails(409, "already_exists")
			if version := server.Read(t, "secret/metadata/"+name)["current_version"]; version != 1.0 {
				t.Errorf("the secret %s is now at version %v", name, version)
			}
		}
		// A delete leaves the metadata, which is in nobody's way.
		c.delete(secrets + "first").is(204)
		c.put(secrets+"second", secret("ours")).is(201)
	})
	t.Run("a secret has no data", func(t *testing.T) {
		c := g.in(t)
		with := func(more string) string { return `{"spec": {"mount": "secret", "name": "empty"` + more + `}}` }
		for _, data := range []string{"", `, "data_json": null`, `, "data_json": ""`} {
			c.put(secrets+"empty", with(data)).fails(422, "invalid").has("/errors/0/pointer", "/spec/data_json")
		}
		c.get(secrets + "empty").is(404)
		c.put(secrets+"empty", with(`, "data_json_wo": "{\"a\":\"1\"}", "data_json_wo_version": 1`)).is(201)
		c.put(secrets+"empty", with("")).fails(422, "invalid").says("/spec/data_json_wo")

		// The provider never reads the data, so the spec of an adopted secret has none.
		c.delete(secrets + "empty?forget=true").is(204)
		c.put(secrets+"empty", `{"import_id": "secret/data/empty"}`).is(201)
		c.get(secrets + "empty?refresh=true").is(200)
		if version := server.Read(t, "secret/metadata/empty")["current_version"]; version != 1.0 {
			t.Errorf("the secret is now at version %v", version)
		}
	})
	t.Run("an object that cannot be looked for", func(t *testing.T) {
		elsewhere := `{"spec": {"name": "p", "policy": "#", "namespace": "team"}}`
		g.in(t).put(policies+"p?dry_run=true", elsewhere).is(200).says("cannot check whether this vault_policy exists")
		g.in(t).put(policies+"p?dry_run=true", policy("p", "#")).is(200).hides("cannot check")
	})
	t.Run("duplicate", func(t *testing.T) {
		for _, path := range []string{"secret", "secret/below"} {
			g.in(t).put("acme/resources/vault_mount/m", `{"spec": {"path": "`+path+`", "type": "kv"}}`).fails(409, "already_exists")
		}
	})
	t.Run("missing on import", func(t *testing.T) {
		for typeName, id := range map[string]string{"vault_policy": "gone", "vault_kv_secret_v2": "secret/data/gone", "vault_mount": "gone"} {
			g.in(t).put("acme/resources/"+typeName+"/gone", `{"import_id": "`+id+`"}`).fails(404, "not_found")
		}
	})
	t.Run("in use on delete", func(t *testing.T) {
		const key = "acme/resources/vault_transit_secret_backend_key/k"
		server.Write(t, "sys/mounts/transit", map[string]any{"type": "transit"})
		g.in(t).put(key, `{"spec": {"backend": "transit", "name": "k"}}`).is(201)
		g.in(t).delete(key).fails(409, "in_use").says("deletion_allowed")
	})
	t.Run("bad credentials", func(t *testing.T) {
		giveCredentials(g.site, "wrong", map[string]any{"token": "not-the-token"})
		g.in(t).put("wrong/resources/vault_policy/new", policy("new", "#")).fails(502, "upstream_auth").hides("127.0.0.1", "not-the-token")
	})
	for status, code := range map[int]string{429: "throttled", 503: "unavailable"} {
		t.Run(code, func(t *testing.T) {
			proxy.failOnce(t, status, `{"errors": ["try later"]}`, func() {
				g.in(t).put(policies+"new", policy("new", "#")).fails(status, code).has("/retryable", true).hides("127.0.0.1")
			})
		})
	}
	t.Run("down", func(t *testing.T) {
		proxy.Close()
		g.in(t).put(policies+"new", policy("new", "#")).fails(503, "unavailable").has("/retryable", true).hides("127.0.0.1", server.Token)
	})
}
