package engine_test

import (
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testgateway"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// The calls that a test does not stall must fit in this timeout on a busy machine.
const impatient = testgateway.Config + "    timeout: 3s\n"

func TestAStuckCreateIsStoppedAndTellsWhatItMade(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, strings.Replace(impatient, `{import_id: "name:${spec.name}"}`, "{}", 1))
	g.Backend.Inject(backend.Fault{Name: "half", PathSuffix: "/confirm", Stall: true})
	g.Backend.Inject(backend.Fault{Name: "mute", Method: "POST", Stall: true, AfterCommit: true})
	const half, mute = "resources/test_object/half", "resources/test_object/mute"
	muted := g.Go("PUT", mute, `{"spec": {"name": "mute"}}`)
	g.Do("PUT", half, `{"spec": {"name": "half", "confirm": true}}`).Is(504)
	muted().Is(504)

	g.Await(half, "/status", "failed")
	g.Restart() // which waits for every late result
	g.Holds("half", "mute")
	g.Do("DELETE", half, "").Is(204)
	g.Holds("mute")
	// The stopped call gave an error and no state, which does not mean that it made nothing.
	g.Do("GET", mute, "").Has("/status", "unknown")
}

func TestAPartThatLandsAfterTheRollbackHasARecord(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, impatient)
	const path = "resources/pair/p"
	late := g.Stall("POST", "p.second")
	g.Do("PUT", path, `{"spec": {"name": "p"}}`).Is(504).Says("second could not be destroyed")
	g.Do("GET", path, "").Is(200).Has("/status", "failed")
	late.Release()
	g.Await(path+"/parts", "/items/1/status", "ready")
	g.Holds("p.first", "p.second")
	g.Do("DELETE", path, "").Is(204)
	g.Holds()
}
