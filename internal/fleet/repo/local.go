package repo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	gitconfig "github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// Local reads a revision from a repository on this machine, and never from its work tree. Below is a
// path from the top of the repository.
func Local(dir, revision, below string) (*Commit, error) {
	repository, err := open(dir)
	if errors.Is(err, git.ErrRepositoryNotExists) {
		return nil, fmt.Errorf("%s is not the top of a git repository", dir)
	} else if err != nil {
		return nil, fmt.Errorf("opening the repository %s: %w", dir, err)
	}
	if strings.Contains(revision, "@{") || strings.Contains(revision, ":") { // go-git would pass over that part
		return nil, fmt.Errorf("the revision %q has a form that only git can read; give what `git rev-parse` prints for it", revision)
	}
	hash, err := repository.ResolveRevision(plumbing.Revision(cmp.Or(revision, "HEAD")))
	if err != nil {
		return nil, fmt.Errorf("the repository has no commit %q", cmp.Or(revision, "HEAD"))
	}
	return read(repository, *hash, below)
}

// open stands in for git.PlainOpen, which refuses extensions that no reader need know, and finds no
// object that a clone borrows from another.
func open(dir string) (*git.Repository, error) {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(dir, "~/") {
		dir = home + dir[1:]
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	own := filepath.Join(dir, git.GitDirName)
	switch info, err := os.Stat(own); {
	case errors.Is(err, fs.ErrNotExist): // a bare repository
		own = dir
	case err != nil:
		return nil, err
	case !info.IsDir(): // a linked work tree, or a submodule
		if own, err = follow(own, "gitdir: "); err != nil {
			return nil, err
		}
	}
	files := osfs.New(own)
	if common, err := follow(filepath.Join(own, "commondir"), ""); err == nil {
		files = dotgit.NewRepositoryFilesystem(files, osfs.New(common))
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	options := filesystem.Options{AlternatesFS: osfs.New("/")}
	return git.Open(readOnly{filesystem.NewStorageWithOptions(files, cache.NewObjectLRUDefault(), options)}, nil)
}

// follow returns the path that a file holds after a prefix.
func follow(file, prefix string) (string, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	target := strings.TrimSpace(strings.TrimPrefix(string(text), prefix))
	if filepath.IsAbs(target) {
		return target, nil
	}
	return filepath.Join(filepath.Dir(file), target), nil
}

// readOnly is a repository of which only references and objects are read.
type readOnly struct{ *filesystem.Storage }

// Config leaves the extensions out, unless one of them changes how those are stored.
func (r readOnly) Config() (*gitconfig.Config, error) {
	cfg, err := r.Storage.Config()
	if err != nil {
		return nil, err
	}
	for _, extension := range cfg.Raw.Section("extensions").Options {
		if err := checkExtension(extension.Key, extension.Value); err != nil {
			return nil, err
		}
	}
	cfg.Raw.RemoveSection("extensions")
	return cfg, nil
}

var errSHA256 = errors.New("it has SHA-256 objects, and only SHA-1 can be read; " +
	"keep the fleet's files in a repository made with `git init --object-format=sha1`")

func checkExtension(name, value string) error {
	switch strings.ToLower(name) {
	case "noop", "noop-v1", "worktreeconfig", "relativeworktrees", "preciousobjects", "partialclone":
		return nil
	case "objectformat":
		if value == "sha1" {
			return nil
		}
		return errSHA256
	case "refstorage":
		if value == "files" {
			return nil
		}
		return fmt.Errorf("it keeps its references as %s, which cannot be read; use a copy made with `git clone --ref-format=files`", value)
	}
	return fmt.Errorf("it needs extensions.%s, which is not known; use a clone without that, or a URL that serves it", name)
}
