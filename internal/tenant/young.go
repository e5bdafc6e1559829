package tenant

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/retry"
)

// Credentials that were made a moment ago may be refused until their backend has heard of them, which
// takes AWS some seconds. Their successors would be just as new, so young ones are tried again instead.

// errYoung is in the chain of a refusal that time may mend.
var errYoung = errors.New("the credentials are young")

// refuse notes that a secret did not work, and reports whether it is young enough to be kept all the
// same. The pool's lock is held.
func (p *Pool) refuse(t *tenant, s *secret) (kept bool) {
	s.onTrial = t.mints() && time.Since(s.fetched) < p.timing.young
	return s.onTrial
}

// awaitsTrial reports whether the secret in hand is to be tried again by the next process, however
// long after it was refused that starts. The pool's lock is held.
func (t *tenant) awaitsTrial() bool {
	s := t.secret
	return t.current == nil && s.usable() && s.onTrial && !s.ending() && time.Since(s.fetched) < t.key.Provider.Pool.MaxAge
}

// excuse tells the caller that a refusal of young credentials may pass.
func excuse(refusal *problem.Problem) *problem.Problem {
	excused := *refusal
	excused.Retryable = true
	excused.Detail += "; the credentials were issued just now, and may not work yet"
	return excused.Because(fmt.Errorf("%w: %w", errYoung, refusal.Unwrap()))
}

// RetryYoung runs calls that change nothing, and repeats them for a while if it is young credentials
// that they fail with.
func (p *Pool) RetryYoung(ctx context.Context, calls func() error) error {
	ctx, cancel := context.WithTimeout(ctx, p.timing.trial)
	defer cancel()
	return retry.While(ctx, errYoung, time.Second, calls)
}
