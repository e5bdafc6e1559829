package e2e

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tofugate/tofugate/internal/testenv"
)

// askPostgres runs SQL behind the gateway's back, and returns the first value of the result, if any.
func askPostgres(t *testing.T, server *testenv.PostgresServer, database, sql string) (value any) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), strings.Replace(server.URL, "/postgres?", "/"+database+"?", 1))
	must(t, err)
	defer conn.Close(context.Background())
	rows, err := conn.Query(t.Context(), sql)
	must(t, err)
	values, err := pgx.CollectRows(rows, pgx.RowTo[any])
	if must(t, err); len(values) == 0 {
		return nil
	}
	return values[0]
}

func TestPostgreSQLExample(t *testing.T) {
	t.Parallel()
	server := testenv.StartPostgres(t)
	s := teamsSite(t, "postgresql", "PGHOST="+server.Host, fmt.Sprint("PGPORT=", server.Port), "PGSSLMODE=disable")
	for _, ns := range []string{"acme", "globex"} {
		runInSite(s, testenv.Tool(t, "psql"), server.URL, "-v", "ns="+ns, "-v", "password=password-of-"+ns, "-f", "tenant.sql")
		giveCredentials(s, ns, map[string]any{"password": "password-of-" + ns})
	}
	letGlobexExport(s, "acme-shop")
	g := s.serve()
	acme, globex := g.as(acmeToken), g.as(globexToken)

	sideBySide(t, "sequences", func(t *testing.T) {
		c := acme.in(t)
		c.put("acme/resources/role/app", `{"spec": {}}`).is(201).has("/state/name", "acme.app")
		c.put("acme/resources/schema/orders", `{"spec": {}}`).is(201)
		c.put("acme/resources/grant/connect", `{"spec": {"role": "acme.app", "object_type": "database", "privileges": ["CONNECT"]}}`).is(201)
		grant := func(privileges string) string {
			return `{"role": "acme.app", "schema": "orders", "object_type": "schema", "privileges": ` + privileges + `}`
		}
		runExampleSequences(t, c, "acme", map[string][2]string{
			"role":   {`{"login": true, "password": "the-first-password"}`, `{"login": true, "password": "the-second-password", "connection_limit": 5}`},
			"schema": {`{}`, `{"name": "renamed", "owner": "acme.app"}`},
			"grant":  {grant(`["USAGE"]`), grant(`["USAGE", "CREATE"]`)},

			"database": {`{}`, `{"password_version": 2, "connection_limit": 5}`},
		})
	})

	sideBySide(t, "the database blueprint", func(t *testing.T) { databaseBlueprint(t, g, server) })

	sideBySide(t, "tenants stay apart", func(t *testing.T) {
		c := acme.in(t)
		globex.in(t).put("globex/resources/role/boss", `{"spec": {}}`).is(201)
		globex.in(t).put("globex/resources/schema/plans", `{"spec": {}}`).is(201)
		c.put("acme/resources/role/boss", `{"spec": {"superuser": true}}`).fails(422, "invalid")
		c.put("acme/resources/schema/plans", `{"spec": {"database": "globex"}}`).fails(422, "invalid")
		for typeName, ids := range map[string][]string{"role": {"nobody", "globex.boss", "postgres"}, "schema": {"acme.none", "globex.plans", "postgres.public"}} {
			var refusals []*reply
			for _, id := range ids {
				refusals = append(refusals, c.put("acme/resources/"+typeName+"/boss", `{"import_id": "`+id+`"}`).fails(404, "not_found"))
			}
			requireAlike(t, refusals...)
		}
		if r := c.put("acme/resources/grant/in", `{"spec": {"database": "globex", "role": "acme", "object_type": "database", "privileges": ["CONNECT"]}}`); r.status < 400 {
			t.Errorf("a grant was made on another tenant's database: %s", r)
		}
		if r := c.put("acme/resources/schema/gift", `{"spec": {"owner": "globex.boss"}}`); r.status < 400 {
			t.Errorf("a schema was made for another tenant's role: %s", r)
		}
	})

	sideBySide(t, "parallel grants", func(t *testing.T) {
		const grants = 20
		c := globex.in(t)
		c.put("globex/resources/schema/shared", `{"spec": {}}`).is(201)
		for i := range grants {
			c.put(fmt.Sprint("globex/resources/role/reader", i), `{"spec": {}}`).is(201)
		}
		var all sync.WaitGroup
		for i := range grants {
			all.Go(func() {
				r, err := c.try("PUT", fmt.Sprint("globex/resources/grant/reader", i),
					fmt.Sprintf(`{"spec": {"role": "globex.reader%d", "schema": "shared", "object_type": "schema", "privileges": ["USAGE"]}}`, i))
				if err != nil || r.status != 201 {
					t.Errorf("grant %d: %v, %v", i, r, err)
				}
			})
		}
		all.Wait()
		const holders = `SELECT count(*) FROM pg_roles WHERE rolname LIKE 'globex.reader%' AND has_schema_privilege(oid, 'shared', 'USAGE')`
		if n := askPostgres(t, server, "globex", holders); n != int64(grants) {
			t.Errorf("%v roles hold the privilege", n)
		}
	})
}

