package store

import (
	"errors"
	"strconv"
	"testing"
)

func TestTransitionsOfOneWrite(t *testing.T) {
	onBoth(t, func(f fixture) {
		ctx, s := f.Context(), f.s
		target, op := f.create("target"), newOperation("a")
		held := newRecord("a", lockedBy(op.ID), claims("old", "kept"), edges(target.UID), labels("team", "sre"))
		held.Status = Creating
		step := Step{Number: 1, Record: held.UID, Action: "create", Status: Running, Payload: []byte("intent")}
		f.commit(Transition{Operation: op, Opens: true, Steps: []Step{step}, Changes: []Change{{After: held, Targets: []*Record{target}}}})
		equal(f.T, int64(1), held.Version)
		yields(f, held)(s.Get(ctx, held.Key))
		yields(f, op)(s.Operation(ctx, op.ID))
		yields(f, []Step{step})(s.Steps(ctx, op.ID))
		yields(f, held)(s.Claimant(ctx, "old"))
		f.named("a")(s.Referrers(ctx, target.UID))
		yields(f, target)(s.ByUID(ctx, target.UID))

		done, end := edited(held, lockedBy(""), claims("kept", "new", "new"), edges(), payload("state")), ended(op, Succeeded, "outcome")
		done.Status, done.ObjectID = Ready, "id\x00/é"
		step.Status, step.Payload = Succeeded, nil
		f.commit(Transition{Operation: end, Steps: []Step{step}, Changes: []Change{{Before: held, After: done}}})
		equal(f.T, int64(2), done.Version)
		yields(f, done)(s.ByUID(ctx, done.UID))
		yields(f, end)(s.Operation(ctx, op.ID))
		yields(f, []Step{step})(s.Steps(ctx, op.ID))
		f.fails(ErrNotFound)(s.Claimant(ctx, "old"))
		yields(f, done)(s.Claimant(ctx, "kept"))
		yields(f, done)(s.Claimant(ctx, "new"))
		f.named()(s.Referrers(ctx, target.UID))
		f.named("a")(s.Holders(ctx, "thing", done.ObjectID))

		must(f.T, f.try(Change{Before: done, Unreferenced: true}, Change{Before: target, Unreferenced: true}))
		f.fails(ErrNotFound)(s.Get(ctx, done.Key))
		equal(f.T, []string{}, f.dump("records", "labels", "claims", "edges"))
	})
}

func TestARefusalChangesNothing(t *testing.T) {
	onBoth(t, func(f fixture) {
		old := f.create("a", claims("taken"))
		a, locked, gone := f.update(old, payload("newer")), f.create("locked", lockedBy("op_x")), f.create("gone")
		must(f.T, f.try(Change{Before: gone}))
		f.create("referrer", edges(a.UID))
		f.create("m1", at(a, "one"))
		member := f.create("m2", at(a, "two"))
		deposed := f.create("m3", at(a, "one"), func(r *Record) { r.Deposed = true })
		running, finished := f.begin(newOperation("x")), f.begin(newOperation("y"))
		f.commit(Transition{Operation: ended(finished, Succeeded, "")})
		f.commit(Transition{Operation: newOperation("z"), Opens: true, Idempotency: &Idempotency{Key: "k"}})
		foreign := *running
		foreign.Replica = "replica_b"

		opening := func(c Change) Transition {
			return Transition{Operation: newOperation("new"), Opens: true, Idempotency: &Idempotency{Key: "free"}, Changes: []Change{c}}
		}
		before := f.dump()
		for name, test := range map[string]struct {
			Transition
			want error // nil for a ClaimError
		}{
			"a taken name":           {opening(Change{After: newRecord("a")}), ErrStale},
			"a taken address":        {opening(Change{After: newRecord("m4", at(a, "one"))}), ErrStale},
			"a move onto a member":   {opening(Change{Before: member, After: edited(member, at(a, "one"))}), ErrStale},
			"a return from deposal":  {opening(Change{Before: deposed, After: edited(deposed, func(r *Record) { r.Deposed = false })}), ErrStale},
			"a stale update":         {opening(Change{Before: old, After: edited(old)}), ErrStale},
			"a stale delete":         {opening(Change{Before: old}), ErrStale},
			"an update of nothing":   {opening(Change{Before: gone, After: edited(gone)}), ErrStale},
			"a changed target":       {opening(Change{After: newRecord("b"), Targets: []*Record{old}}), ErrStale},
			"a locked target":        {opening(Change{After: newRecord("b"), Targets: []*Record{a, locked}}), ErrStale},
			"a deleted target":       {opening(Change{After: newRecord("b"), Targets: []*Record{gone}}), ErrStale},
			"a referrer":             {opening(Change{Before: a, Unreferenced: true}), ErrReferenced},
			"a taken claim":          {opening(Change{After: newRecord("b", claims("free", "taken"))}), nil},
			"a taken key":            {Transition{Operation: newOperation("new"), Opens: true, Idempotency: &Idempotency{Key: "k"}}, ErrKeyTaken},
			"another replica":        {Transition{Operation: ended(&foreign, Succeeded, "")}, ErrFenced},
			"a second ending":        {Transition{Operation: ended(finished, Unsuccessful, "")}, ErrFenced},
			"a step after the end":   {Transition{Operation: finished}, ErrFenced},
			"an unopened operation":  {Transition{Operation: ended(newOperation("new"), Succeeded, "")}, ErrFenced},
			"a stale step's outcome": {Transition{Operation: running, Changes: []Change{{Before: old, After: edited(old)}}}, ErrStale},
		} {
			f.Run(name, func(t *testing.T) {
				// What comes before the refusal, and after it, must go too.
				bystander := newRecord("bystander", claims("mine"), labels("k", "v"), edges(locked.UID))
				test.Changes = append([]Change{{After: bystander}}, test.Changes...)
				test.Steps = []Step{{Number: 1, Record: bystander.UID, Status: Running}}
				err := f.s.Commit(t.Context(), test.Transition)
				if test.want != nil {
					is(t, err, test.want)
				} else {
					taken, _ := errors.AsType[*ClaimError](err)
					equal(t, &ClaimError{Claim: "taken", Holder: a}, taken)
				}
				equal(t, before, f.dump())
			})
		}
	})
}

