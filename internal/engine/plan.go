package engine

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// Desired is what a resource should be.
type Desired struct {
	Type            *catalog.Type
	Key             store.Key
	Parent, Address string
	Region          string
	Labels          map[string]string
	// Spec may hold unknowns, though a change planned with them cannot be applied. It may be nil if
	// Derive is set and the record has no object.
	Spec *catalog.Spec
	// ImportID names an object to adopt if the record holds none. With Derive, its spec is then taken
	// from the object.
	ImportID string
	// State is another tool's record of an object, to adopt in place of one found by ImportID. It needs
	// Derive, and takes only Secret from Spec.
	State  *tofu.State
	Derive bool
	// Ignore lists attributes, by the API's names, that are set at create and then left as they are.
	Ignore  []rules.Path
	Replace bool // replace the object even if nothing asks for that

	Refs    map[string]string
	Edges   []string
	Targets []*store.Record // must be unchanged when the intent is committed
	Notes   json.RawMessage
}

// Change is a planned write. It holds write-only values, so it stays in memory.
type Change struct {
	Action        tofu.Action
	Causes        []catalog.Cause // of a replacement
	Remake        bool            // the object to be replaced is the remains of a failed create
	Adopts        bool
	Creates       bool      // the caller has never been told that this resource exists
	Before, After cty.Value // null where there is no object
	// Prior is the resource as it now is, and Goal as it would be. Either may be nil.
	Prior, Goal *Resource
	Warnings    []string
	// Touch stores when the object was seen, even if nothing else about the record changes.
	Touch bool

	stored        *Resource // as the store has it
	from, to      site
	destroy, make *tofu.Plan // the calls to make, in this order; either may be nil
	resolved      *catalog.Resolved
	places        map[string]catalog.Place // by claim
	vacant        string                   // an import id at which there must be no object yet
	targets       []*store.Record
	unreferenced  bool
}

// LosesData reports whether the change destroys an object that holds data. What the record says
// counts too, so that dropping the rule does not evade it.
func (c *Change) LosesData() bool {
	return c.destroy != nil && !c.Remake && (c.to.typ.LosesData || c.Prior.LosesData)
}

// Steps counts the provider calls that the change takes.
func (c *Change) Steps() int {
	return len(slices.DeleteFunc([]*tofu.Plan{c.destroy, c.make}, func(p *tofu.Plan) bool { return p == nil }))
}

