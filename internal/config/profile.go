package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/rules"
)

const noProfile = "none"

// profiles reads each built-in profile when it is first needed.
var profiles = func() map[string]func() *Provider {
	all := map[string]func() *Provider{}
	for _, name := range rules.Profiles() {
		all[name] = sync.OnceValue(func() *Provider {
			p, err := readProfile(name)
			if err != nil {
				panic(fmt.Sprintf("the built-in profile %s is broken: %v", name, err))
			}
			return p
		})
	}
	return all
}()

// readProfile reads a copy of the profile's tree, so that its rules have no positions.
func readProfile(name string) (*Provider, error) {
	data, _ := rules.Profile(name)
	root, err := doc.Parse(data, doc.YAML)
	if err != nil {
		return nil, err
	}
	d := &decoder{opts: Options{Getenv: func(string) (string, bool) { return "", false }}}
	d.hasCredentials = true // a profile's rules read a secret inside try(), as there may be none
	p := d.newProvider(name, doc.Pos{})
	value{decoder: d, node: root.Copy(), name: name}.object(p.profileKeys())
	if len(d.faults) > 0 {
		return nil, d.faults
	}
	return p, nil
}

// WithProfile returns a copy of p with a built-in profile under its own config, env, errors and type
// rules. The profile is the one that ProfileName names, or else the one for the prefix of the
// provider's types, if there is one. A null in config or env switches off the profile's value.
//
// Whatever the profile brought has no position. That tells it from what the user wrote: a provider
// version may lack an attribute that the profile names, and that is no fault of the config.
func (p *Provider) WithProfile(prefix string) *Provider {
	merged := *p
	load := profiles[cmp.Or(p.ProfileName, prefix)]
	if load == nil || p.profile != nil {
		return &merged
	}
	profile := load()
	merged.profile = profile
	merged.Errors = slices.Concat(p.Errors, profile.Errors)

	merged.Env = map[string]*expr.Template{}
	maps.Copy(merged.Env, profile.Env)
	maps.Copy(merged.Env, p.Env)
	for _, name := range p.envOff {
		delete(merged.Env, name)
	}

	merged.Config = &doc.Node{Kind: doc.Map, Pos: p.Pos}
	if p.Config != nil {
		merged.Config.Pos, merged.Config.Fields = p.Config.Pos, slices.Clone(p.Config.Fields)
	}
	for _, f := range profile.Config.Fields {
		if p.Config.Get(f.Key) == nil {
			merged.Config.Fields = append(merged.Config.Fields, f)
		}
	}
	return &merged
}

// Profile returns a provider that lists every type, with the rules of p's profile and none of its own.
func (p *Provider) Profile() *Provider {
	all := []*Type{{Name: "*"}}
	return &Provider{Resources: all, Data: all, Ephemeral: all, profile: p.profile}
}
