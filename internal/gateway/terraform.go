package gateway

import (
	"cmp"
	"context"
	"slices"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/tfstate"
	"github.com/tofugate/tofugate/store"
)

// ImportState imports a Terraform state, whole or not at all. Aliases gives the region for each
// provider alias.
func (g *Gateway) ImportState(ctx context.Context, w StackWrite, state *doc.Node, aliases map[string]string) (Answer, error) {
	return g.submit(ctx, g.stackRequest(w, stackTarget{
		kind: "import", mayCreate: true, identity: func() string { return fingerprint(state, aliases) },
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (*stack.Plan, error) {
			if err := w.needAll(auth.Import, nil); err != nil {
				return nil, err
			}
			objects, err := tfstate.Read(state, aliases)
			if err != nil {
				return nil, err
			}
			return s.PlanStateImport(ctx, r, objects)
		},
	}))
}

// Export writes a stack for Terraform. With no name, it writes the namespace's single resources and
// the parts of its blueprints' instances. It shows everything, so it takes admin and reveal.
func (g *Gateway) Export(ctx context.Context, c Call, name string) (*tfstate.Export, error) {
	c.Reveal = true
	if err := c.needAll(auth.Admin, nil); err != nil {
		return nil, err
	}
	leave, err := g.admit(c)
	if err != nil {
		return nil, err
	}
	defer leave()
	records, err := g.exported(ctx, c, name)
	if err != nil {
		return nil, err
	}
	var singles []*stack.Listed
	var owners []*stack.Listing
	for _, r := range records {
		types := []string{c.typeName(r)}
		if r.Kind() == record.Stack {
			types = r.Notes.Types
		}
		if err := c.needEach(auth.Admin, types); err != nil {
			return nil, err
		}
		if r.Lock != "" {
			return nil, problem.New(problem.Busy, "the operation %s is writing %s", r.Lock, r.Name)
		}
		if r.Kind() == record.Object {
			singles = append(singles, stack.ListAlone(r.TypeIn(c.Catalog), r))
			continue
		}
		listing, err := g.stacks(c.Snapshot).List(ctx, r)
		if err != nil {
			return nil, err
		}
		// Its members are of one moment only if nothing has taken its lock meanwhile.
		if now, err := g.journal.Get(ctx, r.Key); err != nil || now == nil || now.Version != r.Version {
			return nil, cmp.Or(err, store.ErrStale)
		}
		owners = append(owners, listing)
	}
	export, err := tfstate.Write(c.Namespace, singles, owners)
	if err != nil {
		return nil, err
	}
	return export, g.auditReveal(ctx, c, record.StackKey(c.Namespace, name))
}

// exported returns a stack's owner, or every record of the namespace but its stacks.
func (g *Gateway) exported(ctx context.Context, c Call, name string) (all []*record.Record, err error) {
	if name != "" {
		key := record.StackKey(c.Namespace, name)
		owner, err := g.journal.Get(ctx, key)
		if err == nil && owner == nil {
			err = noSuchStack(key)
		}
		return []*record.Record{owner}, err
	}
	for filter := (store.Filter{Namespace: c.Namespace, Limit: 200}); ; {
		records, err := g.journal.List(ctx, filter)
		if err != nil || len(records) == 0 {
			return all, err
		}
		filter.After = records[len(records)-1].Key
		all = append(all, slices.DeleteFunc(records, func(r *record.Record) bool { return r.Kind() == record.Stack })...)
	}
}
