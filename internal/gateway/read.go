package gateway

import (
	"context"
	"errors"
	"slices"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

func busy(r *record.Record) error {
	return problem.New(problem.Busy, "the operation %s is writing this resource", r.Lock)
}

// find returns a resource's record, which must exist.
func (g *Gateway) find(ctx context.Context, t typeRef, key store.Key) (*record.Record, error) {
	r, err := g.journal.Get(ctx, key)
	if err == nil && r == nil {
		return nil, t.notFound(key)
	}
	return r, err
}

// Get returns a resource. With refresh, it reads the object first.
func (g *Gateway) Get(ctx context.Context, c Call, typeName, name string, refresh bool) (Answer, error) {
	t, err := g.findType(ctx, c, auth.Read, typeName)
	if err != nil {
		return Answer{}, err
	}
	key := t.key(c.Namespace, name)
	if t.Type != nil && !refresh && !c.Reveal {
		return g.getPlain(ctx, c, t, key)
	}
	r, err := g.find(ctx, t, key)
	seen := engine.Observation{Record: r}
	if err == nil && refresh {
		seen, err = g.refresh(ctx, c, t.Type, r)
	}
	if err != nil {
		return Answer{}, err
	}
	shown := t.show(seen.Record, c.Reveal, seen.Warnings)
	shown.Drift, shown.InSync = seen.Drift, seen.InSync
	return Answer{Body: shown, ETag: view.ETag(r)}, g.auditReveal(ctx, c, r.Key)
}

// getPlain is Get where the answer follows from the record and the snapshot alone.
func (g *Gateway) getPlain(ctx context.Context, c Call, t typeRef, key store.Key) (Answer, error) {
	answer, err := c.answers.get(ctx, g.journal, key, func(r *record.Record) (Answer, bool) {
		shown := t.show(r, false, nil)
		text, err := view.Encode(shown)
		if err != nil { // whoever sends it will say so
			return Answer{Body: shown, ETag: view.ETag(r)}, false
		}
		return Answer{Body: text, ETag: view.ETag(r)}, len(text) <= reusedBytes
	})
	if errors.Is(err, store.ErrNotFound) {
		return Answer{}, t.notFound(key)
	}
	return answer, err
}

// Parts returns a page of the parts of a blueprint's instance. They may be of types that the caller
// cannot use, so it takes the admin grant.
func (g *Gateway) Parts(ctx context.Context, c Call, typeName, name string, p Paging) (none client.Page[*client.Member], err error) {
	t, err := g.findType(ctx, c, auth.Admin, typeName)
	if err != nil {
		return none, err
	}
	if err := t.checkParts(c); err != nil {
		return none, err
	}
	owner, err := g.find(ctx, t, t.key(c.Namespace, name))
	if err != nil {
		return none, err
	}
	if err := g.auditReveal(ctx, c, owner.Key); err != nil {
		return none, err
	}
	return g.members(ctx, c, owner, p)
}

// MaxLabelFilters bounds the labels of a Listing.
const MaxLabelFilters = 16

// Listing picks resources. An empty field picks all.
type Listing struct {
	Type   string
	Labels map[string]string
	ID     string
	Status string
	// Drifted and Outdated pick those that are, or those that are not, unless they are nil.
	Drifted, Outdated *bool
	Paging
}

// agrees reports whether a fact is as a filter, which may be nil, wants it.
func agrees(wanted *bool, fact bool) bool { return wanted == nil || *wanted == fact }

// List returns a page of the resources that the caller may read.
func (g *Gateway) List(ctx context.Context, c Call, l Listing) (none client.Page[*client.Resource], err error) {
	filter := store.Filter{Namespace: c.Namespace, Labels: l.Labels, ObjectID: l.ID, Status: store.Status(l.Status), Limit: l.Limit + 1}
	filter.Drifted = !agrees(l.Drifted, false)
	types, err := g.listed(ctx, c, l.Type)
	if err != nil {
		return none, err
	}
	filter.Types = []string{}
	byStored := map[string]typeRef{}
	for _, t := range types {
		if !agrees(l.Outdated, false) && record.KindOf(t.stored) != record.Instance {
			continue
		}
		filter.Types, byStored[t.stored] = append(filter.Types, t.stored), t
		if err := g.auditReveal(ctx, c, t.key(c.Namespace, "")); err != nil {
			return none, err
		}
	}
	after, err := l.after(2)
	if err != nil {
		return none, err
	}
	filter.After = store.Key{Type: after[0], Name: after[1]}
	records, err := g.firstOf(ctx, filter, l.Limit+1, func(r *record.Record) bool {
		return agrees(l.Drifted, r.Drift != "") && agrees(l.Outdated, r.Outdated(byStored[r.Type].Type))
	})
	if err != nil {
		return none, err
	}
	shown := page(records, l.Limit,
		func(r *record.Record) *client.Resource { return byStored[r.Type].show(r, c.Reveal, nil) },
		func(r *record.Record) string { return r.Type + "/" + r.Name })
	// The filter must not confirm a guess at an id that the caller may not see.
	shown.Items = slices.DeleteFunc(shown.Items, func(r *client.Resource) bool { return l.ID != "" && r.ID == nil })
	return shown, nil
}

// firstOf returns up to n of the records that a filter picks and a test keeps, less their documents.
func (g *Gateway) firstOf(ctx context.Context, f store.Filter, n int, keep func(*record.Record) bool) (kept []*record.Record, err error) {
	for r, err := range g.journal.All(ctx, f) {
		if err != nil {
			return nil, err
		}
		if keep(r) {
			kept = append(kept, r.Brief())
		}
		if len(kept) == n {
			break
		}
	}
	return kept, nil
}

// listed returns the one type asked for, or else all of the namespace's that the caller may read.
func (g *Gateway) listed(ctx context.Context, c Call, typeName string) ([]typeRef, error) {
	if typeName != "" {
		t, err := g.findType(ctx, c, auth.Read, typeName)
		return []typeRef{t}, err
	}
	if err := c.needAny(); err != nil {
		return nil, err
	}
	types, err := g.recordedTypes(ctx, c)
	types = slices.DeleteFunc(types, func(t typeRef) bool { return c.may(auth.Read, t.as) != nil })
	for _, t := range types {
		if err := c.need(auth.Read, t.as); err != nil {
			return nil, err
		}
	}
	return types, err
}

// Namespaces returns a page of the namespaces in which the caller may read some record.
func (g *Gateway) Namespaces(ctx context.Context, c Call, p Paging) (none client.Page[client.Namespace], err error) {
	after, err := p.after(1)
	if err != nil {
		return none, err
	}
	all, err := g.journal.Namespaces(ctx)
	if err != nil {
		return none, err
	}
	var names []string
	for _, name := range all {
		if name <= after[0] || len(names) > p.Limit || !c.Caller.MayAny(auth.Read, name) {
			continue
		}
		c.Namespace = name
		readable, err := g.mayReadSome(ctx, c)
		if err != nil {
			return none, err
		}
		if readable {
			names = append(names, name)
		}
	}
	return page(names, p.Limit, func(name string) client.Namespace { return client.Namespace{Name: name} },
		func(name string) string { return name }), nil
}

// mayReadSome reports whether the caller may read a resource or a stack, in a namespace that has records.
func (g *Gateway) mayReadSome(ctx context.Context, c Call) (bool, error) {
	if c.Caller.MayAll(auth.Read, c.Namespace) {
		return true, nil
	}
	if types, err := g.listed(ctx, c, ""); err != nil || len(types) > 0 {
		return err == nil, err
	}
	stacks, err := g.Stacks(ctx, c, nil, Paging{Limit: 1})
	return len(stacks.Items) > 0, err
}

// CheckName refuses what cannot be the name of a namespace or a resource.
func CheckName(what, name string) error {
	if config.ValidName(name) {
		return nil
	}
	return problem.New(problem.Malformed, "the %s %.80q %s", what, name, nameRule)
}
