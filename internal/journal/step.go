package journal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// ErrNoLease is the cause of a write's failure that says nothing of the write, only of this replica.
var ErrNoLease = errors.New("the lease may have lapsed")

// Step is one provider call that changes something. A locked object or member has exactly one open
// step, whose intent is all that another replica needs to free it.
type Step struct {
	store.Step
	Intent
	Held *record.Record // the locked record, as the store has it

	term int64 // of the lease, when the step was marked as running
}

// Intent is an open step's payload. Its JSON form is a stored format.
type Intent struct {
	Format int `json:"format"`
	// Undo is the record to leave if the call changes nothing, and Goal, less its state, if it works.
	// Nil is no record.
	Undo *record.Record `json:"undo"`
	Goal *record.Record `json:"goal"`
	record.Attempt
	Creates bool `json:"creates,omitempty"` // the caller has never been told that the record exists
	// Midway says that the call's success is not the operation's. Problem then says how it fails
	// regardless, unless another step is to follow.
	Midway  bool             `json:"midway,omitempty"`
	Problem *problem.Problem `json:"problem,omitempty"`
}

// NewStep returns a pending step, which Intend opens, or the Result of the step before it.
func (o *Operation) NewStep(action string, undo, goal *record.Record) *Step {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.steps++
	o.row.Total = max(o.row.Total, o.steps)
	r := cmp.Or(undo, goal)
	return &Step{
		Step:   store.Step{Number: o.steps, Record: r.UID, Address: r.Address, Action: action, Status: store.Pending},
		Intent: Intent{Format: record.Format, Undo: undo, Goal: goal, Attempt: record.Attempt{Operation: o.ID}},
	}
}

// Lock is the record as readers see it while the step is open.
func (s *Step) Lock(status store.Status) *record.Record {
	held := cmp.Or(s.Undo, s.Goal).Locked(s.Operation, status)
	if s.Undo == nil {
		held.Revision = 0
	}
	return held
}

func (s *Step) encode() store.Step {
	row := s.Step
	row.Payload = record.Marshal(s.Intent)
	return row
}

// Intend commits a record's first step together with the change that locks the record. A step that
// is Running already needs no second commit to Start.
func (o *Operation) Intend(ctx context.Context, s *Step, lock Change) (err error) {
	if s.term, err = o.journal.lease(); err != nil {
		return err
	}
	s.Held = lock.After
	t := o.transition(lock)
	t.Steps = []store.Step{s.encode()}
	err = o.commit(ctx, t)
	if errors.Is(err, store.ErrUnavailable) && t.Resumes == "" {
		// It may have been committed all the same. Only this replica knows that no call followed. An
		// operation that it resumed is left to recovery: another replica may have resumed it instead.
		undo, _ := o.report(s, s.Undone(err))
		undo.Transition.Opens, undo.Transition.Idempotency = false, nil
		leave := o.journal.attend(o.ID)
		o.journal.Go(ctx, func(ctx context.Context) {
			defer leave()
			_ = o.journal.deliver(ctx, undo) // which logs what goes wrong
		})
	}
	return err
}

// Claim gives a step's locked record one more claim, which goes with the lock.
func (o *Operation) Claim(ctx context.Context, s *Step, claim string) error {
	held := s.Held.Clone()
	held.Claims = record.Union(held.Claims, []string{claim})
	err := o.Commit(ctx, Change{Before: s.Held, After: held})
	if err == nil {
		s.Held = held
	}
	return err
}

// Start marks that a step's call is about to be sent. It fails unless the lease has been held since
// before then, for otherwise another replica may have settled the step already.
func (o *Operation) Start(ctx context.Context, s *Step) (err error) {
	if s.Status == store.Pending {
		if s.term, err = o.journal.lease(); err != nil {
			return err
		}
		s.Status = store.Running
		t := o.transition()
		t.Steps = []store.Step{s.encode()}
		if err := o.commit(ctx, t); err != nil {
			return err
		}
	}
	term, err := o.journal.lease()
	if err == nil && term != s.term {
		return problem.New(problem.Unavailable, "this replica lost touch with the store, and did not start the call").Because(ErrNoLease)
	}
	return err
}

func (j *Journal) lease() (term int64, err error) {
	term, held := j.replica.Term()
	if !held {
		return 0, problem.New(problem.Unavailable, "this replica has lost touch with the store, and starts no write").Because(ErrNoLease)
	}
	return term, nil
}

// End commits what came of a step. Unless another follows, that frees the record. Its error is ErrUnsettled.
func (o *Operation) End(ctx context.Context, s *Step, r Result) (Outcome, error) {
	report, outcome := o.report(s, r)
	report.by = o
	if err := o.journal.deliver(ctx, report); err != nil {
		return Outcome{}, err
	}
	return outcome, nil
}

// EndLate makes the most of a result that comes after its step has ended. No step can follow it.
func (o *Operation) EndLate(ctx context.Context, s *Step, r Result) {
	if r.Next != nil {
		r.Err = cmp.Or(r.Next.Problem, problem.New(problem.Interrupted, "the write stopped halfway; a retry finishes it"))
		r.Next = nil
	}
	report, _ := o.report(s, r)
	report.Late = true
	_ = o.journal.deliver(ctx, report) // which logs what goes wrong
}

// report turns a step's result into the transition that ends the step.
func (o *Operation) report(s *Step, r Result) (*report, Outcome) {
	ended := s.Step
	ended.Status, ended.Payload = r.Progress, nil
	if r.Next != nil {
		r.Next.Held = r.Next.Lock(store.Updating).Holding(s.Held)
		t := o.transition(Change{Before: s.Held, After: r.Next.Held})
		t.Steps = []store.Step{ended, r.Next.encode()}
		return &report{Transition: t, Result: r.Record}, Outcome{}
	}
	t := o.transition(Change{Before: s.Held, After: r.Record})
	t.Steps = []store.Step{ended}
	outcome := Outcome{Created: s.Creates, Warnings: r.Warnings}
	if r.Err != nil {
		outcome = o.Failure(r.Err)
		outcome.Interrupted = r.Interrupted
	}
	outcome.Record = r.Record
	if o.OnObject() {
		o.end(&t, outcome)
	}
	return &report{Transition: t, Result: r.Record}, outcome
}

// OpenSteps returns the steps that still hold their records' locks: all that it can read, beside any error.
func (o *Operation) OpenSteps(ctx context.Context) (steps []*Step, err error) {
	rows, err := o.journal.Steps(ctx, o.ID)
	for _, row := range rows {
		o.mu.Lock()
		o.steps = max(o.steps, row.Number)
		o.mu.Unlock()
		if !row.Open() {
			continue
		}
		if s, unreadable := o.journal.openStep(ctx, row); unreadable != nil {
			err = errors.Join(err, fmt.Errorf("reading step %d: %w", row.Number, unreadable))
		} else {
			steps = append(steps, s)
		}
	}
	return steps, err
}

func (j *Journal) openStep(ctx context.Context, row store.Step) (s *Step, err error) {
	s = &Step{Step: row}
	if err := json.Unmarshal(row.Payload, &s.Intent); err != nil {
		return nil, err
	}
	if s.Format > record.Format {
		return nil, errors.New("it was journaled by a newer version of tofugate, which must settle it")
	}
	if s.Held, err = j.ByUID(ctx, row.Record); s.Held == nil {
		return nil, cmp.Or(err, store.ErrNotFound)
	}
	return s, nil
}
