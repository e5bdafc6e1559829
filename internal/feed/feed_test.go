package feed

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/store"
)

func TestACursorReadsBackAndNothingElseDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := Cursor{Number: rapid.Int64Min(0).Draw(t, "number"), At: rapid.Int64().Draw(t, "at")}
		if got, err := ParseCursor(want.String()); err != nil || got != want {
			t.Fatalf("%+v came back as %+v, %v", want, got, err)
		}
		text := rapid.StringMatching(`[\w=-]{0,24}`).Draw(t, "text")
		if got, err := ParseCursor(text); err == nil && got.String() != text {
			t.Fatalf("%q was read as %+v", text, got)
		}
	})
}

func TestAFollowerThatFallsBehindMissesNothingAndCostsNoMemory(t *testing.T) {
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	db, err := store.Open(ctx, store.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	log := slog.New(slog.DiscardHandler)
	f := New(journal.New(db, nil, log), log)
	f.waiting.Add(1) // so that it counts as followed however long a commit takes
	var polling sync.WaitGroup
	defer polling.Wait()
	defer stop()
	polling.Go(func() { f.Run(ctx) })

	follow := func(after Cursor, through int64) Cursor {
		for after.Number < through {
			events, next, err := f.Follow(ctx, ctx, after, Selection{Keep: func(store.Event) bool { return true }})
			if err != nil || ctx.Err() != nil || len(events) > batch || next.Number != after.Number+int64(len(events)) {
				t.Fatalf("after %d came %d events up to %d, and %v", after.Number, len(events), next.Number, err)
			}
			after = next
		}
		return after
	}
	const rounds, each = 3, window / 2
	var quick Cursor
	for round := range int64(rounds) {
		if err := db.Commit(ctx, store.Transition{Events: make([]store.Event, each)}); err != nil {
			t.Fatal(err)
		}
		quick = follow(quick, (round+1)*each)
	}
	if kept := len(f.recent.Load().events); kept == 0 || kept > window {
		t.Errorf("%d events are in memory", kept)
	}
	follow(Cursor{}, rounds*each)
}

func TestTheFirstPageOutlastsAnExpiry(t *testing.T) {
	ctx := t.Context()
	db, err := store.Open(ctx, store.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.Commit(ctx, store.Transition{Events: make([]store.Event, 3)}); err != nil {
		t.Fatal(err)
	}
	log := slog.New(slog.DiscardHandler)
	expiring := Selection{Keep: func(store.Event) bool { return db.ExpireEvents(ctx, time.Now()) == nil }}
	if events, _, err := New(journal.New(db, nil, log), log).FirstPage(ctx, expiring, 10); err != nil || len(events) != 1 || events[0].Number != 3 {
		t.Errorf("got %+v and %v, want the one event that is left", events, err)
	}
}
