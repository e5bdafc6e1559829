package tofu_test

import (
	"context"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/opentofu/tofudl/mockmirror"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/tofu"
)

// useCLIConfig gives the CLI one way to install providers, so that it asks no
// registry, and leaves on PATH only the real CLIs of the given names.
func useCLIConfig(t *testing.T, method string, cliNames ...string) {
	t.Helper()
	testenv.SkipIfShort(t, "needs a real CLI")
	home := t.TempDir()
	plantFile(t, filepath.Join(home, "tofurc"), "provider_installation {\n"+method+"\n}\n", 0o644)
	for _, name := range cliNames {
		plantLink(t, filepath.Join(home, name), testenv.Tool(t, name))
	}
	t.Setenv("TF_CLI_CONFIG_FILE", filepath.Join(home, "tofurc"))
	t.Setenv("TF_PLUGIN_CACHE_DIR", "")
	t.Setenv("HOME", home)
	t.Setenv("PATH", home)
}

// A networkMirror serves acme/cloud under any host. Under Terraform's registry it is another build.
// Version 0.1.0 does not match its checksum.
type networkMirror struct {
	url      string
	requests atomic.Int32
}

func networkMirrorFiles(t *testing.T, content string) map[string]string {
	files := map[string]string{"index.json": `{"versions": {"0.1.0": {}, "1.0.0": {}, "1.1.0": {}, "2.0.0": {}}}`}
	for _, version := range []string{"0.1.0", "1.0.0", "1.1.0", "2.0.0"} {
		files[version+".zip"] = providerArchive(t, content)
		files[version+".json"] = fmt.Sprintf(`{"archives": {%q: {"url": "%s.zip", "hashes": ["zh:%x"]}}}`,
			installPlatform, version, sha256.Sum256([]byte(files[version+".zip"])))
	}
	files["0.1.0.zip"] = providerArchive(t, "tampered")
	return files
}

// useNetworkMirror has the CLI install from a networkMirror, over TLS on loopback.
func useNetworkMirror(t *testing.T, cliNames ...string) *networkMirror {
	t.Helper()
	usual, terraforms := networkMirrorFiles(t, "downloaded"), networkMirrorFiles(t, "from Terraform's registry")
	mirror := new(networkMirror)
	mux := http.NewServeMux()
	mux.HandleFunc("/{host}/acme/cloud/{file}", func(w http.ResponseWriter, r *http.Request) {
		mirror.requests.Add(1)
		files := usual
		if r.PathValue("host") == "registry.terraform.io" {
			files = terraforms
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, files[r.PathValue("file")])
	})
	server := httptest.NewTLSServer(mux)
	t.Cleanup(server.Close)
	mirror.url = server.URL + "/"

	certificate := filepath.Join(t.TempDir(), "mirror.pem")
	plantFile(t, certificate, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), 0o644)
	t.Setenv("SSL_CERT_FILE", certificate)
	useCLIConfig(t, fmt.Sprintf("network_mirror { url = %q }", mirror.url), cliNames...)
	return mirror
}

// onlineInstaller cannot reach OpenTofu's releases: its mirror of them is empty.
func onlineInstaller(t *testing.T) *tofu.Installer {
	releases := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(releases.Close)
	return &tofu.Installer{CacheDir: t.TempDir(), TofuMirror: releases.URL}
}

func TestInstallerDownloads(t *testing.T) {
	requests := &useNetworkMirror(t, "tofu", "terraform").requests // Of the two, tofu is taken.
	// Settings meant for the user's own runs.
	t.Setenv("TF_DATA_DIR", t.TempDir())
	t.Setenv("TF_CLI_ARGS_init", "-no-such-flag")
	i := onlineInstaller(t)

	i.Offline = true
	expectInstallError(t, i, tofu.Requirement{Source: "acme/cloud"}, "downloads are off")
	if n := requests.Load(); n != 0 {
		t.Errorf("%d requests while offline", n)
	}

	i.Offline = false
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() {
			expectInstalled(t, i, tofu.Requirement{Source: "acme/cloud", Version: "~> 1"}, "acme/cloud 1.1.0: downloaded")
		})
	}
	wg.Wait()
	expectInstalled(t, i, tofu.Requirement{Source: "acme/cloud", Version: "v1.0.0"}, "acme/cloud 1.0.0: downloaded")
	expectInstalled(t, i, tofu.Requirement{Source: "example.com/acme/cloud"}, "example.com/acme/cloud 2.0.0: downloaded")

	// The cache comes before the registry, and the mirrors before the cache.
	requests.Store(0)
	expectInstalled(t, i, tofu.Requirement{Source: "registry.opentofu.org/acme/cloud"}, "acme/cloud 1.1.0: downloaded")
	i.Dirs = []string{t.TempDir()}
	plantUnpacked(t, i.Dirs[0], "registry.terraform.io", "1.0.0", "mirrored")
	expectInstalled(t, i, tofu.Requirement{Source: "acme/cloud"}, "acme/cloud 1.0.0: mirrored")
	if n := requests.Load(); n != 0 {
		t.Errorf("%d requests for what was installed", n)
	}
}

