package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/rules"
)

// route is the way from the root to the field that a rule names.
type route []hop

type hop struct {
	*Field
	each bool // the rule said []: it means the items that are there, and asks for none
}

func (r route) end() *Field { return r[len(r)-1].Field }

func (r route) writeOnly() bool {
	return slices.ContainsFunc(r, func(h hop) bool { return h.WriteOnly })
}

// follow resolves a rule's path. A key of a map of plain values becomes a field of its own.
func (f *Field) follow(path rules.Path) (route, error) {
	var r route
	for i, step := range path {
		if f.sequence() && f.MaxItems == 1 {
			f = f.Element
			r = append(r, hop{Field: f})
		}
		if f.Kind == Map && f.Element.Kind == Primitive && f.named(step.Name) == nil {
			key := typeField(f.Element.Type)
			key.Hidden, key.Settable, key.JSON = f.Element.Hidden, f.Element.Settable, f.Element.JSON
			f.add(step.Name, key)
		}
		next := f.named(step.Name)
		switch {
		case next == nil && f.Element != nil:
			return nil, fmt.Errorf("%s holds many items; write %s[].%s", path[:i], path[:i], step.Name)
		case next == nil:
			return nil, fmt.Errorf("there is no attribute %s%s", path[:i+1], problem.Suggest(step.Name, f.names()))
		case step.Each && next.Element == nil:
			return nil, fmt.Errorf("%s is not a list, set or map, so it takes no []", step.Name)
		}
		f = next
		r = append(r, hop{Field: f})
		if step.Each {
			f = f.Element
			r = append(r, hop{Field: f, each: true})
		}
	}
	return r, nil
}

func (f *Field) names() []string {
	names := make([]string, len(f.Fields))
	for i, child := range f.Fields {
		names[i] = child.Name
	}
	return names
}

// collect returns the values at the end of the route that are not null. An unknown on the way
// stands for all that is below it.
func (r route) collect(v cty.Value) []cty.Value {
	switch {
	case v.IsNull():
		return nil
	case len(r) == 0 || !v.IsKnown():
		return []cty.Value{v}
	case r[0].Name != "":
		if next, ok := v.AsValueMap()[r[0].Name]; ok {
			return r[1:].collect(next)
		}
		return nil
	}
	var values []cty.Value
	for _, item := range v.Elements() {
		values = append(values, r[1:].collect(item)...)
	}
	return values
}

func (r route) names() []string {
	names := make([]string, len(r))
	for i, hop := range r {
		names[i] = hop.Name
	}
	return names
}

// pointer is the route as far as it leads through objects and maps, by the provider's names.
func (r route) pointer() (pointer string) {
	for i := 0; i < len(r) && r[i].Name != ""; i++ {
		pointer = doc.Child(pointer, r[i].Name)
	}
	return pointer
}

// path is the route as far as it leads to one value.
func (r route) path() cty.Path {
	var path cty.Path
	for _, hop := range r {
		switch {
		case hop.each:
			return path
		case hop.Name == "":
			path = path.IndexInt(0)
		default:
			path = path.GetAttr(hop.Name)
		}
	}
	return path
}

// Place is a path into a type's values, as callers may be told of it.
type Place struct {
	Pointer string // by the API's names, from the top of the spec or state
	Hidden  bool   // callers must not learn of it; Pointer then stops short of it
	// Pinned and ReadOnly say that no spec can have it, since a value rule or the provider sets it.
	Pinned, ReadOnly bool
	field            *Field
}

// Locate translates a provider's path. It stops at a set, whose items have no place, and at a
// sensitive value, whose keys are secret too.
func (t *Type) Locate(path cty.Path) Place {
	place := Place{field: t.Root()}
	for _, step := range path {
		f := place.field
		key, ok := stepKey(step)
		if !ok || f != nil && (f.Sensitive || f.Withheld || f.Kind == Set && f.MaxItems != 1) {
			break
		}
		next, as := f.renamed(key)
		if next != nil && next.Hidden {
			return Place{Pointer: place.Pointer, Hidden: true}
		}
		place.Pointer, place.field = doc.Child(place.Pointer, as), next
		if next != nil && !next.Settable && !place.Pinned && !place.ReadOnly {
			place.Pinned, place.ReadOnly = next.Pinned(), !next.Pinned()
		}
	}
	return place
}

// Top returns the top-level attribute that a provider's path leads into, or nil.
func (t *Type) Top(path cty.Path) *Field {
	if len(path) == 0 {
		return nil
	}
	key, _ := stepKey(path[0])
	return t.Root().named(key)
}

func stepKey(step cty.PathStep) (string, bool) {
	switch step := step.(type) {
	case cty.GetAttrStep:
		return step.Name, true
	case cty.IndexStep:
		if present(step.Key) && step.Key.Type() == cty.String {
			return step.Key.AsString(), true
		}
		if present(step.Key) && step.Key.Type() == cty.Number {
			i, _ := step.Key.AsBigFloat().Int64()
			return strconv.FormatInt(i, 10), true
		}
	}
	return "", false
}

// Reword puts the API's name for the place into a provider's text about it.
func (p Place) Reword(text string) string {
	if p.field == nil || p.field.As == p.field.Name {
		return text
	}
	return regexp.MustCompile(`\b`+regexp.QuoteMeta(p.field.Name)+`\b`).ReplaceAllLiteralString(text, p.field.As)
}
