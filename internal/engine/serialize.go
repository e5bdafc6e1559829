package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/retry"
	"github.com/tofugate/tofugate/store"
)

// queues lines this replica's writes up by their serialize_by keys, so that only the first in each
// queue asks the store.
type queues struct {
	mu   sync.Mutex
	last map[string]chan struct{} // closed when the last in the queue has left
}

// join returns a channel that is closed once all who joined earlier have left. The caller must leave.
func (q *queues) join(key string) (first <-chan struct{}, leave func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	ahead, mine := q.last[key], make(chan struct{})
	if ahead == nil {
		ahead = make(chan struct{})
		close(ahead)
	}
	if q.last == nil {
		q.last = map[string]chan struct{}{}
	}
	q.last[key] = mine
	return ahead, func() {
		go func() {
			<-ahead // one who gives up early must not let the next one pass those ahead
			q.mu.Lock()
			defer q.mu.Unlock()
			close(mine)
			if q.last[key] == mine {
				delete(q.last, key)
			}
		}()
	}
}

var errTaken = errors.New("another write has the serialize_by key")

// awaitTurn waits until no other write has the same serialize_by key. The claim on the key goes with
// the record's lock, so recovery frees it too.
func (w *write) awaitTurn(ctx context.Context, s *step, timeout time.Duration) error {
	claim := fmt.Sprintf("%s%s %q", serializeClaim, w.change.to.typ.Provider.Name, w.change.serializeKey())
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	first, leave := w.engine.queues.join(claim)
	w.leaveQueue = leave
	err := errTaken
	select {
	case <-waiting.Done():
	case <-first:
		err = retry.While(waiting, errTaken, 250*time.Millisecond, func() error {
			err := w.op.Claim(ctx, s.Step, claim)
			if _, taken := errors.AsType[*store.ClaimError](err); taken {
				return errTaken
			}
			return err
		})
	}
	if errors.Is(err, errTaken) {
		return problem.New(problem.Busy, "other writes kept this one waiting for too long; nothing was changed").Because(waiting.Err())
	}
	return err
}
