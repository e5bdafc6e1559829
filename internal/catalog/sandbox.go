package catalog

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/sandbox"
)

// Isolation says how far a config's providers are confined on this machine.
type Isolation struct {
	Enforced bool
	ABI      int    // of Landlock; zero if the kernel has none
	Warning  string // what the operator should know of it, or empty

	dir     string
	private []config.Private // no provider may read these
	trusted []config.Private // nor write these
}

// isolation works out what the kernel can do of what the config asks. It refuses a path that would give
// a secret away, whether or not this machine would enforce the rest.
func (c *compiler) isolation(cfg *config.Config) Isolation {
	abi, lack := sandbox.ABI()
	wanted := cfg.Sandbox == config.SandboxRequired || cfg.Sandbox == config.SandboxAuto
	i := Isolation{Enforced: wanted && lack == nil, ABI: abi, dir: cfg.Dir}
	i.private = append(cfg.PrivatePaths(), config.Private{Path: "/proc", What: "the gateway's memory and environment"})
	for _, root := range []string{os.TempDir(), "/tmp"} {
		i.private = append(i.private, config.Private{Path: filepath.Join(root, "plugin-dir*"), What: "the homes of other processes"})
	}
	i.trusted = cfg.TrustedPaths()
	for _, path := range sandbox.System {
		i.trusted = append(i.trusted, config.Private{Path: path, What: "the system's files"})
	}

	listsPorts := slices.ContainsFunc(cfg.Providers, func(p *config.Provider) bool { return p.Sandbox.Ports != nil })
	if lack == nil && listsPorts && abi < sandbox.PortsABI {
		lack = fmt.Errorf("sandbox.ports takes Landlock %d, from Linux 6.7, and the kernel has %d", sandbox.PortsABI, abi)
	}
	switch {
	case cfg.Sandbox == config.SandboxRequired && lack != nil:
		c.fault(doc.Pos{}, "the sandbox is required, but %v", lack)
	case wanted && lack != nil:
		i.Warning = "the sandbox is not fully enforced: " + lack.Error()
	case cfg.Sandbox == "" && slices.ContainsFunc(cfg.Providers, hasSandboxKeys):
		i.Warning = "a provider has `sandbox` settings, which do nothing until `sandbox: required` is at the top of the config"
	case cfg.Sandbox == "" && cfg.Auth != nil:
		i.Warning = "providers run with no sandbox, so an attribute that names a file can read the state key: add `sandbox: required`"
	}
	c.checkSandboxPaths(cfg, i, wanted)
	return i
}

func hasSandboxKeys(p *config.Provider) bool {
	return p.Sandbox.Read != nil || p.Sandbox.Write != nil || p.Sandbox.Ports != nil
}

func (c *compiler) checkSandboxPaths(cfg *config.Config, i Isolation, withSystem bool) {
	for _, path := range sandbox.System {
		if err := i.checkRead(path); err != nil && withSystem {
			c.fault(doc.Pos{}, "sandbox: %v, and every provider may read there", err)
		}
	}
	for _, p := range cfg.Providers {
		check := func(paths []*config.Template, check func(string) error) {
			for _, path := range paths {
				if err := check(cfg.PathPattern(path.Template)); err != nil {
					c.fault(path.Pos, "provider %s: sandbox: %v", p.Name, err)
				}
			}
		}
		check(p.Sandbox.Read, i.checkRead)
		check(p.Sandbox.Write, i.checkWrite)
	}
}

func (i Isolation) checkRead(path string) error {
	for _, private := range i.private {
		if sandbox.Overlap(path, private.Path) {
			return fmt.Errorf("%s would uncover %s (%s)", path, private.What, private.Path)
		}
	}
	return nil
}

func (i Isolation) checkWrite(path string) error {
	if err := i.checkRead(path); err != nil {
		return err
	}
	for _, trusted := range i.trusted {
		if sandbox.Overlap(path, trusted.Path) {
			return fmt.Errorf("%s would let callers overwrite %s (%s)", path, trusted.What, trusted.Path)
		}
	}
	return nil
}

// Confine returns what confines a provider's process for a namespace and a region, or nil if none is.
// The paths are checked anew for each process, since a link may have changed.
func (i Isolation) Confine(p *config.Provider, namespace, region string) func(*exec.Cmd, string) error {
	if !i.Enforced {
		return nil
	}
	return func(cmd *exec.Cmd, private string) (err error) {
		policy := sandbox.Policy{Ports: p.Sandbox.Ports}
		if policy.Read, err = i.paths(p.Sandbox.Read, namespace, region, i.checkRead); err != nil {
			return err
		}
		if policy.Write, err = i.paths(p.Sandbox.Write, namespace, region, i.checkWrite); err != nil {
			return err
		}
		return policy.Confine(cmd, private)
	}
}

// confineSchemaRead lets a process that only tells its schema read what all namespaces may, and no more.
func (i Isolation) confineSchemaRead(p *config.Provider) func(*exec.Cmd, string) error {
	fixed := slices.DeleteFunc(slices.Clone(p.Sandbox.Read), func(t *config.Template) bool { return len(t.References()) > 0 })
	return i.Confine(&config.Provider{Sandbox: config.Sandbox{Read: fixed, Ports: p.Sandbox.Ports}}, "", "")
}

func (i Isolation) paths(templates []*config.Template, namespace, region string, check func(string) error) (paths []string, err error) {
	scope := expr.Scope{"ns": cty.StringVal(namespace), "region": cty.StringVal(region)}
	for _, template := range templates {
		path, _, err := template.EvalString(scope, nil)
		if err != nil {
			return nil, fmt.Errorf("sandbox: %w", err)
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(i.dir, path)
		}
		path = sandbox.Resolve(filepath.Clean(path))
		if err := check(path); err != nil {
			return nil, fmt.Errorf("sandbox: %w", err)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// sandboxNamesNamespace reports whether namespaces differ in what the provider's processes may reach.
func (p *Provider) sandboxNamesNamespace() bool {
	return p.Isolation.Enforced && slices.ContainsFunc(slices.Concat(p.Sandbox.Read, p.Sandbox.Write), func(t *config.Template) bool {
		return reads(t.References(), "ns")
	})
}
