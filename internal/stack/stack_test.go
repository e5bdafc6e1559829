package stack_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testgateway"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
	"github.com/tofugate/tofugate/store"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var key = record.StackKey("acme", "app")

func open(t *testing.T) stack.Stacks {
	g := testgateway.Open(t, testgateway.Config)
	e := engine.New(func() *catalog.Catalog { return g.Catalog }, g.Pool, g.Journal, g.Logger)
	return stack.Stacks{Catalog: g.Catalog, Engine: e, Journal: g.Journal}
}

func documentOf(resources string) string { return "{version: 1, resources: {" + resources + "}}" }

func plan(t *testing.T, s stack.Stacks, permit stack.Permit, resources string) (*stack.Plan, error) {
	t.Helper()
	tree, err := doc.Parse([]byte(documentOf(resources)), doc.YAML)
	must(t, err)
	r := stack.Request{Key: key, Permit: permit}
	r.Document, err = document.Parse(tree)
	must(t, err)
	r.Owner, err = s.Journal.Get(t.Context(), key)
	must(t, err)
	return s.Plan(t.Context(), r)
}

const (
	a       = `a: {$type: test_object, name: a}, `
	b       = `b: {$type: test_object, name: b, value: "${a.id}"}, `
	db      = `db: {$type: test_nested, key: one}, `
	guarded = `guarded: {$type: test_dynamic, $lifecycle: {prevent_destroy: true}}, `
)

func TestPlan(t *testing.T) {
	t.Parallel()
	s := open(t)
	p, err := plan(t, s, stack.AllowAll, a+b+db+guarded)
	must(t, err)
	op := s.Journal.Begin(store.Operation{Kind: "apply", Target: key}, nil)
	outcome, err := s.Apply(t.Context(), op, p)
	if err != nil || outcome.Problem != nil || outcome.Record.Notes.Summary != (record.Summary{Create: 4}) {
		t.Fatalf("the apply gave %+v and %v", outcome, err)
	}
	for _, m := range p.Members {
		if m.Result.HasObject() || m.Change.Goal.Edges != nil || m.Change.Goal.Notes.PreventDestroy {
			t.Errorf("the runner changed the plan of %s", m.Address)
		}
	}

	for resources, want := range map[string]string{
		a + b + db + guarded: "; destroys [], loses [], of them wanted []",
		a + b + db + guarded + `c: {$data: test_object, name: a}`: "; destroys [], loses [], of them wanted []",
		a + db + guarded: "delete b; destroys [b], loses [], of them wanted []",
		a + b + guarded:  "delete db; destroys [db], loses [db], of them wanted []",
		a + b + guarded + `db: {$type: test_nested, key: two}`:           "replace db; destroys [db], loses [db], of them wanted [db]",
		a + b + guarded + `db: {$type: test_dynamic}`:                    "create db, delete db; destroys [db], loses [db], of them wanted [db]",
		a + b + guarded + `d: {$type: test_nested, key: one, $from: db}`: "none d; destroys [], loses [], of them wanted []",
		`a: {$type: test_object, name: z}, ` + b + db + guarded:          "replace a, update b; destroys [a], loses [], of them wanted []",
		a + b + db: "destroy_not_allowed",
		a + b + db + guarded + `twin: {$type: test_object, name: a}`: "already_exists",
		a + b + db + guarded + `nested: {$type: pair}`:               "invalid",
	} {
		var got string
		if p, err := plan(t, s, stack.AllowAll, resources); err != nil {
			got = string(problem.From(err).Code)
		} else {
			var changes []string
			for _, m := range p.Members {
				if m.Changes() {
					changes = append(changes, string(m.Action())+" "+m.Address)
				}
			}
			for _, r := range p.Removals {
				changes = append(changes, "delete "+r.Record.Address)
			}
			h := p.Harm()
			got = fmt.Sprintf("%s; destroys %v, loses %v, of them wanted %v", strings.Join(changes, ", "), h.Destroyed, h.DataLost, h.Replaced)
		}
		if got != want {
			t.Errorf("%s:\nwant %q\n not %q", resources, want, got)
		}
	}
}

