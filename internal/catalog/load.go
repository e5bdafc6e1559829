package catalog

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/tofu"
)

// Load finds each provider, reads its schema and compiles the rules against it. Schemas are kept in
// cacheDir, unless that is empty. Its error is config.Faults, and lists every fault.
func Load(ctx context.Context, cfg *config.Config, installer *tofu.Installer, cacheDir string) (*Catalog, error) {
	binaries := make([]tofu.Binary, len(cfg.Providers))
	schemas := make([]*tofu.Schema, len(cfg.Providers))
	failures := make([]error, len(cfg.Providers))
	var loads sync.WaitGroup
	for i, p := range cfg.Providers {
		loads.Go(func() { binaries[i], schemas[i], failures[i] = readSchema(ctx, p, installer, cacheDir) })
	}
	loads.Wait()

	c := newCompiler(cfg.File)
	for i, p := range cfg.Providers {
		if failures[i] != nil {
			c.fault(p.Pos, "provider %s: %v", p.Name, failures[i])
			continue
		}
		c.provider(p, binaries[i], schemas[i])
	}
	return c.result()
}

func readSchema(ctx context.Context, p *config.Provider, installer *tofu.Installer, cacheDir string) (tofu.Binary, *tofu.Schema, error) {
	binary, err := installer.Find(ctx, tofu.Requirement{Source: p.Source, Version: p.Version, Path: p.Path})
	if err != nil {
		return binary, nil, err
	}
	var cache string
	if cacheDir != "" {
		cache = filepath.Join(cacheDir, p.Name)
	}
	schema, err := tofu.ReadSchema(ctx, binary.Path, cache)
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
