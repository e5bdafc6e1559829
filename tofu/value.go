package tofu

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/tofu/internal/codec"
	"github.com/tofugate/tofugate/tofu/internal/shape"
	"github.com/tofugate/tofugate/tofu/internal/wire"
)

// nullValue is a null of any type, in MessagePack.
var nullValue = &wire.DynamicValue{Msgpack: []byte{0xc0}}

// encodeConfig checks a caller's config, and returns it as providers expect it:
// with absent blocks empty rather than null.
func encodeConfig(node *shape.Node, config cty.Value) (cty.Value, *wire.DynamicValue, error) {
	if config.IsNull() || !config.IsKnown() {
		return cty.NilVal, nil, errors.New("an object is required")
	}
	if err := node.Conform(config); err != nil {
		return cty.NilVal, nil, err
	}
	config = node.FillBlocks(config)
	encoded, err := encodeValue(config, node.Type)
	return config, encoded, err
}

// encodeState checks and encodes a caller's state, which may be null or NilVal.
func encodeState(node *shape.Node, v cty.Value) (*wire.DynamicValue, error) {
	if v.IsNull() {
		return nullValue, nil
	}
	if err := node.Conform(v); err != nil {
		return nil, err
	}
	return encodeValue(v, node.Type)
}

func encodeValue(v cty.Value, ty cty.Type) (*wire.DynamicValue, error) {
	packed, err := codec.EncodeMsgpack(v, ty)
	if err != nil {
		return nil, err
	}
	return &wire.DynamicValue{Msgpack: packed}, nil
}

// absent reports whether an answer left a value out, which is not the same as
// giving a null.
func absent(w *wire.DynamicValue) bool {
	return len(w.GetMsgpack()) == 0 && len(w.GetJson()) == 0
}

func decodeValue(w *wire.DynamicValue, ty cty.Type) (cty.Value, error) {
	switch {
	case absent(w):
		return cty.NilVal, errors.New("the value is missing")
	case len(w.GetMsgpack()) > 0:
		return codec.DecodeMsgpack(w.GetMsgpack(), ty)
	default:
		return codec.DecodeJSON(w.GetJson(), ty)
	}
}

// decodeState is the one way in for a provider's states and plans. What passes
// fits the schema, and holds no write-only value.
func decodeState(node *shape.Node, w *wire.DynamicValue) (cty.Value, error) {
	v, err := decodeValue(w, node.Type)
	if err == nil {
		err = node.ConformUnmarked(v)
	}
	if err == nil && !v.IsKnown() {
		err = errors.New("the whole object is unknown")
	}
	if err != nil {
		return cty.NilVal, fmt.Errorf("%w: %w", ErrNoAnswer, err)
	}
	return node.WithoutWriteOnly(v), nil
}

// requireKnown names the unknown parts of v, if it has any.
func requireKnown(v cty.Value) error {
	if v.IsWhollyKnown() {
		return nil
	}
	return fmt.Errorf("unknown values at %s", shape.FormatPaths(shape.Unknowns(v)))
}

func (s identitySchema) exists() bool { return s.ty != cty.NilType }

// checkRequired refuses an identity that an import cannot use. Providers do not
// check, and may take what is missing for an empty string.
func (s identitySchema) checkRequired(identity json.RawMessage) error {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(identity, &given); err != nil || given == nil {
		return errors.New("identity: an object is required")
	}
	for _, name := range slices.Sorted(maps.Keys(s.block.Attributes)) {
		if s.block.Attributes[name].Required && isNullJSON(given[name]) {
			return fmt.Errorf("identity: %s is required", name)
		}
	}
	return nil
}

// encode returns nil where there is no identity to send.
func (s identitySchema) encode(identity json.RawMessage) (*wire.ResourceIdentityData, error) {
	if !s.exists() || isNullJSON(identity) {
		return nil, nil
	}
	v, err := codec.DecodeJSON(identity, s.ty)
	if err != nil {
		return nil, fmt.Errorf("identity: %w", err)
	}
	encoded, err := encodeValue(v, s.ty)
	if err != nil {
		return nil, fmt.Errorf("identity: %w", err)
	}
	return &wire.ResourceIdentityData{IdentityData: encoded}, nil
}

// decode returns nil where the provider gave no identity.
func (s identitySchema) decode(w *wire.ResourceIdentityData) (json.RawMessage, error) {
	if !s.exists() || absent(w.GetIdentityData()) {
		return nil, nil
	}
	v, err := decodeValue(w.GetIdentityData(), s.ty)
	if err != nil {
		return nil, fmt.Errorf("the provider returned an invalid identity: %w", err)
	}
	if v = cty.UnknownAsNull(v); v.IsNull() {
		return nil, nil
	}
	identity, err := codec.EncodeJSON(v, s.ty)
	if err != nil {
		return nil, fmt.Errorf("the provider returned an invalid identity: %w", err)
	}
	return identity, nil
}

// Differences lists the deepest paths at which got differs from want, in a
// stable order. It serves to find drift, and to tell whether an object is the
// one that a plan described.
//
// An unknown in want matches anything. Null counts as the same as "", 0, false,
// an empty collection and an object of such values, since SDKv2 turns one into
// the other. A set that differs, or a list of another length, is one path. A map
// key that only one side has is a difference. Marks are ignored.
func Differences(want, got cty.Value) []cty.Path {
	return shape.Differences(want, got)
}
