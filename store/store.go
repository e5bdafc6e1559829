// Package store keeps records and the journal of operations, in SQLite or PostgreSQL, with one body
// of queries for both. A write is one method call and one transaction. Payloads are sealed and
// opaque: the store knows nothing of providers, rules or callers.
package store

import (
	"context"
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"go.opentelemetry.io/otel"

	"github.com/tofugate/tofugate/store/internal/seal"
)

// Errors that say why a read found nothing, or why a write was refused and changed nothing.
var (
	ErrNotFound   = errors.New("store: not found")
	ErrStale      = errors.New("store: the record has changed")
	ErrFenced     = errors.New("store: the operation has ended, or belongs to another replica")
	ErrKeyTaken   = errors.New("store: the idempotency key belongs to another operation")
	ErrReferenced = errors.New("store: another record refers to this one")
	ErrClosed     = errors.New("store: an operation on the whole namespace is running")
)

// ErrRejected wraps an error of the database that repeating cannot cure, such as a missing right or
// a broken constraint. A write that fails so has not been made.
var ErrRejected = errors.New("store: the database rejected the statement")

// ErrUnavailable wraps any other failure of the database. A write that fails so may still have been made,
// and is safe to repeat.
var ErrUnavailable = errors.New("store: the database did not answer")

const instrumentation = "github.com/tofugate/tofugate/store"

var tracer = otel.Tracer(instrumentation)

// Options say where a store is, and how to open it.
type Options struct {
	URL string // of PostgreSQL; empty for SQLite in Dir
	Dir string // the data directory, which also holds the spool
	// Key wraps the data key. With SQLite it may be nil, and a key file is then kept in Dir.
	Key KeyWrapper
	// OldKeys are tried when Key does not open the data key.
	OldKeys []KeyWrapper
	// Lease is how long a replica counts as alive after its last sign of life.
	Lease time.Duration
	// Revisions bounds the history of each record. Zero is DefaultRevisions.
	Revisions int
	// MustExist refuses to make a new store, so that a wrong path is not taken for an empty one, and
	// to migrate an old one under the gateways that are running on it.
	MustExist bool
	// Log is told when Open has to wait for PostgreSQL. It may be nil.
	Log *slog.Logger
}

// Store is an open store. It is safe for concurrent use.
type Store struct {
	db   *database
	keys keyring
	key  *seal.Key // the current one
	opts Options

	anyKey bool // rows open under the earlier keys too; only a rotation sets it
}

// Open connects, migrates and unwraps the data key. Many processes may do so at once.
func Open(ctx context.Context, opts Options) (*Store, error) {
	if _, err := os.Stat(filepath.Join(opts.Dir, sqliteFile)); err != nil && opts.MustExist && opts.URL == "" {
		return nil, fmt.Errorf("there is no store in %s", opts.Dir)
	}
	if err := os.MkdirAll(opts.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("making the data directory: %w", err)
	}
	open := openSQLite
	if opts.URL != "" {
		open = openPostgres
	}
	db, err := open(ctx, opts)
	if err != nil {
		return nil, err
	}
	countRejections(ctx, "", 0) // so that an alert has a series to watch
	s := &Store{db: db, opts: opts}
	if err := s.loadKey(ctx); err != nil {
		return nil, errors.Join(err, db.close())
	}
	return s, nil
}

// Close ends the store's connections.
func (s *Store) Close() error { return s.db.close() }

// Ping checks that the database answers.
func (s *Store) Ping(ctx context.Context) error {
	var one int
	return s.db.row(ctx, "ping", `SELECT 1`, nil, &one)
}

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// NewID returns a unique id. Ids with one prefix sort by the time they were made.
func NewID(prefix string) string {
	id := idAt(time.Now())
	rand.Read(id[7:])
	return prefix + idEncoding.EncodeToString(id[:])
}

func idAt(t time.Time) (id [15]byte) {
	binary.BigEndian.PutUint64(id[:], uint64(max(t.UnixMicro(), 0))<<8)
	return id
}

func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

func timeAt(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}

// seal keeps an absent payload absent.
func (s *Store) seal(plain []byte, place string) []byte {
	if plain == nil {
		return nil
	}
	return s.key.Seal(plain, place)
}

func (s *Store) open(sealed []byte, place string) ([]byte, error) {
	if len(sealed) == 0 {
		return nil, nil
	}
	plain, err := s.key.Open(sealed, place)
	if err != nil && s.anyKey {
		plain, err = s.keys.open(sealed, place)
	}
	if err != nil {
		return nil, fmt.Errorf("store: opening %s: %w", place, err)
	}
	return plain, nil
}

// firstID sorts before every id that is made from the given time on.
func firstID(prefix string, t time.Time) string {
	id := idAt(t)
	return prefix + idEncoding.EncodeToString(id[:])
}
