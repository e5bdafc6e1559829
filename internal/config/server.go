package config

import (
	"slices"
	"strings"

	"github.com/tofugate/tofugate/vault"
)

func readConfig(v value, c *Config) {
	v.hasVault = v.has("vault")
	v.object(keys{
		"version":  func(v value) { formatVersion(v) },
		"listen":   into(&c.Listen, hostPort),
		"tls":      into(&c.TLS, readTLS),
		"data_dir": into(&c.DataDir, filePath),
		"wait":     into(&c.Wait, duration("0s")),
		"limits":   c.Limits.read,
		"store":    c.Store.read,
		"install": section(keys{
			"dirs":          into(&c.Install.Dirs, list(filePath)),
			"offline":       into(&c.Install.Offline, boolean),
			"lock_file":     into(&c.Install.LockFile, filePath),
			"tofu_mirror":   into(&c.Install.TofuMirror, httpURL),
			"tofu_key_file": into(&c.Install.TofuKeyFile, filePath),
		}),
		"base_path":  into(&c.BasePath, basePath),
		"sandbox":    into(&c.Sandbox, oneOf(SandboxRequired, SandboxAuto, SandboxOff)),
		"quotas":     into(&c.Quotas, list(readQuota)),
		"auth":       c.readAuth,
		"vault":      into(&c.Vault, readVault),
		"providers":  into(&c.Providers, named(readProvider)),
		"blueprints": into(&c.Blueprints, named(readBlueprint)),
		"fleets":     into(&c.Fleets, named(readFleet)),
		"webhooks":   into(&c.Webhooks, named(readWebhook)),
		"drift":      into(&c.Drift, list(readDrift)),
		"expiry":     into(&c.Expiry, list(readExpiry)),
		"approvals":  into(&c.Approvals, list(readApproval)),
		"mcp":        into(&c.MCP, readMCP),
	}, "version")
	if v.has("approvals") && c.Approvals == nil {
		c.Approvals = []Approval{}
	}
	c.checkApprovers(v)
	c.reserveFleets()
}

var (
	formatVersion = checked("be 1, the only format that this tofugate reads", func(s string) bool { return s == "1" })
	storeURL      = checked("start with postgres://; leave it out for SQLite", func(s string) bool {
		return strings.HasPrefix(s, "postgres://") || strings.HasPrefix(s, "postgresql://")
	})
	mountAndKey = matching("be mount/key, such as transit/tofugate", `^[^/]+(/[^/]+)+$`)
)

// routeRoots are the first steps of the gateway's routes. A test in package api holds the two together.
var routeRoots = []string{"v1", "docs", "schemas", "openapi.json", "openapi.yaml", "healthz", "readyz", "metrics"}

// plainPath needs no escaping in a URL, and has no step that a client or a proxy would tidy away.
var plainPath = matching("be a path such as /infra, whose steps have letters, digits, _, -, ~ and dots, and start with no dot",
	`^/([\w~-][\w.~-]*(/|$))*$`)

func basePath(v value) (string, bool) {
	path, ok := plainPath(v)
	if !ok {
		return "", false
	}
	first, _, _ := strings.Cut(path[1:], "/")
	rule := "not start as one of the gateway's own routes does: /" + strings.Join(routeRoots, ", /")
	return strings.TrimSuffix(path, "/"), v.must(!slices.Contains(routeRoots, first), rule)
}

func readMCP(v value) (*MCP, bool) {
	m := &MCP{}
	v.object(keys{
		"writes": into(&m.Writes, boolean),
		"url": into(&m.URL, func(v value) (string, bool) {
			url, ok := httpURL(v)
			return url, ok && v.must(strings.HasSuffix(url, "/mcp"), "end with /mcp")
		}),
	})
	return m, true
}

func readTLS(v value) (*TLS, bool) {
	t := &TLS{}
	v.object(keys{
		"cert_file": into(&t.CertFile, filePath),
		"key_file":  into(&t.KeyFile, filePath),
	}, "cert_file", "key_file")
	return t, true
}

func (s *Store) read(v value) {
	v.object(keys{
		"url":               into(&s.URL, storeURL),
		"key_file":          into(&s.KeyFile, filePath),
		"vault_transit":     into(&s.VaultTransit, usingVault(mountAndKey)),
		"old_key_files":     into(&s.OldKeyFiles, list(filePath)),
		"old_vault_transit": into(&s.OldVaultTransit, usingVault(mountAndKey)),
		"lease":             into(&s.Lease, duration("1s")),
		"retention":         into(&s.Retention, duration("24h")),
		"revisions":         into(&s.Revisions, integer(1, 1000)),
	})
	v.notBoth("key_file", "vault_transit")
	if v.has("url") && v.count("key_file", "vault_transit") == 0 {
		v.failf("needs key_file or vault_transit with PostgreSQL, so that every replica has the same key")
	}
}

func usingVault[T any](read reader[T]) reader[T] {
	return func(v value) (T, bool) {
		if !v.hasVault {
			v.failf("needs a top-level `vault` section, with Vault's address and how to log in")
		}
		return read(v)
	}
}

func readVault(v value) (*vault.Config, bool) {
	c := &vault.Config{}
	v.object(keys{
		"address":   into(&c.Address, httpURL),
		"namespace": into(&c.Namespace, anyText),
		"ca_file":   into(&c.CAFile, filePath),
		"auth": func(v value) {
			v.object(keys{
				"token_file": into(&c.TokenFile, filePath),
				"approle":    into(&c.AppRole, readAppRole),
				"kubernetes": into(&c.Kubernetes, readKubernetes),
			})
			v.exactlyOne("token_file", "approle", "kubernetes")
		},
	}, "address", "auth")
	return c, true
}

func readAppRole(v value) (*vault.AppRole, bool) {
	a := &vault.AppRole{}
	v.object(keys{
		"mount":          into(&a.Mount, text),
		"role_id":        into(&a.RoleID, text),
		"secret_id_file": into(&a.SecretIDFile, filePath),
	}, "role_id")
	return a, true
}

func readKubernetes(v value) (*vault.Kubernetes, bool) {
	k := &vault.Kubernetes{}
	v.object(keys{
		"mount":      into(&k.Mount, text),
		"role":       into(&k.Role, text),
		"token_file": into(&k.TokenFile, filePath),
	}, "role")
	return k, true
}
