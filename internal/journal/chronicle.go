package journal

import (
	"cmp"
	"context"

	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// The kinds of event. Their texts are a stored format.
const (
	Created          = "tofugate.resource.created"
	Updated          = "tofugate.resource.updated"
	Deleted          = "tofugate.resource.deleted"
	Drifted          = "tofugate.resource.drifted"
	Expired          = "tofugate.resource.expired"
	Applied          = "tofugate.stack.applied"
	Failed           = "tofugate.operation.failed"
	AwaitingApproval = "tofugate.operation.awaiting_approval"
)

// EventKinds lists every kind of event.
var EventKinds = []string{Created, Updated, Deleted, Drifted, Expired, Applied, Failed, AwaitingApproval}

// endings gives the event for each kind of operation whose purpose is to end a record.
var endings = map[string]string{"delete": Deleted, "forget": Deleted, "expire": Expired}

// include adds a change to a transition, with what it means for the record's history and for events. A
// revision gets both as the record first comes to rest with it. A member has neither: its owner's tell of it.
func include(t *store.Transition, c Change) {
	if cmp.Or(c.After, c.Before).Kind() == record.Member {
		t.Changes = append(t.Changes, c.encode())
		return
	}
	announced := announcedOf(t, c.Before)
	if c.After == nil {
		// The end of a record that nobody was told of, as in the rollback of a create, is no news.
		if kind, meant := endings[t.Operation.Kind]; meant || announced > 0 {
			t.Events = append(t.Events, event(cmp.Or(kind, Deleted), t.Operation, c.Before))
		}
		t.Changes = append(t.Changes, c.encode())
		return
	}
	isNew := c.After.Lock == "" && c.After.Revision > announced
	c.After.Announced = &announced
	if isNew {
		c.After.Announced = new(c.After.Revision)
	}
	change := c.encode()
	t.Changes = append(t.Changes, change)
	if !isNew {
		return
	}
	kept := *change.After
	kept.Operation = t.Operation.ID
	t.Revisions = append(t.Revisions, store.Revision{Record: &kept, Caller: t.Operation.Caller})
	t.Events = append(t.Events, event(revisionEvent(c.After, announced), t.Operation, c.After))
}

// announcedOf is the last revision that was announced of a record, which may be nil. One that the first
// release wrote starts its history here, at the revision that it has, and with no event.
func announcedOf(t *store.Transition, r *record.Record) int64 {
	switch {
	case r == nil:
		return 0
	case r.Announced != nil:
		return *r.Announced
	case r.Revision > 0:
		t.Revisions = append(t.Revisions, store.Revision{Record: r.Encode()})
	}
	return r.Revision
}

func revisionEvent(r *record.Record, announced int64) string {
	switch {
	case r.Kind() == record.Stack:
		return Applied
	case announced == 0:
		return Created
	}
	return Updated
}

// event tells of an operation's target. About is its record, which may be nil.
func event(kind string, op *store.Operation, about *record.Record) store.Event {
	e := store.Event{Kind: kind, Target: op.Target, Operation: op.ID, Caller: op.Caller, At: Now()}
	if about != nil {
		e.Revision = about.Revision
	}
	if about != nil && about.Kind() == record.Stack {
		e.Types = about.Notes.Types
	}
	return e
}

// Revision is a record as one of its writes left it.
type Revision struct {
	*record.Record
	Caller string // empty if that is no longer known
}

// Revisions returns up to limit of a record's revisions, the newest first, from the one with a number.
func (r Reader) Revisions(ctx context.Context, of *record.Record, from int64, limit int) ([]Revision, error) {
	rows, err := r.db.Revisions(ctx, of.UID, from, limit)
	if err != nil {
		return nil, err
	}
	var revisions []Revision
	inHistory := len(rows) > 0 && rows[0].Record.Revision >= of.Revision
	if of.Announced == nil && !inHistory && of.Revision > 0 && of.Revision <= from {
		revisions = append(revisions, Revision{Record: of}) // no write of this release has put it there yet
	}
	for _, row := range rows[:min(len(rows), limit-len(revisions))] {
		opened, err := record.Open(row.Record)
		if err != nil {
			return nil, err
		}
		revisions = append(revisions, Revision{Record: opened, Caller: row.Caller})
	}
	for i, revision := range revisions {
		if revision.Caller != "" {
			continue
		}
		if op, err := r.db.Operation(ctx, revision.Operation); err == nil { // it may have expired
			revisions[i].Caller = op.Caller
		}
	}
	return revisions, nil
}
