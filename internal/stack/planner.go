package stack

import (
	"context"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/store"
)

// planner builds a Plan. It reads the store and the providers, and writes nothing.
type planner struct {
	plan    *Plan
	request Request
	catalog *catalog.Catalog
	driver  driver
	report  *report

	records   []*record.Record                    // every member, as the store has it
	live      map[document.Address]*record.Record // the record at each address, before any move
	named     map[store.Key]bool                  // the keys of the records
	byNode    members
	inherited int          // counts towards maxInherited
	cleared   map[use]bool // by checkReveal
}

// newPlanner loads an owner's members, all of which this release must be able to write.
func (s Stacks) newPlanner(ctx context.Context, r Request) (*planner, error) {
	p, err := s.load(ctx, r)
	if err != nil {
		return nil, err
	}
	for _, member := range p.records {
		if err := member.Writable(); err != nil {
			return nil, p.report.about(member.Address, err)
		}
	}
	return p, nil
}

// load is newPlanner for what only reads members, or drops them.
func (s Stacks) load(ctx context.Context, r Request) (*planner, error) {
	records, err := s.Journal.Members(ctx, r.Owner)
	if err != nil {
		return nil, err
	}
	return s.plannerOf(r, records)
}

func (s Stacks) plannerOf(r Request, records []*record.Record) (*planner, error) {
	plan := &Plan{Owner: r.Owner, New: r.Owner == nil, request: r}
	if plan.New {
		plan.Owner = record.New(store.NewID(""), r.Key, journal.Now())
	}
	d := s.newDriver(plan)
	p := &planner{
		plan: plan, request: r, catalog: s.Catalog, driver: d, report: d.report, records: records,
		live: map[document.Address]*record.Record{}, named: map[store.Key]bool{}, byNode: members{}, cleared: map[use]bool{},
	}
	for _, member := range records {
		address, err := document.ParseAddress(member.Address)
		if err != nil {
			return nil, err
		}
		if member.Lock != "" {
			return nil, problem.New(problem.Busy, "the operation %s is writing %s", member.Lock, member.Address)
		}
		p.named[member.Key] = true
		// If a replacement got no further than setting the old object aside, that is still the member.
		if there := p.live[address]; there == nil || there.Deposed {
			p.live[address] = member
		}
	}
	return p, nil
}

// Plan works out how to make an owner what its document says. It refuses whatever can be refused.
func (s Stacks) Plan(ctx context.Context, r Request) (*Plan, error) {
	p, err := s.newPlanner(ctx, r)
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
	expand := func(env document.Env) (*document.Graph, error) {
		env.Namespace, env.Labels, env.Name, env.Inputs = r.Key.Namespace, r.Labels, r.Key.Name, inputs
		return r.Document.Expand(env)
	}
	pass, err := p.planAll(ctx, expand)
	if err != nil {
		return nil, err
	}
	p.storeDocument(pass, inputs, values)
	return p.finish(), nil
}

// expander is a front end: it builds the graph of a document or of a module.
type expander func(document.Env) (*document.Graph, error)

// planAll plans all but what the owner keeps of its request. It returns the pass that gave the outputs.
func (p *planner) planAll(ctx context.Context, expand expander) (*document.Pass, error) {
	if err := p.compare(ctx, expand); err != nil {
		return nil, err
	}
	if err := p.report.orFaults(p.check(ctx)); err != nil {
		return nil, err
	}
	if err := order(p.plan); err != nil {
		return nil, err
	}
	pass := p.newPass(ctx)
	outputs, err := pass.Outputs()
	if err != nil {
		return nil, err
	}
	goal := p.plan.Owner.Clone()
	goal.Status, goal.Labels, goal.State = store.Ready, p.request.Labels, storeTree(outputs)
	goal.Notes.Origin, goal.Notes.Types = p.request.Origin, p.types(nil)
	p.plan.Goal = goal
	return pass, nil
}

// compare finds what would become of each node and each record.
func (p *planner) compare(ctx context.Context, expand expander) error {
	if err := p.expand(ctx, expand); err != nil {
		return err
	}
	if err := p.declare(); err != nil {
		return err
	}
	if err := p.report.orFaults(p.planMembers(ctx)); err != nil {
		return err
	}
	return p.report.orFaults(p.planRemovals(ctx))
}

// finish completes the plan with what its runner has no way to find out.
func (p *planner) finish() *Plan {
	gone := map[string]bool{}
	for _, r := range p.plan.Removals {
		gone[r.Record.UID] = !r.Release
	}
	p.plan.remaining = p.types(gone)
	if p.plan.mends() { // the document that stands may read more than the records show
		p.plan.remaining = record.Union(p.plan.remaining, p.plan.Owner.Notes.Types)
	}
	if goal, owner := p.plan.Goal, p.plan.Owner; p.plan.graph != nil {
		p.plan.Edits = p.plan.New || owner.Status != store.Ready || goal.Region != owner.Region ||
			!doc.Equal(goal.Notes.Document.Tree, owner.Notes.Document.Tree) ||
			!doc.Equal(goal.Spec.Tree, owner.Spec.Tree) || !doc.Equal(goal.State.Tree, owner.State.Tree)
	}
	p.plan.Warnings = p.report.allWarnings()
	return p.plan
}

