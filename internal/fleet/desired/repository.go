// Package desired resolves the files of one commit to a stack document for each namespace. It is pure:
// it knows no git, provider, credential, store or clock.
package desired

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
)

// Repository is the namespaces and layers of one commit.
//
// Its files are read as if they were one long one, so that a node's line says which file and which
// layer it came from, however the layers are merged.
type Repository struct {
	namespaces map[string]*namespace
	layers     []*layer // by precedence, and then by name
	files      []file
}

type file struct {
	path  string
	first int // its first line
}

type namespace struct {
	labels map[string]string
	pos    doc.Pos
}

type layer struct {
	name       string
	precedence int
	match      matcher
	content    *doc.Node
	pos        doc.Pos
}

var contentKeys = []string{"locals", "modules", "resources", "outputs"}

// Read reads YAML files by their paths. Its error is config.Faults, and lists every fault.
func Read(files map[string][]byte) (*Repository, error) {
	r := &reader{Repository: &Repository{namespaces: map[string]*namespace{}}}
	line, parser := 1, new(doc.Files)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		r.files = append(r.files, file{path: path, first: line})
		documents, lines, err := parser.Parse(files[path], line)
		if syntax, ok := errors.AsType[*doc.Error](err); ok {
			r.fault(syntax.Pos, "%s", syntax.Detail)
		}
		for _, n := range documents {
			r.document(n)
		}
		line += lines + 1 // a fault at the end of a file is on the line after its last
	}
	if len(r.faults) > 0 {
		return nil, r.faults
	}
	slices.SortFunc(r.layers, func(a, b *layer) int {
		return cmp.Or(cmp.Compare(a.precedence, b.precedence), cmp.Compare(a.name, b.name))
	})
	return r.Repository, nil
}

// Namespaces lists the namespaces that the repository declares, in order.
func (r *Repository) Namespaces() []string { return slices.Sorted(maps.Keys(r.namespaces)) }

// Locate turns a position in a resolved document into a file and a position in that.
func (r *Repository) Locate(pos doc.Pos) (path string, within doc.Pos) {
	i, exact := slices.BinarySearchFunc(r.files, pos.Line, func(f file, line int) int { return cmp.Compare(f.first, line) })
	if !exact {
		i--
	}
	if i < 0 {
		return "", doc.Pos{}
	}
	return r.files[i].path, doc.Pos{Line: pos.Line - r.files[i].first + 1, Column: pos.Column}
}

func (r *Repository) faultAt(pos doc.Pos, format string, args ...any) config.Fault {
	path, within := r.Locate(pos)
	return config.Fault{File: path, Pos: within, Detail: fmt.Sprintf(format, args...)}
}

func (r *Repository) where(pos doc.Pos) string {
	path, within := r.Locate(pos)
	return path + ":" + strconv.Itoa(within.Line)
}

// reader gathers every fault in the files.
type reader struct {
	*Repository
	faults config.Faults
}

func (r *reader) fault(pos doc.Pos, format string, args ...any) {
	r.faults = append(r.faults, r.faultAt(pos, format, args...))
}

func (r *reader) document(n *doc.Node) {
	switch kind := n.Get("kind"); {
	case kind.IsNull():
		r.fault(n.Pos, "a document needs `kind: Namespace` or `kind: Layer`; keep other YAML files outside the fleet's path")
	case kind.Text == "Namespace":
		r.namespace(n)
	case kind.Text == "Layer":
		r.layer(n)
	default:
		r.fault(kind.Pos, "kind must be Namespace or Layer")
	}
}

func (r *reader) namespace(n *doc.Node) {
	r.known(n, "a Namespace", "kind", "name", "description", "labels")
	name := r.name(n)
	if other := r.namespaces[name]; other != nil && name != "" {
		r.fault(n.Pos, "the namespace %s is declared at %s already", name, r.where(other.pos))
	}
	r.namespaces[name] = &namespace{labels: r.textMap(n.Get("labels"), "labels"), pos: n.Pos}
}

