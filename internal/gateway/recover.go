package gateway

import (
	"context"
	"sync"
	"time"

	"go.opentelemetry.io/otel/codes"

	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/sweep"
)

const (
	firstRecoveryWait = 3 * time.Second
	tidyInterval      = 10 * time.Minute
)

// startChores starts recovery, tidying, the feed and the sweeps. It waits a little for the first recovery, so that a
// restarted gateway does not answer `busy` for what it can settle at once.
func (g *Gateway) startChores(ctx context.Context) {
	ctx, release := g.journal.UntilStop(context.WithoutCancel(ctx), 0)
	g.watchUnknowns()
	g.watchConfig()
	recovered := make(chan struct{})
	g.working.Go(func() {
		defer release()
		g.journal.Unspool(ctx) // what the spool knows beats what recovery can find out
		first := g.recoverAll(ctx)
		go func() { first.Wait(); close(recovered) }()
		every(ctx, min(g.Snapshot().Config.Store.Lease/4, time.Second), func() { g.recoverAll(ctx) })
	})
	g.working.Go(func() {
		g.tidy(ctx)
		every(ctx, tidyInterval, func() { g.tidy(ctx) })
	})
	g.working.Go(func() { g.feed.Run(ctx) })
	g.Repeat(func(s *Snapshot) []sweep.Sweep { return append(g.driftSweeps(s), g.expirySweep()) })
	select {
	case <-recovered:
	case <-time.After(firstRecoveryWait):
	}
}

func every(ctx context.Context, interval time.Duration, chore func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			chore()
		}
	}
}

// recoverAll starts to settle each operation that nobody attends to. One that cannot be settled now is
// found again by a later call.
func (g *Gateway) recoverAll(ctx context.Context) *sync.WaitGroup {
	looking, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	operations, err := g.journal.TakeOver(looking)
	if err != nil && ctx.Err() == nil {
		g.log.DebugContext(ctx, "cannot look for interrupted operations", "error", err) // the lease has said so
	}
	settling := new(sync.WaitGroup)
	for _, op := range operations {
		if record.KindOf(op.Target.Type) == record.Many {
			g.working.Go(func() { g.carryOn(ctx, op) })
			continue
		}
		settling.Add(1)
		g.working.Go(func() {
			defer settling.Done()
			ctx, span := traceRecovery(context.WithoutCancel(ctx), op)
			defer span.End()
			settle := g.stacks(g.Snapshot()).Recover
			if op.OnObject() {
				settle = g.engine.Settle
			}
			if err := g.guard(ctx, op, func() error { return settle(ctx, op) }); err != nil {
				span.SetStatus(codes.Error, "")
				g.log.ErrorContext(ctx, "cannot settle an interrupted operation yet", "operation", op.ID, "error", err)
			}
		})
	}
	return settling
}

// tidy expires old operations and events. It also marks members again and again, since replicas of the first
// release may still be writing them.
func (g *Gateway) tidy(ctx context.Context) {
	if err := g.journal.MarkData(ctx); err != nil && ctx.Err() == nil {
		g.log.WarnContext(ctx, "cannot tell older stacks' data sources from their objects, so quotas may count both", "error", err)
	}
	if err := g.lapseAll(ctx); err != nil && ctx.Err() == nil {
		g.log.WarnContext(ctx, "cannot end the writes that have awaited approval for too long", "error", err)
	}
	before := time.Now().Add(-g.Snapshot().Config.Store.Retention)
	if err := g.journal.Expire(ctx, before); err != nil && ctx.Err() == nil {
		g.log.WarnContext(ctx, "cannot expire old operations", "error", err)
	}
}
