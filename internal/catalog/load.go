package catalog

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tofugate/tofugate/internal/builtin"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/tofu"
)

// Loader says where providers and their schemas come from.
type Loader struct {
	Installer *tofu.Installer
	CacheDir  string // for schemas; empty: none is kept
	// Earlier is the catalog in force, or nil. A provider that is named as it was there keeps its binary
	// and its schema, so a reload neither downloads nor upgrades what it was not asked to.
	Earlier *Catalog
}

// Load finds each provider, reads its schema and compiles the rules against it. Its error is
// config.Faults, and lists every fault.
func (l Loader) Load(ctx context.Context, cfg *config.Config) (*Catalog, error) {
	c := newCompiler(cfg.File)
	c.catalog.isolation = c.isolation(cfg)
	if len(c.faults) > 0 {
		return c.result() // no provider may run
	}
	providers := cfg.Providers
	if cfg.HasModules() {
		own, err := config.OwnProvider(builtin.Source, builtin.Switch)
		if err != nil {
			c.fault(doc.Pos{}, "cannot serve terraform_data: %v", err)
		}
		providers = append(slices.Clip(providers), own)
	}
	binaries := make([]tofu.Binary, len(providers))
	schemas := make([]*tofu.Schema, len(providers))
	failures := make([]error, len(providers))
	var loads sync.WaitGroup
	for i, p := range providers {
		loads.Go(func() { binaries[i], schemas[i], failures[i] = l.readSchema(ctx, p, c.catalog.isolation) })
	}
	loads.Wait()

	for i, p := range providers {
		if failures[i] != nil {
			c.fault(p.Pos, "provider %s: %v", p.Name, failures[i])
			continue
		}
		c.provider(p, binaries[i], schemas[i])
	}
	return c.result()
}

func (l Loader) readSchema(ctx context.Context, p *config.Provider, isolation Isolation) (tofu.Binary, *tofu.Schema, error) {
	if l.Earlier != nil {
		for _, e := range l.Earlier.providers {
			if e.Source == p.Source && e.Version == p.Version && e.Path == p.Path && e.Build == buildOf(p, e.Binary) {
				return e.Binary, e.Schema, nil
			}
		}
	}
	binary, err := l.Installer.Find(ctx, tofu.Requirement{Source: p.Source, Version: p.Version, Path: p.Path})
	if err != nil {
		return binary, nil, err
	}
	var cache string
	if l.CacheDir != "" {
		cache = filepath.Join(l.CacheDir, p.Name)
	}
	opts := tofu.Options{Env: []string{"CHECKPOINT_DISABLE=1"}, Prepare: isolation.confineSchemaRead(p)}
	if p.Source == builtin.Source {
		opts.Env = append(opts.Env, builtin.Switch+"=1")
	}
	schema, err := tofu.ReadSchemaWith(ctx, binary.Path, cache, opts)
	if err != nil {
		return binary, nil, fmt.Errorf("reading its schema: %w", err)
	}
	return binary, schema, nil
}

// compiler gathers a catalog, and the faults met on the way.
type compiler struct {
	file    string
	catalog *Catalog
	faults  config.Faults
}

func newCompiler(file string) *compiler {
	newIndex := func() index { return index{byAs: map[string]*Type{}, byName: map[string]*Type{}} }
	return &compiler{file: file, catalog: &Catalog{resources: newIndex(), data: newIndex(), ephemeral: newIndex()}}
}

func (c *compiler) fault(pos doc.Pos, format string, args ...any) {
	c.faults = append(c.faults, config.Fault{File: c.file, Pos: pos, Detail: fmt.Sprintf(format, args...)})
}

// misfit reports a rule that does not fit the schema. A profile's rule has no position, and is
// dropped without a word: profiles serve many versions of a provider.
func (c *compiler) misfit(pos doc.Pos, format string, args ...any) {
	if pos != (doc.Pos{}) {
		c.fault(pos, format, args...)
	}
}

func (c *compiler) result() (*Catalog, error) {
	if len(c.faults) > 0 {
		return nil, c.faults
	}
	return c.catalog, nil
}
