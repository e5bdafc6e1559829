// Package tenant turns a provider, a namespace and a region into a running, configured process. It
// owns the credential sources and the pool. It knows no caller, record or resource type, so a
// request must be authorized before it gets here.
package tenant

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/vault"
)

// ErrNoNamespace is the cause of the NotFound problem for a namespace that has no secret.
var ErrNoNamespace = errors.New("the namespace has no secret")

// Key says on whose behalf a provider is called.
type Key struct {
	Provider  *catalog.Provider
	Namespace string
	Region    string
}

// address is a Key by what it is, so that it outlasts the config that the Key came from.
type address struct{ provider, namespace, region string }

func (k Key) address() address { return address{k.Provider.Identity, k.Namespace, k.Region} }

// Options are a pool's surroundings.
type Options struct {
	Vault *vault.Client // nil if no provider's credentials come from Vault
	Dir   string        // where providers and commands run, and where relative paths start
	Home  string        // an empty directory, so that they find no credentials of the gateway's user
	Log   *slog.Logger
}

// Pool lends provider processes. It is safe for concurrent use.
//
// Each error is a [problem.Problem] of the caller's own, whose detail shows no secret and nothing
// of where secrets are kept.
type Pool struct {
	opts    Options
	timing  timing
	sources *sources
	meters  *meters
	slots   slots

	ctx     context.Context // ends at Close
	cancel  context.CancelFunc
	workers sync.WaitGroup

	// mu guards these, and every tenant, process, secret and handover. It is never held during I/O.
	mu      sync.Mutex
	tenants map[address]*tenant
	running map[*process]bool
	served  map[string]bool // the identities of the providers in force; nil until the first reload
	line    []*claimant     // in order of arrival
	vacancy chan struct{}   // closed when a process falls idle or ends; nil while nobody waits for that
}

// timing holds the pool's own time limits and pauses.
type timing struct {
	sweep   time.Duration // between looks at idle time and memory
	room    time.Duration // waited for a place, or spent busy in one, before the reserve is used
	start   time.Duration // allowed for finding a place, and again for starting and configuring a process
	stop    time.Duration // allowed for stuck calls to return, once their process is asked to stop
	command time.Duration // allowed for a credential command
	lookup  time.Duration // waited for a lookup, if the old process can serve instead
	retry   time.Duration // after a failed lookup, while the secret in hand serves
	brake   time.Duration // the first pause between processes whose credentials do not work
	young   time.Duration // the age up to which credentials that were just made are kept, though refused
	trial   time.Duration // waited by one request for them to work
}

var defaultTiming = timing{
	sweep:   500 * time.Millisecond,
	room:    2 * time.Second,
	start:   2 * time.Minute,
	stop:    30 * time.Second,
	command: 30 * time.Second,
	lookup:  2 * time.Second,
	retry:   time.Second,
	brake:   time.Second,
	young:   time.Minute,
	trial:   20 * time.Second,
}

// NewPool returns a pool with no processes. Each starts when it is first borrowed.
func NewPool(opts Options) *Pool { return newPool(opts, defaultTiming) }

func newPool(opts Options, timing timing) *Pool {
	p := &Pool{opts: opts, timing: timing, sources: newSources(opts, timing.command), meters: newMeters(), tenants: map[address]*tenant{}}
	p.running = map[*process]bool{}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	p.workers.Go(p.sweepUntilClosed)
	return p
}

// Borrow takes one of the key's slots, in order of arrival, and a configured process. The context
// bounds only the wait. The caller releases the loan.
func (p *Pool) Borrow(ctx context.Context, key Key) (*Loan, error) {
	free, err := p.slots.take(ctx, key)
	if err != nil {
		return nil, err
	}
	return p.lend(ctx, key, free)
}

// BorrowUrgent is Borrow without a slot. Recovery uses it, since stuck calls may hold every slot.
func (p *Pool) BorrowUrgent(ctx context.Context, key Key) (*Loan, error) {
	return p.lend(ctx, key, func() {})
}

func (p *Pool) lend(ctx context.Context, key Key, freeSlot func()) (*Loan, error) {
	var proc *process
	err := p.RetryYoung(ctx, func() (err error) {
		var next *handover
		if proc, next, err = p.join(ctx, key); next != nil {
			proc, err = p.await(ctx, next)
		}
		return err
	})
	if err != nil {
		freeSlot()
		own := *problem.From(err) // waiters share one failure, and callers add to theirs
		return nil, &own
	}
	return &Loan{pool: p, proc: proc, freeSlot: freeSlot}, nil
}

// join returns either the key's process, on loan, or the handover to wait for.
func (p *Pool) join(ctx context.Context, key Key) (*process, *handover, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return nil, nil, closed()
	}
	key = key.ofProcess()
	t := p.tenants[key.address()]
	if t == nil {
		t = &tenant{key: key, lastEnd: first}
		p.tenants[key.address()] = t
	}
	now := time.Now()
	t.used = now
	if t.handover == nil {
		proc, why := t.serving(), t.lastEnd
		if proc != nil {
			if why = t.due(now); why == "" {
				proc.lend()
				return proc, nil, nil
			}
		} else if t.failure != nil && t.mints() && t.brake.on(now) {
			return nil, nil, t.failure
		}
		p.beginHandover(ctx, t, key.Provider, why)
	}
	t.handover.waiters++
	return nil, t.handover, nil
}

// ofProcess leaves out the namespace where all namespaces share a process.
func (k Key) ofProcess() Key {
	if !k.Provider.PerNamespace() {
		k.Namespace = ""
	}
	return k
}

// Serve says which providers are in force. The processes of any other end as soon as they are idle. Work
// that began under an earlier config can still borrow one.
func (p *Pool) Serve(providers []*catalog.Provider) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.served = map[string]bool{}
	for _, provider := range providers {
		p.served[provider.Identity] = true
	}
}

// outdated reports a tenant whose provider has other settings now, or is gone. The pool's lock is held.
func (p *Pool) outdated(t *tenant) bool { return p.served != nil && !p.served[t.key.Provider.Identity] }

// Close ends every process, whether or not it is on loan, and revokes the leases.
func (p *Pool) Close() {
	p.mu.Lock()
	p.cancel()
	for _, t := range p.tenants {
		p.tidy(t)
	}
	p.mu.Unlock()
	p.workers.Wait()
}

func closed() *problem.Problem {
	return problem.New(problem.Unavailable, "the gateway is shutting down")
}

func (o Options) logFor(key Key) *slog.Logger {
	return o.Log.With("provider", key.Provider.Name, "namespace", key.Namespace, "region", key.Region)
}
