package tofu

import (
	"context"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/tofu/internal/shape"
	"github.com/tofugate/tofugate/tofu/internal/wire"
)

// Apply makes a planned change, and returns the object as it then is. The plan
// must come from a process of the same binary, and from a config with no
// unknowns.
//
// For a [Replace] plan, Apply only creates the new object. The caller plans and
// applies the destroy of the old one separately, before or after.
//
// Keep the returned object even when there is an error: a failed create may have
// made part of one. It is whatever state came back, with unknowns as null. If
// none did, it is the prior object of an update or delete.
//
// If the error is [ErrNoAnswer], the change may or may not have been made. An
// error raised before the request is sent never is. Cancelling ctx stops the wait
// rather than the change, and loses the result, so pass a context that outlives
// the caller's own interest.
func (p *Provider) Apply(ctx context.Context, plan *Plan) (Object, Diagnostics, error) {
	if plan == nil {
		return Object{}, nil, errors.New("there is no plan to apply")
	}
	prior := plan.prior
	if plan.Action == Replace {
		prior = Object{}
	}
	t, err := p.schema.resource(plan.Type)
	if err != nil {
		return prior, nil, err
	}
	if err := p.reclaimer.enter(ctx); err != nil {
		return prior, nil, fmt.Errorf("cannot apply the plan for %s: %w: %w", t.name, ErrNotSent, err)
	}
	defer p.reclaimer.leave()
	req, err := p.applyRequest(t, prior, plan)
	if err == nil {
		err = p.reachable(ctx)
	}
	if err != nil {
		return prior, nil, fmt.Errorf("cannot apply the plan for %s: %w", t.name, err)
	}

	var resp wire.ApplyResourceChange_Response
	warnings, err := p.send(ctx, "ApplyResourceChange", t.name, p.unary("ApplyResourceChange", req, &resp))
	if _, answered := errors.AsType[Diagnostics](err); err != nil && !answered {
		return prior, warnings, err
	}
	o, err := t.applied(plan, &resp, err)
	if err != nil && !o.Exists() {
		o = prior
	}
	return o, warnings, err
}

func (p *Provider) applyRequest(t resourceType, prior Object, plan *Plan) (*wire.ApplyResourceChange_Request, error) {
	switch {
	case plan.config.Type() == cty.NilType:
		return nil, errors.New("it was not made by Plan")
	case plan.Action != Create && plan.Action != Update && plan.Action != Replace && plan.Action != Delete:
		return nil, fmt.Errorf("its action is %q", plan.Action)
	}
	if err := requireKnown(plan.config); err != nil {
		return nil, fmt.Errorf("its config has %w", err)
	}
	before, errBefore := encodeState(t.shape, prior.Value)
	after, errAfter := encodeState(t.shape, plan.After)
	return &wire.ApplyResourceChange_Request{
		TypeName:        t.name,
		PriorState:      before,
		PlannedState:    after,
		Config:          plan.encoded,
		PlannedPrivate:  plan.private,
		PlannedIdentity: plan.identity,
		ProviderMeta:    p.providerMeta(),
	}, errors.Join(errBefore, errAfter)
}

// reachable finds the failures that are certain to have changed nothing. Once a
// request is handed to gRPC, they look like any other.
func (p *Provider) reachable(ctx context.Context) error {
	select {
	case <-p.Done():
		return fmt.Errorf("%w: the provider has exited", ErrNotSent)
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", ErrNotSent, ctx.Err())
	default:
		return nil
	}
}

// applied reads the answer to an apply, in which the provider may have reported
// a failure. It returns all the state that it can, whatever the error.
func (t resourceType) applied(plan *Plan, resp *wire.ApplyResourceChange_Response, failure error) (Object, error) {
	v := cty.NullVal(t.shape.Type)
	if !absent(resp.GetNewState()) {
		var err error
		if v, err = decodeState(t.shape, resp.GetNewState()); err != nil {
			return Object{}, errors.Join(err, failure)
		}
	}
	if v.IsNull() {
		if failure == nil && plan.Action != Delete {
			// SDKv2 answers so when it cannot yet read back what it has just made.
			return Object{}, fmt.Errorf("%w: the %s of %s gave neither an object nor an error", ErrNoAnswer, plan.Action, t.name)
		}
		return Object{}, failure
	}

	identity, identityErr := t.identity.decode(resp.GetNewIdentity())
	o := Object{Value: v, Private: resp.GetPrivate(), Identity: identity}
	unknownErr := requireKnown(v)
	if unknownErr != nil {
		o.Value = cty.UnknownAsNull(v)
	}
	switch {
	case failure != nil:
		return o, failure
	case plan.Action == Delete:
		return o, fmt.Errorf("the provider still reports the %s that it was to delete", t.name)
	case unknownErr != nil:
		return o, fmt.Errorf("the provider left %s with %w", t.name, unknownErr)
	case resp.GetLegacyTypeSystem():
		// SDKv2 cannot keep to its plans, and OpenTofu does not hold it to them.
		return o, identityErr
	}
	if faults := t.shape.CheckResult(plan.After, v); len(faults) > 0 {
		return o, fmt.Errorf("the provider gave an inconsistent result for %s: it departs from the plan at %s",
			t.name, shape.FormatPaths(faults))
	}
	return o, identityErr
}
