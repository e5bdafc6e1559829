package testenv

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// commitSomething is a transaction that writes to the log, and to no table.
const commitSomething = "SELECT pg_logical_emit_message(true, 'testenv', '')"

// StartStandby starts a copy of the server that follows it. From then on, a commit waits for the standby.
func (s *PostgresServer) StartStandby() *PostgresServer {
	t := s.t
	t.Helper()
	standby := &PostgresServer{Host: s.Host, User: s.User, Password: s.Password, t: t, bin: s.bin}
	check(t, standby.place())
	standby.copyFrom(s)
	standby.Start()
	t.Cleanup(standby.remove)
	s.requireStandby()
	return standby
}

// copyFrom replaces a stopped server's data with a base backup, as that of a standby.
func (s *PostgresServer) copyFrom(primary *PostgresServer) {
	s.t.Helper()
	check(s.t, os.RemoveAll(s.Dir()))
	backup := s.command("pg_basebackup", "--dbname="+primary.URL, "--pgdata=data", "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	if out, err := backup.CombinedOutput(); err != nil {
		s.t.Fatalf("testenv: pg_basebackup: %v\n%s", err, out)
	}
}

// Rejoin brings a stopped primary back as the synchronous standby of the server that took its place.
// pg_rewind undoes what only the old primary had. That needs its log since their last common checkpoint,
// so set wal_keep_size. If it fails, Rejoin takes a base backup, and says why.
func (s *PostgresServer) Rejoin(primary *PostgresServer) (whyNotRewound string) {
	s.t.Helper()
	primary.Checkpoint() // which drops old log files that pg_rewind would copy
	rewind := s.command("pg_rewind", "--source-server="+primary.URL, "--target-pgdata=data", "--write-recovery-conf", "--no-sync")
	if out, err := rewind.CombinedOutput(); err != nil {
		whyNotRewound = fmt.Sprintf("pg_rewind: %v\n%s", err, out)
		s.copyFrom(primary)
	}
	s.Start()
	primary.requireStandby()
	return whyNotRewound
}

// requireStandby has commits wait for the standby, from when that has caught up.
func (s *PostgresServer) requireStandby() {
	s.t.Helper()
	s.awaitReplication("state = 'streaming'")
	s.Set("synchronous_standby_names = '*'")
	s.AwaitStandby()
}

// AwaitStandby returns once the synchronous standby is connected, and has every commit made so far.
func (s *PostgresServer) AwaitStandby() {
	s.t.Helper()
	s.awaitReplication("sync_state = 'sync'")
	check(s.t, s.exec(s.t.Context(), commitSomething))
}

func (s *PostgresServer) awaitReplication(condition string) {
	s.t.Helper()
	check(s.t, s.process.await(func(ctx context.Context) error {
		return s.exec(ctx, "DO $$ BEGIN ASSERT EXISTS (SELECT FROM pg_stat_replication WHERE "+condition+"); END $$")
	}))
}

// Promote makes a standby a primary, which has no standby of its own.
func (s *PostgresServer) Promote() {
	s.t.Helper()
	s.Set("synchronous_standby_names = ''") // It may have been copied from a server that had one.
	check(s.t, s.exec(s.t.Context(), "DO $$ BEGIN ASSERT pg_promote(); END $$"))
}

// StartAsStandby brings a stopped server back as a standby that follows nobody, so its data grows stale.
func (s *PostgresServer) StartAsStandby() {
	s.t.Helper()
	signal := filepath.Join(s.Dir(), "standby.signal")
	check(s.t, os.WriteFile(signal, nil, 0o600))
	if s.runAs != nil {
		check(s.t, os.Chown(signal, int(s.runAs.Uid), int(s.runAs.Gid)))
	}
	s.Start()
}
