package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/tenant"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// screenAll screens candidates side by side. It returns those that pass, in order, up to the first failure.
func (d *discovery) screenAll(ctx context.Context, candidates []candidate) ([]Discovered, error) {
	results, failures := make([]*Discovered, len(candidates)), make([]error, len(candidates))
	var reading sync.WaitGroup
	for i, c := range candidates {
		screen := func(ctx context.Context, s *session) (err error) {
			results[i], err = d.screen(ctx, s, c)
			return err
		}
		reading.Go(func() {
			failures[i] = problem.Catch(func() error { return d.engine.read(ctx, d.site(d.Listing.Type), screen) })
		})
	}
	reading.Wait()
	var passed []Discovered
	for i, result := range results {
		if failures[i] != nil {
			return passed, failures[i]
		}
		if result != nil {
			passed = append(passed, *result)
		}
	}
	return passed, nil
}

// screen returns nil for a candidate that an import would answer with notImportable. It reads the object
// as an import does, since the one that a list can give may lack what the value rules are about.
func (d *discovery) screen(ctx context.Context, s *session, c candidate) (*Discovered, error) {
	identity := c.identity.AppendJSON(nil)
	object, err := s.findIdentity(ctx, identity)
	switch {
	case problem.Is(err, problem.ImportNotSupported):
		return nil, err
	case passing(err):
		return nil, d.withoutText(err)
	case err != nil:
		d.engine.log.WarnContext(ctx, "a listed object cannot be read, and is left out", "namespace", d.Namespace, "type", s.typ.Name, "error", err)
		return nil, nil
	case !object.Exists():
		return nil, nil
	}
	held, err := s.holders(ctx, nil, object, d.shares)
	if err != nil || held.foreign {
		return nil, err
	}
	resolved := s.reachUnderSomeName(object, held.ours)
	if resolved == nil {
		return nil, nil
	}
	claimed, err := s.claimants(ctx, s.objectClaims(s.importedIDs(resolved, string(identity), object)))
	if err != nil || claimed.foreign {
		return nil, err
	}

	found := &Discovered{Position: c.position, Identity: c.identity, Name: s.key.Name, Holder: cmp.Or(held.ours, claimed.ours)}
	if found.Holder == nil {
		if found.Holder, err = s.holderOfIdentity(ctx, object); err != nil {
			return nil, err
		}
	}
	if found.Holder != nil {
		s.secret = found.Holder.Secret
	}
	found.DisplayName = s.scrubber().With(s.typ.HiddenTexts(object.Value)...).Log(c.displayName)
	return found, nil
}

// shares looks up each other tenant's secret once. One that cannot be read counts as shared: to fail
// would tell of that tenant's object, and let its broken secret end every discovery.
func (d *discovery) shares(ctx context.Context, ours, theirs tenant.Key) (bool, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	key := [2]string{theirs.Namespace, theirs.Region}
	if shared, known := d.shared[key]; known {
		return shared, nil
	}
	shared, err := d.engine.pool.SharesCredentials(ctx, ours, theirs)
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	if err != nil {
		d.engine.log.WarnContext(ctx, "objects are left out, since a secret cannot be compared", "namespace", d.Namespace, "error", err)
	}
	d.shared[key] = shared || err != nil
	return d.shared[key], nil
}

// reachUnderSomeName is reach for an object whose resource has no name yet. It returns nil if no name
// will do. Where the name matters, it leaves the one that does in the session's key. Holder may be nil.
func (s *session) reachUnderSomeName(object tofu.Object, holder *record.Record) *catalog.Resolved {
	names := []string{""}
	if s.typ.PinsName() {
		names = s.typ.GuessNames(object.Value, s.env())
		if holder != nil {
			names = slices.Insert(names, 0, holder.Name)
		}
	}
	for _, name := range names {
		s.key.Name = name
		if resolved, err := s.reach(object); err == nil {
			return resolved
		}
	}
	return nil
}

// claimants finds the records that have any of an object's claims.
func (s *session) claimants(ctx context.Context, claims []string) (h holding, err error) {
	for _, claim := range claims {
		row, err := s.engine.journal.Claimant(ctx, claim)
		switch {
		case errors.Is(err, store.ErrNotFound):
		case err != nil:
			return holding{}, err
		case row.Namespace != s.key.Namespace:
			return holding{foreign: true}, nil
		default:
			if h.ours, err = record.Open(row); err != nil {
				return holding{}, err
			}
		}
	}
	return h, nil
}

// holderOfIdentity finds the namespace's record of an object where its id does not settle that: other
// objects may have the same one, or the record is of another region, as that of an IAM role may be.
func (s *session) holderOfIdentity(ctx context.Context, object tofu.Object) (*record.Record, error) {
	holders, err := s.engine.journal.Holders(ctx, s.typ.Name, objectID(object))
	for _, holder := range holders {
		if holder.Namespace == s.key.Namespace && holder.Raw != nil && bytes.Equal(holder.Raw.Identity, object.Identity) {
			return holder, nil
		}
	}
	return nil, err
}
