package doc_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/doc"
)

func parse(t testing.TB, text string) *doc.Node {
	t.Helper()
	n, err := doc.Parse([]byte(text), doc.Detect)
	if err != nil {
		t.Fatalf("Parse(%.200q): %v", text, err)
	}
	return n
}

func refusal(t *testing.T, text string) *doc.Error {
	t.Helper()
	n, err := doc.Parse([]byte(text), doc.Detect)
	fault, ok := errors.AsType[*doc.Error](err)
	if !ok || n != nil {
		t.Fatalf("Parse(%.200q) gave the error %v, want a *doc.Error and no tree", text, err)
	}
	return fault
}

func asJSON(n *doc.Node) string { return string(n.AppendJSON(nil)) }

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

var accepted = []struct{ name, text, want string }{
	{"JSON", `{"b": [1, -2.50e+3, true, null], "a": {}}`, `{"b":[1,-2.50e+3,true,null],"a":{}}`},
	{"JSON with tabs and every line end", "{\r\n\t\"a\":\t1,\r\t\"b\": 2\n}", `{"a":1,"b":2}`},
	{"JSON escapes", `["\u00e9\ud83d\ude00\/\b\n\"<&>"]`, `["é😀/\u0008\n\"<&>"]`},
	{"no normalising", `["e\u0301"]`, "[\"e\u0301\"]"},
	{"a long number", `[12345678901234567890123456789.5]`, `[12345678901234567890123456789.5]`},
	{"UTF-8 mark", "\uFEFF{\"a\": 1}", `{"a":1}`},
	{"UTF-16 LE with a mark", inUTF16("\uFEFF{\"a\": \"😀\"}\r\n", binary.LittleEndian), `{"a":"😀"}`},
	{"UTF-16 BE with a mark", inUTF16("\uFEFFa: é", binary.BigEndian), `{"a":"é"}`},
	{"UTF-16 LE", inUTF16("a: é", binary.LittleEndian), `{"a":"é"}`},
	{"UTF-16 BE", inUTF16(`{"a": 1}`, binary.BigEndian), `{"a":1}`},
	{"UTF-16 with a replacement character", inUTF16("\uFEFFa: \uFFFD", binary.LittleEndian), "{\"a\":\"\uFFFD\"}"},
	{"flow YAML", `{spec: {length: 8}}`, `{"spec":{"length":8}}`},
	{"YAML line ends", "a: |\r\n  x\r\n  y\r\nb: 1\rc: 2", `{"a":"x\ny\n","b":1,"c":2}`},
	{"YAML 1.1 words are text", "- no\n- on\n- 2030-01-01\n- 1_000\n- 0b1\n- 1:30\n- <<", `["no","on","2030-01-01","1_000","0b1","1:30","<<"]`},
	{"YAML scalars", "- True\n- ~\n-\n- 0x1F\n- +.5\n- 0644\n- .inf\n- '1'", `[true,null,null,31,0.5,"0644",".inf","1"]`},
	{"keys keep their text", "1.10: a\nnull: b\nTrue: c\n'<<': d", `{"1.10":"a","null":"b","True":"c","<<":"d"}`},
	{"core tags", "- !!str 1\n- !!int '2'\n- ! 3\n- !!map {}\n- !!null ''", `["1",2,"3",{},null]`},
	{"aliases", "a: &x [1]\n&k b: *x\nc: *k\nd: {*k : 1}", `{"a":[1],"b":[1],"c":"b","d":{"b":1}}`},
	{"merge keys", "- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {w: 3, <<: [*a, *b], x: 3}", `[{"x":1,"y":1},{"y":2,"z":2},{"w":3,"y":1,"z":2,"x":3}]`},
	{"document markers", "# c\n%YAML 1.2\n---\na: 1\n...\n", `{"a":1}`},
	{"64 levels of JSON", nest(64, "1"), nest(64, "1")},
	{"64 levels of YAML", "#\n" + nest(64, "1"), nest(64, "1")},
	{"64 levels of block YAML", strings.Repeat("- ", 64) + "1", nest(64, "1")},
	{"64 levels with a merge", "- &a {k: 1}\n- " + nest(62, "{<<: [*a]}"), `[{"k":1},` + nest(62, `{"k":1}`) + "]"},
}

