package server_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/cli"
	"github.com/tofugate/tofugate/internal/testgateway"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

const base = "/team/infra"

// behindProxy points the gateway's URL at a reverse proxy that passes on only what is below base.
func behindProxy(t *testing.T, g *testgateway.Gateway, strips bool) {
	target, err := url.Parse(g.URL)
	if err != nil {
		t.Fatal(err)
	}
	var proxy http.Handler = httputil.NewSingleHostReverseProxy(target)
	if strips {
		proxy = http.StripPrefix(base, proxy)
	}
	site := http.NewServeMux()
	site.Handle(base+"/", proxy)
	site.Handle(base, proxy)
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	g.URL = server.URL
}

func TestBasePath(t *testing.T) {
	t.Parallel()
	for name, strips := range map[string]bool{"kept": false, "stripped": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := testgateway.Start(t, strings.Replace(testgateway.Config, `import_id: "name:${spec.name}"`, "", 1)+"base_path: "+base+"/\n")
			g.Do("GET", "/readyz", "").Is(200)
			g.Do("GET", base+"healthz", "").Is(404)
			behindProxy(t, g, strips)
			pagesLinkBelowBase(t, g)
			writesLinkBelowBase(t, g)
			clientsCallBelowBase(t, g)
		})
	}
}

func pagesLinkBelowBase(t *testing.T, g *testgateway.Gateway) {
	g.Do("HEAD", base+"/healthz", "").Is(200)
	if strings.Contains(g.Log(), "path="+base+"/healthz") {
		t.Error("a probe was logged")
	}
	g.Do("GET", base, "").Is(200)
	links := regexp.MustCompile(`(?:href|src)="(/[^"]*)"`).FindAllStringSubmatch(g.Do("GET", base+"/", "").Is(200).Body, -1)
	if len(links) != 5 {
		t.Errorf("the API browser has the links %q", links)
	}
	for _, link := range links {
		g.Do("HEAD", link[1]+"?types=", "").Is(200)
	}
	g.Do("GET", base+"/openapi.json?types=", "").Has("/servers/0/url", base)
	g.Do("GET", base+"/openapi.yaml?types=", "").Says("url: " + base + "\n")
	g.Do("GET", base+"/v2", "").Is(404).Says(base + "/openapi.json")
	g.Do("GET", base+"/v1/types/zzzzzz", "").Is(404).Says(base + "/v1/types")
	g.Do("POST", base+"/v1/whoami", "").Is(405).Says("GET, HEAD")
}

func writesLinkBelowBase(t *testing.T, g *testgateway.Gateway) {
	const ns = base + "/v1/namespaces/acme/"
	follow := func(r testgateway.Reply) testgateway.Reply {
		t.Helper()
		return g.Do("GET", r.Header.Get("Location"), "", "Prefer", "wait=60").Is(200)
	}
	for _, kind := range tagged {
		follow(g.Do("PUT", ns+kind.path, fmt.Sprintf(kind.body, "a")).Is(201)).Has("/name", "a")
	}
	follow(g.Do("POST", ns+"stacks/a/plans", fmt.Sprintf(tagged["stack"].body, "b")).Is(201))

	stall := g.Stall("POST", "slow")
	accepted := g.Do("PUT", ns+"resources/test_object/slow", `{"spec": {"name": "slow"}}`, "Prefer", "respond-async").Is(202)
	stall.Release()
	follow(accepted).Has("/status", "succeeded")

	// With no import_id rule, the create cannot be looked up, and leaves a record to be dealt with.
	g.Backend.Inject(backend.Fault{Method: "POST", AfterCommit: true, Reset: true})
	const lost = ns + "resources/test_object/lost"
	g.Do("PUT", lost, `{"spec": {"name": "lost"}}`).Has("/resource", lost)
}

func clientsCallBelowBase(t *testing.T, g *testgateway.Gateway) {
	c := &client.Client{URL: g.URL + base + "/"}
	stall := g.Stall("POST", "keyed")
	document := `{version: 1, resources: {"a/b": {$type: test_object, name: keyed}}}`
	if _, err := c.ApplyStack(t.Context(), "acme", "b", []byte(document), client.OnProgress(func(*client.Operation) { stall.Release() })); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	root := new(cobra.Command)
	root.AddCommand(cli.Commands(nil)...)
	root.SetOut(&out)
	root.SetArgs([]string{"state", "show", "--url", g.URL + base, "-n", "acme", "b", `"a/b"`})
	if err := root.ExecuteContext(t.Context()); err != nil || !strings.Contains(out.String(), "keyed") {
		t.Errorf("got %v and %s", err, &out)
	}
}
