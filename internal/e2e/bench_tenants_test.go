package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tofugate/tofugate/internal/testenv"
)

// tenancy is many namespaces on two replicas. A rule puts a field of each one's secret into its objects, so
// that an answer shows whose secret it was made with.
type tenancy struct {
	bench
	replicas            []*subject
	namespaces, records int
}

func teamOf(namespace int) string { return "team-" + recordName(namespace) }

func (b bench) newTenancy() *tenancy {
	t := &tenancy{bench: b, namespaces: b.scale(1000), records: max(b.scale(100), manyCallers)}
	v := testenv.Vault(b)
	for i := range t.namespaces {
		v.Write(b, fmt.Sprint("secret/data/tenants/t", i), vaultFields{"data": vaultFields{"token": "token-" + recordName(i), "team": teamOf(i)}})
	}
	config := b.newStore() + fmt.Sprintf(`vault: {address: %q, auth: {token_file: token}}
providers:
  random:
    source: hashicorp/random
    credentials: {vault: {path: "secret/tenants/${ns}"}, public: [team]}
    env: {TOKEN: "${secret.token}"}
    pool: {max_processes: %d}
    resources: {random_integer: {attributes: {seed: {value: "${secret.team}"}}}}`, v.Address, b.scale(100))
	for range 2 {
		s := b.newSite(config)
		s.write("token", v.Token)
		t.replicas = append(t.replicas, b.serve(s))
	}
	return t
}

// send goes to the replica that a load balancer would, if it hashed on the namespace.
func (t *tenancy) send(caller, namespace int, method, path, body string, status int) error {
	c := t.replicas[namespace%2].callers[caller]
	err := c.send(method, fmt.Sprintf("/v1/namespaces/t%d/resources/random_integer%s", namespace, path), body, status)
	if err == nil && !bytes.Contains(c.body.Bytes(), []byte(teamOf(namespace))) {
		err = fmt.Errorf("%s %s in t%d was not answered with its own secret: %.500s", method, path, namespace, &c.body)
	}
	return err
}

// traffic is one caller's calls. Each has records of its own, so that no two conflict.
func (t *tenancy) traffic(caller int, until time.Time) (reads, writes []time.Duration, err error) {
	random := rand.New(rand.NewPCG(1, uint64(caller)))
	popular := rand.NewZipf(random, 1.1, 1, uint64(t.namespaces-1))
	for n := 0; err == nil && (time.Now().Before(until) || n < 10); n++ {
		namespace, own, sent := int(popular.Uint64()), caller+manyCallers*random.IntN(t.records/manyCallers), time.Now()
		switch n % 10 {
		case 0, 5:
			spec := fmt.Sprintf(`{"spec": {"min": 1, "max": %d}}`, 2000000+n)
			err = t.send(caller, namespace, http.MethodPut, "/"+recordName(own)+"?allow_replace=true", spec, http.StatusOK)
			writes = append(writes, time.Since(sent))
		case 1:
			err = t.send(caller, namespace, http.MethodGet, "", "", http.StatusOK)
		default:
			err = t.send(caller, namespace, http.MethodGet, "/"+recordName(own), "", http.StatusOK)
			reads = append(reads, time.Since(sent))
		}
	}
	return reads, writes, err
}

// benchTenants fills 1,000 namespaces, and then gives them skewed traffic for ten minutes.
func benchTenants(b bench) {
	b.needProc()
	b.store = "PostgreSQL"
	t := b.newTenancy()
	var filling timing
	b.measure(&filling, manyCallers, t.namespaces*t.records, func(caller, number int) error {
		return t.send(caller, number/t.records, http.MethodPut, "/"+recordName(number%t.records), integerSpec, http.StatusCreated)
	})
	b.report(figure{work: "Filling 1,000 namespaces with 100 records each, on two replicas", measured: filling.throughput() + "; none failed"})

	length := 10 * time.Minute / time.Duration(b.divisor)
	var gateways, providers, processes []int64
	var reads, writes [manyCallers][]time.Duration
	var failures [manyCallers]error
	startsBefore, start := t.starts(), time.Now()
	sampling(length/120, func() {
		var own int64
		var theirs []int64
		for _, g := range t.replicas {
			own, theirs = own+memory(g.cmd.Process.Pid, "RssAnon"), append(theirs, g.providers("RssAnon")...)
		}
		gateways, providers, processes = append(gateways, own), append(providers, sum(theirs)), append(processes, int64(len(theirs)))
	}, func() {
		var callers sync.WaitGroup
		for caller := range manyCallers {
			callers.Go(func() { reads[caller], writes[caller], failures[caller] = t.traffic(caller, start.Add(length)) })
		}
		callers.Wait()
	})
	must(b, errors.Join(failures[:]...))
	took := time.Since(start).Seconds()
	for _, row := range []struct {
		work, reference string
		calls           []time.Duration
	}{
		{"Ten minutes of skewed traffic to them: GETs", "", slices.Concat(reads[:]...)},
		{"Replacements in that", thousands(t.starts()-startsBefore) + " started a process", slices.Concat(writes[:]...)},
	} {
		all := timing{calls: row.calls, rates: []float64{float64(len(row.calls)) / took}}
		b.report(figure{work: row.work, measured: all.throughput() + "; none of " + thousands(len(row.calls)) + " failed", reference: row.reference})
	}
	b.reportFlat("The two gateways' own memory, in the last two minutes", gateways)
	b.reportFlat(fmt.Sprintf("That of their %d provider processes", quantile(processes, .5)), providers)
}

// reportFlat holds the last fifth of some samples against the second, by which the caches are full.
func (b bench) reportFlat(work string, sizes []int64) {
	fifth := len(sizes) / 5
	early, late := quantile(sizes[fifth:max(2*fifth, 1)], .5), quantile(sizes[4*fifth:], .5)
	b.report(figure{
		work: work, measured: megabytes(late).String() + "; at most " + megabytes(slices.Max(sizes)).String(),
		reference: "in minutes 3 and 4: " + megabytes(early).String(), result: times(late, early), target: atMost(1.1),
	})
}

// starts counts the provider processes that the replicas have started.
func (t *tenancy) starts() (n int) {
	for _, g := range t.replicas {
		n += g.starts()
	}
	return n
}

func (g *subject) starts() int {
	return strings.Count(readText(g, g.site.dir+"/log"), "started a provider process")
}
