package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
)

// integerStack declares each member apart, which is the longest way to write them.
func integerStack(members int, refresh string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "refresh: %s\nresources:\n", refresh)
	for i := range members {
		fmt.Fprintf(&text, "  n%d: {$type: random_integer, min: 1, max: %d}\n", i, 1000000+i)
	}
	return text.String()
}

// apply makes a new stack with each call.
func (g *subject) apply(document string) func(int, int) error {
	return func(caller, number int) error {
		return g.callers[caller].send(http.MethodPut, fmt.Sprint("/v1/namespaces/acme/stacks/s", number), document, http.StatusCreated)
	}
}

// plan plans the first stack. It must find no change, and leave so many members unread.
func (g *subject) plan(document string, skipped int) func(int, int) error {
	unchanged := fmt.Appendf(nil, `"plan":{"summary":{"create":0,"update":0,"replace":0,"delete":0,"release":0,"move":0,"import":0,"skipped":%d}`, skipped)
	return func(caller, _ int) error {
		c := g.callers[caller]
		err := c.send(http.MethodPut, "/v1/namespaces/acme/stacks/s0?dry_run=true", document, http.StatusOK)
		if err == nil && !bytes.Contains(c.body.Bytes(), unchanged) {
			err = fmt.Errorf("the plan has changes: %.1000s", &c.body)
		}
		return err
	}
}

func benchStack(b bench) {
	members := b.scale(1000)
	g, cli := b.serveRandom(), b.newReference(members)
	defer g.stop()
	b.unmeasured(1, 1, g.create)
	always, hourly := integerStack(members, "always"), integerStack(members, "1h")
	var cliApplies, cliPlans, applies, plans, skips timing
	for range min(b.rounds, 7) {
		b.measure(&cliApplies, 1, 1, cli.applyAnew)
		b.measure(&cliPlans, 1, 1, cli.plan)
		b.measure(&applies, 1, 1, g.apply(always))
		b.measure(&plans, 1, 1, g.plan(always, 0))
		b.measure(&skips, 1, 3, g.plan(hourly, members))
	}
	for _, row := range []struct {
		work, command string
		own, cli      *timing
		target        target
	}{
		{"Apply of a new stack of 1,000", "apply", &applies, &cliApplies, atLeast(b.either(2.4, 2))},
		{"Its plan, with no change", "plan", &plans, &cliPlans, atLeast(3.5)},
		{"The same, with `refresh: 1h`", "plan", &skips, &cliPlans, b.onSQLite(atLeast(30))},
	} {
		b.report(figure{
			work: row.work, measured: row.own.latency(), reference: "`tofu " + row.command + "` " + row.cli.latency(),
			result: times(row.cli.median(), row.own.median()), target: row.target,
		})
	}
}

// stackCost is what it takes a fresh gateway to apply a stack, and then to plan it.
type stackCost struct {
	applies, plans timing
	peaks          []int64
}

func (b bench) addStackCost(cost *stackCost, members int) {
	g, document := b.serveRandom(), integerStack(members, "always")
	defer g.stop()
	b.unmeasured(1, 1, g.create)
	b.measure(&cost.applies, 1, 1, func(int, int) error { return g.apply(document)(0, 0) })
	b.measure(&cost.plans, 1, 1, g.plan(document, 0))
	cost.peaks = append(cost.peaks, g.peakTogether())
}

func benchLargeStack(b bench) {
	b.needProc()
	var small, large stackCost
	for range b.fewRounds() {
		b.addStackCost(&small, b.scale(1000))
		b.addStackCost(&large, b.scale(10000))
	}
	limit := atMost(mostGrowth)
	b.report(figure{
		work: "Apply of a stack of 10,000", measured: large.applies.latency(), reference: "of 1,000: " + small.applies.latency(),
		result: times(large.applies.median(), small.applies.median()), target: limit,
	})
	b.report(figure{
		work: "Plan of a stack of 10,000, with no change", measured: large.plans.latency(), reference: "of 1,000: " + small.plans.latency(),
		result: times(large.plans.median(), small.plans.median()), target: limit,
	})
	most, least := quantile(large.peaks, .5), quantile(small.peaks, .5)
	b.report(figure{
		work: "Its peak memory, with the provider's", measured: megabytes(most).String(), reference: "of 1,000: " + megabytes(least).String(),
		result: times(most, least), target: limit,
	})
}
