package document

import (
	"slices"
)

// Record is what Moves needs to know of a stored member.
type Record struct {
	Address Address
	Mode    Mode
	Type    string // as a document names it
}

// Move gives a record a new address.
type Move struct{ From, To Address }

// move is one $from, in one instance of its module.
type move struct {
	Move
	base  Address // what the $from was relative to
	exact bool    // it moves one record, and nothing below that
	at    *place
	outer *move
}

// covers reports whether m moves an address that lies within its source.
func (m *move) covers(address Address) bool {
	if !m.To.Within(m.From) {
		return true
	}
	// The member went down into what it used to be, as db to db.main.
	return !address.Within(m.To) && (!m.exact || address == m.From)
}

func (x *expander) addMove(d *declaration, address Address, s *scope) *move {
	m := &move{
		Move: Move{From: s.base.join(d.from), To: address}, base: s.base,
		exact: d.form == resource && d.forEach == nil, at: d.fromAt.as(address.text), outer: s.moved,
	}
	x.spend(exprCost+len(m.From.text), m.at)
	switch rival := x.moves[m.From]; {
	case m.From == m.To:
		x.add(m.at, "$from %s names the address that it stands at", d.from)
	case rival != nil:
		x.add(m.at, "$from %s is claimed by %s too, and a record can move to only one address", m.From, rival.To)
	default:
		x.moves[m.From] = m
		return m
	}
	return s.moved
}

// destination returns where the $froms send an address, and the last that applied, or nil. Those
// of a document apply first, and then those of the module that they led into.
func (g *Graph) destination(address Address) (Address, *move) {
	var last *move
	for {
		var best *move
		for prefix := range address.prefixes() {
			m := g.moves[prefix]
			if m == nil || !m.covers(address) || last != nil && len(m.base.text) <= len(last.base.text) {
				continue
			}
			if best == nil || len(m.base.text) <= len(best.base.text) {
				best = m
			}
		}
		if best == nil {
			return address, last
		}
		address, _ = address.Rebase(best.From, best.To)
		last = best
	}
}

// checkSources refuses a $from that would take the record of a declared node. Were it allowed, the
// node would be made again, and the next plan would find a record at both addresses.
func (x *expander) checkSources() {
	if len(x.moves) == 0 {
		return
	}
	for _, n := range x.Nodes {
		if to, m := x.destination(n.Address); m != nil && x.byAddress[to] != nil {
			x.addOnce(m.at, "$from cannot move ", func() string {
				return n.Address.text + " to " + to.text + " while " + n.Address.text + " is still declared; make a swap or a chain one apply at a time"
			})
		}
	}
}

// Moves returns the moves that the $froms imply for a stack's records, in order of their sources, after any
// that Native nodes bring. No two share an address, so they can be made in any order. A move is refused if its
// destination has a record, declares nothing, or declares another type or mode.
func (g *Graph) Moves(records []Record) ([]Move, error) {
	records = slices.SortedFunc(slices.Values(records), func(a, b Record) int { return a.Address.Compare(b.Address) })
	holder := make(map[Address]Address, len(records)) // where the record that ends at an address is now
	for _, r := range records {
		holder[r.Address] = r.Address
	}
	var moves []Move
	for _, n := range g.Nodes {
		if n.Native != nil && !n.Native.From.IsZero() {
			moves = append(moves, Move{n.Native.From, n.Address})
		}
	}
	var f faults
	for _, r := range records {
		to, m := g.destination(r.Address)
		if m == nil || g.byAddress[r.Address] != nil {
			continue
		}
		switch n, other := g.byAddress[to], holder[to]; {
		case n == nil:
			f.add(m.at, "$from %s would move the record %s to %s, where no resource is declared", m.From, r.Address, to)
		case other == to:
			f.add(m.at, "cannot move %s to %s: both have a record; forget one of them first", r.Address, to)
		case !other.IsZero():
			f.add(m.at, "cannot move %s to %s: %s moves there too; forget one of them first", r.Address, to, other)
		case n.Mode != r.Mode || n.Type != r.Type:
			f.add(m.at, "cannot move %s to %s: the record is a %s %s and the declaration a %s %s, and a move cannot change the type",
				r.Address, to, r.Mode, r.Type, n.Mode, n.Type)
		default:
			holder[to], moves = r.Address, append(moves, Move{r.Address, to})
		}
	}
	if err := f.err(); err != nil {
		return nil, err
	}
	return moves, nil
}

// Former returns the addresses from which a $from may bring the node's record, nearest first. It is
// for a Resolver, which needs a record before there is a graph to ask; Moves has the last word.
func (n *Node) Former() []Address {
	if n.Native != nil && !n.Native.From.IsZero() {
		return []Address{n.Native.From}
	}
	const most = 64 // each $from around the node doubles them
	addresses := []Address{n.Address}
	for m := n.moved; m != nil && len(addresses) < most; m = m.outer {
		for _, address := range addresses {
			if former, ok := address.Rebase(m.To, m.From); ok {
				addresses = append(addresses, former)
			}
		}
	}
	return addresses[1:]
}
