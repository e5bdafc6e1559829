package feed

import (
	"context"
	"math"
	"time"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/store"
)

// batch is how many events one query reads.
const batch = 500

// Selection picks events. An empty text picks all.
type Selection struct {
	Namespace, Name string
	Keep            func(store.Event) bool
}

func (s Selection) among(events []store.Event) (picked []store.Event) {
	for _, e := range events {
		if (s.Namespace == "" || s.Namespace == e.Target.Namespace) && (s.Name == "" || s.Name == e.Target.Name) && s.Keep(e) {
			picked = append(picked, e)
		}
	}
	return picked
}

// Now is the cursor after every event that has been committed.
func (f *Feed) Now(ctx context.Context) (Cursor, error) {
	last, err := f.events.LastEvent(ctx)
	return After(last), err
}

// Since is the cursor before the events that have happened from a time on.
func (f *Feed) Since(ctx context.Context, t time.Time) (Cursor, error) {
	last, err := f.events.LastEventBefore(ctx, t)
	if err != nil || last.Number != 0 {
		return After(last), err
	}
	return f.Oldest(ctx)
}

// Oldest is the cursor before every event that is still kept.
func (f *Feed) Oldest(ctx context.Context) (Cursor, error) {
	first, err := f.firstFrom(ctx, 0)
	return Cursor{Number: max(first.Number-1, 0)}, err
}

// firstFrom returns the first event that has a number or a higher one. It is zero if there is none.
func (f *Feed) firstFrom(ctx context.Context, number int64) (store.Event, error) {
	events, err := f.events.Events(ctx, store.EventFilter{After: number - 1, Through: math.MaxInt64, Limit: 1})
	if len(events) == 0 {
		return store.Event{}, err
	}
	return events[0], nil
}

// Check refuses a cursor after which some event is no longer kept, or that is not of this store.
func (f *Feed) Check(ctx context.Context, c Cursor) error {
	first, err := f.firstFrom(ctx, c.Number)
	if err != nil || After(first) == c || first.Number == c.Number+1 {
		return err
	}
	return problem.New(problem.CursorExpired, "events after this cursor are no longer kept; list the resources again, and go on with no cursor")
}

// Page returns up to limit events after a cursor, and the cursor to go on from. It has fewer only if there
// are no more.
func (f *Feed) Page(ctx context.Context, after Cursor, s Selection, limit int) (events []store.Event, next Cursor, err error) {
	if next, err = f.Now(ctx); err != nil {
		return nil, after, err
	}
	filter := store.EventFilter{Namespace: s.Namespace, Name: s.Name, After: after.Number, Through: next.Number, Limit: batch}
	for more := true; more && len(events) < limit; {
		read, err := f.events.Events(ctx, filter)
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return nil, after, err
		}
		for _, e := range read {
			filter.After = e.Number
			if len(events) < limit && s.Keep(e) {
				events = append(events, e)
			}
		}
		more = len(read) == batch
	}
	if len(events) == limit {
		next = After(events[limit-1])
	}
	if err := f.Check(ctx, after); err != nil { // last, so that none can have been dropped meanwhile
		return nil, after, err
	}
	return events, next, nil
}

// FirstPage is Page from the oldest event that is kept. It starts over if that one expires meanwhile.
func (f *Feed) FirstPage(ctx context.Context, s Selection, limit int) ([]store.Event, Cursor, error) {
	for {
		oldest, err := f.Oldest(ctx)
		if err != nil {
			return nil, oldest, err
		}
		if events, next, err := f.Page(ctx, oldest, s, limit); !problem.Is(err, problem.CursorExpired) {
			return events, next, err
		}
	}
}
