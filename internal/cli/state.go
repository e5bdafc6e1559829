package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/stack/document"
)

func stateCommand() *cobra.Command {
	return Group("state", "Read and edit a stack's records",
		newSession("list STACK [ADDRESS]", "List the addresses, or those in a group", (*session).listState).inNamespace().revealing().Command,
		newSession("show STACK ADDRESS", "Show a record", (*session).showState).inNamespace().revealing().Command,
		newSession("dependents STACK ADDRESS", "List the records that refer to one, or to a group", (*session).listDependents).inNamespace().Command,
		newSession("document STACK", "Print the last document applied, or one derived from the records", (*session).printDocument).inNamespace().revealing().Command,
		importStateCommand(),
		newSession("mv STACK ADDRESS NEW-ADDRESS", "Give a record or a group another address", (*session).moveState).inNamespace().Command,
		newSession("rm STACK ADDRESS...", "Drop records or groups, and leave their objects alone", (*session).removeState).inNamespace().Command,
	)
}

func (s *session) listState(ctx context.Context, args []string) (err error) {
	var group document.Address
	if len(args) > 1 {
		if group, err = document.ParseAddress(args[1]); err != nil {
			return err
		}
	}
	members, err := s.members(ctx, args[0], s.revealed())
	if err != nil {
		return err
	}
	members = slices.DeleteFunc(members, func(m *client.Member) bool { return !inGroup(m.Address, group) })
	if len(members) == 0 && !group.IsZero() {
		return fmt.Errorf("there is no record at or below %s", group)
	}
	return s.show(members, func() {
		for _, m := range members {
			s.out.line("%s", plain(m.Address))
		}
	})
}

func (s *session) showState(ctx context.Context, args []string) error {
	m, err := s.client.Member(ctx, s.namespace, args[0], args[1], s.revealed())
	if err != nil {
		return err
	}
	facts := []string{m.Mode + " " + m.Type, m.Status, fmt.Sprint("revision ", m.Revision)}
	if m.Region != "" {
		facts = append(facts, "region "+m.Region)
	}
	if m.Deposed {
		facts = append(facts, "replaced and awaiting deletion")
	}
	return s.show(m, func() {
		s.out.line("%s", s.out.paint(bold, plain(fmt.Sprintf("# %s (%s)", m.Address, strings.Join(facts, ", ")))))
		s.out.block(m.Address, redacted(m.State, "/state", m.Redacted))
	})
}

func (s *session) listDependents(ctx context.Context, args []string) error {
	e, err := s.explain(ctx, args[0], args[1])
	if err != nil {
		return err
	}
	return s.show(e.Dependents, func() {
		for _, address := range e.Dependents {
			s.out.line("%s", plain(address))
		}
	})
}

func (s *session) moveState(ctx context.Context, args []string) error {
	stack, err := s.client.MoveMember(ctx, s.namespace, args[0], args[1], args[2])
	if err != nil {
		return err
	}
	return s.show(stack, func() { s.out.line("Moved %s to %s", plain(args[1]), plain(args[2])) })
}

func (s *session) removeState(ctx context.Context, args []string) error {
	stack := args[0]
	addresses, err := s.recordsAt(ctx, stack, args[1:]) // first, so that a misspelt one stops them all
	if err != nil {
		return err
	}
	for _, address := range addresses {
		if _, err := s.client.ForgetMember(ctx, s.namespace, stack, address); err != nil {
			return err
		}
		if !s.json {
			s.out.line("Removed %s", plain(address))
		}
	}
	return s.show(addresses, func() {})
}

func importCommand() *cobra.Command {
	var i client.Import
	s := newSession("import STACK NEW-ADDRESS ID", "Adopt an object that exists", func(s *session, ctx context.Context, args []string) (err error) {
		if i.Address, i.ID = args[1], args[2]; i.Type == "" {
			if i.Type, err = s.declaredType(ctx, args[0], i.Address); err != nil {
				return err
			}
		}
		stack, err := s.client.ImportMember(ctx, s.namespace, args[0], i)
		if err != nil {
			return err
		}
		return s.show(stack, func() {
			s.out.warnings(stack.Warnings)
			s.out.line("Imported %s (%s) from id %q", plain(i.Address), plain(i.Type), i.ID)
		})
	}).inNamespace().declaring()
	s.Example = "  tofugate import -n acme web port 26720,20000,29999 --type random_integer"
	s.Flags().StringVar(&i.Type, "type", "", "the resource type; without it, -f must declare the address")
	s.Flags().StringVar(&i.Region, "region", "", "the object's region, if not the default")
	_ = s.Flags().MarkHidden("replace") // the flag was just made
	return s.Command
}

// declaredType asks a plan for the type that the document gives an address with no record.
func (s *session) declaredType(ctx context.Context, stack, text string) (string, error) {
	address, err := document.ParseAddress(text)
	if err != nil {
		return "", err
	}
	if s.source.file == "" {
		return "", errors.New("give the type with --type, or a document that declares the address with -f")
	}
	plan, err := s.makePlan(ctx, stack, false)
	if err != nil {
		return "", err
	}
	if changes := newSurvey(plan, nil).changes[address.String()]; len(changes) > 0 {
		return changes[0].Type, nil
	}
	return "", fmt.Errorf("%s declares no new resource at %s", s.source.name(), address)
}
