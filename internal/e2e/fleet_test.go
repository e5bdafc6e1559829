package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

const (
	fleetStatus = "/v1/fleets/base"
	fleetSync   = "/v1/fleets/base/sync"
	twoTenants  = "{kind: Namespace, name: acme, labels: {tier: gold}}\n---\n{kind: Namespace, name: globex}\n"
)

// fleetConfig has a fleet whose passes, after the first, come only when they are asked for, unless the
// settings say otherwise.
func fleetConfig(r repository, settings string) string {
	if !strings.Contains(settings, "interval") {
		settings += ", interval: 1h"
	}
	if !strings.Contains(settings, "namespaces") {
		settings += `, namespaces: ["*"]`
	}
	return fmt.Sprintf("\nfleets:\n  base: {repo: %q, ref: main, %s}\n", r.dir, settings)
}

func layerOf(resources string) string {
	return "kind: Layer\nname: all\nresources: {" + resources + "}\n"
}

func fleetObjects(b *backend.Backend) string {
	var objects []string
	for _, o := range b.Objects() {
		objects = append(objects, o.Name+"="+o.Value)
	}
	slices.Sort(objects)
	return strings.Join(objects, " ")
}

func requireFleetObjects(t *testing.T, b *backend.Backend, want string) {
	t.Helper()
	if got := fleetObjects(b); got != want {
		t.Fatalf("the backend has %q, not %q", got, want)
	}
}

func TestFleetExample(t *testing.T) {
	t.Parallel()
	s := exampleSite(t, "fleet")
	r := newRepository(t, filepath.Join(s.dir, "repo"))
	first := r.commit()

	// No provider can be found here, and there is no config.
	bare := &site{t: t, dir: r.dir, env: []string{"TOFUGATE_PLUGIN_DIRS=", "PATH="}}
	run := func(code int, args ...string) *reply {
		t.Helper()
		output, got := bare.run(append([]string{"fleet"}, args...)...)
		if got != code {
			t.Fatalf("fleet %s: exit code %d\n%s", args, got, output)
		}
		return printed(t, output)
	}
	run(0, "resolve", "--rev", "main", "acme").has("/namespace", "acme").has("/revision", first).has("/document/resources/password/length", 40)
	run(0, "resolve", "initech").has("/revision", first).has("/document/resources/password/length", 16).lacks("/document/resources/signing_key")
	run(0, "explain", "acme").says(first, "gold (layers/gold.yaml:7), over base, paid")
	run(0, "explain", "globex", "--json").has("/layers", []string{"base", "paid"})
	run(0, "validate").says(first)
	run(1, "resolve", "acne").says(`did you mean "acme"`)

	g := s.serve()
	g.post("/v1/fleets/baseline/sync", "").is(200).has("/revision_applied", first).lists("/namespaces", "/name", "acme", "globex", "initech")
	g.get("acme/stacks/baseline").is(200).has("/outputs/team", "payments")
	g.get("globex/stacks/baseline/resources/password").is(200).has("/state/length", 24)
	g.get("initech/stacks/baseline/resources").is(200).lists("/items", "/address", "password", "port")
	g.get("acme/operations").is(200).lists("/items", "/request_id", first).lists("/items", "/caller", "fleet:baseline")
	bare.env = append(bare.env, "TOFUGATE_URL="+g.url)
	run(0, "sync", "baseline").says("baseline (enforce) at "+first, "converged  initech")

	second := r.commit("layers/gold.yaml", "{kind: Layer, name: gold, precedence: 20, match: {labels: {tier: gold}}}")
	r.write("layers/base.yaml", "the work tree is never read")
	if got := run(0, "affected", "HEAD~1", "main").body; got != "acme\n" {
		t.Errorf("affected: %q", got)
	}
	run(0, "affected", first, "main", "--json").has("/from", first).has("/to", second)
	run(0, "sync", "baseline").says("baseline (enforce) at " + second)
	r.commit()
	run(1, "validate").says("layers/base.yaml:1:")
	run(1, "sync", "baseline").says("layers/base.yaml:1:")
	run(1, "status", "baseline", "--json").has("/revision_applied", second)
}

// printed lets a command's output be checked as an answer is.
func printed(t *testing.T, output string) *reply {
	request, err := http.NewRequest("RUN", "tofugate", nil)
	must(t, err)
	return &reply{t: t, request: request, body: output}
}

