package stack

import (
	"context"
	"slices"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/store"
)

// planRemovals finds what is to go: absent members, and records that nothing declares.
func (p *planner) planRemovals(ctx context.Context) error {
	var removals []*Removal
	declared, unrecorded := map[string]bool{}, map[*Removal]*Member{}
	for _, m := range p.plan.Members {
		if m.Record != nil {
			declared[m.Record.UID] = true
		}
		if !m.Node.Absent {
			continue
		}
		r := &Removal{Record: m.Record, Type: m.Type, Why: "it is declared absent", protected: m.Node.Lifecycle.PreventDestroy}
		removals = append(removals, r)
		if m.Record == nil {
			unrecorded[r] = m
		}
	}
	for _, member := range p.records {
		if r := p.undeclared(member); r != nil && !declared[member.UID] {
			removals = append(removals, r)
		}
	}
	err := forEach(ctx, removals, func(r *Removal) error {
		if m := unrecorded[r]; m != nil {
			return p.report.gather(m, p.findAbsent(ctx, m, r))
		}
		return p.driver.planRemoval(ctx, r)
	})
	p.plan.Removals = slices.DeleteFunc(removals, func(r *Removal) bool { return r.Record == nil })
	return err
}

// undeclared says what becomes of a record that no member has. It is nil if nothing does.
func (p *planner) undeclared(member *record.Record) *Removal {
	address, _ := document.ParseAddress(member.Address) // load has checked it
	other := p.byNode[address]
	r := &Removal{Record: member, Type: member.TypeIn(p.catalog), Why: "the document no longer declares it"}
	r.wanted = other != nil && !other.Node.Absent
	switch {
	case r.Quiet():
		r.forget = true
	case p.live[address] != member:
		r.Why, r.replaced = "it was replaced", true
	case r.wanted && !other.ephemeral():
		r.Why = "the document declares another type at its address"
	case member.Status == store.Dormant:
		return nil
	case p.request.Module != nil:
		r.forget = p.request.Module.Forgets(member.Address)
	case p.request.Document.KeepUndeclared && member.Status == store.Unknown:
		return nil // it stays in sight until someone imports or forgets it
	case p.request.Document.KeepUndeclared:
		r.Release = true
	}
	return r
}

// findAbsent looks for the object of an absent member that has no record. That is an import, and
// takes the grant for one.
func (p *planner) findAbsent(ctx context.Context, m *Member, r *Removal) error {
	id, denied := m.Written.ImportID, p.request.Permit.check(auth.Import, m.Type.As)
	if id != "" && denied != nil {
		return denied
	}
	if err := m.checkRegion(m.Written); err != nil {
		return err
	}
	if id == "" && denied == nil && m.Type.HasImportRule() {
		spec, err := m.Type.DecodePartial(m.Written.Attributes)
		if err == nil {
			id, err = p.driver.engine.Locate(ctx, m.Type, m.key, m.region(), spec)
		}
		if err != nil {
			return err
		}
	}
	if id == "" {
		return nil
	}
	want := p.driver.desired(m)
	want.ImportID, want.Derive, want.Notes.Imported = id, true, true
	found, err := p.driver.engine.Plan(ctx, nil, want)
	if problem.Is(err, problem.NotFound) {
		return nil
	} else if err != nil {
		return err
	}
	r.importFirst, r.Record = found, found.Goal
	r.Change, err = p.driver.engine.PlanDelete(ctx, m.Type, found.Goal, false)
	return err
}

// removeAll makes a removal of every record. Of an owner that was never whole, what was imported stays.
func (p *planner) removeAll(forget bool) {
	for _, member := range p.records {
		r := &Removal{Record: member, Type: member.TypeIn(p.catalog), Why: "the whole stack is deleted"}
		r.forget = forget || r.Quiet() || neverWhole(p.plan.Owner) && member.Notes.Imported
		p.plan.Removals = append(p.plan.Removals, r)
	}
}

// PlanDestroy plans the end of an owner and of all its members, the dormant ones too. With forget,
// the objects stay. For an owner that was never whole, it finishes the rollback.
func (s Stacks) PlanDestroy(ctx context.Context, r Request, forget bool) (*Plan, error) {
	p, err := s.load(ctx, r)
	if err != nil {
		return nil, err
	}
	p.removeAll(forget)
	if err := forEach(ctx, p.plan.Removals, func(r *Removal) error { return p.driver.planRemoval(ctx, r) }); err != nil {
		return nil, err
	}
	if err := checkProtected(p.plan); err != nil && !neverWhole(r.Owner) {
		return nil, err
	}
	return p.finish(), order(p.plan)
}
