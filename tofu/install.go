package tofu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A Requirement says which provider is wanted. It needs a Source or a Path.
type Requirement struct {
	// Source is an address such as "hashicorp/random" or "example.com/acme/cloud".
	// With no host, either of the OpenTofu and Terraform registries will do.
	Source string
	// Version is exact, or a constraint such as "~> 3.9". Empty means the newest.
	// A pre-release is chosen only when it is asked for.
	Version string
	// Path, if set, is the binary itself, and nothing is searched.
	Path string
}

// A Binary is a provider that is ready to start.
type Binary struct {
	// Path is absolute.
	Path string
	// Source is namespace/type for the OpenTofu and Terraform registries, which count
	// as one, and host/namespace/type for any other. It is empty for a bare path.
	Source string
	// Host is the registry that the Requirement named. It is empty if that named none.
	Host string
	// Version is empty for a path that came without an exact version.
	Version string
	// Warning, if set, says why the binary may not be from that registry.
	Warning string
}

// An Installer finds provider binaries, and downloads those that it lacks.
// It is safe for concurrent use.
type Installer struct {
	// Dirs are filesystem mirrors, packed or unpacked. They need not exist.
	Dirs []string
	// CacheDir keeps what is downloaded or unpacked. Processes can share it.
	// By default it is in the user's cache directory.
	CacheDir string
	// Offline forbids downloads.
	Offline bool
	// LockFile, if set, is the path of a file in the format of .terraform.lock.hcl. Every
	// provider but one at a Path must be in it, gets its version from it, and must have
	// one of its h1 hashes, wherever it is found.
	LockFile string

	// TofuMirror, if set, is the URL of a mirror of OpenTofu's releases, which
	// serves api.json and vVERSION/ARTIFACT.
	TofuMirror string
	// TofuKey, if set, is the armored PGP key that signs those releases, in place
	// of OpenTofu's own.
	TofuKey string
}

// Find returns the binary at req.Path, or else the newest version that fits from
// the first of these to have one: Dirs, CacheDir, the provider's registry.
//
// Downloading is left to `tofu init` or `terraform init`, so the CLI's checks,
// mirrors and credentials apply. Where neither is on PATH, tofu is downloaded first.
//
// If the source names one public registry, and the provider is installed only under the
// other, that version is downloaded anew. Failing that, the installed one is returned
// with a Warning. One that matches the LockFile needs neither.
func (i *Installer) Find(ctx context.Context, req Requirement) (Binary, error) {
	return i.resolve(req, func(want wantedProvider) (foundPackage, error) { return i.find(ctx, want) })
}

// Install finds a provider as [Installer.Find] does, and copies it into the filesystem mirror at
// dir, which is searched too. An Installer with dir among its Dirs then finds it offline.
// An empty dir means CacheDir. The binary at req.Path stays where it is.
func (i *Installer) Install(ctx context.Context, req Requirement, dir string) (Binary, error) {
	return i.resolve(req, func(want wantedProvider) (foundPackage, error) {
		from := *i
		if dir == "" {
			cache, err := i.cache()
			if err != nil {
				return foundPackage{}, err
			}
			dir = cache.providers()
		} else {
			from.Dirs = append([]string{dir}, i.Dirs...)
		}
		found, err := from.find(ctx, want)
		if err != nil {
			return found, err
		}
		original := found.path
		found.mirrorPackage, err = addToMirror(dir, want, found.mirrorPackage)
		if err != nil || found.path == original {
			return found, err
		}
		return found, want.lock.check(found.mirrorPackage, found.path) // Its place may have been taken already.
	})
}

// A foundPackage is unpacked, and matches the lock file if there is one.
type foundPackage struct {
	mirrorPackage
	warning string
}

// resolve returns the binary at req.Path, or else the one in the package that locate returns.
func (i *Installer) resolve(req Requirement, locate func(wantedProvider) (foundPackage, error)) (Binary, error) {
	asked, err := parseRequirement(req)
	if err != nil {
		return Binary{}, err
	}
	if req.Path != "" {
		return binaryAt(req.Path, asked)
	}
	want, err := lockedBy(i.LockFile, asked)
	if err != nil {
		return Binary{}, fmt.Errorf("%s: %w", asked, err)
	}
	found, err := locate(want)
	if err != nil {
		return Binary{}, fmt.Errorf("%s: %w", want, err)
	}
	path, err := providerExecutable(found.path, want.address.Type)
	if err != nil {
		return Binary{}, fmt.Errorf("%s: %w", want, err)
	}
	return Binary{Path: path, Source: want.source(), Host: asked.host, Version: found.version.String(), Warning: found.warning}, nil
}

