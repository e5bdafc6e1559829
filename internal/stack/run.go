package stack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

const (
	cancelInterval = 100 * time.Millisecond
	rollbackGrace  = 10 * time.Second // for a rollback to go on after a shutdown has begun
)

// runner carries a plan out. It works on copies of the members, which it brings up to date as it goes.
type runner struct {
	plan    *Plan
	op      *journal.Operation
	journal *journal.Journal
	driver  driver
	members members
	open    *opener // nil if no document is applied
	results results
	outputs *doc.Node // once every task has succeeded
	failing []string  // as in Plan

	rollback bool                    // it takes a failed create back, which cannot be cancelled
	halt     context.CancelCauseFunc // ends the tasks' context, so that nothing new starts
}

func (s Stacks) newRunner(op *journal.Operation, p *Plan) *runner {
	r := &runner{plan: p, op: op, journal: s.Journal, driver: s.newDriver(p), members: members{}}
	for _, planned := range p.declared {
		m := new(*planned)
		m.dependencies = nil
		for _, d := range planned.dependencies {
			m.dependencies = append(m.dependencies, r.members[d.Node.Address])
		}
		r.members[m.Node.Address] = m
	}
	return r
}

// Apply carries a plan out. Each member's result is committed as it arrives, and a failure holds up
// only what depends on it. Its error means what that of engine.Apply does.
func (s Stacks) Apply(ctx context.Context, op *journal.Operation, p *Plan) (journal.Outcome, error) {
	ctx = context.WithoutCancel(ctx)
	lock := p.lock(op.ID)
	op.Expect(p.steps())
	if err := op.Commit(ctx, append([]journal.Change{lock}, p.opening...)...); err != nil {
		return journal.Outcome{}, err
	}
	r := s.newRunner(op, p)
	failure, err := r.run(ctx)
	if err != nil {
		return journal.Outcome{}, err
	}
	held := lock.After
	if failure != nil {
		return s.fail(ctx, op, held, r.unfinished(held), *failure)
	}
	owner, warnings := r.finished(), append(r.driver.report.allWarnings(), r.failing...)
	outcome := journal.Outcome{Record: owner.Brief(), Created: p.New || neverWhole(p.Owner), Warnings: warnings}
	return outcome, op.Finish(ctx, outcome, journal.Change{Before: held, After: owner})
}

// lock is the change that gives an operation the owner.
func (p *Plan) lock(operation string) journal.Change {
	if p.Goal == nil {
		return journal.Change{Before: p.Owner, After: p.Owner.Locked(operation, store.Deleting), Unreferenced: true}
	}
	held := p.Owner.Locked(operation, store.Updating).Holding(p.Goal)
	held.Notes.Types = record.Union(held.Notes.Types, p.Goal.Notes.Types) // a reader may see members of these from now on
	if !p.New {
		return journal.Change{Before: p.Owner, After: held, Targets: p.targets}
	}
	held.Status, held.As, held.Spec = store.Creating, p.Goal.As, p.Goal.Spec
	held.Labels, held.Refs = p.Goal.Labels, p.Goal.Refs
	held.Region, held.Defaults = p.Goal.Region, p.Goal.Defaults
	held.ExpiresAt, held.ExpiresBy = p.Goal.ExpiresAt, p.Goal.ExpiresBy
	return journal.Change{After: held, Targets: p.targets}
}

// run executes the tasks, and returns how they failed if any did. Its error is journal.ErrUnsettled.
func (r *runner) run(ctx context.Context) (*journal.Outcome, error) {
	ctx, r.halt = context.WithCancelCause(ctx)
	defer r.halt(nil)
	go r.watch(ctx)
	if r.plan.graph != nil {
		r.open = r.driver.newOpener(ctx, r.plan.graph, r.members, true)
		defer r.open.close()
	}
	r.results = execute(ctx, r.plan.tasks, func(t *task) error { return r.work(ctx, t) }, func(err error) bool {
		return unsettled(err) || ctx.Err() != nil
	})
	for _, err := range r.results {
		if unsettled(err) {
			return nil, fmt.Errorf("%w: %w", journal.ErrUnsettled, err)
		}
	}
	failure := r.failure(context.Cause(ctx))
	if failure != nil || r.open == nil {
		return failure, nil
	}
	// While the context lasts, since an output may call a provider's function.
	outputs, err := r.open.outputs()
	if err != nil {
		return new(r.op.Failure(err)), nil
	}
	r.outputs, r.failing = outputs, r.open.failingChecks()
	return nil, nil
}

