package stack

import (
	"maps"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// secrecy is how a written value must be kept.
type secrecy uint8

const (
	sensitive secrecy = iota + 1 // shown only on request
	writeOnly                    // never stored
)

// secrets says which of the values that a caller wrote end up in sensitive or write-only attributes.
type secrets struct {
	nodes  map[*doc.Node]secrecy
	inputs map[string]secrecy
	// declared are the inputs that say themselves that they are sensitive.
	declared map[string]bool
	seen     map[*document.Expr]secrecy
}

func traceSecrets(p *Plan) secrets {
	s := secrets{nodes: map[*doc.Node]secrecy{}, inputs: map[string]secrecy{}, declared: map[string]bool{}, seen: map[*document.Expr]secrecy{}}
	tree := p.request.Document.Tree()
	for _, input := range p.request.Document.Inputs {
		s.declared[input.Name] = input.Sensitive
		if input.Sensitive {
			s.inputs[input.Name] = sensitive
			s.nodes[tree.Get("inputs").Get(input.Name).Get("default")] = sensitive
		}
	}
	for _, module := range fieldsOf(tree.Get("modules")) {
		for _, fallback := range sensitiveAmong(module.Value.Get("inputs")) {
			s.nodes[fallback] = sensitive
		}
	}
	for _, e := range p.graph.Sensitive() {
		s.trace(e, nil, sensitive)
	}
	for _, m := range p.declared {
		s.attribute(m.Type.Root(), m.Node.Attributes, m.Node.Attributes.Source())
		if m.spec != nil {
			for _, pointer := range m.spec.Secret {
				s.spelledOut(m.Type.Root(), m.Node.Attributes.Source(), pointer)
			}
		}
	}
	return s
}

// spelledOut marks a secret of a spec where the declaration has it as a plain value, as a document
// that was derived from a Terraform state does. The pointer goes by the provider's names.
func (s secrets) spelledOut(f *catalog.Field, source *doc.Node, pointer string) {
	for _, key := range doc.Steps(pointer) {
		if source.Get("$literal") != nil {
			break
		}
		if f != nil && f.Kind == catalog.Object && f.Named(key) != nil {
			f = f.Named(key)
			key = f.As
		} else if f != nil {
			f = f.Named(key)
		}
		source = source.Get(key)
	}
	computed := func(n *doc.Node) bool {
		t, err := expr.Parse(n.Text)
		return err == nil && len(t.References()) > 0
	}
	if source != nil && (source.Get("$literal") != nil || !source.Any(computed)) {
		s.nodes[source] = max(s.nodes[source], sensitive)
	}
}

// sensitiveAmong returns the defaults, which may be nil, of the sensitive ones of `inputs`, by name.
// The document may be at fault.
func sensitiveAmong(inputs *doc.Node) map[string]*doc.Node {
	defaults := map[string]*doc.Node{}
	for _, input := range fieldsOf(inputs) {
		if declared, _ := input.Value.Get("sensitive").Truth(); declared {
			defaults[input.Key] = input.Value.Get("default")
		}
	}
	return defaults
}

func fieldsOf(n *doc.Node) []doc.Field {
	if n == nil {
		return nil
	}
	return n.Fields
}

// attribute follows what is written for a field. The expression is nil inside a constant.
func (s secrets) attribute(f *catalog.Field, e *document.Expr, source *doc.Node) {
	switch {
	case f == nil || source.IsNull():
	case f.WriteOnly:
		s.trace(e, source, writeOnly)
	case f.Sensitive:
		s.trace(e, source, sensitive)
	case source.Kind == doc.Map && (f.Kind == catalog.List || f.Kind == catalog.Set) && source.Get("$literal") == nil:
		s.attribute(f.Element, e, source)
	case e != nil && (e.Kind == document.Map || e.Kind == document.List):
		for key, part := range e.Parts() {
			s.attribute(f.Called(key), part, part.Source())
		}
	case e != nil && e.Kind == document.Template && passesOn(e) && len(e.References[0].Rest) == 0 && e.References[0].Target != nil:
		s.attribute(f, e.References[0].Target, e.References[0].Target.Source())
	default:
		for _, item := range source.Items {
			s.attribute(f.Element, nil, item)
		}
		for _, entry := range source.Fields {
			if entry.Key == "$literal" {
				s.attribute(f, nil, entry.Value)
			} else {
				s.attribute(f.Called(entry.Key), nil, entry.Value)
			}
		}
	}
}

// trace marks where a secret was written. A template that mixes several values gives away none of
// them, so only its sensitive inputs count.
func (s secrets) trace(e *document.Expr, source *doc.Node, level secrecy) {
	if e != nil {
		if s.seen[e] >= level {
			return
		}
		s.seen[e] = level
	}
	switch {
	case source != nil && (e == nil || e.Kind == document.Constant || e.Kind == document.Template && len(e.References) == 0):
		s.nodes[source] = max(s.nodes[source], level)
	case e.Kind == document.Constant:
		if name, ok := strings.CutPrefix(e.Name(), "input."); ok {
			s.inputs[name] = max(s.inputs[name], level)
		}
	case e.Operand != nil:
		s.trace(e.Operand, e.Operand.Source(), level)
	case e.Kind == document.Template:
		for _, r := range e.References {
			if origin := r.Origin(); origin != nil && (passesOn(e) || s.declared[strings.TrimPrefix(origin.Name(), "input.")]) {
				s.trace(origin, origin.Source(), level)
			}
		}
	default:
		for _, part := range e.Parts() {
			if part != nil {
				s.trace(part, part.Source(), level)
			}
		}
	}
}

func (s secrets) holdWriteOnly() bool {
	return slices.Contains(slices.AppendSeq(slices.Collect(maps.Values(s.nodes)), maps.Values(s.inputs)), writeOnly)
}

// Redacted stands in a stored or shown document for a value that is not there. No document may hold
// it, so one that is sent back is refused, and never applied with a secret missing.
var Redacted = &doc.Node{Kind: doc.Map, Fields: []doc.Field{{Key: "$redacted", Value: &doc.Node{Kind: doc.Bool, Text: "true"}}}}

func (s secrets) storeDocument(d *document.Document) (stored catalog.Stored) {
	for name, level := range s.inputs {
		if fallback := d.Tree().Get("inputs").Get(name).Get("default"); !fallback.IsNull() {
			s.nodes[fallback] = max(s.nodes[fallback], level)
		}
	}
	delete(s.nodes, nil)
	if len(s.nodes) == 0 {
		return catalog.Stored{Tree: d.Tree()}
	}
	stored.Tree = d.Tree().Rewrite("", func(n *doc.Node, pointer string) *doc.Node {
		switch s.nodes[n] {
		case writeOnly:
			return Redacted
		case sensitive:
			stored.Sensitive = append(stored.Sensitive, pointer)
			return n
		}
		return nil
	})
	return stored
}

// storeInputs keeps the inputs that were given.
func (s secrets) storeInputs(d *document.Document, inputs document.Inputs, values *doc.Node, texts map[string]string) catalog.Stored {
	given := &doc.Node{Kind: doc.Map}
	for _, input := range d.Inputs {
		if _, ok := texts[input.Name]; (ok || !values.Get(input.Name).IsNull()) && s.inputs[input.Name] != writeOnly {
			value := expr.Tree(inputs[input.Name], doc.Pos{})
			if s.inputs[input.Name] == sensitive {
				value = catalog.Secret(value)
			}
			given.Fields = append(given.Fields, doc.Field{Key: input.Name, Value: value})
		}
	}
	return storeTree(given)
}

// storeTree keeps an object whose entries are each secret as a whole, or not at all.
func storeTree(n *doc.Node) catalog.Stored {
	stored := catalog.Stored{Tree: n}
	for _, entry := range n.Fields {
		if entry.Value.Any(func(n *doc.Node) bool { return n.Secret }) {
			stored.Sensitive = append(stored.Sensitive, doc.Child("", entry.Key))
		}
	}
	return stored
}

// WithoutWriteOnly returns a document, and the inputs from a query, less what may be write-only values:
// those that stand in its declarations, and those of its sensitive inputs. Where an input leads shows
// only in a plan, which a replay does not make.
func WithoutWriteOnly(types *catalog.Catalog, tree *doc.Node, texts map[string]string) (*doc.Node, map[string]string) {
	texts = maps.Clone(texts)
	inputs, hidden := sensitiveAmong(tree.Get("inputs")), map[*doc.Node]bool{}
	for name, fallback := range inputs {
		delete(texts, name)
		hidden[fallback] = true
	}
	for _, value := range fieldsOf(tree.Get("values")) {
		_, hidden[value.Value] = inputs[value.Key]
	}
	return tree.Rewrite("", func(n *doc.Node, _ string) *doc.Node {
		if hidden[n] {
			return Redacted
		}
		if name := n.Get("$type"); name != nil {
			if t := types.Resource(name.Text); t != nil {
				return t.WithoutWriteOnly(n)
			}
		}
		return nil
	}), texts
}
