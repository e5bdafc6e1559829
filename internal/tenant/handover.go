package tenant

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/rules"
)

// handover gives a tenant its next process: it looks the secret up, finds a place and starts the
// provider. It runs once for all who wait, and goes on when they leave.
type handover struct {
	tenant  *tenant
	errors  []rules.ErrorRule // of the config that asked, which may be newer than the tenant's
	why     reason
	waiters int

	slow chan struct{} // closed if the lookup takes so long that the old process should serve
	done chan struct{}
	proc *process // on loan to each waiter already, so that it cannot be evicted before they wake
	err  error
}

// beginHandover runs with the pool's lock held.
func (p *Pool) beginHandover(ctx context.Context, t *tenant, provider *catalog.Provider, why reason) {
	h := &handover{tenant: t, errors: provider.Errors, why: why, slow: make(chan struct{}), done: make(chan struct{})}
	t.handover = h
	p.workers.Go(func() {
		ctx, cancel := context.WithCancel(context.WithoutCancel(ctx)) // keeps the first caller's trace
		defer cancel()
		defer context.AfterFunc(p.ctx, cancel)()

		proc, err := p.handOver(ctx, h)

		p.mu.Lock()
		defer p.mu.Unlock()
		h.proc, h.err, t.handover = proc, err, nil
		if proc != nil {
			proc.loans += h.waiters
			p.takeBack(proc)
		}
		p.cleanUp(t)
		p.announceVacancy()
		close(h.done)
	})
}

// handOver returns a process that is on loan to the handover.
func (p *Pool) handOver(ctx context.Context, h *handover) (*process, error) {
	t := h.tenant
	fresh, err := p.lookUp(ctx, h)
	p.mu.Lock()
	kept, err := p.weigh(h, fresh, err)
	secret := t.secret
	p.mu.Unlock()
	if kept != nil || err != nil {
		return kept, err
	}

	proc, failure := prepare(t, secret)
	if failure == nil {
		if err := p.takePlace(ctx, proc); err != nil {
			return nil, err
		}
		failure = p.start(ctx, proc, h)
	}
	if failure != nil {
		p.opts.logFor(t.key).WarnContext(ctx, "a provider process could not be made ready", "error", failure)
	}
	return p.conclude(t, proc, failure)
}

// conclude makes a new process current, or records why there is none.
func (p *Pool) conclude(t *tenant, proc *process, failure *problem.Problem) (*process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if failure != nil && proc != nil && p.refuse(t, proc.secret) && failure.Code == problem.UpstreamAuth {
		failure = excuse(failure)
	}
	if t.failure = failure; failure == nil {
		if proc.retired == "" { // it may have died already
			t.current = proc
		}
		return proc, nil
	}
	t.brake.press(time.Now(), p.timing.brake)
	if proc != nil {
		t.lastEnd = failed
		proc.retire(failed)
		p.takeBack(proc)
	}
	return nil, failure
}

// lookUp fetches the tenant's secret. It returns neither a secret nor an error if the secret in hand
// is to be tried again, or if that will do and the source has only just failed.
func (p *Pool) lookUp(ctx context.Context, h *handover) (*secret, error) {
	t, wait := h.tenant, p.timing.lookup
	p.mu.Lock()
	skip := t.awaitsTrial() || time.Now().Before(t.nextLookup) && t.secret.usable()
	if !t.nextLookup.IsZero() {
		wait = 0
	}
	if t.current != nil {
		t.current.refused = false // a refusal from now on asks for another lookup
	}
	p.mu.Unlock()
	if skip {
		return nil, nil
	}
	defer time.AfterFunc(wait, func() { close(h.slow) }).Stop()
	return p.sources.fetch(ctx, t.key)
}

// weigh acts on the outcome of a lookup. It returns the current process, on loan, if that stays. If
// it returns nothing, a process is to be started with the secret in hand. The pool's lock is held.
func (p *Pool) weigh(h *handover, fresh *secret, err error) (*process, error) {
	t, now := h.tenant, time.Now()
	old := t.serving()
	changed := false
	switch {
	case errors.Is(err, ErrNoNamespace):
		if old != nil {
			old.retire(deleted)
		}
		p.keepSecret(t, nil)
		return nil, err

	case err != nil:
		t.nextLookup = now.Add(p.timing.retry)
		if !t.secret.usable() {
			return nil, err
		}
		if old != nil && old.outgrown == "" {
			old.refused = old.refused || h.why == refused // still to be acted on
			old.lend()
			return old, nil
		}

	case fresh != nil:
		fresh.holders++
		defer p.letGo(fresh)
		changed = t.compare(fresh)
		if old != nil && h.why == refused {
			// The same secret can help a process whose own session ran out, but not over and over.
			if !changed && t.brake.on(now) {
				old.lend()
				return old, nil
			}
			t.brake.press(now, p.timing.brake)
		}
		p.keepSecret(t, fresh)
	}

	if t.failure != nil && !changed && t.brake.on(now) {
		return nil, t.failure
	}
	if old != nil {
		old.retire(h.why)
	}
	return nil, nil
}

// compare notes a successful lookup, and reports whether it differs from the secret in hand.
func (t *tenant) compare(fresh *secret) (changed bool) {
	t.nextLookup = time.Time{}
	if t.secret == nil || doc.Equal(fresh.fields, t.secret.fields) {
		t.changes = 0
		return false
	}
	t.changes++
	return true
}

// await waits for a handover that the caller has joined, and returns a process on loan.
func (p *Pool) await(ctx context.Context, h *handover) (*process, error) {
	for slow := h.slow; ; slow = nil {
		select {
		case <-h.done:
			return h.proc, h.err
		case <-slow:
			if proc := p.fallBack(h); proc != nil {
				return proc, nil
			}
		case <-ctx.Done():
			if p.leave(h) {
				return nil, crowded(h.tenant.key).Because(ctx.Err())
			}
			return nil, problem.New(problem.Unavailable, "provider %s is not ready yet", h.tenant.key.Provider.Name).Because(ctx.Err())
		}
	}
}

// fallBack leaves a slow handover for the old process, if that can still serve.
func (p *Pool) fallBack(h *handover) *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	proc := h.tenant.serving()
	if proc == nil || isClosed(h.done) {
		return nil
	}
	h.waiters--
	proc.lend()
	return proc
}

// leave reports whether the handover is still waiting for a place.
func (p *Pool) leave(h *handover) (inLine bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	h.waiters--
	if h.proc != nil {
		p.takeBack(h.proc)
	}
	return slices.ContainsFunc(p.line, func(c *claimant) bool { return c.tenant == h.tenant })
}
