package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// privateServer serves on loopback, with a certificate that only the returned CA vouches for. Its URL
// names this machine as 0.0.0.0, since Go sends nothing for 127.0.0.1 through a proxy.
func privateServer(t *testing.T, handler http.Handler) (server *httptest.Server, url, ca string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "private"}, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4zero},
		IsCA: true, BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	must(t, err)
	server = httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return server, strings.Replace(server.URL, "127.0.0.1", "0.0.0.0", 1), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
}

// tunnelTo starts a proxy whose every tunnel leads to one server, and counts them.
func tunnelTo(t *testing.T, server *httptest.Server) (url string, tunnels *atomic.Int64) {
	tunnels = new(atomic.Int64)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		tunnels.Add(1)
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, io.MultiReader(strings.NewReader("HTTP/1.1 200 OK\r\n\r\n"), far))
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL, tunnels
}

func TestProxyAndPrivateCA(t *testing.T) {
	t.Parallel()
	api := &jsonStore{}
	api.documents.Store("/credentials/acme", `{"token": "of-acme"}`)
	server, url, ca := privateServer(t, api)
	proxy, tunnels := tunnelTo(t, server)

	const all = "[HTTPS_PROXY, HTTP_PROXY, NO_PROXY, SSL_CERT_FILE, SSL_CERT_DIR]"
	for _, c := range []struct {
		name, command, provider, noProxy string
		code                             string // empty: it works
		tunnels                          int64  // at least; or none
	}{
		{"both have them", all, all, "", "", 2},
		{"NO_PROXY exempts the backend", all, all, "0.0.0.0", "", 0},
		{"the provider has none unasked", "[SSL_CERT_FILE]", "null", "", "provider_error", 0},
		{"nor has the command", "null", all, "", "unavailable", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newSite(t, `
providers:
  restapi:
    source: mastercard/restapi
    credentials: {exec: {command: [curl, --fail, "${env.API}/credentials/${ns}"], pass_env: `+c.command+`}}
    pass_env: `+c.provider+`
    config: {uri: "${env.API}", write_returns_object: true, headers: {Authorization: "${secret.token}"}}
    resources: {restapi_object: {}}`, "API="+url, "https_proxy="+proxy, "NO_PROXY="+c.noProxy)
			s.env, s.plain = append(s.env, "SSL_CERT_FILE="+s.write("ca.pem", ca)), true
			tunnels.Store(0)
			r := s.serve().put("acme/resources/restapi_object/a", `{"spec": {"path": "/things", "data": "{\"id\":\"1\"}"}}`)
			if c.code == "" {
				r.is(201)
			} else {
				r.has("/code", c.code)
			}
			if n := tunnels.Load(); n < c.tunnels || n > 0 && c.tunnels == 0 {
				t.Errorf("the proxy made %d tunnels", n)
			}
		})
	}
}
