package client

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
)

// Event is a CloudEvent that tells of a change, a failure or a drift. It holds no attribute's value.
type Event struct {
	SpecVersion string `json:"specversion"`
	ID          string `json:"id"` // also the cursor to go on from
	Source      string `json:"source"`
	// Type is tofugate.resource. and then created, updated, deleted, drifted or expired; tofugate.operation.
	// and then failed or awaiting_approval; or tofugate.stack.applied.
	Type            string    `json:"type"`
	Subject         string    `json:"subject"` // type/name
	Time            time.Time `json:"time"`
	DataContentType string    `json:"datacontenttype"`
	Data            EventData `json:"data"`
}

// EventData says what an event is about.
type EventData struct {
	Namespace string  `json:"namespace"`
	Type      string  `json:"type"` // of the resource, or "stack"
	Name      string  `json:"name"`
	Revision  int64   `json:"revision"`
	Operation *string `json:"operation"` // nil for a drift
	By        string  `json:"by"`
}

func eventsRequest(namespace, cursor string, options []Option) *request {
	r := newRequest(http.MethodGet, options, "namespaces", namespace, "events")
	if namespace == "" {
		r.path = []string{"events"}
	}
	if cursor != "" {
		r.query.Set("cursor", cursor)
	}
	return r
}

// Events returns a page of the events of a namespace, or of all if that is empty, after a cursor. With no
// cursor it starts at the oldest that is kept. Next is never nil, and a page with no items is the end for now.
func (c *Client) Events(ctx context.Context, namespace, cursor string, options ...Option) (*Page[*Event], error) {
	return call[Page[*Event]](ctx, c, eventsRequest(namespace, cursor, options))
}

// Follow yields the events of a namespace, or of all if that is empty, as they happen: after a cursor, or with
// none from when it has connected. If the connection is lost, it goes on from where it was, for as long as that
// takes. It ends with an error: the context's, or one that will not pass.
func (c *Client) Follow(ctx context.Context, namespace, cursor string, options ...Option) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		f := follower{cursor: cursor, yield: yield}
		pauses := backoff.ExponentialBackOff{InitialInterval: firstBackoff, MaxInterval: longestBackoff, Multiplier: 2, RandomizationFactor: 0.5}
		for attempt := 1; ; attempt++ {
			before := f.lines
			err := f.read(ctx, c, eventsRequest(namespace, f.cursor, options))
			if errors.Is(err, errEnough) {
				return
			}
			if f.lines > before {
				pauses.Reset()
			}
			_, passing := errors.AsType[lostError](err)
			if p, ok := errors.AsType[*Problem](err); ok {
				passing = p.Retryable
			}
			if passing && (f.lines > 0 || attempt < c.attempts()) { // a gateway that has never answered may be the wrong one
				err = sleep(ctx, pauses.NextBackOff())
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

var errEnough = errors.New("no more events are wanted")

// longestSilence is several of the gateway's heartbeats. After it, a connection is taken for lost.
const longestSilence = time.Minute

// follower is a Follow, across its connections.
type follower struct {
	cursor string
	lines  int // that it has read
	yield  func(*Event, error) bool
}

// read reads one connection to its end.
func (f *follower) read(ctx context.Context, c *Client, r *request) error {
	r.header.Set("Accept", "text/event-stream")
	response, err := c.open(ctx, r)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		if _, err := c.read(response); err != nil {
			return err
		}
		return fmt.Errorf("the answer from %s is not a stream of events", c.URL)
	}
	defer response.Body.Close()
	silence := time.AfterFunc(longestSilence, func() { _ = response.Body.Close() }) // which ends the read
	defer silence.Stop()
	var id, data string
	lines := bufio.NewScanner(response.Body)
	for ; lines.Scan(); silence.Reset(longestSilence) {
		silence.Stop()
		f.lines++
		switch field, value, _ := strings.Cut(lines.Text(), ": "); field {
		case "id":
			id = value
		case "data":
			data = value
		case "":
			if err := f.dispatch(id, data); err != nil {
				return err
			}
			id, data = "", ""
		}
	}
	return lostError{fmt.Errorf("the stream from %s has ended: %w", c.URL, cmp.Or(lines.Err(), io.EOF))}
}

// dispatch takes a message that has come whole.
func (f *follower) dispatch(id, data string) error {
	if data != "" {
		e := new(Event)
		if err := json.Unmarshal([]byte(data), e); err != nil {
			return fmt.Errorf("an event is not a gateway's: %w", err)
		}
		if !f.yield(e, nil) {
			return errEnough
		}
	}
	if id != "" {
		f.cursor = id
	}
	return nil
}
