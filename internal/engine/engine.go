// Package engine writes one object. Plan works out a change and writes nothing. Apply journals it,
// makes it and journals the result. Settle deals with what was interrupted. It knows no caller, no
// route and no kind of owner: whoever uses it has authorized the request.
package engine

import (
	"log/slog"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/tenant"
)

// Engine is safe for concurrent use.
type Engine struct {
	catalog func() *catalog.Catalog
	pool    *tenant.Pool
	journal *journal.Journal
	log     *slog.Logger

	queues    queues
	unmatched metric.Int64Counter
}

// New returns an engine. Types gives the catalog in force, for work that no request brings one to.
func New(types func() *catalog.Catalog, pool *tenant.Pool, j *journal.Journal, log *slog.Logger) *Engine {
	e := &Engine{catalog: types, pool: pool, journal: j, log: log}
	e.unmatched, _ = otel.Meter("github.com/tofugate/tofugate/internal/engine").Int64Counter("tofugate.provider.unmatched_errors",
		metric.WithDescription("Provider errors that no rule matched"))
	j.OnLate = e.inspectLate
	return e
}
