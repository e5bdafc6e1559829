package tfstate

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// scope translates the expressions of one document. Whatever it cannot translate faithfully, it says
// so, and the value is written out instead.
type scope struct {
	*exporter
	*stack.Listing
	prefix  string            // of its names
	members map[string]*block // by address
	named   map[*document.Expr]named
}

// named is an expression that has become a local, so that it is written once however often it is read.
type named struct {
	text  string
	ok    bool
	reads map[*block]bool
}

// expression translates e, and adds the blocks that it reads.
func (s *scope) expression(e *document.Expr, reads map[*block]bool) (string, bool) {
	own := map[*block]bool{}
	text, ok := s.translate(e, own)
	if ok {
		maps.Copy(reads, own)
	}
	return text, ok
}

func (s *scope) translate(e *document.Expr, reads map[*block]bool) (string, bool) {
	switch {
	case e == nil:
		return "null", true
	case e.Static():
		v, err := s.Pass.Value(e)
		if err != nil {
			return "", false
		}
		return (&writer{exporter: s.exporter}).expression(value{node: expr.Tree(v, doc.Pos{})}), true
	}
	switch e.Kind {
	case document.Template:
		text, ok := s.template(e, reads)
		return text, ok && s.agrees(e, text)
	case document.Resource:
		return s.member(e, nil, reads)
	case document.JSON:
		text, ok := s.translate(e.Operand, reads)
		return "jsonencode(" + text + ")", ok
	case document.Element:
		text, ok := s.target(e.Operand, reads)
		return text + "[" + quote(e.Key) + "]", ok
	case document.Converted:
		return s.converted(e, reads)
	}
	var parts []string
	for key, part := range e.Parts() {
		text, ok := s.translate(part, reads)
		if !ok {
			return "", false
		}
		if e.Kind == document.Map {
			text = objectKey(key) + " = " + text
		}
		parts = append(parts, text)
	}
	if e.Kind == document.Map {
		return object(parts), true
	}
	return tuple(parts), true
}

// converted spells out a conversion only where it changes the value.
func (s *scope) converted(e *document.Expr, reads map[*block]bool) (string, bool) {
	text, ok := s.translate(e.Operand, reads)
	if !ok || e.Shape.Type.IsSetType() { // a set changes the order and the count
		return "", false
	}
	if e.Shape.Type.IsPrimitiveType() && !s.agrees(e, text) {
		text = "to" + e.Shape.Type.FriendlyName() + "(" + text + ")"
	}
	if e.Shape.Sensitive {
		text = "sensitive(" + text + ")"
	}
	return text, s.agrees(e, text)
}

// target translates what a reference leads to, as something that steps can follow.
func (s *scope) target(e *document.Expr, reads map[*block]bool) (string, bool) {
	if e.Kind == document.Resource {
		return s.member(e, nil, reads)
	}
	n, seen := s.named[e]
	if !seen {
		n.reads = map[*block]bool{}
		n.text, n.ok = s.translate(e, n.reads)
		if plain := e.Static() && len(n.text) <= 80 && !strings.Contains(n.text, "\n"); n.ok && !plain {
			name := s.name("local", s.prefix+strings.TrimPrefix(e.Name(), "local."))
			add(s.locals.Body(), name, n.text)
			if v, ok := s.evaluate(n.text); ok {
				s.values["local."+name] = v
			}
			n.text = "local." + name
		}
		s.named[e] = n
	}
	maps.Copy(reads, n.reads)
	return n.text, n.ok
}

func (s *scope) member(e *document.Expr, steps []string, reads map[*block]bool) (string, bool) {
	b := s.members[e.Node.Address.String()]
	if b == nil || b.Type.As != e.Node.Type {
		return "", false
	}
	reads[b] = true
	return traverse(b, steps)
}

