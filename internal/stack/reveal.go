package stack

import (
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/rules"
)

var oneReference = regexp.MustCompile(`^\$\{\s*[\w-]+(\.[\w-]+|\[\d+\]|\["[^"$%]*"\])*\s*\}$`)

// passesOn reports whether a template gives the value of its one reference, untouched.
func passesOn(e *document.Expr) bool {
	return len(e.References) == 1 && oneReference.MatchString(e.Source().Text)
}

// use is an expression, and whether its value is used or only passed on.
type use struct {
	expr *document.Expr
	used bool
}

// checkReveal holds a document to the rule for refs: to use a member's sensitive value takes the
// reveal grant, since a provider may hand it back as a plain one. An output that only passes the
// value on is no use of it. The check is on what is written, so its result tells nothing of the value.
func (p *planner) checkReveal(e *document.Expr, steps []string, used bool) error {
	if e == nil || e.Static() {
		return nil
	}
	if e.Kind == document.Resource {
		m := p.byNode[e.Node.Address]
		if m == nil || m.Type == nil || !used || !holdsSensitive(m.Type.Root(), steps) && !m.keepsSecret(steps) {
			return nil
		}
		return p.request.Permit.check(auth.Reveal, m.Type.As)
	}
	if p.cleared[use{e, used}] {
		return nil
	}
	p.cleared[use{e, used}] = true
	for _, reference := range e.References {
		if err := p.checkReveal(reference.Target, reference.Rest, used || !passesOn(e)); err != nil {
			return err
		}
	}
	for _, part := range e.Parts() {
		if err := p.checkReveal(part, nil, used); err != nil {
			return err
		}
	}
	return p.checkReveal(e.Operand, nil, used || e.Kind == document.Converted && e.Shape.Inspects())
}

// keepsSecret reports whether a sensitive value that an earlier document put in a plain attribute
// may still be there, at these steps: the attribute is computed, or its changes are ignored.
func (m *Member) keepsSecret(steps []string) bool {
	if m.Record == nil || len(m.Record.Secret) == 0 {
		return false
	}
	return slices.ContainsFunc(m.Type.Root().Fields, func(f *catalog.Field) bool {
		ignored := slices.ContainsFunc(m.Node.Lifecycle.IgnoreChanges, func(path rules.Path) bool { return path[0].Name == f.As })
		return (len(steps) == 0 || steps[0] == f.As) && (ignored || f.HoldsComputed()) &&
			slices.ContainsFunc(m.Record.Secret, func(pointer string) bool { return doc.Steps(pointer)[0] == f.Name })
	})
}

// permitted is a member's value for a $for_each, which is evaluated before checkReveal can be asked.
// What the caller may not reveal is unknown in it, so that not even an error tells of that.
func (p *planner) permitted(m *Member) cty.Value {
	v := m.value()
	if p.request.Permit.check(auth.Reveal, m.Type.As) == nil {
		return v
	}
	v, marks := v.UnmarkDeepWithPaths()
	v, _ = cty.Transform(v, func(path cty.Path, v cty.Value) (cty.Value, error) { // which cannot fail
		if slices.ContainsFunc(marks, func(marked cty.PathValueMarks) bool { return marked.Path.Equals(path) }) {
			return cty.UnknownVal(v.Type()).Mark(expr.Sensitive), nil
		}
		return v, nil
	})
	return v
}

func holdsSensitive(f *catalog.Field, steps []string) bool {
	for _, step := range steps {
		if f.Sensitive || f.Kind == catalog.Any {
			break
		}
		if f = f.Called(step); f == nil {
			return false
		}
	}
	return f.HoldsSensitive()
}
