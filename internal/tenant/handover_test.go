package tenant

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/tofu"
)

func TestDeadProcessIsReplaced(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"", fromFiles} {
		f := newFixture(t, settings, surroundings{})
		f.setToken("a", "1")
		kill(t, f.borrow("a").Process())
		f.call("a")
	}
}

func TestMaxAgeFollowsTheSecret(t *testing.T) {
	t.Parallel()
	f := newFixture(t, fromFiles+`pool: {max_age: 50ms}`, surroundings{})
	f.setToken("a", "old")
	long := f.borrow("a")
	f.setToken("a", "new")
	var last *tofu.Provider
	eventually(t, "the new secret is in use", func() bool {
		var label string
		last, label = f.call("a")
		return label == "new"
	})
	if labelOf(t, long) != "old" {
		t.Error("the long call lost its process")
	}
	long.Release()
	awaitExit(t, long.Process())

	check(t, os.Remove(filepath.Join(f.dir, "a.json")))
	eventually(t, "the namespace is gone", func() bool {
		loan, err := f.Borrow(t.Context(), f.key("a"))
		if err == nil {
			last = loan.Process()
			loan.Release()
		}
		return problem.Is(err, problem.NotFound)
	})
	awaitExit(t, last)
}

func TestIdleProcessEnds(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "config: {label: '${ns}'}\npool: {idle: 20ms}", surroundings{})
	long := f.borrow("busy")
	proc, _ := f.call("idle")
	awaitExit(t, proc)
	labelOf(t, long)
}

func TestMaxMemory(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("memory is measured only on Linux")
	}
	f := newFixture(t, `pool: {max_memory: 1MiB}`, surroundings{})
	long := f.borrow("a")
	var successor *tofu.Provider
	eventually(t, "there is a successor", func() bool {
		successor, _ = f.call("a")
		return successor != long.Process()
	})
	awaitExit(t, successor)
	labelOf(t, long)
}

func TestAbandonWaitsForOtherLoans(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "", surroundings{})
	stuck1, stuck2, healthy := f.borrow("a"), f.borrow("a"), f.borrow("b")
	over := make(chan struct{})
	close(over)
	stuck1.Abandon(over)
	stuck1.Release()
	stuck2.Abandon(over)
	if proc, _ := f.call("a"); proc == healthy.Process() {
		t.Error("a new call went to the abandoned process")
	}
	labelOf(t, healthy)
	healthy.Release()
	awaitExit(t, stuck2.Process())
}

func TestRefusedCredentials(t *testing.T) {
	t.Parallel()
	f := newFixture(t, fromFiles, surroundings{})
	f.setToken("a", "bad")
	for range 20 {
		f.refuse("a")
	}
	if f.starts() != 2 {
		t.Errorf("credentials that stay bad started %d processes, want the first and one successor", f.starts())
	}
	for _, token := range []string{"1", "2", "3", "4", "5"} {
		f.setToken("a", token)
		if _, got := f.call("a"); got != token {
			t.Fatalf("the call after a rotation used %q, want %q", got, token)
		}
		f.refuse("a")
	}
}

func TestRefusedProcessIsReplacedAgainAfterAPause(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "", surroundings{timing: func(t *timing) { t.brake = 50 * time.Millisecond }})
	eventually(t, "a third process", func() bool {
		f.refuse("a")
		return f.starts() >= 3
	})
}

func TestBrake(t *testing.T) {
	t.Parallel()
	var b brake
	now := time.Now()
	for i, want := range []int{1, 2, 4, 8, 8} {
		b.press(now, time.Second)
		if now = now.Add(time.Duration(want) * time.Second); b.on(now) || !b.on(now.Add(-1)) {
			t.Fatalf("press %d paused for %s", i, b.pause)
		}
	}
	if b.press(now.Add(time.Minute), time.Second); b.pause != time.Second {
		t.Errorf("after a quiet spell the pause is %s", b.pause)
	}
}

func TestFailedConfigure(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `
credentials: {file: {path: "${ns}.json"}}
config: {proxy: [{url: "${secret.token}"}]}
resources: {tls_private_key: {}}`, surroundings{binary: testenv.Provider(t, "tls")})
	f.setToken("a", "marker-scheme://127.0.0.1:1")
	for range 10 {
		p := f.problemOf(t.Context(), "a", problem.ProviderError)
		if all := p.Error() + f.log.String(); strings.Contains(all, "marker-scheme://") || !strings.Contains(p.Detail, "proxy") || p.Operation != "" {
			t.Fatalf("got %s", all)
		}
		p.Operation = "the caller's own"
	}
	if f.starts() != 1 {
		t.Errorf("a config that stays bad started %d processes", f.starts())
	}
	f.setToken("a", "http://127.0.0.1:1")
	f.borrow("a").Release()
}

