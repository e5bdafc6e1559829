package gateway

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

const (
	reusedRecords = 4096
	reusedBytes   = 8 << 10 // of one answer
)

// reused keeps what reads have worked out from records. Each read still asks the store whether its record
// has changed, so no replica ever answers from an old one. It is safe for concurrent use.
type reused[V any] struct {
	values *lru.Cache[store.Key, stamped[V]]
}

type stamped[V any] struct {
	stamp string
	value V
}

func newReused[V any]() reused[V] {
	values, _ := lru.New[store.Key, stamped[V]](reusedRecords) // which fails only for a size of 0
	return reused[V]{values}
}

// get returns what derive makes of the record with a key, or store.ErrNotFound. Derive also says whether
// its value is small enough to keep.
func (r reused[V]) get(ctx context.Context, j *journal.Journal, key store.Key, derive func(*record.Record) (V, bool)) (none V, _ error) {
	kept, _ := r.values.Get(key)
	changed, stamp, err := j.GetIfChanged(ctx, key, kept.stamp)
	if err != nil {
		r.values.Remove(key)
		return none, err
	}
	if changed == nil {
		return kept.value, nil
	}
	value, keep := derive(changed)
	if keep {
		r.values.Add(key, stamped[V]{stamp, value})
	} else {
		r.values.Remove(key)
	}
	return value, nil
}
