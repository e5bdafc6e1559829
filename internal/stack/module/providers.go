package module

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tofugate/tofugate/internal/builtin"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/tofu"
)

// language is the release of OpenTofu whose language this package reads.
const language = "1.11.5"

const noAliases = "provider aliases are not supported; give the provider regions in the gateway's config"

// requirement is an entry of required_providers.
type requirement struct {
	source, version string
	where           hcl.Range
}

// settings reads a terraform block.
func (l *loader) settings(d *directory, block *hcl.Block, overrides bool) {
	c := l.read(body{block.Body}, kinds{"required_providers": 0, "backend": 1, "cloud": 0, "provider_meta": 1, "encryption": 0})
	if x := c.take("required_version"); x != nil {
		constraint := l.textOf(x, "required_version")
		if ok, err := tofu.Satisfies(language, constraint); err != nil {
			l.fault(x.Range(), "required_version: %v", err)
		} else if !ok {
			l.fault(x.Range(), "required_version is %q, and the gateway reads the language of OpenTofu %s", constraint, language)
		}
	}
	for _, ignored := range slices.Concat(c.takeBlocks("backend"), c.takeBlocks("cloud")) {
		l.warn(ignored.DefRange, "the %s block is ignored: the gateway keeps the state", ignored.Type)
	}
	for _, ignored := range c.takeBlocks("provider_meta") {
		l.warn(ignored.DefRange, "the provider_meta block is ignored: providers are not told which module calls them")
	}
	for _, required := range c.takeBlocks("required_providers") {
		entries, diagnostics := required.Body.JustAttributes()
		l.accept(diagnostics)
		for name, entry := range entries {
			if d.required[name] != nil && !overrides {
				l.fault(entry.NameRange, "the provider %s is required twice", name)
			}
			d.required[name] = l.requirement(entry)
		}
	}
	c.refuseRest("a terraform block")
}

func (l *loader) requirement(entry *hcl.Attribute) *requirement {
	r := &requirement{source: impliedSource(entry.Name), where: entry.NameRange}
	pairs, diagnostics := hcl.ExprMap(entry.Expr)
	if diagnostics.HasErrors() { // the old form is a version alone
		r.version = l.textOf(entry.Expr, "a provider's version")
	}
	for _, pair := range pairs {
		switch key := l.textOf(pair.Key, "a key"); key {
		case "version":
			r.version = l.textOf(pair.Value, key)
		case "source":
			var err error
			if r.source, err = tofu.NormalizeSource(l.textOf(pair.Value, key)); err != nil {
				l.fault(pair.Value.Range(), "%v", err)
			}
		case "configuration_aliases":
			l.fault(pair.Key.Range(), "provider aliases are not supported, so neither is configuration_aliases")
		default:
			l.fault(pair.Key.Range(), "the argument %s is not supported in required_providers", key)
		}
	}
	return r
}

func impliedSource(name string) string {
	if name == "terraform" {
		return builtin.Source
	}
	return "hashicorp/" + name
}

// provider takes a provider block that says nothing.
func (l *loader) provider(block *hcl.Block) {
	c := l.read(body{block.Body}, nil)
	if alias := c.take("alias"); alias != nil {
		l.fault(alias.Range(), noAliases)
	} else if len(c.attributes)+len(c.blocks) > 0 {
		l.fault(block.DefRange, "a provider block with settings is not supported; move them to the provider in the gateway's config")
	}
}

// sourceOf is the address of the provider that has a local name.
func (d *directory) sourceOf(name string) string {
	if r := d.required[name]; r != nil {
		return r.source
	}
	return impliedSource(name)
}

// providerName takes the provider argument of a block, and returns the local name of its provider.
func (c *content) providerName(typeName string) string {
	x := c.take("provider")
	if x == nil {
		prefix, _, _ := strings.Cut(typeName, "_")
		return prefix
	}
	return c.localName(x)
}

func (f *findings) localName(x hcl.Expression) string {
	t, _ := unwind(f.spelled(x))
	if t == nil { // an old module has it in quotes
		name, alias, _ := strings.Cut(f.textOf(x, "provider"), ".")
		if alias == "" {
			return name
		}
	}
	if len(t) != 1 {
		f.fault(x.Range(), noAliases)
	}
	return nameAt(t, 0)
}

// AddRequirements adds the constraints, which may be empty, on each provider that the module names, by its source.
func (s *Source) AddRequirements(versions map[string][]string) {
	var visit func(d *directory)
	visit = func(d *directory) {
		for _, r := range d.required {
			versions[r.source] = append(versions[r.source], r.version)
		}
		for _, block := range d.order {
			if len(block.Labels) == 2 {
				source := d.sourceOf(new(findings).read(block.body, nil).providerName(block.Labels[0]))
				versions[source] = append(versions[source], "")
			}
		}
		for _, called := range d.called {
			visit(called)
		}
	}
	visit(s.root)
	delete(versions, builtin.Source)
}

// use notes that the module needs a provider, which it calls by a local name, and checks its version.
func (c *compiler) use(d *directory, name string, p *catalog.Provider) {
	if c.module.Providers[name] == nil || d == c.module.root.dir {
		c.module.Providers[name] = p
	}
	if r := d.required[name]; r != nil && !c.used[r] {
		c.used[r] = true
		c.checkVersion(r, p)
	}
}

func (c *compiler) checkVersion(r *requirement, p *catalog.Provider) {
	if r.version == "" || p.Binary.Version == "" {
		return
	}
	if ok, err := tofu.Satisfies(p.Binary.Version, r.version); err != nil {
		c.fault(r.where, "%v", err)
	} else if !ok {
		c.fault(r.where, "required_providers wants %s %s, and the config's provider %s is %s", r.source, r.version, p.Name, p.Binary.Version)
	}
}

// checkUnused checks the providers that a module requires and does not use itself.
func (c *compiler) checkUnused(d *directory) {
	for _, r := range d.required {
		switch providers := c.types.From(r.source); {
		case c.used[r]:
		case len(providers) == 0:
			c.warn(r.where, "required_providers names %s, which is not in the config", r.source)
		case providers[0].Binary.Source != "":
			c.checkVersion(r, providers[0])
		}
	}
}

// regions lists those that all of the module's providers have, if they have any.
func (c *compiler) regions() (regions []string) {
	var named []string
	for _, name := range slices.Sorted(maps.Keys(c.module.Providers)) {
		p := c.module.Providers[name]
		switch {
		case len(p.Regions) == 0:
			continue
		case named == nil:
			regions = slices.Clone(p.Regions)
		default:
			regions = slices.DeleteFunc(regions, func(region string) bool { return !p.HasRegion(region) })
		}
		named = append(named, p.Name)
	}
	if named != nil && len(regions) == 0 {
		c.fault(hcl.Range{Filename: c.module.root.dir.path}, "its providers %s have no region in common", strings.Join(named, " and "))
	}
	return regions
}
