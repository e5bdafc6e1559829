package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/retry"
	"github.com/tofugate/tofugate/store"
)

// A sweep that a caller asks for, a rollout or the emptying of a namespace, is an operation with a step for
// each record. So it has an idempotency key and can be cancelled. The operation is its lease, the steps are
// its cursor, and recovery carries it on.

// busyPatience is how long an item waits for another write to its record, such as its own before a crash.
const busyPatience = 2 * time.Minute

// bulkTerms are the terms of such an operation. Their JSON form is a stored format.
type bulkTerms struct {
	Errand        Errand        `json:"errand"`
	Requester     auth.Identity `json:"requester"`
	Parallel      int           `json:"parallel"`
	MaxFailures   int           `json:"max_failures"` // that it goes on after
	AllowReplace  bool          `json:"allow_replace,omitempty"`
	AllowDataLoss bool          `json:"allow_data_loss,omitempty"`
	Forget        bool          `json:"forget,omitempty"`
	Blueprint     string        `json:"blueprint,omitempty"` // the digest that a rollout brings instances to
}

func (t bulkTerms) options() Options {
	return Options{Errand: t.Errand, AllowReplace: t.AllowReplace, AllowDataLoss: t.AllowDataLoss, Forget: t.Forget}
}

// The statuses of an item.
const (
	itemPending   = "pending"
	itemRunning   = "running"
	itemSucceeded = "succeeded"
	itemFailed    = "failed"
	itemSkipped   = "skipped" // it needs consent that it was not given, or its errand has declined it
	itemAwaiting  = string(store.Awaiting)
)

// item is one record's step. Its JSON form is a stored format.
type item struct {
	Key       store.Key        `json:"key"`
	Wave      int              `json:"wave,omitempty"` // it starts once all of the waves before have ended
	Status    string           `json:"status"`
	Operation string           `json:"operation,omitempty"`
	Problem   *problem.Problem `json:"problem,omitempty"`

	number int
}

func (it *item) open() bool { return it.Status == itemPending || it.Status == itemRunning }

// end takes over how the item's write has ended.
func (it *item) end(answer Answer, err error) {
	it.Status, it.Operation, it.Problem = itemSucceeded, answer.Operation, nil
	switch {
	case err != nil:
		it.Status, it.Problem = itemFailed, new(*Problem(err))
		it.Problem.Plan = nil
		if answer.Operation == "" && (it.Problem.Code == problem.ReplaceRequired || errors.Is(err, errDeclined)) {
			it.Status = itemSkipped
		}
	case answer.Awaiting:
		it.Status = itemAwaiting
	}
}

func (s *Snapshot) stepOf(t bulkTerms, it *item) store.Step {
	step := store.Step{Number: it.number, Address: s.as(it.Key.Type) + "/" + it.Key.Name, Action: "update", Payload: record.Marshal(it)}
	if t.Errand == emptying {
		step.Action = "delete"
	}
	switch it.Status {
	case itemPending, itemRunning, itemSucceeded:
		step.Status = store.Progress(it.Status)
	default:
		step.Status = store.Unsuccessful
	}
	return step
}

func (g *Gateway) itemsOf(ctx context.Context, operation string) ([]*item, error) {
	steps, err := g.journal.Steps(ctx, operation)
	items := make([]*item, len(steps))
	for i, step := range steps {
		items[i] = &item{number: step.Number}
		err = cmp.Or(err, json.Unmarshal(step.Payload, items[i]))
	}
	return items, err
}

// bulkRequest asks for such a sweep.
type bulkRequest struct {
	Call
	key    *store.Idempotency // nil for none
	kind   string
	target store.Key
	terms  bulkTerms
	choose func(context.Context) ([]*item, error) // which may refuse it all
}

