package gateway

import (
	"cmp"
	"context"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/tfstate"
	"github.com/tofugate/tofugate/store"
)

func (w StackWrite) importState() stackTarget {
	return stackTarget{
		kind: "import", mayCreate: true, identity: func() string { return fingerprint(w.Body, w.Aliases) },
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (*stack.Plan, error) {
			if err := w.needAll(auth.Import, nil); err != nil {
				return nil, err
			}
			objects, err := tfstate.Read(w.Body, w.Aliases)
			if err != nil {
				return nil, err
			}
			return s.PlanStateImport(ctx, r, objects)
		},
	}
}

// Takeover says where in a Terraform state an instance is.
type Takeover struct {
	Module string // such as module.vpc; empty for the root
}

var takeoverKeys = []string{"spec", "tfstate", "region", "labels", "refs", "ttl"}

func (t instanceTarget) planTakeover(ctx context.Context, key store.Key, prior *record.Record) (*stack.Plan, error) {
	if prior != nil {
		return nil, problem.New(problem.AlreadyExists, "there is a %s of this name already", t.typ.as)
	}
	desired, err := t.desire(ctx, key, nil)
	if err != nil {
		return nil, err
	}
	objects, err := tfstate.ReadModule(t.Body.Get("tfstate"), t.Takeover.Module, desired.Region)
	if err != nil {
		return nil, err
	}
	return t.stacks.PlanTakeover(ctx, desired, objects)
}

// Export writes a stack for Terraform, or with a type, one resource. With no name, it writes all of the namespace
// but its stacks. It shows everything, so it takes admin and reveal.
func (g *Gateway) Export(ctx context.Context, c Call, typeName, name string) (*tfstate.Export, error) {
	c.Reveal = true
	if err := c.needAll(auth.Admin, nil); err != nil {
		return nil, err
	}
	leave, err := g.admit(c)
	if err != nil {
		return nil, err
	}
	defer leave()
	key, records, err := g.exported(ctx, c, typeName, name)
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
	return export, g.auditReveal(ctx, c, key)
}

// exported returns the records that Export is asked for, and what the audit trail calls them.
func (g *Gateway) exported(ctx context.Context, c Call, typeName, name string) (store.Key, []*record.Record, error) {
	key := record.StackKey(c.Namespace, name)
	if name == "" {
		all, err := g.allButStacks(ctx, c)
		return key, all, err
	}
	missing := noSuchStack(key)
	if typeName != "" {
		t, err := g.findType(ctx, c, auth.Admin, typeName)
		if err != nil {
			return key, nil, err
		}
		key = t.key(c.Namespace, name)
		missing = t.notFound(key)
	}
	r, err := g.journal.Get(ctx, key)
	if err == nil && r == nil {
		err = missing
	}
	return key, []*record.Record{r}, err
}

func (g *Gateway) allButStacks(ctx context.Context, c Call) (all []*record.Record, err error) {
	for r, err := range g.journal.All(ctx, store.Filter{Namespace: c.Namespace}) {
		if err != nil {
			return nil, err
		}
		if r.Kind() != record.Stack {
			all = append(all, r)
		}
	}
	return all, nil
}
