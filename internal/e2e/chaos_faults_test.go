package e2e

import (
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// chaosReplica is a data directory, and the gateway that runs in it now.
type chaosReplica struct {
	current atomic.Pointer[gateway]
	struck  sync.Mutex // held from a fault until it has healed
}

// chaosFault is one fault, with all that chance decides about it.
type chaosFault struct {
	chaosFaultKind
	replica int
	delay   time.Duration // so that it meets writes at every step
	length  time.Duration // of a freeze, which may or may not outlast the lease
	pick    int
}

type chaosFaultKind struct {
	name    string
	inflict func(*chaosRun, *chaosReplica, chaosFault)
}

// chaosSchedule deals the kinds of fault from shuffled decks, so that even a short run has each.
func chaosSchedule(random *rand.Rand, faults int) (schedule []chaosFault) {
	var (
		kill     = chaosFaultKind{"gateway SIGKILL", (*chaosRun).killGateway}
		freeze   = chaosFaultKind{"gateway SIGSTOP", (*chaosRun).freezeGateway}
		provider = chaosFaultKind{"provider SIGKILL", (*chaosRun).killProvider}
		postgres = chaosFaultKind{"PostgreSQL restart", (*chaosRun).restartPostgres}
		deck     = []chaosFaultKind{kill, kill, kill, freeze, freeze, provider, provider, postgres}
	)
	for len(schedule) < faults {
		for _, i := range random.Perm(len(deck)) {
			schedule = append(schedule, chaosFault{
				chaosFaultKind: deck[i], replica: random.IntN(chaosReplicas), pick: random.Int(),
				delay:  time.Duration(random.Int64N(int64(100 * time.Millisecond))),
				length: *chaosLease/2 + time.Duration(random.Int64N(3*chaosLease.Nanoseconds())),
			})
		}
	}
	return schedule[:faults]
}

// strike starts a fault once its replica is over the last one. Faults on different replicas overlap.
func (run *chaosRun) strike(f chaosFault, faults *sync.WaitGroup) {
	r := run.replicas[f.replica]
	r.struck.Lock()
	faults.Go(func() {
		defer r.struck.Unlock()
		time.Sleep(f.delay)
		f.inflict(run, r, f)
		run.count("faults", f.name)
	})
}

func (run *chaosRun) killGateway(r *chaosReplica, _ chaosFault) {
	g := r.current.Load()
	g.kill()
	run.readLog(g)
	run.checkDataDirectory(g)
	run.postgresUp.RLock()
	defer run.postgresUp.RUnlock()
	r.current.Store(g.restart())
}

func (run *chaosRun) freezeGateway(r *chaosReplica, f chaosFault) {
	g := r.current.Load()
	g.signal(syscall.SIGSTOP)
	time.Sleep(f.length)
	g.signal(syscall.SIGCONT)
}

func (run *chaosRun) killProvider(r *chaosReplica, f chaosFault) {
	g := r.current.Load()
	eventually(run.t, "a provider has been killed", func() bool {
		if pids := g.liveProviders(); len(pids) > 0 && syscall.Kill(pids[f.pick%len(pids)], syscall.SIGKILL) == nil {
			return true
		}
		// A gateway that has just started may have none, and a dry run starts one.
		_, _ = g.try(http.MethodPut, run.namespaces[0]+"/resources/object/none?dry_run=true", objectBody("none", "", false))
		return false
	})
}

// restartPostgres stops the server without a checkpoint, so it starts with crash recovery.
func (run *chaosRun) restartPostgres(*chaosReplica, chaosFault) {
	run.postgresUp.Lock()
	defer run.postgresUp.Unlock()
	run.postgres.Stop()
	run.postgres.Start()
}
