package doc

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFilesKeepEachDocumentsLines(t *testing.T) {
	const text = "# top\n---\na: 1\n--- # nothing\n...\n---\nb: |\n  x\n  --- not a start\n--- {c: 3}\n"
	for _, end := range []string{"\n", "\r\n", "\r"} {
		documents, lines, err := new(Files).Parse([]byte("\ufeff"+strings.ReplaceAll(text, "\n", end)), 101)
		if err != nil || lines != 11 {
			t.Fatalf("got %d lines and %v", lines, err)
		}
		got := map[string]int{}
		for _, n := range documents {
			got[string(n.AppendJSON(nil))] = n.Fields[0].Pos.Line
		}
		if diff := cmp.Diff(map[string]int{`{"a":1}`: 103, `{"b":"x\n--- not a start\n"}`: 107, `{"c":3}`: 110}, got); diff != "" {
			t.Errorf("with %q:\n%s", end, diff)
		}
	}
	_, _, err := new(Files).Parse([]byte("a: 1\n---\nb: 1\nb: 2\n"), 11)
	if fault, ok := errors.AsType[*Error](err); !ok || fault.Pos.Line != 14 {
		t.Errorf("want a fault on line 14, got %v", err)
	}
}

func TestFilesReadEachDocumentApart(t *testing.T) {
	costly := "a: '" + strings.Repeat(",", maxYAMLCost/5) + "'\n"
	for name, text := range map[string]string{
		"each has its own bound on cost": costly + "---\n" + costly,
		"a later one names its version":  "a: 1\n---\n...\n%YAML 1.2\n---\nb: 2\n",
	} {
		if documents, _, err := new(Files).Parse([]byte(text), 1); len(documents) != 2 || err != nil {
			t.Errorf("%s: got %d documents and %v", name, len(documents), err)
		}
	}
}

func TestFilesShareOneBoundOnAliases(t *testing.T) {
	text := []byte("l0: &l0 x\n")
	for i := range 5 {
		text = fmt.Appendf(text, "l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d, ", i), 10))
	}
	var files Files // each text is 123,457 values
	for i := range 5 {
		_, _, err := files.Parse(text, 1)
		if fault, _ := errors.AsType[*Error](err); (fault != nil && fault.TooLarge) != (i == 4) {
			t.Errorf("file %d gave %v", i, err)
		}
	}
}
