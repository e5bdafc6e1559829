package stack

import (
	"context"
	"slices"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// driver asks the engine about one member at a time. The planner has one, and so has the runner, for
// what can be known only during the apply.
type driver struct {
	engine  *engine.Engine
	catalog *catalog.Catalog
	request Request
	owner   string // its uid
	report  *report
}

func (s Stacks) newDriver(p *Plan) driver {
	report := &report{private: policies[p.Owner.Kind()].private, document: p.request.Document, warnings: slices.Clone(p.Warnings)}
	return driver{engine: s.Engine, catalog: s.Catalog, request: p.request, owner: p.Owner.UID, report: report}
}

// desired is where a member's record belongs.
func (d driver) desired(m *Member) *engine.Desired {
	notes := record.Notes{OfModule: m.Node.Native != nil}
	return &engine.Desired{Type: m.Type, Key: m.key, Parent: d.owner, Address: m.Address, Region: m.region(), Notes: notes}
}

// planChange plans a managed member against a record.
func (d driver) planChange(ctx context.Context, m *Member, r *record.Record) (*engine.Change, error) {
	want, id := d.desired(m), m.Written.ImportID
	want.Spec, want.Ignore = m.spec, m.Node.Lifecycle.IgnoreChanges
	want.Replace = m.triggered || slices.Contains(d.request.Replace, m.Node.Address)
	switch {
	case r != nil && r.Status != store.Unknown:
		// A finished $import does nothing: if its object has gone since, another is made.
		if id != "" && r.ImportedAs != "" && !r.KnownAs(id) {
			d.report.warn(m.Address, "$import was ignored: the member was imported by another id")
		}
	case m.Written.ImportUnknown:
		return nil, invalid("/import_id", "must be known when the plan is made")
	case id != "":
		if err := d.request.Permit.check(auth.Import, m.Type.As); err != nil {
			return nil, err
		}
		want.ImportID = id
	}
	c, err := d.engine.Plan(ctx, r, want)
	if err == nil && d.request.KeepUnknown && c.Action == tofu.Create && r != nil && r.Status == store.Unknown {
		return nil, problem.New(problem.OutcomeUnknown, "its create was interrupted")
	}
	return c, err
}

// planRemoval gives a removal its change.
func (d driver) planRemoval(ctx context.Context, r *Removal) (err error) {
	if !r.Quiet() {
		err = d.request.Permit.check(auth.Write, r.Record.TypeName(r.Type))
	}
	switch {
	case err != nil || r.Release:
	case r.forget:
		r.Change = engine.PlanForget(r.Record)
	default:
		r.Change, err = d.engine.PlanDelete(ctx, r.Type, r.Record, false)
	}
	if err != nil {
		return d.report.about(r.Record.Address, err)
	}
	return nil
}

// read reads a data source, and returns the record for what it gave.
func (d driver) read(ctx context.Context, m *Member) (*record.Record, error) {
	reading, err := d.engine.ReadData(ctx, m.Type, m.key, m.region(), m.spec)
	if err != nil {
		return nil, err
	}
	d.report.warn(m.Address, reading.Warnings...)
	r := record.New(store.NewID(""), m.key, journal.Now())
	r.Parent, r.Address = d.owner, m.Address
	r.Revision, r.ObservedAt = 1, r.CreatedAt
	r.Contents = record.Contents{
		Format: record.Format, As: m.Type.As, Region: m.region(), Secret: m.spec.Secret, Notes: record.Notes{Data: true, OfModule: m.Node.Native != nil},
		Spec: m.Type.StoreSpec(m.spec), State: m.Type.StoreState(reading.State, reading.Secret),
	}
	m.reading, r.Source = reading.State, m.Type.Provider.Binary.Source
	if old := m.Record; old != nil {
		r.UID, r.CreatedAt, r.Revision = old.UID, old.CreatedAt, old.Revision+1
		if doc.Equal(r.Spec.Tree, old.Spec.Tree) && doc.Equal(r.State.Tree, old.State.Tree) {
			r.Revision, r.UpdatedAt, r.Operation = old.Revision, old.UpdatedAt, old.Operation
		}
	}
	return r, nil
}
