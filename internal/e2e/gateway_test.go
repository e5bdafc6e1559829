package e2e

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tofugate/tofugate/internal/testenv"
)

func TestMain(m *testing.M) {
	// Here each case of a property takes several applies. -rapid.checks on the command line still wins.
	if err := flag.Set("rapid.checks", "30"); err != nil {
		panic(err)
	}
	testenv.Main(m)
}

// patience bounds every wait. It is there to end a hung test, and asserts nothing about speed.
const patience = 90 * time.Second

// binary is the tofugate command.
func binary(t testing.TB, buildFlags ...string) string {
	testenv.SkipIfShort(t, "runs the gateway")
	return testenv.Build(t, "github.com/tofugate/tofugate/cmd/tofugate", buildFlags...)
}

// site is a directory with a config file, from which gateways and other commands are run.
type site struct {
	t      testing.TB
	dir    string
	config string   // the file's path
	env    []string // beside the few that every command gets
	// ordinary runs its commands as a user with no privilege, if the tests run as root.
	ordinary bool
	plain    bool // its gateways do without the race detector, even if the tests have it
}

// newSite writes a config, which may leave out `version: 1`. In it, ${env.TEST_PROVIDER} is the path
// of our own provider. Every other provider is found by its source.
func newSite(t testing.TB, config string, env ...string) *site {
	t.Helper()
	testenv.SkipIfShort(t, "runs the gateway")
	s := &site{t: t, dir: t.TempDir(), env: env}
	s.config = filepath.Join(s.dir, "tofugate.yaml")
	s.configure(config)
	return s
}

var ordinaryExamples = flag.Bool("examples.ordinary", false, "as root, run the examples' gateways as a user with no privilege")

// exampleSite is a copy of one of the examples. It runs the binary that users have, and on Linux
// requires the sandbox.
func exampleSite(t testing.TB, name string, env ...string) *site {
	t.Helper()
	s := &site{t: t, dir: t.TempDir(), env: env, plain: true, ordinary: *ordinaryExamples}
	s.config = filepath.Join(s.dir, "tofugate.yaml")
	must(t, os.CopyFS(s.dir, os.DirFS(filepath.Join("..", "..", "examples", name))))
	must(t, os.RemoveAll(filepath.Join(s.dir, ".tofugate")))
	config := readText(t, s.config)
	if !strings.Contains(config, "\nsandbox: ") {
		t.Fatalf("the example %s has no sandbox", name)
	}
	if runtime.GOOS == "linux" {
		s.write("tofugate.yaml", strings.Replace(config, "\nsandbox: auto", "\nsandbox: required", 1))
	}
	return s
}

// configure replaces the config, for gateways that start from now on.
func (s *site) configure(config string) {
	s.t.Helper()
	if !strings.Contains("\n"+config, "\nversion:") {
		config += "\nversion: 1\n"
	}
	if strings.Contains(config, "env.TEST_PROVIDER") {
		s.env = append([]string{"TEST_PROVIDER=" + testenv.TestProvider(s.t, 1)}, s.env...)
	}
	s.write("tofugate.yaml", config)
}

// write makes a file in the site, and returns its path.
func (s *site) write(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	mode := os.FileMode(0o700)
	if s.ordinary { // another user's gateway may be running already
		mode = 0o755
	}
	must(s.t, os.MkdirAll(filepath.Dir(path), mode))
	must(s.t, os.WriteFile(path, []byte(content), mode&^0o111))
	return path
}

// command prepares the binary to run in the site, cut off from the machine's own settings.
func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary(s.t), args...)
	cmd.Dir = s.dir
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "TOFUGATE_OFFLINE=1", "TOFUGATE_PLUGIN_DIRS=" + testenv.Mirror(s.t),
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}, s.env...)
	if s.ordinary && os.Geteuid() == 0 {
		const nobody = 65534
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		openToAll(s.t, filepath.Dir(s.dir))
	}
	return cmd
}

// openToAll lets every user do anything in a test's directory.
func openToAll(t testing.TB, dir string) {
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink || entry.Name() == ".tofugate" {
			return err
		}
		return os.Chmod(path, 0o777)
	}))
}

// run runs a command to its end, and returns all that it printed and its exit code.
func (s *site) run(args ...string) (output string, code int) {
	s.t.Helper()
	out, err := s.command(args...).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return string(out), exit.ExitCode()
	}
	must(s.t, err)
	return string(out), 0
}

// postgresStore is the `store` section of a config for a database. More settings may be appended,
// indented by two spaces.
func postgresStore(t testing.TB, url string) string {
	key := filepath.Join(t.TempDir(), "state.key")
	must(t, os.WriteFile(key, []byte(newKey()), 0o600))
	return fmt.Sprintf("store:\n  url: %q\n  key_file: %q\n", url, key)
}

