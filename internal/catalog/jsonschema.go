package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/rules"
)

// Use is a place in the API at which a tree of fields appears. Each has a schema of its own.
type Use uint8

const (
	// InSpec is a spec as it is sent. Only a module's variable is nullable in it: elsewhere a null says nothing.
	InSpec Use = iota
	// InPatch is a merge patch over a spec.
	InPatch
	// InSavedSpec is a spec as it is shown. It promises no attribute and no check: values are
	// redacted, objects are adopted as they are, and rules change.
	InSavedSpec
	// InState is a state as it is shown. Any value may be null, or be left out as redacted or unknown.
	InState
)

func (u Use) sent() bool { return u == InSpec || u == InPatch }

func (u Use) has(f *Field) bool {
	switch u {
	case InState:
		return f.Shown()
	case InSavedSpec:
		return f.Settable && !f.WriteOnly
	default:
		return f.Settable
	}
}

// demanded reports whether every spec must hold the field. A caller cannot read a sensitive or
// write-only value back, so it need not send one again.
func (f *Field) demanded() bool { return f.Required && f.Settable && !f.Sensitive && !f.WriteOnly }

// schema describes a field below the root. Inherited are the checks of the collection that holds it.
func (s *schemas) schema(f *Field, use Use, inherited rules.Checks) *doc.Node {
	n := s.shape(f, use, inherited)
	variable := f.Nullable && f.Name != "" && use == InSpec
	if f.Kind != Any && (use == InState || use == InPatch || variable || f.Nullable && use == InSavedSpec) { // a schema with no type takes null as it is
		n.Add("nullable", doc.True())
	}
	if use == InPatch || variable {
		n.Add("x-omitempty", doc.True()) // or a generated Go client clears all that it does not set
	}
	if n.Get("properties") != nil || n.Get("enum") != nil {
		return s.share(n)
	}
	return n
}

func (s *schemas) shape(f *Field, use Use, inherited rules.Checks) *doc.Node {
	n, checks := doc.NewMap(), f.Checks
	if !use.sent() || f.JSON { // the checks bind its text, of which a schema for an object can say nothing
		checks = rules.Checks{}
	}
	if f.Element == nil && !f.JSON {
		checks.Pattern = cmp.Or(checks.Pattern, inherited.Pattern)
		checks.Minimum, checks.Maximum = cmp.Or(checks.Minimum, inherited.Minimum), cmp.Or(checks.Maximum, inherited.Maximum)
		if checks.Enum == nil {
			checks.Enum = inherited.Enum
		}
	}
	if name := f.jsonType(); name != "" {
		n.Add("type", doc.Text(name))
	}
	if text := f.describe(use, checks); text != "" {
		n.Add("description", doc.Text(text))
	}
	switch f.Kind {
	case Object:
		if s.addProperties(n, f, use, rules.Checks{}); use.sent() {
			n.Add("additionalProperties", doc.False())
		}
	case Map:
		if s.addProperties(n, f, use, checks); !f.Element.Hidden {
			n.Add("additionalProperties", s.schema(f.Element, use, checks))
		} else if use.sent() {
			n.Add("additionalProperties", doc.False())
		}
	case List, Set:
		if use == InPatch {
			n.Add("items", s.schema(f.Element, InSpec, checks)) // a patch replaces a list whole
		} else {
			n.Add("items", s.schema(f.Element, use, checks))
		}
	default:
		f.addValueChecks(n, checks)
	}
	if f.JSON {
		n.Add("additionalProperties", doc.True())
	}
	f.addLengths(n, use, checks)
	f.addMarks(n, use)
	if use == InSpec && !f.Shape(f.preset).IsNull() && !f.HasDefault() {
		n.Add("default", withoutNulls(f.Shape(f.preset)))
	}
	return n
}

// withoutNulls leaves out the attributes that are not set, since a spec's schema takes no null.
func withoutNulls(n *doc.Node) *doc.Node {
	out := n.Copy()
	for node := range out.All() {
		node.Fields = slices.DeleteFunc(node.Fields, func(entry doc.Field) bool { return entry.Value.IsNull() })
	}
	return out
}

func (f *Field) jsonType() string {
	switch {
	case f.Kind == Any:
		return ""
	case f.sequence():
		return "array"
	case f.Kind != Primitive || f.JSON:
		return "object"
	case f.Type == cty.Bool:
		return "boolean"
	default:
		return f.Type.FriendlyName()
	}
}

