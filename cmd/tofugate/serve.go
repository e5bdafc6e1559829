package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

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
		Long:  "Serve the providers that a config file names.\nThe file is read again when it changes, and at SIGHUP.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			hangups := make(chan os.Signal, 1)
			signal.Notify(hangups, syscall.SIGHUP)
			reloading := server.Reloading{Load: func() (*config.Config, error) { return flags.load(false) }, Signals: hangups, Since: time.Now()}
			cfg, err := reloading.Load()
			if err != nil {
				return err
			}
			return serve(cmd.Context(), cfg, reloading, func(string, *catalog.Catalog) {})
		},
	}
	flags.addFile(cmd)
	flags.addListen(cmd)
	flags.addDataDir(cmd)
	return cmd
}

// serve runs a gateway until the context ends. It calls listening once requests can be sent.
func serve(ctx context.Context, cfg *config.Config, reloading server.Reloading, listening func(url string, types *catalog.Catalog)) error {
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
		return parts.Serve(ctx, cfg, server.Options{Version: version(), Metrics: metrics, Log: log, Reloading: reloading, Listening: func(url, replica string) {
			log.Info("listening", "url", url, "types", len(parts.Catalog.Resources()), "replica", replica, "version", version())
			listening(url, parts.Catalog)
		}})
	})
}

// raiseHeapFloor lets garbage grow by 16 MiB more between collections, until release is called. The
// gateway keeps only a few megabytes, and would otherwise collect every few dozen writes. The
// ballast itself is never touched, so it takes no memory.
func raiseHeapFloor() (release func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" { // the operator has chosen
		return func() {}
	}
	ballast := make([]byte, 16<<20)
	return func() { runtime.KeepAlive(ballast) }
}
