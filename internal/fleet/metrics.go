package fleet

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

// startMetrics reads the gauges from the store, so that every replica reports the same, whichever ran
// the last pass. None names a namespace.
func (f *Fleets) startMetrics() {
	meter := otel.Meter("github.com/tofugate/tofugate/internal/fleet")
	var errs [5]error
	var namespaces, broken, synced metric.Int64ObservableGauge
	f.durations, errs[0] = meter.Float64Histogram("tofugate.fleet.pass.duration", metric.WithUnit("s"),
		metric.WithDescription("Time that a pass took"), metric.WithExplicitBucketBoundaries(.1, 1, 5, 15, 60, 300, 900))
	namespaces, errs[1] = meter.Int64ObservableGauge("tofugate.fleet.namespaces", metric.WithDescription("Namespaces by their last outcome"))
	broken, errs[2] = meter.Int64ObservableGauge("tofugate.fleet.broken",
		metric.WithDescription("1 while the repository cannot be read, or its newest commit does not resolve"))
	synced, errs[3] = meter.Int64ObservableGauge("tofugate.fleet.last_pass", metric.WithUnit("s"),
		metric.WithDescription("When the last pass ended, in Unix time"))
	_, errs[4] = meter.RegisterCallback(func(ctx context.Context, o metric.Observer) error {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		for _, fleet := range f.gateway.Snapshot().Config.Fleets {
			s, err := f.load(ctx, fleet)
			if err != nil || s.Status.SyncedAt == nil {
				continue // with no store or no pass, no figure
			}
			name, counts := attribute.String("fleet", fleet.Name), map[string]int64{converged: 0, changed: 0, drifted: 0, failed: 0}
			for _, ns := range s.Status.Namespaces {
				counts[ns.Outcome]++
			}
			for outcome, n := range counts {
				o.ObserveInt64(namespaces, n, metric.WithAttributes(name, attribute.String("outcome", outcome)))
			}
			isBroken := int64(0)
			if s.Status.Error != nil {
				isBroken = 1
			}
			o.ObserveInt64(broken, isBroken, metric.WithAttributes(name))
			o.ObserveInt64(synced, s.Status.SyncedAt.Unix(), metric.WithAttributes(name))
		}
		return nil
	}, namespaces, broken, synced)
	if err := errors.Join(errs[:]...); err != nil {
		f.log.Warn("cannot export the metrics of fleets", "error", err)
	}
}
