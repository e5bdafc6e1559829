package testenv

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// A ConsulServer is Consul in development mode, with ACLs and Connect.
type ConsulServer struct {
	Address string // A host and a port.
	Token   string // It may do anything.
}

// Consul starts a server of the test's own. Only `make oracle` installs it.
func Consul(t testing.TB) *ConsulServer {
	t.Helper()
	program := oracleTool(t, "consul", filepath.Join(oracleDir, "conda", "bin"), "run `make oracle` with micromamba, mamba or conda on PATH")
	port := FreePort(t)
	s := &ConsulServer{Address: address(port), Token: rand.Text()}
	config := fmt.Sprintf(`
disable_update_check = true
primary_datacenter = "dc1"
ports { http = %d, server = %d, serf_lan = %d, serf_wan = -1, dns = -1, grpc = -1 }
acl { enabled = true, default_policy = "deny", tokens { master = %q, agent = %[4]q } }
`, port, FreePort(t), FreePort(t), s.Token)
	cmd := serverCommand(t.TempDir(), program, "agent", "-dev", "-node=server", "-bind="+loopback, "-client="+loopback, "-hcl="+config)
	// The token works once the server leads and has set up its ACLs.
	p, err := startProcess(cmd, syscall.SIGKILL, answersOK("http://"+s.Address+"/v1/acl/policies", http.Header{"X-Consul-Token": {s.Token}}))
	check(t, err)
	t.Cleanup(p.stop)
	return s
}

// oracleTool returns the path of a program that `make tools` does not install: the one in dir, or else on PATH.
func oracleTool(t testing.TB, name, dir, remedy string) string {
	t.Helper()
	SkipIfShort(t, "needs "+name)
	for _, candidate := range []string{filepath.Join(dir, name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	missing(t, name, remedy)
	return ""
}
