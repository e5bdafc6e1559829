package tenant

import (
	"context"
	"slices"
	"time"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
)

// A provider has max_processes places, and as many again in reserve. The reserve is for processes that
// are draining, and for those that have been busy for so long that nobody should wait for them.

// claimant is a process that waits for a place.
type claimant struct {
	*process
	since   time.Time
	nudgeAt time.Time // when it may next have a busy process retired
}

// takePlace counts proc against max_processes. Those that must wait are served in order of arrival.
func (p *Pool) takePlace(ctx context.Context, proc *process) error {
	c := &claimant{process: proc, since: time.Now()}
	p.mu.Lock()
	p.line = append(p.line, c)
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.leaveLine(c)
	}()
	timeout := time.After(p.timing.start)
	for {
		victim, vacancy := p.tryPlace(c)
		if victim != nil {
			<-victim.gone
		}
		if vacancy == nil {
			return nil
		}
		select {
		case <-vacancy:
		case <-time.After(p.timing.room / 8): // time alone can free a place
		case <-ctx.Done():
			return closed()
		case <-timeout:
			return crowded(proc.tenant.key)
		}
	}
}

func crowded(key Key) *problem.Problem {
	return problem.New(problem.Throttled, "every process of provider %s is busy", key.Provider.Name)
}

// leaveLine may be called again. The pool's lock is held.
func (p *Pool) leaveLine(c *claimant) {
	if i := slices.Index(p.line, c); i >= 0 {
		p.line = slices.Delete(p.line, i, i+1)
		p.announceVacancy()
	}
}

// tryPlace gives a claimant a place, and returns the process that it evicted, if any. If there is no
// place, it returns a signal to try again.
func (p *Pool) tryPlace(c *claimant) (victim *process, vacancy <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	own, provider := c.tenant, c.tenant.key.Provider
	first := slices.IndexFunc(p.line, func(other *claimant) bool { return other.tenant.key.Provider.Name == provider.Name })
	n := p.census(provider, own)
	limit, overdue := provider.Pool.MaxProcesses, time.Since(c.since) >= p.timing.room
	inReserve := n.all < 2*limit
	switch {
	case inReserve && len(own.processes) == 1: // it shares the place of the one that is draining
	case p.line[first] != c:
		return nil, p.nextVacancy()
	case inReserve && n.placed < limit:
	case n.idlest != nil:
		victim = n.idlest
		victim.retire(evicted)
		victim.yieldPlace()
	case inReserve && overdue:
	default:
		if overdue && n.busiest != nil && time.Now().After(c.nudgeAt) {
			n.busiest.retire(evicted) // a flood never leaves its process idle
			c.nudgeAt = time.Now().Add(p.timing.room)
		}
		return nil, p.nextVacancy()
	}
	p.leaveLine(c)
	own.processes = append(own.processes, c.process)
	c.secret.holders++
	c.busySince = time.Now()
	return victim, nil
}

// census describes a provider's processes.
type census struct {
	all, placed int      // placed leaves out those in reserve
	idlest      *process // the first to evict, or nil
	busiest     *process // the one that has been busy the longest, of those whose calls do end; or nil
}

// census counts every config's processes of a provider. It offers none of one tenant's, which may be
// nil, for eviction. The pool's lock is held.
func (p *Pool) census(provider *catalog.Provider, spared *tenant) (n census) {
	for _, t := range p.tenants {
		if t.key.Provider.Name != provider.Name {
			continue
		}
		n.all += len(t.processes)
		if slices.ContainsFunc(t.processes, p.holdsPlace) {
			n.placed++
		}
		proc := t.current
		switch {
		case t == spared || t.handover != nil || len(t.processes) == 0:
		case len(t.processes) == 1 && t.processes[0].loans == 0:
			if proc = t.processes[0]; n.idlest == nil || proc.goesBefore(n.idlest) {
				n.idlest = proc
			}
		case proc != nil && time.Since(proc.returnedAt) < p.timing.room:
			if n.busiest == nil || proc.busySince.Before(n.busiest.busySince) {
				n.busiest = proc
			}
		}
	}
	return n
}

func (p *Pool) holdsPlace(proc *process) bool {
	return proc.loans == 0 || time.Since(proc.busySince) < p.timing.room
}

// goesBefore orders idle processes for eviction: first those that are ending anyway.
func (proc *process) goesBefore(other *process) bool {
	if ending := proc.retired != ""; ending != (other.retired != "") {
		return ending
	}
	return proc.returnedAt.Before(other.returnedAt)
}

// shrink gives the reserve back: it evicts idle processes while a provider has more than its places.
// The pool's lock is held.
func (p *Pool) shrink(provider *catalog.Provider) {
	for {
		n := p.census(provider, nil)
		if n.placed <= provider.Pool.MaxProcesses || n.idlest == nil || time.Since(n.idlest.returnedAt) < p.timing.room {
			return
		}
		n.idlest.retire(evicted)
		n.idlest.yieldPlace()
	}
}

// nextVacancy returns a signal that a place may have come free. The pool's lock is held.
func (p *Pool) nextVacancy() <-chan struct{} {
	if p.vacancy == nil {
		p.vacancy = make(chan struct{})
	}
	return p.vacancy
}

// announceVacancy wakes whoever waits for a place. The pool's lock is held.
func (p *Pool) announceVacancy() {
	if p.vacancy != nil {
		close(p.vacancy)
		p.vacancy = nil
	}
}
