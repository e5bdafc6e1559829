package testgateway

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// Namespace is the one that Do addresses.
const Namespace = "acme"

// Reply is an answer, with checks that fail the test.
type Reply struct {
	Status int
	Header http.Header
	Body   string

	t       testing.TB
	request string
}

// Do sends a request to a path below the namespace, or from the root if it starts with a slash. The
// headers are names and values in turn.
func (g *Gateway) Do(method, path, body string, headers ...string) Reply {
	g.t.Helper()
	return g.Go(method, path, body, headers...)()
}

// Go is Do in the background. The returned function waits for the reply.
func (g *Gateway) Go(method, path, body string, headers ...string) func() Reply {
	g.t.Helper()
	if !strings.HasPrefix(path, "/") {
		path = "/v1/namespaces/" + Namespace + "/" + path
	}
	request, err := http.NewRequestWithContext(g.t.Context(), method, g.URL+path, strings.NewReader(body))
	g.must(err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	reply, done := Reply{t: g.t, request: method + " " + path}, make(chan error, 1)
	go func() {
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			done <- err
			return
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		reply.Status, reply.Header, reply.Body = response.StatusCode, response.Header, string(text)
		done <- err
	}()
	return func() Reply {
		g.t.Helper()
		g.must(<-done)
		return reply
	}
}

// Is checks the status.
func (r Reply) Is(status int) Reply {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s: want %d, not %d %s", r.request, status, r.Status, r.Body)
	}
	return r
}

// At returns the text of the scalar at a pointer into the body, or "" if there is none.
func (r Reply) At(pointer string) string {
	r.t.Helper()
	tree, err := doc.Parse([]byte(r.Body), doc.JSON)
	if err != nil {
		r.t.Fatalf("%s: %v in %q", r.request, err, r.Body)
	}
	if n := tree.At(pointer); !n.IsNull() {
		return n.Text
	}
	return ""
}

// Has checks the scalar at a pointer.
func (r Reply) Has(pointer, want string) Reply {
	r.t.Helper()
	if got := r.At(pointer); got != want {
		r.t.Fatalf("%s: want %q at %s, not %q in %s", r.request, want, pointer, got, r.Body)
	}
	return r
}

// Says checks that the body holds a text.
func (r Reply) Says(text string) Reply {
	r.t.Helper()
	if !strings.Contains(r.Body, text) {
		r.t.Fatalf("%s: want %q in %s", r.request, text, r.Body)
	}
	return r
}

// Hides checks that the body does not hold a text.
func (r Reply) Hides(text string) Reply {
	r.t.Helper()
	if strings.Contains(r.Body, text) {
		r.t.Fatalf("%s: want no %q in %s", r.request, text, r.Body)
	}
	return r
}

// Await gets a path until it has a scalar at a pointer.
func (g *Gateway) Await(path, pointer, want string) {
	g.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for g.Do("GET", path, "").At(pointer) != want && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
	g.Do("GET", path, "").Has(pointer, want)
}

// Holds checks the names of all the objects in the backend, in any order.
func (g *Gateway) Holds(want ...string) {
	g.t.Helper()
	var names []string
	for _, o := range g.Backend.Objects() {
		names = append(names, o.Name)
	}
	slices.Sort(names)
	if !slices.Equal(names, slices.Sorted(slices.Values(want))) {
		g.t.Fatalf("want the backend to hold %q, not %q", want, names)
	}
}

// Stall holds the next request with a method for the object of a name, until it is released.
func (g *Gateway) Stall(method, name string) *backend.Injection {
	return g.Backend.Inject(backend.Fault{Method: method, Name: name, Stall: true})
}