// Plan reads the object and works out how to make it what is desired. Prior is nil if there is no
// record. It refuses whatever can be refused, and writes nothing.
func (e *Engine) Plan(ctx context.Context, prior *Resource, d *Desired) (*Change, error) {
	to := site{typ: d.Type, key: d.Key, region: d.Region, known: prior != nil}
	from := to
	if prior != nil {
		var err error
		if from, err = siteOf(d.Type, prior); err != nil {
			return nil, err
		}
	}
	p := &planner{Change: &Change{stored: prior, from: from, to: to, targets: d.Targets}, desired: d}
	p.Creates = prior == nil || prior.Status == store.Unknown && prior.Revision == 0
	if from == to {
		return p.result(e.reading(ctx, to, e.pool.Borrow, func(s *session) error {
			if err := p.observe(ctx, s); err != nil {
				return err
			}
			return p.plan(ctx, s)
		}))
	}
	// A move between regions: one process destroys, and another creates.
	to.known = false // a region in which the namespace has no secret strands no record
	err := e.reading(ctx, from, e.pool.Borrow, func(s *session) (err error) {
		if err = p.observe(ctx, s); err == nil && p.object.Exists() {
			p.destroy, err = s.plan(ctx, p.object, cty.NilVal, false)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	observed, change := *p, *p.Change
	return p.result(e.reading(ctx, to, e.pool.Borrow, func(s *session) error {
		*p, *p.Change = observed, change // less whatever an earlier try has adopted
		return p.plan(ctx, s)
	}))
}

// PlanDelete reads the object and plans its end. With keep, the record stays behind as Missing.
func (e *Engine) PlanDelete(ctx context.Context, t *catalog.Type, prior *Resource, keep bool) (*Change, error) {
	at, err := siteOf(t, prior)
	if err != nil {
		return nil, err
	}
	p := &planner{Change: &Change{Action: tofu.Delete, stored: prior, from: at, to: at}, desired: &Desired{}}
	p.unreferenced = prior.Parent == "" && !keep
	return p.result(e.reading(ctx, at, e.pool.Borrow, func(s *session) (err error) {
		if err = p.observe(ctx, s); err != nil {
			return err
		}
		if p.Before = p.object.Value; p.object.Exists() {
			p.destroy, err = s.plan(ctx, p.object, cty.NilVal, false)
		}
		if p.Warnings = s.warnings; keep {
			p.Goal = p.Prior.emptied(store.Missing)
		}
		return err
	}))
}

// PlanForget plans to drop a record and leave its object alone. It needs no provider.
func PlanForget(prior *Resource) *Change {
	return &Change{Action: tofu.Delete, Prior: prior, stored: prior, unreferenced: prior.Parent == ""}
}

// planner builds a Change.
type planner struct {
	*Change
	desired *Desired
	object  tofu.Object // as it now is
	found   bool        // it is the result of a create that had been Unknown
}

func (p *planner) result(err error) (*Change, error) {
	if err != nil {
		return nil, err
	}
	return p.Change, nil
}

// observe finds out what is there. It starts afresh, since a process may have died under an earlier try.
func (p *planner) observe(ctx context.Context, s *session) (err error) {
	p.Adopts, p.found, p.object, p.make, p.destroy = false, false, tofu.Object{}, nil, nil
	if p.stored == nil || p.stored.Status != store.Unknown {
		p.Prior, p.object, err = s.refresh(ctx, p.stored)
		return err
	}
	if p.Prior = p.stored; p.desired.ImportID != "" {
		return nil
	}
	// Never repeat a create blindly: look for what the interrupted one may have made.
	if p.stored.Attempt.ImportID == "" {
		return outcomeUnknown("the gateway has no way to look for it")
	}
	s.secret = p.stored.Secret
	if p.object, p.found, err = s.recognize(ctx, p.stored.Attempt); err != nil || !p.object.Exists() {
		return err
	}
	if !p.found {
		return outcomeUnknown("the object that is there is not the one that was planned")
	}
	p.Prior, err = p.stored.with(s.typ, p.object)
	return err
}

func outcomeUnknown(why string) *problem.Problem {
	return problem.New(problem.OutcomeUnknown, "an interrupted create may have made this object, and %s. "+
		"If it exists, PUT with its import_id adopts it; if not, DELETE with ?forget=true drops the record", why)
}

func (p *planner) plan(ctx context.Context, s *session) error {
	d, spec := p.desired, p.desired.Spec
	if spec != nil {
		s.secret = union(s.secret, spec.Secret)
	}
	var err error
	if (d.ImportID != "" || d.State != nil) && !p.object.Exists() {
		if err := p.adopt(ctx, s); err != nil || d.Derive {
			return err
		}
	} else {
		var frozen catalog.Defaults
		if p.Prior != nil {
			frozen = p.Prior.Defaults
		}
		if p.resolved, err = p.resolve(s, frozen); err != nil {
			return err
		}
	}
	s.secret = union(s.secret, p.resolved.Spec.Secret)
	plan, err := p.ask(ctx, s)
	if err != nil {
		return err
	}
	p.Action, p.Before, p.After = plan.Action, plan.Before, plan.After
	if plan.Action != tofu.None {
		p.make = plan
	} else if d.Type.HasWriteOnly(p.resolved.Config) {
		s.note("nothing else changed, so the write-only values were not sent to the provider")
	}
	if plan.Action == tofu.Replace && p.destroy == nil {
		if p.destroy, err = s.plan(ctx, p.object, cty.NilVal, false); err != nil {
			return err
		}
	}
	return p.setGoal(s)
}

// ask has the provider validate and plan, and adds the gateway's own reasons for a replacement.
func (p *planner) ask(ctx context.Context, s *session) (*tofu.Plan, error) {
	t, config, exists := s.typ, p.resolved.Config, p.object.Exists()
	p.Causes, p.Remake = nil, exists && p.Prior.Tainted
	moves := exists && !p.Adopts && p.from.region != p.to.region
	replace := exists && (p.Remake || moves || p.desired.Replace)

	if err := s.validate(ctx, config); err != nil {
		// What a GET showed lacks the write-only values, which the provider may insist on. They are
		// not needed if nothing changes.
		if exists && !replace && p.Prior.WriteOnly && doc.Equal(t.StoreSpec(p.resolved.Spec).Tree, p.Prior.Spec.Tree) {
			if plan, planErr := s.plan(ctx, p.object, config, false); planErr == nil && plan.Action == tofu.None {
				return plan, nil
			}
		}
		return nil, err
	}
	plan, err := s.plan(ctx, p.object, config, replace)
	if err != nil {
		return nil, err
	}
	if moves {
		p.Causes = append(p.Causes, catalog.Cause{Reason: "cannot be changed in place"})
	}
	for _, path := range plan.ReplacePaths {
		p.Causes = append(p.Causes, catalog.Cause{Path: path})
	}
	if replace || plan.Action != tofu.Update && plan.Action != tofu.Replace {
		return plan, nil
	}
	immutables := t.Immutables(plan.Before, plan.After, config)
	if p.Causes = append(immutables, p.Causes...); len(immutables) > 0 && plan.Action == tofu.Update {
		return s.plan(ctx, p.object, config, true)
	}
	return plan, nil
}

// setGoal works out the record that the change leads to.
func (p *planner) setGoal(s *session) (err error) {
	t, r := s.typ, p.resolved
	goal := p.describe(s, r)
	if kept := p.keptSecrets(goal); kept != nil {
		goal.Secret = union(goal.Secret, kept)
	}
	if p.Action == tofu.None {
		goal.WriteOnly = p.Prior.WriteOnly
		if goal, err = goal.with(t, p.object); err != nil {
			return err
		}
	} else {
		goal.State, goal.ObjectID = t.StoreState(p.After, goal.Secret), catalog.ID(p.After)
		if !p.object.Exists() || r.ImportID != p.foundAt(s) {
			p.vacant = r.ImportID
		}
	}
	if p.Action == tofu.None && !p.Adopts && !p.found && sameRequest(goal, p.stored) {
		goal.Revision, goal.UpdatedAt, goal.Operation = p.stored.Revision, p.stored.UpdatedAt, p.stored.Operation
	}
	p.Goal, p.Warnings = goal, s.warnings
	return nil
}

// keptSecrets points at the sensitive values that the spec no longer sets, but that the provider
// may keep, as it does for a computed attribute.
func (p *planner) keptSecrets(goal *Resource) (pointers []string) {
	if !p.object.Exists() || p.Action == tofu.Replace || len(p.Prior.Secret) == 0 {
		return nil
	}
	planned := p.desired.Type.StoreState(p.After, nil).Tree
	for _, pointer := range p.Prior.Secret {
		after := planned.At(pointer)
		if goal.Spec.Tree.At(pointer).IsNull() && !after.IsNull() && (after.Kind == doc.Unknown || doc.Equal(after, p.Prior.State.Tree.At(pointer))) {
			pointers = append(pointers, pointer)
		}
	}
	return pointers
}

// foundAt is the import id of the object that is there now.
func (p *planner) foundAt(s *session) string {
	if p.from.region != p.to.region && !p.Adopts {
		return ""
	}
	if p.Prior.ImportID != "" && !p.Adopts {
		return p.Prior.ImportID
	}
	return s.typ.ImportID(p.object.Value, s.env()) // the rule is newer than the record, or did not apply to its spec
}

// describe is the record for a resolved spec, less its object.
func (p *planner) describe(s *session, r *catalog.Resolved) *Resource {
	t, d, now := s.typ, p.desired, Now()
	goal := &Resource{
		Record: store.Record{
			Key: d.Key, Parent: d.Parent, Address: d.Address, Status: store.Ready,
			Details: store.Details{Revision: 1, Labels: d.Labels, Edges: d.Edges, CreatedAt: now, UpdatedAt: now},
		},
		Contents: Contents{
			Source: t.Provider.Binary.Source, As: t.As, Region: d.Region, Spec: t.StoreSpec(r.Spec), Secret: r.Spec.Secret,
			Defaults: r.Defaults, Refs: d.Refs, ImportID: r.ImportID, Turn: r.SerializeKey,
			WriteOnly: t.HasWriteOnly(r.Config), LosesData: t.LosesData, Notes: d.Notes,
		},
	}
	if p.stored != nil {
		goal.Revision = p.stored.Revision + 1
	}
	if p.Prior == nil {
		goal.UID = store.NewID("")
	} else {
		goal.UID, goal.CreatedAt = p.Prior.UID, p.Prior.CreatedAt
	}
	p.claim(s, r, goal)
	return goal
}

// sameRequest reports whether a caller would see no difference but in the state.
func sameRequest(a, b *Resource) bool {
	return doc.Equal(a.Spec.Tree, b.Spec.Tree) && maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Refs, b.Refs)
}