// startBulk stores a sweep and starts it, unless its key leads to one. It returns the id of its operation.
func (g *Gateway) startBulk(ctx context.Context, r bulkRequest) (id string, replayed bool, err error) {
	leave, err := g.admit(r.Call)
	if err != nil {
		return "", false, err
	}
	defer leave()
	for range maxAttempts {
		earlier, final, err := g.replay(ctx, r.key, time.Now())
		if err != nil {
			return "", false, err
		} else if final {
			return earlier.operation, true, nil
		}
		var items []*item
		if err := g.reading(ctx, ownerTimeout, func(ctx context.Context) (err error) { items, err = r.choose(ctx); return err }); err != nil {
			return "", false, err
		}
		op := g.begin(r.Call, r.kind, r.target, r.key)
		op.Terms, op.Closable = record.Marshal(r.terms), true
		op.Expect(len(items))
		if err = (&bulk{gateway: g, op: op, terms: r.terms}).add(ctx, items); err == nil {
			g.working.Go(func() { g.carryOn(ctx, op) })
			return op.ID, false, nil
		}
		op.Leave()
		if !errors.Is(err, store.ErrKeyTaken) {
			return "", false, err
		}
	}
	return "", false, store.ErrStale
}

// bulk is such a sweep on the replica that runs it.
type bulk struct {
	gateway *Gateway
	op      *journal.Operation
	terms   bulkTerms
	items   []*item

	mu       sync.Mutex
	failures int
}

// halt ends a sweep for good. After any other error it is left for recovery to carry on.
type halt struct{ *problem.Problem }

// carryOn runs a sweep from where its steps say that it is, and then leaves its operation.
func (g *Gateway) carryOn(ctx context.Context, op *journal.Operation) {
	ctx, release := g.journal.UntilStop(context.WithoutCancel(ctx), 0)
	defer release()
	err := g.guard(ctx, op, func() error {
		b := &bulk{gateway: g, op: op}
		err := b.run(ctx)
		if halted, ok := errors.AsType[halt](err); ok {
			return op.Finish(ctx, op.Failure(halted.Problem))
		} else if err != nil {
			return err
		}
		return op.Finish(ctx, journal.Outcome{})
	})
	if err != nil && !g.journal.Stopped() {
		g.log.WarnContext(ctx, "a sweep was interrupted, and will be carried on", "operation", op.ID, "error", err)
	}
}

func (b *bulk) run(ctx context.Context) (err error) {
	if err := json.Unmarshal(b.op.Terms, &b.terms); err != nil {
		return halt{problem.From(err)}
	}
	if b.items, err = b.gateway.itemsOf(ctx, b.op.ID); err != nil {
		return err
	}
	if b.terms.Errand == emptying {
		if err := b.withdrawAwaiting(ctx); err != nil {
			return err
		}
	}
	b.failures = len(b.having(itemFailed))
	for {
		open := slices.DeleteFunc(slices.Clone(b.items), func(it *item) bool { return !it.open() })
		if len(open) == 0 && b.terms.Errand == emptying && len(b.having(itemSucceeded)) == len(b.items) {
			if open, err = b.addLeftovers(ctx); err != nil {
				return err
			}
		}
		if len(open) == 0 {
			return b.verdict()
		}
		wave := open[0].Wave
		open = slices.DeleteFunc(open, func(it *item) bool { return it.Wave != wave })
		err := b.gateway.sweeper.Each(ctx, len(open), b.terms.Parallel, func(i int) error { return b.work(ctx, open[i]) })
		if errors.Is(err, errTooManyFailures) {
			return b.verdict()
		} else if err != nil {
			return err
		}
	}
}

// add stores more items.
func (b *bulk) add(ctx context.Context, items []*item) error {
	steps := make([]store.Step, len(items))
	for i, it := range items {
		it.number, it.Status = len(b.items)+i+1, itemPending
		steps[i] = b.gateway.Snapshot().stepOf(b.terms, it)
	}
	b.items = append(b.items, items...)
	return b.op.Note(ctx, steps...)
}

