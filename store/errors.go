package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// The errors that say something about the statement, and not about the moment. Any other may pass.
var (
	// Classes of SQLSTATE: bad data, a constraint, a view's check, a missing schema, a missing right
	// or table, a size limit, and what triggers raise.
	lastingInPostgres = []string{"22", "23", "44", "3F", "42", "54", "09", "27", "2F", "38", "39", "P0"}
	lastingInSQLite   = []int{
		sqlite3.SQLITE_ERROR, sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_TOOBIG,
		sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_AUTH, sqlite3.SQLITE_NOTADB,
	}
)

// classify wraps an error of the database in ErrRejected or ErrUnavailable. It keeps nil.
func classify(ctx context.Context, span trace.Span, err error) error {
	if err == nil {
		return nil
	}
	code, lasts := lasting(err)
	if !lasts {
		span.SetStatus(codes.Error, "the database did not answer")
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	span.SetStatus(codes.Error, "the database rejected the statement")
	countRejections(ctx, code, 1)
	return fmt.Errorf("%w: %w", ErrRejected, err)
}

func countRejections(ctx context.Context, code string, n int64) {
	rejections, _ := otel.Meter(instrumentation).Int64Counter("tofugate.store.rejections",
		metric.WithDescription("Statements that the database rejected for a reason that does not pass"))
	rejections.Add(ctx, n, metric.WithAttributes(attribute.String("code", code)))
}

// lasting gives the database's own code for an error, and reports whether repeating is of no use.
func lasting(err error) (code string, lasts bool) {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return "", false // another server may answer the next try
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code, len(e.Code) > 2 && slices.Contains(lastingInPostgres, e.Code[:2])
	}
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		const primary = 0xff // the rest of an extended code only adds detail
		return strconv.Itoa(e.Code()), slices.Contains(lastingInSQLite, e.Code()&primary)
	}
	return "", false
}
