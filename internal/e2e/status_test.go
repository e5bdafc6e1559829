package e2e

import (
	"crypto/sha256"
	"fmt"
	"testing"

	api "github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestAnOperatorSeesAndRetiresProcesses(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, callerTokens("root", "tenant")+`  grants:
    - {subjects: [root], namespaces: ["*"], types: ["*"], allow: [write, admin]}
    - {subjects: [tenant], namespaces: [acme], types: [test_nested], allow: [write, admin]}
`+tenantProvider(fmt.Sprintf("config: {url: %q, label: '${ns}'}\nresources: {'*': {}}", b.URL)))
	root, tenant := g.as("key-of-root"), g.as("key-of-tenant")
	root.get("/v1/status").is(200).has("/config/digest", fmt.Sprintf("%x", sha256.Sum256([]byte(readText(t, g.site.config))))).has("/sandbox/enforced", false)

	stall := b.Inject(backend.Fault{Method: "POST", Stall: true})
	slow := root.later("PUT", "acme/resources/test_object/a", named("a"))
	<-stall.Arrived
	id := root.get("/v1/processes").has("/items/0/namespace", "acme").has("/items/0/calls", 1).has("/items/0/draining", false).text("/items/0/id")
	for _, r := range []*reply{tenant.get("/v1/status"), tenant.get("/v1/processes"), tenant.delete("/v1/processes/" + id), tenant.get("globex")} {
		r.fails(403, "forbidden")
	}
	root.delete("/v1/processes/" + id).is(204)
	tenant.put("acme/resources/test_nested/b", `{"spec": {}}`).is(201)
	next := root.get("/v1/processes?limit=1").has("/items/0/draining", true).text("/next")
	root.get("/v1/processes?cursor="+next).lists("/items", "/draining", "false")
	stall.Release()
	slow().is(201)
	eventually(t, "the process has ended", func() bool { return root.delete("/v1/processes/"+id).status == 404 })
	tenant.get("acme").has("/counts", literal(`{"test_nested":1}`))

	c := &api.Client{URL: g.url, Token: "key-of-root"}
	status, err := c.Status(t.Context())
	must(t, err)
	usage, err := c.Usage(t.Context(), "acme")
	must(t, err)
	if status.Version == "" || usage.Counts["test_object"] != 1 {
		t.Errorf("the client got %+v and %+v", status, usage)
	}
	for process, err := range c.Processes(t.Context()) {
		must(t, err)
		must(t, c.RetireProcess(t.Context(), process.ID))
	}
	eventually(t, "none is left", func() bool { return len(g.liveProviders()) == 0 })
}

func TestTheDocumentAndTheMetricsCanBeProtected(t *testing.T) {
	t.Parallel()
	g := serve(t, randomProvider+callerTokens("a")+"  protect: [openapi]")
	for _, path := range []string{"/openapi.json", "/openapi.yaml"} {
		g.get(path).fails(401, "unauthenticated")
		g.as("key-of-a").get(path).is(200)
	}
	g.get("/docs").is(200).hides("random_integer")
	g.get("/metrics").is(200)

	g.reconfigure(randomProvider + callerTokens("a") + "  protect: [metrics]")
	g.get("/metrics").fails(401, "unauthenticated")
	g.as("key-of-a").get("/metrics").is(200)
	g.get("/docs").says("random_integer")
}
