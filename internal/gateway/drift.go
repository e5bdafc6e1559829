package gateway

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/sweep"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// A pass saves its place after each batch, so that is the most that another replica checks again.
const driftBatch, driftParallel = 100, 4

// repairWait is how long a pass waits for one repair, before it leaves that running and goes on.
const repairWait = 10 * time.Second

// refresh reads the objects of a resource or a stack, and notes on its record whether they have drifted.
// A read that fails notes nothing. The type is nil for a stack.
func (g *Gateway) refresh(ctx context.Context, c Call, t *catalog.Type, r *record.Record) (seen engine.Observation, err error) {
	if r.Lock != "" {
		return seen, busy(r)
	}
	read, timeout := g.stacks(c.Snapshot).Observe, c.readTimeout()
	switch r.Kind() {
	case record.Object:
		read = g.engine.Inspect
	case record.Stack:
		timeout = ownerTimeout
	}
	err = g.observe(ctx, c, timeout, func(ctx context.Context) (err error) {
		if seen, err = read(ctx, t, r); err != nil || seen.Drift == nil {
			return err
		}
		stale, err := staleRefs(ctx, g.journal.Reader, c.Catalog, r)
		if err != nil {
			return err
		}
		if stale != nil {
			seen.Drift = append(seen.Drift, stale...)
			seen.Judge(engine.Sum(seen.Undone, stale), nil)
		}
		seen.Record = withDrift(seen, journal.Now())
		return g.journal.Observe(ctx, r, seen.Record, c.Caller.Subject)
	})
	return seen, err
}

// withDrift is the record that has been read, with the drift that a write would act on. What only new
// rules or a new blueprint would change is no drift.
func withDrift(seen engine.Observation, now time.Time) *record.Record {
	sum := seen.Undone
	switch {
	case len(seen.Drift) == 0:
		sum = ""
	case seen.InSync == nil:
		sum = seen.Record.Drift // no more is known than before
	}
	r := seen.Record.Drifting(sum, now)
	r.ObservedAt = now
	return r
}

// driftSweeps has a sweep for each rule. It is named after the rule's text, so an edited rule starts anew.
func (g *Gateway) driftSweeps(s *Snapshot) (sweeps []sweep.Sweep) {
	for i, rule := range s.Config.Drift {
		sweeps = append(sweeps, sweep.Sweep{
			Name: "drift:" + engine.Sum(rule.Namespaces, rule.Types, rule.Every, rule.Repair)[:16], Interval: rule.Every,
			Run: func(ctx context.Context, pass *sweep.Pass) error {
				return (&driftPass{gateway: g, snapshot: s, rule: i, failures: map[string]int{}, timeouts: map[string]int{}}).run(ctx, pass)
			},
		})
	}
	return sweeps
}

// driftPlace is how far a pass has come. Its JSON form is a stored format.
type driftPlace struct {
	Started time.Time `json:"started,omitzero"` // zero between passes
	After   store.Key `json:"after"`
}

// driftPass checks each record for which one rule is the first that holds.
type driftPass struct {
	gateway  *Gateway
	snapshot *Snapshot
	rule     int

	mu                 sync.Mutex
	failures, timeouts map[string]int // by namespace
}

func (p *driftPass) run(ctx context.Context, pass *sweep.Pass) error {
	var place driftPlace
	if err := pass.Load(ctx, &place); err != nil {
		return err
	}
	if place.Started.IsZero() {
		place = driftPlace{Started: time.Now()}
	}
	rule := p.snapshot.Config.Drift[p.rule]
	namespaces, err := p.gateway.journal.Namespaces(ctx)
	if err != nil {
		return err
	}
	namespaces = slices.DeleteFunc(namespaces, func(name string) bool { return name < place.After.Namespace || !rule.Covers(name) })
	for len(namespaces) > 0 {
		if p.snapshot.InForce.Err() != nil { // the rules in force carry on from here
			pass.Next = 0
			return nil
		}
		var batch []*record.Record
		if batch, namespaces, err = p.nextBatch(ctx, namespaces, &place.After); err != nil {
			return err
		}
		if err := p.gateway.sweeper.Each(ctx, len(batch), driftParallel, func(i int) error { return p.check(ctx, batch[i]) }); err != nil {
			return err
		}
		if err := pass.Save(ctx, place); err != nil {
			return err
		}
	}
	pass.Next = max(time.Until(place.Started.Add(rule.Every)), 0)
	return pass.Save(ctx, driftPlace{})
}

