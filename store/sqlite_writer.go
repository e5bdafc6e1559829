package store

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/tofugate/tofugate/internal/batch"
)

// sqliteWriter owns the one connection that writes. Transactions that arrive while another is
// being flushed share the next flush, each inside a savepoint of its own.
type sqliteWriter struct {
	queue    batch.Queue[*transaction]
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

type transaction struct {
	statements []statement
	err        error
}

var errNotFlushed = errors.New("the transaction's group was cut short")

func (w *sqliteWriter) write(ctx context.Context, statements []statement) error {
	ctx = context.WithoutCancel(ctx) // the group is not this caller's to cancel
	t := &transaction{statements: statements}
	w.queue.Do(t, func(group []*transaction) {
		err := errNotFlushed // which stays after a panic
		defer func() {
			if err == nil {
				return
			}
			_ = w.exec(ctx, statement{query: "ROLLBACK"}) // SQLite may have done so already
			for _, member := range group {
				member.err = err
			}
		}()
		err = w.flush(ctx, group)
	})
	return t.err
}

func (w *sqliteWriter) flush(ctx context.Context, group []*transaction) error {
	if err := w.exec(ctx, statement{query: "BEGIN IMMEDIATE"}); err != nil {
		return err
	}
	if len(group) == 1 {
		if err := w.exec(ctx, group[0].statements...); err != nil {
			return err
		}
		return w.exec(ctx, statement{query: "COMMIT"})
	}
	for _, t := range group {
		if err := w.exec(ctx, statement{query: "SAVEPOINT member"}); err != nil {
			return err
		}
		if t.err = w.exec(ctx, t.statements...); t.err != nil {
			if w.exec(ctx, statement{query: "ROLLBACK TO member"}) != nil {
				// SQLite has rolled the whole group back, as it may on a full disk. Only the text is passed
				// on, since that is no verdict on anyone's statements.
				return errors.New(t.err.Error())
			}
		}
		if err := w.exec(ctx, statement{query: "RELEASE member"}); err != nil {
			return err
		}
	}
	return w.exec(ctx, statement{query: "COMMIT"})
}

func (w *sqliteWriter) exec(ctx context.Context, statements ...statement) error {
	for _, s := range statements {
		stmt, ok := w.prepared[s.query]
		if !ok {
			var err error
			if stmt, err = w.conn.PrepareContext(ctx, s.query); err != nil {
				return err
			}
			w.prepared[s.query] = stmt
		}
		if strings.HasPrefix(s.query, "SELECT") { // SQLite counts only the rows that a statement changes
			if err := stmt.QueryRowContext(ctx, s.args...).Scan(new(any)); errors.Is(err, sql.ErrNoRows) {
				return refused{s.refusal}
			} else if err != nil {
				return err
			}
			continue
		}
		result, err := stmt.ExecContext(ctx, s.args...)
		if err != nil {
			return err
		}
		if s.refusal != nil {
			if touched, err := result.RowsAffected(); err != nil {
				return err
			} else if touched == 0 {
				return refused{s.refusal}
			}
		}
	}
	return nil
}

func (w *sqliteWriter) close() (err error) {
	w.queue.Between(func() {
		for _, stmt := range w.prepared {
			err = errors.Join(err, stmt.Close())
		}
		err = errors.Join(err, w.conn.Close())
	})
	return err
}
