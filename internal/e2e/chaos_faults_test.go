package e2e

import (
	"math/rand/v2"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// chaosReplica is a data directory, and the gateway that runs in it now.
type chaosReplica struct {
	current  atomic.Pointer[gateway]
	settings chaosSettings // in its config file; only the fault that holds the replica changes them
}

// chaosFault is one fault, with all that chance decides about it.
type chaosFault struct {
	*chaosFaultKind
	delay  time.Duration // so that it meets writes at every step
	length time.Duration // of a freeze, which may or may not outlast the lease
	pick   int
	heads  bool // chooses between a fault's two forms
}

// chaosFaultKind is one way to break things. inflict takes what it strikes, and returns once that has healed.
type chaosFaultKind struct {
	name    string
	inflict func(*chaosRun, chaosFault)
	// first and later are its cards in the first deck, which is the short run, and in each later one,
	// which has a hundred. A fault that stops every replica, or that starts many processes, has few.
	first, later int
	// signs are texts in the gateways' logs. A run with this fault fails unless each is there.
	signs     []string
	linuxOnly bool
}

func chaosFaultKinds() []*chaosFaultKind {
	return []*chaosFaultKind{
		{name: "gateway SIGKILL", inflict: onReplica((*chaosRun).killGateway), first: 3, later: 10},
		{name: "gateway SIGSTOP", inflict: onReplica((*chaosRun).freezeGateway), first: 2, later: 10},
		{name: "provider SIGKILL", inflict: onReplica((*chaosRun).killProvider), first: 2, later: 40},
		{name: "PostgreSQL restart", inflict: (*chaosRun).restartPostgres, first: 1, later: 1},
		{name: "PostgreSQL failover", inflict: (*chaosRun).failOver, first: 1, later: 1, signs: []string{chaosLogStoreAway}},
		{name: "full disk", inflict: (*chaosRun).fillDisk, first: 1, later: 1, signs: []string{chaosLogNoSpool, "file too large"}, linuxOnly: true},
		{name: "sealed Vault", inflict: (*chaosRun).sealVault, first: 1, later: 2, signs: []string{"Vault is sealed"}},
		{name: "reload that keeps the providers", inflict: onReplica((*chaosRun).reloadLimits), first: 1, later: 20, signs: []string{chaosLogReloaded}},
		{name: "reload that replaces the providers", inflict: onReplica((*chaosRun).reloadProviders), first: 1, later: 5, signs: []string{chaosLogReplaced}},
		{name: "reload of a broken file", inflict: onReplica((*chaosRun).reloadBrokenFile), first: 1, later: 10, signs: []string{chaosLogRefused}},
	}
}

// What a gateway logs when a fault reaches it.
const (
	chaosLogStoreAway = "cannot store an outcome"
	chaosLogNoSpool   = "cannot spool an outcome"
	chaosLogReloaded  = "reloaded the config"
	chaosLogReplaced  = "config_changed" // why a provider's process was ended
	chaosLogRefused   = "the config was not reloaded"
)

// chaosSchedule deals the kinds of fault from shuffled decks, so that even a short run has each.
func chaosSchedule(random *rand.Rand, faults int) (schedule []chaosFault) {
	for len(schedule) < faults {
		deck := chaosDeck(len(schedule) == 0)
		for _, i := range random.Perm(len(deck)) {
			schedule = append(schedule, chaosFault{
				chaosFaultKind: deck[i], pick: random.Int(), heads: random.IntN(2) == 0,
				delay:  time.Duration(random.Int64N(int64(100 * time.Millisecond))),
				length: *chaosLease/2 + time.Duration(random.Int64N(3*chaosLease.Nanoseconds())),
			})
		}
	}
	return schedule[:faults]
}

func chaosDeck(first bool) (deck []*chaosFaultKind) {
	for _, kind := range chaosFaultKinds() {
		if kind.linuxOnly && runtime.GOOS != "linux" {
			continue
		}
		cards := kind.later
		if first {
			cards = kind.first
		}
		for range cards {
			deck = append(deck, kind)
		}
	}
	return deck
}

// chaosFaultsAtOnce bounds the faults that are under way, or that wait for another to heal. At that
// bound the clients get no more operations, so they cannot run away from the faults.
const chaosFaultsAtOnce = 5

// strike starts a fault. Those that strike different things overlap.
func (run *chaosRun) strike(f chaosFault, faults *sync.WaitGroup) {
	run.striking <- struct{}{}
	faults.Go(func() {
		defer func() { <-run.striking }()
		time.Sleep(f.delay)
		f.inflict(run, f)
		run.count("faults", f.name)
	})
}

// takeReplica waits for a replica that no other fault holds.
func (run *chaosRun) takeReplica() (r *chaosReplica, giveBack func()) {
	r = <-run.unharmed
	return r, func() { run.unharmed <- r }
}

// onReplica is for a fault that needs nothing but a replica.
func onReplica(inflict func(*chaosRun, *chaosReplica, chaosFault)) func(*chaosRun, chaosFault) {
	return func(run *chaosRun, f chaosFault) {
		r, giveBack := run.takeReplica()
		defer giveBack()
		inflict(run, r, f)
	}
}

// checkFaultsWereFelt runs once every log has been read.
func (run *chaosRun) checkFaultsWereFelt() {
	for _, kind := range chaosFaultKinds() {
		for _, sign := range kind.signs {
			if run.counted("faults", kind.name) > 0 && run.counted("logged", sign) == 0 {
				run.violated("every kind of fault is felt", "%s: no gateway has logged %q", kind.name, sign)
			}
		}
	}
}

// chaosProvoke does something, and waits until a gateway logs a text once more.
func chaosProvoke(g *gateway, text string, cause func()) {
	before := strings.Count(g.logs(), text)
	cause()
	eventually(g.site.t, "a fault makes a gateway log "+quote(text), func() bool { return strings.Count(g.logs(), text) > before })
}

func (run *chaosRun) killGateway(r *chaosReplica, _ chaosFault) {
	r.current.Load().kill()
	run.restartGateway(r)
}

// restartGateway replaces a gateway that has been killed.
func (run *chaosRun) restartGateway(r *chaosReplica) {
	g := r.current.Load()
	run.readLog(g)
	run.checkDataDirectory(g)
	run.store.up.RLock()
	defer run.store.up.RUnlock()
	r.current.Store(g.restart())
	g.served.Clear() // the test holds on to every gateway until it ends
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
		run.dryRun(g) // a gateway that has just started may have none
		return false
	})
}

// dryRun makes a gateway need a provider's process. It returns nil if there is no answer.
func (run *chaosRun) dryRun(g *gateway) *reply {
	r, _ := g.try(http.MethodPut, run.namespaces[0]+"/resources/object/none?dry_run=true", objectBody("none", "", false))
	return r
}
