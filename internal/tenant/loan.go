package tenant

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/tofu"
)

// Loan is the use of one process. The pool does not end a process that is on loan. Its methods are
// safe for concurrent use.
type Loan struct {
	pool     *Pool
	proc     *process
	freeSlot func()

	returned sync.Once
	released sync.Once
}

// Process returns the configured provider.
func (l *Loan) Process() *tofu.Provider { return l.proc.provider }

// Secret returns the secret that the process was configured with, for templates.
func (l *Loan) Secret() cty.Value { return l.proc.setup.Secret }

// Settings returns the config and environment that the process was given, for templates.
func (l *Loan) Settings() cty.Value { return l.proc.setup.Provider }

// Scrubber removes the process's secrets and hosts from its text.
func (l *Loan) Scrubber() *rules.Scrubber { return l.proc.scrubber }

// Backends returns opaque names for what the process reaches, which are the same on every replica
// and after a restart. Two keys that have one in common reach the same objects.
func (l *Loan) Backends() []string { return slices.Clone(l.proc.backends) }

// Refused reports that the backend refused the process's credentials, and returns what to tell the
// caller. Unless they are young, the next Borrow fetches the secret anew and gets a successor, while
// calls in flight finish. For as long as the credentials stay bad, successors and leases come at a
// slowing pace, but a changed secret is used at once.
func (l *Loan) Refused(refusal *problem.Problem) *problem.Problem {
	l.pool.mu.Lock()
	defer l.pool.mu.Unlock()
	if l.pool.refuse(l.proc.tenant, l.proc.secret) {
		return excuse(refusal)
	}
	l.proc.refused = true
	return refusal
}

// Abandon reports that the loan's call is stuck. The process is retired. Once every other loan on it
// has ended or been abandoned, it is asked to stop its calls, and is killed when they are over or have had
// their time. The loan must still be released. Over is closed when its call has returned.
func (l *Loan) Abandon(over <-chan struct{}) {
	l.returned.Do(func() {
		l.pool.mu.Lock()
		defer l.pool.mu.Unlock()
		l.proc.stuck = append(l.proc.stuck, over)
		l.proc.retire(stuck)
		l.pool.takeBack(l.proc)
	})
}

// FreeSlot lets another call start, while the loan goes on and keeps its process from ending.
func (l *Loan) FreeSlot() { l.released.Do(l.freeSlot) }

// Release ends the loan and frees its slot. It can be called again.
func (l *Loan) Release() {
	l.returned.Do(func() {
		l.pool.mu.Lock()
		defer l.pool.mu.Unlock()
		l.pool.takeBack(l.proc)
	})
	l.FreeSlot()
}
