package gateway

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

func TestNoTTLGetsPastAMax(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		now, most := time.Unix(1e9, 0), time.Duration(rapid.IntRange(1, 100).Draw(t, "max"))*time.Hour
		ttl := rapid.OneOf(
			rapid.Just[*doc.Node](nil), rapid.Just(&doc.Node{Kind: doc.Null}),
			rapid.Map(rapid.StringMatching(`-?[0-9.]{0,4}[dhms]?([0-9]{1,20}[hms])?`), doc.Text),
		).Draw(t, "ttl")
		at, err := expiryOf(ttl, config.Expiry{Default: most, Max: most}, nil, now)
		if err == nil && (!at.After(now) || at.After(now.Add(most))) {
			t.Fatalf("it expires at %s", at)
		}
	})
}

func TestAShortDurationReadsBackAsItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]time.Duration{time.Second, time.Minute, time.Hour}).Draw(t, "unit")
		want := time.Duration(rapid.IntRange(1, 5000).Draw(t, "count")) * unit
		if got, ok := config.ParseDuration(shortDuration(want)); !ok || got != want {
			t.Fatalf("%s is written as %s", want, shortDuration(want))
		}
	})
}

func TestEachRecordIsInAWaveAfterThoseThatReferToIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var records []*record.Record
		for i := range rapid.IntRange(0, 12).Draw(t, "count") {
			r := record.New(strconv.Itoa(i), store.Key{}, time.Time{})
			for _, target := range rapid.SliceOfDistinct(rapid.IntRange(-2, i-1), rapid.ID).Draw(t, "edges") { // some are to no record
				r.Edges = append(r.Edges, strconv.Itoa(target))
			}
			records = append(records, r)
		}
		all := waves(rapid.Permutation(records).Draw(t, "order"))
		if len(slices.Concat(all...)) != len(records) {
			t.Fatalf("the waves are %v", all)
		}
		for i, wave := range all {
			for _, target := range slices.Concat(all[:i+1]...) {
				if slices.ContainsFunc(wave, func(r *record.Record) bool { return slices.Contains(r.Edges, target.UID) }) {
					t.Fatalf("%s goes no later than one that refers to it", target.UID)
				}
			}
		}
	})
}
