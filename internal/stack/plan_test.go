package stack

import (
	"slices"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// sketch is a member of a plan that is made up. Its record refers to read, and its declaration to reads.
type sketch struct {
	name        string
	action      tofu.Action
	read, reads string
	createFirst bool
	has, wants  string // a claim
}

func planOf(sketches ...sketch) *Plan {
	p, byName := &Plan{}, map[string]*Member{}
	for _, s := range sketches {
		r := &record.Record{Row: record.Row{UID: s.name, Address: s.name, Details: store.Details{Edges: strings.Fields(s.read), Claims: strings.Fields(s.has)}}}
		if s.action == tofu.Delete {
			p.Removals = append(p.Removals, &Removal{Record: r})
			continue
		}
		m := &Member{Address: s.name, Node: &document.Node{}, Change: &engine.Change{Action: s.action}, Record: r, Result: r.Clone()}
		m.Node.Lifecycle.CreateBeforeDestroy, m.Result.Claims = s.createFirst, strings.Fields(s.wants)
		if s.action == tofu.Create {
			m.Record = nil
		}
		for name := range strings.FieldsSeq(s.reads) {
			m.dependencies = append(m.dependencies, byName[name])
		}
		byName[s.name], p.Members = m, append(p.Members, m)
	}
	spreadDeposing(p.Members)
	return p
}

func TestOrder(t *testing.T) {
	for want, p := range map[string]*Plan{
		"+a +b":       planOf(sketch{name: "a", action: tofu.Create}, sketch{name: "b", action: tofu.Create, reads: "a"}),
		"-b -a":       planOf(sketch{name: "a", action: tofu.Delete}, sketch{name: "b", action: tofu.Delete, read: "a"}),
		"+b -a":       planOf(sketch{name: "a", action: tofu.Delete}, sketch{name: "b", action: tofu.Update, read: "a"}),
		"-a +b":       planOf(sketch{name: "a", action: tofu.Delete, has: "name"}, sketch{name: "b", action: tofu.Create, wants: "name"}),
		"-b -a +a +b": planOf(sketch{name: "a", action: tofu.Replace}, sketch{name: "b", action: tofu.Replace, read: "a", reads: "a"}),
		"+a +b -b -a": planOf(sketch{name: "a", action: tofu.Replace},
			sketch{name: "b", action: tofu.Replace, read: "a", reads: "a", createFirst: true}),
		"a and b each wait": planOf(sketch{name: "a", action: tofu.Update, has: "x", wants: "y"},
			sketch{name: "b", action: tofu.Update, has: "y", wants: "x"}),
	} {
		if err := order(p); err != nil {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("want %q, not %v", want, err)
			}
			continue
		}
		// A task is listed only if it waits for the one before, so the order is forced, and no accident.
		waits := closure(edgesOf(p.tasks))
		tasks := slices.SortedFunc(slices.Values(p.tasks), func(a, b *task) int { return len(waits[a]) - len(waits[b]) })
		var got []string
		for i, task := range tasks {
			sign := "-"
			if task.member != nil && task == task.member.make {
				sign = "+"
			}
			if i == 0 || waits[task][tasks[i-1]] {
				got = append(got, sign+task.name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("want %q, not %q", want, got)
		}
	}
}

func TestMemberNamesNeverChange(t *testing.T) {
	for want, of := range map[string][2]string{
		"app-c2727553":                        {"app", "db"},
		strings.Repeat("x", 54) + "-5bc17718": {strings.Repeat("x", 63), `users["ann"]`},
	} {
		if got := memberName(of[0], of[1]); got != want {
			t.Errorf("want %s, not %s", want, got)
		}
	}
}
