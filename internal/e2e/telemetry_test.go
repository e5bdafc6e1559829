package e2e

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

const callersTrace, callersSpan = "0123456789abcdef0123456789abcdef", "0123456789abcdef"

func TestOneTraceRunsThroughAWriteAndHoldsNoSecret(t *testing.T) {
	// Not beside other tests: the gateway drops what a starved collector is too slow to take.
	vault := testenv.Vault(t)
	vault.Write(t, "secret/data/acme", map[string]any{"data": map[string]any{"token": "MARKER-credential"}})
	for _, protocol := range []string{"http/protobuf", "grpc"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			b, otlp := backend.New(t, backend.Options{}), newCollector(t, protocol)
			site := newSite(t, callersAllowed(map[string]string{"ann": "write"})+fmt.Sprintf(`
vault: {address: %q, auth: {token_file: token}}
providers:
  test:
    path: ${env.TEST_PROVIDER}
    credentials: {vault: {path: "secret/${ns}"}}
    config: {url: %q, token: "${secret.token}"}
    resources: {test_object: {}}
`, vault.Address, b.URL), append(otlp.env, "OTEL_SERVICE_NAME=edge-gateway", "TOFUGATE_LOG=debug")...)
			site.write("token", vault.Token)
			g := site.serve()
			s := newSandbox(g.as("ann"), b, "acme")
			body := func(value string) string {
				return s.spec(`"secret": "MARKER-sensitive"`, `"secret_wo": "MARKER-write-only"`, `"value": `+quote(value))
			}
			traced := s.with("traceparent: 00-"+callersTrace+"-"+callersSpan+"-01", "X-Request-Id: the-request")
			created := traced.withKey("MARKER-key").put(s.object, body("a")).is(201)

			const echo = "echoed MARKER-credential MARKER-sensitive MARKER-write-only"
			b.Inject(backend.Fault{Method: "PUT", Status: http.StatusInternalServerError, Body: echo})
			failed := s.put(s.object, body("b")).is(502).says("echoed")
			scraped := g.get("/metrics").is(200)
			g.stop()

			spans, exported := otlp.received()
			root := requireTrace(t, spans, callersTrace, callersSpan, "credentials.lookup", "vault.read", "store get", "store commit",
				"provider.ConfigureProvider", "provider.ValidateResourceConfig", "provider.PlanResourceChange", "provider.ApplyResourceChange")
			if root.Name != "PUT /v1/namespaces/{namespace}/resources/{type}/{name}" ||
				spanAttribute(root, "tofugate.request_id") != "the-request" || spanAttribute(root, "tofugate.operation") != created.text("/operation") {
				t.Errorf("the request's span is %v", root)
			}
			for _, text := range []string{"edge-gateway", "http.server.request.duration", "tofugate.provider.call.duration"} {
				if !strings.Contains(exported, text) {
					t.Errorf("%q was not exported", text)
				}
			}

			if line := loggedLine(t, g, "request", "the-request"); line["trace_id"] != callersTrace || line["caller"] != "ann" {
				t.Errorf("the request's line is %v", line)
			}
			line := loggedLine(t, g, "operation failed", failed.text("/request_id"))
			requireTrace(t, spans, fmt.Sprint(line["trace_id"]), "", "provider.ReadResource", "provider.ApplyResourceChange")
			if !strings.Contains(fmt.Sprint(line["error"]), "echoed") {
				t.Errorf("the provider's text is not in %v", line)
			}
			for where, text := range map[string]string{"OTLP": exported, "/metrics": scraped.body, "the log": g.logs(), "the answer": failed.body} {
				if strings.Contains(text, "MARKER") || strings.Contains(text, vault.Token) {
					t.Errorf("a secret is in %s", where)
				}
			}
		})
	}
}

