package store

import (
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"
)

func TestOperationsAreListedNewestFirst(t *testing.T) {
	onBoth(t, func(f fixture) {
		var ops []*Operation
		for i, target := range []Key{{"acme", "thing", "a"}, {"acme", "other", "a"}, {"zeta", "third", "a"}, {"acme", "thing", "b"}, {"acme", "thing", "a"}} {
			op := newOperation(strconv.Itoa(i))
			if op.Target = target; i%3 == 0 {
				op = ended(op, Unsuccessful, "why")
			}
			ops = append(ops, f.begin(op))
		}
		for _, test := range []struct {
			filter OperationFilter
			want   []int
		}{
			{OperationFilter{}, []int{4, 3, 1}},
			{OperationFilter{Before: ops[1].ID}, []int{0}},
			{OperationFilter{Types: []string{}}, nil},
			{OperationFilter{Types: []string{"other", "third"}}, []int{1}},
			{OperationFilter{Types: []string{"thing"}, Name: "a"}, []int{4, 0}},
			{OperationFilter{Status: Unsuccessful}, []int{3, 0}},
			{OperationFilter{Status: Running}, []int{4, 1}},
			{OperationFilter{RequestID: "req-3"}, []int{3}},
			{OperationFilter{RequestID: "req-2"}, nil},
		} {
			var want []*Operation
			for _, i := range test.want {
				want = append(want, ops[i])
			}
			test.filter.Namespace, test.filter.Limit = "acme", 3
			yields(f, want)(f.s.Operations(f.Context(), test.filter))
		}
		yields(f, []string{"other", "thing"})(f.s.OperationTypes(f.Context(), "acme"))
	})
}

func TestAnIdempotencyKeyLeadsToOneOperation(t *testing.T) {
	onBoth(t, func(f fixture) {
		take := func(op *Operation, key Idempotency) error {
			return f.s.Commit(f.Context(), Transition{Operation: op, Opens: true, Idempotency: &key})
		}
		leads := func(fingerprint string, want *Operation, wantSame bool) {
			f.Helper()
			op, same, err := f.s.Keyed(f.Context(), Idempotency{Key: "k", Fingerprint: fingerprint})
			yields(f, want)(op, err)
			equal(f.T, wantSame, same)
		}
		first, second := newOperation("a"), newOperation("b")
		must(f.T, take(first, Idempotency{Key: "k", Fingerprint: "one"}))
		leads("one", first, true)
		leads("two", first, false)
		_, _, err := f.s.Keyed(f.Context(), Idempotency{Key: "K", Fingerprint: "one"})
		is(f.T, err, ErrNotFound)

		retry := Idempotency{Key: "k", Fingerprint: "two", Replaces: first.ID}
		must(f.T, take(second, retry))
		is(f.T, take(newOperation("c"), retry), ErrKeyTaken)
		leads("two", second, true)
	})
}

func TestALateSuccessUsesUpItsKey(t *testing.T) {
	onBoth(t, func(f fixture) {
		first := ended(newOperation("a"), Undecided, "settled")
		f.commit(Transition{Operation: first, Opens: true, Idempotency: &Idempotency{Key: "k"}})
		retry := Transition{Operation: newOperation("a"), Opens: true, Idempotency: &Idempotency{Key: "k", Replaces: first.ID}}
		must(f.T, f.s.Amend(f.Context(), Transition{Operation: ended(first, Succeeded, "late")}))
		is(f.T, f.s.Commit(f.Context(), retry), ErrKeyTaken)
	})
}

func TestAmendCorrectsOnlyWhatWasUnknown(t *testing.T) {
	onBoth(t, func(f fixture) {
		ctx, s := f.Context(), f.s
		for _, test := range []struct {
			was, late Progress
			corrected bool
		}{{Undecided, Succeeded, true}, {Undecided, Running, false}, {Unsuccessful, Succeeded, false}} {
			op, r := f.begin(ended(newOperation("a"), test.was, "settled")), f.create(NewID(""))
			late, step := *op, Step{Number: 1, Record: r.UID, Status: Succeeded, Payload: []byte("late")}
			late.Status, late.Outcome = test.late, []byte("late")
			decided := edited(r, payload("decided"))
			amendment := Transition{Operation: &late, Steps: []Step{step}, Changes: []Change{{Before: r, After: decided}}}
			must(f.T, s.Amend(ctx, amendment))
			if test.corrected {
				op = &late
			}
			yields(f, op)(s.Operation(ctx, op.ID))
			yields(f, []Step{step})(s.Steps(ctx, op.ID))
			yields(f, decided)(s.ByUID(ctx, r.UID))
			is(f.T, s.Amend(ctx, amendment), ErrStale)
		}
		is(f.T, s.Amend(ctx, Transition{Operation: newOperation("expired"), Steps: []Step{{Number: 1}}}), ErrNotFound)
	})
}

func TestExpiryDropsOnlyWhatFinishedInTime(t *testing.T) {
	onBoth(t, func(f fixture) {
		journal := func(op *Operation) error {
			return f.s.Commit(f.Context(), Transition{Operation: op, Opens: true, Idempotency: &Idempotency{Key: op.ID}, Steps: []Step{{Number: 1}}})
		}
		f.create("record")
		must(f.T, journal(newOperation("still running")))
		slow := ended(newOperation("slow"), Succeeded, "")
		slow.FinishedAt = slow.FinishedAt.Add(2 * time.Hour)
		must(f.T, journal(slow))
		kept := f.dump()

		const moreThanABatch = 510
		must(f.T, errors.Join(race(moreThanABatch, func(int) error { return journal(ended(newOperation("old"), Succeeded, "")) })...))
		must(f.T, f.s.Expire(f.Context(), time.Now().Add(-time.Hour)))
		equal(f.T, moreThanABatch+2, len(f.dump("idempotency")))
		must(f.T, f.s.Expire(f.Context(), time.Now().Add(time.Hour)))
		equal(f.T, kept, f.dump())
	})
}

func TestStepsAreCountedByStatus(t *testing.T) {
	onBoth(t, func(f fixture) {
		a, b, other := newOperation("a"), newOperation("b"), newOperation("other")
		f.commit(Transition{Operation: a, Opens: true, Steps: []Step{{Number: 1, Status: Succeeded}, {Number: 2, Status: Running}, {Number: 3, Status: Succeeded}}})
		f.commit(Transition{Operation: b, Opens: true, Steps: []Step{{Number: 1, Status: Undecided}}})
		f.commit(Transition{Operation: other, Opens: true, Steps: []Step{{Number: 1, Status: Succeeded}}})
		asked := append(slices.Repeat([]string{"none"}, longestList-1), a.ID, b.ID)
		yields(f, map[string]map[Progress]int{a.ID: {Succeeded: 2, Running: 1}, b.ID: {Undecided: 1}})(f.s.CountSteps(f.Context(), asked))
		yields(f, map[string]map[Progress]int{})(f.s.CountSteps(f.Context(), nil))
	})
}

func TestIDsSortByTime(t *testing.T) {
	var ids []string
	for _, step := range []time.Duration{0, time.Microsecond, time.Second, 1000 * time.Hour, 1_000_000 * time.Hour} {
		id := idAt(time.Unix(1_700_000_000, 0).Add(step))
		ids = append(ids, idEncoding.EncodeToString(id[:]))
	}
	if !slices.IsSorted(ids) || len(slices.Compact(slices.Clone(ids))) != len(ids) {
		t.Errorf("out of order: %v", ids)
	}
}
