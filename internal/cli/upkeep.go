package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
)

func driftCommand() *cobra.Command {
	var detailed bool
	s := newSession("drift", "List the resources and stacks in which the last check found drift", func(s *session, ctx context.Context, _ []string) error {
		resources, err := collect(s.client.List(ctx, s.namespace, "", client.Where("drifted", "true")))
		if err != nil {
			return err
		}
		stacks, err := collect(s.client.DriftedStacks(ctx, s.namespace))
		if err != nil {
			return err
		}
		rows := [][]string{{"DRIFTED", "STATUS", "SINCE"}}
		for _, r := range resources {
			rows = append(rows, []string{r.Type + "/" + r.Name, r.Status, moment(r.DriftedAt)})
		}
		for _, stack := range stacks {
			rows = append(rows, []string{"stack/" + stack.Name, stack.Status, moment(stack.DriftedAt)})
		}
		err = s.show(map[string]any{"resources": resources, "stacks": stacks}, func() { s.out.tableOr(rows, "No drift has been seen.") })
		if err == nil && detailed && len(rows) > 1 {
			return exitDiffers
		}
		return err
	}).inNamespace()
	s.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit with 2 if there are any")
	return s.Command
}

func renewCommand() *cobra.Command {
	s := newSession("renew TYPE/NAME TTL", "Give a resource a new time to live, or with `never` take its date away", func(s *session, ctx context.Context, args []string) error {
		t, err := parseSubject(args[0])
		if err != nil {
			return err
		}
		if t.isStack() {
			return errors.New("a stack is renewed by applying its document with a ttl")
		}
		patch := map[string]any{"ttl": args[1]}
		if args[1] == "never" {
			patch["ttl"] = nil
		}
		r, err := s.client.Patch(ctx, s.namespace, t.typ, t.name, patch)
		if err != nil {
			return err
		}
		return s.show(r, func() {
			if r.ExpiresAt.IsZero() {
				s.out.line("%s does not expire.", plain(args[0]))
			} else {
				s.out.line("%s expires at %s.", plain(args[0]), moment(r.ExpiresAt))
			}
		})
	}).inNamespace()
	s.Example = "  tofugate renew -n preview-42 database/orders 3d"
	return s.Command
}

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
		case dryRun:
			return s.show(plan, func() { s.out.plan(plan) })
		case len(plan.Changes) > 0:
			if err := s.approve(ctx, plan, c); err != nil {
				return err
			}
		}
		_, err = s.watch(ctx, func(ctx context.Context, options ...client.Option) (*client.Stack, error) {
			options = append(options, when(forget, client.Forget()), when(addressesWhere(plan, losesData) != nil, client.AllowDataLoss()))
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
