package tfstate

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/tofu"
)

// value is one place in a block: what was written there, and what the object has.
type value struct {
	field *catalog.Field // nil inside a dynamic value
	node  *doc.Node      // nil if nothing was written
	state *doc.Node
	expr  *document.Expr // nil where the value is a constant

	key     string // the provider's name for it
	name    string // for a variable that stands in for it
	pointer string // by the API's names
	path    []step // as far as it leads to one value
	inSet   bool
	copied  bool // its node is taken from the state, so it goes by the provider's names
}

func (v value) is(kind catalog.Kind) bool { return v.field != nil && v.field.Kind == kind }

func (v value) below(f *catalog.Field, key, as string, s step) value {
	child := value{field: f, key: key, name: v.name + "_" + key, pointer: doc.Child(v.pointer, as), path: v.path, copied: v.copied}
	if child.inSet = v.inSet || v.is(catalog.Set); !child.inSet {
		child.path = append(slices.Clip(v.path), s)
	}
	return child
}

// parts are the expressions of the items or the entries, by the API's names.
func (v value) parts() map[string]*document.Expr {
	if v.expr == nil || v.expr.Kind != document.Map && v.expr.Kind != document.List {
		return nil
	}
	return maps.Collect(v.expr.Parts())
}

// items lists the items of a list or a set. A bare object is its one item.
func (v value) items() []value {
	var element *catalog.Field
	if v.field != nil {
		element = v.field.Element
	}
	nodes := v.node.Items
	if v.node.Kind == doc.Map {
		nodes = []*doc.Node{v.node}
	}
	items, parts := make([]value, len(nodes)), v.parts()
	for i, n := range nodes {
		items[i] = v.below(element, strconv.Itoa(i), strconv.Itoa(i), indexStep(i, "number"))
		if items[i].node, items[i].expr = n, parts[strconv.Itoa(i)]; n == v.node {
			items[i].expr = v.expr
		}
		if v.state != nil && len(v.state.Items) > 0 { // rules give every item the same, so any will do
			items[i].state = v.state.Items[min(i, len(v.state.Items)-1)]
		}
	}
	return items
}

// entries lists what was written in an object or a map, and what rules add to that.
func (v value) entries() []value {
	var entries []value
	written, state, parts := v.node.Lookup(), v.state.Lookup(), v.parts()
	put := func(f *catalog.Field, key, as string) {
		entry := v.below(f, key, as, keyStep(v.field, key))
		entry.node, entry.state, entry.expr = written(as), state(key), parts[as]
		if entry.node.IsNull() && f != nil && f.Ruled() {
			entry.node, entry.copied = ruled(f, entry.state), v.copied || f.Pinned() || f.HasDefault()
		}
		entries = append(entries, entry)
	}
	if v.field != nil {
		for _, f := range v.field.Fields {
			switch {
			case !v.copied:
				put(f, f.Name, f.As)
			case f.Settable || f.Ruled():
				put(f, f.Name, f.Name)
			}
		}
	}
	for _, entry := range v.node.Fields {
		switch {
		case v.field == nil || v.is(catalog.Any):
			put(nil, entry.Key, entry.Key)
		case v.is(catalog.Map) && v.field.Named(entry.Key) == v.field.Element:
			put(v.field.Element, entry.Key, entry.Key)
		}
	}
	return entries
}

// ruled is what the rules have made of a field that the caller left out: its state, or for a field
// that only holds ruled ones, as many empty objects as that has.
func ruled(f *catalog.Field, state *doc.Node) *doc.Node {
	if f.Pinned() || f.HasDefault() || state.IsNull() {
		return state
	}
	holder := &doc.Node{Kind: state.Kind}
	for range state.Items {
		holder.Items = append(holder.Items, doc.NewMap())
	}
	return holder
}

// keyStep leads to an entry of a map, or else to an attribute. The field may be nil.
func keyStep(holder *catalog.Field, key string) step {
	if holder != nil && holder.Kind == catalog.Map {
		return indexStep(key, "string")
	}
	return step{Type: "get_attr", Value: marshal(key)}
}

func indexStep(key any, keyType string) step {
	return step{Type: "index", Value: marshal(typedKey{Value: key, Type: keyType})}
}

func marshal(v any) json.RawMessage {
	text, _ := json.Marshal(v) // plain data always does
	return text
}

// writer writes the values of one block.
type writer struct {
	*exporter
	block *block            // nil for a provider's, a local or an output
	fixed map[string]string // expressions that are settled already, by pointer
}

// body writes attributes and then blocks, each as the schema has it.
func (w *writer) body(body *hclwrite.Body, schema *tofu.Block, v value) {
	entries := v.entries()
	for _, entry := range entries {
		if schema.Blocks[entry.key] == nil {
			if text := w.expression(entry); text != "null" {
				set(body, entry.key, text)
			}
		}
	}
	for _, entry := range entries {
		nested := schema.Blocks[entry.key]
		switch {
		case nested == nil || entry.node.IsNull():
		case entry.is(catalog.Object):
			w.body(body.AppendNewBlock(entry.key, nil).Body(), nested.Block, entry)
		case entry.is(catalog.Map):
			for _, item := range entry.entries() {
				w.body(body.AppendNewBlock(entry.key, []string{item.key}).Body(), nested.Block, item)
			}
		default:
			for _, item := range entry.items() {
				w.body(body.AppendNewBlock(entry.key, nil).Body(), nested.Block, item)
			}
		}
	}
}

