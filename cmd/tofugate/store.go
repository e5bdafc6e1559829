package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/internal/cli"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/server"
	"github.com/tofugate/tofugate/store"
)

func storeCommand() *cobra.Command {
	return cli.Group("store", "Look after the store",
		rekeyCommand(),
		storeTask(&cobra.Command{
			Use:   "backup --config FILE TARGET",
			Short: "Copy a SQLite store to a new file",
			Long:  "Copy a SQLite store to a new file. The gateway may keep running. The copy is useless without the state key.",
			Args:  cobra.ExactArgs(1),
		}, func(ctx context.Context, db *store.Store, args []string) (string, error) {
			return "wrote " + args[0] + "; keep the state key too, apart from it", db.Backup(ctx, args[0])
		}),
	)
}

func rekeyCommand() *cobra.Command {
	var rotate bool
	cmd := storeTask(&cobra.Command{
		Use:   "rekey --config FILE",
		Short: "Wrap the data key under the config's current key, or replace it",
		Long: "Wrap the data key under store.key_file or store.vault_transit, after opening it with that key,\n" +
			"store.old_key_files or store.old_vault_transit. Gateways may keep running.\n\n" +
			"With --rotate-data-key, also make a new data key and seal everything again. Every gateway must be\n" +
			"stopped for that. If it is interrupted, nothing has changed.",
		Args: cobra.NoArgs,
	}, func(ctx context.Context, db *store.Store, _ []string) (string, error) {
		if rotate {
			return "the store is sealed under a new data key, and opens with the current key alone", db.RotateDataKey(ctx)
		}
		return "the store now opens with the current key alone", db.Rekey(ctx)
	})
	cmd.Flags().BoolVar(&rotate, "rotate-data-key", false, "seal everything under a new data key; no gateway may be running")
	return cmd
}

// storeTask makes a command that does one thing to the store, and says so if it worked.
func storeTask(cmd *cobra.Command, task func(context.Context, *store.Store, []string) (string, error)) *cobra.Command {
	var flags configFlags
	flags.addFile(cmd)
	flags.addDataDir(cmd)
	cmd.RunE = flags.loading(false, func(cmd *cobra.Command, cfg *config.Config, args []string) error {
		return server.WithStore(cmd.Context(), cfg, func(db *store.Store) error {
			done, err := task(cmd.Context(), db, args)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), done)
			}
			return err
		})
	})
	return cmd
}
