package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

const driftRules = `
drift:
  - {namespaces: ["*"], types: [test_nested], every: 24h}
  - {namespaces: ["watch-*"], every: 200ms}
  - {namespaces: ["repair-*", "watch-*"], types: ["*"], every: 200ms, repair: true}
`

func TestDriftChecks(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T, estate){
		"repair-replace": aRepairNeverReplaces, "repair-write-only": aRepairNeedsWriteOnlyValues, "by-hand": aRefreshIsACheck,
		"repair-lazy": aRepairSkipsNoFreshMember, "watch-unplanned": aMissingMemberIsDriftWithNoPlan,
		"repair-forgotten": aRepairRemakesNothingForgotten, "repair-moved": aRepairRemakesNothingMoved,
	}
	everyKind(tests, "repair-again", aFailedRepairIsTriedAgain)
	everyKind(tests, "watch", aDriftIsReportedOnce)
	everyKind(tests, "repair", aDriftIsRepaired)
	newEstate(t, driftRules).each(t, tests)
}

// awaitChecks returns once an object has been read a few more times.
func (e estate) awaitChecks(rest string) {
	e.t.Helper()
	reads := func() int {
		return len(slices.DeleteFunc(e.backend.Ledger(), func(r backend.Request) bool { return r.Method != http.MethodGet || r.Name != e.ns+"."+rest }))
	}
	before := reads()
	eventually(e.t, rest+" is checked again", func() bool { return reads() >= before+6 })
}

func (e estate) listsDrifted(k written, want ...string) {
	e.t.Helper()
	list, _, _ := strings.Cut(k.path, "/")
	e.get(e.at(list+"?drifted=true")).lists("/items", "/name", want...)
}

func aDriftIsReportedOnce(t *testing.T, e estate, k written) {
	e.write(k, "", "a", "").is(201)
	made, drifted := k.made+" "+k.subject+" 1", "drifted "+k.subject+" 1"
	down := e.backend.Inject(backend.Fault{Method: "GET", Name: e.ns + ".a.first", Status: 503, Every: true})
	e.awaitChecks("a.first")
	down.Release()
	e.get(e.at(k.path)).has("/status", "ready").lacks("/drifted_at")
	e.listsDrifted(k)

	e.tamper("a.first", "edited")
	e.awaitEvent(drifted)
	since := e.get(e.at(k.path)).text("/drifted_at")
	e.awaitChecks("a.first")
	e.told(made, drifted)
	e.get(e.at("events")).has("/items/1/data/by", "system:drift").has("/items/1/data/operation", nil)
	e.get(e.at(k.path)).has("/drifted_at", since).has("/revision", 1)
	e.listsDrifted(k, "x")
	e.cli("dev", 2, []string{"drift", "--detailed-exitcode"}, k.subject)
	e.holds("a.first=edited") // since the first rule that matches does not repair

	e.tamper("a.first", "edited again")
	eventually(t, "the other drift is told", func() bool { return len(e.story()) == 3 })
	e.write(k, "", "a", "").is(200).lacks("/drifted_at")
	e.listsDrifted(k)
	e.tamper("a.first", "edited again")
	e.awaitEvent("drifted " + k.subject + " 2")
	e.tamper("a.first", "v1")
	eventually(t, "the drift has gone", func() bool { return !strings.Contains(e.get(e.at(k.path)).body, "drifted_at") })
}

func aDriftIsRepaired(_ *testing.T, e estate, k written) {
	e.write(k, "", "a", "").is(201)
	s := " " + k.subject + " "
	e.tamper("a.first", "edited")
	e.awaitEvent(k.changed + s + "2")
	e.holds("a.first=v1")
	e.backend.Delete(e.object("a.first").ID)
	e.awaitEvent(k.changed + s + "3")
	e.awaitChecks("a.first")
	e.holds("a.first=v1")
	e.told(k.made+s+"1", "drifted"+s+"1", k.changed+s+"2", "drifted"+s+"2", k.changed+s+"3")
	e.get(e.at(k.path+"/revisions")).lists("/items", "/subject", "system:drift", "system:drift", "dev")
}

func aFailedRepairIsTriedAgain(_ *testing.T, e estate, k written) {
	e.write(k, "", "a", "").is(201)
	e.backend.Inject(backend.Fault{Method: "PUT", Name: e.ns + ".a.first", Status: 503})
	e.tamper("a.first", "edited")
	e.awaitEvent(k.changed + " " + k.subject + " 2")
	e.holds("a.first=v1")
}

// awaitRefusal returns once a repair has been refused for a reason.
func (e estate) awaitRefusal(reason string) {
	e.t.Helper()
	eventually(e.t, "a repair is refused, since "+reason, func() bool { return strings.Contains(e.get(e.at("operations")).body, reason) })
}

