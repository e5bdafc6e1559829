// Package expr is the one template evaluator: HCL's template syntax over cty values, with a fixed
// set of pure functions, and for a Terraform module those of its Host. Templates are input, so their size and their work are bounded, and no
// error shows a sensitive value. It knows no variable: callers say what is in scope.
//
// HCL parses, and supplies the operators and indexing. The walk over the syntax tree is our own,
// because HCL's has no place to count its work or to stop.
package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Scope holds the variables that a template sees.
type Scope map[string]cty.Value

// Template is a parsed template. It is safe for concurrent use.
type Template struct {
	source string
	root   hclsyntax.Expression // nil for a literal
	text   string               // what a literal gives
}

// String returns the source.
func (t *Template) String() string { return t.source }

// Literal returns the text of a template that is nothing but text and escapes.
func (t *Template) Literal() (string, bool) { return t.text, t.root == nil }

// References returns each variable that the template reads, with the attribute and string-index
// steps that follow it in the source. A number or a computed index ends the path. Paths come in
// order of appearance, each once.
func (t *Template) References() [][]string {
	var paths [][]string
	seen := map[string]bool{}
	for _, traversal := range t.variables() {
		path := staticPath(traversal)
		if key := fmt.Sprintf("%q", path); !seen[key] {
			seen[key] = true
			paths = append(paths, path)
		}
	}
	return paths
}

// SpellsOut reports whether the template has a text or a number of its own, beside what it reads.
func (t *Template) SpellsOut() (found bool) {
	if t.root == nil {
		return t.text != ""
	}
	_ = hclsyntax.VisitAll(t.root, func(n hclsyntax.Node) hcl.Diagnostics {
		if literal, ok := n.(*hclsyntax.LiteralValueExpr); ok && !literal.Val.IsNull() && literal.Val.Type() != cty.Bool {
			found = true
		}
		return nil
	})
	return found
}

func (t *Template) variables() []hcl.Traversal {
	if t.root == nil {
		return nil
	}
	return t.root.Variables()
}

func staticPath(traversal hcl.Traversal) []string {
	path := []string{traversal.RootName()}
	for _, step := range traversal[1:] {
		key := stepKey(step)
		if key.Type() != cty.String {
			break
		}
		path = append(path, key.AsString())
	}
	return path
}

// Check reports variables other than those given, unknown functions, and calls with the wrong
// number of arguments. It joins the first few faults into one error.
func (t *Template) Check(variables ...string) error {
	if t.root == nil {
		return nil
	}
	const maxFaults = 5 // each costs a search for the nearest name
	var faults []error
	reported := map[string]bool{}
	for _, traversal := range t.variables() {
		if name := traversal.RootName(); len(faults) < maxFaults && !reported[name] && !slices.Contains(variables, name) {
			reported[name] = true
			faults = append(faults, at(traversal.SourceRange(), unknownName("variable", name, slices.Values(variables))))
		}
	}
	_ = hclsyntax.VisitAll(t.root, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && len(faults) < maxFaults {
			if err := new(evaluator).checkCall(call); err != nil {
				faults = append(faults, at(call.NameRange, err))
			}
		}
		return nil
	})
	return errors.Join(faults...)
}

// Eval evaluates the template and charges the work to budget; a nil budget stands for a new one.
// A template that is one interpolation, "${x}", gives x with its type, and any other a string.
// Marks and unknowns flow into the result. Like every cty string, the result is in Unicode NFC.
func (t *Template) Eval(scope Scope, budget *Budget) (cty.Value, error) {
	return t.evaluate(evaluator{scope: scope}, budget, false)
}

// EvalString is Eval for a result that must be a known string, number or bool.
func (t *Template) EvalString(scope Scope, budget *Budget) (text string, sensitive bool, err error) {
	value, err := t.evaluate(evaluator{scope: scope}, budget, true)
	if err != nil {
		return "", false, err
	}
	if !value.IsKnown() {
		return "", false, errors.New("the result of the template is not known yet")
	}
	sensitive = value.HasMark(Sensitive)
	value, _ = value.Unmark()
	return value.AsString(), sensitive, nil
}

func (t *Template) evaluate(e evaluator, budget *Budget, asString bool) (value cty.Value, err error) {
	if budget == nil {
		budget = NewBudget()
	}
	e.budget = budget
	if t.root == nil {
		if err := e.spend(len(t.text)); err != nil {
			return cty.NilVal, err
		}
		return cty.StringVal(t.text), nil
	}
	defer func() {
		// cty panics on what it does not expect, and the text of a panic may hold any value.
		if recover() != nil {
			value, err = cty.NilVal, at(t.root.Range(), errUndefined)
		}
	}()
	if value, err = e.result(t.root, asString); err != nil {
		return cty.NilVal, e.locate(t.root, err)
	}
	return value, nil
}

func (e *evaluator) checkCall(call *hclsyntax.FunctionCallExpr) error {
	if call.Name == "try" || call.Name == "can" {
		if call.ExpandFinal || len(call.Args) == 0 || call.Name == "can" && len(call.Args) > 1 {
			return errors.New("can takes one argument and try at least one, and neither takes ... after it")
		}
		return nil
	}
	f, ok := e.function(call.Name)
	switch {
	case !ok:
		return unknownName("function", call.Name, slices.Values(append(slices.Collect(maps.Keys(functions)), "try", "can")))
	case call.ExpandFinal:
		return nil
	default:
		return f.checkArity(call.Name, len(call.Args))
	}
}
