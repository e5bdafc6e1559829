package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/store"
)

// mostGrowth bounds time and memory at ten times the size.
const mostGrowth = 12

// cost is what some work takes at one size.
type cost struct {
	timing
	peak int64 // what the gateway holds more than at its start, and the CLI's own memory if the work runs it
}

func (c *cost) String() string { return c.latency() + "; " + megabytes(c.peak).String() }

// add does the work once more. It returns the most memory that it took outside the gateway.
func (c *cost) add(g *subject, work func() int64) {
	g.connect(1)
	g.forgetPeak()
	var outside int64
	g.measure(&c.timing, 1, 1, func(int, int) error { outside = work(); return nil })
	c.peak = max(c.peak, g.peak()-g.idle+outside, 1)
}

// reportGrowth has the growth of time as its result, or that of memory if it is more.
func (b bench) reportGrowth(work string, small, large *cost) {
	result := times(large.median(), small.median())
	result.value = max(result.value, times(large.peak, small.peak).value)
	b.report(figure{work: work, measured: large.String(), reference: "at a tenth: " + small.String(), result: result, target: atMost(mostGrowth)})
}

// runCLI runs a command against the gateway, and returns the most memory that it was seen to hold.
func (g *subject) runCLI(args ...string) (peak int64) {
	var output bytes.Buffer
	cmd := g.site.command(append(args, "--url", "http://"+g.address, "--token", "key-of-bench", "-n", "acme")...)
	cmd.Stdout, cmd.Stderr = &output, &output
	must(g, cmd.Start())
	sampling(20*time.Millisecond, func() { peak = max(peak, memory(cmd.Process.Pid, "RssAnon")) }, func() {
		if err := cmd.Wait(); err != nil {
			g.Fatalf("%s: %v\n%.2000s", args[0], err, &output)
		}
	})
	return peak
}

// readAll follows a list to its end, and requires so many items.
func (g *subject) readAll(path string, want int) {
	items := 0
	for c, cursor := g.callers[0], ""; ; {
		must(g, c.send(http.MethodGet, path+cursor, "", http.StatusOK))
		var page struct {
			Items []struct{}
			Next  string
		}
		must(g, json.Unmarshal(c.body.Bytes(), &page))
		if items += len(page.Items); page.Next == "" {
			break
		}
		cursor = "?cursor=" + page.Next
	}
	if items != want {
		g.Fatalf("%s has %d items, not %d", path, items, want)
	}
}

// groupStack has one member that all the others, in a group, read through a local each.
func groupStack(members, least int) string {
	var locals, group strings.Builder
	for i := range members - 1 {
		fmt.Fprintf(&locals, "  l%d: ${base.result + %d}\n", i, i)
		fmt.Fprintf(&group, "    n%d: {$type: random_integer, min: '${local.l%[1]d}', max: 1000000}\n", i)
	}
	return fmt.Sprintf("refresh: 1h\nlocals:\n%sresources:\n  base: {$type: random_integer, min: %d, max: 9}\n  group:\n%s", &locals, least, &group)
}

// benchLargeReads works with a large stack in the ways that people do.
func benchLargeReads(b bench) {
	b.needProc()
	const base = "/v1/namespaces/acme/"
	rows := []struct {
		work   string
		rounds int
		do     func(g *subject, size int) int64
	}{
		{work: "`tofugate apply` of 10,000, with its progress", rounds: 1, do: func(g *subject, size int) int64 {
			return g.runCLI("apply", "-f", g.site.write("app.yaml", groupStack(size, 1)), "app")
		}},
		{work: "Every page of its members", rounds: b.fewRounds(), do: func(g *subject, size int) int64 {
			g.readAll(base+"stacks/app/resources", size)
			return 0
		}},
		{work: "`why -f` on its group, when all would change", rounds: b.fewRounds(), do: func(g *subject, size int) int64 {
			return g.runCLI("why", "-f", g.site.write("edited.yaml", groupStack(size, 2)), "app", "group")
		}},
		{work: "Its export, with a local for each member", rounds: b.fewRounds(), do: func(g *subject, size int) int64 {
			must(g, g.callers[0].send(http.MethodGet, base+"stacks/app/export", "", http.StatusOK))
			if locals := bytes.Count(g.callers[0].body.Bytes(), []byte("local.l")); locals != size-1 {
				g.Fatalf("the export reads %d locals", locals)
			}
			return 0
		}},
		{work: "Every page of operations: that apply, and 1,000 on small stacks", rounds: b.rounds, do: func(g *subject, size int) int64 {
			g.readAll(base+"operations", 1+size/10+b.fewRounds()) // each export is one too
			return 0
		}},
	}
	sizes, subjects := []int{b.scale(1000), 10 * b.scale(1000)}, []*subject{b.serveRandom(), b.serveRandom()}
	for i, g := range subjects {
		defer g.stop()
		g.connect(manyCallers)
		b.unmeasured(manyCallers, sizes[i]/10, g.apply(integerStack(1, "always")))
	}
	for _, row := range rows {
		var costs [2]cost
		for range row.rounds {
			for i, g := range subjects {
				costs[i].add(g, func() int64 { return row.do(g, sizes[i]) })
			}
		}
		b.reportGrowth(row.work, &costs[0], &costs[1])
	}
}

