package e2e

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

const agentRules = `
mcp: {writes: true}
quotas: [{namespaces: [small], max: 1}]
approvals: [{namespaces: [prod], actions: [create], approvers: {groups: [dba]}}]
`

func TestAnAgentOnTwoReplicas(t *testing.T) {
	t.Parallel()
	b, store := backend.New(t, backend.Options{}), postgresStore(t, testenv.Postgres(t))
	replicas := []*gateway{newEstateSite(t, b, store+agentRules).serve(), newEstateSite(t, b, store+agentRules).serve()}
	old, current := newMCPClient(t, withHandshake, replicas...), newMCPClient(t, sessionless, replicas...)
	for _, c := range []struct {
		ns   string
		m    mcpClient
		test func(*testing.T, estate, mcpClient)
	}{
		{"old", old, anAgentsWholeTask}, {"current", current, anAgentsWholeTask}, {"grants", old, anAgentHasItsCallersGrants},
		{"small", current, anAgentIsHeldToQuotas}, {"prod", old, anAgentAwaitsApproval}, {"faults", current, anAgentIsToldItsFaults},
		{"large", old, largeValuesComeInPages}, {"many", current, longListsComeInPages},
	} {
		t.Run(c.ns, func(t *testing.T) {
			c.m.t, c.m.ns = t, c.ns
			e := estate{backend: b, ns: c.ns}.on(replicas[0])
			e.client = e.in(t)
			c.test(t, e, c.m)
		})
	}
	for _, g := range replicas {
		if log := g.logs(); !strings.Contains(log, `"tool":"apply_resource"`) || strings.Contains(log, "hunter2") {
			t.Errorf("the log is %s", log)
		}
	}
}

func anAgentsWholeTask(t *testing.T, e estate, m mcpClient) {
	m.tools().lists("/tools", "/name", "apply_resource", "delete_resource", "describe_type", "get_operation", "get_resource",
		"list_resources", "list_types", "plan_resource", "read_data").
		lists("/tools", "/annotations/readOnlyHint", "false", "false", "true", "true", "true", "true", "true", "true", "true")
	typ := m.call("list_types", "search: OBJECT test").lists("/items", "/name", "test_object").text("/items/0/name")
	m.call("describe_type", "type: "+typ).has("/attributes/0", map[string]any{"name": "name", "type": "string", "required": true}).
		says(`{"name":"rule","type":"list(object)","path":"rule"}`, `{"name":"id","type":"string","read_only":true}`)
	m.call("describe_type", "type: test_object, path: rule").lists("/attributes", "/name", "name", "port")

	spec := fmt.Sprintf("spec: {name: %s.a, secret: hunter2, value: one}", e.ns)
	m.on("plan_resource", typ, "x", spec).has("/change/action", "create").has("/needs_approval", false).hides("hunter2")
	e.holds()
	stall := e.backend.Inject(backend.Fault{Method: "POST", Name: e.ns + ".a", Stall: true})
	create := spec + ", idempotency_key: k, wait: 0"
	id := m.on("apply_resource", typ, "x", create).has("/outcome", "running").text("/operation")
	m.on("apply_resource", typ, "x", create).has("/outcome", "running").has("/operation", id)
	m.operation(id, "wait: 0").has("/status", "running")
	stall.Release()
	m.operation(id, "").has("/status", "succeeded")
	m.on("apply_resource", typ, "x", create).has("/outcome", "succeeded").has("/replayed", true).hides("hunter2")
	m.on("apply_resource", typ, "x", spec).has("/outcome", "succeeded").has("/revision", 1)
	e.holds("a=one")

	etag := m.by("root").on("get_resource", typ, "x", "refresh: true").has("/in_sync", true).says(`"/state/secret"`).hides("hunter2").text("/etag")
	m.on("apply_resource", typ, "x", "merge: true, spec: {value: two}, if_match: "+etag).has("/state/value", "two")
	m.on("apply_resource", typ, "x", "merge: true, labels: {a: b}, ttl: 1h").is(200)
	m.on("apply_resource", typ, "x", "merge: true, spec: null, labels: null, ttl: null").has("/labels/a", "b").says("expires_at")
	m.on("apply_resource", typ, "x", "merge: true, ttl: never").is(200).lacks("/expires_at")
	m.on("delete_resource", typ, "x", "if_match: "+etag).has("/code", "precondition_failed")
	rename := fmt.Sprintf("merge: true, spec: {name: %s.b}", e.ns)
	m.on("apply_resource", typ, "x", rename).has("/code", "replace_required").has("/errors/0/pointer", "/spec/name").hides("?allow")
	m.on("apply_resource", typ, "x", rename+", allow_replace: true").has("/outcome", "succeeded")
	m.on("plan_resource", typ, "x", "delete: true").has("/change/action", "delete")
	e.holds("b=two")
	m.on("delete_resource", typ, "x", "").has("/outcome", "succeeded")
	e.holds()
	trail := e.get(e.at("operations?status=succeeded"))
	if kinds := trail.has("/items/0/caller", "dev").each("/items", "/kind"); kinds[0] != "delete" || kinds[1] != "replace" || kinds[len(kinds)-1] != "create" {
		t.Errorf("the audit trail is %s", trail)
	}
}

