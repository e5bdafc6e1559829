package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
)

func fleetCommand(compile Compiler) *cobra.Command {
	var allowDataLoss bool
	sync := newSession("sync FLEET", "Run a pass now", func(s *session, ctx context.Context, args []string) error {
		return s.showFleet(s.client.SyncFleet(ctx, args[0], when(allowDataLoss, client.AllowDataLoss())))
	})
	sync.Flags().BoolVar(&allowDataLoss, "allow-data-loss", false, "make the replacements that lose data")
	return Group("fleet", "Resolve a fleet's repository, and follow its sync",
		checkoutCommand("resolve NAMESPACE", "Print a namespace's desired state at one commit", (*checkout).resolve),
		checkoutCommand("explain NAMESPACE", "Print the layer behind each field of it", (*checkout).explain),
		checkoutCommand("affected REV1 REV2", "List the namespaces whose desired state differs between two commits", (*checkout).affected),
		validateCommand(compile),
		newSession("status FLEET", "Show how the last pass went", func(s *session, ctx context.Context, args []string) error {
			return s.showFleet(s.client.Fleet(ctx, args[0]))
		}).Command,
		sync.Command,
	)
}

// showFleet ends with 1 if the repository is broken or a namespace has failed.
func (s *session) showFleet(f *client.Fleet, err error) error {
	if err != nil {
		return err
	}
	err = s.show(f, func() {
		revision := *cmp.Or(f.RevisionApplied, new("no commit yet"))
		s.out.line("%s", s.out.paint(bold, fmt.Sprintf("%s (%s) at %s", plain(f.Name), f.Mode, revision)))
		if f.Error != nil {
			s.out.notice(red, "Error:", *f.Error)
		}
		for _, ns := range f.Namespaces {
			s.out.line("  %-9s  %s", ns.Outcome, plain(ns.Name))
			for _, change := range ns.Changes {
				s.out.line("             %s %s: %s", change.Action, plain(change.Address), plain(change.Why))
			}
			for line := range strings.Lines(ns.Error) {
				s.out.line("             %s", plain(strings.TrimSpace(line)))
			}
		}
	})
	if err == nil && (f.Error != nil || slices.ContainsFunc(f.Namespaces, func(ns client.FleetNamespace) bool { return ns.Outcome == "failed" })) {
		return exitCode(1)
	}
	return err
}
