package tofu

import (
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/tofu/internal/shape"
	"github.com/tofugate/tofugate/tofu/internal/wire"
)

// Action is what a plan would do.
type Action string

// The actions.
const (
	None    Action = "none"
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
)

// PlanRequest asks how to get from an object to a config.
type PlanRequest struct {
	Type string
	// Prior is the object as it is now, if there is one.
	Prior Object
	// Config is what is wanted. It may hold unknowns. Null or NilVal asks for
	// the object to be destroyed.
	Config cty.Value
	// Replace forces a replacement. The provider is then not shown Prior, which
	// may be the remains of a failed create, and the plan has no ReplacePaths.
	Replace bool
	// Ignoring, if set, leaves some values of Prior as they are.
	Ignoring *Ignoring
}

// Ignoring does what ignore_changes does. It holds only while the object stays:
// a replacement is planned from the request's own Config.
type Ignoring struct {
	// Config stands in for the request's, and has Prior's values where changes
	// are ignored.
	Config cty.Value
	// Revert puts those values into a planned state. It is called for a Legacy
	// plan, which may not keep to the config: SDKv2 hashes some attributes, and so
	// would hash the hash.
	Revert func(planned cty.Value) cty.Value
}

// Plan is a change that a provider has agreed to. It holds the config, with its
// write-only values, so it lives in memory only and must not be logged.
type Plan struct {
	Type   string
	Action Action
	// Before is null for a create, and After for a delete. After is unknown
	// where only the apply can tell.
	Before, After cty.Value
	// ReplacePaths are the changes that cannot be made in place.
	ReplacePaths []cty.Path
	// Legacy is set by providers built on SDKv2, whose plans are approximate:
	// the result may differ from After, and nulls may become zero values.
	Legacy bool

	prior    Object
	config   cty.Value
	encoded  *wire.DynamicValue // The config, as the provider was sent it.
	private  []byte
	identity *wire.ResourceIdentityData
}

// Validate has the provider check the config of a resource, which may hold
// unknowns.
func (p *Provider) Validate(ctx context.Context, typeName string, config cty.Value) (Diagnostics, error) {
	t, err := p.schema.resource(typeName)
	if err != nil {
		return nil, err
	}
	_, encoded, err := encodeConfig(t.shape, config)
	if err != nil {
		return nil, fmt.Errorf("config of %s: %w", typeName, err)
	}
	return p.call(ctx, "ValidateResourceConfig", typeName, &wire.ValidateResourceConfig_Request{
		TypeName:           typeName,
		Config:             encoded,
		ClientCapabilities: capabilities,
	}, &wire.ValidateResourceConfig_Response{})
}

// Plan works out a change, and makes none. It neither validates the config nor
// reads the prior object: see [Provider.Validate] and [Provider.Read].
func (p *Provider) Plan(ctx context.Context, req PlanRequest) (*Plan, Diagnostics, error) {
	t, err := p.schema.resource(req.Type)
	if err != nil {
		return nil, nil, err
	}
	prior, err := t.encode(req.Prior)
	if err != nil {
		return nil, nil, err
	}
	null := cty.NullVal(t.shape.Type)
	plan := &Plan{Type: t.name, Action: None, Before: null, After: null, config: null, encoded: nullValue}
	if req.Prior.Exists() {
		plan.prior = req.Prior
		plan.prior.Value = t.shape.WithoutWriteOnly(req.Prior.Value)
		plan.Before = plan.prior.Value
	}

	pl := planner{provider: p, t: t, plan: plan}
	switch {
	case req.Config.IsNull() && !req.Prior.Exists():
	case req.Config.IsNull():
		err = pl.destroy(ctx, prior)
	case !req.Prior.Exists():
		err = pl.create(ctx, Create, req.Config)
	case req.Replace:
		err = pl.create(ctx, Replace, req.Config)
	default:
		err = pl.change(ctx, prior, req)
	}
	if err != nil {
		return nil, pl.warnings, err
	}
	return plan, pl.warnings, nil
}

// planner fills in one Plan.
type planner struct {
	provider *Provider
	t        resourceType
	plan     *Plan
	warnings Diagnostics
}

