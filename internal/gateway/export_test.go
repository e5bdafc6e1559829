package gateway

import (
	"context"

	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// ApplyAndPanic is WriteStack, as a fleet would, with a panic once the operation has opened.
func (g *Gateway) ApplyAndPanic(ctx context.Context, w StackWrite) (Answer, error) {
	r := g.stackRequest(w, w.applyDocument())
	r.target, r.Errand = panickingTarget{r.target}, converging
	return g.submit(ctx, r)
}

type panickingTarget struct{ target }

func (t panickingTarget) plan(ctx context.Context, key store.Key, prior *record.Record, earlier *ending) (plan, error) {
	p, err := t.target.plan(ctx, key, prior, earlier)
	return panickingPlan{p.(ownerPlan)}, err
}

type panickingPlan struct{ ownerPlan }

func (p panickingPlan) apply(ctx context.Context, op *journal.Operation) (journal.Outcome, error) {
	if err := op.Commit(ctx, journal.Change{After: p.planned.Owner.Locked(op.ID, store.Creating)}); err != nil {
		return journal.Outcome{}, err
	}
	panic("on purpose")
}
