package stack

import (
	"context"
	"errors"
	"slices"

	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

var (
	errNotStarted  = errors.New("the operation was stopped first")
	errInterrupted = errors.New("a retry finishes the work")
)

// work does one task. Its error says which member it concerns.
func (r *runner) work(ctx context.Context, t *task) (err error) {
	var m *Member
	if t.member != nil {
		m = r.members[t.member.Node.Address]
	}
	switch {
	case m == nil:
		err = r.remove(ctx, *t.removal)
	case t == m.drop:
		err = r.dropReplaced(ctx, m)
	default:
		err = r.makeVerified(ctx, m)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil && errors.Is(err, context.Canceled) && !unsettled(err):
		return errNotStarted // the halt has ended a wait, or a call that changes nothing
	case m == nil:
		return errors.Join(r.driver.report.about(t.removal.Record.Address, err), err)
	}
	return r.driver.report.blame(m, err)
}

// apply has the engine make one change, and returns the record that it leaves, even if it fails.
func (r *runner) apply(ctx context.Context, address string, c *engine.Change) (*record.Record, error) {
	if c.Steps() > 0 && r.halted(ctx) {
		return nil, ctx.Err()
	}
	outcome, err := r.driver.engine.Apply(ctx, r.op, c)
	r.driver.report.warn(address, outcome.Warnings...)
	switch {
	case err != nil || outcome.Problem == nil:
		return outcome.Record, err
	case outcome.Interrupted:
		return outcome.Record, errors.Join(outcome.Problem, errInterrupted)
	}
	return outcome.Record, outcome.Problem
}

// makeVerified is make, between the member's conditions.
func (r *runner) makeVerified(ctx context.Context, m *Member) error {
	if m.Node.Native == nil {
		return r.make(ctx, m)
	}
	if err := r.open.verify(m, m.Node.Native.Precondition); err != nil {
		return err
	}
	if err := r.make(ctx, m); err != nil {
		return err
	}
	return r.open.verify(m, m.Node.Native.Postcondition)
}

// make writes a member, now that all that it reads has been written.
func (r *runner) make(ctx context.Context, m *Member) (err error) {
	if m.Deferred {
		if err := m.evaluate(r.open, m.Record); err != nil {
			return err
		}
		if m.Result, err = r.driver.read(ctx, m); err != nil {
			return err
		}
	}
	switch {
	case m.Change == nil:
		return r.restate(ctx, m)
	case m.Deposes:
		return r.replaceFirst(ctx, m)
	}
	c, err := r.finalChange(ctx, m, m.Record)
	if err == nil {
		m.Result, err = r.write(ctx, m, *c)
	}
	return err
}

// declaredBy is a record with what it keeps of its member's declaration: the notes, and the edges to
// the records that it reads.
func declaredBy(m *Member, r *record.Record, imported bool) *record.Record {
	r = r.Clone()
	r.Notes = record.Notes{Data: m.Type.Data, OfModule: m.Node.Native != nil, PreventDestroy: m.Node.Lifecycle.PreventDestroy, Imported: imported}
	r.Edges = nil
	for _, d := range m.dependencies {
		r.Edges = append(r.Edges, d.Result.UID)
	}
	slices.Sort(r.Edges)
	return r
}

func (r *runner) write(ctx context.Context, m *Member, c engine.Change) (*record.Record, error) {
	keepsObject := c.Action != tofu.Create && c.Action != tofu.Replace
	c.Goal = declaredBy(m, c.Goal, keepsObject && (c.Imports || m.Record.Notes.Imported))
	if c.Imports {
		c.Prior = c.Prior.Clone()
		c.Prior.Notes = record.Notes{Imported: true, OfModule: c.Goal.Notes.OfModule}
	}
	c.Touch = r.touches()
	return r.apply(ctx, m.Address, &c)
}

// touches reports whether the time at which an object was seen is worth a commit.
func (r *runner) touches() bool { return r.plan.request.refresh() > 0 }

// restate stores the result of a member that needs no provider call, if anything in it has changed.
func (r *runner) restate(ctx context.Context, m *Member) error {
	old := m.Record
	m.Result = declaredBy(m, m.Result, old != nil && old.Notes.Imported)
	switch now := m.Result; {
	case old == nil || old.Revision != now.Revision:
		now.Operation = r.op.ID
	case !m.skipped && r.touches():
	case old.Notes.OfModule != now.Notes.OfModule:
	case slices.Equal(old.Edges, now.Edges) && old.Notes.PreventDestroy == now.Notes.PreventDestroy && slices.Equal(old.Secret, now.Secret):
		return nil
	}
	return r.op.Commit(ctx, journal.Change{Before: old, After: m.Result})
}

// finalChange is the planned change if that still holds, and otherwise the member planned again.
// That may do less than the plan showed, but never more.
func (r *runner) finalChange(ctx context.Context, m *Member, prior *record.Record) (*engine.Change, error) {
	if m.Action() == tofu.None && m.known() {
		return m.Change, nil
	}
	if planned := m.spec; len(m.Node.DependsOn) > 0 || m.Node.Native != nil { // a module may read the clock
		if err := m.evaluate(r.open, prior); err != nil {
			return nil, err
		}
		if m.drop == nil && planned.Value.IsWhollyKnown() && planned.Value.RawEquals(m.spec.Value) {
			return m.Change, nil
		}
	} else if m.drop == nil {
		return m.Change, nil
	}
	if m.drop != nil {
		m.Written.ImportID, m.Written.ImportUnknown = "", false // a finished $import does nothing
	}
	c, err := r.driver.planChange(ctx, m, prior)
	if err != nil {
		return nil, err
	}
	if c.Action != m.Action() && c.Action != tofu.None && m.Action() != tofu.Replace {
		return nil, problem.New(problem.StalePlan, "the plan showed the action %s, but with every value known it is %s", m.Action(), c.Action)
	}
	return c, nil
}

// replaceFirst sets the old object aside, and makes the new one. If that leaves nothing, the old one
// is the member again.
func (r *runner) replaceFirst(ctx context.Context, m *Member) error {
	c, err := r.finalChange(ctx, m, nil)
	if err != nil {
		return err
	}
	old, deposed := m.Record, m.Record.SetAside()
	if err := r.op.Commit(ctx, journal.Change{Before: old, After: deposed}); err != nil {
		return err
	}
	m.Record = deposed
	m.Result, err = r.write(ctx, m, *c)
	if err != nil && m.Result == nil && !errors.Is(err, journal.ErrUnsettled) {
		// If this fails too, the next plan takes the deposed record for the member.
		_ = r.op.Commit(ctx, journal.Change{Before: deposed, After: old.Clone()})
	}
	return err
}

// dropReplaced destroys the object that a member's new one replaces.
func (r *runner) dropReplaced(ctx context.Context, m *Member) error {
	c, err := r.driver.engine.PlanDelete(ctx, m.Type, m.Record, !m.Deposes)
	if err != nil {
		return err
	}
	left, err := r.apply(ctx, m.Address, c)
	if err == nil && !m.Deposes {
		m.Record = left
	}
	return err
}

func (r *runner) remove(ctx context.Context, removal Removal) error {
	address := removal.Record.Address
	switch {
	case removal.Release:
		return r.op.Commit(ctx, journal.Change{Before: removal.Record, After: removal.Record.Released()})
	case removal.Change == nil: // in a rollback, so that a member that cannot be planned holds up only those before it
		if err := r.driver.planRemoval(ctx, &removal); err != nil {
			return err
		}
		if !removal.forget && removal.Record.Status == store.Unknown && removal.Change.Steps() == 0 {
			return problem.New(problem.OutcomeUnknown, "its create may still land") // so its record must stay
		}
	case removal.importFirst != nil:
		imported, err := r.apply(ctx, address, removal.importFirst)
		if err != nil {
			return err
		}
		if removal.Change, err = r.driver.engine.PlanDelete(ctx, removal.Type, imported, false); err != nil {
			return err
		}
	}
	_, err := r.apply(ctx, address, removal.Change)
	return err
}
