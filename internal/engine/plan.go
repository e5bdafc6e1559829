package engine

import (
	"context"
	"maps"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// Plan reads the object and works out how to make it what is desired. Prior is nil if there is no
// record. It refuses whatever can be refused, and writes nothing.
func (e *Engine) Plan(ctx context.Context, prior *record.Record, d *Desired) (*Change, error) {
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
		return p.result(e.read(ctx, to, func(ctx context.Context, s *session) error {
			if err := p.observe(ctx, s); err != nil {
				return err
			}
			return p.plan(ctx, s)
		}))
	}
	// A move between regions: one process destroys, and another creates.
	to.known = false // a region in which the namespace has no secret strands no record
	err := e.read(ctx, from, func(ctx context.Context, s *session) (err error) {
		if err = p.observe(ctx, s); err == nil && p.object.Exists() {
			p.destroy, err = s.plan(ctx, p.object, cty.NilVal, false)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	observed, change := *p, *p.Change
	return p.result(e.read(ctx, to, func(ctx context.Context, s *session) error {
		*p, *p.Change = observed, change // less whatever an earlier try has imported
		return p.plan(ctx, s)
	}))
}

// PlanDelete reads the object and plans its end. With keep, the record stays behind as Missing.
func (e *Engine) PlanDelete(ctx context.Context, t *catalog.Type, prior *record.Record, keep bool) (*Change, error) {
	at, err := siteOf(t, prior)
	if err != nil {
		return nil, err
	}
	p := &planner{Change: &Change{Action: tofu.Delete, stored: prior, from: at, to: at}, desired: &Desired{}}
	p.unreferenced = prior.Parent == "" && !keep
	return p.result(e.read(ctx, at, func(ctx context.Context, s *session) (err error) {
		if err = p.observe(ctx, s); err != nil {
			return err
		}
		p.Before = p.object.Value
		if p.object.Exists() {
			p.destroy, err = s.plan(ctx, p.object, cty.NilVal, false)
		}
		p.Warnings = s.warnings
		if keep {
			p.Goal = p.Prior.Emptied(store.Missing)
		}
		return err
	}))
}

// PlanForget plans to drop a record and leave its object alone. It needs no provider.
func PlanForget(prior *record.Record) *Change {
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
	p.Imports, p.found = false, false
	p.object, p.make, p.destroy = tofu.Object{}, nil, nil
	if p.stored == nil || p.stored.Status != store.Unknown {
		p.Prior, p.object, err = s.refresh(ctx, p.stored)
		return err
	}
	p.Prior = p.stored
	if p.desired.ImportID != "" {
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
	p.Prior, err = s.seen(p.stored, p.object)
	return err
}

func outcomeUnknown(why string) *problem.Problem {
	return problem.New(problem.OutcomeUnknown, "an interrupted create may have made this object, and %s. "+
		"If it exists, PUT with its import_id adopts it; if not, DELETE with ?forget=true drops the record", why)
}

func (p *planner) plan(ctx context.Context, s *session) error {
	d, spec := p.desired, p.desired.Spec
	if spec != nil {
		s.secret = record.Union(s.secret, spec.Secret)
	}
	var err error
	if (d.ImportID != "" || d.State != nil) && !p.object.Exists() {
		if err := p.importObject(ctx, s); err != nil || d.Derive {
			return err
		}
	} else {
		var frozen catalog.Defaults
		if p.Prior != nil {
			frozen = p.Prior.Defaults
			p.noteIgnoredImport(ctx, s)
		}
		if p.resolved, err = p.resolve(s, frozen); err != nil {
			return err
		}
	}
	s.secret = record.Union(s.secret, p.resolved.Spec.Secret)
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

// resolve applies the rules to the desired spec. Where changes are to be ignored, the provider is
// asked for what the object has, while the record still says what the caller wrote.
func (p *planner) resolve(s *session, frozen catalog.Defaults) (*catalog.Resolved, error) {
	d, spec := p.desired, p.desired.Spec
	if p.Prior != nil {
		spec = d.Type.KeepingDefaults(spec, p.Prior.Secret)
	}
	if len(d.Ignore) == 0 || !p.object.Exists() || p.Prior.Tainted || d.Replace {
		return d.Type.Resolve(spec, frozen, s.env())
	}
	resolved, err := d.Type.Resolve(d.Type.Ignoring(spec, d.Ignore, p.object.Value), frozen, s.env())
	if err == nil {
		resolved.Spec = &catalog.Spec{Value: spec.Value, Secret: record.Union(resolved.Spec.Secret, p.Prior.Secret)}
	}
	return resolved, err
}

// ask has the provider validate and plan, and adds the gateway's own reasons for a replacement.
func (p *planner) ask(ctx context.Context, s *session) (*tofu.Plan, error) {
	t, config, exists := s.typ, p.resolved.Config, p.object.Exists()
	p.Causes, p.Remake = nil, exists && p.Prior.Tainted
	moves := exists && !p.Imports && p.from.region != p.to.region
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
	p.Causes = append(immutables, p.Causes...)
	if len(immutables) > 0 && plan.Action == tofu.Update {
		return s.plan(ctx, p.object, config, true)
	}
	return plan, nil
}

// setGoal works out the record that the change leads to.
func (p *planner) setGoal(s *session) (err error) {
	t, r := s.typ, p.resolved
	goal := p.describe(s, r)
	if kept := p.keptSecrets(goal); kept != nil {
		goal.Secret = record.Union(goal.Secret, kept)
	}
	if p.Action == tofu.None {
		goal.WriteOnly = p.Prior.WriteOnly
		if goal, err = s.seen(goal, p.object); err != nil {
			return err
		}
	} else {
		goal.State, goal.ObjectID = t.StoreState(p.After, goal.Secret), catalog.ID(p.After)
		if !p.object.Exists() || r.ImportID != p.foundAt(s) {
			p.vacant = r.ImportID
		}
	}
	if p.Action == tofu.None && !p.Imports && !p.found && sameRequest(goal, p.stored) {
		goal.Revision, goal.UpdatedAt, goal.Operation = p.stored.Revision, p.stored.UpdatedAt, p.stored.Operation
	}
	p.Goal, p.Warnings = goal, s.warnings
	return nil
}

// keptSecrets points at the sensitive values that the spec no longer sets, but that the provider
// may keep, as it does for a computed attribute.
func (p *planner) keptSecrets(goal *record.Record) (pointers []string) {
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
	if p.from.region != p.to.region && !p.Imports {
		return ""
	}
	if p.Prior.ImportID != "" && !p.Imports {
		return p.Prior.ImportID
	}
	return s.typ.ImportID(p.object.Value, s.env()) // the rule is newer than the record, or did not apply to its spec
}

// describe is the record for a resolved spec, less its object.
func (p *planner) describe(s *session, r *catalog.Resolved) *record.Record {
	t, d := s.typ, p.desired
	goal := record.New(store.NewID(""), d.Key, journal.Now())
	goal.Parent, goal.Address = d.Parent, d.Address
	goal.Revision, goal.Labels, goal.Edges = 1, d.Labels, d.Edges
	goal.Contents = record.Contents{
		Format: record.Format, Source: t.Provider.Binary.Source, As: t.As, Region: d.Region, Spec: t.StoreSpec(r.Spec), Secret: r.Spec.Secret,
		Defaults: r.Defaults, Refs: d.Refs, ImportID: r.ImportID, SerializeKey: r.SerializeKey,
		WriteOnly: t.HasWriteOnly(r.Config), LosesData: t.LosesData, Notes: d.Notes,
	}
	if p.stored != nil {
		goal.Revision = p.stored.Revision + 1
	}
	if p.Prior != nil {
		goal.UID, goal.CreatedAt = p.Prior.UID, p.Prior.CreatedAt
	}
	p.claim(s, r, goal)
	return goal
}

// sameRequest reports whether a caller would see no difference but in the state.
func sameRequest(a, b *record.Record) bool {
	return doc.Equal(a.Spec.Tree, b.Spec.Tree) && maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Refs, b.Refs)
}
