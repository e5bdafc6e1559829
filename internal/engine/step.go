package engine

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// step is a step of the journal, with the call that it stands for.
type step struct {
	*journal.Step
	op     *journal.Operation
	change *Change
	plan   *tofu.Plan

	session *session // set before the call
	next    *step    // set by the call's result
}

func newStep(op *journal.Operation, c *Change, plan *tofu.Plan, undo, goal *record.Record) *step {
	action := plan.Action
	if action == tofu.Replace {
		action = tofu.Create // the step before it destroys
	}
	return &step{Step: op.NewStep(string(action), undo, goal), op: op, change: c, plan: plan}
}

func firstStep(op *journal.Operation, c *Change) (*step, error) {
	if c.destroy == nil {
		return makeStep(op, c, c.Prior)
	}
	if c.make == nil {
		return newStep(op, c, c.destroy, c.Prior, c.Goal), nil
	}
	first := newStep(op, c, c.destroy, c.Prior, c.Prior.Emptied(store.Missing))
	first.Midway = true
	return first, nil
}

// makeStep is the step that creates or updates the object.
func makeStep(op *journal.Operation, c *Change, undo *record.Record) (*step, error) {
	goal := c.Goal.Emptied(store.Ready)
	goal.ImportedAs, goal.ClaimedID = c.Goal.ImportedAs, c.Goal.ClaimedID
	s := newStep(op, c, c.make, undo, goal)
	s.ImportID, s.Creates = goal.ImportID, c.Creates
	if c.Action != tofu.Update && s.ImportID == "" {
		return s, nil // nothing could be looked up to compare with the plan
	}
	var err error
	if s.Planned, err = msgpack.Marshal(c.expected(), c.to.typ.Schema.Block().ImpliedType()); err != nil {
		return nil, fmt.Errorf("encoding the plan: %w", err)
	}
	return s, nil
}

// expected is the plan's result, less what a provider only seems to promise. For a create, SDKv2
// plans some values that the backend will choose as zeros, and no object would match those.
func (c *Change) expected() cty.Value {
	if c.Action == tofu.Update || !c.make.Legacy {
		return c.After
	}
	planned := c.After.AsValueMap()
	for name, a := range c.to.typ.Schema.Block().Attributes {
		zero := slices.ContainsFunc([]cty.Value{cty.Zero, cty.False, cty.StringVal("")}, planned[name].RawEquals)
		if zero && a.Computed && c.resolved.Config.GetAttr(name).IsNull() {
			planned[name] = cty.UnknownVal(a.Type)
		}
	}
	return cty.ObjectVal(planned)
}

// lockStatus is what readers see of a record while the change is being made.
func (c *Change) lockStatus() store.Status {
	switch c.Action {
	case tofu.Create:
		return store.Creating
	case tofu.Delete:
		return store.Deleting
	}
	return store.Updating
}
