package config

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/internal/doc"
)

const binaryPrefix = "terraform-provider-"

var (
	sourceAddress = regexp.MustCompile(sourcePattern)
	binarySuffix  = regexp.MustCompile(`(_v?\d.*)?(\.exe)?$`)
)

// Dev returns a config that serves some modules, and every resource type and data source of some providers.
// A provider is "hashicorp/random", "random", "random@3.9.0" or the path of a binary. A module is a
// directory or an address. Relative paths start at dir. The error is a Faults.
func Dev(sources []string, dir string, opts Options) (*Config, error) {
	d, c := begin("", dir, opts)
	if len(sources) == 0 {
		d.faultf(doc.Pos{}, "name a module or a provider to serve, such as hashicorp/random")
	}
	for _, source := range sources {
		if b, ok := d.devModule(source); ok {
			if !ValidName(b.Name) {
				d.faultf(doc.Pos{}, "%q gives the type name %q, which must %s", source, b.Name, nameRule)
			}
			c.Blueprints = append(c.Blueprints, b)
			continue
		}
		p := d.devProvider(source)
		switch {
		case p == nil && LocalSource(source):
			d.faultf(doc.Pos{}, "there is no module's directory or provider's binary at %s", source)
		case strings.HasSuffix(source, ".tf") || strings.HasSuffix(source, ".tofu"):
			d.faultf(doc.Pos{}, "%s is one file of a module; name its directory", source)
		case p == nil:
			d.faultf(doc.Pos{}, "%q must %s, the path of its binary, or a module's directory or address", source, sourceRule)
		case !ValidName(p.Name):
			d.faultf(doc.Pos{}, "%q gives the provider name %q, which must %s", source, p.Name, nameRule)
		case slices.ContainsFunc(c.Providers, func(other *Provider) bool { return other.Name == p.Name }):
			d.faultf(doc.Pos{}, "the provider %s is named twice", p.Name)
		default:
			all := []*Type{{Name: "*"}}
			p.Resources, p.Data, p.Ephemeral = all, all, all
			c.Providers = append(c.Providers, p)
		}
	}
	return d.finish(c)
}

// devProvider returns nil if source is neither a file nor an address.
func (d *decoder) devProvider(source string) *Provider {
	// A bare word is an address even if a file has that name, unless it is a provider binary's name.
	file, base := absolute(d.dir, source), filepath.Base(source)
	if info, err := os.Stat(file); err == nil && !info.IsDir() && (base != source || strings.HasPrefix(base, binaryPrefix)) {
		name := binarySuffix.ReplaceAllString(strings.TrimPrefix(base, binaryPrefix), "")
		p := d.newProvider(strings.ToLower(name), doc.Pos{})
		p.Path = file
		return p
	}

	address, version, versioned := strings.Cut(source, "@")
	if !sourceAddress.MatchString(address) || strings.HasPrefix(address, ".") || versioned && version == "" {
		return nil
	}
	if !strings.Contains(address, "/") {
		address = "hashicorp/" + address
	}
	p := d.newProvider(strings.ToLower(address[strings.LastIndexByte(address, '/')+1:]), doc.Pos{})
	p.Source, p.Version = address, version
	return p
}

var (
	// The host of a registry has a dot or a port, which tells host/namespace/type from namespace/name/system.
	registryModule = regexp.MustCompile(`^(?:[^/]+[.:][^/]+/)?[\w-]+/([\w-]+)/[a-z0-9]+(?://[^@]+)?(?:@(.+))?$`)
	remoteModule   = regexp.MustCompile(`::|://|^(git@|github\.com/|bitbucket\.org/)`)
	moduleNoise    = regexp.MustCompile(`^terraform-[a-z0-9]+-|\.(git|zip|tgz|tar\.gz)$`)
	notInTypeName  = regexp.MustCompile(`[^a-z0-9_-]+`)
)

// devModule names a module after its directory, its repository or its name in a registry.
func (d *decoder) devModule(source string) (Blueprint, bool) {
	b := Blueprint{Module: source}
	dir := absolute(d.dir, source)
	files, _ := filepath.Glob(filepath.Join(dir, "*.t[fo]*")) // a name that is no pattern has none
	info, err := os.Stat(dir)
	switch match := registryModule.FindStringSubmatch(source); {
	case err == nil && info.IsDir() && (LocalSource(source) || files != nil && strings.Contains(source, "/")):
		b.Module, b.Name = dir, filepath.Base(dir)
	case err == nil && !info.IsDir():
		return b, false
	case remoteModule.MatchString(source):
		address, _, _ := strings.Cut(source, "?")
		b.Name = path.Base(address)
	case match != nil && !LocalSource(source) && !strings.HasPrefix(source, "localhost/"):
		b.Module, b.Name, b.Version = strings.TrimSuffix(source, "@"+match[2]), match[1], match[2]
		if strings.Contains(b.Module, "//") {
			b.Name = path.Base(b.Module)
		}
	default:
		return b, false
	}
	b.Name = notInTypeName.ReplaceAllString(strings.ToLower(moduleNoise.ReplaceAllString(b.Name, "")), "_")
	b.Inputs = &Type{Name: b.Name}
	return b, true
}

// Require adds the providers that a config lacks, and serves none of their types. Versions holds the
// constraints on each, by its source. A module has no settings for them, so they get an environment, as
// under the CLI.
func (c *Config) Require(versions map[string][]string, environment []string) {
	d := new(decoder)
	environment = slices.DeleteFunc(slices.Clone(environment), func(entry string) bool {
		return strings.HasPrefix(entry, "TOFUGATE_") || strings.HasPrefix(entry, "TF_")
	})
	for _, entry := range environment {
		name, text, _ := strings.Cut(entry, "=")
		d.noteSecret(name, text)
	}
	for _, source := range slices.Sorted(maps.Keys(versions)) {
		name := path.Base(source)
		if slices.ContainsFunc(c.Providers, func(p *Provider) bool { return p.Name == name }) {
			continue
		}
		p := d.newProvider(name, doc.Pos{})
		p.PassEnv, p.Secrets = environment, d.secrets
		constraints := slices.Compact(slices.Sorted(slices.Values(versions[source])))
		p.Source, p.Version, p.Ephemeral = source, strings.TrimPrefix(strings.Join(constraints, ", "), ", "), []*Type{}
		c.Providers = append(c.Providers, p)
	}
}
