package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tofugate/tofugate/internal/testenv"
)

// adminDatabase is a superuser's view of a new database, on a server that other tests use too.
type adminDatabase struct {
	t    *testing.T
	conn *pgx.Conn
}

func newAdminDatabase(t *testing.T) adminDatabase {
	conn, err := pgx.Connect(t.Context(), testenv.Postgres(t))
	must(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return adminDatabase{t, conn}
}

// providerConfig is the postgresql provider's config for it, as JSON.
func (db adminDatabase) providerConfig() string {
	c := db.conn.Config()
	return quote(map[string]any{"host": c.Host, "port": c.Port, "username": c.User, "password": c.Password, "database": c.Database, "sslmode": "disable"})
}

func (db adminDatabase) exec(statement string) {
	db.t.Helper()
	_, err := db.conn.Exec(db.t.Context(), statement)
	must(db.t, err)
}

// gives checks a query's one value as text, which is "" if there is no row.
func (db adminDatabase) gives(want, query string, args ...any) {
	db.t.Helper()
	var got string
	must(db.t, db.conn.QueryRow(db.t.Context(), `SELECT coalesce((`+query+`)::text, '')`, args...).Scan(&got))
	if got != want {
		db.t.Fatalf("want %q, not %q, from %s", want, got, query)
	}
}

// uniqueIdentifier names something that all of a server's databases share, such as a role.
func uniqueIdentifier() string { return "x" + strings.ToLower(rand.Text()[:12]) }

func TestPostgreSQLRolesAndDatabases(t *testing.T) {
	t.Parallel()
	db := newAdminDatabase(t)
	g := servePlain(t, `providers: {postgresql: {source: cyrilgdn/postgresql, config: `+db.providerConfig()+`, resources: {"*": {}}}}`)
	const role, database = "acme/resources/postgresql_role/app", "acme/resources/postgresql_database/app"
	const roleLimit, databaseLimit = `SELECT rolconnlimit FROM pg_roles WHERE rolname = $1`, `SELECT datconnlimit FROM pg_database WHERE datname = $1`
	name := uniqueIdentifier()
	canLogIn := func(password string) bool {
		config := db.conn.Config()
		config.User, config.Password, config.Database = name, password, name
		conn, err := pgx.ConnectConfig(t.Context(), config)
		return err == nil && conn.Close(t.Context()) == nil
	}

	roleBody := fmt.Sprintf(`{"spec": {"name": %q, "login": true, "password": "hunter2", "search_path": [], "roles": null}}`, name)
	requireSettled(g.client, role, g.put(role, roleBody).is(201).has("/id", name).hides("hunter2"))
	requireSettled(g.client, database, g.put(database, fmt.Sprintf(`{"spec": {"name": %q, "owner": %[1]q}}`, name)).is(201))
	g.put(role+"2", roleBody).fails(409, "already_exists")

	g.patch(role, `{"spec": {"connection_limit": 5}}`).is(200)
	g.patch(database, `{"spec": {"connection_limit": 6}}`).is(200)
	db.gives("5", roleLimit, name)
	db.gives("6", databaseLimit, name)
	if !canLogIn("hunter2") || canLogIn("hunter3") {
		t.Error("the role does not have its password")
	}
	g.patch(database+"?allow_replace=true", `{"spec": {"encoding": "SQL_ASCII"}}`).fails(409, "replace_required").says("data would be lost")

	db.exec(`ALTER ROLE ` + name + ` CONNECTION LIMIT 9`)
	g.get(role+"?refresh=true").has("/drift", []string{"/state/connection_limit"})
	g.patch(role, `{}`).is(200)
	db.gives("5", roleLimit, name)
	db.exec(`DROP DATABASE ` + name + ` WITH (FORCE)`)
	g.get(database+"?refresh=true").has("/status", "missing")
	g.patch(database, `{}`).is(200).has("/status", "ready")

	for path, limit := range map[string]int{role: 5, database: 6} {
		g.delete(path + "?forget=true").is(204)
		g.put(path, `{"import_id": "no_such_thing"}`).fails(404, "not_found")
		requireSettled(g.client, path, g.put(path, `{"import_id": `+quote(name)+`}`).is(201).has("/spec/connection_limit", limit))
	}
	if !canLogIn("hunter2") {
		t.Error("an import changed the password")
	}

	renamed := name + "_2"
	g.patch(role, `{"spec": {"name": `+quote(renamed)+`}}`).is(200).has("/name", "app").has("/id", renamed)
	g.get("acme/resources?id="+renamed).has("/items/0/type", "postgresql_role")
	g.delete(database).is(204)
	g.delete(role).is(204)
	db.gives("", roleLimit, renamed)
	db.gives("", databaseLimit, name)
}

// jsonStore is a REST API for the restapi provider: it keeps each document at its path and id.
type jsonStore struct {
	url       string
	documents sync.Map
}

func newJSONStore(t *testing.T) *jsonStore {
	s := &jsonStore{}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *jsonStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path := r.URL.Path
	switch body, _ := io.ReadAll(r.Body); r.Method {
	case http.MethodPost:
		var document struct{ ID string }
		if err := json.Unmarshal(body, &document); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		path += "/" + document.ID
		s.documents.Store(path, string(body))
	case http.MethodPut:
		s.documents.Store(path, string(body))
	case http.MethodDelete:
		s.documents.Delete(path)
		return
	}
	if document, ok := s.documents.Load(path); ok {
		fmt.Fprint(w, document)
	} else {
		http.NotFound(w, r)
	}
}

func (s *jsonStore) providerConfig() string {
	return quote(map[string]any{"uri": s.url, "write_returns_object": true})
}

func TestRestAPIObjects(t *testing.T) {
	t.Parallel()
	api := newJSONStore(t)
	g := servePlain(t, `providers: {restapi: {source: mastercard/restapi, config: `+api.providerConfig()+`, resources: {"*": {}}}}`)
	const path, small, medium = "acme/resources/restapi_object/a", `{"id":"1","size":"s"}`, `{"id":"1","size":"m"}`
	spec := func(data string) string { return `{"path": "/things", "data": ` + quote(data) + `}` }
	holds := func(want any) {
		t.Helper()
		if got, _ := api.documents.Load("/things/1"); got != want {
			t.Fatalf("the API holds %v, not %v", got, want)
		}
	}

	requireSettled(g.client, path, g.put(path, `{"spec": `+spec(small)+`}`).is(201).has("/id", "1"))
	holds(small)
	g.put(path, `{"spec": `+spec(medium)+`}`).is(200).has("/state/api_data/size", "m")
	holds(medium)

	api.documents.Store("/things/1", small)
	g.get(path+"?refresh=true").is(200).has("/state/api_data/size", "s").says(`"/state/api_data/size"`)
	g.patch(path, `{}`).is(200)
	holds(medium)
	for _, unreadable := range []string{"", "<html>"} {
		api.documents.Store("/things/1", unreadable)
		g.get(path + "?refresh=true").hides("missing")
	}
	api.documents.Delete("/things/1")
	g.get(path+"?refresh=true").has("/status", "missing")
	g.patch(path, `{}`).is(200)
	holds(medium)

	g.delete(path + "?forget=true").is(204)
	g.put(path, `{"import_id": "/things/2"}`).fails(404, "not_found")
	g.put(path, `{"import_id": "/things/1", "spec": `+spec(small)+`}`).is(201).has("/id", "1")
	holds(small)
	g.delete(path).is(204)
	holds(nil)

	runSequences(t, g.client, "acme", "restapi_object", spec(small), spec(medium))
}

// The provider sets ready_for_renewal, and replaces the certificate for it.
func TestACertificateThatIsDue(t *testing.T) {
	t.Parallel()
	g := servePlain(t, `providers: {tls: {source: hashicorp/tls, resources: {"*": {}}}}`)
	key := g.post("acme/resources/tls_private_key?reveal=true", `{"spec": {"algorithm": "ED25519"}}`).is(201).text("/state/private_key_pem")
	const path = "acme/resources/tls_self_signed_cert/web"
	body := `{"spec": {"private_key_pem": ` + quote(key) + `, "validity_period_hours": 1, "early_renewal_hours": 2, "allowed_uses": []}}`
	created := g.put(path, body).is(201)
	g.get(path+"?refresh=true").has("/in_sync", false)
	g.put(path, body).fails(409, "replace_required").lists("/errors", "/pointer", "/state/ready_for_renewal").
		says("ask for a new object, though the spec is unchanged")
	g.patch(path, `{"spec": {"allowed_uses": ["server_auth"]}}`).fails(409, "replace_required").says("/spec/allowed_uses").hides("unchanged")
	g.put(path+"?allow_replace=true", body).is(200).hides(created.text("/id"))
}
