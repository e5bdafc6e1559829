package engine

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/tofu"
)

// derive refines the derived spec until the provider accepts it and plans no change, or nothing
// more can be done. It drops what the provider objects to, such as one of two attributes that
// exclude each other, and adds the empty values that differ from the provider's defaults.
func (p *planner) derive(ctx context.Context, s *session, defaults catalog.Defaults) error {
	const maxRounds = 32
	t, d := s.typ, draft{object: p.object.Value, defaults: defaults, overrides: map[string]bool{}}
	var differences []cty.Path
	for range maxRounds {
		resolved, err := d.resolve(s)
		if err != nil && d.zeros.retract() {
			continue
		} else if err != nil {
			break // the spec of the round before stands
		}
		p.resolved = resolved
		_, err = s.loan.Process().Validate(ctx, t.Name, resolved.Config)
		if diagnostics, refused := errors.AsType[tofu.Diagnostics](err); refused {
			differences = nil
			if d.zeros.retract() {
				continue
			}
			if rival := p.computedRival(ctx, s, d, diagnostics); rival != nil {
				d = d.without(rival)
			} else if !overrideOne(t, d.overrides, pathsOf(diagnostics), false) {
				s.note("the provider does not accept the spec derived from the object; complete it before the next write")
				break
			}
			continue
		} else if err != nil {
			return s.explain(ctx, rules.Validate, err)
		}
		plan, err := s.plan(ctx, tofu.PlanRequest{Prior: p.object, Config: resolved.Config})
		if err != nil && !problem.Is(err, problem.Invalid) {
			return err
		}
		differences = nil
		if err != nil && d.zeros.retract() {
			continue
		} else if err != nil {
			break
		}
		if plan.Action == tofu.None {
			return p.trim(ctx, s, d)
		}
		// A provider may replace for a null in place of an empty value, which Differences passes over.
		differences = append(tofu.Differences(plan.After, plan.Before), plan.ReplacePaths...)
		if d.zeros.tryOne(t.Defaulted(plan.Before, plan.After)) {
			continue
		}
		if !overrideOne(t, d.overrides, differences, true) && !overrideOne(t, d.overrides, nulled(plan), true) {
			break
		}
	}
	if pointers := t.Pointers("/state", differences); len(pointers) > 0 {
		s.note("the object was adopted as it is, but its next write would change " + strings.Join(pointers, ", "))
	}
	return nil
}

// draft is what has been decided so far about a derived spec, as catalog.Type.Derive takes it.
type draft struct {
	object    cty.Value
	defaults  catalog.Defaults
	overrides map[string]bool
	zeros     nestedZeros
}

func (d draft) resolve(s *session) (*catalog.Resolved, error) {
	return s.typ.Resolve(s.typ.Derive(d.object, d.overrides, d.zeros.kept...), d.defaults, s.env())
}

// without returns a draft that drops a top-level attribute.
func (d draft) without(f *catalog.Field) draft {
	d.overrides = maps.Clone(d.overrides)
	d.overrides[f.Name] = false
	return d
}

// computedRival finds a computed attribute without which the provider has fewer objections to the others. Of two
// attributes that exclude each other, a provider may name only the one that a plan would clear if it were dropped.
func (p *planner) computedRival(ctx context.Context, s *session, d draft, objections tofu.Diagnostics) *catalog.Field {
	t := s.typ
	notComputed := func(path cty.Path) bool { return t.Top(path) != nil && !t.Top(path).Computed && !t.Top(path).Required }
	if !slices.ContainsFunc(pathsOf(objections), notComputed) {
		return nil
	}
	for _, f := range t.Dispensable(p.resolved.Spec) {
		if _, tried := d.overrides[f.Name]; tried || !f.Computed {
			continue
		}
		resolved, err := d.without(f).resolve(s)
		if err != nil {
			continue
		}
		_, err = s.loan.Process().Validate(ctx, t.Name, resolved.Config)
		if left, refused := errors.AsType[tofu.Diagnostics](err); err == nil || refused && len(left) < len(objections) {
			return f
		}
	}
	return nil
}

// nestedZeros has the nested attributes whose empty values a derived spec states. They are tried one to a
// round, since a provider may report an empty value that it would not accept.
type nestedZeros struct {
	kept, tried []*catalog.Field
	onTrial     bool // the provider has yet to accept the last of kept
}

