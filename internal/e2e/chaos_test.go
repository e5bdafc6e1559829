package e2e

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// The defaults make the short run of the normal suite. `make chaos` sets these.
var (
	chaosSeed       = flag.Uint64("chaos.seed", 1, "chooses the operations and the faults, but not their timing")
	chaosOperations = flag.Int("chaos.operations", 200, "how many writes the clients make")
	chaosFaults     = flag.Int("chaos.faults", 8, "how many faults strike meanwhile")
	chaosLease      = flag.Duration("chaos.lease", 3*time.Second, "the replicas' lease, which also sets the length of a freeze")
)

const (
	chaosReplicas           = 3
	chaosClientsPerWorkload = 12
)

// chaosWorkload is one kind of client. To add one, implement this in a file of its own, and there
// declare `var _ = addChaosWorkload(...)`.
type chaosWorkload interface {
	// config is top-level YAML that it needs beside the type "object" of interruptibleConfig.
	config() string
	// client returns a function that makes one operation with each call, through chaosRun.write.
	// Clients run concurrently, so each keeps to resources of its own.
	client(name string, random *rand.Rand) (operate func())
	// check compares the backend with the records, and reports through chaosRun.violated. By then
	// the faults have ended, every request has returned, and no operation is running.
	check(c *client)
}

var chaosWorkloads []func(*chaosRun) chaosWorkload

func addChaosWorkload(start func(*chaosRun) chaosWorkload) bool {
	chaosWorkloads = append(chaosWorkloads, start)
	return true
}

// chaosRun is replicas on one PostgreSQL, and the tally of what happens to them.
type chaosRun struct {
	t           *testing.T
	credentials string // a directory with a file for each namespace
	namespaces  []string
	replicas    []*chaosReplica
	postgres    *testenv.PostgresServer
	postgresUp  sync.RWMutex // a gateway cannot start without it
	requests    sync.WaitGroup

	mu           sync.Mutex
	tally        map[string]map[string]int // by heading
	acknowledged []chaosAcknowledged
}

func TestChaos(t *testing.T) {
	// Not in parallel: a replica that other tests starve loses its lease, time after time.
	run := &chaosRun{t: t, credentials: t.TempDir(), postgres: testenv.StartPostgres(t), tally: map[string]map[string]int{}}
	webhook := run.startWebhook()
	config := webhook.config + postgresStore(t, run.postgres.URL) + "  revisions: 1000\n  lease: " + chaosLease.String() + "\n" +
		interruptibleConfig("${secret.url}", "10m") +
		"    credentials: {file: {path: " + quote(filepath.Join(run.credentials, "${ns}.json")) + "}}\n"
	var workloads []chaosWorkload
	for _, start := range chaosWorkloads {
		w := start(run)
		workloads, config = append(workloads, w), config+w.config()
	}
	for range chaosReplicas {
		r := new(chaosReplica)
		r.current.Store(serve(t, config))
		run.replicas = append(run.replicas, r)
	}

	began := time.Now()
	defer func() { t.Log(run.summary(time.Since(began))) }()
	streams := []*chaosStream{run.follow("the stream that stays", math.MaxInt), run.follow("the stream that moves", 10)}
	run.storm(workloads, webhook)
	run.checkNoLockIsLeft()
	c := run.replicas[0].current.Load().client
	run.checkStandingRecords(c)
	for _, w := range workloads {
		w.check(c)
	}

	events := run.readPages()
	if len(events) == 0 {
		t.Fatal("there are no events")
	}
	run.checkEvents(c, events)
	for _, s := range streams {
		s.check(events)
	}
	webhook.check(events)
	run.checkStoreFiles()
	for _, r := range run.replicas {
		g := r.current.Load()
		g.stop()
		run.readLog(g)
		run.checkDataDirectory(g)
	}
}

// storm hands the operations to the clients, and strikes between them. So the two keep in step: no
// fault finds the system idle, and clients that are all held up hold the next fault up too.
func (run *chaosRun) storm(workloads []chaosWorkload, webhook *chaosWebhook) {
	turns := make(chan struct{})
	var clients, faults sync.WaitGroup
	for i := range chaosClientsPerWorkload * len(workloads) {
		operate := workloads[i%len(workloads)].client(fmt.Sprint("c", i), rand.New(rand.NewPCG(*chaosSeed, uint64(i)+1)))
		clients.Go(func() {
			for range turns {
				operate()
			}
		})
	}
	random := rand.New(rand.NewPCG(*chaosSeed, 0))
	schedule := chaosSchedule(random, *chaosFaults)
	for made, struck := 1, 0; made <= *chaosOperations && !run.t.Failed(); made++ {
		turns <- struct{}{}
		webhook.keepStep(made)
		for ; struck < len(schedule) && made*(len(schedule)+1) >= *chaosOperations*(struck+1); struck++ {
			run.strike(schedule[struck], &faults)
		}
	}
	close(turns)
	webhook.down.Store(false)
	faults.Wait()
	clients.Wait()
	run.requests.Wait()
}

// backend gives a namespace a backend of its own. Call it before the replicas start.
func (run *chaosRun) backend(namespace string, duplicates backend.Duplicates) *backend.Backend {
	b := backend.New(run.t, backend.Options{Duplicates: duplicates, Latency: 10 * time.Millisecond})
	(&site{t: run.t, dir: run.credentials}).write(namespace+".json", `{"url": `+quote(b.URL)+`}`)
	run.namespaces = append(run.namespaces, namespace)
	return b
}

// chaosAnswer is how a write ended for its client.
type chaosAnswer struct {
	*reply // nil if the client gave up, which has been reported
	// Each of tries gets its own answer. One that has none yet may be on a frozen replica that is
	// about to send its call, and nothing can fence that. So leave the resource alone meanwhile.
	tries []<-chan *reply
}

