package store

import "testing"

func TestMembersArePagedWithTheirNeighbours(t *testing.T) {
	onBoth(t, func(f fixture) {
		owner, other := f.create("owner"), f.create("other")
		deposed := func(r *Record) { r.Deposed = true }
		outside := f.create("outside", at(other, "a"))
		a := f.create("a", at(owner, "a"))
		old1, old2 := f.create("old1", at(owner, "b"), deposed), f.create("old2", at(owner, "b"), deposed)
		b := f.create("b", at(owner, "b"), edges(a.UID, outside.UID))
		f.create("c", at(owner, "c"), edges(a.UID, b.UID))
		f.create("reader", at(other, "z"), edges(b.UID))

		page := func(filter MemberFilter) ([]*Record, error) {
			filter.Parent, filter.Limit = owner.UID, 3
			return f.s.MemberPage(f.Context(), filter)
		}
		f.named("a", "b", "old1")(page(MemberFilter{}))
		f.named("b", "old1", "old2")(page(MemberFilter{Address: "b"}))
		f.named("b", "old1", "old2")(page(MemberFilter{Address: "aa", Past: true}))
		f.named("old1", "old2", "c")(page(MemberFilter{Address: "b", Past: true}))
		f.named("old2", "c")(page(MemberFilter{Address: "b", Past: true, Deposed: old1.UID}))
		f.named("c")(page(MemberFilter{Address: "b", Past: true, Deposed: old2.UID}))
		f.named()(page(MemberFilter{Address: "c", Past: true}))

		yields(f, Neighbours{
			Addresses: map[string]string{a.UID: "a"}, Dependents: map[string][]string{a.UID: {"b", "c"}, b.UID: {"c"}},
		})(f.s.Neighbours(f.Context(), owner.UID, []*Record{a, b}))
		yields(f, Neighbours{})(f.s.Neighbours(f.Context(), owner.UID, nil))
	})
}

func TestAStampChangesWithItsRecord(t *testing.T) {
	onBoth(t, func(f fixture) {
		r, stamp := f.create("a"), ""
		look := func(what string, changed bool) {
			f.Helper()
			got, now, err := f.s.GetIfChanged(f.Context(), r.Key, stamp)
			if must(f.T, err); (got != nil) != changed || (now != stamp) != changed {
				f.Fatalf("%s: got %v, and the stamp has changed: %t", what, got, now != stamp)
			}
			stamp = now
		}
		look("at first", true)
		look("with no change", false)
		r = f.update(r, lockedBy("op"))
		look("once it is locked", true)
		must(f.T, f.try(Change{Before: r, After: edited(r, payload("seen")), Observed: true}))
		look("after a read, which leaves its version", true)
		must(f.T, f.try(Change{Before: r}))
		_, _, err := f.s.GetIfChanged(f.Context(), r.Key, stamp)
		is(f.T, err, ErrNotFound)
		f.create("a")
		look("once it is made again", true)
	})
}
