package batch

import (
	"slices"
	"sync"
	"testing"
	"time"
)

func TestThoseWhoArriveDuringACallShareTheNext(t *testing.T) {
	var q Queue[int]
	var calls [][]int
	var callers sync.WaitGroup
	q.Do(0, func(first []int) {
		calls = append(calls, first)
		for item := 1; item <= 3; item++ {
			callers.Go(func() {
				q.Do(item, func(all []int) { calls = append(calls, all) })
				if len(calls) != 2 {
					t.Errorf("%d returned before its call had ended", item)
				}
			})
			for q.Waiting() < item {
				time.Sleep(time.Millisecond)
			}
		}
	})
	callers.Wait()
	if want := [][]int{{0}, {1, 2, 3}}; !slices.EqualFunc(calls, want, slices.Equal) {
		t.Errorf("the calls had %v, want %v", calls, want)
	}
}

func TestAQueueOutlivesAPanic(t *testing.T) {
	var q Queue[int]
	func() {
		defer func() { _ = recover() }()
		q.Do(1, func([]int) { panic("in a call") })
	}()
	var got []int
	if q.Do(2, func(all []int) { got = all }); !slices.Equal(got, []int{2}) {
		t.Errorf("the next call had %v", got)
	}
}