func (w *writer) expression(v value) string {
	f := v.field
	switch {
	case f != nil && f.WriteOnly && w.block != nil:
		if !w.block.WriteOnly && !f.Required || !v.wasWritten(w.block) {
			return "null"
		}
		return w.variable(v.name, "Write-only, so the gateway has not kept it", true)
	case v.node.IsNull():
		return "null"
	case f != nil && f.Withheld && v.copied:
		w.markSensitive(v)
		return w.variable(v.name, "Made from the namespace's credentials", false)
	case f != nil && f.JSON && v.node.Kind == doc.Map:
		return w.encoded(v)
	}
	text, ok := w.fixed[v.pointer]
	if ok && w.block != nil && f != nil && f.Sensitive { // a record does not say whether this ref's target is sensitive too
		w.markSensitive(v)
		return "sensitive(" + text + ")"
	}
	if !ok && v.staysAnExpression() {
		text, ok = w.block.scope.expression(v.expr, w.block.reads)
	}
	switch {
	case !ok && (v.node.Kind == doc.Map || v.node.Kind == doc.List):
		return w.collection(v)
	case !ok:
		text = scalar(f, v.node)
	}
	w.markSecrets(v)
	if ok || !v.node.Secret {
		return text // Terraform knows already what is sensitive in it
	}
	return "sensitive(" + text + ")"
}

// encoded writes an object as the string that its provider takes. Where the state has the same object
// in another spelling, it writes that, since Terraform would plan a change to the text.
func (w *writer) encoded(v value) string {
	object := v
	object.field, object.state, object.inSet = nil, nil, true // no path leads into a string
	var readBefore map[*block]bool
	if w.block != nil {
		readBefore = maps.Clone(w.block.reads)
	}
	text := "jsonencode(" + w.expression(object) + ")"
	got, ok := w.evaluate(text)
	if !ok || !got.IsKnown() || v.state.IsNull() {
		return text
	}
	got, _ = got.Unmark()
	if spelled := got.AsString(); spelled == v.state.Text || !catalog.SameJSON(spelled, v.state.Text) {
		return text
	}
	if w.block != nil {
		w.block.reads = readBefore // the text refers to nothing, so depends_on must
	}
	if v.node.Any(func(n *doc.Node) bool { return n.Secret }) {
		return "sensitive(" + quote(v.state.Text) + ")"
	}
	return quote(v.state.Text)
}

// staysAnExpression reports whether the value is computed as a whole from other resources, and rules
// neither rename nor add anything inside it.
func (v value) staysAnExpression() bool {
	if v.expr == nil || v.expr.Static() || v.expr.Kind == document.Map || v.expr.Kind == document.List {
		return false
	}
	return v.field == nil || v.is(catalog.Primitive) || v.field.Plain() && !v.field.Ruled()
}

// wasWritten reports whether a write-only value may have been given. Only a document tells.
func (v value) wasWritten(b *block) bool {
	return b.Node == nil || v.node != nil || v.field.Pinned()
}

// markSecrets marks a value that is secret, or else its parts that are.
func (w *writer) markSecrets(v value) {
	var parts []value
	switch {
	case v.node.IsNull():
	case v.node.Secret:
		w.markSensitive(v)
	case v.node.Kind == doc.List:
		parts = v.items()
	case v.node.Kind == doc.Map:
		parts = v.entries()
	}
	for _, part := range parts {
		w.markSecrets(part)
	}
}

func (w *writer) markSensitive(v value) {
	if w.block != nil {
		w.block.sensitive = append(w.block.sensitive, v.path)
	}
}

func (w *writer) collection(v value) string {
	var parts []string
	if v.node.Kind == doc.List || v.is(catalog.List) || v.is(catalog.Set) {
		for _, item := range v.items() {
			parts = append(parts, w.expression(item))
		}
		return tuple(parts)
	}
	for _, entry := range v.entries() {
		// An object type needs each of its attributes, and nested attributes, which alone can be computed, need none.
		switch text := w.expression(entry); {
		case text != "null" || entry.field == nil:
			parts = append(parts, objectKey(entry.key)+" = "+text)
		case v.is(catalog.Object) && !entry.field.Computed:
			parts = append(parts, objectKey(entry.key)+" = null")
		}
	}
	return object(parts)
}

func tuple(parts []string) string {
	if text := strings.Join(parts, ", "); len(text) <= 80 && !strings.Contains(text, "\n") {
		return "[" + text + "]"
	}
	return "[\n" + strings.Join(parts, ",\n") + ",\n]"
}

func object(parts []string) string {
	if parts == nil {
		return "{}"
	}
	return "{\n" + strings.Join(parts, "\n") + "\n}"
}

func objectKey(key string) string {
	if hclsyntax.ValidIdentifier(key) && !slices.Contains([]string{"for", "null", "true", "false"}, key) {
		return key
	}
	return quote(key)
}

// scalar writes a value as the type that its field has, whatever YAML took it for.
func scalar(f *catalog.Field, n *doc.Node) string {
	wants := func(ty cty.Type, kind doc.Kind) bool {
		if f != nil && f.Kind == catalog.Primitive {
			return f.Type == ty
		}
		return n.Kind == kind
	}
	if truth, ok := n.Truth(); ok && wants(cty.Bool, doc.Bool) {
		return strconv.FormatBool(truth)
	}
	if decimal, err := n.Decimal(); err == nil && wants(cty.Number, doc.Number) {
		return decimal
	}
	return quote(n.Text)
}

// quote writes text as a string in which nothing is a template.
func quote(text string) string { return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) }
