package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// approvalLife is how long a write awaits approval before it lapses.
const approvalLife = 7 * 24 * time.Hour

// petition is the terms of an operation that needs approval. Its JSON form is a stored format.
type petition struct {
	Requester auth.Identity `json:"requester"`
	Errand    Errand        `json:"errand,omitempty"`
	// Instigators have brought about an errand that nobody asked for, and so count as its requesters.
	Instigators []string `json:"instigators,omitempty"`
	Order       []byte   `json:"order,omitempty"` // a gob of order, until it is decided
	Digest      string   `json:"digest"`
	Deeds       deeds    `json:"deeds"`
	// One of these two is the write's dry run, with nothing revealed.
	Resource *client.Resource     `json:"resource,omitempty"`
	Stack    *client.Stack        `json:"stack,omitempty"`
	Goal     *client.ApprovalGoal `json:"goal,omitempty"`
	// Revision and Types are the target's, for events.
	Revision  int64      `json:"revision"`
	Types     []string   `json:"types,omitempty"`
	Decisions []decision `json:"decisions,omitempty"`
}

// decision is one approver's.
type decision struct {
	By       auth.Identity `json:"by"`
	Approved bool          `json:"approved"`
	Comment  string        `json:"comment,omitempty"`
	At       time.Time     `json:"at"`
}

// order is a write of either kind, as plain data. Its gob form is a stored format: unlike JSON, that keeps
// each scalar's text and position.
type order struct {
	Resource *Order
	Stack    *StackOrder
}

// requestFor makes a caller's request of an order.
func (g *Gateway) requestFor(ctx context.Context, c Call, o order) (request, error) {
	if o.Stack != nil {
		return g.stackRequestFor(StackWrite{c, *o.Stack})
	}
	return g.resourceRequest(ctx, Write{c, *o.Resource})
}

// petitionOf returns nil for an operation that has needed no approval.
func petitionOf(op *store.Operation) (*petition, error) {
	outcome, err := journal.OutcomeOf(op)
	if err != nil || outcome.Terms == nil || record.KindOf(op.Target.Type) == record.Many {
		return nil, err
	}
	p := new(petition)
	return p, json.Unmarshal(outcome.Terms, p)
}

// about is all that events need of the target's record.
func (p *petition) about(key store.Key) *record.Record {
	r := record.New("", key, time.Time{})
	r.Revision, r.Notes.Types = p.Revision, p.Types
	return r
}

// digest is the same for two plans that do the same to the same revision of a record, which may be nil. For
// an expiry, it is also of the same date.
func (r request) digest(p plan, prior *record.Record) string {
	parts := []any{p.digest(), p.deeds()}
	if prior != nil {
		parts = append(parts, view.ETag(prior))
	}
	if r.Errand == expiring {
		parts = append(parts, prior.ExpiresAt)
	}
	return engine.Sum(parts...)
}

// review is the step of a write at which rules for approvals hold. It returns the petition with which the
// write must wait, or nil if it may go ahead.
func (g *Gateway) review(ctx context.Context, r request, p plan, prior *record.Record) (*petition, error) {
	switch {
	case r.approved != nil && r.digest(p, prior) != r.approved.petition.Digest:
		return nil, problem.New(problem.StalePlan, "the record, its objects or the rules have changed")
	case r.approved != nil || len(r.rulesFor(p)) == 0:
		return nil, nil
	case p.holdsWriteOnly():
		return nil, problem.New(problem.Invalid, "this write needs approval, but it holds write-only values, which are never stored and so "+
			"cannot wait for one; send them in a write that needs none, or take them from $ephemeral in a stack")
	}
	var stored bytes.Buffer
	if err := gob.NewEncoder(&stored).Encode(r.order); err != nil {
		return nil, err
	}
	asked := &petition{Requester: r.Caller.Identity, Errand: r.Errand, Order: stored.Bytes(), Digest: r.digest(p, prior), Deeds: p.deeds()}
	for _, known := range []*record.Record{prior, p.goal()} {
		if known != nil {
			asked.Types = record.Union(asked.Types, known.Notes.Types)
		}
	}
	if prior != nil {
		asked.Revision = prior.Revision
	}
	if goal := p.goal(); goal != nil {
		asked.Goal = view.ApprovalGoal(goal.TypeIn(r.Catalog), goal, p.ttl())
	}
	preview, err := p.preview(ctx, false)
	if err != nil {
		return nil, err
	}
	asked.Resource, _ = preview.(*client.Resource)
	asked.Stack, _ = preview.(*client.Stack)
	asked.Instigators, err = g.instigators(ctx, r.Errand, prior)
	return asked, err
}

// instigators lists the callers who could have caused an errand on purpose. For an expiry that is whoever sent the
// ttl. A repair carries out what was last written, to the record and to those that its values come from.
func (g *Gateway) instigators(ctx context.Context, e Errand, r *record.Record) (subjects []string, err error) {
	if e == expiring {
		return []string{r.ExpiresBy}, nil
	}
	if e != repairing {
		return nil, nil
	}
	uids := []string{r.UID}
	for i := 0; i < len(uids); i++ { // the list grows
		source, err := g.journal.ByUID(ctx, uids[i])
		if source == nil {
			return nil, cmp.Or(err, store.ErrStale)
		}
		revisions, err := g.journal.Revisions(ctx, source, source.Revision, store.DefaultRevisions)
		if err != nil {
			return nil, err
		}
		if last := slices.IndexFunc(revisions, func(r journal.Revision) bool { return r.Caller != e.traits().subject }); last >= 0 {
			subjects = append(subjects, revisions[last].Caller)
		}
		for _, uid := range source.Edges {
			if !slices.Contains(uids, uid) {
				uids = append(uids, uid)
			}
		}
	}
	return subjects, nil
}

