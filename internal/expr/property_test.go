package expr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/tofugate/tofugate/internal/expr"
)

// awkward generates text from what is special in a template.
var awkward = rapid.StringOfN(rapid.RuneFrom([]rune("$$%%{{}~\"\\ \n\r\tab\uFEFF\u2028é")), 0, 12, -1)

func TestEscape(t *testing.T) {
	t.Parallel()
	neighbours := [][4]string{ // before, after, and what each gives
		{"", "", "", ""}, {"a", "{b}", "a", "{b}"}, {"${ns}", "${ns}", "acme", "acme"},
		{"${ns~}", "${~ns}", "acme", "acme"}, {"%{if true}", "%{endif}", "", ""},
	}
	rapid.Check(t, func(t *rapid.T) {
		first, second := awkward.Draw(t, "first"), awkward.Draw(t, "second")
		for _, n := range neighbours {
			source := n[0] + expr.Escape(first) + expr.Escape(second) + n[1]
			template, err := expr.Parse(source)
			if err != nil {
				t.Fatalf("%q: %v", source, err)
			}
			if got, _, err := template.EvalString(scope, nil); got != n[2]+first+second+n[3] || err != nil {
				t.Fatalf("%q gives %q, %v", source, got, err)
			}
			if _, ok := template.Literal(); !ok && n[0] == "" {
				t.Fatalf("%q is not a literal", source)
			}
		}
	})
}

// Text without an interpolation never reaches HCL, and must mean what it would there.
func TestPlainTextAgreesWithHCL(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		source := "a" + awkward.Draw(t, "text") + " "
		plain, err := expr.Parse(source)
		if err != nil {
			return
		}
		want, ok := plain.Literal()
		template, err := expr.Parse(source + "${ns}")
		if !ok || err != nil && strings.Contains(source, "\r") {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		if got, _, err := template.EvalString(scope, nil); got != want+"acme" {
			t.Fatalf("got %q, %v; want %q", got, err, want+"acme")
		}
	})
}

// expressions generates expressions from forms in which each @ is a smaller expression.
func expressions(leaves, forms []string, depth int) *rapid.Generator[string] {
	if depth == 0 {
		return rapid.SampledFrom(leaves)
	}
	inner := rapid.OneOf(expressions(leaves, forms, depth-1), rapid.SampledFrom(leaves))
	return rapid.Custom(func(t *rapid.T) string {
		form := rapid.SampledFrom(forms).Draw(t, "form")
		for range strings.Count(form, "@") {
			form = strings.Replace(form, "@", "("+inner.Draw(t, "inner")+")", 1)
		}
		return form
	})
}

var (
	leaves = []string{`0`, `1.5`, `"1"`, `"a"`, `true`, `null`, `[1, 2]`, `ns`, `spec.tags`, `spec.zones`, `spec.rules`, `spec.empty`, `spec.none`}
	forms  = []string{
		`[@, @]`, `{a = @, @ = 1}`, `@[@]`, `@[*]`, `@[*].port`, `@ + @`, `-@`, `@ < @`, `@ == @`, `!@`, `@ == @ && @ != @`, `@ == @ || @ != @`,
		`"x${@}"`, `[for k, v in @ : [k, v, @]]`, `{for v in @ : v => @... if v != @}`, `"%{for v in @}${v}%{endfor}"`,
		`@ == @ ? spec.tags : {a = 1}`, `true ? [@] : []`,
	}
)

// applyDifferences makes a node of HCL's differ in the two ways that we do. The right side of && or
// || excuses no error on the left, and the condition of a for is evaluated only for elements.
func applyDifferences(node hclsyntax.Node) hcl.Diagnostics {
	if x, ok := node.(*hclsyntax.BinaryOpExpr); ok && x.Op.ShortCircuit != nil {
		original, strict := x.Op, *x.Op
		strict.ShortCircuit = func(left, right cty.Value, leftDiags, rightDiags hcl.Diagnostics) (cty.Value, hcl.Diagnostics) {
			if leftDiags.HasErrors() {
				return cty.UnknownVal(cty.Bool), leftDiags
			}
			return original.ShortCircuit(left, right, leftDiags, rightDiags)
		}
		x.Op = &strict
	}
	if x, ok := node.(*hclsyntax.ForExpr); ok && x.CondExpr != nil {
		x.CondExpr = elementCondition{x.CondExpr, x.ValVar}
	}
	return nil
}

