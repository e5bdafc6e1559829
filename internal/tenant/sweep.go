package tenant

import (
	"fmt"
	"os"
	"time"

	"github.com/tofugate/tofugate/internal/catalog"
)

func (p *Pool) sweepUntilClosed() {
	for tick := time.Tick(p.timing.sweep); ; {
		select {
		case <-p.ctx.Done():
			return
		case <-tick:
		}
		for _, proc := range p.sweepIdle() {
			p.checkMemory(proc)
		}
	}
}

// sweepIdle ends what has been unused for too long, and returns the current processes that remain.
// Age is left to the next Borrow, since only a lookup can tell whether a successor is to be had.
func (p *Pool) sweepIdle() (remaining []*process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	inForce := map[string]*catalog.Provider{}
	for _, t := range p.tenants {
		if !p.outdated(t) {
			inForce[t.key.Provider.Name] = t.key.Provider
		}
		switch proc := t.serving(); {
		case proc == nil:
			p.tidy(t)
		case proc.loans > 0 || t.handover != nil:
			remaining = append(remaining, proc)
		case p.outdated(t):
			proc.retire(reloaded)
		case time.Since(proc.returnedAt) >= t.key.Provider.Pool.Idle:
			proc.retire(idle)
		default:
			remaining = append(remaining, proc)
		}
	}
	for _, provider := range inForce {
		p.shrink(provider)
	}
	return remaining
}

// checkMemory retires a process that has outgrown max_memory, or is on its way there. One that is in use
// is only marked, so that it can serve until its successor's secret is known.
func (p *Pool) checkMemory(proc *process) {
	limit := proc.tenant.key.Provider.Pool.MaxMemory
	overLimit, leaks := limit > 0 && residentBytes(proc.provider.PID()) > limit, proc.provider.Leaking()
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case overLimit:
		proc.outgrown = tooBig
	case leaks && len(proc.tenant.processes) == 1: // beside one that still drains, a successor might find no place
		proc.outgrown = leaking
	default:
		return
	}
	if proc.loans == 0 && proc.tenant.handover == nil {
		proc.retire(proc.outgrown)
	}
}

// residentBytes is 0 if the process has exited, and on systems other than Linux.
func residentBytes(pid int) int64 {
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if err != nil {
		return 0
	}
	var size, resident int64
	if _, err := fmt.Sscan(string(statm), &size, &resident); err != nil {
		return 0
	}
	return resident * int64(os.Getpagesize())
}
