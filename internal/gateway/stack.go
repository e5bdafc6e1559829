package gateway

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// stackTarget is one kind of write to a stack.
type stackTarget struct {
	StackWrite
	stacks stack.Stacks

	kind      string // in the audit trail
	mayCreate bool
	identity  func() string // tells the request from others of its kind with the same idempotency key
	planner   func(context.Context, stack.Stacks, stack.Request) (*stack.Plan, error)
}

// stackRequest makes a request of a write to a stack.
func (g *Gateway) stackRequest(w StackWrite, t stackTarget) request {
	t.StackWrite, t.stacks = w, g.stacks(w.Snapshot)
	return request{
		Call: w.Call, Options: w.Options, key: record.StackKey(w.Namespace, w.Name), kind: t.kind, target: t,
		consent: consent{objects: w.AllowDestroy, data: w.AllowDataLoss}, timeout: ownerTimeout, order: order{Stack: &w.StackOrder},
	}
}

func (t stackTarget) authorize() error { return t.needAll(auth.Write, nil) }

func (t stackTarget) fingerprint() string {
	return fingerprint(nil, t.kind, t.Name, t.frozen()) + t.identity()
}

func (t stackTarget) plan(ctx context.Context, key store.Key, owner *record.Record, earlier *ending) (plan, error) {
	if err := cmp.Or(t.checkFleet(), t.needAll(auth.Write, owner)); err != nil {
		return nil, err
	}
	switch {
	case owner == nil && !t.mayCreate:
		return nil, noSuchStack(key)
	case owner != nil && owner.Lock != "":
		return nil, problem.New(problem.Busy, "the operation %s is writing this stack", owner.Lock)
	}
	if err := t.checkPreconditions(owner, earlier != nil && owner != nil && owner.Revision == 0); err != nil {
		return nil, err
	}
	if t.Action == RenewStack {
		return planRenewal(t, owner, t.Body), t.needEach(auth.Write, owner.Notes.Types)
	}
	planned, err := t.planner(ctx, t.stacks, stack.Request{Key: key, Owner: owner, Permit: t.may})
	if err != nil {
		return nil, err
	}
	return ownerPlan{stacks: t.stacks, planned: planned, forgets: t.Forget}, t.needAll(auth.Write, planned.Goal)
}

// isFleetStack reports whether a stack's name is that of a fleet that may write in its namespace.
func (s *Snapshot) isFleetStack(namespace, name string) bool {
	return slices.ContainsFunc(s.Config.Fleets, func(f *config.Fleet) bool { return f.Name == name && f.Covers(namespace) })
}

// checkFleet keeps callers from writing a fleet's stack. An admin may still mend its records, and empty a
// namespace that the fleet has left.
func (t stackTarget) checkFleet() error {
	mends := t.kind != "apply" && t.kind != "delete" && t.Action != RenewStack
	if !t.isFleetStack(t.Namespace, t.Name) || t.Errand.traits().fleetStacks || mends && t.Caller.MayAll(auth.Admin, t.Namespace) {
		return nil
	}
	return problem.New(problem.Forbidden, "the stack %s belongs to the fleet of that name: change its repository. "+
		"An admin may import, move and forget its records", t.Name)
}

// show authorizes anew, for the sake of a replay.
func (t stackTarget) show(owner *record.Record, reveal bool, warnings []string) (any, error) {
	shown := view.Stack(owner, reveal)
	shown.Warnings = warnings
	return shown, t.needAll(auth.Write, owner)
}

func (stackTarget) explain(*problem.Problem, *record.Record) {}

// ownerPlan is the plan of a stack. That of an instance differs only in how it is told of.
type ownerPlan struct {
	stacks  stack.Stacks
	planned *stack.Plan
	forgets bool
}

func (p ownerPlan) kind() string { return "" }
func (p ownerPlan) idle() bool {
	return p.planned.Goal != nil && !p.planned.Edits && !p.planned.Changes()
}
func (p ownerPlan) harm() engine.Harm     { return p.planned.Harm() }
func (p ownerPlan) growth() engine.Growth { return p.planned.Growth() }
func (p ownerPlan) deeds() deeds          { return ownerDeeds(p.planned, p.forgets) }
func (p ownerPlan) digest() string        { return p.planned.Digest() }
func (p ownerPlan) holdsWriteOnly() bool  { return p.planned.WriteOnly }
func (p ownerPlan) goal() *record.Record  { return p.planned.Goal }
func (p ownerPlan) ttl() *doc.Node        { return p.planned.TTL() }

func (p ownerPlan) expire(at time.Time, by string) {
	p.planned.Goal.ExpiresAt, p.planned.Goal.ExpiresBy = at, by
}

func (p ownerPlan) keepsRecords() bool {
	return !slices.ContainsFunc(p.planned.Removals, func(r *stack.Removal) bool { return !r.Quiet() }) &&
		!slices.ContainsFunc(p.planned.Members, func(m *stack.Member) bool { return m.Change != nil && (m.Record == nil || m.Change.Imports) })
}

func (p ownerPlan) lacksWriteOnly() bool {
	return slices.ContainsFunc(p.planned.Members, func(m *stack.Member) bool {
		return remadeWithout(m.Change) || p.planned.WriteOnlyInputs && m.Change.Steps() > 0 && m.Change.Goal.WriteOnly
	})
}

func (p ownerPlan) refuse() error {
	refusal := problem.New(problem.DestroyNotAllowed, "%s; to go ahead, send %s", p.harm(), consentQuery("allow_destroy", p.harm()))
	refusal.Plan = record.Marshal(view.Plan(p.planned, false))
	return refusal
}

func (p ownerPlan) preview(_ context.Context, reveal bool) (any, error) {
	shown := view.Stack(p.planned.Preview(), reveal)
	shown.Plan = view.Plan(p.planned, reveal)
	return shown, nil
}

func (p ownerPlan) apply(ctx context.Context, op *journal.Operation) (journal.Outcome, error) {
	return p.stacks.Apply(ctx, op, p.planned)
}
