package document

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
)

// Pass evaluates a graph against one set of node values, under one template budget. It remembers
// what it has evaluated, so that a local costs the same however many nodes read it. When values
// change, as between plan and apply, take a new Pass.
type Pass struct {
	graph   *Graph
	valueOf func(*Node, *faults) cty.Value
	budget  *budget
	world   World
	results sync.Map // *Expr to *result
}

type result struct {
	once   sync.Once
	value  cty.Value
	faults faults
}

// Spec is an evaluated node.
type Spec struct {
	// Attributes is an object. Its nodes keep their positions, and literal scalars their text. It
	// may hold unknowns, and nodes flagged Secret or Ephemeral. It shares nodes with the document.
	Attributes *doc.Node
	Value      cty.Value // in place of Attributes, for a Native node
	Region     string    // empty for the default
	ImportID   string    // empty if there is none, or if ImportUnknown
	// ImportUnknown says that $import reads what is not known yet. That matters only to a node that
	// has no record.
	ImportUnknown bool
}

// NewPass starts a pass. valueOf returns a node's object, with expr.Sensitive on its secrets and
// unknowns where they are; cty.DynamicVal will do for one of which nothing is known. The pass adds
// expr.Ephemeral itself. It calls valueOf at most once a node, from the goroutine that first needs
// the value, and while evaluating a node only for its DependsOn.
func (g *Graph) NewPass(valueOf func(*Node) cty.Value) *Pass {
	return &Pass{graph: g, budget: newBudget(), valueOf: func(n *Node, _ *faults) cty.Value { return valueOf(n) }}
}

// In gives a new pass its World.
func (p *Pass) In(world World) *Pass {
	p.world = world
	return p
}

// Evaluate returns the spec of a node. Call it once the nodes in its DependsOn have their values.
func (p *Pass) Evaluate(n *Node) (Spec, error) {
	var f faults
	spec := p.evaluate(n, &f)
	if err := f.err(); err != nil {
		return Spec{}, err
	}
	return spec, nil
}

// Outputs returns an object of the document's outputs. It may hold unknowns and Secret nodes.
func (p *Pass) Outputs() (*doc.Node, error) {
	var f faults
	for _, e := range p.graph.checked {
		p.value(e, &f)
	}
	n := p.outputs(p.graph.outputs, &f)
	if err := f.err(); err != nil {
		return nil, err
	}
	return n, nil
}

// Value returns the value of any Expr of the graph, with its marks.
func (p *Pass) Value(e *Expr) (cty.Value, error) {
	var f faults
	v := p.value(e, &f)
	if err := f.err(); err != nil {
		return cty.NilVal, err
	}
	return v, nil
}

func (p *Pass) evaluate(n *Node, f *faults) Spec {
	var spec Spec
	if n.Native == nil {
		spec.Attributes = p.tree(n.Attributes, f)
	} else if p.holds(n.Native.Precondition, f) {
		spec.Value = p.value(n.Attributes, f)
	}
	spec.ImportID, spec.ImportUnknown = p.option("$import", n.Import, f)
	var unknown bool
	if spec.Region, unknown = p.option("$region", n.Region, f); unknown && !f.any() {
		f.add(n.Region.place(), "$region must be known at plan time")
	}
	return spec
}

// Verify returns the faults of a condition, which may be nil.
func (p *Pass) Verify(condition *Expr) error {
	var f faults
	p.holds(condition, &f)
	return f.err()
}

func (p *Pass) holds(condition *Expr, f *faults) bool {
	if condition != nil {
		p.value(condition, f)
	}
	return !f.any()
}

// option evaluates a string that is stored and shown. Null stands for none.
func (p *Pass) option(key string, e *Expr, f *faults) (text string, unknown bool) {
	if e == nil {
		return "", false
	}
	switch n := p.tree(e, f); {
	case n.Ephemeral:
		f.add(e.place(), "%s cannot be ephemeral, since it is stored", key)
	case n.Secret:
		f.add(e.place(), "%s cannot be sensitive, since plans show it", key)
	case n.Kind == doc.List || n.Kind == doc.Map:
		f.add(e.place(), "%s must be a string, not %s", key, n.Kind)
	case n.Kind == doc.String && n.Text == "":
		f.add(e.place(), "%s cannot be empty; null stands for none", key)
	case n.Kind != doc.Null:
		return n.Text, n.Kind == doc.Unknown
	}
	return "", false
}

