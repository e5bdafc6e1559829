// Package repo reads the YAML files of one commit from a git repository, with no git program. It
// knows nothing of what they mean.
package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5"
	gitconfig "github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/http"
	"github.com/go-git/go-git/v5/plumbing/transport/ssh"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/rules"
)

// Commit is the YAML files below one path, at one commit. Its JSON form is a stored format.
type Commit struct {
	Hash  string            `json:"hash"`
	Files map[string][]byte `json:"files"` // by their paths from the top of the repository
}

// go-git withholds multi_ack, since it cannot use it to agree on the commits that both sides have.
// Azure DevOps insists on it. Every fetch here starts with no commits, so there is nothing to agree on.
func init() {
	transport.UnsupportedCapabilities = slices.DeleteFunc(transport.UnsupportedCapabilities, func(c capability.Capability) bool {
		return c == capability.MultiACK || c == capability.MultiACKDetailed
	})
}

// Fetch reads the commit that a fleet's ref names now. If that is the known one, which may be nil,
// nothing is downloaded. No error holds a credential.
func Fetch(ctx context.Context, f *config.Fleet, known *Commit) (*Commit, error) {
	if f.Local {
		return Local(f.Repo, f.Ref, f.Path)
	}
	if known != nil && known.Hash == f.Ref {
		return known, nil
	}
	r, err := newRemote(f)
	var commit *Commit
	if err == nil {
		commit, err = r.fetch(ctx, known)
	}
	// This is all that go-git says of a reference whose hash is too long.
	if err != nil && strings.Contains(err.Error(), "no space after hash") {
		err = errSHA256
	}
	if err != nil {
		return commit, fmt.Errorf("fetching the repository: %s", rules.NewScrubber(r.secret).Log(err.Error()))
	}
	return commit, nil
}

type remote struct {
	*config.Fleet
	auth   transport.AuthMethod
	secret string
	ca     []byte
}

// newRemote reads the credentials anew, so that they can be rotated.
func newRemote(f *config.Fleet) (r remote, err error) {
	r.Fleet = f
	endpoint, err := transport.NewEndpoint(f.Repo)
	if err != nil {
		return r, errors.New("repo is not a git URL")
	}
	r.secret = endpoint.Password
	user := cmp.Or(endpoint.User, "git")
	switch {
	case f.TokenFile != "":
		token, err := os.ReadFile(f.TokenFile)
		if err != nil {
			return r, err
		}
		r.secret = strings.TrimSpace(string(token))
		r.auth = &http.BasicAuth{Username: user, Password: r.secret}
	case f.SSHKeyFile != "":
		if r.auth, err = sshAuth(f, user, fmt.Sprintf("%s:%d", endpoint.Host, cmp.Or(endpoint.Port, 22))); err != nil {
			return r, err
		}
	}
	if f.CAFile != "" {
		r.ca, err = os.ReadFile(f.CAFile)
	}
	return r, err
}

// sshAuth trusts the host keys of known_hosts_file, or else of the user's known_hosts.
func sshAuth(f *config.Fleet, user, host string) (transport.AuthMethod, error) {
	keys, err := ssh.NewPublicKeysFromFile(user, f.SSHKeyFile, "")
	if err != nil || f.KnownHostsFile == "" {
		return keys, err
	}
	hosts, err := ssh.NewKnownHostsDb(f.KnownHostsFile)
	if err != nil {
		return nil, err
	}
	keys.HostKeyCallback, keys.HostKeyAlgorithms = hosts.HostKeyCallback(), hosts.HostKeyAlgorithms(host)
	return keys, nil
}

func (r remote) fetch(ctx context.Context, known *Commit) (*Commit, error) {
	repository, err := git.Init(memory.NewStorage(), nil)
	if err != nil {
		return nil, err
	}
	origin, err := repository.CreateRemote(&gitconfig.RemoteConfig{Name: git.DefaultRemoteName, URLs: []string{r.Repo}})
	if err != nil {
		return nil, err
	}
	// A server need not hand out a commit by its hash, so for one it takes the whole history.
	options := &git.FetchOptions{Auth: r.auth, CABundle: r.ca, Tags: git.AllTags}
	hash := plumbing.NewHash(r.Ref)
	if !plumbing.IsHash(r.Ref) {
		references, err := origin.ListContext(ctx, &git.ListOptions{Auth: r.auth, CABundle: r.ca, PeelingOption: git.AppendPeeled})
		if err != nil {
			return nil, err
		}
		var name plumbing.ReferenceName
		if name, hash = find(references, r.Ref); name == "" {
			return nil, fmt.Errorf("it has no branch or tag %q", cmp.Or(r.Ref, "HEAD"))
		}
		if known != nil && known.Hash == hash.String() {
			return known, nil
		}
		options.Depth, options.Tags, options.RefSpecs = 1, git.NoTags, []gitconfig.RefSpec{gitconfig.RefSpec("+" + name + ":refs/fetched")}
	}
	if err := origin.FetchContext(ctx, options); err != nil {
		return nil, err
	}
	if options.Depth > 0 { // the branch may have moved since it was listed
		fetched, err := repository.ResolveRevision("refs/fetched")
		if err != nil {
			return nil, err
		}
		hash = *fetched
	}
	return read(repository, hash, r.Path)
}

// find returns the reference that a short name means, and the commit that it leads to.
func find(references []*plumbing.Reference, ref string) (plumbing.ReferenceName, plumbing.Hash) {
	byName := map[plumbing.ReferenceName]*plumbing.Reference{}
	for _, reference := range references {
		byName[reference.Name()] = reference
	}
	ref = cmp.Or(ref, "HEAD")
	for _, name := range []plumbing.ReferenceName{plumbing.ReferenceName(ref), plumbing.NewBranchReferenceName(ref), plumbing.NewTagReferenceName(ref)} {
		reference := byName[name]
		if reference != nil && reference.Type() == plumbing.SymbolicReference {
			reference = byName[reference.Target()]
		}
		if reference != nil {
			return reference.Name(), cmp.Or(byName[reference.Name()+"^{}"], reference).Hash()
		}
	}
	return "", plumbing.ZeroHash
}
