package engine

import (
	"context"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/tenant"
	"github.com/tofugate/tofugate/tofu"
)

// objectID is what the store finds an object's records by: its id, or for want of one its identity. It is
// the same however the object came to its record, and is "" if it has neither. Its text is a stored format.
func objectID(object tofu.Object) string {
	if id := catalog.ID(object.Value); id != "" || object.Identity == nil {
		return id
	}
	return "identity " + string(object.Identity)
}

// holding says who holds an object.
type holding struct {
	ours    *record.Record // of the session's namespace and region; nil if there is none
	foreign bool           // a record of another namespace with the same credentials
}

// sharing reports whether two tenants act with the same credentials.
type sharing func(ctx context.Context, a, b tenant.Key) (bool, error)

// holders finds the records that hold an object, apart from own, which may be nil.
func (s *session) holders(ctx context.Context, own *record.Record, object tofu.Object, shares sharing) (holding, error) {
	id := objectID(object)
	if id == "" || s.typ.SharedIDs {
		return holding{}, nil
	}
	holders, err := s.engine.journal.Holders(ctx, s.typ.Name, id)
	if err != nil {
		return holding{}, err
	}
	var h holding
	for _, holder := range holders {
		// A stranded record counts too: it may be served again, or by a newer replica even now.
		switch at := recordedSite(s.typ, holder); {
		case own != nil && holder.UID == own.UID:
		case holder.Namespace != s.key.Namespace:
			// Whatever its region: some objects, such as IAM roles, can be reached from all of them.
			if shared, err := shares(ctx, s.tenant(), at.tenant()); shared || err != nil {
				return holding{foreign: shared}, err
			}
		case at.region == s.region:
			h.ours = holder
		}
	}
	return h, nil
}
