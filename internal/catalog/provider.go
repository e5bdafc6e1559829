package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/tofu"
)

// Provider is a provider's config, with its profile merged in, and the binary that it names.
type Provider struct {
	*config.Provider
	Binary tofu.Binary
	Schema *tofu.Schema
	// Build differs between binaries, so that state is upgraded only when another one wrote it.
	Build string
	// Identity is the same for two providers, from any two configs, whose processes can serve either.
	Identity  string
	Isolation Isolation

	former     []string // its From, written as Binary.Source is
	root       *Field
	settings   *template
	references [][]string // of the config and the environment
	unlisted   sync.Map   // see unlistedType
}

func (c *compiler) provider(cfg *config.Provider, binary tofu.Binary, schema *tofu.Schema) {
	p := &Provider{Provider: cfg.WithProfile(typePrefix(schema)), Binary: binary, Schema: schema, root: blockField(schema.Provider)}
	p.Build, p.Isolation = buildOf(cfg, binary), c.catalog.isolation
	p.Identity = p.identity()

	for _, address := range cfg.From {
		source, err := tofu.NormalizeSource(address)
		if p.former = append(p.former, source); err != nil {
			c.fault(p.Pos, "provider %s: from: %v", p.Name, err)
		}
	}

	settings := &doc.Node{Kind: doc.Map, Pos: p.Pos}
	if p.Config != nil {
		settings.Fields = slices.DeleteFunc(slices.Clone(p.Config.Fields), func(entry doc.Field) bool {
			return entry.Pos == doc.Pos{} && p.root.named(entry.Key) == nil // a profile's, for another version
		})
	}
	p.settings = parseTemplate(settings)
	// Many providers take a required setting from the environment instead.
	c.fit(p.settings, p.root, "provider "+p.Name+": config", len(p.Env) > 0 || p.PassEnv != nil)
	p.references = slices.Clone(p.settings.references)
	for _, variable := range p.Env {
		p.references = append(p.references, variable.References()...)
	}

	c.catalog.providers = append(c.catalog.providers, p)
	c.types(p, section{what: "resource type", sort: Resources, entries: p.Resources, rules: p.Resource, index: c.catalog.resources})
	c.types(p, section{what: "data source", sort: DataSources, entries: p.Data, rules: p.DataSource, index: c.catalog.data})
	ephemeral := section{what: "ephemeral type", sort: Ephemerals, entries: p.Ephemeral, rules: p.EphemeralType, index: c.catalog.ephemeral}
	if cfg.ImpliesEphemeral() {
		ephemeral.rules = p.likeResource
	}
	c.types(p, ephemeral)
}

func buildOf(cfg *config.Provider, binary tofu.Binary) string {
	if info, err := os.Stat(binary.Path); err == nil && cfg.Path != "" { // the file may be swapped under its name
		return fmt.Sprintf("%s %d %d", binary.Version, info.Size(), info.ModTime().UnixNano())
	}
	return binary.Version
}