func TestConfigureIsNeverTheCallersFault(t *testing.T) {
	t.Parallel()
	provider := &catalog.Provider{Provider: &config.Provider{Name: "test", Errors: []rules.ErrorRule{
		{Match: regexp.MustCompile("quota"), Code: "invalid", Detail: "the spec is wrong"},
	}}}
	for text, want := range map[string]problem.Code{
		"status 401": problem.UpstreamAuth,
		"status 404": problem.ProviderError,
		"status 429": problem.Throttled,
		"quota":      problem.ProviderError,
		"dial tcp 127.0.0.1:1: connect: connection refused": problem.Unavailable,
	} {
		got := configureProblem(provider.Name, provider.Errors, nil, text)
		if got.Code != want || got.Status != want.Status() || got.Retryable != want.Retryable() || strings.Contains(got.Detail, "127.0.0.1") {
			t.Errorf("%s: got %+v, want %s", text, got, want)
		}
	}
}

func TestBinaryThatDoesNotStart(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "", surroundings{})
	f.provider.Binary.Path = filepath.Join(f.dir, "removed")
	if p := f.problemOf(t.Context(), "a", problem.Unavailable); strings.Contains(p.Detail, f.dir) {
		t.Errorf("the detail shows a path: %s", p.Detail)
	}
}

// gated fetches a secret once the file NS.open exists, and counts its runs in NS.runs.
const gated = `
credentials:
  exec: {command: [sh, -c, 'echo >> $1.runs; until [ -e $1.open ]; do sleep 0.01; done; cat $1.json', sh, "${ns}"]}
config: {label: "${secret.token}"}
`

func TestOneLookupServesAllWhoStillWait(t *testing.T) {
	t.Parallel()
	f := newFixture(t, gated+`pool: {idle: 20ms}`, surroundings{})
	f.setToken("a", "1")
	f.setToken("b", "2")
	f.write("b.open", "")

	type result struct {
		loan *Loan
		err  error
	}
	results := make(chan result)
	impatient, cancel := context.WithCancel(t.Context())
	defer cancel()
	for i, ctx := range []context.Context{impatient, t.Context(), t.Context()} {
		go func() {
			loan, err := f.Borrow(ctx, f.key("a"))
			results <- result{loan, err}
		}()
		f.awaitWaiters("a", i+1)
	}
	f.call("b") // not held up by a
	cancel()
	if r := <-results; !problem.Is(r.err, problem.Unavailable) {
		t.Fatalf("the caller who left got %v", r.err)
	}
	f.write("a.open", "")
	var proc *tofu.Provider
	for range 2 {
		r := <-results
		check(t, r.err)
		proc = r.loan.Process()
		r.loan.Release()
	}
	if runs, err := os.ReadFile(filepath.Join(f.dir, "a.runs")); err != nil || len(runs) != 1 {
		t.Errorf("%d lookups, %v", len(runs), err)
	}
	awaitExit(t, proc) // so no loan was left to the caller who left
}

func TestOldProcessServesDuringASlowLookup(t *testing.T) {
	t.Parallel()
	f := newFixture(t, gated, surroundings{timing: func(t *timing) { t.lookup = 20 * time.Millisecond }})
	f.setToken("a", "old")
	f.write("a.open", "")
	old := f.refuse("a")
	check(t, os.Remove(filepath.Join(f.dir, "a.open")))
	f.setToken("a", "new")
	if proc, _ := f.call("a"); proc != old {
		t.Error("another process served")
	}
	f.write("a.open", "")
	awaitExit(t, old)
	if _, got := f.call("a"); got != "new" {
		t.Errorf("got %q", got)
	}
}

func TestAProcessThatAlwaysHasACallInFlightGivesWay(t *testing.T) {
	t.Parallel()
	server := backend.New(t, backend.Options{})
	f := newFixture(t, fmt.Sprintf("config: {url: %q}", server.URL), surroundings{})
	long, stall := f.borrow("a"), server.Inject(backend.Fault{Method: http.MethodPost, Stall: true})
	config := long.Process().Schema().Resources["test_object"].Block().EmptyValue().AsValueMap()
	config["name"] = cty.StringVal("slow")
	plan, _, err := long.Process().Plan(t.Context(), tofu.PlanRequest{Type: "test_object", Config: cty.ObjectVal(config)})
	check(t, err)
	applied := make(chan error)
	go func() {
		_, _, err := long.Process().Apply(t.Context(), plan)
		applied <- err
	}()
	<-stall.Arrived
	for calls := 0; !long.Process().Leaking(); calls++ {
		if proc, _ := f.call("a"); calls > 4000 || proc != long.Process() && calls < 2900 {
			t.Fatalf("after %d calls, it has a successor: %t", calls, proc != long.Process())
		}
	}
	eventually(t, "there is a successor", func() bool {
		successor, _ := f.call("a")
		return successor != long.Process()
	})
	stall.Release()
	check(t, <-applied)
	long.Release()
	awaitExit(t, long.Process())
}
