package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/tofugate/tofugate/internal/retry"
)

// Replica is one running gateway, and its lease. The database's clock decides when a lease has
// lapsed; the replica's own clock tells it, cautiously, when that may have happened.
type Replica struct {
	ID string

	store *Store
	sole  *flock.Flock // with SQLite, a lock on the file stands in for the lease
	stop  context.CancelFunc
	done  chan struct{}

	mu           sync.Mutex
	term         int64
	since, until time.Time
}

// Join makes this process a replica until Leave. A SQLite store has room for one.
func (s *Store) Join(ctx context.Context, log *slog.Logger) (*Replica, error) {
	r := &Replica{ID: NewID("replica_"), store: s}
	if s.db.file != "" {
		var err error
		if r.sole, err = s.lockFile(); err != nil {
			return nil, err
		} else if r.sole == nil {
			return nil, fmt.Errorf("another tofugate is serving from %s; give each its own data directory, or use PostgreSQL for replicas", s.opts.Dir)
		}
		if err := s.db.checkKey(ctx); err != nil {
			return nil, errors.Join(err, r.sole.Close())
		}
		s.db.replica.Store(r)
		return r, nil
	}
	waiting, cancel := context.WithTimeout(ctx, startLeases*s.opts.Lease)
	defer cancel()
	err := r.renew(ctx)
	if errors.Is(err, ErrUnavailable) && ctx.Err() == nil {
		log.Warn("cannot take a lease yet", "error", err)
		err = retry.While(waiting, ErrUnavailable, time.Second, func() error { return r.renew(ctx) })
	}
	if err != nil {
		return nil, fmt.Errorf("taking a lease: %w", err)
	}
	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	r.done = make(chan struct{})
	go r.keep(ctx, log)
	s.db.replica.Store(r)
	return r, nil
}

// lockFile takes the lock of a SQLite store. It returns nil if another holds that.
func (s *Store) lockFile() (*flock.Flock, error) {
	lock := flock.New(s.db.file + ".lock")
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("locking the store: %w", err)
	} else if !locked {
		return nil, nil
	}
	return lock, nil
}

func (r *Replica) keep(ctx context.Context, log *slog.Logger) {
	defer close(r.done)
	lease, failing := r.store.opts.Lease, false
	for {
		pause := lease / 4
		if failing {
			pause = min(lease/10, 250*time.Millisecond)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		err := r.renew(ctx)
		if errors.Is(err, ErrUnavailable) && ctx.Err() == nil {
			r.store.db.connector.retire() // no other call may have a deadline by which to notice
		}
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn("cannot renew the lease; no write starts once it lapses", "error", err)
		} else if err == nil && failing {
			log.Info("renewed the lease")
		}
		failing = err != nil
	}
}

func (r *Replica) renew(ctx context.Context) error {
	db, lease := r.store.db, r.store.opts.Lease
	ctx, cancel := context.WithTimeout(ctx, max(lease/2, time.Second))
	defer cancel()
	asked := time.Now() // the database starts the lease no earlier than this
	err := db.writeOn(ctx, db.lease, "renew", *db.keyCheck, statement{
		query: `INSERT INTO replicas (id, expires_at) VALUES ($1, ` + db.now + ` + $2)
			ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at`,
		args: []any{r.ID, lease.Microseconds()},
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if err != nil {
		r.since = now // the others may be failing too, and a new primary may have another clock
		return err
	}
	if !now.Before(r.until) {
		r.term, r.since = r.term+1, now
	}
	r.until = asked.Add(lease)
	return nil
}

// Term reports whether the lease is surely held. Between two calls that give the same term it was
// held throughout, so no other replica can have taken over an operation.
func (r *Replica) Term() (term int64, held bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.term, r.sole != nil || time.Now().Before(r.until)
}

// established reports whether the lease has been held for its whole length, with no failed renewal.
// After an outage every lease has lapsed, and the others need that long to renew theirs.
func (r *Replica) established() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.sole != nil || time.Now().Before(r.until) && time.Since(r.since) >= r.store.opts.Lease
}

func (r *Replica) lapsed(column string) string {
	return `NOT EXISTS (SELECT 1 FROM replicas WHERE replicas.id = ` + column + ` AND expires_at > ` + r.store.db.now + `)`
}

// Unattended returns the running operations that may need recovery: this replica's own, of which it
// knows best, and those of replicas whose lease has lapsed.
func (r *Replica) Unattended(ctx context.Context) ([]*Operation, error) {
	q := newQuery(selectOperations+` FROM operations o WHERE o.status = 'running' AND `+unsucceeded+` AND (o.replica = ?`, r.ID)
	if r.established() {
		q.add(` OR ` + r.lapsed("o.replica"))
	}
	return r.store.operations(ctx, "unattended", q.add(`) ORDER BY o.id`))
}

// TakeOver makes an unattended operation this replica's, and so fences the one that had it. It
// returns ErrFenced if the operation has ended, or is being attended to after all.
func (r *Replica) TakeOver(ctx context.Context, o *Operation) error {
	if o.Replica != r.ID && !r.established() {
		return ErrFenced // an outage has come between, so its owner may only seem to have lapsed
	}
	err := r.store.db.write(ctx, "take over", statement{
		query: `UPDATE operations SET replica = $2 WHERE id = $1 AND status = 'running' AND replica = $3
			AND (replica = $2 OR ` + r.lapsed("$3") + `)`,
		args:    []any{o.ID, r.ID, o.Replica},
		refusal: ErrFenced,
	})
	if err == nil {
		o.Replica = r.ID
	}
	return err
}

// Leave gives the lease up, so that whatever this replica left unfinished can be settled at once.
func (r *Replica) Leave(ctx context.Context) error {
	r.store.db.replica.CompareAndSwap(r, nil)
	if r.sole != nil {
		return r.sole.Close()
	}
	r.stop()
	<-r.done
	r.mu.Lock()
	r.until = time.Time{}
	r.mu.Unlock()
	db := r.store.db
	// A replica with no row has lapsed, so the rows of those that crashed can go too.
	err := db.writeOn(ctx, db.lease, "leave", statement{query: `DELETE FROM replicas WHERE id = $1 OR expires_at < ` + db.now, args: []any{r.ID}})
	if err != nil {
		return fmt.Errorf("giving up the lease: %w", err)
	}
	return nil
}