// identity sums up all that decides how a process is started, and for how long it is kept.
func (p *Provider) identity() string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q %q %s %q %q %v", p.Name, p.Binary.Path, p.Build, p.Config.AppendJSON(nil), p.Env, p.PassEnv, p.Pool)
	if c := p.Credentials; c != nil {
		fmt.Fprintf(sum, " %q %s %q %q %q %q", c.Vault, c.VaultData.AppendJSON(nil), c.File, c.Exec, c.PassEnv, c.Public)
	}
	if s := p.Sandbox; p.Isolation.Enforced {
		fmt.Fprintf(sum, " %q %q %#v", s.Read, s.Write, s.Ports)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// likeResource serves an ephemeral type as the resource type of its name is served. The attribute
// rules do not carry over, since the schemas differ.
func (p *Provider) likeResource(name string) (*config.Type, bool) {
	resource, ok := p.Resource(name)
	if !ok || p.Schema.Resources[name] == nil {
		return nil, false
	}
	return &config.Type{Name: name, Pos: resource.Pos, As: resource.As, Hidden: resource.Hidden}, true
}

// Succeeds reports whether the provider may write a record that was written under a source address.
// One that is only a path has no address, and so cannot be told from another.
func (p *Provider) Succeeds(source string) bool {
	return source == "" || p.Binary.Source == "" || source == p.Binary.Source || slices.Contains(p.former, source)
}

// typePrefix is the word that most of a provider's type names start with.
func typePrefix(schema *tofu.Schema) string {
	counts, best := map[string]int{}, ""
	for _, types := range []map[string]*tofu.Type{schema.Resources, schema.DataSources} {
		for name := range types {
			prefix, _, _ := strings.Cut(name, "_")
			counts[prefix]++
		}
	}
	for _, prefix := range slices.Sorted(maps.Keys(counts)) {
		if counts[prefix] > counts[best] {
			best = prefix
		}
	}
	return best
}

// PerNamespace reports whether each namespace needs a process of its own.
func (p *Provider) PerNamespace() bool {
	return p.Credentials != nil || p.NamesNamespace() || p.sandboxNamesNamespace()
}

// NamesNamespace reports whether the provider's config or environment reads the namespace.
func (p *Provider) NamesNamespace() bool { return reads(p.references, "ns") }

// DefaultRegion is the region of a resource that names none. It is empty without regions.
func (p *Provider) DefaultRegion() string {
	if len(p.Regions) == 0 {
		return ""
	}
	return p.Regions[0]
}

// HasRegion reports whether a resource can be in this region.
func (p *Provider) HasRegion(region string) bool {
	return region == p.DefaultRegion() || slices.Contains(p.Regions, region)
}

func (p *Provider) public(field string) bool {
	return p.Credentials != nil && slices.Contains(p.Credentials.Public, field)
}

// Setup is what a process needs to act for one namespace in one region.
type Setup struct {
	Config      cty.Value
	Env         []string
	Secret      cty.Value // for templates; a field that is not public is marked sensitive
	Provider    cty.Value // for templates: Config and Env, all marked sensitive
	Secrets     []string  // to scrub from all provider text
	Hosts       []string  // to scrub from responses
	Fingerprint string    // of Config and Env
}

// Setup evaluates the provider's config and environment. The secret is a map, or nil for a
// provider without credentials. No error holds a secret.
func (p *Provider) Setup(namespace, region string, secret *doc.Node) (Setup, error) {
	s := Setup{Secrets: slices.Clone(p.Secrets)}
	p.readSecret(secret, &s)
	scope := expr.Scope{"ns": cty.StringVal(namespace), "region": cty.StringVal(region), "secret": s.Secret}
	budget := expr.NewBudget()

	var err error
	if s.Config, err = p.settings.eval(p.root, scope, budget); err != nil {
		return Setup{}, fmt.Errorf("the provider's config: %w", blameSecret(secret, p.settings.references, err))
	}
	env := map[string]cty.Value{}
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		text, sensitive, err := p.Env[name].EvalString(scope, budget)
		if err != nil {
			return Setup{}, fmt.Errorf("the provider's env %s: %w", name, blameSecret(secret, p.Env[name].References(), err))
		}
		s.Env, env[name] = append(s.Env, name+"="+text), cty.StringVal(text)
		s.Hosts = appendHost(s.Hosts, strings.ToLower(name), text)
		if sensitive {
			s.Secrets = append(s.Secrets, text)
		}
	}
	s.Provider = cty.ObjectVal(map[string]cty.Value{"config": s.Config, "env": cty.ObjectVal(env)}).Mark(expr.Sensitive)
	s.Secrets = append(s.Secrets, p.root.secrets(s.Config, nil)...)
	walk(p.root, s.Config, "", func(_ *Field, v cty.Value, pointer string) bool {
		if present(v) && v.Type() == cty.String {
			s.Hosts = appendHost(s.Hosts, pointer, v.AsString())
		}
		return true
	})
	sum := sha256.Sum256(fmt.Appendf(encode(nil, s.Config, false).AppendJSON(nil), "%q", s.Env))
	s.Fingerprint = hex.EncodeToString(sum[:])
	return s, nil
}

func (p *Provider) readSecret(secret *doc.Node, s *Setup) {
	fields := map[string]cty.Value{}
	if secret != nil {
		for _, entry := range secret.Fields {
			fields[entry.Key] = secretValue(entry.Value)
			if !p.public(entry.Key) {
				s.Secrets = append(s.Secrets, texts(fields[entry.Key])...)
				fields[entry.Key] = fields[entry.Key].Mark(expr.Sensitive)
			}
		}
	}
	s.Secret = cty.ObjectVal(fields)
}

// blameSecret explains a template's failure by the fields that it reads and the secret lacks, if
// there are any. They are no fault in themselves: a template may read them inside try().
func blameSecret(secret *doc.Node, references [][]string, err error) error {
	var missing []string
	for _, r := range references {
		if r[0] == "secret" && len(r) > 1 && secret.Get(r[1]) == nil {
			missing = append(missing, strconv.Quote(r[1]))
		}
	}
	if slices.Sort(missing); len(missing) > 0 {
		return fmt.Errorf("the namespace's secret has no field %s", strings.Join(slices.Compact(missing), " or "))
	}
	return err
}

// secretValue keeps a number's text, so that a password of 0012 or 1.10 stays what it was. It
// converts back wherever a number is wanted.
func secretValue(n *doc.Node) cty.Value {
	if n.Kind == doc.Number {
		return cty.StringVal(n.Text)
	}
	return new(decoder).dynamic(n, "")
}

var hostSetting = regexp.MustCompile(`(host|hostname|addr|address|endpoint|server)$`)

// appendHost adds the host that a setting names, if it names one.
func appendHost(hosts []string, setting, value string) []string {
	if !strings.Contains(value, "://") {
		if !hostSetting.MatchString(setting) {
			return hosts
		}
		value = "//" + value
	}
	if u, err := url.Parse(value); err == nil && u.Hostname() != "" {
		return append(hosts, u.Hostname())
	}
	return hosts
}
