package store

import (
	"context"
	"errors"
	"time"
)

// The table `fleets` holds the lease and the state of every sweep: of each fleet under its name, and of
// any other under a name with a colon. Replicas of the first release share the table, so it keeps its name.

func fleetPlace(name string) string { return "fleet " + name }

// FleetState returns what the last pass of a sweep saved, which is nil before the first.
func (s *Store) FleetState(ctx context.Context, name string) ([]byte, error) {
	var sealed []byte
	err := s.db.row(ctx, "fleet", `SELECT sealed FROM fleets WHERE name = $1`, []any{name}, &sealed)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	return s.open(sealed, fleetPlace(name))
}

// FleetDue reports whether a sweep's next pass is due.
func (s *Store) FleetDue(ctx context.Context, name string) (due bool, err error) {
	err = s.db.row(ctx, "fleet", `SELECT due_at <= `+s.db.now+` FROM fleets WHERE name = $1`, []any{name}, &due)
	if errors.Is(err, ErrNotFound) {
		return true, nil
	}
	return due, err
}

// BeginPass makes this replica the one that runs a sweep's pass. It returns ErrFenced while a live
// replica runs one, and, unless early is set, until the next is due.
func (r *Replica) BeginPass(ctx context.Context, name string, early bool) error {
	return r.store.db.write(ctx, "begin pass", statement{
		query: `INSERT INTO fleets (name, replica, due_at) VALUES ($1, $2, 0) ON CONFLICT (name) DO UPDATE SET replica = $2
			WHERE (fleets.replica = $2 OR ` + r.lapsed("fleets.replica") + `) AND ($3 OR fleets.due_at <= ` + r.store.db.now + `)`,
		args:    []any{name, r.ID, early},
		refusal: ErrFenced,
	})
}

// EndPass saves what a pass found, unless that is nil, and says when the next is due. It returns
// ErrFenced if another replica has begun one meanwhile.
func (r *Replica) EndPass(ctx context.Context, name string, payload []byte, next time.Duration) error {
	return r.store.db.write(ctx, "end pass", statement{
		query: `UPDATE fleets SET replica = '', due_at = ` + r.store.db.now + ` + $3, sealed = coalesce($4, sealed)
			WHERE name = $1 AND replica = $2`,
		args:    []any{name, r.ID, next.Microseconds(), r.store.seal(payload, fleetPlace(name))},
		refusal: ErrFenced,
	})
}

// SavePass saves how far a pass has come. It returns ErrFenced if another replica has begun one meanwhile.
func (r *Replica) SavePass(ctx context.Context, name string, payload []byte) error {
	return r.store.db.write(ctx, "save pass", statement{
		query:   `UPDATE fleets SET sealed = $3, due_at = ` + r.store.db.now + ` WHERE name = $1 AND replica = $2`,
		args:    []any{name, r.ID, r.store.seal(payload, fleetPlace(name))},
		refusal: ErrFenced,
	})
}

// ExpireSweeps drops the sweeps, other than fleets, that nobody runs and that have been due since before a time.
func (r *Replica) ExpireSweeps(ctx context.Context, before time.Time) error {
	return r.store.db.write(ctx, "expire sweeps", statement{
		query: `DELETE FROM fleets WHERE name LIKE '%:%' AND due_at < $1 AND ` + r.lapsed("fleets.replica"),
		args:  []any{micros(before)},
	})
}
