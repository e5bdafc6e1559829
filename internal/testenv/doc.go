// Package testenv gives tests real parts: provider binaries, the tofu CLI,
// PostgreSQL, Vault, moto, Kubernetes and the project's own programs. It knows
// nothing of the gateway.
//
// `make tools` installs the versions in pins.txt into a cache: $TOFUGATE_TOOLS
// if set, /var/cache/tofugate for root, and ~/.cache/tofugate for anyone else.
// Programs are also looked for on PATH. A test whose part is missing is skipped
// with a line that says how to get it; under CI=true it fails instead.
//
// Under -short, a test that asks for a server, a real provider or an installed
// program is skipped, whether or not that is there. The test provider is still built.
//
// Servers listen on loopback and stop when their test ends. On Linux they also
// die with a test binary that is killed.
package testenv
