package desired

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// State is what the repository says should apply to one namespace.
type State struct {
	Labels   map[string]string
	Document *document.Document
	Layers   []string // those that match, the weakest first

	repository *Repository
	matched    []*layer
}

// Resolve merges the layers that match a namespace. For a namespace that is declared, its error is
// config.Faults.
func (r *Repository) Resolve(name string) (*State, error) {
	ns := r.namespaces[name]
	if ns == nil {
		return nil, fmt.Errorf("the repository declares no namespace %q%s", name, problem.Suggest(name, r.Namespaces()))
	}
	s := &State{Labels: ns.labels, repository: r}
	for _, l := range r.layers {
		if l.match.matches(ns.labels) {
			s.matched, s.Layers = append(s.matched, l), append(s.Layers, l.name)
		}
	}
	// Absence is not removal, and every pass reads the live objects.
	tree := &doc.Node{Kind: doc.Map, Pos: ns.pos, Fields: []doc.Field{
		{Key: "version", Value: doc.Int(1)},
		{Key: "on_undeclared", Value: doc.Text("keep")},
		{Key: "refresh", Value: doc.Text("always")},
	}}
	m := merger{Repository: r, namespace: name}
	for rest := s.matched; len(rest) > 0; {
		peers := rest[0].content
		for precedence := rest[0].precedence; ; peers = m.join(peers, rest[0].content, "") {
			if rest = rest[1:]; len(rest) == 0 || rest[0].precedence != precedence {
				break
			}
		}
		tree = overlay(tree, peers)
	}
	if m.conflicts != nil {
		return nil, m.conflicts
	}
	var err error
	if s.Document, err = document.Parse(withoutRemovals(tree)); err == nil {
		_, err = expand(s.Document, name, ns.labels)
	}
	if err != nil {
		return nil, r.Faults(name, problem.From(err))
	}
	return s, nil
}

var errNeedsProviders = errors.New("a $for_each reads a resource")

// expand finds the faults that show once the namespace is known. It returns no graph if that takes a provider.
func expand(d *document.Document, name string, labels map[string]string) (*document.Graph, error) {
	graph, err := d.Expand(document.Env{Namespace: name, Labels: labels, Resolve: func(*document.Node, document.Spec) (cty.Value, error) {
		return cty.NilVal, errNeedsProviders
	}})
	if errors.Is(err, errNeedsProviders) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var faults []problem.Fault
	pass := graph.NewPass(func(*document.Node) cty.Value { return cty.DynamicVal })
	for _, n := range graph.Nodes {
		// A $region may read a data source, whose value only a plan has.
		if _, err := pass.Evaluate(n); err != nil && (n.Region == nil || n.Region.Static()) {
			faults = append(faults, problem.From(err).Faults...)
		}
	}
	if faults != nil {
		return nil, problem.Of(problem.Invalid, faults...)
	}
	return graph, nil
}

// withoutRemovals drops each null that stands for a resource, a module or an output. A layer may take
// one out of every namespace, though only some have it.
func withoutRemovals(tree *doc.Node) *doc.Node {
	for _, key := range []string{"modules", "resources", "outputs"} {
		if section := tree.Get(key); section != nil {
			tree = tree.With(key, withoutNulls(section, key == "resources"))
		}
	}
	return tree
}

// withoutNulls may go on into groups, but never into a declaration, where a null can be data.
func withoutNulls(n *doc.Node, inGroups bool) *doc.Node {
	kept := *n
	kept.Fields = nil
	for _, f := range n.Fields {
		if f.Value.IsNull() {
			continue
		}
		declares := func(key string) bool { return f.Value.Get(key) != nil }
		if inGroups && !slices.ContainsFunc([]string{"$type", "$data", "$ephemeral", "$module"}, declares) {
			f.Value = withoutNulls(f.Value, true)
		}
		kept.Fields = append(kept.Fields, f)
	}
	return &kept
}

// ResolveAll resolves every namespace. A fault that several share is listed once.
func (r *Repository) ResolveAll() (map[string]*State, error) {
	states := map[string]*State{}
	var all config.Faults
	for _, name := range r.Namespaces() {
		state, err := r.Resolve(name)
		faults, _ := errors.AsType[config.Faults](err)
		all = addOnce(all, faults)
		states[name] = state
	}
	if all != nil {
		return nil, all
	}
	return states, nil
}

// addOnce adds a namespace's faults, less those at a place where another namespace has one.
func addOnce(all, faults config.Faults) config.Faults {
	return append(all, slices.DeleteFunc(faults, func(fault config.Fault) bool {
		return slices.ContainsFunc(all, func(f config.Fault) bool { return f.File == fault.File && f.Pos == fault.Pos })
	})...)
}

// CheckTypes holds the namespaces that a gateway would write to the types that it serves. The others may be
// another gateway's. Its error is config.Faults, and lists a fault that several share once.
func CheckTypes(states map[string]*State, types *catalog.Catalog, covered func(namespace string) bool) error {
	var all config.Faults
	for _, name := range slices.Sorted(maps.Keys(states)) {
		s := states[name]
		if !covered(name) {
			continue
		}
		graph, err := expand(s.Document, name, s.Labels) // anew, since the graphs of all namespaces would be much to keep
		if graph != nil {
			err = stack.CheckTypes(types, s.Document, graph, stack.AllowAll)
		}
		if err != nil {
			all = addOnce(all, s.repository.Faults(name, problem.From(err)))
		}
	}
	if all != nil {
		return all
	}
	return nil
}

