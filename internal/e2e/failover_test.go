package e2e

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// A failover of PostgreSQL under steady writes, with a synchronous standby, loses no acknowledged
// write, and service returns with no restart.
func TestAFailoverLosesNoAcknowledgedWrite(t *testing.T) {
	t.Parallel()
	primary := testenv.StartPostgres(t)
	standby := primary.StartStandby()
	hostOf := func(s *testenv.PostgresServer) string { return net.JoinHostPort(s.Host, strconv.Itoa(s.Port)) }
	url := strings.Replace(primary.URL, hostOf(primary), hostOf(primary)+","+hostOf(standby), 1)

	underSteadyWrites(t, url, func(b *backend.Backend, progress func()) {
		progress()
		// At least one object is made whose outcome only the new primary can take.
		stall := b.Inject(backend.Fault{Method: "POST", AfterCommit: true, Stall: true})
		receive(t, "a create is in flight", stall.Arrived)
		primary.Stop()
		stall.Release()
		primary.StartAsStandby() // so that the URL's first host answers, with data that grows stale
		standby.Promote()
		progress()
	})
}

func TestReplicasBehindPgBouncer(t *testing.T) {
	t.Parallel()
	underSteadyWrites(t, testenv.PgBouncer(t, testenv.Postgres(t), 4), func(_ *backend.Backend, progress func()) { progress() })
}

// underSteadyWrites has clients write through two replicas while something happens to the store, and
// then holds their answers against the records and the backend. progress waits for more writes on each.
func underSteadyWrites(t *testing.T, url string, happen func(b *backend.Backend, progress func())) {
	b := backend.New(t, backend.Options{Duplicates: backend.Allow})
	config := postgresStore(t, url) + interruptibleConfig(b.URL, "10m")
	replicas := []*gateway{serve(t, config), serve(t, config)}

	var writers [6]steadyWriter
	var stop atomic.Bool
	var writing sync.WaitGroup
	finish := func() { stop.Store(true); writing.Wait() }
	defer finish()
	for i := range writers {
		w := &writers[i]
		w.client, w.ids = replicas[i%len(replicas)].client, map[string]string{}
		writing.Go(func() {
			for round := 0; !stop.Load() && !t.Failed(); round++ {
				w.createAndUpdate(fmt.Sprintf("w%d-%d", i, round))
			}
		})
	}
	happen(b, func() {
		for i := range writers {
			before := writers[i].rounds.Load()
			eventually(t, "writes are acknowledged", func() bool { return writers[i].rounds.Load() >= before+3 })
		}
	})
	finish()

	acknowledged := 0
	for i := range writers {
		for name, id := range writers[i].ids {
			acknowledged++
			replicas[0].get(steadyPath+name).has("/status", "ready").has("/id", id).has("/state/value", "second")
			if held := onlyIDNamed(t, b, name); held != id {
				t.Errorf("%s was acknowledged as %s, and the backend has %s", name, id, held)
			}
		}
	}
	objects := b.Objects()
	if len(objects) != acknowledged || slices.ContainsFunc(objects, func(o backend.Object) bool { return o.Value != "second" }) {
		t.Errorf("%d objects were created and updated, and the backend has %+v", acknowledged, objects)
	}
	for _, g := range replicas {
		eventually(t, "the replica is ready", func() bool { return g.get("/readyz").status == 200 })
	}
}

// No import_id rule applies to these, and the backend takes a name twice, so a second create would show.
const steadyPath = "acme/resources/object/"

type steadyWriter struct {
	client *client
	ids    map[string]string // by name, as acknowledged
	rounds atomic.Int64
}

func (w *steadyWriter) createAndUpdate(name string) {
	w.ids[name] = w.put(name, "first").is(201).text("/id")
	w.put(name, "second").is(200).has("/id", w.ids[name])
	w.rounds.Add(1)
}

// put repeats a write under one key until its answer is final.
func (w *steadyWriter) put(name, value string) (answer *reply) {
	eventually(w.client.t, name+" is written", func() bool {
		answer = w.client.withKey(name+value).put(steadyPath+name, objectBody(name, value, false))
		return answer.status != 503 && answer.status != 202 && !strings.Contains(answer.body, `"busy"`)
	})
	return answer
}
