package sweep

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/tofugate/tofugate/internal/problem"
)

const (
	storeTimeout  = 10 * time.Second
	leaseInterval = 100 * time.Millisecond // between looks at the lease, which cost no query
)

// Pass is one run of a sweep.
type Pass struct {
	Early bool // it may not have been due
	// Next is how long after this pass the next is due, if this one ends well. It starts as the Interval.
	Next time.Duration

	sweeper *Sweeper
	name    string
}

// Load is State, for the pass's sweep.
func (p *Pass) Load(ctx context.Context, into any) error { return p.sweeper.State(ctx, p.name, into) }

// Save stores a value for this pass and later ones to Load, even after the context has ended. It fails if
// another replica has taken the sweep over.
func (p *Pass) Save(ctx context.Context, value any) error {
	state, err := json.Marshal(value)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	return p.sweeper.leases.SavePass(ctx, p.name, state)
}

// Run runs one pass now, or returns ErrRunning. After a pass that fails or is cut short, the next is due
// at once, on whichever replica.
func (s *Sweeper) Run(sweep Sweep) error {
	s.mu.Lock()
	run := s.reserve(sweep.Name)
	s.mu.Unlock()
	return run(sweep)
}

// reserve keeps this replica to one pass of a sweep, since its own lease does not. The caller holds the
// lock, and then calls the result once, to run the pass or to learn why it cannot.
func (s *Sweeper) reserve(name string) (run func(Sweep) error) {
	switch {
	case s.life.Err() != nil:
		return func(Sweep) error { return errStopped }
	case s.busy[name]:
		return func(Sweep) error { return errRunningHere }
	}
	s.busy[name] = true
	s.running.Add(1)
	return func(sweep Sweep) error {
		defer s.release(name)
		return s.runPass(sweep)
	}
}

func (s *Sweeper) release(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.busy, name)
	s.running.Done()
}

func (s *Sweeper) runPass(sweep Sweep) error {
	ctx, cancel := s.whileLeased()
	defer cancel()
	if err := s.leases.BeginPass(ctx, sweep.Name, sweep.Early); err != nil {
		return problem.Ended(ctx, err)
	}
	p := &Pass{Early: sweep.Early, Next: sweep.Interval, sweeper: s, name: sweep.Name}
	err := problem.Catch(func() error { return sweep.Run(ctx, p) })
	if err != nil && !errors.Is(err, problem.ErrPanic) {
		p.Next = 0
	}
	ending, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	return errors.Join(problem.Ended(ctx, err), s.leases.EndPass(ending, sweep.Name, nil, p.Next))
}

// whileLeased returns a context that ends at Stop, or once another replica may have taken a pass over.
func (s *Sweeper) whileLeased() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(context.Background())
	first, _ := s.leases.Term()
	go func() {
		for tick := time.Tick(leaseInterval); ctx.Err() == nil; {
			if term, held := s.leases.Term(); !held || term != first {
				cancel(problem.New(problem.Unavailable, "this replica has lost touch with the store"))
			}
			select {
			case <-tick:
			case <-ctx.Done():
			case <-s.life.Done():
				cancel(errStopped)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}
