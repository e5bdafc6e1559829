package e2e

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// benchNeighbours times a quiet namespace alone, and then beside one that floods and 30 that are stalled.
// Each has a process of its own, and the pool has its default 20 places.
func benchNeighbours(b bench) {
	const flooders = 4 * manyCallers
	stalled := b.scale(30)
	server := backend.New(b, backend.Options{})
	g := b.serve(b.newSite("sandbox: auto\n" + b.newStore() +
		tenantProvider(fmt.Sprintf("config: {url: %q, token: any, label: '${ns}'}\nresources: {test_object: {}}", server.URL))))
	defer g.stop()
	g.connect(1 + flooders + stalled)
	create := func(caller int, namespace string) error {
		return g.callers[caller].send(http.MethodPost, "/v1/namespaces/"+namespace+"/resources/test_object", named(namespace[:5]), http.StatusCreated)
	}
	quiet := func(t *timing) {
		for range b.scale(300) {
			time.Sleep(10 * time.Millisecond)
			b.measure(t, 1, 1, func(int, int) error { return create(0, "quiet") })
		}
	}
	var alone, beside timing
	must(b, create(0, "quiet"))
	quiet(&alone)

	var neighbours sync.WaitGroup
	var stop atomic.Bool
	var flooded atomic.Int64
	run := func(work func() error) {
		neighbours.Go(func() {
			if err := work(); err != nil {
				b.Error(err)
			}
		})
	}
	var stalls []*backend.Injection
	for i := range stalled {
		stalls = append(stalls, server.Inject(backend.Fault{Method: http.MethodPost, Name: "stall", Stall: true}))
		run(func() error { return create(1+flooders+i, fmt.Sprint("stalled", i)) })
	}
	for _, stall := range stalls {
		<-stall.Arrived
	}
	must(b, create(1, "flood"))
	start := time.Now()
	for i := range flooders {
		run(func() (err error) {
			for ; err == nil && !stop.Load(); flooded.Add(1) {
				err = create(1+i, "flood")
			}
			return err
		})
	}
	quiet(&beside)
	rate := quantity{float64(flooded.Load()) / time.Since(start).Seconds(), "/s"}
	stop.Store(true)
	for _, stall := range stalls {
		stall.Release()
	}
	neighbours.Wait()
	b.report(figure{
		work: "A quiet namespace's create, beside 30 that are stalled and 64 callers in another", measured: beside.latency() + "; none failed",
		reference: "alone " + alone.latency() + "; the flood made " + rate.String(), result: times(beside.median(), alone.median()), target: atMost(3),
	})
}

// benchSandbox has two namespaces take turns on one place, so that each call starts a process.
func benchSandbox(b bench) {
	b.needProc()
	b.store = "SQLite"
	coldStarts := func(mode string) func(int, int) error {
		g := b.serve(b.newSite("sandbox: " + mode + `
providers:
  random: {source: hashicorp/random, env: {TENANT: "${ns}"}, pool: {max_processes: 1}, resources: {random_integer: {}}}`))
		return func(_, number int) error {
			return g.callers[0].send(http.MethodPost, fmt.Sprintf("/v1/namespaces/t%d/resources/random_integer", number%2), integerSpec, http.StatusCreated)
		}
	}
	var with, without timing
	confined, loose := coldStarts("required"), coldStarts("off")
	for range b.rounds {
		b.measure(&with, 1, b.scale(6), confined)
		b.measure(&without, 1, b.scale(6), loose)
	}
	b.report(figure{
		work: "What the sandbox adds to a cold start", measured: with.latency(), reference: "without it " + without.latency(),
		result: quantity{(with.median() - without.median()).Seconds() * 1000, " ms"}, target: atMost(15),
	})
}
