package journal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/tofugate/tofugate/internal/batch"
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

	// Set these before the first commit.
	Room     *store.Room // taken by the first commit, unless it is nil
	Closable bool        // the first commit is refused with store.ErrClosed while its namespace is closed
	// Terms stay with the operation from its first commit on, for whoever carries it on or tells of it.
	Terms json.RawMessage
	// About is the target's record as events tell of it, or nil. Each change to that record updates it.
	About *record.Record

	journal *Journal
	key     *store.Idempotency
	// inherited says that another request began it, whose caller may be reading the store.
	inherited bool
	resumes   string // its token, if it was awaiting approval
	opened    chan struct{}
	commits   batch.Queue[*sharedCommit]
	looks     batch.Queue[*bool] // at whether it is cancelled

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
		op := j.operationOf(*row, j.attend(row.ID))
		close(op.opened)
		taken = append(taken, op)
	}
	return taken, err
}

// operationOf carries on with an operation that another request began.
func (j *Journal) operationOf(row store.Operation, leave func()) *Operation {
	stored, _ := OutcomeOf(&row) // whoever needs the terms finds that there are none
	row.Outcome = nil
	return &Operation{ID: row.ID, Target: row.Target, Leave: leave, Terms: stored.Terms, journal: j, row: row, inherited: true, opened: make(chan struct{})}
}

// attend keeps recovery away from an operation until the returned function is called.
func (j *Journal) attend(operation string) (leave func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.attendLocked(operation)
}

// attendAlone is attend for an operation that nothing else on this replica attends to.
func (j *Journal) attendAlone(operation string) (leave func(), alone bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.attended[operation] > 0 {
		return nil, false
	}
	return j.attendLocked(operation), true
}

func (j *Journal) attendLocked(operation string) (leave func()) {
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
	o.end(&t, outcome)
	if t.Opens {
		return o.commit(ctx, t)
	}
	return o.journal.deliver(ctx, &report{Transition: t})
}

// Refuse is Finish for a request that was refused before it began, and that its caller is told of. So it
// makes no event.
func (o *Operation) Refuse(ctx context.Context, outcome Outcome) error {
	t := o.transition()
	o.end(&t, outcome)
	t.Events = nil
	return o.commit(ctx, t)
}

// Note stores steps that hold no lock, and opens the operation if they are its first.
func (o *Operation) Note(ctx context.Context, steps ...store.Step) error {
	t := o.transition()
	t.Steps = steps
	return o.commit(ctx, t)
}

// transition makes the transaction for some changes. Only those of a late result are made elsewhere.
func (o *Operation) transition(changes ...Change) store.Transition {
	t := store.Transition{Operation: o.Row(), Opens: !o.IsOpen(), Room: o.Room}
	if t.Opens {
		t.Idempotency, t.Resumes, t.Closable = o.key, o.resumes, o.Closable
	}
	if t.Opens && o.Terms != nil {
		t.Operation.Outcome = record.Marshal(Outcome{Terms: o.Terms})
	}
	for _, c := range changes {
		include(&t, c)
		o.follow(c)
	}
	return t
}

// follow keeps track of the target's record.
func (o *Operation) follow(c Change) {
	r := cmp.Or(c.After, c.Before)
	if r.Kind() == record.Member {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.About = r
	if c.After != nil && c.After.Lock == o.ID {
		o.current = c.After
	}
}

// end makes a transition the operation's last.
func (o *Operation) end(t *store.Transition, outcome Outcome) {
	if o.key == nil && !o.inherited {
		outcome.Record = nil
	}
	outcome.Terms = o.Terms
	t.Operation.FinishedAt, t.Operation.Outcome = Now(), record.Marshal(outcome)
	if outcome.Problem != nil && record.KindOf(o.Target.Type) != record.Many {
		t.Events = append(t.Events, event(Failed, t.Operation, o.About))
	}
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
		return bounded(ctx, func(ctx context.Context) error { return o.store(ctx, t) })
	})
	if err == nil && t.Opens {
		close(o.opened)
	}
	if t.Resumes != "" && errors.Is(err, store.ErrFenced) {
		return ErrDecided
	}
	return err
}
