package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// console is a command that runs at a terminal of its own.
type console struct {
	t      *testing.T
	cmd    *exec.Cmd
	keys   *os.File
	closed chan struct{}

	mu     sync.Mutex
	screen strings.Builder
}

// command prepares a command for the namespace that is named after the test, with a document in stack.yaml.
func (r cliRig) command(t *testing.T, document, args string) *exec.Cmd {
	cmd := exec.Command(binary(t), strings.Fields(args)...)
	cmd.Dir, cmd.Env = t.TempDir(), r.env(filepath.Base(t.Name()))
	must(t, os.WriteFile(filepath.Join(cmd.Dir, "stack.yaml"), []byte(document), 0o600))
	return cmd
}

func atConsole(t *testing.T, cmd *exec.Cmd) *console {
	keys, err := pty.StartWithAttrs(cmd, nil, &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 2})
	must(t, err)
	c := &console{t: t, cmd: cmd, keys: keys, closed: make(chan struct{})}
	go func() {
		defer close(c.closed)
		_, _ = io.Copy(c, keys) // it ends in an error when the command does
		_ = cmd.Wait()          // ProcessState has the result
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have exited
		<-c.closed
		if keys.Close(); t.Failed() {
			t.Logf("%s printed:\n%s", cmd.Args[1:], c.text())
		}
	})
	return c
}

func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.screen.Write(p)
}

func (c *console) text() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.screen.String()
}

func (c *console) ended() bool {
	select {
	case <-c.closed:
		return true
	default:
		return false
	}
}

// shows waits until each text has been printed.
func (c *console) shows(texts ...string) *console {
	c.t.Helper()
	for _, text := range texts {
		eventually(c.t, "the command prints "+text, func() bool { return c.ended() || strings.Contains(c.text(), text) })
		if !strings.Contains(c.text(), text) {
			c.t.Fatalf("the command ended without printing %q", text)
		}
	}
	return c
}

func (c *console) press(keys string) *console {
	_, err := c.keys.WriteString(keys)
	must(c.t, err)
	return c
}

// exits waits for the end. The code is -1 if a signal brought that about.
func (c *console) exits(code int) *console {
	c.t.Helper()
	eventually(c.t, "the command ends", c.ended)
	if got := c.cmd.ProcessState.ExitCode(); got != code {
		c.t.Fatalf("the exit code is %d, not %d", got, code)
	}
	return c
}

const ctrlC, ctrlD, question = "\x03", "\x04", "Only 'yes' approves: "

func (r cliRig) prompts(t *testing.T) {
	api := r.as(cliToken).in(t)
	object := func(name string) string {
		return fmt.Sprintf("{version: 1, resources: {db: {$type: test_object, name: %s}}}", name)
	}
	const apply = "apply -f stack.yaml s --color never"
	atConsole(t, r.command(t, object("asked-1"), apply)).exits(0) // nothing is destroyed, so nothing is asked

	for _, refusal := range []string{"y\n", ctrlD, ctrlC} {
		atConsole(t, r.command(t, object("asked-2"), apply)).shows("its data will be lost", "Destroy db? "+question).
			press(refusal).exits(1).shows("nothing was changed")
	}
	api.get("prompts/stacks/s/resources/db").has("/state/name", "asked-1")

	// What is applied is what was shown, or nothing.
	slow := atConsole(t, r.command(t, object("asked-3"), apply)).shows(question)
	piped := r.command(t, "", "apply -f - s --color never")
	piped.Stdin = strings.NewReader(object("asked-2"))
	atConsole(t, piped).shows(question).press("yes\n").exits(0).shows("1 added, 0 changed, 1 destroyed")
	slow.press("yes\n").exits(1).shows("stale_plan")
	api.get("prompts/stacks/s/resources/db").has("/state/name", "asked-2")

	slow = atConsole(t, r.command(t, "", "destroy s")).shows(question)
	api.post("prompts/stacks/s/moves", `{"from": "db", "to": "main"}`).is(200)
	slow.press("yes\n").exits(1).shows("precondition_failed")

	// The plan is shown at the terminal although the output goes elsewhere.
	quiet := r.command(t, "", "destroy s --json")
	quiet.Stdout = io.Discard
	atConsole(t, quiet).shows("main (test_object) will be destroyed", question).press("yes\n").exits(0)
	api.get("prompts/stacks/s").is(404)
}

