package gateway

import (
	"context"

	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// ApplyAndPanic is ApplyStack, in the background, with a panic once the operation has opened.
func (g *Gateway) ApplyAndPanic(ctx context.Context, w StackWrite, d Declaration) (Answer, error) {
	r := g.stackRequest(w, stackTarget{kind: "apply", mayCreate: true, planner: d.plan})
	r.target, r.background = panickingTarget{r.target}, true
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
