package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
)

// decoder is what is gathered while one file is read. Nothing stops at a fault.
type decoder struct {
	opts      Options
	file, dir string
	faults    Faults
	unset     []string

	hasVault       bool
	hasCredentials bool     // of the provider being read
	secrets        []string // likewise
}

// value is a node, and what to call it in a fault.
type value struct {
	*decoder
	node *doc.Node
	name string
	key  doc.Pos // of its key; of the node itself for an item
}

// A reader turns a value into a T. If it cannot, it has said why, unless the cause is a variable
// that may be unset.
type reader[T any] func(value) (T, bool)

// keys says how to read each key of a map.
type keys map[string]func(value)

func (d *decoder) faultf(pos doc.Pos, format string, args ...any) {
	d.faults = append(d.faults, Fault{d.file, pos, fmt.Sprintf(format, args...)})
}

// failf reports a sentence whose subject is the value.
func (v value) failf(format string, args ...any) {
	pos := v.node.Pos
	if v.node.Kind == doc.Map || v.node.Kind == doc.Null {
		pos = v.key
	}
	v.faultf(pos, "%s %s", v.name, fmt.Sprintf(format, args...))
}

// must reports that the value breaks a rule, unless it holds.
func (v value) must(holds bool, rule string) bool {
	if !holds {
		v.failf("must %s", rule)
	}
	return holds
}

// entries returns the entries of a map. Null is an empty map.
func (v value) entries() []value {
	v.must(v.node.Kind == doc.Map || v.node.Kind == doc.Null, "be a map")
	entries := make([]value, len(v.node.Fields))
	for i, f := range v.node.Fields {
		entries[i] = value{v.decoder, f.Value, f.Key, f.Pos}
	}
	return entries
}

// object reads a map of known keys. A key whose value is null counts as left out.
func (v value) object(known keys, required ...string) {
	for _, entry := range v.entries() {
		switch read := known[entry.name]; {
		case read == nil:
			names := slices.Sorted(maps.Keys(known))
			v.faultf(entry.key, "unknown key %q in %s%s", entry.name, v.name, hint(entry.name, names))
		case !entry.node.IsNull():
			read(entry)
		}
	}
	for _, key := range required {
		if !v.has(key) && (v.node.Kind == doc.Map || v.node.Kind == doc.Null) {
			v.failf("needs %s", key)
		}
	}
}

// hint names the nearest choice, or all of them when none is near.
func hint(name string, choices []string) string {
	if nearest := problem.Suggest(name, choices); nearest != "" {
		return nearest
	}
	return "; the choices are " + strings.Join(choices, ", ")
}

func (v value) has(key string) bool { return !v.node.Get(key).IsNull() }

// count says how many of these keys a map has.
func (v value) count(keys ...string) (n int) {
	for _, key := range keys {
		if v.has(key) {
			n++
		}
	}
	return n
}

func (v value) exactlyOne(keys ...string) {
	if v.node.Kind == doc.Map && v.count(keys...) != 1 {
		v.failf("needs exactly one of %s", strings.Join(keys, ", "))
	}
}

func (v value) notBoth(a, b string) {
	if v.count(a, b) == 2 {
		v.failf("cannot have both %s and %s", a, b)
	}
}

// into stores what read returns, and leaves the default where it fails.
func into[T any](target *T, read reader[T]) func(value) {
	return func(v value) {
		if result, ok := read(v); ok {
			*target = result
		}
	}
}

// section reads a map of known keys under a key.
func section(known keys, required ...string) func(value) {
	return func(v value) { v.object(known, required...) }
}

// list reads each item of a list, and leaves out those that fail.
func list[T any](read reader[T]) reader[[]T] {
	return func(v value) (items []T, ok bool) {
		for i, node := range v.node.Items {
			if item, ok := read(value{v.decoder, node, fmt.Sprintf("%s[%d]", v.name, i), node.Pos}); ok {
				items = append(items, item)
			}
		}
		return items, v.must(v.node.Kind == doc.List, "be a list")
	}
}

// some is list, where an empty one would be a mistake.
func some[T any](read reader[T]) reader[[]T] {
	return func(v value) ([]T, bool) {
		items, ok := list(read)(v)
		return items, ok && v.must(len(v.node.Items) > 0, "not be empty")
	}
}

// named reads each entry of a map whose keys the user chooses, and leaves out those that fail.
func named[T any](read reader[T]) reader[[]T] {
	return func(v value) (items []T, ok bool) {
		for _, entry := range v.entries() {
			if item, ok := read(entry); ok {
				items = append(items, item)
			}
		}
		return items, true
	}
}
