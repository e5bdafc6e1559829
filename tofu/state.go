package tofu

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/tofu/internal/codec"
	"github.com/tofugate/tofugate/tofu/internal/wire"
)

// Object is a live object, as its provider last reported it. The zero Object,
// or one with a null Value, is no object.
type Object struct {
	Value cty.Value
	// Private is the provider's own data, to be handed back unchanged.
	Private []byte
	// Identity is set for types that have a resource identity.
	Identity json.RawMessage
}

// Exists reports whether o is an object.
func (o Object) Exists() bool { return !o.Value.IsNull() }

// State is an Object as it is stored. The zero State is no object. Its JSON form
// is a stored format.
type State struct {
	// Attributes is the value in cty's JSON, as in a tfstate file.
	Attributes      json.RawMessage `json:"attributes"`
	SchemaVersion   int64           `json:"schema_version"`
	Private         []byte          `json:"private,omitempty"`
	Identity        json.RawMessage `json:"identity,omitempty"`
	IdentityVersion int64           `json:"identity_version,omitempty"`
}

// Encode turns an object into its stored form, without write-only values.
func (s *Schema) Encode(typeName string, o Object) (State, error) {
	t, err := s.resource(typeName)
	if err != nil || !o.Exists() {
		return State{}, err
	}
	if err := t.shape.Conform(o.Value); err != nil {
		return State{}, fmt.Errorf("state of %s: %w", typeName, err)
	}
	attributes, err := codec.EncodeJSON(t.shape.WithoutWriteOnly(o.Value), t.shape.Type)
	if err != nil {
		return State{}, fmt.Errorf("state of %s: %w", typeName, err)
	}
	st := State{Attributes: attributes, SchemaVersion: t.version, Private: o.Private}
	if !isNullJSON(o.Identity) {
		st.Identity, st.IdentityVersion = o.Identity, t.identity.version
	}
	return st, nil
}

// Decode reads a state that this same build of the provider wrote, with no call
// to it. Any other state needs [Provider.Upgrade], even at the same schema
// version: providers add and drop attributes without raising it.
func (s *Schema) Decode(typeName string, st State) (Object, error) {
	t, err := s.resource(typeName)
	if err != nil || isNullJSON(st.Attributes) {
		return Object{}, err
	}
	if err := t.refuseNewer(st); err != nil {
		return Object{}, err
	}
	o := Object{Private: st.Private}
	if !isNullJSON(st.Identity) {
		o.Identity = st.Identity
	}
	if st.SchemaVersion < t.version || o.Identity != nil && st.IdentityVersion < t.identity.version {
		return Object{}, fmt.Errorf("state of %s is from an older schema and needs an upgrade", typeName)
	}
	v, err := codec.DecodeJSON(st.Attributes, t.shape.Type)
	if err == nil {
		err = t.shape.ConformUnmarked(v)
	}
	if err != nil {
		return Object{}, fmt.Errorf("state of %s: %w", typeName, err)
	}
	o.Value = t.shape.WithoutWriteOnly(v)
	return o, nil
}

// Upgrade has the provider bring a state, and its identity, up to the current
// schema. A version from the future is [ErrNewerState].
func (p *Provider) Upgrade(ctx context.Context, typeName string, st State) (Object, error) {
	t, err := p.schema.resource(typeName)
	if err != nil || isNullJSON(st.Attributes) {
		return Object{}, err
	}
	if err := t.refuseNewer(st); err != nil {
		return Object{}, err
	}
	v, err := p.upgradeAttributes(ctx, t, st)
	if err != nil {
		return Object{}, err
	}
	identity, err := p.upgradeIdentity(ctx, t, st)
	if err != nil {
		return Object{}, err
	}
	return Object{Value: v, Private: st.Private, Identity: identity}, nil
}

func (p *Provider) upgradeAttributes(ctx context.Context, t resourceType, st State) (cty.Value, error) {
	raw := st.Attributes
	if st.SchemaVersion == t.version {
		var err error
		if raw, err = codec.PruneJSON(raw, t.shape.Type); err != nil {
			return cty.NilVal, fmt.Errorf("state of %s: %w", t.name, err)
		}
	}
	var resp wire.UpgradeResourceState_Response
	if _, err := p.call(ctx, "UpgradeResourceState", t.name, &wire.UpgradeResourceState_Request{
		TypeName: t.name,
		Version:  st.SchemaVersion,
		RawState: &wire.RawState{Json: raw},
	}, &resp); err != nil {
		return cty.NilVal, err
	}
	v, err := decodeState(t.shape, resp.GetUpgradedState())
	if err != nil {
		return cty.NilVal, err
	}
	if v.IsNull() {
		return cty.NilVal, fmt.Errorf("the provider upgraded a state of %s to nothing", t.name)
	}
	if err := requireKnown(v); err != nil {
		return cty.NilVal, fmt.Errorf("the provider upgraded a state of %s to one with %w", t.name, err)
	}
	return t.shape.FillBlocks(v), nil
}

func (p *Provider) upgradeIdentity(ctx context.Context, t resourceType, st State) (json.RawMessage, error) {
	if !t.identity.exists() || isNullJSON(st.Identity) {
		return nil, nil
	}
	if st.IdentityVersion == t.identity.version {
		identity, err := codec.PruneJSON(st.Identity, t.identity.ty)
		if err != nil {
			return nil, fmt.Errorf("identity of %s: %w", t.name, err)
		}
		return identity, nil
	}
	var resp wire.UpgradeResourceIdentity_Response
	if _, err := p.call(ctx, "UpgradeResourceIdentity", t.name, &wire.UpgradeResourceIdentity_Request{
		TypeName:    t.name,
		Version:     st.IdentityVersion,
		RawIdentity: &wire.RawState{Json: st.Identity},
	}, &resp); err != nil {
		return nil, err
	}
	return t.identity.decode(resp.GetUpgradedIdentity())
}

// refuseNewer cannot be left to the provider: SDKv2 accepts any version, and
// drops the attributes that it does not know.
func (t resourceType) refuseNewer(st State) error {
	if st.SchemaVersion > t.version {
		return fmt.Errorf("%w: %s is stored at schema version %d, and this provider has version %d",
			ErrNewerState, t.name, st.SchemaVersion, t.version)
	}
	if !isNullJSON(st.Identity) && st.IdentityVersion > t.identity.version {
		return fmt.Errorf("%w: %s is stored at identity version %d, and this provider has version %d",
			ErrNewerState, t.name, st.IdentityVersion, t.identity.version)
	}
	return nil
}

func isNullJSON(raw json.RawMessage) bool {
	raw = bytes.TrimSpace(raw)
	return len(raw) == 0 || string(raw) == "null"
}
