package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// largePages keeps the requests few.
var largePages = client.Where("limit", "1000")

// members returns all the records of a stack.
func (s *session) members(ctx context.Context, stack string, options ...client.Option) ([]*client.Member, error) {
	members := []*client.Member{}
	for m, err := range s.client.Members(ctx, s.namespace, stack, append(options, largePages)...) {
		if err != nil {
			return nil, err
		}
		members = append(members, m)
	}
	return members, nil
}

func addressesOf(members []*client.Member) (addresses []string) {
	for _, m := range members {
		addresses = append(addresses, m.Address)
	}
	return addresses
}

func inGroup(text string, group document.Address) bool {
	address, err := document.ParseAddress(text)
	return group.IsZero() || err == nil && address.Within(group)
}

// namedBy returns the address alone if it is known, and else the known ones in the group of that name.
func namedBy(address document.Address, known []string) []string {
	if slices.Contains(known, address.String()) {
		return []string{address.String()}
	}
	return slices.DeleteFunc(slices.Clone(known), func(text string) bool { return !inGroup(text, address) })
}

// recordsAt returns an address for each record that some addresses or groups name. In a group, that
// of a record comes again for each object that it has replaced and that awaits deletion.
func (s *session) recordsAt(ctx context.Context, stack string, texts []string) (addresses []string, err error) {
	members, err := s.members(ctx, stack)
	if err != nil {
		return nil, err
	}
	known, left := addressesOf(members), map[string]int{}
	for _, address := range known {
		left[address]++
	}
	for _, text := range texts {
		address, err := document.ParseAddress(text)
		if err != nil {
			return nil, err
		}
		named := namedBy(address, known)
		if len(named) == 0 {
			return nil, s.noRecord(ctx, stack, address)
		}
		for _, one := range named {
			if left[one]--; left[one] >= 0 { // the arguments may overlap
				addresses = append(addresses, one)
			}
		}
	}
	return addresses, nil
}

// noRecord has the gateway refuse an address, since it suggests the nearest right one.
func (s *session) noRecord(ctx context.Context, stack string, address document.Address) error {
	if _, err := s.client.Member(ctx, s.namespace, stack, address.String()); err != nil {
		return err
	}
	return fmt.Errorf("the record at %s was made just now; run the command again", address)
}
