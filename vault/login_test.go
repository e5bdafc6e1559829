package vault_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/vault"
)

func TestBadConfig(t *testing.T) {
	t.Parallel()
	const address = "http://127.0.0.1:8200"
	for _, tc := range []struct {
		cfg  vault.Config
		want string
	}{
		{vault.Config{Address: "127.0.0.1:8200", TokenFile: "t"}, "http or https URL"},
		{vault.Config{Address: address}, "exactly one"},
		{vault.Config{Address: address, TokenFile: "t", AppRole: &vault.AppRole{RoleID: "r"}}, "exactly one"},
		{vault.Config{Address: address, AppRole: &vault.AppRole{}}, "role id"},
		{vault.Config{Address: address, Kubernetes: &vault.Kubernetes{}}, "needs a role"},
		{vault.Config{Address: address, TokenFile: "t", CAFile: fileWith(t, "text")}, "no PEM certificate"},
	} {
		if _, err := vault.New(tc.cfg, nil); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%+v: got %v, want %q", tc.cfg, err, tc.want)
		}
	}
}

// countLogins routes a config through a proxy, which answers 503 while down is set.
func countLogins(t *testing.T, server *testenv.VaultServer, cfg *vault.Config) (logins *atomic.Int64, down *atomic.Bool) {
	logins, down = new(atomic.Int64), new(atomic.Bool)
	front := proxy(t, server, func(w http.ResponseWriter, r *http.Request) bool {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		}
		if strings.HasSuffix(r.URL.Path, "/login") {
			logins.Add(1)
		}
		return false
	})
	front.Start()
	cfg.Address = front.URL
	return logins, down
}

func TestAppRole(t *testing.T) {
	t.Parallel()
	server := startVault(t)
	cfg := appRole(t, server, "approle", fields{"secret_id_num_uses": 1})
	cfg.AppRole.Mount = ""
	logins, down := countLogins(t, server, &cfg)

	down.Store(true)
	client := connect(t, cfg)
	if _, err := client.Read(t.Context(), "secret/app", ""); err == nil || errors.Is(err, vault.ErrNotFound) {
		t.Fatalf("while Vault is down: got %v", err)
	}
	down.Store(false)
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() {
			if _, err := client.Read(t.Context(), "secret/app", ""); err != nil {
				t.Error(err)
			}
		})
	}
	readers.Wait()
	if n := logins.Load(); n != 1 {
		t.Errorf("8 readers made %d logins", n)
	}

	// The token is revoked, and the secret id is spent.
	server.Write(t, "sys/leases/revoke-prefix/auth/approle", fields{"sync": true})
	const tries = 4
	for range tries {
		if _, err := client.Read(t.Context(), "secret/app", ""); err == nil {
			t.Fatal("read with a revoked token")
		}
	}
	if n := logins.Load() - 1; n >= tries {
		t.Errorf("a refused secret id was offered %d times", n)
	}
	rewrite(t, cfg.AppRole.SecretIDFile, server.Write(t, "auth/approle/role/gateway/secret-id", fields{})["secret_id"])
	read(t, client, "secret/app")

	before := tokenCount(t, server)
	client.Close()
	if after := tokenCount(t, server); after != before-1 {
		t.Errorf("Close left %d of %d tokens", after, before)
	}
	if _, err := client.Read(t.Context(), "secret/app", ""); err == nil {
		t.Error("read after Close")
	}
}

func TestAWrongSecretIDDoesNotLockTheRole(t *testing.T) {
	t.Parallel()
	server := startVault(t)
	cfg := appRole(t, server, "approle", fields{})
	rewrite(t, cfg.AppRole.SecretIDFile, "wrong")
	client := connect(t, cfg)
	// Five logins lock the role, and each of these pauses outlasts that for any other refusal.
	for range 5 {
		if _, err := client.Read(t.Context(), "secret/app", ""); err == nil {
			t.Fatal("read with a wrong secret id")
		}
		time.Sleep(2100 * time.Millisecond)
	}
	rewrite(t, cfg.AppRole.SecretIDFile, server.Write(t, "auth/approle/role/gateway/secret-id", fields{})["secret_id"])
	read(t, client, "secret/app")
}

