package e2e

import "flag"

var benchBefore = flag.String("bench.before", "", "the absolute path of another build of tofugate, for the workload `against`")

// benchAgainst holds a create against that of another build. With none it takes the same build twice,
// which shows how much of a difference is noise.
func benchAgainst(b bench) {
	other, label, limit := b, "the same build ", target{}
	if *benchBefore != "" {
		other.program, label, limit = *benchBefore, "before ", atMost(1.1)
	}
	subjects := [2]*subject{b.serveRandom(), other.serveRandom()}
	for _, g := range subjects {
		defer g.stop()
		b.unmeasured(manyCallers, b.scale(500), g.create)
	}
	for _, w := range []struct {
		work    string
		callers int
		calls   int
	}{
		{"One create, against another build", 1, 100},
		{"The same, from 16 callers", manyCallers, 200},
	} {
		var timings [2]timing
		for round := range 2 * b.rounds {
			for _, i := range []int{round % 2, 1 - round%2} { // each goes first as often
				b.measure(&timings[i], w.callers, b.scale(w.calls/2), subjects[i].create)
			}
		}
		now, before := &timings[0], &timings[1]
		b.report(figure{
			work: w.work, measured: now.throughput(), reference: label + before.throughput(),
			result: times(now.median(), before.median()), target: limit,
		})
	}
}
