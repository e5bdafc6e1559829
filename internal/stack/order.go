package stack

import (
	"slices"
)

// task is one piece of work in a graph, on a member or on a removal.
type task struct {
	name    string
	member  *Member
	removal *Removal
	after   []*task
}

// preference is an order that is kept unless it would close a cycle.
type preference struct{ first, then *task }

// arrange adds the preferences to a graph, the earlier ones winning over the later. It returns a
// cycle if the graph has one even without them.
func arrange(tasks []*task, preferences []preference) (cycle []*task) {
	if stuck := unordered(tasks, nil); len(stuck) > 0 {
		return cycleIn(tasks, stuck)
	}
	// Only among the tasks that all the preferences together would hold up can one of them do harm.
	stuck := unordered(tasks, preferences)
	// A preference that is kept adds nothing before its first task, so the next one may reuse that.
	var last *task
	var before map[*task]bool
	for _, p := range preferences {
		doubtful := stuck[p.first] && stuck[p.then]
		if p.first != last {
			last, before = p.first, nil
		}
		if doubtful && before == nil {
			before = map[*task]bool{}
			p.first.gather(before, stuck)
		}
		if !doubtful || !before[p.then] {
			p.then.after = append(p.then.after, p.first)
		}
	}
	return nil
}

// unordered returns the tasks that are in a cycle, or wait for one.
func unordered(tasks []*task, preferences []preference) map[*task]bool {
	waiting, next := dependents(tasks)
	for _, p := range preferences {
		waiting[p.then]++
		next[p.first] = append(next[p.first], p.then)
	}
	ready := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return waiting[t] > 0 })
	for i := 0; i < len(ready); i++ {
		ready = release(ready, next[ready[i]], waiting)
	}
	stuck := map[*task]bool{}
	for t, n := range waiting {
		if n > 0 {
			stuck[t] = true
		}
	}
	return stuck
}

// release counts one wait off each of some tasks, and adds those that have no more to ready.
func release(ready, tasks []*task, waiting map[*task]int) []*task {
	for _, t := range tasks {
		waiting[t]--
		if waiting[t] == 0 {
			ready = append(ready, t)
		}
	}
	return ready
}

func dependents(tasks []*task) (waiting map[*task]int, next map[*task][]*task) {
	waiting, next = make(map[*task]int, len(tasks)), make(map[*task][]*task, len(tasks))
	for _, t := range tasks {
		waiting[t] = len(t.after)
		for _, first := range t.after {
			next[first] = append(next[first], t)
		}
	}
	return waiting, next
}

// gather adds the task, and all that it waits for within a set, to seen.
func (t *task) gather(seen, within map[*task]bool) {
	if seen[t] || !within[t] {
		return
	}
	seen[t] = true
	for _, first := range t.after {
		first.gather(seen, within)
	}
}

// cycleIn walks back from a stuck task until it meets itself.
func cycleIn(tasks []*task, stuck map[*task]bool) []*task {
	isStuck := func(t *task) bool { return stuck[t] }
	var path []*task
	place := map[*task]int{}
	for t := tasks[slices.IndexFunc(tasks, isStuck)]; ; t = t.after[slices.IndexFunc(t.after, isStuck)] {
		if i, seen := place[t]; seen {
			return path[i:]
		}
		place[t], path = len(path), append(path, t)
	}
}
