package stackschema

import (
	"strconv"
	"strings"

	"github.com/tofugate/tofugate/internal/catalog"
)

// required reports whether every declaration must hold the field. A write-only value may be left out once
// its object exists.
func required(f *catalog.Field) bool { return f.Required && !f.WriteOnly }

// takesOne reports a list whose only item may be written without the list around it.
func takesOne(f *catalog.Field) bool {
	keyed := f.Element.Kind == catalog.Object || f.Element.Kind == catalog.Map || f.Element.Kind == catalog.Any || f.Element.JSON
	return keyed && (f.MaxItems == 1 || f.Nested && f.MinItems <= 1)
}

// describe is the field's description, with what its shape does not show.
func describe(f *catalog.Field) string {
	var notes []string
	note := func(holds bool, text string) {
		if holds {
			notes = append(notes, text)
		}
	}
	note(f.Deprecated, strings.TrimSuffix("Deprecated: "+strings.TrimSpace(f.DeprecationMessage), ": "))
	note(f.Required && f.WriteOnly, "Required at create.")
	note(f.HasDefault(), "Left out, it gets a default.")
	note(f.Immutable, "A change replaces the object.")
	note(f.WriteOnly, "Write-only: never stored or shown.")
	return strings.TrimSpace(strings.TrimSpace(f.Description) + "\n" + strings.Join(notes, "\n"))
}

// blocks holds the nested objects of one type. Each is defined once, however often it recurs: some types
// repeat a block thousands of times.
type blocks struct {
	prefix string
	byText map[string]string
	counts map[string]int // of the blocks that have each stem
	list   []block
}

type block struct{ name, text string }

func newBlocks(m *member) *blocks {
	return &blocks{prefix: m.id() + ".", byText: map[string]string{}, counts: map[string]int{}}
}

// define returns the name of a text's definition, which is made from the first attribute that had it.
func (b *blocks) define(attribute, text string) string {
	if name, ok := b.byText[text]; ok {
		return name
	}
	name := b.prefix + catalog.Identifier(attribute)
	b.counts[name]++
	if n := b.counts[name]; n > 1 {
		name += "_" + strconv.Itoa(n)
	}
	b.byText[text] = name
	b.list = append(b.list, block{name, text})
	return name
}
