// Package sweep runs what a gateway does in the background. A sweep selects some things, and makes an
// ordinary request for each. One replica runs it at a time, and another carries on from what it saved.
// The package knows no record and no request.
package sweep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/store"
)

// States is all that sweeps may use of the store.
type States interface {
	FleetDue(ctx context.Context, name string) (bool, error)
	FleetState(ctx context.Context, name string) ([]byte, error)
}

// Leases is all that sweeps may use of this replica.
type Leases interface {
	Term() (term int64, held bool)
	BeginPass(ctx context.Context, name string, early bool) error
	SavePass(ctx context.Context, name string, state []byte) error
	EndPass(ctx context.Context, name string, state []byte, next time.Duration) error
}

// ErrRunning means that a pass of the sweep is running already, or that the next is not due.
var ErrRunning = store.ErrFenced

var (
	errRunningHere = fmt.Errorf("%w: this replica is running a pass", ErrRunning)
	errStopped     = problem.New(problem.Unavailable, "the gateway is shutting down")
)

// Sweeper runs one replica's sweeps. It is safe for concurrent use.
type Sweeper struct {
	states States
	leases Leases
	log    *slog.Logger

	pace       *rate.Limiter
	lastCaller atomic.Int64 // in Unix nanoseconds

	life    context.Context // ends at Stop
	end     context.CancelFunc
	running sync.WaitGroup
	mu      sync.Mutex      // orders Stop and what starts
	busy    map[string]bool // by name
}

// New returns a sweeper that runs nothing yet.
func New(states States, leases Leases, log *slog.Logger) *Sweeper {
	s := &Sweeper{states: states, leases: leases, log: log, pace: rate.NewLimiter(paceBesideCallers, 1), busy: map[string]bool{}}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Stop ends the context of every pass, and starts no other.
func (s *Sweeper) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end()
}

// Wait follows Stop, and returns once the passes have ended.
func (s *Sweeper) Wait() { s.running.Wait() }

// Sweep is work that recurs.
type Sweep struct {
	// Name is that of its lease and its state. It holds a colon, unless it is a fleet's.
	Name     string
	Interval time.Duration // from the end of a pass to the next
	Early    bool          // the first pass does not wait until it is due, nor ask if it is wanted
	// Wanted, unless it is nil, tells cheaply whether a pass would have anything to do.
	Wanted func(context.Context) (bool, error)
	// Run is one pass. Its context ends at a shutdown, and when this replica's lease may have lapsed.
	Run func(context.Context, *Pass) error
}

// Repeat runs a sweep's passes in the background, whenever one is due and no other replica is first. It
// starts none once the context has ended. Unless a pass is running here already, an early one comes before
// any Run that is called afterwards.
func (s *Sweeper) Repeat(until context.Context, sweep Sweep) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil || until.Err() != nil {
		return
	}
	first := s.runIfDue
	if sweep.Early {
		first = s.reserve(sweep.Name)
	}
	s.running.Go(func() { s.repeat(until, sweep, first) })
}

func (s *Sweeper) repeat(until context.Context, sweep Sweep, run func(Sweep) error) {
	ticker := time.NewTicker(min(sweep.Interval/2, time.Second))
	defer ticker.Stop()
	for failing := false; ; run = s.runIfDue {
		err := run(sweep)
		sweep.Early = sweep.Early && errors.Is(err, errRunningHere) // which is a pass with the settings before
		failed := err != nil && !errors.Is(err, ErrRunning) && s.life.Err() == nil
		if failed && !failing {
			s.log.Warn("cannot run a pass", "sweep", sweep.Name, "error", err)
		}
		failing = failed
		select {
		case <-s.life.Done():
		case <-until.Done():
		case <-ticker.C:
		}
		if s.life.Err() != nil || until.Err() != nil {
			return
		}
	}
}

func (s *Sweeper) runIfDue(sweep Sweep) error {
	if due, err := s.due(sweep); !due || err != nil {
		return err
	}
	return s.Run(sweep)
}

func (s *Sweeper) due(sweep Sweep) (bool, error) {
	if sweep.Early {
		return true, nil
	}
	ctx, cancel := context.WithTimeout(s.life, storeTimeout)
	defer cancel()
	if sweep.Wanted != nil {
		if wanted, err := sweep.Wanted(ctx); !wanted || err != nil {
			return false, err
		}
	}
	return s.states.FleetDue(ctx, sweep.Name)
}

// State reads what a sweep's passes last saved, as JSON. Before the first it leaves the value as it is.
func (s *Sweeper) State(ctx context.Context, name string, into any) error {
	state, err := s.states.FleetState(ctx, name)
	if state == nil {
		return err
	}
	return json.Unmarshal(state, into)
}
