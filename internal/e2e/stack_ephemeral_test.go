package e2e

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

func TestEphemeralValues(t *testing.T) {
	t.Parallel()
	g := inStackboxes(t, "", map[string]func(*stackbox){
		"life":    anEphemeralValueIsOpenOnlyWhileNeeded,
		"edges":   edgesPassThroughEphemeralValues,
		"renewed": anEphemeralValueIsRenewed,
		"fails":   anEphemeralValueIsClosedAfterFailures,
		"refused": anEphemeralValueGoesNowhereElse,
		"many":    moreEphemeralValuesThanSlots,
		"random": func(s *stackbox) {
			s.given(stackOf("p: {$ephemeral: random_password, length: 20}", objectAt("a", "secret_wo: '${p.result}'")))
			if password := s.object("a").SecretWO; len(password) != 20 {
				s.t.Errorf("the backend has the password %q", password)
			}
		},
	})
	t.Cleanup(func() {
		if strings.Contains(g.logs(), "leased:") {
			t.Error("the log has an ephemeral value")
		}
	})
}

const (
	leaseMember = "lease: {$ephemeral: test_lease, name: '${ns}.lease'}"
	readsLease  = "secret_wo: '${lease.token}'"
)

func anEphemeralValueIsOpenOnlyWhileNeeded(s *stackbox) {
	document := stackOf(leaseMember, "unused: {$ephemeral: test_lease, name: '${ns}.unused'}", objectAt("a", readsLease, "$depends_on: [unused]"))
	path := s.post(s.stack+"/plans?reveal=true", document).is(201).plans("create a").hides("leased:").header.Get("Location")
	s.did("created lease", "deleted lease")
	s.post(path+"/apply?reveal=true", "").is(201).hides("leased:")
	s.did("created lease", "deleted lease", "created lease", "created a", "deleted lease")
	if sent := s.object("a").SecretWO; !strings.HasPrefix(sent, "leased:obj-") {
		s.t.Errorf("the backend was sent %q", sent)
	}
	s.records("a")
	for _, path := range []string{s.stack + "/document", s.stack + "/resources", path} {
		s.get(path + "?reveal=true").is(200).hides("leased:")
	}

	s.apply(document).is(200).has("/revision", 1)
	s.did("created lease", "deleted lease")
	s.apply("refresh: 1h\n"+document).is(200).has("/summary/skipped", 1)
	s.delete(s.stack).is(204)
	s.did("deleted a")

	s.post(s.stack+"/plans", stackOf(leaseMember, objectAt("a", "secret_wo: 'Bearer ${lease.token}'"))).is(201)
	s.did("created lease", "deleted lease")
}

func edgesPassThroughEphemeralValues(s *stackbox) {
	s.apply(stackOf(objectAt("role"), "first: {$ephemeral: test_lease, name: '${ns}.first', value: '${role.id}'}",
		"lease: {$ephemeral: test_lease, name: '${ns}.lease', value: '${first.token}'}", objectAt("a", readsLease))).is(201)
	s.did("created role", "created first", "created lease", "created a", "deleted lease", "deleted first")
	if sent := s.object("a").SecretWO; !strings.HasSuffix(sent, ":"+s.object("role").ID) {
		s.t.Errorf("the backend was sent %q", sent)
	}
	s.member("a").has("/depends_on", []string{"role"})
	s.delete(s.stack).is(204)
	s.did("deleted a", "deleted role")
}

func anEphemeralValueIsRenewed(s *stackbox) {
	stall := s.stall("POST", "a")
	operation := s.begin(stackOf("lease: {$ephemeral: test_lease, name: '${ns}.lease', renewable: true}", objectAt("a", readsLease)))
	s.await(stall)
	for range 2 {
		s.calls(false)
		eventually(s.t, "the lease is renewed", func() bool { return slices.Contains(s.calls(false), "confirmed lease") })
	}
	stall.Release()
	s.ended(operation).has("/status", "succeeded")
	s.exist("a")
}

func anEphemeralValueIsClosedAfterFailures(s *stackbox) {
	document := stackOf(leaseMember, objectAt("a", readsLease))
	s.refuse("POST", "lease")
	s.apply(document).fails(502, "provider_error").lists("/errors", "/pointer", "/resources/lease")
	s.did()
	s.apply(stackOf(leaseMember, objectAt("a", readsLease), objectAt("b", "valeu: 1"))).fails(422, "invalid")
	s.did("created lease", "deleted lease")
	s.refuse("POST", "a")
	s.apply(document).fails(502, "provider_error")
	s.did("created lease", "deleted lease", "created lease", "deleted lease")

	s.refuse("DELETE", "lease")
	s.apply(document).is(200).says("lease: it could not be closed")
}

func anEphemeralValueGoesNowhereElse(s *stackbox) {
	for _, template := range []string{"${lease.token}", "x${lease.id}", "${can(lease.id)}", "${try(tonumber(lease.id), 1)}", "${length(lease.id)}"} {
		s.apply(stackOf(leaseMember, objectAt("a", "secret: '"+template+"'"))).fails(422, "invalid").says("is not write-only")
		s.apply("outputs: {o: '"+template+"'}\n"+stackOf(leaseMember)).fails(422, "invalid").says("ephemeral")
	}
	s.apply(stackOf(leaseMember, "d: {$data: test_object, name: '${lease.id}'}")).fails(422, "invalid").says("is not write-only")
	s.apply(stackOf(leaseMember, objectAt("a", "secret_wo: '${lease.tokn}'"))).fails(422, "invalid").says("tokn")
	s.apply(stackOf("lease: {$ephemeral: test_lease}", "b: {$ephemeral: test_leese}")).fails(422, "invalid").
		lists("/errors", "/pointer", "/resources/lease/name", "/resources/b/$ephemeral").says(`did you mean "test_lease"`)
	s.did()
}

func moreEphemeralValuesThanSlots(s *stackbox) {
	s.given(stackOf("g:", "  $for_each: '${range(20)}'", "  lease: {$ephemeral: test_lease, name: '${ns}.lease', value: '${each.key}'}",
		"  a: {$type: test_write_only, password_wo: '${g[each.key].lease.value}'}"))
	s.member(`g."7".a`).has("/state/password_sha256", fmt.Sprintf("%x", sha256.Sum256([]byte("7"))))
	s.exist()
}

func TestWhichEphemeralTypesAreServed(t *testing.T) {
	t.Parallel()
	b := backend.New(t, backend.Options{})
	s := newStackbox(serve(t, fmt.Sprintf(`
providers:
  test: {path: "${env.TEST_PROVIDER}", config: {url: %q}, resources: {"*": {}}}
  random: {source: hashicorp/random, resources: {random_password: {as: password}}}
  tls: {source: hashicorp/tls, resources: {"*": {}}, ephemeral: {}}
`, b.URL)).client, b, "acme")
	s.plan(stackOf("a: {$ephemeral: password, length: 8}")).is(200)
	for _, name := range []string{"test_lease", "random_password", "random_bytes", "tls_private_key"} {
		s.plan(stackOf("a: {$ephemeral: "+name+"}")).fails(422, "invalid").says("there is no ephemeral type " + name)
	}
}
