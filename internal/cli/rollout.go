package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
)

const (
	rolloutPoll = 250 * time.Millisecond
	// rolloutPatience is how long a gateway may be away, as for a restart, before its rollout is lost sight of.
	rolloutPatience = 2 * time.Minute
)

func rolloutCommand() *cobra.Command {
	var asked client.RolloutRequest
	var dryRun, detach, list bool
	var follow, cancel string
	s := newSession("rollout [TYPE]", "Bring the outdated instances of a blueprint up to date", func(s *session, ctx context.Context, args []string) (err error) {
		var r *client.Rollout
		switch {
		case list && len(args) == 0:
			return s.listRollouts(ctx)
		case list || (len(args) == 1) == (follow != "" || cancel != ""):
			return errors.New("name a blueprint to start a rollout, give --follow or --cancel the id of one, or give --list alone")
		case follow != "":
			r, err = s.client.Rollout(ctx, follow)
		case cancel != "":
			r, err = s.client.CancelRollout(ctx, cancel)
		default:
			asked.Type = args[0]
			r, err = s.client.StartRollout(ctx, asked, when(dryRun, client.DryRun()))
		}
		switch {
		case err != nil:
			return err
		case dryRun:
			return s.showRollout(r, func() { s.out.rolloutPreview(r) }, r.Counts.Failed == 0)
		case detach:
			return s.show(r, func() { s.out.line("%s", plain(r.ID)) })
		}
		if r, err = s.followRollout(ctx, r); err != nil {
			return err
		}
		err = s.showRollout(r, func() { s.out.rolloutOutcome(r) }, r.Status == "succeeded" || cancel != "" && r.Status == "canceled")
		if err == nil && r.Counts.AwaitingApproval > 0 {
			return exitAwaiting
		}
		return err
	})
	s.Example = "  tofugate rollout database --dry-run\n  tofugate rollout database --namespaces 'dev-*' --parallel 8"
	s.completions = map[string]cobra.CompletionFunc{"TYPE": s.completeType(isBlueprint)}
	flags := s.Flags()
	flags.StringSliceVar(&asked.Namespaces, "namespaces", nil, "only in these, which may be globs (default all that you may write, whatever $TOFUGATE_NAMESPACE is)")
	flags.StringToStringVar(&asked.Labels, "label", nil, "only the instances with this `KEY=VALUE`")
	flags.IntVar(&asked.Parallel, "parallel", 1, "instances at once")
	flags.IntVar(&asked.MaxFailures, "max-failures", 0, "go on after this many have failed")
	flags.BoolVar(&asked.AllowReplace, "allow-replace", false, "replace and destroy parts, where otherwise the instance is skipped")
	flags.BoolVar(&asked.AllowDataLoss, "allow-data-loss", false, "extend --allow-replace to parts that hold data")
	flags.BoolVar(&dryRun, "dry-run", false, "only show each instance's change")
	flags.BoolVar(&detach, "detach", false, "print the rollout's id, and do not wait for it")
	flags.StringVar(&follow, "follow", "", "show the progress of the rollout with this `ID`")
	flags.StringVar(&cancel, "cancel", "", "stop the rollout with this `ID`")
	flags.BoolVar(&list, "list", false, "list rollouts, the newest first")
	s.MarkFlagsMutuallyExclusive("dry-run", "follow", "cancel", "list")
	return s.Command
}

func (s *session) listRollouts(ctx context.Context) error {
	all, err := collect(s.client.Rollouts(ctx))
	if err != nil {
		return err
	}
	rows := [][]string{{"ROLLOUT", "TYPE", "STATUS", "DONE", "BY", "AT"}}
	for _, r := range all {
		rows = append(rows, []string{r.ID, r.Type, r.Status, fmt.Sprint(r.Counts.Succeeded, "/", r.Counts.Total), r.Caller, moment(r.CreatedAt)})
	}
	return s.show(all, func() { s.out.tableOr(rows, "There has been no rollout.") })
}

