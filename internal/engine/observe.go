package engine

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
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
	Drift    []string
	Warnings []string
}

// Refresh reads an unlocked record's object, and records what it finds. That is no write: the
// revision stays, and so does the drift until a write ends it.
func (e *Engine) Refresh(ctx context.Context, t *catalog.Type, prior *record.Record) (Observation, error) {
	o, err := e.Observe(ctx, t, prior)
	if err != nil || prior.Raw == nil {
		return o, err
	}
	return o, e.journal.Observe(ctx, prior, o.Record)
}

// Observe is Refresh, but records nothing.
func (e *Engine) Observe(ctx context.Context, t *catalog.Type, prior *record.Record) (Observation, error) {
	at, err := siteOf(t, prior)
	o := Observation{Record: prior}
	if err != nil || prior.Raw == nil {
		return o, err
	}
	err = e.read(ctx, at, func(ctx context.Context, s *session) (err error) {
		var object, applied tofu.Object
		if o.Record, object, err = s.refresh(ctx, prior); err != nil {
			return err
		}
		o.Drift, o.Warnings = []string{}, s.warnings
		switch {
		case !object.Exists():
			o.Drift = []string{"/state"}
		case o.Record.Applied != nil:
			if applied, err = s.load(ctx, o.Record.Applied); err == nil {
				o.Drift = t.Pointers("/state", tofu.Differences(applied.Value, object.Value))
			}
		}
		return err
	})
	return o, err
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
