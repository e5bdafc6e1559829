package gateway

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// quotas are those that bind the call's namespace.
func (c Call) quotas() []config.Quota {
	return slices.DeleteFunc(slices.Clone(c.Config.Quotas), func(q config.Quota) bool { return !q.Covers(c.Namespace) })
}

// counts reports whether a quota counts the records of a stored type.
func (c Call) counts(q config.Quota, stored string) bool {
	kind := record.KindOf(stored)
	if q.Types == nil {
		return kind == record.Object
	}
	return kind != record.Stack && q.Names(c.anyName(stored))
}

// anyName is the API's name for a stored type, even one that is hidden or no longer served.
func (c Call) anyName(stored string) string {
	if t := c.Catalog.Any(stored); t != nil {
		return t.As
	}
	return c.as(stored)
}

func (c Call) sum(q config.Quota, byType map[string]int) (sum int) {
	for stored, n := range byType {
		if c.counts(q, stored) {
			sum += n
		}
	}
	return sum
}

// room refuses a plan that would pass a quota. Otherwise it returns what the plan's operation must take,
// which is nil if no quota is concerned. The store weighs that again, and sends a write that has lost
// a race back to be planned, and so to be refused here.
func (g *Gateway) room(ctx context.Context, r request, p plan) (*store.Room, error) {
	c, quotas := r.Call, r.quotas()
	if len(quotas) == 0 {
		return nil, nil
	}
	growth := p.growth()
	frees := func(q config.Quota) bool { return c.sum(q, growth.Drops) > 0 }
	if r.Forget && slices.ContainsFunc(quotas, frees) && !c.Caller.MayAny(auth.Admin, c.Namespace) {
		return nil, problem.New(problem.Forbidden, "a quota counts this record, and its object would outlive it, so only an admin may forget it")
	}
	quotas = slices.DeleteFunc(quotas, func(q config.Quota) bool { return c.sum(q, growth.Adds) == 0 })
	if len(quotas) == 0 {
		return nil, nil
	}
	usage, err := g.journal.Usage(ctx, c.Namespace)
	if err != nil {
		return nil, err
	}
	room := &store.Room{Adds: growth.Adds, Replaces: growth.Replaces}
	for _, q := range quotas {
		// What the plan deletes makes room, but for no more than the quota again: a delete may never happen.
		more := c.sum(q, growth.Adds) - min(c.sum(q, growth.Drops), q.Max)
		if used := c.sum(q, usage); used+more > q.Max {
			return nil, c.exceeded(q, used, growth)
		}
		others := slices.DeleteFunc(slices.Sorted(maps.Keys(usage)), func(stored string) bool { return c.counts(q, stored) })
		room.Ceilings = append(room.Ceilings, store.Ceiling{Except: others, Max: q.Max - more})
	}
	return room, nil
}

func (c Call) exceeded(q config.Quota, used int, growth engine.Growth) error {
	what := "objects"
	if q.Types != nil {
		what = strings.Join(q.Types, ", ")
	}
	refusal := problem.New(problem.QuotaExceeded, "the namespace %s has a quota of %d for %s, of which %d are in use, and this would add %d",
		c.Namespace, q.Max, what, used, c.sum(q, growth.Adds))
	if drops := c.sum(q, growth.Drops); drops > 0 {
		refusal.Detail += " and drop " + strconv.Itoa(drops)
	}
	return refusal
}

// Usage counts what a namespace holds of each type that the caller may read, and shows its quotas.
func (g *Gateway) Usage(ctx context.Context, c Call) (*client.NamespaceUsage, error) {
	if err := c.needAny(); err != nil {
		return nil, err
	}
	usage, err := g.journal.Usage(ctx, c.Namespace)
	if err != nil {
		return nil, err
	}
	shown := &client.NamespaceUsage{Name: c.Namespace, Counts: map[string]int{}, Quotas: []client.Quota{}}
	for stored, n := range usage {
		verb := auth.Read
		if c.Catalog.Any(stored) != c.Catalog.Recorded(stored) {
			verb = auth.Admin // it is hidden, and so only of parts
		}
		if name := c.anyName(stored); stored != record.StackType && c.may(verb, name) == nil {
			shown.Counts[name] += n
		}
	}
	for _, q := range c.quotas() {
		shown.Quotas = append(shown.Quotas, client.Quota{Types: view.List(q.Types), Max: q.Max, Used: c.sum(q, usage)})
	}
	return shown, nil
}