func (s *session) showRollout(r *client.Rollout, text func(), fine bool) error {
	if err := s.show(r, text); err != nil || fine {
		return err
	}
	return exitCode(1)
}

// followRollout prints each instance as it ends, and returns the rollout once that has. An interrupt leaves it running.
func (s *session) followRollout(ctx context.Context, r *client.Rollout) (*client.Rollout, error) {
	s.err.line("Rollout %s of %s: %s.", plain(r.ID), plain(r.Type), Counted(r.Counts.Total, "instance"))
	told := map[int]bool{}
	for heard := time.Now(); ; {
		for i, item := range r.Items {
			if item.Status != "pending" && item.Status != "running" && !told[i] {
				told[i] = true
				s.err.line("[%d/%d] %s", len(told), r.Counts.Total, s.err.rolloutItem(item))
			}
		}
		if r.Status != "running" {
			return r, nil
		}
		select {
		case <-ctx.Done():
		case <-time.After(rolloutPoll):
		}
		now, err := s.client.Rollout(ctx, r.ID)
		p, refused := errors.AsType[*client.Problem](err)
		switch {
		case err == nil:
			r, heard = now, time.Now()
		case ctx.Err() != nil:
			return nil, fmt.Errorf("interrupted; the rollout goes on. To stop it: tofugate rollout --cancel %s", r.ID)
		case refused && !p.Retryable || time.Since(heard) > rolloutPatience:
			return nil, fmt.Errorf("lost sight of the rollout %s, which may still be running: %w", r.ID, err)
		}
	}
}

func (p *printer) rolloutItem(item client.RolloutItem) string {
	color := cmp.Or(map[string]style{"succeeded": green, "failed": red}[item.Status], yellow)
	text := plain(item.Namespace+"/"+item.Name) + ": " + p.paint(color, plain(item.Status))
	switch {
	case item.Error != nil:
		return text + ": " + paragraph(item.Error.Detail)
	case item.Status == "awaiting_approval":
		return text + ", as " + plain(item.Operation)
	}
	return text
}

func (p *printer) rolloutPreview(r *client.Rollout) {
	rows := [][]string{{"INSTANCE", "ACTION", "PARTS"}}
	for _, item := range r.Items {
		row := []string{item.Namespace + "/" + item.Name}
		switch {
		case item.Status == "failed":
			row = append(row, "would fail", item.Error.Detail)
		case item.Error != nil:
			row = append(row, "skipped", item.Error.Detail)
		case item.Status == "awaiting_approval":
			row = append(row, item.Change.Action+", once approved", item.Change.Why)
		case item.Status == "skipped":
			row = append(row, item.Change.Action+", so skipped", item.Change.Why)
		default:
			row = append(row, item.Change.Action, item.Change.Why)
		}
		rows = append(rows, row)
	}
	if p.tableOr(rows, "No instance is outdated."); len(r.Items) > 0 {
		p.line("\n%s %d to bring up to date, %d to skip, %d that would fail.", p.paint(bold, "Plan:"),
			r.Counts.Pending+r.Counts.AwaitingApproval, r.Counts.Skipped, r.Counts.Failed)
	}
}

func (p *printer) rolloutOutcome(r *client.Rollout) {
	c := r.Counts
	parts := []string{fmt.Sprintf("%d of %d brought up to date", c.Succeeded, c.Total)}
	for i, words := range []string{"failed", "skipped", "awaiting approval", "not started"} {
		if n := []int{c.Failed, c.Skipped, c.AwaitingApproval, c.Pending}[i]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", words))
		}
	}
	p.line("%s %s.", p.paint(bold, "Rollout "+plain(r.Status)+":"), strings.Join(parts, ", "))
	if r.Error != nil && c.Failed == 0 {
		p.notice(red, "Error:", r.Error.Detail)
	}
}
