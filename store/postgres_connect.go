package store

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	readOnlyTransaction = "25006" // what a standby says to a write
	dropTries           = 3       // of a call whose connections are dropped
)

// connector makes a store's connections to PostgreSQL. It follows the primary from host to host, and
// tells a pooler from a server.
type connector struct {
	hosts []*host
	lease time.Duration

	// first is the host to try first: the last that worked, or the one after the last that failed. In
	// the URL's order, a host that never answers would use up the time of every caller.
	first   atomic.Int64
	retired atomic.Pointer[chan struct{}] // retire closes it, and puts another in its place
	dropped atomic.Pointer[time.Time]     // when a connection was last found dropped
}

type host struct {
	config *pgx.ConnConfig
	pooled atomic.Bool // a pooler answered there, so a connection keeps nothing between transactions
}

// session is what is known of one connection.
type session struct {
	retired    <-chan struct{}
	pooled     bool
	committing atomic.Bool
}

func sessionOf(conn *pgx.Conn) *session { return conn.PgConn().CustomData()["session"].(*session) }

func newConnector(configs []*pgx.ConnConfig, lease time.Duration) *connector {
	c := &connector{lease: lease}
	c.retired.Store(new(make(chan struct{})))
	c.dropped.Store(new(time.Time))
	for _, config := range configs {
		c.hosts = append(c.hosts, &host{config: config})
	}
	return c
}

// retire gives up every connection that is open, since it may lead to a server that is no longer the
// primary. None is used again, and a call that is still unanswered a lease later is cut off.
func (c *connector) retire() { close(*c.retired.Swap(new(make(chan struct{})))) }

// outlastDrops repeats a call whose connection was dropped, unless the call reports that it has sent a
// commit. The pool learns of a drop only by using the connection, and the server may be well by then.
// A call that was cut off by retire has had its time.
func (c *connector) outlastDrops(ctx context.Context, call func() (committing bool, err error)) error {
	retired := c.retired.Load()
	for try := 1; ; try++ {
		committing, err := call()
		if err == nil || ctx.Err() != nil || !isDrop(err) {
			return err
		}
		c.dropped.Store(new(time.Now()))
		if committing || try == dropTries || c.retired.Load() != retired {
			return err
		}
	}
}

// isDrop reports whether an error says that an open connection has ended.
func isDrop(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return false
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return cmp.Or(e.SeverityUnlocalized, e.Severity) == "FATAL" // a pooler sends only the second
	}
	_, broken := errors.AsType[*net.OpError](err)
	return broken || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, driver.ErrBadConn)
}

func (c *connector) Driver() driver.Driver { return stdlib.GetDefaultDriver() }

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	var failures []error
	first, count := c.first.Load(), int64(len(c.hosts))
	for i := range count {
		n := (first + i) % count
		conn, err := c.connect(ctx, c.hosts[n])
		if err == nil {
			c.first.Store(n)
			return conn, nil
		}
		failures = append(failures, err)
		if !errors.Is(ctx.Err(), context.Canceled) {
			c.first.CompareAndSwap(n, (n+1)%count)
		}
		if ctx.Err() != nil {
			break
		}
	}
	return nil, errors.Join(failures...)
}

func (c *connector) connect(ctx context.Context, h *host) (driver.Conn, error) {
	s := &session{retired: *c.retired.Load(), pooled: h.pooled.Load()}
	opened, err := stdlib.GetConnector(c.configure(h.config, s),
		stdlib.OptionShouldPing(func(_ context.Context, p stdlib.ShouldPingParams) bool {
			// Whatever dropped one connection has likely dropped all that were open.
			return p.IdleDuration > min(time.Second, time.Since(*c.dropped.Load())) && !s.isRetired()
		}),
		stdlib.OptionResetSession(func(context.Context, *pgx.Conn) error {
			if s.isRetired() {
				return driver.ErrBadConn
			}
			return nil
		}),
	).Connect(ctx)
	if err != nil {
		return nil, err
	}
	conn := opened.(*stdlib.Conn).Conn().PgConn()
	conn.CustomData()["session"] = s
	go s.cutOffOnceRetired(conn.Conn(), conn.CleanupDone(), c.lease)
	if s.pooled {
		return opened, nil
	}
	direct, err := c.setUp(ctx, conn)
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	if !direct {
		_ = opened.Close() // its way of sending queries cannot be changed
		h.pooled.Store(true)
		return c.connect(ctx, h)
	}
	return opened, nil
}

// configure returns a host's config for one connection.
func (c *connector) configure(base *pgx.ConnConfig, s *session) pgx.ConnConfig {
	config := *base
	mode := config.DefaultQueryExecMode
	if s.pooled && (mode == pgx.QueryExecModeCacheStatement || mode == pgx.QueryExecModeDescribeExec) {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // which leaves no statement on the server
	}
	config.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) (keep bool) {
		if err.Code == readOnlyTransaction {
			c.retire()
		}
		return base.OnPgError(conn, err)
	}
	// pgx dials again to cancel a call that it has given up. A commit that is cancelled while it waits
	// for a standby is not undone: everyone sees it at once, though a failover would lose it.
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		if s.committing.Load() {
			return nil, errors.New("a commit is never cancelled")
		}
		return base.DialFunc(ctx, network, address)
	}
	return config
}

// setUp gives a direct connection its settings, and reports whether it is one. A pooler greets its
// clients with a process id of its own making, and its sessions are others' too, so they get none.
func (c *connector) setUp(ctx context.Context, conn *pgconn.PgConn) (direct bool, err error) {
	query := fmt.Sprintf(`SELECT %s WHERE pg_backend_pid() = %d`, idleLimit(c.lease, false), conn.PID())
	results, err := conn.Exec(ctx, query).ReadAll()
	if err != nil {
		return false, err
	}
	return len(results[0].Rows) > 0, nil
}

// idleLimit is SQL that has the server end a transaction whose client is silent, so that a replica
// that freezes does not keep its rows from the others. If local, it holds for one transaction.
func idleLimit(limit time.Duration, local bool) string {
	return fmt.Sprintf(`set_config('idle_in_transaction_session_timeout', '%d', %t)`, limit.Milliseconds(), local)
}

func (s *session) isRetired() bool {
	select {
	case <-s.retired:
		return true
	default:
		return false
	}
}

// cutOffOnceRetired ends a call to a server that has vanished, which TCP would wait for many minutes.
func (s *session) cutOffOnceRetired(socket net.Conn, closed <-chan struct{}, grace time.Duration) {
	select {
	case <-closed:
		return
	case <-s.retired:
	}
	select {
	case <-closed:
	case <-time.After(grace):
		_ = socket.Close()
	}
}
