package stack

import (
	"fmt"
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
	// stored is all that the stored values are made from.
	stored map[reading]bool
	pass   *document.Pass
}

// reading is an expression, or the part of its value that some steps lead to.
type reading struct {
	expr  *document.Expr
	steps string
}

func readingOf(r document.Reference) reading { return reading{r.Origin(), fmt.Sprintf("%q", r.Rest)} }

// sink is a place that takes a written value. Its expression is nil inside a constant, and its level
// is zero unless it is secret.
type sink struct {
	expr   *document.Expr
	source *doc.Node
	level  secrecy
}

func traceSecrets(p *Plan, pass *document.Pass) secrets {
	s := secrets{
		nodes: map[*doc.Node]secrecy{}, inputs: map[string]secrecy{}, declared: map[string]bool{},
		seen: map[*document.Expr]secrecy{}, stored: map[reading]bool{}, pass: pass,
	}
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
	s.traceAll(sinksOf(p))
	for _, m := range p.declared {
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

func sinksOf(p *Plan) []sink {
	sinks := []sink{{expr: p.graph.Outputs()}}
	for _, e := range p.graph.Sensitive() {
		sinks = append(sinks, sink{expr: e, level: sensitive})
	}
	for _, m := range p.declared {
		sinks = append(sinks, sink{expr: m.Node.Region}, sink{expr: m.Node.Import})
		sinks = appendSinks(sinks, m.Type.Root(), m.Node.Attributes, m.Node.Attributes.Source(), m.Written.Attributes)
	}
	return sinks
}

// appendSinks follows what is written for a field down to the places that take it. Value is what it
// has been evaluated to.
func appendSinks(sinks []sink, f *catalog.Field, e *document.Expr, source, value *doc.Node) []sink {
	switch {
	case source.IsNull():
	case f == nil:
		sinks = append(sinks, sink{expr: e})
	case f.WriteOnly:
		sinks = append(sinks, sink{e, source, writeOnly})
	case f.Sensitive:
		sinks = append(sinks, sink{e, source, sensitive})
	case source.Kind == doc.Map && (f.Kind == catalog.List || f.Kind == catalog.Set) && source.Get("$literal") == nil:
		sinks = appendSinks(sinks, f.Element, e, source, value)
	case e == nil || e.Kind == document.Constant:
		for _, item := range source.Items {
			sinks = appendSinks(sinks, f.Element, nil, item, nil)
		}
		for _, entry := range source.Fields {
			if entry.Key == "$literal" {
				sinks = appendSinks(sinks, f, nil, entry.Value, nil)
			} else {
				sinks = appendSinks(sinks, f.Called(entry.Key), nil, entry.Value, nil)
			}
		}
	case e.Kind == document.Map || e.Kind == document.List:
		for key, part := range e.Parts() {
			if part != nil {
				sinks = appendSinks(sinks, f.Called(key), part, part.Source(), value.At(doc.Child("", key)))
			}
		}
	case f.Kind != catalog.Primitive && writtenOut(e) != nil:
		sinks = appendSinks(sinks, f, writtenOut(e), writtenOut(e).Source(), value)
	case f.HasWriteOnly(value): // a whole block, which cannot be taken apart as it is written
		sinks = append(sinks, sink{e, source, writeOnly})
	default:
		sinks = append(sinks, sink{expr: e})
	}
	return sinks
}

// writtenOut is the written value that a template passes on whole, or nil.
func writtenOut(e *document.Expr) *document.Expr {
	if e.Kind != document.Template || !passesOn(e) {
		return nil
	}
	if r := e.References[0]; len(r.Rest) == 0 && r.Target != nil && r.Target.Source() != nil {
		return r.Target
	}
	return nil
}

// traceAll marks where the secrets of some sinks were written.
func (s secrets) traceAll(sinks []sink) {
	if slices.ContainsFunc(sinks, func(k sink) bool { return k.level == writeOnly }) {
		for _, k := range sinks {
			if k.level != writeOnly {
				s.noteStored(k.expr)
			}
		}
	}
	for _, k := range sinks {
		if k.level > 0 {
			s.trace(k.expr, k.source, k.level)
		}
	}
}

// noteStored notes all that an expression is made from.
func (s secrets) noteStored(e *document.Expr) {
	if e == nil || s.stored[reading{expr: e}] {
		return
	}
	s.stored[reading{expr: e}] = true
	for _, r := range e.References {
		s.stored[readingOf(r)] = true
		s.noteStored(r.Origin())
	}
	for _, part := range e.Parts() {
		s.noteStored(part)
	}
	s.noteStored(e.Operand)
}

// trace marks where a secret was written. Of a template that mixes several values, it cannot be told
// which is the secret. A sensitive input is one. For a write-only value, so is all that it reads and that is
// not plain, and its own text, unless that only frames an ephemeral value.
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
		s.traceTemplate(e, level)
	default:
		for _, part := range e.Parts() {
			if part != nil {
				s.trace(part, part.Source(), level)
			}
		}
	}
}

func (s secrets) traceTemplate(e *document.Expr, level secrecy) {
	if level == writeOnly && !s.ephemeral(e) {
		if template, err := expr.Parse(e.Source().Text); err != nil || template.SpellsOut() {
			s.nodes[e.Source()] = writeOnly
		}
	}
	for _, r := range e.References {
		origin := r.Origin()
		if origin == nil {
			continue
		}
		declared := s.declared[strings.TrimPrefix(origin.Name(), "input.")]
		if passesOn(e) || declared || level == writeOnly && !s.plain(r) {
			s.trace(origin, origin.Source(), level)
		}
	}
}

func (s secrets) ephemeral(e *document.Expr) bool {
	v, err := s.pass.Value(e)
	return err == nil && v.HasMarkDeep(expr.Ephemeral)
}

// plain reports a single value that a stored one is made from too. Of a collection, the stored value
// may have taken one entry and the write-only value another.
func (s secrets) plain(r document.Reference) bool {
	if !s.stored[readingOf(r)] {
		return false
	}
	v, err := s.pass.Value(r.Target)
	if err != nil {
		return false
	}
	ty := v.Type()
	for _, step := range r.Rest {
		if ty.IsObjectType() && ty.HasAttribute(step) {
			ty = ty.AttributeType(step)
		} else if ty.IsMapType() {
			ty = ty.ElementType()
		}
	}
	return ty.IsPrimitiveType()
}

func (s secrets) holdWriteOnly() bool {
	return slices.Contains(slices.AppendSeq(slices.Collect(maps.Values(s.nodes)), maps.Values(s.inputs)), writeOnly)
}
