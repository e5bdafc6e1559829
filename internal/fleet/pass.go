package fleet

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/fleet/desired"
	"github.com/tofugate/tofugate/internal/fleet/repo"
	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/sweep"
	"github.com/tofugate/tofugate/internal/view"
)

const (
	fetchTimeout = 2 * time.Minute
	parallelism  = 8 // namespaces at once
	maxChanges   = 100
	maxBackOff   = 15 * time.Minute
)

// The outcomes of a namespace.
const (
	converged = "converged"
	changed   = "changed"
	drifted   = "drifted"
	failed    = "failed"
)

// pass is one look at a fleet's repository, and at each of its namespaces.
type pass struct {
	gateway       *gateway.Gateway
	sweeper       *sweep.Sweeper
	snapshot      *gateway.Snapshot
	log           *slog.Logger
	fleet         *config.Fleet
	early         bool // it need not be due, and waits for no back-off
	allowDataLoss bool

	repository *desired.Repository
	states     map[string]*desired.State
}

func (f *Fleets) newPass(s *gateway.Snapshot, fleet *config.Fleet, early bool) *pass {
	return &pass{gateway: f.gateway, sweeper: f.sweeper, snapshot: s, log: f.log, fleet: fleet, early: early}
}

// run brings the state up to date, unless it is cut short. Whatever goes wrong is part of the state.
func (p *pass) run(ctx context.Context, s *state) error {
	if p.early || !time.Now().Before(s.RetryAt) {
		p.advance(ctx, s)
	}
	if p.states == nil && s.Good != nil {
		if err := p.resolve(s.Good); err != nil { // a newer gateway may be stricter than the one that took it
			s.Status.Error = view.Optional(err.Error())
		}
	}
	if p.states != nil {
		s.Status.RevisionApplied = &s.Good.Hash
		if err := p.convergeAll(ctx, s); err != nil {
			return err
		}
	}
	s.Status.SyncedAt = new(time.Now().UTC())
	return nil
}

// advance makes the newest commit the one in force, if it resolves for every namespace.
func (p *pass) advance(ctx context.Context, s *state) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	known := s.Good
	if s.Origin != p.fleet.Path {
		known = nil
	}
	commit, err := repo.Fetch(ctx, p.fleet, known)
	if commit == nil {
		s.Failures++
		s.RetryAt = time.Now().Add(backOff(p.fleet.Interval, s.Failures))
	} else {
		s.Failures, s.RetryAt, s.Status.RevisionAttempted = 0, time.Time{}, &commit.Hash
	}
	if err == nil {
		err = p.admit(commit, known)
	}
	before := s.Status.Error
	s.Status.Error = nil
	if err == nil {
		s.Good, s.Origin = commit, p.fleet.Path
		return
	}
	s.Status.Error = view.Optional(err.Error())
	if before == nil || *before != err.Error() {
		p.log.WarnContext(ctx, "the last good commit stays in force", "fleet", p.fleet.Name, "error", err)
	}
}

// admit resolves a commit, and holds it to the types that are served, unless it is the one in force
// already. Refusing that one would put no better in its place, and only stop its sound namespaces.
func (p *pass) admit(commit, inForce *repo.Commit) error {
	if err := p.resolve(commit); err != nil {
		return err
	}
	if inForce != nil && inForce.Hash == commit.Hash {
		return nil
	}
	err := desired.CheckTypes(p.states, p.snapshot.Catalog, p.fleet.Covers)
	if err != nil {
		p.states = nil
	}
	return err
}

func (p *pass) resolve(commit *repo.Commit) (err error) {
	if p.repository, err = desired.Read(commit.Files); err == nil {
		p.states, err = p.repository.ResolveAll()
	}
	return err
}

// backOff doubles the interval with each failure after the first, up to a bound.
func backOff(interval time.Duration, failures int) time.Duration {
	return min(interval<<min(failures-1, 10), max(maxBackOff, interval))
}

func (p *pass) convergeAll(ctx context.Context, s *state) error {
	before := map[string]client.FleetNamespace{}
	for _, ns := range s.Status.Namespaces {
		before[ns.Name] = ns
	}
	names := p.repository.Namespaces()
	s.Status.Ignored = slices.DeleteFunc(slices.Clone(view.List(names)), p.fleet.Covers)
	names = slices.DeleteFunc(names, func(name string) bool { return !p.fleet.Covers(name) })
	s.Status.Namespaces = make([]client.FleetNamespace, len(names))
	return p.sweeper.Each(ctx, len(names), parallelism, func(i int) error {
		s.Status.Namespaces[i] = p.converge(ctx, names[i], s.Good.Hash, before[names[i]])
		return nil // one failing namespace does not stop the others
	})
}

func (p *pass) converge(ctx context.Context, name, revision string, last client.FleetNamespace) client.FleetNamespace {
	if last.Revision != revision {
		last = client.FleetNamespace{}
	}
	if !p.early && last.RetryAt != nil && time.Now().Before(*last.RetryAt) {
		return last
	}
	state := p.states[name]
	var result gateway.Converged
	err := problem.Catch(func() (err error) {
		result, err = p.gateway.Converge(ctx, gateway.Convergence{
			Snapshot: p.snapshot, Fleet: p.fleet, Namespace: name, Revision: revision,
			Labels: state.Labels, Document: state.Document, AllowDataLoss: p.allowDataLoss,
		})
		return err
	})
	applied := result.Operation != ""
	ns := client.FleetNamespace{
		Name: name, Outcome: converged, Revision: revision, Changes: []client.FleetChange{}, Error: result.Withheld, Operation: result.Operation,
	}
	for _, change := range result.Changes {
		// That a record would go dormant says nothing about its object.
		if (applied || change.Action != view.Release) && len(ns.Changes) < maxChanges {
			ns.Changes = append(ns.Changes, client.FleetChange{Address: change.Address, Action: change.Action, Why: change.Why})
		}
	}
	switch {
	case err != nil:
		ns.Outcome, ns.Failures, ns.Error = failed, last.Failures+1, p.explain(name, err)
		ns.RetryAt = new(time.Now().Add(backOff(p.fleet.Interval, ns.Failures)).UTC())
		if !errors.Is(err, context.Canceled) && ns.Error != last.Error {
			p.log.WarnContext(ctx, "a namespace failed", "fleet", p.fleet.Name, "namespace", name, "revision", revision, "error", err)
		}
	case len(ns.Changes) > 0 && applied:
		ns.Outcome = changed
	case len(ns.Changes) > 0:
		ns.Outcome = drifted
	}
	return ns
}

// explain gives the file and the line of each fault, where the failure has a place.
func (p *pass) explain(name string, err error) string {
	found := gateway.Problem(err)
	if len(found.Faults) == 0 || found.Faults[0].Line == 0 {
		return string(found.Code) + ": " + found.Detail
	}
	return string(found.Code) + ": " + p.repository.Faults(name, found).Error()
}
