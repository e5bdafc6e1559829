package auth

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tofugate/tofugate/internal/problem"
)

func write(t *testing.T, file, text string) string {
	t.Helper()
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

// startPrivate serves a handler under a private CA, and returns the settings that reach it with the token "first".
func (i *testIssuer) startPrivate(t *testing.T, handler http.HandlerFunc) OIDC {
	i.Config.Handler, i.Config.ErrorLog = handler, log.New(io.Discard, "", 0)
	i.StartTLS()
	dir := t.TempDir()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: i.Certificate().Raw})
	return OIDC{Issuer: i.URL, CAFile: write(t, filepath.Join(dir, "ca"), string(ca)), TokenFile: write(t, filepath.Join(dir, "token"), "first\n")}
}

func wantOutage(t *testing.T, a *Authenticator, header, cause string) {
	t.Helper()
	_, err := a.Authenticate(t.Context(), header)
	if !problem.Is(err, problem.Unavailable) || !strings.Contains(err.Error(), cause) {
		t.Fatalf("Authenticate gave %v, want an outage because of %q", err, cause)
	}
}

func TestKeysBehindAPrivateCAAndAToken(t *testing.T) {
	t.Parallel()
	i := unstartedIssuer(t)
	var valid atomic.Value
	valid.Store("Bearer first")
	cfg := i.startPrivate(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != valid.Load() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		i.ServeHTTP(w, r)
	})
	header := i.header(i.key.Load(), nil)
	wantOutage(t, accepting(OIDC{Issuer: i.URL, TokenFile: cfg.TokenFile}), header, "certificate")
	wantOutage(t, accepting(OIDC{Issuer: i.URL, CAFile: cfg.CAFile}), header, "401")
	a := accepting(cfg)
	wantAccepted(t, a, header)

	valid.Store("Bearer second")
	write(t, cfg.TokenFile, "second")
	i.key.Store(newKey("two"))
	eventuallyAccepted(t, a, i.header(i.key.Load(), nil))
}

func TestTheTokenGoesOnlyToTheServerThatIsNamed(t *testing.T) {
	t.Parallel()
	for _, via := range list("jwks_uri", "a redirect of discovery", "a redirect of jwks_url") {
		t.Run(via, func(t *testing.T) {
			t.Parallel()
			i, elsewhere := unstartedIssuer(t), unstartedIssuer(t)
			var public atomic.Bool
			elsewhere.startPrivate(t, func(w http.ResponseWriter, r *http.Request) {
				if got := r.Header.Get("Authorization"); got != "" {
					t.Errorf("another server was sent %q", got)
				}
				switch {
				case !public.Load():
					w.WriteHeader(http.StatusForbidden)
				case r.URL.Path == "/keys":
					i.ServeHTTP(w, r)
				default:
					describe(w, i.URL, elsewhere.URL+"/keys")
				}
			})
			cfg := i.startPrivate(t, func(w http.ResponseWriter, r *http.Request) {
				if via == "jwks_uri" {
					describe(w, i.URL, elsewhere.URL+"/keys")
				} else {
					http.Redirect(w, r, elsewhere.URL+r.URL.Path, http.StatusFound)
				}
			})
			if via == "a redirect of jwks_url" {
				cfg.JWKSURL = i.URL + "/keys"
			}
			a, header := accepting(cfg), i.header(i.key.Load(), nil)
			wantOutage(t, a, header, "set jwks_url")
			public.Store(true)
			eventuallyAccepted(t, a, header)
		})
	}
}

func TestSameOrigin(t *testing.T) {
	t.Parallel()
	for other, want := range map[string]bool{
		"https://ID.example.com:443/keys": true,
		"http://id.example.com:443":       false,
		"https://id.example.com:8443":     false,
		"https://keys.id.example.com":     false,
		"https://id.example.com@other":    false,
	} {
		if got := sameOrigin(must(url.Parse(other)), "https://id.example.com/realm"); got != want {
			t.Errorf("%s: %v", other, got)
		}
	}
}

func TestCheckFiles(t *testing.T) {
	t.Parallel()
	blank := write(t, filepath.Join(t.TempDir(), "blank"), "\n")
	for want, o := range map[string]OIDC{
		"ca_file: open ":           {CAFile: blank + "-not"},
		"holds no PEM certificate": {CAFile: blank},
		"token_file: open ":        {TokenFile: blank + "-not"},
		"blank is empty":           {TokenFile: blank},
	} {
		if err := (&Config{OIDC: []OIDC{{}, o}}).CheckFiles(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
