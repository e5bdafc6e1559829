package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tofugate/tofugate/store/internal/seal"
)

const rotationPage = 200 // rows in memory at once

// RotateDataKey seals and hashes all that the database holds under a new data key, which it wraps
// under the current state key. That is one transaction, so an interruption changes nothing. It
// refuses while a replica is running. Every Store that was open before, this one too, must be opened again.
func (s *Store) RotateDataKey(ctx context.Context) error {
	if s.db.file != "" {
		sole, err := s.lockFile()
		if err != nil {
			return err
		} else if sole == nil {
			return fmt.Errorf("a gateway is serving from %s; stop it before you rotate the data key", s.opts.Dir)
		}
		defer sole.Close()
	}
	next := &Store{keys: append(slices.Clone(s.keys), seal.NewKey())}
	next.key = next.keys.current()
	wrapped, err := s.wrap(ctx, next.keys)
	if err != nil {
		return fmt.Errorf("the state key %s: %w", s.opts.Key.Name(), err)
	}
	tx, err := s.db.pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	old := *s
	old.anyKey = true // which mends what a process of the first release wrote after an earlier rotation
	r := rotation{tx: tx, old: &old, next: next}
	if err := r.run(ctx, wrapped); err != nil {
		return fmt.Errorf("the data key is unchanged: %w", err)
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("the store is whole, under either the old data key or the new; run this again: %w", err)
	}
	return nil
}

// rotation is the transaction that takes a store from one data key to the next.
type rotation struct {
	tx   *sql.Tx
	old  *Store
	next *Store // only seals and hashes
}

func (r rotation) run(ctx context.Context, wrapped []byte) error {
	if r.old.db.file == "" {
		if err := r.shutOutReplicas(ctx); err != nil {
			return err
		}
	}
	err := r.exec(ctx,
		// The row stays, empty: a release that knows only the first key would take a store without it for a new one.
		r.old.replaceWrapped([]byte{}),
		statement{query: `INSERT INTO keys (id, wrapped) VALUES ($1, $2)`, args: []any{len(r.next.keys), wrapped}},
		statement{query: `DELETE FROM labels`},
		statement{query: `DELETE FROM claims`},
	)
	for _, table := range []func(context.Context) error{r.records, r.revisions, r.operations, r.steps, r.idempotency, r.plans, r.fleets} {
		if err == nil {
			err = table(ctx)
		}
	}
	return err
}

// shutOutReplicas fails if a replica holds a lease, and lets none take one until the transaction ends.
func (r rotation) shutOutReplicas(ctx context.Context) error {
	// Asked first without the lock too, since waiting for that would hold up their renewals.
	if err := r.requireNoLease(ctx); err != nil {
		return err
	}
	err := r.exec(ctx, statement{query: `SELECT ` + idleLimit(time.Minute, true)}, statement{query: `LOCK TABLE keys, replicas`})
	if err != nil {
		return err
	}
	if err := r.requireNoLease(ctx); err != nil {
		return err
	}
	// A commit that was sent under a lease may still be on its way, and its rows are to be sealed again too.
	// A revision comes with a change to one of these, and format 1 has no table for them.
	return r.exec(ctx, statement{query: `LOCK TABLE operations, idempotency, records, steps, plans, fleets IN SHARE MODE`})
}

func (r rotation) requireNoLease(ctx context.Context) error {
	running, err := read(ctx, r.tx, newQuery(`SELECT id FROM replicas WHERE expires_at > `+r.old.db.now+` ORDER BY id`), scanText)
	if err == nil && len(running) > 0 {
		return fmt.Errorf("these gateways are running: %s. Stop them first; one that has crashed counts until its lease lapses", strings.Join(running, ", "))
	}
	return err
}

// records also makes their labels and claims anew.
func (r rotation) records(ctx context.Context) error {
	return r.rewrite(ctx, selectRecords+`records r`, `r.uid`, []any{""}, func(rows *sql.Rows) (rewritten, error) {
		record, err := r.old.scanRecord(rows)
		if err != nil {
			return rewritten{}, err
		}
		sealed, err := r.next.sealRecord(record, record.place())
		change := changed([]any{record.UID}, `UPDATE records SET object = $2, sealed = $3 WHERE uid = $1`, r.next.objectSum(record.ObjectID), sealed)
		record.Edges = nil // they are in clear, and stay
		change.statements = append(change.statements, r.next.lookupStatements(record, Change{After: record})...)
		return change, err
	})
}

func (r rotation) revisions(ctx context.Context) error {
	if r.old.db.format < historyFormat {
		return nil
	}
	return r.rewrite(ctx, selectRevisions, `uid, number`, []any{"", 0}, func(rows *sql.Rows) (rewritten, error) {
		revision, err := r.old.scanRevision(rows)
		if err != nil {
			return rewritten{}, err
		}
		record := revision.Record
		sealed, err := r.next.sealRecord(record, revisionPlace(record, record.Revision))
		return changed([]any{record.UID, record.Revision}, `UPDATE record_revisions SET sealed = $3 WHERE uid = $1 AND number = $2`, sealed), err
	})
}

