package tenant

import (
	"testing"
	"time"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/testenv"
)

func youngForAnHour(t *timing) { t.young, t.brake = time.Hour, time.Millisecond }

// age makes the secret in hand older, and returns it.
func (f *fixture) age(namespace string, by time.Duration) *secret {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.tenants[f.key(namespace).address()].secret
	s.fetched = s.fetched.Add(-by)
	return s
}

func TestYoungLeaseOutlivesARefusal(t *testing.T) {
	t.Parallel()
	l := newLeasesFor(t, fromVaultAt("database/creds/${ns}", "username")+"pool: {max_age: 1d}", "1h", surroundings{timing: youngForAnHour})
	loan := l.borrow("a")
	user := labelOf(t, loan)
	if p := loan.Refused(badKeys); !p.Retryable || p.Code != problem.UpstreamAuth {
		t.Errorf("the caller is told %+v", p)
	}
	loan.Release()
	kill(t, loan.Process())

	// The caller comes back only when the lease is no longer young. A new one would fail as this did.
	l.age("a", 2*time.Hour)
	loan = l.borrow("a")
	if got := labelOf(t, loan); got != user || !l.valid(user) {
		t.Errorf("the next call ran as %s, and not as %s", got, user)
	}
	if p := loan.Refused(badKeys); p.Retryable {
		t.Errorf("the caller is told %+v", p)
	}
	loan.Release()
	if _, got := l.call("a"); got == user {
		t.Error("a lease that has had its time is still in use")
	}
	eventually(t, "it is revoked", func() bool { return !l.valid(user) })
}

func TestYoungLeaseOutlivesFailedStarts(t *testing.T) {
	t.Parallel()
	l := newLeasesFor(t, `
credentials: {vault: {path: "database/creds/${ns}"}}
config: {proxy: [{url: "${secret.username}"}]}
pool: {max_age: 1d}
resources: {tls_private_key: {}}`, "1h", surroundings{binary: testenv.Provider(t, "tls"), timing: youngForAnHour})
	failUntil := func(ns string, starts int) {
		eventually(t, "another process has failed", func() bool {
			l.wantProblem(t.Context(), ns, problem.ProviderError)
			return l.starts() >= starts
		})
	}
	failUntil("a", 1)
	first := l.age("a", 0)
	failUntil("a", 3)
	if l.age("a", 2*time.Hour) != first || l.count("a") != 1 {
		t.Errorf("the first lease was not kept; there are %d", l.count("a"))
	}
	failUntil("a", 4)
	eventually(t, "the lease that has had its time is revoked", func() bool { return l.count("a") == 0 })

	failUntil("a", 5)
	l.mu.Lock()
	l.tenants[l.key("a").address()].used = time.Time{}
	l.mu.Unlock()
	eventually(t, "the lease that nobody came back for is revoked", func() bool { return l.count("a") == 0 })

	failUntil("b", 6)
	l.Close()
	if n := l.count("b"); n != 0 {
		t.Errorf("Close left %d leases", n)
	}
}
