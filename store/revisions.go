package store

import (
	"cmp"
	"context"
	"database/sql"
	"strconv"
)

// DefaultRevisions is how many revisions of a record are kept, unless the Options say.
const DefaultRevisions = 20

// Revision is a record as a write left it. Its JSON form is a stored format: the spool holds it.
type Revision struct {
	Record *Record `json:"record"` // read back with its uid, key, details and payload
	Caller string  `json:"caller,omitempty"`
}

func revisionPlace(r *Record, number int64) string {
	return "revision " + strconv.FormatInt(number, 10) + " of " + r.place()
}

// revisionStatements add to a record's history, and drop what then passes its bound.
func (s *Store) revisionStatements(revision Revision) ([]statement, error) {
	r := revision.Record
	sealed, err := s.sealRecord(r, revisionPlace(r, r.Revision))
	statements := []statement{{
		query: `INSERT INTO record_revisions (uid, number, namespace, type, name, caller, sealed)
			VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		args: []any{r.UID, r.Revision, r.Namespace, r.Type, r.Name, revision.Caller, sealed},
	}}
	if last := r.Revision - int64(cmp.Or(s.opts.Revisions, DefaultRevisions)); last > 0 {
		statements = append(statements, statement{query: `DELETE FROM record_revisions WHERE uid = $1 AND number <= $2`, args: []any{r.UID, last}})
	}
	return statements, err
}

const selectRevisions = `SELECT uid, number, namespace, type, name, caller, sealed FROM record_revisions`

func (s *Store) scanRevision(rows *sql.Rows) (Revision, error) {
	r := new(Record)
	revision := Revision{Record: r}
	var number int64
	var sealed sql.RawBytes
	if err := rows.Scan(&r.UID, &number, &r.Namespace, &r.Type, &r.Name, &revision.Caller, &sealed); err != nil {
		return revision, err
	}
	return revision, s.openRecord(r, sealed, revisionPlace(r, number))
}

// Revisions returns a record's revisions, the newest first, from the one with a number.
func (s *Store) Revisions(ctx context.Context, uid string, from int64, limit int) ([]Revision, error) {
	q := newQuery(selectRevisions+` WHERE uid = ? AND number <= ? ORDER BY number DESC LIMIT ?`, uid, from, limit)
	return collect(ctx, s.db, "revisions", q, s.scanRevision)
}
