package gateway

import (
	"context"
	"math"
	"strconv"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/internal/view"
)

// historyOf returns a resource that the caller may read, or with no type a stack, and audits a reveal.
func (g *Gateway) historyOf(ctx context.Context, c Call, typeName, name string) (*record.Record, error) {
	if typeName == "" {
		return g.readStack(ctx, c, name)
	}
	t, err := g.findType(ctx, c, auth.Read, typeName)
	if err != nil {
		return nil, err
	}
	r, err := g.find(ctx, t, t.key(c.Namespace, name))
	if err != nil {
		return nil, err
	}
	return r, g.auditReveal(ctx, c, r.Key)
}

// mayRecall checks that the caller, who may read a record, may read one of its revisions. That of a
// stack may have had other types.
func (c Call) mayRecall(r journal.Revision) error {
	if r.Kind() != record.Stack {
		return nil
	}
	return c.needAll(auth.Read, r.Record)
}

// Revisions returns a page of the history of a resource, or with no type of a stack. The newest is first.
func (g *Gateway) Revisions(ctx context.Context, c Call, typeName, name string, p Paging) (none client.Page[*client.Revision], err error) {
	from := int64(math.MaxInt64)
	if p.Cursor != "" {
		if from, err = p.afterNumber(); err != nil {
			return none, err
		}
		from--
	}
	r, err := g.historyOf(ctx, c, typeName, name)
	if err != nil {
		return none, err
	}
	const few = 20 // at a time, since each may hold a document
	var shown []*client.Revision
	for more := true; more && len(shown) <= p.Limit; {
		revisions, err := g.journal.Revisions(ctx, r, from, few)
		if err != nil {
			return none, err
		}
		for _, revision := range revisions {
			from = revision.Revision - 1
			if c.mayRecall(revision) == nil {
				shown = append(shown, view.Revision(r.TypeIn(c.Catalog), revision, c.Reveal, false))
			}
		}
		more = len(revisions) == few
	}
	return page(shown, p.Limit, func(r *client.Revision) *client.Revision { return r },
		func(r *client.Revision) string { return strconv.FormatInt(r.Revision, 10) }), nil
}

// Revision returns one revision of a resource, or with no type of a stack, with its state.
func (g *Gateway) Revision(ctx context.Context, c Call, typeName, name string, number int64) (*client.Revision, error) {
	r, err := g.historyOf(ctx, c, typeName, name)
	if err != nil {
		return nil, err
	}
	revision, err := c.recall(ctx, g.journal.Reader, r, number)
	if err != nil {
		return nil, err
	}
	return view.Revision(r.TypeIn(c.Catalog), revision, c.Reveal, true), nil
}

// recall finds a revision of a record that the caller may read.
func (c Call) recall(ctx context.Context, records journal.Reader, r *record.Record, number int64) (journal.Revision, error) {
	found, err := records.Revisions(ctx, r, number, 1)
	switch {
	case err != nil:
		return journal.Revision{}, err
	case len(found) == 1 && found[0].Revision == number:
		return found[0], c.mayRecall(found[0])
	case number > r.Revision:
		return journal.Revision{}, problem.New(problem.NotFound, "%s has no revision %d; its latest is %d", r.Name, number, r.Revision)
	}
	return journal.Revision{}, problem.New(problem.NotFound, "the revision %d of %s is no longer kept", number, r.Name)
}

// restoredBody is the body of a PUT that makes a resource as one of its revisions was.
func (w resource) restoredBody(ctx context.Context, prior *record.Record) (*doc.Node, error) {
	was, err := w.recall(ctx, w.records, prior, w.Revision)
	if err != nil {
		return nil, err
	}
	body := bodyOf(w.typ.Type, was.Record)
	if was.Region != "" {
		body.Add("region", doc.Text(was.Region))
	}
	return body, nil
}

// bodyOf is a record as a body, with its sensitive values.
func bodyOf(t *catalog.Type, r *record.Record) *doc.Node {
	spec := (&catalog.View{Type: t, Reveal: true}).Spec(r.Spec)
	return doc.NewMap().Add("labels", textNode(r.Labels)).Add("refs", textNode(r.Refs)).Add("spec", spec)
}

// restore applies the document of one of a stack's revisions, with the inputs that it had.
func (w StackWrite) restore() stackTarget {
	return stackTarget{
		kind: "apply", identity: func() string { return "" },
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (*stack.Plan, error) {
			was, err := w.recall(ctx, s.Journal.Reader, r.Owner, w.Revision)
			if err != nil {
				return nil, err
			}
			tree := stack.AppliedDocument(was.Record)
			switch {
			case tree == nil:
				return nil, problem.New(problem.Invalid, "no document had been applied at the revision %d, so there is none to restore", w.Revision)
			case tree.Any(func(n *doc.Node) bool { return doc.Equal(n, stack.Redacted) }):
				return nil, problem.New(problem.Invalid, "the document of the revision %d held write-only values, which are never stored; "+
					"put them back in it, and apply it with PUT", w.Revision)
			}
			if r.Document, err = document.Parse(tree); err != nil {
				return nil, err
			}
			if w.Errand.traits().readsAll {
				r.Document.Refresh = 0
			}
			return s.Plan(ctx, r)
		},
	}
}