func anAgentHasItsCallersGrants(_ *testing.T, e estate, m mcpClient) {
	e.put(e.at("resources/test_nested/n"), `{"spec": {}}`).is(201)
	reader := m.by("reader")
	reader.call("list_types", "").lists("/items", "/name", "test_object").has("/grants/0/allow", []string{"read"})
	reader.call("list_resources", "namespace: grants").lists("/items", "/name")
	reader.call("describe_type", "type: test_nested").has("/code", "forbidden")
	reader.on("get_resource", "test_nested", "n", "").has("/code", "forbidden")
	for _, tool := range []string{"plan_resource", "apply_resource"} {
		reader.on(tool, "test_object", "x", "spec: {name: grants.a}").has("/code", "forbidden")
	}
	m.by("ada").on("apply_resource", "test_object", "x", "import_id: obj-1").has("/code", "forbidden")
	e.put(e.at("resources/test_nested/s"), `{"spec": {"secret": "hunter2"}}`).is(201)
	m.by("root").on("plan_resource", "test_nested", "copy", "spec: {}, refs: {/value: test_nested/s.secret}").has("/code", "forbidden")
	refused, _ := m.by("nobody").send(map[string]any{})
	refused.says("thrown")

	e.backend.Inject(backend.Fault{Method: "POST", Name: "grants.a", Status: 400})
	id := m.on("apply_resource", "test_object", "x", "spec: {name: grants.a}").is(422).text("/operation")
	e.by("root").get(e.at("operations/" + id)).says("provider_text")
	m.by("root").operation(id, "").has("/status", "failed").lacks("/provider_text")
}

func anAgentIsHeldToQuotas(_ *testing.T, e estate, m mcpClient) {
	m.on("apply_resource", "test_object", "a", "spec: {name: small.a}").is(200)
	m.on("apply_resource", "test_object", "b", "spec: {name: small.b}").has("/code", "quota_exceeded")
	e.holds("a=")
}

func anAgentAwaitsApproval(_ *testing.T, e estate, m mcpClient) {
	m.on("plan_resource", "pair", "x", "spec: {name: prod.a}").has("/needs_approval", true).has("/spec/name", "prod.a")
	id := m.on("apply_resource", "pair", "x", "spec: {name: prod.a}").has("/outcome", "awaiting_approval").lacks("/state").text("/operation")
	m.operation(id, "").has("/status", "awaiting_approval").has("/approval/needs/0/groups", []string{"dba"})
	e.holds()
	e.approve(e.at("operations/" + id)).is(200)
	m.operation(id, "").has("/status", "succeeded")
	e.holds("a.first=v1")
}

