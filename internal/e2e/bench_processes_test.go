package e2e

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// benchNamespaces has more namespaces than processes take turns, so that each call finds its
// process evicted, reads its secret from Vault and starts another.
func benchNamespaces(b bench) {
	b.needProc()
	b.store = "SQLite"
	processes := b.scale(20)
	namespaces := processes * 5 / 2
	v := testenv.Vault(b)
	defer v.Stop()
	for i := range namespaces {
		v.Write(b, fmt.Sprint("secret/data/tenants/t", i), vaultFields{"data": vaultFields{"token": recordName(i)}})
	}
	s := b.newSite(fmt.Sprintf(`vault: {address: %q, auth: {token_file: token}}
providers:
  random:
    source: hashicorp/random
    credentials: {vault: {path: "secret/tenants/${ns}"}}
    env: {TOKEN: "${secret.token}"}
    pool: {max_processes: %d}
    resources: {random_integer: {}}`, v.Address, processes))
	s.write("token", v.Token)
	g := b.serve(s)
	defer g.stop()
	create := func(caller, number int) error {
		path := fmt.Sprintf("/v1/namespaces/t%d/resources/random_integer", number%namespaces)
		return g.callers[caller].send(http.MethodPost, path, integerSpec, http.StatusCreated)
	}

	var alone, together timing
	b.measure(&alone, 1, b.fewRounds()*namespaces, create)
	b.report(figure{
		work: "A cold start: 50 namespaces take turns on 20 processes", measured: alone.latency() + "; none failed",
		reference: holding(g.providers("VmRSS"), g.providers("RssAnon")),
	})
	b.measure(&together, min(manyCallers, processes), b.fewRounds()*2*namespaces, create)
	b.report(figure{work: "The same, from 16 callers", measured: together.throughput() + "; none failed"})
}

// benchSlowCall keeps a slow create in flight at all times, beside a flood of dry runs.
func benchSlowCall(b bench) {
	b.needProc()
	b.store = "SQLite"
	slow := backend.New(b, backend.Options{Latency: 2 * time.Second / time.Duration(b.divisor)})
	g := b.serve(b.newSite(tenantProvider(fmt.Sprintf("config: {url: %q, token: any}\nresources: {test_object: {}}", slow.URL))))
	defer g.stop()
	create := func(caller int, query string, status int) error {
		return g.callers[caller].send(http.MethodPost, benchResources+"test_object"+query, named("any"), status)
	}
	var over atomic.Bool
	var creating sync.WaitGroup
	for caller := range 2 {
		creating.Go(func() {
			for !over.Load() {
				if err := create(caller, "", http.StatusCreated); err != nil {
					b.Error(err)
					return
				}
			}
		})
		time.Sleep(time.Second / time.Duration(b.divisor)) // so that the two overlap
	}
	defer func() { over.Store(true); creating.Wait() }()
	var sizes []int64
	var flood timing
	sampling(100*time.Millisecond, func() { sizes = append(sizes, sum(g.providers("RssAnon"))) }, func() {
		b.measure(&flood, 8, b.scale(20000), func(caller, _ int) error { return create(2+caller, "?dry_run=true", http.StatusOK) })
	})
	b.report(figure{
		work: "A provider's most memory, over 20,000 dry runs beside calls that take 2 s", measured: flood.throughput() + "; none failed",
		reference: fmt.Sprint(g.starts(), " processes in turn"), result: megabytes(slices.Max(sizes)), target: atMost(400),
	})
}

// holding gives a process's size, and the part that it shares with no other of its binary.
func holding(resident, private []int64) string {
	return fmt.Sprintf("each process holds %s, of which %s is its own", megabytes(quantile(resident, .5)), megabytes(quantile(private, .5)))
}

func (b bench) everyAWSType() *site {
	return b.newSite(fmt.Sprintf(`providers:
  aws:
    source: hashicorp/aws
    config:
      {region: eu-west-1, access_key: none, secret_key: none,
       skip_credentials_validation: true, skip_metadata_api_check: true, skip_requesting_account_id: true}
    env: {AWS_ENDPOINT_URL: "http://127.0.0.1:%d", AWS_EC2_METADATA_DISABLED: "true"}
    resources: {"*": {}}
    data: {"*": {}}`, testenv.FreePort(b)))
}

