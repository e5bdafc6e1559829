package vault

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

// The tests against a real Vault cannot tell when a signal comes, since that depends on the machine.
func TestATermEndsWithAThirdLeft(t *testing.T) {
	const ttl, maxTTL = 30 * time.Second, 100 * time.Second
	for name, tt := range map[string]struct {
		renew   func(ctx context.Context, age time.Duration) (time.Duration, error)
		expires time.Duration
	}{
		"at the max TTL": {
			func(_ context.Context, age time.Duration) (time.Duration, error) { return min(ttl, maxTTL-age), nil },
			maxTTL,
		},
		"while renewals fail": {
			func(context.Context, time.Duration) (time.Duration, error) { return 0, errors.New("down") },
			ttl,
		},
		"while a renewal hangs": {
			func(ctx context.Context, _ time.Duration) (time.Duration, error) { <-ctx.Done(); return 0, ctx.Err() },
			ttl,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start, term := time.Now(), newTerm()
				term.grant(start, ttl)
				go term.keep(t.Context(), func(ctx context.Context) (time.Duration, error) { return tt.renew(ctx, time.Since(start)) })

				<-term.ending.Done()
				if age, want := time.Since(start), tt.expires-ttl/3; age != want || term.expired() {
					t.Errorf("the signal came after %s, want %s; expired: %t", age, want, term.expired())
				}
				time.Sleep(ttl / 3)
				if !term.expired() {
					t.Errorf("the term outlasts %s", tt.expires)
				}
			})
		})
	}
}
