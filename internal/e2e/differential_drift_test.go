package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/testenv"
)

// A disturbance changes an object behind the gateway's back, and asks its backend about it.
type disturbance struct {
	spec    string // SIDE and DIR are as in a trial
	prepare func(side string)
	change  func(side string)
	intact  func(side string) bool
}

// These live in their state alone, so nothing can change them outside.
var typesWithNoBackend = []string{
	"null_resource", "random_integer", "random_pet", "random_shuffle", "random_string", "test_dynamic", "test_nested", "test_write_only",
	"time_offset", "time_sleep", "tls_private_key", "tls_self_signed_cert",
}

// TestLookingChangesNoLaterAnswer changes an object of each type that is compared with the CLI, looks at it
// none, one and two times, and then sends its spec again.
func TestLookingChangesNoLaterAnswer(t *testing.T) {
	t.Parallel()
	db, vault, api, dir := newAdminDatabase(t), testenv.Vault(t), newJSONStore(t), t.TempDir()
	g := servePlain(t, differentialConfig(differentialProviders(db, vault, api)))
	key := quote(g.post("pki/resources/tls_private_key?reveal=true", `{"spec": {"algorithm": "ED25519"}}`).is(201).text("/state/private_key_pem"))
	all := disturbances(t, db, vault, api, dir)
	for i, trial := range trials {
		d, disturbed := all[trial.typeName]
		if !disturbed {
			d.spec = trial.specs[0]
		}
		if disturbed == slices.Contains(typesWithNoBackend, trial.typeName) {
			t.Fatalf("%s needs either a disturbance or a place among those with no backend", trial.typeName)
		}
		for looks := range 3 {
			side, path := uniqueIdentifier(), fmt.Sprintf("acme/resources/%s/trial%d-%d", trial.typeName, i, looks)
			body := `{"spec": ` + strings.NewReplacer("SIDE", side, "DIR", dir, "KEY", key).Replace(d.spec) + `}`
			if d.prepare != nil {
				d.prepare(side)
			}
			g.put(path, body).is(201)
			if disturbed {
				if d.change(side); d.intact(side) {
					t.Fatalf("%s: the change did not take", path)
				}
			}
			var first *reply
			for range looks {
				look := g.get(path+"?refresh=true&reveal=true").is(200).has("/in_sync", !disturbed)
				if first == nil {
					first = look
				}
				requireSameLook(t, first, look, disturbed)
			}
			g.put(path, body).is(200).has("/revision", map[bool]int{false: 1, true: 2}[disturbed])
			if disturbed && !d.intact(side) {
				t.Errorf("%s: the backend shows no repair", path)
			}
			g.get(path+"?refresh=true").is(200).has("/drift", []string{}).has("/in_sync", true)
		}
	}
}

func requireSameLook(t *testing.T, first, look *reply, drifted bool) {
	t.Helper()
	if len(look.at("/drift").Items) > 0 != drifted {
		t.Errorf("want drift: %t, not %s", drifted, look)
	}
	for _, pointer := range []string{"/status", "/state", "/drift"} {
		if !doc.Equal(first.at(pointer), look.at(pointer)) {
			t.Errorf("%s differs between\n%s\nand\n%s", pointer, first, look)
		}
	}
}

func disturbances(t *testing.T, db adminDatabase, vault *testenv.VaultServer, api *jsonStore, dir string) map[string]disturbance {
	run := func(statement string) func(string) {
		return func(side string) { db.exec(strings.ReplaceAll(statement, "SIDE", side)) }
	}
	holds := func(query string) func(string) bool {
		return func(side string) (truth bool) {
			must(t, db.conn.QueryRow(t.Context(), strings.ReplaceAll(query, "SIDE", side)).Scan(&truth))
			return truth
		}
	}
	inVault := func(spec, path string, change map[string]any, field string) disturbance {
		at := func(side string) string { return strings.ReplaceAll(path, "SIDE", side) }
		return disturbance{
			spec:   spec,
			change: func(side string) { vault.Write(t, at(side), change) },
			intact: func(side string) bool { return strings.Contains(quote(vault.Read(t, at(side))), field) },
		}
	}
	file := func(side string) string { return filepath.Join(dir, side) }
	const document = `{"id":"1","size":"s"}`
	return map[string]disturbance{
		"local_file": {
			spec:   `{"filename": "DIR/SIDE", "content": "one"}`,
			change: func(side string) { must(t, os.WriteFile(file(side), []byte("edited"), 0o600)) },
			intact: func(side string) bool { text, _ := os.ReadFile(file(side)); return string(text) == "one" },
		},
		"postgresql_role": {
			spec: `{"name": "SIDE", "connection_limit": 3}`, change: run(`ALTER ROLE SIDE CONNECTION LIMIT 9`),
			intact: holds(`SELECT rolconnlimit = 3 FROM pg_roles WHERE rolname = 'SIDE'`),
		},
		"postgresql_database": {
			spec: `{"name": "SIDE", "connection_limit": 3}`, change: run(`ALTER DATABASE SIDE CONNECTION LIMIT 9`),
			intact: holds(`SELECT datconnlimit = 3 FROM pg_database WHERE datname = 'SIDE'`),
		},
		"postgresql_schema": {
			spec: `{"name": "SIDE", "owner": "pg_read_all_stats"}`, change: run(`ALTER SCHEMA SIDE OWNER TO pg_read_all_settings`),
			intact: holds(`SELECT nspowner = 'pg_read_all_stats'::regrole FROM pg_namespace WHERE nspname = 'SIDE'`),
		},
		// The provider reports the first table that differs from the state that it is given.
		"postgresql_grant": {
			spec: `{"database": ` + quote(db.conn.Config().Database) +
				`, "role": "pg_stat_scan_tables", "schema": "SIDE", "object_type": "table", "privileges": ["SELECT"]}`,
			prepare: run(`CREATE SCHEMA SIDE CREATE TABLE first ()`), change: run(`CREATE TABLE SIDE.second ()`),
			intact: holds(`SELECT has_table_privilege('pg_stat_scan_tables', 'SIDE.second', 'SELECT')`),
		},
		"vault_mount": inVault(`{"path": "SIDE", "type": "kv", "description": "ours"}`, "sys/mounts/SIDE/tune",
			map[string]any{"description": "edited"}, `"description":"ours"`),
		// The provider never reads a secret's data back.
		"vault_kv_secret_v2": inVault(`{"mount": "secret", "name": "SIDE", "data_json": "{\"a\":1}", "custom_metadata": {"max_versions": 3}}`,
			"secret/metadata/SIDE", map[string]any{"max_versions": 9}, `"max_versions":3`),
		"vault_token_auth_backend_role": inVault(`{"role_name": "SIDE", "allowed_policies": ["ours"]}`, "auth/token/roles/SIDE",
			map[string]any{"allowed_policies": []string{"edited"}}, `"allowed_policies":["ours"]`),
		"restapi_object": {
			spec:   `{"path": "/SIDE", "data": ` + quote(document) + `}`,
			change: func(side string) { api.documents.Store("/"+side+"/1", `{"id":"1","size":"edited"}`) },
			intact: func(side string) bool { stored, _ := api.documents.Load("/" + side + "/1"); return stored == document },
		},
	}
}
