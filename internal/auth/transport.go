package auth

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// issuerTransport makes the requests for one issuer's metadata and keys. They are rare, so each reads
// the CA file and the token file anew, and either may rotate.
type issuerTransport struct {
	cfg OIDC
	// pace keeps forged tokens, each of which asks for the keys again, from flooding the issuer. It
	// delays and never refuses, so a new key works at its first use.
	pace *rate.Limiter
}

func newIssuerTransport(cfg OIDC) issuerTransport {
	return issuerTransport{cfg, rate.NewLimiter(rate.Every(200*time.Millisecond), 10)}
}

// RoundTrip sees each hop of a redirect, and a discovered jwks_uri too. So this is the one place that
// decides who is sent the token.
func (t issuerTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := t.pace.Wait(req.Context()); err != nil {
		return nil, err
	}
	roots, token, err := t.cfg.readFiles()
	if err != nil {
		return nil, err
	}
	withheld := token != "" && !sameOrigin(req.URL, t.cfg.FirstURL())
	if token != "" && !withheld {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+token)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	transport.DisableKeepAlives = true
	resp, err := transport.RoundTrip(req)
	if err == nil && withheld && (resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden) {
		resp.Body.Close()
		return nil, fmt.Errorf("%s: token_file is not sent to a server that the config does not name; set jwks_url", resp.Status)
	}
	return resp, err
}

// sameOrigin reports whether two URLs have one scheme, host and port.
func sameOrigin(a *url.URL, other string) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	b, err := url.Parse(other)
	return err == nil && a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// readFiles returns what CAFile and TokenFile hold, or nothing for one that is not set.
func (o OIDC) readFiles() (roots *x509.CertPool, token string, err error) {
	if o.CAFile != "" {
		pem, err := os.ReadFile(o.CAFile)
		if err != nil {
			return nil, "", fmt.Errorf("ca_file: %w", err)
		}
		roots = x509.NewCertPool()
		if !roots.AppendCertsFromPEM(pem) {
			return nil, "", fmt.Errorf("ca_file: %s holds no PEM certificate", o.CAFile)
		}
	}
	if o.TokenFile != "" {
		data, err := os.ReadFile(o.TokenFile)
		if err != nil {
			return nil, "", fmt.Errorf("token_file: %w", err)
		}
		token = strings.TrimSpace(string(data))
		if token == "" {
			return nil, "", fmt.Errorf("token_file: %s is empty", o.TokenFile)
		}
	}
	return roots, token, nil
}

// CheckFiles reads the issuers' files, so that a wrong path stops the start and not the first caller.
// The config may be nil.
func (c *Config) CheckFiles() error {
	if c == nil {
		return nil
	}
	for _, o := range c.OIDC {
		if _, _, err := o.readFiles(); err != nil {
			return fmt.Errorf("the issuer %s: %w", o.Issuer, err)
		}
	}
	return nil
}
