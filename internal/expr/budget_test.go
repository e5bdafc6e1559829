package expr_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/expr"
)

// iterate applies step, an expression of a, to first many times over.
func iterate(first, step string, times int) string {
	expression := "[" + first + "]"
	for range times {
		expression = fmt.Sprintf("[for a in %s : %s]", expression, step)
	}
	return expression
}

// spaces is an expression for a string of n spaces.
func spaces(n int) string { return fmt.Sprintf(`format("%%%ds", "")`, n) }

var costly = map[string]string{
	"late header":        `can(csvdecode("\n${` + spaces(100000) + `}\n${replace(` + spaces(400) + `, " ", "a\n")},"))`,
	"cut gzip":           `[for z in [substr(base64gzip(` + spaces(1000000) + `), 0, 1200)] : [for i in range(100) : can(base64gunzip(z))]]`,
	"doubled tuple":      iterate("1", "[a, a]", 40),
	"doubled object":     iterate("1", "{x = a, y = a}", 40),
	"doubled string":     iterate(`"x"`, `"${a}${a}"`, 40),
	"doubled type":       iterate("1", "true ? null : [a, a]", 40),
	"doubled escapes":    iterate(`"\\"`, "jsonencode(a)", 40),
	"nested sets":        iterate(`"x"`, "toset([for n in [1, 2] : {k = n == 1 ? a : null}])", 40),
	"nested loops":       `[for a in range(999) : [for b in range(999) : [for c in range(999) : 1 if false]]]`,
	"setproduct":         `setproduct(range(999), range(999), range(999))`,
	"indent":             `indent(1e12, "a\nb")`,
	"format width":       `format("%99999999999999999999999d", 1)`,
	"format precision":   `format("%.999999999f", 1)`,
	"format repeats":     `format(replace(` + spaces(9999) + `, " ", "%[1]s"), ` + spaces(99999) + `)`,
	"formatlist":         `formatlist("%9999999d", range(999))`,
	"join":               `join(` + spaces(999999) + `, range(999))`,
	"split":              `split("", ` + spaces(999999) + `)`,
	"replace":            `replace(` + spaces(99999) + `, "", ` + spaces(99999) + `)`,
	"replace by pattern": `replace(` + spaces(99999) + `, "/.*/", replace(` + spaces(9999) + `, " ", "$0"))`,
	"large pattern":      `regex("( ?){1000}x", ` + spaces(999999) + `)`,
	"distinct":           `distinct(split("", ` + spaces(9999) + `))`,
	"unifying":           `tolist(concat([1], split("", ` + spaces(19999) + `)))`,
	"colliding numbers":  `toset([for i in range(999) : 1 + i / 1e20])`,
	"try":                `try(indent(1e12, "\n"), 1)`,
	"can":                `can(indent(1e12, "\n"))`,
	"branch not taken":   `true ? "" : indent(1e12, "\n")`,
	"beside an unknown":  `any || indent(1e12, "\n") == ""`,
	"beside a secret":    `indent(1e12, secret.token)`,
}

func TestCostlyTemplatesAreStopped(t *testing.T) {
	t.Parallel()
	for name, expression := range costly {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := eval(t, expression); !errors.Is(err, expr.ErrBudget) {
				t.Errorf("got %v, want ErrBudget", err)
			}
		})
	}
}

func TestValuesCannotNestWithoutEnd(t *testing.T) {
	t.Parallel()
	template, value := parse(t, "${[a]}"), cty.True
	var err error
	for i := 0; i < 200 && err == nil; i++ {
		value, err = template.Eval(expr.Scope{"a": value}, nil)
	}
	if err == nil || !strings.Contains(err.Error(), "100 levels") {
		t.Errorf("got %v", err)
	}
}

func TestHonestWorkFits(t *testing.T) {
	t.Parallel()
	for _, expression := range []string{
		`{for i in range(1000) : "r${i}" => {name = format("%s-%04d", ns, i), port = 8000 + i}}`,
		`toset([for i in range(1000) : "zone-${i}"])`,
		`toset(range(1000))`,
		`[for m in [{for i in range(1000) : i => {name = "n${i}"}}] : [for key in keys(m) : lookup(m, key, null).name]]`,
		`join(",", flatten([for a in range(100) : [for b in range(100) : "${a}.${b}"]]))`,
		`setproduct(toset(["a", "b", "c"]), range(30))`,
		`base64encode(` + spaces(1<<20) + `)`,
		`replace(` + spaces(2000) + `, "/\\s/", "-")`,
	} {
		if _, err := eval(t, expression); err != nil {
			t.Errorf("%s: %v", expression, err)
		}
	}
}

func TestOneBudgetServesTheLargestStack(t *testing.T) {
	t.Parallel()
	template, budget := parse(t, "${ns}-${lower(name)}-${spec.rules[0].port}"), expr.NewBudget()
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for range 10_000 {
				if got, _, err := template.EvalString(scope, budget); got != "acme-ops-80" {
					t.Errorf("got %q, %v", got, err)
					return
				}
			}
		})
	}
	wg.Wait()
}

func TestABudgetIsSharedAndStaysSpent(t *testing.T) {
	t.Parallel()
	template, budget := parse(t, "${a}"), expr.NewBudget()
	large := expr.Scope{"a": str(strings.Repeat("x", 1<<20))}
	var err error
	done := 0
	for ; done < 1000 && err == nil; done++ {
		_, err = template.Eval(large, budget)
	}
	if !errors.Is(err, expr.ErrBudget) || done < 100 {
		t.Fatalf("got %v after %d evaluations", err, done)
	}
	if _, err := parse(t, "${1}").Eval(nil, budget); !errors.Is(err, expr.ErrBudget) {
		t.Errorf("got %v from a spent budget", err)
	}
}