func (r rotation) operations(ctx context.Context) error {
	return r.rewrite(ctx, selectOperations+` FROM operations o`, `o.id`, []any{""}, func(rows *sql.Rows) (rewritten, error) {
		o, err := r.old.scanOperation(rows)
		if err != nil {
			return rewritten{}, err
		}
		return changed([]any{o.ID}, `UPDATE operations SET sealed = $2 WHERE id = $1`, r.next.seal(o.Outcome, o.place())), nil
	})
}

func (r rotation) steps(ctx context.Context) error {
	const withPayload = `SELECT * FROM (SELECT operation, number, sealed FROM steps WHERE sealed IS NOT NULL) s`
	return r.rewrite(ctx, withPayload, `operation, number`, []any{"", 0}, func(rows *sql.Rows) (rewritten, error) {
		var operation string
		var number int
		var sealed []byte
		if err := rows.Scan(&operation, &number, &sealed); err != nil {
			return rewritten{}, err
		}
		sealed, err := r.reseal(sealed, stepPlace(operation, number))
		return changed([]any{operation, number}, `UPDATE steps SET sealed = $3 WHERE operation = $1 AND number = $2`, sealed), err
	})
}

// idempotency goes by operation, which has one key at most, since the keys themselves change.
func (r rotation) idempotency(ctx context.Context) error {
	return r.rewrite(ctx, `SELECT operation, key, fingerprint FROM idempotency`, `operation`, []any{""}, func(rows *sql.Rows) (rewritten, error) {
		var operation string
		var key, fingerprint []byte
		err := rows.Scan(&operation, &key, &fingerprint)
		return changed([]any{operation}, `UPDATE idempotency SET key = $2, fingerprint = $3 WHERE operation = $1`,
			sumAgain(r.next.key, key), sumAgain(r.next.key, fingerprint)), err
	})
}

func (r rotation) plans(ctx context.Context) error {
	return r.rewrite(ctx, `SELECT id, namespace, name, sealed FROM plans`, `id`, []any{""}, func(rows *sql.Rows) (rewritten, error) {
		var id string
		var stack Key
		var sealed []byte
		if err := rows.Scan(&id, &stack.Namespace, &stack.Name, &sealed); err != nil {
			return rewritten{}, err
		}
		sealed, err := r.reseal(sealed, planPlace(stack, id))
		return changed([]any{id}, `UPDATE plans SET sealed = $2 WHERE id = $1`, sealed), err
	})
}

func (r rotation) fleets(ctx context.Context) error {
	return r.rewrite(ctx, `SELECT name, sealed FROM fleets`, `name`, []any{""}, func(rows *sql.Rows) (rewritten, error) {
		var name string
		var sealed []byte
		if err := rows.Scan(&name, &sealed); err != nil {
			return rewritten{}, err
		}
		sealed, err := r.reseal(sealed, fleetPlace(name))
		return changed([]any{name}, `UPDATE fleets SET sealed = $2 WHERE name = $1`, sealed), err
	})
}

func (r rotation) reseal(sealed []byte, place string) ([]byte, error) {
	plain, err := r.old.open(sealed, place)
	return r.next.seal(plain, place), err
}

// rewritten is what takes one row to the next key.
type rewritten struct {
	id         []any // the row's values in the columns that order its table
	statements []statement
}

// changed makes a row's update, whose arguments are its id and then the values.
func changed(id []any, update string, values ...any) rewritten {
	return rewritten{id: id, statements: []statement{{query: update, args: slices.Concat(id, values)}}}
}

// rewrite goes through a table a page at a time, in the order of some columns, from the row after an id.
func (r rotation) rewrite(ctx context.Context, from, order string, after []any, scan func(*sql.Rows) (rewritten, error)) error {
	for {
		q := newQuery(from+` WHERE (`+order+`) > (?`+strings.Repeat(", ?", len(after)-1)+`)`, after...)
		page, err := read(ctx, r.tx, q.add(` ORDER BY `+order+` LIMIT ?`, rotationPage), scan)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, row := range page {
			if err := r.exec(ctx, row.statements...); err != nil {
				return err
			}
			after = row.id
		}
	}
}

func read[T any](ctx context.Context, tx *sql.Tx, q *query, scan func(*sql.Rows) (T, error)) (all []T, err error) {
	rows, err := tx.QueryContext(ctx, q.text.String(), q.args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		one, err := scan(rows)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, rows.Err()
}

func (r rotation) exec(ctx context.Context, statements ...statement) error {
	for _, s := range statements {
		result, err := r.tx.ExecContext(ctx, s.query, s.args...)
		if err != nil {
			return err
		}
		if touched, err := result.RowsAffected(); s.refusal != nil && touched == 0 {
			return errors.Join(s.refusal, err)
		}
	}
	return nil
}
