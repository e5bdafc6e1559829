package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
)

// oracle is a working directory of the tofu CLI. Its providers are development overrides, which need
// no `tofu init` and so no registry.
type oracle struct{ *site }

func newOracle(t *testing.T, providers map[string]string) oracle {
	o := oracle{&site{t: t, dir: t.TempDir()}}
	var overrides strings.Builder
	required, configs := map[string]any{}, map[string]json.RawMessage{}
	for name, config := range providers {
		source, binary := "tofugate/test", testenv.TestProvider(t, 1)
		if name != "test" {
			source, binary = testenv.Source(name), testenv.Provider(t, name)
		}
		dir := t.TempDir()
		must(t, os.Symlink(binary, filepath.Join(dir, "terraform-provider-"+path.Base(source))))
		fmt.Fprintf(&overrides, "%q = %q\n", source, dir)
		required[name], configs[name] = map[string]string{"source": source}, json.RawMessage(config)
	}
	o.write("providers.tf.json", quote(map[string]any{"terraform": map[string]any{"required_providers": required}, "provider": configs}))
	o.env = append([]string{
		"HOME=" + o.dir, "CHECKPOINT_DISABLE=1", "TF_DISABLE_PLUGIN_TLS=1",
		"TF_CLI_CONFIG_FILE=" + o.write("cli.tfrc", "provider_installation {\ndev_overrides {\n"+overrides.String()+"}\n}\n"),
	}, logsOff...)
	return o
}

// An oracleEvent is one line of the CLI's output.
type oracleEvent struct {
	Type         string
	Change, Hook struct {
		Action   string
		Resource struct {
			Addr string
			Name string `json:"resource_name"`
		}
	}
	Diagnostic struct{ Severity, Summary, Detail, Address string }
}

// output runs a command with -json, and returns what it printed.
func (o oracle) output(args ...string) ([]byte, error) {
	cmd := exec.CommandContext(o.t.Context(), testenv.Tool(o.t, "tofu"), append(args, "-json")...)
	cmd.Dir, cmd.Env = o.dir, o.env
	return cmd.Output()
}

func (o oracle) run(args ...string) (events []oracleEvent, err error) {
	output, err := o.output(args...)
	for line := range bytes.Lines(output) {
		var event oracleEvent
		must(o.t, json.Unmarshal(line, &event))
		events = append(events, event)
	}
	return events, err
}

func (o oracle) mustRun(args ...string) []oracleEvent {
	o.t.Helper()
	events, err := o.run(args...)
	if err != nil {
		o.t.Fatalf("tofu %s: %v\n%+v", args[0], err, slices.DeleteFunc(events, func(e oracleEvent) bool { return e.Type != "diagnostic" }))
	}
	return events
}
