package store

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Transition is one durable move of an operation: all of it is made, or none. Its JSON form is a
// stored format: the spool holds it.
type Transition struct {
	// Operation is written as it stands, but a nil Outcome keeps the stored one. Unless Opens is set, the
	// stored operation must still be running, and belong to the same replica. It is nil for a change that
	// only records what was observed.
	Operation   *Operation   `json:"operation"`
	Opens       bool         `json:"opens,omitempty"`
	Idempotency *Idempotency `json:"-"` // taken by the operation that opens
	Room        *Room        `json:"-"` // taken by the operation as it opens, and used up by the records that it makes
	Steps       []Step       `json:"steps,omitempty"`
	Changes     []Change     `json:"changes,omitempty"`
	Revisions   []Revision   `json:"revisions,omitempty"`
	Events      []Event      `json:"events,omitempty"`
	// Resumes is the token of the Awaiting operation that opens here: ErrFenced if it has another by now.
	Resumes string `json:"-"`
	// Closable refuses the opening with ErrClosed while another operation has closed the namespace.
	Closable bool `json:"-"`
	// Unchanged refuses the opening with ErrStale if this record has been changed since it was read.
	Unchanged *Record `json:"-"`
}

// Change takes a record from one form to another: ErrStale if it no longer has the first, or if its
// key or address is taken. Before is nil for a new record, and After for one that ends.
type Change struct {
	Before *Record `json:"before"`
	After  *Record `json:"after"`
	// Targets are records that must still be as they were seen here, and unlocked.
	Targets []*Record `json:"-"`
	// Unreferenced refuses the change with ErrReferenced if another record has an edge to this one.
	Unreferenced bool `json:"-"`
	// Observed marks a change that only notes what a read has seen. It leaves the version as it is, so
	// that a write which was planned meanwhile still holds. Of two that note a drift, one is stale.
	Observed bool `json:"-"`
}

// ClaimError refuses a change that wants a claim that another record holds.
type ClaimError struct {
	Claim  string
	Holder *Record // nil if it has let go since
}

func (e *ClaimError) Error() string { return "store: another record holds the claim" }

// Commit makes a transition, and sets the Version of each changed record. After ErrUnavailable one
// that has an operation may be committed again: if it was made after all, that succeeds and changes nothing.
func (s *Store) Commit(ctx context.Context, t Transition) error {
	var statements []statement
	if t.Operation != nil {
		statements = s.operationStatements(t)
	}
	if t.Opens && t.Room != nil {
		statements = append(statements, s.roomStatements(t.Operation, t.Room)...)
	}
	err := s.commit(ctx, t, statements)
	if err != nil && !errors.Is(err, ErrUnavailable) && t.Operation != nil {
		if made, lookErr := s.made(ctx, t, err); lookErr != nil {
			return lookErr
		} else if made {
			return s.confirm(ctx, t.Operation)
		}
	}
	if taken, ok := errors.AsType[*ClaimError](err); ok {
		taken.Holder, err = s.Claimant(ctx, taken.Claim)
		if err == nil || errors.Is(err, ErrNotFound) {
			return taken
		}
	}
	return err
}

// Amend records what was learnt about a step after it had been settled, by whichever replica. The
// operation's own status is corrected only if it was Undecided. If it has expired, that is ErrNotFound.
func (s *Store) Amend(ctx context.Context, t Transition) error {
	o := t.Operation
	return s.commit(ctx, t, []statement{
		{query: `UPDATE operations SET total = total WHERE id = $1`, args: []any{o.ID}, refusal: ErrNotFound},
		{
			query: `UPDATE operations SET status = $2, sealed = $3 WHERE id = $1 AND status = 'unknown' AND $2 <> 'running'`,
			args:  []any{o.ID, string(o.Status), s.seal(o.Outcome, o.place())},
		},
	})
}

