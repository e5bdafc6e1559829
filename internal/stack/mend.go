package stack

import (
	"context"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// mended completes a plan that changes records and applies no document.
func (p *planner) mended() *Plan {
	p.plan.Goal, p.plan.Edits = p.plan.Owner.Clone(), true
	if p.plan.Members != nil {
		p.plan.Goal.Notes.Types = record.Union(p.plan.Owner.Notes.Types, p.types(nil))
	}
	return p.finish()
}

// PlanMove plans to give a record another address, or all the records of a group. It does not look
// at the document: a record that is moved to where nothing is declared goes with the next apply.
func (s Stacks) PlanMove(ctx context.Context, r Request, from, to document.Address) (*Plan, error) {
	p, err := s.newPlanner(ctx, r)
	if err != nil {
		return nil, err
	}
	if to.Within(from) || from.Within(to) {
		return nil, invalid("/to", "must not be "+from.String()+" itself, or inside or around it")
	}
	taken := newAddresses(p.live, "")
	for _, member := range p.records {
		old, _ := document.ParseAddress(member.Address) // load has checked it
		address, ok := old.Rebase(from, to)
		if !ok || p.live[old] != member {
			continue
		}
		if err := taken.claim(address, "/to"); err != nil {
			return nil, err
		}
		t := member.TypeIn(s.Catalog)
		if err := r.Permit.check(auth.Write, member.TypeName(t)); err != nil {
			return nil, err
		}
		moved := member.MovedTo(address.String())
		p.plan.opening = append(p.plan.opening, journal.Change{Before: member, After: moved})
		p.plan.Moves = append(p.plan.Moves, Move{Type: t, From: member.Address, Record: moved})
	}
	if p.plan.Moves == nil {
		return nil, problem.Of(problem.NotFound, problem.Fault{Pointer: "/from", Detail: "there is no record at or below " + from.String()})
	}
	return p.mended(), nil
}

// PlanForget plans to drop the record at an address, and to leave its object alone.
func (s Stacks) PlanForget(ctx context.Context, r Request, address document.Address) (*Plan, error) {
	p, err := s.load(ctx, r)
	if err != nil {
		return nil, err
	}
	// An object that the record there has replaced is a record of its own, and is forgotten next.
	member := p.live[address]
	if member == nil {
		return nil, problem.New(problem.NotFound, "there is no record at %s", address)
	}
	removal := &Removal{Record: member, Type: member.TypeIn(s.Catalog), Why: "it was asked to be forgotten", forget: true}
	if err := p.driver.planRemoval(ctx, removal); err != nil {
		return nil, err
	}
	p.plan.Removals = []*Removal{removal}
	return p.mended(), order(p.plan)
}

// Import says which object to import, and at which address.
type Import struct {
	Address          document.Address
	Type, Region, ID string
}

// PlanImport plans to import an object as it is. The address must be free, or have an Unknown record.
func (s Stacks) PlanImport(ctx context.Context, r Request, i Import) (*Plan, error) {
	p, err := s.newPlanner(ctx, r)
	if err != nil {
		return nil, err
	}
	for _, verb := range []auth.Verb{auth.Write, auth.Import} {
		if err := r.Permit.check(verb, i.Type); err != nil {
			return nil, err
		}
	}
	m := &Member{
		Node: &document.Node{Address: i.Address, Mode: document.Managed, Type: i.Type}, Address: i.Address.String(), From: i.Address,
		Type: s.Catalog.Resource(i.Type), Written: document.Spec{Region: i.Region, ImportID: i.ID},
	}
	if !canBeMember(m.Type) {
		return nil, invalid("/type", "is not a resource type that a stack can have")
	}
	m.key = p.newKey(m)
	if there := p.live[i.Address]; there != nil && !there.HasObject() && there.Type == m.Type.Name && !there.Deposed && !there.Notes.Data {
		m.Record, m.key = there, there.Key
		m.Node.Lifecycle.PreventDestroy = there.Notes.PreventDestroy
	} else if err := newAddresses(p.live, "").claim(i.Address, "/address"); err != nil {
		return nil, err
	}
	if err := m.checkRegion(m.Written); err != nil {
		return nil, err
	}
	want := p.driver.desired(m)
	want.ImportID, want.Derive = i.ID, true
	if err := p.planImport(ctx, m, want); err != nil {
		return nil, err
	}
	p.add(m)
	return p.mended(), order(p.plan)
}

// planImport plans a member that is imported as it is, and makes sure that nothing is in its way.
func (p *planner) planImport(ctx context.Context, m *Member, want *engine.Desired) (err error) {
	if m.Change, err = p.driver.engine.Plan(ctx, m.Record, want); err != nil {
		return err
	}
	if err := p.driver.engine.Check(ctx, m.Change, nil); err != nil {
		return err
	}
	m.Result = m.Change.Goal
	p.report.warn(m.Address, m.Change.Warnings...)
	return nil
}
