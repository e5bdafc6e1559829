package tofu

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/tofu/internal/executable"
)

func TestOnlyPureFrameworkProvidersAreStopped(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]bool{
		testenv.TestProvider(t, 1):        true,
		testenv.Provider(t, "random"):     true,
		testenv.Provider(t, "postgresql"): false, // SDKv2
		testenv.Provider(t, "grafana"):    false, // Both, behind a mux.
		testenv.Provider(t, "aws"):        false,
	} {
		build, err := executable.Read(path)
		if got := onlyFramework(build); err != nil || got != want {
			t.Errorf("%s: got %t and %v, want %t", path, got, err, want)
		}
	}
}

func TestABusyProviderIsStoppedAndNoCallFails(t *testing.T) {
	t.Parallel()
	var stops atomic.Int64
	p, err := Start(t.Context(), testenv.Provider(t, "random"), Options{
		Around: func(ctx context.Context, method, _ string, call func(context.Context) error) error {
			err := call(ctx)
			if method == "StopProvider" && err == nil {
				stops.Add(1)
			}
			return err
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if _, err := p.Configure(t.Context(), cty.EmptyObjectVal); err != nil {
		t.Fatal(err)
	}
	config := p.Schema().Resources["random_uuid"].Block().EmptyValue()
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for calls := 0; stops.Load() < 2; calls += 2 {
				plan, _, err := p.Plan(t.Context(), PlanRequest{Type: "random_uuid", Config: config})
				if err == nil {
					_, _, err = p.Apply(t.Context(), plan)
				}
				if err != nil || calls > 5*reclaimEvery {
					t.Errorf("after %d calls and %d stops: %v", calls, stops.Load(), err)
					return
				}
			}
		})
	}
	callers.Wait()
}

// watchedReclaimer fails the test if a call and a stop ever overlap.
type watchedReclaimer struct {
	reclaimer
	t              *testing.T
	running, stops atomic.Int64
	stopIsUnderWay atomic.Bool
}

func newWatchedReclaimer(t *testing.T, stopTakes time.Duration) *watchedReclaimer {
	r := &watchedReclaimer{t: t}
	r.stop = func() {
		r.stopIsUnderWay.Store(true)
		if r.running.Load() > 0 {
			t.Error("a stop was sent with a call in flight")
		}
		time.Sleep(stopTakes)
		r.stops.Add(1)
		r.stopIsUnderWay.Store(false)
	}
	return r
}

func (r *watchedReclaimer) calls(n int, each time.Duration) {
	for range n {
		if err := r.enter(r.t.Context()); err != nil {
			r.t.Error(err)
			return
		}
		if r.running.Add(1); r.stopIsUnderWay.Load() {
			r.t.Error("a call was sent during a stop")
		}
		time.Sleep(each)
		r.running.Add(-1)
		r.leave()
	}
}

func TestReclaimer(t *testing.T) {
	t.Parallel()
	run := func(name string, test func(*testing.T)) { t.Run(name, func(t *testing.T) { synctest.Test(t, test) }) }

	run("it finds a gap in calls that never leave one", func(t *testing.T) {
		r := newWatchedReclaimer(t, time.Second)
		var callers sync.WaitGroup
		for i := range 7 {
			callers.Go(func() { r.calls(reclaimEvery/2, time.Duration(1000+i)*time.Microsecond) })
		}
		if callers.Wait(); r.stops.Load() != 3 {
			t.Errorf("%d stops, want 3", r.stops.Load())
		}
	})

	run("a slow call is not stopped, and holds up the others only briefly", func(t *testing.T) {
		r := newWatchedReclaimer(t, 0)
		go r.calls(1, time.Hour)
		synctest.Wait()
		start := time.Now() // By the bubble's clock.
		if r.calls(3*reclaimEvery-1, 0); r.leaking() {
			t.Error("it is given up too soon")
		}
		if r.calls(2, 0); !r.leaking() {
			t.Error("it is not given up")
		}
		if held := time.Since(start); held != 3*reclaimPatience || r.stops.Load() != 0 {
			t.Errorf("calls were held for %s, with %d stops", held, r.stops.Load())
		}
		if time.Sleep(2 * time.Hour); r.stops.Load() != 1 || r.leaking() {
			t.Errorf("%d stops once the slow call had ended, want 1", r.stops.Load())
		}
	})

	run("a held call ends with its context", func(t *testing.T) {
		r := newWatchedReclaimer(t, time.Hour)
		r.calls(reclaimEvery, 0)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if err := r.enter(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		r.calls(1, 0)
	})
}
