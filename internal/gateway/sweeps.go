package gateway

import (
	"context"
	"slices"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// send submits an errand.
func (g *Gateway) send(ctx context.Context, c Call, o order) (Answer, error) {
	c.swept = true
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
