package gateway_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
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

// kind is a way to write an object called NAME.first.
type kind struct {
	path, template string
	storedType     string
	others         []string // the suffixes of what else it makes
	consent, code  string   // to a replacement
}

var kinds = map[string]kind{
	"object": {
		"resources/test_object/x", `{"spec": {"name": "%s.first", "value": %q}}`, "test_object", nil, "?allow_replace=true", "replace_required",
	},
	"instance": {
		"resources/pair/x", `{"spec": {"name": %q, "value": %q}}`, "$blueprint.pair", []string{".second"}, "?allow_replace=true", "replace_required",
	},
	"stack": {
		"stacks/x", `{"version": 1, "resources": {"first": {"$type": "test_object", "name": "%s.first", "value": %q}}}`, "$stack", nil,
		"?allow_destroy=true", "destroy_not_allowed",
	},
}

func (k kind) body(name, value string) string { return fmt.Sprintf(k.template, name, value) }

func (k kind) objects(name string) []string {
	names := []string{name + ".first"}
	for _, suffix := range k.others {
		names = append(names, name+suffix)
	}
	return names
}

func forEachKind(t *testing.T, config string, test func(*testing.T, *testgateway.Gateway, kind)) {
	t.Parallel()
	for name, k := range kinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, testgateway.Start(t, config), k)
		})
	}
}

func TestADryRunWritesNothingAndHarmNeedsConsent(t *testing.T) {
	forEachKind(t, testgateway.Config, func(_ *testing.T, g *testgateway.Gateway, k kind) {
		g.Do("PUT", k.path+"?dry_run=true", k.body("a", ""), "Idempotency-Key", "k").Is(200).Says(`"action":"create"`)
		g.Do("GET", k.path, "").Is(404)
		g.Do("GET", "operations", "").Is(200).Has("/items/0/id", "")
		g.Holds()

		g.Do("PUT", k.path, k.body("a", ""), "Idempotency-Key", "k").Is(201)
		g.Do("PUT", k.path+"?dry_run=true", k.body("b", "")).Is(200).Says(`"action":"replace"`)
		g.Do("PUT", k.path, k.body("b", "")).Is(409).Has("/code", k.code).Says(k.consent)
		g.Holds(k.objects("a")...)
		g.Do("PUT", k.path+k.consent, k.body("b", "")).Is(200)
		g.Holds(k.objects("b")...)
		g.Do("DELETE", k.path, "").Is(204)
		g.Holds()
	})
}

func TestAKeyIsUsedOnce(t *testing.T) {
	forEachKind(t, testgateway.Config, func(t *testing.T, g *testgateway.Gateway, k kind) {
		g.Do("DELETE", k.path, "", "Idempotency-Key", "early").Is(404)
		first := g.Do("PUT", k.path, k.body("a", ""), "Idempotency-Key", "k").Is(201)
		g.Do("PUT", k.path, k.body("a", "changed")).Is(200)
		again := g.Do("PUT", k.path, k.body("a", ""), "Idempotency-Key", "k").Is(201)
		if again.Body != first.Body || again.Header.Get("Idempotent-Replayed") != "true" {
			t.Errorf("want a replay of %s, not %s", first.Body, again.Body)
		}
		g.Do("PUT", k.path, k.body("a", "other"), "Idempotency-Key", "k").Is(422).Has("/code", "idempotency_mismatch")
		g.Do("DELETE", k.path, "", "Idempotency-Key", "early").Is(404)
		g.Do("DELETE", k.path, "", "If-Match", first.Header.Get("ETag")).Is(412)
		g.Holds(k.objects("a")...)
	})
}

func TestASlowWriteGoesOnAfterItsAnswer(t *testing.T) {
	forEachKind(t, testgateway.Config, func(_ *testing.T, g *testgateway.Gateway, k kind) {
		stall := g.Stall("POST", "a.first")
		operation := g.Do("PUT", k.path, k.body("a", ""), "Prefer", "respond-async", "Idempotency-Key", "k").Is(202).Has("/status", "creating").At("/operation")
		<-stall.Arrived
		g.Do("PUT", k.path, k.body("a", "")).Is(409).Has("/code", "busy")
		joined := g.Go("PUT", k.path, k.body("a", ""), "Idempotency-Key", "k")
		stall.Release()
		joined().Is(201).Has("/operation", operation)
		g.Holds(k.objects("a")...)
	})
}

