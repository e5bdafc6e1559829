package stack

import (
	"errors"
	"slices"
	"strconv"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// drawTasks draws a graph whose tasks are in no particular order.
func drawTasks(t *rapid.T, acyclic bool) []*task {
	tasks := make([]*task, rapid.IntRange(1, 10).Draw(t, "tasks"))
	for i := range tasks {
		tasks[i] = &task{name: strconv.Itoa(i)}
	}
	for _, pair := range drawPairs(t, len(tasks), "edges") {
		if !acyclic || pair[0] < pair[1] {
			tasks[pair[1]].after = append(tasks[pair[1]].after, tasks[pair[0]])
		}
	}
	var shuffled []*task
	for _, name := range rapid.Permutation([]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}[:len(tasks)]).Draw(t, "order") {
		shuffled = append(shuffled, tasks[name])
	}
	return shuffled
}

func drawPairs(t *rapid.T, n int, label string) [][]int {
	return rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, n-1), 2, 2), 0, 2*n).Draw(t, label)
}

// closure holds, for each task, all that it waits for.
func closure(edges map[*task][]*task) map[*task]map[*task]bool {
	all := map[*task]map[*task]bool{}
	for from := range edges {
		all[from] = map[*task]bool{}
		for queue := slices.Clone(edges[from]); len(queue) > 0; queue = queue[1:] {
			if !all[from][queue[0]] {
				all[from][queue[0]], queue = true, append(queue, edges[queue[0]]...)
			}
		}
	}
	return all
}

func edgesOf(tasks []*task) map[*task][]*task {
	edges := map[*task][]*task{}
	for _, t := range tasks {
		edges[t] = slices.Clone(t.after)
	}
	return edges
}

func TestArrangeKeepsEachPreferenceThatTheEarlierOnesAllow(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tasks := drawTasks(t, true)
		want := edgesOf(tasks)
		var preferences []preference
		for _, pair := range drawPairs(t, len(tasks), "preferences") {
			p := preference{first: tasks[pair[0]], then: tasks[pair[1]]}
			if preferences = append(preferences, p); p.first != p.then && !closure(want)[p.first][p.then] {
				want[p.then] = append(want[p.then], p.first)
			}
		}
		if cycle := arrange(tasks, preferences); cycle != nil {
			t.Fatalf("a cycle of %d in a graph with none", len(cycle))
		}
		for _, task := range tasks {
			if !slices.Equal(task.after, want[task]) {
				t.Fatalf("%s waits for %d tasks; want another %d", task.name, len(task.after), len(want[task]))
			}
		}
	})
}

func TestArrangeNamesACycleIfThereIsOne(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tasks := drawTasks(t, false)
		waits := closure(edgesOf(tasks))
		cycle := arrange(tasks, nil)
		if cyclic := slices.ContainsFunc(tasks, func(task *task) bool { return waits[task][task] }); cyclic != (cycle != nil) {
			t.Fatalf("the graph is cyclic: %t, but the cycle has %d tasks", cyclic, len(cycle))
		}
		for i, task := range cycle {
			if next := cycle[(i+1)%len(cycle)]; !slices.Contains(task.after, next) {
				t.Fatalf("%s does not wait for %s", task.name, next.name)
			}
		}
	})
}

func TestExecuteRunsInOrderAllThatNoFailureBlocks(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		tasks := drawTasks(t, true)
		var mu sync.Mutex
		var order []*task
		fates, fails := map[*task]string{}, map[*task]bool{}
		for _, task := range tasks {
			fates[task] = rapid.SampledFrom([]string{"succeeds", "succeeds", "succeeds", "fails", "panics"}).Draw(t, "fate")
			fails[task] = fates[task] != "succeeds"
		}
		results := execute(t.Context(), tasks, func(task *task) error {
			mu.Lock()
			defer mu.Unlock()
			order = append(order, task)
			switch fates[task] {
			case "panics":
				panic("on purpose")
			case "fails":
				return errors.New("on purpose")
			}
			return nil
		}, func(error) bool { return false })

		for task, before := range closure(edgesOf(tasks)) {
			at, blocked := slices.Index(order, task), false
			for first := range before {
				if blocked = blocked || fails[first]; at >= 0 && slices.Index(order, first) > at {
					t.Fatalf("%s ran before %s", task.name, first.name)
				}
			}
			err, ran := results[task]
			if ran == blocked || ran != (at >= 0) || slices.Contains(order[at+1:], task) || (err != nil) != (ran && fails[task]) {
				t.Fatalf("%s ran: %t, at %d, with %v; it is blocked: %t", task.name, ran, at, err, blocked)
			}
		}
	})
}

func TestExecuteStartsNothingOnceHalted(t *testing.T) {
	t.Parallel()
	tasks := make([]*task, 3*parallelism)
	for i := range tasks {
		tasks[i] = &task{}
	}
	if ran := execute(t.Context(), tasks, func(*task) error { return nil }, func(error) bool { return true }); len(ran) != parallelism {
		t.Errorf("%d tasks ran; want the first %d", len(ran), parallelism)
	}
}
