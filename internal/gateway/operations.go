package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// Operation returns an operation, after waiting for it to end. The deadline or a reload ends the wait.
func (g *Gateway) Operation(ctx context.Context, c Call, id string, deadline time.Time) (*client.Operation, error) {
	op, err := g.findOperation(ctx, c, id)
	if err != nil {
		return nil, err
	}
	if time.Now().Before(deadline) && op.Status == store.Running {
		if !g.polls.take(c.Caller.Subject, 1, int64(c.Config.Limits.Operations)) {
			return nil, problem.New(problem.Throttled, "this caller is waiting for %d operations already", c.Config.Limits.Operations)
		}
		defer g.polls.give(c.Caller.Subject, 1)
		if op, err = g.followUntil(ctx, c.InForce, op, deadline); err != nil {
			return nil, err
		}
	}
	return g.showOperation(ctx, c, op)
}

// findOperation gives the same answer for an operation that the caller may not see as for none.
func (g *Gateway) findOperation(ctx context.Context, c Call, id string) (*store.Operation, error) {
	if err := c.needAny(); err != nil {
		return nil, err
	}
	var op *store.Operation
	err := store.ErrNotFound
	if printable(id) {
		op, err = g.journal.Operation(ctx, id)
	}
	if errors.Is(err, store.ErrNotFound) || err == nil && (op.Target.Namespace != c.Namespace || !c.mayUse(auth.Read, op)) {
		return nil, problem.New(problem.NotFound, "there is no operation %.80q in the namespace %s", id, c.Namespace)
	} else if err != nil {
		return nil, err
	}
	return g.lapse(ctx, op)
}

// as is the API's name for the type of an operation's target.
func (s *Snapshot) as(stored string) string {
	if t := s.Catalog.Recorded(stored); t != nil {
		return t.As
	}
	return strings.TrimPrefix(strings.TrimPrefix(stored, catalog.BlueprintPrefix), "$")
}

// mayUse reports whether the caller has a verb on an operation's target. A stack or a namespace may
// hold any type, so that takes a grant for all of them, unless the operation is the caller's own.
func (c Call) mayUse(verb auth.Verb, op *store.Operation) bool {
	if op.Target.Type != record.StackType && op.Target.Type != store.WholeNamespace {
		return c.may(verb, c.as(op.Target.Type)) == nil
	}
	return c.Caller.MayAll(verb, c.Namespace) || op.Caller == c.Caller.Subject && verb != auth.Admin && c.Caller.MayAny(verb, c.Namespace)
}

// Cancel makes an operation on a stack or a blueprint start nothing new. Its running calls finish. One
// that awaits approval, on whatever, is withdrawn.
func (g *Gateway) Cancel(ctx context.Context, c Call, id string) (*client.Operation, error) {
	op, err := g.findOperation(ctx, c, id)
	if err != nil {
		return nil, err
	}
	if !c.mayUse(auth.Write, op) {
		return nil, problem.New(problem.Forbidden, "%s may not write this operation's target", c.Caller.Subject)
	}
	if op, err = g.withdraw(ctx, op, problem.New(problem.Canceled, "%s withdrew this write", c.Caller.Subject)); err != nil {
		return nil, err
	}
	if err := g.journal.Cancel(ctx, op.ID); err != nil {
		return nil, err
	}
	return g.showOperation(ctx, c, op)
}

// Trail picks operations. An empty field picks all.
type Trail struct {
	Target    string // a type, or type/name
	Status    string
	RequestID string
	Paging
}

// Operations returns a page of the audit trail, the newest first.
func (g *Gateway) Operations(ctx context.Context, c Call, t Trail) (none client.Page[*client.Operation], err error) {
	if err := c.needAny(); err != nil {
		return none, err
	}
	after, err := t.after(1)
	if err != nil {
		return none, err
	}
	typeName, name, _ := strings.Cut(t.Target, "/")
	filter := store.OperationFilter{
		Namespace: c.Namespace, Name: name, Status: store.Progress(t.Status), RequestID: t.RequestID, Before: after[0], Limit: t.Limit + 1,
	}
	if t.Target != "" || !c.Caller.MayAll(auth.Read, c.Namespace) {
		types, err := g.journal.OperationTypes(ctx, c.Namespace)
		if err != nil {
			return none, err
		}
		filter.Types = view.List(slices.DeleteFunc(types, func(stored string) bool {
			return !c.mayUse(auth.Read, &store.Operation{Target: store.Key{Type: stored}}) || t.Target != "" && c.as(stored) != typeName
		}))
	}
	operations, err := g.journal.Operations(ctx, filter)
	if err != nil {
		return none, err
	}
	return g.showOperations(ctx, c, operations, t.Limit)
}

// showOperations shows a page of operations, whose steps are only counted.
func (g *Gateway) showOperations(ctx context.Context, c Call, operations []*store.Operation, limit int) (client.Page[*client.Operation], error) {
	var ids []string
	for _, op := range operations {
		if op.Total > 0 {
			ids = append(ids, op.ID)
		}
	}
	counts, failure := g.journal.CountSteps(ctx, ids)
	shown := page(operations, limit, func(op *store.Operation) *client.Operation {
		shown, err := c.summarize(op, counts[op.ID])
		failure = cmp.Or(failure, err)
		return shown
	}, func(op *store.Operation) string { return op.ID })
	return shown, failure
}

// showOperation shows an operation with its steps.
func (g *Gateway) showOperation(ctx context.Context, c Call, op *store.Operation) (*client.Operation, error) {
	if op.Total == 0 {
		return c.summarize(op, nil)
	}
	steps, err := g.journal.Steps(ctx, op.ID)
	if err != nil {
		return nil, err
	}
	counts := map[store.Progress]int{}
	for _, step := range steps {
		counts[step.Status]++
	}
	shown, err := c.summarize(op, counts)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		shown.Progress.Steps = append(shown.Progress.Steps, showStep(c.Catalog, step))
	}
	return shown, nil
}

// summarize shows an operation, given how many steps of each status it has.
func (c Call) summarize(op *store.Operation, steps map[store.Progress]int) (*client.Operation, error) {
	outcome, err := journal.OutcomeOf(op)
	if err != nil {
		return nil, err
	}
	as := c.as(op.Target.Type)
	shown := &client.Operation{
		ID: op.ID, Kind: op.Kind, Target: strings.TrimSuffix(as+"/"+op.Target.Name, "/"), Caller: op.Caller, RequestID: op.RequestID,
		Status: string(op.Status), CreatedAt: op.CreatedAt,
	}
	if !op.FinishedAt.IsZero() {
		shown.FinishedAt = &op.FinishedAt
	}
	if p, err := petitionOf(op); err != nil {
		return nil, err
	} else if p != nil {
		c.describe(shown, p)
	}
	if outcome.Problem != nil {
		shown.Error = view.Problem(outcome.Problem, op.RequestID, c.Config.BasePath)
	}
	if c.mayUse(auth.Admin, op) {
		shown.ProviderText = outcome.ProviderText
	}
	shown.Progress.Done, shown.Progress.Failed = steps[store.Succeeded], steps[store.Unsuccessful]+steps[store.Undecided]
	shown.Progress.Total = max(op.Total, shown.Progress.Done+shown.Progress.Failed+steps[store.Pending]+steps[store.Running])
	return shown, nil
}

func showStep(types *catalog.Catalog, step store.Step) client.Step {
	shown := client.Step{Address: step.Address, Action: step.Action, Status: string(step.Status)}
	if late := journal.LateResult(step); late != nil && step.Record != "" {
		shown.LateID = late.ShownID(late.AnyTypeIn(types))
	}
	return shown
}
