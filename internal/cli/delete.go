package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
)

func deleteCommand() *cobra.Command {
	var c consent
	var dryRun, forget bool
	s := newSession("delete TYPE/NAME", "Destroy a resource", func(s *session, ctx context.Context, args []string) error {
		t, err := parseResource(args[0], "destroy")
		if err != nil {
			return err
		}
		now, err := s.client.Get(ctx, s.namespace, t.typ, t.name)
		if err != nil {
			return err
		}
		remove := func(ctx context.Context, options ...client.Option) (*client.Resource, error) {
			return s.client.Delete(ctx, s.namespace, t.typ, t.name, append(options, client.IfMatch(now.ETag), when(forget, client.Forget()))...)
		}
		preview, err := remove(ctx, client.DryRun())
		if err != nil {
			return err
		}
		plan := planOfChange(preview.Change, preview.Warnings)
		announce := func() { s.out.line("%s will be forgotten, and its object left alone", plain(args[0])) }
		done := "Deleted."
		switch {
		case dryRun && forget:
			return s.show(plan, announce)
		case dryRun:
			return s.show(plan, func() { s.out.plan(plan) })
		case forget:
			if !s.json {
				announce()
			}
			done = "Forgotten."
			err = s.approveForgetting(ctx, "the record of "+args[0], c)
		default:
			err = s.approve(ctx, plan, c)
		}
		if err != nil {
			return err
		}
		_, err = s.watch(ctx, func(ctx context.Context, options ...client.Option) (*client.Stack, error) {
			_, err := remove(ctx, options...)
			return nil, err
		})
		if err != nil {
			return err
		}
		return s.show(plan, func() { s.out.line("\n%s %s no longer has a record.", s.out.paint(green, done), plain(args[0])) })
	}).inNamespace()
	s.Long = "Destroy a resource's object, and drop its record. It shows what will be lost, and asks first."
	s.Example = "  tofugate delete -n acme random_integer/port\n  tofugate delete -n acme database/orders --forget"
	s.Flags().BoolVar(&dryRun, "dry-run", false, "only show what it would destroy")
	s.Flags().BoolVar(&forget, "forget", false, "only drop the record, and leave its object alone")
	c.addFlags(s)
	s.completions = map[string]cobra.CompletionFunc{"TYPE/NAME": s.completeResource}
	return s.Command
}
