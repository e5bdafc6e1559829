// Package shape holds the rules that tie a resource's values to its schema: what
// to propose to a provider, and what to accept from it. Blocks and nested
// attributes are one kind of tree here, since the rules hardly tell them apart.
//
// It is pure. It knows nothing of providers, processes or the wire, and its
// errors name paths but never values.
package shape

import (
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
)

// Nesting says how a node collects its objects.
type Nesting int

// The ways to nest.
const (
	Plain Nesting = iota // An attribute with no schema inside it.
	Single
	Group
	List
	Set
	Map
)

// Fields are the attributes and blocks of an object.
type Fields map[string]*Node

// Node is an attribute or a block. The whole of a resource is a Single block.
//
// Apart from Conform, its methods expect values that Conform accepts.
type Node struct {
	Type    cty.Type
	Nesting Nesting
	Fields  Fields

	Optional, Computed, WriteOnly bool

	block bool
	// What lies below the node, so that walks can skip the rest.
	holdsBlocks, holdsWriteOnly bool
}

// Nested returns an attribute that holds objects.
func Nested(nesting Nesting, fields Fields) *Node {
	n := &Node{Nesting: nesting, Fields: fields}
	for _, f := range fields {
		n.holdsBlocks = n.holdsBlocks || f.block
		n.holdsWriteOnly = n.holdsWriteOnly || f.WriteOnly || f.holdsWriteOnly
	}
	switch object := n.objectType(); nesting {
	case List:
		n.Type = cty.List(object)
	case Set:
		n.Type = cty.Set(object)
	case Map:
		n.Type = cty.Map(object)
	default:
		n.Type = object
	}
	return n
}

// Block returns a block.
func Block(nesting Nesting, fields Fields) *Node {
	n := Nested(nesting, fields)
	n.block = true
	if (nesting == List || nesting == Map) && n.Type.HasDynamicTypes() {
		// Its objects may differ in type, so they come in a tuple or an object.
		n.Type = cty.DynamicPseudoType
	}
	return n
}

func (n *Node) objectType() cty.Type {
	types := make(map[string]cty.Type, len(n.Fields))
	for name, f := range n.Fields {
		types[name] = f.Type
	}
	return cty.Object(types)
}

// EmptyObject returns one of the node's objects with nothing set.
func (n *Node) EmptyObject() cty.Value {
	values := make(map[string]cty.Value, len(n.Fields))
	for name, f := range n.Fields {
		values[name] = f.unset()
	}
	return cty.ObjectVal(values)
}

// unset returns the value of a node that a config does not mention.
func (n *Node) unset() cty.Value {
	dynamic := n.Type == cty.DynamicPseudoType
	switch {
	case !n.block || n.Nesting == Single:
		return cty.NullVal(n.Type)
	case n.Nesting == Group:
		return n.EmptyObject()
	case n.Nesting == Set:
		return cty.SetValEmpty(n.Type.ElementType())
	case n.Nesting == List && dynamic:
		return cty.EmptyTupleVal
	case n.Nesting == List:
		return cty.ListValEmpty(n.Type.ElementType())
	case dynamic:
		return cty.EmptyObjectVal
	default:
		return cty.MapValEmpty(n.Type.ElementType())
	}
}

// Conform checks that v is unmarked and has the node's shape.
func (n *Node) Conform(v cty.Value) error {
	if v.Type() == cty.NilType {
		return errors.New("a value is required")
	}
	if v.ContainsMarked() {
		return errors.New("the value must carry no marks")
	}
	return n.ConformUnmarked(v)
}

// ConformUnmarked is Conform for a value that is known to have no marks, such as
// one that has just been decoded. Looking for them costs more than the rest.
func (n *Node) ConformUnmarked(v cty.Value) error {
	if err := conformType(nil, v.Type(), n.Type); err != nil {
		return err
	}
	return n.conformDynamic(nil, v)
}

// conformDynamic looks inside the blocks whose type, being dynamic, admits
// anything.
func (n *Node) conformDynamic(path cty.Path, v cty.Value) error {
	if !n.block || !present(v) || !n.Type.HasDynamicTypes() {
		return nil
	}
	dynamic := n.Type == cty.DynamicPseudoType
	if k := kindOf(v.Type()); dynamic && (n.Nesting == List && k != sequence || n.Nesting == Map && k != mapping) {
		return errorAt(path, errors.New("a collection of blocks is required"))
	}
	for key, object := range n.objects(v) {
		at := n.into(path, key)
		if dynamic {
			if err := conformType(at, object.Type(), n.objectType()); err != nil {
				return err
			}
		}
		for name, f := range n.Fields {
			if err := f.conformDynamic(at.GetAttr(name), field(object, name, f)); err != nil {
				return err
			}
		}
	}
	return nil
}

func conformType(path cty.Path, got, want cty.Type) error {
	faults := got.TestConformance(want)
	if len(faults) == 0 {
		return nil
	}
	if fault, ok := errors.AsType[cty.PathError](faults[0]); ok {
		path = append(path.Copy(), fault.Path...)
	}
	return errorAt(path, faults[0])
}

func errorAt(path cty.Path, err error) error {
	if len(path) == 0 {
		return err
	}
	return fmt.Errorf("%s: %w", FormatPath(path), err)
}

// FillBlocks replaces each null collection of blocks with an empty one, and each
// null group with an empty object. Providers expect that form, though SDKv2 does
// not always return it.
func (n *Node) FillBlocks(v cty.Value) cty.Value {
	if !n.holdsBlocks {
		return v
	}
	return n.mapObjects(v, func(_, object cty.Value) cty.Value {
		return n.mapFields(object, func(_ string, f *Node, v cty.Value) cty.Value {
			if f.block && v.IsNull() && f.Nesting != Single {
				return f.unset()
			}
			return f.FillBlocks(v)
		})
	})
}

// WithoutWriteOnly replaces each write-only value with null.
func (n *Node) WithoutWriteOnly(v cty.Value) cty.Value {
	if n.WriteOnly {
		return cty.NullVal(v.Type())
	}
	if !n.holdsWriteOnly {
		return v
	}
	return n.mapObjects(v, func(_, object cty.Value) cty.Value {
		return n.mapFields(object, func(_ string, f *Node, v cty.Value) cty.Value {
			return f.WithoutWriteOnly(v)
		})
	})
}
