package store

import (
	"context"
	"database/sql"
	"slices"
)

// longestList bounds the values of one IN, since each is an argument.
const longestList = 1000

const (
	selectMembers = selectRecords + `records r WHERE r.parent <> '' AND r.parent = ?`
	memberOrder   = ` ORDER BY r.address, r.deposed, r.uid`
)

// Members returns the records that have this parent, in the order of their addresses.
func (s *Store) Members(ctx context.Context, parent string) ([]*Record, error) {
	return s.records(ctx, "members", newQuery(selectMembers+memberOrder, parent))
}

// MemberFilter picks a page of the records that have a parent.
type MemberFilter struct {
	Parent  string
	Address string // the page starts at this address, or at the next that there is
	// Past leaves out the record that stands at Address, and those deposed there up to the uid Deposed.
	Past    bool
	Deposed string
	Limit   int
}

// MemberPage returns some of what Members does, at a cost that does not depend on the rest.
func (s *Store) MemberPage(ctx context.Context, f MemberFilter) ([]*Record, error) {
	q := newQuery(selectMembers+` AND r.address >= ?`, f.Parent, f.Address)
	if f.Past {
		q.add(` AND (r.address > ? OR r.deposed AND r.uid > ?)`, f.Address, f.Deposed)
	}
	return s.records(ctx, "members", q.add(memberOrder+` LIMIT ?`, f.Limit))
}

// Neighbours are the records that some members have edges to and from, among those of the same parent.
type Neighbours struct {
	Addresses  map[string]string   // of the records that they refer to, by uid
	Dependents map[string][]string // the addresses that refer to each of them, in order, by its uid
}

// Neighbours returns those of some records that have this parent.
func (s *Store) Neighbours(ctx context.Context, parent string, members []*Record) (Neighbours, error) {
	var own, targets []string
	for _, m := range members {
		own, targets = append(own, m.UID), append(targets, m.Edges...)
	}
	n := Neighbours{Addresses: map[string]string{}, Dependents: map[string][]string{}}
	err := s.addresses(ctx, parent, `records r`, "r.uid", without(targets, nil), func(uid, address string) { n.Addresses[uid] = address })
	if err != nil {
		return n, err
	}
	err = s.addresses(ctx, parent, `edges e JOIN records r ON r.uid = e.source`, "e.target", own, func(uid, address string) {
		n.Dependents[uid] = append(n.Dependents[uid], address)
	})
	for _, addresses := range n.Dependents {
		slices.Sort(addresses)
	}
	return n, err
}

// addresses calls found for each of a parent's records whose column has one of some uids.
func (s *Store) addresses(ctx context.Context, parent, from, column string, uids []string, found func(uid, address string)) error {
	for some := range slices.Chunk(uids, longestList) {
		// The parent is no condition, or the database might go through all of its records.
		q := newQuery(`SELECT ` + column + `, r.parent, r.address FROM ` + from + ` WHERE TRUE`)
		q.oneOf(column, some)
		err := s.db.rows(ctx, "neighbours", q.text.String(), q.args, func(rows *sql.Rows) error {
			var uid, owner, address string
			err := rows.Scan(&uid, &owner, &address)
			if err == nil && owner == parent {
				found(uid, address)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
