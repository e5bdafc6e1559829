package main

import (
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/server"
	"github.com/tofugate/tofugate/internal/stack/module"
	"github.com/tofugate/tofugate/tofu"
)

func installCommand() *cobra.Command {
	var flags configFlags
	var dir string
	cmd := &cobra.Command{
		Use:   "install --config FILE",
		Short: "Install a config's providers and modules, so that it can start offline",
		Long: "Install a config's providers and modules into its data directory, or with --dir into a mirror that\n" +
			"install.dirs or TOFUGATE_PLUGIN_DIRS can name. It needs no credentials, and it downloads\n" +
			"in spite of install.offline, though not of TOFUGATE_OFFLINE.",
		Args: cobra.NoArgs,
		RunE: flags.loading(true, func(cmd *cobra.Command, cfg *config.Config, _ []string) error {
			installer, err := server.NewInstaller(cfg)
			if err != nil {
				return err
			}
			installer.Offline, _ = strconv.ParseBool(os.Getenv("TOFUGATE_OFFLINE")) // load has refused a bad value
			if dir != "" {
				// A cache that was kept would put each provider into an image twice.
				cache, err := os.MkdirTemp("", "tofugate-install-")
				if err != nil {
					return err
				}
				defer os.RemoveAll(cache)
				installer.CacheDir = cache
			}
			var faults config.Faults
			for _, p := range cfg.Providers {
				binary, err := installer.Install(cmd.Context(), tofu.Requirement{Source: p.Source, Version: p.Version, Path: p.Path}, dir)
				if err != nil {
					faults = append(faults, config.Fault{File: cfg.File, Pos: p.Pos, Detail: fmt.Sprintf("provider %s: %v", p.Name, err)})
					continue
				}
				warnOfBinary(cmd, p.Name, binary)
				fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", p.Name, binary.Path)
			}
			return server.JoinFaults(append(faults, installModules(cmd, cfg, installer, dir)...))
		}),
	}
	flags.addFile(cmd)
	flags.addDataDir(cmd)
	cmd.Flags().StringVar(&dir, "dir", "", "the mirror `DIR` to install into, in place of the data directory")
	cmd.MarkFlagsMutuallyExclusive("dir", "data-dir")
	return cmd
}

// installModules fetches each module that a blueprint names or calls.
func installModules(cmd *cobra.Command, cfg *config.Config, installer *tofu.Installer, dir string) (faults config.Faults) {
	for _, b := range cfg.Blueprints {
		if b.Module == "" {
			continue
		}
		_, err := module.Load(b.Module, b.Version, func(source, version string) (tofu.Module, error) {
			m, err := installer.InstallModule(cmd.Context(), source, version, dir)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", b.Name, m.Dirs[""])
			}
			return m, err
		})
		if err != nil {
			faults = append(faults, cfg.FaultsOf(b, err)...)
		}
	}
	return faults
}

func warnOfBinary(cmd *cobra.Command, provider string, binary tofu.Binary) {
	if binary.Warning != "" {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: provider %s: %s\n", provider, binary.Warning)
	}
}
