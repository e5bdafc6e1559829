package gateway

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/retry"
	"github.com/tofugate/tofugate/store"
)

// seat is a write's place among its caller's running requests. The work keeps it past the answer.
type seat struct {
	deadline time.Time // for the answer
	users    atomic.Int32
	leave    func()
}

func (g *Gateway) seat(r request) (*seat, error) {
	leave, err := g.admit(r.Call)
	s := &seat{deadline: time.Now().Add(min(r.Wait, r.Config.Wait)), leave: leave}
	s.users.Store(1)
	return s, err
}

func (s *seat) release() {
	if s.users.Add(-1) == 0 {
		s.leave()
	}
}

// work is a plan being applied. Its result is set once done is closed.
type work struct {
	done    chan struct{}
	outcome journal.Outcome
	err     error
}

// run applies a plan apart from the request, which may be answered first. Only a shutdown ends its waits.
func (g *Gateway) run(ctx context.Context, seat *seat, op *journal.Operation, p plan) *work {
	trace.SpanFromContext(ctx).SetAttributes(operationLabel.String(op.ID))
	ctx, release := g.journal.UntilStop(context.WithoutCancel(ctx), 0)
	w := &work{done: make(chan struct{})}
	seat.users.Add(1)
	go func() {
		defer close(w.done)
		defer seat.release() // first, so that a caller who has its answer has its place back
		defer release()
		w.err = g.guard(ctx, op, func() (err error) {
			w.outcome, err = p.apply(ctx, op)
			return err
		})
		if failure := w.outcome.Problem; failure != nil {
			g.log.WarnContext(ctx, "operation failed", "operation", op.ID, "code", failure.Code, "error", failure)
		}
	}()
	return w
}

// guard runs an operation's work, and then leaves the operation. After a panic, recovery settles it.
func (g *Gateway) guard(ctx context.Context, op *journal.Operation, work func() error) error {
	defer op.Leave()
	err := problem.Catch(work)
	if errors.Is(err, problem.ErrPanic) && op.IsOpen() {
		g.log.ErrorContext(ctx, "an operation is left to recovery", "operation", op.ID, "error", err)
		return journal.ErrUnsettled
	}
	return err
}

// wait waits for the work as long as the request may. It cannot stop before there is an operation,
// and a locked record, to point the caller to.
func (g *Gateway) wait(ctx context.Context, r request, seat *seat, op *journal.Operation, w *work) (ending, error) {
	var timeout <-chan time.Time
	if !r.patient() {
		timeout = time.After(time.Until(seat.deadline))
	}
	select {
	case <-w.done:
	case <-timeout:
	case <-ctx.Done():
	}
	select {
	case <-w.done:
	case <-op.Opened():
	}
	if op.Current() == nil { // it needed no provider call, so it ends as it opens
		<-w.done
	}
	pending := ending{Outcome: journal.Outcome{Record: op.Current()}, target: op.Target, operation: op.ID, pending: true}
	select {
	case <-w.done:
	default:
		g.buffered.give(r.Caller.Subject, -r.Size) // the request's own share ends with it
		go func() {
			<-w.done
			g.buffered.give(r.Caller.Subject, r.Size)
		}()
		return pending, nil
	}
	switch {
	case !errors.Is(w.err, journal.ErrUnsettled):
		return ending{Outcome: w.outcome, target: op.Target, operation: op.ID}, w.err
	case errors.Is(w.err, store.ErrRejected):
		return ending{Outcome: op.Failure(w.err), target: op.Target, operation: op.ID}, nil
	case r.patient():
		seat.deadline = time.Now().Add(r.Config.Wait)
	}
	// Whoever has the operation now writes its outcome to the store.
	if stored, err := g.follow(ctx, op.Row(), seat.deadline); err == nil && stored.Status != store.Running {
		return endingOf(stored)
	}
	return pending, nil
}

var errRunning = errors.New("the operation is running")

// follow reads an operation from the store until it ends, or the deadline or a shutdown comes.
func (g *Gateway) follow(ctx context.Context, op *store.Operation, deadline time.Time) (*store.Operation, error) {
	return g.followUntil(ctx, context.Background(), op, deadline)
}

// followUntil is follow, whose wait also ends with another context.
func (g *Gateway) followUntil(ctx, until context.Context, op *store.Operation, deadline time.Time) (*store.Operation, error) {
	if op.Status != store.Running || !time.Now().Before(deadline) {
		return op, nil
	}
	waiting, release := g.journal.UntilStop(ctx, 0)
	defer release()
	waiting, cancel := context.WithDeadline(waiting, deadline)
	defer cancel()
	defer context.AfterFunc(until, cancel)()
	look := func() (err error) {
		if op, err = g.journal.Operation(ctx, op.ID); err == nil && op.Status == store.Running {
			return errRunning
		}
		return err
	}
	err := retry.While(waiting, errRunning, 200*time.Millisecond, look)
	if errors.Is(err, errRunning) {
		err = look() // the last pause was cut short
	}
	if errors.Is(err, errRunning) {
		return op, nil
	}
	return op, err
}
