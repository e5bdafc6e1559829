package gateway

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tofugate/tofugate/internal/auth"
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

// traits are how an errand's request differs from a caller's own, but for what checkRecord and checkPlan refuse.
type traits struct {
	subject     string // of the gateway's own caller, for an errand that nobody has asked for
	kind        string // in the audit trail, in place of the request's own
	patient     bool   // it waits for its write to end, however long that takes
	skipsIdle   bool   // it makes no operation of a plan that would do nothing
	readsAll    bool   // it takes no member of a stack for fresh
	fromGit     bool   // it needs no approval, and its stack never expires
	fleetStacks bool   // it may write the stack of a fleet
	// closes says that its sweep has closed the namespace, and deletes all that refers to its record first.
	closes bool
}

var errands = map[Errand]traits{
	converging: {patient: true, skipsIdle: true, fromGit: true, fleetStacks: true},
	repairing:  {subject: "system:drift", skipsIdle: true, readsAll: true},
	expiring:   {subject: "system:expiry", kind: "expire", patient: true},
	rollingOut: {patient: true},
	emptying:   {patient: true, fleetStacks: true, closes: true},
}

func (e Errand) traits() traits { return errands[e] }

// ownCall is the gateway's, for an errand that nobody has asked for. It cannot import: a document that it
// applies again was written by a caller who may not have that grant.
func (e Errand) ownCall(s *Snapshot, namespace string) Call {
	grant := auth.Grant{Namespaces: []string{"*"}, Types: []string{"*"}, Allow: []auth.Verb{auth.Write, auth.Reveal}}
	caller := &auth.Caller{Identity: auth.Identity{Subject: e.traits().subject}, Grants: []auth.Grant{grant}}
	return Call{Snapshot: s, Caller: caller, RequestID: store.NewID("req_"), Namespace: namespace, swept: true}
}

// errDeclined is the cause of a refusal that leaves a record to whoever looks after it, and is no fault.
var errDeclined = errors.New("an errand does not do this")

func decline(why string) error {
	return problem.New(problem.Invalid, "it was left as it is, since %s", why).Because(errDeclined)
}

// checkRecord refuses a record, which may be nil, that its errand must leave alone. A write holds only if its
// record stays as it is here, so none can come between.
func (g *Gateway) checkRecord(ctx context.Context, r request, prior *record.Record) error {
	switch {
	case prior == nil:
		return nil
	case r.Errand == expiring && (prior.ExpiresAt.IsZero() || prior.ExpiresAt.After(time.Now())):
		return problem.New(problem.PreconditionFailed, "it has been renewed, and does not expire yet")
	case r.Errand != repairing && r.Errand != rollingOut || prior.Kind() == record.Object || prior.Lock != "":
		return nil
	case r.Errand == repairing && prior.Outdated(prior.TypeIn(r.Catalog)):
		return decline("a repair would also bring it to a new version of its blueprint; a rollout does both")
	}
	last, err := g.journal.Operation(ctx, prior.Operation)
	if errors.Is(err, store.ErrNotFound) {
		last = &store.Operation{}
	} else if err != nil {
		return err
	}
	switch {
	case slices.Contains([]string{"delete", "expire", "forget"}, last.Kind) && r.Errand == rollingOut:
		return decline("its last write was to " + last.Kind + " it or a part, which this would make again")
	case prior.Status != store.Ready && r.Errand == repairing && last.Caller != r.Caller.Subject:
		return decline("its last write did not finish")
	}
	return nil
}

// checkPlan refuses a plan that would do more than its errand may.
func (r request) checkPlan(p plan) error {
	switch {
	case r.Errand == repairing && p.deeds().destroy():
		return problem.New(problem.ReplaceRequired, "it was left as it is, since a repair would replace or destroy an object")
	case r.Errand == repairing && !p.keepsRecords():
		return decline("a record has been moved, imported or forgotten since its last apply, so a repair could make an object twice")
	case (r.Errand == repairing || r.Errand == rollingOut) && p.lacksWriteOnly():
		return decline("it needs write-only values, which are never stored; write it with those")
	case r.Errand == emptying && !r.DryRun && p.harm().DataLost != nil && !r.AllowDataLoss:
		return dataWouldBeLost(p.harm().DataLost)
	}
	return nil
}

// remadeWithout reports a change, which may be nil, that makes an object again without the write-only values that it had.
func remadeWithout(c *engine.Change) bool {
	remakes := c != nil && c.Prior != nil && (c.Action == tofu.Create || c.Action == tofu.Replace)
	return remakes && c.Prior.WriteOnly && !c.Goal.WriteOnly
}
