package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

const (
	// shortlistSize bounds the memory of a discovery. The provider lists again if that many do not fill a page.
	shortlistSize = 2048
	// screenedAtOnce is how many objects are read side by side, each in one of the namespace's slots.
	screenedAtOnce = 8
)

// Search asks for a page of the objects in a backend.
type Search struct {
	Listing           *catalog.Listing
	Namespace, Region string
	Filter            *catalog.Spec
	After             string // the Position of the last object of the page before
	Limit             int
	// HurryAt is when a short page becomes better than a wait for a full one.
	HurryAt time.Time
}

// Discovered is an object that the namespace may import, or holds already.
type Discovered struct {
	Position    string
	Identity    *doc.Node
	DisplayName string // scrubbed
	// Name is the one that the value rules demand of its resource. It is "" if any will do.
	Name   string
	Holder *record.Record // of the namespace; nil if there is none
}

// Discover returns a page of objects by their positions, and reports whether another object follows.
// Neither tells of one that an import would refuse as another tenant's.
func (e *Engine) Discover(ctx context.Context, q Search) (page []Discovered, more bool, err error) {
	d := &discovery{engine: e, Search: q, shared: map[[2]string]bool{}}
	for after, unlisted := q.After, true; unlisted; {
		var candidates []candidate
		if candidates, unlisted, err = d.list(ctx, after); err != nil {
			return nil, false, err
		}
		for batch := range slices.Chunk(candidates, screenedAtOnce) {
			// The object that proves that there are more is left for the next page.
			if len(page) > 1 && time.Now().After(q.HurryAt) {
				return page[:len(page)-1], true, nil
			}
			found, err := d.screenAll(ctx, batch)
			if page = append(page, found...); len(page) > q.Limit {
				return page[:q.Limit], true, nil
			}
			if err != nil {
				return nil, false, err
			}
			after = batch[len(batch)-1].position
		}
	}
	return page, false, nil
}

// discovery is one run of Discover.
type discovery struct {
	Search
	engine *Engine

	mu     sync.Mutex
	shared map[[2]string]bool // by another tenant's namespace and region
}

func (d *discovery) site(t *catalog.Type) site {
	return site{typ: t, key: store.Key{Namespace: d.Namespace, Type: t.Name}, region: d.Region}
}

// list has the provider list every object, and keeps the first after a position.
func (d *discovery) list(ctx context.Context, after string) (candidates []candidate, more bool, err error) {
	err = d.engine.read(ctx, d.site(d.Listing.Filter), func(ctx context.Context, s *session) error {
		provider, filter := s.loan.Process(), d.Filter.Value
		s.see(filter)
		if _, err := provider.ValidateList(ctx, s.typ.Name, filter); err != nil {
			return s.explain(ctx, rules.Validate, err)
		}
		first := shortlist{after: after, size: shortlistSize}
		listed := false
		var unreadable error
		_, err := provider.List(ctx, s.typ.Name, filter, func(object tofu.Listed) bool {
			listed = true
			var identity *doc.Node
			if identity, unreadable = d.Listing.Identity(object.Identity); unreadable != nil {
				return false
			}
			first.offer(candidate{position: positionOf(identity), identity: identity, displayName: object.DisplayName})
			return true
		})
		candidates, more = first.result()
		if err != nil {
			return d.listFailure(s.explain(ctx, rules.List, err), listed)
		}
		return unreadable
	})
	return candidates, more, err
}

// listFailure is what a caller may know of a list that failed, after some objects or before any.
func (d *discovery) listFailure(err error, listed bool) error {
	if !problem.Is(err, problem.NotFound) {
		return d.withoutText(err)
	}
	// A filter may name an object, such as a parent. One that is absent must look like another tenant's.
	if !listed && len(d.Listing.Filter.StoreSpec(d.Filter).Tree.Fields) > 0 {
		return nil
	}
	return d.withoutText(problem.New(problem.ProviderError, "the list was not found").Because(problem.From(err).Unwrap()))
}

// withoutText keeps a failure's code, and leaves the provider's text to the log. That text may name an
// object of another tenant, which no scrubber can know.
func (d *discovery) withoutText(err error) error {
	p := *problem.From(err)
	p.Faults = nil
	t := d.Listing.Type
	switch {
	case slices.ContainsFunc(t.Provider.Errors, func(r rules.ErrorRule) bool { return r.Detail != "" && r.Detail == p.Detail }):
		// These are an error rule's words.
	case p.Code == problem.Timeout:
		p.Detail = "the provider did not list " + t.As + " in time; a narrower filter may help"
	default:
		p.Detail = "the provider failed to list " + t.As + "; the gateway's log has its text under this request id"
	}
	return &p
}
