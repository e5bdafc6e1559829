package gateway

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

const emptyParallel = 8

// Emptying asks for all in a namespace to be deleted.
type Emptying struct {
	Call
	Options
	Confirm string // must be the namespace's name, but for a dry run
	// Manager names the fleet that manages the namespace, or gives "".
	Manager func(context.Context, Call) (string, error)
}

func (e Emptying) check(ctx context.Context) error {
	for _, verb := range []auth.Verb{auth.Admin, auth.Write} {
		if !e.Caller.MayAll(verb, e.Namespace) {
			return problem.New(problem.Forbidden, "%s has no %s grant for every type in the namespace %s", e.Caller.Subject, verb, e.Namespace)
		}
	}
	if e.Confirm != e.Namespace && (!e.DryRun || e.Confirm != "") {
		return problem.New(problem.Malformed, "this deletes all in the namespace; to go ahead, send ?confirm=%s", e.Namespace)
	}
	if e.IfMatch != nil || e.IfNoneMatch != nil {
		return problem.New(problem.Malformed, "a namespace has no ETag, so this request takes no If-Match or If-None-Match")
	}
	fleet, err := e.Manager(ctx, e.Call)
	if err == nil && fleet != "" {
		return problem.New(problem.Forbidden, "the fleet %s manages this namespace, and would fill it again; take it out of the repository first", fleet)
	}
	return err
}

// Empty deletes every resource and stack of a namespace, each before those that it refers to. All are planned
// first, so what can be refused is refused before any is deleted. Only a dry run has a body, which is its plan.
func (g *Gateway) Empty(ctx context.Context, e Emptying) (answer Answer, err error) {
	e.Call = e.under(e.Options)
	if err := e.check(ctx); err != nil {
		return answer, err
	}
	deadline := time.Now().Add(min(e.Wait, e.Config.Wait))
	terms := bulkTerms{
		Errand: emptying, Requester: e.Caller.Identity, Parallel: emptyParallel, MaxFailures: math.MaxInt32,
		AllowDataLoss: e.AllowDataLoss, Forget: e.Forget,
	}
	if e.DryRun {
		err = g.observe(ctx, e.Call, ownerTimeout, func(ctx context.Context) (err error) {
			_, answer.Body, err = g.planEmptying(ctx, e.Call, terms)
			return err
		})
		return answer, err
	}
	kind := "delete"
	if e.Forget {
		kind = "forget"
	}
	answer.Operation, answer.Replayed, err = g.startBulk(ctx, bulkRequest{
		Call: e.Call, key: e.idempotency(e.Options, fingerprint(nil, "empty", e.frozen())), kind: kind, terms: terms,
		target: store.Key{Namespace: e.Namespace, Type: store.WholeNamespace, Name: e.Namespace},
		choose: func(ctx context.Context) ([]*item, error) {
			items, plan, err := g.planEmptying(ctx, e.Call, terms)
			if err != nil {
				return nil, err
			}
			return items, checkDataLoss(plan, e.AllowDataLoss)
		},
	})
	if err != nil {
		return answer, err
	}
	return g.awaitEmptying(ctx, answer, deadline)
}

func (g *Gateway) awaitEmptying(ctx context.Context, answer Answer, deadline time.Time) (Answer, error) {
	op, err := g.journal.Operation(ctx, answer.Operation)
	if err == nil {
		op, err = g.follow(ctx, op, deadline)
	}
	if err != nil {
		return answer, err
	}
	if op.Status == store.Running {
		answer.Pending = true
		return answer, nil
	}
	outcome, err := journal.OutcomeOf(op)
	if outcome.Problem != nil {
		return answer, outcome.Problem
	}
	return answer, err
}

// contents returns a namespace's resources and stacks in the order in which they can be deleted.
func (g *Gateway) contents(ctx context.Context, namespace string) (records []*record.Record, items []*item, err error) {
	var all []*record.Record
	for r, err := range g.journal.All(ctx, store.Filter{Namespace: namespace}) {
		if err != nil {
			return nil, nil, err
		}
		all = append(all, r.Brief())
	}
	for i, wave := range waves(all) {
		for _, r := range wave {
			records, items = append(records, r), append(items, &item{Key: r.Key, Wave: i})
		}
	}
	return records, items, nil
}

