package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

// reply is what a scripted server answers. Status 0 drops the connection.
type reply struct {
	status       int
	header, body string
}

type script struct {
	mu          sync.Mutex
	calls, keys []string
}

// scripted stands in for a gateway, to give the failures that a real one gives only by chance.
func scripted(t *testing.T, replies ...reply) (*Client, *script) {
	s := new(script)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		body, _ := io.ReadAll(r.Body) // a short one fails the comparison
		s.calls = append(s.calls, strings.TrimSpace(fmt.Sprint(r.Method, " ", strings.TrimPrefix(r.RequestURI, "/v1/namespaces/"), " ", string(body))))
		if r.Method != http.MethodGet {
			s.keys = append(s.keys, r.Header.Get("Idempotency-Key"))
		}
		if len(s.calls) > len(replies) {
			t.Errorf("one call too many: %q", s.calls)
			w.WriteHeader(http.StatusTeapot)
			return
		}
		next := replies[len(s.calls)-1]
		if next.status == 0 {
			panic(http.ErrAbortHandler)
		}
		if name, value, ok := strings.Cut(next.header, ": "); ok {
			w.Header().Set(name, value)
		}
		w.WriteHeader(next.status)
		fmt.Fprint(w, next.body)
	}))
	t.Cleanup(server.Close)
	return &Client{URL: server.URL + "/", HTTP: server.Client(), Attempts: 3}, s
}

func TestWrites(t *testing.T) {
	t.Parallel()
	const put, poll = "PUT n/stacks/s doc", "GET n/operations/op_1"
	var (
		done     = reply{200, `ETag: "7"`, `{"name": "s"}`}
		busy     = reply{409, "", `{"code": "busy", "retryable": true}`}
		gateway  = reply{502, "", "<html>"}
		accepted = reply{202, "Location: /v1/namespaces/n/operations/op_1", "{}"}
		running  = reply{200, "", `{"id": "op_1", "status": "running"}`}
		ended    = reply{200, "", `{"id": "op_1", "status": "succeeded"}`}
		failed   = func(code string, retryable bool) reply {
			return reply{200, "", fmt.Sprintf(`{"id": "op_1", "status": "failed", "error": {"code": %q, "retryable": %t}}`, code, retryable)}
		}
	)
	for name, test := range map[string]struct {
		replies []reply
		calls   []string
		fails   string
	}{
		"a lost answer":         {[]reply{{}, done}, []string{put, put}, ""},
		"passing failures":      {[]reply{busy, gateway, done}, []string{put, put, put}, ""},
		"attempts run out":      {[]reply{busy, busy, busy}, []string{put, put, put}, "busy (409)"},
		"a lasting failure":     {[]reply{{502, "", `{"code": "provider_error"}`}}, []string{put}, "provider_error (502)"},
		"a redirect":            {[]reply{{301, "Location: /elsewhere", ""}}, []string{put}, "/elsewhere"},
		"not a gateway":         {[]reply{{200, "", "<html>"}}, []string{put}, "not a gateway's"},
		"a 202":                 {[]reply{accepted, running, gateway, ended, done}, []string{put, poll, poll, poll, put}, ""},
		"a 202 that fails":      {[]reply{accepted, failed("invalid", false)}, []string{put, poll}, "invalid"},
		"a 202 that may pass":   {[]reply{accepted, failed("throttled", true), done}, []string{put, poll, put}, ""},
		"a 202 out of sight":    {[]reply{accepted, busy, busy, busy}, []string{put, poll, poll, poll}, "op_1, which may still be running"},
		"a 202 with no end":     {[]reply{accepted, ended, accepted}, []string{put, poll, put}, "no running operation"},
		"stale by its own work": {[]reply{accepted, failed("throttled", true), {409, "", `{"code": "stale_plan"}`}}, []string{put, poll, put}, "throttled"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, s := scripted(t, test.replies...)
			stack, err := c.ApplyStack(t.Context(), "n", "s", []byte("doc"))
			if test.fails == "" && (err != nil || stack.ETag != `"7"`) || test.fails != "" && !strings.Contains(fmt.Sprint(err), test.fails) {
				t.Errorf("got %+v, %v", stack, err)
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			if diff := cmp.Diff(test.calls, s.calls); diff != "" {
				t.Error(diff)
			}
			for _, key := range s.keys {
				if key == "" || key != s.keys[0] {
					t.Errorf("the attempts had the keys %q", s.keys)
				}
			}
		})
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	for _, after := range []string{"3600", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		c, _ := scripted(t, reply{429, "Retry-After: " + after, `{"code": "throttled", "retryable": true}`})
		ctx, cancel := context.WithTimeout(t.Context(), 5*firstBackoff)
		defer cancel()
		if _, err := c.Stack(ctx, "n", "s"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("under Retry-After: %s, got %v", after, err)
		}
	}
}

// busyTransport answers 503 with no network, so that a test's clock can be a fake.
type busyTransport struct {
	retryAfter string
	arrivals   []time.Time
}

func (b *busyTransport) RoundTrip(*http.Request) (*http.Response, error) {
	b.arrivals = append(b.arrivals, time.Now())
	return &http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {b.retryAfter}}, Body: http.NoBody}, nil
}

func TestPausesDoubleAndAreNoShorterThanRetryAfter(t *testing.T) {
	t.Parallel()
	for retryAfter, want := range map[string]string{
		"":  "[100ms 200ms 400ms 800ms 1.6s 3.2s 6.4s 10s 10s]",
		"1": "[1s 1s 1s 1s 1.6s 3.2s 6.4s 10s 10s]",
	} {
		synctest.Test(t, func(t *testing.T) {
			busy := &busyTransport{retryAfter: retryAfter}
			c := &Client{URL: "http://127.0.0.1", HTTP: &http.Client{Transport: busy}, Attempts: 10}
			_, err := c.Stack(t.Context(), "n", "s")
			var pauses []time.Duration
			for i, arrival := range busy.arrivals[1:] {
				pauses = append(pauses, arrival.Sub(busy.arrivals[i]))
			}
			if fmt.Sprint(pauses) != want || err == nil {
				t.Errorf("under Retry-After %q: paused for %v, and got %v", retryAfter, pauses, err)
			}
		})
	}
}

func TestListsFetchPagesAsNeeded(t *testing.T) {
	t.Parallel()
	c, s := scripted(t, reply{200, "", `{"items": [{"name": "a"}], "next": "c1"}`}, reply{200, "", `{"items": [{"name": "b"}, {"name": "c"}], "next": "c2"}`})
	var names []string
	for r, err := range c.List(t.Context(), "n", "t", Where("label", "k=v")) {
		if err != nil {
			t.Fatal(err)
		}
		if names = append(names, r.Name); r.Name == "b" {
			break
		}
	}
	if diff := cmp.Diff([]string{"GET n/resources/t?label=k%3Dv", "GET n/resources/t?cursor=c1&label=k%3Dv"}, s.calls); diff != "" || strings.Join(names, " ") != "a b" {
		t.Error(names, diff)
	}
}

func TestNamesStayInTheirSegment(t *testing.T) {
	t.Parallel()
	c, s := scripted(t, reply{status: 204})
	for _, address := range []string{"", ".", ".."} {
		if _, err := c.ForgetMember(t.Context(), "n", "s", address); err == nil {
			t.Errorf("%q passed for an address", address)
		}
	}
	if _, err := c.ForgetMember(t.Context(), "n", "s", `a."b/c?d"`); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"DELETE n/stacks/s/resources/a.%22b%2Fc%3Fd%22?forget=true"}, s.calls); diff != "" {
		t.Error(diff)
	}
}
