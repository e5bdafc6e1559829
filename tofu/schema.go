package tofu

import (
	"fmt"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/tofu/internal/shape"
)

// Schema describes a provider's configuration and its types. It can be shared
// between goroutines and between processes of one binary, and must not be
// changed.
type Schema struct {
	Provider    *Block
	Resources   map[string]*Type
	DataSources map[string]*Type
	Ephemerals  map[string]*Type
	Functions   map[string]*Function
	// Lists describes the filter of each resource type that [Provider.List] takes.
	Lists map[string]*Type

	build        string // The id of the binary that gave it, if that has one.
	identities   map[string]identitySchema
	providerMeta bool // The provider has a provider_meta schema.
	planDestroy  bool // It wants to be asked before a destroy.
	reusable     bool // A process works without being asked for its schema.
	cacheErr     error
}

// identitySchema describes a resource type's identity. It is zero for a type
// that has none.
type identitySchema struct {
	version int64
	ty      cty.Type
	block   *Block
}

// Identity describes the identity of a resource type, and is nil if it has none.
// The attributes that an import needs are Required, and the others Optional.
func (s *Schema) Identity(typeName string) *Block { return s.identities[typeName].block }

// Type is a resource type, a data source, an ephemeral resource type or the filter of a list.
type Type struct {
	Version int64
	// Description and Deprecated are the block's, for a list that must not build it.
	Description string
	Deprecated  bool
	// Block returns the same block at every call. It may be built at the first:
	// all those of a large provider take 50 MB, and few are used.
	Block func() *Block

	build func() *Block // nil if the block is built already
}

// Glance returns a block like that of Block, and does not keep it. It is for a pass over all types.
func (t *Type) Glance() *Block {
	if t.build == nil {
		return t.Block()
	}
	return t.build()
}

// Block describes an object. It must not be copied or changed once one of its
// methods has been called.
type Block struct {
	Attributes         map[string]*Attribute
	Blocks             map[string]*NestedBlock
	Description        string
	Deprecated         bool
	DeprecationMessage string

	once sync.Once
	node *shape.Node
}

// Attribute describes one named value of an object.
type Attribute struct {
	// Type is always set, also when Nested is.
	Type        cty.Type
	Nested      *NestedType
	Description string

	Required bool
	Optional bool
	// Computed means that the provider chooses the value if the config has none.
	Computed bool
	// Sensitive is advice to whoever shows the value. Values carry no marks.
	Sensitive bool
	// WriteOnly means that the value is sent to the provider and never kept.
	WriteOnly bool

	Deprecated         bool
	DeprecationMessage string
}

// NestedType describes the objects inside an attribute.
type NestedType struct {
	Nesting    Nesting
	Attributes map[string]*Attribute
}

// NestedBlock describes the blocks of one name inside another block. A
// MaxItems of zero means no limit.
type NestedBlock struct {
	Nesting            Nesting
	Block              *Block
	MinItems, MaxItems int
}

// Nesting says how nested objects are collected.
type Nesting int

// The ways to nest. Where the objects of a list or map of blocks hold a value of
// dynamic type, they are collected in a tuple or an object instead.
const (
	NestingSingle Nesting = iota // One object, or null.
	NestingGroup                 // One object, never null. Only blocks nest this way.
	NestingList
	NestingSet
	NestingMap
)

var shapeNestings = map[Nesting]shape.Nesting{
	NestingSingle: shape.Single,
	NestingGroup:  shape.Group,
	NestingList:   shape.List,
	NestingSet:    shape.Set,
	NestingMap:    shape.Map,
}

// ImpliedType returns the type that the block's values conform to. It is
// cached, and safe for concurrent use.
func (b *Block) ImpliedType() cty.Type { return b.shape().Type }

// EmptyValue returns the value of a block with nothing set: null attributes,
// and empty collections for absent blocks.
func (b *Block) EmptyValue() cty.Value { return b.shape().EmptyObject() }

// shape is built on first use, since few of a large provider's types are used.
func (b *Block) shape() *shape.Node {
	if b == nil {
		return shape.Block(shape.Single, nil)
	}
	b.once.Do(func() {
		fields := attributeShapes(b.Attributes)
		for name, nested := range b.Blocks {
			fields[name] = shape.Block(shapeNestings[nested.Nesting], nested.Block.shape().Fields)
		}
		b.node = shape.Block(shape.Single, fields)
	})
	return b.node
}

func (t *NestedType) shape() *shape.Node {
	return shape.Nested(shapeNestings[t.Nesting], attributeShapes(t.Attributes))
}

func attributeShapes(attributes map[string]*Attribute) shape.Fields {
	fields := make(shape.Fields, len(attributes))
	for name, a := range attributes {
		node := &shape.Node{Type: a.Type}
		if a.Nested != nil {
			node = a.Nested.shape()
		}
		node.Optional, node.Computed, node.WriteOnly = a.Optional, a.Computed, a.WriteOnly
		fields[name] = node
	}
	return fields
}

// resourceType gathers what the calls need to know about one resource type.
type resourceType struct {
	name     string
	version  int64
	shape    *shape.Node
	identity identitySchema
}

func (s *Schema) resource(name string) (resourceType, error) {
	t := s.Resources[name]
	if t == nil {
		return resourceType{}, fmt.Errorf("the provider has no resource type %q", name)
	}
	return resourceType{name: name, version: t.Version, shape: t.Block().shape(), identity: s.identities[name]}, nil
}
