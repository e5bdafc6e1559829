package store

import (
	"bytes"
	"context"
	"database/sql"
	"slices"
	"strconv"
	"time"
)

// OperationPrefix starts the id of every operation.
const OperationPrefix = "op_"

// Progress says how far an operation or a step has come.
type Progress string

// A step is Pending until just before its call is sent, so one that is found Pending never was.
const (
	Pending      Progress = "pending"
	Running      Progress = "running"
	Succeeded    Progress = "succeeded"
	Unsuccessful Progress = "failed"
	Undecided    Progress = "unknown"
	// Awaiting is an operation that has done nothing yet, and belongs to no replica. In place of one it has
	// a token, which changes whenever the operation is written.
	Awaiting Progress = "awaiting_approval"
)

// WholeNamespace is the type of the target of an operation that closes its namespace while it runs.
const WholeNamespace = "$namespace"

// Operation is one durable write request, and its entry in the audit trail. Its JSON form is a
// stored format: the spool holds it.
type Operation struct {
	ID         string    `json:"id"`
	Kind       string    `json:"kind"`
	Target     Key       `json:"target"`
	Caller     string    `json:"caller"`
	RequestID  string    `json:"request_id"`
	Status     Progress  `json:"status"`
	Replica    string    `json:"replica"`
	Canceled   bool      `json:"canceled,omitempty"`
	Total      int       `json:"total"` // the steps that it expects to take
	CreatedAt  time.Time `json:"created_at"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	Outcome    []byte    `json:"outcome,omitempty"`
}

// Step is one provider call that changes something.
type Step struct {
	Number  int      `json:"number"`
	Record  string   `json:"record"` // a uid
	Address string   `json:"address,omitempty"`
	Action  string   `json:"action"`
	Status  Progress `json:"status"`
	Payload []byte   `json:"payload,omitempty"`
}

// Open reports whether the step still holds its record's lock.
func (s Step) Open() bool { return s.Status == Pending || s.Status == Running }

// Idempotency is a caller's key for a request.
type Idempotency struct {
	Key         string // with whatever scopes it
	Fingerprint string // of the request
	// Replaces is the operation that had the key and did not use it up, or empty for a new key.
	Replaces string
}

const selectOperations = `SELECT o.id, o.kind, o.namespace, o.type, o.name, o.caller, o.request_id, o.status, o.replica,
	o.canceled, o.total, o.created_at, o.finished_at, o.sealed`

// unsucceeded is spelled out beside a status that implies it, so that the partial index serves.
const unsucceeded = `o.status <> 'succeeded'`

func (o *Operation) place() string { return "operation " + o.Target.Namespace + "/" + o.ID }

func stepPlace(operation string, number int) string {
	return "step " + operation + "/" + strconv.Itoa(number)
}

func (s *Store) scanOperation(rows *sql.Rows, more ...any) (*Operation, error) {
	o := new(Operation)
	var created, finished int64
	var sealed sql.RawBytes
	err := rows.Scan(append([]any{
		&o.ID, &o.Kind, &o.Target.Namespace, &o.Target.Type, &o.Target.Name, &o.Caller, &o.RequestID, &o.Status, &o.Replica,
		&o.Canceled, &o.Total, &created, &finished, &sealed,
	}, more...)...)
	if err != nil {
		return nil, err
	}
	o.CreatedAt, o.FinishedAt = timeAt(created), timeAt(finished)
	o.Outcome, err = s.open(sealed, o.place())
	return o, err
}

func (s *Store) operations(ctx context.Context, name string, q *query) ([]*Operation, error) {
	return collect(ctx, s.db, name, q, func(rows *sql.Rows) (*Operation, error) { return s.scanOperation(rows) })
}

// Operation returns the operation with this id, or ErrNotFound.
func (s *Store) Operation(ctx context.Context, id string) (*Operation, error) {
	return first(s.operations(ctx, "operation", newQuery(selectOperations+` FROM operations o WHERE o.id = ?`, id)))
}

// Keyed returns the operation that has an idempotency key, and whether it was for the same request.
func (s *Store) Keyed(ctx context.Context, key Idempotency) (op *Operation, same bool, err error) {
	var fingerprint []byte
	q := newQuery(selectOperations+`, i.fingerprint FROM idempotency i JOIN operations o ON o.id = i.operation WHERE i.key = ?`,
		s.keys.sum("idempotency", key.Key))
	op, err = first(collect(ctx, s.db, "idempotency", q, func(rows *sql.Rows) (*Operation, error) {
		return s.scanOperation(rows, &fingerprint)
	}))
	return op, bytes.Equal(fingerprint, s.keys.sum("fingerprint", key.Fingerprint)), err
}

// OperationFilter picks a page of a namespace's operations.
type OperationFilter struct {
	Namespace string
	Types     []string // nil for all
	Name      string
	Status    Progress
	RequestID string
	Before    string // the id of the last of the page before
	Limit     int
}

// Operations returns operations, the newest first.
func (s *Store) Operations(ctx context.Context, f OperationFilter) ([]*Operation, error) {
	q := newQuery(selectOperations+` FROM operations o WHERE o.namespace = ?`, f.Namespace)
	q.oneOf("o.type", f.Types)
	q.equal("o.name", f.Name)
	if q.equal("o.status", string(f.Status)); f.Status != "" && f.Status != Succeeded {
		q.add(` AND ` + unsucceeded)
	}
	q.equal("o.request_id", f.RequestID)
	if f.Before != "" {
		q.add(` AND o.id < ?`, f.Before)
	}
	return s.operations(ctx, "operations", q.add(` ORDER BY o.id DESC LIMIT ?`, f.Limit))
}

// AwaitingSince returns some operations, of any namespace, that have been Awaiting since before a time.
func (s *Store) AwaitingSince(ctx context.Context, before time.Time, limit int) ([]*Operation, error) {
	return s.operations(ctx, "awaiting", newQuery(
		selectOperations+` FROM operations o WHERE o.status = 'awaiting_approval' AND `+unsucceeded+` AND o.created_at < ? LIMIT ?`, micros(before), limit))
}

// OperationTypes lists the types that a namespace's operations were for, in order.
func (s *Store) OperationTypes(ctx context.Context, namespace string) ([]string, error) {
	return s.distinctTypes(ctx, `operations WHERE`, namespace)
}

// Steps returns an operation's steps in order.
func (s *Store) Steps(ctx context.Context, operation string) ([]Step, error) {
	q := newQuery(`SELECT number, uid, address, action, status, sealed FROM steps WHERE operation = ? ORDER BY number`, operation)
	return collect(ctx, s.db, "steps", q, func(rows *sql.Rows) (step Step, err error) {
		var sealed sql.RawBytes
		if err := rows.Scan(&step.Number, &step.Record, &step.Address, &step.Action, &step.Status, &sealed); err != nil {
			return step, err
		}
		step.Payload, err = s.open(sealed, stepPlace(operation, step.Number))
		return step, err
	})
}

// CountSteps returns how many steps of each status some operations have, by their ids.
func (s *Store) CountSteps(ctx context.Context, operations []string) (map[string]map[Progress]int, error) {
	counts := map[string]map[Progress]int{}
	for some := range slices.Chunk(operations, longestList) {
		q := newQuery(`SELECT operation, status, count(*) FROM steps WHERE TRUE`)
		q.oneOf("operation", some)
		q.add(` GROUP BY operation, status`)
		err := s.db.rows(ctx, "count steps", q.text.String(), q.args, func(rows *sql.Rows) error {
			var operation string
			var status Progress
			var n int
			err := rows.Scan(&operation, &status, &n)
			if counts[operation] == nil {
				counts[operation] = map[Progress]int{}
			}
			counts[operation][status] = n
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return counts, nil
}

// Expire drops the operations that finished before a time, with their steps and idempotency keys.
// It goes by ranges of ids: given a list of them, PostgreSQL may read the whole table for each batch.
func (s *Store) Expire(ctx context.Context, before time.Time) error {
	bound := firstID(OperationPrefix, before) // an operation starts before it ends
	for after := ""; ctx.Err() == nil; {
		var last sql.NullString
		err := s.db.row(ctx, "expire", `SELECT max(id) FROM (SELECT id FROM operations WHERE id > $1 AND id < $2 ORDER BY id LIMIT 500) oldest`,
			[]any{after, bound}, &last)
		if err != nil || !last.Valid {
			return err
		}
		err = s.db.write(ctx, "expire", statement{
			query: `DELETE FROM operations WHERE id > $1 AND id <= $2 AND status NOT IN ('running', 'awaiting_approval') AND finished_at < $3`,
			args:  []any{after, last.String, micros(before)},
		})
		if err != nil {
			return err
		}
		after = last.String
	}
	return ctx.Err()
}

// Cancel asks a running operation to start nothing new. Its replica sees that in Canceled.
func (s *Store) Cancel(ctx context.Context, operation string) error {
	return s.db.write(ctx, "cancel", statement{
		query: `UPDATE operations SET canceled = TRUE WHERE id = $1 AND status = 'running'`, args: []any{operation},
	})
}

// Canceled reports whether an operation has been cancelled.
func (s *Store) Canceled(ctx context.Context, operation string) (canceled bool, err error) {
	err = s.db.row(ctx, "canceled", `SELECT canceled FROM operations WHERE id = $1`, []any{operation}, &canceled)
	return canceled, err
}
