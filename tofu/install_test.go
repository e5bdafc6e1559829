package tofu_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/tofu"
)

const installPlatform = runtime.GOOS + "_" + runtime.GOARCH

// The installer never runs a provider, so most of these are a line of text that says which it is.

func plantFile(t *testing.T, path, content string, mode fs.FileMode) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), mode); err != nil {
		t.Fatal(err)
	}
}

func plantLink(t *testing.T, path, target string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, path); err != nil {
		t.Fatal(err)
	}
}

func plantUnpacked(t *testing.T, mirror, host, version, content string) {
	t.Helper()
	plantFile(t, filepath.Join(mirror, host, "acme/cloud", version, installPlatform, "terraform-provider-cloud_v"+version), content, 0o755)
}

func plantPacked(t *testing.T, mirror, version, archive string) {
	t.Helper()
	plantFile(t, filepath.Join(mirror, "registry.terraform.io/acme/cloud", "terraform-provider-cloud_"+version+"_"+installPlatform+".zip"), archive, 0o644)
}

type archiveEntry struct {
	name string
	mode fs.FileMode
}

// providerArchive zips a provider that lacks its execute bits, and any more entries.
func providerArchive(t *testing.T, content string, more ...archiveEntry) string {
	t.Helper()
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, entry := range append(more, archiveEntry{"terraform-provider-cloud_x5", 0o644}) {
		header := &zip.FileHeader{Name: entry.name}
		header.SetMode(entry.mode)
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write([]byte(content))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return buffer.String()
}

// expectInstalled checks Find's answer, given as "SOURCE VERSION: CONTENT".
func expectInstalled(t *testing.T, i *tofu.Installer, req tofu.Requirement, want string) tofu.Binary {
	t.Helper()
	binary, err := i.Find(t.Context(), req)
	if err != nil {
		t.Errorf("Find(%+v): %v", req, err)
		return binary
	}
	content, err := os.ReadFile(binary.Path)
	if got := binary.Source + " " + binary.Version + ": " + string(content); err != nil || got != want {
		t.Errorf("Find(%+v) = %q (%v), want %q", req, got, err, want)
	}
	return binary
}

func expectInstallError(t *testing.T, i *tofu.Installer, req tofu.Requirement, want ...string) {
	t.Helper()
	_, err := i.Find(t.Context(), req)
	for _, part := range want {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("Find(%+v) gave the error %v, want one with %q", req, err, part)
		}
	}
}

func offlineInstaller(t *testing.T, dirs ...string) *tofu.Installer {
	return &tofu.Installer{Dirs: dirs, CacheDir: t.TempDir(), Offline: true}
}

func TestInstallerChoosesFromMirrors(t *testing.T) {
	t.Parallel()
	first, second := t.TempDir(), t.TempDir()
	plantUnpacked(t, first, "registry.terraform.io", "1.2.0", "first")
	plantUnpacked(t, second, "registry.opentofu.org", "1.2.0", "second")
	plantUnpacked(t, second, "registry.opentofu.org", "1.10.0", "second")
	plantUnpacked(t, first, "registry.opentofu.org", "3.0.0-rc1", "first")
	plantUnpacked(t, first, "example.com", "9.0.0", "private")
	plantPacked(t, second, "2.0.0", providerArchive(t, "packed", archiveEntry{"docs/LICENSE", 0o644}))
	for _, other := range []string{"4.0.0/plan9_arm/terraform-provider-cloud", "terraform-provider-cloud_4.0.0_plan9_arm.zip", "index.json", "3.0.0-rc1.json"} {
		plantFile(t, filepath.Join(second, "registry.terraform.io/acme/cloud", other), "", 0o755)
	}
	i := offlineInstaller(t, filepath.Join(first, "absent"), first, second)

	for _, test := range []struct{ source, version, want string }{
		{"acme/cloud", "", "acme/cloud 2.0.0: packed"},
		{"acme/cloud", "1.2.0", "acme/cloud 1.2.0: first"},
		{"acme/cloud", "v1.2", "acme/cloud 1.2.0: first"},
		{"acme/cloud", "~> 1", "acme/cloud 1.10.0: second"},
		{"acme/cloud", "~> 1.2.0", "acme/cloud 1.2.0: first"},
		{"acme/cloud", ">= 1, < 2", "acme/cloud 1.10.0: second"},
		{"acme/cloud", "!= 2.0.0", "acme/cloud 1.10.0: second"},
		{"acme/cloud", "3.0.0-rc1", "acme/cloud 3.0.0-rc1: first"},
		{"registry.terraform.io/Acme/Cloud", "1.10.0", "acme/cloud 1.10.0: second"},
		{"registry.opentofu.org/acme/cloud", "2.0.0", "acme/cloud 2.0.0: packed"},
		{"Example.com/acme/cloud", "", "example.com/acme/cloud 9.0.0: private"},
	} {
		expectInstalled(t, i, tofu.Requirement{Source: test.source, Version: test.version}, test.want)
	}
	expectInstallError(t, i, tofu.Requirement{Source: "acme/cloud", Version: "4.0.0"},
		"acme/cloud 4.0.0", installPlatform, "downloads are off", first, second, i.CacheDir, "found 1.2.0, 1.10.0, 2.0.0, 3.0.0-rc1")
	expectInstallError(t, i, tofu.Requirement{Source: "acme/other"}, "acme/other", "no version of it")
}

