package module

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/tofugate/tofugate/internal/stack/document"
)

func anAddress(t *rapid.T) (a address) {
	name := rapid.StringMatching(`[a-z_][a-z0-9_-]{0,5}`)
	key := rapid.OneOf(rapid.Just(""),
		rapid.Map(rapid.Int64Range(0, 12), func(n int64) string { return keyLabel(cty.NumberIntVal(n)) }),
		rapid.Map(rapid.StringN(0, 6, -1), func(s string) string { return keyLabel(cty.StringVal(s)) }),
		rapid.SampledFrom([]string{`["0"]`, `["a\"].b[\"c"]`, `["${a}"]`}))
	for range rapid.IntRange(0, 3).Draw(t, "depth") {
		a = append(a, step{"module." + name.Draw(t, "call"), key.Draw(t, "key")})
	}
	mode := rapid.SampledFrom([]string{"", "data."}).Draw(t, "mode")
	return append(a, step{mode + "a_" + name.Draw(t, "type") + "." + name.Draw(t, "name"), key.Draw(t, "key")})
}

func TestAnAddressReadsBackHereAndInThePlanner(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := anAddress(t)
		if got := parseAddress(a.String()); !slices.Equal(got, a) {
			t.Fatalf("%s reads as %#v", a, got)
		}
		if _, err := document.ParseAddress(a.String()); err != nil {
			t.Fatal(err)
		}
	})
}

func TestTheOppositeMoveBringsAnAddressBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := anAddress(t)
		from := slices.Clone(a[:rapid.IntRange(1, len(a)).Draw(t, "steps")])
		to := slices.Clone(from)
		if to[len(to)-1].name += "x"; rapid.Bool().Draw(t, "all instances") {
			from[len(from)-1].key, to[len(to)-1].key = "", ""
		}
		there := move{unit: &unit{}, from: from, to: to}.apply(a)
		if back := (move{unit: &unit{}, from: to, to: from}).apply(there); slices.Equal(there, a) || !slices.Equal(back, a) {
			t.Fatalf("%s went to %s, and came back as %s", a, there, back)
		}
	})
}

func TestMovedBlocks(t *testing.T) {
	written := func(text string) address {
		traversal, diagnostics := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
		if diagnostics.HasErrors() {
			t.Fatal(diagnostics)
		}
		a, _ := addressOf(traversal)
		return a
	}
	for _, c := range []struct {
		blocks     [][3]string // the module that each stands in, from and to
		from, want string
	}{
		{[][3]string{{"", "a.b", "a.c"}}, `a.b["k"]`, `a.c["k"]`},
		{[][3]string{{"", "a.b", "a.c"}}, "module.m.a.b", "module.m.a.b"},
		{[][3]string{{"", "a.b", "a.b[1]"}}, "a.b", "a.b[1]"},
		{[][3]string{{"", "a.b", "a.b[1]"}}, "a.b[0]", "a.b[0]"},
		{[][3]string{{"", "a.b", "a.c"}, {"", "a.b[0]", "a.first"}}, "a.b[0]", "a.first"},
		{[][3]string{{"", "a.c", "a.d"}, {"", "a.b", "a.c"}}, "a.b", "a.d"},
		{[][3]string{{"", "module.m", "module.n"}, {"module.n", "a.b", "a.c"}}, "module.m[2].a.b[1]", "module.n[2].a.c[1]"},
		{[][3]string{{"", "module.m", "module.n"}, {"", "module.m.a.b", "a.b"}}, "module.m.a.b", "a.b"},
		{[][3]string{{"", "module.m[0].a.b", "a.b"}}, "module.m[1].a.b", "module.m[1].a.b"},
		{[][3]string{{"", "a.b", "a.c"}, {"", "a.c", "a.b"}}, "a.b", "a.b"},
	} {
		t.Run(fmt.Sprint(c.blocks, c.from), func(t *testing.T) {
			m := &Module{}
			for _, block := range c.blocks {
				m.moves = append(m.moves, move{unit: &unit{path: parseAddress(block[0])}, from: written(block[1]), to: written(block[2])})
			}
			if got, _ := m.follow(parseAddress(c.from)); got.String() != c.want {
				t.Errorf("it goes to %s, not %s", got, c.want)
			}
		})
	}
}