func TestPostgreSQLProfile(t *testing.T) {
	t.Parallel()
	server := testenv.StartPostgres(t)
	g := serve(t, fmt.Sprintf(`
providers:
  postgresql:
    source: cyrilgdn/postgresql
    credentials: {file: {path: "credentials/${ns}.json"}}
    config:
      host: %s
      port: %d
      sslmode: disable
      username: ${secret.user}
      password: ${secret.password}
      database: '${ns == "app" ? "app" : null}'
    resources: {postgresql_role: {}, postgresql_schema: {}, postgresql_database: {}, postgresql_extension: {}}`, server.Host, server.Port))
	askPostgres(t, server, "postgres", "CREATE DATABASE app")
	askPostgres(t, server, "postgres", "CREATE ROLE other")
	askPostgres(t, server, "postgres", "CREATE ROLE crowd LOGIN PASSWORD 'password-of-crowd' CONNECTION LIMIT 0")
	giveCredentials(g.site, "app", map[string]any{"user": server.User, "password": server.Password})
	giveCredentials(g.site, "postgres", map[string]any{"user": server.User, "password": server.Password})

	// The namespace app has its database in the provider's config, and postgres has the default.
	for _, ns := range []string{"app", "postgres"} {
		t.Run("a schema exists in "+ns, func(t *testing.T) {
			c, schemas := g.in(t), ns+"/resources/postgresql_schema/"
			askPostgres(t, server, ns, "CREATE SCHEMA theirs")
			c.put(schemas+"theirs", `{"spec": {"name": "theirs", "owner": "other"}}`).fails(409, "already_exists")
			c.put(schemas+"first", `{"spec": {"name": "ours"}}`).is(201).has("/state/database", ns)
			c.put(schemas+"second", `{"spec": {"name": "ours", "owner": "other"}}`).fails(409, "already_exists").says("first")
			c.put(schemas+"second", `{"spec": {"name": "ours", "owner": "other", "database": "`+ns+`"}}`).fails(409, "already_exists")
			if n := askPostgres(t, server, ns, "SELECT count(*) FROM pg_namespace WHERE nspowner = 'other'::regrole"); n != int64(0) {
				t.Errorf("%v schemas were taken over", n)
			}
		})
	}
	t.Run("names with dots", func(t *testing.T) { namesWithDots(t, g.in(t), server) })
	t.Run("duplicate", func(t *testing.T) {
		g.in(t).put("app/resources/postgresql_role/other", `{"spec": {"name": "other"}}`).fails(409, "already_exists")
		g.in(t).put("app/resources/postgresql_database/app", `{"spec": {"name": "app"}}`).fails(409, "already_exists")
	})
	t.Run("missing on import", func(t *testing.T) {
		for _, typeName := range []string{"postgresql_role", "postgresql_schema", "postgresql_database"} {
			g.in(t).put("app/resources/"+typeName+"/gone", `{"import_id": "app.gone"}`).fails(404, "not_found")
		}
	})
	t.Run("in use on delete", func(t *testing.T) {
		const path = "app/resources/postgresql_schema/full"
		g.in(t).put(path, `{"spec": {"name": "filled"}}`).is(201)
		askPostgres(t, server, "app", "CREATE TABLE filled.orders ()")
		g.in(t).delete(path).fails(409, "in_use")
		g.in(t).get(path+"?refresh=true").is(200).has("/status", "ready")
	})
	const role, spec = "/resources/postgresql_role/new", `{"spec": {"name": "new"}}`
	t.Run("bad credentials", func(t *testing.T) {
		giveCredentials(g.site, "wrong", map[string]any{"user": server.User, "password": "not-the-password"})
		g.in(t).put("wrong"+role, spec).fails(502, "upstream_auth").hides(server.Host, "not-the-password")
	})
	t.Run("too many connections", func(t *testing.T) {
		giveCredentials(g.site, "crowd", map[string]any{"user": "crowd", "password": "password-of-crowd"})
		g.in(t).put("crowd"+role, spec).fails(503, "unavailable").has("/retryable", true).hides(server.Host)
	})
	t.Run("down", func(t *testing.T) {
		server.Stop()
		g.in(t).put("app"+role, spec).fails(503, "unavailable").has("/retryable", true).hides(server.Host, server.Password)
		server.Start()
		g.in(t).put("app"+role, spec).is(201)
	})
}

// The provider's ids join a database and a name with a dot, and it cannot import one that has more.
func namesWithDots(t *testing.T, c *client, server *testenv.PostgresServer) {
	askPostgres(t, server, "postgres", `CREATE DATABASE "app.eu"`)
	for i, where := range [][2]string{{"app", "sales.2030"}, {"app.eu", "sales"}} {
		database, name := where[0], where[1]
		path := fmt.Sprint("app/resources/postgresql_schema/dotted", i)
		spec := `{"spec": ` + quote(map[string]string{"database": database, "name": name, "owner": "other"}) + `}`
		owner := "SELECT nspowner::regrole::text FROM pg_namespace WHERE nspname = '" + name + "'"
		askPostgres(t, server, database, `CREATE SCHEMA "`+name+`"`)
		c.put(path, spec).fails(409, "already_exists")
		if got := askPostgres(t, server, database, owner); got != server.User {
			t.Errorf("%v has taken over %s", got, name)
		}

		c.put(path, `{"import_id": "`+database+"."+name+`"}`).fails(422, "invalid").says("if either has a dot")
		c.put(path, `{"import_id": `+quote(quote([]string{database, "no.such"}))+`}`).fails(404, "not_found")
		c.put(path, `{"import_id": `+quote(quote(where))+`}`).is(201).has("/state/name", name).has("/state/owner", server.User)
		c.put(path, spec).is(200).has("/state/owner", "other")
		c.delete(path).is(204)
		requireSettled(c, path, c.put(path, spec).is(201).hides("cannot check"))
	}
	const extension, spec = "app/resources/postgresql_extension/", `{"spec": {"database": "app.eu", "name": "%s"}}`
	c.put(extension+"theirs", fmt.Sprintf(spec, "plpgsql")).fails(409, "already_exists")
	c.put(extension+"ours", fmt.Sprintf(spec, "citext")).is(201)
}