// tryOne keeps the first field that has not been tried, if there is one. Those kept so far are accepted.
func (z *nestedZeros) tryOne(fields []*catalog.Field) bool {
	i := slices.IndexFunc(fields, func(f *catalog.Field) bool { return !slices.Contains(z.tried, f) })
	z.onTrial = i >= 0
	if z.onTrial {
		z.kept = append(z.kept, fields[i])
		z.tried = append(z.tried, fields[i])
	}
	return z.onTrial
}

// retract gives up the field that is on trial, if there is one.
func (z *nestedZeros) retract() bool {
	if !z.onTrial {
		return false
	}
	z.kept, z.onTrial = z.kept[:len(z.kept)-1], false
	return true
}

// trim takes out of a derived spec each attribute that neither this object nor a replacement needs. A
// value that the provider works out, such as the sum of an object's tags and the default ones, would go
// stale in a spec, and every later plan would be an update.
func (p *planner) trim(ctx context.Context, s *session, d draft) error {
	for _, f := range s.typ.Dispensable(p.resolved.Spec) {
		without := d.without(f)
		resolved, err := without.resolve(s)
		if err != nil || !resolved.SameKeys(p.resolved) {
			continue
		}
		needless, err := p.needless(ctx, s, f, resolved.Config)
		if errors.Is(err, tofu.ErrNoAnswer) {
			return s.explain(ctx, rules.Plan, err)
		}
		if needless {
			p.resolved, d = resolved, without
		}
	}
	return nil
}

// needless asks the provider whether a config that lacks an attribute does as well as one that has it.
func (p *planner) needless(ctx context.Context, s *session, f *catalog.Field, config cty.Value) (bool, error) {
	provider, path := s.loan.Process(), cty.GetAttrPath(f.Name)
	if _, err := provider.Validate(ctx, s.typ.Name, config); err != nil {
		return false, err
	}
	if !f.Computed || !addresses(p.object.Value.GetAttr(f.Name), catalog.ID(p.object.Value)) {
		fresh, _, err := provider.Plan(ctx, tofu.PlanRequest{Type: s.typ.Name, Config: config})
		if err != nil || !sameAt(path, fresh.After, p.object.Value) {
			return false, err
		}
	}
	plan, _, err := provider.Plan(ctx, tofu.PlanRequest{Type: s.typ.Name, Prior: p.object, Config: config})
	return err == nil && plan.Action == tofu.None, err
}

// addresses reports a URI that ends with an object's id, as an ARN does. A replacement gets its own.
func addresses(v cty.Value, id string) bool {
	if v.Type() != cty.String || v.IsNull() || id == "" {
		return false
	}
	uri, err := url.Parse(v.AsString())
	return err == nil && uri.IsAbs() && strings.HasSuffix(v.AsString(), id)
}

// sameAt reports whether a planned state is known to have the object's value at a path.
func sameAt(path cty.Path, planned, object cty.Value) bool {
	will, errPlanned := path.Apply(planned)
	has, errObject := path.Apply(object)
	return errPlanned == nil && errObject == nil && will.IsWhollyKnown() && len(tofu.Differences(will, has)) == 0
}

// nulled lists the attributes that a plan sets to null. If they were empty, that may be its only change.
func nulled(plan *tofu.Plan) (paths []cty.Path) {
	for name, before := range plan.Before.AsValueMap() {
		if !before.IsNull() && plan.After.GetAttr(name).IsNull() {
			paths = append(paths, cty.GetAttrPath(name))
		}
	}
	return paths
}

func pathsOf(diagnostics tofu.Diagnostics) []cty.Path {
	paths := make([]cty.Path, len(diagnostics))
	for i, d := range diagnostics {
		paths[i] = d.Path
	}
	return paths
}

// overrideOne overrides the top-level attribute of one of the paths, if any is left to try. It takes
// the last, so that of name and name_prefix, it is name that stays.
func overrideOne(t *catalog.Type, overrides map[string]bool, paths []cty.Path, keep bool) bool {
	last := ""
	for _, path := range paths {
		if f := t.Top(path); f != nil && f.Settable && !f.Required {
			if _, tried := overrides[f.Name]; !tried {
				last = max(last, f.Name)
			}
		}
	}
	if last != "" {
		overrides[last] = keep
	}
	return last != ""
}