func TestReadsOutliveTheTokensMaxTTL(t *testing.T) {
	t.Parallel()
	server := startVault(t)
	cfg := appRole(t, server, "approle", fields{"token_ttl": "9s", "token_max_ttl": "10s"})
	logins, _ := countLogins(t, server, &cfg)
	client := connect(t, cfg)
	eventually(t, "the third login", func() bool {
		read(t, client, "secret/app")
		return logins.Load() >= 3
	})
	eventually(t, "replaced tokens are gone", func() bool { return tokenCount(t, server) <= 2 })
}

func TestTokenFile(t *testing.T) {
	t.Parallel()
	server := startVault(t)
	create := func() fields {
		return server.Write(t, "auth/token/create", fields{"policies": []string{"gateway"}, "ttl": "18s"})
	}
	describe := func(token fields) fields {
		return server.Write(t, "auth/token/lookup", fields{"token": token["client_token"]})
	}
	first := create()
	file := fileWith(t, first["client_token"])
	client := connect(t, vault.Config{Address: server.Address, TokenFile: file})
	read(t, client, "secret/app")
	eventually(t, "the token is renewed", func() bool { return describe(first)["last_renewal"] != nil })

	second := create()
	rewrite(t, file, second["client_token"])
	server.Write(t, "auth/token/revoke", fields{"token": first["client_token"]})
	read(t, client, "secret/app")

	client.Close()
	describe(second) // fails the test if Close revoked a token that was not its own
}

func TestKubernetes(t *testing.T) {
	t.Parallel()
	const uid = "5f0c1a52-7d3e-4b8a-9c61-2e4f8a7b3d10"
	// With no keys configured, Vault leaves the signature to the TokenReview API.
	jwt := func(signature string) string {
		encode := base64.RawURLEncoding.EncodeToString
		return encode([]byte(`{"alg": "RS256"}`)) + "." + encode([]byte(`{"iss": "kubernetes/serviceaccount",
			"kubernetes.io": {"namespace": "platform", "serviceaccount": {"name": "tofugate", "uid": "`+uid+`"}}}`)) + "." + encode([]byte(signature))
	}
	var accepted atomic.Value
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review struct{ Spec struct{ Token string } }
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			t.Errorf("%s: %v", r.URL.Path, err)
		}
		_ = json.NewEncoder(w).Encode(fields{"status": fields{
			"authenticated": review.Spec.Token == accepted.Load(),
			"user":          fields{"username": "system:serviceaccount:platform:tofugate", "uid": uid},
		}})
	}))
	defer cluster.Close()
	server := startVault(t)
	server.Write(t, "sys/auth/kubernetes", fields{"type": "kubernetes"})
	server.Write(t, "auth/kubernetes/config", fields{"kubernetes_host": cluster.URL, "disable_local_ca_jwt": true})
	server.Write(t, "auth/kubernetes/role/gateway", fields{
		"bound_service_account_names": "tofugate", "bound_service_account_namespaces": "platform", "token_policies": "gateway",
	})

	accepted.Store(jwt("first"))
	file := fileWith(t, jwt("first"))
	client := connect(t, vault.Config{Address: server.Address, Kubernetes: &vault.Kubernetes{Role: "gateway", TokenFile: file}})
	read(t, client, "secret/app")

	accepted.Store(jwt("second"))
	server.Write(t, "sys/leases/revoke-prefix/auth/kubernetes", fields{"sync": true})
	if _, err := client.Read(t.Context(), "secret/app", ""); err == nil || strings.Contains(err.Error(), jwt("first")) {
		t.Fatalf("with a JWT that the cluster refuses: got %v", err)
	}
	rewrite(t, file, jwt("second"))
	read(t, client, "secret/app")
}