// unsettled reports a task that found the operation to be no longer this replica's to end.
func unsettled(err error) bool {
	return errors.Is(err, journal.ErrUnsettled) || errors.Is(err, store.ErrFenced)
}

var errShutdown = problem.New(problem.Interrupted, "the gateway stopped before the apply was through")

// watch halts the run on behalf of the tasks that are waiting, or reading.
func (r *runner) watch(ctx context.Context) {
	var grace time.Duration
	if r.rollback {
		grace = rollbackGrace
	}
	stopping, release := r.journal.UntilStop(ctx, grace)
	defer release()
	for {
		select {
		case <-stopping.Done():
			r.halt(errShutdown)
			return
		case <-time.After(cancelInterval):
			r.halted(ctx)
		}
	}
}

// halted halts the run at a shutdown, or if its operation is cancelled.
func (r *runner) halted(ctx context.Context) bool {
	switch {
	case r.rollback:
	case r.journal.Stopped():
		r.halt(errShutdown)
	case r.op.Canceled():
		r.halt(problem.New(problem.Canceled, "the operation was cancelled"))
	}
	return ctx.Err() != nil
}

// failure sums up the tasks that failed, or that a halt kept from starting. It is nil if there are none.
func (r *runner) failure(halt error) *journal.Outcome {
	var failures []error
	left := 0
	for _, t := range r.plan.tasks {
		if err, ran := r.results[t]; !ran || errors.Is(err, errNotStarted) {
			left++
		} else if err != nil {
			failures = append(failures, err)
		}
	}
	var outcome journal.Outcome
	switch {
	case len(failures) > 0:
		outcome = r.sumUp(failures)
	case left == 0:
		return nil
	default:
		outcome = r.op.Failure(halt)
	}
	if left == 1 {
		outcome.Problem.Detail += " (1 more step was not started)"
	} else if left > 1 {
		outcome.Problem.Detail += fmt.Sprintf(" (%d more steps were not started)", left)
	}
	return &outcome
}

// sumUp answers with the first failure that a retry would not cure, and lists them all.
func (r *runner) sumUp(failures []error) journal.Outcome {
	first := max(0, slices.IndexFunc(failures, func(err error) bool { return !journal.Problem(err).Retryable }))
	outcome := r.op.Failure(failures[first])
	p := outcome.Problem
	p.Faults = nil
	for _, err := range failures[:min(len(failures), maxFaults)] {
		each := journal.Problem(err)
		p.Faults = append(p.Faults, each.Faults...)
		if len(each.Faults) == 0 {
			p.Faults = append(p.Faults, problem.Fault{Detail: each.Detail})
		}
		outcome.Interrupted = outcome.Interrupted || errors.Is(err, errInterrupted) || each.Code == problem.Timeout
	}
	if len(failures) > 1 {
		p.Detail += fmt.Sprintf("; and %d more failed", len(failures)-1)
	}
	return outcome
}

// finished is the owner after an apply whose tasks have all succeeded, or nil if it ends.
func (r *runner) finished() *record.Record {
	p, owner := r.plan, r.plan.Goal.Clone()
	if owner == nil {
		return nil
	}
	if !p.mends() {
		owner = owner.Drifting("", time.Time{})
		owner.State, owner.ObservedAt = storeTree(r.outputs), journal.Now()
		owner.Notes.Summary = p.count(r.results.succeeded)
	}
	owner.Notes.Types = p.remaining
	if p.revises() {
		owner = owner.Written(r.op.ID, journal.Now())
		owner.Revision++
	}
	return owner
}

// unfinished is the owner after an apply that did not finish: it has the new document, and the old outputs.
func (r *runner) unfinished(held *record.Record) *record.Record {
	p, owner := r.plan, held.Clone()
	if p.mends() {
		owner.Status = p.Owner.Status
		return owner
	}
	if p.Goal != nil && !r.driver.report.private {
		owner.Notes.Document, owner.Spec = p.Goal.Notes.Document, p.Goal.Spec
	}
	owner.Status, owner.Notes.Summary = store.Failed, p.count(r.results.succeeded)
	return owner
}
