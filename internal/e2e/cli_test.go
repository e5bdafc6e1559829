package e2e

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

const cliToken, cliReviewerToken = "the-operators-token", "the-reviewers-token"

const cliConfig = `
auth:
  tokens: [{subject: operator, sha256: "%x"}, {subject: reviewer, sha256: "%x"}]
  grants:
    - {subjects: [operator], namespaces: ["*"], types: ["*"], allow: [write, import, reveal]}
    - {subjects: [operator], namespaces: [daytwo], types: ["*"], allow: [admin]}
    - {subjects: [reviewer], namespaces: ["*"], types: ["*"], allow: [read]}
approvals:
  - {namespaces: [approvals], types: ["*"], actions: [delete, replace], approvers: {subjects: [reviewer]}}
blueprints:
  greeting: {module: ./greeting}
providers:
  random:
    source: hashicorp/random
    version: %s
    resources: {random_integer: {}, random_pet: {}, random_password: {}}
  local:
    source: hashicorp/local
    version: %s
    resources: {local_file: {}}
    data: {local_file: {}}
  test:
    path: ${env.TEST_PROVIDER}
    config: {url: %q}
    resources: {test_object: {destroy_loses_data: true}, test_nested: {}, test_write_only: {}, test_listed: {}}
`

// cliModule has a required variable that takes a null, as most do.
const cliModule = `
variable "who" {
  type        = string
  description = "Whom to greet."
}
variable "times" {
  type    = number
  default = 1
}
variable "keys" {
  type      = list(string)
  default   = []
  sensitive = true
}
resource "random_pet" "this" { prefix = var.who }
output "text" { value = random_pet.this.id }
`

// cliRig is a gateway for the command line to call. Each test has a namespace of its own in it.
type cliRig struct {
	*gateway
	backend *backend.Backend
}

func TestCLI(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	config := fmt.Sprintf(cliConfig, sha256.Sum256([]byte(cliToken)), sha256.Sum256([]byte(cliReviewerToken)),
		testenv.Version("random"), testenv.Version("local"), b.URL)
	s := newSite(t, config)
	s.write("greeting/main.tf", cliModule)
	rig := cliRig{s.serve(), b}
	for name, test := range map[string]func(*testing.T){
		"scripts": rig.scripts, "client": rig.goClient,
		"prompts": rig.prompts, "colour": rig.colour, "interrupt": rig.interrupt, "unsaved": rig.unsaved,
		"resource-prompts": rig.resourcePrompts,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
	}
}

func (r cliRig) env(namespace string) []string {
	return []string{"TOFUGATE_URL=" + r.url, "TOFUGATE_TOKEN=" + cliToken, "TOFUGATE_NAMESPACE=" + namespace, "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
}

// scripts runs testdata/cli. A script's namespace has its name, and $REVIEWER is an approver's token.
// Beside testscript's commands, it has:
//
//	[!] tofugate ARG...     with !, the exit code must be 1
//	exits CODE ARG...       tofugate, with that exit code
//	keep REGEXP             drops the other lines of stdout
//	capture NAME REGEXP     sets a variable to the first match in stdout
//	edit FILE OLD NEW       replaces a text, which must be there
//	get PATH                prints the answer to a GET below the namespace
func (r cliRig) scripts(t *testing.T) {
	program := binary(t)
	exits := func(ts *testscript.TestScript, want int, args []string) {
		got, err := 0, ts.Exec(program, args...)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			got, err = exit.ExitCode(), nil
		}
		if ts.Check(err); got != want {
			ts.Fatalf("the exit code is %d, not %d", got, want)
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "cli"),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, r.env(strings.TrimPrefix(filepath.Base(env.WorkDir), "script-"))...)
			env.Setenv("REVIEWER", cliReviewerToken)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"tofugate": func(ts *testscript.TestScript, fails bool, args []string) {
				exits(ts, map[bool]int{true: 1}[fails], args)
			},
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code, err := strconv.Atoi(args[0])
				ts.Check(err)
				exits(ts, code, args[1:])
			},
			"keep": func(ts *testscript.TestScript, _ bool, args []string) {
				text, wanted, out := ts.ReadFile("stdout"), regexp.MustCompile(args[0]), ts.Stdout()
				for line := range strings.Lines(text) {
					if wanted.MatchString(line) {
						fmt.Fprint(out, line)
					}
				}
			},
			"capture": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], regexp.MustCompile(args[1]).FindString(ts.ReadFile("stdout")))
			},
			"edit": func(ts *testscript.TestScript, _ bool, args []string) {
				text := ts.ReadFile(args[0])
				if !strings.Contains(text, args[1]) {
					ts.Fatalf("%s has no %q", args[0], args[1])
				}
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, args[1], args[2], 1)), 0o600))
			},
			"get": func(ts *testscript.TestScript, _ bool, args []string) {
				answer, err := r.as(cliToken).try("GET", ts.Getenv("TOFUGATE_NAMESPACE")+"/"+args[0], "")
				ts.Check(err)
				fmt.Fprintln(ts.Stdout(), answer.status, answer.header.Get("ETag"), answer.body)
			},
		},
	})
}
