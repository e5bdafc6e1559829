package engine

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// Apply makes a planned change. The context ends only what comes before the first call that changes
// something: a cancelled apply returns no state, though the object exists.
//
// An error means that nothing was changed or journaled, unless it is journal.ErrUnsettled. After
// store.ErrStale the change can be planned again. A failure past the intent is in the outcome.
func (e *Engine) Apply(ctx context.Context, op *journal.Operation, c *Change) (journal.Outcome, error) {
	if c.Steps() == 0 {
		return commitOnly(ctx, op, c)
	}
	w := &write{engine: e, op: op, change: c}
	defer w.release()
	// A write that must wait for others holds no process meanwhile, nor one of the namespace's slots.
	if c.serializeKey() == "" {
		if err := w.borrow(ctx, c.StartBy); err != nil {
			return journal.Outcome{}, problem.Ended(ctx, err)
		}
	}
	s, err := w.commitIntent(ctx)
	if err != nil {
		return journal.Outcome{}, err
	}
	if err := w.prepare(ctx, s); err != nil {
		return op.End(ctx, s.Step, s.Undone(problem.Ended(ctx, err)))
	}
	ctx = context.WithoutCancel(ctx)
	for ; ; s = s.next {
		result := w.call(ctx, s)
		result.Warnings = record.Union(w.from.warnings, w.to.warnings)
		if outcome, err := op.End(ctx, s.Step, result); err != nil || result.Next == nil {
			return outcome, err
		}
	}
}

// commitOnly makes a change that needs no provider call.
func commitOnly(ctx context.Context, op *journal.Operation, c *Change) (journal.Outcome, error) {
	outcome := journal.Outcome{Record: c.Goal.Clone(), Created: c.Creates, Warnings: c.Warnings}
	var changes []journal.Change
	if c.Idle() {
		outcome.Record = c.stored
	} else {
		if c.Goal != nil && (c.stored == nil || c.Goal.Revision != c.stored.Revision) {
			outcome.Record.Operation = op.ID
		}
		changes = append(changes, c.guarded(outcome.Record))
	}
	var err error
	if op.OnObject() {
		err = op.Finish(ctx, outcome, changes...)
	} else if len(changes) > 0 {
		err = op.Commit(ctx, changes...)
	}
	return outcome, c.refusal(err)
}

// sameRecord reports whether storing a would change b in nothing but the time it was last seen.
func sameRecord(a, b *record.Record) bool {
	return a.Revision == b.Revision && a.Status == b.Status && a.Address == b.Address &&
		a.ExpiresAt.Equal(b.ExpiresAt) && a.Drift == b.Drift &&
		slices.Equal(a.Claims, b.Claims) && slices.Equal(a.Edges, b.Edges) &&
		bytes.Equal(a.Encode().Payload, b.Encode().Payload)
}

// write is one run of Apply.
type write struct {
	engine *Engine
	op     *journal.Operation
	change *Change

	from, to   *session // the same, unless the object moves to another region
	kept       *session // in use by a call that passed its timeout
	leaveQueue func()
}

func (w *write) borrow(ctx context.Context, deadline time.Time) (err error) {
	if !deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	c, e := w.change, w.engine
	if w.to, err = e.open(ctx, c.to, e.pool.Borrow); err != nil {
		return err
	}
	w.from = w.to
	if c.destroy != nil && c.from != c.to {
		if w.from, err = e.open(ctx, c.from, e.pool.Borrow); err != nil {
			return err
		}
	}
	for _, s := range []*session{w.from, w.to} {
		s.secret, s.warnings = c.secret(), slices.Clone(c.Warnings)
		s.see(c.Before, c.After)
		if c.resolved != nil {
			s.see(c.resolved.Config)
		}
	}
	return nil
}

func (w *write) release() {
	for _, s := range []*session{w.from, w.to} {
		if s != nil && s != w.kept {
			s.loan.Release()
		}
	}
	if w.leaveQueue != nil {
		w.leaveQueue()
	}
}

// commitIntent puts the operation, its first step and the locked record, with its claims and edges,
// in the store. Where there is nothing to prepare, that step is already marked as running.
func (w *write) commitIntent(ctx context.Context) (*step, error) {
	c := w.change
	w.op.Expect(c.Steps())
	s, err := firstStep(w.op, c)
	if err != nil {
		return nil, err
	}
	if c.serializeKey() == "" && c.vacant == "" {
		s.Status = store.Running
	}
	held := s.Lock(c.lockStatus()).Holding(c.Goal)
	return s, c.refusal(w.op.Intend(ctx, s.Step, c.guarded(held)))
}

// prepare does what must wait for the claims, and come before the first call.
func (w *write) prepare(ctx context.Context, s *step) error {
	c := w.change
	timeout := c.to.typ.Provider.Timeout
	if c.serializeKey() != "" {
		if err := w.awaitTurn(ctx, s, timeout); err != nil {
			return err
		}
		if err := w.borrow(ctx, time.Now().Add(max(timeout, settleTimeout))); err != nil {
			return err
		}
	}
	if c.vacant == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return w.engine.pool.RetryYoung(ctx, func() error { return c.checkVacant(ctx, w.to) })
}

// maxOwnTimeout bounds what a resource's own timeouts add to the config's, since a caller can set them.
const maxOwnTimeout = 24 * time.Hour

// call makes a step's provider call, and finds out what came of it.
func (w *write) call(ctx context.Context, s *step) journal.Result {
	s.session = w.to
	if s.plan == w.change.destroy {
		s.session = w.from
	}
	if err := w.op.Start(ctx, s.Step); err != nil {
		return s.Undone(err)
	}
	answers := make(chan answer, 1)
	go func() { answers <- s.send(ctx) }()

	t := s.session.typ
	limit := t.Provider.Timeout + min(s.plan.Timeout(), maxOwnTimeout)
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case a := <-answers:
		result, doubt := s.verify(ctx, a)
		if doubt != nil {
			return w.engine.settle(ctx, t, s.Step, doubt)
		}
		return result
	case <-timer.C:
		w.awaitLate(ctx, s, answers)
		return w.engine.settle(ctx, t, s.Step, problem.New(problem.Timeout, "the provider did not finish within %s", limit))
	}
}

// awaitLate keeps listening for the answer to a call that has passed its timeout. After the config's
// timeout again, the provider is asked to stop the call, and may then tell what it had made.
func (w *write) awaitLate(ctx context.Context, s *step, answers <-chan answer) {
	w.kept = s.session
	late := *s // a copy, since the write goes on to settle the step
	late.Step, late.session = new(*s.Step), new(*s.session)
	late.session.values, late.session.warnings = slices.Clone(s.session.values), slices.Clone(s.session.warnings)
	w.engine.journal.Go(ctx, func(ctx context.Context) {
		loan := late.session.loan
		defer loan.Release()
		over := make(chan struct{})
		abandon := time.AfterFunc(late.session.typ.Provider.Timeout, func() { loan.Abandon(over) })
		a := <-answers
		close(over)
		a.stopped = !abandon.Stop()
		if result, doubt := late.verify(ctx, a); doubt == nil {
			result.Interrupted = a.stopped && result.Err != nil
			result.Warnings = late.session.warnings
			late.op.EndLate(ctx, late.Step, result)
		}
	})
}
