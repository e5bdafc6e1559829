package engine

import (
	"context"
	"maps"
	"sync"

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
	p := &planner{Change: &Change{stored: prior, from: from, to: to, targets: d.Targets, importedBy: importKindOf(d)}, desired: d}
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
			p.destroy, err = s.planDestroy(ctx, p.object)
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
			p.destroy, err = s.planDestroy(ctx, p.object)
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
	looks   bool        // nothing will be applied
	found   bool        // it is the result of a create that had been Unknown

	validated string // as in a record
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
	if p.desired.importName() != "" {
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
	d := p.desired
	if d.Spec != nil {
		s.secret = record.Union(s.secret, d.Spec.Secret)
	}
	if (d.importName() != "" || d.State != nil) && !p.object.Exists() {
		if err := p.importObject(ctx, s); err != nil || d.Derive {
			return err
		}
	} else if p.Prior != nil {
		p.noteIgnoredImport(ctx, s)
	}
	plan, err := p.ask(ctx, s)
	if err != nil {
		return err
	}
	if p.Imports && plan.Action == tofu.Replace {
		if !p.mayFitOnceKnown() {
			return p.Refusal("an import never replaces its object, so nothing was recorded. " + importRemedy(d))
		}
		// A change with unknown values is planned again before it is applied.
		plan.Action, p.Causes = tofu.Update, nil
		s.note("whether the object fits shows only in the apply, which refuses the import if it does not")
	}
	p.Action, p.Before, p.After = plan.Action, plan.Before, plan.After
	if plan.Action != tofu.None {
		if err := p.resolved.CheckNeeds(); err != nil {
			return err
		}
		p.make = plan
	} else if d.Type.HasWriteOnly(p.resolved.Config) {
		s.note("nothing else changed, so the write-only values were not sent to the provider")
	}
	if p.object.Exists() && !p.Imports && plan.Action != tofu.Replace {
		p.noteLingering(ctx, s)
	}
	if plan.Action == tofu.Replace && p.destroy == nil {
		if p.destroy, err = s.planDestroy(ctx, p.object); err != nil {
			return err
		}
	}
	return p.setGoal(s)
}

// noteLingering warns of each value that leaves the spec and stays on the object, as it does for an
// attribute that the provider may compute. One that a new object would have too is only the default.
func (p *planner) noteLingering(ctx context.Context, s *session) {
	t := s.typ
	planFresh := sync.OnceValue(func() *tofu.Plan {
		fresh, _, _ := s.loan.Process().Plan(ctx, tofu.PlanRequest{Type: t.Name, Config: p.resolved.Config}) // in doubt, it warns
		return fresh
	})
	for _, path := range t.Dropped(p.Prior.Spec, p.resolved.Config) {
		remedy, lingers := t.Lingers(p.After, path)
		if lingers && sameAt(path, p.After, p.Before) && (planFresh() == nil || !sameAt(path, planFresh().After, p.Before)) {
			s.note("/spec" + t.Locate(path).Pointer + ": has left the spec, but the object keeps its value; " + remedy)
		}
	}
}

// setGoal works out the record that the change leads to.
func (p *planner) setGoal(s *session) (err error) {
	t, r := s.typ, p.resolved
	goal := p.describe(s, r)
	if kept := p.keptSecrets(goal); kept != nil {
		goal.Secret = record.Union(goal.Secret, kept)
	}
	if p.Action == tofu.None {
		goal.WriteOnly, goal.Validated = p.Prior.WriteOnly, p.Prior.Validated
		if goal, err = s.seen(goal, p.object); err != nil {
			return err
		}
	} else {
		goal.Validated = p.validated
		goal.State, goal.ObjectID = t.StoreState(p.After, goal.Secret), catalog.ID(p.After)
		if !p.object.Exists() || r.ImportID != p.foundAt(s) {
			p.vacant = r.ImportID
		}
		if p.Action != tofu.Update && r.ImportID == "" && t.Unfindable(p.After, s.env()) {
			s.note("the gateway cannot check whether this " + t.As + " exists already, as its import_id rule does not apply " +
				"to this spec; some providers take over an object that does")
		}
	}
	if p.Action == tofu.None && !p.Imports && !p.found && sameRequest(t, goal, p.stored) {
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
func sameRequest(t *catalog.Type, a, b *record.Record) bool {
	return t.SameSpec(a.Spec, b.Spec) && maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Refs, b.Refs)
}
