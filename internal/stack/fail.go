package stack

import (
	"context"
	"fmt"

	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// Recover ends an operation on an owner that its replica left running. It settles the members in
// flight and frees the owner. The next apply carries on from there.
func (s Stacks) Recover(ctx context.Context, op *journal.Operation) error {
	held, err := s.Journal.Get(ctx, op.Target)
	if err != nil {
		return err
	}
	if held == nil || held.Lock != op.ID {
		return fmt.Errorf("the operation %s does not hold the lock that it was opened with", op.ID)
	}
	outcome := op.Failure(problem.New(problem.Interrupted, "the gateway stopped in the middle of the apply"))
	outcome.Interrupted = true
	left := held.Clone()
	left.Status = store.Failed
	_, err = s.fail(ctx, op, held, left, outcome)
	return err
}

// fail ends an operation that did not finish, and leaves the owner as given. One that was never whole
// is taken back first.
func (s Stacks) fail(ctx context.Context, op *journal.Operation, held, left *record.Record, outcome journal.Outcome) (journal.Outcome, error) {
	// A step whose outcome the store refused has left its record locked.
	if err := s.Engine.Settle(ctx, op); err != nil {
		return journal.Outcome{}, journal.ErrUnsettled
	}
	left = left.Written(op.ID, journal.Now())
	if neverWhole(held) && held.Status != store.Deleting {
		remains, err := s.rollBack(ctx, op, held)
		switch {
		case err != nil:
			return journal.Outcome{}, journal.ErrUnsettled
		case len(remains) == 0:
			left = nil
			outcome.Problem.Detail += "; all that had been made was destroyed again"
		default:
			outcome.Problem.Detail += "; " + problem.Some(remains) + " could not be destroyed again, so the record is failed"
		}
	}
	outcome.Record = left.Brief()
	return outcome, op.Finish(ctx, outcome, journal.Change{Before: held, After: left})
}

// rollBack destroys what a failed create has made, and lets go of what it imported. It returns the
// addresses of the members that remain.
func (s Stacks) rollBack(ctx context.Context, op *journal.Operation, held *record.Record) (remains []string, err error) {
	p, err := s.load(ctx, Request{Key: held.Key, Owner: held, Permit: AllowAll})
	if err != nil {
		return nil, err
	}
	p.removeAll(false)
	if err := order(p.plan); err != nil {
		return nil, err
	}
	r := s.newRunner(op, p.plan)
	r.rollback = true
	if _, err := r.run(ctx); err != nil {
		return nil, err
	}
	var heldUp []string
	for _, removal := range p.plan.Removals {
		// An imported member that is held up is not ours to destroy, and what holds it up is named.
		switch _, ran := r.results[removal.task]; {
		case r.results.succeeded(removal.task):
		case removal.forget && !ran:
			heldUp = append(heldUp, removal.Record.Address)
		default:
			remains = append(remains, removal.Record.Address)
		}
	}
	if remains == nil {
		remains = heldUp // by a shutdown
	}
	return remains, s.Engine.Settle(ctx, op)
}