func TestAWriteNeedsAGrant(t *testing.T) {
	token, hash := auth.NewToken()
	config := testgateway.Config + fmt.Sprintf(`
auth:
  tokens: [{subject: reader, sha256: %q}]
  grants: [{subjects: [reader], namespaces: ["*"], types: ["*"], allow: [read]}]
`, hash)
	forEachKind(t, config, func(_ *testing.T, g *testgateway.Gateway, k kind) {
		g.Do("PUT", k.path, k.body("a", ""), "Authorization", "Bearer "+token, "Idempotency-Key", "k").Is(403)
		g.Do("GET", "operations", "", "Authorization", "Bearer "+token).Is(200).Has("/items/0/id", "")
		g.Holds()
	})
}

func TestARefusalThatPlanningFindsUsesTheKeyUp(t *testing.T) {
	t.Parallel()
	token, hash := auth.NewToken()
	g := testgateway.Start(t, testgateway.Config+fmt.Sprintf(`
auth:
  tokens: [{subject: narrow, sha256: %q}]
  grants: [{subjects: [narrow], namespaces: ["*"], types: [test_dynamic], allow: [write]}]
`, hash))
	k, headers := kinds["stack"], []string{"Authorization", "Bearer " + token, "Idempotency-Key", "k"}
	operation := g.Do("PUT", k.path, k.body("a", ""), headers...).Is(403).At("/operation")
	g.Do("GET", "operations/"+operation, "", headers[:2]...).Is(200).Has("/error/code", "forbidden")
	g.Do("PUT", k.path, k.body("b", ""), headers...).Is(422)
}

func TestAShutdownEndsPlanning(t *testing.T) {
	forEachKind(t, testgateway.Config, func(_ *testing.T, g *testgateway.Gateway, k kind) {
		g.Do("PUT", k.path, k.body("a", "")).Is(201)
		stall := g.Stall("GET", "a.first")
		reply := g.Go("PUT", k.path, k.body("a", "changed"))
		<-stall.Arrived
		g.Stop()
		reply().Is(503).Has("/code", "unavailable").Says("shutting down; nothing was changed")
	})
}

// makeNewer rewrites a record, or its first member, as a later release might have written it.
func makeNewer(t *testing.T, g *testgateway.Gateway, storedType string, member bool) {
	t.Helper()
	db, err := store.Open(t.Context(), store.Options{Dir: g.Config.DataDir, MustExist: true})
	must(t, err)
	defer db.Close()
	row, err := db.Get(t.Context(), store.Key{Namespace: testgateway.Namespace, Type: storedType, Name: "x"})
	must(t, err)
	if member {
		members, err := db.Members(t.Context(), row.UID)
		must(t, err)
		row = members[0]
	}
	newer := *row
	newer.Payload = bytes.Replace(row.Payload, fmt.Appendf(nil, `"format":%d`, record.Format), []byte(`"format":99`), 1)
	must(t, db.Commit(t.Context(), store.Transition{Changes: []store.Change{{Before: row, After: &newer}}}))
}

func TestARecordOfANewerFormatCanOnlyBeReadOrForgotten(t *testing.T) {
	forEachKind(t, testgateway.Config, func(t *testing.T, g *testgateway.Gateway, k kind) {
		g.Do("PUT", k.path, k.body("a", "")).Is(201)
		makeNewer(t, g, k.storedType, false)
		g.Do("GET", k.path, "").Is(200)
		g.Do("PUT", k.path, k.body("a", "changed")).Has("/code", "not_served").Says("a newer version of the gateway")
		g.Do("DELETE", k.path, "").Has("/code", "not_served")
		g.Do("DELETE", k.path+"?forget=true", "").Is(204)
		g.Holds(k.objects("a")...)
	})
}

func TestAMemberOfANewerFormatIsNotMoved(t *testing.T) {
	t.Parallel()
	g, k := testgateway.Start(t, testgateway.Config), kinds["stack"]
	g.Do("PUT", k.path, k.body("a", "")).Is(201)
	makeNewer(t, g, k.storedType, true)
	g.Do("POST", k.path+"/moves", `{"from": "first", "to": "second"}`).Has("/code", "not_served").Says("first: a newer version")
	g.Do("PUT", k.path, `{"version": 1, "on_undeclared": "keep", "resources": {}}`).Has("/code", "not_served")
	g.Do("DELETE", k.path+"/resources/first?forget=true", "").Is(204)
}

