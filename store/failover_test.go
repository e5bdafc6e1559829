package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/tofugate/tofugate/internal/testenv"
)

// patiently goes after a database's URL, so that no connect gives up.
const patiently = "&connect_timeout=3600"

func hostOf(t *testing.T, database string) string {
	u, err := url.Parse(database)
	must(t, err)
	return u.Host
}

// through returns a database's URL with other hosts.
func through(t *testing.T, database string, hosts ...string) string {
	return strings.Replace(database, hostOf(t, database), strings.Join(hosts, ","), 1)
}

// ask runs SQL on a connection of its own, and returns the first value that it gives, if any.
func ask(t *testing.T, database, query string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), database)
	must(t, err)
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), query).ReadAll()
	must(t, err)
	if len(results[0].Rows) == 0 {
		return ""
	}
	return string(results[0].Rows[0][0])
}

// vanishing stands in for a machine that loses power, which loopback cannot do. It relays to a
// server, and once gone is set it swallows every byte and closes nothing.
func vanishing(t *testing.T, server string) (address string, gone *atomic.Bool) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	gone = new(atomic.Bool)
	relay := func(to, from net.Conn) {
		context.AfterFunc(t.Context(), func() { from.Close() })
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			if !gone.Load() {
				_, _ = to.Write(buffer[:n]) // a broken connection shows in its own read
			}
			if err != nil {
				return
			}
		}
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if upstream, err := net.Dial("tcp", server); err == nil {
				go relay(client, upstream)
				go relay(upstream, client)
			}
		}
	}()
	return listener.Addr().String(), gone
}

func TestAPrimaryThatVanishesIsLeft(t *testing.T) {
	t.Parallel()
	database := testenv.Postgres(t)
	first, gone := vanishing(t, hostOf(t, database))
	opts := newOptions(t, through(t, database, first, hostOf(t, database))+patiently)
	opts.Lease = time.Second
	f := open(t, opts)
	record := f.create("a")
	busy, err := f.s.db.pool.Conn(t.Context())
	must(t, err)
	must(t, f.s.Ping(t.Context())) // which leaves another connection idle
	r := f.join()

	gone.Store(true)
	var cutOff atomic.Bool
	go func() { cutOff.Store(busy.PingContext(t.Context()) != nil) }()
	eventually(t, "the lease is held on the second host", func() bool { return f.s.db.connector.first.Load() == 1 && r.established() })
	yields(f, record)(f.s.Get(t.Context(), record.Key))
	eventually(t, "a call with no deadline ends", cutOff.Load)
}

// readOnly makes a database's new sessions refuse writes, as those of a standby do, or take them again.
func readOnly(t *testing.T, database string, on bool) {
	name := ask(t, database, `SELECT current_database()`)
	ask(t, database, fmt.Sprintf(`BEGIN READ WRITE; ALTER DATABASE %s SET default_transaction_read_only = %t; COMMIT`, name, on))
}

func TestConnectionsThatTurnReadOnlyAreDropped(t *testing.T) {
	t.Parallel()
	f := open(t, newOptions(t, testenv.Postgres(t)))
	// As behind a proxy that keeps its clients while it moves from one server to another.
	var conns []*sql.Conn
	for range 4 {
		conn, err := f.s.db.pool.Conn(t.Context())
		must(t, err)
		_, err = conn.ExecContext(t.Context(), `SET default_transaction_read_only = on`)
		must(t, err)
		conns = append(conns, conn)
	}
	for _, conn := range conns {
		must(t, conn.Close())
	}
	is(t, f.try(Change{After: newRecord("a")}), ErrUnavailable)
	f.create("a")
}