func (s *Store) commit(ctx context.Context, t Transition, statements []statement) error {
	for _, change := range t.Changes {
		more, err := s.changeStatements(change)
		if err != nil {
			return err
		}
		statements = append(statements, more...)
		if t.Room != nil && change.Before == nil && !change.After.Data && !t.Room.Replaces[change.After.Address] {
			statements = append(statements, useRoom(t.Operation, change.After))
		}
	}
	for _, revision := range t.Revisions {
		more, err := s.revisionStatements(revision)
		if err != nil {
			return err
		}
		statements = append(statements, more...)
	}
	for _, event := range t.Events { // after the changes, so that a record's lock orders its events
		statements = append(statements, eventStatement(event))
	}
	for _, step := range t.Steps {
		statements = append(statements, statement{
			query: `INSERT INTO steps (operation, number, uid, address, action, status, sealed) VALUES ($1, $2, $3, $4, $5, $6, $7)
				ON CONFLICT (operation, number) DO UPDATE SET status = excluded.status, sealed = excluded.sealed`,
			args: []any{
				t.Operation.ID, step.Number, step.Record, step.Address, step.Action, string(step.Status),
				s.seal(step.Payload, stepPlace(t.Operation.ID, step.Number)),
			},
		})
	}
	return s.db.write(ctx, "commit", statements...)
}

var (
	errOpened     = errors.New("store: the operation exists")
	errJustOpened = fmt.Errorf("%w: the operation's first commit has only now arrived", ErrUnavailable)
)

// made reports whether a transition was refused only because an earlier attempt at it went through.
func (s *Store) made(ctx context.Context, t Transition, refusal error) (bool, error) {
	switch {
	case t.Resumes != "" && errors.Is(refusal, ErrFenced):
		stored, err := s.Operation(ctx, t.Operation.ID)
		return err == nil && stored.Replica == t.Operation.Replica, err
	case t.Opens:
		return errors.Is(refusal, errOpened), nil
	case errors.Is(refusal, ErrFenced) && t.Operation.Status != Running:
		stored, err := s.Operation(ctx, t.Operation.ID)
		if errors.Is(err, ErrNotFound) {
			return false, s.awaitOpening(ctx, t.Operation)
		}
		if err == nil && stored.Status == Running && stored.Replica == t.Operation.Replica {
			return false, errJustOpened
		}
		// Only its owner ends an operation, and only once.
		return err == nil && stored.Replica == t.Operation.Replica && micros(stored.FinishedAt) == micros(t.Operation.FinishedAt), err
	case errors.Is(refusal, ErrStale) && len(t.Changes) > 0:
		return s.reached(ctx, t.Changes) // the operation is still ours
	}
	return false, nil
}

// awaitOpening makes sure that an operation which cannot be found is not on its way, in a commit that
// waits for a standby. No read shows such a row, but an insert waits for it. The insert is rolled back.
func (s *Store) awaitOpening(ctx context.Context, o *Operation) error {
	rollBack := statement{query: `DELETE FROM operations WHERE FALSE`, refusal: ErrNotFound}
	err := s.db.write(ctx, "await", append(s.operationStatements(Transition{Operation: o, Opens: true}), rollBack)...)
	switch {
	case errors.Is(err, ErrNotFound):
		return nil
	case errors.Is(err, errOpened):
		return errJustOpened
	}
	return err
}

// confirm returns once a commit that was found made is as safe as one that was answered. A primary
// that restarts shows commits that its standby lacks, and a later write waits for the standby to have them.
func (s *Store) confirm(ctx context.Context, o *Operation) error {
	return s.db.write(ctx, "confirm", statement{query: `UPDATE operations SET total = total WHERE id = $1`, args: []any{o.ID}})
}

// reached reports whether every record is just as the changes would leave it. The version alone
// does not tell: another writer's change has the same one.
func (s *Store) reached(ctx context.Context, changes []Change) (bool, error) {
	for _, change := range changes {
		stored, err := s.ByUID(ctx, cmp.Or(change.After, change.Before).UID)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return false, err
		}
		if !same(stored, change.After) {
			return false, nil
		}
	}
	return true, nil
}

func same(a, b *Record) bool {
	if a == nil || b == nil {
		return a == b
	}
	x, y := *a, *b
	x.Payload, y.Payload = nil, nil
	textX, errX := json.Marshal(x)
	textY, errY := json.Marshal(y)
	return errX == nil && errY == nil && bytes.Equal(textX, textY) && bytes.Equal(a.Payload, b.Payload)
}
