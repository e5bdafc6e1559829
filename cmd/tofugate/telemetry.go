package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/sdk/trace"

	"github.com/tofugate/tofugate/internal/logs"
)

// newLogger writes JSON lines to standard error, or plain text if that is a terminal.
func newLogger() (*slog.Logger, error) {
	var level slog.Level
	if err := level.UnmarshalText([]byte(cmp.Or(os.Getenv("TOFUGATE_LOG"), "info"))); err != nil {
		return nil, errors.New("TOFUGATE_LOG must be debug, info, warn or error")
	}
	opts := &slog.HandlerOptions{Level: level}
	var handler slog.Handler = slog.NewJSONHandler(os.Stderr, opts)
	if info, err := os.Stderr.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		handler = slog.NewTextHandler(os.Stderr, opts)
	}
	return slog.New(logs.Handler{Handler: handler}), nil
}

// startTelemetry sets up OpenTelemetry from the standard OTEL_* variables, and returns the handler
// for /metrics. Nothing is sent anywhere unless those variables ask for it, and no fault in them
// stops the start.
func startTelemetry(ctx context.Context, log *slog.Logger) (metrics http.Handler, flush func(), err error) {
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("telemetry", "error", err) }))
	// The SDK warns of a bad setting at verbosity 1, which its own logger drops.
	otel.SetLogger(funcr.New(func(_, text string) { log.Warn("telemetry", "error", text) }, funcr.Options{Verbosity: 1}))

	settings := otelEnv{getenv: os.Getenv, log: log}.settings()
	if settings.continuesTraces {
		otel.SetTextMapPropagator(propagation.TraceContext{})
	}
	// WithService gives a random service.instance.id. Each option overrides those before it.
	service, err := resource.New(ctx, resource.WithTelemetrySDK(), resource.WithService(),
		resource.WithAttributes(attribute.String("service.name", "tofugate"), attribute.String("service.version", version())),
		resource.WithFromEnv())
	if err != nil {
		log.Warn("part of a telemetry setting is ignored", "variable", "OTEL_RESOURCE_ATTRIBUTES", "error", err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	scraped, err := otelprometheus.New(otelprometheus.WithRegisterer(registry), otelprometheus.WithoutScopeInfo())
	if err != nil {
		return nil, nil, err
	}
	tracers, meters := newTracers(ctx, service, settings.traces), newMeters(ctx, service, settings.metrics, scraped)
	otel.SetTracerProvider(tracers)
	otel.SetMeterProvider(meters)
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), func() {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		if err := errors.Join(tracers.Shutdown(ctx), meters.Shutdown(ctx)); err != nil {
			log.Warn("some telemetry was not sent", "error", err)
		}
	}, nil
}

func newTracers(ctx context.Context, service *resource.Resource, protocol string) *trace.TracerProvider {
	var exporter trace.SpanExporter
	var err error
	switch protocol {
	case protocolGRPC:
		exporter, err = otlptracegrpc.New(ctx)
	case protocolHTTP:
		exporter, err = otlptracehttp.New(ctx, otlptracehttp.WithEncoding(otlptracehttp.EncodingProtobuf))
	}
	if err != nil {
		otel.Handle(fmt.Errorf("traces are not exported: %w", err))
	} else if exporter != nil {
		return trace.NewTracerProvider(trace.WithResource(service), trace.WithBatcher(exporter))
	}
	// Requests still get trace ids, for the log.
	return trace.NewTracerProvider(trace.WithSampler(trace.NeverSample()))
}

func newMeters(ctx context.Context, service *resource.Resource, protocol string, scraped metric.Reader) *metric.MeterProvider {
	var exporter metric.Exporter
	var err error
	switch protocol {
	case protocolGRPC:
		exporter, err = otlpmetricgrpc.New(ctx)
	case protocolHTTP:
		exporter, err = otlpmetrichttp.New(ctx)
	}
	opts := []metric.Option{metric.WithResource(service), metric.WithReader(scraped)}
	if err != nil {
		otel.Handle(fmt.Errorf("metrics are not exported: %w", err))
	} else if exporter != nil {
		opts = append(opts, metric.WithReader(metric.NewPeriodicReader(exporter)))
	}
	return metric.NewMeterProvider(opts...)
}
