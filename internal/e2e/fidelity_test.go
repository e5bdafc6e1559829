//go:build oracle

package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"text/tabwriter"

	"github.com/google/go-cmp/cmp"
)

// oracleSteps are in the order in which a type takes them. The step "none" sends the spec of the create again.
var oracleSteps = []string{"create", "none", "update", "replace", "import", "delete"}

// TestOracle is `make oracle`, which docs/fidelity.md describes. It has a subtest for each file of cases.
func TestOracle(t *testing.T) {
	paths, err := filepath.Glob("testdata/oracle/*.yaml")
	must(t, err)
	var counted []*typeCase
	ran := 0
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".yaml"), func(t *testing.T) {
			ran++
			file := readCaseFile(t, path)
			newComparison(t, file).run()
			for _, c := range file.Cases {
				if c.Rules == nil {
					counted = append(counted, c)
				}
			}
		})
	}
	if whole := printCounts(counted); ran == len(paths) && whole < 150 {
		t.Errorf("only %d types took every step alike on both sides", whole)
	}
	t.Run("schemas", func(t *testing.T) {
		ran++
		everyTypeHasASchema(t)
	})
	if ran == 0 {
		t.Error("ONLY matches nothing")
	}
}

// A comparison takes the cases of one file through the CLI and a gateway, which share the backends.
type comparison struct {
	t            *testing.T
	cases        []*typeCase
	setups       setups
	cli          oracle
	gateway      *client
	theirs, ours *party // the CLI's and the gateway's
}

func newComparison(t *testing.T, file *caseFile) *comparison {
	dir := t.TempDir()
	m := &comparison{t: t, setups: setups{}, theirs: newParty(t, "sidea", dir), ours: newParty(t, "sideb", dir)}
	for _, typeName := range slices.Sorted(maps.Keys(file.Cases)) {
		m.cases = append(m.cases, file.Cases[typeName])
	}
	for typeName := range file.types() {
		if _, started := m.setups[providerOf(typeName)]; !started {
			m.setups[providerOf(typeName)] = startBackend(t, providerOf(typeName))
		}
	}
	m.cli, m.gateway = m.setups.newCLI(t), m.setups.serve(t, file.types()).client
	m.theirs.makeGiven(m.gateway, file.Given)
	m.ours.makeGiven(m.gateway, file.Given)
	return m
}

func (m *comparison) run() {
	for _, step := range oracleSteps {
		switch step {
		case "import":
			m.compareImports()
		case "delete":
			m.compareDeletes()
		default:
			m.compareWrites(step)
		}
	}
	for _, c := range m.live() {
		for _, meant := range c.Differs {
			if !slices.Contains(c.differences, meant) {
				m.t.Errorf("%s must differ by %q, and differs by %q", c.typeName, meant, c.differences)
			}
		}
	}
}

// live lists the cases that have taken every step so far.
func (m *comparison) live() []*typeCase {
	return slices.DeleteFunc(slices.Clone(m.cases), func(c *typeCase) bool { return c.failed })
}

// each runs a subtest for every live case, as many at once as the CLI does. One that does not reach
// its end fails the case.
func (m *comparison) each(step string, test func(t *testing.T, c *typeCase)) {
	var running sync.WaitGroup
	places := make(chan struct{}, 10)
	for _, c := range m.live() {
		places <- struct{}{}
		running.Go(func() {
			defer func() { <-places }()
			c.failed = true
			m.t.Run(c.typeName+"/"+step, func(t *testing.T) {
				test(t, c)
				c.failed = false
			})
		})
	}
	running.Wait()
}

// specs has a side's specs after a step, by address.
func (m *comparison) specs(p *party, step string) map[string]string {
	specs := map[string]string{}
	for _, c := range m.live() {
		specs[c.address()] = p.fill(c.spec(step))
	}
	return specs
}

// applyThroughCLI is one run for all the cases. One that fails in it is left out of later runs.
func (m *comparison) applyThroughCLI(step string, specs map[string]string) map[string]verdict {
	args := []string{"apply", "-auto-approve"}
	for _, c := range m.cases {
		if c.failed {
			args = append(args, "-exclude="+c.address())
		}
	}
	m.cli.write("main.tf.json", quote(resourceBlocks(specs)))
	events, err := m.cli.run(args...)
	for _, e := range events {
		if d := e.Diagnostic; d.Severity == "error" {
			m.t.Errorf("%s: tofu fails for %s: %s: %s", step, d.Address, d.Summary, d.Detail)
			if i := slices.IndexFunc(m.cases, func(c *typeCase) bool { return c.address() == d.Address }); i >= 0 {
				m.cases[i].failed = true
			}
		}
	}
	if err != nil && !slices.ContainsFunc(events, func(e oracleEvent) bool { return e.Type == "apply_errored" }) {
		m.t.Fatalf("%s: tofu apply: %v", step, err)
	}
	return m.cli.verdicts(events)
}

