package vault_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tofugate/tofugate/vault"
)

func TestEngines(t *testing.T) {
	t.Parallel()
	server := startVault(t)
	root := connect(t, vault.Config{Address: server.Address, TokenFile: fileWith(t, server.Token)})
	for engine := range strings.FieldsSeq("alicloud aws consul database gcp kubernetes kv ldap mongodbatlas nomad pki rabbitmq ssh terraform") {
		server.Write(t, "sys/mounts/"+engine, fields{"type": engine})
	}
	server.Write(t, "pki/root/generate/internal", fields{"common_name": "root", "key_type": "ec"})
	server.Write(t, "pki/roles/app", fields{"allow_any_name": true, "key_type": "ec", "ttl": "1h", "generate_lease": true})
	server.Write(t, "sys/policies/acl/gateway", fields{"policy": policy + `path "pki/issue/*" { capabilities = ["update"] }`})
	leases := func() int {
		keys, _ := server.Read(t, "sys/leases/lookup/pki/issue/app?list=true")["keys"].([]any)
		return len(keys)
	}
	parameters := json.RawMessage(`{"common_name": "app", "ip": "127.0.0.1"}`)

	t.Run("a missing role", func(t *testing.T) {
		for path := range strings.FieldsSeq(`alicloud/creds/x aws/creds/x aws/sts/x aws/static-creds/x consul/creds/x
			database/creds/x database/static-creds/x gcp/roleset/x/token gcp/roleset/x/key gcp/static-account/x/token
			gcp/static-account/x/key gcp/impersonated-account/x/token identity/oidc/token/x ldap/creds/x ldap/static-cred/x
			mongodbatlas/creds/x nomad/creds/x rabbitmq/creds/x terraform/creds/x`) {
			if _, err := root.Read(t.Context(), path, ""); !errors.Is(err, vault.ErrNotFound) {
				t.Errorf("got %v", err)
			}
		}
		for path := range strings.FieldsSeq(`aws/sts/x kubernetes/creds/x ldap/library/x/check-out pki/issue/x ssh/creds/x ssh/issue/x unmounted/x`) {
			if _, err := root.Issue(t.Context(), path, parameters); !errors.Is(err, vault.ErrNotFound) {
				t.Errorf("got %v", err)
			}
		}
	})

	t.Run("what a POST must not do", func(t *testing.T) {
		server.Write(t, "kv/app", fields{"token": "hunter2"})
		tokens := tokenCount(t, server)
		for path, cause := range map[string]string{
			"kv/app": "overwrite", "secret/data/app": "overwrite", "auth/token/create": "is a Vault token", "pki/issue/app": "common_name",
		} {
			_, err := root.Issue(t.Context(), path, json.RawMessage(`{"data": {}}`))
			if err == nil || errors.Is(err, vault.ErrNotFound) || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: got %v", path, err)
			}
		}
		if read(t, root, "kv/app").Data["token"] != "hunter2" || read(t, root, "secret/app").Data["token"] != "hunter2" {
			t.Error("a secret was overwritten")
		}
		if tokenCount(t, server) != tokens {
			t.Error("a token was left behind")
		}
	})

	// Only Vault Enterprise has standbys that lag, so a proxy answers as they do.
	t.Run("a 412 is retried", func(t *testing.T) {
		var seen sync.Map
		front := proxy(t, server, func(w http.ResponseWriter, r *http.Request) bool {
			_, again := seen.LoadOrStore(r.URL.Path, true)
			if !again {
				http.Error(w, `{"errors": ["required index state not present"]}`, http.StatusPreconditionFailed)
			}
			return !again
		})
		front.Start()
		cfg := appRole(t, server, "approle", fields{})
		cfg.Address = front.URL
		client := connect(t, cfg)
		read(t, client, "secret/app")
		secret, err := client.Issue(t.Context(), "pki/issue/app", parameters)
		check(t, err)
		if secret.Data["certificate"] == nil || leases() != 1 {
			t.Errorf("%d leases, and the certificate %v", leases(), secret.Data["certificate"])
		}
		check(t, secret.Lease.Revoke(t.Context()))
		eventually(t, "the lease is gone", func() bool { return leases() == 0 })
	})

	t.Run("a POST whose answer is lost is not", func(t *testing.T) {
		var posts atomic.Int64
		front := proxy(t, server, func(_ http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == "/v1/pki/issue/app" {
				posts.Add(1)
				panic(http.ErrAbortHandler)
			}
			return false
		})
		front.Start()
		client := connect(t, vault.Config{Address: front.URL, TokenFile: fileWith(t, server.Token)})
		if _, err := client.Issue(t.Context(), "pki/issue/app", parameters); err == nil || posts.Load() != 1 {
			t.Errorf("got %v after %d requests", err, posts.Load())
		}
	})
}
