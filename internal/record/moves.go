package record

import (
	"slices"
	"time"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/store"
)

// Each move returns the record's next form, and leaves the record as it is.

// Clone is shallow: the maps and slices of a record are replaced, never changed. It keeps nil.
func (r *Record) Clone() *Record {
	if r == nil {
		return nil
	}
	return new(*r)
}

// Locked is the record as readers see it while an operation writes it.
func (r *Record) Locked(operation string, status store.Status) *Record {
	next := r.Clone()
	next.Lock, next.Status = operation, status
	return next
}

// Written is the record at rest, with the operation that last wrote it.
func (r *Record) Written(operation string, now time.Time) *Record {
	next := r.Clone()
	next.Lock = ""
	next.Operation, next.UpdatedAt = operation, now
	return next
}

// Seen is the record holding an object as a write has left it, or found it.
func (r *Record) Seen(id string, state catalog.Stored, raw *RawState, now time.Time) *Record {
	next := r.Clone()
	next.ObjectID, next.ObservedAt = id, now
	next.State, next.Raw, next.Applied = state, raw, nil
	next.Attempt, next.Status = nil, store.Ready
	if next.Tainted {
		next.Status = store.Failed
	}
	return next
}

// Gone is the record once its object has read as absent. The state stays, so that the object is found
// again if it was only out of sight.
func (r *Record) Gone(now time.Time) *Record {
	next := r.Clone()
	next.Status, next.ObservedAt = store.Missing, now
	return next
}

// Drifting is the record with a drift, which a sum tells from any other. With no sum, it has none.
func (r *Record) Drifting(sum string, now time.Time) *Record {
	next := r.Clone()
	switch sum {
	case "":
		next.Drift, next.DriftedAt = "", time.Time{}
	case r.Drift:
	default:
		next.Drift, next.DriftedAt = sum, now
	}
	return next
}

// Emptied is the record with no trace of an object.
func (r *Record) Emptied(status store.Status) *Record {
	next := r.Clone()
	next.Status, next.Tainted = status, false
	next.ObjectID, next.State = "", catalog.Stored{}
	next.Raw, next.Applied = nil, nil
	next.ImportedAs, next.ClaimedID = "", ""
	return next
}

// Lost is what stands in place of a goal after a create that may or may not have made an object.
func (r *Record) Lost(attempt Attempt) *Record {
	next := r.Emptied(store.Unknown)
	next.Revision-- // the write has not counted
	next.Operation, next.Attempt = attempt.Operation, &attempt
	return next
}

// Holding is the record with another's claims and edges beside its own. The other may be nil.
func (r *Record) Holding(other *Record) *Record {
	next := r.Clone()
	if other != nil {
		next.Claims, next.Edges = Union(r.Claims, other.Claims), Union(r.Edges, other.Edges)
	}
	return next
}

// MovedTo is the member at an address, as the one that stands there.
func (r *Record) MovedTo(address string) *Record {
	next := r.Clone()
	next.Address, next.Deposed = address, false
	return next
}

// SetAside is the member once its replacement may have its address.
func (r *Record) SetAside() *Record {
	next := r.Clone()
	next.Deposed = true
	return next
}

// Released is the member once its stack has let go of its object.
func (r *Record) Released() *Record {
	next := r.Clone()
	next.Status, next.Deposed = store.Dormant, false
	return next
}

// Brief is the owner less its document, which no answer needs. It keeps nil.
func (r *Record) Brief() *Record {
	next := r.Clone()
	if next != nil {
		next.Notes.Document = catalog.Stored{}
	}
	return next
}

// Union returns the texts of some lists, sorted, and each once.
func Union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
