package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestScriptAgreesOnTheCache(t *testing.T) {
	t.Parallel()
	out, err := exec.Command("../../scripts/tools.sh", "dir").Output()
	check(t, err)
	if got := filepath.Clean(strings.TrimSpace(string(out))); got != filepath.Clean(cacheDir) {
		t.Errorf("the script installs into %s, and tests look in %s", got, cacheDir)
	}
}

// If they differ, `make run` installs one version and the gateway downloads another.
func TestQuickstartUsesThePins(t *testing.T) {
	t.Parallel()
	config, err := os.ReadFile("../../examples/quickstart/tofugate.yaml")
	check(t, err)
	for _, name := range []string{"random", "time", "tls"} {
		want := fmt.Sprintf("source: %s version: %s ", Source(name), Version(name))
		if !strings.Contains(strings.Join(strings.Fields(string(config)), " "), want) {
			t.Errorf("the quickstart lacks %q", want)
		}
	}
}

func TestMissingPartSkipsExceptInCI(t *testing.T) {
	if os.Getenv("TESTENV_BARE") != "" {
		Provider(t, "random")
		return
	}
	t.Parallel()
	const reason = "is missing: run `make tools`"
	log := filepath.Join(t.TempDir(), "skips")
	run := func(ci string) ([]byte, error) {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "TESTENV_BARE=1", "TOFUGATE_TOOLS="+t.TempDir(), "TOFUGATE_SKIP_LOG="+log, "CI="+ci)
		return cmd.CombinedOutput()
	}
	if out, err := run("true"); err == nil || !strings.Contains(string(out), reason) {
		t.Errorf("in CI: %v\n%s", err, out)
	}
	out, err := run("")
	if skips, _ := os.ReadFile(log); err != nil || !strings.Contains(string(skips), reason) {
		t.Errorf("outside CI: %v\n%s\nthe log holds %q", err, out, skips)
	}
}

func TestShortSkipsExceptInMakeTestInCI(t *testing.T) {
	if os.Getenv("TESTENV_BARE") != "" {
		Vault(t)
		return
	}
	t.Parallel()
	log := filepath.Join(t.TempDir(), "skips")
	for _, tt := range []struct{ ci, log, want string }{
		{"", "", "--- SKIP"}, {"true", "", "--- SKIP"}, {"", log, "--- SKIP"}, {"true", log, "--- FAIL"},
	} {
		cmd := exec.Command(os.Args[0], "-test.short", "-test.v", "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "TESTENV_BARE=1", "TOFUGATE_SKIP_LOG="+tt.log, "CI="+tt.ci)
		out, _ := cmd.CombinedOutput()
		if !strings.Contains(string(out), tt.want) || !strings.Contains(string(out), "-short leaves out a test that needs vault") {
			t.Errorf("%+v:\n%s", tt, out)
		}
	}
}

func TestBuildCompilesOnce(t *testing.T) {
	t.Parallel()
	program := Build(t, "./testdata/greet", "-ldflags=-X main.greeting=hello")
	if again := Build(t, "./testdata/greet", "-ldflags=-X main.greeting=hello"); again != program {
		t.Errorf("built both %s and %s", program, again)
	}
	for program, want := range map[string]string{program: "hello", Build(t, "./testdata/greet"): "unset"} {
		if out, err := exec.Command(program).Output(); err != nil || string(out) != want {
			t.Errorf("%s said %q (%v), want %q", program, out, err, want)
		}
	}
}
