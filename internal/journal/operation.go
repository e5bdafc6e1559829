package journal

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/retry"
	"github.com/tofugate/tofugate/store"
)

// Operation is a write request that this replica is running. It reaches the store with its first
// commit, so a request that is refused before then leaves no trace. It is safe for concurrent use.
//
// An operation on an object ends with the object's last step. One on an owner ends with Finish.
type Operation struct {
	ID     string
	Target store.Key
	// Leave hands the operation, if it is still running, to recovery.
	Leave func()
	// Room, unless it is nil, is taken by the first commit. Set it before that.
	Room *store.Room

	journal *Journal
	key     *store.Idempotency
	// recovered says that another process began it, and that its caller may be reading the store.
	recovered bool
	opened    chan struct{}

	mu      sync.Mutex
	row     store.Operation
	steps   int
	current *record.Record
}

// Begin starts an operation with the kind, target, caller and request id of the given one. The key
// may be nil. The caller must Leave it.
func (j *Journal) Begin(row store.Operation, key *store.Idempotency) *Operation {
	row.ID, row.Replica = store.NewID(store.OperationPrefix), j.replica.ID
	row.Status, row.CreatedAt = store.Running, Now()
	return &Operation{ID: row.ID, Target: row.Target, Leave: j.attend(row.ID), journal: j, key: key, row: row, opened: make(chan struct{})}
}

// TakeOver returns the running operations that nobody attends to, now as this replica's own, beside
// any error. The caller must settle and Leave each.
func (j *Journal) TakeOver(ctx context.Context) ([]*Operation, error) {
	rows, err := j.replica.Unattended(ctx)
	var taken []*Operation
	for _, row := range rows {
		if j.attending(row.ID) {
			continue
		}
		if err := j.replica.TakeOver(ctx, row); errors.Is(err, store.ErrFenced) {
			continue
		} else if err != nil {
			return taken, err
		}
		op := &Operation{ID: row.ID, Target: row.Target, Leave: j.attend(row.ID), journal: j, row: *row, recovered: true, opened: make(chan struct{})}
		close(op.opened)
		taken = append(taken, op)
	}
	return taken, err
}

// attend keeps recovery away from an operation until the returned function is called.
func (j *Journal) attend(operation string) (leave func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.attended[operation]++
	return sync.OnceFunc(func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.attended[operation]--
		if j.attended[operation] == 0 {
			delete(j.attended, operation)
		}
	})
}

func (j *Journal) attending(operation string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.attended[operation] > 0
}

// OnObject reports whether the operation writes one object, and not an owner and its members.
func (o *Operation) OnObject() bool { return record.KindOf(o.Target.Type) == record.Object }

// Opened is closed once the operation is in the store.
func (o *Operation) Opened() <-chan struct{} { return o.opened }

// IsOpen reports whether the operation is in the store.
func (o *Operation) IsOpen() bool {
	select {
	case <-o.opened:
		return true
	default:
		return false
	}
}

// Row returns the operation as the store has it while it runs.
func (o *Operation) Row() *store.Operation {
	o.mu.Lock()
	defer o.mu.Unlock()
	return new(o.row)
}

// Expect says how many steps the operation should take, for its progress. It does nothing once it is open.
func (o *Operation) Expect(steps int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.IsOpen() {
		o.row.Total = steps
	}
}

// Current returns the operation's target as it is locked, or nil if the operation locks none.
func (o *Operation) Current() *record.Record {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.current
}

// Commit makes changes that need no provider call, and opens the operation if they are its first.
func (o *Operation) Commit(ctx context.Context, changes ...Change) error {
	return o.commit(ctx, o.transition(changes...))
}

// Finish ends the operation, together with any last changes. Once the operation is open, this holds
// out through a failure of the store as a step's result does.
func (o *Operation) Finish(ctx context.Context, outcome Outcome, changes ...Change) error {
	t := o.transition(changes...)
	o.end(t, outcome)
	if t.Opens {
		return o.commit(ctx, t)
	}
	return o.journal.deliver(ctx, &report{Transition: t})
}

// transition makes the transaction for some changes. Only those of a late result are made elsewhere.
func (o *Operation) transition(changes ...Change) store.Transition {
	t := store.Transition{Operation: o.Row(), Opens: !o.IsOpen(), Room: o.Room}
	if t.Opens {
		t.Idempotency = o.key
	}
	for _, c := range changes {
		t.Changes = append(t.Changes, c.encode())
		if c.After != nil && c.After.Lock == o.ID && c.After.Kind() != record.Member {
			o.mu.Lock()
			o.current = c.After
			o.mu.Unlock()
		}
	}
	return t
}

// end makes a transition the operation's last.
func (o *Operation) end(t store.Transition, outcome Outcome) {
	if o.key == nil && !o.recovered {
		outcome.Record = nil
	}
	t.Operation.FinishedAt, t.Operation.Outcome = Now(), record.Marshal(outcome)
	switch {
	case outcome.Problem == nil:
		t.Operation.Status = store.Succeeded
	case len(t.Steps) > 0 && t.Steps[0].Status == store.Undecided:
		t.Operation.Status = store.Undecided
	default:
		t.Operation.Status = store.Unsuccessful
	}
}

// commit tries a transition for a short while.
func (o *Operation) commit(ctx context.Context, t store.Transition) error {
	trying, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	err := retry.While(trying, store.ErrUnavailable, time.Second, func() error {
		return bounded(ctx, func(ctx context.Context) error { return o.journal.db.Commit(ctx, t) })
	})
	if err == nil && t.Opens {
		close(o.opened)
	}
	return err
}
