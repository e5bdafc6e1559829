package tenant

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/problem"
)

func TestEachNamespaceAndRegionHasItsOwnProcess(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `
regions: [eu, us]
credentials: {file: {path: "${ns}-${region}.json"}}
config: {label: "${secret.token}"}`, surroundings{})
	var keys []Key
	for _, ns := range []string{"a", "b", "c"} {
		for _, region := range f.provider.Regions {
			f.setToken(ns+"-"+region, "token-"+ns+region)
			keys = append(keys, Key{f.provider, ns, region})
		}
	}
	var calls sync.WaitGroup
	for i := range 300 {
		calls.Go(func() {
			key := keys[i%len(keys)]
			loan, err := f.Borrow(t.Context(), key)
			if err != nil {
				t.Error(err)
				return
			}
			defer loan.Release()
			want := "token-" + key.Namespace + key.Region
			secret, _ := loan.Secret().GetAttr("token").Unmark()
			if got := labelOf(t, loan); got != want || secret.AsString() != want || strings.Contains(loan.Scrubber().Log(want), want) {
				t.Errorf("%s was served with %s", want, got)
			}
		})
	}
	calls.Wait()
	if f.starts() != len(keys) {
		t.Errorf("%d keys started %d processes", len(keys), f.starts())
	}
}

func TestProviderSeesOnlyItsOwnEnvironment(t *testing.T) {
	t.Setenv("DATABASE_URL", "the gateway's own")
	f := newFixture(t, `env: {TENANT: "${ns}"}`, surroundings{})
	for _, ns := range []string{"a", "b"} {
		state, err := report(t.Context(), f.borrow(ns))
		check(t, err)
		env := state.GetAttr("env").AsValueMap()
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(env)), func(name string) bool {
			return strings.HasPrefix(name, "TF_") || strings.HasPrefix(name, "PLUGIN_") // the protocol's own
		})
		if diff := cmp.Diff([]string{"CHECKPOINT_DISABLE", "HOME", "PATH", "TENANT", "TMPDIR"}, names); diff != "" {
			t.Fatal(diff)
		}
		if env["TENANT"].AsString() != ns || env["HOME"].AsString() != f.opts.Home {
			t.Errorf("%s has %#v", ns, env)
		}
	}
}

func TestSlotsArePerNamespace(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `pool: {parallelism: 1}`, surroundings{})
	stalled := f.borrow("a")
	if proc, _ := f.call("b"); proc != stalled.Process() {
		t.Error("namespaces without credentials do not share a process")
	}
	urgent, err := f.BorrowUrgent(t.Context(), f.key("a"))
	check(t, err)
	urgent.Release()
	urgent.Release()
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	f.wantProblem(brief, "a", problem.Throttled)

	stalled.Release()
	stalled.Release()
	f.call("a")
}

func TestSlotsGoInOrderOfArrival(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		var s slots
		key := Key{Provider: &catalog.Provider{Provider: &config.Provider{Pool: config.Pool{Parallelism: 1}}}}
		free, err := s.take(t.Context(), key)
		check(t, err)
		var served []int // guarded by the slot
		for i := range 4 {
			go func() {
				if free, err := s.take(t.Context(), key); err == nil {
					served = append(served, i)
					free()
				}
			}()
			synctest.Wait()
		}
		free()
		synctest.Wait()
		if diff := cmp.Diff([]int{0, 1, 2, 3}, served); diff != "" || len(s.queues) != 0 {
			t.Errorf("%d queues are left; order: %s", len(s.queues), diff)
		}
	})
}

func TestFullPoolEvictsTheLongestIdle(t *testing.T) {
	t.Parallel()
	f := newFixture(t, fromFiles+`pool: {max_processes: 2}`, surroundings{})
	for _, ns := range []string{"a", "b", "c"} {
		f.setToken(ns, ns)
	}
	a, _ := f.call("a")
	b, _ := f.call("b")
	f.call("a")

	for i := range 100 {
		if p := f.problemOf(t.Context(), fmt.Sprint("unknown-", i), problem.NotFound); !errors.Is(p, ErrNoNamespace) {
			t.Fatalf("%v is not ErrNoNamespace", p)
		}
	}
	if !running(a) || !running(b) || f.inspect(func() bool { return len(f.tenants) != 2 })() {
		t.Fatal("unknown namespaces left a trace")
	}

	onC := f.borrow("c")
	if !running(a) || running(b) {
		t.Fatalf("a runs: %t, b runs: %t", running(a), running(b))
	}

	onA := f.borrow("a")
	go func() {
		eventually(t, "b waits for a place", f.inspect(func() bool { return f.vacancy != nil }))
		onC.Release()
	}()
	f.call("b")
	if !running(onA.Process()) || running(onC.Process()) {
		t.Error("the wrong process made room")
	}
}

func TestChurnFailsNoCall(t *testing.T) {
	t.Parallel()
	f := newFixture(t, fromFiles+`pool: {max_processes: 2, max_age: 20ms, idle: 20ms}`, surroundings{})
	var callers sync.WaitGroup
	for _, ns := range []string{"a", "b", "c"} {
		f.setToken(ns, ns)
		for range 3 {
			callers.Go(func() {
				for range 8 {
					loan, err := f.Borrow(t.Context(), f.key(ns))
					if err != nil {
						t.Error(err)
						return
					}
					if got := labelOf(t, loan); got != ns {
						t.Errorf("%s was served by %q", ns, got)
					}
					loan.Release()
				}
			})
		}
	}
	callers.Wait()
	eventually(t, "the pool is empty", f.inspect(func() bool { return len(f.tenants) == 0 }))
	if ends := strings.Count(f.log.String(), "reason=evicted"); ends == 0 {
		t.Error("no process was evicted")
	}
}

func TestCloseEndsProcessesOnLoan(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "", surroundings{})
	loan := f.borrow("a")
	f.Close()
	if running(loan.Process()) {
		t.Error("a process outlived the pool")
	}
	loan.Release()
	f.wantProblem(t.Context(), "a", problem.Unavailable)
}
