package doc_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/tofugate/tofugate/internal/doc"
)

func TestMergePatch(t *testing.T) {
	t.Parallel()
	for _, tt := range [][3]string{
		{`{a: 1, b: 2, c: 3}`, `{d: 4, b: null, a: 5}`, `{"a":5,"c":3,"d":4}`},
		{`{a: {b: 1, c: 2}}`, `{a: {c: null, d: {e: null}}}`, `{"a":{"b":1,"d":{}}}`},
		{`{a: [1, 2]}`, `{a: [null]}`, `{"a":[null]}`},
		{`{a: null}`, `{}`, `{"a":null}`},
		{`[1]`, `{a: 1}`, `{"a":1}`},
		{`{a: 1}`, `text`, `"text"`},
		{`{a: 1}`, `null`, `null`},
	} {
		if got := asJSON(doc.MergePatch(parse(t, tt[0]), parse(t, tt[1]))); got != tt[2] {
			t.Errorf("%s with %s: got %s, want %s", tt[0], tt[1], got, tt[2])
		}
	}
	target := parse(t, "a: 1\nb: 2")
	if doc.MergePatch(target, nil) != target {
		t.Error("an absent patch changed the target")
	}
	merged := doc.MergePatch(target, parse(t, "\n\n\nb: 3"))
	if a, b := merged.Fields[0], merged.Fields[1]; a.Value.Pos.Line != 1 || b.Pos.Line != 4 || b.Value.Pos.Line != 4 {
		t.Errorf("positions were lost: %+v, %+v", a, b)
	}
}

func TestEqual(t *testing.T) {
	t.Parallel()
	for pair, want := range map[[2]string]bool{
		{`{a: 1, b: [x]}`, `{"b": ["x"], "a": 1}`}: true,
		{`True`, `true`}:     true,
		{`0x1F`, `31`}:       true,
		{`0644`, `"0644"`}:   true,
		{`1.10`, `1.1`}:      false,
		{`1`, `"1"`}:         false,
		{`[1, 2]`, `[2,1]`}:  false,
		{`[]`, `{}`}:         false,
		{`{a: null}`, `{}`}:  false,
		{`{a: ~}`, `{b: ~}`}: false,
		{`""`, `null`}:       false,
	} {
		if a, b := parse(t, pair[0]), parse(t, pair[1]); doc.Equal(a, b) != want || doc.Equal(b, a) != want {
			t.Errorf("%s and %s: want %t", pair[0], pair[1], want)
		}
	}
	if !doc.Equal(nil, parse(t, "null")) {
		t.Error("nil is not null")
	}
}

func TestAt(t *testing.T) {
	t.Parallel()
	root := parse(t, `{"a/b": {"~1": [5, 6]}, "": 7, "0": 8}`)
	for pointer, want := range map[string]string{"/a~1b/~01/1": "6", "/": "7", "/0": "8", "": asJSON(root)} {
		if got := asJSON(root.At(pointer)); got != want {
			t.Errorf("%q: got %s, want %s", pointer, got, want)
		}
	}
	for _, pointer := range []string{"0", "/x", "/x/y", "/0/0", "/a~1b/~01/2", "/a~1b/~01/01", "/a~1b/~01/-1", "/a~1b/~01/-"} {
		if got := root.At(pointer); got != nil {
			t.Errorf("%q: got %s, want nothing", pointer, asJSON(got))
		}
	}
}

func TestLookupIsGet(t *testing.T) {
	for _, size := range []int{0, 3, 40} {
		n := doc.NewMap()
		for i := range size {
			n.Add(doc.Int(i).Text, doc.Int(i))
		}
		for _, n := range []*doc.Node{n, nil, doc.Texts("0")} {
			get := n.Lookup()
			for i := range size + 1 {
				if key := doc.Int(i).Text; get(key) != n.Get(key) {
					t.Errorf("among %d keys, %s has %v", size, key, get(key))
				}
			}
		}
	}
}

func TestKindString(t *testing.T) {
	t.Parallel()
	got := fmt.Sprintf("%v", []doc.Kind{doc.Null, doc.Bool, doc.Number, doc.String, doc.List, doc.Map})
	if want := "[null a boolean a number a string a list an object]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestInAStruct(t *testing.T) {
	t.Parallel()
	const text = `{"spec":{"z":1.10,"a":[]},"state":null}`
	var record struct {
		Spec  *doc.Node `json:"spec"`
		State *doc.Node `json:"state"`
	}
	if err := json.Unmarshal([]byte(text), &record); err != nil {
		t.Fatal(err)
	}
	if got, err := json.Marshal(record); string(got) != text || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	if got := asJSON(doc.Text("a\xffb")); got != "\"a\uFFFDb\"" {
		t.Errorf("got %q, which is not UTF-8", got)
	}
}
