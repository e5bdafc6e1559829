package journal

import (
	"context"
	"errors"

	"github.com/tofugate/tofugate/store"
)

// The steps of an owner run side by side. Each of their commits takes the operation's row, so they would
// queue in the store. Here they queue instead, and all that are waiting go in one transaction.

// sharedCommit is one step's part in a transaction.
type sharedCommit struct {
	transition store.Transition
	settled    bool // err is its own result
	err        error
}

// store commits a transition once, together with those of the operation's other steps if it can.
func (o *Operation) store(ctx context.Context, t store.Transition) error {
	// The store tells by its changes that a transition has been made before. One with none would pass for made too.
	if o.OnObject() || t.Opens || t.Operation.Status != store.Running || len(t.Changes) == 0 {
		return o.journal.store(ctx, t)
	}
	own := &sharedCommit{transition: t}
	o.commits.Do(own, func(all []*sharedCommit) {
		err := o.journal.store(ctx, merge(all))
		for _, c := range all {
			// A refusal does not say whose part it is for, so each then finds out alone.
			c.settled = err == nil || len(all) == 1 || errors.Is(err, store.ErrUnavailable)
			c.err = err
		}
	})
	if own.settled {
		return own.err
	}
	return o.journal.store(ctx, t)
}

// merge makes one transition of some that are each for other records of one running operation.
func merge(all []*sharedCommit) store.Transition {
	merged := store.Transition{Operation: all[0].transition.Operation}
	for _, c := range all {
		t := c.transition
		if t.Operation.Total > merged.Operation.Total {
			merged.Operation = t.Operation
		}
		merged.Room = t.Room
		merged.Steps = append(merged.Steps, t.Steps...)
		merged.Changes = append(merged.Changes, t.Changes...)
		merged.Revisions = append(merged.Revisions, t.Revisions...)
		merged.Events = append(merged.Events, t.Events...)
	}
	return merged
}

// Canceled reports whether the operation had been cancelled by the time of the call. It asks the store,
// since that request may have reached another replica, and says no if the store does not answer.
func (o *Operation) Canceled() (canceled bool) {
	o.looks.Do(&canceled, func(all []*bool) {
		seen, err := o.journal.db.Canceled(context.Background(), o.ID) // a query that is cut off costs its connection
		for _, answer := range all {
			*answer = err == nil && seen
		}
	})
	return canceled
}
