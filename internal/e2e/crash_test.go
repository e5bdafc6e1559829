package e2e

import (
	"database/sql"
	"path/filepath"
	"slices"
	"testing"

	_ "modernc.org/sqlite" // to hold the store's write lock

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// crashTable has each kind of write at each boundary between its six steps. Decoding leaves no
// trace, so whilePlanning stands for the first. Verifying leaves none either, so afterEffect is the
// fourth and beforeOutcome the fifth.
var crashTable = slices.Concat(settlingTable, []interruption{
	{aCreate, false, whilePlanning, "", "ready"},
	{aCreate, true, whilePlanning, "", "ready"},
	{anUpdate, false, whilePlanning, "", "ready"},
	{aReplacesDelete, false, whilePlanning, "", "ready"},
	{aDelete, false, whilePlanning, "", "ready"},

	{aCreate, false, beforeIntent, "", ""},
	{aCreate, true, beforeIntent, "", ""},
	{anUpdate, false, beforeIntent, "", "ready"},
	{aReplacesDelete, false, beforeIntent, "", "ready"},
	{aDelete, false, beforeIntent, "", "ready"},

	// No call was sent, but where the intent says that one is about to be, nobody can know that.
	{aCreate, false, afterIntent, "unknown", "unknown"},
	{aCreate, true, afterIntent, "failed", ""},
	{anUpdate, false, afterIntent, "failed", "ready"},
	{aReplacesDelete, false, afterIntent, "failed", "ready"},
	{aDelete, false, afterIntent, "failed", "ready"},
	{aCreate, true, whileCheckingVacant, "failed", ""},
	{aReplacesDelete, true, whileCheckingVacant, "failed", "ready"},

	// The spool has these outcomes, so nothing is unknown. At its delete, a replace is between its calls.
	{aCreate, false, beforeOutcome, "succeeded", "ready"},
	{aCreate, true, beforeOutcome, "succeeded", "ready"},
	{anUpdate, false, beforeOutcome, "succeeded", "ready"},
	{aWriteOnlyUpdate, false, beforeOutcome, "succeeded", "ready"},
	{aReplacesDelete, false, beforeOutcome, "failed", "missing"},
	{aReplacesDelete, true, beforeOutcome, "failed", "missing"},
	{aReplacesCreate, false, beforeOutcome, "succeeded", "ready"},
	{aDelete, false, beforeOutcome, "succeeded", ""},

	{aCreate, false, afterOutcome, "succeeded", "ready"},
	{aCreate, true, afterOutcome, "succeeded", "ready"},
	{anUpdate, false, afterOutcome, "succeeded", "ready"},
	{aReplacesDelete, false, afterOutcome, "failed", "missing"},
	{aReplacesCreate, false, afterOutcome, "succeeded", "ready"},
	{aDelete, false, afterOutcome, "succeeded", ""},
})

func TestCrashAtEachBoundaryOnPostgres(t *testing.T) {
	t.Parallel()
	b, proxy := backend.New(t, backend.Options{}), newStoreProxy(t)
	g := serve(t, postgresStore(t, proxy.url)+interruptibleConfig(b.URL, "10m"))
	writes := prepareCutWrites(g.client, b, crashTable)
	intents, outcomes := stallBackendFor(g, writes)

	var held []<-chan struct{}
	for _, w := range outcomes {
		held = append(held, proxy.hold(w.operations(g.client).text("/items/0/id"), w.moment == afterOutcome))
	}
	for _, w := range intents {
		held = append(held, proxy.hold(w.name, w.moment == afterIntent))
		w.send(g.client)
	}
	for _, w := range outcomes {
		w.stall.Release()
	}
	for _, arrived := range held {
		receive(t, "a commit is held", arrived)
	}
	eventually(t, "the outcomes are in the spool", func() bool { return g.site.spooled() == len(outcomes) })

	g.kill()
	proxy.restore()
	requireCrashRecovery(t, g.restart(), writes)
}

// SQLite commits in the gateway's own process, so no commit can be kept from its acknowledgement.
func TestCrashAtEachBoundaryOnSQLite(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, interruptibleConfig(b.URL, "10m"))
	writes := prepareCutWrites(g.client, b, slices.DeleteFunc(slices.Clone(crashTable), func(row interruption) bool {
		return row.moment == afterIntent || row.moment == afterOutcome
	}))
	intents, outcomes := stallBackendFor(g, writes)

	unlock := lockSQLite(t, g.site)
	for _, w := range intents {
		w.send(g.client) // nothing shows when it reaches the lock, but spooling gives it a second
	}
	for _, w := range outcomes {
		w.stall.Release()
	}
	eventually(t, "the outcomes are in the spool", func() bool { return g.site.spooled() >= len(outcomes) })

	g.kill()
	unlock()
	requireCrashRecovery(t, g.restart(), writes)
}

// stallBackendFor brings each write as far as the backend can hold it. It returns those that are
// left for the store to hold.
func stallBackendFor(g *gateway, writes []*cutWrite) (intents, outcomes []*cutWrite) {
	for _, w := range writes {
		switch w.moment {
		case beforeIntent, afterIntent:
			intents = append(intents, w)
			continue
		case beforeOutcome, afterOutcome:
			outcomes = append(outcomes, w)
		}
		w.stallBackend(g.client)
	}
	return intents, outcomes
}

func requireCrashRecovery(t *testing.T, g *gateway, writes []*cutWrite) {
	t.Helper()
	eventually(t, "the spool is empty", func() bool { return g.site.spooled() == 0 })
	requireRecovery(t, g.client, writes)
	requireNoOrphan(t, g)
}

// lockSQLite keeps the site's gateway from committing anything.
func lockSQLite(t *testing.T, s *site) (unlock func()) {
	t.Helper()
	db, err := sql.Open("sqlite", "file:"+filepath.Join(s.dir, ".tofugate", "tofugate.db")+"?_txlock=immediate&_pragma=busy_timeout(60000)")
	must(t, err)
	tx, err := db.Begin()
	must(t, err)
	return func() {
		must(t, tx.Rollback())
		must(t, db.Close())
	}
}
