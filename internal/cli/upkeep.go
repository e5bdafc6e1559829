package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/config"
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
	s := newSession("renew TYPE/NAME TTL", "Give a resource or a stack a new time to live, or with `never` none", (*session).renew).inNamespace()
	s.Example = "  tofugate renew -n preview-42 database/orders 3d"
	return s.Command
}

func (s *session) renew(ctx context.Context, args []string) error {
	t, err := parseSubject(args[0])
	if err != nil {
		return err
	}
	life, ok := config.ParseDuration(args[1])
	ttl := client.TTL(life)
	if args[1] == "never" {
		ttl = client.Forever
	} else if !ok {
		return fmt.Errorf("%q must be a duration such as 90m, 72h or 3d; or never", args[1])
	}
	show := func(result any, at time.Time) error {
		return s.show(result, func() { s.out.line("%s %s.", plain(args[0]), expiry(at)) })
	}
	if t.isStack() {
		stack, err := s.client.RenewStack(ctx, s.namespace, t.name, ttl)
		if err != nil {
			return err
		}
		return show(stack, stack.ExpiresAt)
	}
	r, err := s.client.Renew(ctx, s.namespace, t.typ, t.name, ttl)
	if err != nil {
		return err
	}
	return show(r, r.ExpiresAt)
}

func expiry(at time.Time) string {
	if at.IsZero() {
		return "does not expire"
	}
	return "expires at " + moment(at)
}
