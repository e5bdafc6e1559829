package stack_test

import (
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testgateway"
)

// Each document has MARKER where a write-only value is written, and KEPT in what must still be stored.
func TestNoPartOfAWriteOnlyValueIsStored(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, testgateway.Config)
	const other = `b: {$type: test_dynamic, input: KEPT}`
	for name, text := range map[string]string{
		"text":    `resources: {a: {$type: test_write_only, password_wo: "MARKER-${b.id}"}, ` + other + `}`,
		"call":    `resources: {a: {$type: test_write_only, password_wo: '${jsonencode({id = b.id, pin = "MARKER"})}'}, ` + other + `}`,
		"input":   `inputs: {p: {}}, values: {p: MARKER}, resources: {a: {$type: test_write_only, password_wo: "Bearer ${input.p}"}, ` + other + `}`,
		"default": `inputs: {p: {default: MARKER}}, resources: {a: {$type: test_write_only, password_wo: "${upper(input.p)}"}, ` + other + `}`,
		"local":   `locals: {p: MARKER, q: "${local.p}:"}, resources: {a: {$type: test_write_only, password_wo: "${local.q}${ns}"}, ` + other + `}`,
		"each":    `resources: {a: {$for_each: {k: {p: MARKER}}, $type: test_write_only, password_wo: "x${each.value.p}"}, ` + other + `}`,
		"block": `inputs: {login: {type: map}}, values: {login: {token_wo: MARKER}},
			resources: {a: {$type: test_write_only, login: "${input.login}"}, ` + other + `}`,
		"module": `modules: {m: {inputs: {p: {}}, resources: {a: {$type: test_write_only, password_wo: "x${input.p}"}}}},
			resources: {m: {$module: m, p: MARKER}, ` + other + `}`,
		"shared": `inputs: {user: {}, p: {}}, values: {user: KEPT, p: MARKER},
			resources: {a: {$type: test_write_only, login: {user: "${input.user}", token_wo: "${input.user}:${input.p}"}}}`,
		"beside": `inputs: {db: {type: map}}, values: {db: {user: u, p: MARKER}},
			resources: {a: {$type: test_write_only, login: {user: "${input.db.user}", token_wo: "x${input.db.p}"}}, ` + other + `}`,
		"looped": `locals: {users: [{name: u, p: MARKER}]}, resources: {a: {$for_each: "${{for x in local.users : x.name => x}}",
			$type: test_write_only, login: {user: "${each.value.name}", token_wo: "${each.value.p}"}}, ` + other + `}`,
		"indexed": `locals: {db: {acme: {user: u, p: MARKER}}}, resources: {a: {$type: test_write_only,
			login: {user: "${local.db[ns].user}", token_wo: "${local.db[ns].p}"}}, ` + other + `}`,
	} {
		text = "{version: 1, " + strings.ReplaceAll(text, "\t", " ") + "}"
		g.Do("POST", "stacks/"+name+"/plans", text).Is(422).Says("write-only")
		g.Do("PUT", "stacks/"+name, text).Is(201)
		g.Do("GET", "stacks/"+name+"/document?reveal=true", "").Is(200).Says("KEPT").Hides("MARKER")
	}
	// A template that only reads spells out no value.
	g.Do("POST", "stacks/read/plans", documentOf(`a: {$type: test_write_only, password_wo: "${jsonencode({id = b.id})}"}, `+other)).Is(201)
}

func TestAProblemNamesEachPlaceOnce(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, testgateway.Config)
	g.Do("PUT", "stacks/a", documentOf(`n: {$type: test_nested, $import: x}`)).Has("/errors/0/pointer", "/resources/n/$import").
		Has("/detail", "n: $import: the provider cannot import a test_nested")
	g.Do("PUT", "stacks/a", documentOf(`n: {$type: test_object}`)).Has("/detail", "n: name: is required")
	g.Do("PUT", "stacks/a", documentOf(`n: {$type: test_nested, $from: n}`)).
		Has("/detail", "/resources/n/$from: $from n names the address that it stands at")
}