func (s *schemas) addProperties(n *doc.Node, f *Field, use Use, inherited rules.Checks) {
	properties := doc.NewMap()
	var required []string
	for _, child := range f.Fields {
		if !use.has(child) {
			continue
		}
		properties.Add(child.As, s.schema(child, use, inherited))
		if use == InSpec && child.demanded() {
			required = append(required, child.As)
		}
	}
	if required != nil {
		n.Add("required", doc.Texts(required...))
	}
	if properties.Fields != nil || f.Kind == Object {
		n.Add("properties", s.tellApart(properties, f.Kind == Map))
	}
}

// goOnly finds what Go's regular expressions have and those of JSON Schema lack.
var goOnly = regexp.MustCompile(`\(\?[^:]|\\[AzQpP]|\\x\{|\[:\^?[a-z]+:\]`)

func (f *Field) addValueChecks(n *doc.Node, checks rules.Checks) {
	if checks.Pattern != nil && !goOnly.MatchString(checks.Pattern.String()) {
		n.Add("pattern", doc.Text(checks.Pattern.String()))
	}
	if checks.Minimum != nil {
		n.Add("minimum", encode(nil, cty.NumberVal(checks.Minimum), false))
	}
	if checks.Maximum != nil {
		n.Add("maximum", encode(nil, cty.NumberVal(checks.Maximum), false))
	}
	if f.Kind == Primitive && checks.Enum != nil {
		choices := &doc.Node{Kind: doc.List}
		for _, text := range checks.Enum {
			if v, err := primitive(f.Type, doc.Text(text)); err == nil {
				choices.Items = append(choices.Items, encode(nil, v, false))
			}
		}
		n.Add("enum", choices)
	}
}

func (f *Field) addLengths(n *doc.Node, use Use, checks rules.Checks) {
	unit, least, most := "Length", 0, checks.MaxLength
	switch {
	case !use.sent() || f.Kind == Map && use == InPatch:
		return
	case f.Kind == Map:
		unit = "Properties"
	case f.sequence():
		unit, least = "Items", f.MinItems
	}
	if checks.MinLength != nil {
		least = max(least, *checks.MinLength)
	}
	if f.MaxItems > 0 && (most == nil || f.MaxItems < *most) {
		most = &f.MaxItems
	}
	if least > 0 {
		n.Add("min"+unit, doc.Int(least))
	}
	if most != nil {
		n.Add("max"+unit, doc.Int(*most))
	}
}

func (f *Field) addMarks(n *doc.Node, use Use) {
	switch {
	case f.Kind == Primitive && f.Type == cty.Number:
		n.Add("format", doc.Text("double")) // without it, generators choose float32
	case f.Kind == Primitive && f.Type == cty.String && !f.JSON && (f.Sensitive || f.WriteOnly):
		n.Add("format", doc.Text("password"))
	}
	mark := func(key string, holds bool) {
		if holds {
			n.Add(key, doc.True())
		}
	}
	mark("deprecated", f.Deprecated)
	mark("writeOnly", f.WriteOnly)
	mark("x-sensitive", f.Sensitive)
	mark("x-immutable", f.Immutable && use.sent())
}

// describe adds to the field's description what a reader of generated code would not see otherwise.
func (f *Field) describe(use Use, checks rules.Checks) string {
	var notes []string
	note := func(holds bool, text string) {
		if holds {
			notes = append(notes, text)
		}
	}
	note(f.Deprecated && f.DeprecationMessage != "", "Deprecated: "+strings.TrimSuffix(strings.TrimSpace(f.DeprecationMessage), ".")+".")
	note(use == InSpec && f.Required && !f.demanded(), "Required at create.")
	note(use == InSpec && f.HasDefault(), "Left out, it gets a default.")
	note(use == InState && f.Pinned(), "Set by the gateway.")
	note(use.sent() && f.Immutable, strings.TrimRight("Immutable: "+f.Reason, ":. ")+".")
	note(f.drifts && use.sent(), "A change to it in the backend is left alone.")
	note(f.WriteOnly, "Write-only: never stored or shown.")
	note(f.Sensitive && !f.WriteOnly, "Sensitive: shown only with `reveal`.")
	if f.Element == nil && checks.Pattern != nil {
		note(goOnly.MatchString(checks.Pattern.String()), "It must match the RE2 pattern `"+checks.Pattern.String()+"`.")
	}
	note(f.Kind == Any && checks.Enum != nil, "One of: "+strings.Join(checks.Enum, ", ")+".")
	return strings.TrimSpace(strings.TrimSpace(f.Description) + "\n\n" + strings.Join(notes, " "))
}
