package journal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/retry"
	"github.com/tofugate/tofugate/store"
)

const (
	spoolAfter = time.Second     // of waiting for the store
	stopGrace  = 5 * time.Second // for the store to come back, once the outcome is safe in the spool
)

var (
	errAgain  = errors.New("to be tried again")
	errNotYet = errors.New("the step's record is not at rest yet")
)

// report is a result on its way to the store. It must get there, however late. Its JSON form is a
// stored format: the spool holds it.
type report struct {
	Transition store.Transition `json:"transition"`
	Late       bool             `json:"late,omitempty"`   // someone else has settled the step
	Result     *record.Record   `json:"result,omitempty"` // the record at rest, for if someone has

	by *Operation // whose other steps may share its commit; may be nil
}

// delivery is a report, and its place in the spool.
type delivery struct {
	*report
	name string
	// spool puts the report in the spool, unless it is there, and reports whether it now is.
	spool func() bool
	// spooled forbids any later spool, and reports whether there was one.
	spooled func() bool
}

// deliver commits a report, for as long as that takes, and keeps it in the spool meanwhile. It
// returns ErrUnsettled if the report did not end its step.
func (j *Journal) deliver(ctx context.Context, r *report) error {
	ctx = context.WithoutCancel(ctx)
	d := j.newDelivery(ctx, r)
	err := j.insist(ctx, d, false)
	switch {
	case errors.Is(err, errNotYet):
		// The operation must not stay attended while this waits. If the replica that took it over has
		// died, this one may be the only one left to settle it.
		j.Go(ctx, func(ctx context.Context) { _ = j.insist(ctx, d, true) })
		return ErrUnsettled
	case errors.Is(err, store.ErrRejected):
		return fmt.Errorf("%w: %w", ErrUnsettled, err)
	case err != nil || r.Late:
		return ErrUnsettled
	}
	return nil
}

// newDelivery spools the report by itself if the store is slow to take it.
func (j *Journal) newDelivery(ctx context.Context, r *report) delivery {
	// A copy of what a commit changes: Late, which a replay finds out for itself, and the versions.
	kept := *r
	kept.Transition.Changes = slices.Clone(r.Transition.Changes)
	for i, change := range kept.Transition.Changes {
		if change.After != nil {
			kept.Transition.Changes[i].After = new(*change.After)
		}
	}
	d := delivery{report: r, name: store.NewID("")}
	var mu sync.Mutex
	var there, closed, logged bool
	d.spool = func() bool {
		mu.Lock()
		defer mu.Unlock()
		if there || closed {
			return there
		}
		err := j.db.Spool(d.name, record.Marshal(kept))
		// A try that failed only at its last sync has left the file, whole.
		there = err == nil || errors.Is(err, fs.ErrExist)
		if !there && !logged { // a full disk may have room at a later try
			logged = true
			j.log.ErrorContext(ctx, "cannot spool an outcome", "operation", kept.Transition.Operation.ID, "error", err)
		}
		return there
	}
	timer := time.AfterFunc(spoolAfter, func() { d.spool() })
	d.spooled = func() bool {
		timer.Stop()
		mu.Lock() // waits for a spooling that is under way
		defer mu.Unlock()
		closed = true
		return there
	}
	return d
}

// insist repeats a report until the store has taken or refused it. It gives up only at shutdown, and
// only on what is safe in the spool. Unless patient, it returns errNotYet rather than wait for
// another writer.
func (j *Journal) insist(ctx context.Context, d delivery, patient bool) (err error) {
	id := d.Transition.Operation.ID
	grace, cancel := j.UntilStop(ctx, stopGrace)
	defer cancel()
	warn := sync.OnceFunc(func() {
		j.log.WarnContext(ctx, "cannot store an outcome; it waits in the spool", "operation", id, "error", err)
	})
	_ = retry.While(ctx, errAgain, 500*time.Millisecond, func() error {
		err = bounded(ctx, func(ctx context.Context) error { return j.submit(ctx, d.report) })
		if errors.Is(err, store.ErrUnavailable) {
			warn()
		} else if !patient || !errors.Is(err, errNotYet) {
			return nil
		}
		if d.spool() && grace.Err() != nil {
			return nil
		}
		return errAgain
	})
	switch {
	case errors.Is(err, store.ErrUnavailable), errors.Is(err, errNotYet):
		return err
	case errors.Is(err, store.ErrRejected):
		j.attend(id) // for good: recovery could only guess at what the spool knows, and be rejected too
		d.spool()
		j.log.ErrorContext(ctx, "the store rejects an outcome; it stays in the spool until the next start", "operation", id, "error", err)
		return err
	case err != nil:
		j.log.ErrorContext(ctx, "the store refused an outcome; recovery will settle the step", "operation", id, "error", err)
	}
	if d.spooled() {
		if err := j.db.Unspool(d.name); err != nil {
			j.log.WarnContext(ctx, "cannot drop an outcome from the spool", "name", d.name, "error", err)
		}
	}
	return err
}

func (j *Journal) submit(ctx context.Context, r *report) error {
	if !r.Late {
		commit := j.store
		if r.by != nil {
			commit = r.by.store
		}
		err := commit(ctx, r.Transition)
		if !errors.Is(err, store.ErrFenced) {
			return err
		}
		r.Late = true
	}
	if err := j.submitLate(ctx, r); !errors.Is(err, store.ErrStale) {
		return err
	}
	return errNotYet
}

// Unspool starts to deliver what an earlier process left in the spool. It returns once each outcome
// has been tried, so that recovery need not guess at what is known.
func (j *Journal) Unspool(ctx context.Context) {
	spooled, err := j.db.Spooled()
	if err != nil {
		j.log.ErrorContext(ctx, "cannot read all of the spool", "error", err)
	}
	var untried sync.WaitGroup
	for name, data := range spooled {
		r := new(report)
		if err := json.Unmarshal(data, r); err != nil || r.Transition.Operation == nil {
			j.log.ErrorContext(ctx, "cannot read an outcome in the spool", "name", name, "error", err)
			continue
		}
		untried.Add(1)
		there := func() bool { return true }
		j.Go(ctx, func(ctx context.Context) {
			tried := sync.OnceFunc(untried.Done)
			defer tried()
			_ = j.insist(ctx, delivery{report: r, name: name, spooled: there, spool: func() bool { tried(); return true }}, true)
		})
	}
	untried.Wait()
}
