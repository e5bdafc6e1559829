package engine

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/tofu"
)

// ask has the provider validate and plan the desired spec, and adds the gateway's own reasons for a
// replacement. It leaves in p.resolved what the plan was made from.
func (p *planner) ask(ctx context.Context, s *session) (*tofu.Plan, error) {
	written, kept, err := p.resolve(s)
	if err != nil {
		return nil, err
	}
	s.secret = record.Union(s.secret, written.Spec.Secret, kept.Spec.Secret)
	t, exists := s.typ, p.object.Exists()
	p.resolved, p.Causes, p.Remake = kept, nil, exists && p.Prior.Tainted
	moves := exists && !p.Imports && p.from.region != p.to.region
	req := tofu.PlanRequest{Prior: p.object, Config: written.Config, Replace: exists && (p.Remake || moves || p.desired.Replace)}
	if kept != written {
		req.Ignoring = &tofu.Ignoring{Config: kept.Config, Revert: func(planned cty.Value) cty.Value {
			return t.Revert(planned, p.ignored(), p.object.Value)
		}}
	}
	plan, err := p.validateAndPlan(ctx, s, req)
	if err != nil {
		return nil, err
	}
	if !req.Replace && (plan.Action == tofu.Update || plan.Action == tofu.Replace) {
		p.Causes = p.immutables(plan, written, kept)
	}
	if moves {
		p.Causes = append(p.Causes, catalog.Cause{Reason: "cannot be changed in place"})
	}
	for _, path := range plan.ReplacePaths {
		p.Causes = append(p.Causes, catalog.Cause{Path: path})
	}
	if p.Causes != nil && plan.Action == tofu.Update {
		req.Replace = true
		if plan, err = s.plan(ctx, req); err != nil {
			return nil, err
		}
	}
	if plan.Action == tofu.Replace {
		p.resolved = written
	}
	return plan, nil
}

// immutables lists the immutable attributes that a plan changes. What a replacement changes only because
// it ignores nothing is no cause of it.
func (p *planner) immutables(plan *tofu.Plan, written, kept *catalog.Resolved) []catalog.Cause {
	t, planned := p.desired.Type, plan.After
	if kept != written {
		planned = t.Revert(planned, p.ignored(), p.object.Value)
	}
	return t.Immutables(plan.Before, planned, kept.Config)
}

// ignored lists the attributes that are left as the object has them: by the document's wish, or by a rule's.
func (p *planner) ignored() []rules.Path {
	if p.Prior == nil || p.Imports {
		return p.desired.Ignore
	}
	return slices.Concat(p.desired.Ignore, p.desired.Type.Drifting(p.desired.Spec, p.Prior.Spec))
}

// resolve applies the rules to the desired spec. Written is what gets validated, and what a new object
// is made from. Kept is for an object that stays: where changes are ignored, it asks for what the object
// has. If there is no such place, the two are one.
func (p *planner) resolve(s *session) (written, kept *catalog.Resolved, err error) {
	t, spec := p.desired.Type, p.desired.Spec
	var frozen catalog.Defaults
	if p.Prior != nil {
		spec, frozen = t.KeepingDefaults(spec, p.Prior.Secret), p.Prior.Defaults
	}
	written, err = t.Resolve(spec, frozen, s.env())
	if err != nil || !p.object.Exists() {
		return written, written, err
	}
	written.Config = t.Respell(written.Config, p.object.Value)
	ignored := p.ignored()
	if len(ignored) == 0 {
		return written, written, nil
	}
	if kept, err = t.Resolve(t.Ignoring(spec, ignored, p.object.Value), frozen, s.env()); err != nil {
		return nil, nil, err
	}
	kept.Config = t.Respell(kept.Config, p.object.Value)
	// The record still says what the caller wrote.
	kept.Spec = &catalog.Spec{Value: spec.Value, Secret: record.Union(kept.Spec.Secret, p.Prior.Secret)}
	return written, kept, nil
}

// validateAndPlan spares the validation of a config that has passed it before, unless something is to change.
//
// It makes one exception to the provider's refusal. What a GET showed lacks the write-only values, which the
// provider may insist on. They are not needed if nothing changes, or nothing is applied.
func (p *planner) validateAndPlan(ctx context.Context, s *session, req tofu.PlanRequest) (*tofu.Plan, error) {
	stays, sum := p.object.Exists() && !req.Replace, configSum(s.typ, req.Config)
	var early *tofu.Plan
	if stays && sum != "" && sum == p.Prior.Validated {
		if early, _ = s.plan(ctx, req); early != nil && early.Action == tofu.None { // a failure is met again below
			return early, nil
		}
	}
	clean, refusal := s.validate(ctx, req.Config)
	p.validated = ""
	if clean {
		p.validated = sum
	}
	switch {
	case refusal == nil && early != nil:
		return early, nil
	case refusal == nil:
		return s.plan(ctx, req)
	case stays && p.Prior.WriteOnly && (p.looks || p.sameSpec()):
		if plan, err := s.plan(ctx, req); err == nil && (plan.Action == tofu.None || p.looks) {
			return plan, nil
		}
	}
	return nil, refusal
}

// configSum returns a digest of a config and of the provider's build, for a record's Validated. It is empty
// for a config with a write-only value, of which nothing may be stored.
func configSum(t *catalog.Type, config cty.Value) string {
	if t.HasWriteOnly(config) {
		return ""
	}
	encoded, err := msgpack.Marshal(config, t.Schema.Block().ImpliedType())
	if err != nil {
		return "" // validation says why
	}
	sum := sha256.Sum256(append(encoded, t.Provider.Build...))
	return base64.RawStdEncoding.EncodeToString(sum[:12])
}

// sameSpec reports whether the change asks for the spec that its record has already.
func (c *Change) sameSpec() bool {
	return c.to.typ.SameSpec(c.to.typ.StoreSpec(c.resolved.Spec), c.Prior.Spec)
}
