package tenant

import (
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/vault"
)

type fields = map[string]any

func startVault(t *testing.T) (*testenv.VaultServer, *vault.Client) {
	server, file := testenv.Vault(t), filepath.Join(t.TempDir(), "token")
	check(t, os.WriteFile(file, []byte(server.Token), 0o600))
	client, err := vault.New(vault.Config{Address: server.Address, TokenFile: file}, nil)
	check(t, err)
	t.Cleanup(client.Close)
	return server, client
}

func fromVaultAt(path, field string) string {
	return "credentials: {vault: {path: '" + path + "'}}\nconfig: {label: '${secret." + field + "}'}\n"
}

func TestVaultKV(t *testing.T) {
	t.Parallel()
	server, client := startVault(t)
	put := func(path, token string) { server.Write(t, "secret/data/"+path, fields{"data": fields{"token": token}}) }
	put("a/app", "a's")
	put("app", "nobody's")

	for _, path := range []string{"secret/${ns}/app", "secret/data/${ns}/app"} {
		f := newFixture(t, fromVaultAt(path, "token"), surroundings{vault: client})
		if _, got := f.call("a"); got != "a's" {
			t.Errorf("%s: got %q", path, got)
		}
		f.wantProblem(t.Context(), "data", problem.NotFound)
	}

	f := newFixture(t, fromVaultAt("secret/${ns}/app", "token")+"pool: {max_age: 1ms}", surroundings{vault: client})
	f.wantProblem(t.Context(), "b", problem.NotFound)
	put("b/app", "b's")
	proc, _ := f.call("b")

	server.Stop()
	for range 5 {
		if got, _ := f.call("b"); got != proc {
			t.Fatal("the process was replaced while Vault was down")
		}
	}
	kill(t, proc)
	if _, got := f.call("b"); got != "b's" {
		t.Errorf("after a restart from the secret in hand: got %q", got)
	}
	p := f.problemOf(t.Context(), "a", problem.Unavailable)
	if strings.Contains(p.Detail, "secret/") || strings.Contains(p.Detail, "127.0.0.1") || !strings.Contains(f.log.String(), "connection refused") {
		t.Errorf("detail %q, log %s", p.Detail, f.log)
	}
}

// leases is a pool whose provider gets PostgreSQL users from Vault, and reports their names.
type leases struct {
	*fixture
	server *testenv.VaultServer
	db     *pgx.Conn
}

func newLeases(t *testing.T, field, ttl string) leases {
	return newLeasesFor(t, fromVaultAt("database/creds/${ns}", field), ttl, surroundings{})
}

func newLeasesFor(t *testing.T, settings, ttl string, s surroundings) leases {
	server, client := startVault(t)
	url := testenv.Postgres(t)
	db, err := pgx.Connect(t.Context(), url)
	check(t, err)
	t.Cleanup(func() { _ = db.PgConn().Conn().Close() })
	server.Write(t, "sys/mounts/database", fields{"type": "database"})
	server.Write(t, "database/config/pg", fields{"plugin_name": "postgresql-database-plugin", "connection_url": url, "allowed_roles": "*"})
	for _, ns := range []string{"a", "b"} {
		server.Write(t, "database/roles/"+ns, fields{
			"db_name": "pg", "default_ttl": ttl, "max_ttl": ttl, "creation_statements": `CREATE ROLE "{{name}}"`,
		})
	}
	s.vault = client
	return leases{newFixture(t, settings, s), server, db}
}

func (l leases) valid(user string) (exists bool) {
	l.t.Helper()
	check(l.t, l.db.QueryRow(l.t.Context(), "SELECT EXISTS (SELECT FROM pg_roles WHERE rolname = $1)", user).Scan(&exists))
	return exists
}

func (l leases) count(namespace string) int {
	keys, _ := l.server.Read(l.t, "sys/leases/lookup/database/creds/"+namespace+"?list=true")["keys"].([]any)
	return len(keys)
}

