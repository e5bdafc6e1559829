package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// slowIAM stands before moto, and refuses the first use of each key, as AWS does with a new one.
func slowIAM(t *testing.T, moto string) string {
	target, err := url.Parse(moto)
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	var used sync.Map
	began := sync.OnceValue(time.Now)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key, _, _ := strings.Cut(r.Header.Get("Authorization"), "/")
		start := began()
		// A machine that takes this long to start a provider has outwaited AWS.
		if _, again := used.LoadOrStore(key, true); again || strings.HasSuffix(key, "=of-vault") || time.Since(start) > 45*time.Second {
			forward.ServeHTTP(w, r)
			return
		}
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `<ErrorResponse><Error><Code>InvalidClientTokenId</Code><Message>invalid</Message></Error></ErrorResponse>`)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestKeysThatTakeAMomentToWork(t *testing.T) {
	t.Parallel()
	v, moto := testenv.Vault(t), testenv.Moto(t)
	iam := slowIAM(t, moto)
	v.Write(t, "sys/mounts/aws", vaultFields{"type": "aws"})
	v.Write(t, "aws/config/root", vaultFields{
		"access_key": "of-vault", "secret_key": "secret", "region": "us-east-1", "iam_endpoint": iam, "sts_endpoint": iam,
	})
	for _, role := range []string{"aws-acme", "test-reads", "test-writes"} {
		v.Write(t, "aws/roles/"+role, vaultFields{
			"credential_type": "iam_user",
			"policy_document": `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]}`,
		})
	}
	b := backend.New(t, backend.Options{})
	s := newSite(t, `
wait: 170s
vault: {address: "${env.VAULT}", auth: {token_file: token}}
providers:
  aws:
    source: hashicorp/aws
    credentials: {vault: {path: "aws/creds/aws-${ns}"}}
    config: {region: us-east-1, access_key: "${secret.access_key}", secret_key: "${secret.secret_key}"}
    env: {AWS_ENDPOINT_URL: "${env.IAM}"}
    resources: {aws_iam_group: {}}
  test:
    path: ${env.TEST_PROVIDER}
    credentials: {vault: {path: "aws/creds/test-${ns}"}}
    config: {url: "${env.BACKEND}", token: "${secret.access_key}"}
    resources: {test_object: {as: object, import_id: "name:${spec.name}"}}
`, "VAULT="+v.Address, "IAM="+iam, "BACKEND="+b.URL)
	s.write("token", v.Token)
	s.plain = true
	g := s.serve()
	users := func() int {
		return strings.Count(askMoto(t, moto, "iam", "", "Action=ListUsers&Version=2010-05-08").body, "<UserName>")
	}

	t.Run("configuring fails", func(t *testing.T) {
		var r *reply
		eventually(t, "there is no reason to retry", func() bool {
			r = g.in(t).put("acme/resources/aws_iam_group/ops", `{"spec": {"name": "ops"}}`)
			return !strings.Contains(r.body, `"retryable":true`)
		})
		r.is(201)
	})
	t.Run("a first read fails, and is repeated", func(t *testing.T) {
		b.Inject(backend.Fault{Method: "GET", Status: 401})
		putNamed(g.in(t), "reads", "a").is(201)
		b.Inject(backend.Fault{Method: "GET", Status: 401})
		g.in(t).get("reads/resources/object/a?refresh=true").is(200)
	})
	t.Run("a first write fails, and is left to the caller", func(t *testing.T) {
		b.Inject(backend.Fault{Method: "POST", Status: 401})
		putNamed(g.in(t), "writes", "b").fails(502, "upstream_auth").has("/retryable", true).says("may not work yet")
		putNamed(g.in(t), "writes", "b").is(201)
	})

	tokens := map[string]bool{}
	for _, r := range b.Ledger() {
		tokens[r.Token] = true
	}
	if len(tokens) != 2 || users() != 3 {
		t.Errorf("the backend saw %d keys, and IAM has %d users; want one for each namespace", len(tokens), users())
	}
	if g.stop(); users() != 0 {
		t.Errorf("%d users outlived the gateway", users())
	}
}