func (b *bulk) having(statuses ...string) []*item {
	return slices.DeleteFunc(slices.Clone(b.items), func(it *item) bool { return !slices.Contains(statuses, it.Status) })
}

// verdict says why a sweep that starts no more has failed, if it has.
func (b *bulk) verdict() error {
	left := b.having(itemFailed)
	if b.terms.Errand == emptying {
		left = b.having(itemAwaiting, itemFailed, itemSkipped)
	}
	if len(left) == 0 {
		return nil
	}
	why := func(it *item) *problem.Problem {
		return cmp.Or(it.Problem, problem.New(problem.InUse, "its deletion awaits approval, as the operation %s", it.Operation))
	}
	var faults []problem.Fault
	for _, it := range left[:min(len(left), 100)] {
		name := fmt.Sprintf("%s/%s/%s", it.Key.Namespace, b.gateway.Snapshot().as(it.Key.Type), it.Key.Name)
		faults = append(faults, problem.Fault{Detail: name + ": " + why(it).Detail})
	}
	first := why(left[0])
	failure := problem.Of(first.Code, faults...)
	failure.Status, failure.Retryable = first.Status, first.Retryable
	return halt{failure}
}

var errTooManyFailures = errors.New("more items have failed than may")

// work does one item. One that was running when its replica stopped is done again, whatever else has
// happened since, so that its status is true.
func (b *bulk) work(ctx context.Context, it *item) error {
	g := b.gateway
	if it.Status == itemPending {
		if err := b.mayGoOn(ctx); err != nil {
			return err
		}
	}
	it.Status = itemRunning
	if err := b.op.Note(ctx, g.Snapshot().stepOf(b.terms, it)); err != nil {
		return err
	}
	patience, cancel := context.WithTimeout(ctx, busyPatience)
	defer cancel()
	var answer Answer
	var failure error
	_ = retry.While(patience, errRunning, time.Second, func() error {
		answer, failure = b.write(ctx, it)
		if failure != nil && answer.Operation == "" && Problem(failure).Code == problem.Busy {
			return errRunning
		}
		return nil
	})
	if answer.Pending && !answer.Awaiting || failure != nil && g.journal.Stopped() ||
		errors.Is(failure, store.ErrUnavailable) || errors.Is(failure, journal.ErrNoLease) {
		return journal.ErrUnsettled // which says nothing of the item
	}
	it.end(answer, failure)
	if it.Status == itemFailed {
		b.mu.Lock()
		b.failures++
		b.mu.Unlock()
	}
	return b.op.Note(ctx, g.Snapshot().stepOf(b.terms, it))
}

// mayGoOn says why no more items are to be started, if none are.
func (b *bulk) mayGoOn(ctx context.Context) error {
	b.mu.Lock()
	failures := b.failures
	b.mu.Unlock()
	if failures > b.terms.MaxFailures {
		return errTooManyFailures
	}
	row, err := b.gateway.journal.Operation(ctx, b.op.ID)
	switch {
	case err != nil:
		return err
	case row.Canceled:
		return halt{problem.New(problem.Canceled, "the operation was cancelled")}
	case b.terms.Errand == rollingOut:
		return b.checkBlueprint(b.gateway.Snapshot())
	}
	return nil
}

// write makes an item's request, under the config in force and with the grants that its requester has now.
func (b *bulk) write(ctx context.Context, it *item) (Answer, error) {
	g := b.gateway
	s := g.Snapshot()
	c := Call{Snapshot: s, Caller: s.Auth.Recall(b.terms.Requester), RequestID: b.op.ID, Namespace: it.Key.Namespace}
	r, err := g.journal.Get(ctx, it.Key)
	switch {
	case err != nil:
		return Answer{}, err
	case b.terms.Errand == rollingOut:
		return b.bringUpToDate(ctx, c, r)
	case r == nil:
		return Answer{}, nil
	}
	return g.send(ctx, c, c.deletion(r, b.terms.options()))
}
