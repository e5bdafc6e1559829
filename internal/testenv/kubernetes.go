package testenv

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// A Cluster is a Kubernetes API server with RBAC, on its own etcd. It has no controllers and no
// nodes, so it checks and stores objects and issues tokens, but runs no pod.
type Cluster struct {
	URL    string
	CAFile string

	dir, kubectl, adminToken string
}

// Kubernetes starts a cluster of the test's own.
func Kubernetes(t testing.TB) *Cluster {
	t.Helper()
	program, port, dir := Tool(t, "kube-apiserver"), FreePort(t), t.TempDir()
	c := &Cluster{
		URL: "https://" + address(port), CAFile: filepath.Join(dir, "apiserver.crt"),
		dir: dir, kubectl: Tool(t, "kubectl"), adminToken: rand.Text(),
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	signingKey := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	check(t, os.WriteFile(filepath.Join(dir, "signing.key"), signingKey, 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "users.csv"), []byte(c.adminToken+",admin,admin,system:masters\n"), 0o600))

	cmd := serverCommand(dir, program, "--etcd-servers="+etcd(t), "--cert-dir="+dir,
		"--bind-address="+loopback, "--secure-port="+strconv.Itoa(port),
		"--advertise-address="+loopback, "--endpoint-reconciler-type=none", // which would refuse loopback
		"--service-cluster-ip-range=10.96.0.0/24", "--authorization-mode=RBAC", "--token-auth-file=users.csv",
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--service-account-key-file=signing.key", "--service-account-signing-key-file=signing.key")
	p, err := startProcess(cmd, syscall.SIGKILL, c.ready)
	check(t, err)
	t.Cleanup(p.stop)
	return c
}

// ready asks the API server, once it has written its certificate. It is ready when the default roles exist.
func (c *Cluster) ready(ctx context.Context) error {
	ca, err := os.ReadFile(c.CAFile)
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+"/readyz", nil)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+c.adminToken)
	resp, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("GET /readyz: %s", resp.Status)
	}
	return nil
}

// Kubectl runs kubectl as the cluster's administrator, with this input, and returns what it printed.
// A warning from the server fails the test, as an error does.
func (c *Cluster) Kubectl(t testing.TB, input string, args ...string) string {
	t.Helper()
	access := []string{"--server=" + c.URL, "--certificate-authority=" + c.CAFile, "--token=" + c.adminToken, "--warnings-as-errors"}
	cmd := serverCommand(c.dir, c.kubectl, append(access, args...)...)
	var complaint strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("testenv: kubectl %s: %v\n%s", strings.Join(args, " "), err, &complaint)
	}
	return strings.TrimSpace(string(output))
}

// etcd starts a server of the test's own, and returns its URL.
func etcd(t testing.TB) string {
	t.Helper()
	clients, peers := "http://"+address(FreePort(t)), "http://"+address(FreePort(t))
	cmd := serverCommand(t.TempDir(), Tool(t, "etcd"), "--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
	p, err := startProcess(cmd, syscall.SIGKILL, answersOK(clients+"/health", http.Header{}))
	check(t, err)
	t.Cleanup(p.stop)
	return clients
}
