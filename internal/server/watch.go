package server

import (
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/stack/module"
)

const watchInterval = 250 * time.Millisecond

// watch notices changes to the files that a config is compiled from. It asks after each by its path, so
// it sees a swap of links, as Kubernetes makes for a ConfigMap, and works on any file system.
type watch struct {
	loaded  files           // as they were just before they were read
	last    files           // at the last look
	modules map[string]bool // their directories
}

// files holds nil for a path at which there is none.
type files map[string]os.FileInfo

// newWatch starts from the files as they are, but for those that have been written since a time.
func newWatch(cfg *config.Config, types *catalog.Catalog, since time.Time) *watch {
	w := &watch{loaded: files{}, modules: map[string]bool{}}
	w.add(cfg, types)
	for path, info := range w.loaded {
		if info != nil && info.ModTime().After(since) {
			w.loaded[path] = nil
		}
	}
	return w
}

// add notes those of a config's files that are not watched yet. The others, such as keys and tokens,
// are read anew whenever they are used.
func (w *watch) add(cfg *config.Config, types *catalog.Catalog) {
	paths := []string{cfg.File}
	var modules []string
	for _, b := range cfg.Blueprints {
		paths = append(paths, b.File)
		if b.Local() {
			modules = append(modules, b.Module)
		}
	}
	for _, t := range types.Blueprints() {
		modules = append(modules, t.Blueprint.Dirs...)
	}
	for _, dir := range modules {
		w.modules[dir] = true
		paths = append(paths, moduleFiles(dir)...)
	}
	for _, p := range cfg.Providers {
		paths = append(paths, p.Path)
	}
	for _, path := range paths {
		if _, watched := w.loaded[path]; !watched && path != "" {
			w.loaded[path], _ = os.Stat(path)
		}
	}
}

func moduleFiles(dir string) []string {
	names, _ := module.Files(dir) // a directory that cannot be read has none
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

// changed reports a change once the files have been still from one look to the next, so that none is
// read while it is being written.
func (w *watch) changed() bool {
	before := w.last
	w.last = files{}
	for dir := range w.modules { // a file that is new there counts, unlike any other change to the directory
		for _, path := range moduleFiles(dir) {
			if _, watched := w.loaded[path]; !watched {
				w.loaded[path] = nil
			}
		}
	}
	for path := range w.loaded {
		w.last[path], _ = os.Stat(path)
	}
	return maps.EqualFunc(w.last, before, sameFile) && !maps.EqualFunc(w.last, w.loaded, sameFile)
}

func sameFile(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}
