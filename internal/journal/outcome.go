package journal

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// ErrUnsettled means that this replica cannot say how a write ended: another has taken it over, or
// its outcome waits in the spool. The operation in the store will tell.
var ErrUnsettled = errors.New("the write's outcome is not this replica's to report")

// Outcome is how an operation ended. Its JSON form is a stored format.
type Outcome struct {
	Problem      *problem.Problem `json:"problem,omitempty"`
	ProviderText string           `json:"provider_text,omitempty"`
	Interrupted  bool             `json:"interrupted,omitempty"` // a retry finishes the work
	Created      bool             `json:"created,omitempty"`
	Record       *record.Record   `json:"resource,omitempty"` // stored only where a replay may need it
	Warnings     []string         `json:"warnings,omitempty"`
	Terms        json.RawMessage  `json:"terms,omitempty"` // as in Operation
}

// ProviderText is what a provider said, with secrets scrubbed and hosts kept: fit for the log and for
// an admin. Where it is the cause of a failure, the outcome keeps it.
type ProviderText string

func (t ProviderText) Error() string { return string(t) }

// Problem is what a caller is told of an error on the write path.
func Problem(err error) *problem.Problem {
	if p, ok := errors.AsType[*problem.Problem](err); ok {
		return p
	}
	switch _, claimed := errors.AsType[*store.ClaimError](err); {
	case claimed:
		return problem.New(problem.AlreadyExists, "another record has taken one of the objects or names meanwhile")
	case errors.Is(err, store.ErrUnavailable):
		return problem.New(problem.Unavailable, "the store did not answer").Because(err)
	case errors.Is(err, store.ErrRejected) && errors.Is(err, ErrUnsettled):
		return problem.New(problem.Internal, "the change may have been made, but the store rejects its outcome; "+
			"the gateway keeps that until an operator has mended the store").Because(err)
	case errors.Is(err, store.ErrFenced), errors.Is(err, ErrUnsettled):
		return problem.New(problem.Interrupted, "this replica lost the operation before it could finish").Because(err)
	case errors.Is(err, store.ErrClosed):
		return problem.New(problem.Busy, "the namespace is being emptied")
	case errors.Is(err, store.ErrStale):
		return problem.New(problem.Busy, "another write changed the resource meanwhile")
	}
	return problem.From(err)
}

// Failure is the outcome of an operation that ends in an error. Its problem is a copy, to be added to.
func (o *Operation) Failure(err error) Outcome {
	text, _ := errors.AsType[ProviderText](err)
	outcome := Outcome{Problem: new(*Problem(err)), ProviderText: string(text)}
	outcome.Problem.Operation = o.ID
	return outcome
}

// OutcomeOf reads how a stored operation ended. One that has not has only its terms.
func OutcomeOf(op *store.Operation) (outcome Outcome, err error) {
	if op.Outcome != nil {
		if err := json.Unmarshal(op.Outcome, &outcome); err != nil {
			return outcome, fmt.Errorf("reading operation %s: %w", op.ID, err)
		}
	}
	return outcome, nil
}