// start starts a gateway that tests call with no HTTP between.
func start(t *testing.T) (*testgateway.Gateway, *gateway.Gateway) {
	parts := testgateway.Open(t, testgateway.Config)
	g := gateway.Start(t.Context(), parts.Config, parts.Catalog, parts.Pool, parts.Journal, parts.Sweeper, parts.Logger)
	t.Cleanup(g.Stop)
	return parts, g
}

func tree(t *testing.T, text string) *doc.Node {
	t.Helper()
	n, err := doc.Parse([]byte(text), doc.YAML)
	must(t, err)
	return n
}

func TestAFleetIsACallerLikeAnyOther(t *testing.T) {
	t.Parallel()
	_, g := start(t)
	converge := func(namespace, key string, enforce, allowDataLoss bool) string {
		d, err := document.Parse(tree(t, `{version: 1, resources: {db: {$type: test_nested, key: `+key+`}}}`))
		must(t, err)
		fleet := &config.Fleet{Name: "base", Namespaces: []string{"acme*"}, Enforce: enforce}
		result, err := g.Converge(t.Context(), gateway.Convergence{
			Snapshot: g.Snapshot(), Fleet: fleet, Namespace: namespace, Revision: "abc", Document: d, AllowDataLoss: allowDataLoss,
		})
		if err != nil {
			return string(gateway.Problem(err).Code)
		}
		return fmt.Sprintf("%d changes, applied %t, withheld %t", len(result.Changes), result.Operation != "", result.Withheld != "")
	}
	for i, c := range [][2]string{
		{converge("other", "a", true, true), "forbidden"},
		{converge("acme", "a", false, false), "1 changes, applied false, withheld false"},
		{converge("acme", "a", true, false), "1 changes, applied true, withheld false"},
		{converge("acme", "a", true, false), "0 changes, applied false, withheld false"},
		{converge("acme", "b", true, false), "1 changes, applied false, withheld true"},
		{converge("acme", "b", true, true), "1 changes, applied true, withheld false"},
	} {
		if c[0] != c[1] {
			t.Errorf("pass %d: want %q, not %q", i, c[1], c[0])
		}
	}
}

func TestAWriteOutlivesACallerWhoLeavesAsItsIntentIsCommitted(t *testing.T) {
	t.Parallel()
	parts, g := start(t)
	caller, err := g.Snapshot().Auth.Authenticate(t.Context(), "")
	must(t, err)
	w := gateway.Write{Call: gateway.Call{Snapshot: g.Snapshot(), Caller: caller, Namespace: "acme"}, Order: gateway.Order{
		Options: gateway.Options{IdempotencyKey: "k", Wait: time.Minute},
		Method:  gateway.Put, Type: "test_object", Name: "x", Body: tree(t, `{spec: {name: a}}`),
	}}
	// The span is told of the operation just before the work starts.
	ctx, leave := context.WithCancel(t.Context())
	_, _ = g.Write(trace.ContextWithSpan(ctx, leavingSpan{leave: leave}), w) // nobody is there for this answer
	answer, err := g.Write(t.Context(), w)
	if err != nil || !answer.Replayed || ctx.Err() == nil {
		t.Errorf("the retry gave %+v and %v", answer, err)
	}
	parts.Holds("a")
}

type leavingSpan struct {
	noop.Span
	leave func()
}

func (s leavingSpan) SetAttributes(...attribute.KeyValue) { s.leave() }

func TestAPanicFailsOnlyItsOwnWrite(t *testing.T) {
	t.Parallel()
	parts, g := start(t)
	withNoDocument := gateway.Convergence{Snapshot: g.Snapshot(), Fleet: &config.Fleet{Name: "base", Namespaces: []string{"*"}}, Namespace: "acme"}
	if _, err := g.Converge(t.Context(), withNoDocument); !errors.Is(err, problem.ErrPanic) {
		t.Errorf("a panic in planning gave %v", err)
	}

	caller, err := g.Snapshot().Auth.Authenticate(t.Context(), "")
	must(t, err)
	w := gateway.StackWrite{Call: gateway.Call{Snapshot: g.Snapshot(), Caller: caller, Namespace: "acme"}}
	w.StackOrder = gateway.StackOrder{Action: gateway.ApplyDocument, Name: "x", Body: tree(t, kinds["stack"].body("a", ""))}
	if _, err := g.ApplyAndPanic(t.Context(), w); !problem.Is(err, problem.Interrupted) || !strings.Contains(parts.Log(), "panic in an operation") {
		t.Errorf("a panic in the apply gave %v", err)
	}
	w.Wait = time.Minute
	_, err = g.WriteStack(t.Context(), w)
	must(t, err)
	parts.Holds("a.first")
}
