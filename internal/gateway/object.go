package gateway

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// objectTarget is a write to one object.
type objectTarget struct {
	resource
	engine *engine.Engine
}

func (t objectTarget) plan(ctx context.Context, key store.Key, prior *record.Record, earlier *ending) (plan, error) {
	if err := t.checkPrior(key, prior, earlier); err != nil {
		return nil, err
	}
	if t.renews() {
		return planRenewal(t, prior, t.Body), nil
	}
	c, err := t.planChange(ctx, key, prior)
	if p, ok := errors.AsType[*problem.Problem](err); ok && p.Code == problem.OutcomeUnknown {
		p.Record = Path(key.Namespace, t.typ.as, key.Name) // the caller may never have heard a generated name
	}
	if err != nil {
		return nil, err
	}
	c.StartBy, _ = ctx.Deadline() // until it starts there is no operation to point the caller to
	return objectPlan{target: t, change: c}, nil
}

func (t objectTarget) planChange(ctx context.Context, key store.Key, prior *record.Record) (*engine.Change, error) {
	switch {
	case t.Forget:
		return engine.PlanForget(prior), nil
	case t.Method == Delete:
		return t.engine.PlanDelete(ctx, t.typ.Type, prior, false)
	}
	desired, err := t.desire(ctx, key, prior)
	if err != nil {
		return nil, err
	}
	return t.engine.Plan(ctx, prior, desired)
}

type objectPlan struct {
	target objectTarget
	change *engine.Change
}

func (p objectPlan) kind() string {
	switch c := p.change; {
	case c.Action == tofu.Delete:
	case c.Imports:
		return "import"
	case c.Action == tofu.Replace:
		return "replace"
	case c.Creates || c.Action == tofu.Create:
		return "create"
	}
	return ""
}

func (p objectPlan) idle() bool           { return p.change.Idle() }
func (p objectPlan) deeds() deeds         { return objectDeeds(p.change, p.target.Forget) }
func (p objectPlan) keepsRecords() bool   { return !p.change.Imports }
func (p objectPlan) lacksWriteOnly() bool { return remadeWithout(p.change) }
func (p objectPlan) digest() string       { return p.change.Digest() }
func (p objectPlan) holdsWriteOnly() bool { return p.target.holdsWriteOnly() }
func (p objectPlan) goal() *record.Record { return p.change.Goal }
func (p objectPlan) ttl() *doc.Node       { return p.target.ttl() }

func (p objectPlan) expire(at time.Time, by string) {
	c := p.change
	c.Goal.ExpiresAt, c.Goal.ExpiresBy = at, by
	if c.Imports { // which is what stays if the update after the import fails
		c.Prior.ExpiresAt, c.Prior.ExpiresBy = at, by
	}
}

func (p objectPlan) harm() (h engine.Harm) {
	if c := p.change; c.Replaces() || c.Action == tofu.Delete && c.Steps() > 0 {
		h.Add(c.Prior.Name, c, c.Goal != nil)
	}
	return h
}

func (p objectPlan) growth() (g engine.Growth) {
	if c := p.change; c.Adds() {
		g.Adds = map[string]int{c.Goal.Type: 1}
	} else if c.Goal == nil {
		g.Drops = map[string]int{c.Prior.Type: 1}
	}
	return g
}

func (p objectPlan) refuse() error {
	query := consentQuery("allow_replace", p.harm())
	if p.change.LosesData() {
		return p.change.Refusal("replacing it destroys the object, and its data would be lost. To do so, send " + query)
	}
	return p.change.Refusal("to destroy the object and make it anew, send " + query)
}

func (p objectPlan) preview(ctx context.Context, reveal bool) (any, error) {
	t, c := p.target, p.change
	if c.Goal == nil {
		if err := t.checkUnused(ctx, c.Prior); err != nil {
			return nil, err
		}
	}
	if err := t.engine.Check(ctx, c, nil); err != nil {
		return nil, err
	}
	shown := t.typ.show(cmp.Or(c.Goal, c.Prior), reveal, c.Warnings)
	shown.Change = view.Change(t.typ.Type, c, reveal)
	return shown, nil
}

func (p objectPlan) apply(ctx context.Context, op *journal.Operation) (journal.Outcome, error) {
	outcome, err := p.target.engine.Apply(ctx, op, p.change)
	return outcome, p.target.explainReferenced(ctx, p.change.Prior, err)
}