// types lists the types of the declared members, and of the records whose uids are not left out.
func (p *planner) types(leftOut map[string]bool) []string {
	var names []string
	for _, m := range p.plan.declared {
		names = append(names, m.Type.As)
	}
	for _, r := range p.records {
		if !leftOut[r.UID] {
			names = append(names, r.TypeName(r.TypeIn(p.catalog)))
		}
	}
	return record.Union(names)
}

// expand builds the graph. A member that a $for_each reads is planned on the way.
func (p *planner) expand(ctx context.Context, expand expander) (err error) {
	p.plan.graph, err = expand(document.Env{
		World: p.driver.world(ctx, false),
		Resolve: func(n *document.Node, spec document.Spec) (cty.Value, error) {
			from := n.Address
			for _, former := range slices.Backward(n.Former()) {
				if p.live[n.Address] == nil && p.live[former] != nil {
					from = former
				}
			}
			m, err := p.newMember(n, from)
			if err := p.report.orFaults(err); err != nil {
				return cty.NilVal, err
			}
			if err := p.report.orFaults(p.planMember(ctx, m, spec, nil)); err != nil {
				return cty.NilVal, err
			}
			return p.permitted(m), nil
		},
	})
	return err
}

func (p *planner) newPass(ctx context.Context) *document.Pass {
	return p.plan.graph.NewPass(p.byNode.value).In(p.driver.world(ctx, false))
}

// planMembers plans each member once those that it reads are planned.
func (p *planner) planMembers(ctx context.Context) error {
	pass := p.newPass(ctx)
	open := p.driver.newOpener(ctx, p.plan.graph, p.byNode, false)
	defer open.close()
	byAddress := map[document.Address]*task{}
	var tasks []*task
	for _, m := range p.plan.declared {
		t := &task{member: m}
		for _, address := range m.Node.DependsOn {
			t.after = append(t.after, byAddress[address])
		}
		byAddress[m.Node.Address] = t
		tasks = append(tasks, t)
	}
	err := executeAll(ctx, tasks, func(t *task) error {
		m := t.member
		if !m.planned {
			spec, err := pass.Evaluate(m.Node)
			if err != nil {
				m.faulty = true
				return p.report.gather(nil, err)
			}
			if err := p.planMember(ctx, m, spec, open); err != nil {
				return err
			}
		}
		return p.report.gather(nil, pass.Verify(m.native().Postcondition))
	})
	switch {
	case err != nil:
		return err
	case p.report.orFaults(nil) != nil:
		_, err = pass.Outputs() // so that the answer has their faults too
		return p.report.gather(nil, err)
	case !p.request.Look:
		p.plan.Failing = open.failingChecks()
	}
	return nil
}

// planMember works out what to do about one member. A fault in it leaves its value unknown, so that
// the faults of the members that read it are found too. In what is written, ephemeral values are
// unknown. They stay so if open is nil.
func (p *planner) planMember(ctx context.Context, m *Member, written document.Spec, open *opener) error {
	m.planned, m.Written = true, written
	if m.faulty || m.Node.Absent { // planRemovals sees to an absent one
		return nil
	}
	var err error
	if m.spec, err = m.decode(written, m.Record); err != nil {
		m.faulty = true
		return p.report.gather(m, err)
	}
	switch {
	case m.ephemeral(): // it is opened when it is read
	case m.Type.Data && (!m.spec.Value.IsWhollyKnown() || p.byNode.waits(m)):
		m.Deferred = true // what it reads must be as the apply will leave it
	case m.fresh(p.request.refresh()) && !slices.Contains(p.request.Replace, m.Node.Address):
		m.skipped, m.Result = true, m.Record
	case m.Type.Data:
		m.Result, err = p.driver.read(ctx, m)
	default:
		if open != nil && m.ephemerals != nil && !p.request.Look {
			if err := m.evaluate(open, m.Record); err != nil {
				return p.report.gather(m, err)
			}
		}
		m.triggered = p.byNode.triggered(m)
		if m.Change, err = p.driver.planChange(ctx, m, m.Record); err == nil {
			m.Result = m.Change.Goal
			p.report.warn(m.Address, m.Change.Warnings...)
		}
	}
	return p.report.gather(m, err)
}

// storeDocument gives the owner what it keeps of a document and of its inputs.
func (p *planner) storeDocument(pass *document.Pass, inputs document.Inputs, values *doc.Node) {
	r, goal := p.request, p.plan.Goal
	secrets := traceSecrets(p.plan, pass)
	p.plan.WriteOnly = secrets.holdWriteOnly()
	p.plan.WriteOnlyInputs = slices.Contains(slices.Collect(maps.Values(secrets.inputs)), writeOnly)
	goal.Spec = secrets.storeInputs(r.Document, inputs, values, r.Texts)
	if !p.report.private {
		goal.Notes.Document = secrets.storeDocument(r.Document)
		return
	}
	// The spec is what the caller sent, with no nulls for the optional attributes left out.
	for i, input := range goal.Spec.Tree.Fields {
		goal.Spec.Tree.Fields[i].Value = values.Get(input.Key)
	}
}
