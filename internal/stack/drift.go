package stack

import (
	"context"
	"slices"
	"sync"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/store"
)

// Observe reads the objects of an owner's members. Its drift points at those that are not as their last
// write left them. It records nothing, since only the holder of the owner's lock may write members. The type
// is nil for a stack.
func (s Stacks) Observe(ctx context.Context, t *catalog.Type, owner *record.Record) (engine.Observation, error) {
	all := engine.Observation{Record: owner, Drift: []string{}}
	if err := engine.Stranded(t, owner); err != nil && owner.Kind() != record.Stack {
		return all, err
	}
	p, err := s.load(ctx, Request{Key: owner.Key, Owner: owner})
	if err != nil {
		return all, err
	}
	var mu sync.Mutex
	var gone []string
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
		if seen.Record.Status == store.Missing {
			gone = append(gone, member.Address)
		}
		return nil
	})
	slices.Sort(all.Drift)
	all.Warnings = p.report.allWarnings()
	if err != nil {
		return all, err
	}
	undone, err := s.undone(ctx, t, owner)
	if err != nil && gone != nil { // whatever a write would look like, it would make those again
		undone, err = engine.Sum(record.Union(gone)), nil
	}
	all.Judge(undone, err)
	return all, nil
}

// undone sums up what a write of an owner's own spec or document would undo, as in engine.Observation.
func (s Stacks) undone(ctx context.Context, t *catalog.Type, owner *record.Record) (string, error) {
	p, err := s.look(ctx, t, owner)
	if err != nil || !p.Changes() {
		return "", err
	}
	var parts []any
	for _, m := range p.Members {
		if m.Changes() {
			parts = append(parts, m.Address, m.Change.Undone())
		}
	}
	return engine.Sum(parts...), nil
}

// look plans an owner as it was last written.
func (s Stacks) look(ctx context.Context, t *catalog.Type, owner *record.Record) (*Plan, error) {
	if owner.Kind() == record.Stack {
		d, err := document.Parse(withoutWriteOnlyValues(AppliedDocument(owner)))
		if err != nil {
			return nil, err
		}
		return s.Plan(ctx, Request{Key: owner.Key, Owner: owner, Permit: AllowAll, Document: d, Labels: owner.Labels, Look: true})
	}
	spec, err := t.Recall(owner.Spec)
	if err != nil {
		return nil, err
	}
	return s.planInstance(ctx, owner, &engine.Desired{Type: t, Key: owner.Key, Region: owner.Region, Labels: owner.Labels, Spec: spec}, true)
}
