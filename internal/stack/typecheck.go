package stack

import (
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// CheckTypes returns the faults that any plan of a document would find in it, whatever records there
// are: types that are not served, and attributes that do not fit theirs. It needs no store and no
// provider. The graph is the document's, expanded or sketched. Nothing is said of a type that the
// permit refuses, not even whether it is served.
func CheckTypes(types *catalog.Catalog, d *document.Document, graph *document.Graph, permit Permit) error {
	p := &planner{
		plan: &Plan{Owner: &record.Record{}, graph: graph}, request: Request{Permit: permit}, catalog: types,
		report: &report{document: d}, byNode: members{}, cleared: map[use]bool{},
	}
	if err := p.declare(); err != nil {
		return p.report.orFaults(p.report.gather(nil, err))
	}
	pass := graph.NewPass(p.byNode.value)
	for _, m := range p.plan.declared {
		if err := p.checkMember(pass, m); err != nil {
			return err
		}
	}
	_, err := pass.Outputs()
	return p.report.orFaults(p.report.gather(nil, err))
}

// checkMember decodes a member while all that it reads from others is unknown.
func (p *planner) checkMember(pass *document.Pass, m *Member) error {
	if m.Type == nil || m.Node.Absent {
		return nil
	}
	node := *m.Node
	if node.Region != nil && awaitsPlan(pass, node.Region) {
		node.Region = nil
	}
	written, err := pass.Evaluate(&node)
	if err != nil {
		return p.report.gather(nil, err)
	}
	const mayExist = true // so a write-only value is not required
	if _, err = m.Type.Decode(written.Attributes, mayExist); err == nil {
		err = m.checkRegion(written)
	}
	return p.report.gather(m, err)
}

// awaitsPlan reports a value that a plan may have and this pass lacks: a data source's, or that of an
// input which a sketch was not given.
func awaitsPlan(pass *document.Pass, e *document.Expr) bool {
	if !e.Static() {
		return true
	}
	v, err := pass.Value(e)
	return err == nil && !v.IsWhollyKnown()
}
