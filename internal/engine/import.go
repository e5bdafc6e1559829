package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/tofu"
)

// notImportable is the one answer for an object that is absent, unreadable or another tenant's.
// Any difference between them would tell a caller what other tenants have.
func notImportable(t *catalog.Type) *problem.Problem {
	return problem.Of(problem.NotFound, problem.Fault{Pointer: "/import_id", Detail: "there is no " + t.As + " with this id"})
}

// noteIgnoredImport warns of an import id that does not lead to the object that the record has already.
func (p *planner) noteIgnoredImport(ctx context.Context, s *session) {
	id := p.desired.ImportID
	if id == "" || p.Prior.KnownAs(id) {
		return
	}
	// A failure of this look tells the caller nothing, or it would tell what other tenants have.
	if named, _ := s.find(ctx, rules.Adopt, id); !named.Exists() || p.Prior.ObjectID == "" || catalog.ID(named.Value) != p.Prior.ObjectID {
		s.note("import_id was ignored: the record holds an object already, which it does not know by this id")
	}
}

// importObject finds the desired object, and makes it the prior one. If its spec is to be derived, that
// is the whole change.
func (p *planner) importObject(ctx context.Context, s *session) error {
	t, d := s.typ, p.desired
	object, err := p.fetch(ctx, s)
	if err != nil {
		return importFailure(t, err)
	}
	if !object.Exists() {
		return notImportable(t)
	}
	defaults := t.ImportedDefaults(object.Value)
	spec := t.Derive(object.Value, nil)
	if !d.Derive {
		spec = t.Ignoring(d.Spec, d.Ignore, object.Value)
	}
	var refusal error
	if p.resolved, err = t.Resolve(spec, defaults, s.env()); err != nil && !d.Derive {
		// To say so at once would show that the object exists, whoever's it is.
		refusal = err
		p.resolved, err = t.Resolve(t.Derive(object.Value, nil), defaults, s.env())
	}
	if err != nil || len(p.resolved.Broken(object.Value)) > 0 {
		return notImportable(t).Because(err)
	}
	if err := cmp.Or(s.checkHolders(ctx, p.stored, catalog.ID(object.Value)), refusal); err != nil {
		return err
	}

	p.Imports, p.ImportID, p.object = true, d.ImportID, object
	p.Action, p.Before, p.After = tofu.None, object.Value, object.Value
	if d.Derive {
		if err := p.derive(ctx, s, defaults); err != nil {
			return err
		}
		if d.State != nil {
			p.resolved.Spec.Secret = record.Union(p.resolved.Spec.Secret, d.Spec.Secret)
		}
	}
	// Should the update that follows fail, the record says what the object is, not what was asked.
	imported := *p.resolved
	if !d.Derive {
		imported.Spec = t.Derive(object.Value, nil)
		imported.Spec.Secret = d.Spec.Secret
	}
	if p.Prior, err = s.seen(p.describe(s, &imported), object); err != nil || !d.Derive {
		return err
	}
	return p.setGoal(s)
}

// mayFitOnceKnown reports whether all that calls for a replacement is values that are not known yet.
func (p *planner) mayFitOnceKnown() bool {
	config := p.resolved.Config
	known := func(c catalog.Cause) bool {
		v, err := c.Path.Apply(config)
		return err == nil && v.IsWhollyKnown()
	}
	return !p.desired.Replace && !config.IsWhollyKnown() && !slices.ContainsFunc(p.Causes, known)
}

// importRemedy says what to do about an object that does not fit the spec that would import it.
func importRemedy(d *Desired) string {
	switch {
	case d.Replace:
		return "Import it first, and ask for the replacement in the next apply"
	case d.Parent == "":
		return "Send a spec that fits the object, or none"
	}
	return "Make the declaration fit the object, or list the difference under ignore_changes"
}

// fetch reads the object to import.
func (p *planner) fetch(ctx context.Context, s *session) (tofu.Object, error) {
	d := p.desired
	if d.State == nil {
		return s.find(ctx, rules.Adopt, d.ImportID)
	}
	if d.State.SchemaVersion > s.typ.Schema.Version {
		return tofu.Object{}, problem.New(problem.Invalid, "a newer version of the provider wrote it")
	}
	object, err := s.load(ctx, &record.RawState{State: *d.State, Build: "foreign"}) // so that it is upgraded
	if problem.Is(err, problem.NotServed) || err == nil && !object.Exists() {
		return object, problem.New(problem.Invalid, "the provider cannot read its attributes")
	} else if err != nil {
		return object, err
	}
	object, warnings, err := s.loan.Process().Read(ctx, s.typ.Name, object)
	if object, err = s.found(ctx, rules.Adopt, object, warnings, err); err != nil || !object.Exists() {
		return object, err
	}
	if ours, err := s.vouches(ctx, object); !ours {
		return tofu.Object{}, err
	}
	return object, nil
}

// importFailure keeps the failures that say nothing about the object.
func importFailure(t *catalog.Type, err error) error {
	p := problem.From(err)
	switch {
	case p.Code == problem.Invalid || p.Code == problem.ImportNotSupported:
		return problem.Of(p.Code, problem.Fault{Pointer: "/import_id", Detail: p.Detail}).Because(p.Unwrap())
	case passing(err):
		return err
	}
	return notImportable(t).Because(p.Unwrap())
}

// checkHolders refuses an object that another record holds than own, which may be nil.
func (s *session) checkHolders(ctx context.Context, own *record.Record, id string) error {
	if id == "" || s.typ.SharedIDs {
		return nil
	}
	holders, err := s.engine.journal.Holders(ctx, s.typ.Name, id)
	if err != nil {
		return err
	}
	var refusal error
	for _, holder := range holders {
		// A stranded record counts too: it may be served again, or by a newer replica even now.
		switch at := recordedSite(s.typ, holder); {
		case own != nil && holder.UID == own.UID:
		case holder.Namespace != s.key.Namespace:
			// Whatever its region: some objects, such as IAM roles, can be reached from all of them.
			if shared, err := s.engine.pool.SharesCredentials(ctx, s.tenant(), at.tenant()); err != nil {
				return err
			} else if shared {
				return notImportable(s.typ)
			}
		case at.region == s.region:
			refusal = heldBy(s.typ, &holder.Row)
		}
	}
	return refusal
}
