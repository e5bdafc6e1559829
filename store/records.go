package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/tofugate/tofugate/store/internal/seal"
)

// Key names a record that has no parent. Type is the provider's name for it.
type Key struct {
	Namespace string `json:"namespace"`
	Type      string `json:"type"`
	Name      string `json:"name"`
}

// Status says what a record's object is like, or what is being done to it.
type Status string

// The statuses of a record.
const (
	Ready    Status = "ready"
	Creating Status = "creating"
	Updating Status = "updating"
	Deleting Status = "deleting"
	Failed   Status = "failed"
	Missing  Status = "missing"
	Unknown  Status = "unknown"
	Dormant  Status = "dormant" // its stack no longer declares it, and leaves its object alone
)

// Record stands for one object. It is unique by its Key, or, if it has a parent, by its address
// there. Its JSON form is a stored format: the journal and the spool hold it.
type Record struct {
	UID string `json:"uid"`
	Key
	Parent  string `json:"parent,omitempty"`
	Address string `json:"address,omitempty"`
	Deposed bool   `json:"deposed,omitempty"` // it awaits deletion, and another record has its address
	// Data marks a member that only reads, and so has no part in Usage. It is stored as the record is made, and not read back.
	Data    bool   `json:"-"`
	Status  Status `json:"status"`
	Version int64  `json:"version"`        // counts the changes to the row, but for those that are Observed; Commit sets it
	Lock    string `json:"lock,omitempty"` // the operation that is writing it
	Details
	Payload []byte `json:"payload"`
}

// Details are the parts of a record that the database holds only sealed or hashed.
type Details struct {
	Revision   int64             `json:"revision"` // counts the writes that changed something
	ObjectID   string            `json:"object_id,omitempty"`
	Operation  string            `json:"operation,omitempty"` // the last to change it
	Labels     map[string]string `json:"labels,omitempty"`
	Claims     []string          `json:"claims,omitempty"` // each held by one record at most
	Edges      []string          `json:"edges,omitempty"`  // the uids that it refers to
	CreatedAt  time.Time         `json:"created_at"`
	UpdatedAt  time.Time         `json:"updated_at"`
	ObservedAt time.Time         `json:"observed_at,omitzero"`
	ExpiresAt  time.Time         `json:"expires_at,omitzero"`
	ExpiresBy  string            `json:"expires_by,omitempty"` // the caller who asked for that date, if one did
	// DriftedAt is when a read first saw the drift that the record has, and Drift tells that from any other.
	DriftedAt time.Time `json:"drifted_at,omitzero"`
	Drift     string    `json:"drift,omitempty"`
	// Announced is the last revision that has its place in the history, and its event. It is nil if the
	// first release wrote the record.
	Announced *int64 `json:"announced,omitempty"`
}

const selectRecords = `SELECT r.uid, r.namespace, r.type, r.name, r.parent, r.address, r.deposed, r.status, r.version, r.locked_by, r.sealed FROM `

// place binds a sealed value to its row, so that it cannot be moved to another tenant's.
func (r *Record) place() string { return "record " + r.Namespace + "/" + r.Type + "/" + r.UID }

// sealRecord seals the details and the payload together, with a line break between them.
func (s *Store) sealRecord(r *Record, place string) ([]byte, error) {
	details, err := json.Marshal(r.Details)
	if err != nil {
		return nil, err
	}
	return s.seal(slices.Concat(details, []byte{'\n'}, r.Payload), place), nil
}

// openRecord gives a record what sealRecord has sealed.
func (s *Store) openRecord(r *Record, sealed []byte, place string) error {
	plain, err := s.open(sealed, place)
	if err != nil {
		return err
	}
	details, payload, _ := bytes.Cut(plain, []byte{'\n'})
	r.Payload = payload
	if err := json.Unmarshal(details, &r.Details); err != nil {
		return fmt.Errorf("store: reading %s: %w", place, err)
	}
	return nil
}

func (s *Store) scanRecord(rows *sql.Rows) (*Record, error) {
	r, _, err := s.scanSealed(rows)
	return r, err
}

