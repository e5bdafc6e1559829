package module

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// move is a moved block. It holds in every instance of its unit.
type move struct {
	unit     *unit
	from, to address
	where    hcl.Range
}

// endpoint reads an address that is written out. It returns nil after a fault.
func (c *compiler) endpoint(x hcl.Expression) address {
	if x == nil {
		return nil
	}
	t, keys := unwind(c.spelled(x))
	a, rest := addressOf(t)
	if a == nil || len(rest)+len(keys) > 0 {
		c.fault(x.Range(), "this must be the address of a resource or a module, written out")
		return nil
	}
	return a
}

func (c *compiler) moved(u *unit, block *hcl.Block) {
	content := c.read(body{block.Body}, nil)
	m := move{u, c.endpoint(content.need("from", block)), c.endpoint(content.need("to", block)), block.DefRange}
	content.refuseRest("a moved block")
	if m.from == nil || m.to == nil {
		return
	}
	rival := func(other move) bool {
		return other.unit == u && slices.Equal(other.from, m.from) && !slices.Equal(other.to, m.to)
	}
	switch from, to := m.from[len(m.from)-1], m.to[len(m.to)-1]; {
	case from.isCall() != to.isCall():
		c.fault(m.where, "from and to must both be resources, or both be modules")
	case slices.Equal(m.from, m.to):
		c.fault(m.where, "from and to are the same")
	case slices.ContainsFunc(c.module.moves, rival):
		c.fault(m.where, "another block moves %s too", m.from)
	case from.typeName() != to.typeName():
		c.warn(m.where, "a moved block cannot change a type here, so an instance that has %s will be refused", m.from)
	}
	c.module.moves = append(c.module.moves, m)
}

// apply returns where the block moves an address, or nil.
func (m move) apply(a address) address {
	start := len(m.unit.path)
	end := start + len(m.from)
	if !a.startsLike(slices.Concat(m.unit.path, m.from)) || !slices.Equal(a[start:end-1], m.from[:len(m.from)-1]) {
		return nil
	}
	to := slices.Clone(m.to)
	// With a key on either side, it moves one instance. Otherwise it moves them all.
	if from, last := m.from[len(m.from)-1], &to[len(to)-1]; from.key == "" && last.key == "" {
		last.key = a[end-1].key
	} else if from.key != a[end-1].key {
		return nil
	}
	return slices.Concat(a[:start], to, a[end:])
}

// follow takes an address through a chain of moved blocks, the most specific first, and returns the last that applied.
func (m *Module) follow(a address) (address, *move) {
	var last *move
	for used := map[*move]bool{}; ; used[last] = true {
		var best *move
		for i := range m.moves {
			if candidate := &m.moves[i]; !used[candidate] && candidate.apply(a) != nil && (best == nil || candidate.depth() > best.depth()) {
				best = candidate
			}
		}
		if best == nil {
			return a, last
		}
		a, last = best.apply(a), best
	}
}

func (m move) depth() int {
	depth := 2 * (len(m.unit.path) + len(m.from))
	if m.from[len(m.from)-1].key != "" {
		depth++
	}
	return depth
}

// imply keeps the one instance of a block that has gained or lost its count, unless a moved block speaks of that.
func (m *Module) imply(a address) address {
	a = slices.Clone(a)
	for i := range a {
		mentions := func(block move) bool {
			return slices.ContainsFunc([]address{block.from, block.to}, func(end address) bool {
				return len(block.unit.path)+len(end) == i+1 && a.startsLike(slices.Concat(block.unit.path, end))
			})
		}
		d := m.root.find(a[:i+1])
		if d == nil || slices.ContainsFunc(m.moves, mentions) {
			continue
		}
		switch r := repetitionOf(d); {
		case r.kind() == counted && a[i].key == "":
			a[i].key = "[0]"
		case r.steps() == 0 && a[i].key == "[0]":
			a[i].key = ""
		}
	}
	return a
}

func repetitionOf(d *declaration) *repetition {
	switch what := d.builder.(type) {
	case *resource:
		return what.repetition
	case *call:
		return what.repetition
	}
	return nil
}

// relocate finds where each record goes. One whose way is blocked stays, and so is destroyed, as in Terraform.
func (x *expansion) relocate() {
	x.sources = map[string]string{}
	taken := map[string]bool{}
	for _, label := range x.Recorded {
		taken[label] = true
	}
	for _, label := range x.Recorded {
		from := parseAddress(label)
		if from == nil {
			continue
		}
		to, by := x.module.follow(x.module.imply(from))
		if from[len(from)-1].typeName() != to[len(to)-1].typeName() {
			x.builder.Fail(label, by.unit.errorAt(by.where, "a moved block cannot change a type here; forget the part, and import its object"))
		}
		if !taken[to.String()] {
			x.sources[to.String()], taken[to.String()] = label, true
		}
	}
}

// sourceOfRecord returns the address from which the record of the node at a site comes, if it moves.
func (s site) sourceOfRecord() (from document.Address) {
	if len(s.module.moves) > 0 {
		if to, by := s.module.follow(parseAddress(s.about)); by != nil {
			s.builder.Fail(s.about, by.unit.errorAt(by.where, "it is moved to %s, and is still declared", to))
		}
	}
	if label := s.sources[s.about]; label != "" {
		from, _ = document.ParseAddress(label) // the planner has read it
	}
	return from
}

func (c *compiler) removed(u *unit, block *hcl.Block) {
	content := c.read(body{block.Body}, metaKinds)
	from, lifecycle := c.endpoint(content.need("from", block)), content.takeMerged("lifecycle", nil)
	destroy := lifecycle.flag("destroy", false)
	lifecycle.refuseRest("the lifecycle of a removed block")
	content.refuseRest("a removed block")
	switch {
	case from == nil:
	case strings.Contains(from.String(), "["):
		c.fault(block.DefRange, "a removed block names a resource or a module, with no keys")
	case u.find(from) != nil:
		c.fault(block.DefRange, "%s is removed, and is still declared", from)
	case !destroy:
		c.module.removals = append(c.module.removals, slices.Concat(u.path, from))
	}
}

// Forgets reports whether a removed block says to drop the record at an address, and to leave its object alone.
func (m *Module) Forgets(label string) bool {
	a, _ := m.follow(parseAddress(label))
	return slices.ContainsFunc(m.removals, a.startsLike)
}

// TypeAt returns the type of the resource that would take the record at an address, or nil if none would.
func (m *Module) TypeAt(label string) *catalog.Type {
	a := parseAddress(label)
	if a == nil {
		return nil
	}
	to, _ := m.follow(a)
	if d := m.root.find(to); d != nil && a[len(a)-1].typeName() == to[len(to)-1].typeName() {
		if r, ok := d.builder.(*resource); ok {
			return r.typ
		}
	}
	return nil
}
