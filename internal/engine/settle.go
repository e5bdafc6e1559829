package engine

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// settleTimeout bounds the reads that settle a step, since the record stays locked meanwhile.
const settleTimeout = 30 * time.Second

// Settle frees every record that the operation has locked with a step. It only reads from providers:
// a retry finishes the work. An operation on an object ends with that.
func (e *Engine) Settle(ctx context.Context, op *journal.Operation) error {
	steps, err := op.OpenSteps(ctx)
	var settling errgroup.Group
	for _, s := range steps {
		settling.Go(func() error { return problem.Catch(func() error { return e.settleOpen(ctx, op, s) }) })
	}
	return errors.Join(err, settling.Wait())
}

func (e *Engine) settleOpen(ctx context.Context, op *journal.Operation, s *journal.Step) error {
	cause := problem.New(problem.Interrupted, "the gateway stopped in the middle of the write")
	r := s.Undone(cause)
	r.Interrupted = true
	if s.Status == store.Running {
		r = e.settle(ctx, s.Held.AnyTypeIn(e.catalog()), s, cause)
	}
	e.log.WarnContext(ctx, "settled an interrupted step", "operation", op.ID, "namespace", s.Held.Namespace,
		"type", s.Held.Type, "name", s.Held.Name, "action", s.Action, "result", r.Progress)
	_, err := op.End(ctx, s, r)
	return err
}

// settle finds out, by reading alone, what came of a call whose answer is lost or in doubt. When it
// cannot, it still comes to a result, so that the lock is freed.
func (e *Engine) settle(ctx context.Context, t *catalog.Type, s *journal.Step, cause error) journal.Result {
	var r journal.Result
	var look func(context.Context, *session, *journal.Step, *journal.Result) error
	switch {
	case s.Action != string(tofu.Create):
		r, look = s.Failed(s.Between(), cause), lookAtObject
	case s.ImportID != "":
		r, look = s.Lost(cause), lookForObject
	default:
		r = s.Lost(cause)
	}
	if look != nil {
		err := e.readUrgently(ctx, t, r.Record, func(ctx context.Context, session *session) error { return look(ctx, session, s, &r) })
		if err != nil {
			e.log.WarnContext(ctx, "cannot see what an interrupted call did", "operation", s.Operation, "error", err)
		}
	}
	if r.Progress == store.Succeeded && s.Midway && s.Problem == nil {
		r.Err = problem.New(problem.Interrupted, "the old object was destroyed, but the new one is not made yet; a retry makes it").Because(cause)
	}
	r.Interrupted = r.Err != nil && s.Problem == nil
	return r
}

// lookForObject settles a create.
func lookForObject(ctx context.Context, session *session, s *journal.Step, r *journal.Result) error {
	object, ours, err := session.recognize(ctx, &s.Attempt)
	if err != nil || !ours {
		return err
	}
	made, err := session.seen(s.Goal, object)
	if err == nil {
		*r = s.Done(made)
	}
	return err
}

// lookAtObject settles an update or a delete.
func lookAtObject(ctx context.Context, session *session, s *journal.Step, r *journal.Result) error {
	now, object, err := session.refresh(ctx, r.Record)
	if err != nil {
		return err
	}
	if s.Action == string(tofu.Delete) {
		r.Record = now
		if !object.Exists() {
			*r = s.Done(s.Goal)
		}
		return nil
	}
	if !object.Exists() && s.ImportID != "" && s.ImportID != s.Undo.ImportID {
		// The update was to rename the object, and may have done so.
		if object, err = session.find(ctx, rules.Import, s.ImportID); err != nil {
			return err
		}
		if object.Exists() {
			if now, err = session.seen(r.Record, object); err != nil {
				return err
			}
			now.ImportID = s.ImportID
		}
	}
	r.Record = now
	planned, ok := session.planned(&s.Attempt)
	// No read shows whether a write-only value arrived.
	if !ok || !object.Exists() || s.Goal.WriteOnly || len(tofu.Differences(planned, object.Value)) > 0 {
		return nil
	}
	updated, err := session.seen(s.Goal, object)
	if err == nil {
		*r = s.Done(updated)
	}
	return err
}
