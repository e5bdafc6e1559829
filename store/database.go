package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync"

	"go.opentelemetry.io/otel/trace"
)

// database is all that differs between SQLite and PostgreSQL.
type database struct {
	pool   *sql.DB
	writer writer
	lease  writer // for renewals, which must not queue behind other work
	now    string // the database's clock, in microseconds
	file   string // SQLite's; empty for PostgreSQL

	connector *connector // PostgreSQL's; nil for SQLite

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

func (db *database) write(ctx context.Context, name string, statements ...statement) error {
	return db.writeOn(ctx, db.writer, name, statements...)
}

func (db *database) writeOn(ctx context.Context, w writer, name string, statements ...statement) error {
	ctx, span := startSpan(ctx, name)
	defer span.End()
	err := w.write(ctx, statements)
	if r, ok := errors.AsType[refused](err); ok {
		return r.error
	}
	return classify(ctx, span, err)
}

// rows calls scan for each row of a query.
func (db *database) rows(ctx context.Context, name, query string, args []any, scan func(*sql.Rows) error) error {
	ctx, span := startSpan(ctx, name)
	defer span.End()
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

func (db *database) query(ctx context.Context, query string, args []any) (*sql.Rows, error) {
	if db.file == "" {
		return db.pool.QueryContext(ctx, query, args...) // pgx prepares by itself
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
