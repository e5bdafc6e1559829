package tenant

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/tofu"
	"github.com/tofugate/tofugate/vault"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// fromFiles makes the test provider report its namespace's token as its label.
const fromFiles = `
credentials: {file: {path: "${ns}.json"}}
config: {label: "${secret.token}"}
`

// fixture is a pool with one provider.
type fixture struct {
	*Pool
	t        *testing.T
	dir      string
	provider *catalog.Provider
	log      *logBuffer
}

// surroundings are what a test can change about its fixture.
type surroundings struct {
	binary string // by default the test provider
	vault  *vault.Client
	timing func(*timing)
}

// newFixture takes the provider's settings as YAML. Unless a test says otherwise, no pause ends and no
// credentials are young.
func newFixture(t *testing.T, settings string, s surroundings) *fixture {
	t.Helper()
	f := &fixture{t: t, dir: t.TempDir(), log: &logBuffer{}}
	if s.binary == "" {
		s.binary = testenv.TestProvider(t, 1)
		settings += "\ndata: {test_process: {}}"
	}
	text := "version: 1\nvault: {address: 'http://127.0.0.1:1', auth: {token_file: unused}}\nproviders:\n  test:\n    path: " + s.binary +
		strings.ReplaceAll("\n"+settings, "\n", "\n    ")
	cfg, err := config.Parse([]byte(text), filepath.Join(f.dir, "tofugate.yaml"), config.Options{})
	check(t, err)
	cat, err := catalog.Loader{Installer: &tofu.Installer{Offline: true}}.Load(t.Context(), cfg)
	check(t, err)
	f.provider = cat.Providers()[0]

	pace := defaultTiming
	pace.sweep, pace.room, pace.lookup, pace.brake = 10*time.Millisecond, time.Hour, time.Hour, time.Hour
	pace.young = 0
	if s.timing != nil {
		s.timing(&pace)
	}
	f.Pool = newPool(Options{Vault: s.vault, Dir: f.dir, Home: t.TempDir(), Log: slog.New(slog.NewTextHandler(f.log, nil))}, pace)
	t.Cleanup(f.Close)
	return f
}

func (f *fixture) key(namespace string) Key {
	return Key{Provider: f.provider, Namespace: namespace, Region: f.provider.DefaultRegion()}
}

// write replaces a file in one step.
func (f *fixture) write(name, text string) {
	f.t.Helper()
	path := filepath.Join(f.dir, name)
	check(f.t, os.WriteFile(path+".new", []byte(text), 0o600))
	check(f.t, os.Rename(path+".new", path))
}

func (f *fixture) setToken(namespace, token string) {
	f.write(namespace+".json", fmt.Sprintf(`{"token": %q}`, token))
}

func (f *fixture) borrow(namespace string) *Loan {
	f.t.Helper()
	loan, err := f.Borrow(f.t.Context(), f.key(namespace))
	check(f.t, err)
	return loan
}

// call borrows a process, asks it for its label and gives it back.
func (f *fixture) call(namespace string) (proc *tofu.Provider, label string) {
	f.t.Helper()
	loan := f.borrow(namespace)
	defer loan.Release()
	return loan.Process(), labelOf(f.t, loan)
}

var badKeys = problem.New(problem.UpstreamAuth, "bad keys").Because(errors.New("status 401"))

// refuse makes a call whose credentials the backend refuses.
func (f *fixture) refuse(namespace string) *tofu.Provider {
	f.t.Helper()
	loan := f.borrow(namespace)
	defer loan.Release()
	_ = loan.Refused(badKeys)
	return loan.Process()
}

func (f *fixture) wantProblem(ctx context.Context, namespace string, code problem.Code) {
	f.t.Helper()
	_ = f.problemOf(ctx, namespace, code)
}

// problemOf returns the failure of a Borrow that must fail with this code.
func (f *fixture) problemOf(ctx context.Context, namespace string, code problem.Code) *problem.Problem {
	f.t.Helper()
	loan, err := f.Borrow(ctx, f.key(namespace))
	if loan != nil || !problem.Is(err, code) {
		f.t.Fatalf("Borrow(%s) = %v, want %s", namespace, err, code)
	}
	return problem.From(err)
}

func (f *fixture) starts() int { return strings.Count(f.log.String(), "started a provider process") }

// inspect reads the pool's state under its lock.
func (f *fixture) inspect(holds func() bool) func() bool {
	return func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return holds()
	}
}

func (f *fixture) awaitWaiters(namespace string, n int) {
	f.t.Helper()
	eventually(f.t, "callers wait for the handover", f.inspect(func() bool {
		t := f.tenants[f.key(namespace).address()]
		return t != nil && t.handover != nil && t.handover.waiters == n
	}))
}

// report asks the test provider about itself.
func report(ctx context.Context, loan *Loan) (cty.Value, error) {
	state, _, err := loan.Process().ReadData(ctx, "test_process", cty.ObjectVal(map[string]cty.Value{
		"pid": cty.NullVal(cty.Number), "env": cty.NullVal(cty.Map(cty.String)), "label": cty.NullVal(cty.String),
	}))
	return state, err
}

func labelOf(t *testing.T, loan *Loan) string {
	t.Helper()
	state, err := report(t.Context(), loan)
	if err != nil {
		t.Errorf("a call failed: %v", err)
		return ""
	}
	if label := state.GetAttr("label"); !label.IsNull() {
		return label.AsString()
	}
	return ""
}

func running(proc *tofu.Provider) bool { return !isClosed(proc.Done()) }

func awaitExit(t *testing.T, proc *tofu.Provider) {
	t.Helper()
	eventually(t, "the process has exited", func() bool { return !running(proc) })
}

func kill(t *testing.T, proc *tofu.Provider) {
	t.Helper()
	handle, err := os.FindProcess(proc.PID())
	check(t, err)
	check(t, handle.Kill())
	awaitExit(t, proc)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(data)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