func TestRepeatingACommitThatWentThrough(t *testing.T) {
	onBoth(t, func(f fixture) {
		op, refused := newOperation("a"), ended(newOperation("b"), Unsuccessful, "no")
		held := newRecord("a", lockedBy(op.ID), claims("c"), labels("k", "v"))
		midway, other := edited(held, payload("midway"), claims("d")), newRecord("other")
		for _, t := range []Transition{
			{Operation: op, Opens: true, Idempotency: &Idempotency{Key: "k"}, Changes: []Change{{After: held}}},
			{Operation: op, Steps: []Step{{Number: 1, Status: Running}}},
			{Operation: op, Changes: []Change{{Before: held, After: midway}, {After: other}}},
			{Operation: op, Changes: []Change{{Before: other, Unreferenced: true}}},
			{Operation: ended(op, Succeeded, "yes"), Changes: []Change{{Before: midway, After: edited(midway, lockedBy(""))}}},
			{Operation: refused, Opens: true, Idempotency: &Idempotency{Key: "l"}},
		} {
			f.commit(t)
			once := f.dump()
			f.commit(t)
			equal(f.T, once, f.dump())
		}
	})
}

func TestAnotherWritersChangeIsNoRepeat(t *testing.T) {
	onBoth(t, func(f fixture) {
		op, seen, gone := f.begin(newOperation("a")), f.create("a"), f.create("gone")
		refreshed := f.update(seen, payload("theirs"))
		is(f.T, f.s.Commit(f.Context(), Transition{Operation: op, Changes: []Change{{Before: seen, After: edited(seen, payload("ours"))}}}), ErrStale)

		must(f.T, f.try(Change{Before: gone}))
		both := []Change{{Before: gone}, {Before: refreshed, After: edited(refreshed, payload("ours"))}}
		is(f.T, f.s.Commit(f.Context(), Transition{Operation: op, Changes: both}), ErrStale)
	})
}

func TestRacesHaveOneWinner(t *testing.T) {
	onBoth(t, func(f fixture) {
		const racers = 8
		ctx, s := f.Context(), f.s
		for round := range 5 {
			name := strconv.Itoa(round)
			winner(f.T, race(racers, func(int) error { return f.try(Change{After: newRecord(name)}) }), with(ErrStale))

			seen, err := s.Get(ctx, Key{"acme", "thing", name})
			must(f.T, err)
			won := winner(f.T, race(racers, func(i int) error {
				return f.try(Change{Before: seen, After: edited(seen, payload(strconv.Itoa(i)))})
			}), with(ErrStale))
			yields(f, edited(seen, payload(strconv.Itoa(won)), func(r *Record) { r.Version = 2 }))(s.ByUID(ctx, seen.UID))

			both := []string{"x" + name, "y" + name, "x" + name} // in either order
			errs := race(racers, func(i int) error {
				return f.try(Change{After: newRecord(name+"-"+strconv.Itoa(i), claims(both[i%2:][:2]...))})
			})
			holder, err := s.Claimant(ctx, both[1])
			must(f.T, err)
			won = winner(f.T, errs, func(err error) bool {
				taken, ok := errors.AsType[*ClaimError](err)
				return ok && taken.Holder.UID == holder.UID
			})
			equal(f.T, name+"-"+strconv.Itoa(won), holder.Name)

			winner(f.T, race(racers, func(int) error {
				return s.Commit(ctx, Transition{Operation: newOperation(name), Opens: true, Idempotency: &Idempotency{Key: name}})
			}), with(ErrKeyTaken))
		}
		equal(f.T, 10, len(f.dump("records")))
		equal(f.T, 5, len(f.dump("operations")))
	})
}

