package auth

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/problem"
)

// testIssuer stands in for an OpenID Connect provider. The tests in internal/e2e have a real one, Kubernetes.
type testIssuer struct {
	*httptest.Server
	key      atomic.Pointer[jose.JSONWebKey]
	down     atomic.Bool
	requests atomic.Int64
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newKey(id string) *jose.JSONWebKey {
	return &jose.JSONWebKey{KeyID: id, Algorithm: "ES256", Key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
}

func startIssuer(t *testing.T) *testIssuer {
	i := unstartedIssuer(t)
	i.Start()
	return i
}

func unstartedIssuer(t *testing.T) *testIssuer {
	i := &testIssuer{}
	i.key.Store(newKey("one"))
	i.Server = httptest.NewUnstartedServer(i)
	t.Cleanup(i.Close)
	return i
}

func (i *testIssuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.requests.Add(1)
	switch {
	case i.down.Load():
		w.WriteHeader(http.StatusBadGateway)
	case r.URL.Path == "/keys":
		_, _ = w.Write(must(json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{i.key.Load().Public()}})))
	default:
		describe(w, i.URL, i.URL+"/keys")
	}
}

// describe answers with a discovery document.
func describe(w http.ResponseWriter, issuer, keysURL string) {
	_, _ = w.Write(must(json.Marshal(claims{"issuer": issuer, "jwks_uri": keysURL})))
}

func (i *testIssuer) authenticator() *Authenticator {
	return New(&Config{Tokens: []Token{{Subject: "billing"}}, OIDC: []OIDC{{Issuer: i.URL, Audience: "tofugate"}}})
}

// accepting returns an authenticator for an issuer, with the audience of header's tokens.
func accepting(issuer OIDC) *Authenticator {
	issuer.Audience = "tofugate"
	return New(&Config{OIDC: []OIDC{issuer}})
}

// header returns an Authorization header with valid claims, apart from the changes.
func (i *testIssuer) header(key *jose.JSONWebKey, changes claims) string {
	all := claims{"iss": i.URL, "aud": "tofugate", "sub": "deployer", "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, changes)
	maps.DeleteFunc(all, func(_ string, v any) bool { return v == nil })
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.SignatureAlgorithm(key.Algorithm), Key: key}, nil))
	return "Bearer " + must(must(signer.Sign(must(json.Marshal(all)))).CompactSerialize())
}

func wantAccepted(t *testing.T, a *Authenticator, header string) *Caller {
	t.Helper()
	caller, err := a.Authenticate(t.Context(), header)
	if err != nil {
		t.Fatal(err)
	}
	return caller
}

