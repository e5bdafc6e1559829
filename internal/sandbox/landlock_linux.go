package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/landlock-lsm/go-landlock/landlock"
	kernel "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// ABI returns the version of Landlock that the kernel has, or why it has none.
func ABI() (int, error) {
	abi, err := kernel.LandlockGetABIVersion()
	switch {
	case errors.Is(err, syscall.EOPNOTSUPP):
		return 0, errors.New("the kernel has Landlock, but was booted without it: add it to the lsm= parameter")
	case err != nil:
		return 0, fmt.Errorf("the kernel offers no Landlock (%w): it takes Linux 5.13, and a container runtime that passes the calls on", err)
	}
	return abi, nil
}

// The subcommand runs as the package is initialised, for two reasons. The rest of the program would add
// milliseconds to each start. And only now is it sure to be on the first thread, which is the one that
// dies with its parent, and keeps that through an exec.
func init() {
	if len(os.Args) == 4 && os.Args[1] == subcommand {
		fmt.Fprintln(os.Stderr, "sandbox:", enter(os.Args[2], os.Args[3]))
		os.Exit(1)
	}
}

// enter restricts this thread, and makes the binary of it. It returns only if that fails.
func enter(policy, binary string) error {
	var p Policy
	if err := json.Unmarshal([]byte(policy), &p); err != nil {
		return err
	}
	abi, err := ABI()
	if err != nil {
		return err
	}
	config, rules := p.ruleset(abi)
	fd, flags, err := config.NewRulesetFD(rules...)
	if err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if err := kernel.LandlockRestrictSelf(fd, flags); err != nil {
		return err
	}
	err = syscall.Exec(binary, []string{binary}, os.Environ())
	return fmt.Errorf("cannot run %s; if it is a script, list its interpreter under sandbox.read: %w", binary, err)
}

// versions holds all that each ABI can restrict. The library's best effort is not used, since it does
// nothing, and says nothing, where it falls short.
var versions = []landlock.Config{
	landlock.V1, landlock.V2, landlock.V3, landlock.V4, landlock.V5, landlock.V6, landlock.V7, landlock.V8, landlock.V9,
}

func (p Policy) ruleset(abi int) (landlock.Config, []landlock.Rule) {
	config := versions[min(abi, len(versions))-1]
	config.HandledAccessNet = 0
	var rules []landlock.Rule
	if p.Ports != nil && abi >= PortsABI {
		config.HandledAccessNet = kernel.AccessNetConnectTCP
		for _, port := range p.Ports {
			rules = append(rules, landlock.ConnectTCP(port))
		}
	}
	grant := func(paths []string, access landlock.AccessFSSet) {
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				rules = append(rules, landlock.PathAccess(access&config.HandledAccessFS, path))
			} else if err == nil {
				rules = append(rules, landlock.PathAccess(access&config.HandledAccessFS&ofFiles, path))
			}
		}
	}
	grant(p.Read, reading)
	grant(p.Write, writing)
	return config, rules
}

const (
	reading = kernel.AccessFSExecute | kernel.AccessFSReadFile | kernel.AccessFSReadDir
	// Not devices, through which root could read the disk.
	writing = reading | kernel.AccessFSWriteFile | kernel.AccessFSTruncate | kernel.AccessFSRemoveDir | kernel.AccessFSRemoveFile |
		kernel.AccessFSMakeDir | kernel.AccessFSMakeReg | kernel.AccessFSMakeSock | kernel.AccessFSMakeFifo | kernel.AccessFSMakeSym |
		kernel.AccessFSRefer | kernel.AccessFSResolveUnix
	// ofFiles are the rights that mean something for a path that is no directory.
	ofFiles = kernel.AccessFSExecute | kernel.AccessFSReadFile | kernel.AccessFSWriteFile | kernel.AccessFSTruncate | kernel.AccessFSResolveUnix
)
