package tenant

import (
	"cmp"
	"slices"
	"time"
)

// Running describes a provider's process.
type Running struct {
	ID        string
	Key       Key // its namespace is empty if all share the process
	PID       int
	StartedAt time.Time
	Calls     int  // requests that are using it
	Draining  bool // it takes no new calls
	Memory    int64
}

// Processes lists those that have started, in order of their ids, which is that of their ages.
func (p *Pool) Processes() []Running {
	var all []Running
	p.mu.Lock()
	for proc := range p.running {
		all = append(all, Running{
			ID: proc.id, Key: proc.tenant.key, PID: proc.provider.PID(), StartedAt: proc.startedAt,
			Calls: proc.loans, Draining: proc.retired != "",
		})
	}
	p.mu.Unlock()
	for i := range all {
		all[i].Memory = residentBytes(all[i].PID)
	}
	slices.SortFunc(all, func(a, b Running) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// Retire keeps new calls from a process, which ends when its own have. Its successor has the secret
// fetched anew. Retire reports whether there is such a process.
func (p *Pool) Retire(id string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for proc := range p.running {
		if proc.id == id {
			proc.retire(requested)
			return true
		}
	}
	return false
}
