package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testenv/grafana"
)

// grafanaExample is examples/grafana in front of the fake.
type grafanaExample struct {
	*gateway
	fake *testenv.GrafanaServer
	orgs atomic.Int64
}

// tenant adds a namespace of acme's with an organization of its own, which is never the first.
func (e *grafanaExample) tenant(t *testing.T) (c *client, namespace string, org int64) {
	org = e.orgs.Add(1) + 1
	namespace = fmt.Sprintf("acme-%d", org)
	giveCredentials(e.site, namespace, map[string]any{"auth": e.fake.Auth, "org_id": org})
	return e.in(t).as(acmeToken), namespace, org
}

func grafanaInternals(fake *testenv.GrafanaServer) []string {
	_, password, _ := strings.Cut(fake.Auth, ":")
	return []string{"127.0.0.1", "http://", password}
}

func TestGrafanaExample(t *testing.T) {
	t.Parallel()
	fake := testenv.Grafana(t)
	e := &grafanaExample{gateway: teamsSite(t, "grafana", "GRAFANA_URL="+fake.URL).serve(), fake: fake}
	sideBySide(t, "sequences", e.sequences)
	sideBySide(t, "a new uid takes a replacement", e.newUID)
	sideBySide(t, "responses show nothing internal", e.nothingInternal)
	sideBySide(t, "imports fail alike", e.importsFailAlike)
	sideBySide(t, "a stray folder is deleted", e.strayFolder)
	sideBySide(t, "title is name", e.titleIsName)
	sideBySide(t, "a team folder has its permissions", e.teamFolder)
	sideBySide(t, "a team folder is all or nothing", e.teamFolderFails)
	sideBySide(t, "a dashboard refers to its folder", e.dashboardRefers)
}

func (e *grafanaExample) sequences(t *testing.T) {
	c, ns, _ := e.tenant(t)
	c.put(ns+"/resources/folder/home", `{"spec": {"name": "Home", "uid": "home"}}`).is(201)
	dashboard := func(title string) string {
		return `{"folder": "home", "config_json": {"uid": "board", "title": "` + title + `"}}`
	}
	permission := func(level string) string {
		return `{"folder_uid": "home", "permissions": [{"role": "Viewer", "permission": "` + level + `"}]}`
	}
	runExampleSequences(t, c, ns, map[string][2]string{
		"folder":            {`{"name": "Ops"}`, `{"name": "Operations", "parent_folder_uid": "home"}`},
		"dashboard":         {dashboard("Load"), dashboard("Latency")},
		"team":              {`{}`, `{"email": "sre@example.com"}`},
		"folder_permission": {permission("View"), permission("Edit")},
		"team_folder":       {`{"title": "SRE"}`, `{"title": "Reliability", "viewers": false}`},
	})
}

func (e *grafanaExample) newUID(t *testing.T) {
	c, ns, org := e.tenant(t)
	path := ns + "/resources/folder/ops"
	c.put(path, `{"spec": {"name": "Ops", "uid": "old"}}`).is(201)
	c.patch(path, `{"spec": {"uid": "new"}}`).fails(409, "replace_required").says("/spec/uid", "dashboards link to it")
	c.patch(path+"?allow_replace=true", `{"spec": {"uid": "new"}}`).is(409).says("allow_data_loss")
	c.get(path+"?refresh=true").is(200).has("/state/uid", "old")

	c.patch(path+"?allow_replace=true&allow_data_loss=true", `{"spec": {"uid": "new"}}`).is(200).has("/state/uid", "new")
	if folders := e.fake.Org(org).Folders; len(folders) != 1 || folders["new"].Title != "Ops" {
		t.Errorf("Grafana has %v", folders)
	}
}

func (e *grafanaExample) nothingInternal(t *testing.T) {
	c, ns, org := e.tenant(t)
	folder := ns + "/resources/folder/ops"
	replies := []*reply{
		c.put(folder+"?dry_run=true", `{"spec": {"name": "Ops"}}`).is(200),
		c.put(folder, `{"spec": {"name": "Ops"}}`).is(201).lacks("/state/url").lacks("/state/org_id"),
		c.patch(folder+"?dry_run=true&allow_replace=true&allow_data_loss=true", `{"spec": {"uid": "new"}}`).is(200),
		c.put(ns+"/resources/dashboard/load", `{"spec": {"config_json": "{\"title\": \"Load\"}"}}`).is(201),
		c.get(folder + "?refresh=true").is(200),
	}
	e.fake.Fail(org, grafana.Fault{Call: "POST", Status: 500, Message: "no room for " + e.fake.Auth + " at " + e.fake.URL + "/api"})
	replies = append(replies,
		c.put(ns+"/resources/folder/more", `{"spec": {"name": "More"}}`).fails(502, "provider_error").says("no room for"),
		c.get(ns+"/resources").is(200), c.get(ns+"/operations").is(200), c.get("/v1/types/folder").is(200))
	for _, r := range replies {
		r.hides(grafanaInternals(e.fake)...)
	}
	if _, password, _ := strings.Cut(e.fake.Auth, ":"); strings.Contains(e.logs(), password) {
		t.Error("the log holds the password")
	}
}

