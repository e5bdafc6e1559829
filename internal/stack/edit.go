package stack

import (
	"context"
	"slices"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/internal/view"
)

// newEdit starts a plan that changes records and applies no document.
func (s *Stacks) newEdit(ctx context.Context, r Request) (*Plan, error) {
	p, err := s.newPlan(ctx, r)
	if err == nil {
		p.Goal, p.edit, p.edits = copyOf(p.owner), true, true
	}
	return p, err
}

// move is a record that is given another address by hand.
type move struct {
	typ    *catalog.Type
	from   string
	record *engine.Resource
}

func invalid(pointer, detail string) error {
	return problem.Of(problem.Invalid, problem.Fault{Pointer: pointer, Detail: detail})
}

// PlanMove plans to give a record another address, or all the records of a group. It does not look
// at the document: a record that is moved to where nothing is declared goes with the next apply.
func (s *Stacks) PlanMove(ctx context.Context, r Request, from, to document.Address) (*Plan, error) {
	p, err := s.newEdit(ctx, r)
	if err != nil {
		return nil, err
	}
	if to.Within(from) || from.Within(to) {
		return nil, invalid("/to", "must not be "+from.String()+" itself, or inside or around it")
	}
	taken := newAddresses(p.live, "")
	for _, record := range p.records {
		old, _ := document.ParseAddress(record.Address) // newPlan has checked it
		address, ok := old.Rebase(from, to)
		if !ok || p.live[old] != record {
			continue
		}
		if err := taken.claim(address, "/to"); err != nil {
			return nil, err
		}
		t := s.TypeOf(record)
		if err := r.Permit.check(auth.Write, view.TypeName(t, record)); err != nil {
			return nil, err
		}
		moved := copyOf(record)
		moved.Address, moved.Deposed = address.String(), false
		p.opening = append(p.opening, engine.Transition(record, moved))
		p.moves = append(p.moves, move{typ: t, from: record.Address, record: moved})
	}
	if p.opening == nil {
		return nil, problem.Of(problem.NotFound, problem.Fault{Pointer: "/from", Detail: "there is no record at or below " + from.String()})
	}
	return p, nil
}

// PlanForget plans to drop the records at an address, and to leave their objects alone.
func (s *Stacks) PlanForget(ctx context.Context, r Request, address document.Address) (*Plan, error) {
	p, err := s.newEdit(ctx, r)
	if err != nil {
		return nil, err
	}
	// An object that the record there has replaced is a record of its own, and is forgotten next.
	record := p.live[address]
	if record == nil {
		return nil, problem.New(problem.NotFound, "there is no record at %s", address)
	}
	p.removals = []*removal{{record: record, typ: s.TypeOf(record), why: "it was asked to be forgotten", forget: true}}
	if err := p.planRemoval(ctx, p.removals[0]); err != nil {
		return nil, err
	}
	return p, p.order(ctx)
}

// Import says which object to adopt, and at which address.
type Import struct {
	Address          document.Address
	Type, Region, ID string
}

// PlanImport plans to adopt an object as it is. The address must be free, or have an Unknown record.
func (s *Stacks) PlanImport(ctx context.Context, r Request, i Import) (*Plan, error) {
	p, err := s.newEdit(ctx, r)
	if err != nil {
		return nil, err
	}
	for _, verb := range []auth.Verb{auth.Write, auth.Import} {
		if err := r.Permit.check(verb, i.Type); err != nil {
			return nil, err
		}
	}
	m := &member{
		node: &document.Node{Address: i.Address, Mode: document.Managed, Type: i.Type}, address: i.Address.String(), from: i.Address,
		typ: s.catalog.Resource(i.Type), written: document.Spec{Region: i.Region, ImportID: i.ID},
	}
	if m.typ == nil || m.typ.Blueprint != nil {
		return nil, invalid("/type", "is not a resource type that a stack can have")
	}
	m.name = p.newName(m)
	if record := p.live[i.Address]; record != nil && !record.HasObject() && record.Type == m.typ.Name && !record.Deposed && modeOf(record) == document.Managed {
		m.record, m.name = record, record.Name
		m.node.Lifecycle.PreventDestroy = Notes[MemberNotes](record).PreventDestroy
	} else if err := newAddresses(p.live, "").claim(i.Address, "/address"); err != nil {
		return nil, err
	}
	if err := m.checkRegion(m.written); err != nil {
		return nil, err
	}
	m.change, err = s.engine.Plan(ctx, m.record, &engine.Desired{
		Type: m.typ, Key: p.keyOf(m), Parent: p.owner.UID, Address: m.address, Region: m.region(), ImportID: i.ID, Derive: true,
	})
	if err == nil {
		err = s.engine.Check(ctx, m.change, nil)
	}
	if err != nil {
		return nil, err
	}
	m.result, p.declared, p.members = m.change.Goal, []*member{m}, []*member{m}
	p.warn(m.address, m.change.Warnings...)
	notes := Notes[OwnerNotes](p.owner)
	notes.Types = slices.Concat(notes.Types, p.types())
	p.Goal.Notes = encodeNotes(notes)
	return p, p.order(ctx)
}
