package tofu

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/tofu/internal/wire"
)

// Read asks the provider what has become of an object. If it is gone, the result
// does not exist and the error is nil.
func (p *Provider) Read(ctx context.Context, typeName string, o Object) (Object, Diagnostics, error) {
	t, err := p.schema.resource(typeName)
	if err != nil || !o.Exists() {
		return Object{}, nil, err
	}
	current, err := t.encode(o)
	if err != nil {
		return Object{}, nil, err
	}
	return p.read(ctx, t, current)
}

// wireObject is an Object as it travels.
type wireObject struct {
	state    *wire.DynamicValue
	private  []byte
	identity *wire.ResourceIdentityData
}

// noObject is the prior object of a create.
var noObject = wireObject{state: nullValue}

func (t resourceType) encode(o Object) (wireObject, error) {
	if !o.Exists() {
		return noObject, nil
	}
	state, err := encodeState(t.shape, o.Value)
	if err == nil {
		err = requireKnown(o.Value)
	}
	if err != nil {
		return wireObject{}, fmt.Errorf("state of %s: %w", t.name, err)
	}
	identity, err := t.identity.encode(o.Identity)
	if err != nil {
		return wireObject{}, fmt.Errorf("state of %s: %w", t.name, err)
	}
	return wireObject{state: state, private: o.Private, identity: identity}, nil
}

func (p *Provider) read(ctx context.Context, t resourceType, current wireObject) (Object, Diagnostics, error) {
	var resp wire.ReadResource_Response
	warnings, err := p.call(ctx, "ReadResource", t.name, &wire.ReadResource_Request{
		TypeName:           t.name,
		CurrentState:       current.state,
		Private:            current.private,
		CurrentIdentity:    current.identity,
		ProviderMeta:       p.providerMeta(),
		ClientCapabilities: capabilities,
	}, &resp)
	if err != nil {
		return Object{}, warnings, err
	}
	v, err := decodeState(t.shape, resp.GetNewState())
	if err != nil || v.IsNull() {
		return Object{}, warnings, err
	}
	if err := requireKnown(v); err != nil {
		return Object{}, warnings, fmt.Errorf("the provider read %s with %w", t.name, err)
	}
	identity, err := t.identity.decode(resp.GetNewIdentity())
	if err != nil {
		return Object{}, warnings, err
	}
	return Object{Value: t.shape.FillBlocks(v), Private: resp.GetPrivate(), Identity: identity}, warnings, nil
}

// Import finds an object by the id that its type documents, and reads it. If
// there is none, the result does not exist and the error is nil, though some
// providers report an error of their own instead. For a type that cannot be
// imported, the error is [ErrImportNotSupported].
func (p *Provider) Import(ctx context.Context, typeName, id string) (Object, Diagnostics, error) {
	t, err := p.schema.resource(typeName)
	if err != nil {
		return Object{}, nil, err
	}
	if !utf8.ValidString(id) {
		return Object{}, nil, errors.New("the import id is not valid UTF-8")
	}
	return p.importObject(ctx, t, id, nil)
}

// ImportIdentity is [Provider.Import] for an object that is named by its
// identity: a JSON object that fits [Schema.Identity], and may leave out the
// optional attributes. For a type that has none, the error is
// [ErrImportNotSupported].
func (p *Provider) ImportIdentity(ctx context.Context, typeName string, identity json.RawMessage) (Object, Diagnostics, error) {
	t, err := p.schema.resource(typeName)
	if err != nil {
		return Object{}, nil, err
	}
	if !t.identity.exists() {
		return Object{}, nil, fmt.Errorf("%w: %s has no identity", ErrImportNotSupported, typeName)
	}
	if err := t.identity.checkRequired(identity); err != nil {
		return Object{}, nil, err
	}
	encoded, err := t.identity.encode(identity)
	if err != nil {
		return Object{}, nil, err
	}
	return p.importObject(ctx, t, "", encoded)
}

// importObject takes either an id or an identity.
func (p *Provider) importObject(ctx context.Context, t resourceType, id string, identity *wire.ResourceIdentityData) (Object, Diagnostics, error) {
	typeName := t.name
	var resp wire.ImportResourceState_Response
	warnings, err := p.call(ctx, "ImportResourceState", typeName, &wire.ImportResourceState_Request{
		TypeName:           typeName,
		Id:                 id,
		Identity:           identity,
		ClientCapabilities: capabilities,
	}, &resp)
	if cannotImport(typeName, err) {
		err = fmt.Errorf("%w: %w", ErrImportNotSupported, err)
	}
	if err != nil {
		return Object{}, warnings, err
	}

	// An importer may add related objects of other types.
	found := slices.DeleteFunc(resp.GetImportedResources(), func(r *wire.ImportResourceState_ImportedResource) bool {
		return r.GetTypeName() != typeName
	})
	if len(found) == 0 {
		return Object{}, warnings, nil
	}
	if len(found) > 1 {
		return Object{}, warnings, fmt.Errorf("the import id stands for %d objects of type %s", len(found), typeName)
	}
	stub := found[0]
	if v, err := decodeState(t.shape, stub.GetState()); err != nil || v.IsNull() {
		return Object{}, warnings, err
	}
	// Most importers only copy the id into a stub. The read finds the object.
	o, more, err := p.read(ctx, t, wireObject{state: stub.GetState(), private: stub.GetPrivate(), identity: stub.GetIdentity()})
	return o, append(warnings, more...), err
}

// cannotImport knows the words of terraform-plugin-framework and of SDKv2. The
// protocol has no other way to say it.
func cannotImport(typeName string, err error) bool {
	failures, _ := errors.AsType[Diagnostics](err)
	return slices.ContainsFunc(failures, func(d Diagnostic) bool {
		return d.Summary == "Resource Import Not Implemented" ||
			strings.HasPrefix(d.Summary, "resource "+typeName+" doesn't support import")
	})
}

// ReadData validates the config of a data source, and reads it. The config must
// hold no unknowns.
func (p *Provider) ReadData(ctx context.Context, typeName string, config cty.Value) (cty.Value, Diagnostics, error) {
	t := p.schema.DataSources[typeName]
	if t == nil {
		return cty.NilVal, nil, fmt.Errorf("the provider has no data source %q", typeName)
	}
	config, encoded, err := encodeConfig(t.Block().shape(), config)
	if err == nil {
		err = requireKnown(config)
	}
	if err != nil {
		return cty.NilVal, nil, fmt.Errorf("config of %s: %w", typeName, err)
	}
	warnings, err := p.call(ctx, "ValidateDataResourceConfig", typeName,
		&wire.ValidateDataResourceConfig_Request{TypeName: typeName, Config: encoded},
		&wire.ValidateDataResourceConfig_Response{})
	if err != nil {
		return cty.NilVal, warnings, err
	}

	var resp wire.ReadDataSource_Response
	more, err := p.call(ctx, "ReadDataSource", typeName, &wire.ReadDataSource_Request{
		TypeName:           typeName,
		Config:             encoded,
		ProviderMeta:       p.providerMeta(),
		ClientCapabilities: capabilities,
	}, &resp)
	warnings = append(warnings, more...)
	if err != nil {
		return cty.NilVal, warnings, err
	}
	v, err := decodeState(t.Block().shape(), resp.GetState())
	if err != nil {
		return cty.NilVal, warnings, err
	}
	if v.IsNull() {
		return cty.NilVal, warnings, fmt.Errorf("the provider read %s as null", typeName)
	}
	if err := requireKnown(v); err != nil {
		return cty.NilVal, warnings, fmt.Errorf("the provider read %s with %w", typeName, err)
	}
	return v, warnings, nil
}
