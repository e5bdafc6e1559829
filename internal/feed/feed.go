// Package feed reads events, as pages and as they happen, and never skips one. One poller on each replica
// serves all who follow. A follower holds only a cursor, so a slow one costs no memory. The package knows
// no caller.
package feed

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/store"
)

const (
	window = 4096 // events in memory; a follower that is further behind reads the store

	// The pauses between polls. A commit on this replica ends all but the shortest.
	shortestPause = 20 * time.Millisecond
	followedPause = 100 * time.Millisecond
	idlePause     = time.Second // nobody follows, but PostgreSQL's events are still to be numbered
)

// Feed is safe for concurrent use.
type Feed struct {
	events  *journal.Journal
	log     *slog.Logger
	recent  atomic.Pointer[recent]
	waiting atomic.Int64 // calls of Follow
	lastAt  atomic.Int64 // when one last left, in Unix nanoseconds
	wanted  chan struct{}
}

// recent is the newest events, as one poll left them. It never changes.
type recent struct {
	events   []store.Event // with no gap, up to last
	last     Cursor
	outdated chan struct{} // closed when a later poll finds more
}

// New returns a feed, which those who Follow need to be Run.
func New(j *journal.Journal, log *slog.Logger) *Feed {
	f := &Feed{events: j, log: log, wanted: make(chan struct{}, 1)}
	f.recent.Store(&recent{outdated: make(chan struct{})})
	return f
}

// Run polls the store until the context ends.
func (f *Feed) Run(ctx context.Context) {
	for ctx.Err() == nil {
		if err := f.poll(ctx); err != nil && ctx.Err() == nil {
			f.log.DebugContext(ctx, "cannot look for events", "error", err) // the lease has said so
		}
		time.Sleep(shortestPause)
		pause, committed, wanted := followedPause, f.events.Eventful(), (<-chan struct{})(nil)
		if !f.followed() {
			pause, committed, wanted = idlePause, nil, f.wanted
		}
		select {
		case <-ctx.Done():
		case <-committed:
		case <-wanted:
		case <-time.After(pause - shortestPause):
		}
	}
}

// followed counts those too who have only gone to pass events on, and will be back.
func (f *Feed) followed() bool {
	return f.waiting.Load() > 0 || time.Since(time.Unix(0, f.lastAt.Load())) < 5*time.Second
}

func (f *Feed) poll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	old := f.recent.Load()
	last, err := f.Now(ctx)
	if err != nil || last == old.last {
		return err
	}
	next := &recent{last: last, outdated: make(chan struct{})}
	if fresh := last.Number - old.last.Number; fresh > 0 && fresh <= window && f.followed() {
		events, err := f.events.Events(ctx, store.EventFilter{After: old.last.Number, Through: last.Number, Limit: window})
		if err != nil {
			return err
		}
		if len(events) == int(fresh) {
			next.events = append(old.events, events...) //nolint:gocritic // no reader of the old list looks past its end
			next.events = next.events[max(len(next.events)-window, 0):]
		}
	}
	f.recent.Store(next)
	close(old.outdated)
	return nil
}

// Follow returns events after a cursor that has passed Check, and the cursor to go on from. It waits until
// there are some, or until the second context ends, which is no error.
func (f *Feed) Follow(ctx, wait context.Context, after Cursor, s Selection) (events []store.Event, next Cursor, err error) {
	idle := !f.followed()
	f.waiting.Add(1)
	defer func() {
		f.lastAt.Store(time.Now().UnixNano())
		f.waiting.Add(-1)
	}()
	if idle {
		select {
		case f.wanted <- struct{}{}:
		default:
		}
	}
	for len(events) == 0 && wait.Err() == nil {
		r := f.recent.Load()
		switch behind := r.last.Number - after.Number; {
		case behind > int64(len(r.events)):
			return f.Page(ctx, after, s, batch)
		case behind > 0:
			fresh := r.events[len(r.events)-int(behind):]
			fresh = fresh[:min(len(fresh), batch)]
			after = After(fresh[len(fresh)-1])
			events = s.among(fresh)
		default:
			select {
			case <-r.outdated:
			case <-wait.Done():
			case <-ctx.Done():
				return nil, after, ctx.Err()
			}
		}
	}
	return events, after, nil
}
