package tofu

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/tofugate/tofugate/tofu/internal/codec"
	"github.com/tofugate/tofugate/tofu/internal/wire"
)

// description is a provider's schema as it travels.
type description struct {
	schemas    *wire.GetProviderSchema_Response
	identities *wire.GetResourceIdentitySchemas_Response
}

func newDescription() description {
	return description{&wire.GetProviderSchema_Response{}, &wire.GetResourceIdentitySchemas_Response{}}
}

func (p *Provider) describe(ctx context.Context) (description, error) {
	d := newDescription()
	if _, err := p.call(ctx, "GetProviderSchema", "", &wire.GetProviderSchema_Request{}, d.schemas); err != nil {
		return d, err
	}
	_, err := p.call(ctx, "GetResourceIdentitySchemas", "", &wire.GetResourceIdentitySchemas_Request{}, d.identities)
	if err != nil && status.Code(err) != codes.Unimplemented { // Older providers lack the method.
		return d, err
	}
	return d, nil
}

// schemaDecoder turns schema messages into a Schema. It remembers each type
// that it has parsed: a large provider repeats a few of them 100,000 times. It
// also makes one of blocks that are the same, which a deep type repeats by the thousand.
type schemaDecoder struct {
	valueTypes map[string]cty.Type
	blocks     map[[sha256.Size]byte]*Block
}

func newSchemaDecoder() schemaDecoder {
	return schemaDecoder{valueTypes: map[string]cty.Type{}, blocks: map[[sha256.Size]byte]*Block{}}
}

var (
	blockNestings = map[wire.Schema_NestedBlock_NestingMode]Nesting{
		wire.Schema_NestedBlock_SINGLE: NestingSingle,
		wire.Schema_NestedBlock_GROUP:  NestingGroup,
		wire.Schema_NestedBlock_LIST:   NestingList,
		wire.Schema_NestedBlock_SET:    NestingSet,
		wire.Schema_NestedBlock_MAP:    NestingMap,
	}
	attributeNestings = map[wire.Schema_Object_NestingMode]Nesting{
		wire.Schema_Object_SINGLE: NestingSingle,
		wire.Schema_Object_LIST:   NestingList,
		wire.Schema_Object_SET:    NestingSet,
		wire.Schema_Object_MAP:    NestingMap,
	}

	errNesting = errors.New("invalid nesting mode")
)

func (described description) decode() (*Schema, error) {
	d, w := newSchemaDecoder(), described.schemas
	s := &Schema{
		identities:   map[string]identitySchema{},
		providerMeta: w.GetProviderMeta() != nil,
		planDestroy:  w.GetServerCapabilities().GetPlanDestroy(),
		reusable:     w.GetServerCapabilities().GetGetProviderSchemaOptional(),
	}
	var err error
	if s.Provider, err = d.block(w.GetProvider().GetBlock()); err != nil {
		return nil, fmt.Errorf("provider config: %w", err)
	}
	if s.Resources, err = d.types(w.GetResourceSchemas()); err != nil {
		return nil, fmt.Errorf("resource type %w", err)
	}
	if s.DataSources, err = d.types(w.GetDataSourceSchemas()); err != nil {
		return nil, fmt.Errorf("data source %w", err)
	}
	if s.Ephemerals, err = d.types(w.GetEphemeralResourceSchemas()); err != nil {
		return nil, fmt.Errorf("ephemeral type %w", err)
	}
	if s.Functions, err = d.functions(w.GetFunctions()); err != nil {
		return nil, fmt.Errorf("function %w", err)
	}
	if s.Lists, err = d.types(w.GetListResourceSchemas()); err != nil {
		return nil, fmt.Errorf("list of %w", err)
	}
	for name, identity := range described.identities.GetIdentitySchemas() {
		if s.identities[name], err = d.identity(identity); err != nil {
			return nil, fmt.Errorf("identity of %s: %w", name, err)
		}
	}
	return s, nil
}

