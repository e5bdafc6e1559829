package api

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/view"
)

const (
	// heartbeat is the longest that a stream is silent, so that proxies keep it open.
	heartbeat = 15 * time.Second
	// streamWriteTimeout ends a stream whose reader takes nothing. It can go on from its last id.
	streamWriteTimeout = time.Minute
)

func (s *server) events(c *call) error {
	filter, paging := gateway.EventFilter{Type: c.query.text("type"), Name: c.query.text("name")}, c.query.paging()
	filter.Cursor = paging.Cursor
	scope, err := c.scope(false)
	if err != nil {
		return err
	}
	if !strings.Contains(strings.ToLower(strings.Join(c.Header.Values("Accept"), ",")), "text/event-stream") {
		return c.reply(s.gateway.Events(c.Context(), scope, filter, paging.Limit))
	}
	// A browser that connects again sends the first URL, and this header.
	filter.Cursor = cmp.Or(c.Header.Get("Last-Event-ID"), filter.Cursor)
	stream, err := s.gateway.OpenStream(c.Context(), scope, filter)
	if err != nil {
		return err
	}
	defer stream.Close()
	c.w.Header().Set("Content-Type", "text/event-stream")
	c.w.Header().Set("X-Accel-Buffering", "no") // for nginx
	if c.Method != http.MethodHead {
		s.log.DebugContext(c.Context(), "a stream has ended", "cause", s.stream(c, stream))
	}
	return nil
}

// stream sends events until the caller leaves or the gateway stops. The caller is authenticated again at
// each heartbeat and each reload, so a stream ends soon after its token or its grant does.
func (s *server) stream(c *call, stream *gateway.Stream) error {
	ctx, release := s.gateway.UntilStop(c.Context())
	defer release()
	for {
		if err := c.sendEvents(nil, stream.Cursor()); err != nil {
			return err
		}
		if err := c.streamAWhile(ctx, stream); err != nil {
			return err
		}
		c.as.Snapshot = s.gateway.Snapshot()
		if err := c.authenticate(); err != nil {
			return err
		}
	}
}

// streamAWhile sends events until the next heartbeat or reload.
func (c *call) streamAWhile(ctx context.Context, stream *gateway.Stream) error {
	wait, cancel := context.WithTimeout(c.as.InForce, heartbeat)
	defer cancel()
	scope := c.as
	scope.Namespace = c.param("namespace")
	for wait.Err() == nil {
		events, err := stream.Next(ctx, wait, scope)
		if err == nil && len(events) > 0 {
			err = c.sendEvents(events, "")
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// sendEvents writes some events, or else a cursor. An id with no data moves the place from which a reader
// goes on, and is no event.
func (c *call) sendEvents(events []*client.Event, cursor string) error {
	var text bytes.Buffer
	for _, e := range events {
		data, err := view.Encode(e) // on one line, which it ends
		if err != nil {
			return err
		}
		fmt.Fprintf(&text, "id: %s\ndata: %s\n", e.ID, data)
	}
	if cursor != "" {
		fmt.Fprintf(&text, "id: %s\n\n", cursor)
	}
	controller := http.NewResponseController(c.w)
	if err := controller.SetWriteDeadline(time.Now().Add(streamWriteTimeout)); err != nil {
		return err
	}
	if _, err := c.w.Write(text.Bytes()); err != nil {
		return err
	}
	// The deadline would outlast the request, on a connection that is used again.
	return cmp.Or(controller.Flush(), controller.SetWriteDeadline(time.Time{}))
}