// planEmptying makes a dry run of each delete. It fails with the first that is refused.
func (g *Gateway) planEmptying(ctx context.Context, c Call, terms bulkTerms) ([]*item, *client.Plan, error) {
	records, items, err := g.contents(ctx, c.Namespace)
	if err != nil {
		return nil, nil, err
	}
	o := terms.options()
	o.DryRun = true
	plans := make([]client.Plan, len(records))
	err = g.sweeper.Each(ctx, len(records), previewsParallel, func(i int) error {
		address := c.as(records[i].Type) + "/" + records[i].Name
		answer, err := g.send(ctx, c, c.deletion(records[i], o))
		if err == nil {
			plans[i] = planOfDeletion(address, answer.Body)
			return nil
		}
		if now, lookErr := g.journal.ByUID(ctx, records[i].UID); now == nil {
			return lookErr
		}
		refusal := *Problem(err)
		refusal.Detail = "nothing was deleted, because of " + address + ": " + refusal.Detail
		return &refusal
	})
	whole := &client.Plan{Changes: []*client.Change{}, Hints: []string{}, Warnings: []string{}}
	for _, p := range plans {
		whole.Changes, whole.Warnings = append(whole.Changes, p.Changes...), append(whole.Warnings, p.Warnings...)
	}
	whole.Summary.Delete = len(whole.Changes)
	return items, whole, err
}

// planOfDeletion shows the dry run of one delete as a part of its namespace's.
func planOfDeletion(address string, preview any) (p client.Plan) {
	var warnings []string
	switch preview := preview.(type) {
	case *client.Resource:
		preview.Change.Address = address
		p.Changes, warnings = []*client.Change{preview.Change}, preview.Warnings
	case *client.Stack:
		p.Changes, warnings = preview.Plan.Changes, preview.Plan.Warnings
		for _, member := range p.Changes {
			member.Address = address + "/" + member.Address
		}
	}
	for _, warning := range warnings {
		p.Warnings = append(p.Warnings, address+": "+warning)
	}
	return p
}

func checkDataLoss(plan *client.Plan, allowed bool) error {
	var lost []string
	for _, change := range plan.Changes {
		if change.LosesData {
			lost = append(lost, change.Address)
		}
	}
	if lost == nil || allowed {
		return nil
	}
	refusal := dataWouldBeLost(lost)
	refusal.Plan = record.Marshal(plan)
	return refusal
}

func dataWouldBeLost(names []string) *problem.Problem {
	return problem.New(problem.DestroyNotAllowed, "the data in %s would be lost; to go ahead, send ?allow_data_loss=true", problem.Some(names))
}

// addLeftovers adds the records that were made after the others had been listed, and before the namespace closed.
func (b *bulk) addLeftovers(ctx context.Context) ([]*item, error) {
	_, items, err := b.gateway.contents(ctx, b.op.Target.Namespace)
	if err != nil || len(items) == 0 {
		return nil, err
	}
	return slices.Clone(items), b.add(ctx, items)
}

// withdrawAwaiting withdraws the namespace's writes that await approval, since they could fill it again. The
// deletes of an earlier try at emptying it stay.
func (b *bulk) withdrawAwaiting(ctx context.Context) error {
	filter := store.OperationFilter{Namespace: b.op.Target.Namespace, Status: store.Awaiting, Limit: 100}
	for {
		rows, err := b.gateway.journal.Operations(ctx, filter)
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			filter.Before = row.ID
			p, err := petitionOf(row)
			if err == nil && p.Errand != emptying {
				_, err = b.gateway.withdraw(ctx, row, problem.New(problem.Canceled, "the namespace has been emptied"))
			}
			if err != nil {
				return err
			}
		}
	}
}
