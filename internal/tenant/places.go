package tenant

import (
	"context"
	"time"

	"github.com/tofugate/tofugate/internal/problem"
)

// places is how much of max_processes a tenant with n processes takes. One draining process shares
// its successor's place. Otherwise a full pool could retire a busy process only by failing calls.
func places(n int) int {
	if n > 1 {
		return n - 1
	}
	return n
}

// takePlace counts proc against max_processes. In a full pool the longest-idle process makes room,
// or else proc waits briefly for one to fall idle.
func (p *Pool) takePlace(ctx context.Context, proc *process) error {
	provider := proc.tenant.key.Provider
	timeout := time.After(p.timing.room)
	for {
		victim, vacancy := p.tryPlace(proc)
		if victim != nil {
			<-victim.gone
		}
		if vacancy == nil {
			return nil
		}
		select {
		case <-vacancy:
		case <-ctx.Done():
			return closed()
		case <-timeout:
			return problem.New(problem.Throttled, "every process of provider %s is busy", provider.Name)
		}
	}
}

// tryPlace gives proc a place, and returns the process that it evicted, if any. If there is no
// place, it returns a signal to try again.
func (p *Pool) tryPlace(proc *process) (victim *process, vacancy <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	own := proc.tenant
	taken := places(len(own.processes) + 1)
	for _, t := range p.tenants {
		if t == own || t.key.Provider.Name != own.key.Provider.Name {
			continue
		}
		n := len(t.processes)
		taken += places(n)
		if t.handover != nil || places(n-1) == places(n) {
			continue
		}
		for _, other := range t.processes {
			if other.loans == 0 && (victim == nil || other.goesBefore(victim)) {
				victim = other
			}
		}
	}
	switch {
	case taken <= own.key.Provider.Pool.MaxProcesses:
		victim = nil
	case victim != nil:
		victim.retire(evicted)
		victim.yieldPlace()
	default:
		if p.vacancy == nil {
			p.vacancy = make(chan struct{})
		}
		return nil, p.vacancy
	}
	own.processes = append(own.processes, proc)
	proc.secret.holders++
	return victim, nil
}

// goesBefore orders idle processes for eviction: first those that are ending anyway.
func (proc *process) goesBefore(other *process) bool {
	if ending := proc.retired != ""; ending != (other.retired != "") {
		return ending
	}
	return proc.idleSince.Before(other.idleSince)
}

// announceVacancy wakes whoever waits for a place. The pool's lock is held.
func (p *Pool) announceVacancy() {
	if p.vacancy != nil {
		close(p.vacancy)
		p.vacancy = nil
	}
}
