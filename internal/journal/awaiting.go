package journal

import (
	"context"
	"errors"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// ErrDecided means that an operation is no longer as it was when it was read, awaiting approval.
var ErrDecided = errors.New("the operation has been decided meanwhile")

// Await stores the operation, with its Terms, as one that has done nothing and holds no lock. It stays
// so until it is resumed. If prior is not nil and has changed since it was read, that is store.ErrStale.
func (o *Operation) Await(ctx context.Context, prior *record.Record) error {
	t := o.transition()
	if prior != nil {
		t.Unchanged = &prior.Row
	}
	t.Operation.Status, t.Operation.Replica = store.Awaiting, store.NewID("token_")
	if o.resumes == "" {
		t.Events = append(t.Events, event(AwaitingApproval, t.Operation, o.About))
	}
	return o.commit(ctx, t)
}

// Resume is Begin for an operation that awaits approval. Its first commit makes it this replica's, and
// fails with ErrDecided unless it is still as it was read. The caller must Leave it.
func (j *Journal) Resume(ctx context.Context, row *store.Operation) (*Operation, error) {
	// The store tells a repeated commit from a rival's by the replica. So this one has one try at a time,
	// which starts from the row as the try before has left it.
	leave, alone := j.attendAlone(row.ID)
	if !alone {
		return nil, problem.New(problem.Busy, "another decision on this operation is being carried out")
	}
	now, err := j.Operation(ctx, row.ID)
	if err == nil && (now.Status != store.Awaiting || now.Replica != row.Replica) {
		err = ErrDecided
	}
	if err != nil {
		leave()
		return nil, err
	}
	op := j.operationOf(*now, leave)
	op.resumes = now.Replica
	op.row.Status, op.row.Replica = store.Running, j.replica.ID
	return op, nil
}