// benchLargeValues takes a resource with one large value through its life. It splits the CPU time, since most is
// the provider's.
func benchLargeValues(b bench) {
	b.needProc()
	b.store = "SQLite"
	for _, w := range []struct {
		work, provider, typ, spec, item string
		usual                           int
	}{
		{"A map of 20,000 keys in null_resource", "providers: {\"null\": {source: hashicorp/null, resources: {null_resource: {}}}}",
			"null_resource", `"triggers": {%s}`, `"key%d": "value"`, 2000},
		{"A set of 1,000 numbers", tenantProvider("resources: {test_nested: {}}"), "test_nested", `"numbers": [%s]`, `%d`, 100},
		{"A set of 200 blocks", tenantProvider("resources: {test_nested: {}}"), "test_nested", `"set_block": [%s]`, `{"value": "%d"}`, 20},
	} {
		var costs [2]cost
		var own, provider [2]timing
		for i, size := range []int{b.scale(w.usual), 10 * b.scale(w.usual)} {
			var items []string
			for n := range size {
				items = append(items, fmt.Sprintf(w.item, n))
			}
			g := b.serve(b.newSite(w.provider))
			path, body := benchResources+w.typ+"/large", `{"spec": {`+fmt.Sprintf(w.spec, strings.Join(items, ","))+`}}`
			must(b, g.callers[0].send(http.MethodPost, benchResources+w.typ, `{"spec": {}}`, http.StatusCreated))
			for range []int{min(b.rounds, 5), 1}[i] { // the provider takes many seconds over the large one
				ownBefore, providerBefore := cpuTime(g.cmd.Process.Pid), cpuTime(g.providerIDs()...)
				costs[i].add(g, func() int64 {
					c := g.callers[0]
					must(b, c.send(http.MethodPut, path, body, http.StatusCreated))
					must(b, c.send(http.MethodPut, path, body, http.StatusOK))
					must(b, c.send(http.MethodGet, path, "", http.StatusOK))
					must(b, c.send(http.MethodDelete, path, "", http.StatusNoContent))
					return 0
				})
				own[i].calls = append(own[i].calls, cpuTime(g.cmd.Process.Pid)-ownBefore)
				provider[i].calls = append(provider[i].calls, cpuTime(g.providerIDs()...)-providerBefore)
			}
			g.stop()
		}
		b.reportGrowth(w.work+": made, put again, read and deleted", &costs[0], &costs[1])
		b.report(figure{work: "The provider's CPU time in that", reference: provider[1].latency() + "; at a tenth: " + provider[0].latency(),
			result: times(provider[1].median(), provider[0].median())})
		b.report(figure{work: "The gateway's", measured: own[1].latency(), reference: "at a tenth: " + own[0].latency(),
			result: times(own[1].median(), own[0].median()), target: atMost(mostGrowth)})
	}
}

// benchLargeTrail has the store drop operations that are past their retention. They are written by SQL,
// since a gateway cannot make old ones.
func benchLargeTrail(b bench) {
	b.store = "PostgreSQL"
	var timings [2]timing
	for range b.fewRounds() {
		for i, size := range []int{b.scale(10000), 10 * b.scale(10000)} {
			url, s := testenv.Postgres(b), b.newSite("")
			db, err := store.Open(b.Context(), store.Options{URL: url, Dir: s.dir, Key: store.KeyFile(s.write("key", newKey())), Lease: time.Minute})
			must(b, err)
			conn, err := pgx.Connect(b.Context(), url)
			must(b, err)
			_, err = conn.Exec(b.Context(), fmt.Sprintf(`
				INSERT INTO operations (id, namespace, kind, type, name, caller, request_id, status, replica, canceled, total, created_at, finished_at)
					SELECT 'op_0' || lpad(n::text, 6, '0'), 'acme', 'create', 'thing', n, '', n, 'succeeded', '', FALSE, 1, 1, 1 FROM generate_series(1, %d) n;
				INSERT INTO steps SELECT id, 1, id, '', 'create', 'succeeded' FROM operations;
				ANALYZE`, size))
			must(b, err)
			b.measure(&timings[i], 1, 1, func(int, int) error { return db.Expire(b.Context(), time.Now()) })
			var left int
			if must(b, conn.QueryRow(b.Context(), `SELECT count(*) FROM steps`).Scan(&left)); left > 0 {
				b.Fatalf("%d steps are left", left)
			}
			must(b, conn.Close(b.Context()))
			must(b, db.Close())
		}
	}
	b.report(figure{
		work: "Expiry of 100,000 operations", measured: timings[1].latency(), reference: "at a tenth: " + timings[0].latency(),
		result: times(timings[1].median(), timings[0].median()), target: atMost(mostGrowth),
	})
}
