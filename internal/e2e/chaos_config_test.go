package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"time"
)

// This file has the replicas' config and the Vault that it names, with the faults that strike those.

// chaosSettings are the parts of a replica's config that reloads change.
type chaosSettings struct {
	label   int // in the provider's config, so a new one needs new processes
	streams int // above the default of limits.streams, which no process depends on
}

func (run *chaosRun) config(s chaosSettings) string {
	provider := strings.Replace(interruptibleConfig("${secret.url}", "10m"), "config: {", fmt.Sprintf("config: {label: v%d, ", s.label), 1)
	return fmt.Sprintf("version: 1\nlimits: {streams: %d}\n", 1024+s.streams) + run.fixedConfig +
		provider + chaosProviderKeys
}

// chaosProviderKeys go on from interruptibleConfig. The environment spares the processes most of their
// garbage collection and scheduling, which leaves the CPU to the gateways.
const chaosProviderKeys = `    credentials: {vault: {path: "secret/tenants/${ns}"}}
    env: {GOGC: "400", GOMAXPROCS: "1"}
`

// vaultConfig lets the replicas log in by AppRole, and returns the config's section for that.
func (run *chaosRun) vaultConfig() string {
	t, v := run.t, run.vault
	v.Write(t, "sys/auth/approle", vaultFields{"type": "approle"})
	v.Write(t, "sys/policies/acl/tofugate", vaultFields{"policy": `path "secret/data/tenants/*" { capabilities = ["read"] }`})
	v.Write(t, "auth/approle/role/tofugate", vaultFields{"token_policies": "tofugate", "token_ttl": "5m"})
	roleID := v.Read(t, "auth/approle/role/tofugate/role-id")["role_id"]
	secretID := v.Write(t, "auth/approle/role/tofugate/secret-id", nil)["secret_id"]
	file := (&site{t: t, dir: t.TempDir()}).write("secret-id", fmt.Sprint(secretID))
	return fmt.Sprintf("vault: {address: %q, auth: {approle: {role_id: %q, secret_id_file: %q}}}\n", v.Address, roleID, file)
}

// chaosReload swaps a config file in, and waits for a text in the log. Without SIGHUP, the gateway must notice by itself.
func chaosReload(r *chaosReplica, config string, hangUp bool, logged string) {
	g := r.current.Load()
	chaosProvoke(g, logged, func() {
		g.site.replace("tofugate.yaml", config)
		if hangUp {
			g.signal(syscall.SIGHUP)
		}
	})
}

func (run *chaosRun) reloadLimits(r *chaosReplica, f chaosFault) {
	r.settings.streams++
	chaosReload(r, run.config(r.settings), f.heads, chaosLogReloaded)
}

func (run *chaosRun) reloadProviders(r *chaosReplica, f chaosFault) {
	g := r.current.Load()
	eventually(run.t, "there is a process to replace", func() bool {
		answer := run.dryRun(g)
		return answer != nil && answer.status < 300
	})
	r.settings.label++
	chaosReload(r, run.config(r.settings), f.heads, chaosLogReplaced)
}

// reloadBrokenFile offers a config with a misspelt key, whose provider would fail every write if it came
// into force. It then puts the good one back, without which the gateway could not start again.
func (run *chaosRun) reloadBrokenFile(r *chaosReplica, f chaosFault) {
	good := run.config(r.settings)
	broken := strings.Replace(good, "${secret.url}", "${secret.absent}", 1) + "wiat: 1s\n"
	chaosReload(r, broken, f.heads, chaosLogRefused)
	time.Sleep(f.length / 4)
	chaosReload(r, good, true, chaosLogReloaded)
}

// sealVault also makes a replica need its secrets anew, since one that has them in hand serves on. Either
// it is killed, and must log in and recover without Vault, or a reload replaces its providers.
func (run *chaosRun) sealVault(f chaosFault) {
	run.vaultStruck.Lock()
	defer run.vaultStruck.Unlock()
	r, giveBack := run.takeReplica()
	defer giveBack()
	run.vault.Seal(run.t)
	defer run.vault.Unseal(run.t)
	if f.heads {
		run.killGateway(r, f)
	} else {
		r.settings.label++
		chaosReload(r, run.config(r.settings), true, chaosLogReloaded)
	}
	eventually(run.t, "a request is refused for want of a secret", func() bool { return chaosLacksSecret(run.dryRun(r.current.Load())) })
	time.Sleep(f.length / 2)
}

func chaosLacksSecret(r *reply) bool {
	return r != nil && r.status == http.StatusServiceUnavailable && strings.Contains(r.body, "cannot be fetched at the moment")
}
