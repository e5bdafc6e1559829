package stackschema

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/packed"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// sharedJSON is what the types' schemas add to the generic definitions. A scalar is as loose as the gateway,
// which reads "5" as a number and 5 as a string.
const sharedJSON = `"deferred":{"anyOf":[{"type":"null"},{"type":"string","pattern":"[$%]\\{"},` +
	`{"type":"object","required":["$literal"]},{"type":"object","required":["$json"]}]},` +
	`"any_text":{"anyOf":[{"$ref":"#/$defs/text"},{"$ref":"#/$defs/deferred"}]},` +
	`"any_number":{"anyOf":[{"$ref":"#/$defs/number"},{"$ref":"#/$defs/deferred"}]},` +
	`"any_bool":{"anyOf":[{"$ref":"#/$defs/bool"},{"$ref":"#/$defs/deferred"}]},` +
	`"absent":{"required":["$state"],"properties":{"$state":{"const":"absent"}}}`

// JSON returns document.Schema with the name of every served type, and the attributes of those that match
// some name or glob, or of all if patterns is nil. It takes whatever a plan takes, so it leaves to the gateway
// what a template gives, and the patterns and bounds of rules.
func (s *Schemas) JSON(patterns []string) (packed.Text, error) {
	chosen, err := s.choose(patterns, Everything)
	if err != nil {
		return nil, err
	}
	frame := s.jsonFrame()
	text := packed.Text{frame.head}
	for _, m := range chosen {
		text = append(text, m.json().definitions)
	}
	for _, mode := range modes {
		text = append(text, frame.modes[mode])
		for _, m := range chosen {
			if m.mode == mode {
				text = append(text, m.json().entry)
			}
		}
		text = append(text, plain("]}}"))
	}
	return append(text, plain("}}\n")), nil
}

// jsonFrame is the text that does not depend on the choice of types.
type jsonFrame struct {
	head  packed.Piece           // it ends inside $defs
	modes map[*mode]packed.Piece // each ends inside the list that its types' entries go in
}

func newJSONFrame(members []*member) jsonFrame {
	generic, err := doc.Parse(document.Schema(), doc.JSON)
	if err != nil {
		panic(fmt.Errorf("the schema of a stack: %w", err))
	}
	unclosed := func(n *doc.Node) []byte { return bytes.TrimSuffix(n.AppendJSON(nil), []byte("}")) }
	definitions := generic.Get("$defs")
	frame := jsonFrame{modes: map[*mode]packed.Piece{}}
	for _, mode := range modes {
		var names []string
		for _, m := range members {
			if m.mode == mode {
				names = append(names, m.name)
			}
		}
		declaration := definitions.Get(mode.generic)
		properties := declaration.Get("properties")
		key := properties.Get(mode.key).With("enum", doc.Texts(names...))
		if names == nil { // some validators refuse an empty enum
			key = key.Without("enum").With("not", doc.NewMap())
		}
		declaration = declaration.With("properties", properties.With(mode.key, key))
		// What is to be absent is only looked up, so its attributes may be incomplete.
		frame.modes[mode] = packed.Plain(fmt.Appendf(nil, `,%q:%s,"if":{"$ref":"#/$defs/absent"},"else":{"allOf":[{}`, mode.generic, unclosed(declaration)))
		definitions = definitions.Without(mode.generic)
	}
	frame.head = packed.Plain(fmt.Appendf(nil, `%s,"$defs":%s,%s`, unclosed(generic.Without("$defs")), unclosed(definitions), sharedJSON))
	return frame
}

// writeJSON starts each text with a comma, since the frame has something before it.
func writeJSON(m *member, root *catalog.Field) (entry, definitions []byte) {
	w := jsonWriter{newBlocks(m)}
	schema := w.object(root, doc.NewMap().Add(`^\$`, doc.True())) // the generic definition has the options
	if text := describe(root); text != "" {
		schema.Add("description", doc.Text(text))
	}
	for _, b := range append(w.list, block{m.id(), string(schema.AppendJSON(nil))}) {
		definitions = fmt.Appendf(definitions, ",%s:%s", quote(b.name), b.text)
	}
	entry = fmt.Appendf(nil, `,{"if":{"properties":{%q:{"const":%s}}},"then":%s}`, m.mode.key, quote(m.name), reference(m.id()).AppendJSON(nil))
	return entry, definitions
}

