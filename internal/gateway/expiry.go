package gateway

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/sweep"
)

const (
	expiryBatch = 500
	// Each namespace goes at its own pace, so that a backend that hangs holds up no other.
	expiryNamespaces, expiryParallel = 32, 4
	// A refused expiry is tried again after as long as it is overdue, within these bounds.
	firstExpiryPause, longestExpiryPause = 2 * time.Second, time.Hour
)

// setExpiry is the step of a write that says when its record expires. A fleet's stack never does.
func (r request) setExpiry(p plan, prior *record.Record) error {
	if p.goal() == nil {
		return nil
	}
	if r.Errand.traits().fromGit {
		p.expire(time.Time{}, "")
		return nil
	}
	var rule config.Expiry
	if i := slices.IndexFunc(r.Config.Expiry, func(e config.Expiry) bool { return e.Holds(r.Namespace, r.as(r.key.Type)) }); i >= 0 {
		rule = r.Config.Expiry[i]
	}
	by := ""
	if p.ttl() != nil {
		by = r.Caller.Subject
	} else if prior != nil {
		by = prior.ExpiresBy
	}
	at, err := expiryOf(p.ttl(), rule, prior, journal.Now())
	p.expire(at, by)
	return err
}

// expiryOf is when a record expires after a write with a ttl, which is nil if the write has none. Prior is
// nil for a new record. The zero time is never.
func expiryOf(ttl *doc.Node, rule config.Expiry, prior *record.Record, now time.Time) (time.Time, error) {
	refuse := func(format string, args ...any) (time.Time, error) {
		return time.Time{}, problem.Of(problem.Invalid, faultAt("/ttl", ttl.Pos, format, args...))
	}
	switch {
	case ttl == nil && prior != nil:
		return prior.ExpiresAt, nil
	case ttl == nil && rule.Default != 0:
		return now.Add(rule.Default), nil
	case ttl != nil && ttl.IsNull() && rule.Max != 0:
		return refuse("cannot be null here, where nothing lives for more than %s", shortDuration(rule.Max))
	case ttl.IsNull():
		return time.Time{}, nil
	}
	switch life, ok := config.ParseDuration(ttl.Text); {
	case !ok || life < time.Second:
		return refuse("must be a duration such as 90m, 72h or 3d, and at least 1s; or null, for no end")
	case rule.Max != 0 && life > rule.Max:
		return refuse("must be at most %s here", shortDuration(rule.Max))
	default:
		return now.Add(life).Truncate(time.Microsecond), nil
	}
}

// shortDuration writes a duration as a config would have it.
func shortDuration(d time.Duration) string {
	const day = 24 * time.Hour
	if d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// expirySweep deletes what has expired. It needs no rule, since any write may have had a ttl.
func (g *Gateway) expirySweep() sweep.Sweep {
	return sweep.Sweep{
		Name: "expiry:all", Interval: time.Second,
		Wanted: func(ctx context.Context) (bool, error) {
			due, err := g.journal.Expiring(ctx, time.Now(), nil, 1)
			return len(due) > 0, err
		},
		Run: func(ctx context.Context, pass *sweep.Pass) error {
			pass.Next = 0
			return g.expireAll(ctx)
		},
	}
}

// expireAll goes on until nothing is due, and all that it has started has ended.
func (g *Gateway) expireAll(ctx context.Context) (failure error) {
	type result struct {
		namespace string
		err       error
	}
	busy, ended := map[string]bool{}, make(chan result)
	for {
		var due []*record.Record
		if failure == nil && len(busy) < expiryNamespaces {
			due, failure = g.journal.Expiring(ctx, time.Now(), slices.Collect(maps.Keys(busy)), expiryBatch)
		}
		for _, first := range due {
			if busy[first.Namespace] || len(busy) == expiryNamespaces {
				continue
			}
			busy[first.Namespace] = true
			records := slices.DeleteFunc(slices.Clone(due), func(r *record.Record) bool { return r.Namespace != first.Namespace })
			go func() { ended <- result{first.Namespace, g.expireInOrder(ctx, records)} }()
		}
		if len(busy) == 0 {
			return failure
		}
		select {
		case r := <-ended:
			delete(busy, r.namespace)
			failure = cmp.Or(failure, r.err)
		case <-time.After(time.Second):
		}
	}
}

func (g *Gateway) expireInOrder(ctx context.Context, records []*record.Record) error {
	for _, wave := range waves(records) {
		if err := g.sweeper.Each(ctx, len(wave), expiryParallel, func(i int) error { return g.expire(ctx, wave[i]) }); err != nil {
			return err
		}
	}
	return nil
}

// expire deletes a record as DELETE would. If that is not to be yet, it says when to try again.
func (g *Gateway) expire(ctx context.Context, r *record.Record) error {
	if r.ExpiresAt.IsZero() { // a replica of the first release has written it, and dropped the date
		return g.journal.Postpone(ctx, r, time.Time{})
	}
	retryAfter := func(try time.Time) time.Time {
		return try.Add(min(max(try.Sub(r.ExpiresAt), firstExpiryPause), longestExpiryPause))
	}
	last, err := g.lastOperation(ctx, r.Key)
	switch {
	case err != nil:
		return err
	case r.Lock != "":
		return g.journal.Postpone(ctx, r, retryAfter(time.Now()))
	case last != nil && last.Kind == "expire" && last.FinishedAt.After(r.ExpiresAt) && retryAfter(last.FinishedAt).After(time.Now()):
		return g.journal.Postpone(ctx, r, retryAfter(last.FinishedAt))
	}
	c := expiring.ownCall(g.Snapshot(), r.Namespace)
	answer, refusal := g.send(ctx, c, c.deletion(r, Options{Errand: expiring}))
	if refusal == nil && !answer.Pending {
		return nil
	}
	return cmp.Or(g.tellRefusal(ctx, c, "expire", r, answer, refusal), g.journal.Postpone(ctx, r, retryAfter(time.Now())))
}
