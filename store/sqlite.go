package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver
)

const sqliteFile = "tofugate.db"

func openSQLite(ctx context.Context, opts Options) (*database, error) {
	file, err := filepath.Abs(filepath.Join(opts.Dir, sqliteFile))
	if err != nil {
		return nil, err
	}
	source := url.URL{Scheme: "file", Path: filepath.ToSlash(file), RawQuery: url.Values{"_pragma": {
		"busy_timeout(10000)", "journal_mode(WAL)", "synchronous(FULL)", "foreign_keys(1)",
		"temp_store(MEMORY)", // or a savepoint would copy each page that it changes to a file
	}}.Encode()}
	pool, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	connections := max(4, runtime.GOMAXPROCS(0)) + 1 // readers, and the writer
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)

	format, err := migrateSQLite(ctx, pool, file, opts.MustExist)
	var conn *sql.Conn
	if err == nil {
		conn, err = pool.Conn(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", file, err), pool.Close())
	}
	w := &sqliteWriter{conn: conn, prepared: map[string]*sql.Stmt{}}
	return &database{pool: pool, writer: w, lease: w, now: `CAST(unixepoch('subsec') * 1000000 AS INTEGER)`, file: file, format: format}, nil
}

func migrateSQLite(ctx context.Context, pool *sql.DB, file string, mustExist bool) (format int64, err error) {
	turn := flock.New(file + ".migrate")
	if err := turn.Lock(); err != nil {
		return 0, err
	}
	defer turn.Close()
	return migrate(ctx, pool, goose.DialectSQLite3, "sqlite", versionTable, mustExist)
}

// Backup writes a consistent copy of a SQLite store to a new file, while a gateway may be running.
func (s *Store) Backup(ctx context.Context, file string) error {
	if s.db.file == "" {
		return errors.New("this store is in PostgreSQL: back it up with pg_dump")
	}
	file, err := filepath.Abs(file) // SQLite would read a name such as "file:x" as a URI
	if err != nil {
		return err
	}
	// VACUUM INTO accepts an empty file, so the copy is private from its first byte.
	out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = s.db.pool.ExecContext(ctx, `VACUUM INTO $1`, file); err == nil {
		err = out.Sync()
	}
	if err = errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, os.Remove(file))
	}
	return nil
}
