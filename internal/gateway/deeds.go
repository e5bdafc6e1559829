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

// destroy reports whether some object is destroyed, or let go of.
func (all deeds) destroy() bool { return all.any(config.Replace, config.Delete, config.Forget) }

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

// ownerDeeds lists what a plan does to the members of a stack or an instance, and to that. To lose or to import
// a member is to do so to some of its owner.
func ownerDeeds(p *stack.Plan, forget bool) deeds {
	parts := memberDeeds(p)
	all, owner := slices.Clone(parts), cmp.Or(p.Goal, p.Owner)
	switch {
	case p.Goal == nil && forget:
		all.add(config.Forget, owner)
	case p.Goal == nil:
		all.add(config.Delete, owner)
	case p.Owner.Revision == 0 && !forget:
		all.add(config.Create, owner)
	case p.Harm().Immutable != nil:
		all.add(config.Replace, owner)
	case p.Updates():
		all.add(config.Update, owner)
	}
	for _, action := range []config.Action{config.Replace, config.Delete, config.Forget, config.Import} {
		if parts.any(action) {
			all.add(action, owner)
		}
	}
	if p.Goal != nil && p.Owner.Kind() == record.Instance && p.Harm().Destroyed != nil { // as its dry run calls that
		all.add(config.Replace, owner)
	}
	return all
}

// heldBy gives, for an action, the others whose rules hold for it too, since it would be a way round them. A
// replacement changes a resource and destroys its object. A forgotten object could be imported elsewhere, and
// deleted there.
var heldBy = map[config.Action][]config.Action{
	config.Replace: {config.Update, config.Delete},
	config.Forget:  {config.Delete},
}

// approvalsFor lists the rules that hold for some of these deeds.
func (c Call) approvalsFor(all deeds) (rules []config.Approval) {
	for _, rule := range c.Config.Approvals {
		if slices.ContainsFunc(all, func(d deed) bool {
			named := slices.ContainsFunc(rule.Actions, func(a config.Action) bool { return a == d.Action || slices.Contains(heldBy[d.Action], a) })
			return named && rule.Holds(c.Namespace, c.anyName(d.Type), d.Type, cmp.Or(d.As, d.Type))
		}) {
			rules = append(rules, rule)
		}
	}
	return rules
}
