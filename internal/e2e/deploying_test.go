package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/testenv"
)

// requireSuccess runs a command that must succeed, and returns what it printed.
func requireSuccess(s *site, args ...string) string {
	s.t.Helper()
	output, code := s.run(args...)
	if code != 0 {
		s.t.Fatalf("%q exited with %d:\n%s", args, code, output)
	}
	return output
}

// mirrorRandom serves the random provider on loopback, as the only place from which tofu installs.
// It returns the environment for that.
func mirrorRandom(t *testing.T) (mirror *httptest.Server, env []string) {
	provider, err := os.ReadFile(testenv.Provider(t, "random"))
	must(t, err)
	var archive bytes.Buffer
	zipper := zip.NewWriter(&archive)
	entry, err := zipper.CreateHeader(&zip.FileHeader{Name: "terraform-provider-random", Method: zip.Store})
	must(t, err)
	_, err = entry.Write(provider)
	must(t, err)
	must(t, zipper.Close())

	const dir = "registry.opentofu.org/hashicorp/random/"
	mirror = httptest.NewTLSServer(http.FileServerFS(fstest.MapFS{
		dir + "index.json": {Data: []byte(`{"versions": {"3.9.0": {}}}`)},
		dir + "3.9.0.json": {Data: fmt.Appendf(nil, `{"archives": {"%s_%s": {"url": "random.zip"}}}`, runtime.GOOS, runtime.GOARCH)},
		dir + "random.zip": {Data: archive.Bytes()},
	}))
	t.Cleanup(mirror.Close)
	files := &site{t: t, dir: t.TempDir()}
	return mirror, []string{
		"PATH=" + filepath.Dir(testenv.Tool(t, "tofu")),
		"SSL_CERT_FILE=" + files.write("ca.pem", asPEM("CERTIFICATE", mirror.Certificate().Raw)),
		"TF_CLI_CONFIG_FILE=" + files.write("tofurc", fmt.Sprintf("provider_installation {\nnetwork_mirror {\nurl = %q\n}\n}\n", mirror.URL+"/")),
	}
}

func asPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func TestInstallPreparesAnOfflineStart(t *testing.T) {
	t.Parallel()
	mirror, env := mirrorRandom(t)
	s := newSite(t, petsConfig+"install: {offline: true}\n", append(env, "TOFUGATE_PLUGIN_DIRS=")...)
	install := []string{"install", "--config", "tofugate.yaml"}
	for _, args := range [][]string{install, {"check", "--config", "tofugate.yaml"}} {
		requireRefusal(s, args, "tofugate.yaml:1:13: provider random: hashicorp/random: not installed",
			"looked in "+filepath.Join(s.dir, ".tofugate", "install", "providers")+",")
	}

	s.env = append(s.env, "TOFUGATE_OFFLINE=")
	baked := requireSuccess(s, append(install, "--dir", "baked")...)
	if _, err := os.Stat(filepath.Join(s.dir, ".tofugate")); !os.IsNotExist(err) || !strings.HasPrefix(baked, "random: "+filepath.Join(s.dir, "baked")) {
		t.Errorf("--dir did not install there alone (%v): %s", err, baked)
	}
	mirror.Close()
	if again := requireSuccess(s, append(install, "--dir", "baked")...); again != baked {
		t.Errorf("installing again printed %s", again)
	}
	s.env = append(s.env, "TOFUGATE_PLUGIN_DIRS=baked")
	s.serve("--data-dir", "fresh").put("acme/resources/random_pet/a", `{"spec": {}}`).is(201)

	// With no --dir, what a mirror has is copied into the data directory.
	requireSuccess(s, install...)
	must(t, os.RemoveAll(filepath.Join(s.dir, "baked")))
	s.serve().put("acme/resources/random_pet/a", `{"spec": {}}`).is(201)
}

func TestHealth(t *testing.T) {
	t.Parallel()
	stranger := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(stranger.Close)
	key, err := x509.MarshalPKCS8PrivateKey(stranger.TLS.Certificates[0].PrivateKey)
	must(t, err)
	for name, section := range map[string]string{"plain": "", "TLS": "tls: {cert_file: cert.pem, key_file: key.pem}\n"} {
		sideBySide(t, name, func(t *testing.T) {
			port := fmt.Sprint(":", testenv.FreePort(t))
			s := newSite(t, petsConfig+section+"listen: 127.0.0.1"+port+"\n")
			s.write("cert.pem", asPEM("CERTIFICATE", stranger.Certificate().Raw))
			s.write("key.pem", asPEM("PRIVATE KEY", key))
			health := []string{"health", "--config", s.config}
			requireRefusal(s, health, "connection refused")
			s.start("serve", "--config", s.config)
			requireSuccess(s, health...)
			requireSuccess(s, append(health, "--listen", port)...) // as the image has it
			requireRefusal(s, append(health, "--listen", stranger.Listener.Addr().String()), "answered 40")
		})
	}
}