// nextBatch moves a place on through some namespaces. It returns the records to check that it has passed,
// and the namespaces that it has yet to finish.
func (p *driftPass) nextBatch(ctx context.Context, namespaces []string, after *store.Key) (batch []*record.Record, rest []string, err error) {
	for len(batch) < driftBatch && len(namespaces) > 0 {
		if after.Namespace != namespaces[0] {
			*after = store.Key{Namespace: namespaces[0]}
		}
		limit := driftBatch - len(batch)
		records, err := p.gateway.journal.List(ctx, store.Filter{Namespace: namespaces[0], After: *after, Limit: limit})
		if err != nil {
			return nil, nil, err
		}
		for _, r := range records {
			*after = r.Key
			if p.selects(r) {
				batch = append(batch, r)
			}
		}
		if len(records) < limit {
			namespaces = namespaces[1:]
		}
	}
	return batch, namespaces, nil
}

// selects leaves out what has nothing to be compared with, and the stacks of fleets, which see to their own drift.
func (p *driftPass) selects(r *record.Record) bool {
	s := p.snapshot
	first := slices.IndexFunc(s.Config.Drift, func(rule config.Drift) bool { return rule.Holds(r.Namespace, s.as(r.Type)) })
	if first != p.rule || r.Lock != "" || r.Revision == 0 {
		return false
	}
	return r.Kind() != record.Stack || !r.Notes.Document.Tree.IsNull() && !s.isFleetStack(r.Namespace, r.Name)
}

// check fails only if the pass cannot go on.
func (p *driftPass) check(ctx context.Context, r *record.Record) error {
	g := p.gateway
	c := repairing.ownCall(p.snapshot, r.Namespace)
	var seen engine.Observation
	err := p.hung(r.Namespace)
	if err == nil {
		seen, err = g.refresh(ctx, c, r.TypeIn(c.Catalog), r)
	}
	if err == nil && seen.InSync == nil && len(seen.Drift) > 0 {
		err = errors.New(strings.Join(seen.Warnings, "; ")) // which say why it cannot be told whether the drift matters
	}
	result := "in_sync"
	switch {
	case ctx.Err() != nil || g.journal.Stopped():
		return errStopping()
	case problem.Is(err, problem.Busy):
		return nil // its write reads it
	case err != nil:
		result = "failed"
		if p.fail(r.Namespace, err) == 1 {
			g.log.WarnContext(ctx, "cannot check for drift; this is the pass's first such record in its namespace",
				"namespace", r.Namespace, "type", c.as(r.Type), "name", r.Name, "error", err)
		}
	case seen.Record.Drift != "":
		result = "drifted"
	}
	g.driftChecks.Add(ctx, 1, metric.WithAttributes(attribute.String("result", result)))
	if result != "drifted" || !c.Config.Drift[p.rule].Repair || c.InForce.Err() != nil {
		return nil
	}
	return g.repair(ctx, c, seen.Record)
}

// fail counts a check that has failed, and returns how many of its namespace's have.
func (p *driftPass) fail(namespace string, err error) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failures[namespace]++
	if problem.Is(err, problem.Timeout) || errors.Is(err, context.DeadlineExceeded) {
		p.timeouts[namespace]++
	}
	return p.failures[namespace]
}

// hung gives up on a namespace for the rest of the pass once its checks have all been waiting in vain, so
// that it does not hold up the others.
func (p *driftPass) hung(namespace string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timeouts[namespace] >= driftParallel {
		return errors.New("the namespace's backend does not answer")
	}
	return nil
}

// repair writes a record that has drifted again, as it is. A refusal is told once for each drift.
func (g *Gateway) repair(ctx context.Context, c Call, r *record.Record) error {
	answer, refusal := g.send(ctx, c, c.rewrite(r, Options{Errand: repairing, IfMatch: []string{view.ETag(r)}, Wait: repairWait}))
	if refusal == nil {
		return nil
	}
	last, err := g.lastOperation(ctx, r.Key)
	if err != nil || last != nil && last.Caller == c.Caller.Subject && last.CreatedAt.After(r.DriftedAt) {
		return err
	}
	return g.tellRefusal(ctx, c, "update", r, answer, refusal)
}
