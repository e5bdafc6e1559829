package vault_test

import (
	"errors"
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/vault"
)

// database is a Vault that issues PostgreSQL users at database/creds/app.
type database struct {
	*testenv.VaultServer
	url string
}

// startDatabase wants a TTL whose third, in which a test must act, is long even on a busy machine.
func startDatabase(t *testing.T, ttl, maxTTL string) database {
	db := database{startVault(t), testenv.Postgres(t)}
	db.Write(t, "sys/mounts/database", fields{"type": "database"})
	db.Write(t, "database/config/pg", fields{"plugin_name": "postgresql-database-plugin", "connection_url": db.url, "allowed_roles": "*"})
	db.Write(t, "database/roles/app", fields{
		"db_name": "pg", "default_ttl": ttl, "max_ttl": maxTTL,
		"creation_statements": `CREATE ROLE "{{name}}" LOGIN PASSWORD '{{password}}'`,
	})
	return db
}

// admits reports whether PostgreSQL accepts the secret.
func (db database) admits(t *testing.T, secret *vault.Secret) bool {
	u, err := url.Parse(db.url)
	check(t, err)
	u.User = url.UserPassword(secret.Data["username"].(string), secret.Data["password"].(string))
	conn, err := pgx.Connect(t.Context(), u.String())
	return err == nil && conn.Close(t.Context()) == nil
}

func ending(lease *vault.Lease) func() bool {
	return func() bool {
		select {
		case <-lease.Ending():
			return true
		default:
			return false
		}
	}
}

func TestLeaseIsRenewedUntilReleased(t *testing.T) {
	t.Parallel()
	db := startDatabase(t, "12s", "1h")
	cfg := appRole(t, db.VaultServer, "approle", fields{})
	_, down := countLogins(t, db.VaultServer, &cfg)
	client := connect(t, cfg)
	secret := read(t, client, "database/creds/app")

	unrenewed := &vault.Secret{Data: db.Read(t, "database/creds/app")}
	eventually(t, "a younger lease has run out", func() bool { return !db.admits(t, unrenewed) })
	if !db.admits(t, secret) || secret.Lease.Expired() {
		t.Fatal("the lease was not renewed")
	}

	down.Store(true)
	if err := secret.Lease.Revoke(t.Context()); err == nil || secret.Lease.Expired() {
		t.Errorf("while Vault is down: Revoke = %v, Expired = %t", err, secret.Lease.Expired())
	}
	down.Store(false)
	secret.Lease.Release(t.Context())
	if db.admits(t, secret) || !secret.Lease.Expired() {
		t.Error("the secret outlived its release")
	}

	if _, err := client.Read(t.Context(), "database/creds/", "absent"); !errors.Is(err, vault.ErrNotFound) {
		t.Errorf("an unknown role: got %v, want ErrNotFound", err)
	}

	secret = read(t, client, "database/creds/app")
	db.Write(t, "sys/leases/revoke-prefix/database/creds", fields{"sync": true})
	eventually(t, "the revocation is noticed", ending(secret.Lease))
	eventually(t, "the revoked lease has expired", secret.Lease.Expired)
}

func TestLeaseSignalsItsMaxTTL(t *testing.T) {
	t.Parallel()
	db := startDatabase(t, "18s", "19s")
	secret := read(t, connect(t, appRole(t, db.VaultServer, "approle", fields{})), "database/creds/app")
	eventually(t, "the lease is ending", ending(secret.Lease))
	if secret.Lease.Expired() || !db.admits(t, secret) {
		t.Error("the signal came too late")
	}
	eventually(t, "the lease has expired", secret.Lease.Expired)
}

func TestLeaseSignalsItsTokensEndAndKeepsTheToken(t *testing.T) {
	t.Parallel()
	db := startDatabase(t, "1h", "1h")
	client := connect(t, appRole(t, db.VaultServer, "approle", fields{"token_ttl": "21s", "token_max_ttl": "21s"}))
	old := read(t, client, "database/creds/app")
	eventually(t, "the lease is ending", ending(old.Lease))

	next := read(t, client, "database/creds/app")
	if ending(next.Lease)() {
		t.Error("the next lease is ending from the start")
	}
	if !db.admits(t, old) || tokenCount(t, db.VaultServer) != 3 {
		t.Error("the new login ended the old token")
	}
	old.Lease.Release(t.Context())
	eventually(t, "the old token is gone", func() bool { return tokenCount(t, db.VaultServer) == 2 })

	client.Close()
	eventually(t, "Close has ended the last lease", func() bool { return !db.admits(t, next) })
}
