package config

import (
	"os"
	"slices"
	"time"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/rules"
)

const (
	sourceRule    = "be a provider's address, such as hashicorp/random"
	sourcePattern = `^(([^\s/@]+/)?[\w-]+/)?[\w-]+$`
)

var (
	source      = matching(sourceRule, sourcePattern)
	profileName = oneOf(append(rules.Profiles(), noProfile)...)
)

// newProvider returns the defaults.
func (d *decoder) newProvider(name string, pos doc.Pos) *Provider {
	return &Provider{
		Name:    name,
		Pos:     pos,
		Config:  &doc.Node{Kind: doc.Map, Pos: pos},
		Timeout: 20 * time.Minute,
		Pool:    Pool{Parallelism: 16, Idle: 10 * time.Minute, MaxAge: time.Hour, MaxMemory: 1 << 30, MaxProcesses: 20},
		file:    d.file,
	}
}

func readProvider(v value) (*Provider, bool) {
	if !ValidName(v.name) {
		v.faultf(v.key, "the provider name %q must %s", v.name, nameRule)
	}
	p := v.newProvider(v.name, v.key)
	v.name = "provider " + v.name
	v.hasCredentials, v.secrets = v.has("credentials"), nil

	known := p.profileKeys()
	known["source"] = into(&p.Source, source)
	known["from"] = into(&p.From, readFrom)
	known["version"] = into(&p.Version, text)
	known["path"] = into(&p.Path, filePath)
	known["regions"] = into(&p.Regions, readRegions)
	known["credentials"] = into(&p.Credentials, readCredentials)
	known["pass_env"] = into(&p.PassEnv, passedVariables)
	known["timeout"] = into(&p.Timeout, duration("1ms"))
	known["pool"] = section(keys{
		"parallelism":   into(&p.Pool.Parallelism, positive),
		"idle":          into(&p.Pool.Idle, duration("1ms")),
		"max_age":       into(&p.Pool.MaxAge, duration("1ms")),
		"max_memory":    into(&p.Pool.MaxMemory, size),
		"max_processes": into(&p.Pool.MaxProcesses, positive),
	})
	known["sandbox"] = p.Sandbox.read
	known["profile"] = into(&p.ProfileName, profileName)
	v.object(known)
	if v.count("source", "path") == 0 {
		v.failf("needs source, or the path of its binary")
	}
	if len(p.From) > 0 && v.count("source") == 0 {
		v.failf("has from, so it needs the source that its records are to have instead")
	}
	p.Secrets = v.secrets
	return p, true
}

// readFrom reads one address, or a list of them.
func readFrom(v value) ([]string, bool) {
	if v.node.Kind == doc.List {
		return list(source)(v)
	}
	address, ok := source(v)
	return []string{address}, ok
}

// readEphemeral never gives nil, so that `ephemeral: {}` serves none.
func readEphemeral(v value) ([]*Type, bool) {
	entries, ok := types(readDataSource)(v)
	return append([]*Type{}, entries...), ok
}

// profileKeys are the keys that a profile has too.
func (p *Provider) profileKeys() keys {
	return keys{
		"config":    into(&p.Config, mapTree(processScope)),
		"env":       p.readEnv,
		"resources": into(&p.Resources, types(readResource)),
		"data":      into(&p.Data, types(readDataSource)),
		"ephemeral": into(&p.Ephemeral, readEphemeral),
		"errors":    into(&p.Errors, list(readErrorRule)),
	}
}

func (p *Provider) readEnv(v value) {
	p.Env = map[string]*expr.Template{}
	for _, entry := range v.entries() {
		switch {
		case !envName.MatchString(entry.name):
			v.faultf(entry.key, "%q cannot name an environment variable", entry.name)
		case entry.node.IsNull():
			p.envOff = append(p.envOff, entry.name)
		default:
			p.Env[entry.name], _ = template(processScope)(entry)
		}
	}
}

func readRegions(v value) ([]string, bool) {
	regions, ok := list(name)(v)
	v.must(len(slices.Compact(slices.Sorted(slices.Values(regions)))) == len(regions), "not name a region twice")
	return regions, ok
}

func readCredentials(v value) (*Credentials, bool) {
	c := &Credentials{}
	place := template(credentialScope)
	v.object(keys{
		"vault":  section(keys{"path": into(&c.Vault, usingVault(place)), "data": into(&c.VaultData, mapTree(credentialScope))}, "path"),
		"file":   section(keys{"path": into(&c.File, place)}, "path"),
		"exec":   section(keys{"command": into(&c.Exec, some(place)), "pass_env": into(&c.PassEnv, passedVariables)}, "command"),
		"public": into(&c.Public, list(text)),
	})
	v.exactlyOne("vault", "file", "exec")
	return c, true
}

// OwnProvider is a provider that the gateway's own binary serves, once an environment variable is set. It
// serves no type, and no config can take its name.
func OwnProvider(source, variable string) (*Provider, error) {
	p := new(decoder).newProvider("terraform.builtin", doc.Pos{})
	on, _ := expr.Parse("1") // plain text always parses
	p.Source, p.Env, p.Ephemeral = source, map[string]*expr.Template{variable: on}, []*Type{}
	var err error
	p.Path, err = os.Executable()
	return p, err
}