func anAgentIsToldItsFaults(_ *testing.T, e estate, m mcpClient) {
	m.on("apply_resource", "test_object", "x", "spec: {namee: a, confirm: []}").has("/code", "invalid").
		says(`"/spec/namee"`, `"/spec/confirm"`, "did you mean").hides(`"line"`)
	m.by("root").on("get_resource", "test_object", "x", "reveal: true").has("/code", "malformed").has("/errors/0/pointer", "/reveal")
	m.call("delete_resource", `namespace: Faults, name: 7, dry_run: true, wait: -1`).has("/code", "malformed").
		lists("/errors", "/pointer", "/namespace", "/name", "/dry_run", "/wait", "/type")
	m.on("apply_resource", "test_object", "x", `spec: {name: faults.a}, if_match: ""`).has("/code", "precondition_failed")
	m.on("plan_resource", "test_object", "x", "spec: {}, delete: true").has("/errors/0/pointer", "/spec")
	m.call("describe_type", "type: test_objet").has("/code", "not_found").says("did you mean")
	m.call("describe_type", "type: test_object, path: rlue").has("/code", "not_found").says("did you mean")
	m.call("list_types", "cursor: '-1'").has("/errors/0/pointer", "/cursor")
	m.call("list_resources", "namespace: faults, labels: {a: 1}").has("/errors/0/pointer", "/labels/a")
	e.holds()
}

// pages follows an answer's cursor to the end.
func pages(get func(cursor string) *reply, use func(*reply)) {
	for cursor := ""; ; {
		page := get(cursor).is(200)
		if use(page); page.at("").Get("next") == nil {
			return
		}
		cursor = "cursor: '" + page.text("/next") + "'"
	}
}

func largeValuesComeInPages(t *testing.T, e estate, m mcpClient) {
	text := strings.Repeat(`é<"𝄞`, 5000)
	e.put(e.at("resources/test_nested/n"), quote(map[string]any{"spec": map[string]any{"value": text, "strings": []string{"a"}}})).is(201)
	m.on("get_resource", "test_nested", "n", "").has("/state/strings", []string{"a"}).has("/omitted", []string{"/spec/value", "/state/auto", "/state/computed", "/state/value"})
	var got strings.Builder
	pages(func(cursor string) *reply {
		return m.on("get_resource", "test_nested", "n", "path: /state/value, "+cursor)
	},
		func(page *reply) { got.WriteString(page.text("/value")) })
	if got.String() != text {
		t.Errorf("the pages have %d bytes of %d", got.Len(), len(text))
	}
	m.on("get_resource", "test_nested", "n", "path: /state/valeu").has("/code", "not_found")
	m.on("plan_resource", "test_nested", "n", "delete: true").has("/change/action", "delete").says(`"/change/before/value"`)
}

func longListsComeInPages(t *testing.T, e estate, m mcpClient) {
	var want, got []string
	for i := range 24 {
		want = append(want, fmt.Sprintf("n%02d", i))
		e.put(e.at("resources/test_nested/"+want[i]), fmt.Sprintf(`{"labels": {"a": %[1]q, "b": %[1]q, "n": "%d"}, "spec": {}}`, strings.Repeat("x", 250), i)).is(201)
	}
	pages(func(cursor string) *reply { return m.call("list_resources", "namespace: many, "+cursor) },
		func(page *reply) { got = append(got, page.each("/items", "/name")...) })
	if !slices.Equal(got, want) {
		t.Errorf("the pages have %q", got)
	}
	m.call("list_resources", "namespace: many, labels: {n: '7'}").lists("/items", "/name", "n07")
}

// rawMCP posts a message with some headers, and returns the answer with its body read.
func rawMCP(t *testing.T, url, message string, headers ...string) *reply {
	t.Helper()
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(message))
	must(t, err)
	for _, header := range append([]string{"Content-Type: application/json", "Accept: application/json, text/event-stream"}, headers...) {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return &reply{t: t, request: request, status: response.StatusCode, header: response.Header, body: string(body)}
}

