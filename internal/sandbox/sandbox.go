// Package sandbox confines a child process with Linux's Landlock: to the files and TCP ports of a policy,
// and to a home and a temporary directory of its own. It knows no provider and no config.
//
// Landlock binds the process that asks for it. So the child starts as this same program, under a
// hidden subcommand that restricts itself and then executes the real one. Importing the package adds
// that subcommand.
package sandbox

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// PortsABI is the first version of Landlock that can restrict TCP ports. Linux 6.7 has it.
const PortsABI = 4

const subcommand = "__sandbox"

// Policy is what a process may use, beside its own binary and the System paths. A path that is a
// directory covers all below it.
type Policy struct {
	Read  []string // one that does not exist is passed over
	Write []string // one that does not exist is made, as a directory
	Ports []uint16 // to connect to; nil allows all
}

// System is what every process may read: libraries, certificates, the resolver's files and time zones.
// It has none of /usr or /etc as a whole, where a config may lie, and no device that reads without end.
var System = []string{
	"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache",
	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates",
	"/usr/share/ca-certificates", "/usr/local/share/ca-certificates", "/var/lib/ca-certificates",
	"/etc/resolv.conf", "/etc/hosts", "/etc/host.conf", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services", "/etc/protocols",
	"/run/systemd/resolve/resolv.conf", "/run/systemd/resolve/stub-resolv.conf",
	"/etc/localtime", "/usr/share/zoneinfo",
}

// Confine changes a command so that it runs under the policy. Private is an empty directory, which
// becomes the process's own. Its HOME and TMPDIR are in there, unless the command sets them.
func (p Policy) Confine(cmd *exec.Cmd, private string) error {
	home, temporary := filepath.Join(private, "home"), filepath.Join(private, "tmp")
	p.Read = slices.Concat(p.Read, System, []string{cmd.Path})
	p.Write = slices.Concat(p.Write, []string{private, home, temporary, os.DevNull})
	for _, path := range p.Write {
		if _, err := os.Stat(path); err == nil {
			continue
		}
		if err := os.MkdirAll(path, 0o750); err != nil {
			return fmt.Errorf("sandbox: %w", err)
		}
	}
	policy, err := json.Marshal(p)
	if err != nil {
		return err
	}
	cmd.Args = []string{"tofugate", subcommand, string(policy), cmd.Path}
	cmd.Path = "/proc/self/exe" // which is still this program after an upgrade has replaced its file
	cmd.Env = append([]string{"HOME=" + home, "TMPDIR=" + temporary}, cmd.Env...)
	return nil
}
