package gateway

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/store"
)

const maxComment = 1000

// Verdict is what an approver says of an operation.
type Verdict struct {
	Operation string
	Approve   bool
	Body      *doc.Node     // nil, or an object with a comment
	Wait      time.Duration // for the write, as in Options
}

// Decide approves or rejects an operation that awaits approval. The last approval that it needs runs
// it, and if it then fails, so does this. To say the same again changes nothing.
func (g *Gateway) Decide(ctx context.Context, c Call, v Verdict) (*client.Operation, error) {
	comment, err := readComment(v.Body)
	if err != nil {
		return nil, err
	}
	d := decision{By: c.Caller.Identity, Approved: v.Approve, Comment: comment, At: journal.Now()}
	err = journal.ErrDecided
	for i := 0; i < maxAttempts && errors.Is(err, journal.ErrDecided); i++ {
		err = g.decide(ctx, c, v, d)
	}
	if errors.Is(err, journal.ErrDecided) {
		return nil, problem.New(problem.Busy, "others are deciding on this operation")
	} else if err != nil {
		return nil, err
	}
	op, err := g.findOperation(ctx, c, v.Operation)
	if err != nil {
		return nil, err
	}
	if outcome, _ := journal.OutcomeOf(op); v.Approve && outcome.Problem != nil { // showOperation has any error
		return nil, outcome.Problem
	}
	return g.showOperation(ctx, c, op)
}

func readComment(body *doc.Node) (string, error) {
	if body.IsNull() {
		return "", nil
	}
	if err := checkPlainKeys(body, "comment"); err != nil {
		return "", err
	}
	reader := &bodyReader{tree: body}
	comment := reader.text("comment")
	if utf8.RuneCountInString(comment) > maxComment {
		reader.fault("/comment", body.Get("comment"), "must have at most 1000 characters")
	}
	return comment, invalid(reader.faults, nil)
}

func (g *Gateway) decide(ctx context.Context, c Call, v Verdict, d decision) error {
	row, err := g.findOperation(ctx, c, v.Operation)
	if err != nil {
		return err
	}
	p, err := petitionOf(row)
	if err != nil {
		return err
	}
	if p == nil {
		return problem.New(problem.AlreadyDecided, "the operation %s has needed no approval", row.ID)
	}
	same := func(other decision) bool { return other.By.Subject == d.By.Subject && other.Approved == d.Approved }
	if row.Status != store.Awaiting {
		return alreadyDecided(row, slices.ContainsFunc(p.Decisions, same))
	}
	if err := c.mayDecide(p); err != nil {
		return err
	}
	p.Decisions = append(slices.DeleteFunc(p.Decisions, same), d)
	switch {
	case !d.Approved:
		return g.endAwaiting(ctx, row, p, problem.New(problem.Rejected, "%s rejected this write", d.By.Subject))
	case len(c.unmet(p)) == 0:
		return g.runApproved(ctx, c, approved{row, p}, v.Wait)
	}
	op, err := g.resume(ctx, row, p)
	if err != nil {
		return err
	}
	defer op.Leave()
	return op.Await(ctx, nil)
}

// alreadyDecided is the problem with a decision that comes too late, unless it only repeats one.
func alreadyDecided(row *store.Operation, repeated bool) error {
	switch outcome, _ := journal.OutcomeOf(row); { // its terms have been read
	case repeated:
		return nil
	case outcome.Problem != nil && outcome.Problem.Code == problem.ApprovalLapsed:
		return outcome.Problem
	}
	return problem.New(problem.AlreadyDecided, "the operation %s no longer awaits approval: its status is %s", row.ID, row.Status)
}

func (c Call) mayDecide(p *petition) error {
	rules := c.approvalsFor(p.Deeds)
	switch {
	case c.Caller.Subject == p.Requester.Subject || slices.Contains(p.Instigators, c.Caller.Subject):
		return problem.New(problem.Forbidden, "%s asked for this write, or brought it about, so another must decide on it; cancel withdraws it", c.Caller.Subject)
	case len(rules) == 0:
		return problem.New(problem.Forbidden, "no rule asks for an approval of this write any more; cancel it, and send it again")
	case !slices.ContainsFunc(rules, func(rule config.Approval) bool { return c.Caller.Among(rule.Subjects, rule.Groups) }):
		return problem.New(problem.Forbidden, "%s is not among the approvers of this write", c.Caller.Subject)
	}
	return nil
}

// runApproved submits a write again, with the grants that its requester has now. A refusal that will not
// pass ends the operation. After any other it still awaits the approval, which can be given again.
func (g *Gateway) runApproved(ctx context.Context, approver Call, a approved, wait time.Duration) error {
	o, err := a.petition.takeOrder()
	if err != nil {
		return err
	}
	c := Call{Snapshot: approver.Snapshot, Caller: approver.Auth.Recall(a.petition.Requester), RequestID: a.row.RequestID, Namespace: approver.Namespace}
	if errand := a.petition.Errand; errand.traits().subject != "" {
		c = errand.ownCall(c.Snapshot, c.Namespace)
	}
	r, err := g.requestFor(ctx, c, o)
	var answer Answer
	if err == nil {
		r.key, r.approved = a.row.Target, &a // the key has any name that was generated
		r.Wait, r.Size = wait, 0
		answer, err = g.submit(ctx, r)
	}
	if answer.Operation != "" {
		return nil // its outcome is in the store
	}
	refusal := Problem(err)
	if errors.Is(err, journal.ErrDecided) || refusal.Retryable || refusal.Status >= http.StatusInternalServerError {
		return err
	}
	if refusal.Code != problem.Forbidden && refusal.Code != problem.QuotaExceeded {
		refusal = problem.New(problem.StalePlan, "the write would no longer do what was approved, so nothing was changed: %s", refusal.Detail)
	}
	return g.endAwaiting(ctx, a.row, a.petition, refusal)
}

// endAwaiting fails an operation that awaits approval.
func (g *Gateway) endAwaiting(ctx context.Context, row *store.Operation, p *petition, why error) error {
	p.Order = nil
	op, err := g.resume(ctx, row, p)
	if err != nil {
		return err
	}
	defer op.Leave()
	return op.Finish(ctx, op.Failure(why))
}

// withdraw fails an operation that awaits approval, unless it has been decided meanwhile. It returns the
// operation as it then is.
func (g *Gateway) withdraw(ctx context.Context, row *store.Operation, why error) (*store.Operation, error) {
	for range maxAttempts {
		p, err := petitionOf(row)
		if err != nil || row.Status != store.Awaiting {
			return row, err
		}
		if err := g.endAwaiting(ctx, row, p, why); err != nil && !errors.Is(err, journal.ErrDecided) {
			return nil, err
		}
		if row, err = g.journal.Operation(ctx, row.ID); err != nil {
			return nil, err
		}
	}
	return row, nil
}

// lapse ends an operation that has awaited approval for too long, and returns any other as it is.
func (g *Gateway) lapse(ctx context.Context, row *store.Operation) (*store.Operation, error) {
	if row.Status != store.Awaiting || time.Since(row.CreatedAt) < approvalLife {
		return row, nil
	}
	return g.withdraw(ctx, row, problem.New(problem.ApprovalLapsed, "nobody approved this write within 7 days; send it again"))
}

// lapseAll is lapse for those that nobody asks after.
func (g *Gateway) lapseAll(ctx context.Context) error {
	rows, err := g.journal.AwaitingSince(ctx, time.Now().Add(-approvalLife), 1000)
	for _, row := range rows {
		if _, err := g.lapse(ctx, row); err != nil {
			return err
		}
	}
	return err
}