func binaryAt(path string, want wantedProvider) (Binary, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		_, err = exec.LookPath(path)
	}
	if cause, ok := errors.AsType[*exec.Error](err); ok {
		err = cause.Err
	}
	if err != nil {
		return Binary{}, fmt.Errorf("%s cannot be run: %w", path, err)
	}
	return Binary{Path: path, Source: want.source(), Host: want.host, Version: want.exactVersion()}, nil
}

func (i *Installer) find(ctx context.Context, want wantedProvider) (foundPackage, error) {
	installed, err := i.installed(want)
	if err == nil {
		return foundPackage{mirrorPackage: installed}, want.lock.check(installed, installed.String())
	}
	if _, missing := errors.AsType[notInstalled](err); !missing {
		return foundPackage{}, err
	}
	if slices.Contains(publicRegistries, want.host) {
		either := want
		either.host = ""
		if standIn, err := i.installed(either); err == nil {
			return i.replace(ctx, want, standIn)
		}
	}
	if i.Offline {
		return foundPackage{}, err
	}
	downloaded, err := i.download(ctx, want)
	return foundPackage{mirrorPackage: downloaded}, err
}

// replace chooses between a download, and a package that is filed under the other public registry.
// That one may well be from the wanted registry: the first release filed both under OpenTofu's.
func (i *Installer) replace(ctx context.Context, want wantedProvider, standIn mirrorPackage) (foundPackage, error) {
	mismatch := want.lock.check(standIn, standIn.String())
	if want.lock != nil && mismatch == nil {
		return foundPackage{mirrorPackage: standIn}, nil
	}
	failure := errors.New("downloads are off")
	if !i.Offline {
		downloaded, err := i.download(ctx, want.only(standIn.version))
		if err == nil || ctx.Err() != nil {
			return foundPackage{mirrorPackage: downloaded}, err
		}
		failure = err
	}
	if mismatch != nil {
		return foundPackage{}, errors.Join(mismatch, failure)
	}
	warning := fmt.Sprintf("%s is not installed, so the one under %s stands in: %v", want.only(standIn.version), standIn.host, failure)
	return foundPackage{standIn, warning}, nil
}

// installed returns an unpacked package from Dirs, or else from the cache, or else notInstalled.
func (i *Installer) installed(want wantedProvider) (mirrorPackage, error) {
	mirrored, err := searchMirrors(want, i.Dirs...)
	if err != nil {
		return mirrorPackage{}, err
	}
	best, ok := want.choose(mirrored)
	if ok && !best.packed {
		return best, nil
	}

	cache, err := i.cache()
	if err != nil {
		return mirrorPackage{}, err
	}
	if ok {
		return cache.unpack(best)
	}
	cached, err := searchMirrors(want, cache.providers())
	if err != nil {
		return mirrorPackage{}, err
	}
	if best, ok := want.choose(cached); ok {
		return best, nil
	}
	return mirrorPackage{}, notInstalled{searched: append(slices.Clone(i.Dirs), cache.providers()), others: append(mirrored, cached...)}
}

func (i *Installer) cache() (installCache, error) {
	dir := i.CacheDir
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no cache directory: %w", err)
		}
		dir = filepath.Join(base, "tofugate", "install")
	}
	dir, err := filepath.Abs(dir)
	return installCache(dir), err
}

// notInstalled says that no package fits. Only an offline Installer returns it.
type notInstalled struct {
	searched []string
	others   []mirrorPackage
}

func (e notInstalled) Error() string {
	others := slices.SortedFunc(slices.Values(e.others), func(a, b mirrorPackage) int { return a.version.Compare(b.version) })
	var versions []string
	for _, other := range others {
		versions = append(versions, other.version.String())
	}
	return fmt.Sprintf("not installed for %s, and downloads are off: looked in %s, and found %s", mirrorPlatform,
		strings.Join(e.searched, ", "), cmp.Or(strings.Join(slices.Compact(versions), ", "), "no version of it"))
}
