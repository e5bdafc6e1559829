package gateway

import (
	"context"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/feed"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// EventFilter picks events. An empty field picks all.
type EventFilter struct {
	Type   string // of the resource, or of the event itself, which has dots
	Name   string
	Cursor string
}

// Feed is for those who read every event, whoever's it is.
func (g *Gateway) Feed() *feed.Feed { return g.feed }

// ShowEvent renders an event with this snapshot's names for types.
func (s *Snapshot) ShowEvent(e store.Event) *client.Event {
	return view.Event(e, feed.After(e).String(), s.as(e.Target.Type), s.Config.BasePath)
}

// selection picks what the caller asks for and may read: in its namespace, or with none in all.
func (c Call) selection(f EventFilter) (feed.Selection, error) {
	if c.Namespace == "" && !c.Caller.MayReadSomething() {
		return feed.Selection{}, problem.New(problem.Forbidden, "%s has no read grant in any namespace", c.Caller.Subject)
	}
	if err := c.needAny(); err != nil && c.Namespace != "" {
		return feed.Selection{}, err
	}
	if err := CheckName("name", f.Name); err != nil && f.Name != "" {
		return feed.Selection{}, err
	}
	byKind := strings.Contains(f.Type, ".")
	if byKind && !slices.Contains(journal.EventKinds, f.Type) {
		return feed.Selection{}, problem.New(problem.Malformed, "there is no event of the type %.80q%s", f.Type, problem.Suggest(f.Type, journal.EventKinds))
	}
	return feed.Selection{Namespace: c.Namespace, Name: f.Name, Keep: func(e store.Event) bool {
		return (f.Type == "" || f.Type == e.Kind || f.Type == c.as(e.Target.Type)) && c.mayHear(e)
	}}, nil
}

// mayHear reports whether the caller may read what an event tells of.
func (c Call) mayHear(e store.Event) bool {
	unreadable := func(typeName string) bool { return !c.Caller.May(auth.Read, e.Target.Namespace, typeName) }
	if e.Target.Type != record.StackType {
		return !unreadable(c.as(e.Target.Type))
	}
	return c.Caller.MayAny(auth.Read, e.Target.Namespace) && !slices.ContainsFunc(e.Types, unreadable)
}

func (c Call) showEvents(events []store.Event) []*client.Event {
	shown := make([]*client.Event, len(events))
	for i, e := range events {
		shown[i] = c.ShowEvent(e)
	}
	return shown
}

// Events returns a page of events, the oldest first. It always has a next.
func (g *Gateway) Events(ctx context.Context, c Call, f EventFilter, limit int) (none client.Page[*client.Event], err error) {
	picks, err := c.selection(f)
	if err != nil {
		return none, err
	}
	var events []store.Event
	var next feed.Cursor
	if f.Cursor == "" {
		events, next, err = g.feed.FirstPage(ctx, picks, limit)
	} else if next, err = feed.ParseCursor(f.Cursor); err == nil {
		events, next, err = g.feed.Page(ctx, next, picks, limit)
	}
	return client.Page[*client.Event]{Items: c.showEvents(events), Next: new(next.String())}, err
}

// Stream is a caller's place among the events.
type Stream struct {
	Close func()

	gateway *Gateway
	filter  EventFilter
	after   feed.Cursor
}

// OpenStream starts from the filter's cursor, or else from now. The caller must Close it.
func (g *Gateway) OpenStream(ctx context.Context, c Call, f EventFilter) (_ *Stream, err error) {
	if _, err := c.selection(f); err != nil {
		return nil, err
	}
	s := &Stream{gateway: g, filter: f, Close: func() { g.streams.give(c.Caller.Subject, 1) }}
	if s.after, err = g.feed.Now(ctx); err != nil {
		return nil, err
	}
	if f.Cursor != "" {
		if s.after, err = feed.ParseCursor(f.Cursor); err != nil {
			return nil, err
		}
		if err := g.feed.Check(ctx, s.after); err != nil {
			return nil, err
		}
	}
	if g.journal.Stopped() {
		return nil, errStopping()
	}
	if !g.streams.take(c.Caller.Subject, 1, int64(c.Config.Limits.Streams)) {
		return nil, problem.New(problem.Throttled, "this caller has %d streams open already", c.Config.Limits.Streams)
	}
	return s, nil
}

// Cursor is where the stream has got to.
func (s *Stream) Cursor() string { return s.after.String() }

// Next returns the events that the caller may read, once there are any. It returns none when the second
// context ends.
func (s *Stream) Next(ctx, wait context.Context, c Call) ([]*client.Event, error) {
	picks, err := c.selection(s.filter)
	if err != nil {
		return nil, err
	}
	events, next, err := s.gateway.feed.Follow(ctx, wait, s.after, picks)
	if err != nil {
		return nil, err
	}
	s.after = next
	return c.showEvents(events), nil
}
