package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testgateway"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func withRules(attributes string) string {
	return strings.Replace(testgateway.Config, `import_id: "name:${spec.name}"`, "attributes: "+attributes, 1)
}

func TestARecordDoesNotReachAnotherTenantsObject(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, withRules(`{owner: {value: "${ns}"}, tags: {value: {tier: fixed}}}`))
	const path, body = "resources/test_object/a", `{"spec": {"name": "a"}}`
	id := g.Do("PUT", path, body).Is(201).At("/id")

	// A value that is lost, or that is the same for every namespace, has only drifted.
	g.Backend.Put(backend.Object{ID: id, Name: "a", Tags: map[string]string{"tier": "edited"}})
	g.Do("PUT", path, body).Is(200).Has("/state/owner", "acme").Has("/state/tags/tier", "fixed")

	g.Backend.Put(backend.Object{ID: id, Name: "theirs", Owner: "globex"})
	g.Do("GET", path+"?refresh=true", "").Is(502).Has("/code", "value_not_kept").Hides("globex")
	g.Do("PUT", path+"?allow_replace=true", body).Is(502).Says("forget")
	g.Do("DELETE", path, "").Is(502)
	g.Do("GET", path, "").Is(200).Hides("theirs")
	g.Do("DELETE", path+"?forget=true", "").Is(204)
	g.Holds("theirs")
}

func TestOneOfSeveralBoundsMayDrift(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, withRules(`{owner: {value: "${ns}"}, tags: {value: {title: "Made for ${ns}"}}}`))
	const path, body = "resources/test_object/a", `{"spec": {"name": "a"}}`
	id := g.Do("PUT", path, body).Is(201).At("/id")
	g.Backend.Put(backend.Object{ID: id, Name: "a", Owner: "acme", Tags: map[string]string{"title": "Edited"}})
	g.Do("PUT", path, body).Is(200).Has("/state/tags/title", "Made for acme")
	g.Backend.Put(backend.Object{ID: id, Name: "a", Tags: map[string]string{"title": "Made for globex"}})
	g.Do("PUT", path, body).Is(502)
}

// A read of test_versioned reports whatever state it is given.
func TestAStateCannotVouchForItself(t *testing.T) {
	t.Parallel()
	g := testgateway.Start(t, withRules(`{owner: {value: "${ns}"}}`)+`      test_versioned: {attributes: {name: {value: "${ns}"}}}`)
	take := func(stack, typeName, attributes string) testgateway.Reply {
		return g.Do("POST", "stacks/"+stack+"/tfstate", fmt.Sprintf(`{"version": 4, "resources": [{"mode": "managed", "type": %q, "name": "a",
			"provider": "provider[\"registry.terraform.io/hashicorp/test\"]", "instances": [{"attributes": %s}]}]}`, typeName, attributes))
	}
	take("forged", "test_versioned", `{"id": "theirs", "name": "acme"}`).Is(422).Says("there is no such test_versioned")
	id := g.Backend.Put(backend.Object{Name: "ours", Owner: "acme"}).ID
	take("honest", "test_object", `{"id": "`+id+`", "name": "ours", "owner": "acme"}`).Is(201)
}
