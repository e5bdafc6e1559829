package gateway

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

func noSuchStack(key store.Key) error {
	return problem.New(problem.NotFound, "there is no stack named %q in the namespace %s", key.Name, key.Namespace)
}

// readStack returns the owner of a stack that the caller may read, and audits a reveal.
func (g *Gateway) readStack(ctx context.Context, c Call, name string) (*record.Record, error) {
	return g.readStackBy(ctx, c, name, g.journal.Get)
}

// readStackBy is readStack with a way to get the owner, which gives nil if there is none.
func (g *Gateway) readStackBy(ctx context.Context, c Call, name string, get func(context.Context, store.Key) (*record.Record, error)) (*record.Record, error) {
	if err := c.needAll(auth.Read, nil); err != nil {
		return nil, err
	}
	key := record.StackKey(c.Namespace, name)
	owner, err := get(ctx, key)
	if err != nil {
		return nil, err
	} else if owner == nil {
		return nil, noSuchStack(key)
	}
	if err := c.needAll(auth.Read, owner); err != nil {
		return nil, err
	}
	return owner, g.auditReveal(ctx, c, key)
}

// Stack returns a stack.
func (g *Gateway) Stack(ctx context.Context, c Call, name string) (Answer, error) {
	owner, err := g.readStack(ctx, c, name)
	if err != nil {
		return Answer{}, err
	}
	return Answer{Body: view.Stack(owner, c.Reveal), ETag: view.ETag(owner)}, nil
}

// StackDocument returns the document that was last applied, or one derived from the records.
func (g *Gateway) StackDocument(ctx context.Context, c Call, name string) (*doc.Node, error) {
	owner, err := g.readStack(ctx, c, name)
	if err != nil {
		return nil, err
	}
	if !owner.Notes.Document.Tree.IsNull() {
		return view.Document(owner, c.Reveal), nil
	}
	members, err := g.journal.Members(ctx, owner)
	return view.DerivedDocument(c.Catalog, members, c.Reveal), err
}

// Stacks returns a page of the stacks that the caller may read. Drifted is as in Listing.
func (g *Gateway) Stacks(ctx context.Context, c Call, drifted *bool, p Paging) (none client.Page[*client.Stack], err error) {
	if err := c.needAny(); err != nil {
		return none, err
	}
	after, err := p.after(1)
	if err != nil {
		return none, err
	}
	filter := store.Filter{
		Namespace: c.Namespace, Types: []string{record.StackType}, Drifted: !agrees(drifted, false), After: record.StackKey(c.Namespace, after[0]),
		Limit: min(p.Limit+1, 20), // a few at a time, since each holds a document
	}
	owners, err := g.firstOf(ctx, filter, p.Limit+1, func(owner *record.Record) bool {
		return agrees(drifted, owner.Drift != "") && c.needAll(auth.Read, owner) == nil
	})
	if err != nil {
		return none, err
	}
	return page(owners, p.Limit,
		func(owner *record.Record) *client.Stack { return view.Stack(owner, false) },
		func(owner *record.Record) string { return owner.Name }), nil
}

// SavedPlan returns a plan as it was shown when it was saved.
func (g *Gateway) SavedPlan(ctx context.Context, c Call, name, id string) (*client.Plan, error) {
	key := record.StackKey(c.Namespace, name)
	saved, err := g.savedPlan(ctx, c, auth.Read, key, id)
	if err != nil {
		return nil, err
	}
	if err := g.auditReveal(ctx, c, key); err != nil {
		return nil, err
	}
	text := saved.Redacted
	if c.Reveal {
		text = saved.Revealed
	}
	shown := new(client.Plan)
	return shown, json.Unmarshal(text, shown)
}

func (g *Gateway) savedPlan(ctx context.Context, c Call, verb auth.Verb, key store.Key, id string) (*stack.Saved, error) {
	if err := c.needAll(verb, nil); err != nil {
		return nil, err
	}
	var saved *stack.Saved
	err := store.ErrNotFound
	if printable(id) {
		saved, err = g.stacks(c.Snapshot).Saved(ctx, key, id)
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil, problem.New(problem.NotFound, "the stack %s has no plan %.80q", key.Name, id)
	} else if err != nil {
		return nil, err
	}
	return saved, c.needEach(auth.Read, saved.Types)
}
