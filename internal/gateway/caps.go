package gateway

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/fair"
	"github.com/tofugate/tofugate/internal/problem"
)

// Enter lets in a known caller's request, for a namespace or for none. It refuses one that is past the
// caller's rate, and has the rest wait for their share of the CPU. The request's work takes the returned
// context, and ends with a call of leave.
func (g *Gateway) Enter(ctx context.Context, c Call, namespace string) (_ context.Context, leave func(), err error) {
	if wait := g.rates.spend(c.Caller.Subject, c.Config.Limits, time.Now()); wait > 0 {
		refusal := problem.New(problem.Throttled, "this caller sends more than one request in %s",
			time.Duration(float64(time.Second)/c.Config.Limits.Rate).Round(time.Microsecond))
		refusal.RetryAfter = wait
		return ctx, nil, refusal
	}
	g.sweeper.GiveWay()
	key := namespace
	if namespace == "" || !c.Caller.Reaches(namespace) { // nobody uses up a share that is not theirs
		key = "caller " + c.Caller.Subject
	}
	ctx = g.cpu.For(ctx, key)
	return ctx, fair.Run(ctx), nil
}

// rates has a token bucket for each caller. It outlasts a reload.
type rates struct {
	mu      sync.Mutex
	buckets map[string]*rate.Limiter
	pruneAt int // the number of buckets at which the full ones are dropped
}

func newRates() *rates { return &rates{buckets: map[string]*rate.Limiter{}} }

// spend takes one request from a caller's bucket, or says how long it is until there will be one.
func (r *rates) spend(caller string, limits config.Limits, now time.Time) (wait time.Duration) {
	if limits.Rate == 0 {
		return 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.buckets) >= r.pruneAt {
		maps.DeleteFunc(r.buckets, func(_ string, b *rate.Limiter) bool { return b.TokensAt(now) >= float64(b.Burst()) })
		r.pruneAt = 2*len(r.buckets) + 1000
	}
	bucket := r.buckets[caller]
	if bucket == nil || bucket.Limit() != rate.Limit(limits.Rate) || bucket.Burst() != limits.Burst {
		bucket = rate.NewLimiter(rate.Limit(limits.Rate), limits.Burst)
		r.buckets[caller] = bucket
	}
	reservation := bucket.ReserveN(now, 1)
	if wait = reservation.DelayFrom(now); wait > 0 {
		reservation.CancelAt(now) // a refused request costs nothing
	}
	return wait
}

// caps bounds how much of something each key holds at once.
type caps struct {
	mu   sync.Mutex
	held map[string]int64
}

func newCaps() *caps { return &caps{held: map[string]int64{}} }

func (c *caps) take(key string, n, limit int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held[key]+n > limit {
		return false
	}
	c.held[key] += n
	return true
}

// give returns some of what a key holds. A negative n takes it, whatever the limit.
func (c *caps) give(key string, n int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held[key] -= n
	if c.held[key] == 0 {
		delete(c.held, key)
	}
}

// takeRequest counts a request among its caller's. One that is the caller's only request in its namespace
// may pass the cap, up to twice over, so that a stall in one namespace does not shut it out of the rest.
func (g *Gateway) takeRequest(c Call) (give func(), err error) {
	if c.swept {
		return func() {}, nil
	}
	caller, here := c.Caller.Subject, c.Namespace+"/"+c.Caller.Subject
	limit := int64(c.Config.Limits.Operations)
	if g.requestsHere.take(here, 1, 1) {
		limit *= 2
	} else {
		g.requestsHere.give(here, -1)
	}
	if !g.requests.take(caller, 1, limit) {
		g.requestsHere.give(here, 1)
		return nil, problem.New(problem.Throttled, "this caller has %d requests running already", limit)
	}
	return func() {
		g.requests.give(caller, 1)
		g.requestsHere.give(here, 1)
	}, nil
}

// Buffer reserves room for a request's body, until release is called.
func (g *Gateway) Buffer(c Call, bytes int64) (release func(), err error) {
	if !g.buffered.take(c.Caller.Subject, bytes, c.Config.Limits.Buffered) {
		return nil, problem.New(problem.Throttled, "this caller's running requests hold too many bytes already")
	}
	return func() { g.buffered.give(c.Caller.Subject, bytes) }, nil
}