func TestAStartWaitsForAPrimary(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, testenv.Postgres(t))
	must(t, openError(t, opts))
	readOnly(t, opts.URL, true)

	hasty := opts
	hasty.Lease = 100 * time.Millisecond
	says(t, openError(t, hasty), "no host in store.url is a primary", "promote a standby")
	anyHost, looking := opts, opts
	anyHost.URL += "&target_session_attrs=any"
	must(t, openError(t, anyHost))
	looking.MustExist = true
	must(t, openError(t, looking))

	const sessions = `SELECT sessions FROM pg_stat_database WHERE datname = current_database()`
	watcher, opened := open(t, anyHost), make(chan error, 1)
	count := func() (n int) {
		must(t, watcher.s.db.pool.QueryRowContext(t.Context(), sessions).Scan(&n))
		return n
	}
	before := count()
	go func() { opened <- openError(t, opts) }()
	eventually(t, "the start has tried several times", func() bool { return count() > before+5 })
	readOnly(t, opts.URL, false)
	must(t, <-opened)
}

func TestAStartWaitsForAHostThatIsSilent(t *testing.T) {
	t.Parallel()
	database := testenv.Postgres(t)
	host, silent := vanishing(t, hostOf(t, database))
	opts := newOptions(t, through(t, database, host)+"&connect_timeout=1")
	silent.Store(true)

	hasty, looking := opts, opts
	hasty.Lease = 100 * time.Millisecond
	says(t, openError(t, hasty), "PostgreSQL is not ready", "timeout")
	looking.MustExist = true
	looking.Log = onLog(func() { t.Error("a command waits") })
	says(t, openError(t, looking), "timeout")

	opts.Log = onLog(func() { silent.Store(false) })
	must(t, openError(t, opts))
}

type logHook func()

func (hook logHook) Write(line []byte) (int, error) { hook(); return len(line), nil }

// onLog returns a logger that calls hook for each line.
func onLog(hook func()) *slog.Logger { return slog.New(slog.NewTextHandler(logHook(hook), nil)) }

func TestAFailedRenewalDelaysTakingOver(t *testing.T) {
	t.Parallel()
	r := open(t, newOptions(t, testenv.Postgres(t))).join()
	r.age()
	cut, cancel := context.WithCancel(t.Context())
	cancel()
	is(t, r.renew(cut), ErrUnavailable)
	must(t, r.renew(t.Context()))
	equal(t, false, r.established())
}

// A commit that only the primary has would be lost in a failover, so nothing may report it.
func TestACommitThatTheStandbyLacksIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	primary := testenv.StartPostgres(t)
	standby := primary.StartStandby()
	opts := newOptions(t, primary.URL)
	opts.Lease = 2 * time.Second
	f := open(t, opts)
	standby.Stop()
	write := Transition{Operation: newOperation("a"), Opens: true}
	end := Transition{Operation: ended(write.Operation, Unsuccessful, "")}

	giveUpOnceItWaits := func(write Transition, event string) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		answer := make(chan error, 1)
		go func() {
			err := f.s.Commit(ctx, write)
			for errors.Is(err, ErrUnavailable) && ctx.Err() == nil { // on a connection from before a restart
				err = f.s.Commit(ctx, write)
			}
			answer <- err
		}()
		eventually(t, "the commit waits for "+event, func() bool {
			return len(answer) > 0 || ask(t, primary.URL, `SELECT pid FROM pg_stat_activity WHERE wait_event = '`+event+`'`) != ""
		})
		cancel()
		is(t, <-answer, ErrUnavailable)
	}

	f.s.db.pool.SetMaxOpenConns(1)
	conn, err := f.s.db.pool.Conn(t.Context())
	must(t, err)
	var cleanedUp <-chan struct{}
	must(t, conn.Raw(func(driver any) error {
		cleanedUp = driver.(*stdlib.Conn).Conn().PgConn().CleanupDone()
		return nil
	}))
	must(t, conn.Close())
	giveUpOnceItWaits(write, "SyncRep")
	f.s.db.connector.retire() // or pgx would wait long for the server to hang up
	<-cleanedUp
	f.fails(ErrNotFound)(f.s.Operation(t.Context(), write.Operation.ID))
	giveUpOnceItWaits(end, "transactionid") // and does not take the operation for one that never began

	primary.Stop()
	primary.Start() // and now shows the commit
	giveUpOnceItWaits(write, "SyncRep")

	standby.Start()
	f.commit(write)
	f.commit(end)
}
