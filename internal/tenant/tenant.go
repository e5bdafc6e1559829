package tenant

import (
	"context"
	"time"

	"github.com/tofugate/tofugate/internal/problem"
)

// reason says why a process is retired, and so why its successor starts. It is a metric label.
type reason string

const (
	first     reason = "first" // there was no process before
	dead      reason = "dead"
	idle      reason = "idle"
	evicted   reason = "evicted"
	tooOld    reason = "max_age"
	tooBig    reason = "max_memory"
	leaking   reason = "leaking"
	expiring  reason = "credentials_expiring"
	refused   reason = "credentials_refused"
	deleted   reason = "credentials_deleted"
	stuck     reason = "stuck"
	requested reason = "requested"
	reloaded  reason = "config_changed"
	failed    reason = "start_failed"
)

// tenant is the line of processes that serve one key, one after another.
type tenant struct {
	key       Key
	processes []*process // that hold a place: starting, current or draining
	current   *process   // takes new calls; its secret is the one in hand
	handover  *handover  // under way, or nil
	lastEnd   reason
	used      time.Time

	secret     *secret   // in hand; it outlives its process, for when the source is down
	changes    int       // lookups in a row that each brought other fields
	nextLookup time.Time // zero unless the last lookup failed

	brake   brake
	failure *problem.Problem // of the last start, if that failed
}

// serving returns the current process if it can take a call, and retires it if it cannot.
func (t *tenant) serving() *process {
	switch proc := t.current; {
	case proc == nil:
	case isClosed(proc.provider.Done()):
		proc.retire(dead)
	case proc.secret.expired():
		proc.retire(expiring)
	}
	return t.current
}

// due says why the current process should be replaced now. It is empty if there is no reason.
func (t *tenant) due(now time.Time) reason {
	switch proc := t.current; {
	case proc.outgrown != "":
		return proc.outgrown
	case now.Before(t.nextLookup):
		return "" // every other reason needs the source
	case t.secret.ending():
		return expiring
	case now.Sub(t.secret.fetched) >= t.key.Provider.Pool.MaxAge:
		return tooOld
	case proc.refused && (!t.mints() || !t.brake.on(now)):
		return refused
	}
	return ""
}

// mints reports whether each lookup makes new credentials. Then a change is no sign that somebody
// has repaired them, and the lookup itself is what the brake must slow.
func (t *tenant) mints() bool {
	const tooManyForRotation = 3
	return t.secret != nil && (t.secret.issued() || t.secret.location.kind == fromCommand && t.changes >= tooManyForRotation)
}

// brake spaces out the processes started with credentials that do not work.
type brake struct {
	pause time.Duration
	until time.Time
}

func (b *brake) on(now time.Time) bool { return now.Before(b.until) }

// press pauses twice as long as last time, up to a limit. After a quiet spell it starts over.
func (b *brake) press(now time.Time, shortest time.Duration) {
	longest := 8 * shortest
	if now.Sub(b.until) > longest {
		b.pause = 0
	}
	b.pause = min(max(2*b.pause, shortest), longest)
	b.until = now.Add(b.pause)
}

// keepSecret puts s, or nothing, in the tenant's hand. The pool's lock is held.
func (p *Pool) keepSecret(t *tenant, s *secret) {
	if s != nil {
		s.holders++
	}
	if t.secret != nil {
		p.letGo(t.secret)
	}
	t.secret = s
}

// letGo ends one hold on a secret, and its lease with the last. The pool's lock is held.
func (p *Pool) letGo(s *secret) {
	if s.holders--; s.holders == 0 && s.lease != nil {
		p.workers.Go(func() { s.lease.Release(context.Background()) })
	}
}

// tidy forgets a tenant that has nothing left worth keeping, and reports whether it did. The pool's
// lock is held.
func (p *Pool) tidy(t *tenant) bool {
	if t.handover != nil || len(t.processes) > 0 {
		return false
	}
	if t.secret != nil && p.ctx.Err() == nil && !p.outdated(t) && time.Since(t.used) < t.key.Provider.Pool.Idle {
		return false
	}
	p.keepSecret(t, nil)
	if p.tenants[t.key.address()] == t {
		delete(p.tenants, t.key.address())
	}
	return true
}

// cleanUp runs after a process or a handover has ended. The pool's lock is held.
func (p *Pool) cleanUp(t *tenant) {
	s := t.secret
	if p.tidy(t) || t.handover != nil || s == nil || s.lease == nil || s.holders > 1 || t.awaitsTrial() {
		return
	}
	// No process uses the lease. It stays in hand all the same: if Vault is down it cannot be
	// revoked, and is then the only secret that another process could start with.
	p.workers.Go(func() {
		if err := s.lease.Revoke(context.Background()); err != nil {
			p.opts.logFor(t.key).Warn("the lease of an ended process is kept for now", "error", err)
		}
	})
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
