package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pressly/goose/v3"

	"github.com/tofugate/tofugate/internal/retry"
)

const (
	migrationLock = 0x746f6675676174 // an advisory lock; any number that others do not use
	// spareVersionTable stands in where another program has a table with the usual name. Elsewhere the
	// usual one stays, since earlier releases know no other.
	spareVersionTable = "tofugate_migrations"
)

var errMigrating = errors.New("another replica is migrating the store")

// migratePostgres makes replicas that start together take turns. The lock is taken here because
// goose would make its own table before it took one.
func migratePostgres(ctx context.Context, pool *sql.DB, opts Options) (format int64, err error) {
	var lock *sql.Tx
	err = retry.While(ctx, errMigrating, 250*time.Millisecond, func() (err error) {
		lock, err = lockMigrations(ctx, pool)
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("waiting for a turn to migrate the store: %w", err)
	}
	defer lock.Rollback()

	looking, cancel := context.WithTimeout(ctx, max(startLeases*opts.Lease, 5*time.Second))
	defer cancel()
	found, err := lookAtSchema(looking, pool)
	if err != nil && looking.Err() != nil && ctx.Err() == nil {
		return 0, fmt.Errorf("PostgreSQL gave no second connection, and a pooler must allow at least 2: %w", err)
	} else if err != nil {
		return 0, fmt.Errorf("listing the database's tables: %w", err)
	}
	if taken := found.clashes(); len(taken) > 0 && !opts.MustExist {
		return 0, fmt.Errorf("another program's tables have names that the store needs: %s. Give it a database of its own, or a schema: "+
			"CREATE SCHEMA tofugate AUTHORIZATION its_role; ALTER ROLE its_role SET search_path = tofugate", strings.Join(taken, ", "))
	}
	return migrate(ctx, pool, goose.DialectPostgres, "postgres", found.versionTable(), opts.MustExist)
}

// lockMigrations returns a transaction that holds the lock: behind a pooler, a session cannot. It
// does not wait, since waiters could take all of the pooler's connections from the holder.
func lockMigrations(ctx context.Context, pool *sql.DB) (*sql.Tx, error) {
	tx, err := pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return nil, err
	}
	var locked bool
	var limit string // none, for it is idle while another connection migrates
	err = tx.QueryRowContext(ctx, `SELECT pg_try_advisory_xact_lock($1), `+idleLimit(0, true), int64(migrationLock)).Scan(&locked, &limit)
	if err == nil && !locked {
		err = errMigrating
	}
	if err != nil {
		_ = tx.Rollback()
		return nil, err
	}
	return tx, nil
}

// schema is what the schema holds in which the store's tables are made.
type schema struct {
	names    []string // of its tables, and of all else that a table cannot share a name with
	hasStore bool
}

func lookAtSchema(ctx context.Context, pool *sql.DB) (found schema, err error) {
	rows, err := pool.QueryContext(ctx, `SELECT relname::text,
			relname = 'keys' AND EXISTS (SELECT 1 FROM pg_attribute WHERE attrelid = c.oid AND attname = 'wrapped')
		FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE nspname = current_schema()`)
	if err != nil {
		return found, err
	}
	defer rows.Close()
	for rows.Next() {
		var name string
		var ours bool
		if err := rows.Scan(&name, &ours); err != nil {
			return found, err
		}
		found.names = append(found.names, name)
		found.hasStore = found.hasStore || ours
	}
	return found, rows.Err()
}

// versionTable names the table that says which migrations have run.
func (s schema) versionTable() string {
	if slices.Contains(s.names, spareVersionTable) || slices.Contains(s.names, versionTable) && !s.hasStore {
		return spareVersionTable
	}
	return versionTable
}

// clashes returns the tables that a new store could not make.
func (s schema) clashes() (taken []string) {
	if s.hasStore {
		return nil
	}
	text, _ := migrations.ReadFile("migrations/postgres/0001_tables.sql") // it is embedded
	for _, match := range regexp.MustCompile(`CREATE TABLE (\w+)`).FindAllStringSubmatch(string(text), -1) {
		if slices.Contains(s.names, match[1]) {
			taken = append(taken, match[1])
		}
	}
	return taken
}
