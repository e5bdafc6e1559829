package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/server"
)

// configFlags say where the config is, and what overrides it.
type configFlags struct {
	file, listen, dataDir string
}

func (f *configFlags) addFile(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.file, "config", "c", "", "the config `FILE`")
	_ = cmd.MarkFlagRequired("config") // fails only for a flag that does not exist
	_ = cmd.MarkFlagFilename("config", "yaml", "yml", "json")
}

func (f *configFlags) addDataDir(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.dataDir, "data-dir", "", "the data `DIR`, in place of the config's")
}

func (f *configFlags) addListen(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.listen, "listen", "", "the `ADDR` to listen on, in place of the config's (default 127.0.0.1:8080)")
}

// load reads the config. With faults, it still returns what it could read. Lenient does without the
// environment variables that hold credentials.
func (f *configFlags) load(lenient bool) (*config.Config, error) {
	cfg, err := config.Load(f.file, config.Options{Getenv: os.LookupEnv, Lenient: lenient})
	if cfg == nil {
		return nil, err
	}
	return cfg, errors.Join(err, f.override(cfg))
}

// loading makes a command's RunE from work that needs a config with no faults.
func (f *configFlags) loading(lenient bool, run func(*cobra.Command, *config.Config, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		cfg, err := f.load(lenient)
		if err != nil {
			return err
		}
		return run(cmd, cfg, args)
	}
}

func (f *configFlags) override(cfg *config.Config) (err error) {
	if f.listen != "" {
		cfg.Listen = f.listen
	}
	if f.dataDir != "" {
		cfg.DataDir, err = filepath.Abs(f.dataDir)
	}
	return err
}

// compileFile is a cli.Compiler. It needs no credentials.
func compileFile(ctx context.Context, file string) (*config.Config, *catalog.Catalog, error) {
	flags := configFlags{file: file}
	cfg, err := flags.load(true)
	if err != nil {
		return nil, nil, err
	}
	types, err := server.Compile(ctx, cfg, server.NoSchemaCache)
	return cfg, types, err
}