const listTools, asRoot = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`, "Authorization: Bearer key-of-root"

func TestMCPIsAsOpenAsItsConfigSays(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "")
	url := e.url + "/mcp"
	reconfigure := func(more string) {
		e.gateway.reconfigure(strings.Replace(estateConfig(e.backend, more), "    resources:", "    data: {test_object: {}}\n    resources:", 1))
	}
	rawMCP(t, url, listTools, asRoot).fails(404, "not_found")
	e.put(e.at("resources/test_object/x"), `{"spec": {"name": "acme.a", "secret": "hunter2"}}`).is(201)

	reconfigure("mcp: {}")
	m := newMCPClient(t, withHandshake, e.gateway).by("root")
	m.tools().hides("apply_resource", "delete_resource")
	for _, tool := range []string{"apply_resource", "delete_resource"} {
		rawMCP(t, url, `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "`+tool+`",
			"arguments": {"namespace": "acme", "type": "test_object", "name": "x"}}}`, asRoot).says("unknown tool")
	}
	m.on("plan_resource", "test_object", "x", "merge: true, ttl: 1s").is(200)
	m.on("plan_resource", "test_object", "x", "delete: true").is(200)
	m.call("read_data", "namespace: acme, type: test_object, spec: {name: acme.a}").has("/redacted", []string{"/state/secret"}).hides("hunter2")
	e.get(e.at("operations")).lists("/items", "/kind", "create")

	rawMCP(t, url, listTools).fails(401, "unauthenticated").headed("WWW-Authenticate", `Bearer realm="tofugate"`)
	rawMCP(t, url, listTools, asRoot, "Origin: "+e.url).is(200)
	for _, origin := range []string{"https://elsewhere.example", "null"} {
		rawMCP(t, url, listTools, asRoot, "Origin: "+origin).fails(403, "forbidden")
	}
	rawMCP(t, url, " ["+listTools+"]", asRoot).fails(400, "malformed")
	e.get("/.well-known/oauth-protected-resource/mcp").is(404)

	reconfigure("mcp: {writes: true}\nlimits: {body: 1KiB, rate: 1/h, burst: 1}")
	rawMCP(t, url, listTools+strings.Repeat(" ", 1024), asRoot).fails(413, "too_large")
	m.on("delete_resource", "test_object", "x", "").has("/outcome", "succeeded")
	m.call("list_types", "").has("/code", "throttled")
}

func TestMCPNamesItsIssuers(t *testing.T) {
	t.Parallel()
	const config = "base_path: /infra\nauth: {oidc: {issuer: 'https://login.example', audience: tofugate}}\n"
	g := serve(t, config+"mcp: {}")
	base := strings.TrimSuffix(g.url, "/infra") + "/infra"
	rawMCP(t, base+"/mcp", listTools).is(401).
		headed("WWW-Authenticate", `Bearer realm="tofugate", resource_metadata="`+base+`/.well-known/oauth-protected-resource/mcp"`)
	m := newMCPClient(t, withHandshake, &gateway{client: newClient(t, base)})
	found, _ := m.send(map[string]any{"discover": true})
	found.has("/resource", base+"/mcp").has("/authorization_servers", []string{"https://login.example"})

	g.reconfigure(config + "mcp: {url: 'https://infra.example/mcp'}")
	response, err := http.Get(base + "/.well-known/oauth-protected-resource/mcp")
	must(t, err)
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), `"resource":"https://infra.example/mcp"`) {
		t.Errorf("the metadata is %s", body)
	}
}

func TestEveryAWSTypeSuitsAnAgent(t *testing.T) {
	t.Parallel()
	g := servePlain(t, "mcp: {writes: true}\nproviders: {aws: {source: hashicorp/aws, resources: {'*': {}}, data: {'*': {}}}}")
	m := newMCPClient(t, sessionless, g)
	m.tools()
	var types [][2]string
	pages(func(cursor string) *reply { return m.call("list_types", cursor) }, func(page *reply) {
		for _, item := range page.at("/items").Items {
			types = append(types, [2]string{item.Get("name").Text, item.Get("kind").Text})
		}
	})
	if want := len(g.get("/v1/types").at("/items").Items); len(types) != want || want < 2000 {
		t.Fatalf("the pages have %d of %d types", len(types), want)
	}
	m.call("list_types", "search: s3 bucket, kind: resource").has("/items/0/name", "aws_s3_bucket")
	for _, typ := range types {
		for cursor := ""; ; { // with no client between, which would take longer than the gateway does
			page := rawMCP(t, g.url+"/mcp", fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
				"params": {"name": "describe_type", "arguments": {"type": %q, "kind": %q, "cursor": %q}}}`, typ[0], typ[1], cursor))
			described := page.at("/result/structuredContent")
			if len(page.body) >= 25_000 || described.Get("attributes") == nil {
				t.Fatalf("%s is described in %d bytes: %s", typ, len(page.body), page)
			}
			if described.Get("next") == nil {
				break
			}
			cursor = described.Get("next").Text
		}
	}
	m.call("describe_type", "type: aws_wafv2_web_acl, path: rule.statement.and_statement.statement").
		says(`"path":"rule.statement.and_statement.statement.byte_match_statement"`)
}
