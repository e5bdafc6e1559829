// Package webhook sends events to the receivers that the config names. Each receiver is a sweep, which
// reads the feed from its own cursor, so one that is down holds up no write and no other receiver.
package webhook

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/metric"
	"golang.org/x/sync/errgroup"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/feed"
	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/sweep"
	"github.com/tofugate/tofugate/store"
)

const (
	parallelism  = 4           // resources whose events are being sent at once
	saveInterval = time.Second // a crash repeats what was sent since the cursor was last saved
)

// Start sends events to each webhook of the config in force, until the gateway stops.
func Start(g *gateway.Gateway, log *slog.Logger) {
	tries, _ := otel.Meter("github.com/tofugate/tofugate/internal/webhook").Int64Counter("tofugate.webhook.deliveries",
		metric.WithDescription("Tries at delivering an event"))
	g.Repeat(func(s *gateway.Snapshot) (sweeps []sweep.Sweep) {
		for _, w := range s.Config.Webhooks {
			h := &hook{Webhook: w, snapshot: s, feed: g.Feed(), tries: tries, log: log.With("webhook", w.Name)}
			sweeps = append(sweeps, sweep.Sweep{Name: "webhook:" + w.Name, Interval: time.Second, Run: h.run})
		}
		return sweeps
	})
}

// hook is one receiver, under one snapshot.
type hook struct {
	*config.Webhook
	snapshot *gateway.Snapshot
	feed     *feed.Feed
	tries    metric.Int64Counter
	log      *slog.Logger
}

// run is a pass, which lasts as long as its snapshot and its lease do.
func (h *hook) run(ctx context.Context, pass *sweep.Pass) error {
	pass.Next = 0
	after, err := h.start(ctx, pass)
	if err != nil {
		return err
	}
	sending, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(h.snapshot.InForce, stop)()
	for sending.Err() == nil {
		next, err := h.sendSome(sending, after)
		if next != after {
			after, err = next, cmp.Or(pass.Save(ctx, next), err)
		}
		if err != nil && sending.Err() == nil {
			return err
		}
	}
	return nil
}

// start finds where to go on from. A new webhook starts with the config that brought it.
func (h *hook) start(ctx context.Context, pass *sweep.Pass) (feed.Cursor, error) {
	var saved *feed.Cursor
	if err := pass.Load(ctx, &saved); err != nil {
		return feed.Cursor{}, err
	}
	var after feed.Cursor
	var err error
	if saved == nil {
		after, err = h.feed.Since(ctx, h.snapshot.LoadedAt)
	} else if err = h.feed.Check(ctx, *saved); problem.Is(err, problem.CursorExpired) {
		h.log.ErrorContext(ctx, "a webhook has missed events that are no longer kept, and goes on with the oldest that is")
		after, err = h.feed.Oldest(ctx)
	} else {
		return *saved, err
	}
	if err != nil {
		return after, err
	}
	return after, pass.Save(ctx, after)
}

// sendSome sends events until it is time to save the cursor. It returns the cursor before which all have been taken.
func (h *hook) sendSome(ctx context.Context, after feed.Cursor) (feed.Cursor, error) {
	wait, cancel := context.WithTimeout(ctx, saveInterval)
	defer cancel()
	wanted := feed.Selection{Keep: func(e store.Event) bool { return h.Wants(e.Target.Namespace, e.Kind) }}
	for wait.Err() == nil {
		events, next, err := h.feed.Follow(ctx, wait, after, wanted)
		if err == nil {
			err = h.sendAll(ctx, events)
		}
		if err != nil {
			return after, err
		}
		after = next
	}
	return after, nil
}

// sendAll returns once the receiver has taken every event, each resource's in order, or the context has ended.
func (h *hook) sendAll(ctx context.Context, events []store.Event) error {
	var order []store.Key
	byTarget := map[store.Key][]store.Event{}
	for _, e := range events {
		if byTarget[e.Target] == nil {
			order = append(order, e.Target)
		}
		byTarget[e.Target] = append(byTarget[e.Target], e)
	}
	var sending errgroup.Group
	sending.SetLimit(parallelism)
	for _, target := range order {
		sending.Go(func() error {
			for _, e := range byTarget[target] {
				if err := h.insist(ctx, h.snapshot.ShowEvent(e)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return sending.Wait()
}
