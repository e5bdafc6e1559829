package tofu

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hashicorp/go-version"
)

const (
	mirrorPlatform     = runtime.GOOS + "_" + runtime.GOARCH
	providerFilePrefix = "terraform-provider-"
)

// A mirrorPackage is one version of a provider, for this platform, in a filesystem
// mirror. Under HOST/NAMESPACE/TYPE, it is either of:
//
//	VERSION/PLATFORM/
//	terraform-provider-TYPE_VERSION_PLATFORM.zip
type mirrorPackage struct {
	path    string
	host    string // The registry that it is filed under.
	version *version.Version
	packed  bool
	archive string // What it was unpacked from, if it was.
}

func (p mirrorPackage) String() string {
	if p.archive != "" {
		return p.path + ", unpacked from " + p.archive + ","
	}
	return p.path
}

// copiedTo is the copy of the package that a directory holds.
func (p mirrorPackage) copiedTo(dir string) mirrorPackage {
	return mirrorPackage{path: dir, host: p.host, version: p.version}
}

// searchMirrors lists every version of the provider, in the order of the mirrors.
func searchMirrors(want wantedProvider, mirrors ...string) ([]mirrorPackage, error) {
	var packages []mirrorPackage
	for _, mirror := range mirrors {
		for _, host := range want.hosts() {
			found, err := listMirrorPackages(filepath.Join(mirror, host, want.address.Namespace, want.address.Type), want.address.Type)
			if err != nil {
				return nil, fmt.Errorf("searching mirror %s: %w", mirror, err)
			}
			for _, p := range found {
				p.host = host
				packages = append(packages, p)
			}
		}
	}
	return packages, nil
}

// listMirrorPackages passes over what is absent, but not over what is unreadable:
// that would quietly change which version runs.
func listMirrorPackages(dir, providerType string) ([]mirrorPackage, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var packages []mirrorPackage
	for _, entry := range entries {
		p := mirrorPackage{path: filepath.Join(dir, entry.Name())}
		name, packed := strings.CutSuffix(entry.Name(), "_"+mirrorPlatform+".zip")
		if p.packed = packed; packed {
			name = strings.TrimPrefix(name, providerFilePrefix+providerType+"_")
		} else {
			p.path = filepath.Join(p.path, mirrorPlatform)
		}
		// A packed mirror also holds VERSION.json, which can read as a pre-release.
		if p.version, err = version.NewSemver(name); err != nil || strings.HasSuffix(name, ".json") {
			continue
		}
		switch _, err := os.Stat(p.path); {
		case err == nil:
			packages = append(packages, p)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, err
		}
	}
	return packages, nil
}

// providerExecutable finds the binary in an unpacked package. Its name can go on
// after the type, as in terraform-provider-random_v3.9.0_x5.
func providerExecutable(dir, providerType string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	problem := fmt.Errorf("%s holds no %s%s", dir, providerFilePrefix, providerType)
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(entry.Name(), providerFilePrefix+providerType)
		if !ok || rest != "" && rest[0] != '_' && rest[0] != '.' {
			continue
		}
		path, err := exec.LookPath(filepath.Join(dir, entry.Name()))
		if err == nil {
			return path, nil
		}
		problem = err
	}
	return "", problem
}
