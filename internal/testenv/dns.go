package testenv

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// A DNSServer is Knot, with the one zone "example.test.". It takes RFC 2136 updates that are signed with its key.
type DNSServer struct {
	Host string
	Port int

	KeyName, KeyAlgorithm, KeySecret string
}

const knotConfig = `
server:
  listen: %[1]s@%[2]d
  rundir: %[3]q
database:
  storage: %[3]q
log:
  - target: stderr
    any: info
key:
  - id: %[4]s
    algorithm: %[5]s
    secret: %[6]s
acl:
  - id: signed
    key: %[4]s
    action: update
zone:
  - domain: example.test.
    storage: %[3]q
    file: zone
    acl: signed
`

const knotZone = `
example.test.    60 SOA ns.example.test. admin.example.test. 1 60 60 60 60
example.test.    60 NS  ns.example.test.
ns.example.test. 60 A   127.0.0.1
`

// DNS starts a server of the test's own.
func DNS(t testing.TB) *DNSServer {
	t.Helper()
	program := oracleTool(t, "knotd", "/usr/sbin", "put it on PATH; on Debian, `apt-get install knot`")
	dir, err := scratchDir("knot") // a short path, since its control socket goes there
	check(t, err)
	s := &DNSServer{
		Host: loopback, Port: FreePort(t),
		KeyName: "updates.", KeyAlgorithm: "hmac-sha256", KeySecret: base64.StdEncoding.EncodeToString([]byte(rand.Text())),
	}
	config := fmt.Sprintf(knotConfig, s.Host, s.Port, dir, s.KeyName, s.KeyAlgorithm, s.KeySecret)
	check(t, os.WriteFile(filepath.Join(dir, "knot.conf"), []byte(config), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "zone"), []byte(knotZone), 0o600))
	p, err := startProcess(serverCommand(dir, program, "--config", "knot.conf"), syscall.SIGKILL, s.ready)
	check(t, err)
	t.Cleanup(p.stop)
	return s
}

// ready asks this server, and none of the machine's, for the zone.
func (s *DNSServer) ready(ctx context.Context) error {
	resolver := net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", address(s.Port))
	}}
	_, err := resolver.LookupNS(ctx, "example.test.")
	return err
}
