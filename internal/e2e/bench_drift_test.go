package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// benchDrift times a caller before, during and after a drift pass over 10,000 records. The two cannot take
// turns, since a pass would slow another gateway on the machine too. Then it times a pass that has no callers.
func benchDrift(b bench) {
	s := b.newSite(b.newStore() + randomProvider)
	g := b.serve(s)
	defer g.stop()
	records := b.scale(10000)
	b.unmeasured(manyCallers, records, g.create)

	// A new or edited rule starts its pass at once. The pass is timed from when its first check is seen.
	original, passes := readText(b, s.config), 0
	pass := func(meanwhile func()) time.Duration {
		checked := passes * records
		passes++
		s.replace("tofugate.yaml", original+fmt.Sprintf("drift: [{namespaces: [acme], every: %dh}]\n", passes))
		eventually(b, "the pass starts", func() bool { return g.driftChecks() > checked })
		start := time.Now()
		for done := false; !done; done = g.driftChecks() >= checked+records {
			meanwhile()
			if time.Since(start) > 10*patience {
				b.Fatal("the pass does not end")
			}
		}
		return time.Since(start)
	}
	var alone, beside benchCaller
	for range b.rounds {
		alone.call(g)
	}
	withCaller := pass(func() { beside.call(g) })
	for range b.rounds {
		alone.call(g)
	}
	time.Sleep(2 * time.Second / time.Duration(b.divisor)) // until the gateway has forgotten its caller
	withNone := pass(func() { time.Sleep(100 * time.Millisecond) })

	for _, w := range []struct {
		work          string
		beside, alone *timing
	}{
		{"A create, during a drift pass over 10,000 records", &beside.creates, &alone.creates},
		{"A GET, during the same", &beside.gets, &alone.gets},
	} {
		b.report(figure{
			work: w.work, measured: w.beside.latency(), reference: "with no pass " + w.alone.latency(),
			result: times(w.beside.median(), w.alone.median()), target: atMost(2),
		})
	}
	b.report(figure{work: "That pass", reference: "with no caller " + duration(withNone).String(), result: duration(withCaller)})
}

// benchCaller creates and reads by turns. It creates in a namespace of its own, so that the pass does not grow.
type benchCaller struct{ creates, gets timing }

// call makes a round of calls. It pauses between them, so that they meet the pass at any point.
func (c *benchCaller) call(g *subject) {
	create := func(int, int) error {
		return g.callers[0].send(http.MethodPost, "/v1/namespaces/other/resources/random_integer", integerSpec, http.StatusCreated)
	}
	for range g.scale(20) {
		time.Sleep(5 * time.Millisecond)
		g.measure(&c.creates, 1, 1, create)
		time.Sleep(5 * time.Millisecond)
		g.measure(&c.gets, 1, 1, g.get)
	}
}

// driftChecks is how many records the gateway has found in sync. Any other result fails the run.
func (g *subject) driftChecks() (count int) {
	c := g.callers[0]
	must(g, c.send(http.MethodGet, "/metrics", "", http.StatusOK))
	for line := range strings.Lines(c.body.String()) {
		if !strings.HasPrefix(line, "tofugate_drift_checks_total{") || strings.HasSuffix(line, " 0\n") {
			continue
		}
		if _, err := fmt.Sscanf(line, `tofugate_drift_checks_total{result="in_sync"} %d`, &count); err != nil {
			g.Fatalf("the metrics have %s", line)
		}
	}
	return count
}
