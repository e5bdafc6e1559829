package testenv

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// A PostgresServer is a PostgreSQL server on loopback. It checks passwords,
// syncs its writes to disk, takes 300 connections and has no TLS.
type PostgresServer struct {
	URL      string // Of the database "postgres", as the superuser.
	Host     string
	Port     int
	User     string
	Password string

	t       testing.TB // Nil for the shared server, which no test can reach.
	bin     string
	dir     string
	runAs   *syscall.Credential
	process *process
}

var sharedPostgres struct {
	once   sync.Once
	server *PostgresServer
	err    error
}

// Postgres returns the URL of a new, empty database, on a server that the whole
// test binary shares. Roles are server-wide: a test that makes some wants StartPostgres.
func Postgres(t testing.TB) string {
	t.Helper()
	initdb, shared := Tool(t, "initdb"), &sharedPostgres
	shared.once.Do(func() {
		if shared.server, shared.err = newPostgres(initdb); shared.err == nil {
			atExit(shared.server.Stop)
		}
	})
	check(t, shared.err)

	name := "test_" + strings.ToLower(rand.Text())
	check(t, shared.server.exec(t.Context(), "CREATE DATABASE "+name))
	t.Cleanup(func() {
		check(t, shared.server.exec(context.Background(), "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)"))
	})
	return shared.server.databaseURL(name)
}

// StartPostgres starts a server of the test's own.
func StartPostgres(t testing.TB) *PostgresServer {
	t.Helper()
	s, err := newPostgres(Tool(t, "initdb"))
	check(t, err)
	s.t = t
	t.Cleanup(s.remove)
	return s
}

func (s *PostgresServer) remove() {
	s.Stop()
	check(s.t, os.RemoveAll(s.dir))
}

// Stop shuts the server down at once, as a crash would. It can be called again.
func (s *PostgresServer) Stop() { s.process.stop() }

// Start brings a stopped server back, with its data and on its port.
func (s *PostgresServer) Start() {
	s.t.Helper()
	check(s.t, s.start())
}

// Set changes settings that need no restart, each given as "name = value". They outlast a restart, and
// a standby that is copied from the server has them too.
func (s *PostgresServer) Set(settings ...string) {
	s.t.Helper()
	for _, setting := range settings {
		check(s.t, s.exec(s.t.Context(), "ALTER SYSTEM SET "+setting))
	}
	check(s.t, s.exec(s.t.Context(), "SELECT pg_reload_conf()"))
}

// Dir is the server's data directory.
func (s *PostgresServer) Dir() string { return filepath.Join(s.dir, "data") }

// Checkpoint writes all that the server has in memory to its files.
func (s *PostgresServer) Checkpoint() {
	s.t.Helper()
	check(s.t, s.exec(s.t.Context(), "CHECKPOINT"))
}

func newPostgres(initdb string) (*PostgresServer, error) {
	s := &PostgresServer{Host: loopback, User: "postgres", Password: rand.Text(), bin: filepath.Dir(initdb)}
	if err := s.place(); err != nil {
		return nil, err
	}
	// Readable to all, in a directory that only the server's user can enter.
	passwordFile := filepath.Join(s.dir, "password")
	if err := errors.Join(os.WriteFile(passwordFile, []byte(s.Password), 0o600), os.Chmod(passwordFile, 0o644)); err != nil {
		return nil, err
	}
	cmd := s.command("initdb", "--pgdata=data", "--username="+s.User, "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", initdb, err, out)
	}
	return s, s.start()
}

// place gives a new server a port and a directory.
func (s *PostgresServer) place() error {
	var err error
	if s.Port, err = freePort(); err != nil {
		return err
	}
	s.URL = s.databaseURL("postgres")
	if s.dir, err = scratchDir("postgres"); err != nil {
		return err
	}
	if os.Geteuid() == 0 {
		if s.runAs, err = handToNobody(s.dir); err != nil {
			return fmt.Errorf("PostgreSQL cannot run as root: %w", err)
		}
	}
	return nil
}

func handToNobody(dir string) (*syscall.Credential, error) {
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.ParseUint(nobody.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(nobody.Gid, 10, 32)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return nil, err
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, int(uid), int(gid))
}

func (s *PostgresServer) start() error {
	cmd := s.command("postgres", "-D", "data", "-h", s.Host, "-p", strconv.Itoa(s.Port),
		"-c", "unix_socket_directories=", "-c", "max_connections=300")
	// SIGQUIT is the immediate shutdown. SIGKILL would leave backends and shared memory behind.
	p, err := startProcess(cmd, syscall.SIGQUIT, func(ctx context.Context) error { return s.exec(ctx, "SELECT 1") })
	if err == nil {
		s.process = p
	}
	return err
}

func (s *PostgresServer) command(name string, args ...string) *exec.Cmd {
	cmd := serverCommand(s.dir, filepath.Join(s.bin, name), args...)
	cmd.SysProcAttr.Credential = s.runAs
	return cmd
}

func (s *PostgresServer) databaseURL(database string) string {
	return fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", s.User, s.Password, address(s.Port), database)
}

func (s *PostgresServer) exec(ctx context.Context, sql string) error {
	conn, err := pgx.Connect(ctx, s.URL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}
