//go:build oracle

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tofugate/tofugate/internal/testenv"
)

// providerSetup is what both sides give a provider.
type providerSetup struct {
	config string // as JSON
	env    map[string]string
}

// startBackend starts the server that a provider needs, if it needs one.
func startBackend(t *testing.T, provider string) providerSetup {
	switch provider {
	case "aws":
		return motoSetup(testenv.Moto(t))
	case "consul":
		server := testenv.Consul(t)
		return providerSetup{config: quote(map[string]any{"address": server.Address, "token": server.Token})}
	case "dns":
		server := testenv.DNS(t)
		return providerSetup{config: quote(map[string]any{"update": []any{map[string]any{
			"server": server.Host, "port": server.Port, "transport": "tcp",
			"key_name": server.KeyName, "key_algorithm": server.KeyAlgorithm, "key_secret": server.KeySecret,
		}}})}
	case "kubernetes":
		cluster := testenv.Kubernetes(t)
		cluster.StartControllers(t)
		return providerSetup{config: quote(map[string]any{
			"host": cluster.URL, "token": cluster.Token(), "cluster_ca_certificate": readText(t, cluster.CAFile),
		})}
	case "postgresql":
		db := newAdminDatabase(t)
		db.exec("CREATE EXTENSION postgres_fdw") // a database can have it only once, so the sides share it
		return providerSetup{config: db.providerConfig()}
	case "vault":
		return providerSetup{config: vaultProviderConfig(testenv.Vault(t))}
	}
	return providerSetup{config: "{}"}
}

// motoSetup makes moto the endpoint of every service. It is the proxy too, for the calls that put a name
// before the endpoint's host.
func motoSetup(moto string) providerSetup {
	return providerSetup{
		config: quote(map[string]any{
			"region": "eu-west-1", "access_key": "key", "secret_key": "secret", "max_retries": 1,
			"http_proxy": moto, "https_proxy": moto, "s3_use_path_style": true, "skip_metadata_api_check": true,
			"endpoints": []any{map[string]string{"iam": moto, "sts": moto}},
		}),
		env: map[string]string{"AWS_ENDPOINT_URL": moto, "AWS_EC2_METADATA_DISABLED": "true"},
	}
}

// setups has the providers of one file of cases, by name.
type setups map[string]providerSetup

// newCLI makes an empty working directory.
func (s setups) newCLI(t *testing.T) oracle {
	configs, env := map[string]string{}, []string{"GOGC=400"}
	for name, setup := range s {
		configs[name] = setup.config
		for key, value := range setup.env {
			env = append(env, key+"="+value)
		}
	}
	cli := newOracle(t, configs)
	cli.env = append(cli.env, env...)
	return cli
}

// serve starts a gateway for these types, which have their rules as JSON. Providers have their built-in profiles.
func (s setups) serve(t *testing.T, types map[string]string) *gateway {
	var config strings.Builder
	config.WriteString("wait: 170s\nproviders:\n")
	for name, setup := range s {
		fmt.Fprintf(&config, "  %q:\n    path: %q\n    config: %s\n", name, testenv.Provider(t, name), setup.config)
		if setup.env != nil {
			fmt.Fprintf(&config, "    env: %s\n", quote(setup.env))
		}
		config.WriteString("    resources:\n")
		for typeName, rules := range types {
			if providerOf(typeName) == name {
				fmt.Fprintf(&config, "      %s: %s\n", typeName, rules)
			}
		}
	}
	return servePlain(t, config.String())
}

func providerOf(typeName string) string {
	name, _, _ := strings.Cut(typeName, "_")
	return name
}
