package testenv

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"syscall"
	"testing"
)

// A VaultServer is Vault in development mode: unsealed, in memory, and with
// version 2 of the KV engine at secret/.
type VaultServer struct {
	Address string // A URL.
	Token   string // The root token.

	process *process
}

// Vault starts a server of the test's own.
func Vault(t testing.TB) *VaultServer {
	t.Helper()
	program, listen := Tool(t, "vault"), address(FreePort(t))
	s := &VaultServer{Address: "http://" + listen, Token: "root-" + rand.Text()}
	cmd := serverCommand(t.TempDir(), program, "server", "-dev", "-dev-no-store-token",
		"-dev-listen-address="+listen, "-dev-root-token-id="+s.Token)
	var err error
	// The KV engine is the last thing to come up.
	s.process, err = startProcess(cmd, syscall.SIGKILL, answersOK(s.Address+"/v1/secret/config", s.header()))
	check(t, err)
	t.Cleanup(s.Stop)
	return s
}

// Stop kills the server. It can be called again.
func (s *VaultServer) Stop() { s.process.stop() }

// Seal makes the server answer 503 until Unseal.
func (s *VaultServer) Seal(t testing.TB) {
	t.Helper()
	s.Write(t, "sys/seal", nil)
}

// unsealKey is how a server in development mode prints its only key.
var unsealKey = regexp.MustCompile(`Unseal Key: (\S+)\n`)

// Unseal brings a sealed server back, with its secrets and tokens.
func (s *VaultServer) Unseal(t testing.TB) {
	t.Helper()
	var match []string
	check(t, s.process.await(func(context.Context) error {
		if match = unsealKey.FindStringSubmatch(s.process.output()); match == nil {
			return errors.New("it has printed no unseal key")
		}
		return nil
	}))
	s.Write(t, "sys/unseal", map[string]any{"key": match[1]})
	check(t, s.process.await(answersOK(s.Address+"/v1/secret/config", s.header())))
}

// Write posts data to an API path such as "secret/data/app", with the root
// token, and fails the test if Vault refuses. It returns the answer's "data", or
// its "auth" where that holds a token, or nil where there is neither.
func (s *VaultServer) Write(t testing.TB, path string, data map[string]any) map[string]any {
	t.Helper()
	body, err := json.Marshal(data)
	check(t, err)
	return s.call(t, http.MethodPost, path, bytes.NewReader(body))
}

// Read returns the "data" at an API path, or nil if nothing is there.
func (s *VaultServer) Read(t testing.TB, path string) map[string]any {
	t.Helper()
	return s.call(t, http.MethodGet, path, nil)
}

// Delete deletes a path, as root.
func (s *VaultServer) Delete(t testing.TB, path string) {
	t.Helper()
	s.call(t, http.MethodDelete, path, nil)
}

func (s *VaultServer) call(t testing.TB, method, path string, body io.Reader) map[string]any {
	t.Helper()
	// Not the test's context, which has ended by the time its cleanups run.
	status, text, err := fetch(context.Background(), method, s.Address+"/v1/"+path, s.header(), body)
	check(t, err)
	switch {
	case status == http.StatusNoContent, status == http.StatusNotFound && method == http.MethodGet:
		return nil
	case status != http.StatusOK:
		t.Fatalf("testenv: Vault: %s %s: status %d: %s", method, path, status, text)
	}
	var answer struct{ Data, Auth map[string]any }
	check(t, json.Unmarshal(text, &answer))
	if answer.Auth != nil {
		return answer.Auth
	}
	return answer.Data
}

func (s *VaultServer) header() http.Header { return http.Header{"X-Vault-Token": {s.Token}} }