func (e *grafanaExample) importsFailAlike(t *testing.T) {
	c, ns, org := e.tenant(t)
	const theirOrg = 1000
	giveCredentials(e.site, "globex", map[string]any{"auth": e.fake.Auth, "org_id": theirOrg})
	e.in(t).as(globexToken).put("globex/resources/folder/plans", `{"spec": {"name": "Plans", "uid": "recorded"}}`).is(201)
	c.get("globex/resources/folder/plans").fails(403, "forbidden")
	e.fake.PutFolder(theirOrg, "unrecorded", "Plans")
	e.fake.PutFolder(org, "locked", "Locked")
	e.fake.PutFolder(org, "mine", "Mine")
	e.fake.Fail(org, grafana.Fault{Call: "GET /api/folders/locked", Status: 403})

	var refusals []*reply
	own := fmt.Sprint(org, ":")
	for _, id := range []string{own + "gone", own + "locked", "1000:recorded", "1000:unrecorded"} {
		for _, spec := range []string{"", `, "spec": {"name": "Taken"}`} {
			refusals = append(refusals, c.put(ns+"/resources/folder/found", `{"import_id": "`+id+`"`+spec+`}`).fails(404, "not_found"))
		}
	}
	requireAlike(t, refusals...)
	if n := e.fake.Count(theirOrg, "PUT"); n > 0 {
		t.Errorf("another tenant's folders got %d updates", n)
	}
	c.put(ns+"/resources/folder/found", `{"import_id": "`+own+`mine"}`).is(201).has("/spec/name", "Mine")
}

// The provider takes an org_id that is no number for the first organization.
func (e *grafanaExample) strayFolder(t *testing.T) {
	c := e.in(t).as(acmeToken)
	giveCredentials(e.site, "acme-typo", map[string]any{"auth": e.fake.Auth, "org_id": "abc"})
	c.put("acme-typo/resources/folder/ops", `{"spec": {"name": "Ops"}}`).fails(502, "value_not_kept")
	c.get("acme-typo/resources/folder/ops").fails(404, "not_found")
	if made, left := e.fake.Count(1, "POST /api/folders"), e.fake.Org(1).Folders; made != 1 || len(left) > 0 {
		t.Errorf("the first organization got %d folders, and has %v", made, left)
	}
}

func (e *grafanaExample) titleIsName(t *testing.T) {
	c, ns, org := e.tenant(t)
	path := ns + "/resources/folder/ops"
	c.put(path, `{"spec": {"name": "Ops"}}`).is(201).has("/spec/name", "Ops").has("/state/name", "Ops").hides("title")
	c.put(path, `{"spec": {"name": "Ops", "title": "Ops"}}`).is(422).has("/errors/0/pointer", "/spec/title")
	c.put(path, `{"spec": {}}`).fails(422, "invalid").has("/errors/0/pointer", "/spec/name")
	c.put(path, `{"spec": {"name": "`+strings.Repeat("o", 65)+`"}}`).fails(422, "invalid").has("/errors/0/pointer", "/spec/name")
	e.fake.PutFolder(org, ns+"-ops", "Edited")
	c.get(path+"?refresh=true").is(200).has("/drift", []string{"/state/name"})

	found := false
	for _, schema := range c.get("/openapi.json?types=folder").is(200).at("/components/schemas").Fields {
		if properties := schema.Value.Get("properties"); properties.Get("parent_folder_uid") != nil {
			if found = true; properties.Get("name") == nil || properties.Get("title") != nil {
				t.Errorf("the schema %s has %s", schema.Key, properties.AppendJSON(nil))
			}
		}
	}
	if !found {
		t.Error("the OpenAPI document has no schema for a folder")
	}
}

