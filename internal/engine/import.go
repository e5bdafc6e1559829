package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/tofu"
)

// importKind is what names the object to import.
type importKind string

const (
	byID       importKind = "id"
	byIdentity importKind = "identity"
)

func importKindOf(d *Desired) importKind {
	if d.ImportIdentity != nil {
		return byIdentity
	}
	return byID
}

// key is the one in a write's body.
func (k importKind) key() string { return "import_" + string(k) }

// notImportable is the one answer for an object that is absent, unreadable or another tenant's.
// Any difference between them would tell a caller what other tenants have.
func (c *Change) notImportable() *problem.Problem {
	detail := "there is no " + c.to.typ.As + " with this " + string(c.importedBy)
	return problem.Of(problem.NotFound, problem.Fault{Pointer: "/" + c.importedBy.key(), Detail: detail})
}

// noteIgnoredImport warns of an id or an identity that does not lead to the object that the record has already.
func (p *planner) noteIgnoredImport(ctx context.Context, s *session) {
	name := p.desired.importName()
	if name == "" || p.Prior.KnownAs(name) {
		return
	}
	// A failure of this look tells the caller nothing, or it would tell what other tenants have.
	if named, _ := p.findNamed(ctx, s); !named.Exists() || p.Prior.ObjectID == "" || objectID(named) != p.Prior.ObjectID {
		s.note(p.importedBy.key() + " was ignored: the record holds an object already, which it does not know by this " + string(p.importedBy))
	}
}

// findNamed reads the object that has the desired id or identity.
func (p *planner) findNamed(ctx context.Context, s *session) (tofu.Object, error) {
	if p.importedBy == byIdentity {
		return s.findIdentity(ctx, p.desired.ImportIdentity)
	}
	return s.find(ctx, rules.Adopt, p.desired.ImportID)
}

// importObject finds the desired object, and makes it the prior one. If its spec is to be derived, that
// is the whole change.
func (p *planner) importObject(ctx context.Context, s *session) error {
	t, d := s.typ, p.desired
	object, err := p.fetch(ctx, s)
	if err != nil {
		return p.importFailure(err)
	}
	if !object.Exists() {
		return p.notImportable()
	}
	defaults := t.ImportedDefaults(object.Value)
	var refusal error
	if !d.Derive {
		// To report a refusal at once would show that the object exists, whoever's it is.
		p.resolved, refusal = t.Resolve(t.Ignoring(d.Spec, d.Ignore, object.Value), defaults, s.env())
	}
	if d.Derive || refusal != nil {
		if p.resolved, err = s.reach(object); err != nil {
			return p.notImportable().Because(err)
		}
	} else if len(p.resolved.Broken(object.Value)) > 0 {
		return p.notImportable()
	}
	if err := cmp.Or(p.checkHolders(ctx, s, object), refusal); err != nil {
		return err
	}

	p.Imports, p.ImportID, p.object = true, d.importName(), object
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

// reach applies the rules to the spec that describes an object. It fails if the object does not hold
// the value rules, and so is out of the namespace's reach.
func (s *session) reach(object tofu.Object) (*catalog.Resolved, error) {
	t := s.typ
	resolved, err := t.Resolve(t.Derive(object.Value, nil), t.ImportedDefaults(object.Value), s.env())
	if err == nil && len(resolved.Broken(object.Value)) > 0 {
		return nil, errors.New("the object does not hold a value rule")
	}
	return resolved, err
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
		return p.findNamed(ctx, s)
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
func (c *Change) importFailure(err error) error {
	p := problem.From(err)
	switch {
	case p.Code == problem.Invalid || p.Code == problem.ImportNotSupported:
		return problem.Of(p.Code, problem.Fault{Pointer: "/" + c.importedBy.key(), Detail: p.Detail}).Because(p.Unwrap())
	case passing(err):
		return err
	}
	return c.notImportable().Because(p.Unwrap())
}

// checkHolders refuses an object that another record holds.
func (p *planner) checkHolders(ctx context.Context, s *session, object tofu.Object) error {
	held, err := s.holders(ctx, p.stored, object, s.engine.pool.SharesCredentials)
	switch {
	case err != nil:
		return err
	case held.foreign:
		return p.notImportable()
	case held.ours != nil:
		return heldBy(s.typ, &held.ours.Row)
	}
	return nil
}