func TestAbsenceIsNotRemoval(t *testing.T) {
	t.Parallel()
	onBothStores(t, func(t *testing.T, store string) {
		b, r := backend.New(t, backend.Options{}), newRepository(t, t.TempDir())
		const declared = `thing: {$type: test_object, name: "${ns}", value: v1}`
		r.commit("ns.yaml", twoTenants, "all.yaml", layerOf(""), ".github/ci.yml", "on: push", "README.md", "not YAML: [")
		g := serve(t, store+sandboxConfig(b)+fleetConfig(r, "mode: enforce"))
		sync := func(hash string, outcomes ...string) *reply {
			t.Helper()
			return g.post(fleetSync, "").is(200).has("/error", nil).has("/revision_attempted", hash).has("/revision_applied", hash).
				lists("/namespaces", "/outcome", outcomes...).lists("/namespaces", "/revision", hash, hash)
		}
		sync(r.git("rev-parse", "HEAD"), "converged", "converged")

		hash := r.commit("all.yaml", layerOf(declared), "gold.yaml",
			"{kind: Layer, name: gold, precedence: 1, match: {labels: {tier: gold}}, resources: {thing: {value: gold}}}")
		sync(hash, "changed", "changed")
		requireFleetObjects(t, b, "acme=gold globex=v1")
		sync(hash, "converged", "converged")

		sync(r.commit("all.yaml", layerOf(""), "gold.yaml", ""), "changed", "changed").has("/namespaces/0/changes/0/action", "release")
		requireFleetObjects(t, b, "acme=gold globex=v1")
		g.get("acme/stacks/base/resources/thing").is(200).has("/status", "dormant")

		sync(r.commit("all.yaml", layerOf(declared)), "changed", "converged")
		requireFleetObjects(t, b, "acme=v1 globex=v1")
		g.get("globex/stacks/base/resources/thing").is(200).has("/status", "ready")

		sync(r.commit("all.yaml", layerOf(`thing: {$type: test_object, $state: absent}`)), "changed", "changed")
		requireFleetObjects(t, b, "")
	})
}

func TestDriftIsReportedOrRepaired(t *testing.T) {
	t.Parallel()
	db, role, r := newAdminDatabase(t), uniqueIdentifier(), newRepository(t, t.TempDir())
	good := r.commit("ns.yaml", "{kind: Namespace, name: acme}", "all.yaml", layerOf("app: {$type: postgresql_role, name: "+role+", connection_limit: 5}"))
	config := func(settings string) string {
		return "providers: {pg: {source: cyrilgdn/postgresql, config: " + db.providerConfig() + ", resources: {postgresql_role: {}}}}" + fleetConfig(r, settings)
	}
	const limit = `SELECT rolconnlimit FROM pg_roles WHERE rolname = $1`
	s := newSite(t, config("mode: observe"))
	g := s.serve()
	g.post(fleetSync, "").is(200).has("/mode", "observe").has("/namespaces/0/outcome", "drifted").has("/namespaces/0/changes/0/action", "create")
	db.gives("", limit, role)
	g.get("acme/stacks/base").fails(404, "not_found")

	s.configure(config("mode: enforce"))
	g = g.restart()
	g.post(fleetSync, "").is(200)
	db.gives("5", limit, role)

	db.exec(`ALTER ROLE ` + role + ` CONNECTION LIMIT 99`)
	s.configure(config("mode: observe"))
	g = g.restart()
	g.post(fleetSync, "").is(200).has("/namespaces/0/outcome", "drifted").says("connection_limit")
	g.get("/metrics").is(200).says(`tofugate_fleet_namespaces{fleet="base",outcome="drifted"} 1`, `tofugate_fleet_broken{fleet="base"} 0`,
		"tofugate_fleet_last_pass_seconds", "tofugate_fleet_pass_duration_seconds_count").hides("acme")
	db.gives("99", limit, role)

	// A broken commit is reported, and the last good one goes on repairing, after a restart too.
	broken := r.commit("all.yaml", "kind: Layer\nname: all\nresources:\n  app: {$type: postgresql_role, name: \"${nobody.name}\"}\n")
	s.configure(config("mode: enforce, interval: 200ms"))
	g = g.restart()
	repaired := func() bool {
		var n int
		must(t, db.conn.QueryRow(t.Context(), limit, role).Scan(&n))
		return n == 5
	}
	eventually(t, "the role is repaired", repaired)
	g.post(fleetSync, "").is(200).has("/revision_attempted", broken).has("/revision_applied", good).says("all.yaml:4:", "nobody")
	g.get("/metrics").says(`tofugate_fleet_broken{fleet="base"} 1`)

	g.stop()
	must(t, os.RemoveAll(filepath.Join(r.dir, ".git")))
	db.exec(`ALTER ROLE ` + role + ` CONNECTION LIMIT 7`)
	g = g.restart()
	eventually(t, "the role is repaired with no repository", repaired)
	g.post(fleetSync, "").is(200).has("/revision_applied", good).says("not the top of a git repository")
}