func TestGrafanaProfile(t *testing.T) {
	t.Parallel()
	fake := testenv.Grafana(t)
	g := serve(t, `
providers:
  grafana:
    source: grafana/grafana
    credentials: {file: {path: "credentials/${ns}.json"}}
    config: {url: "${secret.url}", auth: "${secret.token}"}
    resources: {grafana_folder: {}, grafana_dashboard: {}, grafana_team: {}}`)
	const folders, org = "acme/resources/grafana_folder/", 2
	fake.AddToken("glsa_of_acme", org)
	giveCredentials(g.site, "acme", map[string]any{"url": fake.URL, "token": "glsa_of_acme"})
	internals := append(grafanaInternals(fake), "glsa_of_acme")

	t.Run("a new uid takes a replacement", func(t *testing.T) {
		c := g.in(t)
		c.put(folders+"ops", `{"spec": {"title": "Ops", "uid": "ops"}}`).is(201)
		c.patch(folders+"ops", `{"spec": {"uid": "new"}}`).fails(409, "replace_required").says("/spec/uid")
	})
	t.Run("a generated uid needs no look", func(t *testing.T) {
		g.in(t).put(folders+"any?dry_run=true", `{"spec": {"title": "Any"}}`).is(200).hides("cannot check")
		g.in(t).put("acme/resources/grafana_dashboard/any?dry_run=true", `{"spec": {"config_json": "{}"}}`).is(200).hides("cannot check")
	})
	t.Run("duplicate", func(t *testing.T) {
		c := g.in(t)
		fake.PutFolder(org, "taken", "Theirs")
		before := len(fake.Requests())
		c.put(folders+"taken", `{"spec": {"title": "Mine", "uid": "taken"}}`).fails(409, "already_exists")
		if calls := fake.Requests()[before:]; len(calls) != 1 || fake.Org(org).Folders["taken"].Title != "Theirs" {
			t.Errorf("Grafana got %v", calls)
		}
		c.put("acme/resources/grafana_team/a", `{"spec": {"name": "SRE"}}`).is(201)
		c.put("acme/resources/grafana_team/b", `{"spec": {"name": "SRE"}}`).fails(409, "already_exists")
	})
	t.Run("missing on import", func(t *testing.T) {
		for _, typeName := range []string{"grafana_folder", "grafana_dashboard", "grafana_team"} {
			g.in(t).put("acme/resources/"+typeName+"/gone", `{"import_id": "999"}`).fails(404, "not_found")
		}
	})
	t.Run("in use on delete", func(t *testing.T) {
		c := g.in(t)
		c.put(folders+"full", `{"spec": {"title": "Full", "uid": "full", "prevent_destroy_if_not_empty": true}}`).is(201)
		c.put("acme/resources/grafana_dashboard/load", `{"spec": {"folder": "full", "config_json": "{\"title\": \"Load\"}"}}`).is(201)
		c.delete(folders+"full").fails(409, "in_use")
		c.delete("acme/resources/grafana_dashboard/load").is(204)
		c.delete(folders + "full").is(204)
	})
	for _, want := range []struct {
		call            string
		backend, status int
		code            string
	}{
		{"POST", 412, 409, "already_exists"}, // the uid was taken after the gateway looked
		{"POST", 429, 429, "throttled"},
		{"POST", 503, 503, "unavailable"},
		{"POST", 401, 502, "upstream_auth"},
		{"GET", 429, 429, "throttled"},
		{"GET", 503, 503, "unavailable"},
		{"GET", 401, 502, "upstream_auth"},
	} {
		t.Run(fmt.Sprint(want.call, " gets ", want.backend), func(t *testing.T) {
			fake.Fail(org, grafana.Fault{Call: want.call, Status: want.backend})
			defer fake.Fail(org, grafana.Fault{})
			before := fake.Count(org, want.call)
			g.in(t).put(folders+"new", `{"spec": {"title": "New", "uid": "new"}}`).fails(want.status, want.code).
				has("/retryable", want.status == 429 || want.status == 503).hides(internals...)
			if attempts := fake.Count(org, want.call) - before; attempts != 1 {
				t.Errorf("Grafana saw %d attempts", attempts)
			}
			g.in(t).get(folders+"new").fails(404, "not_found")
		})
	}
	t.Run("down", func(t *testing.T) {
		giveCredentials(g.site, "down", map[string]any{"url": fmt.Sprint("http://127.0.0.1:", testenv.FreePort(t)), "token": "glsa_of_acme"})
		for _, spec := range []string{`{"title": "New"}`, `{"title": "New", "uid": "new"}`} {
			g.in(t).put("down/resources/grafana_folder/new", `{"spec": `+spec+`}`).fails(503, "unavailable").has("/retryable", true).hides(internals...)
		}
	})
}