type jsonWriter struct{ *blocks }

func reference(name string) *doc.Node { return doc.NewMap().Add("$ref", doc.Text("#/$defs/"+name)) }

func typed(names ...string) *doc.Node { return doc.NewMap().Add("type", doc.Texts(names...)) }

// orDeferred takes any of the shapes, a null, and whatever only evaluation gives a shape.
func orDeferred(shapes ...*doc.Node) *doc.Node {
	return doc.NewMap().Add("anyOf", &doc.Node{Kind: doc.List, Items: append(shapes, reference("deferred"))})
}

// value describes what may be written for a field that lies in the named attribute.
func (w jsonWriter) value(f *catalog.Field, attribute string) *doc.Node {
	switch {
	case !f.Settable:
		return reference("deferred")
	case f.JSON:
		return typed("object", "string", "null")
	case f.Kind == catalog.Any:
		return doc.NewMap()
	case f.Kind == catalog.Object:
		return reference(w.define(attribute, string(orDeferred(w.object(f, doc.NewMap())).AppendJSON(nil))))
	case f.Kind == catalog.Map:
		return orDeferred(w.entries(f, attribute))
	case f.Kind != catalog.Primitive:
		return w.items(f, attribute)
	case f.Type == cty.Bool:
		return reference("any_bool")
	case f.Type == cty.Number:
		return reference("any_number")
	case f.Checks.Enum != nil: // a bare 1.10 may be the choice "1.10", which a schema cannot tell
		return orDeferred(doc.NewMap().Add("enum", doc.Texts(f.Checks.Enum...)), typed("number", "boolean"))
	default:
		return reference("any_text")
	}
}

// object adds to patterns the attributes that cannot be set. They may be null, and an editor does not offer them.
func (w jsonWriter) object(f *catalog.Field, patterns *doc.Node) *doc.Node {
	properties := doc.NewMap()
	var needed, unsettable []string
	for _, child := range f.Fields {
		switch {
		case child.Hidden:
		case !child.Settable:
			unsettable = append(unsettable, child.As)
		default:
			properties.Add(child.As, w.attribute(child))
			if required(child) {
				needed = append(needed, child.As)
			}
		}
	}
	n := typed("object").Add("properties", properties).Add("additionalProperties", doc.False())
	if needed != nil {
		n.Add("required", doc.Texts(needed...))
	}
	if unsettable != nil {
		patterns.Add(oneOf(unsettable), reference("deferred"))
	}
	if patterns.Fields != nil {
		n.Add("patternProperties", patterns)
	}
	return n
}

func (w jsonWriter) attribute(f *catalog.Field) *doc.Node {
	n := w.value(f, f.As)
	if text := describe(f); text != "" {
		n.Add("description", doc.Text(text))
	}
	if f.Deprecated {
		n.Add("deprecated", doc.True())
	}
	return n
}

func (w jsonWriter) entries(f *catalog.Field, attribute string) *doc.Node {
	n, properties := typed("object"), doc.NewMap()
	var unsettable []string
	for _, key := range f.Fields {
		if key.Settable {
			properties.Add(key.Name, w.attribute(key))
		} else if !key.Hidden {
			unsettable = append(unsettable, key.Name)
		}
	}
	if properties.Fields != nil {
		n.Add("properties", properties)
	}
	if unsettable != nil {
		n.Add("patternProperties", doc.NewMap().Add(oneOf(unsettable), reference("deferred")))
	}
	return n.Add("additionalProperties", w.value(f.Element, attribute))
}

func (w jsonWriter) items(f *catalog.Field, attribute string) *doc.Node {
	item := w.value(f.Element, attribute)
	list := typed("array").Add("items", item)
	if f.MinItems > 0 {
		list.Add("minItems", doc.Int(f.MinItems))
	}
	if f.MaxItems > 0 {
		list.Add("maxItems", doc.Int(f.MaxItems))
	}
	if takesOne(f) {
		return orDeferred(list, item)
	}
	return orDeferred(list)
}

// oneOf is a pattern that matches just these names.
func oneOf(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	return "^(" + strings.Join(quoted, "|") + ")$"
}

// quote writes a string for JSON and for CUE, which refuses a raw byte order mark.
func quote(text string) string {
	return strings.ReplaceAll(string(doc.Text(text).AppendJSON(nil)), "\ufeff", `\ufeff`)
}