func (p *Pass) outputs(outputs *Expr, f *faults) *doc.Node {
	all := &doc.Node{Kind: doc.Map}
	for name, e := range outputs.Parts() {
		n := p.tree(e, f)
		if n.Any(func(n *doc.Node) bool { return n.Ephemeral }) {
			f.add(e.place(), "an output cannot hold an ephemeral value, since it is stored")
		}
		all.Fields = append(all.Fields, doc.Field{Key: name, Pos: e.at.pos, Value: n})
	}
	return all
}

// tree is value for what must keep its positions and its text.
func (p *Pass) tree(e *Expr, f *faults) *doc.Node {
	switch {
	case e.value != nil && e.Kind == Constant:
		return e.value.node
	case e.value != nil && (e.Kind == Map || e.Kind == List):
		return e.value.assemble(func(i int) *doc.Node { return p.tree(e.parts[i], f) })
	default:
		return expr.Tree(p.value(e, f), e.at.pos)
	}
}

// value is unknown for what is at fault, so that one fault leads to no others.
func (p *Pass) value(e *Expr, f *faults) cty.Value {
	switch {
	case e.Kind == Constant && e.value == nil:
		return e.fixed
	case e.Kind == Constant:
		return e.value.decoded(f)
	}
	entry, ok := p.results.Load(e)
	if !ok {
		entry, _ = p.results.LoadOrStore(e, &result{})
	}
	r := entry.(*result)
	// A graph has no cycle, so no two goroutines can wait here for each other.
	r.once.Do(func() {
		if r.value = p.compute(e, &r.faults); r.faults.any() {
			// All that read e copy its faults, so keep only a few.
			const kept = 8
			r.value, r.faults.list = cty.DynamicVal, slices.Clone(r.faults.list[:min(len(r.faults.list), kept)])
		}
	})
	f.merge(&r.faults)
	return r.value
}

func (p *Pass) compute(e *Expr, f *faults) cty.Value {
	switch e.Kind {
	case Template:
		return call(e.value.template.Template, p.narrow(e.References, 0, f), e.place(), p.budget, f)
	case JSON:
		return call(asJSON, expr.Scope{"v": p.value(e.Operand, f)}, e.place(), p.budget, f)
	case Element:
		return call(element, expr.Scope{"v": p.value(e.Operand, f), "key": cty.StringVal(e.Key)}, e.place(), p.budget, f)
	case Converted:
		return e.Shape.conform(p.tree(e.Operand, f), e.place(), p.budget, f)
	case Computed:
		return p.computed(e, f)
	case Resource:
		v := p.valueOf(e.Node, f)
		if v == cty.NilVal {
			v = cty.DynamicVal
		}
		if e.Node.Mode == Ephemeral {
			return markEphemeral(v)
		}
		return v
	default:
		return p.collect(e, f)
	}
}

// markEphemeral marks an object's attributes and not the object, so that a misspelt one is named.
func markEphemeral(v cty.Value) cty.Value {
	if v.IsMarked() || !v.IsKnown() || v.IsNull() || !v.Type().IsObjectType() {
		return v.Mark(expr.Ephemeral)
	}
	attributes := v.AsValueMap()
	for name, attribute := range attributes {
		attributes[name] = attribute.Mark(expr.Ephemeral)
	}
	return cty.ObjectVal(attributes)
}

func (p *Pass) collect(e *Expr, f *faults) cty.Value {
	if e.anyKey {
		return cty.DynamicVal
	}
	var items []cty.Value
	entries := map[string]cty.Value{}
	for key, part := range e.Parts() {
		switch {
		case f.stopped():
			return cty.DynamicVal
		case part == nil:
			items = append(items, cty.NullVal(cty.DynamicPseudoType))
		case e.Kind == List:
			items = append(items, p.value(part, f))
		default:
			entries[key] = p.value(part, f)
		}
	}
	if e.Kind == List {
		return cty.TupleVal(items)
	}
	return cty.ObjectVal(entries)
}

// narrow builds a scope of objects that hold only what a template names, from references whose
// paths agree up to a depth. The objects stand for lists too, since they take a number as a key.
func (p *Pass) narrow(references []Reference, depth int, f *faults) map[string]cty.Value {
	values := map[string]cty.Value{}
	deeper := map[string][]Reference{}
	for _, r := range references {
		if key := r.path[depth]; len(r.path) > depth+1 {
			deeper[key] = append(deeper[key], r)
		} else if r.Target != nil && !f.stopped() {
			values[key] = p.value(r.Target, f)
		}
	}
	for _, r := range references {
		key := r.path[depth]
		if _, whole := values[key]; !whole && deeper[key] != nil {
			values[key] = cty.ObjectVal(p.narrow(deeper[key], depth+1, f))
		}
	}
	return values
}
