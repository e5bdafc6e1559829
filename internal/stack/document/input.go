package document

import (
	"math/big"
	"reflect"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/rules"
)

const (
	maxTypeLen    = 4 << 10
	maxPatternLen = 1 << 10
	maxEnum       = 1000
)

// Shape is what an input or an output says of its value.
type Shape struct {
	// Type is cty.DynamicPseudoType for `any`, and where none is given. A bare `list`, `set` or `map`
	// holds any. An object's attributes may be optional. Where the items of a list or a map differ
	// in type, its value is a tuple or an object.
	Type      cty.Type
	Sensitive bool
	Checks    rules.Checks // an output has none

	patternSize int // in instructions
}

// Inspects reports whether a value may fit the shape or not by what it holds, whatever its type.
func (s *Shape) Inspects() bool {
	return s.Type != cty.String && s.Type != cty.DynamicPseudoType || s.hasChecks()
}

func (s *Shape) hasChecks() bool { return !reflect.ValueOf(s.Checks).IsZero() }

// Input is an entry of `inputs`.
type Input struct {
	Name, Description string
	Shape
	Required bool      // it has no default
	Default  cty.Value // marked if the input is sensitive; null if it is required
}

// Output is an entry of `outputs`: a value, or {$value, $type, $description, $sensitive}. One that
// is not declared sensitive is still secret where its value is.
type Output struct {
	Name, Description string
	Shape
	value *value
}

var (
	inputKeys  = []string{"type", "default", "description", "sensitive", "pattern", "enum", "min_length", "max_length", "minimum", "maximum"}
	outputKeys = []string{"$value", "$type", "$description", "$sensitive"}
)

var hugeNumeral = regexp.MustCompile(`^[-+]?([0-9.]+[eEpP][-+]?[0-9]{4,}|[0-9.]{600,}([eEpP][-+]?[0-9]+)?)$`)

// conform converts a tree to the type, checks it and marks it.
func (s *Shape) conform(n *doc.Node, at *place, budget *budget, f *faults) cty.Value {
	var own faults
	v := decode(n, s.Type, at, budget, &own)
	if !own.any() {
		v = call(weighed, expr.Scope{"v": v}, at, budget, &own)
	}
	if !own.any() && budget.affordsChecks(sizeOf(n), s.patternSize+len(s.Checks.Enum), at, &own) {
		bare, _ := v.UnmarkDeep()
		for _, detail := range s.Checks.Faults(bare) {
			own.add(at, "%s", doc.Clip(detail, 2*maxPatternLen))
		}
	}
	if f.merge(&own); s.Sensitive {
		return v.Mark(expr.Sensitive)
	}
	return v
}

// isOpen reports whether every value conforms as it is.
func (s *Shape) isOpen() bool {
	return s.Type == cty.DynamicPseudoType && !s.Sensitive && !s.hasChecks()
}

func (p *parser) input(entry doc.Field, at *place) *Input {
	in := &Input{Name: entry.Key, Shape: Shape{Type: cty.DynamicPseudoType}, Required: true}
	var fallback doc.Field
	for _, f := range p.known(entry.Value, at, inputKeys) {
		switch at := at.field(f); f.Key {
		case "type":
			in.Type = p.typeOf(f.Value, at)
		case "default":
			fallback, in.Required = f, false
		case "description":
			in.Description = p.text(f.Value, at)
		case "sensitive":
			in.Sensitive = p.truth(f.Value, at)
		default:
			p.check(&in.Shape, f, at)
		}
	}
	if err := in.Checks.Fit(in.Type); err != nil {
		p.add(at, "%s", doc.Clip(err.Error(), maxAddressLen))
		in.Checks = rules.Checks{}
	}
	if in.Default = cty.NullVal(in.Type.WithoutOptionalAttributesDeep()); !in.Required {
		in.Default = in.conform(fallback.Value, at.field(fallback), p.budget, p.faults)
	}
	return in
}