// describeToAll keeps no answer. Under the race detector the copies would take gigabytes, and freeze this
// process for seconds, with the proxies and backends of every other test.
func (g *subject) describeToAll() {
	g.unmeasured(manyCallers, manyCallers, func(caller, _ int) error {
		return g.callers[caller].sendFor(io.Discard, http.MethodGet, "/openapi.json", "", http.StatusOK)
	})
}

func TestTheWholeAWSDocumentTakesLittleMemory(t *testing.T) {
	t.Parallel()
	b := bench{TB: t}
	b.needProc()
	s := b.everyAWSType()
	b.serve(s).stop() // which caches the schema
	g := b.serve(s)
	if g.describeToAll(); g.peak() > 200e6 {
		t.Errorf("the gateway has held %s", megabytes(g.peak()))
	}
}

// benchAWS serves every aws type. Its one call, to aws_partition, needs no backend.
func benchAWS(b bench) {
	b.needProc()
	b.store = "SQLite"
	s := b.everyAWSType()
	first := b.serve(s)
	firstPeak := first.peak()
	first.stop()

	var starts, colds timing
	var gateways, described, providers, private []int64
	for range b.fewRounds() {
		g := b.serve(s)
		must(b, g.callers[0].send(http.MethodGet, "/v1/types", "", http.StatusOK))
		starts.calls, gateways = append(starts.calls, g.startup), append(gateways, g.peak())
		b.measure(&colds, 1, 1, func(int, int) error {
			return g.callers[0].send(http.MethodPost, "/v1/namespaces/acme/data/aws_partition", "{}", http.StatusOK)
		})
		providers, private = append(providers, g.providers("VmRSS")...), append(private, g.providers("RssAnon")...)
		if b.divisor == 1 { // it takes seconds, and cannot be made smaller
			g.describeToAll()
		}
		described = append(described, g.peak())
		g.stop()
	}
	b.report(figure{
		work: "Start with every aws type, schema cached", reference: "the first start: " + duration(first.startup).String(),
		result: quantity{starts.median().Seconds(), " s"}, target: atMost(1),
	})
	b.report(figure{
		work: "The gateway's peak memory, once it has listed them", reference: "the first start: " + megabytes(firstPeak).String(),
		result: megabytes(quantile(gateways, .5)), target: atMost(150),
	})
	b.report(figure{
		work: "The same, once it has served their whole OpenAPI document to 16 callers at once", result: megabytes(quantile(described, .5)), target: atMost(200),
	})
	b.report(figure{
		work: "A cold start of aws", measured: colds.latency(), reference: holding(providers, private),
	})
}

// benchReplicas tries two backends, since on few cores the quicker one may not be the only limit.
func benchReplicas(b bench) {
	b.compareReplicas(100 * time.Millisecond)
	b.compareReplicas(400 * time.Millisecond)
}

// compareReplicas has more callers than one replica lets through to a slow backend at once.
func (b bench) compareReplicas(latency time.Duration) {
	const callers = 4 * manyCallers
	b.store = "PostgreSQL"
	slow := backend.New(b, backend.Options{Latency: latency})
	config := b.newStore() + tenantProvider(fmt.Sprintf("config: {url: %q, token: any}\nresources: {test_object: {}}", slow.URL))
	replicas := []*subject{b.serve(b.newSite(config)), b.serve(b.newSite(config))}
	for _, g := range replicas {
		defer g.stop()
		g.connect(callers)
	}
	across := func(n int) func(int, int) error {
		return func(caller, _ int) error {
			return replicas[caller%n].callers[caller].send(http.MethodPost, benchResources+"test_object", `{"spec": {"name": "any"}}`, http.StatusCreated)
		}
	}
	b.unmeasured(callers, b.scale(callers), across(2))
	var one, two timing
	for range b.fewRounds() {
		b.measure(&one, callers, b.scale(400), across(1))
		b.measure(&two, callers, b.scale(800), across(2))
	}
	b.report(figure{
		work: "Two replicas, with a backend that takes " + duration(latency).String(), measured: two.throughput(), reference: "one replica " + one.throughput(),
		result: times(two.rate(), one.rate()), target: atLeast(1.8),
	})
}
