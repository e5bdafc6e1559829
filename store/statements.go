package store

import (
	"cmp"
	"slices"
)

func (s *Store) operationStatements(t Transition) []statement {
	o := t.Operation
	statements := []statement{s.operationStatement(t)}
	if !t.Opens {
		return statements
	}
	if t.Closable {
		statements = append(statements, statement{
			query: `SELECT 1 WHERE NOT EXISTS (
				SELECT 1 FROM operations WHERE type = '` + WholeNamespace + `' AND status = 'running' AND namespace = $1 AND id <> $2)`,
			args:    []any{o.Target.Namespace, o.ID},
			refusal: ErrClosed,
		})
	}
	if key := t.Idempotency; key != nil {
		// A late result may have made a success of the operation that had the key, and so used it up.
		statements = append(statements, statement{
			query: `INSERT INTO idempotency (key, fingerprint, operation) VALUES ($1, $2, $3) ON CONFLICT (key)
				DO UPDATE SET fingerprint = excluded.fingerprint, operation = excluded.operation WHERE idempotency.operation = $4
				AND NOT EXISTS (SELECT 1 FROM operations WHERE id = $4 AND status = 'succeeded')`,
			args:    []any{s.keys.sum("idempotency", key.Key), s.keys.sum("fingerprint", key.Fingerprint), o.ID, key.Replaces},
			refusal: ErrKeyTaken,
		})
	}
	if r := t.Unchanged; r != nil { // after the key, as every opening locks them in that order
		statements = append(statements, statement{
			query: `UPDATE records SET version = version WHERE uid = $1 AND version = $2`, args: []any{r.UID, r.Version}, refusal: ErrStale,
		})
	}
	return statements
}

func (s *Store) operationStatement(t Transition) statement {
	o := t.Operation
	sealed := s.seal(o.Outcome, o.place())
	switch {
	case !t.Opens:
		return statement{
			query: `UPDATE operations SET status = $3, total = $4, finished_at = $5, sealed = coalesce($6, sealed)
				WHERE id = $1 AND replica = $2 AND status = 'running'`,
			args:    []any{o.ID, o.Replica, string(o.Status), o.Total, micros(o.FinishedAt), sealed},
			refusal: ErrFenced,
		}
	case t.Resumes != "":
		return statement{
			query: `UPDATE operations SET replica = $2, status = $3, total = $4, finished_at = $5, sealed = $6
				WHERE id = $1 AND replica = $7 AND status = 'awaiting_approval'`,
			args:    []any{o.ID, o.Replica, string(o.Status), o.Total, micros(o.FinishedAt), sealed, t.Resumes},
			refusal: ErrFenced,
		}
	}
	return statement{
		query: `INSERT INTO operations (id, kind, namespace, type, name, caller, request_id, status, replica, canceled, total, created_at, finished_at, sealed)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, FALSE, $10, $11, $12, $13) ON CONFLICT DO NOTHING`,
		args: []any{
			o.ID, o.Kind, o.Target.Namespace, o.Target.Type, o.Target.Name, o.Caller, o.RequestID, string(o.Status), o.Replica,
			o.Total, micros(o.CreatedAt), micros(o.FinishedAt), sealed,
		},
		refusal: errOpened,
	}
}

func (s *Store) changeStatements(c Change) ([]statement, error) {
	row, err := s.rowStatement(c)
	if err != nil {
		return nil, err
	}
	statements := []statement{row}
	record := cmp.Or(c.After, c.Before)
	byUID := func(a, b *Record) int { return cmp.Compare(a.UID, b.UID) } // one order, so no deadlock
	for _, target := range slices.SortedFunc(slices.Values(c.Targets), byUID) {
		// An update, not a read: it waits for whoever is deleting the target, and holds them off.
		statements = append(statements, statement{
			query:   `UPDATE records SET version = version WHERE uid = $1 AND version = $2 AND locked_by = ''`,
			args:    []any{target.UID, target.Version},
			refusal: ErrStale,
		})
	}
	if c.Unreferenced {
		// The first takes the row's lock, so that the second sees every edge that was on its way.
		statements = append([]statement{
			{query: `UPDATE records SET version = version WHERE uid = $1`, args: []any{record.UID}, refusal: ErrStale},
			{
				query:   `UPDATE records SET version = version WHERE uid = $1 AND NOT EXISTS (SELECT 1 FROM edges WHERE target = $1)`,
				args:    []any{record.UID},
				refusal: ErrReferenced,
			},
		}, statements...)
	}
	if c.After == nil && record.Parent == "" {
		statements = append(statements, statement{query: `DELETE FROM record_revisions WHERE uid = $1`, args: []any{record.UID}})
	}
	return append(statements, s.lookupStatements(record, c)...), nil
}