func (pl *planner) configure(config cty.Value) (err error) {
	if pl.plan.config, pl.plan.encoded, err = encodeConfig(pl.t.shape, config); err != nil {
		return fmt.Errorf("config of %s: %w", pl.t.name, err)
	}
	return nil
}

func (pl *planner) create(ctx context.Context, action Action, config cty.Value) error {
	if err := pl.configure(config); err != nil {
		return err
	}
	pl.plan.Action = action
	_, err := pl.ask(ctx, cty.NullVal(pl.t.shape.Type), noObject)
	return err
}

func (pl *planner) destroy(ctx context.Context, prior wireObject) error {
	pl.plan.Action = Delete
	if !pl.provider.schema.planDestroy {
		pl.plan.private, pl.plan.identity = prior.private, prior.identity
		return nil
	}
	_, err := pl.ask(ctx, pl.plan.Before, prior)
	if pl.plan.identity == nil {
		pl.plan.identity = prior.identity
	}
	return err
}

// change chooses the action. Providers only report what needs a replacement:
// asked to update in place anyway, they claim success and change nothing.
func (pl *planner) change(ctx context.Context, prior wireObject, req PlanRequest) error {
	plan, config := pl.plan, req.Config
	if req.Ignoring != nil {
		config = req.Ignoring.Config
	}
	if err := pl.configure(config); err != nil {
		return err
	}
	reported, err := pl.ask(ctx, plan.Before, prior)
	if err != nil {
		return err
	}
	if req.Ignoring != nil && plan.Legacy {
		plan.After = req.Ignoring.Revert(plan.After)
	}
	if plan.ReplacePaths, err = pl.t.shape.ReplacePaths(plan.Before, plan.After, reported); err != nil {
		return fmt.Errorf("the provider made an invalid plan for %s: %w", pl.t.name, err)
	}
	switch {
	case len(plan.ReplacePaths) > 0:
		// Planned again, so that nothing computed carries over from the old object.
		return pl.create(ctx, Replace, req.Config)
	case shape.Equal(plan.Before, plan.After):
		plan.Action = None
	default:
		plan.Action = Update
	}
	return nil
}

// ask makes one plan call and records its answer. It returns the paths that the
// provider says would need a replacement.
func (pl *planner) ask(ctx context.Context, before cty.Value, prior wireObject) ([]cty.Path, error) {
	t, plan := pl.t, pl.plan
	proposed, err := encodeValue(t.shape.Propose(before, plan.config), t.shape.Type)
	if err != nil {
		return nil, fmt.Errorf("proposed state of %s: %w", t.name, err)
	}
	var resp wire.PlanResourceChange_Response
	warnings, err := pl.provider.call(ctx, "PlanResourceChange", t.name, &wire.PlanResourceChange_Request{
		TypeName:           t.name,
		PriorState:         prior.state,
		PriorPrivate:       prior.private,
		PriorIdentity:      prior.identity,
		ProposedNewState:   proposed,
		Config:             plan.encoded,
		ProviderMeta:       pl.provider.providerMeta(),
		ClientCapabilities: capabilities,
	}, &resp)
	if len(pl.warnings) == 0 { // The second plan of a replacement repeats them.
		pl.warnings = warnings
	}
	if err != nil {
		return nil, err
	}
	if plan.After, err = decodeState(t.shape, resp.GetPlannedState()); err != nil {
		return nil, err
	}
	plan.Legacy, plan.private, plan.identity = resp.GetLegacyTypeSystem(), resp.GetPlannedPrivate(), resp.GetPlannedIdentity()

	// SDKv2 may stray from the config in any detail, but not on whether there is
	// to be an object.
	if !plan.Legacy || plan.After.IsNull() != plan.config.IsNull() {
		if faults := t.shape.CheckPlan(before, plan.config, plan.After); len(faults) > 0 {
			return nil, fmt.Errorf("the provider made an invalid plan for %s: it departs from the config at %s",
				t.name, shape.FormatPaths(faults))
		}
	}
	paths := make([]cty.Path, len(resp.GetRequiresReplace()))
	for i, path := range resp.GetRequiresReplace() {
		paths[i] = decodePath(path)
	}
	return paths, nil
}
