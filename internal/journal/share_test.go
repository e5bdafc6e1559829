package journal_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/testgateway"
	"github.com/tofugate/tofugate/store"
)

func TestARefusedStepDoesNotFailThoseThatShareItsCommit(t *testing.T) {
	t.Parallel()
	j := testgateway.Open(t, testgateway.Config).Journal
	owner := record.New(store.NewID(""), record.StackKey("acme", "app"), journal.Now())
	op := j.Begin(store.Operation{Kind: "apply", Target: owner.Key}, nil)
	must(t, op.Commit(t.Context(), journal.Change{After: owner.Locked(op.ID, store.Creating)}))

	// Each claim is wanted by two members, so a commit that both are in is refused.
	const claims = 30
	refusals := make([]error, 2*claims)
	var steps sync.WaitGroup
	for i := range refusals {
		steps.Go(func() {
			goal := record.New(store.NewID(""), store.Key{Namespace: "acme", Type: "test_object"}, journal.Now())
			goal.Parent, goal.Address, goal.Claims = owner.UID, fmt.Sprint("m", i), []string{fmt.Sprint(i / 2)}
			step := op.NewStep("create", nil, goal)
			if refusals[i] = op.Intend(t.Context(), step, journal.Change{After: step.Lock(store.Creating)}); refusals[i] == nil {
				if _, err := op.End(t.Context(), step, step.Done(goal)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	steps.Wait()
	for claim := range claims {
		a, b := refusals[2*claim], refusals[2*claim+1]
		if taken, ok := errors.AsType[*store.ClaimError](errors.Join(a, b)); !ok || a != nil && b != nil || taken.Claim != fmt.Sprint(claim) {
			t.Errorf("those who want claim %d got %v and %v", claim, a, b)
		}
	}
	members, err := j.Members(t.Context(), owner)
	must(t, err)
	counts, err := j.CountSteps(t.Context(), []string{op.ID})
	must(t, err)
	if len(members) != claims || len(counts[op.ID]) != 1 || counts[op.ID][store.Succeeded] != claims {
		t.Errorf("there are %d members, and the steps are %v", len(members), counts)
	}
	for _, m := range members {
		if m.Status != store.Ready || m.Lock != "" {
			t.Errorf("%s is %s, with the lock %q", m.Address, m.Status, m.Lock)
		}
	}
}
