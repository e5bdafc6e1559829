package testenv

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// A file size limit of zero stands in for a full disk, since it takes no privilege. The kernel then
// fails every write to a file, with EFBIG where a full disk gives ENOSPC. Only Linux can set the limit
// of a running process.

// FillDisk makes every write to a file fail for a process that the test has started, until free is called.
func FillDisk(t testing.TB, pid int) (free func()) {
	t.Helper()
	prlimit := Tool(t, "prlimit")
	check(t, limitFileSize(prlimit, nil, pid, "0"))
	return func() { check(t, limitFileSize(prlimit, nil, pid, "unlimited")) }
}

// FillDisk makes every write to a file fail for the server. At its next commit it panics, cannot
// recover, and exits. FillDisk waits for that, and returns the server's log. Start brings it back with room.
func (s *PostgresServer) FillDisk() (log string) {
	t, ctx := s.t, context.Background()
	t.Helper()
	prlimit := Tool(t, "prlimit")
	conn, err := pgx.Connect(ctx, s.URL)
	check(t, err)
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, "SELECT pid FROM pg_stat_activity") // CollectRows has the error.
	children, err := pgx.CollectRows(rows, pgx.RowTo[int])
	check(t, err)

	check(t, limitFileSize(prlimit, s.runAs, s.process.cmd.Process.Pid, "0")) // Later children inherit it.
	for _, pid := range children {
		_ = limitFileSize(prlimit, s.runAs, pid, "0") // It may have ended, as all do at the first panic.
	}
	_, _ = conn.Exec(ctx, commitSomething) // It is there to fail, in case nobody else commits.
	select {
	case <-s.process.exited:
	case <-time.After(startTimeout):
		t.Fatalf("testenv: PostgreSQL runs on with a full disk:\n%s", s.process.output())
	}
	return s.process.output()
}

// limitFileSize sets a process's soft limit. It acts as the process's user, since root in a container
// may not set the limits of another.
func limitFileSize(prlimit string, user *syscall.Credential, pid int, limit string) error {
	cmd := exec.Command(prlimit, "--pid", strconv.Itoa(pid), "--fsize="+limit+":")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: user}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("prlimit: %w: %s", err, out)
	}
	return nil
}
