package e2e

import (
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestACommitThatDoesNotFitTheTypesIsRefusedOnce(t *testing.T) {
	t.Parallel()
	b, r := backend.New(t, backend.Options{}), newRepository(t, t.TempDir())
	const thing = `thing: {$type: test_object, name: "${ns}"}`
	good := r.commit("ns.yaml", twoTenants, "all.yaml", layerOf(thing))
	s := newSite(t, sandboxConfig(b)+fleetConfig(r, "mode: enforce"))
	g := s.serve()
	g.post(fleetSync, "").is(200).has("/revision_applied", good)

	bad := r.commit("all.yaml", `kind: Layer
name: all
resources:
  thing: {$type: test_object, name: "${ns}", value: next}
  misspelt: {$type: test_object, name: "${ns}-a", vlaue: x}
  unserved: {$type: test_objcet}
  mistyped: {$type: random_integer, min: "${ns}", max: 2}
  incomplete: {$type: random_integer}
  reader: {$type: test_object, name: "${thing.nmae}"}
outputs: {id: "${thing.idd}"}
`)
	faults := []string{
		`all.yaml:5:51: namespace acme: misspelt: vlaue: is not an attribute; did you mean "value"?`,
		"all.yaml:6:21: namespace acme: unserved: $type: there is no resource type test_objcet",
		"all.yaml:7:42: namespace acme: mistyped: min: must be",
		"all.yaml:8:15: namespace acme: incomplete: min: is required",
		"all.yaml:8:15: namespace acme: incomplete: max: is required",
		"all.yaml:9:", "all.yaml:10:",
	}
	status := g.post(fleetSync, "").is(200).has("/revision_attempted", bad).has("/revision_applied", good).
		lists("/namespaces", "/outcome", "converged", "converged")
	printed(t, status.text("/error")).says(faults...).hides("globex")
	requireFleetObjects(t, b, "acme= globex=")

	validate := []string{"fleet", "validate", "--repo", r.dir}
	requireSuccess(s, validate...)
	validate = append(validate, "--config", "tofugate.yaml")
	requireRefusal(s, validate, faults...)
	requireSuccess(s, append(validate, "--rev", good)...)
	s.configure(sandboxConfig(b) + fleetConfig(r, "namespaces: [other]"))
	requireRefusal(s, validate, "no type was checked")
}

func TestCheckingACommitsTypesRefusesNothingThatAPlanTakes(t *testing.T) {
	t.Parallel()
	b, r := backend.New(t, backend.Options{}), newRepository(t, t.TempDir())
	const resources = `
  first: {$type: test_object, name: "${ns}-first", value: eu},
  found: {$data: test_object, name: "${first.name}"},
  n: {$type: random_integer, min: "${length(first.id)}", max: 999},
  nested: {$type: test_nested, strings: ["${n.result}"]},
  thing: {$type: test_object, name: "${ns}", value: "${found.id}-${tolist(nested.strings)[0]}"},
  gone: {$type: test_object, $state: absent}`
	// The fleet does not cover globex, whose types may be another gateway's.
	r.commit("ns.yaml", twoTenants, "all.yaml", layerOf(resources),
		"other.yaml", "{kind: Layer, name: other, match: {missing: [tier]}, resources: {x: {$type: elsewhere}}}")
	s := newSite(t, sandboxConfig(b)+fleetConfig(r, "mode: enforce, namespaces: [acme]"))
	g := s.serve()
	g.post(fleetSync, "").is(200).has("/error", nil).lists("/namespaces", "/outcome", "converged")
	hash := r.commit("all.yaml", layerOf(resources+`, placed: {$type: random_pet, $region: "${found.value}"}`))
	g.post(fleetSync, "").is(200).has("/revision_applied", hash).has("/namespaces/0/failures", 0)
	requireSuccess(s, "fleet", "validate", "--repo", r.dir, "--config", "tofugate.yaml")

	// A commit that is in force stays so when it no longer fits, for the namespaces that it does fit.
	s.configure(sandboxConfig(b) + fleetConfig(r, "mode: enforce"))
	g.restart().post(fleetSync, "").is(200).has("/error", nil).lists("/namespaces", "/outcome", "converged", "failed").says("other.yaml:1:")
}
