package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

type vaultFields = map[string]any

// tenantObjects serves test_object from the backend, with the token in the namespace's secret.
const tenantObjects = `
config: {url: "${env.BACKEND}", token: "${secret.token}", label: "${secret.token}"}
resources: {test_object: {as: object}}
data: {test_process: {}}
`

// serveFromVault logs in by AppRole, with no more rights than the docs ask for.
func serveFromVault(t *testing.T, v *testenv.VaultServer, b *backend.Backend, readable, settings string) *gateway {
	v.Write(t, "sys/auth/approle", vaultFields{"type": "approle"})
	v.Write(t, "sys/policies/acl/tofugate", vaultFields{"policy": fmt.Sprintf(`
path %q { capabilities = ["read"] }
path "sys/leases/revoke" { capabilities = ["update"] }`, readable)})
	v.Write(t, "auth/approle/role/tofugate", vaultFields{"token_policies": "tofugate", "token_ttl": "1h"})
	s := newSite(t, fmt.Sprintf("vault: {address: %q, auth: {approle: {role_id: %q, secret_id_file: secret-id}}}\n",
		v.Address, v.Read(t, "auth/approle/role/tofugate/role-id")["role_id"])+tenantProvider(settings), "BACKEND="+b.URL)
	s.write("secret-id", fmt.Sprint(v.Write(t, "auth/approle/role/tofugate/secret-id", nil)["secret_id"]))
	return s.serve()
}

// tokensUsed lists the tokens with which an object was changed, in order.
func tokensUsed(b *backend.Backend, name string) (tokens []string) {
	for _, r := range b.Ledger() {
		if r.Name == name && r.Effect != backend.None && r.Effect != backend.Read {
			tokens = append(tokens, r.Token)
		}
	}
	return tokens
}

func requireTokens(t *testing.T, b *backend.Backend, name string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, tokensUsed(b, name)); diff != "" {
		t.Fatalf("the tokens that changed %s:\n%s", name, diff)
	}
}

// putNamed writes an object that has its record's name.
func putNamed(c *client, namespace, name string) *reply {
	c.t.Helper()
	return c.put(namespace+"/resources/object/"+name, `{"spec": {"name": "`+name+`"}}`)
}

func TestTenantsInVaultKV2(t *testing.T) {
	t.Parallel()
	v := testenv.Vault(t)
	var revoked atomic.Bool
	b := backend.New(t, backend.Options{ValidToken: func(token string) bool { return token != "acme-old" || !revoked.Load() }})
	g := serveFromVault(t, v, b, "secret/data/tenants/*", tenantObjects+`credentials: {vault: {path: "secret/tenants/${ns}"}}`)
	put := func(ns, token string) {
		v.Write(t, "secret/data/tenants/"+ns, vaultFields{"data": vaultFields{"token": token}})
	}

	putNamed(g.client, "acme", "a").fails(404, "not_found").hides("secret/", "tenants")
	put("acme", "acme-old")
	putNamed(g.client, "acme", "a").is(201)
	requireTokens(t, b, "a", "acme-old")

	put("acme", "acme-new")
	revoked.Store(true)
	putNamed(g.client, "acme", "b").fails(502, "upstream_auth")
	putNamed(g.client, "acme", "b").is(201)
	requireTokens(t, b, "b", "acme-new")

	v.Write(t, "secret/data/tenants/broken", vaultFields{"data": vaultFields{"tokn": "typo-marker"}})
	putNamed(g.client, "broken", "x").fails(502, "provider_error").says("token").hides("typo-marker")

	put("left", "left-token")
	v.Write(t, "secret/delete/tenants/left", vaultFields{"versions": []int{1}})
	putNamed(g.client, "left", "x").fails(404, "not_found")

	put("late", "late-token")
	v.Stop()
	putNamed(g.client, "acme", "c").is(201)
	for _, ns := range []string{"late", "absent"} {
		r := putNamed(g.client, ns, "x").fails(503, "unavailable").has("/retryable", true).hides("127.0.0.1", "secret/")
		if r.header.Get("Retry-After") == "" {
			t.Errorf("no Retry-After from %s", r)
		}
	}
}

