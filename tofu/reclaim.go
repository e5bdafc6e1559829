package tofu

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tofugate/tofugate/tofu/internal/executable"
)

const (
	// reclaimEvery is counted in calls, of which each leaves about 30 KB behind.
	reclaimEvery = 1000
	// reclaimPatience is how long new calls wait for those in flight to end.
	reclaimPatience = 50 * time.Millisecond
	// reclaimTries is how often that may fail in a row before the provider counts as leaking.
	reclaimTries = 3
)

// onlyFramework reports whether a stop is harmless to the provider while it is
// idle. With the framework it only cancels the contexts of calls. SDKv2 also
// cancels one that providers keep for their clients, which then fail for good.
func onlyFramework(build executable.Build) bool {
	uses := func(module string) bool {
		return slices.ContainsFunc(build.Modules, func(path string) bool {
			return path == module || strings.HasPrefix(path, module+"/")
		})
	}
	const prefix = "github.com/hashicorp/terraform-plugin-"
	return uses(prefix+"framework") && !uses(prefix+"sdk") && !uses(prefix+"mux")
}

// reclaimer frees the context that terraform-plugin-framework keeps for every
// call. Only StopProvider does that, and it aborts the calls in flight. So the
// reclaimer lets it run only while there are none.
type reclaimer struct {
	stop func() // Nil unless the provider is known to survive it.

	mu       sync.Mutex
	inFlight int
	past     int           // Calls since the last stop.
	resume   chan struct{} // Not nil while new calls are held back.
	drained  chan struct{} // Not nil while a stop waits for the calls in flight.
}

// Leaking reports whether the provider has been too busy to be freed of what terraform-plugin-framework
// keeps for each call, which is about 100 MB by then. It grows for as long as some call is always in
// flight, so its caller should send new calls to another process.
func (p *Provider) Leaking() bool { return p.reclaimer.leaking() }

func (r *reclaimer) leaking() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stop != nil && r.resume == nil && r.past >= reclaimTries*reclaimEvery
}

// enter admits a call, which must leave.
func (r *reclaimer) enter(ctx context.Context) error {
	r.mu.Lock()
	for r.resume != nil {
		resume := r.resume
		r.mu.Unlock()
		select {
		case <-resume:
		case <-ctx.Done():
			return ctx.Err()
		}
		r.mu.Lock()
	}
	r.inFlight++
	r.mu.Unlock()
	return nil
}

// leave begins a stop if one is due. Where slow calls keep the process busy, it
// holds others back only once for each reclaimEvery.
func (r *reclaimer) leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inFlight--
	r.past++
	if r.stop != nil && r.resume == nil && r.past >= reclaimEvery && (r.inFlight == 0 || r.past%reclaimEvery == 0) {
		r.resume, r.drained = make(chan struct{}), make(chan struct{})
		go r.reclaim(r.drained)
	}
	if r.drained != nil && r.inFlight == 0 {
		close(r.drained)
		r.drained = nil
	}
}

func (r *reclaimer) reclaim(drained <-chan struct{}) {
	stopped := false
	select {
	case <-drained:
		r.stop()
		stopped = true
	case <-time.After(reclaimPatience):
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if stopped {
		r.past = 0
	}
	close(r.resume)
	r.resume, r.drained = nil, nil
}