func TestAFleetKeepsToItsBounds(t *testing.T) {
	t.Parallel()
	b, r := backend.New(t, backend.Options{}), newRepository(t, t.TempDir())
	thing := func(name string) string { return layerOf(`thing: {$type: test_object, name: "${ns}` + name + `"}`) }
	r.commit("ns.yaml", "{kind: Namespace, name: t-a}\n---\n{kind: Namespace, name: t-b}\n---\n{kind: Namespace, name: other}", "all.yaml", layerOf(""))
	g := serve(t, callerTokens("root", "team")+`  grants:
    - {subjects: [root], namespaces: ["t-*", other], types: ["*"], allow: [write, import, admin]}
    - {subjects: [team], namespaces: [t-a], types: ["*"], allow: [write, import, admin]}
`+tenantProvider(fmt.Sprintf("config: {url: %q}\nresources: {test_object: {destroy_loses_data: true, import_id: 'name:${spec.name}'}}", b.URL))+
		fleetConfig(r, `mode: enforce, namespaces: ["t-*"]`))
	root, team := g.as("key-of-root"), g.as("key-of-team")
	root.post(fleetSync, "").is(200).has("/ignored", []string{"other"})
	team.get(fleetStatus).fails(403, "forbidden")
	team.post(fleetSync, "").fails(403, "forbidden")
	root.get("/v1/fleets/bsae").fails(404, "not_found").says(`did you mean "base"`)

	// One namespace fails, with its place in the repository, and the other goes on.
	b.Inject(backend.Fault{Method: "POST", Name: "t-a", Status: 500})
	r.commit("all.yaml", thing(""))
	root.post(fleetSync, "").is(200).lists("/namespaces", "/outcome", "failed", "changed").has("/namespaces/0/failures", 1).says("all.yaml:3:", "retry_at")
	root.post(fleetSync, "").is(200).lists("/namespaces", "/outcome", "changed", "converged").has("/namespaces/0/failures", 0)
	requireFleetObjects(t, b, "t-a= t-b=")
	root.get("other/stacks/base").fails(404, "not_found")

	for _, c := range []*client{root, team} {
		c.put("t-a/stacks/base?allow_destroy=true&allow_data_loss=true", "resources: {}").fails(403, "forbidden")
		c.delete("t-a/stacks/base").fails(403, "forbidden")
	}
	team.get("t-a/stacks/base").is(200)
	root.put("other/stacks/base", "resources: {}").is(201)

	r.commit("all.yaml", thing("2"))
	root.post(fleetSync, "").is(200).lists("/namespaces", "/outcome", "drifted", "drifted").says("allow_data_loss")
	requireFleetObjects(t, b, "t-a= t-b=")

	// The create's answer is lost, and a look finds nothing. A pass still does not repeat it.
	b.Inject(backend.Fault{Method: "POST", Name: "t-a2", Reset: true})
	root.post(fleetSync+"?allow_data_loss=true", "").is(200).lists("/namespaces", "/outcome", "failed", "changed")
	root.post(fleetSync, "").is(200).lists("/namespaces", "/outcome", "failed", "converged").says("outcome_unknown")
	requireFleetObjects(t, b, "t-b2=")
	root.delete("t-a/stacks/base/resources/thing?forget=true").is(204)
	root.post(fleetSync, "").is(200).lists("/namespaces", "/outcome", "changed", "converged")
	requireFleetObjects(t, b, "t-a2= t-b2=")
}

func TestAFailingNamespaceBacksOff(t *testing.T) {
	t.Parallel()
	b, r := backend.New(t, backend.Options{}), newRepository(t, t.TempDir())
	r.commit("ns.yaml", twoTenants, "all.yaml", layerOf(`thing: {$type: test_object, name: "${ns}"}`))
	b.Inject(backend.Fault{Method: "POST", Name: "acme", Status: 500, Every: true})
	g := serve(t, sandboxConfig(b)+fleetConfig(r, "mode: enforce, interval: 100ms"))
	eventually(t, "acme has failed five times", func() bool {
		failures := g.get(fleetStatus).is(200).at("/namespaces/0/failures")
		return failures != nil && failures.Text >= "5"
	})
	// Two passes that show the same retry have left the namespace alone between them.
	last := g.get(fleetStatus)
	eventually(t, "a pass has skipped acme", func() bool {
		before := last
		last = g.get(fleetStatus)
		return last.text("/synced_at") != before.text("/synced_at") && last.text("/namespaces/0/retry_at") == before.text("/namespaces/0/retry_at")
	})
	requireFleetObjects(t, b, "globex=")
}