func TestATargetIsNeverDeletedUnderANewEdge(t *testing.T) {
	onBoth(t, func(f fixture) {
		for round := range 40 {
			target := f.create("target" + strconv.Itoa(round))
			changes := []Change{
				{After: newRecord("source"+strconv.Itoa(round), edges(target.UID)), Targets: []*Record{target}},
				{Before: target, Unreferenced: true},
			}
			if round%2 == 0 { // a delete that takes a provider call only locks the record at first
				changes[1].After = edited(target, lockedBy("op_x"))
			}
			errs := race(2, func(i int) error { return f.try(changes[i]) })
			if errs[0] == nil {
				is(f.T, errs[1], ErrReferenced)
			} else {
				is(f.T, errs[0], ErrStale)
				must(f.T, errs[1])
			}
		}
	})
}

func TestReferrersOfTheSameTargetsDoNotDeadlock(t *testing.T) {
	onBoth(t, func(f fixture) {
		a, b := f.create("a"), f.create("b")
		must(f.T, errors.Join(race(64, func(i int) error {
			return f.try(Change{After: newRecord(strconv.Itoa(i), edges(a.UID, b.UID)), Targets: []*Record{a, b, a}[i%2:][:2]})
		})...))
		equal(f.T, 128, len(f.dump("edges")))
	})
}

func TestMembersAndDeposedRows(t *testing.T) {
	onBoth(t, func(f fixture) {
		ctx, s := f.Context(), f.s
		parent, other := f.create("parent"), f.create("other")
		second, old := f.create("twin", at(parent, "b"), labels("k", "v")), f.create("old", at(parent, "a"), labels("k", "v"))
		f.create("elsewhere", at(other, "a"))
		for _, name := range []string{"newer", "newest"} {
			next := newRecord(name, at(parent, "a"))
			must(f.T, f.try(Change{Before: old, After: edited(old, func(r *Record) { r.Deposed = true })}, Change{After: next}))
			old = next
		}
		f.named("newest", "old", "newer", "twin")(s.Members(ctx, parent.UID))
		second = f.update(second, at(parent, "B"))
		f.named("twin", "newest", "old", "newer")(s.Members(ctx, parent.UID))
		f.named()(s.Members(ctx, ""))

		// A member has no key, so it neither hides a record of its name nor shows in its place.
		f.fails(ErrNotFound)(s.Get(ctx, second.Key))
		twin, labelled := f.create("twin", labels("k", "v")), Filter{Namespace: "acme", Labels: second.Labels, Limit: 10}
		f.named("other", "parent", "twin")(s.List(ctx, Filter{Namespace: "acme", Limit: 10}))
		yields(f, []*Record{twin})(s.List(ctx, labelled))
		must(f.T, f.try(Change{Before: second}))
		yields(f, []*Record{twin})(s.List(ctx, labelled))
	})
}

func TestAnObservedChangeKeepsTheVersion(t *testing.T) {
	onBoth(t, func(f fixture) {
		planned := f.create("a")
		seen := edited(planned, payload("as it was seen"))
		must(f.T, f.try(Change{Before: planned, After: seen, Observed: true}))
		stored, err := f.s.ByUID(f.Context(), planned.UID)
		must(f.T, err)
		equal(f.T, stored, seen)
		f.update(planned, payload("written"))
		is(f.T, f.try(Change{Before: seen, After: edited(seen), Observed: true}), ErrStale)
	})
}

func TestAFaultThatCannotPassIsNoOutage(t *testing.T) {
	onBoth(t, func(f fixture) {
		f.exec(`ALTER TABLE claims RENAME TO mislaid`)
		err := f.try(Change{After: newRecord("a", claims("name"))})
		is(f.T, err, ErrRejected)
		if errors.Is(err, ErrUnavailable) {
			f.Errorf("%v would be retried", err)
		}
	})
}
