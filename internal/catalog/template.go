package catalog

import (
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
)

// template is a value from the config whose strings are templates.
type template struct {
	root       *doc.Node
	strings    map[*doc.Node]*expr.Template
	references [][]string // of all its strings
}

func parseTemplate(root *doc.Node) *template {
	t := &template{root: root, strings: map[*doc.Node]*expr.Template{}}
	for n := range root.All() {
		if n.Kind != doc.String {
			continue
		}
		if parsed, err := expr.Parse(n.Text); err == nil { // package config has reported the rest
			t.strings[n] = parsed
			t.references = append(t.references, parsed.References()...)
		}
	}
	return t
}

// fit reports whatever is wrong with the template as a value of f, as far as that can be told
// before it is evaluated.
func (c *compiler) fit(t *template, f *Field, what string, partial bool) bool {
	d := decoder{partial: partial, opaque: func(n *doc.Node) bool {
		if n.Kind != doc.String {
			return false
		}
		if t.strings[n] == nil {
			return true
		}
		_, literal := t.strings[n].Literal()
		return !literal
	}}
	d.value(f, t.root, "")
	for _, fault := range d.faults {
		c.misfit(doc.Pos{Line: fault.Line, Column: fault.Column}, "%s%s %s", what, fault.Pointer, fault.Detail)
	}
	return len(d.faults) == 0
}

func reads(references [][]string, variable string) bool {
	return slices.ContainsFunc(references, func(r []string) bool { return r[0] == variable })
}

// eval returns the template's unmarked value, as a value of f.
func (t *template) eval(f *Field, scope expr.Scope, budget *expr.Budget) (cty.Value, error) {
	results := map[*doc.Node]*doc.Node{}
	for n := range t.root.All() {
		if s := t.strings[n]; s != nil {
			v, err := s.Eval(scope, budget)
			if err != nil {
				return cty.NilVal, err
			}
			v, _ = v.UnmarkDeep() // what is secret is known from the references, when the rule is compiled
			results[n] = encode(nil, v, false)
		}
	}
	return trusted(f, t.root.Rewrite("", func(n *doc.Node, _ string) *doc.Node { return results[n] }))
}

// trusted reads a tree that the operator or the gateway wrote.
func trusted(f *Field, n *doc.Node) (cty.Value, error) {
	d := decoder{partial: true}
	v := d.value(f, n, "")
	if len(d.faults) > 0 {
		return cty.NilVal, errors.New(problem.Of(problem.Invalid, d.faults...).Detail)
	}
	return v, nil
}
