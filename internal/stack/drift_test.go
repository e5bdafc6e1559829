package stack_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testgateway"
)

func TestALookAtAnInstanceSkipsNothingAndOpensNothing(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "leased.yaml")
	const blueprint = `{version: 1, refresh: 1h, resources: {
  lease: {$ephemeral: test_lease, name: lease}, a: {$type: test_object, name: a, secret_wo: "${lease.token}"}}}`
	if err := os.WriteFile(file, []byte(blueprint), 0o600); err != nil {
		t.Fatal(err)
	}
	g := testgateway.Start(t, strings.Replace(testgateway.Config, "pair.yaml", file, 1)+`    ephemeral: {"*": {}}`)
	g.Do("PUT", "resources/pair/x", `{"spec": {}}`).Is(201)
	before := len(g.Backend.Ledger())

	g.Do("GET", "resources/pair/x?refresh=true", "").Has("/in_sync", "true")
	g.Backend.Delete(g.Backend.Objects()[0].ID)
	g.Do("GET", "resources/pair/x?refresh=true", "").Has("/in_sync", "false")
	for _, request := range g.Backend.Ledger()[before:] {
		if request.Method != http.MethodGet {
			t.Errorf("a look sent %+v", request)
		}
	}
}
