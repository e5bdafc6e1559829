package main

import (
	"log/slog"
	"strings"
	"testing"
)

func TestOTelSettings(t *testing.T) {
	t.Parallel()
	const endpoint = "EXPORTER_OTLP_ENDPOINT=http://127.0.0.1:4318;"
	for _, c := range []struct {
		env             string // each name less OTEL_
		traces, metrics string
		newTraces       bool
		warnings        int
	}{
		{env: ""},
		{env: "TRACES_EXPORTER= ;PROPAGATORS=;SDK_DISABLED="},
		{env: endpoint, traces: protocolHTTP, metrics: protocolHTTP},
		{env: "EXPORTER_OTLP_METRICS_ENDPOINT=http://127.0.0.1:4318", metrics: protocolHTTP},
		{env: "TRACES_EXPORTER=OTLP", traces: protocolHTTP},
		{env: "TRACES_EXPORTER=otlp,", traces: protocolHTTP, warnings: 1},
		{env: "METRICS_EXPORTER=Prometheus, otlp,console", metrics: protocolHTTP, warnings: 1},
		{env: "TRACES_EXPORTER=zipkin;LOGS_EXPORTER=otlp", warnings: 2},
		{env: endpoint + "TRACES_EXPORTER=zipkin;METRICS_EXPORTER=NONE", traces: protocolHTTP, warnings: 1},
		{env: endpoint + "TRACES_EXPORTER=otlp,none;METRICS_EXPORTER=prometheus"},
		{env: endpoint + "EXPORTER_OTLP_PROTOCOL=gRPC;EXPORTER_OTLP_METRICS_PROTOCOL=HTTP/Protobuf", traces: protocolGRPC, metrics: protocolHTTP},
		{env: endpoint + "EXPORTER_OTLP_PROTOCOL=grpc;EXPORTER_OTLP_TRACES_PROTOCOL=udp", traces: protocolGRPC, metrics: protocolGRPC, warnings: 1},
		{env: endpoint + "EXPORTER_OTLP_PROTOCOL=http/json", traces: protocolHTTP, metrics: protocolHTTP, warnings: 1},
		{env: endpoint + "SDK_DISABLED=True"},
		{env: endpoint + "SDK_DISABLED=1", traces: protocolHTTP, metrics: protocolHTTP, warnings: 1},
		{env: "PROPAGATORS=Baggage,TraceContext,", warnings: 1},
		{env: "PROPAGATORS=b3", warnings: 1},
		{env: "PROPAGATORS=None;SDK_DISABLED=true", newTraces: true},
	} {
		env := map[string]string{}
		for pair := range strings.SplitSeq(c.env, ";") {
			name, value, _ := strings.Cut(pair, "=")
			env["OTEL_"+name] = value
		}
		var log strings.Builder
		got := otelEnv{getenv: func(name string) string { return env[name] }, log: slog.New(slog.NewTextHandler(&log, nil))}.settings()
		want := otelSettings{traces: c.traces, metrics: c.metrics, continuesTraces: !c.newTraces}
		if got != want || strings.Count(log.String(), "level=WARN") != c.warnings {
			t.Errorf("%s: got %+v, and the log %q", c.env, got, &log)
		}
	}
}
