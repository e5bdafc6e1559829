package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testgateway"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// tagged has each kind of record that has an ETag, and a body for a value. Each makes NAME.first.
var tagged = map[string]struct{ path, body string }{
	"object":   {"resources/test_object/a", `{"spec": {"name": "object.first", "value": %q}}`},
	"instance": {"resources/pair/a", `{"spec": {"name": "instance", "value": %q}}`},
	"stack":    {"stacks/a", `{version: 1, resources: {first: {$type: test_object, name: stack.first, value: %q}}}`},
}

func etag(r testgateway.Reply) string { return r.Header.Get("ETag") }

func TestConditionalReads(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, testgateway.Config)
	for _, kind := range tagged {
		g.Do("GET", kind.path, "", "If-Match", "*").Is(404)
		g.Do("GET", kind.path, "", "If-None-Match", "*").Is(404)
		short := etag(g.Do("PUT", kind.path, fmt.Sprintf(kind.body, "a")).Is(201))
		exact := etag(g.Do("GET", kind.path, "", "If-None-Match", short).Is(200))
		for _, method := range []string{"GET", "HEAD"} {
			for _, c := range []struct {
				match, noneMatch string
				status           int
			}{
				{"", "", 200},
				{"", exact, 304},
				{"", "W/" + exact, 304},
				{"", strings.Trim(exact, `"`), 304},
				{"", `"a,b", , W/"c",` + exact + ",", 304},
				{"", "*", 304},
				{"", `"*", "a,*,b"`, 200},
				{"*", "", 200},
				{short, "", 200},
				{`"other", ` + exact, "", 200},
				{"W/" + short, "", 412},
				{`"other"`, "", 412},
				{`"other"`, exact, 412},
				{short, exact, 304},
			} {
				r := g.Do(method, kind.path, "", "If-Match", c.match, "If-None-Match", c.noneMatch)
				if r.Status != c.status {
					t.Errorf("%s %s with %+v: got %d", method, kind.path, c, r.Status)
				}
				if r.Status == 304 && (etag(r) != exact || r.Header.Get("Cache-Control") != "no-store" || r.Header.Get("Content-Type") != "") {
					t.Errorf("%s %s with %+v: got the headers %v", method, kind.path, c, r.Header)
				}
			}
		}
		if revealed := g.Do("GET", kind.path+"?reveal=true", "", "If-None-Match", exact+","+short).Is(200); etag(revealed) != short {
			t.Errorf("revealed values have the tag %s", etag(revealed))
		}
		g.Do("PUT", kind.path, fmt.Sprintf(kind.body, "b"), "If-Match", exact).Is(200)
		g.Do("PUT", kind.path, fmt.Sprintf(kind.body, "c"), "If-Match", exact).Is(412)
		g.Do("GET", kind.path, "", "If-Match", exact).Is(412).Has("/code", "precondition_failed")
	}
}

func TestA304IsNeverUntrue(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, testgateway.Config)
	for name, kind := range tagged {
		last := g.Do("PUT", kind.path, fmt.Sprintf(kind.body, "a")).Is(201)
		short := etag(last)
		// The answer has changed, and the short tag has not.
		changed := func(query string) testgateway.Reply {
			t.Helper()
			last = g.Do("GET", kind.path+query, "", "If-None-Match", short+", "+etag(last)).Is(200)
			if now := etag(g.Do("GET", kind.path, "").Is(200)); now != short {
				t.Fatalf("%s: the ETag %s became %s with no write", name, short, now)
			}
			return last
		}
		changed("")

		stall := g.Backend.Inject(backend.Fault{Method: "PUT", Name: name + ".first", Stall: true, Status: http.StatusBadRequest})
		write := g.Go("PUT", kind.path, fmt.Sprintf(kind.body, "b"))
		<-stall.Arrived
		changed("").Has("/status", "updating")
		stall.Release()
		write().Is(422)
		changed("")

		if name != "stack" {
			changed("?refresh=true").Says(`"drift":[]`)
			for _, o := range g.Backend.Objects() {
				o.Value = "drifted"
				g.Backend.Put(o)
			}
			changed("?refresh=true").Says(`"drift":["`)
			changed("")
		}
		g.Do("GET", kind.path, "", "If-None-Match", etag(last)).Is(304)
	}
}

func TestHeadIsServedWhereverGetIs(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, testgateway.Config)
	g.Do("PUT", "stacks/a", fmt.Sprintf(tagged["stack"].body, "a")).Is(201)
	for path, allow := range map[string]string{
		"/healthz": "GET, HEAD", "/docs": "GET, HEAD", "/openapi.json": "GET, HEAD", "resources/test_object": "GET, HEAD, POST",
		"stacks/a": "GET, HEAD, PUT, PATCH, DELETE", "stacks/a/resources/%22first%22": "GET, HEAD, DELETE", "stacks/a/moves": "POST",
	} {
		if got := g.Do("OPTIONS", path, "").Is(405).Header.Get("Allow"); got != allow {
			t.Errorf("%s allows %s", path, got)
		}
		get := g.Do("GET", path, "")
		head := g.Do("HEAD", path, "").Is(get.Status)
		for _, name := range []string{"Content-Type", "ETag", "Allow"} {
			if head.Header.Get(name) != get.Header.Get(name) {
				t.Errorf("%s: HEAD has %v, and GET %v", path, head.Header, get.Header)
			}
		}
	}
}
