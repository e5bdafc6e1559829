package gateway

import (
	"sync"

	"github.com/tofugate/tofugate/internal/problem"
)

// quota caps how much of something each caller holds at once.
type quota struct {
	mu   sync.Mutex
	held map[string]int64
}

func newQuota() *quota { return &quota{held: map[string]int64{}} }

func (q *quota) take(caller string, n, limit int64) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.held[caller]+n > limit {
		return false
	}
	q.held[caller] += n
	return true
}

// give returns some of the quota. A negative n takes it, whatever the limit.
func (q *quota) give(caller string, n int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.held[caller] -= n
	if q.held[caller] == 0 {
		delete(q.held, caller)
	}
}

// Buffer reserves room for a request's body, until release is called.
func (g *Gateway) Buffer(c Call, bytes int64) (release func(), err error) {
	if !g.buffered.take(c.Caller.Subject, bytes, c.Config.Limits.Buffered) {
		return nil, problem.New(problem.Throttled, "this caller's running requests hold too many bytes already")
	}
	return func() { g.buffered.give(c.Caller.Subject, bytes) }, nil
}
