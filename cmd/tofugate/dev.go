package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/server"
	"github.com/tofugate/tofugate/internal/stack/module"
	"github.com/tofugate/tofugate/tofu"
)

func devCommand() *cobra.Command {
	var flags configFlags
	cmd := &cobra.Command{
		Use:   "dev SOURCE...",
		Short: "Serve some modules, or every type of some providers, with no config file",
		Long: "Serve some Terraform modules, or every type of some providers, on loopback and with no config file.\n" +
			"A module is a directory or an address. It is read again when its files change, and its providers get\n" +
			"this environment. A provider is a registry address or the path of a binary. A registry address\n" +
			"may end in @VERSION.",
		Example: "  tofugate dev ./modules/database\n  tofugate dev hashicorp/random hashicorp/tls@4.3.0",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, sources []string) error {
			load := func() (*config.Config, error) { return devConfig(cmd.Context(), flags, sources) }
			reloading := server.Reloading{Load: load, Since: time.Now()}
			cfg, err := load()
			if err != nil {
				return err
			}
			return serve(cmd.Context(), cfg, reloading, func(url string, types *catalog.Catalog) {
				fmt.Fprintf(cmd.OutOrStdout(), "\nTry:\n  %s\n\n", suggestion(url, cfg, types))
			})
		},
	}
	flags.addListen(cmd)
	flags.addDataDir(cmd)
	return cmd
}

// devConfig serves some sources, and adds the providers that the modules among them need.
func devConfig(ctx context.Context, flags configFlags, sources []string) (*config.Config, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	cfg, err := config.Dev(sources, dir, config.Options{Getenv: os.LookupEnv})
	if err == nil {
		err = flags.override(cfg)
	}
	if err != nil {
		return cfg, err
	}
	installer, err := server.NewInstaller(cfg)
	if err != nil {
		return cfg, err
	}
	required := map[string][]string{}
	for _, b := range cfg.Blueprints {
		source, err := module.Load(b.Module, b.Version, func(source, version string) (tofu.Module, error) {
			return installer.FindModule(ctx, source, version)
		})
		if err != nil {
			return cfg, cfg.FaultsOf(b, err)
		}
		source.AddRequirements(required)
	}
	cfg.Require(required, os.Environ())
	return cfg, nil
}

// suggestion is a request that works as it stands, and harms nothing.
func suggestion(url string, cfg *config.Config, types *catalog.Catalog) string {
	if len(cfg.Blueprints) > 0 {
		t := types.Resource(cfg.Blueprints[0].Name)
		if slices.ContainsFunc(t.Blueprint.Inputs, func(input catalog.Port) bool { return input.Required }) {
			return fmt.Sprintf("curl -s %s/v1/types/%s", url, t.As)
		}
		return fmt.Sprintf(`curl -s '%s/v1/namespaces/dev/resources/%s?dry_run=true' -d '{"spec": {}}'`, url, t.As)
	}
	for _, name := range []string{"random_pet", "time_static", "null_resource"} {
		if types.Resource(name) != nil {
			return fmt.Sprintf(`curl -s %s/v1/namespaces/dev/resources/%s -d '{"spec": {}}'`, url, name)
		}
	}
	return fmt.Sprintf("curl -s %s/v1/types", url)
}