// Faults puts a problem with a namespace's document in the files that it came from.
func (r *Repository) Faults(name string, p *problem.Problem) (faults config.Faults) {
	for _, fault := range p.Faults {
		pos := doc.Pos{Line: fault.Line, Column: fault.Column}
		if pos.Line == 0 {
			pos = r.namespaces[name].pos
		}
		faults = append(faults, r.faultAt(pos, "namespace %s: %s", name, fault.Detail))
	}
	if faults == nil {
		faults = append(faults, r.faultAt(r.namespaces[name].pos, "namespace %s: %s", name, p.Detail))
	}
	return faults
}

// overlay lays a stronger value over a weaker. Maps merge by key, a null takes a key out, and
// anything else replaces what was there.
func overlay(weaker, stronger *doc.Node) *doc.Node {
	if weaker == nil || weaker.Kind != doc.Map || stronger.Kind != doc.Map {
		return stronger
	}
	merged := mergeFields(weaker, stronger, func(_ string, a, b *doc.Node) *doc.Node {
		if b.IsNull() {
			return nil
		}
		return overlay(a, b)
	})
	merged.Fields = slices.DeleteFunc(merged.Fields, func(f doc.Field) bool { return f.Value == nil })
	return merged
}

// mergeFields joins two maps, with merge deciding each key that both have.
func mergeFields(a, b *doc.Node, merge func(key string, a, b *doc.Node) *doc.Node) *doc.Node {
	merged := &doc.Node{Kind: doc.Map, Pos: a.Pos, Fields: slices.Clone(a.Fields)}
	places := make(map[string]int, len(a.Fields))
	for i, f := range a.Fields {
		places[normalize(f.Key)] = i
	}
	for _, f := range b.Fields {
		if i, ok := places[normalize(f.Key)]; ok {
			merged.Fields[i].Value = merge(f.Key, a.Fields[i].Value, f.Value)
		} else {
			merged.Fields = append(merged.Fields, f)
		}
	}
	return merged
}

// merger joins layers of one precedence, of which none may win over another.
type merger struct {
	*Repository
	namespace string
	conflicts config.Faults
}

func (m *merger) join(a, b *doc.Node, pointer string) *doc.Node {
	if a.Kind == doc.Map && b.Kind == doc.Map {
		return mergeFields(a, b, func(key string, a, b *doc.Node) *doc.Node { return m.join(a, b, doc.Child(pointer, key)) })
	}
	if !doc.Equal(a, b) {
		one, other := m.layerAt(a.Pos), m.layerAt(b.Pos)
		m.conflicts = append(m.conflicts, m.faultAt(b.Pos,
			"namespace %s: the layers %s (%s) and %s both have precedence %d, and give %s different values",
			m.namespace, one.name, m.where(a.Pos), other.name, one.precedence, pointer))
	}
	return a
}

// layerAt is the layer that a position is in: the last to start at or before it.
func (r *Repository) layerAt(pos doc.Pos) (found *layer) {
	for _, l := range r.layers {
		if l.pos.Line <= pos.Line && (found == nil || l.pos.Line > found.pos.Line) {
			found = l
		}
	}
	return found
}

// Origin says where one field of a resolved document came from.
type Origin struct {
	Pointer   string    `json:"pointer"`
	Value     *doc.Node `json:"value"`
	Layer     string    `json:"layer"`
	File      string    `json:"file"`
	Line      int       `json:"line"`
	Overrides []string  `json:"overrides"` // the weaker layers that set it too
}

// Explain lists the layer behind each scalar and each list in the document.
func (s *State) Explain() []Origin {
	origins := []Origin{}
	var walk func(n *doc.Node, pointer string)
	walk = func(n *doc.Node, pointer string) {
		for _, f := range n.Fields {
			walk(f.Value, doc.Child(pointer, f.Key))
		}
		if len(n.Fields) > 0 {
			return
		}
		from := s.repository.layerAt(n.Pos)
		path, pos := s.repository.Locate(n.Pos)
		origin := Origin{Pointer: pointer, Value: n, Layer: from.name, File: path, Line: pos.Line, Overrides: []string{}}
		for _, l := range s.matched {
			if l.precedence < from.precedence && l.content.At(pointer) != nil {
				origin.Overrides = append(origin.Overrides, l.name)
			}
		}
		origins = append(origins, origin)
	}
	for _, f := range s.Document.Tree().Fields {
		if slices.Contains(contentKeys, f.Key) {
			walk(f.Value, "/"+f.Key)
		}
	}
	return origins
}

// Affected lists the namespaces whose desired state differs between two commits, or that only one has.
func Affected(before, after map[string]*State) []string {
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		a, b := before[name], after[name]
		return a != nil && b != nil && doc.Equal(a.Document.Tree(), b.Document.Tree()) &&
			(maps.Equal(a.Labels, b.Labels) || !a.Document.Tree().Any(readsLabels))
	})
}

// readsLabels reports whether a node is a template that may read the namespace's labels.
func readsLabels(n *doc.Node) bool {
	if n.Kind != doc.String {
		return false
	}
	t, err := expr.Parse(n.Text)
	return err == nil && slices.ContainsFunc(t.References(), func(r []string) bool { return r[0] == "labels" })
}
