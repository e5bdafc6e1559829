package store

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tofugate/tofugate/internal/testenv"
)

func TestBehindAPoolerInTransactionMode(t *testing.T) {
	t.Parallel()
	direct := testenv.Postgres(t)
	opts := newOptions(t, testenv.PgBouncer(t, direct, 2))
	must(t, errors.Join(race(6, func(i int) error {
		s, err := Open(t.Context(), opts)
		if err != nil {
			return err
		}
		return errors.Join(fixture{t, s}.try(Change{After: newRecord(strconv.Itoa(i), labels("k", "v"))}), s.Close())
	})...))
	f := open(t, opts)
	f.join()
	f.named("0", "1", "2", "3", "4", "5")(f.s.List(t.Context(), Filter{Namespace: "acme", Labels: map[string]string{"k": "v"}, Limit: 10}))
	winner(t, race(6, func(i int) error { return f.try(Change{After: newRecord("c"+strconv.Itoa(i), claims("c"))}) }), func(err error) bool {
		_, ok := errors.AsType[*ClaimError](err)
		return ok
	})

	// The server's sessions are other clients' too.
	for range 2 {
		equal(t, "0", ask(t, opts.URL, `SHOW idle_in_transaction_session_timeout`))
		equal(t, "0", ask(t, opts.URL, `SELECT count(*) FROM pg_prepared_statements`))
	}
	equal(t, "0", ask(t, direct, `SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database
		WHERE locktype = 'advisory' AND datname = current_database()`))
	requireIdleLimit(f)
}

func requireIdleLimit(f fixture) {
	must(f.T, f.s.db.write(f.Context(), "test", statement{
		query: `SELECT 1 WHERE current_setting('idle_in_transaction_session_timeout') = '1min'`, refusal: errors.New("a transaction may idle for ever"),
	}))
}

func TestAPoolerWithOneConnectionIsNamed(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, testenv.PgBouncer(t, testenv.Postgres(t), 1))
	opts.Lease = time.Second
	says(t, openError(t, opts), "a pooler must allow at least 2")
}

func TestADirectConnectionKeepsItsStatementsPrepared(t *testing.T) {
	t.Parallel()
	f := open(t, newOptions(t, testenv.Postgres(t)))
	f.s.db.pool.SetMaxOpenConns(1)
	f.create("a")
	equal(t, 1, len(f.rows(`SELECT name FROM pg_prepared_statements WHERE statement LIKE 'INSERT INTO records%'`)))
	requireIdleLimit(f)
}

func TestAnotherProgramsMigrationsAreLeftAlone(t *testing.T) {
	t.Parallel()
	for name, table := range map[string]string{
		"of another shape": `CREATE TABLE migrations (name TEXT); INSERT INTO migrations VALUES ('users')`,
		"of goose": `CREATE TABLE migrations (id SERIAL, version_id BIGINT, is_applied BOOLEAN, tstamp TIMESTAMP);
			INSERT INTO migrations (version_id, is_applied) VALUES (0, TRUE), (1, TRUE)`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			opts := newOptions(t, testenv.Postgres(t))
			ask(t, opts.URL, table)
			const theirs = `SELECT string_agg(m::text, ' ') FROM migrations m`
			before, looking := ask(t, opts.URL, theirs), opts
			looking.MustExist = true
			says(t, openError(t, looking), "no gateway has used this store")

			f := open(t, opts)
			r := f.create("a")
			yields(f, r)(open(t, opts).s.Get(t.Context(), r.Key))
			must(t, openError(t, looking))
			equal(t, before, ask(t, opts.URL, theirs))
		})
	}
}

func TestTheVersionTableCanMakeWay(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, testenv.Postgres(t))
	f := open(t, opts)
	r := f.create("a")
	ask(t, opts.URL, `ALTER TABLE migrations RENAME TO tofugate_migrations; CREATE TABLE migrations (name TEXT)`)
	yields(f, r)(open(t, opts).s.Get(t.Context(), r.Key))
}

func TestATableInTheWayIsNamed(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, testenv.Postgres(t))
	ask(t, opts.URL, `CREATE TABLE plans (price INT); CREATE TABLE keys (id INT)`)
	says(t, openError(t, opts), "keys, plans", "CREATE SCHEMA")
	equal(t, "", ask(t, opts.URL, `SELECT to_regclass('migrations')`))

	// The remedy. The role is that of other tests too, so it holds for this database alone.
	ask(t, opts.URL, `CREATE SCHEMA tofugate;
		ALTER ROLE CURRENT_USER IN DATABASE `+ask(t, opts.URL, `SELECT current_database()`)+` SET search_path = tofugate`)
	open(t, opts).create("a")
}

// The first release holds the lock in its session, and reads the format from `migrations`.
func TestMigratingBesideTheFirstRelease(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, testenv.Postgres(t))
	old, err := pgx.Connect(t.Context(), opts.URL)
	must(t, err)
	_, err = old.Exec(t.Context(), `SELECT pg_advisory_lock(x'746f6675676174'::bigint)`)
	must(t, err)
	waiting, cancel := context.WithCancel(t.Context())
	defer cancel()
	answer := make(chan error, 1)
	go func() { _, err := Open(waiting, opts); answer <- err }()
	eventually(t, "the start has been refused the lock", func() bool {
		return ask(t, opts.URL, `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND query = 'rollback'`) != ""
	})
	cancel()
	says(t, <-answer, "waiting for a turn")

	must(t, old.Close(t.Context()))
	must(t, openError(t, opts))
	equal(t, "1", ask(t, opts.URL, `SELECT version_id FROM migrations WHERE version_id = 1`))
}

func TestExpiryReadsEachOperationOnlyAFewTimes(t *testing.T) {
	t.Parallel()
	const operations = 10000
	f := open(t, newOptions(t, testenv.Postgres(t)))
	f.s.db.pool.SetMaxOpenConns(1) // which is then the one whose counts are flushed
	f.exec(`INSERT INTO operations (id, namespace, kind, type, name, caller, request_id, status, replica, canceled, total, created_at, finished_at)
		SELECT $1 || '0' || n, 'acme', 'create', 'thing', n, '', n, 'succeeded', '', FALSE, 1, 1, 1 FROM generate_series(1, $2::int) n`,
		OperationPrefix, operations)
	f.exec(`ANALYZE operations`)
	must(t, f.s.Expire(t.Context(), time.Now()))
	f.exec(`SELECT pg_stat_force_next_flush()`)
	var read, deleted int
	must(t, f.s.db.pool.QueryRowContext(t.Context(),
		`SELECT seq_tup_read + idx_tup_fetch, n_tup_del FROM pg_stat_user_tables WHERE relname = 'operations'`).Scan(&read, &deleted))
	if deleted != operations || read > 3*operations {
		t.Errorf("read %d rows to delete %d of %d", read, deleted, operations)
	}
}