func TestNoPermitAllowsNothing(t *testing.T) {
	t.Parallel()
	if _, err := plan(t, open(t), nil, a); !problem.Is(err, problem.Forbidden) {
		t.Errorf("want forbidden, not %v", err)
	}
}

func TestAReadThatNeverAnswersEndsWithItsRun(t *testing.T) {
	t.Parallel()
	for code, end := range map[string]func(g *testgateway.Gateway, operation string){
		"canceled": func(g *testgateway.Gateway, operation string) {
			g.Do("POST", "operations/"+operation+"/cancel", "").Is(200)
		},
		"interrupted": func(g *testgateway.Gateway, _ string) { g.Restart() },
	} {
		t.Run(code, func(t *testing.T) {
			t.Parallel()
			g := testgateway.Start(t, testgateway.Config)
			create := g.Stall("POST", "a")
			body := documentOf(a + `seen: {$data: test_object, name: "${a.name}"}`)
			operation := g.Do("PUT", "stacks/app", body, "Prefer", "respond-async").Is(202).At("/operation")
			<-create.Arrived
			read := g.Stall("GET", "")
			create.Release()
			<-read.Arrived
			g.Do("PUT", "stacks/app", documentOf(a)).Has("/code", "busy") // though no member is locked
			end(g, operation)
			g.Do("GET", "operations/"+operation, "", "Prefer", "wait=60").Has("/status", "failed").Has("/error/code", code)
			g.Do("PUT", "stacks/app", body).Is(200).Has("/status", "ready")
			g.Holds("a")
		})
	}
}

func TestTheSameKeyCarriesOnAfterAReadHasTimedOut(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, testgateway.Config+"    timeout: 3s\n")
	body := documentOf(`a: {$type: test_dynamic}, seen: {$data: test_object, name: found, $depends_on: [a]}`)
	g.Backend.Put(backend.Object{Name: "found"})
	g.Stall("GET", "")
	g.Do("PUT", "stacks/app", body, "Idempotency-Key", "k").Has("/code", "timeout")
	g.Do("PUT", "stacks/app", body, "Idempotency-Key", "k").Has("/status", "ready")
}

func TestAFailedCreateIsTakenBackOnlyForAnInstance(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, testgateway.Config)
	g.Backend.Inject(backend.Fault{Method: "POST", Name: "x.second", Status: 400})
	g.Do("PUT", "resources/pair/x", `{"spec": {"name": "x"}}`).Says("destroyed again")
	g.Do("GET", "resources/pair/x", "").Is(404)
	g.Holds()

	g.Backend.Inject(backend.Fault{Method: "POST", Name: "b", Status: 400})
	g.Do("PUT", "stacks/app", documentOf(a+b)).Says("status 400")
	g.Do("GET", "stacks/app", "").Has("/status", "failed").Has("/summary/create", "1")
	g.Holds("a")
}

func TestASavedPlanDoesWhatItShowedOrNothing(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, testgateway.Config)
	g.Do("PUT", "stacks/app", documentOf(a)).Is(201)
	id := g.Do("POST", "stacks/app/plans", documentOf(a+b)).Is(201).Has("/summary/create", "1").At("/id")
	g.Backend.Delete(g.Backend.Objects()[0].ID)
	g.Do("POST", "stacks/app/plans/"+id+"/apply", "").Has("/code", "stale_plan")
	g.Holds()
}

func TestAnImportThatIsIgnoredIsWarnedOf(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, testgateway.Config)
	ours, other := g.Backend.Put(backend.Object{Name: "a"}), g.Backend.Put(backend.Object{Name: "b"})
	importing := func(id string) string { return documentOf(`a: {$type: test_object, name: a, $import: ` + id + `}`) }
	g.Do("PUT", "stacks/app", importing(ours.ID)).Is(201)
	g.Do("PUT", "stacks/app", importing(ours.ID)).Is(200).Has("/warnings/0", "")
	g.Do("PUT", "stacks/app", importing(other.ID)).Is(200).Says("a: $import was ignored")
}
