package journal

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// Late is a result that came after its record had moved on.
type Late struct {
	Operation   string
	Made        *record.Record // what a create left; nil for any other call
	Now         *record.Record // the step's record; nil if it has ended
	Contradicts bool           // the call did not end as its step was settled
}

// submitLate makes the most of a result that comes after its step was settled. It decides an
// Unknown record. Otherwise the record has moved on, and the result is kept on the step.
func (j *Journal) submitLate(ctx context.Context, r *report) error {
	if len(r.Transition.Steps) == 0 || r.Transition.Steps[0].Status == store.Undecided {
		return nil // it knows no more than the store does
	}
	op, late := *r.Transition.Operation, r.Transition.Steps[0]
	steps, err := j.Steps(ctx, op.ID)
	i := slices.IndexFunc(steps, func(s store.Step) bool { return s.Number == late.Number })
	if err != nil || i < 0 {
		return err // with no step, the intent was never committed
	}
	settled := steps[i]
	now, err := j.ByUID(ctx, late.Record)
	switch {
	case err != nil:
		return err
	case settled.Status == store.Succeeded && late.Status == store.Succeeded && !mistaken(op.ID, late, r.Result, now):
		return nil // settling saw the same
	case settled.Open() || now != nil && now.Lock != "":
		return errNotYet
	case now != nil && now.Attempt != nil && now.Attempt.Operation == op.ID:
		return j.decide(ctx, r, now)
	case late.Action == string(tofu.Create):
		contradicts := settled.Status == store.Succeeded && late.Status != store.Succeeded
		j.OnLate(ctx, Late{Operation: op.ID, Made: r.Result, Now: now, Contradicts: contradicts})
	case late.Status != settled.Status:
		j.OnLate(ctx, Late{Operation: op.ID, Now: now, Contradicts: true})
	default:
		return nil // it failed, as settling said
	}
	if !r.Result.HasObject() {
		return nil
	}
	settled.Payload = record.Marshal(r.Result)
	op.Status = store.Running // which leaves the operation as it ended
	return j.db.Amend(ctx, store.Transition{Operation: &op, Steps: []store.Step{settled}})
}

// LateResult returns the record that a late result left on its step, or nil.
func LateResult(s store.Step) *record.Record {
	late := new(record.Record)
	if s.Open() || s.Payload == nil || json.Unmarshal(s.Payload, late) != nil {
		return nil
	}
	return late
}

// mistaken reports whether settling took another object for the one that a create made.
func mistaken(operation string, late store.Step, made, now *record.Record) bool {
	return late.Action == string(tofu.Create) && made.HasObject() && now.HasObject() &&
		now.Operation == operation && now.ObjectID != made.ObjectID
}

// decide gives an Unknown record, and its operation, the result of the create that left it so.
func (j *Journal) decide(ctx context.Context, r *report, unknown *record.Record) error {
	op, late := *r.Transition.Operation, r.Transition.Steps[0]
	change := Change{Before: unknown, After: r.Result.Clone()}
	t := store.Transition{Operation: &op, Steps: []store.Step{late}}
	include(&t, change)
	if op.Outcome != nil {
		// The caller may still be waiting, and now gets its answer from the store.
		outcome, err := OutcomeOf(&op)
		if err != nil {
			return err
		}
		outcome.Record = change.After
		op.Outcome = record.Marshal(outcome)
	}
	err := j.db.Amend(ctx, t)
	if err == nil {
		j.log.InfoContext(ctx, "a late result decided an unknown record", "operation", op.ID, "result", late.Status)
	}
	return err
}
