package repo

import (
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

const maxFile, maxTotal, maxDepth = 8 << 20, 64 << 20, 1024

// read returns the commit's hash even beside an error.
func read(repository *git.Repository, hash plumbing.Hash, below string) (*Commit, error) {
	commit, err := repository.CommitObject(hash)
	if err != nil {
		return nil, fmt.Errorf("reading the commit %s: %w", hash, err)
	}
	c := &Commit{Hash: hash.String(), Files: map[string][]byte{}}
	tree, err := commit.Tree()
	if err != nil {
		return c, unreadable("the commit "+c.Hash, err)
	}
	if below = path.Clean("/" + below)[1:]; below != "" {
		if tree, err = tree.Tree(below); err != nil {
			return c, fmt.Errorf("the commit %s has no directory %q", hash, below)
		}
	}
	r := &reader{repository: repository, files: c.Files}
	return c, r.directory(below, tree)
}

// reader walks a tree itself. go-git's walk loads files that are not wanted, and takes a directory
// that it cannot load for the end, so that a fleet would seem to have lost its other files.
type reader struct {
	repository *git.Repository
	files      map[string][]byte
	total      int64
}

func (r *reader) directory(dir string, tree *object.Tree) error {
	if strings.Count(dir, "/") > maxDepth {
		return fmt.Errorf("%.80s… is nested too deeply", dir)
	}
	for _, entry := range tree.Entries {
		var err error
		name := path.Join(dir, entry.Name)
		switch extension := strings.ToLower(path.Ext(name)); {
		case strings.HasPrefix(entry.Name, "."), entry.Mode == filemode.Submodule: // such as .github
		case entry.Mode == filemode.Dir:
			err = r.subdirectory(name, entry.Hash)
		case extension != ".yaml" && extension != ".yml":
		case entry.Mode == filemode.Symlink:
			err = fmt.Errorf("%s is a link, and links are not followed", name)
		default:
			err = r.file(name, entry.Hash)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) subdirectory(name string, hash plumbing.Hash) error {
	tree, err := r.repository.TreeObject(hash)
	if err != nil {
		return unreadable(name, err)
	}
	return r.directory(name, tree)
}

func (r *reader) file(name string, hash plumbing.Hash) error {
	blob, err := r.repository.BlobObject(hash)
	if err != nil {
		return unreadable(name, err)
	}
	r.total += blob.Size
	if blob.Size > maxFile || r.total > maxTotal {
		return fmt.Errorf("%s is too large: a file may have %d MiB, and all together %d MiB", name, maxFile>>20, maxTotal>>20)
	}
	content, err := blob.Reader()
	if err != nil {
		return unreadable(name, err)
	}
	defer content.Close()
	r.files[name], err = io.ReadAll(content)
	return err
}

func unreadable(name string, err error) error {
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		return fmt.Errorf("the repository lacks the content of %s; if it is a partial clone, check that out, or clone without --filter", name)
	}
	return fmt.Errorf("reading %s: %w", name, err)
}
