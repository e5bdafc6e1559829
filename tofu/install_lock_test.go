package tofu_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/tofu"
)

// lockWithTofu has the real tofu lock a provider of a network mirror. It returns the file, and its h1 hash.
func lockWithTofu(t *testing.T, mirror *networkMirror, source, version string) (file, hash string) {
	t.Helper()
	dir := t.TempDir()
	module := fmt.Sprintf("terraform {\nrequired_providers {\ncloud = { source = %q, version = %q }\n}\n}\n", source, version)
	plantFile(t, filepath.Join(dir, "main.tf"), module, 0o644)
	output, err := exec.CommandContext(t.Context(), testenv.Tool(t, "tofu"), "-chdir="+dir, "providers", "lock", "-net-mirror="+mirror.url).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	file = filepath.Join(dir, ".terraform.lock.hcl")
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return file, regexp.MustCompile(`h1:[^"]+`).FindString(string(text))
}

func TestALockFilePinsHashes(t *testing.T) {
	mirror := useNetworkMirror(t, "tofu")
	file, hash := lockWithTofu(t, mirror, "acme/cloud", "~> 1.0")
	otherFile, otherHash := lockWithTofu(t, mirror, "registry.terraform.io/acme/cloud", "1.1.0")
	const other = "from Terraform's registry"
	req := tofu.Requirement{Source: "acme/cloud"}
	locked := func(i *tofu.Installer, file string) *tofu.Installer {
		i.LockFile = file
		return i
	}
	refuses := func(t *testing.T, i *tofu.Installer, place string) {
		t.Helper()
		expectInstallError(t, locked(i, file), req, "acme/cloud 1.1.0", place, "has the hash "+otherHash, file+":4 has "+hash)
	}

	t.Run("downloaded, and then cached", func(t *testing.T) {
		i := locked(onlineInstaller(t), file)
		path := expectInstalled(t, i, req, "acme/cloud 1.1.0: downloaded").Path
		plantFile(t, path, other, 0o755)
		refuses(t, i, filepath.Dir(path))

		// The lock file says which registry's build it means, where the source does not.
		expectInstalled(t, locked(i, otherFile), req, "acme/cloud 1.1.0: "+other)
	})

	t.Run("a download that differs is not kept", func(t *testing.T) {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		i := locked(onlineInstaller(t), filepath.Join(t.TempDir(), "lock"))
		plantFile(t, i.LockFile, strings.Replace(string(text), hash, otherHash, 1), 0o644)
		expectInstallError(t, i, req, "acme/cloud 1.1.0: the download has the hash "+hash, i.LockFile+":4 has "+otherHash)
		expectInstallError(t, &tofu.Installer{CacheDir: i.CacheDir, Offline: true}, req, "no version of it")
	})

	t.Run("an unpacked mirror", func(t *testing.T) {
		dir, linked := t.TempDir(), t.TempDir()
		place := filepath.Join(dir, "registry.opentofu.org/acme/cloud/1.1.0", installPlatform)
		plantLink(t, place, linked)
		plantUnpacked(t, dir, "registry.opentofu.org", "2.0.0", "newer")
		plantFile(t, filepath.Join(linked, "terraform-provider-cloud_x5"), other, 0o755)
		refuses(t, offlineInstaller(t, dir), place)

		// Under the other registry's host, it is taken for its hash, with no download.
		mirror.requests.Store(0)
		i := locked(onlineInstaller(t), otherFile)
		i.Dirs = []string{dir}
		if binary := expectInstalled(t, i, req, "acme/cloud 1.1.0: "+other); binary.Warning != "" || mirror.requests.Load() != 0 {
			t.Errorf("%d requests for %+v", mirror.requests.Load(), binary)
		}
	})

	t.Run("a packed mirror", func(t *testing.T) {
		dir, target := t.TempDir(), t.TempDir()
		plantPacked(t, dir, "1.1.0", providerArchive(t, other))
		i := offlineInstaller(t, dir)
		refuses(t, i, "terraform-provider-cloud_1.1.0_"+installPlatform+".zip")
		_, err := i.Install(t.Context(), req, target)
		if left, _ := os.ReadDir(target); err == nil || len(left) > 0 {
			t.Errorf("Install left %v (%v)", left, err)
		}
		expectInstalled(t, locked(i, otherFile), req, "acme/cloud 1.1.0: "+other)
	})
}

func TestALockFileThatDoesNotFitIsRefused(t *testing.T) {
	t.Parallel()
	mirror := t.TempDir()
	plantUnpacked(t, mirror, "registry.opentofu.org", "1.0.0", "mirrored")
	i := offlineInstaller(t, mirror)
	i.LockFile = filepath.Join(t.TempDir(), "lock")
	expectInstallError(t, i, tofu.Requirement{Source: "acme/cloud"}, i.LockFile, "no such file")

	entry := func(address, version, more string) string {
		return fmt.Sprintf("provider %q {\nversion = %q\n%s\n}\n", address, version, more)
	}
	const address = "registry.opentofu.org/acme/cloud"
	for _, test := range []struct{ text, source, version, want string }{
		{"", "acme/cloud", "", "lock does not list it, and has no provider"},
		{entry(address, "1.0.0", ""), "registry.terraform.io/acme/cloud", "", "lock does not list it, and has " + address},
		{entry(address, "1.0.0", ""), "example.com/acme/cloud", "", "lock does not list it"},
		{entry(address, "1.0.0", ""), "acme/cloud", "~> 2.0", "lock:1 locks it at 1.0.0"},
		{entry(address, "1.0.0", ""), "acme/cloud", "", "lock:1 has no h1 hash"},
		{entry(address, "1.0.0", `hashes = ["zh:00"]`), "acme/cloud", "", "-platform=" + installPlatform},
		{entry(address, "1.0.0", `hashs = []`), "acme/cloud", "", "lock:3,"},
		{entry(address, "latest", ""), "acme/cloud", "", `lock:1: "latest" is not a version`},
		{entry("acme/cloud", "1.0.0", ""), "acme/cloud", "", `lock:1: "acme/cloud" is not an address`},
		{entry(address, "1.0.0", "") + entry(address, "2.0.0", ""), "acme/cloud", "", "lock:5: " + address + " is locked already"},
		{"provider {", "acme/cloud", "", "lock:1,"},
	} {
		plantFile(t, i.LockFile, test.text, 0o644)
		expectInstallError(t, i, tofu.Requirement{Source: test.source, Version: test.version}, test.source, test.want)
	}
}
