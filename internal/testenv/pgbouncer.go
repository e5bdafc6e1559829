package testenv

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// PgBouncer starts a pooler in transaction mode in front of a database, with this many connections
// to it, and returns the URL that leads through it. Transactions take those connections in turn.
func PgBouncer(t testing.TB, database string, connections int) string {
	t.Helper()
	SkipIfShort(t, "needs pgbouncer")
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/pgbouncer")
	}
	if err != nil {
		missing(t, "pgbouncer", "put it on PATH; on Debian, `apt-get install pgbouncer`")
	}
	target, err := url.Parse(database)
	check(t, err)
	password, _ := target.User.Password()
	port := FreePort(t)
	dir, user := Unprivileged(t) // It refuses to run as root.
	for name, text := range map[string]string{
		"users": fmt.Sprintf("%q %q\n", target.User.Username(), password),
		"pgbouncer.ini": fmt.Sprintf(`[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = %s
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = %d
server_round_robin = 1
`, target.Hostname(), target.Port(), loopback, port, connections),
	} {
		// Readable to all, in a directory that only the pooler's user can enter.
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		check(t, os.Chmod(filepath.Join(dir, name), 0o644))
	}
	target.Host = address(port)
	cmd := serverCommand(dir, program, "pgbouncer.ini")
	cmd.SysProcAttr.Credential = user
	p, err := startProcess(cmd, syscall.SIGKILL, func(ctx context.Context) error {
		conn, err := pgx.Connect(ctx, target.String())
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	})
	check(t, err)
	t.Cleanup(p.stop)
	return target.String()
}
