// Package fair shares what all namespaces use, so that one which floods cannot keep it from the others.
// A context says whom its work is for. The package knows nothing else of requests.
package fair

import (
	"context"
	"slices"
	"sync"
)

// Queue hands out shares of something. A freed share goes to the waiting key that holds the fewest,
// and within a key to whoever came first. It is safe for concurrent use.
type Queue struct {
	// admits reports whether a key that holds some, of all that are out, may have one more. The lock is held.
	admits func(key string, held, all int) bool

	mu       sync.Mutex
	held     map[string]int
	all      int
	waiting  map[string][]*waiter
	arrivals int
}

type waiter struct {
	arrival int
	served  chan struct{}
}

func newQueue(admits func(key string, held, all int) bool) *Queue {
	return &Queue{admits: admits, held: map[string]int{}, waiting: map[string][]*waiter{}}
}

// NewPool shares a fixed number of something. The fewer are free, the fewer one key may hold: alone
// it gets about three quarters, so that a newcomer finds one free even if those are all stuck.
func NewPool(size int) *Queue {
	return newQueue(func(_ string, held, all int) bool { return held < 3*(size-all) })
}

// Take waits for a share on behalf of the context's key. Give returns it, and may be called again.
func (q *Queue) Take(ctx context.Context) (give func(), err error) {
	key := partyOf(ctx).key
	give = sync.OnceFunc(func() { q.give(key) })
	w := q.join(key)
	if w == nil {
		return give, nil
	}
	select {
	case <-w.served:
		return give, nil
	case <-ctx.Done():
	}
	if !q.leave(key, w) { // it has been served meanwhile
		give()
	}
	return nil, ctx.Err()
}

// join returns nil if the key has got its share at once.
func (q *Queue) join(key string) *waiter {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting[key]) == 0 && q.admits(key, q.held[key], q.all) {
		q.held[key]++
		q.all++
		return nil
	}
	q.arrivals++
	w := &waiter{arrival: q.arrivals, served: make(chan struct{})}
	q.waiting[key] = append(q.waiting[key], w)
	return w
}

func (q *Queue) leave(key string, w *waiter) (wasWaiting bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.waiting[key], w)
	if i >= 0 {
		q.setWaiting(key, slices.Delete(q.waiting[key], i, i+1))
	}
	return i >= 0
}

func (q *Queue) setWaiting(key string, line []*waiter) {
	q.waiting[key] = line
	if len(line) == 0 {
		delete(q.waiting, key)
	}
}

func (q *Queue) give(key string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.all--
	q.held[key]--
	if q.held[key] == 0 {
		delete(q.held, key)
	}
	for next, ok := q.next(); ok; next, ok = q.next() {
		q.held[next]++
		q.all++
		close(q.waiting[next][0].served)
		q.setWaiting(next, q.waiting[next][1:])
	}
}

// next is the key to serve, if any may be.
func (q *Queue) next() (best string, found bool) {
	for key, line := range q.waiting {
		if !q.admits(key, q.held[key], q.all) {
			continue
		}
		if !found || q.held[key] < q.held[best] || q.held[key] == q.held[best] && line[0].arrival < q.waiting[best][0].arrival {
			best, found = key, true
		}
	}
	return best, found
}
