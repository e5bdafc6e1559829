package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const spoolSuffix = ".sealed"

func (s *Store) spoolDir() string { return filepath.Join(s.opts.Dir, "spool") }

// Spool keeps an outcome in the data directory, sealed, while the database cannot take it. The name
// is one of NewID's, and is used once.
func (s *Store) Spool(name string, outcome []byte) error {
	if err := os.MkdirAll(s.spoolDir(), 0o700); err != nil {
		return err
	}
	return writeDurably(filepath.Join(s.spoolDir(), name+spoolSuffix), s.key.Seal(outcome, "spool "+name))
}

// Spooled returns what is in the spool, by name. It returns all that it can open beside any error.
func (s *Store) Spooled() (map[string][]byte, error) {
	entries, err := os.ReadDir(s.spoolDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	outcomes, failures := map[string][]byte{}, []error{err}
	for _, entry := range entries {
		name, ok := strings.CutSuffix(entry.Name(), spoolSuffix)
		if !ok {
			continue
		}
		outcome, err := os.ReadFile(filepath.Join(s.spoolDir(), entry.Name()))
		if err == nil {
			outcome, err = s.keys.open(outcome, "spool "+name) // a rotation cannot reach a replica's disk
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("store: opening %s in the spool: %w", entry.Name(), err))
			continue
		}
		outcomes[name] = outcome
	}
	return outcomes, errors.Join(failures...)
}

// Unspool drops an outcome that the database now has.
func (s *Store) Unspool(name string) error {
	err := os.Remove(filepath.Join(s.spoolDir(), name+spoolSuffix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// writeDurably makes a private file that is whole or absent after a crash. It never replaces one.
func writeDurably(path string, data []byte) error {
	temp, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := os.Link(temp.Name(), path); err != nil || runtime.GOOS == "windows" {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
