// Package fleet keeps each namespace as a git repository says. A pass reads the newest commit, resolves
// it, and hands each namespace's document to the gateway. It writes nothing itself but its status.
package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/fleet/repo"
	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// syncTimeout is how long a sync waits for a pass that is running.
const syncTimeout = time.Minute

// Fleets runs the passes of every fleet in the config. It is safe for concurrent use.
type Fleets struct {
	gateway   *gateway.Gateway
	store     states
	replica   passes
	log       *slog.Logger
	durations metric.Float64Histogram // of passes

	busy    sync.Map // by name, a channel that holds a value while this replica runs a pass
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
}

// states and passes are all that fleets may use of the store, and of this replica.
type (
	states interface {
		FleetDue(ctx context.Context, name string) (bool, error)
		FleetState(ctx context.Context, name string) ([]byte, error)
	}
	passes interface {
		BeginPass(ctx context.Context, name string, early bool) error
		EndPass(ctx context.Context, name string, state []byte, next time.Duration) error
	}
)

// state is what a pass leaves for the next, on whichever replica. Its JSON form is a stored format.
type state struct {
	Status client.Fleet `json:"status"`
	// Good is the last commit that resolved. It is kept whole, so that it stays in force while the
	// repository cannot be reached, or no longer has it.
	Good   *repo.Commit `json:"good,omitempty"`
	Origin string       `json:"origin,omitempty"` // the path that Good was read from
	// Failures counts the fetches that have failed in a row, and RetryAt is when to try the next.
	Failures int       `json:"failures,omitempty"`
	RetryAt  time.Time `json:"retry_at,omitzero"`
}

// Start runs a first pass of each fleet, and then one at each interval, until Stop.
func Start(ctx context.Context, g *gateway.Gateway, db states, replica passes, log *slog.Logger) *Fleets {
	f := &Fleets{gateway: g, store: db, replica: replica, log: log}
	f.life, f.end = context.WithCancel(context.WithoutCancel(ctx))
	f.startMetrics()
	f.running.Go(f.followConfig)
	return f
}

// followConfig gives each snapshot's fleets their loops. A loop ends with its snapshot, after its pass.
func (f *Fleets) followConfig() {
	var earlier []*config.Fleet
	for f.life.Err() == nil {
		s := f.gateway.Snapshot()
		for _, fleet := range s.Config.Fleets {
			changed := !slices.ContainsFunc(earlier, func(other *config.Fleet) bool { return reflect.DeepEqual(fleet, other) })
			f.running.Go(func() { f.loop(s, fleet, changed) })
		}
		earlier = s.Config.Fleets
		select {
		case <-s.InForce.Done():
		case <-f.life.Done():
		}
	}
}

func (f *Fleets) busyWith(name string) chan struct{} {
	busy, _ := f.busy.LoadOrStore(name, make(chan struct{}, 1))
	return busy.(chan struct{})
}

// Stop starts nothing new. Wait returns once the passes have ended, which takes the gateway's own Stop.
func (f *Fleets) Stop() { f.end() }

// Wait follows Stop.
func (f *Fleets) Wait() {
	f.running.Wait()
	for _, busy := range f.busy.Range {
		busy.(chan struct{}) <- struct{}{} // for a pass that a sync has started
	}
}

// loop runs a fleet's passes while a snapshot is in force. If the fleet's settings may have changed, the
// first pass does not wait until it is due, but only for one of the earlier settings to end.
func (f *Fleets) loop(s *gateway.Snapshot, fleet *config.Fleet, early bool) {
	ticker := time.NewTicker(min(fleet.Interval/2, time.Second))
	defer ticker.Stop()
	for failing := false; s.InForce.Err() == nil; {
		due, err := f.store.FleetDue(f.life, fleet.Name)
		if err == nil && (due || early) {
			_, err = f.run(f.newPass(s, fleet, early))
		}
		early = early && errors.Is(err, errPassHere)
		failed := err != nil && !errors.Is(err, store.ErrFenced) && f.life.Err() == nil
		if failed && !failing {
			f.log.Warn("cannot run a pass", "fleet", fleet.Name, "error", err)
		}
		select {
		case <-f.life.Done():
			return
		case <-s.InForce.Done():
			return
		case <-ticker.C:
			failing = failed
		}
	}
}

var errPassHere = fmt.Errorf("%w: this replica is running a pass", store.ErrFenced)

// run runs a pass, or returns store.ErrFenced if one is running already, here or on another replica.
func (f *Fleets) run(p *pass) (*client.Fleet, error) {
	busy := f.busyWith(p.fleet.Name)
	select {
	case busy <- struct{}{}:
		defer func() { <-busy }()
	default:
		return nil, errPassHere
	}
	if err := f.replica.BeginPass(f.life, p.fleet.Name, p.early); err != nil {
		return nil, err
	}
	start := time.Now()
	s, err := f.load(f.life, p.fleet)
	if err == nil {
		err = problem.Catch(func() error {
			p.run(f.life, s)
			f.durations.Record(f.life, time.Since(start).Seconds(), metric.WithAttributes(attribute.String("fleet", p.fleet.Name)))
			return f.life.Err() // what a shutdown cut short has not failed, and the next replica is to do it at once
		})
	}
	var payload []byte
	var next time.Duration
	if err == nil {
		payload = record.Marshal(s)
	}
	if err == nil || errors.Is(err, problem.ErrPanic) {
		next = p.fleet.Interval
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(f.life), 10*time.Second)
	defer cancel()
	if err := errors.Join(err, f.replica.EndPass(ctx, p.fleet.Name, payload, next)); err != nil {
		return nil, err
	}
	return &s.Status, nil
}

func (f *Fleets) load(ctx context.Context, fleet *config.Fleet) (*state, error) {
	s := new(state)
	payload, err := f.store.FleetState(ctx, fleet.Name)
	if payload != nil {
		err = json.Unmarshal(payload, s)
	}
	s.Status.Name, s.Status.Mode = fleet.Name, "observe"
	if fleet.Enforce {
		s.Status.Mode = "enforce"
	}
	s.Status.Namespaces, s.Status.Ignored = view.List(s.Status.Namespaces), view.List(s.Status.Ignored)
	return s, err
}

// Status returns how a fleet's last pass went.
func (f *Fleets) Status(ctx context.Context, c gateway.Call, name string) (*client.Fleet, error) {
	fleet, err := c.Fleet(name)
	if err != nil {
		return nil, err
	}
	s, err := f.load(ctx, fleet)
	return &s.Status, err
}

// Sync runs a whole pass now, after any that is running, and waits for no back-off.
func (f *Fleets) Sync(ctx context.Context, c gateway.Call, name string, allowDataLoss bool) (*client.Fleet, error) {
	fleet, err := c.Fleet(name)
	if err != nil {
		return nil, err
	}
	f.log.InfoContext(ctx, "a sync was asked for", "fleet", name, "caller", c.Caller.Subject, "allow_data_loss", allowDataLoss)
	for start := time.Now(); time.Since(start) < syncTimeout; {
		p := f.newPass(c.Snapshot, fleet, true)
		p.allowDataLoss = allowDataLoss
		status, err := f.run(p)
		if f.life.Err() != nil {
			return nil, problem.New(problem.Unavailable, "the gateway is shutting down")
		} else if !errors.Is(err, store.ErrFenced) {
			return status, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(25 * time.Millisecond):
		}
	}
	return nil, problem.New(problem.Busy, "a pass of this fleet is running")
}
