package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// answer is what a provider's apply returned.
type answer struct {
	object   tofu.Object
	warnings tofu.Diagnostics
	err      error
	stopped  bool // the gateway gave up on the call, so an error says nothing of what was made
}

// send makes the step's call. After a panic the answer is in doubt, as if the provider had given none.
func (s *step) send(ctx context.Context) (a answer) {
	if err := problem.Catch(func() error {
		a.object, a.warnings, a.err = s.session.loan.Process().Apply(ctx, s.plan)
		return nil
	}); err != nil {
		a.err = errors.Join(tofu.ErrNoAnswer, err)
	}
	return a
}

// verify holds an answer against the plan and the value rules. Where the answer leaves it in doubt
// what was done, it returns the reason instead, and the step must be settled by reading.
func (s *step) verify(ctx context.Context, a answer) (_ journal.Result, doubt error) {
	s.session.see(a.object.Value)
	s.session.warn(a.warnings)
	var failure error
	uncertain := false
	switch {
	case a.err != nil && a.stopped:
		failure, uncertain = problem.New(problem.Timeout, "the provider did not finish in time, and was stopped"), true
	case a.err != nil:
		var p *problem.Problem
		p, uncertain = s.session.classify(ctx, rules.Phase(s.Action), a.err)
		failure = s.change.explainOccupied(ctx, s.session, p)
	}
	switch {
	case errors.Is(a.err, tofu.ErrNoAnswer):
		s.session.dies(ctx) // so that settling gets its successor
		return journal.Result{}, failure
	case errors.Is(a.err, tofu.ErrNotSent):
		return s.Undone(problem.New(problem.Unavailable, "the provider stopped before the call was sent")), nil
	case s.Action == string(tofu.Create):
		return s.created(ctx, a, failure, uncertain)
	case s.Action == string(tofu.Update):
		return s.updated(a, failure, uncertain)
	}
	return s.deleted(a, failure, uncertain)
}

func (s *step) created(ctx context.Context, a answer, failure error, uncertain bool) (_ journal.Result, doubt error) {
	if !a.object.Exists() {
		if uncertain {
			return journal.Result{}, failure
		}
		return s.Undone(failure), nil
	}
	broken := s.broken(a)
	goal := s.Goal.Clone()
	goal.Tainted = failure != nil || broken != nil
	made, err := s.session.seen(goal, a.object)
	if err != nil {
		return journal.Result{}, err
	}
	if !goal.Tainted {
		s.noteDeviations(a.object)
		return s.Done(made), nil
	}
	made.Operation = s.Operation
	if broken == nil {
		return s.Failed(made, failure), nil
	}

	// The object is outside the tenant's bounds, so it must not stay.
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	plan, err := s.session.planDestroy(ctx, a.object)
	if err != nil {
		return s.Failed(made, broken), nil //nolint:nilerr // the record is Failed, and DELETE tries again
	}
	broken.Detail += "; the gateway deletes such an object"
	s.next = newStep(s.op, s.change, plan, made.Holding(s.Undo), nil)
	if s.Undo != nil {
		s.next.Goal = s.Undo.Emptied(store.Missing)
	}
	s.next.Midway, s.next.Problem = true, broken
	return journal.Result{Record: made, Progress: store.Succeeded, Next: s.next.Step}, nil
}

func (s *step) updated(a answer, failure error, uncertain bool) (_ journal.Result, doubt error) {
	if broken := s.broken(a); failure == nil || broken != nil {
		updated, err := s.session.seen(s.Goal, a.object)
		if err != nil {
			return journal.Result{}, err
		}
		r := s.Done(updated)
		if broken != nil {
			r.Err = broken
		} else {
			s.noteDeviations(a.object)
		}
		return r, nil
	}
	if s.plan.Legacy && reported(a.err) {
		a.object.Value = unplanned(s.plan, a.object.Value)
	}
	left, err := s.partly(a.object)
	if err != nil {
		return journal.Result{}, failure
	}
	if uncertain {
		s.Undo = left // the state to read from: it may have a new id
		return journal.Result{}, failure
	}
	return s.Failed(left, failure), nil
}

func (s *step) deleted(a answer, failure error, uncertain bool) (_ journal.Result, doubt error) {
	if failure == nil {
		r := s.Done(s.Goal)
		if s.Midway && s.Problem == nil {
			s.next, r.Err = makeStep(s.op, s.change, r.Record)
		}
		if s.next != nil {
			r.Next = s.next.Step
		}
		return r, nil
	}
	// Some providers fail to delete what is already gone.
	if uncertain || problem.Is(failure, problem.NotFound) {
		return journal.Result{}, failure
	}
	left, err := s.partly(a.object)
	if err != nil {
		return journal.Result{}, failure
	}
	return s.Failed(left, failure), nil
}

func reported(err error) bool {
	_, ok := errors.AsType[tofu.Diagnostics](err)
	return ok
}

// partly is the record after a failed update or delete, with the state that came back beside the error.
func (s *step) partly(object tofu.Object) (*record.Record, error) {
	if !object.Exists() || object.Value.RawEquals(s.plan.Before) {
		return s.Undo, nil
	}
	return s.session.seen(s.Between(), object)
}

// unplanned takes the planned changes back out of the state of a failed update. SDKv2 reports them
// as made whether or not they were. The next read corrects those that were. One that it cannot see,
// such as a password, would otherwise pass for done, and never be tried again.
func unplanned(plan *tofu.Plan, state cty.Value) cty.Value {
	attributes := state.AsValueMap()
	for name, planned := range plan.After.AsValueMap() {
		if before := plan.Before.GetAttr(name); planned.IsKnown() && !planned.RawEquals(before) {
			attributes[name] = before
		}
	}
	return cty.ObjectVal(attributes)
}

// broken checks a finished call's object against the value rules.
func (s *step) broken(a answer) *problem.Problem {
	if reported(a.err) || !a.object.Exists() {
		return nil
	}
	paths := s.change.resolved.Broken(a.object.Value)
	if len(paths) == 0 {
		return nil
	}
	p := problem.New(problem.ValueNotKept, "the provider did not keep a value that the gateway fixes for this namespace")
	for _, pointer := range s.change.to.typ.Pointers("/state", paths) {
		p.Faults = append(p.Faults, problem.Fault{Pointer: pointer, Detail: "is not what the gateway set"})
	}
	return p
}

// noteDeviations tells the caller where an SDKv2 provider, which is allowed to, kept another value
// than the one it was given.
func (s *step) noteDeviations(object tofu.Object) {
	if !s.plan.Legacy {
		return
	}
	var asked []cty.Path
	for _, path := range tofu.Differences(s.plan.After, object.Value) {
		if v, err := path.Apply(s.change.resolved.Spec.Value); err == nil && !v.IsNull() && v.Type().IsPrimitiveType() {
			asked = append(asked, path)
		}
	}
	if pointers := s.session.typ.Pointers("/state", asked); len(pointers) > 0 {
		s.session.note("the provider kept another value than the spec's at " + strings.Join(pointers, ", "))
	}
}