func (d schemaDecoder) identity(w *wire.ResourceIdentitySchema) (identitySchema, error) {
	types, attributes := map[string]cty.Type{}, map[string]*Attribute{}
	for _, a := range w.GetIdentityAttributes() {
		ty, err := d.valueType(a.GetType())
		if err != nil {
			return identitySchema{}, fmt.Errorf("%s: %w", a.GetName(), err)
		}
		types[a.GetName()] = ty
		attributes[a.GetName()] = &Attribute{
			Type: ty, Description: a.GetDescription(), Required: a.GetRequiredForImport(), Optional: !a.GetRequiredForImport(),
		}
	}
	return identitySchema{version: w.GetVersion(), ty: cty.Object(types), block: &Block{Attributes: attributes}}, nil
}

func (d schemaDecoder) types(schemas map[string]*wire.Schema) (map[string]*Type, error) {
	types := make(map[string]*Type, len(schemas))
	for name, w := range schemas {
		block, err := d.block(w.GetBlock())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		types[name] = &Type{
			Version: w.GetVersion(), Description: block.Description, Deprecated: block.Deprecated,
			Block: func() *Block { return block },
		}
	}
	return types, nil
}

func (d schemaDecoder) block(w *wire.Schema_Block) (*Block, error) {
	attributes, err := d.attributes(w.GetAttributes())
	if err != nil {
		return nil, err
	}
	b := &Block{
		Attributes:         attributes,
		Blocks:             make(map[string]*NestedBlock, len(w.GetBlockTypes())),
		Description:        w.GetDescription(),
		Deprecated:         w.GetDeprecated(),
		DeprecationMessage: w.GetDeprecationMessage(),
	}
	for _, nested := range w.GetBlockTypes() {
		name := nested.GetTypeName()
		nesting, ok := blockNestings[nested.GetNesting()]
		if !ok {
			return nil, fmt.Errorf("%s: %w", name, errNesting)
		}
		inner, err := d.sharedBlock(nested.GetBlock())
		if err != nil {
			return nil, fmt.Errorf("%s.%w", name, err)
		}
		if attributes[name] == nil { // Where the names clash, OpenTofu sees the attribute.
			b.Blocks[name] = &NestedBlock{
				Nesting:  nesting,
				Block:    inner,
				MinItems: int(nested.GetMinItems()),
				MaxItems: int(nested.GetMaxItems()),
			}
		}
	}
	return b, nil
}

func (d schemaDecoder) sharedBlock(w *wire.Schema_Block) (*Block, error) {
	data, err := proto.Marshal(w)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(data)
	if d.blocks[sum] == nil {
		d.blocks[sum], err = d.block(w)
	}
	return d.blocks[sum], err
}

func (d schemaDecoder) attributes(list []*wire.Schema_Attribute) (map[string]*Attribute, error) {
	attributes := make(map[string]*Attribute, len(list))
	for _, w := range list {
		a, err := d.attribute(w)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", w.GetName(), err)
		}
		attributes[w.GetName()] = a
	}
	return attributes, nil
}

func (d schemaDecoder) attribute(w *wire.Schema_Attribute) (*Attribute, error) {
	writeOnly, deprecationMessage := w.Version5()
	a := &Attribute{
		Description:        w.GetDescription(),
		Required:           w.GetRequired(),
		Optional:           w.GetOptional(),
		Computed:           w.GetComputed(),
		Sensitive:          w.GetSensitive(),
		WriteOnly:          w.GetWriteOnly() || writeOnly,
		Deprecated:         w.GetDeprecated(),
		DeprecationMessage: cmp.Or(w.GetDeprecationMessage(), deprecationMessage),
	}
	if w.GetNestedType() == nil {
		var err error
		a.Type, err = d.valueType(w.GetType())
		return a, err
	}
	nesting, ok := attributeNestings[w.GetNestedType().GetNesting()]
	if !ok {
		return nil, errNesting
	}
	inner, err := d.attributes(w.GetNestedType().GetAttributes())
	if err != nil {
		return nil, err
	}
	a.Nested = &NestedType{Nesting: nesting, Attributes: inner}
	a.Type = a.Nested.shape().Type
	return a, nil
}

func (d schemaDecoder) valueType(raw []byte) (cty.Type, error) {
	if ty, ok := d.valueTypes[string(raw)]; ok {
		return ty, nil
	}
	ty, err := codec.DecodeType(raw)
	if err == nil {
		d.valueTypes[string(raw)] = ty
	}
	return ty, err
}
