package fair

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func as(ctx context.Context, key string) context.Context { return new(CPU).For(ctx, key) }

func TestAFloodLeavesRoomInAPool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := NewPool(16)
		ctx, cancel := context.WithCancel(t.Context())
		var flood atomic.Int32
		for range 100 {
			go func() {
				if _, err := q.Take(as(ctx, "flood")); err == nil {
					flood.Add(1)
				}
			}()
		}
		synctest.Wait()
		if flood.Load() != 12 {
			t.Errorf("the flood holds %d", flood.Load())
		}
		for _, key := range []string{"a", "b", "c", "d"} {
			if _, err := q.Take(as(ctx, key)); err != nil {
				t.Fatal(err)
			}
		}
		cancel()
	})
}

func TestAFreedShareGoesToWhoHoldsLeast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueue(func(_ string, _, all int) bool { return all < 2 })
		_, _ = q.Take(as(t.Context(), "flood"))
		give, _ := q.Take(as(t.Context(), "flood"))
		served := make(chan string, 4)
		for _, key := range []string{"flood", "flood", "b", "a"} {
			go func() {
				give, _ := q.Take(as(t.Context(), key))
				served <- key
				give()
			}()
			synctest.Wait()
		}
		give()
		if got := strings.Join([]string{<-served, <-served, <-served, <-served}, " "); got != "b a flood flood" {
			t.Errorf("they were served as %s", got)
		}
	})
}

func TestAPoolIsNeverOverdrawnAndLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(1, 8).Draw(t, "size")
		q := NewPool(size)
		type taker struct {
			key string
			*waiter
		}
		var takers []taker
		end := func(i int) {
			if k := takers[i]; k.waiter == nil || !q.leave(k.key, k.waiter) {
				q.give(k.key)
			}
			takers = slices.Delete(takers, i, i+1)
		}
		for _, step := range rapid.SliceOfN(rapid.IntRange(-4, 5), 0, 80).Draw(t, "steps") {
			if key := string(rune('a' + step%3)); step >= 0 {
				takers = append(takers, taker{key, q.join(key)})
			} else if len(takers) > 0 {
				end(-step % len(takers))
			}
			if _, idle := q.next(); idle || q.all > size {
				t.Fatalf("%d of %d are out, and a waiter could be served: %t", q.all, size, idle)
			}
		}
		for len(takers) > 0 {
			end(0)
		}
		if q.all != 0 || len(q.held) != 0 || len(q.waiting) != 0 {
			t.Fatalf("it is left as %+v", q)
		}
	})
}

func TestAFloodIsHeldToItsShareOfTheCPUOnlyBesideOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cpu, share := NewCPU(), max(2, runtime.GOMAXPROCS(0))
		var busy atomic.Bool
		cpu.busy = busy.Load
		flood := func() *atomic.Int32 {
			started := new(atomic.Int32)
			for range 3 * share {
				go func() {
					Run(cpu.For(t.Context(), "flood")) // and stalls
					started.Add(1)
				}()
			}
			synctest.Wait()
			return started
		}
		want := func(started *atomic.Int32, shares int) {
			t.Helper()
			if synctest.Wait(); int(started.Load()) != shares*share {
				t.Fatalf("%d have started, with a share of %d", started.Load(), share)
			}
		}
		want(flood(), 3)
		time.Sleep(2 * quantum)

		Run(cpu.For(t.Context(), "quiet"))()
		started := flood()
		want(started, 1)
		Run(cpu.For(t.Context(), "quiet"))()
		time.Sleep(quantum)
		want(started, 2)

		// On a busy machine, work that takes long is not taken to be waiting.
		busy.Store(true)
		time.Sleep((maxQuanta - 1) * quantum)
		want(started, 2)
		time.Sleep(quantum)
		want(started, 3)

		time.Sleep(2 * memory)
		want(flood(), 3)
		time.Sleep(memory)
	})
}
