package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
)

// builds maps a build's arguments to its func() (string, error).
var builds sync.Map

// Build compiles the main package pkg with the given `go build` flags, once per
// test binary, and returns the program's path. pkg is an import path, or a
// directory relative to the package under test.
func Build(t testing.TB, pkg string, flags ...string) string {
	t.Helper()
	return build(t, path.Base(path.Join(startDir, pkg)), pkg, flags...)
}

// TestProvider returns the path of version 1 or 2 of internal/testprovider.
func TestProvider(t testing.TB, version int) string {
	t.Helper()
	if version != 1 && version != 2 {
		t.Fatalf("testenv: the test provider has versions 1 and 2, not %d", version)
	}
	return build(t, "terraform-provider-test", "github.com/tofugate/tofugate/internal/testprovider",
		"-ldflags=-s -w -X main.version="+strconv.Itoa(version))
}

func build(t testing.TB, name, pkg string, flags ...string) string {
	t.Helper()
	once, _ := builds.LoadOrStore(fmt.Sprintf("%q %q %q", name, pkg, flags), sync.OnceValues(func() (string, error) {
		dir, err := scratchDir("build")
		if err != nil {
			return "", err
		}
		program := filepath.Join(dir, name)
		cmd := exec.Command("go", slices.Concat([]string{"build", "-buildvcs=false", "-o", program}, flags, []string{pkg})...)
		if cmd.Dir, cmd.Env = startDir, startEnv; !slices.Contains(flags, "-race") {
			cmd.Env = append(slices.Clip(startEnv), "CGO_ENABLED=0") // As `make build`, whose packages it shares.
		}
		if out, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s: %w\n%s", pkg, err, out)
		}
		return program, os.Chmod(dir, 0o711) // a test may run it as another user
	}))
	program, err := once.(func() (string, error))()
	check(t, err)
	return program
}
