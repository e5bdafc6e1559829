package journal

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"time"

	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// Reader is the part of a store that changes nothing. It gives records opened.
type Reader struct {
	queries
	db *store.Store
}

// queries are the store's reads that need no opening.
type queries interface {
	Namespaces(context.Context) ([]string, error)
	Types(ctx context.Context, namespace string) ([]string, error)
	Usage(ctx context.Context, namespace string) (map[string]int, error)
	Count(context.Context, store.Status) (int64, error)
	Claimant(ctx context.Context, claim string) (*record.Row, error)
	Operation(ctx context.Context, id string) (*store.Operation, error)
	Operations(context.Context, store.OperationFilter) ([]*store.Operation, error)
	OperationTypes(ctx context.Context, namespace string) ([]string, error)
	Keyed(context.Context, store.Idempotency) (op *store.Operation, same bool, err error)
	Steps(ctx context.Context, operation string) ([]store.Step, error)
	CountSteps(ctx context.Context, operations []string) (map[string]map[store.Progress]int, error)
	AwaitingSince(ctx context.Context, before time.Time, limit int) ([]*store.Operation, error)
	Events(context.Context, store.EventFilter) ([]store.Event, error)
	LastEvent(context.Context) (store.Event, error)
	LastEventBefore(context.Context, time.Time) (store.Event, error)
	Plan(ctx context.Context, stack store.Key, id string) ([]byte, error)
}

// NewReader reads a store without being one of its replicas.
func NewReader(db *store.Store) Reader { return Reader{queries: db, db: db} }

// Get returns the record with a key, or nil.
func (r Reader) Get(ctx context.Context, key store.Key) (*record.Record, error) {
	return open(r.db.Get(ctx, key))
}

// GetIfChanged is that of the store.
func (r Reader) GetIfChanged(ctx context.Context, key store.Key, known string) (*record.Record, string, error) {
	row, stamp, err := r.db.GetIfChanged(ctx, key, known)
	if row == nil {
		return nil, stamp, err
	}
	opened, err := record.Open(row)
	return opened, stamp, err
}

// ByUID returns the record with a uid, or nil.
func (r Reader) ByUID(ctx context.Context, uid string) (*record.Record, error) {
	return open(r.db.ByUID(ctx, uid))
}

// List returns records that have no owner, by type and then by name.
func (r Reader) List(ctx context.Context, f store.Filter) ([]*record.Record, error) {
	return openAll(r.db.List(ctx, f))
}

// All yields all that List would give with no limit, and ends after an error. It reads a page at a time,
// whose size is the filter's limit if it has one.
func (r Reader) All(ctx context.Context, f store.Filter) iter.Seq2[*record.Record, error] {
	f.Limit = cmp.Or(f.Limit, 200)
	return func(yield func(*record.Record, error) bool) {
		for more := true; more; {
			records, err := r.List(ctx, f)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, each := range records {
				f.After = each.Key
				if !yield(each, nil) {
					return
				}
			}
			more = len(records) == f.Limit
		}
	}
}

// Scan returns records of every namespace and kind, from the one after a uid.
func (r Reader) Scan(ctx context.Context, after string, limit int) ([]*record.Record, error) {
	return openAll(r.db.Scan(ctx, after, limit))
}

// Expiring returns records whose time has come, the earliest first, but for those that are postponed, and
// those of some namespaces.
func (r Reader) Expiring(ctx context.Context, now time.Time, except []string, limit int) ([]*record.Record, error) {
	return openAll(r.db.Expiring(ctx, now, except, limit))
}

// Members returns an owner's members in the order of their addresses. A nil owner has none.
func (r Reader) Members(ctx context.Context, owner *record.Record) ([]*record.Record, error) {
	if owner == nil {
		return nil, nil
	}
	return openAll(r.db.Members(ctx, owner.UID))
}

// MemberPage returns some of an owner's members, and their neighbours.
func (r Reader) MemberPage(ctx context.Context, f store.MemberFilter) ([]*record.Record, store.Neighbours, error) {
	rows, err := r.db.MemberPage(ctx, f)
	if err != nil {
		return nil, store.Neighbours{}, err
	}
	neighbours, err := r.db.Neighbours(ctx, f.Parent, rows)
	members, err := openAll(rows, err)
	return members, neighbours, err
}

// Holders returns the records of a type, in any namespace, whose object has an id.
func (r Reader) Holders(ctx context.Context, storedType, objectID string) ([]*record.Record, error) {
	return openAll(r.db.Holders(ctx, storedType, objectID))
}

// Referrers returns the records that refer to one.
func (r Reader) Referrers(ctx context.Context, uid string) ([]*record.Record, error) {
	return openAll(r.db.Referrers(ctx, uid))
}

func open(row *record.Row, err error) (*record.Record, error) {
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return record.Open(row)
}

func openAll(rows []*record.Row, err error) ([]*record.Record, error) {
	records := make([]*record.Record, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		records[i], err = record.Open(rows[i])
	}
	if err != nil {
		return nil, err
	}
	return records, nil
}
