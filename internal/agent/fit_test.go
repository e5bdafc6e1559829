package agent

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tofugate/tofugate/internal/doc"
)

func drawValue(t *rapid.T, depth int) *doc.Node {
	count := rapid.SampledFrom([]int{0, 1, 3, 6}).Draw(t, "count")
	switch kind := rapid.IntRange(0, 4).Draw(t, "kind"); {
	case kind == 0 && depth > 0:
		list := &doc.Node{Kind: doc.List}
		for range count {
			list.Items = append(list.Items, drawValue(t, depth-1))
		}
		return list
	case kind <= 2 && depth > 0:
		object := doc.NewMap()
		for i := range count {
			object.Add(fmt.Sprint("a/~", i), drawValue(t, depth-1))
		}
		return object
	case kind == 3:
		wide := doc.NewMap()
		for i := range count * 150 {
			wide.Add(fmt.Sprint("key", i), doc.Int(i))
		}
		return wide
	}
	return doc.Text(strings.Repeat(rapid.SampledFrom([]string{"a", `"`, "<", "é", "𝄞", "\x01"}).Draw(t, "letter"), count*count*count*40))
}

// fetch reads all of the value at a pointer, as an agent would: by pages, and then whatever those have omitted.
func fetch(t *rapid.T, answer *doc.Node, pointer string) *doc.Node {
	whole := &doc.Node{Kind: answer.At(pointer).Kind}
	args := doc.NewMap().Add("path", doc.Text(pointer))
	for {
		page, err := arguments{args}.part(answer)
		if err != nil || cost(page) > maxAnswer {
			t.Fatalf("a page of %s costs %d: %v", pointer, cost(page), err)
		}
		piece := page.Get("value").Copy()
		whole.Text, whole.Items, whole.Fields = whole.Text+piece.Text, append(whole.Items, piece.Items...), append(whole.Fields, piece.Fields...)
		fill(t, answer, whole, pointer, textsOf(page.Get("omitted")))
		if page.Get("next") == nil {
			return whole
		}
		args = args.With("cursor", page.Get("next"))
	}
}

func fill(t *rapid.T, answer, value *doc.Node, at string, omitted []string) {
	for _, pointer := range omitted {
		parent, steps := value.At(pointer[len(at):strings.LastIndex(pointer, "/")]), doc.Steps(pointer)
		if parent.Kind == doc.List {
			parent.Items = append(parent.Items, fetch(t, answer, pointer))
		} else {
			parent.Add(steps[len(steps)-1], fetch(t, answer, pointer))
		}
	}
}

func TestAnAnswerFitsAndAllOfItCanBeRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		answer := doc.NewMap().Add("status", doc.Text("ready")).Add("spec", drawValue(t, 1)).Add("state", drawValue(t, 2))
		shown := fit(answer)
		if cost(shown) > maxAnswer || shown.Get("status") == nil {
			t.Fatalf("it costs %d, and has %q", cost(shown), keysOf(shown))
		}
		whole := shown.Without("omitted").Copy()
		if fill(t, answer, whole, "", textsOf(shown.Get("omitted"))); !doc.Equal(whole, answer) {
			t.Fatal("what was read is not the answer")
		}
	})
}

func TestEachToolIsDeclaredOnce(t *testing.T) {
	var names []string
	for _, tool := range declaredTools() {
		name := tool.Get("name").Text
		if tools[name] == nil || slices.Contains(names, name) || tool.Get("outputSchema") == nil {
			t.Errorf("%s has no function or no output schema, or is there twice", name)
		}
		names = append(names, name)
	}
	if len(names) != len(tools) {
		t.Errorf("only %q are declared", names)
	}
}
