package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/server"
)

func serveCommand() *cobra.Command {
	var flags configFlags
	cmd := &cobra.Command{
		Use:   "serve --config FILE",
		Short: "Serve the providers that a config file names",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := flags.load(false)
			if err != nil {
				return err
			}
			return serve(cmd.Context(), cfg, func(string, *catalog.Catalog) {})
		},
	}
	flags.addFile(cmd)
	flags.addListen(cmd)
	flags.addDataDir(cmd)
	return cmd
}

// serve runs a gateway until the context ends. It calls listening once requests can be sent.
func serve(ctx context.Context, cfg *config.Config, listening func(url string, types *catalog.Catalog)) error {
	if err := cfg.CheckListen(); err != nil {
		return err
	}
	defer raiseHeapFloor()()
	log, err := newLogger()
	if err != nil {
		return err
	}
	metrics, flush, err := startTelemetry(ctx, log)
	if err != nil {
		return err
	}
	defer flush()
	return server.WithParts(ctx, cfg, log, func(parts server.Parts) error {
		return parts.Serve(ctx, cfg, metrics, log, func(url, replica string) {
			log.Info("listening", "url", url, "types", len(parts.Catalog.Resources()), "replica", replica, "version", version())
			listening(url, parts.Catalog)
		})
	})
}
