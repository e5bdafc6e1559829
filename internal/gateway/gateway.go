// Package gateway is the only door. Every write, whoever asks and whatever it writes, goes through
// submit. The package also authorizes reads, keeps the audit trail, and runs recovery and sweeps. It reads no HTTP
// request, writes no response, and looks at no provider's values.
package gateway

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/metric"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/fair"
	"github.com/tofugate/tofugate/internal/feed"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/sweep"
	"github.com/tofugate/tofugate/internal/tenant"
)

// Call is who asks, in which namespace, and under which snapshot.
type Call struct {
	*Snapshot
	Caller    *auth.Caller
	RequestID string
	Namespace string
	Reveal    bool // show sensitive values

	dryRun bool // its caller is as InDryRun has it
	swept  bool // a sweep makes it, which has a bound of its own in place of the caller's
}

// Gateway is safe for concurrent use. Its errors are explained by Problem.
type Gateway struct {
	Version string // of the program, for Status; set it before any request

	snapshot    atomic.Pointer[Snapshot]
	reloadError atomic.Pointer[string] // nil unless the last reload was refused
	pool        *tenant.Pool
	journal     *journal.Journal
	engine      *engine.Engine
	sweeper     *sweep.Sweeper
	feed        *feed.Feed
	owners      reused[*record.Record] // of stacks, as outlines
	driftChecks metric.Int64Counter
	log         *slog.Logger

	// Long polls have a cap of their own, so that a caller at its cap can still follow its writes.
	requests, polls, streams, buffered *caps // by caller
	requestsHere                       *caps // by namespace and caller
	rates                              *rates
	cpu                                *fair.CPU

	mu      sync.Mutex     // orders admit and Stop
	working sync.WaitGroup // requests that may reach a provider, and recovery
}

// Start returns a gateway that is recovering what earlier processes left unfinished. The pool and the
// journal's store must stay open until Stop has returned.
func Start(
	ctx context.Context, cfg *config.Config, types *catalog.Catalog, pool *tenant.Pool, j *journal.Journal, sweeper *sweep.Sweeper, log *slog.Logger,
) *Gateway {
	g := &Gateway{
		pool: pool, journal: j, sweeper: sweeper, feed: feed.New(j, log), log: log,
		requests: newCaps(), polls: newCaps(), streams: newCaps(), buffered: newCaps(), requestsHere: newCaps(),
		rates: newRates(), cpu: fair.NewCPU(), driftChecks: newDriftChecks(), owners: newReused[*record.Record](),
	}
	g.snapshot.Store(newSnapshot(cfg, types, auth.New(cfg.Auth)))
	g.engine = engine.New(func() *catalog.Catalog { return g.Snapshot().Catalog }, pool, j, log)
	g.startChores(ctx)
	return g
}

func (g *Gateway) stacks(s *Snapshot) stack.Stacks {
	return stack.Stacks{Catalog: s.Catalog, Engine: g.engine, Journal: g.journal}
}

// Stop refuses new work, ends what has changed nothing yet, and returns when every running write has
// stored its result.
func (g *Gateway) Stop() {
	g.sweeper.Stop()
	g.mu.Lock()
	g.journal.Stop()
	g.mu.Unlock()
	g.working.Wait()
	g.sweeper.Wait()
	g.journal.Wait()
}

// UntilStop returns a context that also ends when the gateway begins to stop.
func (g *Gateway) UntilStop(ctx context.Context) (context.Context, context.CancelFunc) {
	return g.journal.UntilStop(ctx, 0)
}

// Ready says why the gateway cannot take writes, if it cannot.
func (g *Gateway) Ready(ctx context.Context) error {
	if g.journal.Stopped() {
		return errStopping()
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	return g.journal.Ready(ctx)
}

func errStopping() error { return problem.New(problem.Unavailable, "the gateway is shutting down") }

// Problem is what a caller is told of an error from the gateway.
func Problem(err error) *problem.Problem {
	if _, ok := errors.AsType[*problem.Problem](err); !ok && errors.Is(err, context.Canceled) {
		return problem.New(problem.Unavailable, "the request was cancelled")
	}
	return journal.Problem(err)
}

// admit lets in a request that may reach a provider, or wait for one. It must call leave.
func (g *Gateway) admit(c Call) (leave func(), err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.journal.Stopped() {
		return nil, errStopping()
	}
	give, err := g.takeRequest(c)
	if err != nil {
		return nil, err
	}
	g.working.Add(1)
	return func() {
		give()
		g.working.Done()
	}, nil
}

// ownerTimeout bounds the planning of a stack or an instance, which may read thousands of objects.
const ownerTimeout = 15 * time.Minute

// readTimeout bounds what a request does about one object before it changes anything. There is no
// operation to point to until then, so it cannot end in a 202.
func (c Call) readTimeout() time.Duration { return max(c.Config.Wait, 55*time.Second) }

// reading runs work that changes nothing. A timeout, a shutdown or a panic ends it, and nothing else.
func (g *Gateway) reading(ctx context.Context, timeout time.Duration, work func(context.Context) error) error {
	ctx, release := g.journal.UntilStop(ctx, 0)
	defer release()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return problem.Ended(ctx, problem.Catch(func() error { return work(ctx) }))
}

// observe admits a request that reads from a provider, and runs it.
func (g *Gateway) observe(ctx context.Context, c Call, timeout time.Duration, work func(context.Context) error) error {
	leave, err := g.admit(c)
	if err != nil {
		return err
	}
	defer leave()
	return g.reading(ctx, timeout, work)
}