func newKey() string {
	key := make([]byte, 32)
	rand.Read(key)
	return base64.StdEncoding.EncodeToString(key)
}

// onBothStores runs a test twice, in parallel. It gets the `store` section to put in its config.
func onBothStores(t *testing.T, test func(t *testing.T, store string)) {
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, "") })
	t.Run("postgres", func(t *testing.T) { t.Parallel(); test(t, postgresStore(t, testenv.Postgres(t))) })
}

// gateway is a running server, and a client for it that sends no token.
type gateway struct {
	*client
	site   *site
	args   []string
	cmd    *exec.Cmd
	exited chan struct{}

	mu  sync.Mutex
	log bytes.Buffer
}

// serve starts a gateway with a config of its own.
func serve(t testing.TB, config string, env ...string) *gateway {
	t.Helper()
	return newSite(t, config, env...).serve()
}

// servePlain is serve for a test of values, rules or documents. The race detector would make it
// several times slower, and has the same paths to watch in the tests of concurrent work.
func servePlain(t testing.TB, config string, env ...string) *gateway {
	t.Helper()
	s := newSite(t, config, env...)
	s.plain = true
	return s.serve()
}

// serve starts a gateway on a free port. It is stopped when the test ends.
func (s *site) serve(flags ...string) *gateway {
	s.t.Helper()
	return s.start(append([]string{"serve", "--config", s.config, "--listen", "127.0.0.1:0"}, flags...)...)
}

// start runs any command that serves, and waits until it listens.
func (s *site) start(args ...string) *gateway {
	s.t.Helper()
	cmd := s.command(args...)
	if !s.plain {
		cmd.Path = binary(s.t, raceFlags...)
	}
	return s.startCommand(cmd, args)
}

// startCommand is start for a command that is prepared already. A restart runs the binary with args.
func (s *site) startCommand(cmd *exec.Cmd, args []string) *gateway {
	t := s.t
	t.Helper()
	g := &gateway{site: s, args: args, cmd: cmd, exited: make(chan struct{})}
	output, input, err := os.Pipe()
	must(t, err)
	g.cmd.Stdout, g.cmd.Stderr = input, input
	must(t, testenv.StartTied(g.cmd))
	must(t, input.Close())

	listening := make(chan string, 1)
	go func() {
		defer close(g.exited)
		defer output.Close()
		lines := bufio.NewScanner(output)
		for lines.Buffer(nil, 1<<24); lines.Scan(); {
			g.mu.Lock()
			g.log.WriteString(lines.Text() + "\n")
			g.mu.Unlock()
			var line struct{ Msg, URL string }
			if bytes.Contains(lines.Bytes(), []byte(`"listening"`)) && json.Unmarshal(lines.Bytes(), &line) == nil && line.Msg == "listening" {
				listening <- line.URL
			}
		}
		_ = g.cmd.Wait() // ProcessState has the result
	}()
	t.Cleanup(g.cleanup)
	select {
	case url := <-listening:
		g.client = newClient(t, url)
	case <-g.exited:
		t.Fatal("the gateway did not start")
	case <-time.After(patience):
		t.Fatal("the gateway did not listen")
	}
	return g
}

func (g *gateway) cleanup() {
	t := g.site.t
	g.signal(syscall.SIGCONT)
	g.signal(syscall.SIGTERM)
	select {
	case <-g.exited:
	case <-time.After(3 * time.Second): // a test may end with a call still stalled
		g.kill()
	}
	log := g.logs()
	if strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic in a") {
		t.Error("the gateway raced or panicked")
	}
	if t.Failed() {
		t.Logf("the gateway's log ends:\n%s", log[max(0, len(log)-8000):])
	}
}

// logs is all that the gateway has printed so far.
func (g *gateway) logs() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.log.String()
}

func (g *gateway) signal(sig syscall.Signal) { _ = g.cmd.Process.Signal(sig) } // it may have exited

// kill ends the gateway as a crash does.
func (g *gateway) kill() {
	g.signal(syscall.SIGKILL)
	<-g.exited
}

// stop ends the gateway as an operator does, and requires a clean exit.
func (g *gateway) stop() {
	g.site.t.Helper()
	g.signal(syscall.SIGTERM)
	select {
	case <-g.exited:
	case <-time.After(patience):
		g.site.t.Fatal("the gateway did not stop")
	}
	if code := g.cmd.ProcessState.ExitCode(); code != 0 {
		g.site.t.Fatalf("the gateway exited with %d", code)
	}
}

// restart returns a successor, after stopping the gateway if it is still running.
func (g *gateway) restart() *gateway {
	g.site.t.Helper()
	select {
	case <-g.exited:
	default:
		g.stop()
	}
	return g.site.start(g.args...)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually polls until a condition holds.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
