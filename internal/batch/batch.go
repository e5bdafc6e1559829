// Package batch lets concurrent callers share a costly call, such as a commit. Nobody waits for
// company: those who arrive while one call is under way share the next.
package batch

import "sync"

// Queue is safe for concurrent use. The zero Queue is ready.
type Queue[T any] struct {
	mu   sync.Mutex
	next *group[T] // nil while nobody waits

	turn sync.Mutex // held during a call
}

type group[T any] struct {
	items []T
	done  chan struct{}
}

// Do returns once a call that began after it has dealt with the item. Calls run one at a time, and get
// their items in the order of arrival. Of those who share a call, only the first one's function is run.
func (q *Queue[T]) Do(item T, call func([]T)) {
	g, first := q.join(item)
	if !first {
		<-g.done
		return
	}
	defer close(g.done)
	q.turn.Lock()
	defer q.turn.Unlock()
	q.mu.Lock()
	q.next = nil
	q.mu.Unlock()
	call(g.items)
}

func (q *Queue[T]) join(item T) (g *group[T], first bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	first = q.next == nil
	if first {
		q.next = &group[T]{done: make(chan struct{})}
	}
	q.next.items = append(q.next.items, item)
	return q.next, first
}

// Between runs a function while no call is under way.
func (q *Queue[T]) Between(f func()) {
	q.turn.Lock()
	defer q.turn.Unlock()
	f()
}

// Waiting returns how many items the next call would get.
func (q *Queue[T]) Waiting() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.next == nil {
		return 0
	}
	return len(q.next.items)
}
