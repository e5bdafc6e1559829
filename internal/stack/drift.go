package stack

import (
	"context"
	"slices"
	"sync"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// Observe reads the objects of an instance's members. Its drift points at those that are not as their
// last write left them. It records nothing, since only the holder of the owner's lock may.
func (s Stacks) Observe(ctx context.Context, t *catalog.Type, owner *record.Record) (engine.Observation, error) {
	all := engine.Observation{Record: owner, Drift: []string{}}
	if err := engine.Stranded(t, owner); err != nil {
		return all, err
	}
	p, err := s.load(ctx, Request{Key: owner.Key, Owner: owner})
	if err != nil {
		return all, err
	}
	var mu sync.Mutex
	err = forEach(ctx, p.records, func(member *record.Record) error {
		if member.Notes.Data || member.Deposed || member.Status == store.Dormant {
			return nil
		}
		seen, err := s.Engine.Observe(ctx, member.TypeIn(s.Catalog), member)
		if err != nil {
			return p.report.about(member.Address, err)
		}
		p.report.warn(member.Address, seen.Warnings...)
		mu.Lock()
		defer mu.Unlock()
		if len(seen.Drift) > 0 || seen.Record.Status != store.Ready {
			all.Drift = append(all.Drift, doc.Child("/parts", member.Address))
		}
		return nil
	})
	slices.Sort(all.Drift)
	all.Warnings = p.report.allWarnings()
	if err == nil {
		all.Judge(s.inSync(ctx, t, owner))
	}
	return all, err
}

// inSync plans an instance's own spec.
func (s Stacks) inSync(ctx context.Context, t *catalog.Type, owner *record.Record) (bool, error) {
	spec, err := t.Recall(owner.Spec)
	if err != nil {
		return false, err
	}
	p, err := s.planInstance(ctx, owner, &engine.Desired{Type: t, Key: owner.Key, Region: owner.Region, Labels: owner.Labels, Spec: spec}, true)
	return err == nil && !p.Changes(), err
}