func (m *comparison) compareWrites(step string) {
	m.theirs.last = m.applyThroughCLI(step, m.specs(m.theirs, step))
	specs := m.specs(m.ours, step)
	var mu sync.Mutex
	m.each(step, func(t *testing.T, c *typeCase) {
		want, got := m.theirs.last[c.address()], writeThroughGateway(m.gateway.in(t), c.address(), specs[c.address()])
		mu.Lock()
		m.ours.last[c.address()] = got
		mu.Unlock()
		if want.action != c.action(step) {
			t.Errorf("the case is meant to lead to %s, but tofu does %s", c.action(step), want.action)
		}
		sameAction := c.sameAction(t, step, want.action, got.action)
		sameState := c.sameState(t, step, m.theirs.comparable(c, want.state), m.ours.comparable(c, got.state))
		c.agreed[step] = sameAction && sameState && want.action == step
	})
}

// compareDeletes has each side delete its objects. A dry run of an import then tells whether each is still there.
func (m *comparison) compareDeletes() {
	deleted := m.applyThroughCLI("delete", nil)
	m.each("delete", func(t *testing.T, c *typeCase) {
		g := m.gateway.in(t)
		outcome := func(p *party, action string) string {
			if c.lacks("import") || c.CrashesIfGone {
				return action
			}
			look := g.put("acme/resources/"+c.typeName+"/look?dry_run=true", quote(map[string]string{"import_id": p.importID(c)}))
			if look.status == 200 {
				return action + " that leaves an object"
			}
			look.fails(404, "not_found")
			return action
		}
		want := outcome(m.theirs, deleted[c.address()].action)
		got := outcome(m.ours, writeThroughGateway(g, c.address(), "").action)
		c.agreed["delete"] = c.sameAction(t, "delete", want, got)
	})
}

func (c *typeCase) sameAction(t *testing.T, step, want, got string) bool {
	t.Helper()
	if got != want {
		c.differ(t, fmt.Sprintf("%s: %s, not %s", step, got, want), "")
	}
	return got == want
}

// sameState notes a difference for each top-level attribute, so that one that is meant hides no other.
func (c *typeCase) sameState(t *testing.T, step string, want, got map[string]any) bool {
	t.Helper()
	both := maps.Clone(want)
	maps.Copy(both, got)
	for name := range both {
		if diff := cmp.Diff(want[name], got[name]); diff != "" {
			c.differ(t, step+": another "+name, "(-tofu +gateway)\n"+diff)
		}
	}
	return cmp.Equal(want, got)
}

// differ notes a difference, which is a failure unless the case lists it.
func (c *typeCase) differ(t *testing.T, difference, detail string) {
	t.Helper()
	c.differences = append(c.differences, difference)
	if !slices.Contains(c.Differs, difference) {
		t.Errorf("%s %s", difference, detail)
	}
}

// printCounts shows how many types of each provider took each step alike on both sides. It returns how many took all.
func printCounts(cases []*typeCase) int {
	columns := slices.Concat([]string{"types"}, oracleSteps, []string{"all six"})
	counts, total := map[string]map[string]int{}, map[string]int{}
	for _, c := range cases {
		provider := providerOf(c.typeName)
		if counts[provider] == nil {
			counts[provider] = map[string]int{}
		}
		whole := !slices.ContainsFunc(oracleSteps, func(step string) bool { return !c.agreed[step] })
		for _, column := range columns {
			if column == "types" || c.agreed[column] || column == "all six" && whole {
				counts[provider][column]++
				total[column]++
			}
		}
	}
	if len(cases) == 0 {
		return 0
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "provider\t"+strings.Join(columns, "\t")+"\t")
	providers := append(slices.Sorted(maps.Keys(counts)), "total")
	counts["total"] = total
	for _, provider := range providers {
		fmt.Fprint(table, provider, "\t")
		for _, column := range columns {
			fmt.Fprint(table, counts[provider][column], "\t")
		}
		fmt.Fprintln(table)
	}
	_ = table.Flush() // nothing is left to tell if the output is gone
	return total["all six"]
}
