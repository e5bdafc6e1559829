package engine

import (
	"context"
	"slices"

	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/record"
)

// inspectLate looks at the objects of a result that came after its record had moved on.
func (e *Engine) inspectLate(ctx context.Context, late journal.Late) {
	made, now := late.Made, late.Now
	if made.HasObject() && (!now.HasObject() || now.ObjectID != made.ObjectID) {
		e.noteOrphan(ctx, late.Operation, made)
	}
	if !late.Contradicts || now == nil {
		return
	}
	log := e.log.With("operation", late.Operation, "namespace", now.Namespace, "type", now.Type, "name", now.Name)
	if _, err := e.Refresh(ctx, now.AnyTypeIn(e.catalog()), now); err != nil { // so that the record shows what is there
		log = log.With("error", err)
	}
	log.WarnContext(ctx, "a late result contradicts its operation")
}

// noteOrphan logs the object of a late create, unless a record holds it or it is known to be gone.
func (e *Engine) noteOrphan(ctx context.Context, operation string, made *record.Record) {
	holders, _ := e.journal.Holders(ctx, made.Type, made.ObjectID) // in doubt, it is logged
	if slices.ContainsFunc(holders, func(holder *record.Record) bool { return holder.Namespace == made.Namespace }) {
		return
	}
	t := made.AnyTypeIn(e.catalog())
	gone := false
	_ = e.readUrgently(ctx, t, made, func(ctx context.Context, s *session) error {
		_, object, err := s.refresh(ctx, made)
		gone = err == nil && !object.Exists()
		return err
	})
	if !gone {
		e.log.ErrorContext(ctx, "a late create left an orphan: no record holds this object", "operation", operation,
			"namespace", made.Namespace, "type", made.Type, "name", made.Name, "id", made.ShownID(t))
	}
}
