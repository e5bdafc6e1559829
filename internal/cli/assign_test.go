package cli

import (
	"encoding/json"
	"fmt"
	"math/rand"
	"slices"
	"strings"
	"testing"
	"testing/quick"
	"unicode/utf16"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/doc"
)

func exampleType(t *testing.T, description string) *servedType {
	t.Helper()
	quoted, _ := json.Marshal(description)
	typ, err := readType(&client.Type{
		Name: "thing", Kind: resourceKind, Description: description,
		Spec: fmt.Appendf(nil, `{"type": "object", "required": ["mode"], "properties": {
			"mode": {"type": "string", "description": %s}, "size": {"type": "number"}, "on": {"type": "boolean"}, "free": {},
			"tags": {"type": "object", "additionalProperties": {"type": "string"}},
			"hosts": {"type": "array", "items": {"type": "string"}},
			"zones": {"type": "object", "additionalProperties": {"allOf": [{"$ref": "#/definitions/Rule"}]}},
			"rule": {"type": "array", "items": {"$ref": "#/definitions/Rule"}}}}`, quoted),
		Definitions: []byte(`{"Rule": {"type": "object", "required": ["port"], "properties": {"name": {"type": "string"}, "port": {"type": "number"}}}}`),
	})
	if err != nil {
		t.Fatal(err)
	}
	return typ
}

func seeded() *quick.Config { return &quick.Config{Rand: rand.New(rand.NewSource(1)), MaxCount: 300} }

func TestAssignments(t *testing.T) {
	const two = `{"rule": [{"port": 1, "name": "a"}, {"port": 2}]}`
	for _, c := range []struct {
		set, unset   []string
		stored, want string
	}{
		{set: []string{"mode=0644", "size=1.50", "on=true"}, want: `{"mode":"0644","size":1.50,"on":true}`},
		{set: []string{"mode=[a=b", "tags.a=true", `tags."b.c"=`}, want: `{"mode":"[a=b","tags":{"a":"true","b.c":""}}`},
		{set: []string{"hosts=[0x1F, True]", "hosts[2]=null"}, want: `{"hosts":["0x1F","True","null"]}`},
		{set: []string{"free.a=007", "free.b=7", `free.c="7"`, "free.d=x: y"}, want: `{"free":{"a":"007","b":7,"c":"7","d":"x: y"}}`},
		{set: []string{"rule.port=80", "rule.name=1"}, want: `{"rule":[{"port":80,"name":"1"}]}`},
		{set: []string{"rule[1].port=80"}, stored: two, want: `{"rule":[{"port":1,"name":"a"},{"port":80}]}`},
		{unset: []string{"rule[0]", "rule[1]", "rule[0]"}, stored: two, want: `{"rule":[]}`},
		{unset: []string{"tags.a"}, stored: two, want: `{"tags":{"a":null}}`},
		{set: []string{"rule.port=80"}, stored: two, want: "say which"},
		{set: []string{"rule[3].port=80"}, stored: two, want: "the list has 2 items"},
		{set: []string{"tags.a.b=hunter2"}, want: "quote a key"},
		{set: []string{"mode[0]=hunter2"}, want: "only a list"},
		{set: []string{"hosts=[hunter2"}, want: "neither YAML nor JSON"},
		{set: []string{"size=1", "hunter2"}, want: "argument 3 must have the form"},
		{set: []string{"tags.=hunter2"}, want: "must have the form"},
	} {
		var spec *doc.Node
		stored, _ := doc.ParseStored([]byte(c.stored))
		all, err := (&resourceWrite{unset: c.unset}).assignments(c.set)
		for _, a := range all {
			if err == nil {
				spec, err = a.apply(spec, stored, exampleType(t, "").spec)
			}
		}
		got := fmt.Sprint(err)
		if err == nil {
			got = string(spec.AppendJSON(nil))
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("%q, less %q, gave %s; want %s", c.set, c.unset, got, c.want)
		}
	}
}

func TestAnyPathAndValueAreReadBack(t *testing.T) {
	readBack := func(first string, keys []string, index uint16, value string) bool {
		path := attributePath{{key: first}, {index: int(index), isIndex: true}}
		for _, key := range keys {
			path = append(path, pathStep{key: key}, pathStep{key: "plain"}, pathStep{key: `.="[` + key})
		}
		got, err := parseAssignments([]string{path.String() + "=" + value})
		return err == nil && slices.Equal(got[0].path, path) && got[0].text == value
	}
	if err := quick.Check(readBack, seeded()); err != nil {
		t.Error(err)
	}
}

func TestASkeletonHoldsNoValue(t *testing.T) {
	holdsNone := func(text string) bool {
		typ := exampleType(t, text+"\nsize: 1\u2028size: 2\u0085"+text)
		for where, want := range map[string]string{
			"": `{"spec":{}}`, "mode": `{"spec":{}}`, "rule": `{"spec":{"rule":[{"port":null}]}}`, "zones": `{"spec":{"zones":{"KEY":{"port":null}}}}`,
		} {
			path, _ := cutPath(where)
			lines, err := skeletonOf(typ, path)
			if err != nil {
				t.Fatal(err)
			}
			for i := range lines {
				lines[i] = plain(lines[i])
			}
			body, err := parseBody([]byte(strings.Join(lines, "\n")+"\n"), typ.spec)
			if err != nil || string(body.AppendJSON(nil)) != want {
				t.Logf("%v:\n%s", err, strings.Join(lines, "\n"))
				return false
			}
		}
		return true
	}
	if err := quick.Check(holdsNone, seeded()); err != nil {
		t.Error(err)
	}
}

func TestFilesReadAsPeopleSaveThem(t *testing.T) {
	const clean = "labels: {v: 0x1F}\nspec:\n  mode: True\n  size:\n  on: null\n  rule: {name: 0x10}\n"
	crlf := "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune(crlf)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range map[string][]byte{"clean": []byte(clean), "BOM and CRLF": []byte(crlf), "UTF-16": wide} {
		body, err := parseBody(text, exampleType(t, "").spec)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := string(body.AppendJSON(nil)); got != `{"labels":{"v":"0x1F"},"spec":{"mode":"True","on":null,"rule":{"name":"0x10"}}}` {
			t.Errorf("%s gave %s", name, got)
		}
		if got := placeOf(body, "/spec/rule/0/name"); got != (doc.Pos{Line: 6, Column: 10}) {
			t.Errorf("%s has the rule's name at %v", name, got)
		}
	}
}
