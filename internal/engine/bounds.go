package engine

import (
	"context"
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/tofu"
)

// checkBounds refuses an object that a read has found outside the record's namespace. The record's own
// may have been deleted, and another tenant's made under its id. If the object still holds another of
// the namespace's values, and no other tenant's record has it, it has only drifted.
func (s *session) checkBounds(ctx context.Context, r *record.Record, written cty.Value, object tofu.Object) error {
	t, now := s.typ, object.Value
	if !t.Strays(now, written) {
		return nil
	}
	config := written
	if resolved, err := s.resolveRecorded(r); err == nil {
		config = resolved.Config // the rule may have changed, and the object with it
	}
	if !t.Strays(now, written, config) {
		return nil
	}
	if t.Belongs(now, config) {
		if held, err := s.holders(ctx, r, object, s.engine.pool.SharesCredentials); err != nil || !held.foreign {
			return err
		}
	}
	return problem.New(problem.ValueNotKept, "the object at this id does not hold a value that the gateway fixes for this namespace, so it may be "+
		"another's, and was left alone. If it is yours, put the value back in the backend; if not, drop the record with ?forget=true")
}

func (s *session) resolveRecorded(r *record.Record) (*catalog.Resolved, error) {
	spec, err := s.typ.Recall(r.Spec)
	if err != nil {
		return nil, err
	}
	return s.typ.Resolve(spec, r.Defaults, s.env())
}

// vouches reports whether the backend bears out that an object, which was read from a caller's state,
// is the namespace's. The state may give the namespace's values beside the id of another's object, and
// a provider passes on what it does not read back.
func (s *session) vouches(ctx context.Context, object tofu.Object) (bool, error) {
	t := s.typ
	if !t.Belongs(object.Value, object.Value) || t.SharedIDs {
		return true, nil // no value ties it to a namespace, or it stands in no backend
	}
	if id := catalog.ID(object.Value); id != "" {
		switch imported, err := s.find(ctx, rules.Adopt, id); {
		case passing(err):
			return false, err
		case imported.Exists() && t.Strays(imported.Value, object.Value):
			return false, nil
		case imported.Exists() && t.Belongs(imported.Value, object.Value):
			return true, nil
		}
	}
	// Without those values, a read must either report them or fail to find the object.
	blank := object
	blank.Value = t.WithoutBounds(object.Value)
	read, _, err := s.loan.Process().Read(ctx, t.Name, blank)
	if read, err = s.found(ctx, rules.Adopt, read, nil, err); passing(err) {
		return false, err
	}
	return !read.Exists() || t.Belongs(read.Value, object.Value), nil
}

// passing reports a failure that says nothing about an object, and that a later try may not meet.
func passing(err error) bool {
	p, ok := errors.AsType[*problem.Problem](err)
	return ok && (p.Retryable || p.Code == problem.UpstreamAuth || p.Code == problem.Timeout)
}