func TestOIDCClaims(t *testing.T) {
	t.Parallel()
	i := startIssuer(t)
	key := &jose.JSONWebKey{KeyID: "rsa", Algorithm: "RS256", Key: must(rsa.GenerateKey(rand.Reader, 2048))}
	i.key.Store(key)
	grant := Grant{Groups: list("sre"), Allow: []Verb{Read}}
	a := New(&Config{OIDC: []OIDC{{Issuer: i.URL, Audience: "tofugate"}}, Grants: []Grant{grant}})
	got := wantAccepted(t, a, i.header(key, claims{"aud": list("other", "tofugate"), "groups": []any{"sre", 7}}))
	if diff := cmp.Diff(&Caller{Identity: Identity{Subject: "deployer", Groups: list("sre"), Issued: true}, Grants: []Grant{grant}}, got); diff != "" {
		t.Error(diff)
	}

	a = New(&Config{OIDC: []OIDC{{Issuer: i.URL, Audience: "tofugate", SubjectClaim: "email", GroupsClaim: "role"}}})
	got = wantAccepted(t, a, i.header(key, claims{"email": "ci@example.com", "role": "ops", "groups": list("sre")}))
	if diff := cmp.Diff(&Caller{Identity: Identity{Subject: "ci@example.com", Groups: list("ops"), Issued: true}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestOIDCRefuses(t *testing.T) {
	t.Parallel()
	i := startIssuer(t)
	a, key := i.authenticator(), i.key.Load()
	valid := i.header(key, nil)
	wantAccepted(t, a, valid)
	parts := strings.Split(valid, ".")
	otherPayload := strings.Split(i.header(key, claims{"sub": "root"}), ".")[1]
	publicKey := must(key.Public().MarshalJSON())

	for name, header := range map[string]string{
		"expired":                  i.header(key, claims{"exp": time.Now().Add(-time.Minute).Unix()}),
		"no expiry":                i.header(key, claims{"exp": nil}),
		"not yet valid":            i.header(key, claims{"nbf": time.Now().Add(30 * time.Minute).Unix()}),
		"other audience":           i.header(key, claims{"aud": "other"}),
		"other issuer":             i.header(key, claims{"iss": i.URL + "/other"}),
		"no subject":               i.header(key, claims{"sub": nil}),
		"a static token's subject": i.header(key, claims{"sub": "billing"}),
		"other key":                i.header(newKey("one"), nil),
		"HMAC with the public key": i.header(&jose.JSONWebKey{KeyID: "one", Algorithm: "HS256", Key: publicKey}, nil),
		"alg none":                 "Bearer " + base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + parts[1] + ".",
		"changed payload":          parts[0] + "." + otherPayload + "." + parts[2],
	} {
		t.Run(name, func(t *testing.T) { wantRefused(t, a, header, problem.Unauthenticated) })
	}
}

// eventuallyAccepted allows for a fetch of the keys that was still under way.
func eventuallyAccepted(t *testing.T, a *Authenticator, header string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := a.Authenticate(t.Context(), header); err == nil {
			return
		}
	}
	wantAccepted(t, a, header)
}

func ageKeys(a *Authenticator) {
	keys := *a.issuers[0].keys.Load()
	keys.since = keys.since.Add(-2 * keysMaxAge)
	a.issuers[0].keys.Store(&keys)
}

func TestOIDCKeyRotation(t *testing.T) {
	t.Parallel()
	i := startIssuer(t)
	a := i.authenticator()
	wantAccepted(t, a, i.header(i.key.Load(), nil))

	i.key.Store(newKey("two"))
	second := i.header(i.key.Load(), nil)
	eventuallyAccepted(t, a, second)

	// Nobody presents the third key, so only age can withdraw the second.
	i.key.Store(newKey("three"))
	ageKeys(a)
	wantRefused(t, a, second, problem.Unauthenticated)
}

func TestOIDCIssuerDown(t *testing.T) {
	t.Parallel()
	i := startIssuer(t)
	i.down.Store(true)
	a, header := i.authenticator(), i.header(i.key.Load(), nil)
	wantRefused(t, a, "Bearer a-mistyped-static-token", problem.Unauthenticated)
	wantRefused(t, a, "Bearer not.a.jwt", problem.Unauthenticated)
	if n := i.requests.Load(); n != 0 {
		t.Errorf("the issuer got %d requests before any JWT came", n)
	}
	wantRefused(t, a, header, problem.Unavailable)

	i.down.Store(false)
	wantAccepted(t, a, header)

	i.Close()
	ageKeys(a)
	wantAccepted(t, a, header)
	wantAccepted(t, a.Succeed(a.cfg), header)
	wantRefused(t, a, i.header(newKey("unknown"), nil), problem.Unavailable)
}

func TestOIDCTrailingSlash(t *testing.T) {
	t.Parallel()
	for _, own := range list("", "/", "/other") {
		i := unstartedIssuer(t)
		i.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/.well-known/openid-configuration" {
				describe(w, i.URL+own, i.URL+"/keys")
			} else {
				i.ServeHTTP(w, r)
			}
		})
		i.Start()
		for _, configured := range list("", "/") {
			a := accepting(OIDC{Issuer: i.URL + configured})
			if own == "/other" {
				wantRefused(t, a, i.header(i.key.Load(), nil), problem.Unavailable)
			} else {
				wantAccepted(t, a, i.header(i.key.Load(), claims{"iss": i.URL + own}))
			}
		}
	}
}

func TestOIDCKeysAtAURLOfTheirOwn(t *testing.T) {
	t.Parallel()
	i := startIssuer(t)
	a := accepting(OIDC{Issuer: "http://127.0.0.1:1", JWKSURL: i.URL + "/keys"})
	wantAccepted(t, a, i.header(i.key.Load(), claims{"iss": "http://127.0.0.1:1"}))
	wantRefused(t, a, i.header(i.key.Load(), nil), problem.Unauthenticated)
	if google := (OIDC{Issuer: "https://accounts.google.com"}); !google.Is("accounts.google.com") {
		t.Error("Google's tokens need their scheme")
	}
}
