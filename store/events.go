package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"
)

// Event tells of something that its transaction did. It holds no attribute's value, so it is not
// sealed. Its JSON form is a stored format: the spool holds it.
type Event struct {
	// Number counts events in the order in which they became visible, with no gap. Reading sets it.
	Number    int64     `json:"-"`
	Kind      string    `json:"kind"`
	Target    Key       `json:"target"`
	Types     []string  `json:"types,omitempty"` // those that the target is made of; none holds a space
	Revision  int64     `json:"revision"`
	Operation string    `json:"operation,omitempty"`
	Caller    string    `json:"caller"`
	At        time.Time `json:"at"`
}

func eventStatement(e Event) statement {
	return statement{
		query: `INSERT INTO record_events (kind, namespace, type, name, types, revision, operation, caller, at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		args: []any{
			e.Kind, e.Target.Namespace, e.Target.Type, e.Target.Name, strings.Join(e.Types, " "), e.Revision, e.Operation, e.Caller, micros(e.At),
		},
	}
}

const selectEvents = `SELECT number, kind, namespace, type, name, types, revision, operation, caller, at FROM record_events`

func scanEvent(rows *sql.Rows) (e Event, err error) {
	var types string
	var at int64
	err = rows.Scan(&e.Number, &e.Kind, &e.Target.Namespace, &e.Target.Type, &e.Target.Name, &types, &e.Revision, &e.Operation, &e.Caller, &at)
	e.Types, e.At = strings.Fields(types), timeAt(at)
	return e, err
}

// EventFilter picks a page of events. An empty text picks all.
type EventFilter struct {
	Namespace, Name string
	After, Through  int64 // numbers
	Limit           int
}

// Events returns events, the oldest first.
func (s *Store) Events(ctx context.Context, f EventFilter) ([]Event, error) {
	q := newQuery(selectEvents+` WHERE number > ? AND number <= ?`, f.After, f.Through)
	q.equal("namespace", f.Namespace)
	q.equal("name", f.Name)
	return collect(ctx, s.db, "events", q.add(` ORDER BY number LIMIT ?`, f.Limit), scanEvent)
}

// LastEvent returns the newest event, which is zero if there is none. Every event that was committed
// before the call has its number by then, and none that is committed later gets a lower one.
func (s *Store) LastEvent(ctx context.Context) (Event, error) {
	if err := s.numberEvents(ctx); err != nil {
		return Event{}, err
	}
	return s.lastEvent(ctx, newQuery(selectEvents+` WHERE number IS NOT NULL`))
}

// LastEventBefore is LastEvent among those that happened before a time.
func (s *Store) LastEventBefore(ctx context.Context, t time.Time) (Event, error) {
	if err := s.numberEvents(ctx); err != nil {
		return Event{}, err
	}
	return s.lastEvent(ctx, newQuery(selectEvents+` WHERE number IS NOT NULL AND at < ?`, micros(t)))
}

func (s *Store) lastEvent(ctx context.Context, q *query) (Event, error) {
	last, err := first(collect(ctx, s.db, "last event", q.add(` ORDER BY number DESC LIMIT 1`), scanEvent))
	if errors.Is(err, ErrNotFound) {
		return Event{}, nil
	}
	return last, err
}

// numberEvents numbers what PostgreSQL has committed, one replica at a time. Writers take no part in
// that, so they do not queue for it. Ordering by transaction id would need no numbers, but any long
// transaction on the server would hold all events back, and a restored dump would have other ids.
func (s *Store) numberEvents(ctx context.Context) error {
	if s.db.file != "" {
		return nil
	}
	var waiting bool
	err := s.db.row(ctx, "unnumbered", `SELECT EXISTS (SELECT 1 FROM record_events WHERE number IS NULL)`, nil, &waiting)
	if err != nil || !waiting {
		return err
	}
	return s.db.write(ctx, "number events",
		statement{query: `SELECT pg_advisory_xact_lock(hashtextextended('tofugate events', 0))`},
		statement{query: `UPDATE record_events e SET number = numbered.number FROM (
			SELECT id, (SELECT coalesce(max(number), 0) FROM record_events) + row_number() OVER (ORDER BY id) AS number
			FROM record_events WHERE number IS NULL
		) numbered WHERE e.id = numbered.id AND e.number IS NULL`},
	)
}

// ExpireEvents drops the oldest events, up to the first that happened at a time or later. So what stays
// has no gap. The newest always stays, since the next number follows from it.
func (s *Store) ExpireEvents(ctx context.Context, before time.Time) error {
	drop := statement{
		query: `DELETE FROM record_events WHERE number < (
			SELECT coalesce(min(CASE WHEN at >= $1 THEN number END), max(number))
			FROM (SELECT number, at FROM record_events WHERE number IS NOT NULL ORDER BY number LIMIT 500) oldest)`,
		args: []any{micros(before)}, refusal: ErrNotFound,
	}
	for {
		err := s.db.write(ctx, "expire events", drop)
		if errors.Is(err, ErrNotFound) {
			return nil
		}
		if err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
}
