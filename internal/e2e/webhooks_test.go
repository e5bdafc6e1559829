package e2e

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	sdk "github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

var webhookOutage = flag.Duration("webhook.outage", 0, "keep a receiver down for this much longer, such as 1m")

// receiver takes the deliveries that the Standard Webhooks library verifies.
type receiver struct {
	url string

	mu      sync.Mutex
	secret  string
	status  int // to answer with in place of taking a delivery
	refused int
	proven  map[string]bool // the names whose deliveries verified, though they were refused
	taken   []sdk.Event
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{secret: "whsec_" + newKey()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if request.URL.Path == "/moved" {
			t.Error("a redirect was followed")
		}
		body, _ := io.ReadAll(request.Body)
		verifier, _ := standardwebhooks.NewWebhook(r.secret)
		var e sdk.Event
		err := errors.Join(verifier.Verify(body, request.Header), json.Unmarshal(body, &e))
		if r.status != 0 {
			r.refused++
			r.proven[e.Data.Name] = err == nil
			http.Redirect(w, request, "/moved", r.status)
			return
		}
		if err != nil || request.Header.Get("webhook-id") != e.ID {
			t.Errorf("the delivery %s with %v: %v", body, request.Header, err)
		}
		if !slices.ContainsFunc(r.taken, func(seen sdk.Event) bool { return seen.ID == e.ID }) {
			r.taken = append(r.taken, e)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) with(use func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	use()
}

// gets waits for events, each as its name and revision, which must be in order for each name.
func (r *receiver) gets(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	eventually(t, fmt.Sprint(want, " are delivered"), func() bool {
		got = nil
		r.with(func() {
			for _, e := range r.taken {
				got = append(got, fmt.Sprint(e.Data.Name, e.Data.Revision))
			}
		})
		return len(got) >= len(want)
	})
	slices.SortStableFunc(got, func(a, b string) int { return strings.Compare(a[:1], b[:1]) })
	if !slices.Equal(got, want) {
		t.Fatalf("%q were delivered, not %q", got, want)
	}
}

// answer makes the receiver refuse deliveries, and returns a wait until it has refused a few.
func (r *receiver) answer(t *testing.T, status int) (wait func()) {
	r.with(func() { r.status, r.refused, r.proven = status, 0, map[string]bool{} })
	return func() {
		eventually(t, "deliveries are refused", func() (enough bool) { r.with(func() { enough = r.refused >= 3 }); return enough })
	}
}

func TestWebhooks(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		all, some := newReceiver(t), newReceiver(t)
		e := newEstate(t, store)
		write := func(ns, name string, value int) {
			if r := e.put(ns+"/resources/test_nested/"+name, fmt.Sprintf(`{"spec": {"value": "%d"}}`, value)); r.status/100 != 2 {
				t.Fatal(r)
			}
		}
		write("acme", "z", 1) // before there is any webhook
		e.gateway.site.write("all.secret", all.secret+"\n")
		e.gateway.site.write("some.secret", "\ufeff"+some.secret+"\r\n")
		e.gateway.reconfigure(estateConfig(e.backend, store+fmt.Sprintf(`
webhooks:
  all: {url: "%s/hook?token=hunter2", secret_file: all.secret}
  some: {url: %q, secret_file: some.secret, namespaces: [acme], events: ["*.updated"]}`, all.url, some.url)))
		write("acme", "a", 1)
		all.gets(t, "a1")

		refusals := all.answer(t, http.StatusServiceUnavailable)
		for value := range 3 {
			write("acme", "a", value+2)
			write("globex", "b", value)
		}
		some.gets(t, "a2", "a3", "a4")
		refusals()
		all.answer(t, http.StatusTemporaryRedirect)()
		if log := e.gateway.logs(); !strings.Contains(log, "the receiver answered 503") || strings.Contains(log, "hunter2") {
			t.Errorf("the log is %s", log)
		}
		e.get("/metrics").says(`tofugate_webhook_deliveries_total{`, `result="failed",webhook="all"`)
		e.gateway.kill()
		e = e.on(e.gateway.restart())
		time.Sleep(*webhookOutage)

		old := all.secret
		all.with(func() { all.secret = "whsec_" + newKey() })
		e.gateway.site.replace("all.secret", old+"\n"+all.secret+"\n")
		all.answer(t, http.StatusInternalServerError)
		eventually(t, "none is under way that has only the old signature", func() (signed bool) {
			all.with(func() { signed = all.proven["a"] && all.proven["b"] })
			return signed
		})
		all.answer(t, 0)
		all.gets(t, "a1", "a2", "a3", "a4", "b1", "b2", "b3")
	})
}

func TestAFaultyWebhookStopsTheStart(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	for _, c := range [][3]string{
		{"check", `events: ["tofugate.resource.create"]`, `did you mean "tofugate.resource.created"`},
		{"serve", `events: ["*"]`, "must hold whsec_ and then base64"},
	} {
		s := newEstateSite(t, b, `webhooks: {audit: {url: "http://127.0.0.1:1", secret_file: secret, `+c[1]+`}}`)
		s.write("secret", "hunter2!")
		if out, code := s.run(c[0], "--config", s.config); code != 1 || !strings.Contains(out, c[2]) || strings.Contains(out, "hunter2") {
			t.Errorf("%s ended with %d and %s", c[0], code, out)
		}
	}
	s := newEstateSite(t, b, `webhooks: {audit: {url: "http://127.0.0.1:1", secret_file: absent}}`)
	if out, code := s.run("check", "--config", s.config); code != 0 || !strings.Contains(out, "a gateway would not start here") {
		t.Errorf("check ended with %d and %s", code, out)
	}
}
