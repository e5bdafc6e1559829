package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testgateway"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// bench is an engine on real parts, which writes test_object.
type bench struct {
	*testgateway.Gateway
	t      *testing.T
	engine *engine.Engine
	typ    *catalog.Type
}

func newBench(t *testing.T, config string) bench {
	g := testgateway.Open(t, config)
	e := engine.New(func() *catalog.Catalog { return g.Catalog }, g.Pool, g.Journal, g.Logger)
	return bench{Gateway: g, t: t, engine: e, typ: g.Catalog.Resource("test_object")}
}

func (b bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func key(name string) store.Key { return store.Key{Namespace: "acme", Type: "test_object", Name: name} }

func (b bench) get(name string) *record.Record {
	b.t.Helper()
	r, err := b.Journal.Get(b.t.Context(), key(name))
	b.must(err)
	return r
}

// plan plans a spec, in YAML, for the record of a name.
func (b bench) plan(name, spec string, edits ...func(*engine.Desired)) *engine.Change {
	b.t.Helper()
	tree, err := doc.Parse([]byte(spec), doc.YAML)
	b.must(err)
	d := &engine.Desired{Type: b.typ, Key: key(name)}
	d.Spec, err = b.typ.Decode(tree, false)
	b.must(err)
	for _, edit := range edits {
		edit(d)
	}
	c, err := b.engine.Plan(b.t.Context(), b.get(name), d)
	b.must(err)
	return c
}

// start applies a change in the background. Wait returns its error, or else the outcome's problem.
func (b bench) start(ctx context.Context, c *engine.Change) (op *journal.Operation, wait func() error) {
	op = b.Journal.Begin(store.Operation{Kind: "write", Target: c.Goal.Key}, nil)
	done := make(chan error, 1)
	go func() {
		defer op.Leave()
		outcome, err := b.engine.Apply(ctx, op, c)
		if outcome.Problem != nil {
			err = outcome.Problem
		}
		done <- err
	}()
	return op, func() error { return <-done }
}

func (b bench) apply(c *engine.Change) error {
	_, wait := b.start(b.t.Context(), c)
	return wait()
}

func importing(id string) func(*engine.Desired) { return func(d *engine.Desired) { d.ImportID = id } }

func TestPlan(t *testing.T) {
	t.Parallel()
	b := newBench(t, testgateway.Config)
	b.must(b.apply(b.plan("a", `{name: a, value: one}`)))
	foreign := b.Backend.Put(backend.Object{Name: "foreign"})
	for _, c := range []struct {
		record, spec string
		edit         func(*engine.Desired)
		want         string
	}{
		{"new", `{name: new}`, importing(""), "create in 1 steps at [], revision 1"},
		{"a", `{name: a, value: one}`, importing(""), "none in 0 steps at [], revision 1, idle"},
		{"a", `{name: a, value: one}`, func(d *engine.Desired) { d.Labels = map[string]string{"k": "v"} }, "none in 0 steps at [], revision 2"},
		{"a", `{name: a, value: two}`, importing(""), "update in 1 steps at [/value], revision 2"},
		{"a", `{name: b, value: one}`, importing(""), "replace in 2 steps at [/id /name], revision 2"},
		{"a", `{name: a, value: one}`, func(d *engine.Desired) { d.Replace = true }, "replace in 2 steps at [/id], revision 2"},
		{"new", `{name: foreign}`, importing(foreign.ID), "none in 0 steps at [], revision 1"},
	} {
		change := b.plan(c.record, c.spec, c.edit)
		got := fmt.Sprintf("%s in %d steps at %v, revision %d", change.Action, change.Steps(), change.Changed(), change.Goal.Revision)
		if change.Idle() {
			got += ", idle"
		}
		if got != c.want {
			t.Errorf("%s as %s: want %q, not %q", c.record, c.spec, c.want, got)
		}
	}
	if b.Holds("a", "foreign"); b.get("new") != nil {
		t.Error("a plan made a record")
	}
}

func TestStranded(t *testing.T) {
	t.Parallel()
	b := newBench(t, testgateway.Config)
	b.must(b.apply(b.plan("a", `{name: a}`)))
	for want, edit := range map[string]func(*record.Record){
		"<nil>":                           func(*record.Record) {},
		"a newer version of the gateway":  func(r *record.Record) { r.Format++ },
		"a newer version of the provider": func(r *record.Record) { r.Raw = &record.RawState{State: tofu.State{SchemaVersion: 9}} },
		"the region mars":                 func(r *record.Record) { r.Region = "mars" },
	} {
		r := b.get("a")
		edit(r)
		if got := fmt.Sprint(engine.Stranded(b.typ, r)); !strings.Contains(got, want) {
			t.Errorf("want %q in %q", want, got)
		}
	}
	if err := engine.Stranded(nil, b.get("a")); !problem.Is(err, problem.NotServed) {
		t.Errorf("with no type: %v", err)
	}
}

func TestTheIntentIsStoredBeforeTheCallWhichNothingCancels(t *testing.T) {
	t.Parallel()
	b := newBench(t, testgateway.Config)
	stall := b.Stall("POST", "a")
	ctx, cancel := context.WithCancel(t.Context())
	op, wait := b.start(ctx, b.plan("a", `{name: a}`))
	<-stall.Arrived
	steps, err := b.Journal.Steps(t.Context(), op.ID)
	b.must(err)
	if r := b.get("a"); r.Lock != op.ID || r.Status != store.Creating || len(steps) != 1 || steps[0].Status != store.Running {
		t.Errorf("during the call the record is %+v, and the steps are %+v", r, steps)
	}
	cancel()
	stall.Release()
	b.must(wait())
	if r := b.get("a"); r.Lock != "" || r.ObjectID != b.Backend.Objects()[0].ID {
		t.Errorf("after the call the record is %+v", r)
	}
}

func TestAStalePlanIsNotApplied(t *testing.T) {
	t.Parallel()
	b := newBench(t, testgateway.Config)
	b.must(b.apply(b.plan("a", `{name: a}`)))
	stale := b.plan("a", `{name: a, value: stale}`)
	b.must(b.apply(b.plan("a", `{name: a, value: fresh}`)))
	if err := b.apply(stale); !errors.Is(err, store.ErrStale) || b.Backend.Objects()[0].Value != "fresh" {
		t.Errorf("the stale plan gave %v, and left %+v", err, b.Backend.Objects())
	}
}

func TestAReaderNeverMakesAWriterFail(t *testing.T) {
	t.Parallel()
	b := newBench(t, testgateway.Config)
	b.must(b.apply(b.plan("a", `{name: a}`)))
	planned := b.plan("a", `{name: a, value: two}`)
	before := b.get("a")
	_, err := b.engine.Refresh(t.Context(), b.typ, before)
	b.must(err)
	if b.get("a").ObservedAt.Equal(before.ObservedAt) {
		t.Error("the refresh recorded nothing")
	}
	b.must(b.apply(planned))
}

func TestACreateTakesOverNoObjectAndNoClaim(t *testing.T) {
	t.Parallel()
	b := newBench(t, testgateway.Config)
	b.Backend.Put(backend.Object{Name: "foreign"})
	if err := b.apply(b.plan("a", `{name: foreign}`)); !problem.Is(err, problem.AlreadyExists) || b.get("a") != nil {
		t.Errorf("creating what exists gave %v", err)
	}
	stall := b.Stall("POST", "twin")
	_, wait := b.start(t.Context(), b.plan("first", `{name: twin}`))
	<-stall.Arrived
	if err := b.apply(b.plan("second", `{name: twin}`)); !problem.Is(err, problem.AlreadyExists) {
		t.Errorf("creating what another record is creating gave %v", err)
	}
	stall.Release()
	b.must(wait())
	b.Holds("foreign", "twin")
}

func TestACreateInDoubtIsNeverRepeatedBlindly(t *testing.T) {
	t.Parallel()
	b := newBench(t, strings.Replace(testgateway.Config, `{import_id: "name:${spec.name}"}`, "{}", 1))
	b.Backend.Inject(backend.Fault{Method: "POST", AfterCommit: true, Reset: true})
	change := b.plan("a", `{name: a}`)
	if err := b.apply(change); err == nil || b.get("a") == nil || b.get("a").Status != store.Unknown {
		t.Fatalf("the create gave %v, and left %+v", err, b.get("a"))
	}
	_, err := b.engine.Plan(t.Context(), b.get("a"), &engine.Desired{Type: b.typ, Key: key("a"), Spec: &catalog.Spec{Value: change.After}})
	if !problem.Is(err, problem.OutcomeUnknown) {
		t.Errorf("planning it again gave %v", err)
	}
}

func TestAReadWithNoDeadlineGetsTheProvidersTimeout(t *testing.T) {
	t.Parallel()
	b := newBench(t, testgateway.Config+"    timeout: 50ms\n")
	source := b.Catalog.DataSource("test_object")
	spec, err := source.Decode(doc.NewMap().With("name", doc.Text("a")), false)
	b.must(err)
	b.Stall("GET", "")
	if _, err := b.engine.ReadData(context.WithoutCancel(t.Context()), source, key("a"), "", spec); !problem.Is(err, problem.Timeout) {
		t.Errorf("the read gave %v", err)
	}
}

func TestAWriteThatWaitsForItsTurnHoldsNoSlot(t *testing.T) {
	t.Parallel()
	b := newBench(t, strings.Replace(testgateway.Config, `{import_id: "name:${spec.name}"}`, `{serialize_by: "${ns}"}`, 1)+"    pool: {parallelism: 2}\n")
	first, second, third := b.plan("a", `{name: a}`), b.plan("b", `{name: b}`), b.plan("c", `{name: c}`)
	stall := b.Stall("POST", "a")
	_, firstDone := b.start(t.Context(), first)
	<-stall.Arrived
	waiter, secondDone := b.start(t.Context(), second)
	<-waiter.Opened()
	b.plan("d", `{name: d}`) // which takes the other slot

	ctx, cancel := context.WithCancel(t.Context())
	quitter, thirdDone := b.start(ctx, third)
	<-quitter.Opened()
	cancel()
	if err := thirdDone(); err == nil || b.get("c") != nil {
		t.Errorf("a cancelled wait gave %v, and left %+v", err, b.get("c"))
	}
	b.Holds()
	stall.Release()
	b.must(errors.Join(firstDone(), secondDone()))
	b.Holds("a", "b")
}

func TestAnImportIDThatIsIgnoredIsWarnedOf(t *testing.T) {
	t.Parallel()
	b := newBench(t, strings.Replace(testgateway.Config, `{import_id: "name:${spec.name}"}`, "{}", 1))
	ours, other := b.Backend.Put(backend.Object{Name: "a"}), b.Backend.Put(backend.Object{Name: "b"})
	b.must(b.apply(b.plan("a", `{name: a}`, importing("name:a"))))
	b.must(b.apply(b.plan("a", `{name: a, value: changed}`)))
	for id, warns := range map[string]bool{"": false, "name:a": false, ours.ID: false, other.ID: true} {
		c := b.plan("a", `{name: a, value: changed}`, importing(id))
		if strings.Contains(fmt.Sprint(c.Warnings), "import_id was ignored") != warns || !c.Idle() {
			t.Errorf("with the id %q the plan is %s, and warns %q", id, c.Action, c.Warnings)
		}
	}
	b.must(b.apply(b.plan("made", `{name: made}`)))
	if c := b.plan("made", `{name: made}`, importing("name:made")); c.Warnings != nil {
		t.Errorf("another id of the record's own object is warned of: %q", c.Warnings)
	}
}

func TestASlowStartDoesNotUseUpTheTimeToSettle(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	wrapper, pidFile, slow := filepath.Join(dir, "terraform-provider-test"), filepath.Join(dir, "pid"), filepath.Join(dir, "slow")
	script := fmt.Sprintf("#!/bin/sh\n[ -e %q ] && /bin/sleep 6\necho $$ > %q\nexec %q\n", slow, pidFile, testenv.TestProvider(t, 1))
	if err := os.WriteFile(wrapper, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	b := newBench(t, strings.Replace(testgateway.Config, "${env.TEST_PROVIDER}", wrapper, 1)+"    timeout: 5s\n")
	stall := b.Backend.Inject(backend.Fault{Method: "POST", AfterCommit: true, Stall: true})
	_, wait := b.start(t.Context(), b.plan("a", `{name: a}`))
	<-stall.Arrived
	b.must(os.WriteFile(slow, nil, 0o600))
	text, err := os.ReadFile(pidFile)
	b.must(err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	b.must(err)
	provider, err := os.FindProcess(pid)
	b.must(err)
	b.must(provider.Kill())
	b.must(wait())
	b.Holds("a")
}
