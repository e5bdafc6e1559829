package stack

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// Listing is an owner's records beside the document that they came from, for writing them in another
// language.
type Listing struct {
	Owner   *record.Record
	Members []*Listed
	// Graph and Pass are nil if there is no document, or if it no longer fits the records.
	Graph *document.Graph
	Pass  *document.Pass

	// Call is what the owner gives its module, or nil if it is no instance of one.
	Call *Call
}

// Listed is a record, and the spec that gives it.
type Listed struct {
	*record.Record
	Type *catalog.Type // nil if it is no longer served
	// Attributes is the spec, by the API's names and with its secrets flagged.
	Attributes *doc.Node
	// Node is its declaration, or nil if evaluating that would not give the recorded spec.
	Node *document.Node
	// Block is what a module's block evaluates to, with its marks. It is NilVal if there is none.
	Block cty.Value
}

// List returns the listing of a stack, or of a blueprint's instance. It reads no object.
func (s Stacks) List(ctx context.Context, owner *record.Record) (*Listing, error) {
	records, err := s.Journal.Members(ctx, owner)
	if err != nil {
		return nil, err
	}
	l, live := &Listing{Owner: owner}, map[string]*Listed{}
	for _, r := range records {
		m := ListAlone(r.TypeIn(s.Catalog), r)
		l.Members = append(l.Members, m)
		if !r.Deposed && m.Type != nil {
			live[r.Address] = m
		}
	}
	if t := s.Catalog.Recorded(owner.Type); ModuleOf(t) != nil {
		return l, l.describeCall(t, live, s.newDriver(&Plan{Owner: owner, request: Request{Key: owner.Key}}).world(ctx, true))
	}
	valueOf := func(n *document.Node) cty.Value {
		if m := live[n.Address.String()]; m != nil && m.Type.As == n.Type && m.State.Tree != nil {
			return m.Type.Expose(m.State)
		}
		return cty.DynamicVal
	}
	l.Graph = s.appliedGraph(owner, valueOf)
	if l.Graph == nil {
		return l, nil
	}
	l.Pass = l.Graph.NewPass(valueOf)
	for _, n := range l.Graph.Nodes {
		m := live[n.Address.String()]
		if m == nil || m.Type.As != n.Type || n.Absent {
			continue
		}
		if written, err := l.Pass.Evaluate(n); err == nil {
			if spec, err := m.Type.Decode(written.Attributes, true); err == nil && doc.Equal(m.Type.StoreSpec(spec).Tree, m.Spec.Tree) {
				m.Node, m.Attributes = n, written.Attributes
			}
		}
	}
	return l, nil
}

// ListAlone lists a record by its own spec. The type may be nil.
func ListAlone(t *catalog.Type, r *record.Record) *Listed {
	return &Listed{Record: r, Type: t, Attributes: (&catalog.View{Type: t, Reveal: true}).Spec(r.Spec)}
}

// appliedGraph expands the document that was last applied. It is nil if that cannot be done.
func (s Stacks) appliedGraph(owner *record.Record, valueOf func(*document.Node) cty.Value) *document.Graph {
	var d *document.Document
	if t := s.Catalog.Recorded(owner.Type); t != nil {
		d = t.Blueprint.Document.(*document.Document)
	} else if tree := owner.Notes.Document.Tree; !tree.IsNull() {
		d, _ = document.Parse(withoutWriteOnlyValues(tree))
	}
	if d == nil {
		return nil
	}
	inputs, err := d.Bind((&catalog.View{Reveal: true}).Spec(owner.Spec), "", nil)
	if err != nil {
		return nil
	}
	graph, _ := d.Expand(document.Env{
		Namespace: owner.Namespace, Labels: owner.Labels, Name: owner.Name, Inputs: inputs,
		Resolve: func(n *document.Node, _ document.Spec) (cty.Value, error) { return valueOf(n), nil },
	})
	return graph
}