// requireTrace checks that a trace is one tree under the given parent, with spans of these names.
func requireTrace(t *testing.T, spans []*tracepb.Span, trace, parent string, names ...string) (root *tracepb.Span) {
	t.Helper()
	spans = slices.DeleteFunc(slices.Clone(spans), func(s *tracepb.Span) bool { return hex.EncodeToString(s.TraceId) != trace })
	var got []string
	for _, span := range spans {
		got = append(got, span.Name)
		if root == nil && hex.EncodeToString(span.ParentSpanId) == parent {
			root = span
		} else if !slices.ContainsFunc(spans, func(s *tracepb.Span) bool { return slices.Equal(s.SpanId, span.ParentSpanId) }) {
			t.Errorf("the span %q has no parent in its trace", span.Name)
		}
	}
	for _, name := range names {
		if root == nil || !slices.Contains(got, name) {
			t.Fatalf("want a root and the span %q in the trace %s, which has %q", name, trace, got)
		}
	}
	return root
}

func spanAttribute(span *tracepb.Span, key string) string {
	for _, attribute := range span.Attributes {
		if attribute.Key == key {
			return attribute.Value.GetStringValue()
		}
	}
	return ""
}

// loggedLine waits for the line with this message about a request.
func loggedLine(t *testing.T, g *gateway, message, requestID string) (line map[string]any) {
	t.Helper()
	eventually(t, fmt.Sprintf("%q is logged for %s", message, requestID), func() bool {
		for text := range strings.Lines(g.logs()) {
			line = nil
			if json.Unmarshal([]byte(text), &line) == nil && line["msg"] == message && line["request_id"] == requestID {
				return true
			}
		}
		return false
	})
	return line
}

func TestRecoveryIsTraced(t *testing.T) {
	t.Parallel()
	b, otlp := backend.New(t, backend.Options{}), newCollector(t, "http/protobuf")
	g := serve(t, sandboxConfig(b), otlp.env...)
	s := newSandbox(g.client, b, "acme")
	s.put(s.object, s.spec()).is(201)
	stall := b.Inject(backend.Fault{Method: "PUT", AfterCommit: true, Stall: true})
	accepted := s.with("Prefer: respond-async", "X-Request-Id: cut-off").put(s.object, s.spec(`"value": "a"`))
	<-stall.Arrived
	g.kill()

	g = g.restart()
	g.with("Prefer: wait=60").get(accepted.acceptedAt(s.ns)).has("/status", "succeeded")
	g.stop()
	spans, _ := otlp.received()
	trace := fmt.Sprint(loggedLine(t, g, "settled an interrupted step", "cut-off")["trace_id"])
	root := requireTrace(t, spans, trace, "", "store steps", "provider.ReadResource", "store commit")
	if root.Name != "recover" || spanAttribute(root, "tofugate.operation") != accepted.text("/operation") {
		t.Errorf("recovery's span is %v", root)
	}
}

