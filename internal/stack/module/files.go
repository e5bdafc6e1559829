package module

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tofugate/tofugate/internal/config"
)

// files is what the functions of a module may read: its packages, less what is no part of a module. No error
// has a path, or tells whether there is a file outside.
type files struct {
	base     string   // of relative paths
	packages []string // as they are named, and with their links followed
	private  []string // patterns for paths inside them
}

var (
	errOutside = errors.New("the path leads out of the module, or to a file that it may not read")
	errNoFile  = located{"the module has no file at this path", fs.ErrNotExist}
	// foreignNames are of what tools leave beside a module, and may hold credentials.
	foreignNames = []string{".git", ".terraform", "*.tfstate", "*.tfstate.*"}
)

func newFiles(s *Source, private []config.Private) *files {
	f := &files{base: s.root.path}
	for _, dir := range s.packages {
		f.packages = append(f.packages, withLinksFollowed(dir)...)
	}
	for _, p := range private {
		for _, path := range withLinksFollowed(p.Path) {
			// A fetched package lies in the data directory, which does not make it private.
			if slices.ContainsFunc(f.packages, func(dir string) bool { _, ok := below(dir, path); return ok }) {
				f.private = append(f.private, path)
			}
		}
	}
	return f
}

func withLinksFollowed(path string) []string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && resolved != path {
		return []string{path, resolved}
	}
	return []string{path}
}

// below returns the names that lead from a directory to a path.
func below(dir, path string) ([]string, bool) {
	relative, err := filepath.Rel(dir, path)
	return strings.Split(relative, string(filepath.Separator)), err == nil && filepath.IsLocal(relative)
}

func (f *files) Abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(f.base, path)
}

// allows looks only at the text of a path.
func (f *files) allows(path string) bool {
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if matchesAny(f.private, dir) {
			return false
		}
	}
	return slices.ContainsFunc(f.packages, func(dir string) bool {
		names, ok := below(dir, path)
		return ok && !slices.ContainsFunc(names, func(name string) bool { return matchesAny(foreignNames, name) })
	})
}

func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := filepath.Match(pattern, text) // a path that is no pattern matches by its text
		return ok || pattern == text
	})
}

// resolve returns the path with its links followed, if both it and that are allowed.
func (f *files) resolve(path string) (string, error) {
	if path = f.Abs(path); !f.allows(path) {
		return "", errOutside
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil && f.allows(resolved) {
		return resolved, nil
	}
	if err == nil {
		return "", errOutside
	}
	for dir := path; err != nil; { // what is missing below a link that leads out is outside too
		dir = filepath.Dir(dir)
		resolved, err = filepath.EvalSymlinks(dir)
	}
	if !f.allows(resolved) {
		return "", errOutside
	}
	return "", errNoFile
}

func (f *files) Open(path string) (io.ReadCloser, int64, error) {
	path, err := f.resolve(path)
	if err != nil {
		return nil, 0, err
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, errors.New("the path is not that of a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, errors.New("the file cannot be read")
	}
	return file, info.Size(), nil
}

func (f *files) Glob(dir, pattern string) ([]string, error) {
	dir = f.Abs(dir)
	start, pattern := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	start = filepath.Join(dir, start)
	resolved, err := f.resolve(start)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	matches, err := doublestar.Glob(os.DirFS(resolved), pattern, doublestar.WithNoFollow())
	if err != nil {
		return nil, errors.New("the pattern is not valid")
	}
	var found []string
	for _, match := range matches {
		path := filepath.Join(start, match)
		if file, _, err := f.Open(path); err == nil {
			_ = file.Close()                       // it was only read
			relative, _ := filepath.Rel(dir, path) // both are absolute
			found = append(found, filepath.ToSlash(relative))
		}
	}
	return found, nil
}