func TestInstallerFindsRealProviders(t *testing.T) {
	t.Parallel()
	for name, source := range map[string]string{"random": "random", "restapi": "Mastercard/restapi"} {
		got, err := offlineInstaller(t, testenv.Mirror(t)).Find(t.Context(), tofu.Requirement{Source: source, Version: testenv.Version(name)})
		if err != nil {
			t.Fatal(err)
		}
		got.Path = filepath.Base(got.Path)
		want := tofu.Binary{Path: filepath.Base(testenv.Provider(t, name)), Source: testenv.Source(name), Version: testenv.Version(name)}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", source, diff)
		}
	}
}

func TestInstallerFollowsLinks(t *testing.T) {
	t.Parallel()
	target := t.TempDir()
	plantUnpacked(t, target, "example.com", "1.0.0", "linked")
	binary := filepath.Join("example.com/acme/cloud/1.0.0", installPlatform, "terraform-provider-cloud_v1.0.0")
	for level := binary; level != "."; level = filepath.Dir(level) {
		mirror := t.TempDir()
		plantLink(t, filepath.Join(mirror, level), filepath.Join(target, level))
		expectInstalled(t, offlineInstaller(t, mirror), tofu.Requirement{Source: "example.com/acme/cloud"}, "example.com/acme/cloud 1.0.0: linked")
	}
}

func TestInstallerByPath(t *testing.T) {
	t.Parallel()
	dir, i := t.TempDir(), offlineInstaller(t)
	path, plain := filepath.Join(dir, "mine"), filepath.Join(dir, "plain")
	plantFile(t, path, "mine", 0o755)
	plantFile(t, plain, "", 0o644)
	expectInstalled(t, i, tofu.Requirement{Path: path}, " : mine")
	expectInstalled(t, i, tofu.Requirement{Path: path, Source: "registry.terraform.io/acme/cloud", Version: "1.2"}, "acme/cloud 1.2.0: mine")
	expectInstalled(t, i, tofu.Requirement{Path: path, Version: "~> 1.2"}, " : mine")
	expectInstallError(t, i, tofu.Requirement{Path: plain}, plain, "permission denied")
	expectInstallError(t, i, tofu.Requirement{Path: dir}, dir, "is a directory")
	expectInstallError(t, i, tofu.Requirement{Path: path + "-absent"}, path+"-absent", "no such file")
}

func TestInstallerRefusesBadRequirements(t *testing.T) {
	t.Parallel()
	i := offlineInstaller(t)
	expectInstallError(t, i, tofu.Requirement{Version: "1.0.0"}, "needs a source or a path")
	expectInstallError(t, i, tofu.Requirement{Source: "acme/cloud", Version: "latest"}, `version "latest"`)
	for _, source := range []string{"a/b/c/d", "acme/", "../cloud", "../acme/cloud", "。。/acme/cloud", "-/cloud", "acme/clo ud", "acme/terraform-provider-cloud"} {
		expectInstallError(t, i, tofu.Requirement{Source: source}, `source "`+source+`"`)
	}
}

