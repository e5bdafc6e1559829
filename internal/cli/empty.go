package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
)

func emptyCommand() *cobra.Command {
	var c consent
	var dryRun, forget bool
	s := newSession("empty NAMESPACE", "Destroy every resource and stack of a namespace", func(s *session, ctx context.Context, args []string) error {
		s.namespace = args[0]
		plan, err := s.client.EmptyNamespace(ctx, s.namespace, "", client.DryRun(), when(forget, client.Forget()))
		if err != nil {
			return err
		}
		switch {
		case dryRun && len(plan.Changes) == 0:
			return s.show(plan, func() { s.out.line("The namespace holds no object.") })
		case forget:
			return s.forgetAll(ctx, plan, dryRun, c)
		case dryRun:
			return s.show(plan, func() { s.out.plan(plan) })
		case len(plan.Changes) > 0:
			if err := s.approve(ctx, plan, c); err != nil {
				return err
			}
		}
		_, err = s.watch(ctx, func(ctx context.Context, options ...client.Option) (*client.Stack, error) {
			options = append(options, when(addressesWhere(plan, losesData) != nil, client.AllowDataLoss()))
			_, err := s.client.EmptyNamespace(ctx, s.namespace, s.namespace, options...)
			return nil, err
		})
		if err != nil {
			return err
		}
		return s.show(plan, func() { s.out.line("\n%s", s.out.paint(green, "The namespace is empty.")) })
	})
	s.Flags().BoolVar(&dryRun, "dry-run", false, "only show what it would destroy")
	s.Flags().BoolVar(&forget, "forget", false, "only drop the records, and leave their objects alone")
	c.addFlags(s)
	return s.Command
}

// forgetAll drops the records that a plan lists. It destroys nothing, so it does not use a plan's words.
func (s *session) forgetAll(ctx context.Context, plan *client.Plan, dryRun bool, c consent) error {
	records := Counted(len(plan.Changes), "record")
	if !s.json {
		for _, change := range plan.Changes {
			s.out.line("%s will be forgotten, and its object left alone", plain(change.Address))
		}
	}
	if dryRun {
		return s.show(plan, func() {})
	}
	if err := s.approveForgetting(ctx, records, c); err != nil {
		return err
	}
	if _, err := s.client.EmptyNamespace(ctx, s.namespace, s.namespace, client.Forget()); err != nil {
		return err
	}
	return s.show(plan, func() { s.out.line("\n%s", s.out.paint(green, "Dropped "+records+".")) })
}