// scanSealed also returns the record's sealed value, which holds until the next row.
func (s *Store) scanSealed(rows *sql.Rows) (*Record, sql.RawBytes, error) {
	r := new(Record)
	var sealed sql.RawBytes
	err := rows.Scan(&r.UID, &r.Namespace, &r.Type, &r.Name, &r.Parent, &r.Address, &r.Deposed, &r.Status, &r.Version, &r.Lock, &sealed)
	if err != nil {
		return nil, nil, err
	}
	if err := s.openRecord(r, sealed, r.place()); err != nil {
		return nil, nil, err
	}
	return r, sealed, nil
}

func (s *Store) records(ctx context.Context, name string, q *query) ([]*Record, error) {
	return collect(ctx, s.db, name, q, s.scanRecord)
}

const byKey = `records r WHERE r.parent = '' AND r.namespace = $1 AND r.type = $2 AND r.name = $3`

// Get returns the record with this key, or ErrNotFound.
func (s *Store) Get(ctx context.Context, key Key) (*Record, error) {
	r, _, err := s.GetIfChanged(ctx, key, "")
	return r, err
}

// Every change to a record seals it anew, and the header of a sealed value is never used again.
var selectStamp = `SELECT substr(r.sealed, 1, ` + strconv.Itoa(seal.HeaderSize) + `) FROM ` + byKey

// GetIfChanged is Get, and also gives the record's stamp. If that is the one which is known already, the
// record is just as it was then, and is returned as nil.
func (s *Store) GetIfChanged(ctx context.Context, key Key, known string) (r *Record, stamp string, err error) {
	args := []any{key.Namespace, key.Type, key.Name}
	if known != "" {
		if err := s.db.row(ctx, "get", selectStamp, args, &stamp); err != nil || stamp == known {
			return nil, stamp, err
		}
	}
	err = s.db.rows(ctx, "get", selectRecords+byKey, args, func(rows *sql.Rows) (err error) {
		var sealed []byte
		if r, sealed, err = s.scanSealed(rows); err == nil {
			stamp = string(sealed[:seal.HeaderSize])
		}
		return err
	})
	if err == nil && r == nil {
		err = ErrNotFound
	}
	return r, stamp, err
}

// ByUID returns the record with this uid, or ErrNotFound.
func (s *Store) ByUID(ctx context.Context, uid string) (*Record, error) {
	return first(s.records(ctx, "get", newQuery(selectRecords+`records r WHERE r.uid = ?`, uid)))
}

// Holders returns the records of a type, in any namespace, whose object has this id.
func (s *Store) Holders(ctx context.Context, typeName, objectID string) ([]*Record, error) {
	return s.records(ctx, "holders", newQuery(selectRecords+`records r WHERE r.object = ? AND r.type = ?`, s.objectSum(objectID), typeName))
}

// Claimant returns the record that holds a claim, or ErrNotFound.
func (s *Store) Claimant(ctx context.Context, claim string) (*Record, error) {
	return first(s.records(ctx, "claim", newQuery(
		selectRecords+`claims c JOIN records r ON r.uid = c.uid WHERE c.claim = ?`, s.key.Sum("claim", claim))))
}

// Referrers returns the records that have an edge to this one.
func (s *Store) Referrers(ctx context.Context, uid string) ([]*Record, error) {
	return s.records(ctx, "referrers", newQuery(
		selectRecords+`edges e JOIN records r ON r.uid = e.source WHERE e.target = ? ORDER BY r.type, r.name`, uid))
}

// Scan returns records of every namespace in the order of their uids, from the one after a uid.
func (s *Store) Scan(ctx context.Context, after string, limit int) ([]*Record, error) {
	return s.records(ctx, "scan", newQuery(selectRecords+`records r WHERE r.uid > ? ORDER BY r.uid LIMIT ?`, after, limit))
}

// Expiring returns records whose ExpiresAt has come, the earliest first, but for those that are postponed, and
// those of some namespaces.
func (s *Store) Expiring(ctx context.Context, now time.Time, except []string, limit int) ([]*Record, error) {
	q := newQuery(selectRecords+`records r WHERE r.expires_at <> 0 AND r.expires_at <= ?`, micros(now))
	for _, namespace := range except {
		q.add(` AND r.namespace <> ?`, namespace)
	}
	return s.records(ctx, "expiring", q.add(` ORDER BY r.expires_at LIMIT ?`, limit))
}