func aRepairRemakesNothingForgotten(_ *testing.T, e estate) {
	e.put(e.at("stacks/x"), `{resources: {a: {$type: test_listed, name: repair-forgotten.a}, b: {$type: test_object, name: repair-forgotten.b}}}`).is(201)
	e.delete(e.at("stacks/x/resources/a?forget=true")).is(204)
	e.tamper("b", "edited")
	e.awaitRefusal("could make an object twice")
	e.holds("a=", "b=edited")
}

func aRepairRemakesNothingMoved(_ *testing.T, e estate) {
	e.put(e.at("stacks/x"), `{on_undeclared: keep, resources: {a: {$type: test_listed, name: repair-moved.a}}}`).is(201)
	e.post(e.at("stacks/x/moves"), `{"from": "a", "to": "b"}`).is(200)
	e.tamper("a", "edited")
	e.awaitRefusal("could make an object twice")
	e.holds("a=edited")
}

func aRepairSkipsNoFreshMember(_ *testing.T, e estate) {
	e.write(writtenKinds["stack"], "", "a", "", `"refresh": "never"`).is(201)
	e.tamper("a.first", "edited")
	e.awaitEvent("applied stack/x 2")
	e.holds("a.first=v1")
}

func aMissingMemberIsDriftWithNoPlan(_ *testing.T, e estate) {
	e.put(e.at("stacks/x?input=password=hunter2"), `{inputs: {password: {type: string, sensitive: true}},
		resources: {a: {$type: test_object, name: watch-unplanned.a, secret_wo: "${input.password}"}}}`).is(201)
	e.tamper("a", "edited")
	e.awaitChecks("a")
	e.told("applied stack/x 1")
	e.backend.Delete(e.object("a").ID)
	e.awaitEvent("drifted stack/x 1")
}

func aRepairNeverReplaces(_ *testing.T, e estate) {
	e.write(writtenKinds["object"], "", "a", "").is(201)
	o := e.object("a.first")
	o.Name = e.ns + ".renamed"
	e.backend.Put(o)
	e.awaitEvent("failed test_object/x 1")
	e.awaitChecks("renamed")
	e.told("created test_object/x 1", "drifted test_object/x 1", "failed test_object/x 1")
	e.get(e.at("operations")).has("/items/0/error/code", "replace_required").has("/items/0/caller", "system:drift")
	e.holds("renamed=v1")
}

func aRepairNeedsWriteOnlyValues(_ *testing.T, e estate) {
	e.put(e.at("resources/test_object/x"), `{"spec": {"name": "repair-write-only.a", "secret_wo": "hunter2"}}`).is(201)
	e.backend.Delete(e.object("a").ID)
	e.awaitEvent("failed test_object/x 1")
	e.get(e.at("operations")).says("write-only")
	e.holds()
}

func aRefreshIsACheck(_ *testing.T, e estate) {
	path := e.at("resources/test_object/x")
	e.write(writtenKinds["object"], "", "a", "").is(201)
	e.tamper("a.first", "edited")
	for range 2 {
		e.get(path+"?refresh=true").has("/in_sync", false).says("drifted_at")
	}
	e.put(path, e.get(path).body).is(200)
	e.told("created test_object/x 1", "drifted test_object/x 1", "updated test_object/x 2")
	e.get(e.at("resources?drifted=false")).lists("/items", "/name", "x")
}

func TestARepairIsNoRollout(t *testing.T) {
	t.Parallel()
	e := newEstate(t, driftRules)
	e.ns = "repair-a"
	e.write(writtenKinds["instance"], "", "a", "").is(201)
	e.gateway.reload(func() { e.gateway.site.replace("pair.yaml", strings.Replace(estatePair, `"v1`, `"v2`, 1)) })
	e.awaitChecks("a.first")
	e.told("created pair/x 1")
	e.tamper("a.first", "edited")
	e.awaitEvent("failed pair/x 1")
	e.holds("a.first=edited")
}

func TestNoErrandWritesTheDefaultOfAWriteOnlyInput(t *testing.T) {
	t.Parallel()
	const blueprint = `
version: 1
inputs: {name: {type: string}, password: {type: string, sensitive: true, default: changeme}}
resources:
  first: {$type: test_object, name: "${input.name}.first", value: v1, secret_wo: "${input.password}"}
`
	e := newEstate(t, driftRules).by("root")
	e.ns = "repair-a"
	e.gateway.reload(func() { e.gateway.site.replace("pair.yaml", blueprint) })
	e.put(e.at("resources/pair/x"), `{"spec": {"name": "repair-a.a", "password": "hunter2"}}`).is(201)
	e.tamper("a.first", "edited")
	e.awaitRefusal("write-only values")
	e.gateway.reload(func() { e.gateway.site.replace("pair.yaml", strings.Replace(blueprint, "v1", "v2", 1)) })
	e.rollOut(`{"type": "pair"}`).has("/counts/skipped", 1).says("write-only values")
	e.holds("a.first=edited")
}

