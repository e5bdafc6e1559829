package catalog

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/tofu"
)

// Kind is the shape of a field's value.
type Kind uint8

// The kinds of field. Any is a dynamic value, or one of the rare tuples.
const (
	Any Kind = iota
	Primitive
	Object
	List
	Set
	Map
)

// Field is one place in a type's values, with the rules that bear on it. Attributes, nested
// attributes, blocks and the insides of object types all take this one shape.
type Field struct {
	Name    string // the provider's; empty for the root and for an element
	As      string // the API's
	Kind    Kind
	Type    cty.Type
	Fields  []*Field // an Object's attributes, or the keys of a Map that rules name; sorted by Name
	Element *Field   // of a List, Set or Map

	Description        string
	Deprecated         bool
	DeprecationMessage string
	MinItems, MaxItems int // of a block; a MaxItems of 0 is no limit

	Settable  bool // a caller may send it
	Required  bool // a caller must send it
	Nullable  bool // a null is a value for it, and not its absence, as for a module's variable
	Nested    bool // a module writes it as blocks
	Computed  bool
	Sensitive bool // shown only on request
	WriteOnly bool // never stored or shown
	Hidden    bool // neither sent nor shown
	Withheld  bool // a rule fills it from the credentials, so the state never shows it
	JSON      bool // the provider's string holds a JSON object, which is how the API has it
	Immutable bool
	Reason    string // why it is immutable
	Checks    rules.Checks

	drifts   bool      // its drift is ignored
	bareID   bool      // an optional id that only a module may set, since the provider may not mean it
	block    bool      // absent is empty, not null
	pin      *template // the value rule
	fallback *template // the default rule
	preset   *doc.Node // the default of a blueprint's input, which only its schema needs
	rulePath string    // the key of its frozen default
	filled   bool      // it, or a field below it, has a value or default rule
	summoned bool      // it is made when absent, to hold such a rule
}

// Pinned reports whether a value rule sets the field.
func (f *Field) Pinned() bool { return f.pin != nil }

// HasDefault reports whether a default rule sets the field when the caller does not.
func (f *Field) HasDefault() bool { return f.fallback != nil }

// Shown reports whether the field is part of the state that callers see.
func (f *Field) Shown() bool { return !f.Hidden && !f.Withheld && !f.WriteOnly }

func (f *Field) sequence() bool { return f.Kind == List || f.Kind == Set }

// named returns the field below f that the provider calls name, or nil.
func (f *Field) named(name string) *Field {
	i, ok := slices.BinarySearchFunc(f.Fields, name, func(f *Field, name string) int { return cmp.Compare(f.Name, name) })
	if !ok {
		return nil
	}
	return f.Fields[i]
}

// at returns the field for a key of an Object or Map, by the provider's name. It is nil where the
// schema says nothing, as it does inside a dynamic value.
func (f *Field) at(name string) *Field {
	if f == nil {
		return nil
	}
	return cmp.Or(f.named(name), f.Element)
}

// renamed is at, and also returns the key as the API has it.
func (f *Field) renamed(name string) (child *Field, as string) {
	child = f.at(name)
	if child == nil {
		return nil, name
	}
	return child, cmp.Or(child.As, name)
}

func (f *Field) element() *Field {
	if f == nil {
		return nil
	}
	return f.Element
}

// absent is the value of a field that the caller left out.
func (f *Field) absent() cty.Value {
	switch {
	case !f.block:
		return cty.NullVal(f.Type)
	case f.Kind == Object:
		return f.blank()
	case f.Kind == Map:
		v, _ := f.mapOf(nil) // only mixed elements fail
		return v
	default:
		v, _ := f.sequenceOf(nil)
		return v
	}
}

// blank is an Object with every attribute absent.
func (f *Field) blank() cty.Value {
	attributes := make(map[string]cty.Value, len(f.Fields))
	for _, child := range f.Fields {
		attributes[child.Name] = child.absent()
	}
	return cty.ObjectVal(attributes)
}