func TestNoTelemetrySettingStopsTheStart(t *testing.T) {
	t.Parallel()
	otlp := newCollector(t, "grpc")
	config := sandboxConfig(backend.New(t, backend.Options{}))
	g := servePlain(t, config, append(otlp.env,
		"OTEL_TRACES_EXPORTER=OTLP,", "OTEL_METRICS_EXPORTER=zipkin", "OTEL_EXPORTER_OTLP_PROTOCOL=GRPC", "OTEL_PROPAGATORS=None",
		"OTEL_RESOURCE_ATTRIBUTES=team=the-team,", "OTEL_EXPORTER_OTLP_COMPRESSION=zip", "OTEL_TRACES_SAMPLER=some",
		"OTEL_EXPORTER_OTLP_HEADERS=key=MARKER,", "OTEL_BSP_MAX_QUEUE_SIZE=-1", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=-1")...)
	g.with("traceparent: 00-" + callersTrace + "-" + callersSpan + "-01").get("/v1/whoami").is(200)
	id := instanceID(g)
	g.stop()

	spans, exported := otlp.received()
	if len(spans) == 0 || slices.ContainsFunc(spans, func(s *tracepb.Span) bool { return hex.EncodeToString(s.TraceId) == callersTrace }) {
		t.Errorf("want spans, and none in the caller's trace: %v", spans)
	}
	for _, text := range []string{id, "the-team", "http.server.request.duration"} {
		if !strings.Contains(exported, text) {
			t.Errorf("%q was not exported", text)
		}
	}
	for _, text := range []string{"OTEL_TRACES_EXPORTER", "zipkin", "OTEL_RESOURCE_ATTRIBUTES", "COMPRESSION", "sampler", "HEADERS"} {
		if !regexp.MustCompile(`"level":"WARN".*` + text).MatchString(g.logs()) {
			t.Errorf("no warning names %s", text)
		}
	}
	if strings.Contains(g.logs(), "MARKER") {
		t.Error("a header's value is in the log")
	}

	if other := instanceID(servePlain(t, config)); other == id {
		t.Errorf("two processes have the id %q", id)
	}
	if chosen := instanceID(servePlain(t, config, "OTEL_RESOURCE_ATTRIBUTES=service.instance.id=pod-1")); chosen != "pod-1" {
		t.Errorf("the operator's id became %q", chosen)
	}
}

func instanceID(g *gateway) string {
	const label = `service_instance_id="`
	_, rest, _ := strings.Cut(g.get("/metrics").says(label, `service_name="tofugate"`).body, label)
	id, _, _ := strings.Cut(rest, `"`)
	return id
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	r := newReceiver(t)
	site := newSite(t, sandboxConfig(b)+fmt.Sprintf("\nwebhooks: {audit: {url: %q, secret_file: secret}}", r.url))
	site.write("secret", r.secret)
	g := site.serve()
	s := newSandbox(g.client, b, "hidden-tenant")
	shows := func(samples ...string) {
		t.Helper()
		for _, sample := range samples {
			eventually(t, "/metrics shows "+sample, func() bool { return strings.Contains(g.get("/metrics").body, "\n"+sample+"\n") })
		}
	}
	shows(`tofugate_records_unknown 0`)

	created := s.put(s.object, s.spec()).is(201)
	b.Inject(backend.Fault{Method: "PUT", Status: http.StatusTeapot, Body: s.ns})
	s.put(s.object, s.spec(`"value": "a"`)).fails(502, "provider_error")
	b.Inject(backend.Fault{Method: "POST", AfterCommit: true, Reset: true})
	s.put(s.object+"-2", s.spec()).is(502)
	s.get("/"+s.ns).fails(404, "not_found")
	s.do(strings.ToUpper(s.ns), s.object, "").is(405)

	pid, err := strconv.Atoi(s.post(s.ns+"/data/test_process", `{"spec": {}}`).text("/state/pid"))
	must(t, err)
	must(t, syscall.Kill(pid, syscall.SIGKILL))
	eventually(t, "the provider is replaced", func() bool { return s.get(s.object+"?refresh=true").status == http.StatusOK })

	const route = `http_request_method="PUT",http_response_status_code="%d",http_route="/v1/namespaces/{namespace}/resources/{type}/{name}"`
	shows(
		`http_server_request_duration_seconds_count{`+fmt.Sprintf(route, 201)+`} 1`,
		`http_server_request_duration_seconds_count{error_type="provider_error",`+fmt.Sprintf(route, 502)+`} 1`,
		`tofugate_provider_call_duration_seconds_count{method="ApplyResourceChange",provider="test"} 3`,
		`tofugate_provider_unmatched_errors_total{phase="update",provider="test"} 1`,
		`tofugate_pool_processes{provider="test"} 1`,
		`tofugate_pool_restarts_total{provider="test",reason="dead"} 1`,
		`tofugate_records_unknown 1`,
	)
	eventually(t, "a delivery is counted", func() bool { return strings.Contains(g.get("/metrics").body, `result="delivered"`) })
	scraped := g.get("/metrics").hides(s.ns, strings.ToUpper(s.ns))
	s.delete(s.object + "-2?forget=true").is(204)
	shows(`tofugate_records_unknown 0`)

	page, err := os.ReadFile("../../docs/running.md")
	must(t, err)
	for _, name := range regexp.MustCompile(`\b(tofugate|http_server)_\w+`).FindAllString(string(page), -1) {
		scraped.says("\n" + name)
	}

	// With no exporter, a request still has a trace id for the log.
	if line := loggedLine(t, g, "request", created.header.Get("X-Request-Id")); len(fmt.Sprint(line["trace_id"])) != len(callersTrace) {
		t.Errorf("the request's line is %v", line)
	}
}
