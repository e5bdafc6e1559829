// Package fleet keeps each namespace as a git repository says. A pass reads the newest commit, resolves
// it, and hands each namespace's document to the gateway. It writes nothing itself but its status.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/fleet/repo"
	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/sweep"
	"github.com/tofugate/tofugate/internal/view"
)

// syncTimeout is how long a sync waits for a pass that is running.
const syncTimeout = time.Minute

// Fleets runs the passes of every fleet in the config. It is safe for concurrent use.
type Fleets struct {
	gateway   *gateway.Gateway
	sweeper   *sweep.Sweeper
	log       *slog.Logger
	durations metric.Float64Histogram // of passes
}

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

// settings are a fleet's, for as long as no reload changes them.
type settings struct {
	fleet *config.Fleet
	used  atomic.Bool // by a pass of this replica
}

// Start runs a first pass of each fleet, and then one at each interval, until the gateway stops. A fleet
// whose settings a reload has changed has its next pass at once.
func Start(g *gateway.Gateway, sweeper *sweep.Sweeper, log *slog.Logger) *Fleets {
	f := &Fleets{gateway: g, sweeper: sweeper, log: log}
	f.startMetrics()
	var earlier []*settings
	g.Repeat(func(s *gateway.Snapshot) (sweeps []sweep.Sweep) {
		var present []*settings
		for _, fleet := range s.Config.Fleets {
			its := &settings{fleet: fleet}
			if i := slices.IndexFunc(earlier, func(other *settings) bool { return reflect.DeepEqual(fleet, other.fleet) }); i >= 0 {
				its = earlier[i]
			}
			present = append(present, its)
			sweeps = append(sweeps, sweep.Sweep{
				Name: fleet.Name, Interval: fleet.Interval, Early: !its.used.Load(),
				Run: func(ctx context.Context, p *sweep.Pass) error {
					its.used.Store(true)
					_, err := f.run(ctx, p, f.newPass(s, fleet, p.Early))
					return err
				},
			})
		}
		earlier = present
		return sweeps
	})
	return f
}

// run runs a pass under its lease, and saves what it has found.
func (f *Fleets) run(ctx context.Context, lease *sweep.Pass, p *pass) (*client.Fleet, error) {
	start := time.Now()
	s, err := f.load(ctx, p.fleet)
	if err != nil {
		return nil, err
	}
	// What a shutdown cut short has not failed, and the next replica is to do it at once.
	if err := cmp.Or(p.run(ctx, s), ctx.Err()); err != nil {
		return nil, err
	}
	f.durations.Record(ctx, time.Since(start).Seconds(), metric.WithAttributes(attribute.String("fleet", p.fleet.Name)))
	return &s.Status, lease.Save(ctx, s)
}

func (f *Fleets) load(ctx context.Context, fleet *config.Fleet) (*state, error) {
	s := new(state)
	err := f.sweeper.State(ctx, fleet.Name, s)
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
		var status *client.Fleet
		err := f.sweeper.Run(sweep.Sweep{Name: name, Interval: fleet.Interval, Early: true, Run: func(ctx context.Context, lease *sweep.Pass) (err error) {
			p := f.newPass(c.Snapshot, fleet, true)
			p.allowDataLoss = allowDataLoss
			status, err = f.run(ctx, lease, p)
			return err
		}})
		if !errors.Is(err, sweep.ErrRunning) {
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

// Manager names the fleet that manages a namespace, or returns "". That is one which may write there,
// unless the commit in force has no such namespace.
func (f *Fleets) Manager(ctx context.Context, c gateway.Call) (string, error) {
	for _, fleet := range c.Config.Fleets {
		if !fleet.Covers(c.Namespace) {
			continue
		}
		s, err := f.load(ctx, fleet)
		declares := slices.ContainsFunc(s.Status.Namespaces, func(ns client.FleetNamespace) bool { return ns.Name == c.Namespace })
		if err != nil || declares || s.Status.RevisionApplied == nil || slices.Contains(s.Status.Ignored, c.Namespace) {
			return fleet.Name, err
		}
	}
	return "", nil
}
