package journal

import (
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// Result is what came of a step.
type Result struct {
	Record      *record.Record // at rest; nil for none
	Progress    store.Progress
	Err         error // why the write has failed, which it may have although the call worked
	Interrupted bool  // as in Outcome
	Warnings    []string
	Next        *Step // takes over the record's lock
}

// Done is the result of a call that worked, and left this record.
func (s *Step) Done(left *record.Record) Result {
	r := Result{Record: left.Clone(), Progress: store.Succeeded}
	if left != nil && !s.Midway {
		r.Record = left.Written(s.Operation, Now())
	}
	if s.Problem != nil {
		r.Err = s.Problem
	}
	return r
}

// Failed is the result of a call that did not work, and left this record.
func (s *Step) Failed(left *record.Record, err error) Result {
	if s.Problem != nil {
		err = problem.New(s.Problem.Code, "%s, but that failed: %s", s.Problem.Detail, Problem(err).Detail).Because(err)
	}
	return Result{Record: left.Clone(), Progress: store.Unsuccessful, Err: err}
}

// Undone is the result of a call that changed nothing, or was never sent. After a timeout, or while
// an earlier create is in doubt, the request is unfinished, and the same key can try again.
func (s *Step) Undone(err error) Result {
	r := s.Failed(s.Undo, err)
	r.Interrupted = problem.Is(err, problem.OutcomeUnknown) || problem.Is(err, problem.Timeout)
	return r
}

// Lost is the result of a create that may or may not have made an object.
func (s *Step) Lost(cause error) Result {
	p := *Problem(cause)
	p.Detail += "; the object may or may not have been made"
	if s.ImportID != "" {
		p.Detail += ", and a retry will look for it"
	} else {
		p.Detail += ". If it exists, PUT with its import_id adopts it; if not, DELETE with ?forget=true drops the record"
	}
	return Result{Record: s.Goal.Holding(s.Undo).Lost(s.Attempt), Progress: store.Undecided, Err: &p, Interrupted: true}
}

// Between is the record of an object that may be anywhere between the step's start and its goal.
func (s *Step) Between() *record.Record {
	between := s.Undo.Holding(s.Goal)
	if s.Goal != nil {
		between.Secret = record.Union(between.Secret, s.Goal.Secret)
	}
	return between
}
