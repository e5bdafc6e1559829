package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// maxAttempts bounds how often a write is planned anew because another came between.
const maxAttempts = 5

// Options are what every write takes. Their gob form is a stored format.
type Options struct {
	DryRun, AllowReplace, AllowDestroy, AllowDataLoss, Forget bool
	IfMatch, IfNoneMatch                                      []string // ETags, or "*"
	IdempotencyKey                                            string
	// Wait is how long to wait for the write to finish. The config's wait bounds it.
	Wait time.Duration
	Size int64 // of the body, in bytes
	// Revision makes the write restore that one, in place of taking a body.
	Revision int64
	Errand   Errand
}

// Answer is the result of a request for one record, of whatever kind.
type Answer struct {
	Body      any // nil after a delete
	Name      string
	ETag      string
	Created   bool
	Operation string // the write's, if it has one
	Pending   bool   // the operation has not finished
	Awaiting  bool   // it is pending for want of approval, or after a dry run would be
	Replayed  bool   // an earlier request with the same idempotency key did the work
}

// request is a write by any caller, to a record of any kind.
type request struct {
	Call
	Options
	key      store.Key
	kind     string // in the audit trail, unless the plan knows better
	target   target
	consent  consent
	timeout  time.Duration // for planning
	order    order         // all that it takes to make the request again
	approved *approved     // nil unless it is being made again, with its approvals
}

// target is what differs between the kinds of record that a request can write.
type target interface {
	// authorize checks all that takes no record.
	authorize() error
	// fingerprint tells the request from any other with the same idempotency key.
	fingerprint() string
	// plan refuses whatever can be refused, and writes nothing. Prior is nil if there is no record.
	// Earlier is how the same request ended before, if it is to be finished now.
	plan(ctx context.Context, key store.Key, prior *record.Record, earlier *ending) (plan, error)
	// show renders the record that the write has left.
	show(r *record.Record, reveal bool, warnings []string) (any, error)
	// explain adds to a failure what the caller needs to carry on. Left may be nil.
	explain(p *problem.Problem, left *record.Record)
}

// plan is a planned write.
type plan interface {
	// kind names it in the audit trail, or is empty to go by the request.
	kind() string
	// idle reports whether applying it would do nothing.
	idle() bool
	harm() engine.Harm
	growth() engine.Growth
	deeds() deeds
	// keepsRecords reports whether it only brings the objects of records that exist back to their specs.
	keepsRecords() bool
	// lacksWriteOnly reports whether it would put nothing, or a default, in place of a write-only value.
	lacksWriteOnly() bool
	// digest is the same for two plans that do the same.
	digest() string
	holdsWriteOnly() bool
	// goal is the record that it leads to, or nil if that ends.
	goal() *record.Record
	// ttl is what the request says of the record's life, or nil if it says nothing.
	ttl() *doc.Node
	expire(at time.Time, by string)
	// refuse is the problem with its harm, to which the caller has not agreed.
	refuse() error
	// preview shows it, or foretells why it would be refused.
	preview(ctx context.Context, reveal bool) (any, error)
	// apply carries it out. An error means what that of engine.Apply does.
	apply(context.Context, *journal.Operation) (journal.Outcome, error)
}

// submit is the way of every write: authorize, replay, plan, quotas, dry run, consent, approval, run, wait,
// answer. A rule that is to hold for all writes belongs here.
func (g *Gateway) submit(ctx context.Context, r request) (Answer, error) {
	if err := r.target.authorize(); err != nil {
		return Answer{}, err
	}
	seat, err := g.seat(r)
	if err != nil {
		return Answer{}, err
	}
	defer seat.release()
	key := r.idempotencyKey()
	for range maxAttempts {
		earlier, final, err := g.replay(ctx, key, seat.deadline)
		switch {
		case err != nil:
			return Answer{}, err
		case final:
			return g.answer(ctx, r, *earlier)
		case earlier != nil:
			r.key = earlier.target // which has the name that was generated then
		}
		e, err := g.attempt(ctx, r, seat, key, earlier)
		if err == nil {
			return g.answer(ctx, r, e)
		}
		err = g.remember(ctx, r, key, err)
		if !errors.Is(err, store.ErrStale) && !errors.Is(err, store.ErrKeyTaken) {
			return Answer{}, err
		}
	}
	return Answer{}, store.ErrStale
}

// attempt plans a request, and takes the plan as far as the request asks. An error means that nothing
// was changed.
func (g *Gateway) attempt(ctx context.Context, r request, seat *seat, key *store.Idempotency, earlier *ending) (e ending, err error) {
	var p plan
	var room *store.Room
	var asked *petition
	var prior *record.Record
	err = g.reading(ctx, r.timeout, func(ctx context.Context) (err error) {
		if p, prior, err = g.plan(ctx, r, earlier); err != nil {
			return err
		}
		switch room, err = g.room(ctx, r, p); {
		case err != nil:
		case r.DryRun: // which shows harm, and so needs no consent
			e.preview, err = p.preview(ctx, r.Reveal)
			e.wouldWait = r.foretellApproval(p, e.preview)
		case !r.consent.covers(p.harm()):
			err = p.refuse()
		default:
			asked, err = g.review(ctx, r, p, prior)
		}
		return err
	})
	switch {
	case err != nil:
		return e, err
	case r.DryRun:
		return e, g.auditReveal(ctx, r.Call, r.key)
	case asked != nil:
		return g.await(ctx, r, r.kindOf(p), key, asked, prior)
	case r.Errand.traits().skipsIdle && r.approved == nil && p.idle():
		return e, nil
	}
	op, err := g.operationFor(ctx, r, p, key)
	if err != nil {
		return e, err
	}
	op.Room, op.Closable = room, !r.Errand.traits().closes
	return g.wait(ctx, r, seat, op, g.run(ctx, seat, op, p))
}