func (r cliRig) colour(t *testing.T) {
	const document, green = "{version: 1, resources: {n: {$type: random_pet}}}", "\x1b[32m+\x1b[0m"
	atConsole(t, r.command(t, document, "plan -f stack.yaml s")).exits(0).shows(green + " n {")
	for _, setting := range []string{"NO_COLOR=1", "TERM=dumb"} {
		cmd := r.command(t, document, "plan -f stack.yaml s")
		cmd.Env = append(cmd.Env, setting)
		if c := atConsole(t, cmd).exits(0).shows("+ n {"); strings.Contains(c.text(), "\x1b") {
			t.Errorf("there is colour under %s", setting)
		}
	}
}

func (r cliRig) interrupt(t *testing.T) {
	const apply, document = "apply -f stack.yaml s --color never", `
version: 1
resources:
  first: {$type: test_object, name: halted-1}
  second: {$type: test_object, name: halted-2, value: "${first.id}"}
  third: {$type: test_object, name: halted-3, value: "${second.id}"}
`
	api := r.as(cliToken).in(t)
	stall := r.backend.Inject(backend.Fault{Method: "POST", Name: "halted-1", Stall: true})
	defer stall.Release()
	next := r.backend.Inject(backend.Fault{Method: "POST", Name: "halted-2", Stall: true})
	defer next.Release()
	c := atConsole(t, r.command(t, document, apply)).shows("first: Creating...")
	stall.Release()
	c.shows("first: Creation complete after", "[1/3]", "second: Creating...").press(ctrlC).shows("nothing new will start")
	next.Release()
	c.exits(1).shows("second: Creation complete after", "the operation was cancelled")
	api.get("interrupt/stacks/s/resources/second").has("/status", "ready")
	api.get("interrupt/stacks/s/resources/third").is(404)

	// A second interrupt leaves at once, and the call that was running is still recorded.
	last := r.backend.Inject(backend.Fault{Method: "POST", Name: "halted-3", Stall: true})
	defer last.Release()
	atConsole(t, r.command(t, document, apply)).shows("1 to add", "third: Creating...").
		press(ctrlC).shows("nothing new will start").press(ctrlC).exits(-1)
	last.Release()
	eventually(t, "the last object is recorded", func() bool { return api.get("interrupt/stacks/s/resources/third").text("/status") == "ready" })
}

// unsaved is about a document with write-only values, whose plan the gateway does not keep.
func (r cliRig) unsaved(t *testing.T) {
	object := func(name string) string {
		return fmt.Sprintf("{version: 1, resources: {db: {$type: test_object, name: %s, secret_wo: hunter2}}}", name)
	}
	const apply = "apply -f stack.yaml s --color never"
	atConsole(t, r.command(t, object("unsaved-1"), "plan -f stack.yaml s --save")).exits(1).shows("write-only")
	atConsole(t, r.command(t, object("unsaved-1"), apply)).exits(0).shows("1 added")
	slow := atConsole(t, r.command(t, object("unsaved-3"), apply)).shows(question)
	atConsole(t, r.command(t, object("unsaved-2"), apply)).shows(question).press("yes\n").exits(0)
	if slow.press("yes\n").exits(1).shows("precondition_failed"); strings.Contains(slow.text(), "hunter2") {
		t.Error("the write-only value was shown")
	}
	var made []string
	for _, o := range r.backend.Objects() {
		if strings.HasPrefix(o.Name, "unsaved-") {
			made = append(made, o.Name+" "+o.SecretWO)
		}
	}
	if got := strings.Join(made, ", "); got != "unsaved-2 hunter2" {
		t.Errorf("the backend has %s", got)
	}
}

func (r cliRig) resourcePrompts(t *testing.T) {
	api, path := r.as(cliToken).in(t), "resource-prompts/resources/test_nested/a"
	run := func(args string) *console { return atConsole(t, r.command(t, "", args+" --color never")) }
	run("put test_nested/a key=1").exits(0)
	run("patch test_nested/a key=2").shows("must be replaced", "Destroy a? "+question).press("no\n").exits(1)

	// What is written is what was shown, or nothing.
	patching, deleting := run("patch test_nested/a key=2").shows(question), run("delete test_nested/a").shows(question)
	run("patch test_nested/a key=3").shows(question).press("yes\n").exits(0)
	patching.press("yes\n").exits(1).shows("precondition_failed")
	deleting.press("yes\n").exits(1).shows("precondition_failed")
	api.get(path).has("/state/key", "3")

	run("delete test_nested/a").shows("will be destroyed", question).press("yes\n").exits(0)
	api.get(path).is(404)
}
