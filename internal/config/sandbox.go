package config

import (
	"math"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/vault"
)

// SandboxMode says whether providers are confined. It is empty if the config does not say, which is off.
type SandboxMode string

// The modes.
const (
	SandboxRequired SandboxMode = "required"
	SandboxAuto     SandboxMode = "auto" // on where the kernel can
	SandboxOff      SandboxMode = "off"
)

// Sandbox is what a provider may use beyond the system's files and its own.
type Sandbox struct {
	Read, Write []*Template // they see ns and region; a relative result starts at Config.Dir
	Ports       []uint16    // nil: all
}

func (s *Sandbox) read(v value) {
	v.object(keys{
		"read":  into(&s.Read, list(sandboxPath)),
		"write": into(&s.Write, list(sandboxPath)),
		"ports": func(v value) {
			ports, _ := list(integer(1, math.MaxUint16))(v)
			s.Ports = []uint16{}
			for _, port := range ports {
				s.Ports = append(s.Ports, uint16(port))
			}
		},
	})
}

func sandboxPath(v value) (*Template, bool) {
	t, ok := ruleTemplate(credentialScope)(v)
	plain := computedPart.ReplaceAllString(v.node.Text, "x")
	return t, ok && v.must(!strings.Contains(plain, "*") && !strings.HasPrefix(plain, "~"), "be a file or a directory, with no * or ~")
}

// Private is a path that no provider may reach. A * in it stands for any part of one name.
type Private struct{ Path, What string }

// PrivatePaths lists the config, the data directory, and each key and credential that the config names.
func (c *Config) PrivatePaths() (all []Private) {
	add := func(what string, paths ...string) {
		for _, path := range paths {
			if path != "" {
				all = append(all, Private{absolute(c.Dir, path), what})
			}
		}
	}
	if c.File != "" {
		add("the config", filepath.Base(c.File))
	}
	add("data_dir", c.DataDir)
	add("the state key", append([]string{c.Store.KeyFile}, c.Store.OldKeyFiles...)...)
	if store, err := url.Parse(c.Store.URL); err == nil {
		add("the login to the store", store.Query().Get("sslkey"), store.Query().Get("passfile"), store.Query().Get("servicefile"))
	}
	if c.TLS != nil {
		add("the TLS key", c.TLS.KeyFile)
	}
	if c.Vault != nil {
		add("the login to Vault", loginFile(c.Vault))
	}
	if c.Auth != nil {
		for _, issuer := range c.Auth.OIDC {
			add("the token for an issuer", issuer.TokenFile)
		}
	}
	for _, f := range c.Fleets {
		add("the credentials of fleet "+f.Name, f.TokenFile, f.SSHKeyFile)
	}
	for _, w := range c.Webhooks {
		add("the secret of webhook "+w.Name, w.SecretFile)
	}
	for _, p := range c.Providers {
		if p.Credentials != nil && p.Credentials.File != nil {
			add("the credentials of provider "+p.Name, c.PathPattern(p.Credentials.File))
		}
	}
	return all
}

// TrustedPaths lists what the gateway runs or believes, and so no provider may write.
func (c *Config) TrustedPaths() (all []Private) {
	add := func(what string, paths ...string) {
		for _, path := range paths {
			if path != "" {
				all = append(all, Private{path, what})
			}
		}
	}
	self, _ := os.Executable() // without it, nothing can be confined anyway
	add("the gateway's binary", self)
	add("the installed providers", c.Install.Dirs...)
	add("the checks on downloads", c.Install.LockFile, c.Install.TofuKeyFile)
	if c.Vault != nil {
		add("the CA of Vault", c.Vault.CAFile)
	}
	for _, b := range c.Blueprints {
		add("the blueprint "+b.Name, b.File)
		if b.Local() {
			add("the blueprint "+b.Name, b.Module)
		}
	}
	for _, p := range c.Providers {
		add("the binary of provider "+p.Name, p.Path)
		if p.Credentials != nil && p.Credentials.Exec != nil && strings.Contains(p.Credentials.Exec[0].String(), "/") {
			add("the credential command of provider "+p.Name, c.PathPattern(p.Credentials.Exec[0]))
		}
	}
	return all
}

func loginFile(v *vault.Config) string {
	switch {
	case v.AppRole != nil:
		return v.AppRole.SecretIDFile
	case v.Kubernetes == nil:
		return v.TokenFile
	case v.Kubernetes.TokenFile == "":
		return "/var/run/secrets/kubernetes.io/serviceaccount/token"
	}
	return v.Kubernetes.TokenFile
}

var computedPart = regexp.MustCompile(`[$%]\{[^}]*\}`)

// PathPattern stands for every path that a template can give: it has a * for each part that is computed.
func (c *Config) PathPattern(t *expr.Template) string {
	if text, literal := t.Literal(); literal {
		return absolute(c.Dir, text)
	}
	return absolute(c.Dir, computedPart.ReplaceAllString(t.String(), "*"))
}
