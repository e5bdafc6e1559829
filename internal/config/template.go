package config

import (
	"slices"
	"strings"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
)

// scope is the variables that a template sees.
type scope []string

var (
	credentialScope = scope{"ns", "region"}
	processScope    = scope{"ns", "region", "secret"}
	ruleScope       = scope{"ns", "region", "name", "spec", "secret"}
	stateScope      = scope{"ns", "region", "name", "spec", "secret", "state"}

	// Only rules whose results are never shown see the provider's settings.
	keyScope    = scope{"ns", "region", "name", "spec", "secret", "provider"}
	lookupScope = scope{"ns", "region", "secret", "provider", "id"}
	foundScope  = scope{"ns", "region", "secret", "provider", "id", "state"}
)

// placeholder stands for a template that is at fault, and for an unset variable. It is valid in
// every scope, and it is no constant, so later checks conclude nothing from it.
const placeholder = "${ns}"

// template reads a template. It gives the placeholder for one that is at fault.
func template(s scope) reader[*expr.Template] {
	return func(v value) (*expr.Template, bool) {
		t, err := expr.Parse(v.templateSource(s))
		return t, err == nil
	}
}

func ruleTemplate(s scope) reader[*Template] {
	return func(v value) (*Template, bool) {
		t, ok := template(s)(v)
		return &Template{t, v.node.Pos}, ok && v.must(v.node.Kind != doc.String || v.node.Text != "", "not be empty; null switches a rule off")
	}
}

// tree reads any value, whose strings are templates.
func tree(s scope) reader[*doc.Node] {
	return func(v value) (*doc.Node, bool) { return v.templateTree(s), true }
}

// mapTree is tree for a value that must be a map.
func mapTree(s scope) reader[*doc.Node] {
	return func(v value) (*doc.Node, bool) {
		if !v.must(v.node.Kind == doc.Map, "be a map") {
			return nil, false
		}
		return v.templateTree(s), true
	}
}

func (v value) templateTree(s scope) *doc.Node {
	n := &doc.Node{Kind: v.node.Kind, Text: v.node.Text, Pos: v.node.Pos}
	if n.Kind == doc.String {
		n.Text = v.templateSource(s)
	}
	for _, item := range v.node.Items {
		n.Items = append(n.Items, value{v.decoder, item, v.name, item.Pos}.templateTree(s))
	}
	for _, f := range v.node.Fields {
		if envReference.MatchString(f.Key) {
			v.faultf(f.Pos, "the key %q names an environment variable, which only a value can", f.Key)
		}
		f.Value = value{v.decoder, f.Value, f.Key, f.Pos}.templateTree(s)
		n.Fields = append(n.Fields, f)
	}
	return n
}

// templateSource returns a valid template with the environment's values in it.
func (v value) templateSource(s scope) string {
	if !v.isScalar() {
		return placeholder
	}
	// The language's errors quote their source, so it judges one without the values.
	keep := func(literal string) string { return literal } // it reads $${ as a literal too
	t, err := expr.Parse(substitute(v.node.Text, func(string) string { return "…" }, keep))
	escape := quoteAsData
	if err == nil {
		if _, plain := t.Literal(); plain {
			escape = expr.Escape
		}
		err = t.Check(s...)
	}
	source := substitute(v.node.Text, func(name string) string {
		if text, set := v.getenv(name); set {
			return escape(text)
		}
		return placeholder
	}, keep)

	if err != nil {
		v.failf("is not a valid template: %v", err)
		return placeholder
	}
	if !v.hasCredentials && t.Check(slices.DeleteFunc(slices.Clone(s), func(name string) bool { return name == "secret" })...) != nil {
		v.failf("uses secret, but has no credentials: only a provider can have those")
		return placeholder
	}
	if _, err := expr.Parse(source); err != nil {
		v.failf("is not a valid template once its variables are filled in")
		return placeholder
	}
	return source
}

var stringEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "$", `\u0024`, "%", `\u0025`)

// quoteAsData is expr.Escape for text that may land in a quoted string within ${…}.
func quoteAsData(text string) string {
	if strings.ContainsAny(text, "\"\\\r\n{") {
		return `${"` + stringEscapes.Replace(text) + `"}`
	}
	return expr.Escape(text)
}
