package main

import (
	"cmp"
	"log/slog"
	"slices"
	"strings"
)

// otelSettings are the choices that OpenTelemetry's SDK leaves to the program. It reads the other
// OTEL_* variables itself.
type otelSettings struct {
	traces, metrics string // the OTLP protocol of each, or "" if it is not exported
	continuesTraces bool   // of callers, from their traceparent
}

const protocolGRPC, protocolHTTP = "grpc", "http/protobuf"

// otelEnv reads variables as OpenTelemetry's specification says. Case does not matter, and a value
// that is not known gets a warning and counts as unset.
type otelEnv struct {
	getenv func(string) string
	log    *slog.Logger
}

func (e otelEnv) settings() otelSettings {
	// The gateway passes no context on, so baggage changes nothing.
	propagators := e.list("OTEL_PROPAGATORS", "tracecontext", "baggage", "none")
	s := otelSettings{continuesTraces: chooses(propagators, "tracecontext", true)}
	if e.one("OTEL_SDK_DISABLED", "true", "false") == "true" {
		return s
	}
	protocol := cmp.Or(e.one("OTEL_EXPORTER_OTLP_PROTOCOL", protocolGRPC, protocolHTTP), protocolHTTP)
	s.traces, s.metrics = e.protocol("TRACES", protocol), e.protocol("METRICS", protocol)

	// These are read only for their warnings, which the SDK does not give.
	e.list("OTEL_LOGS_EXPORTER", "console", "none")
	e.one("OTEL_METRICS_EXEMPLAR_FILTER", "always_on", "always_off", "trace_based")
	e.one("OTEL_EXPORTER_OTLP_INSECURE", "true", "false")
	return s
}

// protocol says how a signal is to be exported, or "" if it is not.
func (e otelEnv) protocol(signal, otherwise string) string {
	prefix := "OTEL_EXPORTER_OTLP_" + signal
	hasEndpoint := strings.TrimSpace(e.getenv(prefix+"_ENDPOINT")+e.getenv("OTEL_EXPORTER_OTLP_ENDPOINT")) != ""
	if !chooses(e.list("OTEL_"+signal+"_EXPORTER", "otlp", "prometheus", "none"), "otlp", hasEndpoint) {
		return ""
	}
	return cmp.Or(e.one(prefix+"_PROTOCOL", protocolGRPC, protocolHTTP), otherwise)
}

// chooses reports whether a list turns something on. In a list, none overrules the rest.
func chooses(list []string, value string, byDefault bool) bool {
	if len(list) == 0 {
		return byDefault
	}
	return slices.Contains(list, value) && !slices.Contains(list, "none")
}

// one returns a variable's value if that is known, and else "".
func (e otelEnv) one(name string, known ...string) string {
	if strings.TrimSpace(e.getenv(name)) == "" {
		return ""
	}
	return e.recognize(name, e.getenv(name), known)
}

// list returns the known values of a variable that separates them with commas.
func (e otelEnv) list(name string, known ...string) (values []string) {
	if strings.TrimSpace(e.getenv(name)) == "" {
		return nil
	}
	for item := range strings.SplitSeq(e.getenv(name), ",") {
		if value := e.recognize(name, item, known); value != "" {
			values = append(values, value)
		}
	}
	return values
}

func (e otelEnv) recognize(name, text string, known []string) string {
	if value := strings.ToLower(strings.TrimSpace(text)); slices.Contains(known, value) {
		return value
	}
	e.log.Warn("a telemetry setting is ignored", "variable", name, "value", text, "known", strings.Join(known, ", "))
	return ""
}