// elementCondition passes the trial that HCL gives a condition, with an unknown for the element.
type elementCondition struct {
	hclsyntax.Expression
	element string
}

func (c elementCondition) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if !ctx.Variables[c.element].IsKnown() {
		return cty.True, nil
	}
	return c.Expression.Value(ctx)
}

func TestEvalAgreesWithHCL(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		source := "${" + expressions(leaves, forms, 2).Draw(t, "expression") + "}"
		reference, _ := hclsyntax.ParseTemplate([]byte(source), "", hcl.InitialPos)
		_ = hclsyntax.VisitAll(reference, applyDifferences)
		want, diags := reference.Value(&hcl.EvalContext{Variables: scope})
		template, err := expr.Parse(source)
		if err != nil {
			t.Fatal(err)
		}
		got, err := template.Eval(scope, nil)
		if diags.HasErrors() != (err != nil) || err == nil && !got.RawEquals(want) {
			t.Fatalf("got %#v, %v; HCL gives %#v, %v", got, err, want, diags)
		}
	})
}

// checkSecrecy fails if the password is in an error, or in a part of a value that is not marked.
func checkSecrecy(fatalf func(string, ...any), value cty.Value, err error) {
	if err != nil {
		if strings.Contains(err.Error(), password) || strings.Contains(err.Error(), "goroutine") {
			fatalf("the error shows too much: %v", err)
		}
		return
	}
	_ = cty.Walk(value, func(path cty.Path, v cty.Value) (bool, error) {
		shown := fmt.Sprintf("%#v", path)
		if !v.IsMarked() && v.Type() == cty.String {
			shown += v.GoString()
		}
		if strings.Contains(shown, password) {
			fatalf("the secret is not marked in %#v", value)
		}
		return !v.IsMarked(), nil
	})
}

func TestSecretsStayMarked(t *testing.T) {
	t.Parallel()
	secrets := append([]string{`secret.token`, `secret`, `vault`, `[secret.token]`, `keys(vault)`, `later`, `any`}, leaves...)
	calls := append([]string{`try(@, @)`, `@ ? @ : @`, `merge(@...)`}, forms...)
	for name := range strings.FieldsSeq("keys values flatten reverse sort distinct compact one tolist toset tomap tostring jsonencode") {
		calls = append(calls, name+"(@)")
	}
	for name := range strings.FieldsSeq(`merge concat zipmap lookup element chunklist coalesce coalescelist setunion setproduct join
		format formatlist regex parseint`) {
		calls = append(calls, name+"(@, @)")
	}
	rapid.Check(t, func(t *rapid.T) {
		template, err := expr.Parse("${" + expressions(secrets, calls, 2).Draw(t, "expression") + "}")
		if err != nil {
			t.Fatal(err)
		}
		value, err := template.Eval(scope, nil)
		checkSecrecy(t.Fatalf, value, err)
	})
}

func FuzzTemplate(f *testing.F) {
	for expression := range results {
		f.Add("${" + expression + "}")
	}
	f.Add("a $${b} %{if can(vault[secret.token])}${later}%{endif}${<<-E\n  ${any}\n  E\n}")
	f.Fuzz(func(t *testing.T, source string) {
		template, err := expr.Parse(source)
		if err != nil || strings.Contains(source, password) {
			return
		}
		template.References()
		checked := template.Check()
		value, err := template.Eval(scope, nil)
		checkSecrecy(t.Fatalf, value, err)
		if text, ok := template.Literal(); ok && (checked != nil || err != nil || !value.RawEquals(str(text))) {
			t.Fatalf("the literal %q gives %#v, %v, %v", text, value, err, checked)
		}
	})
}
