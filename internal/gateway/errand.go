package gateway

import (
	"context"
	"slices"
	"time"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// Errand says which sweep a request is part of. It is empty for a caller's own. Its texts are a stored format.
type Errand string

const (
	converging Errand = "fleet"
	repairing  Errand = "repair"
	expiring   Errand = "expiry"
	rollingOut Errand = "rollout"
	emptying   Errand = "emptying"
)

// errandWait is how long a recurring sweep waits for one write, before it leaves that running and goes on.
const errandWait = 10 * time.Second

// caller is the gateway's own for an errand that nobody has asked for, and otherwise nil.
func (e Errand) caller() *auth.Caller {
	switch e {
	case repairing:
		return auth.Own("system:drift", "*")
	case expiring:
		return auth.Own("system:expiry", "*")
	}
	return nil
}

// patient reports a request that waits for its write to end, however long that takes.
func (r request) patient() bool {
	return r.approved == nil && slices.Contains([]Errand{converging, rollingOut, emptying}, r.Errand)
}

// skipsIdle reports an errand that makes no operation of a plan that would do nothing.
func (e Errand) skipsIdle() bool { return e == converging || e == repairing }

// checkRecord refuses a record, which may be nil, that is no longer what the errand selected it for. A write
// holds only if its record stays as it is here, so none can come between.
func (r request) checkRecord(prior *record.Record) error {
	switch {
	case prior == nil:
	case r.Errand == expiring && (prior.ExpiresAt.IsZero() || prior.ExpiresAt.After(time.Now())):
		return problem.New(problem.PreconditionFailed, "it has been renewed, and does not expire yet")
	case r.Errand != repairing || prior.Kind() == record.Object:
	case prior.Outdated(prior.TypeIn(r.Catalog)):
		return problem.New(problem.Invalid, "it was not repaired, since that would also bring it to a new version of its blueprint; a rollout does both")
	case prior.Status != store.Ready:
		return problem.New(problem.Invalid, "it was not repaired, since its last apply did not finish")
	}
	return nil
}

// checkPlan refuses a plan that would do more than its errand may.
func (r request) checkPlan(p plan) error {
	switch {
	case r.DryRun:
	case r.Errand == repairing && p.deeds().any(config.Replace, config.Delete, config.Forget):
		return problem.New(problem.ReplaceRequired, "it was not repaired, since that would replace or destroy an object")
	case r.Errand == repairing && slices.ContainsFunc(p.changes(), lacksWriteOnly):
		return problem.New(problem.Invalid, "it was not made again, since it had write-only values, which are never stored")
	case r.Errand == emptying && p.harm().DataLost != nil && !r.AllowDataLoss:
		return dataWouldBeLost(p.harm().DataLost)
	}
	return nil
}

func lacksWriteOnly(c *engine.Change) bool {
	return c.Action == tofu.Create && c.Prior != nil && c.Prior.WriteOnly && !c.Goal.WriteOnly
}

// send submits an order for a record.
func (g *Gateway) send(ctx context.Context, c Call, o order) (Answer, error) {
	r, err := g.requestFor(ctx, c, o)
	if err != nil {
		return Answer{}, err
	}
	return g.submit(ctx, r)
}

// deletion is the order to delete a resource or a stack.
func (c Call) deletion(r *record.Record, o Options) order {
	if r.Kind() == record.Stack {
		return order{Stack: &StackOrder{Options: o, Action: DeleteStack, Name: r.Name}}
	}
	return order{Resource: &Order{Options: o, Method: Delete, Type: c.typeName(r), Name: r.Name}}
}

// rewrite is the order to write a resource or a stack again, as it is.
func (c Call) rewrite(r *record.Record, o Options) order {
	if r.Kind() == record.Stack {
		o.Revision = r.Revision
		return order{Stack: &StackOrder{Options: o, Action: RestoreStack, Name: r.Name}}
	}
	return order{Resource: &Order{Options: o, Method: Patch, Type: c.typeName(r), Name: r.Name, Body: emptyBody}}
}

// lastOperation returns the newest operation on a record, or nil.
func (g *Gateway) lastOperation(ctx context.Context, key store.Key) (*store.Operation, error) {
	found, err := g.journal.Operations(ctx, store.OperationFilter{Namespace: key.Namespace, Types: []string{key.Type}, Name: key.Name, Limit: 1})
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// tellRefusal gives an errand's refusal an operation, and so an event, since it has no caller to be told.
// One that only says "not now" or "no longer" gets none.
func (g *Gateway) tellRefusal(ctx context.Context, c Call, kind string, r *record.Record, answer Answer, refusal error) error {
	quiet := []problem.Code{problem.Busy, problem.Throttled, problem.PreconditionFailed}
	if refusal == nil || answer.Operation != "" || ctx.Err() != nil || g.journal.Stopped() || slices.Contains(quiet, Problem(refusal).Code) {
		return nil
	}
	if now, err := g.journal.ByUID(ctx, r.UID); now == nil {
		return err
	}
	op := g.begin(c, kind, r.Key, nil)
	defer op.Leave()
	op.About = r
	return op.Finish(ctx, op.Failure(refusal))
}

// waves orders records so that each comes in a later wave than all that refer to it.
func waves(records []*record.Record) (all [][]*record.Record) {
	referrers := map[string]int{}
	for _, r := range records {
		for _, uid := range r.Edges {
			referrers[uid]++
		}
	}
	for len(records) > 0 {
		var wave, rest []*record.Record
		for _, r := range records {
			if referrers[r.UID] == 0 {
				wave = append(wave, r)
			} else {
				rest = append(rest, r)
			}
		}
		if wave == nil { // they were read at different moments, and so seem to make a cycle
			wave, rest = rest, nil
		}
		for _, r := range wave {
			for _, uid := range r.Edges {
				referrers[uid]--
			}
		}
		all, records = append(all, wave), rest
	}
	return all
}