func TestLeasesEndWithTheirProcesses(t *testing.T) {
	t.Parallel()
	l := newLeases(t, "username", "1h")
	l.wantProblem(t.Context(), "no-role", problem.NotFound)

	proc, user := l.call("a")
	kill(t, proc)
	eventually(t, "the dead process's lease is revoked", func() bool { return !l.valid(user) })

	long := l.borrow("a")
	user = labelOf(t, long)
	_ = long.Refused(badKeys)
	for range 20 {
		l.refuse("a")
	}
	if l.starts() != 3 || l.count("a") != 2 || !l.valid(user) {
		t.Errorf("%d starts and %d leases; the long call's is valid: %t", l.starts(), l.count("a"), l.valid(user))
	}
	long.Release()
	eventually(t, "the drained process's lease is revoked", func() bool { return !l.valid(user) })

	if shares, err := l.SharesCredentials(t.Context(), l.key("a"), l.key("b")); shares || err != nil || l.count("b") != 0 {
		t.Errorf("SharesCredentials = %t, %v, and left %d leases", shares, err, l.count("b"))
	}

	l.call("b")
	l.Close()
	if n := l.count("a") + l.count("b"); n != 0 {
		t.Errorf("Close left %d leases", n)
	}
}

func TestLeaseServesASuccessorWhileVaultIsDown(t *testing.T) {
	t.Parallel()
	l := newLeases(t, "username", "1h")
	proc, user := l.call("a")
	l.server.Stop()
	kill(t, proc)
	if _, got := l.call("a"); got != user {
		t.Errorf("got %q, want %q", got, user)
	}
}

func TestUnusableLeaseIsNotIssuedOverAndOver(t *testing.T) {
	t.Parallel()
	l := newLeases(t, "misspelt", "1h")
	for range 10 {
		l.wantProblem(t.Context(), "a", problem.ProviderError)
	}
	eventually(t, "the lease is revoked", func() bool { return l.count("a") == 0 })
	if n := strings.Count(l.log.String(), "could not be made ready"); n != 1 {
		t.Errorf("%d attempts", n)
	}
}

func TestSteadyCallsOutliveShortLeases(t *testing.T) {
	t.Parallel()
	l := newLeases(t, "username", "5s")
	users := map[string]bool{}
	var last *secret
	eventually(t, "a third lease is in use", func() bool {
		wasEnding := last != nil && last.ending()
		loan := l.borrow("a")
		defer loan.Release()
		user, lent := labelOf(t, loan), loan.proc.secret
		if wasEnding && lent == last {
			t.Fatalf("a call began as %s, in the last third of its lease", user)
		}
		// A call may outlast its third. The lease must then have given its signal.
		if !l.valid(user) && !lent.ending() {
			t.Fatalf("a call ran as %s, whose lease had ended with no warning", user)
		}
		last, users[user] = lent, true
		return len(users) == 3
	})
}

func TestSecretIssuedForAPost(t *testing.T) {
	t.Parallel()
	server, client := startVault(t)
	server.Write(t, "sys/mounts/pki", fields{"type": "pki"})
	server.Write(t, "pki/root/generate/internal", fields{"common_name": "root", "key_type": "ec"})
	server.Write(t, "pki/roles/tenant", fields{"allow_any_name": true, "key_type": "ec", "ttl": "1h"})
	f := newFixture(t, `
credentials:
  vault:
    path: pki/issue/tenant
    data: {common_name: "${ns}", exclude_cn_from_sans: true, ttl: 600, uri_sans: [], ip_sans: ['127.0.0.${ns == "a" ? 1 : 2}']}
config: {label: "${secret.certificate}"}`, surroundings{vault: client})

	for ns, ip := range map[string]string{"a": "127.0.0.1", "b": "127.0.0.2"} {
		_, label := f.call(ns)
		block, _ := pem.Decode([]byte(label))
		got, err := x509.ParseCertificate(block.Bytes)
		check(t, err)
		if got.Subject.CommonName != ns || got.VerifyHostname(ip) != nil || len(got.DNSNames) > 0 {
			t.Errorf("%s has a certificate for %s, %v and %v", ns, got.Subject, got.IPAddresses, got.DNSNames)
		}
	}
	if shares, err := f.SharesCredentials(t.Context(), f.key("a"), f.key("b")); shares || err != nil {
		t.Errorf("SharesCredentials = %t, %v", shares, err)
	}
	for range 10 {
		f.refuse("a")
	}
	if issued := server.Read(t, "pki/certs?list=true")["keys"].([]any); len(issued) != 4 {
		t.Errorf("Vault issued %d certificates, want its root, one for each namespace and one after the refusals", len(issued))
	}
}
