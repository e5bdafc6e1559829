package tofu

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// An installCache is the absolute path of a directory that holds:
//
//	providers/  an unpacked mirror of what was downloaded
//	unpacked/   the archives of packed mirrors, each under its hash
//	.modules/   Terraform modules, each under a hash of its source and version
//	cli/        tofu, if it had to be downloaded
//	tmp/        work in progress
//
// A directory appears there whole, by one rename, and never changes afterwards.
// So processes share the cache with no lock, and a crash leaves nothing half made.
type installCache string

func (c installCache) path(parts ...string) string {
	return filepath.Join(string(c), filepath.Join(parts...))
}

func (c installCache) providers() string { return c.path("providers") }

// workDir makes a temporary directory, and clears away those that crashes left.
func (c installCache) workDir() (string, error) {
	tmp := c.path("tmp")
	if err := os.MkdirAll(tmp, 0o755); err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(tmp) // Clearing is a courtesy, and the next call tries again.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = os.RemoveAll(filepath.Join(tmp, entry.Name()))
		}
	}
	return os.MkdirTemp(tmp, "")
}

// ensure makes dir exist, by having fill write its content somewhere else first.
func (c installCache) ensure(dir string, fill func(staged string) error) error {
	return publish(dir, c.workDir, fill)
}

// addToMirror copies an unpacked package into any mirror.
func addToMirror(mirror string, want wantedProvider, p mirrorPackage) (mirrorPackage, error) {
	dir := want.placeIn(mirror, p)
	err := publish(dir, stageBeside(dir), func(staged string) error { return copyProviderPackage(staged, os.DirFS(p.path)) })
	return p.copiedTo(dir), err
}

// stageBeside stages where no search looks, and next to dir, since a rename cannot leave its filesystem.
func stageBeside(dir string) func() (string, error) {
	return func() (string, error) {
		if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
			return "", err
		}
		return os.MkdirTemp(filepath.Dir(dir), ".staged-")
	}
}

// publish makes dir exist, by renaming a directory that stage has made and fill has written.
func publish(dir string, stage func() (string, error), fill func(staged string) error) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	staged, err := stage()
	if err != nil {
		return err
	}
	defer os.RemoveAll(staged)
	if err := fill(staged); err != nil {
		return err
	}
	if err := errors.Join(os.Chmod(staged, 0o755), os.MkdirAll(filepath.Dir(dir), 0o755)); err != nil {
		return err
	}
	if err := os.Rename(staged, dir); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil // Another process was first.
}

// unpack files an archive under its hash, so that one replaced in its mirror is unpacked anew.
func (c installCache) unpack(p mirrorPackage) (mirrorPackage, error) {
	file, err := os.Open(p.path)
	if err != nil {
		return p, err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return p, err
	}
	dir := c.path("unpacked", hex.EncodeToString(hash.Sum(nil)))
	err = c.ensure(dir, func(staged string) error {
		archive, err := zip.NewReader(file, size)
		if err != nil {
			return err
		}
		for _, entry := range archive.File {
			if !filepath.IsLocal(entry.Name) {
				return fmt.Errorf("%q leads out of the archive", entry.Name)
			}
		}
		return copyProviderPackage(staged, archive)
	})
	if err != nil {
		return p, fmt.Errorf("unpacking %s: %w", p.path, err)
	}
	return mirrorPackage{path: dir, host: p.host, version: p.version, archive: p.path}, nil
}

// copyProviderPackage writes only directories and regular files. A link on disk
// is followed, and one in an archive is refused.
func copyProviderPackage(dir string, from fs.FS) error {
	return fs.WalkDir(from, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		local, err := filepath.Localize(name)
		if err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(dir, local), 0o755)
		}
		file, err := from.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		if !info.Mode().IsRegular() {
			return fmt.Errorf("%q is not a regular file", name)
		}
		mode := 0o644 | info.Mode()&0o111
		if strings.HasPrefix(name, providerFilePrefix) {
			mode = 0o755 // Archives made on Windows record no modes.
		}
		return installFile(filepath.Join(dir, local), mode, file)
	})
}

// installFile syncs the file, so that a power cut cannot leave the rename without the content.
func installFile(path string, mode fs.FileMode, content io.Reader) error {
	// A child forked meanwhile would hold the file open for writing, and running
	// it would then fail with "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
