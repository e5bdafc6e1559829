package document

import (
	"slices"
	"strings"
)

// maxChain bounds the recursion of linking, and so of evaluating. It lets all the resources of the
// largest stack follow one another.
const maxChain = 8 * MaxNodes

type progress uint8

const (
	untouched progress = iota
	running
	done
)

// enter starts one of the jobs that are done once for an Expr: opening, binding or linking. To meet
// a job that is running is to have found a cycle.
func (x *expander) enter(e *Expr, job *progress) bool {
	switch {
	case *job == done || x.stopped():
		return false
	case *job == running:
		x.cycle(e)
		return false
	case len(x.stack) >= maxChain:
		x.exceed(e.place(), "the chain of references that leads here is too long")
		return false
	}
	*job, x.stack = running, append(x.stack, e)
	return true
}

func (x *expander) leave(job *progress) { *job, x.stack = done, x.stack[:len(x.stack)-1] }

func (x *expander) cycle(e *Expr) {
	const shown = 20
	var names []string
	at := x.stack[len(x.stack)-1].place()
	for _, step := range slices.Backward(x.stack) {
		if names = append(names, step.name); step == e {
			break
		}
	}
	x.spend(len(names)*edgeCost, at)
	slices.Reverse(names)
	if names = slices.Compact(names); len(names) == 1 || names[len(names)-1] != e.name {
		names = append(names, e.name)
	}
	if len(names) > shown {
		names = slices.Replace(names, shown/2, len(names)-shown/2, "…")
	}
	x.addOnce(at, "a cycle: ", func() string { return strings.Join(names, " -> ") })
}

// link finds all that e needs, and all that those need.
func (x *expander) link(e *Expr) {
	if !x.enter(e, &e.linked) {
		return
	}
	defer x.leave(&e.linked)
	e.needs = x.needsOf(e)
	for _, need := range e.needs {
		x.link(need)
		e.broken = e.broken || !x.usable(need)
		e.reads = e.reads || need.reads
	}
	if e.Node != nil {
		e.reads = true
		x.depend(e.Node, e.needs)
	}
}

// depend adds a node to the graph, after the nodes behind its needs.
func (x *expander) depend(n *Node, needs []*Expr) {
	for _, dependency := range x.nodesBehind(needs...) {
		n.DependsOn = append(n.DependsOn, dependency.Address)
	}
	x.spend(len(n.DependsOn)*edgeCost, n.self.at)
	slices.SortFunc(n.DependsOn, Address.Compare)
	x.Nodes = append(x.Nodes, n)
}

func (x *expander) needsOf(e *Expr) (needs []*Expr) {
	switch e.Kind {
	case Template:
		x.bind(e)
		for _, reference := range e.References {
			needs = append(needs, reference.Target)
		}
	case Map, List:
		e.broken = !x.open(e)
		for _, part := range e.Parts() {
			needs = append(needs, part)
		}
	case Resource:
		needs = []*Expr{e.Node.Attributes, e.Node.Region, e.Node.Import, e.scope.after}
	case waiting:
		needs = x.awaited(e)
	default:
		needs = []*Expr{e.Operand}
	}
	return slices.DeleteFunc(needs, func(need *Expr) bool { return need == nil })
}

// nodesBehind returns the nodes that are reached from linked Exprs without passing another node.
func (x *expander) nodesBehind(from ...*Expr) (nodes []*Node) {
	x.visits++
	for queue := slices.Clone(from); len(queue) > 0 && !x.stopped(); queue = queue[1:] {
		e := queue[0]
		if x.spend(stepCost, e.at); !e.reads || e.visit == x.visits {
			continue
		}
		if e.visit = x.visits; e.Node != nil {
			nodes = append(nodes, e.Node)
		} else {
			queue = append(queue, e.needs...)
		}
	}
	return nodes
}