func TestTenantsInVaultKV1(t *testing.T) {
	t.Parallel()
	v, b := testenv.Vault(t), backend.New(t, backend.Options{})
	v.Write(t, "sys/mounts/kv", vaultFields{"type": "kv"})
	g := serveFromVault(t, v, b, "kv/*", tenantObjects+`credentials: {vault: {path: "kv/${ns}"}}
pool: {max_age: 1ms}`)
	label := func() string { return g.post("acme/data/test_process", `{}`).is(200).text("/state/label") }

	putNamed(g.client, "acme", "a").fails(404, "not_found")
	v.Write(t, "kv/acme", vaultFields{"token": "first"})
	putNamed(g.client, "acme", "a").is(201)
	v.Write(t, "kv/acme", vaultFields{"token": "second"})
	eventually(t, "max_age brings the new secret", func() bool { return label() == "second" })

	v.Stop()
	g.delete("acme/resources/object/a").is(204) // though the process is past its age
	requireTokens(t, b, "a", "first", "second")
}

func TestSteadyWritesOutliveShortLeases(t *testing.T) {
	t.Parallel()
	v, url := testenv.Vault(t), testenv.Postgres(t)
	db, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer db.Close(t.Context())
	var turn sync.Mutex
	count := func(statement string, args ...any) int64 {
		turn.Lock()
		defer turn.Unlock()
		result, err := db.Exec(t.Context(), statement, args...)
		if err != nil {
			t.Error(err)
		}
		return result.RowsAffected()
	}
	// The backend takes a user whose lease had not ended when the write was sent, however long that takes.
	count("CREATE TABLE accepted (name text)")
	accepted := func(user string) bool { return count("SELECT FROM accepted WHERE name = $1", user) > 0 }
	v.Write(t, "sys/mounts/database", vaultFields{"type": "database"})
	v.Write(t, "database/config/pg", vaultFields{"plugin_name": "postgresql-database-plugin", "connection_url": url, "allowed_roles": "*"})
	for ns, longest := range map[string]string{"expiring": "5s", "renewed": "1h"} {
		v.Write(t, "database/roles/"+ns, vaultFields{
			"db_name": "pg", "default_ttl": "5s", "max_ttl": longest,
			"creation_statements": `CREATE ROLE "{{name}}"; INSERT INTO accepted VALUES ('{{name}}')`,
		})
	}
	b := backend.New(t, backend.Options{ValidToken: accepted})
	g := serveFromVault(t, v, b, "database/creds/*", `
credentials: {vault: {path: "database/creds/${ns}"}}
config: {url: "${env.BACKEND}", token: "${secret.username}"}
resources: {test_object: {as: object}}`)

	write := func(ns string, value, status int) (user string) {
		count("DELETE FROM accepted WHERE name NOT IN (SELECT rolname FROM pg_roles)")
		g.put(ns+"/resources/object/o", fmt.Sprintf(`{"spec": {"name": %q, "value": "%d"}}`, ns, value)).is(status)
		users := tokensUsed(b, ns)
		return users[len(users)-1]
	}
	write("expiring", 0, 201)
	write("renewed", 0, 201)
	value := 0
	outlasted := map[string][]string{} // for each renewed lease, the expiring ones in use beside it
	eventually(t, "one renewed lease has served beside four that expire", func() bool {
		value++
		expiring, renewed := write("expiring", value, 200), write("renewed", value, 200)
		outlasted[renewed] = slices.Compact(append(outlasted[renewed], expiring))
		return len(outlasted[renewed]) == 4
	})
	g.stop()
	if n := count("SELECT FROM accepted JOIN pg_roles ON name = rolname"); n > 0 {
		t.Errorf("%d leases outlived the gateway", n)
	}
}

func TestDeletedSecretStrandsItsRecords(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	s := newSite(t, tenantProvider(tenantObjects+`credentials: {file: {path: "creds/${ns}.yaml"}}
pool: {max_age: 1ms}`), "BACKEND="+b.URL)
	file := s.write("creds/acme.yaml", "token: 0012")
	g := s.serve()
	const path = "acme/resources/object/a"
	putNamed(g.client, "acme", "a").is(201)
	putNamed(g.client, "acme", "kept").is(201)

	must(t, os.Remove(file))
	eventually(t, "the secret is missed", func() bool { return g.get(path+"?refresh=true").status != 200 })
	g.get(path).is(200).has("/status", "ready")
	g.get("acme/resources").lists("/items", "/name", "a", "kept")
	for _, r := range []*reply{g.get(path + "?refresh=true"), putNamed(g.client, "acme", "a"), g.patch(path, `{"spec": {"value": "v"}}`), g.delete(path)} {
		r.fails(409, "not_served").hides("creds/")
	}
	putNamed(g.client, "acme", "new").fails(404, "not_found")
	g.delete(path + "?forget=true").is(204)
	g.get(path).is(404)
	requireTokens(t, b, "a", "0012")

	s.write("creds/acme.yaml", "token: [half-written")
	g.delete("acme/resources/object/kept").fails(503, "unavailable")
	s.write("creds/acme.yaml", "token: back")
	g.delete("acme/resources/object/kept").is(204)
	requireTokens(t, b, "kept", "0012", "back")
}