func (r *reader) layer(n *doc.Node) {
	r.known(n, "a Layer", append([]string{"kind", "name", "description", "precedence", "match"}, contentKeys...)...)
	l := &layer{name: r.name(n), match: r.matcher(n.Get("match")), content: doc.NewMap(), pos: n.Pos}
	if i := slices.IndexFunc(r.layers, func(other *layer) bool { return other.name == l.name }); i >= 0 && l.name != "" {
		r.fault(n.Pos, "the layer %s is declared at %s already", l.name, r.where(r.layers[i].pos))
	}
	if precedence := n.Get("precedence"); !precedence.IsNull() {
		decimal, err := precedence.Decimal()
		if err == nil {
			l.precedence, err = strconv.Atoi(decimal)
		}
		if err != nil {
			r.fault(precedence.Pos, "precedence must be a whole number")
		}
	}
	for _, f := range n.Fields {
		if slices.Contains(contentKeys, f.Key) && len(r.entries(f.Value, f.Key)) > 0 {
			l.content.Fields = append(l.content.Fields, f)
		}
	}
	r.layers = append(r.layers, l)
}

func (r *reader) name(n *doc.Node) string {
	name := cmp.Or(n.Get("name"), &doc.Node{Pos: n.Pos})
	if name.IsNull() || !config.ValidName(name.Text) {
		r.fault(name.Pos, "name must be 1 to 63 of a-z, 0-9, _ and -, and start with a letter or a digit")
		return ""
	}
	return name.Text
}

func (r *reader) known(n *doc.Node, what string, keys ...string) {
	for _, f := range r.entries(n, what) {
		if !slices.Contains(keys, f.Key) {
			r.fault(f.Pos, "%q is not a key of %s%s", f.Key, what, problem.Suggest(f.Key, keys))
		}
	}
}

// entries takes null for an empty map.
func (r *reader) entries(n *doc.Node, what string) []doc.Field {
	if n.IsNull() {
		return nil
	}
	if n.Kind != doc.Map {
		r.fault(n.Pos, "%s must be an object, not %s", what, n.Kind)
	}
	return n.Fields
}

func (r *reader) text(n *doc.Node, what string) string {
	if n.IsNull() || n.Kind == doc.List || n.Kind == doc.Map {
		r.fault(n.Pos, "%s must be a string, not %s", what, n.Kind)
	}
	return normalize(n.Text)
}

func (r *reader) texts(n *doc.Node, what string) (texts []string) {
	if n.IsNull() {
		return nil
	}
	if n.Kind != doc.List {
		r.fault(n.Pos, "%s must be a list, not %s", what, n.Kind)
	}
	for _, item := range n.Items {
		texts = append(texts, r.text(item, "an item of "+what))
	}
	return texts
}

func (r *reader) textMap(n *doc.Node, what string) map[string]string {
	entries := map[string]string{}
	for _, f := range r.entries(n, what) {
		entries[normalize(f.Key)] = r.text(f.Value, what+"."+f.Key)
	}
	return entries
}

// matcher is conditions on a namespace's labels, all of which must hold. With none, it matches all.
type matcher []func(labels map[string]string) bool

func (m matcher) matches(labels map[string]string) bool {
	return !slices.ContainsFunc(m, func(holds func(map[string]string) bool) bool { return !holds(labels) })
}

// normalize makes the two ways to write an accent the same label.
func normalize(text string) string { return cty.NormalizeString(text) }

func (r *reader) matcher(n *doc.Node) (m matcher) {
	r.known(n, "match", "labels", "one_of", "none_of", "has", "missing")
	among := func(key string, values []string, want bool) {
		m = append(m, func(labels map[string]string) bool {
			value, ok := labels[key]
			return want == (ok && slices.Contains(values, value))
		})
	}
	for key, value := range r.textMap(n.Get("labels"), "labels") {
		among(key, []string{value}, true)
	}
	for _, condition := range []string{"one_of", "none_of"} {
		for _, f := range r.entries(n.Get(condition), condition) {
			among(normalize(f.Key), r.texts(f.Value, condition+"."+f.Key), condition == "one_of")
		}
	}
	for _, condition := range []string{"has", "missing"} {
		for _, key := range r.texts(n.Get(condition), condition) {
			m = append(m, func(labels map[string]string) bool {
				_, ok := labels[key]
				return ok == (condition == "has")
			})
		}
	}
	return m
}
