package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"
)

// Room is what an operation takes of its namespace's quotas. It is weighed in the transaction that opens
// the operation, and is held until the records have been made or the operation has ended, however it ends.
type Room struct {
	Ceilings []Ceiling
	Adds     map[string]int // the records that it will make, by type
	// Replaces holds the addresses at which a new record only takes over from another, and so uses no room.
	Replaces map[string]bool
}

// Ceiling refuses an operation with ErrStale if its namespace's Usage, summed over all types but some, is
// above a number.
type Ceiling struct {
	Except []string
	Max    int
}

// usage yields a type and a count, in several rows for a type. Each ? is the namespace.
const usage = `SELECT type, count(*) AS n FROM records WHERE parent = '' AND namespace = ? GROUP BY type
	UNION ALL SELECT type, count(*) FROM records WHERE parent <> '' AND namespace = ? AND data IS NOT TRUE GROUP BY type
	UNION ALL SELECT r.type, r.n FROM quota_reservations r JOIN operations o ON o.id = r.operation WHERE r.namespace = ? AND o.status = 'running'`

// Usage counts a namespace's records by type, with those that running operations hold Room for. It
// leaves out Data.
func (s *Store) Usage(ctx context.Context, namespace string) (map[string]int, error) {
	counts, q := map[string]int{}, newQuery(usage, namespace, namespace, namespace)
	err := s.db.rows(ctx, "usage", q.text.String(), q.args, func(rows *sql.Rows) error {
		var typeName string
		var n int
		err := rows.Scan(&typeName, &n)
		if n > 0 {
			counts[typeName] += n
		}
		return err
	})
	return counts, err
}

// roomStatements follow the statement that makes the operation.
func (s *Store) roomStatements(o *Operation, room *Room) (statements []statement) {
	namespace := o.Target.Namespace
	if s.db.file == "" { // SQLite has one writer anyway
		statements = append(statements, statement{query: `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, args: []any{"tofugate quota " + namespace}})
	}
	for _, ceiling := range room.Ceilings {
		q := newQuery(`SELECT 1 WHERE (SELECT coalesce(sum(n), 0) FROM (`+usage+`) counted WHERE type NOT IN (''`, namespace, namespace, namespace)
		for _, typeName := range ceiling.Except {
			q.add(`, ?`, typeName)
		}
		q.add(`)) <= CAST(? AS BIGINT)`, ceiling.Max)
		statements = append(statements, statement{query: q.text.String(), args: q.args, refusal: ErrStale})
	}
	statements = append(statements, statement{
		query: `DELETE FROM quota_reservations WHERE namespace = $1
			AND NOT EXISTS (SELECT 1 FROM operations WHERE id = quota_reservations.operation AND status = 'running')`,
		args: []any{namespace},
	})
	for _, typeName := range slices.Sorted(maps.Keys(room.Adds)) {
		statements = append(statements, statement{
			query: `INSERT INTO quota_reservations (namespace, operation, type, n) VALUES ($1, $2, $3, $4)`,
			args:  []any{namespace, o.ID, typeName, room.Adds[typeName]},
		})
	}
	return statements
}

// useRoom turns a reservation into the record that it was for.
func useRoom(o *Operation, made *Record) statement {
	return statement{
		query: `UPDATE quota_reservations SET n = n - 1 WHERE namespace = $1 AND operation = $2 AND type = $3 AND n > 0`,
		args:  []any{made.Namespace, o.ID, made.Type},
	}
}

// MarkData sets Data on the members that an earlier release wrote, which had no such field. IsData tells
// from the payload. Until then each counts as an object.
func (s *Store) MarkData(ctx context.Context, isData func(*Record) bool) error {
	for {
		members, err := s.records(ctx, "unmarked", newQuery(selectRecords+`records r WHERE r.parent <> '' AND r.data IS NULL LIMIT 500`))
		if err != nil || len(members) == 0 {
			return err
		}
		for _, r := range members {
			// One at a time, so that it can be part of no deadlock.
			mark := statement{query: `UPDATE records SET data = $2 WHERE uid = $1`, args: []any{r.UID, isData(r)}}
			if err := s.db.write(ctx, "mark", mark); err != nil {
				return err
			}
		}
	}
}
