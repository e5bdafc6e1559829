package e2e

import (
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
)

// chaosStore is a PostgreSQL primary with a synchronous standby.
type chaosStore struct {
	url string // names both

	struck           sync.Mutex // held from a fault until the standby has every commit again
	primary, standby *testenv.PostgresServer
	up               sync.RWMutex // held while no server takes writes, since a gateway cannot start then
}

func startChaosStore(t *testing.T) *chaosStore {
	primary := testenv.StartPostgres(t)
	primary.Set(
		// The faults end processes, and never the machine, so what is written is kept without a sync.
		"fsync = off", "wal_init_zero = off",
		// Enough log for pg_rewind, and little more, since it copies all of it.
		"wal_keep_size = '64MB'", "wal_recycle = off",
		"wal_retrieve_retry_interval = '50ms'",
	)
	standby := primary.StartStandby()
	hostOf := func(s *testenv.PostgresServer) string { return net.JoinHostPort(s.Host, strconv.Itoa(s.Port)) }
	url := strings.Replace(primary.URL, hostOf(primary), hostOf(primary)+","+hostOf(standby), 1)
	url += "&pool_max_conns=6" // most faults end connections, and each new one must plan every statement again
	return &chaosStore{url: url, primary: primary, standby: standby}
}

// outage runs a function that stops the primary, and that returns once a server takes writes again.
func (s *chaosStore) outage(during func()) {
	s.up.Lock()
	defer s.up.Unlock()
	during()
}

// restartPostgres stops the primary without a checkpoint, so it starts with crash recovery.
func (run *chaosRun) restartPostgres(chaosFault) {
	s := run.store
	s.struck.Lock()
	defer s.struck.Unlock()
	s.outage(func() {
		s.primary.Stop()
		s.primary.Start()
		s.primary.AwaitStandby()
	})
}

// failOver crashes the primary and promotes the standby. The old primary becomes the new standby.
func (run *chaosRun) failOver(chaosFault) {
	s := run.store
	s.struck.Lock()
	defer s.struck.Unlock()
	s.primary.Checkpoint() // from which pg_rewind will start
	s.primary.AwaitStandby()
	run.promoteStandby()

	if why := s.standby.Rejoin(s.primary); why != "" {
		run.t.Log(why)
		run.count("felt", "old primaries that needed a base backup")
	} else {
		run.count("felt", "old primaries rewound to follow the new one")
	}
}

// promoteStandby lets a create end between the two primaries, so that only the new one can take its outcome.
func (run *chaosRun) promoteStandby() {
	s := run.store
	r, giveBack := run.takeReplica()
	defer giveBack()
	endCreate := run.holdCreate(r)
	s.outage(func() {
		s.primary.Stop()
		chaosProvoke(r.current.Load(), chaosLogStoreAway, endCreate)
		s.standby.Promote()
		s.primary, s.standby = s.standby, s.primary
	})
}

// fillDisk fills the disk of the primary and of a gateway together, since a gateway needs its own only
// while the store is away. An outcome is then in the gateway's memory alone. Half the time that is lost too.
func (run *chaosRun) fillDisk(f chaosFault) {
	s := run.store
	s.struck.Lock()
	defer s.struck.Unlock()
	r, giveBack := run.takeReplica()
	defer giveBack()
	g := r.current.Load()
	endCreate := run.holdCreate(r)
	s.outage(func() {
		free := testenv.FillDisk(run.t, g.cmd.Process.Pid)
		log := s.primary.FillDisk()
		if !strings.Contains(log, "File too large") {
			run.violated("every kind of fault is felt", "PostgreSQL ended, but not for its disk:\n%s", log)
		}
		run.add("felt", "writes that the kernel refused PostgreSQL", strings.Count(log, "File too large"))
		chaosProvoke(g, chaosLogNoSpool, endCreate)
		if f.heads {
			g.kill()
			run.count("felt", "gateways killed with an outcome that they could not spool")
		} else {
			free()
		}
		s.primary.Start()
		s.primary.AwaitStandby()
	})
	if f.heads {
		run.restartGateway(r)
	}
}
