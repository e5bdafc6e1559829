package stack

import (
	"cmp"

	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// addresses finds the addresses that cannot stand beside each other: the same, or one inside the other.
type addresses struct{ members, groups map[document.Address]string }

// newAddresses calls each record by its address, after a prefix.
func newAddresses(live map[document.Address]*record.Record, prefix string) addresses {
	a := addresses{members: map[document.Address]string{}, groups: map[document.Address]string{}}
	for address := range live {
		a.add(address, prefix+address.String())
	}
	return a
}

// add returns what the address clashes with, or "".
func (a addresses) add(address document.Address, name string) (clash string) {
	if address.IsZero() {
		return ""
	}
	clash = a.groups[address]
	var above document.Address
	for _, step := range address.Steps() {
		a.groups[above] = name
		if step.IsIndex {
			above = above.Index(step.Index)
		} else {
			above = above.Child(step.Name)
		}
		clash = cmp.Or(clash, a.members[above])
	}
	a.members[address] = name
	return clash
}

// claim refuses an address that has a record, or that is inside or around one.
func (a addresses) claim(address document.Address, pointer string) error {
	if other := a.add(address, address.String()); other != "" {
		return problem.Of(problem.AlreadyExists, problem.Fault{Pointer: pointer, Detail: "there is a record at " + other + " already"})
	}
	return nil
}
