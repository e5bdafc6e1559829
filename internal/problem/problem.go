// Package problem defines the failures that a caller can be told of: each code once, with its
// status. It does not know how they are written to the wire.
package problem

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Problem is a failure whose exported fields are safe to show to the caller. Its JSON form is a
// stored format: the journal holds it.
type Problem struct {
	Code      Code    `json:"code"`
	Status    int     `json:"status"`
	Detail    string  `json:"detail"`
	Retryable bool    `json:"retryable"`
	Faults    []Fault `json:"errors,omitempty"`
	Operation string  `json:"operation,omitempty"`
	// Record is the path of a record that the failed write left to be dealt with.
	Record string `json:"record,omitempty"`
	// Plan is the plan that was refused, as callers are shown it.
	Plan json.RawMessage `json:"plan,omitempty"`
	// RetryAfter is how long a retry should wait, where that is known.
	RetryAfter time.Duration `json:"-"`

	cause error
}

// Fault is one thing wrong with a request, and its place.
type Fault struct {
	Pointer string `json:"pointer"`
	Detail  string `json:"detail"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
}

// New returns a problem with the status that its code brings.
func New(code Code, format string, args ...any) *Problem {
	return &Problem{Code: code, Status: code.Status(), Retryable: code.Retryable(), Detail: fmt.Sprintf(format, args...)}
}

// Of returns a problem that lists the faults, and sums up the first few in its detail.
func Of(code Code, faults ...Fault) *Problem {
	const summed = 3
	var parts []string
	for _, f := range faults[:min(len(faults), summed)] {
		if f.Pointer == "" {
			parts = append(parts, f.Detail)
		} else {
			parts = append(parts, f.Pointer+": "+f.Detail)
		}
	}
	if len(faults) > summed {
		parts = append(parts, fmt.Sprintf("and %d more", len(faults)-summed))
	}
	p := New(code, "%s", strings.Join(parts, "; "))
	p.Faults = faults
	return p
}

// From returns the problem in err's chain. Any other error is Internal, and its text stays out of
// the detail.
func From(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	return New(Internal, "the gateway failed; its log has the cause under this request id").Because(err)
}

// Ended puts the problem that a context was cancelled with in place of an error that only says so.
func Ended(ctx context.Context, err error) error {
	if cause, ok := errors.AsType[*Problem](context.Cause(ctx)); ok && errors.Is(err, context.Canceled) {
		return new(*cause).Because(err)
	}
	return err
}

// Is reports whether err's chain holds a problem with this code.
func Is(err error, code Code) bool {
	p, ok := errors.AsType[*Problem](err)
	return ok && p.Code == code
}

// Because attaches a cause for the log, which the caller never sees. It must hold no secret.
func (p *Problem) Because(cause error) *Problem {
	p.cause = cause
	return p
}

func (p *Problem) Error() string {
	if p.cause != nil {
		return fmt.Sprintf("%s: %s: %v", p.Code, p.Detail, p.cause)
	}
	return fmt.Sprintf("%s: %s", p.Code, p.Detail)
}

func (p *Problem) Unwrap() error { return p.cause }
