package catalog

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"
)

func TestRulesFillAndSummon(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ rules, spec, want string }{
		{`text: {default: "${ns}-${name}"}`, `{}`, `{text: acme-a}`},
		{`text: {default: d}`, `{text: ""}`, `{text: ""}`},
		{`text: {default: "x${spec.auto}"}`, `{}`, `{}`},
		{`text: {value: "${spec.auto}!"}, auto: {default: "${secret.org}"}`, `{}`, `{text: seven!, auto: seven}`},
		{`one.inner.size: {value: "7"}`, `{}`, `{one: [{inner: [{size: 7}]}]}`},
		{`one.inner.size: {value: 7}`, `{one: [{text: t, inner: []}]}`, `{one: [{text: t, inner: [{size: 7}]}]}`},
		{`one: {default: {text: d}}`, `{one: []}`, `{one: [{text: d}]}`},
		{`"one[].text": {value: v}`, `{}`, `{}`},
		{`"many[].inner.text": {value: v}`, `{many: [{size: 1}]}`, `{many: [{size: 1, inner: {text: v}}]}`},
		{`"keyed[].text": {default: d}`, `{keyed: {a: {}, b: {text: own}}}`, `{keyed: {a: {text: d}, b: {text: own}}}`},
		{`tags.a: {value: v}, tags.b: {default: d}, tags.c: {max_length: 1}`, `{}`, `{tags: {a: v, b: d}}`},
		{`point.x: {value: 1}`, `{}`, `{point: {x: 1}}`},
		{`strict.text: {default: d}`, `{}`, `{}`},
		{`strict.text: {value: v}, strict.need: {default: d}`, `{}`, `{strict: [{need: d, text: v}]}`},
	} {
		t.Run(c.rules, func(t *testing.T) {
			typ := deepType(t, "attributes: {"+c.rules+"}")
			requireTree(t, encode(typ.Root(), resolve(t, typ, tree(t, c.spec)).Config, true), textOf(tree(t, c.want).With("group", tree(t, "{}"))))
		})
	}
}

func TestBlockThatRulesCannotMakeIsRequired(t *testing.T) {
	t.Parallel()
	typ := deepType(t, `attributes: {strict.text: {value: v}}`)
	for spec, want := range map[string]string{`{}`: "/spec/strict is required", `{strict: []}`: "/spec/strict must have at least 1 item"} {
		_, err := typ.Decode(tree(t, spec), false)
		if diff := cmp.Diff([]string{want}, faultsOf(err)); diff != "" {
			t.Errorf("%s:\n%s", spec, diff)
		}
	}
}

func TestNoSpecEvadesAValueRule(t *testing.T) {
	t.Parallel()
	typ := deepType(t, `attributes: {one.inner.text: {value: "${ns}"}, single.text: {value: "${ns}"}, group.text: {value: "${ns}"},
        strict.text: {value: "${ns}"}, tags.ns: {value: "${ns}"}, "many[].inner.text": {value: "${ns}"}}`)
	rapid.Check(t, func(t *rapid.T) {
		r := resolve(t, typ, drawSpec(t, typ.Root(), "plain"))
		requireSendable(t, typ, r.Config)
		config := encode(nil, r.Config, false)
		for _, pointer := range []string{"/one/0/inner/0/text", "/single/text", "/group/text", "/strict/0/text", "/tags/ns"} {
			requireTree(t, config.At(pointer), "acme")
		}
		for _, item := range config.Get("many").Items {
			requireTree(t, item.At("/inner/text"), "acme")
		}
		if len(r.Broken(r.Config)) > 0 || len(r.Broken(r.Spec.Value)) < 5 {
			t.Fatalf("the config breaks %d rules, and the bare spec %d", len(r.Broken(r.Config)), len(r.Broken(r.Spec.Value)))
		}
	})
}

func TestBroken(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ rules, state, want string }{
		{`text: {value: v}`, `{text: v, size: 1}`, ""},
		{`text: {value: v}`, `{}`, "/text"},
		{`text: {value: ""}`, `{}`, ""},
		{`one.text: {value: v}`, `{}`, "/one"},
		{`"list[].text": {value: v}`, `{list: [{text: v}, {text: w}]}`, "/list/1/text"},
		{`tags.a: {value: v}`, `{tags: {b: v}}`, "/tags/a"},
		{`tags: {value: {a: v}}`, `{tags: {a: v, b: w}}`, "/tags/b"},
		{`single: {value: {text: v}}`, `{single: {text: v, made: m, size: 5}}`, ""},
		{`single: {value: {text: v}}`, `{single: {text: w, made: m}}`, "/single/text"},
		{`many: {value: [{text: a}, {text: b}]}`, `{many: [{text: b, made: m}, {text: a, made: n}]}`, ""},
		{`many: {value: [{text: a}]}`, `{many: [{text: a}, {text: b}]}`, "/many"},
		{`password: {value: p}, headers.a: {value: p}`, `{}`, ""},
	} {
		typ := deepType(t, "attributes: {"+c.rules+"}")
		if got := strings.Join(typ.Pointers("", resolve(t, typ, tree(t, "{}")).Broken(object(t, typ, c.state))), " "); got != c.want {
			t.Errorf("%s against %s: got %q, want %q", c.rules, c.state, got, c.want)
		}
	}
}

