package stack

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/tofu"
)

// otherOrigin is that of an instance which differs from its module. It is no digest, so the instance is outdated.
const otherOrigin = "taken over"

// PlanTakeover plans to record the objects of a Terraform state as a new instance of a module. It changes none
// of them. A plan of the module against those records shows whether they fit, and gives the outputs.
func (s Stacks) PlanTakeover(ctx context.Context, d *engine.Desired, state []*Foreign) (*Plan, error) {
	r := Request{Key: d.Key, Permit: AllowAll, Look: true}
	variables, err := r.bindModule(d)
	if err != nil {
		return nil, err
	}
	p, err := s.plannerOf(r, nil)
	if err != nil {
		return nil, err
	}
	if err := p.importState(ctx, state); err != nil {
		return nil, err
	}
	var records []*record.Record
	for _, m := range p.plan.Members {
		records = append(records, m.Result)
	}
	r.Owner = p.plan.Owner
	look, err := s.plannerOf(r, records)
	if err != nil {
		return nil, err
	}
	if err := look.compare(ctx, look.expandModule); err != nil {
		return nil, err
	}
	pending, err := misfits(look.plan, d.Type.Pins())
	if err != nil {
		return nil, err
	}
	p.plan.opening = keepDeclared(look.plan, p.plan.opening)
	outputs, err := look.presentOutputs(ctx)
	if err != nil {
		return nil, err
	}
	plan := p.mended()
	plan.describe(d)
	plan.storeVariables(d, variables)
	plan.completes, plan.Goal.Labels, plan.Goal.State = true, d.Labels, storeTree(outputs)
	plan.Goal.ObservedAt, plan.Goal.Notes.Origin = journal.Now(), d.Type.Blueprint.Digest
	if pending != nil {
		plan.Goal.Notes.Origin = otherOrigin
		plan.Warnings = append(plan.Warnings, "its next write will "+problem.Some(pending))
	}
	return plan, nil
}

// misfits lists what the next write would do. Like an import, a takeover refuses an object that would be
// destroyed. Where rules pin inputs, it refuses any that would change, since the rules would not have made it.
func misfits(look *Plan, pinned bool) (pending []string, err error) {
	var faults []problem.Fault
	refuse := func(address, detail string) {
		faults = append(faults, problem.Fault{Pointer: "/spec", Detail: address + ": " + detail})
	}
	for _, m := range look.Members {
		switch action := m.Action(); {
		case m.Change.Replaces(), pinned && action == tofu.Update:
			refuse(m.Address, "with this spec the module would "+string(action)+" it, as it differs at "+problem.Some(m.Change.Changed()))
		case m.Change != nil && m.Change.Imports:
			pending = append(pending, "import "+m.Address)
		case m.Change != nil && action != tofu.None:
			pending = append(pending, string(action)+" "+m.Address)
		case m.Moved():
			pending = append(pending, "move "+m.Former+" to "+m.Address)
		}
	}
	for _, r := range look.Removals {
		refuse(r.Record.Address, "with this spec the module does not declare it")
	}
	if faults != nil {
		return nil, placedFaults(problem.Invalid, faults[:min(len(faults), maxFaults)])
	}
	return pending, nil
}

// presentOutputs evaluates the outputs against the objects as they are. It leaves out those that need another.
func (p *planner) presentOutputs(ctx context.Context) (*doc.Node, error) {
	outputs, err := p.plan.graph.NewPass(func(n *document.Node) cty.Value {
		m := p.byNode[n.Address]
		if n.Mode == document.Managed {
			return m.object(m.Record)
		}
		return m.value()
	}).In(p.driver.world(ctx, false)).Outputs()
	if err != nil {
		return nil, err
	}
	outputs.Fields = slices.DeleteFunc(outputs.Fields, func(f doc.Field) bool { return f.Value.HasUnknown() })
	return outputs, nil
}

// keepDeclared gives imported records what their declarations say of them, and adds those of the data sources.
func keepDeclared(look *Plan, imports []journal.Change) []journal.Change {
	imported := map[string]*record.Record{}
	for _, c := range imports {
		imported[c.After.UID] = c.After
	}
	for _, m := range look.Members {
		switch {
		case m.Record != nil:
			for _, r := range []*record.Record{m.Record, imported[m.Record.UID]} { // which differ if it moves
				r.Notes.PreventDestroy, r.Secret = m.Node.Lifecycle.PreventDestroy, record.Union(r.Secret, m.Result.Secret)
				r.Spec.Sensitive = record.Union(r.Spec.Sensitive, m.Result.Spec.Sensitive, m.Result.Secret)
				r.State.Sensitive = record.Union(r.State.Sensitive, m.Result.State.Sensitive, m.Result.Secret)
			}
		case m.Type.Data && m.Result != nil:
			imports = append(imports, journal.Change{After: m.Result})
		}
	}
	return imports
}
