package tofu

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	tfaddr "github.com/hashicorp/terraform-registry-address"
)

// publicRegistries serve the same providers under the same names, though not always the same builds.
var publicRegistries = []string{"registry.opentofu.org", "registry.terraform.io"}

// A wantedProvider is a parsed Requirement.
type wantedProvider struct {
	address    tfaddr.Provider // Zero for a bare path.
	host       string          // The registry that is asked for. Empty if either public one will do.
	constraint version.Constraints
	lock       *providerLock // Nil if there is no lock file.
}

func parseRequirement(req Requirement) (want wantedProvider, err error) {
	if req.Source == "" && req.Path == "" {
		return want, errors.New("a provider needs a source or a path")
	}
	if req.Source != "" {
		if want.address, err = parseProviderSource(req.Source); err != nil {
			return want, fmt.Errorf("source %q: %w", req.Source, err)
		}
		if strings.Count(req.Source, "/") == 2 {
			want.host = want.address.Hostname.String()
		}
	}
	if req.Version != "" {
		if want.constraint, err = parseVersionConstraint(req.Version); err != nil {
			return want, fmt.Errorf(`version %q is neither a version such as "3.9.0" nor a constraint such as "~> 3.9"`, req.Version)
		}
	}
	return want, nil
}

// NormalizeSource writes a provider's address as [Binary.Source] has it, so that
// two addresses of one provider are equal.
func NormalizeSource(source string) (string, error) {
	want, err := parseRequirement(Requirement{Source: source})
	if err != nil {
		return "", err
	}
	return want.source(), nil
}

func parseProviderSource(source string) (tfaddr.Provider, error) {
	if !strings.Contains(source, "/") {
		source = "hashicorp/" + source // As the CLIs read it.
	}
	address, err := tfaddr.ParseProviderSource(source)
	if err != nil {
		return address, err
	}
	// The host becomes a directory, and its Unicode form can normalise to "..".
	if strings.HasPrefix(address.Hostname.String(), ".") {
		return address, errors.New("its host starts with a dot")
	}
	return address, address.Validate()
}

// go-version and the CLIs read two things differently. Only go-version takes a
// leading "v", and only the CLIs keep "~> 3" below 4.
var (
	versionPrefix    = regexp.MustCompile(`(^|[\s,=<>])v(\d)`)
	pessimisticMajor = regexp.MustCompile(`(~>\s*\d+)\s*(,|$)`)
)

func parseVersionConstraint(text string) (version.Constraints, error) {
	text = versionPrefix.ReplaceAllString(strings.TrimSpace(text), "$1$2")
	return version.NewConstraint(pessimisticMajor.ReplaceAllString(text, "$1.0$2"))
}

// hosts are the directories of a mirror that can hold the provider.
func (w wantedProvider) hosts() []string {
	if w.host == "" {
		return publicRegistries
	}
	return []string{w.host}
}

// placeIn is where an unpacked mirror keeps a package of the provider.
func (w wantedProvider) placeIn(mirror string, p mirrorPackage) string {
	return filepath.Join(mirror, p.host, w.address.Namespace, w.address.Type, p.version.String(), mirrorPlatform)
}

// source is as Binary.Source has it.
func (w wantedProvider) source() string {
	switch {
	case w.address.IsZero():
		return ""
	case slices.Contains(publicRegistries, w.address.Hostname.String()):
		return w.address.Namespace + "/" + w.address.Type
	}
	return w.address.String()
}

// sourceWithHost is the address to ask a CLI for.
func (w wantedProvider) sourceWithHost() string {
	if slices.Contains(publicRegistries, w.host) {
		return w.host + "/" + w.source()
	}
	return w.source()
}

func (w wantedProvider) String() string {
	return strings.TrimSpace(w.sourceWithHost() + " " + w.constraint.String())
}

// only narrows what is wanted to one version.
func (w wantedProvider) only(v *version.Version) wantedProvider {
	w.constraint = version.MustConstraints(version.NewConstraint(v.String()))
	return w
}

// exactVersion is empty unless the constraint is a single version.
func (w wantedProvider) exactVersion() string {
	v, err := version.NewVersion(strings.TrimLeft(w.constraint.String(), "= "))
	if err != nil {
		return ""
	}
	return v.String()
}

// choose returns the newest package that fits, and the first among equals.
func (w wantedProvider) choose(packages []mirrorPackage) (best mirrorPackage, ok bool) {
	prereleases := slices.ContainsFunc(w.constraint, (*version.Constraint).Prerelease)
	for _, p := range packages {
		fits := w.constraint.Check(p.version) && (prereleases || p.version.Prerelease() == "")
		if fits && (!ok || p.version.GreaterThan(best.version)) {
			best, ok = p, true
		}
	}
	return best, ok
}
