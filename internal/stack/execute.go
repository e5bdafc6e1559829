package stack

import (
	"context"
	"slices"

	"github.com/tofugate/tofugate/internal/fair"
	"github.com/tofugate/tofugate/internal/problem"
)

// parallelism bounds the tasks in flight. Each provider's own bound applies within it.
const parallelism = 64

// results holds the error of each task that ran, which is nil if it succeeded.
type results map[*task]error

func (r results) succeeded(t *task) bool {
	err, ran := r[t]
	return ran && err == nil
}

// execute works on each task once all that it comes after have succeeded, and on independent ones side
// by side. A failure or a panic holds up only the tasks that wait for it. Once halts says so of a
// task's result, no more are started. Each takes one of the context's shares of the CPU.
func execute(ctx context.Context, tasks []*task, work func(*task) error, halts func(error) bool) results {
	type result struct {
		task *task
		err  error
	}
	waiting, next := dependents(tasks)
	ready := slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return waiting[t] > 0 })
	all, todo, done := results{}, make(chan *task, parallelism), make(chan result, parallelism)
	defer close(todo)
	for range min(parallelism, len(tasks)) { // a goroutine for each task would have to grow its stack anew
		go func() {
			for t := range todo {
				finish := fair.Run(ctx)
				err := problem.Catch(func() error { return work(t) })
				finish()
				done <- result{t, err}
			}
		}()
	}
	running, halted := 0, false
	for {
		for len(ready) > 0 && running < parallelism && !halted {
			todo <- ready[0]
			ready = ready[1:]
			running++
		}
		if running == 0 {
			return all
		}
		last := <-done
		running--
		all[last.task] = last.err
		halted = halted || halts(last.err)
		if last.err != nil {
			continue
		}
		ready = release(ready, next[last.task], waiting)
	}
}

// executeAll stops at the first failure, and returns it.
func executeAll(ctx context.Context, tasks []*task, work func(*task) error) (failure error) {
	execute(ctx, tasks, work, func(err error) bool {
		failure = err
		return err != nil
	})
	return failure
}

// forEach is executeAll for items that wait for nothing.
func forEach[T any](ctx context.Context, items []T, work func(T) error) error {
	tasks, itemOf := make([]*task, len(items)), map[*task]T{}
	for i, item := range items {
		tasks[i] = &task{}
		itemOf[tasks[i]] = item
	}
	return executeAll(ctx, tasks, func(t *task) error { return work(itemOf[t]) })
}
