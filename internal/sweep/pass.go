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
	release, err := s.take(sweep.Name)
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := s.whileLeased()
	defer cancel()
	if err := s.leases.BeginPass(ctx, sweep.Name, sweep.Early); err != nil {
		return problem.Ended(ctx, err)
	}
	p := &Pass{Early: sweep.Early, Next: sweep.Interval, sweeper: s, name: sweep.Name}
	err = problem.Catch(func() error { return sweep.Run(ctx, p) })
	if err != nil && !errors.Is(err, problem.ErrPanic) {
		p.Next = 0
	}
	ending, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	return errors.Join(problem.Ended(ctx, err), s.leases.EndPass(ending, sweep.Name, nil, p.Next))
}

// take keeps this replica to one pass of a sweep, since its own lease does not.
func (s *Sweeper) take(name string) (release func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.life.Err() != nil:
		return nil, errStopped
	case s.busy[name]:
		return nil, errRunningHere
	}
	s.busy[name] = true
	s.running.Add(1)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.busy, name)
		s.running.Done()
	}, nil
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
