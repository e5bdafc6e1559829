package stack

import (
	"slices"
	"strings"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/tofu"
)

// fate is what the plan does to one record.
type fate struct {
	record *record.Record
	drop   *task // destroys its object
	make   *task // writes its member
}

// order gives a plan its tasks, ordered by the new references and by the recorded ones.
func order(p *Plan) error {
	fates := makeTasks(p)
	requireDependencies(p.Members)
	requireVacancies(p.Members, fates)
	cycle := arrange(p.tasks, preferences(p.Members, fates))
	if cycle == nil {
		return nil
	}
	var names []string
	for _, t := range cycle {
		names = append(names, t.name)
	}
	return problem.New(problem.Invalid, "%s each wait for a name or a value of the other; make the change in two applies",
		strings.Join(slices.Compact(names), " and "))
}

func makeTasks(p *Plan) []fate {
	add := func(t *task) *task {
		p.tasks = append(p.tasks, t)
		return t
	}
	var fates []fate
	for _, r := range p.Removals {
		r.task = add(&task{name: r.Record.Address, removal: r})
		fates = append(fates, fate{record: r.Record, drop: r.task})
	}
	for _, m := range p.Members {
		if m.Node.Absent {
			continue
		}
		m.make = add(&task{name: m.Address, member: m})
		if m.Action() == tofu.Replace {
			m.drop = add(&task{name: m.Address, member: m})
			if m.Deposes {
				m.drop.after = append(m.drop.after, m.make)
			} else {
				m.make.after = append(m.make.after, m.drop)
			}
		}
		if m.Record != nil {
			fates = append(fates, fate{record: m.Record, drop: m.drop, make: m.make})
		}
	}
	return fates
}

// requireDependencies makes a member wait for all that it reads.
func requireDependencies(members []*Member) {
	for _, m := range members {
		for _, dependency := range m.dependencies {
			if m.make != nil {
				m.make.after = append(m.make.after, dependency.make)
			}
		}
	}
}

// requireVacancies makes a member wait until its address and its names are free. An object that was
// replaced earlier goes only once its successor stands.
func requireVacancies(members []*Member, fates []fate) {
	makes, frees := map[string]*task{}, map[string]*task{}
	for _, m := range members {
		makes[m.Address] = m.make
	}
	for _, f := range fates {
		// A record keeps its claims until it ends, or until its member is written.
		last := f.make
		if f.make == nil || f.drop != nil && slices.Contains(f.drop.after, f.make) {
			last = f.drop
		}
		for _, claim := range f.record.Claims {
			frees[claim] = last
		}
		switch successor := makes[f.record.Address]; {
		case f.make != nil || successor == nil:
		case f.record.Deposed:
			f.drop.after = append(f.drop.after, successor)
		default:
			successor.after = append(successor.after, f.drop)
		}
	}
	for _, m := range members {
		if m.Change == nil {
			continue
		}
		for _, claim := range m.Result.Claims {
			if first := frees[claim]; first != nil && first != m.make {
				m.make.after = append(m.make.after, first)
			}
		}
	}
}

// preferences are the orders that the recorded references call for, the most important first. They
// can conflict: a member that moves to its dependency's replacement cannot let go of the old one first.
func preferences(members []*Member, fates []fate) []preference {
	drops := map[string]*task{}
	for _, f := range fates {
		drops[f.record.UID] = f.drop
	}
	var deleted, updated, late []preference
	for _, dependent := range fates {
		for _, uid := range dependent.record.Edges {
			switch dependency := drops[uid]; {
			case dependency == nil:
			case dependent.drop != nil:
				deleted = append(deleted, preference{first: dependent.drop, then: dependency})
			default:
				updated = append(updated, preference{first: dependent.make, then: dependency})
			}
		}
	}
	// An object is not destroyed until its replacement can be made.
	for _, m := range members {
		for _, dependency := range m.dependencies {
			if m.drop != nil {
				late = append(late, preference{first: dependency.make, then: m.drop})
			}
		}
	}
	return slices.Concat(deleted, updated, late)
}