// write sends a request with a key to one replica after another, until any try has a final answer.
// It waits a lease for each, and not as long as Retry-After asks.
func (run *chaosRun) write(key, method, path, body string) (answer chaosAnswer) {
	final := make(chan *reply, 1)
	for deadline := time.Now().Add(3 * patience); time.Now().Before(deadline); {
		c := run.replicas[rand.N(len(run.replicas))].current.Load().with("Idempotency-Key: " + key)
		try, pause := make(chan *reply, 1), time.NewTimer(*chaosLease)
		answer.tries = append(answer.tries, try)
		run.requests.Go(func() {
			r, _ := c.try(method, path, body)
			run.count("answers", chaosAnswerName(r))
			if try <- r; r == nil || r.status == 202 || r.status >= 400 && chaosField(r, "/retryable") == "true" {
				pause.Reset(rand.N(*chaosLease / 5))
				return
			}
			select {
			case final <- r:
			default: // another try came first
			}
		})
		select {
		case answer.reply = <-final:
			run.acknowledge(method, path, answer.reply)
			return answer
		case <-pause.C:
		}
	}
	heard := map[string]int{}
	for _, try := range answer.tries {
		if len(try) == 0 {
			heard["still waiting"]++
		} else if r := <-try; r != nil {
			heard[chaosAnswerName(r)+": "+chaosField(r, "/detail")]++
		}
	}
	answer.tries = nil // each gives its answer only once
	run.violated("every retry ends", "%s %s never got a final answer, only %v", method, path, heard)
	return answer
}

func chaosAnswerName(r *reply) string {
	switch {
	case r == nil:
		return "none"
	case r.header.Get("Idempotent-Replayed") != "":
		return fmt.Sprint(r.status, " replayed")
	}
	return strings.TrimSpace(fmt.Sprint(r.status, " ", chaosField(r, "/code")))
}

// chaosField is the scalar at a pointer, or empty. Unlike reply.text, it never ends the test.
func chaosField(r *reply, pointer string) string {
	if n := r.at(pointer); !n.IsNull() {
		return n.Text
	}
	return ""
}

// checkNoLockIsLeft looks in the database itself, once recovery has had its time.
func (run *chaosRun) checkNoLockIsLeft() {
	t, ctx := run.t, context.Background()
	db, err := pgx.Connect(ctx, run.postgres.URL)
	must(t, err)
	defer db.Close(ctx)
	for what, rows := range map[string]string{
		"running operations":    `operations WHERE status = 'running'`,
		"open steps":            `steps WHERE status IN ('pending', 'running')`,
		"locked records":        `records WHERE locked_by <> '' OR status IN ('creating', 'updating', 'deleting')`,
		"claims with no record": `claims WHERE uid NOT IN (SELECT uid FROM records)`,
	} {
		var left int
		chaosAwait(30**chaosLease, func() bool {
			must(t, db.QueryRow(ctx, `SELECT count(*) FROM `+rows).Scan(&left))
			return left == 0
		})
		if left > 0 {
			run.violated("no lock is left", "there are %d %s", left, what)
		}
	}
	for _, r := range run.replicas {
		g := r.current.Load()
		eventually(t, "a replica is ready, with an empty spool", func() bool { return g.site.spooled() == 0 && g.get("/readyz").status == 200 })
	}
}

// chaosAwait is eventually for a check that goes on, so as to say what is missing.
func chaosAwait(limit time.Duration, holds func() bool) {
	for deadline := time.Now().Add(limit); !holds() && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
	}
}

// readLog tallies what a gateway that has ended said of recovery. It empties the log, since a
// failure would otherwise print that of every gateway that was killed.
func (run *chaosRun) readLog(g *gateway) {
	log := g.logs()
	run.checkNoSecret("a gateway's log", log)
	for _, text := range []string{"settled an interrupted step", "it waits in the spool", "a late result decided", "a late result contradicts"} {
		for range strings.Count(log, text) {
			run.count("logged", text)
		}
	}
	for line := range strings.Lines(log) {
		if strings.Contains(line, "left an orphan") || strings.Contains(line, `"status":500`) {
			run.violated("no orphan and no internal error", "%s", line)
		}
	}
	if !strings.Contains(log, "DATA RACE") && !strings.Contains(log, "panic") {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.log.Reset()
	}
}

func (run *chaosRun) count(heading, name string) int {
	run.mu.Lock()
	defer run.mu.Unlock()
	if run.tally[heading] == nil {
		run.tally[heading] = map[string]int{}
	}
	run.tally[heading][name]++
	return run.tally[heading][name]
}

// violated fails the run. It describes the first few violations of each guarantee, and counts all.
func (run *chaosRun) violated(guarantee, format string, args ...any) {
	if run.count("violations", guarantee) <= 3 {
		run.t.Errorf("violated: %s: %s", guarantee, fmt.Sprintf(format, args...))
	}
}

func (run *chaosRun) summary(took time.Duration) string {
	run.mu.Lock()
	defer run.mu.Unlock()
	var text strings.Builder
	fmt.Fprintf(&text, "seed %d, %d operations, %d faults, %s", *chaosSeed, *chaosOperations, *chaosFaults, took.Round(time.Second))
	for _, heading := range []string{"operations", "faults", "answers", "logged", "unknown", "at the end", "events", "followers", "violations"} {
		var counts []string
		for _, name := range slices.Sorted(maps.Keys(run.tally[heading])) {
			counts = append(counts, fmt.Sprintf("\n%8d  %s", run.tally[heading][name], name))
		}
		fmt.Fprintf(&text, "\n%s:%s", heading, cmp.Or(strings.Join(counts, ""), " none"))
	}
	return text.String()
}