func (p *parser) check(s *Shape, f doc.Field, at *place) {
	c := &s.Checks
	switch n := f.Value; f.Key {
	case "pattern":
		c.Pattern, s.patternSize = p.pattern(p.text(n, at), at)
	case "enum":
		if len(n.Items) > maxEnum {
			p.add(at, "must have at most %d items", maxEnum)
			return
		}
		for i, item := range p.items(n, at) {
			// Checks compare numbers by printing them, which takes as long as their exponent is large.
			if _, err := item.Decimal(); err != nil && hugeNumeral.MatchString(item.Text) {
				p.add(at.item(i, item), "reads as a number that is too large")
				continue
			}
			c.Enum = append(c.Enum, p.text(item, at.item(i, item)))
		}
	case "min_length":
		c.MinLength = p.length(n, at)
	case "max_length":
		c.MaxLength = p.length(n, at)
	case "minimum":
		c.Minimum = p.bound(n, at)
	case "maximum":
		c.Maximum = p.bound(n, at)
	}
}

func (p *parser) pattern(text string, at *place) (pattern *regexp.Regexp, size int) {
	if len(text) > maxPatternLen {
		p.add(at, "must have at most %d bytes", maxPatternLen)
	}
	if len(text) > maxPatternLen || p.stopped() {
		return nil, 0
	}
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		p.add(at, "%v", err)
		return nil, 0
	}
	program, _ := syntax.Compile(parsed.Simplify()) // what parses, compiles
	const compileCost = 200
	if !p.budget.affordsChecks(len(program.Inst), compileCost, at, p.faults) {
		return nil, 0
	}
	return regexp.MustCompile(text), len(program.Inst)
}

func (p *parser) length(n *doc.Node, at *place) *int {
	length, err := strconv.Atoi(n.Text)
	if err != nil || length < 0 {
		p.add(at, "must be a whole number, and not negative")
		return nil
	}
	return &length
}

func (p *parser) bound(n *doc.Node, at *place) *big.Float {
	v, err := expr.Number(n)
	if err != nil {
		p.add(at, "%v", err)
		return nil
	}
	return v.AsBigFloat()
}

func (p *parser) output(entry doc.Field, at *place) *Output {
	o := &Output{Name: entry.Key, Shape: Shape{Type: cty.DynamicPseudoType}}
	n := entry.Value
	if !slices.ContainsFunc(n.Fields, func(f doc.Field) bool { return slices.Contains(outputKeys, f.Key) }) {
		o.value = p.value(n, at)
		return o
	}
	for _, f := range p.known(n, at, outputKeys) {
		switch at := at.field(f); f.Key {
		case "$value":
			o.value = p.value(f.Value, at)
		case "$type":
			o.Type = p.typeOf(f.Value, at)
		case "$description":
			o.Description = p.text(f.Value, at)
		case "$sensitive":
			o.Sensitive = p.truth(f.Value, at)
		}
	}
	if o.value == nil {
		p.add(at, "$value is required")
		o.value = unreadable(n, at)
	}
	return o
}

func (p *parser) typeOf(n *doc.Node, at *place) cty.Type {
	text := strings.TrimSpace(n.Text)
	if text == "list" || text == "set" || text == "map" {
		text += "(any)"
	}
	if len(text) > maxTypeLen {
		p.add(at, "a type has at most %d bytes", maxTypeLen)
		return cty.DynamicPseudoType
	}
	if x, diags := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos); !diags.HasErrors() {
		if ty, diags := typeexpr.TypeConstraint(x); !diags.HasErrors() {
			return ty
		}
	}
	p.add(at, "must be string, number, bool, list, map, any, or a type such as list(string) or object({port = optional(number)})%s",
		problem.Suggest(text, []string{"string", "number", "bool", "list", "set", "map", "any"}))
	return cty.DynamicPseudoType
}
