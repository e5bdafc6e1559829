package gateway

import (
	"context"
	"slices"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// instanceTarget is a write to an instance of a blueprint. The caller's grant on the blueprint covers its parts.
type instanceTarget struct {
	resource
	stacks stack.Stacks
}

func (t instanceTarget) plan(ctx context.Context, key store.Key, prior *record.Record, earlier *ending) (_ plan, err error) {
	if err := t.checkPrior(key, prior, earlier); err != nil {
		return nil, err
	}
	if t.renews() {
		return planRenewal(t, prior, t.Body), nil
	}
	p := instancePlan{target: t, ownerPlan: ownerPlan{stacks: t.stacks, forgets: t.Forget}}
	whole := stack.Request{Key: key, Owner: prior, Permit: stack.AllowAll}
	switch {
	case !t.Part.IsZero():
		p.planned, err = t.stacks.PlanForget(ctx, whole, t.Part)
	case t.Method == Delete:
		p.planned, err = t.stacks.PlanDestroy(ctx, whole, t.Forget)
	case t.Takeover != nil:
		p.planned, err = t.planTakeover(ctx, key, prior)
	case importKey(t.Body) != "":
		err = problem.Of(problem.ImportNotSupported, problem.Fault{Pointer: "/" + importKey(t.Body), Detail: "a blueprint has many objects, and no id"})
	default:
		var desired *engine.Desired
		if desired, err = t.desire(ctx, key, prior); err == nil {
			p.planned, err = t.stacks.PlanInstance(ctx, prior, desired)
		}
	}
	return p, err
}

type instancePlan struct {
	ownerPlan
	target instanceTarget
}

func (p instancePlan) kind() string {
	if p.planned.New && p.target.Takeover == nil {
		return "create"
	}
	return ""
}

func (p instancePlan) ttl() *doc.Node { return p.target.ttl() }
func (p instancePlan) holdsWriteOnly() bool {
	return p.target.holdsWriteOnly() || p.planned.WriteOnly && p.target.Body.Get("spec") != nil
}

func (p instancePlan) refuse() error {
	if h := p.harm(); h.Immutable != nil {
		refusal := problem.Of(problem.ReplaceRequired, h.Immutable...)
		if h.Destroyed != nil {
			refusal.Detail += "; " + h.String()
		}
		refusal.Detail += "; to go ahead, send " + consentQuery("allow_replace", h)
		return refusal
	}
	return problem.New(problem.ReplaceRequired, "%s; to go ahead, send %s", p.harm(), consentQuery("allow_replace", p.harm()))
}

func (p instancePlan) preview(ctx context.Context, reveal bool) (any, error) {
	t := p.target
	if p.planned.Goal == nil {
		if err := t.checkUnused(ctx, p.planned.Owner); err != nil {
			return nil, err
		}
	}
	shown := t.typ.show(p.planned.Preview(), reveal, slices.Concat(p.planned.Warnings, p.planned.Failing))
	shown.Change = view.InstanceChange(t.typ.Type, t.typ.as, p.planned, reveal)
	return shown, nil
}

func (p instancePlan) apply(ctx context.Context, op *journal.Operation) (journal.Outcome, error) {
	outcome, err := p.ownerPlan.apply(ctx, op)
	return outcome, p.target.explainReferenced(ctx, p.planned.Owner, err)
}
