package tenant

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/tofugate/tofugate/internal/problem"
)

// slots bounds the loans of each key. Namespaces that share a process do not share slots, so one
// that is stalled never holds up another.
type slots struct {
	mu     sync.Mutex
	queues map[address]*queue // only of keys in use
}

type queue struct {
	*semaphore.Weighted
	users int // holding a slot, or waiting for one
}

// take waits for a slot, and returns the function that frees it.
func (s *slots) take(ctx context.Context, key Key) (free func(), err error) {
	q := s.enter(key)
	if err := q.Acquire(ctx, 1); err != nil {
		s.leave(key, q)
		return nil, problem.New(problem.Throttled, "this namespace already has %d calls running on provider %s",
			key.Provider.Pool.Parallelism, key.Provider.Name).Because(err)
	}
	return func() {
		q.Release(1)
		s.leave(key, q)
	}, nil
}

func (s *slots) enter(key Key) *queue {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queues == nil {
		s.queues = map[address]*queue{}
	}
	q := s.queues[key.address()]
	if q == nil {
		q = &queue{Weighted: semaphore.NewWeighted(int64(key.Provider.Pool.Parallelism))}
		s.queues[key.address()] = q
	}
	q.users++
	return q
}

func (s *slots) leave(key Key, q *queue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if q.users--; q.users == 0 {
		delete(s.queues, key.address())
	}
}
