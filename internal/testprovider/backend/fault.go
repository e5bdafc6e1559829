package backend

import (
	"cmp"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// A Fault breaks the next request that matches it. Fields left empty match
// anything. Where several faults match, the first one injected wins.
type Fault struct {
	Method     string
	Name       string // The object's.
	Token      string
	PathSuffix string // "/confirm" tells a create's second call from its first.
	Every      bool   // Break every such request until Release, and not only the next.

	// AfterCommit lets the request take effect before the fault strikes.
	AfterCommit bool
	// Stall holds the request until Release. It then meets Reset or Status if one
	// is set. Otherwise it goes on as usual, even if its client has gone.
	Stall bool
	// Reset drops the connection in place of an answer.
	Reset bool
	// Status and Body replace the answer.
	Status int
	Body   string
}

func (f Fault) matches(r Request) bool {
	return cmp.Or(f.Method, r.Method) == r.Method && cmp.Or(f.Name, r.Name) == r.Name &&
		cmp.Or(f.Token, r.Token) == r.Token && strings.HasSuffix(r.Path, f.PathSuffix)
}

// An Injection is a fault in force.
type Injection struct {
	// Arrived is closed when the fault first strikes.
	Arrived <-chan struct{}

	fault    Fault
	added    int
	backend  *Backend
	released <-chan struct{}
	arrive   func()
	release  func()
}

// Inject puts a fault in force.
func (b *Backend) Inject(f Fault) *Injection {
	in := &Injection{fault: f, backend: b}
	in.Arrived, in.arrive = signal()
	in.released, in.release = signal()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.clock++
	in.added = b.clock
	b.faults[f.Name] = append(b.faults[f.Name], in)
	return in
}

func signal() (<-chan struct{}, func()) {
	c := make(chan struct{})
	return c, sync.OnceFunc(func() { close(c) })
}

// Release ends the fault, and lets go the requests that it stalls.
func (in *Injection) Release() {
	in.backend.mu.Lock()
	defer in.backend.mu.Unlock()
	in.backend.withdraw(in)
	in.release()
}

func (b *Backend) withdraw(in *Injection) {
	name := in.fault.Name
	b.faults[name] = slices.DeleteFunc(b.faults[name], func(other *Injection) bool { return other == in })
}

// takeFault returns the fault for a request, or nil. The caller holds the lock.
func (b *Backend) takeFault(r Request) *Injection {
	candidates := slices.Concat(b.faults[""], b.faults[r.Name])
	slices.SortFunc(candidates, func(x, y *Injection) int { return cmp.Compare(x.added, y.added) })
	for _, in := range candidates {
		if in.fault.matches(r) {
			if !in.fault.Every {
				b.withdraw(in)
			}
			return in
		}
	}
	return nil
}

// strike reports whether the fault has dealt with the request.
func (in *Injection) strike(w http.ResponseWriter) bool {
	in.arrive()
	if in.fault.Stall {
		select {
		case <-in.released:
		case <-in.backend.closing:
		}
	}
	switch {
	case in.fault.Reset:
		reset(w)
	case in.fault.Status != 0:
		w.WriteHeader(in.fault.Status)
		_, _ = io.WriteString(w, in.fault.Body) // The client may have gone.
	default:
		return false
	}
	return true
}

func reset(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(err)
	}
	_ = conn.(*net.TCPConn).SetLinger(0) // So that closing sends RST, and not FIN.
	conn.Close()
}