// contains reports whether f, or any field below it, passes the test.
func (f *Field) contains(test func(*Field) bool) bool {
	return test(f) || f.Element != nil && f.Element.contains(test) ||
		slices.ContainsFunc(f.Fields, func(child *Field) bool { return child.contains(test) })
}

func (f *Field) add(name string, child *Field) {
	child.Name, child.As = name, name
	i, _ := slices.BinarySearchFunc(f.Fields, name, func(f *Field, name string) int { return cmp.Compare(f.Name, name) })
	f.Fields = slices.Insert(f.Fields, i, child)
}

// rootField is the field tree of a whole type, whose spec has no id of SDKv2's.
func rootField(block *tofu.Block) *Field {
	root := blockField(block)
	// SDKv2 adds an optional, undescribed id to every type, and then refuses it in a config.
	if id := root.named("id"); id != nil && id.Computed && id.Description == "" {
		id.Settable, id.bareID = false, id.Settable
	}
	return root
}

// fieldsOf is the field tree of t. Many data sources find their object by its id, and declare that just as
// SDKv2 declares the id that it adds. So only the provider can tell whether their spec may have one. It may not
// under attribute rules, since an id could find what those keep a caller from.
func (t *Type) fieldsOf(block *tofu.Block) *Field {
	if t.Data && t.plain {
		return blockField(block)
	}
	return rootField(block)
}

func blockField(block *tofu.Block) *Field {
	f := objectField(block.ImpliedType(), block.Attributes)
	f.Description, f.Deprecated, f.DeprecationMessage = block.Description, block.Deprecated, block.DeprecationMessage
	for name, nested := range block.Blocks {
		child := nest(blockField(nested.Block), nested.Nesting, f.Type.AttributeType(name))
		child.Nested, child.block = true, nested.Nesting != tofu.NestingSingle
		child.Required = nested.MinItems > 0
		if child.sequence() {
			child.MinItems, child.MaxItems = nested.MinItems, nested.MaxItems
		}
		f.add(name, child)
	}
	return f
}

func objectField(ty cty.Type, attributes map[string]*tofu.Attribute) *Field {
	f := &Field{Kind: Object, Type: ty, Settable: true}
	for name, a := range attributes {
		f.add(name, attributeField(a))
	}
	return f
}

func attributeField(a *tofu.Attribute) *Field {
	var f *Field
	if a.Nested == nil {
		f = typeField(a.Type)
	} else {
		types := make(map[string]cty.Type, len(a.Nested.Attributes))
		for name, nested := range a.Nested.Attributes {
			types[name] = nested.Type
		}
		f = nest(objectField(cty.Object(types), a.Nested.Attributes), a.Nested.Nesting, a.Type)
	}
	f.Description, f.Deprecated, f.DeprecationMessage = a.Description, a.Deprecated, a.DeprecationMessage
	f.Settable, f.Required, f.Computed = a.Required || a.Optional, a.Required, a.Computed
	f.Sensitive, f.WriteOnly = a.Sensitive, a.WriteOnly
	return f
}

// nest wraps an object in the collection that its nesting mode asks for.
func nest(object *Field, nesting tofu.Nesting, ty cty.Type) *Field {
	kind, ok := map[tofu.Nesting]Kind{tofu.NestingList: List, tofu.NestingSet: Set, tofu.NestingMap: Map}[nesting]
	if !ok {
		return object
	}
	return &Field{
		Kind: kind, Type: ty, Element: object, Settable: true,
		Description: object.Description, Deprecated: object.Deprecated, DeprecationMessage: object.DeprecationMessage,
	}
}

func typeField(ty cty.Type) *Field {
	f := &Field{Type: ty, Settable: true}
	switch {
	case ty.IsPrimitiveType():
		f.Kind = Primitive
	case ty.IsObjectType():
		f.Kind = Object
		for name, attribute := range ty.AttributeTypes() {
			f.add(name, typeField(attribute))
		}
	case ty.IsListType():
		f.Kind, f.Element = List, typeField(ty.ElementType())
	case ty.IsSetType():
		f.Kind, f.Element = Set, typeField(ty.ElementType())
	case ty.IsMapType():
		f.Kind, f.Element = Map, typeField(ty.ElementType())
	}
	return f
}