// Postpone keeps a record out of Expiring until a time, or with the zero time for good. Its next write
// undoes that, and after one that has been made meanwhile this does nothing.
func (s *Store) Postpone(ctx context.Context, r *Record, until time.Time) error {
	return s.db.write(ctx, "postpone", statement{
		query: `UPDATE records SET expires_at = $3 WHERE uid = $1 AND version = $2`, args: []any{r.UID, r.Version, micros(until)},
	})
}

// Filter picks a page of a namespace's records.
type Filter struct {
	Namespace string
	Types     []string // nil for all
	Labels    map[string]string
	ObjectID  string
	Status    Status
	Drifted   bool
	After     Key // the last of the page before
	Limit     int
}

// List returns records that have no parent, by type and then by name.
func (s *Store) List(ctx context.Context, f Filter) ([]*Record, error) {
	// With a label, its index gives the order, so a page costs the same however rare the label is.
	q, order := newQuery(selectRecords+`records r WHERE r.parent = ''`), "r"
	for i, key := range slices.Sorted(maps.Keys(f.Labels)) {
		label := s.labelSum(f.Namespace, key, f.Labels[key])
		if i == 0 {
			q, order = newQuery(selectRecords+`labels l CROSS JOIN records r WHERE r.uid = l.uid AND l.label = ?`, label), "l"
		} else {
			q.add(` AND EXISTS (SELECT 1 FROM labels m WHERE m.label = ? AND m.type = r.type AND m.name = r.name)`, label)
		}
	}
	q.add(` AND r.namespace = ?`, f.Namespace)
	q.oneOf(order+".type", f.Types)
	if f.ObjectID != "" {
		q.add(` AND r.object = ?`, s.objectSum(f.ObjectID))
	}
	if q.equal("r.status", string(f.Status)); f.Status != "" && f.Status != Ready {
		q.add(` AND r.status <> 'ready'`) // spelled out, so that the partial index serves
	}
	if f.Drifted {
		q.add(` AND r.drifted_at <> 0`)
	}
	if len(f.Types) == 1 && f.After.Type == f.Types[0] {
		q.add(` AND `+order+`.name > ?`, f.After.Name)
	} else if f.After.Type != "" {
		q.add(` AND (`+order+`.type, `+order+`.name) > (?, ?)`, f.After.Type, f.After.Name)
	}
	return s.records(ctx, "list", q.add(` ORDER BY `+order+`.type, `+order+`.name LIMIT ?`, f.Limit))
}

// Namespaces lists the namespaces that have records, in order.
func (s *Store) Namespaces(ctx context.Context) ([]string, error) {
	// Each round of these two queries leaps to the next value in the index.
	return collect(ctx, s.db, "namespaces", newQuery(`WITH RECURSIVE found (namespace) AS (
		SELECT min(namespace) FROM records WHERE parent = ''
		UNION ALL
		SELECT (SELECT min(namespace) FROM records WHERE parent = '' AND namespace > found.namespace)
		FROM found WHERE found.namespace IS NOT NULL
	) SELECT namespace FROM found WHERE namespace IS NOT NULL`), scanText)
}

// Types lists the types of a namespace's records, in order.
func (s *Store) Types(ctx context.Context, namespace string) ([]string, error) {
	return s.distinctTypes(ctx, `records WHERE parent = '' AND`, namespace)
}

func (s *Store) distinctTypes(ctx context.Context, from, namespace string) ([]string, error) {
	return collect(ctx, s.db, "types", newQuery(`WITH RECURSIVE found (type) AS (
		SELECT min(type) FROM `+from+` namespace = ?
		UNION ALL
		SELECT (SELECT min(type) FROM `+from+` namespace = ? AND type > found.type)
		FROM found WHERE found.type IS NOT NULL
	) SELECT type FROM found WHERE type IS NOT NULL`, namespace, namespace), scanText)
}

// Count returns how many records have this status, which must not be Ready.
func (s *Store) Count(ctx context.Context, status Status) (n int64, err error) {
	err = s.db.row(ctx, "count", `SELECT count(*) FROM records WHERE status <> 'ready' AND status = $1`, []any{string(status)}, &n)
	return n, err
}

func (s *Store) objectSum(id string) []byte {
	if id == "" {
		return nil
	}
	return s.key.Sum("object", id)
}

func (s *Store) labelSum(namespace, key, value string) []byte {
	return s.key.Sum("label", namespace, key, value)
}
