package cli

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tofugate/tofugate/api/client"
)

const remindEvery = 10 * time.Second

// watch runs a write, and prints its steps as they start and end. When the context ends, it cancels
// the operation and waits for the calls that are running, so that what it reports is what happened.
func (s *session) watch(ctx context.Context, run write) (*client.Stack, error) {
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	// Until the gateway has answered there is no operation to cancel, and hanging up would not stop one.
	waiting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	w := &watcher{session: s, steps: progress{printer: s.err}}
	defer context.AfterFunc(ctx, func() { w.interrupt(waiting) })()
	var failure *client.Problem
	stack, err := run(waiting, client.OnProgress(func(op *client.Operation) {
		if w.report(waiting, op); ctx.Err() != nil && op.Error != nil {
			failure = op.Error
			giveUp() // or a retryable failure would be tried again
		}
	}))
	if failure != nil {
		return nil, failure
	}
	return stack, err
}

// watcher cancels the operation of a write as soon as it has both that and an interrupt.
type watcher struct {
	*session

	mu          sync.Mutex
	steps       progress
	latest      *client.Operation
	interrupted bool
	cancelled   string // the id of an operation
}

func (w *watcher) report(ctx context.Context, op *client.Operation) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.steps.update(op, time.Now())
	w.latest = op
	w.cancelIfDue(ctx)
}

func (w *watcher) interrupt(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	fmt.Fprintln(w.err.w, "\nInterrupted. Cancelling, and waiting for the running calls. Interrupt again to leave without waiting.")
	w.interrupted = true
	w.cancelIfDue(ctx)
}

func (w *watcher) cancelIfDue(ctx context.Context) {
	op := w.latest
	if !w.interrupted || op == nil || op.Status != "running" || w.cancelled == op.ID {
		return
	}
	w.cancelled = op.ID
	if len(op.Progress.Steps) > 0 && op.Progress.Steps[0].Address == "" {
		w.err.line("A write to one object cannot be cancelled, so %s runs to its end.", plain(op.ID))
	} else if _, err := w.client.Cancel(ctx, w.namespace, op.ID); err != nil {
		w.err.notice(yellow, "Warning:", "the operation could not be cancelled, and goes on: "+err.Error())
	} else {
		w.err.line("Cancelled %s: nothing new will start.", plain(op.ID))
	}
}

// progress turns the successive states of an operation into lines.
type progress struct {
	*printer
	operation string
	steps     map[stepKey]*stepState
	ended     int
}

// stepKey tells steps apart. An address has two deletes if an earlier replacement left an object.
type stepKey struct {
	address, action string
	nth             int
}

type stepState struct {
	started, told time.Time
	ended         bool
}

var stepWords = map[string]struct{ starting, going, noun string }{
	"create": {"Creating", "creating", "Creation"},
	"update": {"Modifying", "modifying", "Modification"},
	"delete": {"Destroying", "destroying", "Destruction"},
}

func (p *progress) update(op *client.Operation, now time.Time) {
	if p.operation != op.ID {
		if p.operation != "" {
			p.line("Trying again, since the failure may pass.")
		}
		p.operation, p.steps, p.ended = op.ID, map[stepKey]*stepState{}, 0
	}
	seen := map[stepKey]int{}
	for _, step := range op.Progress.Steps {
		step.Address = cmp.Or(step.Address, op.Target) // the step of a single object has none
		kind := stepKey{address: step.Address, action: step.Action}
		if seen[kind]++; step.Status != "pending" {
			p.step(stepKey{step.Address, step.Action, seen[kind]}, step.Status, op.Progress.Total, now)
		}
	}
}

func (p *progress) step(key stepKey, status string, total int, now time.Time) {
	say := func(format string, args ...any) {
		p.line("%s %s", p.paint(bold, plain(key.address)+":"), fmt.Sprintf(format, args...))
	}
	words, state := stepWords[key.action], p.steps[key]
	if state == nil {
		state = &stepState{started: now, told: now}
		p.steps[key] = state
		say("%s...", words.starting)
	}
	elapsed := now.Sub(state.started).Round(time.Second)
	switch {
	case state.ended:
	case status != "running":
		state.ended, p.ended = true, p.ended+1
		result := map[string]string{"succeeded": "complete", "failed": p.paint(red, "failed")}[status]
		if result == "" {
			result = p.paint(yellow, "has an unknown outcome")
		}
		say("%s %s after %s [%d/%d]", words.noun, result, elapsed, p.ended, total)
	case now.Sub(state.told) >= remindEvery:
		state.told = now
		say("Still %s... [%s elapsed]", words.going, elapsed)
	}
}
