// Package journal is the only code that commits a record or an operation, so whatever must hold for
// every write can join its transactions. It puts the intent of a call on disk before the call, and
// gets the outcome there however late. It knows no provider and no route.
package journal

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// Journal writes to a store as one replica. It is safe for concurrent use.
type Journal struct {
	Reader
	// OnLate is told of a result that came after its record had moved on. Set it before any write.
	OnLate func(context.Context, Late)

	replica    *store.Replica
	log        *slog.Logger
	life       context.Context // ends at Stop
	stop       context.CancelFunc
	background sync.WaitGroup
	eventful   chan struct{}

	mu       sync.Mutex
	attended map[string]int // by operation; recovery leaves these alone
}

// New returns a journal that acts as the given replica.
func New(db *store.Store, replica *store.Replica, log *slog.Logger) *Journal {
	j := &Journal{Reader: NewReader(db), replica: replica, log: log, eventful: make(chan struct{}, 1), attended: map[string]int{}}
	j.life, j.stop = context.WithCancel(context.Background())
	return j
}

// Now is the time as records keep it.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// Stop begins a shutdown. Whatever has changed nothing yet ends, and every other part of a write goes on.
func (j *Journal) Stop() { j.stop() }

// Stopped reports whether Stop has been called.
func (j *Journal) Stopped() bool { return j.life.Err() != nil }

// UntilStop returns a context that also ends a grace after Stop, with a problem as its cause.
func (j *Journal) UntilStop(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	release := context.AfterFunc(j.life, func() {
		time.AfterFunc(grace, func() { cancel(problem.New(problem.Unavailable, "the gateway is shutting down; nothing was changed")) })
	})
	return ctx, func() {
		release()
		cancel(nil)
	}
}

// Go runs work that outlives its request. A panic in it is logged.
func (j *Journal) Go(ctx context.Context, work func(context.Context)) {
	ctx = context.WithoutCancel(ctx)
	j.background.Go(func() {
		if err := problem.Catch(func() error { work(ctx); return nil }); err != nil {
			j.log.ErrorContext(ctx, "work in the background failed", "error", err)
		}
	})
}

// Wait returns once every result is in the store or in the spool. Call it after the last write.
func (j *Journal) Wait() { j.background.Wait() }

// Ready says why no write can start, if none can.
func (j *Journal) Ready(ctx context.Context) error {
	if err := j.db.Ping(ctx); err != nil {
		return err
	}
	if _, held := j.replica.Term(); !held {
		return problem.New(problem.Unavailable, "this replica's lease has lapsed")
	}
	return nil
}

// Change takes a record from one form to the next. Before is nil for a new record, and After for one
// that ends. Committing it sets the version of After.
type Change struct {
	Before, After *record.Record
	Targets       []*record.Row // must still be as they were seen, and unlocked
	Unreferenced  bool          // no other record may refer to it
}

func (c Change) encode() store.Change {
	encoded := store.Change{Targets: c.Targets, Unreferenced: c.Unreferenced}
	version := int64(1)
	if c.Before != nil {
		encoded.Before, version = &c.Before.Row, c.Before.Version+1
	}
	if c.After != nil {
		c.After.Version = version
		encoded.After = c.After.Encode()
	}
	return encoded
}

// Observe notes what a caller's read has seen of an object. That is no write: one that came between wins,
// and one that was planned meanwhile still holds, unless the object has gone or come back. A new drift
// makes one event, however many reads find it at once.
func (j *Journal) Observe(ctx context.Context, before, after *record.Record, caller string) error {
	t := store.Transition{Changes: []store.Change{{Before: &before.Row, After: after.Encode(), Observed: after.Status == before.Status}}}
	if after.Drift != "" && after.Drift != before.Drift {
		t.Events = []store.Event{event(Drifted, &store.Operation{Target: after.Key, Caller: caller}, after)}
	}
	if err := j.store(ctx, t); !errors.Is(err, store.ErrStale) {
		return err
	}
	return nil
}

// store commits a transition once.
func (j *Journal) store(ctx context.Context, t store.Transition) error {
	err := j.db.Commit(ctx, t)
	if err == nil && len(t.Events) > 0 {
		select {
		case j.eventful <- struct{}{}:
		default:
		}
	}
	return err
}

// Eventful yields once after any number of this replica's commits that made events. It has one reader.
func (j *Journal) Eventful() <-chan struct{} { return j.eventful }

// Postpone is that of the store.
func (j *Journal) Postpone(ctx context.Context, r *record.Record, until time.Time) error {
	return j.db.Postpone(ctx, &r.Row, until)
}

// Cancel asks a running operation, on whichever replica, to start nothing new.
func (j *Journal) Cancel(ctx context.Context, operation string) error {
	return j.db.Cancel(ctx, operation)
}

// SavePlan keeps a stack's plan under a new id.
func (j *Journal) SavePlan(ctx context.Context, stack store.Key, id string, payload []byte) error {
	return j.db.SavePlan(ctx, stack, id, payload)
}

// Expire drops the operations, plans, events and sweeps that have been done with since before a time.
func (j *Journal) Expire(ctx context.Context, before time.Time) error {
	return errors.Join(j.db.Expire(ctx, before), j.db.ExpirePlans(ctx, before), j.db.ExpireEvents(ctx, before), j.replica.ExpireSweeps(ctx, before))
}

// MarkData tells the store which of the first release's members are data sources.
func (j *Journal) MarkData(ctx context.Context) error {
	return j.db.MarkData(ctx, func(row *record.Row) bool {
		r, err := record.Open(row)
		return err == nil && r.Notes.Data
	})
}

// bounded makes one call to the store, with a time limit. Nothing else cancels it: a commit that was
// cut off may or may not have been made.
func bounded(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	return call(ctx)
}
