package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/tofu"
)

// Release is the action of a record that goes dormant.
const Release = "release"

// Plan shows a stack's plan.
func Plan(p *stack.Plan, reveal bool) *client.Plan {
	return &client.Plan{
		Summary: client.Summary(p.Summary()), Changes: Changes(p, reveal), Outputs: outputs(p, reveal),
		Hints: List(p.Hints), Warnings: List(p.Warnings), Edits: p.Edits,
	}
}

// AddEmptyPlan makes a resource or a stack, as it is shown, the answer to a dry run that touches no object.
func AddEmptyPlan(shown any, why string) {
	switch shown := shown.(type) {
	case *client.Stack:
		shown.Plan = &client.Plan{Changes: []*client.Change{}, Hints: []string{}, Warnings: []string{}, Edits: true}
	case *client.Resource:
		shown.Change = &client.Change{
			Address: shown.Name, Type: shown.Type, Action: "none", Why: why, Before: shown.State, After: shown.State,
			Unknown: []string{}, Redacted: []string{}, Changed: []string{}, ReplacePaths: []string{},
		}
		for _, pointer := range shown.Redacted {
			if inState, ok := strings.CutPrefix(pointer, "/state"); ok {
				shown.Change.Redacted = append(shown.Change.Redacted, inState)
			}
		}
	}
}

// Changes shows what a plan does to the members.
func Changes(p *stack.Plan, reveal bool) []*client.Change {
	changes := []*client.Change{}
	for _, m := range p.Members {
		if m.Changes() {
			changes = append(changes, memberChange(m, reveal))
		}
	}
	for _, m := range p.Moves {
		change := unchanged(m.Type, m.Record, "only its record moves", reveal)
		change.MovedFrom = &m.From
		changes = append(changes, change)
	}
	for _, r := range p.Removals {
		if !r.Quiet() {
			changes = append(changes, removal(r, reveal))
		}
	}
	return changes
}

func memberChange(m *stack.Member, reveal bool) *client.Change {
	var shown *client.Change
	switch {
	case m.Change != nil:
		shown = Change(m.Type, m.Change, reveal)
		if m.Record == nil && m.Action() == tofu.Create {
			shown.Why = "no record at this address"
		}
		if m.Deposes {
			shown.Why += "; the new object is made first"
		}
	case m.Deferred:
		shown = newChange(m.Address, m.Type.As, stack.Read)
		shown.Why = "it reads what the apply will change"
	default:
		shown = unchanged(m.Type, m.Result, "only its record moves", reveal)
	}
	if m.Moved() {
		shown.MovedFrom = Optional(m.Former)
	}
	for _, address := range m.Node.DependsOn {
		shown.DependsOn = append(shown.DependsOn, address.String())
	}
	slices.Sort(shown.DependsOn)
	return shown
}

// unchanged shows a record whose object is left as it is.
func unchanged(t *catalog.Type, r *record.Record, why string, reveal bool) *client.Change {
	v := catalog.View{Type: t, Reveal: reveal}
	shown := newChange(r.Address, r.TypeName(t), tofu.None)
	shown.Before = v.State(r.State).AppendJSON(nil)
	shown.After, shown.Why, shown.Redacted = shown.Before, why, inState(v.Redacted)
	return shown
}

func removal(r *stack.Removal, reveal bool) *client.Change {
	if r.Release {
		shown := unchanged(r.Type, r.Record, r.Why+", and its object is kept", reveal)
		shown.Action = Release
		return shown
	}
	shown := Change(r.Type, r.Change, reveal)
	shown.Why = r.Why
	if r.Change.Steps() == 0 {
		shown.Why += "; only its record is dropped"
	}
	return shown
}

// outputs shows how the outputs would change, or returns nil if they would not.
func outputs(p *stack.Plan, reveal bool) *client.Change {
	before, after := p.Owner.State, catalog.Stored{}
	if p.Goal != nil {
		after = p.Goal.State
	}
	v := catalog.View{Reveal: reveal}
	shown := newChange(p.Owner.Name, "stack", tofu.Update)
	was, will := before.Tree.Lookup(), after.Tree.Lookup()
	for _, output := range slices.Concat(fields(before), fields(after)) {
		if !doc.Equal(was(output.Key), will(output.Key)) {
			shown.Changed = append(shown.Changed, doc.Child("", output.Key))
		}
	}
	if len(shown.Changed) == 0 {
		return nil
	}
	if !before.Tree.IsNull() {
		shown.Before = v.State(before).AppendJSON(nil)
	}
	if !after.Tree.IsNull() {
		shown.After = v.State(after).AppendJSON(nil)
	}
	shown.Why, shown.Changed, shown.Redacted = "its outputs differ", record.Union(shown.Changed), inState(record.Union(v.Redacted))
	cmp.Or(after.Tree, doc.NewMap()).Rewrite("", func(n *doc.Node, pointer string) *doc.Node {
		if n.Kind == doc.Unknown {
			shown.Unknown = append(shown.Unknown, pointer)
		}
		if slices.Contains(shown.Redacted, pointer) {
			return n // the keys inside a sensitive value are sensitive too
		}
		return nil
	})
	return shown
}

func fields(s catalog.Stored) []doc.Field { return cmp.Or(s.Tree, doc.NewMap()).Fields }

// partActions says in a few words what a plan does to each part.
func partActions(p *stack.Plan) (actions []string) {
	for _, m := range p.Members {
		if m.Moved() && m.Changes() {
			actions = append(actions, "move "+m.Former+" to "+m.Address)
		}
		if m.Change != nil && m.Change.Imports {
			actions = append(actions, "import "+m.Address)
		}
		if m.Action() != tofu.None {
			actions = append(actions, string(m.Action())+" "+m.Address)
		}
	}
	for _, r := range p.Removals {
		switch {
		case r.Quiet():
		case r.Release:
			actions = append(actions, Release+" "+r.Record.Address)
		case r.Forgets():
			actions = append(actions, "forget "+r.Record.Address)
		default:
			actions = append(actions, "delete "+r.Record.Address)
		}
	}
	return actions
}

// InstanceChange shows the plan for a blueprint's instance as a change to one resource, whose state is
// its outputs. The type is nil where it is no longer served.
func InstanceChange(t *catalog.Type, typeName string, p *stack.Plan, reveal bool) *client.Change {
	harm := p.Harm()
	action := tofu.None
	switch {
	case p.Goal == nil:
		action = tofu.Delete
	case p.New:
		action = tofu.Create
	case harm.Destroyed != nil || harm.Immutable != nil:
		action = tofu.Replace
	case p.Updates():
		action = tofu.Update
	}
	shown := newChange(p.Owner.Name, typeName, action)
	shown.Why, shown.LosesData = cmp.Or(strings.Join(partActions(p), ", "), "no part changes"), harm.DataLost != nil
	v := catalog.View{Type: t, Reveal: reveal}
	if !p.New {
		shown.Before = v.State(p.Owner.State).AppendJSON(nil)
	}
	if p.Goal != nil {
		shown.After = v.State(p.Goal.State).AppendJSON(nil)
		was := p.Owner.State.Tree.Lookup()
		for _, output := range fields(p.Goal.State) {
			pointer := doc.Child("", output.Key)
			if output.Value.HasUnknown() {
				shown.Unknown = append(shown.Unknown, pointer)
			}
			if !p.New && !doc.Equal(output.Value, was(output.Key)) {
				shown.Changed = append(shown.Changed, pointer)
			}
		}
	}
	shown.Redacted = inState(record.Union(v.Redacted))
	return shown
}
