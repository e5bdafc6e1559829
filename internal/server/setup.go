package server

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/webhook"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
	"github.com/tofugate/tofugate/vault"
)

// NewInstaller finds and fetches providers as the config says.
func NewInstaller(cfg *config.Config) (*tofu.Installer, error) {
	installer := &tofu.Installer{
		Dirs: cfg.Install.Dirs, CacheDir: filepath.Join(cfg.DataDir, "install"), Offline: cfg.Install.Offline,
		LockFile: cfg.Install.LockFile, TofuMirror: cfg.Install.TofuMirror,
	}
	if cfg.Install.TofuKeyFile == "" {
		return installer, nil
	}
	key, err := os.ReadFile(cfg.Install.TofuKeyFile)
	if err == nil && len(key) == 0 { // the installer would trust OpenTofu's key instead
		err = errors.New(cfg.Install.TofuKeyFile + " is empty")
	}
	if err != nil {
		return nil, config.Faults{{File: cfg.File, Detail: "install.tofu_key_file: " + err.Error()}}
	}
	installer.TofuKey = string(key)
	return installer, nil
}

// NoSchemaCache is for commands that only look: they ask each provider, and keep no schemas.
const NoSchemaCache = ""

// Compile finds the providers and checks the config against them. `check` and `serve` share it, so
// that a config that passes the one starts under the other.
func Compile(ctx context.Context, cfg *config.Config, schemaCache string) (*catalog.Catalog, error) {
	return compile(ctx, cfg, schemaCache, nil)
}

func schemaCache(cfg *config.Config) string { return filepath.Join(cfg.DataDir, "schemas") }

// compile takes over what it can of an earlier catalog, which may be nil.
func compile(ctx context.Context, cfg *config.Config, schemaCache string, earlier *catalog.Catalog) (*catalog.Catalog, error) {
	installer, err := NewInstaller(cfg)
	if err != nil {
		return nil, err
	}
	types, err := catalog.Loader{Installer: installer, CacheDir: schemaCache, Earlier: earlier}.Load(ctx, cfg)
	if err == nil {
		types, err = stack.LoadBlueprints(cfg, types, func(source, version string) (tofu.Module, error) {
			return installer.FindModule(ctx, source, version)
		})
	}
	var faults config.Faults
	if err == nil {
		faults = types.CheckScopes(cfg)
	}
	faults = append(faults, webhook.CheckEvents(cfg)...)
	for _, provider := range cfg.Providers {
		faults = append(faults, provider.CheckExamples()...)
	}
	if len(faults) > 0 {
		return nil, JoinFaults(err, faults)
	}
	return types, err
}

// warnOfProviders logs what was amiss in loading them, though it did not stop the start.
func warnOfProviders(types *catalog.Catalog, log *slog.Logger) {
	if warning := types.Isolation().Warning; warning != "" {
		log.Warn(warning)
	}
	for _, warning := range ModuleWarnings(types) {
		log.Warn("a part of a module is ignored", "detail", warning)
	}
	for _, p := range types.Providers() {
		if p.Binary.Warning != "" {
			log.Warn("a provider may not be from the registry that its source names", "provider", p.Name, "error", p.Binary.Warning)
		}
		if err := p.Schema.CacheError(); err != nil {
			log.Warn("cannot cache a provider's schema, so each start will ask for it again", "provider", p.Name, "error", err)
		}
	}
}

// ModuleWarnings lists what is ignored in the modules of a config.
func ModuleWarnings(types *catalog.Catalog) (warnings []string) {
	for _, t := range types.Blueprints() {
		for _, warning := range t.Blueprint.Warnings {
			warnings = append(warnings, warning.String())
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(warnings)))
}

// JoinFaults makes one sorted list of the faults in several errors.
func JoinFaults(errs ...error) error {
	var all config.Faults
	var others []error
	for _, err := range errs {
		if faults, ok := errors.AsType[config.Faults](err); ok {
			all = append(all, faults...)
		} else if err != nil {
			others = append(others, err)
		}
	}
	if len(all) > 0 {
		others = append(others, all)
	}
	return errors.Join(others...)
}

// openVault returns nil if the config has no Vault.
func openVault(cfg *config.Config, log *slog.Logger) (client *vault.Client, closeVault func(), err error) {
	if cfg.Vault == nil {
		return nil, func() {}, nil
	}
	if client, err = vault.New(*cfg.Vault, log); err != nil {
		return nil, nil, err
	}
	return client, client.Close, nil
}

func storeOptions(cfg *config.Config, secrets *vault.Client) store.Options {
	opts := store.Options{URL: cfg.Store.URL, Dir: cfg.DataDir, Lease: cfg.Store.Lease, Revisions: cfg.Store.Revisions}
	if cfg.Store.KeyFile != "" {
		opts.Key = store.KeyFile(cfg.Store.KeyFile)
	}
	if cfg.Store.VaultTransit != "" {
		opts.Key = secrets.Transit(cfg.Store.VaultTransit)
	}
	for _, file := range cfg.Store.OldKeyFiles {
		opts.OldKeys = append(opts.OldKeys, store.KeyFile(file))
	}
	if cfg.Store.OldVaultTransit != "" {
		opts.OldKeys = append(opts.OldKeys, secrets.Transit(cfg.Store.OldVaultTransit))
	}
	return opts
}

// WithStore opens a store that exists already, beside any gateways that are running on it.
func WithStore(ctx context.Context, cfg *config.Config, use func(*store.Store) error) error {
	secrets, closeVault, err := openVault(cfg, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer closeVault()
	opts := storeOptions(cfg, secrets)
	opts.MustExist = true
	db, err := store.Open(ctx, opts)
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}