func TestCredentialsFromACommand(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	s := newSite(t, callerTokens("ci")+`  grants: [{subjects: [ci], namespaces: ["acme*"], types: ["*"], allow: [write]}]
`+tenantProvider(tenantObjects+`credentials: {exec: {command: [sh, creds.sh, "${ns}"]}}`), "BACKEND="+b.URL, "GATEWAY_ONLY=-leaked", "TOFUGATE_LOG=debug")
	s.write("creds.sh", `echo "$1" >> asked
case $1 in
acme) echo "{\"token\": \"acme-token$GATEWAY_ONLY\"}" ;;
acme-broken) echo stderr-marker >&2; exit 1 ;;
acme-garbled) echo stdout-marker ;;
acme-expired) echo '{"token": "t", "expires_at": "2001-01-01T00:00:00Z"}' ;;
*) exit 44 ;;
esac`)
	g := s.serve()
	ci := g.as("key-of-ci")

	putNamed(ci, "forbidden", "x").is(403)
	for _, r := range putTogether(t, ci, 8, func(i int) (string, string) {
		return fmt.Sprint("acme/resources/object/o", i), `{"spec": {"name": "o"}}`
	}) {
		r.is(201)
	}
	requireTokens(t, b, "o", slices.Repeat([]string{"acme-token"}, 8)...)
	if asked, err := os.ReadFile(filepath.Join(s.dir, "asked")); string(asked) != "acme\n" {
		t.Errorf("the command was asked for %q (%v), want once for acme", asked, err)
	}

	putNamed(ci, "acme-absent", "x").fails(404, "not_found")
	for _, ns := range []string{"acme-broken", "acme-garbled", "acme-expired"} {
		putNamed(ci, ns, "x").fails(503, "unavailable").hides("marker", "creds.sh")
	}
	if g.stop(); strings.Contains(g.logs(), "-marker") {
		t.Error("the log holds the command's output")
	}
}

// putTogether sends n PUTs, up to 24 at once.
func putTogether(t *testing.T, c *client, n int, request func(i int) (path, body string)) []*reply {
	t.Helper()
	replies, failures, running := make([]*reply, n), make([]error, n), make(chan struct{}, 24)
	var all sync.WaitGroup
	for i := range n {
		running <- struct{}{}
		all.Go(func() {
			path, body := request(i)
			replies[i], failures[i] = c.try("PUT", path, body)
			<-running
		})
	}
	all.Wait()
	for _, err := range failures {
		must(t, err)
	}
	return replies
}

func TestRegionsHaveTheirOwnCredentials(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	s := newSite(t, tenantProvider(tenantObjects+`regions: [eu, us, ap]
credentials: {file: {path: "${ns}/${region}.json"}}`), "BACKEND="+b.URL)
	s.write("acme/eu.json", `{"token": "eu-token"}`)
	s.write("acme/us.json", `{"token": "us-token"}`)
	g := s.serve()
	const path = "acme/resources/object/a"

	putNamed(g.client, "acme", "a").is(201).has("/region", "eu")
	g.post("acme/data/test_process", `{"region": "us"}`).is(200).has("/state/label", "us-token")
	read := []string{"read", "--url", g.url, "-n", "acme", "test_process", "--json", "-f", s.write("read.yaml", "region: us")}
	printed(t, requireSuccess(s, read...)).has("/state/label", "us-token")
	printed(t, requireSuccess(s, append(read, "--region", "eu")...)).has("/state/label", "eu-token")
	g.patch(path, `{"region": "mars"}`).fails(422, "invalid").lists("/errors", "/pointer", "/region")
	g.patch(path, `{"region": "us"}`).fails(409, "replace_required").lists("/errors", "/pointer", "/region")
	g.patch(path+"?allow_replace=true", `{"region": "ap"}`).fails(404, "not_found").says("region ap")
	requireTokens(t, b, "a", "eu-token")

	g.patch(path+"?allow_replace=true", `{"region": "us"}`).is(200).has("/region", "us")
	g.put(path, `{"spec": {"name": "a", "value": "v"}}`).is(200).has("/region", "us")
	g.delete(path).is(204)
	requireTokens(t, b, "a", "eu-token", "eu-token", "us-token", "us-token", "us-token")
}

