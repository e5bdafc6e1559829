package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"go.opentelemetry.io/otel/trace"

	"github.com/tofugate/tofugate/internal/fair"
)

// database is all that differs between SQLite and PostgreSQL.
type database struct {
	pool   *sql.DB
	writer writer
	lease  writer // for renewals, which must not queue behind other work
	now    string // the database's clock, in microseconds
	file   string // SQLite's; empty for PostgreSQL
	format int64  // of the tables, which is not the newest if they were opened with MustExist

	connector *connector  // PostgreSQL's; nil for SQLite
	shares    *fair.Queue // of PostgreSQL's connections

	// keyCheck refuses a process whose data key has been rotated away. No rotation starts while a
	// replica holds its lease, so it is spared the check for that long.
	keyCheck *statement
	replica  atomic.Pointer[Replica]

	prepared sync.Map // by query
}

// writer runs statements as one transaction.
type writer interface {
	write(ctx context.Context, statements []statement) error
	close() error
}

// statement is one part of a transaction.
type statement struct {
	query string
	args  []any
	// refusal rolls the transaction back if the statement touches no row. Nil allows that.
	refusal error
}

// refused carries a statement's refusal out of a writer, apart from the database's own errors.
type refused struct{ error }

// errKeyUnchecked is a writer's word that it has rolled back, since the lease lapsed before the commit.
var errKeyUnchecked = errors.New("the transaction must check the data key")

func (db *database) write(ctx context.Context, name string, statements ...statement) error {
	give, err := db.takeShare(ctx)
	if err != nil {
		return err
	}
	defer give()
	return db.writeOn(ctx, db.writer, name, statements...)
}

// takeShare waits until the context's namespace may use one more connection.
func (db *database) takeShare(ctx context.Context) (give func(), err error) {
	if db.shares == nil {
		return func() {}, nil
	}
	if give, err = db.shares.Take(ctx); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return give, nil
}

func (db *database) writeOn(ctx context.Context, w writer, name string, statements ...statement) error {
	ctx, span := startSpan(ctx, name)
	defer span.End()
	err := errKeyUnchecked
	if !db.mustCheckKey() {
		err = w.write(ctx, statements)
	}
	if errors.Is(err, errKeyUnchecked) {
		err = w.write(ctx, append([]statement{*db.keyCheck}, statements...))
	}
	if r, ok := errors.AsType[refused](err); ok {
		return r.error
	}
	return classify(ctx, span, err)
}

func (db *database) mustCheckKey() bool {
	if r := db.replica.Load(); r != nil {
		_, held := r.Term()
		return !held
	}
	return db.keyCheck != nil
}

// checkKey fails if the data key has been rotated. A search by a hash under the old one would find nothing.
func (db *database) checkKey(ctx context.Context) error {
	verdict := db.keyCheck.refusal
	err := db.scan(ctx, "key", db.keyCheck.query, db.keyCheck.args, func(*sql.Rows) error {
		verdict = nil
		return nil
	})
	return cmp.Or(err, verdict)
}

// rows calls scan for each row of a query.
func (db *database) rows(ctx context.Context, name, query string, args []any, scan func(*sql.Rows) error) error {
	err := db.scan(ctx, name, query, args, scan)
	if db.mustCheckKey() && !errors.Is(err, ErrUnavailable) { // afterwards, for a lease can lapse during a query
		return cmp.Or(db.checkKey(ctx), err)
	}
	return err
}

func (db *database) scan(ctx context.Context, name, query string, args []any, scan func(*sql.Rows) error) error {
	ctx, span := startSpan(ctx, name)
	defer span.End()
	give, err := db.takeShare(ctx)
	if err != nil {
		return err
	}
	defer give()
	rows, err := db.query(ctx, query, args)
	if err != nil {
		return classify(ctx, span, err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return classify(ctx, span, rows.Err())
}

func (db *database) query(ctx context.Context, query string, args []any) (rows *sql.Rows, err error) {
	if db.file == "" { // pgx prepares by itself
		err = db.connector.outlastDrops(ctx, func() (committing bool, err error) {
			rows, err = db.pool.QueryContext(ctx, query, args...) //nolint:rowserrcheck // scan does
			return false, err
		})
		return rows, err
	}
	// SQLite does not stall, and watching a context would cost each query two goroutines.
	ctx = context.WithoutCancel(ctx)
	if strings.Contains(query, " IN (") { // one text for each length of the list: too many to keep
		return db.pool.QueryContext(ctx, query, args...)
	}
	stmt, ok := db.prepared.Load(query)
	if !ok {
		fresh, err := db.pool.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		if stmt, ok = db.prepared.LoadOrStore(query, fresh); ok {
			_ = fresh.Close()
		}
	}
	return stmt.(*sql.Stmt).QueryContext(ctx, args...)
}

// row scans the one row of a query, or returns ErrNotFound.
func (db *database) row(ctx context.Context, name, query string, args []any, into ...any) error {
	found := ErrNotFound
	err := db.rows(ctx, name, query, args, func(rows *sql.Rows) error {
		found = nil
		return rows.Scan(into...)
	})
	if err != nil {
		return err
	}
	return found
}

// collect returns what scan makes of each row of a query.
func collect[T any](ctx context.Context, db *database, name string, q *query, scan func(*sql.Rows) (T, error)) ([]T, error) {
	var all []T
	err := db.rows(ctx, name, q.text.String(), q.args, func(rows *sql.Rows) error {
		one, err := scan(rows)
		all = append(all, one)
		return err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

func first[T any](all []T, err error) (one T, _ error) {
	if err != nil {
		return one, err
	}
	if len(all) == 0 {
		return one, ErrNotFound
	}
	return all[0], nil
}

func scanText(rows *sql.Rows) (text string, err error) {
	err = rows.Scan(&text)
	return text, err
}

// startSpan traces work that is part of a trace. Background chores start none of their own.
func startSpan(ctx context.Context, name string) (context.Context, trace.Span) {
	if parent := trace.SpanFromContext(ctx); !parent.SpanContext().IsSampled() {
		return ctx, trace.SpanFromContext(context.Background())
	}
	return tracer.Start(ctx, "store "+name, trace.WithSpanKind(trace.SpanKindClient))
}

func (db *database) close() error {
	err := db.writer.close()
	if db.lease != db.writer {
		err = errors.Join(err, db.lease.close())
	}
	return errors.Join(err, db.pool.Close())
}
