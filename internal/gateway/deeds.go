package gateway

import (
	"cmp"
	"slices"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/tofu"
)

// deed is one thing that a plan does to some resource, member or part of a type. Its JSON form is a stored format.
type deed struct {
	Action config.Action `json:"action"`
	Type   string        `json:"type"`         // as it is stored
	As     string        `json:"as,omitempty"` // as the API last called it
}

// deeds holds each deed once, in the order in which they were added.
type deeds []deed

func (all *deeds) add(action config.Action, r *record.Record) {
	if d := (deed{Action: action, Type: r.Type, As: r.As}); !slices.Contains(*all, d) {
		*all = append(*all, d)
	}
}

func (all deeds) any(actions ...config.Action) bool {
	return slices.ContainsFunc(all, func(d deed) bool { return slices.Contains(actions, d.Action) })
}

// addChange adds what a change, which may be nil, does to its object. Forget says that a delete leaves it alone.
func (all *deeds) addChange(c *engine.Change, forget bool) {
	if c == nil {
		return
	}
	r := cmp.Or(c.Goal, c.Prior)
	if c.Imports {
		all.add(config.Import, r)
	}
	switch {
	case forget:
		all.add(config.Forget, r)
	case c.Action != tofu.None:
		all.add(config.Action(c.Action), r)
	}
}

// objectDeeds counts a new revision as an update, though only the labels may change.
func objectDeeds(c *engine.Change, forget bool) (all deeds) {
	all.addChange(c, forget)
	if len(all) == 0 && c.Goal.Revision != c.Prior.Revision {
		all.add(config.Update, c.Goal)
	}
	return all
}

// memberDeeds lists what a plan does to an owner's members. To delete one and create another of its type
// counts as a replacement too, for with a move or a new address that is all it takes to make one.
func memberDeeds(p *stack.Plan) (all deeds) {
	for _, m := range p.Members {
		all.addChange(m.Change, false)
	}
	for _, r := range p.Removals {
		if r.Quiet() || r.Release {
			continue
		}
		if r.Imports() {
			all.add(config.Import, r.Record)
		}
		all.addChange(r.Change, r.Forgets())
		remade := slices.ContainsFunc(all, func(d deed) bool { return d.Action == config.Create && d.Type == r.Record.Type })
		if remade && !r.Forgets() {
			all.add(config.Replace, r.Record)
		}
	}
	return all
}

// instanceDeeds lists what a plan does to an instance's parts, and to the instance. To lose or to import a
// part is to do so to some of the instance.
func instanceDeeds(p *stack.Plan, forget bool) deeds {
	parts := memberDeeds(p)
	all, owner := slices.Clone(parts), cmp.Or(p.Goal, p.Owner)
	harm := p.Harm()
	switch {
	case p.Goal == nil && forget:
		all.add(config.Forget, owner)
	case p.Goal == nil:
		all.add(config.Delete, owner)
	case p.Owner.Revision == 0 && !forget:
		all.add(config.Create, owner)
	case harm.Destroyed != nil || harm.Immutable != nil:
		all.add(config.Replace, owner)
		all.add(config.Update, owner)
	case p.Updates():
		all.add(config.Update, owner)
	}
	for _, action := range []config.Action{config.Replace, config.Delete, config.Forget, config.Import} {
		if parts.any(action) {
			all.add(action, owner)
		}
	}
	return all
}

// approvalsFor lists the rules that hold for some of these deeds. One for deletes also holds for forgetting,
// since a forgotten object could be imported where no rule holds, and deleted there.
func (c Call) approvalsFor(all deeds) (rules []config.Approval) {
	for _, rule := range c.Config.Approvals {
		if slices.ContainsFunc(all, func(d deed) bool {
			named := slices.Contains(rule.Actions, d.Action) || d.Action == config.Forget && slices.Contains(rule.Actions, config.Delete)
			return named && rule.Holds(c.Namespace, c.anyName(d.Type), d.Type, cmp.Or(d.As, d.Type))
		}) {
			rules = append(rules, rule)
		}
	}
	return rules
}