func TestOptionalFieldOfASecret(t *testing.T) {
	t.Parallel()
	s := newSite(t, tenantProvider(`
credentials: {file: {path: "${ns}.json"}}
config: {label: '${try(secret.label, "none")}'}
data: {test_process: {}}`))
	s.write("with.json", `{"label": "own"}`)
	s.write("without.json", `{}`)
	g := s.serve()
	g.post("with/data/test_process", `{}`).is(200).has("/state/label", "own")
	g.post("without/data/test_process", `{}`).is(200).has("/state/label", "none")
}

func TestInterleavedTenantsKeepTheirOwnTokens(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	s := newSite(t, tenantProvider(tenantObjects+`credentials: {file: {path: "${ns}.json"}}`), "BACKEND="+b.URL)
	const tenants, each = 5, 50
	for i := range tenants {
		s.write(fmt.Sprintf("ns%d.json", i), fmt.Sprintf(`{"token": "token-%d"}`, i))
	}
	for _, r := range putTogether(t, s.serve().client, tenants*each, func(i int) (string, string) {
		return fmt.Sprintf("ns%d/resources/object/o%d", i%tenants, i/tenants), fmt.Sprintf(`{"spec": {"name": "of-%d"}}`, i%tenants)
	}) {
		r.is(201)
	}
	for i := range tenants {
		requireTokens(t, b, fmt.Sprint("of-", i), slices.Repeat([]string{fmt.Sprint("token-", i)}, each)...)
	}
}

func TestEchoedSecretsAreKeptNowhere(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	s := newSite(t, tenantProvider(`
credentials: {file: {path: creds.json}, public: [org]}
config: {url: "${secret.url}", token: "${secret.token}"}
resources: {test_object: {as: object, attributes: {owner: {value: "${secret.owner}"}}}}
data: {test_object: {}}`), "TOFUGATE_LOG=debug")
	secrets := []string{"token+marker/1", "token%2Bmarker%2F1", "owner-marker", "unused-marker", "sensitive-marker", "write-only-marker"}
	s.write("creds.json", quote(map[string]string{"url": b.URL, "token": secrets[0], "owner": secrets[2], "unused": secrets[3], "org": "org-seven"}))
	g := s.serve()
	const path, body = "acme/resources/object/a", `{"spec": {"name": "a", "value": "%d", "secret": "sensitive-marker", "secret_wo": "write-only-marker"}}`
	echo := func(method string, known []string, send func() *reply) {
		t.Helper()
		b.Inject(backend.Fault{Method: method, Status: 500, Body: "org-seven at db.internal.example:5432 sent " + strings.Join(known, " and ")})
		send().fails(502, "provider_error").says("org-seven").hides("marker", "127.0.0.1", "internal.example")
	}
	keyed := g.with("Idempotency-Key: one")
	echo("POST", secrets, func() *reply { return keyed.put(path, fmt.Sprintf(body, 1)) })
	g.put(path, fmt.Sprintf(body, 1)).is(201).hides("marker")
	echo("PUT", secrets, func() *reply { return g.put(path, fmt.Sprintf(body, 2)) })
	echo("GET", secrets[:5], func() *reply { return g.get(path + "?refresh=true") })
	echo("DELETE", secrets[:5], func() *reply { return g.delete(path) })
	echo("GET", secrets[:4], func() *reply { return g.post("acme/data/test_object", `{"spec": {"name": "a"}}`) })
	g.get("acme/operations").says("provider_text").hides("marker")
	g.get("/metrics").hides("marker")

	g.kill() // which leaves the write-ahead log to be searched too
	kept := map[string]string{"the log": g.logs()}
	data := os.DirFS(filepath.Join(s.dir, ".tofugate"))
	must(t, fs.WalkDir(data, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(data, name)
		kept[name] = string(content)
		return err
	}))
	sawRecords := false
	for name, content := range kept {
		if strings.Contains(content, "marker") {
			t.Errorf("%s holds a secret", name)
		}
		sawRecords = sawRecords || name != "the log" && strings.Contains(content, "test_object")
	}
	if !sawRecords {
		t.Error("the database was not among the files")
	}
}
