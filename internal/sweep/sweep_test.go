package sweep

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tofugate/tofugate/store"
)

var quiet = slog.New(slog.DiscardHandler)

func TestEachIsBoundedAndStopsAtAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running, started atomic.Int64
		failure := errors.New("on purpose")
		err := New(nil, nil, quiet).Each(t.Context(), 100, 3, func(i int) error {
			started.Add(1)
			defer running.Add(-1)
			if running.Add(1) > 3 {
				t.Error("too many run at once")
			}
			if i == 7 {
				time.Sleep(time.Millisecond)
				return failure
			}
			time.Sleep(time.Second)
			return nil
		})
		if !errors.Is(err, failure) || started.Load() != 9 {
			t.Errorf("%d were started, and it ended with %v", started.Load(), err)
		}
	})
}

// The clock here is synctest's, so these times are exact.
func TestEachGivesWayWhileThereAreCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(nil, nil, quiet)
		took := func() time.Duration {
			start := time.Now()
			if err := s.Each(t.Context(), 51, 4, func(int) error { return nil }); err != nil {
				t.Fatal(err)
			}
			return time.Since(start).Round(time.Millisecond)
		}
		alone := took()
		s.GiveWay()
		if beside := took(); alone != 0 || beside != 500*time.Millisecond {
			t.Errorf("it took %s alone, and %s beside a caller", alone, beside)
		}
	})
}

// lapsing is a replica whose lease can be made to lapse.
type lapsing struct {
	Leases
	lapsed atomic.Bool
}

func (l *lapsing) Term() (int64, bool) { return 1, !l.lapsed.Load() }

func join(t *testing.T) (*store.Store, *store.Replica) {
	t.Helper()
	db, err := store.Open(t.Context(), store.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	replica, err := db.Join(t.Context(), quiet)
	if err != nil {
		t.Fatal(err)
	}
	return db, replica
}

// If it came second, it would be made up for a while later, when nobody expects a pass.
func TestAnEarlyPassComesBeforeOneThatIsAskedFor(t *testing.T) {
	db, replica := join(t)
	s := New(db, replica, quiet)
	defer s.Wait()
	defer s.Stop()
	began := make(chan struct{})
	s.Repeat(t.Context(), Sweep{Name: "test:it", Interval: time.Hour, Early: true, Run: func(ctx context.Context, _ *Pass) error {
		close(began)
		<-ctx.Done()
		return nil
	}})
	asked := Sweep{Name: "test:it", Interval: time.Hour, Early: true, Run: func(context.Context, *Pass) error { return nil }}
	if err := s.Run(asked); !errors.Is(err, ErrRunning) {
		t.Fatalf("the one that was asked for gave %v", err)
	}
	select {
	case <-began:
	case <-time.After(time.Minute):
		t.Fatal("the early pass has not begun")
	}
}

func TestAPassEndsWithItsLeaseAndTheNextGoesOnFromItsPlace(t *testing.T) {
	db, replica := join(t)
	lease := &lapsing{Leases: replica}
	s := New(db, lease, quiet)
	run := func(pass func(context.Context, *Pass) error) error {
		return s.Run(Sweep{Name: "test:it", Interval: time.Hour, Run: pass})
	}
	err := run(func(ctx context.Context, p *Pass) error {
		if err := run(nil); !errors.Is(err, ErrRunning) {
			t.Errorf("a second pass gave %v", err)
		}
		lease.lapsed.Store(true)
		<-ctx.Done()
		return errors.Join(p.Save(ctx, 7), ctx.Err())
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the pass ended with %v", err)
	}
	lease.lapsed.Store(false)
	var place int
	if err := run(func(ctx context.Context, p *Pass) error { return p.Load(ctx, &place) }); err != nil || place != 7 {
		t.Errorf("the next found %d, and %v", place, err)
	}
	if err := run(nil); !errors.Is(err, ErrRunning) {
		t.Errorf("one that is not due gave %v", err)
	}
}
