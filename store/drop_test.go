package store

import (
	"database/sql"
	"errors"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tofugate/tofugate/internal/testenv"
)

// A restart, a proxy or an operator can end connections that the pool has only just used.
func TestCallsOutlastDroppedConnections(t *testing.T) {
	t.Parallel()
	f := open(t, newOptions(t, testenv.Postgres(t)+patiently))
	record := f.create("a")
	read := func(int) error { _, err := f.s.Get(t.Context(), record.Key); return err }
	write := func(int) error { return f.try(Change{After: newRecord(NewID(""))}) }
	for _, callers := range []int{1, defaultConnections} {
		for _, call := range []func(int) error{read, write} {
			dropConnections(f)
			must(t, errors.Join(race(callers, call)...))
		}
	}
	equal(t, 2+defaultConnections, len(f.dump("records")))
}

// dropConnections fills the pool, and has the server end every connection just after its last use.
func dropConnections(f fixture) {
	killer, err := pgx.Connect(f.Context(), f.s.opts.URL)
	must(f.T, err)
	defer killer.Close(f.Context())
	for range 2 { // the first round may be slow, as it connects
		conns := make([]*sql.Conn, defaultConnections)
		for i := range conns {
			conns[i], err = f.s.db.pool.Conn(f.Context())
			must(f.T, err)
		}
		for _, conn := range conns {
			must(f.T, conn.Close())
		}
	}
	const theirs = ` FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'tofugate'`
	eventually(f.T, "the connections have ended", func() bool {
		ended, err := killer.Exec(f.Context(), `SELECT pg_terminate_backend(pid)`+theirs)
		must(f.T, err)
		return ended.RowsAffected() == 0
	})
}

func TestACallThatIsAlwaysDroppedIsGivenUp(t *testing.T) {
	t.Parallel()
	f := open(t, newOptions(t, testenv.Postgres(t)+patiently))
	const drop = `SELECT nextval('tries'), pg_terminate_backend(pg_backend_pid()), pg_sleep(60)`
	f.exec(`CREATE SEQUENCE tries`)
	is(t, f.s.db.row(t.Context(), "test", drop, nil), ErrUnavailable)
	is(t, f.s.db.write(t.Context(), "test", statement{query: drop}), ErrUnavailable)
	equal(t, "6", ask(t, f.s.opts.URL, `SELECT last_value FROM tries`))
}

// Only its caller can find out whether such a transaction was made.
func TestATransactionDroppedAtItsCommitIsNotSentAgain(t *testing.T) {
	t.Parallel()
	f := open(t, newOptions(t, testenv.Postgres(t)))
	ask(t, f.s.opts.URL, `CREATE TABLE tries (n SERIAL);
		CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NULL; END';
		CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON tries INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hang_up()`)
	is(t, f.s.db.write(t.Context(), "test", statement{query: `INSERT INTO tries DEFAULT VALUES`}), ErrUnavailable)
	equal(t, "1", ask(t, f.s.opts.URL, `SELECT last_value FROM tries_n_seq`))
}

func TestACallOnARetiredConnectionIsNotRepeated(t *testing.T) {
	t.Parallel()
	f := open(t, newOptions(t, testenv.Postgres(t)))
	f.exec(`CREATE SEQUENCE tries`)
	answer := make(chan error, 1)
	go func() {
		answer <- f.s.db.write(t.Context(), "test", statement{query: `SELECT pg_sleep(600) WHERE nextval('tries') = 1`})
	}()
	const sleeper = ` FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`
	eventually(t, "the call is under way", func() bool { return ask(t, f.s.opts.URL, `SELECT pid`+sleeper) != "" })
	f.s.db.connector.retire()
	ask(t, f.s.opts.URL, `SELECT pg_terminate_backend(pid)`+sleeper)
	is(t, <-answer, ErrUnavailable)
}
