package stack

import (
	"context"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// Request asks for a stack to be as a document says.
type Request struct {
	Key    store.Key
	Owner  *engine.Resource // unlocked; nil if there is none yet
	Permit Permit

	Document *document.Document
	Values   *doc.Node         // the inputs; nil for the document's own `values`
	Texts    map[string]string // inputs from a query, which win
	Labels   map[string]string
	Replace  []document.Address // to be replaced even if nothing asks for that
	Origin   string             // as in OwnerNotes
	// KeepUnknown refuses to create again what an interrupted create may have made, even where a
	// look for it finds nothing.
	KeepUnknown bool
}

// Plan is a planned write to a stack. It holds write-only values, so it stays in memory, and it is
// applied once at most.
type Plan struct {
	// Goal is the owner as it would be, or nil if it would end.
	Goal *engine.Resource
	// Targets must be unchanged when the owner is locked.
	Targets []*store.Record

	*Stacks
	request   Request
	owner     *engine.Resource // as the store has it, or the first form of a new one
	graph     *document.Graph
	records   []*engine.Resource                    // every member, as the store has it
	live      map[document.Address]*engine.Resource // the record at each address, before any move
	opening   []store.Change                        // made together with the owner's lock
	named     map[store.Key]bool                    // the keys of the records
	declared  []*member                             // in the graph's order
	members   []*member                             // those of them that are not ephemeral
	inherited int                                   // counts towards maxInherited
	byNode    map[document.Address]*member
	removals  []*removal
	moves     []move
	tasks     []*task
	hints     []string
	cleared   map[use]bool // by checkReveal
	unkept    bool         // the request holds write-only values, which cannot be stored
	edit      bool         // it applies no document, so the last apply's status and summary stand
	edits     bool         // it changes the owner

	mu       sync.Mutex
	faults   []problem.Fault
	warnings []string
}

func (s *Stacks) newPlan(ctx context.Context, r Request) (*Plan, error) {
	p := &Plan{
		Stacks: s, request: r, owner: r.Owner,
		live: map[document.Address]*engine.Resource{}, named: map[store.Key]bool{}, byNode: map[document.Address]*member{},
	}
	if p.owner == nil {
		now := engine.Now()
		p.owner = &engine.Resource{Record: store.Record{
			UID: store.NewID(""), Key: r.Key, Status: store.Ready, Details: store.Details{CreatedAt: now, UpdatedAt: now},
		}}
	}
	var err error
	if p.records, err = s.Members(ctx, r.Owner); err != nil {
		return nil, err
	}
	for _, record := range p.records {
		address, err := document.ParseAddress(record.Address)
		if err != nil {
			return nil, err
		}
		if record.Lock != "" {
			return nil, problem.New(problem.Busy, "the operation %s is writing %s", record.Lock, record.Address)
		}
		p.named[record.Key] = true
		// If a replacement got no further than setting the old object aside, that is still the member.
		if there := p.live[address]; there == nil || there.Deposed {
			p.live[address] = record
		}
	}
	return p, nil
}

// Plan works out how to make a stack what its document says. It refuses whatever can be refused,
// and writes nothing.
func (s *Stacks) Plan(ctx context.Context, r Request) (*Plan, error) {
	p, err := s.newPlan(ctx, r)
	if err != nil {
		return nil, err
	}
	values, pointer := r.Values, "/spec"
	if values == nil {
		values, pointer = r.Document.Values, "/values"
	}
	inputs, err := r.Document.Bind(values, pointer, r.Texts)
	if err != nil {
		return nil, err
	}
	if err := p.expand(ctx, inputs); err != nil {
		return nil, err
	}
	if err := p.declare(); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{p.planMembers, p.planRemovals, p.check, p.order} {
		if err := step(ctx); err != nil {
			return nil, err
		}
		if len(p.faults) > 0 {
			return nil, p.invalid()
		}
	}
	return p, p.setGoal(inputs, values)
}

// expand builds the graph. A member that a $for_each reads is planned on the way.
func (p *Plan) expand(ctx context.Context, inputs document.Inputs) (err error) {
	r := p.request
	p.graph, err = r.Document.Expand(document.Env{
		Namespace: r.Key.Namespace, Labels: r.Labels, Name: r.Key.Name, Inputs: inputs,
		Resolve: func(n *document.Node, spec document.Spec) (cty.Value, error) {
			from := n.Address
			for _, former := range slices.Backward(n.Former()) {
				if p.live[n.Address] == nil && p.live[former] != nil {
					from = former
				}
			}
			m, err := p.member(n, from)
			if err == nil && len(p.faults) == 0 {
				err = p.planMember(ctx, m, spec, nil)
			}
			if err == nil && len(p.faults) > 0 {
				err = p.invalid()
			}
			if err != nil {
				return cty.NilVal, err
			}
			return p.permitted(m), nil
		},
	})
	return err
}

// declare gives each node its type and its record, which a $from may bring from another address.
func (p *Plan) declare() error {
	var records []document.Record
	for address, r := range p.live {
		records = append(records, document.Record{Address: address, Mode: modeOf(r), Type: view.TypeName(p.TypeOf(r), r)})
	}
	moves, err := p.graph.Moves(records)
	if err != nil {
		return err
	}
	sources := map[document.Address]document.Address{}
	for _, move := range moves {
		sources[move.To] = move.From
	}
	for _, n := range p.graph.Nodes {
		from, moved := sources[n.Address]
		if !moved {
			from = n.Address
		}
		m := p.byNode[n.Address]
		if m == nil {
			if m, err = p.member(n, from); err != nil {
				return err
			}
		} else if m.from != from {
			p.fault(m, "", "its $from is ambiguous, and a $for_each reads it; apply the move first")
		}
		if m.node, p.declared = n, append(p.declared, m); !m.ephemeral() {
			p.members = append(p.members, m)
		}
	}
	for _, address := range p.request.Replace {
		if m := p.byNode[address]; m == nil || m.node.Mode != document.Managed || m.node.Absent {
			p.faults = append(p.faults, problem.Fault{Detail: "replace names " + address.String() + ", where the document declares no resource"})
		}
	}
	return p.checkReveal(p.graph.Outputs(), false)
}

// planMembers plans each member once those that it reads are planned.
func (p *Plan) planMembers(ctx context.Context) error {
	pass, open := p.newPass(), p.newOpener(ctx, (*member).waits)
	defer open.close()
	tasks := map[document.Address]*task{}
	var all []*task
	for _, m := range p.declared {
		t := &task{name: m.address, run: func(ctx context.Context) error {
			if m.planned {
				return nil
			}
			spec, err := pass.Evaluate(m.node)
			if err != nil {
				m.faulty = true
				return p.gather(nil, err)
			}
			return p.planMember(ctx, m, spec, open)
		}}
		for _, address := range m.node.DependsOn {
			t.after = append(t.after, tasks[address])
		}
		tasks[m.node.Address], all = t, append(all, t)
	}
	if err := executeAll(ctx, all); err != nil || len(p.faults) == 0 {
		return err
	}
	_, err := pass.Outputs() // so that the answer has their faults too
	return p.gather(nil, err)
}

func (p *Plan) newPass() *document.Pass {
	return p.graph.NewPass(func(n *document.Node) cty.Value { return p.byNode[n.Address].value() })
}

// setGoal works out the owner that the plan leads to.
func (p *Plan) setGoal(inputs document.Inputs, values *doc.Node) error {
	r := p.request
	outputs, err := p.newPass().Outputs()
	if err != nil {
		return err
	}
	goal, notes := copyOf(p.owner), Notes[OwnerNotes](p.owner)
	secrets := p.traceSecrets()
	goal.Status, goal.Labels, goal.State = store.Ready, r.Labels, storeTree(outputs)
	goal.Spec = secrets.storeInputs(r.Document, inputs, values, r.Texts)
	notes.Origin, p.unkept = r.Origin, secrets.holdWriteOnly()
	if r.Key.Type == Type {
		notes.Document = secrets.storeDocument(r.Document)
	} else { // an instance's spec is what its caller sent, with no nulls for the optional attributes left out
		for i, input := range goal.Spec.Tree.Fields {
			goal.Spec.Tree.Fields[i].Value = values.Get(input.Key)
		}
	}
	notes.Types = p.types()
	goal.Notes, p.Goal = encodeNotes(notes), goal

	before := Notes[OwnerNotes](p.owner)
	p.edits = r.Owner == nil || p.owner.Status != store.Ready || !doc.Equal(notes.Document.Tree, before.Document.Tree) ||
		!doc.Equal(goal.Spec.Tree, p.owner.Spec.Tree) || !doc.Equal(goal.State.Tree, p.owner.State.Tree)
	return nil
}

// types lists the types of every member that the stack has or would have.
func (p *Plan) types() []string {
	var names []string
	for _, m := range p.declared {
		names = append(names, m.typ.As)
	}
	for _, record := range p.records {
		names = append(names, view.TypeName(p.TypeOf(record), record))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// typeFor finds a node's type, and checks that the caller may use it. It returns nil after a fault.
func (p *Plan) typeFor(m *member) (*catalog.Type, error) {
	n, permit := m.node, p.request.Permit
	verb, key, what, served, part, all := auth.Write, "/$type", "resource type", p.catalog.Resource, p.catalog.Part, p.catalog.Resources
	if n.Mode == document.Data {
		verb, key, what, served, part, all = auth.Read, "/$data", "data source", p.catalog.DataSource, p.catalog.DataPart, p.catalog.DataSources
	} else if m.ephemeral() {
		verb, key, what, served, part, all = auth.Read, "/$ephemeral", "ephemeral type", p.catalog.Ephemeral, p.catalog.EphemeralPart, p.catalog.Ephemerals
	}
	if err := permit.check(verb, n.Type); err != nil {
		return nil, p.concerning(m, problem.From(err))
	}
	t := served(n.Type)
	if permit == nil {
		t = part(n.Type)
	}
	switch {
	case t == nil && len(p.faults) >= maxFaults: // a suggestion costs a look at every type
		p.fault(m, key, "there is no "+what+" "+n.Type)
	case t == nil:
		var names []string
		for _, t := range all() {
			if permit.check(verb, t.As) == nil {
				names = append(names, t.As)
			}
		}
		p.fault(m, key, "there is no "+what+" "+n.Type+problem.Suggest(n.Type, names))
	case t.Blueprint != nil:
		p.fault(m, key, n.Type+" is a blueprint, which cannot be a member of a stack")
	default:
		return t, nil
	}
	return nil, nil
}