func TestInstallerStaysInsideItsMirror(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	mirror := filepath.Join(root, "mirror")
	plantUnpacked(t, mirror, "registry.terraform.io", "1.0.0", "inside")
	plantUnpacked(t, root, ".", "1.0.0", "outside")
	i := offlineInstaller(t, mirror)
	part := rapid.OneOf(rapid.SampledFrom([]string{"..", ".", "", "。。", "..:443", "-", "?", "registry.opentofu.org"}), rapid.String())
	source := rapid.Custom(func(t *rapid.T) string {
		return part.Draw(t, "host") + rapid.SampledFrom([]string{"/acme/cloud", "/cloud", ""}).Draw(t, "rest")
	})
	version := rapid.OneOf(rapid.Just(""), rapid.StringMatching(`(~>|>=|!=|=)? ?v?[0-9]{1,25}(\.[0-9]){0,3}(-rc)?`), rapid.String())
	rapid.Check(t, func(rt *rapid.T) {
		binary, err := i.Find(t.Context(), tofu.Requirement{Source: source.Draw(rt, "source"), Version: version.Draw(rt, "version")})
		if err == nil && (!strings.HasPrefix(binary.Path, mirror+"/") || binary.Source != "acme/cloud") {
			rt.Fatalf("found %+v", binary)
		}
	})
}

func TestInstallerRefusesBadPackages(t *testing.T) {
	t.Parallel()
	req := tofu.Requirement{Source: "acme/cloud"}
	for archive, want := range map[string]string{
		providerArchive(t, "", archiveEntry{"../../escaped", 0o644}):            "leads out of the archive",
		providerArchive(t, "", archiveEntry{t.TempDir() + "/escaped", 0o644}):   "leads out of the archive",
		providerArchive(t, "..", archiveEntry{"link", fs.ModeSymlink | 0o777}):  "not a regular file",
		strings.Replace(providerArchive(t, "content"), "content", "damaged", 1): "checksum error",
		"<html>": "not a valid zip file",
	} {
		mirror := t.TempDir()
		plantPacked(t, mirror, "1.0.0", archive)
		i := offlineInstaller(t, mirror)
		expectInstallError(t, i, req, mirror, want)
		left, _ := fs.Glob(os.DirFS(i.CacheDir), "*")
		inside, _ := fs.Glob(os.DirFS(i.CacheDir), "*/*")
		if diff := cmp.Diff([]string{"tmp"}, append(left, inside...)); diff != "" {
			t.Errorf("the cache after %q (-want +got):\n%s", want, diff)
		}
	}

	mirror := t.TempDir()
	dir := filepath.Join(mirror, "registry.terraform.io/acme/cloud/1.0.0", installPlatform)
	plantFile(t, filepath.Join(dir, "terraform-provider-cloudy"), "", 0o755)
	expectInstallError(t, offlineInstaller(t, mirror), req, dir+" holds no terraform-provider-cloud")
	plantFile(t, filepath.Join(dir, "terraform-provider-cloud"), "", 0o644)
	expectInstallError(t, offlineInstaller(t, mirror), req, dir, "permission denied")
}

func TestInstallersShareACache(t *testing.T) {
	t.Parallel()
	mirror, cache := t.TempDir(), t.TempDir()
	abandoned, longAgo := filepath.Join(cache, "tmp", "abandoned"), time.Now().AddDate(0, 0, -2)
	plantFile(t, abandoned, "", 0o644)
	if err := os.Chtimes(abandoned, longAgo, longAgo); err != nil {
		t.Fatal(err)
	}
	// The second round shows that an archive replaced in its mirror is not served from the cache.
	for _, content := range []string{"built", "rebuilt"} {
		plantPacked(t, mirror, "1.0.0", providerArchive(t, content))
		var wg sync.WaitGroup
		for range 8 {
			wg.Go(func() {
				i := &tofu.Installer{Dirs: []string{mirror}, CacheDir: cache, Offline: true}
				expectInstalled(t, i, tofu.Requirement{Source: "acme/cloud"}, "acme/cloud 1.0.0: "+content)
			})
		}
		wg.Wait()
	}
	if left, err := os.ReadDir(filepath.Join(cache, "tmp")); err != nil || len(left) > 0 {
		t.Errorf("left in tmp: %v (%v)", left, err)
	}
}
