package journal_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testgateway"
	"github.com/tofugate/tofugate/store"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var key = store.Key{Namespace: "acme", Type: "test_object", Name: "a"}

// intend opens an operation with the step that creates a record.
func intend(t *testing.T, j *journal.Journal) (*journal.Operation, *journal.Step) {
	t.Helper()
	op := j.Begin(store.Operation{Kind: "create", Target: key}, nil)
	goal := record.New(store.NewID(""), key, journal.Now())
	goal.Revision = 1
	step := op.NewStep("create", nil, goal)
	must(t, op.Intend(t.Context(), step, journal.Change{After: step.Lock(store.Creating)}))
	return op, step
}

func TestRecoveryTakesOnlyWhatNobodyAttendsTo(t *testing.T) {
	t.Parallel()
	j := testgateway.Open(t, testgateway.Config).Journal
	op, step := intend(t, j)
	must(t, op.Start(t.Context(), step))
	if taken, err := j.TakeOver(t.Context()); err != nil || len(taken) != 0 {
		t.Fatalf("took %d operations that were attended to: %v", len(taken), err)
	}
	op.Leave()
	taken, err := j.TakeOver(t.Context())
	if err != nil || len(taken) != 1 {
		t.Fatalf("took %d operations: %v", len(taken), err)
	}
	steps, err := taken[0].OpenSteps(t.Context())
	must(t, err)
	if len(steps) != 1 || steps[0].Status != store.Running || steps[0].Held.Lock != op.ID || steps[0].Goal.UID != step.Goal.UID {
		t.Errorf("the open steps are %+v", steps)
	}
}

func TestALateResultDecidesAnUnknownRecord(t *testing.T) {
	t.Parallel()
	j := testgateway.Open(t, testgateway.Config).Journal
	op, step := intend(t, j)
	check := func(status store.Status, progress store.Progress) {
		t.Helper()
		r, err := j.Get(t.Context(), key)
		must(t, err)
		stored, err := j.Operation(t.Context(), op.ID)
		must(t, err)
		if r.Status != status || r.Lock != "" || stored.Status != progress {
			t.Fatalf("the record is %s with the lock %q, and the operation %s", r.Status, r.Lock, stored.Status)
		}
	}
	_, err := op.End(t.Context(), step, step.Lost(errors.New("no answer")))
	must(t, err)
	check(store.Unknown, store.Undecided)
	op.EndLate(t.Context(), step, step.Done(step.Goal))
	check(store.Ready, store.Succeeded)
}

func TestAnObservationYieldsToWrites(t *testing.T) {
	t.Parallel()
	j := testgateway.Open(t, testgateway.Config).Journal
	op, step := intend(t, j)
	outcome, err := op.End(t.Context(), step, step.Done(step.Goal))
	must(t, err)
	planned := outcome.Record
	is := func(want store.Status) {
		t.Helper()
		if r, err := j.Get(t.Context(), key); err != nil || r.Status != want {
			t.Fatalf("want a record that is %s, not %+v and %v", want, r, err)
		}
	}

	must(t, j.Observe(t.Context(), planned, planned.Clone(), ""))
	write := j.Begin(store.Operation{Kind: "update", Target: key}, nil)
	must(t, write.Commit(t.Context(), journal.Change{Before: planned, After: planned.Locked(write.ID, store.Updating)}))
	must(t, j.Observe(t.Context(), planned, planned.Gone(journal.Now()), ""))
	is(store.Updating)

	// Of two reads, the slow one does not bring back an object that the other has found gone.
	before, err := j.Get(t.Context(), key)
	must(t, err)
	must(t, j.Observe(t.Context(), before, before.Gone(journal.Now()), ""))
	must(t, j.Observe(t.Context(), before, before.Clone(), ""))
	is(store.Missing)
}

func TestAPanicInTheBackgroundIsLoggedWithoutItsValue(t *testing.T) {
	t.Parallel()
	g := testgateway.Open(t, testgateway.Config)
	g.Journal.Go(t.Context(), func(context.Context) { panic("a secret value") })
	g.Journal.Wait()
	if log := g.Log(); !strings.Contains(log, "panic in an operation") || strings.Contains(log, "a secret value") {
		t.Error("the log must have the panic, and not its value")
	}
}

func TestARejectedOutcomeWaitsInTheSpoolForTheNextStart(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, testgateway.Config)
	db, err := sql.Open("sqlite", filepath.Join(g.Config.DataDir, "tofugate.db")+"?_pragma=busy_timeout(60000)")
	must(t, err)
	defer db.Close()
	spooled := func(want int) {
		t.Helper()
		if files, err := os.ReadDir(filepath.Join(g.Config.DataDir, "spool")); err != nil || len(files) != want {
			t.Fatalf("want %d outcomes in the spool, not %v and %v", want, files, err)
		}
	}
	_, err = db.Exec(`CREATE TRIGGER objection BEFORE UPDATE ON records BEGIN SELECT RAISE(ABORT, 'the trigger objects'); END`)
	must(t, err)

	// With no import id, only the spool knows that the create worked.
	const path, body = "resources/test_dynamic/a", `{"spec": {"input": 1}}`
	g.Do("PUT", path, body, "Idempotency-Key", "k").Is(500).Has("/code", "internal").Says("the store rejects its outcome")
	if log := g.Log(); strings.Count(log, "the store rejects an outcome") != 1 || !strings.Contains(log, "the trigger objects") {
		t.Error("the log must say once why the outcome was rejected")
	}
	spooled(1)
	g.Restart()
	spooled(1)
	g.Do("GET", path, "").Is(200).Has("/status", "creating")

	_, err = db.Exec(`DROP TRIGGER objection`)
	must(t, err)
	g.Restart()
	g.Do("PUT", path, body, "Idempotency-Key", "k").Is(201).Has("/status", "ready")
	g.Stop()
	spooled(0)
}
