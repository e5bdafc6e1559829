package testenv

import (
	"context"
	"os"
	"path/filepath"
)

// StartStandby starts a copy of the server that follows it. From then on, a commit waits for the standby.
func (s *PostgresServer) StartStandby() *PostgresServer {
	t := s.t
	t.Helper()
	standby := &PostgresServer{Host: s.Host, User: s.User, Password: s.Password, t: t, bin: s.bin}
	check(t, standby.place())
	backup := standby.command("pg_basebackup", "--dbname="+s.URL, "--pgdata=data", "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	if out, err := backup.CombinedOutput(); err != nil {
		t.Fatalf("testenv: pg_basebackup: %v\n%s", err, out)
	}
	check(t, standby.start())
	t.Cleanup(standby.remove)

	check(t, s.exec(t.Context(), "ALTER SYSTEM SET synchronous_standby_names = '*'"))
	check(t, s.exec(t.Context(), "SELECT pg_reload_conf()"))
	check(t, s.process.await(func(ctx context.Context) error {
		return s.exec(ctx, "DO $$ BEGIN ASSERT EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync'); END $$")
	}))
	return standby
}

// Promote makes a standby a primary, which has no standby of its own.
func (s *PostgresServer) Promote() {
	s.t.Helper()
	check(s.t, s.exec(s.t.Context(), "DO $$ BEGIN ASSERT pg_promote(); END $$"))
}

// StartAsStandby brings a stopped server back as a standby that follows nobody, so its data grows stale.
func (s *PostgresServer) StartAsStandby() {
	s.t.Helper()
	signal := filepath.Join(s.dir, "data", "standby.signal")
	check(s.t, os.WriteFile(signal, nil, 0o600))
	if s.runAs != nil {
		check(s.t, os.Chown(signal, int(s.runAs.Uid), int(s.runAs.Gid)))
	}
	s.Start()
}