func TestOneReplicaRunsAPass(t *testing.T) {
	t.Parallel()
	b, r := backend.New(t, backend.Options{}), newRepository(t, t.TempDir())
	hash := r.commit("ns.yaml", "{kind: Namespace, name: acme}", "all.yaml", layerOf(`thing: {$type: test_object, name: "${ns}"}`))
	s := newSite(t, postgresStore(t, testenv.Postgres(t))+sandboxConfig(b)+fleetConfig(r, "mode: enforce, interval: 100ms"))
	one := s.serve()
	eventually(t, "the object is made", func() bool { return fleetObjects(b) == "acme=" })

	reading := b.Inject(backend.Fault{Method: "GET", Stall: true})
	<-reading.Arrived
	seen := len(b.Ledger())
	two := s.serve()
	two.get(fleetStatus).is(200).has("/revision_applied", hash)
	two.put("probe/resources/random_integer/n", `{"spec": {"min": 1, "max": 2}}`).is(201) // by now its first pass has been refused
	if n := len(b.Ledger()); n != seen {
		t.Fatalf("a second pass made %d calls while the first was running", n-seen)
	}
	one.kill()
	reading.Release()
	hash = r.commit("all.yaml", layerOf(`thing: {$type: test_object, name: "${ns}", value: next}`))
	eventually(t, "the other replica has taken over", func() bool { return fleetObjects(b) == "acme=next" })
	two.post(fleetSync, "").is(200).has("/revision_applied", hash)
}

func TestRemoteRepositories(t *testing.T) {
	t.Parallel()
	r := newRepository(t, t.TempDir())
	tagged := r.commit("infra/ns.yaml", "{kind: Namespace, name: acme}", "other.yaml", "not: a fleet's")
	r.git("tag", "-a", "-m", "first", "v1")
	head := r.commit()
	httpsURL, certificate := r.overHTTPS("the-right-token")
	sshURL, key, knownHost := r.overSSH()
	_, _, otherHost := r.overSSH()

	https := fmt.Sprintf("repo: %q, ca_file: ca.pem, token_file: ", httpsURL)
	overSSH := fmt.Sprintf("repo: %q, ssh_key_file: key, known_hosts_file: ", sshURL)
	fleets := map[string]string{
		"head": https + "token", "branch": https + "token, ref: main", "tag": https + "token, ref: v1", "hash": https + "token, ref: '" + tagged + "'",
		"ssh": overSSH + "hosts, ref: main", "no-ref": https + "token, ref: nope", "bad-token": https + "wrong", "bad-host": overSSH + "other-hosts",
	}
	config := []string{"fleets:"}
	for name, settings := range fleets {
		config = append(config, fmt.Sprintf("  %s: {%s, path: infra, interval: 1h, namespaces: [acme]}", name, settings))
	}
	s := newSite(t, strings.Join(config, "\n"))
	for name, content := range map[string]string{
		"ca.pem": certificate, "token": "the-right-token\n", "wrong": "a-wrong-token", "key": key, "hosts": knownHost, "other-hosts": otherHost,
	} {
		s.write(name, content)
	}
	g := s.serve()
	sync := func(name string) *reply { return g.post("/v1/fleets/"+name+"/sync", "").is(200) }
	for name, hash := range map[string]string{"head": head, "branch": head, "tag": tagged, "hash": tagged, "ssh": head} {
		sync(name).has("/error", nil).has("/revision_applied", hash).lists("/namespaces", "/name", "acme")
	}
	sync("no-ref").has("/revision_applied", nil).says(`no branch or tag "nope"`)
	sync("bad-host").has("/revision_applied", nil).says("key is unknown")
	sync("bad-token").has("/revision_applied", nil).says("authentication").hides("a-wrong-token")
	if strings.Contains(g.logs(), "a-wrong-token") {
		t.Error("the log holds the token")
	}
	head = r.commit()
	sync("branch").has("/revision_applied", head)
	sync("ssh").has("/revision_applied", head)
}
