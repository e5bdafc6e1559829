package vault

import (
	"context"
	"sync"
	"time"
)

// term is the life of a token or a lease. It is renewed once a third of it has passed, and is
// ending once only a third is left: because Vault grants no more, or cannot be reached.
//
// The library's LifetimeWatcher cannot stand in. It stops renewing when it warns, gives no warning
// while a renewal hangs, and does not report a renewal that failed, so a revoked lease goes unseen.
type term struct {
	ending    context.Context
	setEnding context.CancelFunc

	mu      sync.Mutex
	expires time.Time     // zero: never
	margin  time.Duration // a third of the longest grant
}

// newTerm returns a term that lasts for ever, until it is granted less.
func newTerm() *term {
	t := &term{}
	t.ending, t.setEnding = context.WithCancel(context.Background())
	return t
}

// grant records a TTL. It counts from when it was asked for, so the term never outlasts Vault's.
func (t *term) grant(asked time.Time, ttl time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.expires, t.margin = asked.Add(ttl), max(t.margin, ttl/3)
}

// end records that Vault no longer honours the token or lease.
func (t *term) end() {
	t.grant(time.Now(), 0)
	t.setEnding()
}

const forever = time.Duration(1<<63 - 1)

// left returns the time to the end, and the margin before the end.
func (t *term) left() (left, margin time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.expires.IsZero() {
		return forever, 0
	}
	return time.Until(t.expires), t.margin
}

func (t *term) expired() bool {
	left, _ := t.left()
	return left <= 0
}

// keep renews the term until it expires or ctx ends. It goes on while the term is ending, for the
// sake of work that still depends on it. renew returns the new TTL, and is nil if there is none to
// be had.
func (t *term) keep(ctx context.Context, renew func(context.Context) (time.Duration, error)) {
	const minPause = 250 * time.Millisecond
	left, margin := t.left()
	// On a timer of its own, so that a renewal that hangs cannot delay it.
	warning := time.AfterFunc(left-margin, t.setEnding)
	defer warning.Stop()
	if renew == nil {
		<-ctx.Done()
		return
	}
	for pause := left / 3; sleep(ctx, max(pause, minPause)) && !t.expired(); {
		asked := time.Now()
		ttl, err := renew(ctx)
		if err != nil {
			left, _ = t.left()
			pause = min(left/10, time.Minute)
			continue
		}
		t.grant(asked, ttl)
		left, margin = t.left()
		warning.Reset(left - margin)
		pause = left / 3
	}
	if t.expired() {
		t.setEnding()
	}
	<-ctx.Done()
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }
