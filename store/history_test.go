package store

import (
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/tofugate/tofugate/internal/testenv"
)

func revisionOf(r *Record) Revision {
	return Revision{Record: &Record{UID: r.UID, Key: r.Key, Details: r.Details, Payload: r.Payload}, Caller: "billing"}
}

func (f fixture) revisionNumbers(r *Record) (numbers []int64) {
	f.Helper()
	revisions, err := f.s.Revisions(f.Context(), r.UID, math.MaxInt64, 100)
	must(f.T, err)
	for _, revision := range revisions {
		numbers = append(numbers, revision.Record.Revision)
	}
	return numbers
}

func TestAHistoryIsBoundedAndGoesWithItsRecord(t *testing.T) {
	withBoth(t, func(t *testing.T, opts Options) {
		opts.Revisions = 3
		f := open(t, opts)
		r := f.create("a")
		for n := range int64(5) {
			next := edited(r, func(r *Record) { r.Revision = n + 1 })
			f.commit(Transition{Changes: []Change{{Before: r, After: next}}, Revisions: []Revision{revisionOf(next)}})
			r = next
		}
		equal(t, []int64{5, 4, 3}, f.revisionNumbers(r))

		f.exec(`UPDATE record_revisions SET number = 9 WHERE number = 3`)
		_, err := f.s.Revisions(t.Context(), r.UID, 9, 1)
		says(t, err, "opening revision 9")

		must(t, f.try(Change{Before: r}))
		equal(t, []string{}, f.dump("record_revisions"))
	})
}

func happened(name string, at time.Time) Event {
	return Event{Kind: "created", Target: Key{"acme", "thing", name}, Types: []string{"a", "b"}, Revision: 1, Caller: "billing", At: at}
}

// eventsAfter reads as a follower does.
func (f fixture) eventsAfter(number int64) (events []Event) {
	f.Helper()
	last, err := f.s.LastEvent(f.Context())
	must(f.T, err)
	events, err = f.s.Events(f.Context(), EventFilter{After: number, Through: last.Number, Limit: 10_000})
	must(f.T, err)
	return events
}

func TestAnEventIsMadeWithItsChangeOrNotAtAll(t *testing.T) {
	onBoth(t, func(f fixture) {
		e := happened("a", time.Now().UTC().Truncate(time.Microsecond))
		write := Transition{
			Operation: ended(newOperation("a"), Succeeded, ""), Opens: true, Changes: []Change{{After: newRecord("a")}}, Events: []Event{e},
		}
		f.commit(write)
		f.commit(write) // as after an answer that was lost
		is(f.T, f.s.Commit(f.Context(), Transition{Changes: []Change{{After: newRecord("a")}}, Events: []Event{e}}), ErrStale)
		e.Number = 1
		equal(f.T, []Event{e}, f.eventsAfter(0))
	})
}

func TestAnEventThatCommitsLateIsNotSkipped(t *testing.T) {
	t.Parallel()
	f := open(t, newOptions(t, testenv.Postgres(t)))
	slow, err := f.s.db.pool.BeginTx(t.Context(), nil)
	must(t, err)
	defer slow.Rollback()
	insert := eventStatement(happened("slow", time.Now()))
	_, err = slow.ExecContext(t.Context(), insert.query, insert.args...)
	must(t, err)

	f.commit(Transition{Events: []Event{happened("quick", time.Now())}})
	seen := f.eventsAfter(0)
	equal(t, 1, len(seen))
	must(t, slow.Commit())
	later := f.eventsAfter(seen[0].Number)
	equal(t, 1, len(later))
	equal(t, "slow", later[0].Target.Name)
}

func TestFollowersBesideWritersSeeEachEventOnce(t *testing.T) {
	withBoth(t, func(t *testing.T, opts Options) {
		const writers, followers, each = 6, 3, 30
		replicas := []fixture{open(t, opts), open(t, opts)}
		errs := race(writers+followers, func(i int) error {
			s := replicas[i%2].s
			if i < writers {
				for n := range each {
					if err := s.Commit(t.Context(), Transition{Events: []Event{happened(strconv.Itoa(i*each+n), time.Now())}}); err != nil {
						return err
					}
				}
				return nil
			}
			names := map[string]bool{}
			for after := int64(0); after < writers*each; {
				for _, e := range replicas[i%2].eventsAfter(after) {
					if after++; e.Number != after || names[e.Target.Name] {
						t.Errorf("after %d came %+v", after-1, e)
					}
					names[e.Target.Name] = true
				}
			}
			return nil
		})
		for _, err := range errs {
			must(t, err)
		}
	})
}

func TestEventsExpireFromTheOldestOnAndTheNewestStays(t *testing.T) {
	onBoth(t, func(f fixture) {
		old, now := time.Now().Add(-time.Hour), time.Now()
		var events []Event
		for range 1200 {
			events = append(events, happened("old", old))
		}
		f.commit(Transition{Events: append(events, happened("new", now), happened("spooled for long", old))})
		f.eventsAfter(0)
		must(f.T, f.s.ExpireEvents(f.Context(), now.Add(-time.Minute)))
		equal(f.T, 2, len(f.eventsAfter(0)))
		must(f.T, f.s.ExpireEvents(f.Context(), now.Add(time.Minute)))
		f.commit(Transition{Events: []Event{happened("next", now)}})
		kept := f.eventsAfter(0)
		equal(f.T, []int64{1202, 1203}, []int64{kept[0].Number, kept[1].Number})
	})
}

func TestOfTwoReadsThatNoteADriftOneIsStale(t *testing.T) {
	onBoth(t, func(f fixture) {
		r := f.create("a")
		drifted := func(r *Record) { r.DriftedAt = time.Now() }
		must(f.T, f.try(Change{Before: r, After: edited(r, drifted), Observed: true}))
		is(f.T, f.try(Change{Before: r, After: edited(r, drifted), Observed: true}), ErrStale)
		f.create("b")
		f.named("a")(f.s.List(f.Context(), Filter{Namespace: "acme", Drifted: true, Limit: 10}))
	})
}

func TestAPostponedExpiryComesBackWithTheNextWrite(t *testing.T) {
	onBoth(t, func(f fixture) {
		ctx, now := f.Context(), time.Now()
		f.create("never")
		f.create("later", func(r *Record) { r.ExpiresAt = now.Add(time.Hour) })
		r := f.create("due", func(r *Record) { r.ExpiresAt = now })
		f.named("due")(f.s.Expiring(ctx, now, nil, 10))
		must(f.T, f.s.Postpone(ctx, r, now.Add(time.Minute)))
		must(f.T, f.try(Change{Before: r, After: edited(r), Observed: true}))
		f.named()(f.s.Expiring(ctx, now, nil, 10))
		f.update(r)
		must(f.T, f.s.Postpone(ctx, r, now.Add(time.Minute)))
		f.named("due")(f.s.Expiring(ctx, now, nil, 10))
	})
}

func TestOneReplicaResumesAnAwaitingOperation(t *testing.T) {
	onBoth(t, func(f fixture) {
		waiting := newOperation("a")
		waiting.Status, waiting.Replica = Awaiting, "token"
		f.begin(waiting)
		must(f.T, f.s.Expire(f.Context(), time.Now().Add(time.Hour)))
		resume := func(i int) error {
			running := *waiting
			running.Status, running.Replica = Running, "replica_"+strconv.Itoa(i)
			return f.s.Commit(f.Context(), Transition{Operation: &running, Opens: true, Resumes: "token"})
		}
		must(f.T, resume(winner(f.T, race(8, resume), with(ErrFenced)))) // as after an answer that was lost
	})
}

func TestAnOperationOnAWholeNamespaceClosesIt(t *testing.T) {
	onBoth(t, func(f fixture) {
		opens := func(o *Operation) error {
			return f.s.Commit(f.Context(), Transition{Operation: o, Opens: true, Closable: true})
		}
		closing, elsewhere := newOperation("acme"), newOperation("a")
		closing.Target.Type, elsewhere.Target.Namespace = WholeNamespace, "other"
		must(f.T, opens(closing))
		is(f.T, opens(newOperation("a")), ErrClosed)
		must(f.T, opens(elsewhere))
		f.begin(newOperation("its own"))
		f.commit(Transition{Operation: ended(closing, Succeeded, "")})
		must(f.T, opens(newOperation("a")))
	})
}

func TestOnlySweepsThatAreLongOverdueAndNoFleetsExpire(t *testing.T) {
	onBoth(t, func(f fixture) {
		ctx, replica := f.Context(), f.join()
		for name, next := range map[string]time.Duration{"fleet": 0, "drift:gone": 0, "drift:rare": 24 * time.Hour} {
			must(f.T, replica.BeginPass(ctx, name, true))
			must(f.T, replica.SavePass(ctx, name, []byte("place")))
			must(f.T, replica.EndPass(ctx, name, nil, next))
			is(f.T, replica.SavePass(ctx, name, []byte("too late")), ErrFenced)
		}
		must(f.T, replica.ExpireSweeps(ctx, time.Now().Add(time.Hour)))
		equal(f.T, []string{`["drift:rare"]`, `["fleet"]`}, f.rows(`SELECT name FROM fleets ORDER BY name`))
		yields(f, []byte("place"))(f.s.FleetState(ctx, "fleet"))
	})
}
