package store

import (
	"context"
	"testing"
	"time"

	"github.com/tofugate/tofugate/internal/testenv"
)

func (f fixture) join() *Replica {
	f.Helper()
	r, err := f.s.Join(f.Context(), quiet)
	must(f.T, err)
	f.Cleanup(func() { _ = r.Leave(context.Background()) }) // it may have left, or lost its database
	return r
}

func (f fixture) beginAs(r *Replica) *Operation {
	f.Helper()
	op := newOperation("a")
	op.Replica = r.ID
	return f.begin(op)
}

// age makes it seem that the replica has held its lease for a full term.
func (r *Replica) age() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.since = r.since.Add(-r.store.opts.Lease)
}

func TestTakingOverFencesTheReplicaThatLeft(t *testing.T) {
	withBoth(t, func(t *testing.T, opts Options) {
		f, ctx := open(t, opts), t.Context()
		old := f.join()
		op := f.beginAs(old)
		f.commit(Transition{Operation: ended(f.beginAs(old), Succeeded, "")})
		yields(f, []*Operation{op})(old.Unattended(ctx))
		must(t, old.Leave(ctx))

		heir := open(t, opts).join()
		heir.age()
		yields(f, []*Operation{op})(heir.Unattended(ctx))
		taken := *op
		must(t, heir.TakeOver(ctx, &taken))
		equal(t, heir.ID, taken.Replica)
		is(t, f.s.Commit(ctx, Transition{Operation: ended(op, Succeeded, "")}), ErrFenced)

		must(t, heir.TakeOver(ctx, &taken)) // as after a settling that failed
		f.commit(Transition{Operation: ended(&taken, Unsuccessful, "")})
		is(t, f.s.Commit(ctx, Transition{Operation: ended(op, Succeeded, "")}), ErrFenced)
		is(t, heir.TakeOver(ctx, &taken), ErrFenced)
		yields(f, []*Operation{})(heir.Unattended(ctx))
	})
}

func TestOnlyALapsedLeaseIsTakenOver(t *testing.T) {
	t.Parallel()
	f, ctx := open(t, newOptions(t, testenv.Postgres(t))), t.Context()
	owner, heirs := f.join(), []*Replica{f.join(), f.join(), f.join()}
	op := f.beginAs(owner)
	for _, heir := range heirs {
		heir.age()
	}
	yields(f, []*Operation{})(heirs[0].Unattended(ctx))
	is(t, heirs[0].TakeOver(ctx, op), ErrFenced)

	owner.stop() // its renewals, as a crash does
	<-owner.done
	f.exec(`UPDATE replicas SET expires_at = `+f.s.db.now+` WHERE id = $1`, owner.ID)
	yields(f, []*Operation{op})(heirs[0].Unattended(ctx))
	newcomer := f.join() // to whom, after an outage, every lease looks lapsed
	yields(f, []*Operation{})(newcomer.Unattended(ctx))
	is(t, newcomer.TakeOver(ctx, op), ErrFenced) // which it may have listed before the outage

	won := winner(t, race(len(heirs), func(i int) error { seen := *op; return heirs[i].TakeOver(ctx, &seen) }), with(ErrFenced))
	op.Replica = heirs[won].ID
	yields(f, op)(f.s.Operation(ctx, op.ID))

	must(t, newcomer.Leave(ctx))
	equal(t, len(heirs), len(f.dump("replicas")))
	if _, held := newcomer.Term(); held {
		t.Error("a replica that left holds its lease")
	}
}

func TestALeaseThatLapsesStartsANewTerm(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, testenv.Postgres(t))
	opts.Lease = time.Second
	f := open(t, opts)
	r := f.join()
	eventually(t, "the lease has been renewed for a full term", r.established)
	before, _ := r.Term()

	f.exec(`ALTER TABLE replicas RENAME TO away`)
	eventually(t, "the lease lapses", func() bool { _, held := r.Term(); return !held })
	if r.established() {
		t.Error("a replica with no lease would settle the work of others")
	}
	f.exec(`ALTER TABLE away RENAME TO replicas`)
	eventually(t, "a new term starts", func() bool { term, held := r.Term(); return held && term > before })
}

func TestAStartOutlastsASlowMoment(t *testing.T) {
	t.Parallel()
	opts := newOptions(t, testenv.Postgres(t))
	opts.Lease = 6 * time.Second
	f := open(t, opts)
	slow, err := f.s.db.pool.BeginTx(t.Context(), nil)
	must(t, err)
	_, err = slow.ExecContext(t.Context(), `SET LOCAL idle_in_transaction_session_timeout = 0; LOCK TABLE replicas`)
	must(t, err)

	joined := make(chan error, 1)
	go func() {
		r, err := f.s.Join(t.Context(), quiet)
		if err == nil {
			err = r.Leave(t.Context())
		}
		joined <- err
	}()
	waiters := map[string]bool{"": true} // by process id
	eventually(t, "a second try waits", func() bool {
		waiters[ask(t, opts.URL, `SELECT pid FROM pg_stat_activity
			WHERE datname = current_database() AND wait_event_type = 'Lock' ORDER BY backend_start DESC`)] = true
		return len(waiters) > 2 || len(joined) > 0
	})
	must(t, slow.Rollback())
	must(t, <-joined)
}

func TestALeaseIsRenewedWhileEveryConnectionIsBusy(t *testing.T) {
	t.Parallel()
	f := open(t, newOptions(t, testenv.Postgres(t)+"&pool_max_conns=2"))
	for range 2 {
		conn, err := f.s.db.pool.Conn(t.Context())
		must(t, err)
		t.Cleanup(func() { conn.Close() })
	}
	if _, held := f.join().Term(); !held {
		t.Error("the lease is not held")
	}
}
