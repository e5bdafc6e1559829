package testenv

import (
	"cmp"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

//go:embed pins.txt
var pinsFile string

//go:embed pins-oracle.txt
var oraclePinsFile string

// These are read before any test runs, so that t.Setenv and t.Chdir hide nothing.
var (
	cacheDir    = findCacheDir()
	startEnv    = os.Environ()
	startDir, _ = os.Getwd()
	tempDir     = os.TempDir()
)

// A providerPin is installed into the directory cache by the make target.
type providerPin struct{ source, version, cache, target string }

// oracleDir is a cache for what only `make oracle` needs, so that no other test comes to depend on that.
var oracleDir = filepath.Join(cacheDir, "oracle")

var (
	providers       = parseProviders(pinsFile, cacheDir, "tools")
	oracleProviders = parseProviders(oraclePinsFile, oracleDir, "oracle")
)

func parseProviders(pins, cache, target string) map[string]providerPin {
	found := map[string]providerPin{}
	for line := range strings.Lines(pins) {
		if rest, ok := strings.CutPrefix(line, "terraform-provider-"); ok {
			fields := strings.Fields(rest)
			found[fields[0]] = providerPin{version: fields[1], source: fields[2], cache: cache, target: target}
		}
	}
	return found
}

// findCacheDir makes the same choice as scripts/tools.sh.
func findCacheDir() string {
	if dir := os.Getenv("TOFUGATE_TOOLS"); dir != "" {
		return dir
	}
	if os.Geteuid() == 0 {
		return "/var/cache/tofugate"
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache")), "tofugate")
}

func pinned(name string) providerPin {
	pin, ok := providers[name]
	if !ok {
		pin, ok = oracleProviders[name]
	}
	if !ok {
		panic(fmt.Sprintf("testenv: the provider %q is not pinned", name))
	}
	return pin
}

// Source returns a pinned provider's source address, such as "grafana/grafana".
func Source(name string) string { return pinned(name).source }

// Version returns a provider's pinned version.
func Version(name string) string { return pinned(name).version }

// Provider returns the path of a pinned provider's binary.
func Provider(t testing.TB, name string) string {
	t.Helper()
	SkipIfShort(t, "needs a real provider")
	pin := pinned(name)
	dir := filepath.Join(pin.cache, "mirror", "registry.terraform.io", pin.source, pin.version, runtime.GOOS+"_"+runtime.GOARCH)
	entries, _ := os.ReadDir(dir) // A directory that cannot be read holds no provider.
	for _, entry := range entries {
		if path, err := exec.LookPath(filepath.Join(dir, entry.Name())); err == nil {
			return path
		}
	}
	missing(t, "provider "+pin.source+" "+pin.version, "run `make "+pin.target+"` with micromamba, mamba, conda, tofu or terraform on PATH")
	return ""
}

// Mirror returns an unpacked filesystem mirror of every provider in pins.txt. It
// lists each under both public registries, so tofu and terraform can use it too.
func Mirror(t testing.TB) string {
	t.Helper()
	for name := range providers {
		Provider(t, name)
	}
	return filepath.Join(cacheDir, "mirror")
}

// Tool returns the path of a program: the pinned one, or else the system's.
func Tool(t testing.TB, name string) string {
	t.Helper()
	SkipIfShort(t, "needs "+name)
	// Debian keeps PostgreSQL's server off PATH, in a directory for each version.
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	slices.Reverse(debian)
	for _, candidate := range append([]string{filepath.Join(cacheDir, "conda", "bin", name), name}, debian...) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	missing(t, name, "put it on PATH, or run `make tools` with micromamba, mamba or conda on PATH")
	return ""
}

// SkipIfShort ends a test under -short. The reason completes "a test that", as in "needs vault".
func SkipIfShort(t testing.TB, reason string) {
	t.Helper()
	if !testing.Short() {
		return
	}
	reason = "-short leaves out a test that " + reason
	// Hosted runners all set CI. Only `make test`, which sets the log, promises to run everything there.
	if os.Getenv("TOFUGATE_SKIP_LOG") == "" {
		t.Skip(reason)
	}
	skip(t, reason)
}

// missing ends a test that lacks a part.
func missing(t testing.TB, part, remedy string) {
	t.Helper()
	skip(t, part+" is missing: "+remedy)
}

// skip fails a test under CI=true, and skips it elsewhere. `go test` hides why a test was skipped,
// so the reason also goes to the file $TOFUGATE_SKIP_LOG, which `make test` prints.
func skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	if path := os.Getenv("TOFUGATE_SKIP_LOG"); path != "" {
		log, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		check(t, err)
		defer log.Close()
		_, err = fmt.Fprintf(log, "SKIPPED tests of %s: %s\n", filepath.Base(startDir), reason)
		check(t, err)
	}
	t.Skip(reason)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("testenv: %v", err)
	}
}
