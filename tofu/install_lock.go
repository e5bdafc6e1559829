package tofu

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/mod/sumdb/dirhash"
)

// A providerLock is one provider's entry in a file in the format of .terraform.lock.hcl.
type providerLock struct {
	place   string // FILE:LINE
	version *version.Version
	// hashes are of the kind h1, which covers the files of a package. There is one for each
	// platform. The other kind, zh, covers an archive, and so cannot vouch for what is run.
	hashes []string
}

// lockedBy narrows what is wanted to the registry and the version in a lock file, if there is one.
func lockedBy(file string, want wantedProvider) (wantedProvider, error) {
	if file == "" {
		return want, nil
	}
	locks, err := readLocks(file)
	if err != nil {
		return want, err
	}
	for _, host := range want.hosts() {
		locked := want
		locked.host = host
		locked.lock = locks[locked.sourceWithHost()]
		if locked.lock == nil {
			continue
		}
		if len(want.constraint) > 0 && !want.constraint.Check(locked.lock.version) {
			return want, fmt.Errorf("%s locks it at %s; change one of the two versions", locked.lock.place, locked.lock.version)
		}
		return locked.only(locked.lock.version), nil
	}
	listed := cmp.Or(strings.Join(slices.Sorted(maps.Keys(locks)), ", "), "no provider")
	return want, fmt.Errorf("the lock file %s does not list it, and has %s; add it with `tofu providers lock`", file, listed)
}

// readLocks returns the entries of a lock file by their addresses, each with its host.
func readLocks(file string) (map[string]*providerLock, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("reading the lock file: %w", err)
	}
	parsed, faults := hclsyntax.ParseConfig(text, file, hcl.InitialPos)
	if faults.HasErrors() {
		return nil, faults[0] // The others follow from it.
	}
	var content struct {
		Providers []lockBlock `hcl:"provider,block"`
	}
	if faults := gohcl.DecodeBody(parsed.Body, nil, &content); faults.HasErrors() {
		return nil, errors.Join(faults.Errs()...)
	}
	locks := map[string]*providerLock{}
	for _, block := range content.Providers {
		place := fmt.Sprintf("%s:%d", file, block.Range.Start.Line)
		provider, err := parseRequirement(Requirement{Source: block.Address})
		if err != nil || provider.host == "" {
			return nil, fmt.Errorf("%s: %q is not an address of the form HOST/NAMESPACE/TYPE", place, block.Address)
		}
		if first := locks[provider.sourceWithHost()]; first != nil {
			return nil, fmt.Errorf("%s: %s is locked already, at %s", place, provider, first.place)
		}
		locked, err := version.NewSemver(block.Version)
		if err != nil {
			return nil, fmt.Errorf(`%s: %q is not a version such as "3.9.0"`, place, block.Version)
		}
		hashes := slices.DeleteFunc(block.Hashes, func(hash string) bool { return !strings.HasPrefix(hash, "h1:") })
		locks[provider.sourceWithHost()] = &providerLock{place: place, version: locked, hashes: hashes}
	}
	return locks, nil
}

type lockBlock struct {
	Address     string    `hcl:"address,label"`
	Version     string    `hcl:"version"`
	Constraints string    `hcl:"constraints,optional"` // What the version was chosen by. It binds nothing.
	Hashes      []string  `hcl:"hashes,optional"`
	Range       hcl.Range `hcl:",def_range"`
}

// check refuses an unpacked package whose hash is not locked, and calls it by the given name.
// A nil lock takes any.
func (l *providerLock) check(p mirrorPackage, name string) error {
	if l == nil {
		return nil
	}
	dir, err := filepath.EvalSymlinks(p.path)
	if err != nil {
		return err
	}
	hash, err := dirhash.HashDir(dir, "", dirhash.Hash1)
	if err != nil || slices.Contains(l.hashes, hash) {
		return err
	}
	return fmt.Errorf("%s has the hash %s, but %s has %s. If the lock file was made on another platform, run `tofu providers lock -platform=%s`",
		name, hash, l.place, cmp.Or(strings.Join(l.hashes, ", "), "no h1 hash"), mirrorPlatform)
}
