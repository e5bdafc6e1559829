package tenant

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/tofugate/tofugate/internal/problem"
)

// newCrowd has places for some processes, and secrets for the namespaces a to f.
func newCrowd(t *testing.T, places int, room time.Duration) *fixture {
	f := newFixture(t, fromFiles+fmt.Sprintf("pool: {max_processes: %d}", places), surroundings{timing: func(t *timing) { t.room = room }})
	for _, ns := range "abcdef" {
		f.setToken(string(ns), "1")
	}
	return f
}

// wantCrowdedOut has a namespace give up once it is in line for a place.
func (f *fixture) wantCrowdedOut(namespace string) {
	ctx, cancel := context.WithCancel(f.t.Context())
	go func() {
		defer cancel()
		f.awaitLine(1)
	}()
	f.wantProblem(ctx, namespace, problem.Throttled)
}

func (f *fixture) awaitLine(n int) {
	eventually(f.t, "enough wait for a place", f.inspect(func() bool { return len(f.line) == n }))
}

func TestStalledProcessesMoveToTheReserve(t *testing.T) {
	t.Parallel()
	f := newCrowd(t, 2, 20*time.Millisecond)
	stalled := []*Loan{f.borrow("a"), f.borrow("b"), f.borrow("c"), f.borrow("d")}
	f.wantCrowdedOut("e")
	if n := len(f.Processes()); n != 4 {
		t.Errorf("%d processes run", n)
	}
	for _, loan := range stalled {
		labelOf(t, loan)
		loan.Release()
	}
	eventually(t, "the reserve is given back", func() bool { return len(f.Processes()) == 2 })
}

func TestASuccessorSharesThePlaceOfADrainingProcess(t *testing.T) {
	t.Parallel()
	f := newCrowd(t, 1, time.Hour)
	long := f.borrow("a")
	_ = long.Refused(badKeys)
	f.setToken("a", "2")
	second := f.borrow("a")
	if labelOf(t, long) != "1" || labelOf(t, second) != "2" {
		t.Error("the old process and its successor do not both serve")
	}
	_ = second.Refused(badKeys)
	f.setToken("a", "3")
	f.wantCrowdedOut("a")
}

func TestPlacesGoInOrderOfArrival(t *testing.T) {
	t.Parallel()
	f := newCrowd(t, 1, time.Hour)
	first, served := f.borrow("a"), ""
	var waiting sync.WaitGroup
	for i, ns := range []string{"b", "c", "d", "e"} {
		waiting.Go(func() {
			loan := f.borrow(ns)
			served += ns // guarded by the one place
			loan.Release()
		})
		f.awaitLine(i + 1)
	}
	first.Release()
	if waiting.Wait(); served != "bcde" {
		t.Errorf("they were served as %s", served)
	}
}

func TestFloodsThatFillTheReserveGiveWay(t *testing.T) {
	t.Parallel()
	f := newCrowd(t, 1, 200*time.Millisecond)
	flooding, stop := context.WithCancel(t.Context())
	var floods sync.WaitGroup
	for _, ns := range []string{"a", "b"} {
		held := f.borrow(ns)
		floods.Go(func() { // it never leaves its process idle
			for flooding.Err() == nil {
				brief, cancel := context.WithTimeout(flooding, 20*time.Millisecond)
				next, err := f.Borrow(brief, f.key(ns))
				cancel()
				held.Release()
				if err == nil {
					held = next
				}
				time.Sleep(time.Millisecond)
			}
			held.Release()
		})
	}
	f.call("c")
	stop()
	floods.Wait()
}