// plan returns a request's plan, and the record that it was made against, which may be nil.
func (g *Gateway) plan(ctx context.Context, r request, earlier *ending) (plan, *record.Record, error) {
	prior, err := g.journal.Get(ctx, r.key)
	if err != nil {
		return nil, nil, err
	}
	if err := prior.Writable(); err != nil && !r.Forget {
		return nil, nil, err
	}
	if err := g.checkRecord(ctx, r, prior); err != nil {
		return nil, nil, err
	}
	p, err := r.target.plan(ctx, r.key, prior, earlier)
	if err != nil {
		return nil, nil, err
	}
	return p, prior, cmp.Or(r.checkPlan(p), r.setExpiry(p, prior))
}

// kindOf names a planned request in the audit trail.
func (r request) kindOf(p plan) string { return cmp.Or(r.Errand.traits().kind, p.kind(), r.kind) }

// patient reports a request that waits for its write to end. An approver waits only as any caller does.
func (r request) patient() bool { return r.Errand.traits().patient && r.approved == nil }

// operationFor begins a plan's operation, or resumes the one that has awaited approval for it.
func (g *Gateway) operationFor(ctx context.Context, r request, p plan, key *store.Idempotency) (*journal.Operation, error) {
	if r.approved != nil {
		return g.resume(ctx, r.approved.row, r.approved.petition)
	}
	return g.begin(r.Call, r.kindOf(p), r.key, key), nil
}

// consent is what a caller has agreed to lose.
type consent struct {
	objects  bool
	data     bool
	unwanted bool // the data of objects that are no longer declared, or are declared absent
}

// fullConsent is that of a request whose very purpose is to destroy, or to do what was shown.
var fullConsent = consent{objects: true, data: true}

func (c consent) covers(h engine.Harm) bool {
	lost := h.DataLost
	if c.unwanted {
		lost = h.Replaced
	}
	return h.Destroyed == nil && h.Immutable == nil || c.objects && (lost == nil || c.data)
}

// consentQuery is the query that agrees to some harm, given the flag that agrees to destroying objects.
func consentQuery(flag string, h engine.Harm) string {
	if h.DataLost != nil {
		return "?" + flag + "=true&allow_data_loss=true"
	}
	return "?" + flag + "=true"
}

// checkPreconditions holds a record, which may be nil, against the conditional headers. On the retry
// of a create, the record that it left does not count as existing.
func (o Options) checkPreconditions(prior *record.Record, retry bool) error {
	matches := func(tags []string) bool { return slices.Contains(tags, "*") || slices.Contains(tags, view.ETag(prior)) }
	switch {
	case prior == nil && o.IfMatch != nil:
		return problem.New(problem.PreconditionFailed, "If-Match is set, but there is no such record")
	case prior == nil:
	case o.IfMatch != nil && !matches(o.IfMatch):
		return problem.New(problem.PreconditionFailed, "the record has changed: its ETag is now %s", view.ETag(prior))
	case matches(o.IfNoneMatch) && !retry:
		return problem.New(problem.PreconditionFailed, "If-None-Match is set, but the record exists")
	}
	return nil
}

// ending is how a request ended, or how it stands.
type ending struct {
	journal.Outcome
	preview   any // of a dry run, which has nothing else but wouldWait
	wouldWait bool
	target    store.Key
	operation string
	pending   bool
	awaiting  *petition // nil unless it is pending for want of approval
	replayed  bool
}

func endingOf(op *store.Operation) (ending, error) {
	outcome, err := journal.OutcomeOf(op)
	e := ending{Outcome: outcome, target: op.Target, operation: op.ID, pending: op.Status == store.Running}
	if err == nil && op.Status == store.Awaiting {
		e.pending = true
		e.awaiting, err = petitionOf(op)
	}
	return e, err
}

// answer renders an ending.
func (g *Gateway) answer(ctx context.Context, r request, e ending) (Answer, error) {
	a := Answer{Body: e.preview, Created: e.Created, Operation: e.operation, Pending: e.pending, Awaiting: e.wouldWait, Replayed: e.replayed}
	if e.Problem != nil {
		p := *e.Problem
		r.target.explain(&p, e.Record)
		return a, &p
	}
	if e.awaiting != nil {
		a.Body, a.Awaiting = e.awaiting.show(e.operation), true
		return a, nil
	}
	var err error
	if e.pending && e.Record == nil {
		if e.Record, err = g.journal.Get(ctx, e.target); err == nil && e.Record == nil {
			err = problem.New(problem.Busy, "the operation %s has just ended; send the request again for its outcome", e.operation)
		}
	}
	if e.Record == nil {
		return a, err
	}
	if g.auditReveal(ctx, r.Call, e.target) != nil {
		// The write has been made, so it must not be reported as failed.
		r.Reveal, e.Warnings = false, append(e.Warnings, "nothing is revealed, since that could not be audited")
	}
	a.Name, a.ETag = e.Record.Name, view.ETag(e.Record)
	a.Body, err = r.target.show(e.Record, r.Reveal, view.List(e.Warnings))
	return a, err
}