func TestImmutables(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		path, before, planned, config string // "?" is unknown
		changed                       bool
	}{
		{"text", `{text: a}`, `{text: b}`, `{text: b}`, true},
		{"text", `{text: a}`, `{}`, `{}`, true},
		{"text", `{text: ""}`, `{}`, `{}`, false},
		{"text", `{text: a}`, `{text: "?"}`, `{text: "?"}`, true},
		{"auto", `{auto: a}`, `{auto: "?"}`, `{}`, false},
		{"auto", `{auto: a}`, `{auto: "?"}`, `{auto: b}`, true},
		{"single", `{single: {text: a, made: m}}`, `{single: {text: a, made: "?"}}`, `{single: {text: a}}`, false},
		{"single", `{single: {text: a, made: m}}`, `{single: {text: b, made: "?"}}`, `{single: {text: b}}`, true},
		{"list[].auto", `{list: [{auto: a}, {auto: m}]}`, `{list: [{auto: "?"}, {auto: a}]}`, `{list: [{}, {auto: a}]}`, false},
		{"list[].auto", `{list: [{auto: a}, {auto: m}]}`, `{list: [{auto: "?"}, {auto: b}]}`, `{list: [{}, {auto: b}]}`, true},
		{"many[].text", `{many: [{text: a, size: 1}, {text: b, size: 2}]}`, `{many: [{text: a, size: 3}, {text: b}]}`, `{}`, false},
	} {
		typ := deepType(t, `attributes: {"`+c.path+`": {immutable: true}}`)
		value := func(text string) cty.Value {
			v, err := cty.Transform(object(t, typ, text), func(_ cty.Path, v cty.Value) (cty.Value, error) {
				if v.RawEquals(cty.StringVal("?")) {
					v = cty.UnknownVal(cty.String)
				}
				return v, nil
			})
			check(t, err)
			return v
		}
		if changed := len(typ.Immutables(value(c.before), value(c.planned), value(c.config))) > 0; changed != c.changed {
			t.Errorf("%+v: got %t", c, changed)
		}
	}
}

func TestNothingStoredIsMadeFromAWriteOnlyValue(t *testing.T) {
	t.Parallel()
	for _, rules := range []string{
		`attributes: {password: {default: x}}`, `attributes: {headers.a: {default: x}}`, `attributes: {text: {value: "${spec.password}"}}`,
		`unique: [{attribute: headers.a, within: []}]`, `unique: [{attribute: "headers[]", within: []}]`, `unique: [{attribute: text, within: [password]}]`,
	} {
		if _, err := compileType(rules); err == nil || !strings.Contains(err.Error(), "write-only") {
			t.Errorf("%s: got %v", rules, err)
		}
	}
}

func TestDeriveLeavesOutWhatACallerCannotOrNeedNotSend(t *testing.T) {
	t.Parallel()
	typ := deepType(t, `attributes: {auto: {hidden: true}, tags.ns: {value: "${ns}"}, single.text: {default: "${secret.pin}"}}`)
	state := object(t, typ, `{text: t, size: 0, auto: a, made: m, ports: [0], tags: {ns: acme, a: ""}, single: {text: x, made: m}, list: []}`)
	requireTree(t, typ.StoreSpec(typ.Derive(state, nil)).Tree, `{text: t, ports: [0], tags: {a: ""}, single: {}, group: {}}`)
	requireTree(t, typ.StoreSpec(typ.Derive(state, map[string]bool{"size": true, "text": false, "auto": true})).Tree,
		`{size: 0, ports: [0], tags: {a: ""}, single: {}, group: {}}`)
}

func TestDeriveKeepsTheNestedZerosThatAPlanFillsIn(t *testing.T) {
	t.Parallel()
	typ := deepType(t, "")
	state := object(t, typ, `{size: 0, single: {size: 0, text: ""}, map: {k: {size: 0}}, list: [{}],
		many: [{text: a, size: 0, inner: {text: ""}}, {text: b, size: 5}]}`)
	planned := object(t, typ, `{size: 2, single: {size: 2}, map: {k: {size: 2}}, list: [{size: 2}],
		many: [{text: a, size: 2, inner: {text: d}}, {text: b, size: 5}]}`)
	requireTree(t, typ.StoreSpec(typ.Derive(state, nil, typ.Defaulted(state, planned)...)).Tree,
		`{single: {size: 0}, map: {k: {size: 0}}, list: [{}], many: [{text: a, size: 0, inner: {text: ""}}, {text: b, size: 5}], group: {}}`)
	if fields := typ.Defaulted(state, state); len(fields) > 0 {
		t.Errorf("a plan with no change fills in %s", fields[0].Name)
	}
}
