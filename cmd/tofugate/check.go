package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/cli"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/server"
	"github.com/tofugate/tofugate/internal/webhook"
	"github.com/tofugate/tofugate/store"
)

func checkCommand() *cobra.Command {
	var flags configFlags
	var withRecords bool
	cmd := &cobra.Command{
		Use:   "check --config FILE",
		Short: "Check a config against its providers' schemas",
		Long: "Check a config against its providers' schemas, and its error rules against their examples.\n" +
			"It needs no credentials, unless --store is given.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := flags.load(!withRecords)
			if cfg == nil {
				return err
			}
			types, compileErr := server.Compile(cmd.Context(), cfg, server.NoSchemaCache)
			if err := server.JoinFaults(err, compileErr, cfg.CheckListen()); err != nil {
				return err
			}
			for _, p := range types.Providers() {
				warnOfBinary(cmd, p.Name, p.Binary)
			}
			if warning := types.Isolation().Warning; warning != "" {
				fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
			}
			for _, warning := range server.ModuleWarnings(types) {
				fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
			}
			if err := webhook.CheckSecrets(cfg); err != nil { // which may be there only where the gateway runs
				fmt.Fprintln(cmd.ErrOrStderr(), "warning: a gateway would not start here:", err)
			}
			out := cmd.OutOrStdout()
			if len(cfg.Unset) > 0 {
				fmt.Fprintf(out, "not set, so not checked: %s\n", strings.Join(cfg.Unset, ", "))
			}
			if withRecords {
				if err := checkRecords(cmd.Context(), cfg, types, out); err != nil {
					return err
				}
			}
			fmt.Fprintf(out, "%s is valid: %s, %s\n", flags.file,
				cli.Counted(len(types.Resources()), "resource type"), cli.Counted(len(types.DataSources()), "data source"))
			return nil
		},
	}
	flags.addFile(cmd)
	flags.addDataDir(cmd)
	cmd.Flags().BoolVar(&withRecords, "store", false, "also list the records that this config would strand")
	return cmd
}

func checkRecords(ctx context.Context, cfg *config.Config, types *catalog.Catalog, out io.Writer) error {
	return server.WithStore(ctx, cfg, func(db *store.Store) error {
		stranded, err := gateway.Stranded(ctx, types, journal.NewReader(db))
		for _, line := range stranded {
			fmt.Fprintln(out, line)
		}
		if len(stranded) > 0 {
			err = errors.Join(err, fmt.Errorf("records that this config would strand: %d", len(stranded)))
		}
		return err
	})
}
