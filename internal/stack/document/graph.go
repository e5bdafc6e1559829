package document

import (
	"iter"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/rules"
)

// Graph is a document with its inputs bound, and its modules and $for_each expanded. It has no cycle.
type Graph struct {
	Nodes []*Node // each after all that it depends on

	byAddress map[Address]*Node
	outputs   *Expr
	sensitive []*Expr
	moves     map[Address]*move // by source

	checked, assertions []*Expr // as in Ending
}

// Outputs returns the document's outputs, as a Map.
func (g *Graph) Outputs() *Expr { return g.outputs }

// Sensitive returns the outputs, and the arguments of modules, that are declared sensitive.
func (g *Graph) Sensitive() []*Expr { return g.sensitive }

// Mode says what a node is.
type Mode string

// The modes, declared by $type, $data and $ephemeral.
const (
	Managed   Mode = "managed"
	Data      Mode = "data"
	Ephemeral Mode = "ephemeral"
)

// Lifecycle is a resource's $lifecycle.
type Lifecycle struct {
	CreateBeforeDestroy, PreventDestroy bool
	IgnoreChanges                       []rules.Path // by the names that the document uses
}

// Node is one resource, data source or ephemeral value.
type Node struct {
	Address   Address
	Mode      Mode
	Type      string
	Absent    bool // $state is absent; nothing depends on such a node
	Lifecycle Lifecycle
	// DependsOn holds, in order, the nodes that evaluating this one reads, and those that its own
	// or an enclosing $depends_on names. It does not go on to their dependencies.
	DependsOn []Address
	Pos       doc.Pos // of its declaration, which for a module's member is in the module

	// The node as it is written. Pass.Evaluate evaluates these. Region and Import may be nil.
	Attributes, Region, Import *Expr

	Native *Native // nil for a document's

	self  *Expr
	moved *move // the innermost $from on or around it
}

// Label is the node's address as callers are shown it.
func (n *Node) Label() string {
	if n.Native != nil {
		return n.Native.Label
	}
	return n.Address.String()
}

// Pointer returns the JSON Pointer of the node's declaration. Its attributes are directly below.
func (n *Node) Pointer() string { return n.self.at.pointer() }

// Kind says how an Expr gets its value.
type Kind uint8

// The kinds of Expr.
const (
	Constant  Kind = iota // a value with no template in it, an input, ns, labels, name, or a key
	Template              // the text of Source, with References
	Map                   // an object of its Parts: written so, or a group, a $for_each or a module instance
	List                  // a list of its Parts: written so, or a list of members
	JSON                  // its Operand, encoded
	Converted             // its Operand, made to fit a Shape: a typed input of a module, or a typed output
	Element               // what its Operand holds at Key: an each.value that is computed from resources
	Resource              // the value of Node
	Computed              // what a Computation makes of its operands; only a Builder's graph has these

	waiting // a $depends_on, or all that it names of a group; it has no value
)

// Expr is something that has a value, in one instance of its module and its $for_each. The Exprs
// of a graph have no cycle, and an Expr that is used twice is the same pointer.
type Expr struct {
	Kind    Kind
	Node    *Node  // of a Resource
	Operand *Expr  // of JSON, Converted and Element
	Key     string // of an Element
	Shape   *Shape // of Converted
	// References are those of a Template, in order of appearance.
	References []Reference

	name   string
	at     *place
	scope  *scope
	value  *value    // nil unless it is written as a value
	fixed  cty.Value // of a Constant that is not written
	origin *Expr     // of a fixed each.value: the entry that it was computed from, or else the whole map

	operands []*Expr
	compute  Computation

	keys  []string
	parts []*Expr
	index map[string]*Expr // built on demand

	declaration *declaration // nil unless it is a member
	address     Address      // of a member
	repeat      *Expr        // the $for_each of a Map whose parts come from one
	anyKey      bool         // its keys are not known, and one part stands for all
	partial     bool         // a fault kept it from getting its parts
	order       *Expr        // what waits for all the nodes of this member

	needs                           []*Expr
	alias                           *Expr // what a Template that is nothing but a reference leads to
	opened, bound, followed, linked progress
	broken                          bool // it, or something that it needs, is at fault
	reads                           bool // it is a node, or needs one
	visit                           int
}

// Reference is the use of a variable in a template, followed as far as its steps are static.
type Reference struct {
	// Start and End bound the bytes of the template's source that stand for Target. What follows
	// them, such as ".result", applies to it.
	Start, End int
	// Target is nil for a guarded reference to a key that a $for_each lacks, which fails if it is
	// evaluated.
	Target *Expr
	Rest   []string // the constant steps after End

	path []string // the steps up to End
}

// Origin is Target, but leads on from an each.value to where the $for_each has it written.
func (r Reference) Origin() *Expr {
	if r.Target == nil || r.Target.origin == nil {
		return r.Target
	}
	return r.Target.origin.towards(r.Rest...)
}

// towards takes as many of the steps as are written out as maps.
func (e *Expr) towards(steps ...string) *Expr {
	for _, step := range steps {
		if e.Kind != Map || e.part(step) == nil {
			break
		}
		e = e.part(step)
	}
	return e
}

// Name says what e is, or is a part of: an address, or such as local.bucket or api.input.name.
func (e *Expr) Name() string { return e.name }

// Source returns e as it is written, or nil if it is not written as a value.
func (e *Expr) Source() *doc.Node {
	if e.value == nil {
		return nil
	}
	return e.value.source
}

// Static reports whether e reads no node, so that any Pass gives its value.
func (e *Expr) Static() bool { return !e.reads }

// Parts yields the keys and parts of a Map or a List, in order. It leaves out absent resources, or
// in a List yields nil for them.
func (e *Expr) Parts() iter.Seq2[string, *Expr] {
	return func(yield func(string, *Expr) bool) {
		for i, part := range e.parts {
			if part.isAbsent() {
				if part = nil; e.Kind == Map {
					continue
				}
			}
			if !yield(e.keys[i], part) {
				return
			}
		}
	}
}

func (e *Expr) isAbsent() bool { return e.declaration != nil && e.declaration.absent }

func (e *Expr) add(key string, part *Expr) {
	e.keys, e.parts = append(e.keys, key), append(e.parts, part)
}

// part finds a part, once all have been added.
func (e *Expr) part(key string) *Expr {
	const worthAMap = 8
	if e.anyKey {
		return e.parts[0]
	}
	if len(e.keys) < worthAMap {
		if i := slices.Index(e.keys, key); i >= 0 {
			return e.parts[i]
		}
		return nil
	}
	if e.index == nil {
		e.index = make(map[string]*Expr, len(e.keys))
		for i, key := range e.keys {
			e.index[key] = e.parts[i]
		}
	}
	return e.index[key]
}

// place returns where e is written, for a fault that names its instance.
func (e *Expr) place() *place { return e.at.as(e.name) }
