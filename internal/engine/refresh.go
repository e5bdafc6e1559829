package engine

import (
	"context"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/tofu"
)

// refresh reads a record's object. It returns the record as it now is.
//
// What a provider reads can depend on the state that it is given. So that is the state that the last
// write left, and never one from a read since: looking at an object changes no later answer.
func (s *session) refresh(ctx context.Context, r *record.Record) (*record.Record, tofu.Object, error) {
	if r == nil || r.Raw == nil {
		return r, tofu.Object{}, nil
	}
	s.secret = record.Union(s.secret, r.Secret)
	written, err := s.loadWritten(ctx, r)
	if err != nil {
		return nil, tofu.Object{}, err
	}
	object, err := s.read(ctx, written)
	if err != nil {
		return nil, tofu.Object{}, err
	}
	if !object.Exists() {
		return r.Gone(journal.Now()), object, nil
	}
	if err := s.checkBounds(ctx, r, written.Value, object); err != nil {
		return nil, tofu.Object{}, err
	}
	now, err := s.seen(r, object)
	if err != nil {
		return nil, tofu.Object{}, err
	}
	now.Applied = r.Applied
	if r.Applied == nil && !doc.Equal(r.State.Tree, now.State.Tree) {
		now.Applied = r.FullState()
	}
	return now, object, nil
}

// loadWritten gives the object as the last write left it. If it has had another id since, only the
// latest state leads to it.
func (s *session) loadWritten(ctx context.Context, r *record.Record) (tofu.Object, error) {
	if r.Applied != nil {
		// A record from before identities stood in for ids has none, though its object has an identity.
		object, err := s.load(ctx, r.Applied)
		if err != nil || objectID(object) == r.ObjectID || catalog.ID(object.Value) == r.ObjectID {
			return object, err
		}
	}
	return s.load(ctx, r.FullState())
}