// traverse writes the steps into a block's value by the provider's names. It fails for a value in
// which the API renames or hides something.
func traverse(b *block, steps []string) (string, bool) {
	text, f := b.address(), b.Type.Root()
	for _, key := range steps {
		_, notIndex := strconv.Atoi(key)
		switch {
		case f == nil || f.Kind == catalog.Any:
			text, f = text+"["+quote(key)+"]", nil
			continue
		case f.Called(key) == nil:
			return "", false
		case f.Kind == catalog.Object:
			text += "." + f.Called(key).Name
		case f.Kind == catalog.Map || notIndex != nil:
			text += "[" + quote(key) + "]"
		case f.Kind == catalog.Set:
			text = "tolist(" + text + ")[" + key + "]"
		default:
			text += "[" + key + "]"
		}
		if f = f.Called(key); f.JSON {
			text, f = "jsondecode("+text+")", nil
		}
	}
	if f != nil && f.Kind == catalog.Set {
		text = "tolist(" + text + ")" // as a document's templates see it
	}
	return text, f == nil || f.Plain()
}

var writtenStep = regexp.MustCompile(`^\s*(\.\s*[\pL\pN_-]+|\[\s*(\d+|` + quoted + `|each\.key)\s*\])`)

// template rewrites each reference in a template, and leaves the rest of it as it is.
func (s *scope) template(e *document.Expr, reads map[*block]bool) (string, bool) {
	source, done := e.Source().Text, 0
	var rewritten strings.Builder
	for _, r := range e.References {
		if r.Target == nil || r.Start < done {
			return "", false
		}
		var text string
		var ok bool
		end := r.End
		if r.Target.Kind == document.Resource {
			for range r.Rest {
				written := writtenStep.FindString(source[end:])
				if end += len(written); written == "" {
					return "", false
				}
			}
			text, ok = s.member(r.Target, r.Rest, reads)
		} else {
			text, ok = s.target(r.Target, reads)
		}
		if !ok {
			return "", false
		}
		if strings.HasPrefix(text, "-") {
			text = "(" + text + ")"
		}
		rewritten.WriteString(source[done:r.Start] + text)
		done = end
	}
	return quoteTemplate(rewritten.String() + source[done:])
}

// writeOutputs writes each output as its expression if that still gives the recorded value.
func (s *scope) writeOutputs() {
	recorded := (&catalog.View{Reveal: true}).State(s.Owner.State)
	expressions := map[string]*document.Expr{}
	if s.Graph != nil {
		expressions = maps.Collect(s.Graph.Outputs().Parts())
	}
	for _, entry := range recorded.Fields {
		secret := slices.Contains(s.Owner.State.Sensitive, doc.Child("", entry.Key))
		text, ok := "", false
		if e := expressions[entry.Key]; e != nil && s.gives(e, entry.Value) {
			text, ok = s.translate(e, map[*block]bool{})
		}
		if !ok {
			text = (&writer{exporter: s.exporter}).expression(value{node: entry.Value})
		}
		name := s.name("output", s.prefix+entry.Key)
		block := hclwrite.NewBlock("output", []string{name})
		if set(block.Body(), "value", text); secret {
			set(block.Body(), "sensitive", "true")
		}
		s.outputs = append(s.outputs, block)
		s.recordOutput(name, entry.Value, secret)
	}
}

// gives reports whether Terraform would find the recorded value, with the type that the state will
// give it. That is sure only for a scalar: it tells a list from a tuple, and we do not.
func (s *scope) gives(e *document.Expr, recorded *doc.Node) bool {
	v, err := s.Pass.Value(e)
	if e.Kind == document.Converted && err == nil {
		v, err = s.Pass.Value(e.Operand)
	}
	if err != nil || !isExactly(v, recorded) {
		return false
	}
	if e.Kind != document.Map && e.Kind != document.List {
		return recorded.Kind != doc.Map && recorded.Kind != doc.List && !recorded.IsNull()
	}
	at := recorded.Lookup()
	if recorded.Kind == doc.List {
		at = func(index string) *doc.Node { return recorded.At("/" + index) }
	}
	for key, part := range e.Parts() {
		if part != nil && !part.Static() && !s.gives(part, at(key)) {
			return false
		}
	}
	return true
}
