package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/tofugate/tofugate/internal/fair"
	"github.com/tofugate/tofugate/internal/retry"
)

const (
	defaultConnections = 16
	startLeases        = 3       // for how many leases a start waits for a primary, and then for its own lease
	cannotConnectNow   = "57P03" // the server is starting or stopping
)

var errNotReady = errors.New("PostgreSQL is not ready")

func openPostgres(ctx context.Context, opts Options) (*database, error) {
	if opts.Key == nil {
		return nil, errors.New("a store in PostgreSQL needs a key: set store.key_file or store.vault_transit")
	}
	config, err := pgx.ParseConfig(opts.URL)
	if err != nil {
		return nil, errors.New("store.url is not a valid PostgreSQL URL") // the error would quote it
	}
	connections := defaultConnections
	if text, ok := config.RuntimeParams["pool_max_conns"]; ok {
		delete(config.RuntimeParams, "pool_max_conns")
		if connections, err = strconv.Atoi(text); err != nil || connections < 2 {
			return nil, errors.New("store.url: pool_max_conns must be a number, at least 2")
		}
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 5*time.Second)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "tofugate")

	db := &database{
		connector: newConnector(candidates(config, opts), opts.Lease), shares: fair.NewPool(connections),
		now: `(extract(epoch FROM clock_timestamp()) * 1000000)::bigint`,
	}
	newWriter := func(connections int) postgresWriter {
		pool := sql.OpenDB(db.connector)
		pool.SetMaxOpenConns(connections)
		pool.SetMaxIdleConns(connections)
		return postgresWriter{db: db, pool: pool, idleLimit: `SELECT ` + idleLimit(opts.Lease, true)}
	}
	writer := newWriter(connections)
	db.pool, db.writer, db.lease = writer.pool, writer, newWriter(1)
	err = awaitPrimary(ctx, opts, func() (err error) {
		if err := db.pool.PingContext(ctx); err != nil {
			return fmt.Errorf("connecting to PostgreSQL: %w", err)
		}
		db.format, err = migratePostgres(ctx, db.pool, opts)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

// candidates returns the ways to connect, in the order to try them at first.
func candidates(config *pgx.ConnConfig, opts Options) []*pgx.ConnConfig {
	if config.ValidateConnect != nil {
		return eachHost(config)
	}
	if strings.Contains(opts.URL, "target_session_attrs") || os.Getenv("PGTARGETSESSIONATTRS") != "" {
		return []*pgx.ConnConfig{config} // any host will do, so the URL's order decides
	}
	writable := config.Copy()
	writable.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	if opts.MustExist {
		return append(eachHost(writable), config) // a command that only reads works on a standby too
	}
	return eachHost(writable)
}

// eachHost splits a config by host. The tries at one host, with TLS and then without, stay together.
func eachHost(config *pgx.ConnConfig) []*pgx.ConnConfig {
	first := config.Copy()
	first.Fallbacks = nil
	hosts := []*pgx.ConnConfig{first}
	for _, try := range config.Fallbacks {
		last := hosts[len(hosts)-1]
		if try.Host == last.Host && try.Port == last.Port {
			last.Fallbacks = append(last.Fallbacks, try)
			continue
		}
		next := config.Copy()
		next.Host, next.Port = try.Host, try.Port
		next.TLSConfig, next.Fallbacks = try.TLSConfig, nil
		hosts = append(hosts, next)
	}
	return hosts
}

// awaitPrimary repeats a start while a failover may be under way: a host takes no writes, or is silent.
func awaitPrimary(ctx context.Context, opts Options, start func() error) error {
	trying, cancel := context.WithTimeout(ctx, startLeases*opts.Lease)
	defer cancel()
	try := func() error {
		err := start()
		switch {
		case errors.Is(err, pgconn.ErrReadOnlyConnection) || hasCode(err, cannotConnectNow):
			return fmt.Errorf("%w: no host in store.url is a primary that takes writes: promote a standby, or add the primary to the URL: %w", errNotReady, err)
		case pgconn.Timeout(err) && !opts.MustExist: // a command has a person waiting
			return fmt.Errorf("%w: %w", errNotReady, err)
		}
		return err
	}
	err := try()
	if !errors.Is(err, errNotReady) || trying.Err() != nil {
		return err
	}
	if opts.Log != nil {
		opts.Log.Warn("cannot open the store yet", "error", err)
	}
	return retry.While(trying, errNotReady, 500*time.Millisecond, try)
}

func hasCode(err error, code string) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.Code == code
}

// postgresWriter sends a transaction in two round trips: all its statements, and then its end.
type postgresWriter struct {
	db        *database
	pool      *sql.DB
	idleLimit string // starts each transaction through a pooler; a direct connection has it already
}

func (w postgresWriter) write(ctx context.Context, statements []statement) error {
	return w.db.connector.outlastDrops(ctx, func() (bool, error) { return w.try(ctx, statements) })
}

// try runs the transaction once. If it fails before it is committing, it has changed nothing.
func (w postgresWriter) try(ctx context.Context, statements []statement) (committing bool, err error) {
	conn, err := w.pool.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	err = conn.Raw(func(driver any) error {
		conn := driver.(*stdlib.Conn).Conn()
		session := sessionOf(conn)
		if session.pooled {
			statements = append([]statement{{query: w.idleLimit}}, statements...)
		}
		err := sendStatements(ctx, conn, statements)
		if err == nil && w.db.mustCheckKey() && !slices.ContainsFunc(statements, checksKey) {
			err = errKeyUnchecked
		}
		if committing = err == nil; committing {
			session.committing.Store(true)
			_, err = conn.Exec(ctx, "COMMIT")
			session.committing.Store(conn.IsClosed()) // pgx cleans up after a closed one in the background
		}
		if conn.PgConn().TxStatus() != 'I' {
			if _, rollback := conn.Exec(ctx, "ROLLBACK"); rollback != nil {
				_ = conn.Close(ctx) // so that the pool drops it
			}
		}
		return err
	})
	return committing, err
}

func checksKey(s statement) bool { return errors.Is(s.refusal, errRotated) }

func sendStatements(ctx context.Context, conn *pgx.Conn, statements []statement) error {
	var batch pgx.Batch
	batch.Queue("BEGIN ISOLATION LEVEL READ COMMITTED") // which the guarded updates rely on
	for _, s := range statements {
		batch.Queue(s.query, s.args...)
	}
	results := conn.SendBatch(ctx, &batch)
	defer results.Close()
	if _, err := results.Exec(); err != nil {
		return err
	}
	for _, s := range statements {
		tag, err := results.Exec()
		if err != nil {
			return err
		}
		if s.refusal != nil && tag.RowsAffected() == 0 {
			return refused{s.refusal}
		}
	}
	return results.Close()
}

func (w postgresWriter) close() error { return w.pool.Close() }
