package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/testenv"
)

func benchCreate(b bench) {
	g, cli, bare := b.serveRandom(), b.newReference(1), b.newFloor("random", "random_integer", nil)
	defer g.stop()
	b.unmeasured(1, b.scale(200), g.create)
	b.unmeasured(1, b.scale(200), bare.createInteger)
	var creates, applies, floors timing
	for range b.rounds {
		b.measure(&applies, 1, 1, cli.applyAnew)
		b.measure(&floors, 1, b.scale(100), bare.createInteger)
		b.measure(&creates, 1, b.scale(100), g.create)
	}
	b.report(figure{
		work: "One create", measured: creates.latency(), reference: "`tofu apply` " + applies.latency(), result: times(applies.median(), creates.median()),
	})
	b.report(figure{
		work: "The same, against the floor", reference: "floor " + floors.latency(),
		result: times(creates.median(), floors.median()), target: atMost(b.either(1.9, 2.4)),
	})
}

func benchCallers(b bench) {
	g, bare := b.serveRandom(), b.newFloor("random", "random_integer", nil)
	defer g.stop()
	b.unmeasured(manyCallers, b.scale(500), g.create)
	b.unmeasured(manyCallers, b.scale(500), bare.createInteger)
	var creates, floors timing
	for range b.rounds {
		b.measure(&floors, manyCallers, b.scale(500), bare.createInteger)
		b.measure(&creates, manyCallers, b.scale(500), g.create)
	}
	b.report(figure{
		work: "Creates from 16 callers", measured: creates.throughput(), reference: "floor " + floors.throughput(),
		result: percent(creates.rate(), floors.rate()), target: atLeast(b.either(60, 50)),
	})
}

// benchRole makes roles with and without the built-in rule that first looks for one of that name.
func benchRole(b bench) {
	server := testenv.StartPostgres(b)
	defer server.Stop()
	serve := func(rules string) *subject {
		return b.serve(b.newSite(b.newStore() + fmt.Sprintf(`providers:
  postgresql:
    source: cyrilgdn/postgresql
    config: {host: %q, port: %d, username: %q, password: %q, sslmode: disable}
    resources: {postgresql_role: %s}`, server.Host, server.Port, server.User, server.Password, rules)))
	}
	unchecked, checked := serve("{import_id: null}"), serve("{}")
	defer unchecked.stop()
	defer checked.stop()
	bare := b.newFloor("postgresql", "postgresql_role", map[string]cty.Value{
		"host": cty.StringVal(server.Host), "port": cty.NumberIntVal(int64(server.Port)),
		"username": cty.StringVal(server.User), "password": cty.StringVal(server.Password), "sslmode": cty.StringVal("disable"),
	})

	roles := 0
	newName := func() string { roles++; return recordName(roles) }
	direct := func(int, int) error { return bare.create(map[string]cty.Value{"name": cty.StringVal(newName())}) }
	through := func(g *subject) func(int, int) error {
		return func(int, int) error {
			name := newName()
			return g.callers[0].send(http.MethodPut, benchResources+"postgresql_role/"+name, `{"spec": {"name": "`+name+`"}}`, http.StatusCreated)
		}
	}
	var floors, plain, looking timing
	for _, create := range []func(int, int) error{direct, through(unchecked), through(checked)} {
		b.unmeasured(1, b.scale(10), create)
	}
	for range b.rounds {
		b.measure(&floors, 1, b.scale(10), direct)
		b.measure(&plain, 1, b.scale(10), through(unchecked))
		b.measure(&looking, 1, b.scale(10), through(checked))
	}
	b.report(figure{
		work: "One postgresql_role create", measured: plain.latency(), reference: "floor " + floors.latency(),
		result: times(plain.median(), floors.median()), target: b.onSQLite(atMost(1.3)),
	})
	b.report(figure{
		work: "The same, with its existence check", measured: looking.latency(),
		reference: "the check adds " + duration(looking.median()-plain.median()).String(), result: times(looking.median(), floors.median()),
	})
}

func benchGet(b bench) {
	g := b.serveRandom()
	defer g.stop()
	health := func(caller, _ int) error {
		return g.callers[caller].send(http.MethodGet, "/healthz", "", http.StatusOK)
	}
	for _, row := range []struct {
		work    string
		records int // more than the row before
		target  target
	}{
		{"GETs from 16 callers, of 1,000 records", 1000, atLeast(b.either(40, 30))},
		{"The same, of 5,000 in turn, so that no answer is reused", 4000, target{}},
	} {
		b.unmeasured(manyCallers, b.scale(row.records), g.create)
		var gets, probes timing
		for range b.rounds {
			b.measure(&probes, manyCallers, b.scale(8000), health)
			b.measure(&gets, manyCallers, b.scale(4000), g.get)
		}
		b.report(figure{
			work: row.work, measured: gets.throughput(), reference: "`/healthz` " + probes.throughput(),
			result: percent(gets.rate(), probes.rate()), target: row.target,
		})
	}
}

// benchRecords fills a store, and holds it against one that stays small.
func benchRecords(b bench) {
	b.needProc()
	large := b.serveRandom()
	defer large.stop()
	var filling timing
	b.measure(&filling, manyCallers, b.scale(20000), large.create)
	b.report(figure{
		work: "20,000 creates", measured: filling.throughput() + "; none failed", reference: "peak memory, with the provider's",
		result: megabytes(large.peakTogether()), target: b.onSQLite(atMost(250)),
	})
	b.unmeasured(manyCallers, b.scale(80000), large.create)

	small := b.serveRandom()
	defer small.stop()
	b.unmeasured(manyCallers, b.scale(1000), small.create)
	for _, w := range []struct {
		work  string
		calls int
		call  func(*subject) func(int, int) error
	}{
		{"A GET", 500, func(g *subject) func(int, int) error { return g.get }},
		{"A list page", 50, (*subject).pager},
		{"A create", 10, func(g *subject) func(int, int) error { return g.create }},
	} {
		var few, many timing
		onSmall, onLarge := w.call(small), w.call(large)
		for range b.rounds {
			b.measure(&few, 1, b.scale(w.calls), onSmall)
			b.measure(&many, 1, b.scale(w.calls), onLarge)
		}
		b.report(figure{
			work: w.work + " at 100,000 records", measured: many.latency(), reference: "at 1,000: " + few.latency(),
			result: times(many.median(), few.median()), target: b.onSQLite(atMost(1.5)),
		})
	}
}

// pager walks through every page of the list, over and over.
func (g *subject) pager() func(int, int) error {
	query := ""
	return func(caller, _ int) error {
		c := g.callers[caller]
		if err := c.send(http.MethodGet, benchResources+"random_integer"+query, "", http.StatusOK); err != nil {
			return err
		}
		var page struct{ Next string }
		err := json.Unmarshal(c.body.Bytes(), &page)
		if query = ""; page.Next != "" {
			query = "?cursor=" + page.Next
		}
		return err
	}
}
