package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
)

// defaultRegistries has the host that each CLI gives to a source with none.
var defaultRegistries = map[string]string{"tofu": "registry.opentofu.org", "terraform": "registry.terraform.io"}

// workspace is a directory in which a real CLI runs, with the pinned providers and our own. It finds
// the pinned ones under its default registry only, as it would with no mirror.
type workspace struct {
	*site
	cli string
}

func newWorkspace(t testing.TB, env ...string) workspace { return newWorkspaceOf(t, "tofu", env...) }

// newWorkspaceOf makes the CLI quicker than it is by default, where that changes no result.
func newWorkspaceOf(t testing.TB, cli string, env ...string) workspace {
	return newDefaultWorkspace(t, cli, append([]string{"TF_DISABLE_PLUGIN_TLS=1", "GOGC=400"}, env...)...)
}

// logsOff gives a CLI's providers the switches that the gateway gives its own.
var logsOff = []string{
	"TF_LOG_SDK=off", "TF_LOG_SDK_PROTO=off", "TF_LOG_SDK_FRAMEWORK=off", "TF_LOG_SDK_HELPER_SCHEMA=off", "TF_LOG_SDK_MUX=off",
	"TF_LOG_PROVIDER_RANDOM=off", "TF_LOG_PROVIDER_AWS=off",
}

// newDefaultWorkspace leaves the CLI as it is by default, but for provider logs.
func newDefaultWorkspace(t testing.TB, cli string, env ...string) workspace {
	w := workspace{&site{t: t, dir: t.TempDir()}, cli}
	w.mirror("localhost/local/test", "1.0.0", testenv.TestProvider(t, 1))
	config := fmt.Sprintf("provider_installation {\nfilesystem_mirror {\npath = %q\ninclude = [%q]\n}\nfilesystem_mirror { path = %q }\n}\n",
		testenv.Mirror(t), defaultRegistries[cli]+"/*/*", filepath.Join(w.dir, "mirror"))
	w.env = slices.Concat([]string{
		"HOME=" + w.dir, "CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true", "TF_CLI_CONFIG_FILE=" + w.write("cli.tfrc", config),
	}, logsOff, env)
	return w
}

// mirror lets the CLI install a binary as the provider at a full address.
func (w workspace) mirror(address, version, binary string) {
	dir := filepath.Join(w.dir, "mirror", address, version, runtime.GOOS+"_"+runtime.GOARCH)
	must(w.t, os.MkdirAll(dir, 0o700))
	must(w.t, os.Symlink(binary, filepath.Join(dir, "terraform-provider-"+path.Base(address))))
}

// tofu runs the workspace's CLI. It requires the exit code 0, and returns what was printed.
func (w workspace) tofu(command string, args ...string) string {
	w.t.Helper()
	output, err := w.try(command, args...)
	must(w.t, err)
	return output
}

func (w workspace) try(command string, args ...string) (string, error) {
	cmd := exec.CommandContext(w.t.Context(), testenv.Tool(w.t, w.cli), slices.Concat(strings.Fields(command), []string{"-no-color"}, args)...)
	cmd.Dir, cmd.Env = w.dir, w.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s\nmain.tf:\n%s", w.cli, command, err, output, w.read("main.tf"))
	}
	return string(output), err
}

func (w workspace) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(w.dir, name)) // a missing file reads as empty, and fails its check
	return string(text)
}
