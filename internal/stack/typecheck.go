package stack

import (
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// CheckTypes returns the faults that any plan of a document would find in it, whatever records there
// are: types that are not served, and attributes that do not fit theirs. It needs no store and no
// provider. The graph is the document's, expanded.
func CheckTypes(types *catalog.Catalog, d *document.Document, graph *document.Graph) error {
	p := &planner{
		plan: &Plan{Owner: &record.Record{}, graph: graph}, request: Request{Permit: AllowAll}, catalog: types,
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
	if node.Region != nil && !node.Region.Static() {
		node.Region = nil // it may read a data source, whose value a plan has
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
