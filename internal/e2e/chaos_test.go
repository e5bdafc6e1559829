package e2e

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// The defaults make the short run of the normal suite. `make chaos` sets these.
var (
	chaosSeed        = flag.Uint64("chaos.seed", 1, "chooses the operations and the faults, but not their timing")
	chaosOperations  = flag.Int("chaos.operations", 200, "how many writes the clients make")
	chaosFaults      = flag.Int("chaos.faults", len(chaosDeck(true)), "how many faults strike meanwhile")
	chaosClients     = flag.Int("chaos.clients", 12, "how many clients each workload of single resources has")
	chaosTreeClients = flag.Int("chaos.tree-clients", 12, "how many clients each workload of stacks or instances has")
	chaosLease       = flag.Duration("chaos.lease", 3*time.Second, "the replicas' lease, which also sets the length of a freeze")
)

const chaosReplicas = 3

// chaosWorkload is one kind of client. To add one, implement this in a file of its own, and there
// declare `var _ = addChaosWorkload(...)`.
type chaosWorkload interface {
	// config is top-level YAML that it needs beside the type "object" of interruptibleConfig.
	config() string
	// clients is how many it has.
	clients() int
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

// chaosRun is replicas on one PostgreSQL and one Vault, and the tally of what happens to them.
type chaosRun struct {
	t           *testing.T
	namespaces  []string
	fixedConfig string // all of the config that no reload changes, but for the provider
	replicas    []*chaosReplica
	store       *chaosStore
	vault       *testenv.VaultServer
	requests    sync.WaitGroup

	// A fault takes what it strikes in this order: the store or Vault, a replica, and chaosStore.up.
	striking    chan struct{}      // has an entry for each fault that has not healed
	unharmed    chan *chaosReplica // those that no fault holds
	vaultStruck sync.Mutex
	// holdCreate returns once a replica has made an object, and has yet to hear so. end lets it hear.
	holdCreate func(*chaosReplica) (end func())

	mu           sync.Mutex
	tally        map[string]map[string]int // by heading
	acknowledged []chaosAcknowledged
}

func TestChaos(t *testing.T) {
	// Not in parallel: a replica that other tests starve loses its lease, time after time.
	run := &chaosRun{
		t: t, store: startChaosStore(t), vault: testenv.Vault(t), tally: map[string]map[string]int{},
		striking: make(chan struct{}, chaosFaultsAtOnce), unharmed: make(chan *chaosReplica, chaosReplicas),
	}
	webhook := run.startWebhook()
	run.fixedConfig = webhook.config + run.vaultConfig() + postgresStore(t, run.store.url) + "  revisions: 1000\n  lease: " + chaosLease.String() + "\n"
	var workloads []chaosWorkload
	for _, start := range chaosWorkloads {
		w := start(run)
		workloads = append(workloads, w)
		run.fixedConfig += w.config()
	}
	for range chaosReplicas {
		r := new(chaosReplica)
		r.current.Store(serve(t, run.config(r.settings), "GOGC=400"))
		run.replicas = append(run.replicas, r)
		run.unharmed <- r
	}

	began := time.Now()
	defer func() { t.Log(run.summary(time.Since(began))) }()
	streams := []*chaosStream{run.follow("the stream that stays", math.MaxInt), run.follow("the stream that moves", 10)}
	run.storm(workloads, webhook)
	t.Logf("the faults and the writes have ended after %s", time.Since(began).Round(time.Second))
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
	run.checkFaultsWereFelt()
}

// storm hands the operations to the clients, and strikes between them. So the two keep in step:
// clients that are all held up hold the next fault up too, and faults that pile up hold the clients up.
func (run *chaosRun) storm(workloads []chaosWorkload, webhook *chaosWebhook) {
	turns := make(chan struct{})
	var clients, faults sync.WaitGroup
	started := uint64(0)
	for _, w := range workloads {
		for range w.clients() {
			started++
			operate := w.client(fmt.Sprint("c", started), rand.New(rand.NewPCG(*chaosSeed, started)))
			clients.Go(func() {
				for range turns {
					operate()
				}
			})
		}
	}
	random := rand.New(rand.NewPCG(*chaosSeed, 0))
	schedule := chaosSchedule(random, *chaosFaults)
	began := time.Now()
	for made, struck := 1, 0; made <= *chaosOperations && !run.t.Failed(); made++ {
		turns <- struct{}{}
		webhook.keepStep(made)
		for ; struck < len(schedule) && made*(len(schedule)+1) >= *chaosOperations*(struck+1); struck++ {
			run.strike(schedule[struck], &faults)
		}
		if made%1000 == 0 {
			run.t.Logf("%d operations and %d faults after %s", made, struck, time.Since(began).Round(time.Second))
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
	run.vault.Write(run.t, "secret/data/tenants/"+namespace, vaultFields{"data": vaultFields{"url": b.URL}})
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
// It waits a lease for the first, and not as long as Retry-After asks. Its waits grow, since tries that
// pile up on a busy machine starve the leases, and then no write ends.
func (run *chaosRun) write(key, method, path, body string) chaosAnswer {
	return run.writeTo(run.replicas, key, method, path, body)
}

// writeTo is write for a client that knows only some of the replicas.
func (run *chaosRun) writeTo(replicas []*chaosReplica, key, method, path, body string) (answer chaosAnswer) {
	final := make(chan *reply, 1)
	for deadline := time.Now().Add(3 * patience); time.Now().Before(deadline); {
		unanswered := chaosUnanswered(answer.tries)
		rest := min(time.Duration(len(answer.tries)+1)**chaosLease/5, *chaosLease) // after a refusal, at most
		c := replicas[rand.N(len(replicas))].current.Load().with("Idempotency-Key: " + key)
		try, pause := make(chan *reply, 1), time.NewTimer(*chaosLease<<min(unanswered, 4))
		answer.tries = append(answer.tries, try)
		run.requests.Go(func() {
			r, _ := c.try(method, path, body)
			run.count("answers", chaosAnswerName(r))
			if try <- r; r == nil || r.status == 202 || r.status >= 400 && chaosField(r, "/retryable") == "true" {
				pause.Reset(rand.N(rest))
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

func chaosUnanswered(tries []<-chan *reply) (n int) {
	for _, try := range tries {
		if len(try) == 0 {
			n++
		}
	}
	return n
}

func chaosAnswerName(r *reply) string {
	switch {
	case r == nil:
		return "none"
	case chaosLacksSecret(r):
		return "503 unavailable, for want of a secret"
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
	db, err := pgx.Connect(ctx, run.store.primary.URL)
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

// chaosEach visits the items, several at once, since a long run leaves thousands.
func chaosEach[T any](items []T, visit func(T)) {
	var visits errgroup.Group
	visits.SetLimit(8)
	for _, item := range items {
		visits.Go(func() error {
			visit(item)
			return nil
		})
	}
	_ = visits.Wait() // a visit reports to the test
}

// readLog tallies what a gateway that has ended said of faults and recovery. It empties the log, since a
// failure would otherwise print that of every gateway that was killed.
func (run *chaosRun) readLog(g *gateway) {
	log := g.logs()
	run.checkNoSecret("a gateway's log", log)
	texts := []string{"settled an interrupted step", "a late result decided", "a late result contradicts"}
	for _, kind := range chaosFaultKinds() {
		texts = append(texts, kind.signs...)
	}
	for _, text := range texts {
		run.add("logged", text, strings.Count(log, text))
	}
	for line := range strings.Lines(log) {
		if strings.Contains(line, "left an orphan") || strings.Contains(line, `"status":500`) {
			run.violated("no orphan and no internal error", "%s", line)
		}
	}
	if !strings.Contains(log, "DATA RACE") && !strings.Contains(log, "panic") {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.log = bytes.Buffer{} // Reset would keep the memory
	}
}

func (run *chaosRun) count(heading, name string) int { return run.add(heading, name, 1) }

func (run *chaosRun) counted(heading, name string) int {
	run.mu.Lock()
	defer run.mu.Unlock()
	return run.tally[heading][name]
}

// add returns the new sum.
func (run *chaosRun) add(heading, name string, n int) int {
	run.mu.Lock()
	defer run.mu.Unlock()
	if run.tally[heading] == nil {
		run.tally[heading] = map[string]int{}
	}
	run.tally[heading][name] += n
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
	for _, heading := range []string{"operations", "faults", "felt", "answers", "logged", "unknown", "at the end", "events", "followers", "violations"} {
		var counts []string
		for _, name := range slices.Sorted(maps.Keys(run.tally[heading])) {
			counts = append(counts, fmt.Sprintf("\n%8d  %s", run.tally[heading][name], name))
		}
		fmt.Fprintf(&text, "\n%s:%s", heading, cmp.Or(strings.Join(counts, ""), " none"))
	}
	return text.String()
}
