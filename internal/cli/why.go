package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// explanation is what `why` finds out about an address, which may be that of a group.
type explanation struct {
	Address string `json:"address"`
	// Changes is nil if no document was given. It has two entries where the type at an address changes.
	Changes    []*client.Change `json:"changes"`
	DependsOn  []string         `json:"depends_on"`
	Dependents []string         `json:"dependents"`

	survey *survey
}

// survey is a plan and a stack's records, by address.
type survey struct {
	plan    *client.Plan
	changes map[string][]*client.Change // a move is at both its addresses
	records map[string]*client.Member
	readers map[string][]string // what the plan declares to depend on each
}

func newSurvey(plan *client.Plan, members []*client.Member) *survey {
	v := &survey{plan: plan, changes: map[string][]*client.Change{}, records: map[string]*client.Member{}, readers: map[string][]string{}}
	for _, m := range slices.Backward(members) { // those that are deposed come last
		v.records[m.Address] = m
	}
	for _, c := range plan.Changes {
		v.changes[c.Address] = append(v.changes[c.Address], c)
		if c.MovedFrom != nil && *c.MovedFrom != c.Address {
			v.changes[*c.MovedFrom] = append(v.changes[*c.MovedFrom], c)
		}
		for _, address := range c.DependsOn {
			if declares(c) {
				v.readers[address] = append(v.readers[address], c.Address)
			}
		}
	}
	return v
}

// declares reports whether a change is of something that is in the document.
func declares(c *client.Change) bool { return c.Action != "delete" && c.Action != "release" }

func whyCommand() *cobra.Command {
	s := newSession("why STACK ADDRESS", "Say why an address or a group changes, and what it depends on", func(s *session, ctx context.Context, args []string) error {
		e, err := s.explain(ctx, args[0], args[1])
		if err != nil {
			return err
		}
		return s.show(e, func() { s.out.explanation(e) })
	}).inNamespace().declaring().revealing()
	s.Example = "  tofugate why -f web.yaml -n acme web api.config"
	return s.Command
}

func (s *session) explain(ctx context.Context, stack, text string) (*explanation, error) {
	address, err := document.ParseAddress(text)
	if err != nil {
		return nil, err
	}
	plan, planned := &client.Plan{}, s.source.file != "" || s.source.inputs != nil || s.source.replace != nil
	if planned {
		if plan, err = s.makePlan(ctx, stack, false); err != nil {
			return nil, err
		}
	}
	members, err := s.members(ctx, stack)
	if err != nil && !hasCode(err, "not_found") { // the plan may be of a new stack
		return nil, err
	}
	known := addressesOf(members)
	for _, c := range plan.Changes {
		known = append(known, c.Address)
	}
	var e *explanation
	switch named := namedBy(address, known); {
	case len(named) == 0:
		return nil, s.noRecord(ctx, stack, address)
	case named[0] == address.String():
		e = newSurvey(plan, members).explainOne(named[0])
	default:
		e = newSurvey(plan, members).explainGroup(address, named)
	}
	if !planned {
		e.Changes = nil
	}
	return e, nil
}

// explainGroup has the changes of all the addresses in a group, and the references that cross its edge.
func (v *survey) explainGroup(group document.Address, addresses []string) *explanation {
	e := &explanation{Address: group.String(), DependsOn: []string{}, Dependents: []string{}, survey: v}
	inside, changes := map[string]bool{}, map[*client.Change]bool{}
	for _, address := range addresses {
		one := v.explainOne(address)
		inside[address], inside[one.Address] = true, true // these differ if it is moved out
		for _, c := range one.Changes {
			changes[c] = true
		}
		e.DependsOn, e.Dependents = append(e.DependsOn, one.DependsOn...), append(e.Dependents, one.Dependents...)
	}
	outside := func(addresses []string) []string {
		slices.Sort(addresses)
		return slices.DeleteFunc(slices.Compact(addresses), func(address string) bool { return inside[address] })
	}
	e.DependsOn, e.Dependents = outside(e.DependsOn), outside(e.Dependents)
	e.Changes = slices.DeleteFunc(append([]*client.Change{}, v.plan.Changes...), func(c *client.Change) bool { return !changes[c] })
	return e
}

func (v *survey) explainOne(address string) *explanation {
	e := &explanation{Address: address, DependsOn: []string{}, Dependents: []string{}, survey: v}
	e.Changes = append([]*client.Change{}, v.changes[address]...)
	recorded := address
	if len(e.Changes) > 0 && e.Changes[0].MovedFrom != nil {
		e.Address, recorded = e.Changes[0].Address, *e.Changes[0].MovedFrom
	}
	if m := v.records[recorded]; m != nil {
		e.DependsOn, e.Dependents = m.DependsOn, slices.Clone(m.Dependents)
	}
	// For what the plan declares, the document's references replace the recorded ones.
	for _, c := range v.changes[e.Address] {
		if declares(c) && c.Address == e.Address {
			e.DependsOn = append([]string{}, c.DependsOn...)
		}
	}
	e.Dependents = slices.DeleteFunc(e.Dependents, func(other string) bool { return slices.ContainsFunc(v.changes[other], declares) })
	e.Dependents = append(e.Dependents, v.readers[e.Address]...)
	slices.Sort(e.Dependents)
	e.Dependents = slices.Compact(e.Dependents)
	return e
}

func (p *printer) explanation(e *explanation) {
	switch {
	case e.Changes == nil:
		p.line("%s, as last applied. To see why it would change, give its document with -f.", p.paint(bold, plain(e.Address)))
	case len(e.Changes) == 0:
		p.line("%s will not change.", p.paint(bold, plain(e.Address)))
	}
	for _, c := range e.Changes {
		p.line("%s: %s.\n", p.paint(bold, plain(headline(c))), plain(c.Why))
		p.change(c)
	}
	p.related("It depends on", e.DependsOn, e.survey)
	p.related("It is needed by", e.Dependents, e.survey)
}

func (p *printer) related(how string, addresses []string, v *survey) {
	if len(addresses) == 0 {
		p.line("\n%s nothing.", how)
		return
	}
	p.line("\n%s:", how)
	for _, address := range addresses {
		if changes := v.changes[address]; len(changes) > 0 {
			address = headline(changes[0]) + ": " + changes[0].Why
		}
		p.line("  %s", plain(address))
	}
}