func manifestAt(t *testing.T, file, pointer string) string {
	t.Helper()
	root, err := doc.Parse([]byte(readCheckout(t, file)), doc.YAML)
	must(t, err)
	n := root.At(pointer)
	if n == nil {
		t.Fatalf("%s has nothing at %s", file, pointer)
	}
	return n.Text
}

func TestAllThatIsShippedNamesTheLicence(t *testing.T) {
	t.Parallel()
	for file, texts := range map[string][]string{
		"LICENSE":          {"Mozilla Public License Version 2.0"},
		"NOTICE":           {"tofugate is under the Mozilla Public License, v. 2.0"},
		"README.md":        {"[MPL-2.0](LICENSE)"},
		"openapi.yaml":     {"license: {name: MPL-2.0,"},
		"Dockerfile":       {"org.opencontainers.image.licenses=MPL-2.0", "COPY LICENSE NOTICE "},
		".dockerignore":    {"!LICENSE\n", "!NOTICE\n"},
		".goreleaser.yaml": {" LICENSE, NOTICE"},
	} {
		for _, text := range texts {
			if !strings.Contains(readCheckout(t, file), text) {
				t.Errorf("%s lacks %q", file, text)
			}
		}
	}
}

func TestDeploymentExamplesAreValid(t *testing.T) {
	t.Parallel()
	span := func(text string) time.Duration {
		d, err := time.ParseDuration(text)
		must(t, err)
		return d
	}
	pod := func(pointer string) time.Duration {
		return span(manifestAt(t, "examples/kubernetes/statefulset.yaml", "/spec/template/spec"+pointer) + "s")
	}
	for name, grace := range map[string]time.Duration{
		"compose":    span(manifestAt(t, "examples/compose/compose.yaml", "/services/tofugate/stop_grace_period")),
		"kubernetes": pod("/terminationGracePeriodSeconds") - pod("/containers/0/lifecycle/preStop/sleep/seconds"),
	} {
		sideBySide(t, name, func(t *testing.T) {
			s := teamsSite(t, name, "DATABASE_URL=postgres://127.0.0.1/tofugate", "VAULT_ADDR=http://127.0.0.1",
				"CLUSTER_ISSUER=https://127.0.0.1", "PGHOST=127.0.0.1", "PGPORT=1", "SECRETS=.")
			if output := requireSuccess(s, "check", "--config", "tofugate.yaml"); !strings.HasPrefix(output, "tofugate.yaml is valid") {
				t.Errorf("check printed %s", output)
			}
			cfg, err := config.Load(s.config, config.Options{Lenient: true, Getenv: func(string) (string, bool) { return "", false }})
			must(t, err)
			const closing = 30 * time.Second
			for _, p := range cfg.Providers {
				if grace < 2*p.Timeout+closing {
					t.Errorf("a grace period of %s can cut off a call to %s, whose timeout is %s", grace, p.Name, p.Timeout)
				}
			}
		})
	}
}

// The example's own files run here as its containers would run them.
func TestComposeExampleWithoutContainers(t *testing.T) {
	t.Parallel()
	server, vault := testenv.StartPostgres(t), testenv.Vault(t)
	url := manifestAt(t, "examples/compose/compose.yaml", "/services/tofugate/environment/DATABASE_URL")
	s := teamsSite(t, "compose", "SECRETS=.", "PGHOST="+server.Host, fmt.Sprint("PGPORT=", server.Port),
		"DATABASE_URL="+strings.Replace(url, "@postgres/", fmt.Sprintf("@%s:%d/", server.Host, server.Port), 1),
		"VAULT_ADDR="+vault.Address, "PATH="+filepath.Dir(testenv.Tool(t, "vault"))+":"+os.Getenv("PATH"))
	s.write("tenant/tenant.sql", readCheckout(t, "examples/postgresql/tenant.sql"))
	runInSite(s, testenv.Tool(t, "psql"), server.URL, "-v", "ON_ERROR_STOP=1", "-f", "store.sql")
	setup := *s
	setup.env = append(slices.Clone(s.env), "VAULT_TOKEN="+vault.Token)
	runInSite(&setup, "sh", "setup.sh", ".")

	s.serve().as(acmeToken).put("acme/resources/role/app", `{"spec": {"login": true, "password": "a-long-enough-password"}}`).is(201)
	if code := runAs(t, server, "postgres", "acme.app", "a-long-enough-password", "SELECT 1"); code != "" {
		t.Errorf("the new role's login failed with %s", code)
	}
}
