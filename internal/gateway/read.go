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
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// Answer is the result of a request for one resource.
type Answer struct {
	Resource *client.Resource // nil after a delete
	Result
}

func (k kind) answer(r *engine.Resource, reveal bool) Answer {
	shown := view.Resource(k.Type, r, reveal)
	shown.Type, shown.Outdated = k.as, k.Type != nil && k.Blueprint != nil && stack.Outdated(k.Type, r)
	return Answer{Resource: shown, Result: Result{ETag: view.ETag(r)}}
}

// load returns nil if there is no such record.
func (g *Gateway) load(ctx context.Context, key store.Key) (*engine.Resource, error) {
	record, err := g.store.Get(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return engine.Open(record)
}

func (k kind) notFound(key store.Key) error {
	return problem.New(problem.NotFound, "there is no %s named %q in the namespace %s", k.as, key.Name, key.Namespace)
}

func busy(r *engine.Resource) error {
	return problem.New(problem.Busy, "the operation %s is writing this resource", r.Lock)
}

// Get returns a record. With refresh, it reads the object first.
func (g *Gateway) Get(ctx context.Context, c Call, typeName, name string, refresh bool) (Answer, error) {
	k, err := g.kind(ctx, c, auth.Read, typeName)
	if err != nil {
		return Answer{}, err
	}
	key := store.Key{Namespace: c.Namespace, Type: k.stored, Name: name}
	r, err := g.load(ctx, key)
	if err != nil {
		return Answer{}, err
	} else if r == nil {
		return Answer{}, k.notFound(key)
	}
	seen := engine.Observation{Resource: r}
	if refresh {
		if seen, err = g.refresh(ctx, c, k, r); err != nil {
			return Answer{}, err
		}
	}
	if err := g.auditReveal(ctx, c, key); err != nil {
		return Answer{}, err
	}
	answer := k.answer(seen.Resource, c.Reveal)
	answer.Resource.Drift, answer.Resource.Warnings = seen.Drift, view.List(seen.Warnings)
	return answer, nil
}

func (g *Gateway) refresh(ctx context.Context, c Call, k kind, r *engine.Resource) (seen engine.Observation, err error) {
	if r.Lock != "" {
		return seen, busy(r)
	}
	leave, err := g.enter(c.Caller)
	if err != nil {
		return seen, err
	}
	defer leave()
	ctx, cancel := g.patience(ctx)
	defer cancel()
	read := g.engine.Refresh
	if k.isBlueprint() {
		read = g.refreshInstance
	}
	if seen, err = read(ctx, k.Type, r); err != nil || seen.Drift == nil {
		return seen, err
	}
	stale, err := g.staleRefs(ctx, k.Type, r)
	seen.Drift = append(seen.Drift, stale...)
	return seen, err
}

// Listing picks resources. An empty field picks all.
type Listing struct {
	Type   string
	Labels map[string]string
	ID     string
	Status string
	Paging
}

// List returns a page of the resources that the caller may read.
func (g *Gateway) List(ctx context.Context, c Call, l Listing) (none client.Page[*client.Resource], err error) {
	filter := store.Filter{Namespace: c.Namespace, Labels: l.Labels, ObjectID: l.ID, Status: store.Status(l.Status), Limit: l.Limit + 1}
	kinds, err := g.listed(ctx, c, l.Type)
	if err != nil {
		return none, err
	}
	filter.Types = []string{}
	byStored := map[string]kind{}
	for _, k := range kinds {
		filter.Types, byStored[k.stored] = append(filter.Types, k.stored), k
		if err := g.auditReveal(ctx, c, store.Key{Namespace: c.Namespace, Type: k.stored}); err != nil {
			return none, err
		}
	}
	after, err := l.after(2)
	if err != nil {
		return none, err
	}
	filter.After = store.Key{Type: after[0], Name: after[1]}
	records, err := g.store.List(ctx, filter)
	if err != nil {
		return none, err
	}
	shown, err := page(records, l.Limit, func(record *store.Record) (*client.Resource, error) {
		r, err := engine.Open(record)
		if err != nil {
			return nil, err
		}
		return byStored[r.Type].answer(r, c.Reveal).Resource, nil
	}, func(r *store.Record) string { return r.Type + "/" + r.Name })
	// The filter must not confirm a guess at an id that the caller may not see.
	shown.Items = slices.DeleteFunc(shown.Items, func(r *client.Resource) bool { return l.ID != "" && r.ID == nil })
	return shown, err
}

// listed returns the one type asked for, or else all of the namespace's that the caller may read.
func (g *Gateway) listed(ctx context.Context, c Call, typeName string) ([]kind, error) {
	if typeName != "" {
		k, err := g.kind(ctx, c, auth.Read, typeName)
		return []kind{k}, err
	}
	if err := c.needAny(); err != nil {
		return nil, err
	}
	kinds, err := g.kinds(ctx, c.Namespace)
	kinds = slices.DeleteFunc(kinds, func(k kind) bool { return c.may(auth.Read, k.as) != nil })
	for _, k := range kinds {
		if err := c.need(auth.Read, k.as); err != nil {
			return nil, err
		}
	}
	return kinds, err
}

// Namespaces returns a page of the namespaces in which the caller may read some record.
func (g *Gateway) Namespaces(ctx context.Context, caller *auth.Caller, p Paging) (none client.Page[client.Namespace], err error) {
	after, err := p.after(1)
	if err != nil {
		return none, err
	}
	all, err := g.store.Namespaces(ctx)
	if err != nil {
		return none, err
	}
	var names []string
	for _, name := range all {
		if name <= after[0] || len(names) > p.Limit || !caller.MayAny(auth.Read, name) {
			continue
		}
		readable := caller.MayAll(auth.Read, name)
		if !readable {
			kinds, err := g.listed(ctx, Call{Caller: caller, Namespace: name}, "")
			if err != nil {
				return none, err
			}
			readable = len(kinds) > 0
		}
		if readable {
			names = append(names, name)
		}
	}
	return page(names, p.Limit, func(name string) (client.Namespace, error) { return client.Namespace{Name: name}, nil },
		func(name string) string { return name })
}

// CheckName refuses what cannot be the name of a namespace or a resource.
func CheckName(what, name string) error {
	if config.ValidName(name) {
		return nil
	}
	return problem.New(problem.Malformed, "the %s %.80q %s", what, name, nameRule)
}
