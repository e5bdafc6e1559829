package e2e

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestCallersAreCappedApart(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, "limits: {operations: 2, body: 100KB, buffered: 150KB}\n"+sandboxConfig(b)+
		callersAllowed(map[string]string{"eager": "write", "bulky": "write", "slow": "write", "calm": "write"}))
	big := `"value": "` + strings.Repeat("x", 90_000) + `"`
	sandboxOf := func(t *testing.T, caller string) sandbox {
		t.Parallel()
		return newSandbox(g.in(t).as(caller), b, caller)
	}
	throttled := func(r *reply, cause string) {
		r.t.Helper()
		r.fails(429, "throttled").has("/retryable", true).headed("Retry-After", "1").says(cause)
	}
	// A share comes back just after its operation is seen to end, or its answer has been sent.
	admitted := func(s sandbox, name, body string) (r *reply) {
		s.t.Helper()
		eventually(s.t, "the share is back", func() bool { r = s.put(s.object+name, body); return r.status != 429 })
		return r
	}

	t.Run("running operations", func(t *testing.T) {
		s := sandboxOf(t, "eager")
		stall := b.Inject(backend.Fault{Method: "POST", Name: s.ns, Stall: true, Every: true})
		waiting := s.later(http.MethodPut, s.object, s.spec())
		<-stall.Arrived
		operation := s.with("Prefer: respond-async").put(s.object+"-2", s.spec()).acceptedAt(s.ns)
		throttled(s.withKey("k").put(s.object+"-3", s.spec()), "2 requests running")
		throttled(s.put(s.object+"-3?dry_run=true", s.spec()), "2 requests running")
		throttled(s.post(s.ns+"/data/test_process", `{"spec": {}}`), "2 requests running")
		s.as("calm").put(s.resources+"test_dynamic/calm", `{"spec": {"input": 1}}`).is(201)
		s.put("elsewhere/resources/test_dynamic/own", `{"spec": {"input": 1}}`).is(201)

		// It can still read and follow what it started, within a cap of its own.
		s.get(s.object).is(200)
		polls := make(chan *reply, 3)
		for range cap(polls) {
			go func() {
				r, err := s.with("Prefer: wait=60").try(http.MethodGet, operation, "")
				if err != nil {
					r = &reply{t: t, request: httptest.NewRequest(http.MethodGet, operation, nil), body: err.Error()}
				}
				polls <- r
			}()
		}
		throttled(<-polls, "waiting for 2 operations")
		stall.Release()
		waiting().is(201)
		(<-polls).has("/status", "succeeded")
		(<-polls).has("/status", "succeeded")

		// However a request ends, it gives its place back.
		for i := range 3 {
			s.put(s.object, s.spec(`"valeu": 1`)).fails(422, "invalid")
			s.withKey("k").put(s.object+"-3", s.spec()).is(201)
			b.Inject(backend.Fault{Method: "PUT", Name: s.ns, Status: http.StatusTeapot})
			s.put(s.object, s.spec(fmt.Sprintf(`"value": "%d"`, i))).is(502)
		}
		stall = b.Inject(backend.Fault{Method: "POST", Name: s.ns, Stall: true})
		s.with("Prefer: respond-async").put(s.object+"-4", s.spec()).is(202)
		<-stall.Arrived
		admitted(s, "-5", s.spec()).is(201)
		stall.Release()
	})

	t.Run("the bytes of accepted writes", func(t *testing.T) {
		s := sandboxOf(t, "bulky")
		stall := b.Inject(backend.Fault{Method: "POST", Name: s.ns, Stall: true})
		s.with("Prefer: respond-async").put(s.object, s.spec(big)).is(202)
		<-stall.Arrived
		throttled(s.put(s.object+"-2", s.spec(big)), "too many bytes")
		s.as("calm").put(s.object+"-calm", s.spec(big)).is(201)
		stall.Release()
		admitted(s, "-2", s.spec(big)).is(201)
		for range 3 {
			s.put(s.object, s.spec(big, big)).fails(413, "too_large")
			admitted(s, "", s.spec(big)+"}").fails(400, "malformed")
			admitted(s, "", s.spec(big)).is(200)
		}
	})

	t.Run("the bytes of an upload that stalls", func(t *testing.T) {
		s := sandboxOf(t, "slow")
		conn, err := net.Dial("tcp", strings.TrimPrefix(g.url, "http://"))
		must(t, err)
		defer conn.Close()
		_, err = fmt.Fprintf(conn, "PUT /v1/namespaces/%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer slow\r\n"+
			"Content-Length: 90000\r\nExpect: 100-continue\r\n\r\n", s.object)
		must(t, err)
		if line, err := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(line, "100 Continue") {
			t.Fatalf("want to be asked for the body, not %q: %v", line, err)
		}
		throttled(s.put(s.object, s.spec(big)), "too many bytes")
		must(t, conn.Close())
		admitted(s, "", s.spec(big)).is(201)
	})
}
