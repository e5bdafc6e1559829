package e2e

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tofugate/tofugate/internal/testenv"
)

// workloads are what `make bench` measures. docs/performance.md gives their method.
var workloads = []struct {
	name string
	run  func(bench)
}{
	{"create", onEachStore(benchCreate)},
	{"against", onEachStore(benchAgainst)},
	{"callers", onEachStore(benchCallers)},
	{"role", onEachStore(benchRole)},
	{"get", onEachStore(benchGet)},
	{"stack", onEachStore(benchStack)},
	{"large-stack", onEachStore(benchLargeStack)},
	{"large-reads", onEachStore(benchLargeReads)},
	{"large-values", benchLargeValues},
	{"large-trail", benchLargeTrail},
	{"records", onEachStore(benchRecords)},
	{"namespaces", benchNamespaces},
	{"tenants", benchTenants},
	{"slow-call", benchSlowCall},
	{"neighbours", onEachStore(benchNeighbours)},
	{"sandbox", benchSandbox},
	{"aws", benchAWS},
	{"modules", benchModules},
	{"replicas", benchReplicas},
	{"streams", onEachStore(benchStreams)},
	{"unread", benchUnread},
	{"drift", onEachStore(benchDrift)},
}

// BenchmarkTargets prints each figure beside its reference and its target. A missed target is
// printed as one, and only a failed call fails the run.
func BenchmarkTargets(b *testing.B) {
	// This process is the callers and the floor. Its own collections must slow neither.
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	var table []figure
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			w.run(bench{TB: b, table: &table, rounds: 21, divisor: 1})
			b.ReportMetric(0, "ns/op")
		})
	}
	fmt.Printf("\n| Work | Store | tofugate | Reference | Result | Target |\n|---|---|---|---|---|---|\n")
	for _, f := range table {
		fmt.Println(f)
	}
}

// The benchmark must keep working between the times that someone runs it.
func TestEachWorkloadGivesFigures(t *testing.T) {
	t.Parallel()
	for _, w := range workloads {
		t.Run(w.name, func(t *testing.T) {
			var table []figure
			w.run(bench{TB: t, table: &table, rounds: 1, divisor: 1000})
			text := fmt.Sprint(table)
			if len(table) == 0 || strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
				t.Errorf("its figures are %s", text)
			}
		})
	}
}

// bench is one run of a workload.
type bench struct {
	testing.TB
	table   *[]figure
	store   string // SQLite or PostgreSQL
	program string // the build of tofugate to serve with; empty for this checkout's
	rounds  int    // in which a gateway and its reference take turns, so that a noisy spell hits both
	divisor int    // of every count
}

func onEachStore(workload func(bench)) func(bench) {
	return func(b bench) {
		for _, b.store = range []string{"SQLite", "PostgreSQL"} {
			workload(b)
		}
	}
}

// scale is how many of something this run uses, where a full one uses n.
func (b bench) scale(n int) int { return max(2, n/b.divisor) }

// fewRounds is for work that takes seconds.
func (b bench) fewRounds() int { return min(b.rounds, 3) }

// newStore returns the `store` section of a config for an empty store.
func (b bench) newStore() string {
	if b.store == "PostgreSQL" {
		return postgresStore(b, testenv.Postgres(b))
	}
	return ""
}

// onSQLite is a target that holds only for SQLite.
func (b bench) onSQLite(t target) target {
	if b.store != "SQLite" {
		return target{}
	}
	return t
}

// either is the figure for this run's store.
func (b bench) either(sqlite, postgres float64) float64 {
	if b.store == "PostgreSQL" {
		return postgres
	}
	return sqlite
}

func (b bench) needProc() {
	if runtime.GOOS != "linux" {
		b.Skip("memory is read from /proc")
	}
}

// figure is one row of the table.
type figure struct {
	work, store         string
	measured, reference string
	result              quantity
	target              target
}

func (b bench) report(f figure) {
	f.store = b.store
	*b.table = append(*b.table, f)
}

func (f figure) String() string {
	var verdict string
	if t := f.target; t.relation != "" {
		verdict = t.relation + " " + strconv.FormatFloat(t.bound, 'f', -1, 64) + f.result.unit
		if t.relation == "≥" && f.result.value < t.bound || t.relation == "≤" && f.result.value > t.bound {
			verdict += ", **missed**"
		}
	}
	return "| " + strings.Join([]string{f.work, f.store, f.measured, f.reference, f.result.String(), verdict}, " | ") + " |"
}

// target bounds a figure's result. The zero target is none.
type target struct {
	relation string
	bound    float64
}

func atLeast(bound float64) target { return target{"≥", bound} }
func atMost(bound float64) target  { return target{"≤", bound} }

// quantity is a number that prints with about three digits. The zero quantity prints as nothing.
type quantity struct {
	value float64
	unit  string
}

func (q quantity) String() string {
	switch {
	case q.unit == "":
		return ""
	case q.value >= 100:
		return thousands(int(q.value+.5)) + q.unit
	case q.value >= 10:
		return fmt.Sprintf("%.1f%s", q.value, q.unit)
	}
	return fmt.Sprintf("%.2f%s", q.value, q.unit)
}

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

func times[N time.Duration | int64 | float64](a, b N) quantity {
	return quantity{float64(a) / float64(b), "×"}
}

func percent(a, b float64) quantity  { return quantity{100 * a / b, "%"} }
func megabytes(bytes int64) quantity { return quantity{float64(bytes) / 1e6, " MB"} }

func duration(d time.Duration) quantity {
	if d >= time.Second {
		return quantity{d.Seconds(), " s"}
	}
	return quantity{d.Seconds() * 1000, " ms"}
}
