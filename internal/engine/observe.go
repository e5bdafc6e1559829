package engine

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// Observation is a record as it has just been read.
type Observation struct {
	Record *record.Record
	// Drift points at all that differs from what the last write left. It is nil if there was no
	// object to read.
	Drift []string
	// InSync says that a write of the same spec would do nothing. It is nil where that is not known.
	InSync *bool
	// Undone sums up what such a write would undo. It stays the same while that does.
	Undone   string
	Warnings []string
}

// Judge notes what a write would undo, which is "" if it would do nothing, or else why its plan could not be made.
func (o *Observation) Judge(undone string, err error) {
	if err != nil {
		o.Warnings = append(o.Warnings, "in_sync is not known, since a write cannot be planned: "+journal.Problem(err).Detail)
		return
	}
	o.InSync, o.Undone = new(undone == ""), undone
}

// Refresh reads an unlocked record's object, plans its spec against that, and records what it has read.
// That is no write: the revision stays, and so does the drift until a write ends it.
func (e *Engine) Refresh(ctx context.Context, t *catalog.Type, prior *record.Record) (Observation, error) {
	o, err := e.Inspect(ctx, t, prior)
	if err != nil || prior.Raw == nil {
		return o, err
	}
	return o, e.journal.Observe(ctx, prior, o.Record, "")
}

// Inspect is Refresh, but records nothing.
func (e *Engine) Inspect(ctx context.Context, t *catalog.Type, prior *record.Record) (Observation, error) {
	return e.observe(ctx, t, prior, true)
}

// Observe reads a member's object, and records nothing. Only its owner's plan tells if it is in sync.
func (e *Engine) Observe(ctx context.Context, t *catalog.Type, prior *record.Record) (Observation, error) {
	return e.observe(ctx, t, prior, false)
}

func (e *Engine) observe(ctx context.Context, t *catalog.Type, prior *record.Record, judge bool) (Observation, error) {
	at, err := siteOf(t, prior)
	o := Observation{Record: prior, InSync: new(false)}
	if err != nil || prior.Raw == nil {
		return o, err
	}
	err = e.read(ctx, at, func(ctx context.Context, s *session) error {
		now, object, err := s.refresh(ctx, prior)
		if err != nil {
			return err
		}
		o = Observation{Record: now, Warnings: slices.Clone(s.warnings)}
		if o.Drift, err = s.drift(ctx, now, object); err == nil && judge {
			o.Judge(s.undone(ctx, now, object))
		}
		return err
	})
	return o, err
}

func (s *session) drift(ctx context.Context, now *record.Record, object tofu.Object) ([]string, error) {
	switch {
	case !object.Exists():
		return []string{"/state"}, nil
	case now.Applied == nil:
		return []string{}, nil
	}
	applied, err := s.load(ctx, now.Applied)
	if err != nil {
		return nil, err
	}
	differences := tofu.Differences(s.typ.WithoutIgnoredDrift(applied.Value), s.typ.WithoutIgnoredDrift(object.Value))
	return s.typ.Pointers("/state", differences), nil
}

// undone plans a record's own spec against its object. Drift does not tell what that does: the provider may
// leave what has changed as it is, or ask for a change though nothing has.
func (s *session) undone(ctx context.Context, now *record.Record, object tofu.Object) (string, error) {
	if !object.Exists() || now.Tainted {
		return string(now.Status), nil
	}
	spec, err := s.typ.Recall(now.Spec)
	if err != nil {
		return "", err
	}
	p := &planner{Change: &Change{Prior: now, from: s.site, to: s.site}, desired: &Desired{Type: s.typ, Spec: spec}, object: object, looks: true}
	plan, err := p.ask(ctx, s)
	if err != nil {
		return "", err
	}
	return undoneBy(plan.Action, plan.Before, plan.After), nil
}

// Reading is what a data source gave.
type Reading struct {
	State    cty.Value
	Secret   []string // as in catalog.Spec, with what rules have filled from those values
	Warnings []string
}

// ReadData reads a data source. The key's name is what its rules see.
func (e *Engine) ReadData(ctx context.Context, t *catalog.Type, key store.Key, region string, spec *catalog.Spec) (r Reading, err error) {
	err = e.read(ctx, site{typ: t, key: key, region: region}, func(ctx context.Context, s *session) error {
		resolved, err := t.Resolve(spec, nil, s.env())
		if err != nil {
			return err
		}
		s.secret = resolved.Spec.Secret
		s.see(resolved.Config)
		state, warnings, err := s.loan.Process().ReadData(ctx, t.Name, resolved.Config)
		if err != nil {
			return s.explain(ctx, rules.Data, err)
		}
		if state.IsNull() || len(resolved.Broken(state)) > 0 {
			return problem.New(problem.NotFound, "no %s matches this spec", t.As)
		}
		s.see(state)
		s.warn(warnings)
		r = Reading{State: state, Secret: s.secret, Warnings: s.warnings}
		return nil
	})
	return r, err
}

// Locate returns the import id that a type's rule gives for a spec, or "" if the rule does not apply.
func (e *Engine) Locate(ctx context.Context, t *catalog.Type, key store.Key, region string, spec *catalog.Spec) (id string, err error) {
	err = e.read(ctx, site{typ: t, key: key, region: region}, func(_ context.Context, s *session) error {
		resolved, err := t.Resolve(spec, nil, s.env())
		if err == nil {
			id = resolved.ImportID
		}
		return err
	})
	return id, err
}
