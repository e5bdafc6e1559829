package stack

import (
	"context"
	"fmt"
	"slices"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/tofu"
)

// check refuses what would fail halfway through the apply, or must not happen at all.
func (p *planner) check(ctx context.Context) error {
	spreadDeposing(p.plan.Members)
	if err := checkProtected(p.plan); err != nil {
		return err
	}
	p.plan.Hints = suggestMoves(p.plan)
	return p.checkClaims(ctx)
}

// spreadDeposing decides which replacements create first. What such a member depends on must do so
// too, or it would be destroyed while the member's old object still needs it.
func spreadDeposing(members []*Member) {
	needed := map[*Member]bool{}
	for _, m := range slices.Backward(members) {
		m.Deposes = m.Change.Replaces() && (needed[m] || m.Node.Lifecycle.CreateBeforeDestroy)
		for _, d := range m.dependencies {
			needed[d] = needed[d] || needed[m] || m.Deposes
		}
	}
}

// checkProtected goes by the record as well as the declaration, so that deleting the declaration
// does not lift prevent_destroy.
func checkProtected(p *Plan) error {
	var protected []string
	for _, m := range p.Members {
		if m.Change.Replaces() && (m.Node.Lifecycle.PreventDestroy || m.Record.Notes.PreventDestroy) {
			protected = append(protected, m.Address)
		}
	}
	for _, r := range p.Removals {
		if r.Change.Steps() > 0 && !r.Record.Tainted && (r.protected || r.Record.Notes.PreventDestroy) {
			protected = append(protected, r.Record.Address)
		}
	}
	if protected == nil {
		return nil
	}
	return problem.New(problem.DestroyNotAllowed, "prevent_destroy protects %s; to lift it, first apply it as false", problem.Some(protected))
}

// suggestMoves notices what looks like a rename.
func suggestMoves(p *Plan) (hints []string) {
	likeness := func(typeName string, spec catalog.Stored) string { return typeName + string(spec.Tree.AppendJSON(nil)) }
	leaving := map[string][]string{}
	for _, r := range p.Removals {
		if !r.Quiet() && !r.Record.Deposed && r.importFirst == nil && r.Record.Spec.Tree != nil {
			like := likeness(r.Record.Type, r.Record.Spec)
			leaving[like] = append(leaving[like], r.Record.Address)
		}
	}
	for _, m := range p.Members {
		if len(leaving) == 0 || m.Action() != tofu.Create || m.Record != nil {
			continue
		}
		like := likeness(m.Type.Name, m.Result.Spec)
		if old := leaving[like]; len(old) > 0 && old[0] != m.Address {
			hints = append(hints, fmt.Sprintf("%s has the type and spec of %s; add $from: %s to keep the object", m.Address, old[0], old[0]))
			leaving[like] = old[1:]
		}
	}
	return hints
}

// checkClaims refuses two members that want one name, and a name or an object that is taken and
// that this plan does not free.
func (p *planner) checkClaims(ctx context.Context) error {
	wanted, changing := map[string]*Member{}, map[string]bool{}
	for _, r := range p.plan.Removals {
		changing[r.Record.UID] = !r.Release
	}
	var claiming []*Member
	for _, m := range p.plan.Members {
		if m.Change == nil {
			continue
		}
		if m.Record != nil {
			changing[m.Record.UID] = true
		}
		for _, claim := range m.Result.Claims {
			if other := wanted[claim]; other != nil {
				return p.report.concerning(m, m.Change.Clash(claim, &other.Result.Row))
			}
			wanted[claim] = m
			if m.Deposes && slices.Contains(m.Record.Claims, claim) {
				return p.report.concerning(m, problem.New(problem.AlreadyExists,
					"create_before_destroy needs the new object to have another name than the old"))
			}
		}
		if m.Action() != tofu.None || m.Change.Imports || !slices.Equal(m.Result.Claims, m.Record.Claims) {
			claiming = append(claiming, m)
		}
	}
	// Whatever a changing member keeps is among the wanted claims, where a clash has shown.
	return forEach(ctx, claiming, func(m *Member) error {
		leaving := func(uid string) bool { return changing[uid] && uid != m.Result.UID }
		if err := p.driver.engine.Check(ctx, m.Change, leaving); err != nil {
			return p.report.concerning(m, err)
		}
		return nil
	})
}
