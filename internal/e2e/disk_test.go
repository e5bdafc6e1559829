//go:build linux

package e2e

import (
	"net/http"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestAnOutcomeOutlastsAFullDiskUnderSQLite(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	g := serve(t, interruptibleConfig(b.URL, "10m"))
	l := startLateCall(g.client, b, "thing", http.MethodPost, false)
	free := testenv.FillDisk(t, g.cmd.Process.Pid)
	l.stall.Release()
	g.awaitLog("cannot spool an outcome")

	other := func() *reply { return g.put("acme/resources/object/other", objectBody("other", "v", false)) }
	other().fails(503, "unavailable").has("/retryable", true)
	if objects := b.Named("other"); len(objects) > 0 {
		t.Fatalf("a create was sent with no intent on disk: %v", objects)
	}

	free()
	id := onlyIDNamed(t, b, "thing")
	l.awaitOperation(g.client, "succeeded")
	eventually(t, "writes are taken again", func() bool { return other().status == 201 })
	g.kill()
	g = g.restart()
	g.get(l.path).has("/status", "ready").has("/id", id)
	other().is(200).has("/id", onlyIDNamed(t, b, "other"))
}

func TestAnOutcomeIsSpooledOnceTheDiskHasRoom(t *testing.T) {
	t.Parallel()
	b, proxy := backend.New(t, backend.Options{}), newStoreProxy(t)
	g := serve(t, postgresStore(t, proxy.url)+interruptibleConfig(b.URL, "10m"))
	l := startLateCall(g.client, b, "thing", http.MethodPost, false)
	free := testenv.FillDisk(t, g.cmd.Process.Pid)
	proxy.cut()
	l.stall.Release()
	g.awaitLog("cannot spool an outcome")

	free()
	eventually(t, "the outcome is in the spool", func() bool { return g.site.spooled() == 1 })
	g.kill()
	proxy.restore()
	g = g.restart()
	l.awaitOperation(g.client, "succeeded")
	g.get(l.path).has("/status", "ready").has("/id", onlyIDNamed(t, b, "thing"))
}