// rulesFor lists the rules for approvals that hold for a plan.
func (r request) rulesFor(p plan) []config.Approval {
	if r.Errand.traits().fromGit || len(r.Config.Approvals) == 0 {
		return nil
	}
	return r.approvalsFor(p.deeds())
}

// foretellApproval reports whether a write would have to wait, and if so adds a warning to its dry run.
func (r request) foretellApproval(p plan, preview any) bool {
	var approvers []string
	for _, rule := range r.rulesFor(p) {
		approvers = append(approvers, strings.Join(slices.Concat(rule.Subjects, rule.Groups), " or "))
	}
	if approvers == nil {
		return false
	}
	warning := "this write would await approval by " + strings.Join(record.Union(approvers), ", and by ")
	switch preview := preview.(type) {
	case *client.Resource:
		preview.Warnings = append(preview.Warnings, warning)
	case *client.Stack:
		preview.Plan.Warnings = append(preview.Plan.Warnings, warning)
	}
	return true
}

// await stores a write that needs approval. The gateway's own errands come round again and again, so each
// asks only once for the same thing.
func (g *Gateway) await(ctx context.Context, r request, kind string, key *store.Idempotency, asked *petition, prior *record.Record) (ending, error) {
	if r.Errand != "" {
		waiting, err := g.journal.Operations(ctx, store.OperationFilter{
			Namespace: r.Namespace, Types: []string{r.key.Type}, Name: r.key.Name, Status: store.Awaiting, Limit: 20,
		})
		if err != nil {
			return ending{}, err
		}
		for _, op := range waiting {
			if earlier, _ := petitionOf(op); earlier != nil && op.Caller == r.Caller.Subject && earlier.Digest == asked.Digest {
				return endingOf(op)
			}
		}
	}
	op := g.begin(r.Call, kind, r.key, key)
	defer op.Leave()
	op.Terms, op.About, op.Closable = record.Marshal(asked), asked.about(r.key), !r.Errand.traits().closes
	return ending{target: r.key, operation: op.ID, pending: true, awaiting: asked}, op.Await(ctx, prior)
}

// show is the body of the 202 for a write that awaits approval: its dry run, which says so.
func (p *petition) show(operation string) any {
	if p.Stack != nil {
		p.Stack.Status, p.Stack.Operation = string(store.Awaiting), operation
		return p.Stack
	}
	p.Resource.Status, p.Resource.Operation = string(store.Awaiting), operation
	return p.Resource
}

// unmet lists the rules that hold for a petition, and that none of its approvers has met.
func (c Call) unmet(p *petition) []config.Approval {
	return slices.DeleteFunc(c.approvalsFor(p.Deeds), func(rule config.Approval) bool {
		return slices.ContainsFunc(p.Decisions, func(d decision) bool {
			approver := c.Auth.Recall(d.By)
			return d.Approved && approver.MayAny(auth.Read, c.Namespace) && approver.Among(rule.Subjects, rule.Groups)
		})
	})
}

// describe adds to an operation what its approvers must see, and what they have said.
func (c Call) describe(shown *client.Operation, p *petition) {
	shown.Approval = &client.Approval{Goal: p.Goal, Needs: []client.Approvers{}, Decisions: []client.Decision{}, LapsesAt: shown.CreatedAt.Add(approvalLife)}
	if p.Stack != nil {
		shown.Plan = p.Stack.Plan
	} else {
		shown.Change = p.Resource.Change
	}
	for _, d := range p.Decisions {
		shown.Approval.Decisions = append(shown.Approval.Decisions, client.Decision{Subject: d.By.Subject, Approved: d.Approved, Comment: d.Comment, At: d.At})
	}
	if shown.Status != string(store.Awaiting) {
		return
	}
	for _, rule := range c.unmet(p) {
		shown.Approval.Needs = append(shown.Approval.Needs, client.Approvers{Subjects: view.List(rule.Subjects), Groups: view.List(rule.Groups)})
	}
}

// approved is a write that has all its approvals, on its way through submit.
type approved struct {
	row      *store.Operation // as it was read, awaiting them
	petition *petition
}

// resume carries on with an operation that awaits approval, under its petition as that now is.
func (g *Gateway) resume(ctx context.Context, row *store.Operation, p *petition) (*journal.Operation, error) {
	op, err := g.journal.Resume(ctx, row)
	if err != nil {
		return nil, err
	}
	op.Terms, op.About = record.Marshal(p), p.about(row.Target)
	return op, nil
}

// takeOrder takes the write out of a petition that is being decided, and so needs it no longer.
func (p *petition) takeOrder() (o order, err error) {
	err = gob.NewDecoder(bytes.NewReader(p.Order)).Decode(&o)
	p.Order = nil
	return o, err
}
