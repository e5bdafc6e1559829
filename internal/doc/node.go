// Package doc is the one tree for JSON and YAML input. Every value knows where it stood, and every
// scalar keeps its text. It knows no schema: what a scalar means is for its reader to say.
package doc

import (
	"slices"
	"strconv"
	"strings"
)

// Kind is the JSON type of a node.
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
	Unknown // what a template gives before an apply has made its value; never parsed or stored
)

// Pos is a place in the source, counted from 1. The zero Pos is nowhere.
type Pos struct{ Line, Column int }

// Node is a value. Nodes may be shared between trees, so a parsed node is never changed.
type Node struct {
	Kind Kind
	// Secret and Ephemeral say where a template's value came from. They hold for all below the node.
	Secret, Ephemeral bool
	// Text is a string's value, or a bool or number as it was written: `True`, `0644`, `1.10`.
	Text   string
	Items  []*Node
	Fields []Field // in source order, with no key twice
	Pos    Pos
}

// Field is one entry of a map.
type Field struct {
	Key   string
	Pos   Pos // of the key
	Value *Node
}

// Text returns a String node.
func Text(s string) *Node { return &Node{Kind: String, Text: s} }

// True returns a node for true.
func True() *Node { return &Node{Kind: Bool, Text: "true"} }

// False returns a node for false.
func False() *Node { return &Node{Kind: Bool, Text: "false"} }

// Int returns a node for a whole number.
func Int(i int) *Node { return &Node{Kind: Number, Text: strconv.Itoa(i)} }

// Texts returns a list of strings.
func Texts(texts ...string) *Node {
	n := &Node{Kind: List}
	for _, text := range texts {
		n.Items = append(n.Items, Text(text))
	}
	return n
}

// NewMap returns an empty map, to be filled by Add.
func NewMap() *Node { return &Node{Kind: Map} }

// Add gives a key that it lacks to a map that is still being built, and returns the map.
func (n *Node) Add(key string, value *Node) *Node {
	n.Fields = append(n.Fields, Field{Key: key, Value: value})
	return n
}

// Without returns a copy of a map that lacks these keys.
func (n *Node) Without(keys ...string) *Node {
	without := *n
	without.Fields = slices.DeleteFunc(slices.Clone(n.Fields), func(f Field) bool { return slices.Contains(keys, f.Key) })
	return &without
}

// Get returns the value at a key, or nil if n is nil, is no map or lacks the key.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	if i := slices.IndexFunc(n.Fields, func(f Field) bool { return f.Key == key }); i >= 0 {
		return n.Fields[i].Value
	}
	return nil
}

// IsNull reports whether the value is null or absent.
func (n *Node) IsNull() bool { return n == nil || n.Kind == Null }

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Child extends a JSON Pointer by one key.
func Child(pointer, key string) string { return pointer + "/" + pointerEscapes.Replace(key) }