func TestInstallerKeepsTheHost(t *testing.T) {
	useNetworkMirror(t, "tofu")
	i, dir := onlineInstaller(t), t.TempDir()
	req := tofu.Requirement{Source: "registry.terraform.io/acme/cloud", Version: "2.0.0"}
	binary, err := i.Install(t.Context(), req, dir)
	want := tofu.Binary{
		Path:   filepath.Join(dir, req.Source, "2.0.0", installPlatform, "terraform-provider-cloud_x5"),
		Source: "acme/cloud", Host: "registry.terraform.io", Version: "2.0.0",
	}
	if err != nil || binary != want {
		t.Errorf("Install = %+v (%v), want %+v", binary, err, want)
	}

	// The cache holds the builds of both registries, and no mirror under the other host comes before it.
	other := tofu.Requirement{Source: "registry.opentofu.org/acme/cloud"}
	expectInstalled(t, i, other, "acme/cloud 2.0.0: downloaded")
	i.Offline, i.Dirs = true, []string{dir}
	expectInstalled(t, i, other, "acme/cloud 2.0.0: downloaded")
	i.Dirs = nil
	expectInstalled(t, i, req, "acme/cloud 2.0.0: from Terraform's registry")
}

// The first release filed all that it downloaded from a public registry under OpenTofu's.
func TestInstallerTakesTheOtherRegistrysPackageOnlyIfItMust(t *testing.T) {
	useNetworkMirror(t, "tofu")
	i := onlineInstaller(t)
	for _, version := range []string{"0.1.0", "1.0.0"} {
		plantUnpacked(t, filepath.Join(i.CacheDir, "providers"), "registry.opentofu.org", version, "old")
	}
	expect := func(version, want, warning string) {
		t.Helper()
		req := tofu.Requirement{Source: "registry.terraform.io/acme/cloud", Version: version}
		got := expectInstalled(t, i, req, want).Warning
		if !strings.Contains(got, warning) || warning == "" && got != "" {
			t.Errorf("the warning is %q, want %q", got, warning)
		}
	}
	i.Offline = true
	expect("", "acme/cloud 1.0.0: old", "under registry.opentofu.org stands in: downloads are off")
	i.Offline = false
	expect("0.1.0", "acme/cloud 0.1.0: old", "checksum")
	expect("", "acme/cloud 1.0.0: from Terraform's registry", "")
}

func TestInstallerReportsFailedDownloads(t *testing.T) {
	useNetworkMirror(t, "tofu")
	i := onlineInstaller(t)
	expectInstallError(t, i, tofu.Requirement{Source: "acme/cloud", Version: "0.1.0"}, "acme/cloud 0.1.0", "checksum")
	expectInstallError(t, i, tofu.Requirement{Source: "acme/cloud", Version: "7.0.0"}, "acme/cloud 7.0.0", "tofu init")
	expectInstallError(t, i, tofu.Requirement{Source: "acme/absent"}, "acme/absent", "tofu init")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := i.Find(ctx, tofu.Requirement{Source: "acme/cloud"}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled Find gave %v", err)
	}

	i.Offline = true
	expectInstallError(t, i, tofu.Requirement{Source: "acme/cloud"}, "no version of it")
}

// From an unpacked mirror of its own, the CLI only links.
func TestInstallerCopiesWhatTheCLILinks(t *testing.T) {
	mirror := t.TempDir()
	plantUnpacked(t, mirror, "registry.terraform.io", "1.0.0", "linked")
	useCLIConfig(t, fmt.Sprintf("filesystem_mirror { path = %q }", mirror), "terraform")
	i := onlineInstaller(t)
	expectInstalled(t, i, tofu.Requirement{Source: "acme/cloud"}, "acme/cloud 1.0.0: linked")
	if err := os.RemoveAll(mirror); err != nil {
		t.Fatal(err)
	}
	expectInstalled(t, i, tofu.Requirement{Source: "acme/cloud"}, "acme/cloud 1.0.0: linked")
}

func TestInstallerDownloadsTofu(t *testing.T) {
	// The release is a script that runs the real tofu, which is too big to pack quickly.
	releases := mockmirror.NewFromBinary(t, fmt.Appendf(nil, "#!/bin/sh\nexec '%s' \"$@\"\n", testenv.Tool(t, "tofu")))
	useNetworkMirror(t)
	i, req := onlineInstaller(t), tofu.Requirement{Source: "acme/cloud", Version: "1.0.0"}
	empty := i.TofuMirror
	expectInstallError(t, i, req, "neither tofu nor terraform is on PATH", "404")

	i.TofuMirror = strings.TrimSuffix(releases.APIURL(), "api.json")
	expectInstallError(t, i, req, "Signature verification failed") // Not signed with OpenTofu's key.

	i.TofuKey = releases.GPGKey()
	expectInstalled(t, i, req, "acme/cloud 1.0.0: downloaded")

	i.TofuMirror = empty
	expectInstalled(t, i, tofu.Requirement{Source: "acme/cloud", Version: "2.0.0"}, "acme/cloud 2.0.0: downloaded")
}
