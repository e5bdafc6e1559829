package catalog

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/builtin"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/tofu"
)

// Stored is a spec or a state as a record keeps it: by the provider's names, and with enough
// beside it to be shown safely once its type is no longer served.
type Stored struct {
	Tree      *doc.Node `json:"tree,omitempty"`
	Sensitive []string  `json:"sensitive,omitempty"` // pointers into Tree
	Hidden    []string  `json:"hidden,omitempty"`
	Withheld  []string  `json:"withheld,omitempty"`
}

// StoreSpec leaves out what the caller left out, and every write-only value.
func (t *Type) StoreSpec(spec *Spec) Stored {
	s := t.annotate(spec.Value, spec.Secret)
	s.Tree, s.Hidden, s.Withheld = encode(t.Root(), spec.Value, true), nil, nil
	for _, name := range spec.Nulls {
		if s.Tree.Get(name) == nil && !t.Root().named(name).WriteOnly {
			s.Tree.Add(name, &doc.Node{Kind: doc.Null})
		}
	}
	return s
}

// StoreState keeps every attribute. Secret is that of the object's Spec.
func (t *Type) StoreState(state cty.Value, secret []string) Stored {
	if t.Name == builtin.Data && slices.Contains(secret, "/input") {
		secret = append(slices.Clip(secret), "/output") // which is its copy
	}
	s := t.annotate(state, secret)
	s.Tree = encode(t.Root(), state, false)
	return s
}

func (t *Type) annotate(v cty.Value, secret []string) Stored {
	var s Stored
	walk(t.Root(), v, "", func(f *Field, v cty.Value, pointer string) bool {
		switch {
		case f == nil || f.Shown():
		case f.Withheld && present(v):
			s.Withheld = append(s.Withheld, pointer)
		default: // a null too, or its name would show once the type is no longer served
			s.Hidden = append(s.Hidden, pointer)
		}
		if f != nil && !v.IsNull() && (f.Sensitive || slices.Contains(secret, pointer)) {
			s.Sensitive = append(s.Sensitive, pointer) // and go on: what is withheld below must survive a reveal
		}
		return f != nil
	})
	return s
}

// Unknowns lists the places in a planned state that are known only after the apply.
func (t *Type) Unknowns(planned cty.Value) []string {
	return t.Pointers("", unknownPaths(planned))
}

// Changed lists the places at which a planned state differs from the one before, or may do so.
func (t *Type) Changed(before, planned cty.Value) []string {
	return t.Pointers("", append(tofu.Differences(planned, before), unknownPaths(planned)...))
}

func unknownPaths(v cty.Value) []cty.Path {
	var paths []cty.Path
	for path, v := range cty.DeepValues(v) {
		if !v.IsKnown() {
			paths = append(paths, path.Copy())
		}
	}
	return paths
}

// Pointers lists, in order, the places of those paths that callers may know of.
func (t *Type) Pointers(prefix string, paths []cty.Path) []string {
	pointers := []string{}
	for _, path := range paths {
		if place := t.Locate(path); !place.Hidden {
			pointers = append(pointers, prefix+place.Pointer)
		}
	}
	slices.Sort(pointers)
	return slices.Compact(pointers)
}

// View shows stored values to a caller. It is the one place that redacts or reveals.
type View struct {
	Type   *Type // nil where it is no longer served
	Reveal bool
	// Redacted gathers the pointers of the sensitive values that were left out.
	Redacted []string
}

// Spec shows a spec, less whatever a caller can no longer send.
func (v *View) Spec(s Stored) *doc.Node {
	return v.show(s, "/spec", (*Type).specRoot, func(f *Field) bool { return f.Settable })
}

// State shows a state.
func (v *View) State(s Stored) *doc.Node {
	return v.show(s, "/state", (*Type).StateRoot, (*Field).Shown)
}

func (t *Type) specRoot() *Field { return t.Root() }

// ID shows the id in a state. It is "" where there is none, or where it is secret or hidden.
func (v *View) ID(s Stored) string {
	id := s.Tree.Get("id")
	if id.IsNull() || slices.Contains(s.Withheld, "/id") {
		return ""
	}
	hidden, sensitive := slices.Contains(s.Hidden, "/id"), slices.Contains(s.Sensitive, "/id")
	if v.Type != nil {
		f := v.Type.StateRoot().named("id")
		hidden, sensitive = f != nil && !f.Shown(), sensitive || f != nil && f.Sensitive
	}
	if hidden || sensitive && !v.Reveal {
		return ""
	}
	return id.Text
}

func (v *View) show(s Stored, pointer string, rootOf func(*Type) *Field, shown func(*Field) bool) *doc.Node {
	if s.Tree.IsNull() {
		return &doc.Node{Kind: doc.Map}
	}
	// What was secret when it was stored stays secret, whatever the rules say now.
	r := renderer{view: v, shown: shown, sensitive: setOf(s.Sensitive), omitted: setOf(s.Withheld)}
	var root *Field
	if v.Type != nil {
		root = rootOf(v.Type)
	} else {
		r.omitted = setOf(slices.Concat(s.Hidden, s.Withheld))
	}
	return r.node(root, s.Tree, "", pointer)
}

func setOf(pointers []string) map[string]bool {
	if len(pointers) == 0 {
		return nil
	}
	set := make(map[string]bool, len(pointers))
	for _, pointer := range pointers {
		set[pointer] = true
	}
	return set
}

type renderer struct {
	view               *View
	shown              func(*Field) bool
	sensitive, omitted map[string]bool
}

// node renders a value that is at one pointer in the stored tree, and at another in the answer.
func (r *renderer) node(f *Field, n *doc.Node, stored, answer string) *doc.Node {
	if n.Kind == doc.Unknown {
		return &doc.Node{Kind: doc.Null} // an item of a list, which cannot be left out
	}
	if len(n.Items) == 0 && len(n.Fields) == 0 {
		return f.Shape(n)
	}
	out := &doc.Node{Kind: n.Kind}
	for i, item := range n.Items {
		step := "/" + strconv.Itoa(i)
		out.Items = append(out.Items, r.node(f.element(), item, stored+step, answer+step))
	}
	for _, entry := range n.Fields {
		child, key := f.renamed(entry.Key)
		at := doc.Child(stored, entry.Key)
		switch {
		case r.omitted[at] || child != nil && !r.shown(child) || entry.Value.Kind == doc.Unknown:
		case !r.view.Reveal && !entry.Value.IsNull() && (r.sensitive[at] || child != nil && child.Sensitive):
			r.view.Redacted = append(r.view.Redacted, doc.Child(answer, key))
		default:
			value := r.node(child, entry.Value, at, doc.Child(answer, key))
			if r.sensitive[at] && (child == nil || !child.Sensitive) {
				value = Secret(value) // so that it stays secret if it is sent back in a spec
			}
			out.Add(key, value)
		}
	}
	return out
}

// Secret returns a copy of a tree in which every node says that it came from something sensitive.
func Secret(n *doc.Node) *doc.Node {
	secret := n.Copy()
	for node := range secret.All() {
		node.Secret = true
	}
	return secret
}
