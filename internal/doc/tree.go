package doc

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// String names the kind as it reads in an error: "must be a list, not a string".
func (k Kind) String() string {
	names := [...]string{Null: "null", Bool: "a boolean", Number: "a number", String: "a string", List: "a list", Map: "an object", Unknown: "an unknown value"}
	if int(k) >= len(names) {
		return "kind " + strconv.Itoa(int(k))
	}
	return names[k]
}

var pointerUnescapes = strings.NewReplacer("~0", "~", "~1", "/")

// At returns the value at a JSON Pointer (RFC 6901), or nil if there is none.
func (n *Node) At(pointer string) *Node {
	if pointer != "" && pointer[0] != '/' {
		return nil
	}
	for _, step := range Steps(pointer) {
		if n == nil || n.Kind != List {
			n = n.Get(step)
			continue
		}
		i, err := strconv.Atoi(step)
		if err != nil || i < 0 || i >= len(n.Items) || strconv.Itoa(i) != step {
			return nil
		}
		n = n.Items[i]
	}
	return n
}

// MergePatch applies a JSON Merge Patch (RFC 7386). It changes neither argument, and the result
// shares nodes with both. What the patch names takes the patch's position. A nil patch, unlike a
// null, changes nothing.
func MergePatch(target, patch *Node) *Node {
	if patch == nil {
		return target
	}
	if patch.Kind != Map {
		return patch
	}
	merged := &Node{Kind: Map, Pos: patch.Pos}
	var old []Field
	if target != nil && target.Kind == Map {
		old = target.Fields
		merged.Pos = cmp.Or(patch.Pos, target.Pos)
	}
	inPatch, inTarget := keyIndex(patch.Fields), keyIndex(old)
	for _, f := range old {
		if i := inPatch(f.Key); i < 0 {
			merged.Fields = append(merged.Fields, f)
		} else if change := patch.Fields[i]; !change.Value.IsNull() {
			merged.Fields = append(merged.Fields, Field{f.Key, cmp.Or(change.Pos, f.Pos), MergePatch(f.Value, change.Value)})
		}
	}
	for _, f := range patch.Fields {
		if inTarget(f.Key) < 0 && !f.Value.IsNull() {
			merged.Fields = append(merged.Fields, Field{f.Key, f.Pos, MergePatch(nil, f.Value)})
		}
	}
	return merged
}

// Equal reports whether two trees are the same JSON, whatever the order of their keys. Nil equals
// null. So `True` equals `true`, but `1.10` is not `1.1`: either may be bound for a string.
func Equal(a, b *Node) bool {
	switch {
	case a.IsNull() || b.IsNull():
		return a.IsNull() && b.IsNull()
	case a.Kind == List || b.Kind == List:
		return a.Kind == b.Kind && slices.EqualFunc(a.Items, b.Items, Equal)
	case a.Kind == Map || b.Kind == Map:
		return a.Kind == b.Kind && equalFields(a.Fields, b.Fields)
	case a.Kind == String && b.Kind == String:
		return a.Text == b.Text
	default:
		return a.Kind == b.Kind && a.Text == b.Text || bytes.Equal(a.AppendJSON(nil), b.AppendJSON(nil))
	}
}

func equalFields(a, b []Field) bool {
	if len(a) != len(b) {
		return false
	}
	find := keyIndex(b)
	for _, f := range a {
		if i := find(f.Key); i < 0 || !Equal(f.Value, b[i].Value) {
			return false
		}
	}
	return true
}

// Lookup returns a Get for those who ask for many keys, since each then takes constant time.
func (n *Node) Lookup() func(key string) *Node {
	if n == nil {
		return n.Get
	}
	find := keyIndex(n.Fields)
	return func(key string) *Node {
		if i := find(key); i >= 0 {
			return n.Fields[i].Value
		}
		return nil
	}
}

// keyIndex returns a function that gives the index of the first field with a key, or -1, in
// constant time.
func keyIndex(fields []Field) func(key string) int {
	const worthAMap = 16
	var index map[string]int
	if len(fields) >= worthAMap {
		index = make(map[string]int, len(fields))
		for i, f := range slices.Backward(fields) {
			index[f.Key] = i
		}
	}
	return func(key string) int {
		if index == nil {
			return slices.IndexFunc(fields, func(f Field) bool { return f.Key == key })
		}
		if i, ok := index[key]; ok {
			return i
		}
		return -1
	}
}

// Steps splits a JSON Pointer into its keys.
func Steps(pointer string) []string {
	steps := strings.Split(pointer, "/")[1:]
	for i, step := range steps {
		steps[i] = pointerUnescapes.Replace(step)
	}
	return steps
}

// With returns a copy of a map in which a key has this value.
func (n *Node) With(key string, value *Node) *Node {
	with := *n
	with.Fields = slices.Clone(n.Fields)
	if i := slices.IndexFunc(n.Fields, func(f Field) bool { return f.Key == key }); i >= 0 {
		with.Fields[i].Value = value
	} else {
		with.Fields = append(with.Fields, Field{Key: key, Value: value})
	}
	return &with
}

// Any reports whether some node of a tree passes the test.
func (n *Node) Any(test func(*Node) bool) bool {
	return test(n) ||
		slices.ContainsFunc(n.Items, func(item *Node) bool { return item.Any(test) }) ||
		slices.ContainsFunc(n.Fields, func(f Field) bool { return f.Value.Any(test) })
}

// All yields every node of a tree in source order. It looks below a node only after yielding it.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		n.Any(func(n *Node) bool { return !yield(n) })
	}
}

// Size counts a tree's values, and those that it shares each time.
func (n *Node) Size() int {
	size := 0
	for range n.All() {
		size++
	}
	return size
}

// HasUnknown reports whether some part of a tree is unknown.
func (n *Node) HasUnknown() bool { return n.Any(func(n *Node) bool { return n.Kind == Unknown }) }

// Rewrite copies a tree that stands at a pointer, less its positions and flags. Each node for which
// replace returns one is replaced by that.
func (n *Node) Rewrite(pointer string, replace func(n *Node, pointer string) *Node) *Node {
	if replacement := replace(n, pointer); replacement != nil {
		return replacement
	}
	out := &Node{Kind: n.Kind, Text: n.Text}
	for i, item := range n.Items {
		out.Items = append(out.Items, item.Rewrite(pointer+"/"+strconv.Itoa(i), replace))
	}
	for _, f := range n.Fields {
		out.Add(f.Key, f.Value.Rewrite(Child(pointer, f.Key), replace))
	}
	return out
}

// Copy returns a tree that shares no node with n, and has no positions or flags.
func (n *Node) Copy() *Node {
	out := &Node{Kind: n.Kind, Text: n.Text}
	for _, item := range n.Items {
		out.Items = append(out.Items, item.Copy())
	}
	for _, f := range n.Fields {
		out.Add(f.Key, f.Value.Copy())
	}
	return out
}