func (s *Store) rowStatement(c Change) (statement, error) {
	if c.After == nil {
		return statement{query: `DELETE FROM records WHERE uid = $1 AND version = $2`, args: []any{c.Before.UID, c.Before.Version}, refusal: ErrStale}, nil
	}
	r := c.After
	sealed, err := s.sealRecord(r, r.place())
	switch {
	case c.Before == nil:
		r.Version = 1
		return statement{
			query: `INSERT INTO records (uid, namespace, type, name, parent, address, deposed, status, version, locked_by, object, sealed, data,
				expires_at, drifted_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 1, $9, $10, $11, $12, $13, $14) ON CONFLICT DO NOTHING`,
			args: []any{
				r.UID, r.Namespace, r.Type, r.Name, r.Parent, r.Address, r.Deposed, string(r.Status), r.Lock, s.objectSum(r.ObjectID), sealed, r.Data,
				micros(r.ExpiresAt), micros(r.DriftedAt),
			},
			refusal: ErrStale,
		}, err
	case c.Observed:
		r.Version = c.Before.Version
		return statement{
			query:   `UPDATE records SET status = $4, object = $5, sealed = $6, drifted_at = $7 WHERE uid = $1 AND version = $2 AND drifted_at = $3`,
			args:    []any{r.UID, r.Version, micros(c.Before.DriftedAt), string(r.Status), s.objectSum(r.ObjectID), sealed, micros(r.DriftedAt)},
			refusal: ErrStale,
		}, err
	}
	r.Version = c.Before.Version + 1
	query := `UPDATE records SET address = $3, deposed = $4, status = $5, version = version + 1, locked_by = $6, object = $7, sealed = $8,
		expires_at = $9, drifted_at = $10 WHERE uid = $1 AND version = $2`
	if !r.Deposed && (c.Before.Deposed || r.Address != c.Before.Address) {
		// The unique index would refuse a taken address too, but as ErrRejected.
		query += ` AND NOT EXISTS (SELECT 1 FROM records o WHERE o.parent <> '' AND NOT o.deposed AND o.parent = records.parent AND o.address = $3)`
	}
	return statement{
		query: query,
		args: []any{
			r.UID, c.Before.Version, r.Address, r.Deposed, string(r.Status), r.Lock, s.objectSum(r.ObjectID), sealed,
			micros(r.ExpiresAt), micros(r.DriftedAt),
		},
		refusal: ErrStale,
	}, err
}

// lookupStatements bring the labels, claims and edges from one form of a record to the next.
func (s *Store) lookupStatements(r *Record, c Change) []statement {
	var before, after Details
	if c.Before != nil {
		before = c.Before.Details
	}
	if c.After != nil {
		after = c.After.Details
	}
	if r.Parent != "" { // a member is in no list, and its name may be another record's
		before.Labels, after.Labels = nil, nil
	}
	var statements []statement
	add := func(refusal error, query string, args ...any) {
		statements = append(statements, statement{query: query, args: args, refusal: refusal})
	}
	for key, value := range before.Labels {
		if kept, ok := after.Labels[key]; !ok || kept != value {
			add(nil, `DELETE FROM labels WHERE label = $1 AND type = $2 AND name = $3`, s.labelSum(r.Namespace, key, value), r.Type, r.Name)
		}
	}
	for key, value := range after.Labels {
		if had, ok := before.Labels[key]; !ok || had != value {
			add(nil, `INSERT INTO labels (label, type, name, uid) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
				s.labelSum(r.Namespace, key, value), r.Type, r.Name, r.UID)
		}
	}
	for _, claim := range without(before.Claims, after.Claims) {
		add(nil, `DELETE FROM claims WHERE claim = $1 AND uid = $2`, s.key.Sum("claim", claim), r.UID)
	}
	for _, claim := range without(after.Claims, before.Claims) {
		add(&ClaimError{Claim: claim}, `INSERT INTO claims (claim, uid) VALUES ($1, $2) ON CONFLICT DO NOTHING`, s.key.Sum("claim", claim), r.UID)
	}
	for _, target := range without(before.Edges, after.Edges) {
		add(nil, `DELETE FROM edges WHERE target = $1 AND source = $2`, target, r.UID)
	}
	for _, target := range without(after.Edges, before.Edges) {
		add(nil, `INSERT INTO edges (target, source) VALUES ($1, $2) ON CONFLICT DO NOTHING`, target, r.UID)
	}
	return statements
}

// without returns what is in a but not in b, sorted, so that transactions lock rows in one order.
func without(a, b []string) []string {
	b = slices.Sorted(slices.Values(b))
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(a))), func(item string) bool {
		_, found := slices.BinarySearch(b, item)
		return found
	})
}
