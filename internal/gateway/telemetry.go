package gateway

import (
	"context"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/logs"
	"github.com/tofugate/tofugate/store"
)

const (
	instrumentation = "github.com/tofugate/tofugate/internal/gateway"

	operationLabel = attribute.Key("tofugate.operation")
	requestLabel   = attribute.Key("tofugate.request_id")
)

// traceRecovery starts a trace for settling an operation. Its span and its log lines carry the id of
// the request that was interrupted, which leads to that request's own trace.
func traceRecovery(ctx context.Context, op *journal.Operation) (context.Context, trace.Span) {
	request := op.Row().RequestID
	return otel.Tracer(instrumentation).Start(logs.WithRequestID(ctx, request), "recover",
		trace.WithAttributes(operationLabel.String(op.ID), requestLabel.String(request)))
}

func newDriftChecks() metric.Int64Counter {
	checks, _ := otel.Meter(instrumentation).Int64Counter("tofugate.drift.checks", metric.WithDescription("Records that drift rules have had checked"))
	checks.Add(context.Background(), 0, metric.WithAttributes(attribute.String("result", "failed"))) // so that an alert has a series to watch
	return checks
}

func (g *Gateway) watchConfig() {
	_, err := otel.Meter(instrumentation).Int64ObservableGauge("tofugate.config.faulty",
		metric.WithDescription("1 while the config's file is refused, and an earlier one is in force"),
		metric.WithInt64Callback(func(_ context.Context, gauge metric.Int64Observer) error {
			var faulty int64
			if g.reloadError.Load() != nil {
				faulty = 1
			}
			gauge.Observe(faulty)
			return nil
		}))
	if err != nil {
		g.log.Warn("cannot export the state of the config", "error", err)
	}
}

func (g *Gateway) watchUnknowns() {
	_, err := otel.Meter(instrumentation).Int64ObservableGauge("tofugate.records.unknown",
		metric.WithDescription("Records whose create was interrupted, and whose object may or may not exist"),
		metric.WithInt64Callback(func(ctx context.Context, gauge metric.Int64Observer) error {
			ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
			defer cancel()
			if n, err := g.journal.Count(ctx, store.Unknown); err == nil { // with no store, no figure
				gauge.Observe(n)
			}
			return nil
		}))
	if err != nil {
		g.log.Warn("cannot export the count of unknown records", "error", err)
	}
}