func nest(levels int, inner string) string {
	return strings.Repeat("[", levels) + inner + strings.Repeat("]", levels)
}

func TestParse(t *testing.T) {
	t.Parallel()
	for _, tt := range accepted {
		if got := asJSON(parse(t, tt.text)); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}
}

func TestPositionsAndText(t *testing.T) {
	t.Parallel()
	at := func(line, column int) doc.Pos { return doc.Pos{Line: line, Column: column} }
	tree := func(root, key, list, first, second doc.Pos, truth string) *doc.Node {
		return &doc.Node{Kind: doc.Map, Pos: root, Fields: []doc.Field{{Key: "é", Pos: key, Value: &doc.Node{
			Kind: doc.List, Pos: list,
			Items: []*doc.Node{{Kind: doc.Number, Text: "1.10", Pos: first}, {Kind: doc.Bool, Text: truth, Pos: second}},
		}}}}
	}
	for text, want := range map[string]*doc.Node{
		"\uFEFF{\r\n \"é\": [1.10,\r\ttrue]}": tree(at(1, 1), at(2, 2), at(2, 7), at(2, 8), at(3, 2), "true"),
		"\uFEFF#\r\né: [1.10,\r True]":        tree(at(2, 1), at(2, 1), at(2, 4), at(2, 5), at(3, 2), "True"),
	} {
		if diff := cmp.Diff(want, parse(t, text)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}

func TestFormatIsObeyed(t *testing.T) {
	t.Parallel()
	if _, err := doc.Parse([]byte("a: 1"), doc.JSON); err == nil {
		t.Error("YAML was read as JSON")
	}
	if n, err := doc.Parse([]byte("[a, 'b',]"), doc.YAML); err != nil || asJSON(n) != `["a","b"]` {
		t.Errorf("got %s, %v", asJSON(n), err)
	}
}

// No error may show "hunter2".
var refused = []struct{ text, pos, pointer, detail string }{
	{"", "1:1", "", "empty"},
	{"\uFEFF \r\n", "1:1", "", "empty"},
	{"# hunter2\n", "1:1", "", "empty"},
	{"a: 1\nb: hunter2\xff", "2:11", "", "not valid UTF-8"},
	{"a: \xed\xa0\x80", "1:4", "", "not valid UTF-8"},
	{"a\x00:\x00 \x00\x00\xd8b\x00", "1:4", "", "lone surrogate"},
	{"\xff\xfea\x00b", "1:2", "", "half a character"},
	{inUTF16("a: \uFFFD\nb: ", binary.BigEndian) + "\xdc\x00", "2:4", "", "lone surrogate"},

	{`{"a": 1,}`, "1:8", "", "trailing comma"},
	{"{\"a\": [[0], [1,\n]]}", "1:15", "/a/1", "trailing comma"},
	{"{\"a\": 1 // hunter2\n}", "1:9", "", "no comments"},
	{"{ /* hunter2 */ \"a\": 1}", "1:3", "", "no comments"},
	{"{} # hunter2", "1:4", "", "no comments"},
	{`{"a": 'hunter2'}`, "1:7", "/a", "single quotes"},
	{`{“a”: “hunter2”}`, "1:2", "", "curly quotes"},
	{"{\"a\":\u00a01}", "1:6", "/a", "non-breaking"},
	{"{\"a\": \"hunter2\nb\"}", "1:15", "/a", "unescaped newline"},
	{"[\"\t\"]", "1:3", "/0", "unescaped tab"},
	{`{"a": 1} hunter2`, "1:10", "", "after the end"},
	{`{"a": hunter2}`, "1:7", "/a", "double quotes"},
	{`{"a": 0644}`, "1:7", "/a", "leading zero"},
	{`{"a": "C:\hunter2"}`, "1:10", "/a", "invalid escape"},
	{`{"a": "hunter2`, "1:7", "/a", "no closing"},
	{`{"a": "\ud800x"}`, "1:8", "/a", "lone surrogate"},
	{`{"a": "\udc00\ud800"}`, "1:8", "/a", "lone surrogate"},
	{`{"a" 1}`, "1:6", "", "colon"},
	{`{"a": 1 "b": 2}`, "1:9", "", "a comma or }"},
	{`{"a": [`, "1:8", "/a/0", "ends too early"},
	{"{\"s\": {\"a/b\": 1,\n\"a\\/b\": 2}}", "2:1", "/s/a~1b", `duplicate key "a/b", first given on line 1`},
	{nest(65, ""), "1:65", strings.Repeat("/0", 64), "64 levels"},

	{"s:\n- a: 1\n  'a': hunter2", "3:3", "/s/0/a", `duplicate key "a", first given on line 2`},
	{"<<: {}\n<<: {}", "2:1", "/<<", "duplicate key"},
	{"a: 1\n---\nb: 2", "2:1", "", "second YAML document"},
	{"a:\n\tb: 1", "2:1", "", "tab"},
	{"a:\n  b: 1\n\tc: 1", "3:1", "", "tab"},
	{"a: !hunter2 b", "1:4", "/a", "tags"},
	{"a: !hunter2!x b", "1:4", "", "tags"},
	{"a: !!binary aGk=", "1:4", "/a", "tags"},
	{"a: !!int hunter2", "1:4", "/a", "!!int is on a string"},
	{"a: *hunter2", "1:4", "", "no earlier anchor"},
	{"a: &x [*x]", "1:8", "/a/0", "its own anchor"},
	{"a: @hunter2", "1:4", "", "in quotes"},
	{"a: hunter2: b", "1:11", "", "in quotes"},
	{"a: {{hunter2}}", "1:5", "/a", "key cannot be"},
	{"a: \"hunter2\nb: 1", "2:5", "", "starts on line 1"},
	{"a: \"\\ud800\"", "1:7", "", "Unicode"},
	{"a: hunter2\x1b", "1:11", "", "control characters"},
	{"<<: hunter2", "1:5", "", "merge key"},
	{"%TAG ! hunter2\n---\na: 1", "1:1", "", "%TAG"},
	{"a: " + nest(64, ""), "1:67", "/a" + strings.Repeat("/0", 63), "64 levels"},
	{"- &a " + nest(32, "") + "\n- " + nest(32, "*a"), "2:35", "/1" + strings.Repeat("/0", 32), "64 levels"},
}

func TestFaultsAreNamed(t *testing.T) {
	t.Parallel()
	for _, tt := range refused {
		got := refusal(t, tt.text)
		pos := fmt.Sprintf("%d:%d", got.Pos.Line, got.Pos.Column)
		if pos != tt.pos || got.Pointer != tt.pointer || !strings.Contains(got.Detail, tt.detail) || got.TooLarge {
			t.Errorf("%q: got %+v, want %q at %s %s", tt.text, *got, tt.detail, tt.pos, tt.pointer)
		}
		if strings.Contains(got.Error(), "hunter2") {
			t.Errorf("%q: the error quotes a value: %v", tt.text, got)
		}
	}
}

func TestDuplicateInALargeObject(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	long := strings.Repeat("é", 400)
	fmt.Fprintf(&text, "%s: 0\n", long)
	for i := range 100 {
		fmt.Fprintf(&text, "k%d: 0\n", i)
	}
	got := refusal(t, text.String()+long+": 1")
	if got.Pos.Line != 102 || len(got.Detail) > 150 || len(got.Pointer) > 300 {
		t.Errorf("got %+v, want line 102 and a shortened key", *got)
	}
}

func TestBounds(t *testing.T) {
	t.Parallel()
	doubling := func(first, next string) string {
		lines := []string{"a0: &a0 " + first}
		for i := range 40 {
			lines = append(lines, fmt.Sprintf("a%d: &a%[1]d "+next, i+1, i))
		}
		return strings.Join(lines, "\n")
	}
	megabyte := strings.Repeat("x", 1<<20)
	for name, tt := range map[string]struct {
		text     string
		tooLarge bool
	}{
		"JSON values":      {"[" + strings.Repeat("0,", 500_000) + "0]", true},
		"YAML values":      {"a: [" + strings.Repeat("0,", 500_000) + "0]", true},
		"YAML tokens":      {"- [" + strings.Repeat(`""`, 400_000), true},
		"doubling aliases": {doubling("[]", "[*a%[2]d, *a%[2]d]"), true},
		"doubling merges":  {doubling("{k: 1}", "{<<: [*a%[2]d, *a%[2]d]}"), true},
		"repeated text":    {"- &a " + megabyte + strings.Repeat("\n- *a", 9), true},
		"repeated keys":    {"- &a " + megabyte + strings.Repeat("\n- {*a : 1}", 9), true},
		"deep JSON":        {strings.Repeat("[", 1<<20), false},
		"deep flow YAML":   {"a: " + strings.Repeat("[", 100_000), false},
		"deep block YAML":  {strings.Repeat("- ", 100_000), false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := refusal(t, tt.text); got.TooLarge != tt.tooLarge || !tt.tooLarge && !strings.Contains(got.Detail, "64 levels") {
				t.Errorf("got %q with TooLarge %t", got.Detail, got.TooLarge)
			}
		})
	}
}

func TestTheLargestStackFits(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	text.WriteString("base: &base {$type: random_integer, min: 1, max: 9}\nresources:\n")
	for i := range 10_000 {
		fmt.Fprintf(&text, "  r%d: {<<: *base, seed: \"${ns}-%[1]d\", keepers: {a: b}}\n", i)
	}
	if got := parse(t, text.String()).At("/resources/r9999/max"); got == nil || got.Text != "9" {
		t.Errorf("got %+v", got)
	}
}

func TestParseStored(t *testing.T) {
	t.Parallel()
	deep := nest(200, `{"a":1.10}`)
	n, err := doc.ParseStored([]byte(deep))
	if err != nil || asJSON(n) != deep || n.Items[0].Pos != (doc.Pos{}) {
		t.Errorf("got %s, %v; want the same text, and no positions", asJSON(n), err)
	}
	for _, corrupt := range []string{"", `{"a":`, strings.Repeat("[", 20_000)} {
		if _, err := doc.ParseStored([]byte(corrupt)); err == nil {
			t.Errorf("%.20q was accepted", corrupt)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	const members = 1000
	var inJSON, inYAML []string
	for i := range members {
		inJSON = append(inJSON, fmt.Sprintf(`  "r%d": {"$type": "random_integer", "min": 1, "max": 9999, "keepers": {"note": "café\n%[1]d"}}`, i))
		inYAML = append(inYAML, fmt.Sprintf(`  r%d: {$type: random_integer, min: 1, max: 9999, keepers: {note: "café\n%[1]d"}}`, i))
	}
	body := []byte(`{"name": "port", "labels": {"team": "web"}, "spec": {"min": 20000, "max": 29999, "seed": "web"}}`)
	record := []byte(`{"id":"1:acme-ops","org_id":"1","title":"Ops","url":"/dashboards/f/acme-ops/ops","tags":["a","b"],"n":12,"parent":null}`)
	jsonStack := []byte("{\"resources\": {\n" + strings.Join(inJSON, ",\n") + "}}")
	yamlStack := []byte("resources:\n" + strings.Join(inYAML, "\n"))
	yamlStream := []byte(strings.Join(inYAML, "\n---\n"))

	input := func(data []byte) (*doc.Node, error) { return doc.Parse(data, doc.Detect) }
	stream := func(data []byte) (*doc.Node, error) {
		_, _, err := new(doc.Files).Parse(data, 1)
		return nil, err
	}
	for _, tt := range []struct {
		name  string
		parse func([]byte) (*doc.Node, error)
		data  []byte
	}{
		{"JSON body", input, body},
		{"JSON stack", input, jsonStack},
		{"stored record", doc.ParseStored, record},
		{"stored stack", doc.ParseStored, parse(b, string(jsonStack)).AppendJSON(nil)},
		{"YAML stack", input, yamlStack},
		{"YAML stream", stream, yamlStream},
	} {
		b.Run(tt.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := tt.parse(tt.data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
