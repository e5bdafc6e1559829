package gateway

import (
	"context"
	"errors"
	"slices"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// findRollout gives the same answer for one that the caller may not see as for none. To see it, or to
// cancel it, takes the grants that it would take to start it.
func (g *Gateway) findRollout(ctx context.Context, c Call, id string) (*store.Operation, []*item, error) {
	missing := problem.New(problem.NotFound, "there is no rollout %.80q", id)
	if !printable(id) {
		return nil, nil, missing
	}
	op, err := g.journal.Operation(ctx, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && op.Target.Type != record.RolloutType {
		return nil, nil, missing
	} else if err != nil {
		return nil, nil, err
	}
	items, err := g.itemsOf(ctx, id)
	foreign := func(it *item) bool { return !c.mayRollOut(it.Key.Namespace, op.Target.Name) }
	if !c.Caller.MaySomewhere(auth.Admin, op.Target.Name) || slices.ContainsFunc(items, foreign) {
		return nil, nil, missing
	}
	return op, items, err
}

// Rollout returns a rollout as it is now.
func (g *Gateway) Rollout(ctx context.Context, c Call, id string) (*client.Rollout, error) {
	op, items, err := g.findRollout(ctx, c, id)
	if err != nil {
		return nil, err
	}
	if err := g.followApprovals(ctx, items); err != nil {
		return nil, err
	}
	outcome, err := journal.OutcomeOf(op)
	shown := c.showItems(items, op.ID)
	shown.ID, shown.Type, shown.Caller = op.ID, op.Target.Name, op.Caller
	shown.Status, shown.CreatedAt = string(op.Status), op.CreatedAt
	if op.Status != store.Running {
		shown.FinishedAt = &op.FinishedAt
	}
	if p := outcome.Problem; p != nil && p.Code == problem.Canceled && op.Canceled {
		shown.Status = "canceled"
	} else if p != nil {
		shown.Error = view.Problem(p, op.RequestID, c.Config.BasePath)
	}
	return shown, err
}

// followApprovals gives each item that was left awaiting approval the status that its operation has by now.
func (g *Gateway) followApprovals(ctx context.Context, items []*item) error {
	for _, it := range items {
		if it.Status != itemAwaiting {
			continue
		}
		op, err := g.journal.Operation(ctx, it.Operation)
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		outcome, err := journal.OutcomeOf(op)
		if err != nil {
			return err
		}
		it.Status, it.Problem = string(op.Status), outcome.Problem
		if it.Problem != nil {
			it.Status = itemFailed
		}
	}
	return nil
}

// Rollouts returns a page of those that the caller may see, the newest first, less their items.
func (g *Gateway) Rollouts(ctx context.Context, c Call, p Paging) (none client.Page[*client.Rollout], err error) {
	after, err := p.after(1)
	if err != nil {
		return none, err
	}
	var seen []*client.Rollout
	filter := store.OperationFilter{Types: []string{record.RolloutType}, Before: after[0], Limit: p.Limit + 1}
	for more := true; more && len(seen) <= p.Limit; {
		operations, err := g.journal.Operations(ctx, filter)
		if err != nil {
			return none, err
		}
		for _, op := range operations {
			filter.Before = op.ID
			if shown, err := g.Rollout(ctx, c, op.ID); err == nil {
				shown.Items, seen = []client.RolloutItem{}, append(seen, shown)
			} else if !problem.Is(err, problem.NotFound) {
				return none, err
			}
		}
		more = len(operations) == filter.Limit
	}
	return page(seen, p.Limit, func(r *client.Rollout) *client.Rollout { return r }, func(r *client.Rollout) string { return r.ID }), nil
}

// CancelRollout makes a rollout start no more instances. Those that it has started finish.
func (g *Gateway) CancelRollout(ctx context.Context, c Call, id string) (*client.Rollout, error) {
	if _, _, err := g.findRollout(ctx, c, id); err != nil {
		return nil, err
	}
	if err := g.journal.Cancel(ctx, id); err != nil {
		return nil, err
	}
	return g.Rollout(ctx, c, id)
}

func (c Call) showItems(items []*item, requestID string) *client.Rollout {
	shown := &client.Rollout{Items: make([]client.RolloutItem, len(items))}
	counts := map[string]int{}
	for i, it := range items {
		counts[it.Status]++
		shown.Items[i] = client.RolloutItem{Namespace: it.Key.Namespace, Name: it.Key.Name, Status: it.Status, Operation: it.Operation}
		if it.Problem != nil {
			shown.Items[i].Error = view.Problem(it.Problem, requestID, c.Config.BasePath)
		}
	}
	shown.Counts = client.RolloutCounts{
		Total: len(items), Pending: counts[itemPending], Running: counts[itemRunning], Succeeded: counts[itemSucceeded],
		Failed: counts[itemFailed], Skipped: counts[itemSkipped], AwaitingApproval: counts[itemAwaiting],
	}
	return shown
}
