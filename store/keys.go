package store

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tofugate/tofugate/store/internal/seal"
)

// KeyWrapper protects the data key, which seals everything else.
type KeyWrapper interface {
	Name() string
	Wrap(ctx context.Context, plain []byte) ([]byte, error)
	Unwrap(ctx context.Context, wrapped []byte) ([]byte, error)
}

// KeyFile is the path of a file that holds 32 bytes in base64.
type KeyFile string

const (
	dataKeyPlace = "the data key"
	stillCurrent = `id = $1 AND length(wrapped) > 0` // a rotation empties the row of the key that it replaces
)

// errRotated counts as an outage, so that outcomes wait in the spool for the next start.
var errRotated = fmt.Errorf("%w: the data key has been rotated since this process started; restart it", ErrUnavailable)

// Name is the file's path.
func (f KeyFile) Name() string { return string(f) }

// Wrap encrypts under the file's key.
func (f KeyFile) Wrap(_ context.Context, plain []byte) ([]byte, error) {
	key, err := f.read()
	if err != nil {
		return nil, err
	}
	return key.Seal(plain, dataKeyPlace), nil
}

// Unwrap decrypts what Wrap made.
func (f KeyFile) Unwrap(_ context.Context, wrapped []byte) ([]byte, error) {
	key, err := f.read()
	if err != nil {
		return nil, err
	}
	plain, err := key.Open(wrapped, dataKeyPlace)
	if err != nil {
		return nil, errors.New("it is not the key that this store was sealed with")
	}
	return plain, nil
}

func (f KeyFile) read() (*seal.Key, error) {
	text, err := os.ReadFile(string(f))
	if err != nil {
		return nil, err
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")))
	if err != nil || len(key) != seal.KeySize {
		return nil, errors.New("it must hold 32 bytes in base64, as `openssl rand -base64 32` prints them")
	}
	return (*seal.Key)(key), nil
}

// loadKey unwraps the data key, after making one for a new store.
func (s *Store) loadKey(ctx context.Context) error {
	ownKey := s.opts.Key == nil
	if ownKey {
		s.opts.Key = KeyFile(filepath.Join(s.opts.Dir, "state.key"))
	}
	id, wrapped, err := s.wrappedKey(ctx)
	if errors.Is(err, ErrNotFound) && s.opts.MustExist {
		return errUnused
	} else if errors.Is(err, ErrNotFound) {
		if err := s.createKey(ctx, ownKey); err != nil {
			return fmt.Errorf("the state key %s: %w", s.opts.Key.Name(), err)
		}
		id, wrapped, err = s.wrappedKey(ctx) // ours, or that of a replica that was quicker
	}
	if err != nil {
		return err
	}
	failures := []error{errors.New("no configured key opens the store")}
	for _, wrapper := range append([]KeyWrapper{s.opts.Key}, s.opts.OldKeys...) {
		plain, err := wrapper.Unwrap(ctx, wrapped)
		ring := parseKeyring(plain)
		if err == nil && len(ring) != id {
			err = errors.New("what it unwrapped is not a data key")
		}
		if err == nil {
			s.keys, s.key = ring, ring.current()
			s.db.keyCheck = &statement{query: `SELECT id FROM keys WHERE ` + stillCurrent, args: []any{id}, refusal: errRotated}
			return nil
		}
		failures = append(failures, fmt.Errorf("  %s: %w", wrapper.Name(), err))
	}
	return errors.Join(failures...)
}

func (s *Store) wrappedKey(ctx context.Context) (id int, wrapped []byte, err error) {
	err = s.db.row(ctx, "key", `SELECT id, wrapped FROM keys ORDER BY id DESC LIMIT 1`, nil, &id, &wrapped)
	return id, wrapped, err
}

func (s *Store) createKey(ctx context.Context, ownKey bool) error {
	if ownKey {
		text := base64.StdEncoding.EncodeToString(seal.NewKey()[:]) + "\n"
		if err := writeDurably(s.opts.Key.Name(), []byte(text)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	wrapped, err := s.wrap(ctx, keyring{seal.NewKey()})
	if err != nil {
		return err
	}
	return s.db.write(ctx, "key", statement{query: `INSERT INTO keys (id, wrapped) VALUES (1, $1) ON CONFLICT DO NOTHING`, args: []any{wrapped}})
}

// Rekey wraps the data key under the current key, so that the old ones can be dropped. Running
// replicas are not disturbed: the data key itself stays the same.
func (s *Store) Rekey(ctx context.Context) error {
	wrapped, err := s.wrap(ctx, s.keys)
	if err != nil {
		return fmt.Errorf("the state key %s: %w", s.opts.Key.Name(), err)
	}
	return s.db.write(ctx, "rekey", s.replaceWrapped(wrapped))
}

func (s *Store) replaceWrapped(wrapped []byte) statement {
	return statement{query: `UPDATE keys SET wrapped = $2 WHERE ` + stillCurrent, args: []any{len(s.keys), wrapped}, refusal: errRotated}
}

// wrap makes sure that the result opens. A transit policy may allow encryption alone, which would
// lock the store for good.
func (s *Store) wrap(ctx context.Context, ring keyring) ([]byte, error) {
	wrapped, err := s.opts.Key.Wrap(ctx, ring.bytes())
	if err != nil {
		return nil, err
	}
	if back, err := s.opts.Key.Unwrap(ctx, wrapped); err != nil || string(back) != string(ring.bytes()) {
		return nil, errors.Join(errors.New("it does not open what it wraps"), err)
	}
	return wrapped, nil
}