// driftChecks reads a replica's count of the checks that had a result.
func (g *gateway) driftChecks(result string) int {
	found := regexp.MustCompile(`tofugate_drift_checks_total\{.*result="` + result + `".*\} (\d+)`).FindStringSubmatch(g.get("/metrics").body)
	if found == nil {
		return 0
	}
	n, _ := strconv.Atoi(found[1])
	return n
}

func TestDriftOfARoleInPostgreSQL(t *testing.T) {
	t.Parallel()
	server := testenv.StartPostgres(t)
	g := servePlain(t, fmt.Sprintf(`
drift:
  - {namespaces: [watched], every: 200ms}
  - {namespaces: [repaired], every: 200ms, repair: true}
providers:
  postgresql:
    source: cyrilgdn/postgresql
    version: %s
    config: {host: %q, port: %d, username: %q, password: %q, sslmode: disable}
    resources: {postgresql_role: {as: role}}
`, testenv.Version("postgresql"), server.Host, server.Port, server.User, server.Password))
	watched, repaired := estate{client: g.client, ns: "watched"}, estate{client: g.client, ns: "repaired"}
	limitOf := func(role string) any {
		return askPostgres(t, server, "postgres", `SELECT rolconnlimit FROM pg_roles WHERE rolname = '`+role+`'`)
	}
	await := func(result string) {
		before := g.driftChecks(result)
		eventually(t, "more checks are "+result, func() bool { return g.driftChecks(result) >= before+4 })
	}
	for _, ns := range []string{"watched", "repaired"} {
		g.put(ns+"/resources/role/app", `{"spec": {"name": "`+ns+`", "connection_limit": 5}}`).is(201)
	}

	server.Stop()
	await("failed")
	server.Start()
	await("in_sync")
	for _, e := range []estate{watched, repaired} {
		e.told("created role/app 1")
		g.get(e.at("resources/role/app")).has("/status", "ready")
		askPostgres(t, server, "postgres", `ALTER ROLE `+e.ns+` CONNECTION LIMIT 99`)
	}
	repaired.awaitEvent("updated role/app 2")
	await("drifted")
	watched.told("created role/app 1", "drifted role/app 1")
	repaired.told("created role/app 1", "drifted role/app 1", "updated role/app 2")
	if a, b := limitOf("watched"), limitOf("repaired"); a != int32(99) || b != int32(5) {
		t.Errorf("the limits are %v and %v", a, b)
	}
}

func TestTwoReplicasCheckEachRecordOnceInAPeriod(t *testing.T) {
	t.Parallel()
	const records, batch = 130, 100
	b, store := backend.New(t, backend.Options{}), postgresStore(t, testenv.Postgres(t))
	sites := []*site{newEstateSite(t, b, store), newEstateSite(t, b, store)}
	sites[0].plain, sites[1].plain = true, true
	replicas := []*gateway{sites[0].serve(), sites[1].serve()}
	for i := range records {
		name := fmt.Sprintf("n%d-%03d", i/50, i)
		replicas[0].as("key-of-dev").put(name[:2]+"/resources/test_object/"+name, named(name)).is(201)
	}
	var before int
	reads := func() map[string]int {
		counts := map[string]int{}
		for _, r := range b.Ledger()[before:] {
			counts[r.Name]++
		}
		return counts
	}
	check := func(every string, on ...*gateway) {
		for _, g := range on {
			g.reconfigure(estateConfig(b, store+`drift: [{namespaces: ["*"], every: `+every+`}]`))
		}
	}

	before = len(b.Ledger())
	check("1h", replicas...)
	eventually(t, "all are checked", func() bool { return replicas[0].driftChecks("in_sync")+replicas[1].driftChecks("in_sync") >= records })
	replicas[0] = replicas[0].restart() // which must not start the period anew
	if counts := reads(); len(counts) != records || len(b.Ledger()) != before+records {
		t.Errorf("the reads are %v", counts)
	}

	// The other replica goes on from where a crashed one had saved its place.
	before = len(b.Ledger())
	stall := b.Inject(backend.Fault{Method: "GET", Name: "n2-120", Stall: true})
	check("2h", replicas[0])
	<-stall.Arrived
	replicas[0].kill()
	check("2h", replicas[1])
	eventually(t, "the rest are checked", func() bool { return reads()["n2-120"] == 2 && len(reads()) == records })
	for name, n := range reads() {
		if number, _ := strconv.Atoi(name[3:]); number < batch && n != 1 {
			t.Errorf("%s was read %d times", name, n)
		}
	}
}
