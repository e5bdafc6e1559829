package stack

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/internal/stack/module"
	"github.com/tofugate/tofugate/store"
)

// declare gives each node its type and its record, which a $from may bring from another address.
func (p *planner) declare() error {
	var records []document.Record
	for address, r := range p.live {
		records = append(records, document.Record{Address: address, Mode: ModeOf(r), Type: r.TypeName(r.TypeIn(p.catalog))})
	}
	moves, err := p.plan.graph.Moves(records)
	if err != nil {
		return err
	}
	sources := map[document.Address]document.Address{}
	for _, move := range moves {
		sources[move.To] = move.From
	}
	for _, n := range p.plan.graph.Nodes {
		from, moved := sources[n.Address]
		if !moved {
			from = n.Address
		}
		m := p.byNode[n.Address]
		if m == nil {
			if m, err = p.newMember(n, from); err != nil {
				return err
			}
		} else if m.From != from {
			p.report.fault(m, "", "its $from is ambiguous, and a $for_each reads it; apply the move first")
		}
		m.Node = n
		p.add(m)
	}
	for _, address := range p.request.Replace {
		if m := p.byNode[address]; m == nil || m.Node.Mode != document.Managed || m.Node.Absent {
			p.report.add(problem.Fault{Detail: "replace names " + address.String() + ", where the document declares no resource"})
		}
	}
	return p.checkReveal(p.plan.graph.Outputs(), nil, false)
}

func (p *planner) add(m *Member) {
	p.byNode[m.Node.Address] = m
	p.plan.declared = append(p.plan.declared, m)
	if !m.ephemeral() {
		p.plan.Members = append(p.plan.Members, m)
	}
}

// newMember declares a node, whose record is at the given address.
func (p *planner) newMember(n *document.Node, from document.Address) (m *Member, err error) {
	m = &Member{Node: n, Address: n.Label(), From: from}
	p.byNode[n.Address] = m
	if err := p.link(m); err != nil {
		return m, err
	}
	if n.Native != nil {
		m.Type = p.catalog.ModulePart(module.Sorts[n.Mode], n.Type, n.Native.Source)
	} else if m.Type, err = p.typeFor(m); m.Type == nil {
		return m, err
	}
	m.key = p.newKey(m)
	if r := p.live[from]; r != nil && r.Type == m.Type.Name && ModeOf(r) == n.Mode {
		m.Record, m.key, m.Former = r, r.Key, r.Address
		if r.Address != m.Address || r.Deposed {
			m.Record = r.MovedTo(m.Address)
			p.plan.opening = append(p.plan.opening, journal.Change{Before: r, After: m.Record})
		}
	}
	for _, path := range n.Lifecycle.IgnoreChanges {
		if !m.Type.Ignorable(path) {
			p.report.fault(m, "/$lifecycle/ignore_changes", path.String()+" is not an attribute that can be set, or is inside a set or a JSON attribute")
		}
	}
	for _, e := range []*document.Expr{n.Attributes, n.Region, n.Import} {
		if err := p.checkReveal(e, nil, true); err != nil {
			return m, p.report.concerning(m, err)
		}
	}
	return m, nil
}

// maxInherited bounds the references that members take over from the data sources and ephemeral
// values that they read.
const maxInherited = 1 << 18

// link finds what a member depends on. An ephemeral value has no record and no task, so its own
// dependencies stand in for it. A data source's count beside it: it has no object, so nothing else
// would keep theirs until the member has let go of them.
func (p *planner) link(m *Member) error {
	for _, address := range m.Node.DependsOn {
		other := p.byNode[address]
		if other.ephemeral() {
			m.ephemerals = append(m.ephemerals, address)
		} else {
			m.dependencies = append(m.dependencies, other)
		}
		if other.Node.Mode == document.Managed {
			continue
		}
		p.inherited += len(other.dependencies)
		if p.inherited > maxInherited {
			return problem.New(problem.TooLarge, "too many references pass through data sources and ephemeral values")
		}
		m.dependencies = append(m.dependencies, other.dependencies...)
	}
	slices.SortFunc(m.dependencies, func(a, b *Member) int { return a.Node.Address.Compare(b.Node.Address) })
	m.dependencies = slices.Compact(m.dependencies)
	return nil
}

// lookup is how to find the type of a node of one mode.
type lookup struct {
	verb           auth.Verb
	pointer, what  string
	served, hidden func(*catalog.Catalog, string) *catalog.Type
	all            func(*catalog.Catalog) []*catalog.Type
}

var lookups = map[document.Mode]lookup{
	document.Managed:   {auth.Write, "/$type", "resource type", (*catalog.Catalog).Resource, (*catalog.Catalog).Part, (*catalog.Catalog).Resources},
	document.Data:      {auth.Read, "/$data", "data source", (*catalog.Catalog).DataSource, (*catalog.Catalog).DataPart, (*catalog.Catalog).DataSources},
	document.Ephemeral: {auth.Read, "/$ephemeral", "ephemeral type", (*catalog.Catalog).Ephemeral, (*catalog.Catalog).EphemeralPart, (*catalog.Catalog).Ephemerals},
}

// typeFor finds a node's type, and checks that it may be used. It returns nil after a fault.
func (p *planner) typeFor(m *Member) (*catalog.Type, error) {
	name, find := m.Node.Type, lookups[m.Node.Mode]
	if err := p.request.Permit.check(find.verb, name); err != nil {
		return nil, p.report.concerning(m, err)
	}
	t := find.served(p.catalog, name)
	if p.report.private {
		t = find.hidden(p.catalog, name)
	}
	switch {
	case t == nil:
		var names []string
		if !p.report.full() { // a suggestion costs a look at every type
			for _, t := range find.all(p.catalog) {
				if p.request.Permit.check(find.verb, t.As) == nil {
					names = append(names, t.As)
				}
			}
		}
		p.report.fault(m, find.pointer, "there is no "+find.what+" "+name+problem.Suggest(name, names))
	case !canBeMember(t):
		p.report.fault(m, find.pointer, name+" is a blueprint, which cannot be a member of a stack")
	default:
		return t, nil
	}
	return nil, nil
}

func canBeMember(t *catalog.Type) bool { return t != nil && record.KindOf(t.Name) == record.Object }

// newKey is the key for a member that has no record. It is not that of a record which has moved
// away from the address, or rules would give the two objects the same identity.
func (p *planner) newKey(m *Member) store.Key {
	owner := p.plan.Owner
	for seed := m.Address; ; seed += "\x00" {
		if key := (store.Key{Namespace: owner.Namespace, Type: m.Type.Name, Name: memberName(owner.Name, seed)}); !p.named[key] {
			return key
		}
	}
}

// memberName is the owner's name and a short hash of the member's first address. It is a stored
// format of sorts: defaults and value rules are made from it.
func memberName(owner, address string) string {
	const hashed, longest = 8, 63
	sum := sha256.Sum256([]byte(owner + "\x00" + address))
	return owner[:min(len(owner), longest-hashed-1)] + "-" + hex.EncodeToString(sum[:hashed/2])
}
