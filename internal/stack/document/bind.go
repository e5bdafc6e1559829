package document

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
)

// Inputs holds a value for each input of a document.
type Inputs map[string]cty.Value

// Bind gives each input its value. values is an object or nil, and its strings are data, never
// templates. texts come from a query or a command line, and win over it: each is the value itself,
// or YAML or JSON for an input that is a collection. A null stands for the default. Faults are
// placed below pointer.
func (d *Document) Bind(values *doc.Node, pointer string, texts map[string]string) (Inputs, error) {
	const partial = false
	return d.bind(values, pointer, texts, partial)
}

// BindPartial is Bind for Sketch. A required input that is given no value is no fault, and is left out.
func (d *Document) BindPartial(values *doc.Node, pointer string, texts map[string]string) (Inputs, error) {
	const partial = true
	return d.bind(values, pointer, texts, partial)
}

func (d *Document) bind(values *doc.Node, pointer string, texts map[string]string, partial bool) (Inputs, error) {
	var f faults
	at := &place{key: pointer}
	if values != nil {
		at.pos = values.Pos
	}
	given := slices.Clone(f.fields(values, at))
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		given = append(given, doc.Field{Key: name, Value: doc.Text(texts[name])})
	}
	inputs, byName := make(Inputs, len(d.Inputs)), make(map[string]doc.Field, len(given))
	for _, entry := range given {
		byName[entry.Key] = entry
	}
	budget := newBudget()
	var names, unset []string
	for _, in := range d.Inputs {
		names, inputs[in.Name] = append(names, in.Name), in.Default
		entry := byName[in.Name]
		if entry.Value.IsNull() {
			if in.Required && partial {
				unset = append(unset, in.Name)
			} else if in.Required {
				f.add(&place{parent: at, key: in.Name, pos: at.pos}, "the input %q is required", clip(in.Name))
			}
			continue
		}
		at := at.field(entry).as("input." + clip(in.Name))
		if text, isText := texts[in.Name]; isText && !in.Type.IsPrimitiveType() && in.Type != cty.DynamicPseudoType {
			var err error
			if entry.Value, err = doc.Parse([]byte(text), doc.YAML); err != nil || entry.Value.IsNull() {
				f.add(at, "must be %s, written as JSON or YAML", kindOf(in.Type))
				continue
			}
		}
		inputs[in.Name] = in.conform(entry.Value, at, budget, &f)
	}
	for _, entry := range given {
		if _, ok := inputs[entry.Key]; !ok {
			f.unknown(at.keyOf(entry), "input", entry.Key, names)
		}
	}
	if err := f.err(); err != nil {
		return nil, err
	}
	for _, name := range unset {
		delete(inputs, name)
	}
	return inputs, nil
}
