package gateway

import (
	"context"
	"time"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/view"
)

// isRenewal reports the body of a PATCH that holds only a ttl.
func isRenewal(body *doc.Node) bool {
	return body != nil && len(body.Fields) == 1 && body.Fields[0].Key == "ttl"
}

// renewal is the plan of such a PATCH, to a record of any kind. It changes the date and nothing else. So it calls
// no provider, and neither a backend that is down nor a new blueprint can keep a record from being renewed.
type renewal struct {
	prior, renewed *record.Record
	life           *doc.Node
	target         target
}

func planRenewal(t target, prior *record.Record, body *doc.Node) plan {
	return renewal{prior: prior, renewed: prior.Clone(), life: body.Get("ttl"), target: t}
}

func (renewal) kind() string           { return "renew" }
func (renewal) idle() bool             { return false }
func (renewal) harm() engine.Harm      { return engine.Harm{} }
func (renewal) growth() engine.Growth  { return engine.Growth{} }
func (renewal) deeds() deeds           { return nil }
func (renewal) keepsRecords() bool     { return true }
func (renewal) lacksWriteOnly() bool   { return false }
func (renewal) holdsWriteOnly() bool   { return false }
func (renewal) digest() string         { return "" }
func (renewal) refuse() error          { return nil }
func (p renewal) goal() *record.Record { return p.renewed }
func (p renewal) ttl() *doc.Node       { return p.life }

func (p renewal) expire(at time.Time, by string) { p.renewed.ExpiresAt, p.renewed.ExpiresBy = at, by }

func (p renewal) preview(_ context.Context, reveal bool) (any, error) {
	shown, err := p.target.show(p.renewed, reveal, []string{})
	view.AddEmptyPlan(shown, "only the date at which it expires changes")
	return shown, err
}

func (p renewal) apply(ctx context.Context, op *journal.Operation) (journal.Outcome, error) {
	outcome := journal.Outcome{Record: p.renewed.Brief()}
	return outcome, op.Finish(ctx, outcome, journal.Change{Before: p.prior, After: p.renewed})
}
