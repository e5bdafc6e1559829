// Package record defines the record: its kinds, its stored format, and the moves that take it from one
// form to the next. It is pure. It reads no clock, opens no store, and knows no process and no caller.
package record

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// Format is the version of Contents, and of the journal's payloads, that this release writes.
const Format = 1

// Row is the part of a record that the store understands.
type Row = store.Record

// Record is a row with its payload read. Its JSON form is a stored format.
type Record struct {
	Row
	Contents `json:"contents"`
}

// Contents is a row's payload. It goes by the provider's names, and holds no write-only value. An
// owner's spec is its inputs, and its state is its outputs.
type Contents struct {
	Format   int               `json:"format"`
	Source   string            `json:"source,omitempty"` // the provider's
	As       string            `json:"as,omitempty"`     // the type's name in the API, for when it is no longer served
	Region   string            `json:"region,omitempty"`
	Spec     catalog.Stored    `json:"spec"`
	State    catalog.Stored    `json:"state"`
	Secret   []string          `json:"secret,omitempty"` // as in catalog.Spec
	Defaults catalog.Defaults  `json:"defaults"`
	Refs     map[string]string `json:"refs,omitempty"`
	Raw      *RawState         `json:"raw,omitempty"`     // nil when no object is known
	Applied  *RawState         `json:"applied,omitempty"` // as the last write left it, if it has drifted since

	ImportID     string `json:"import_id,omitempty"`   // as the type's rule gives it
	ImportedAs   string `json:"imported_as,omitempty"` // the id that its object was imported by
	ClaimedID    string `json:"adopted_as,omitempty"`  // the same, if the object has no id of its own to find it by
	SerializeKey string `json:"turn,omitempty"`

	// Validated sums up the config, and the provider's build, that its last apply was validated with. It is
	// empty if that drew a warning.
	Validated string `json:"validated,omitempty"`

	Tainted   bool     `json:"tainted,omitempty"`    // its create did not finish
	WriteOnly bool     `json:"write_only,omitempty"` // its last apply had write-only values
	LosesData bool     `json:"loses_data,omitempty"`
	Attempt   *Attempt `json:"attempt,omitempty"` // the create that made it Unknown
	Notes     Notes    `json:"notes,omitzero"`
}

// RawState is what the provider needs to know an object again.
type RawState struct {
	// Its Attributes are left out where they are the same as Contents.State.
	tofu.State
	Build string `json:"build"`
}

// Attempt is how to recognize the result of a call.
type Attempt struct {
	Operation string `json:"operation"`
	Planned   []byte `json:"planned,omitempty"` // msgpack, which keeps unknowns
	ImportID  string `json:"import_id,omitempty"`
}

// Notes are what an owner or a member keeps of its document.
type Notes struct {
	// An owner's.
	Document catalog.Stored `json:"document,omitzero"` // the last one applied; none for an instance
	Summary  Summary        `json:"summary,omitzero"`
	Types    []string       `json:"types,omitempty"`  // whoever reads the stack must be allowed to read these
	Origin   string         `json:"origin,omitempty"` // a blueprint's digest, or a fleet's commit

	// A member's, for when its declaration has been deleted.
	Data           bool `json:"data,omitempty"`
	OfModule       bool `json:"module,omitempty"` // so its type need not be in the config
	PreventDestroy bool `json:"prevent_destroy,omitempty"`
	Imported       bool `json:"adopted,omitempty"` // the stack did not make its object
}

// Summary counts what an apply does to the members.
type Summary struct {
	Create  int `json:"create"`
	Update  int `json:"update"`
	Replace int `json:"replace"`
	Delete  int `json:"delete"`
	Release int `json:"release"`
	Move    int `json:"move"`
	Import  int `json:"import"`
	Skipped int `json:"skipped"`
}

// New returns a record that holds nothing, and has never been written.
func New(uid string, key store.Key, now time.Time) *Record {
	row := Row{UID: uid, Key: key, Status: store.Ready, Details: store.Details{CreatedAt: now, UpdatedAt: now}}
	return &Record{Row: row, Contents: Contents{Format: Format}}
}

// Open reads a row's payload.
func Open(row *Row) (*Record, error) {
	r := &Record{Row: *row}
	if err := json.Unmarshal(row.Payload, &r.Contents); err != nil {
		return nil, fmt.Errorf("reading record %s: %w", row.UID, err)
	}
	if r.Format <= Format {
		r.Payload = nil
	}
	return r, nil
}

// Encode returns the row to store. The payload of a newer format stays just as it was read.
func (r *Record) Encode() *Row {
	row := r.Row
	row.Data = r.Notes.Data
	if r.Format <= Format {
		contents := r.Contents
		contents.Format = Format
		row.Payload = Marshal(contents)
	}
	return &row
}

// Marshal writes a stored format.
func Marshal(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("record: %T does not marshal: %v", v, err)) // plain data always does
	}
	return data
}

// Writable refuses a record of a newer format, of which this release may not see all. It allows nil.
func (r *Record) Writable() error {
	if r != nil && r.Format > Format {
		return NotServed("a newer version of the gateway wrote this record")
	}
	return nil
}

// NotServed is the problem with a record that can no longer be written.
func NotServed(format string, args ...any) error {
	return problem.New(problem.NotServed, format+"; the record can still be read, or dropped with ?forget=true", args...)
}

// Kind says what a record stands for. A Stack and an Instance are owners: each has members.
type Kind uint8

// The kinds of record.
const (
	Object   Kind = iota // one object, written by itself
	Stack                // the members of a caller's document
	Instance             // the members of a blueprint
	Member               // one object or data source of an owner
	Many                 // no record's kind, but that of the target of an operation that makes many writes
)

// StackType is the stored type of a stack. No provider's type can have this name.
const StackType = "$stack"

// RolloutType is the type of the target of a rollout.
const RolloutType = "$rollout"

// StackKey is the key of a stack.
func StackKey(namespace, name string) store.Key {
	return store.Key{Namespace: namespace, Type: StackType, Name: name}
}

// KindOf is the kind of the records of a stored type that have no owner.
func KindOf(storedType string) Kind {
	switch {
	case storedType == StackType:
		return Stack
	case strings.HasPrefix(storedType, catalog.BlueprintPrefix):
		return Instance
	case storedType == RolloutType || storedType == store.WholeNamespace:
		return Many
	}
	return Object
}

// Kind says what the record stands for.
func (r *Record) Kind() Kind {
	if r.Parent != "" {
		return Member
	}
	return KindOf(r.Type)
}

// TypeIn finds the record's type, which is nil if it is not served. A member's may be hidden from callers.
func (r *Record) TypeIn(types *catalog.Catalog) *catalog.Type {
	switch {
	case r.Notes.OfModule && r.Notes.Data:
		return types.ModulePart(catalog.DataSources, r.Type, r.Source)
	case r.Notes.OfModule:
		return types.ModulePart(catalog.Resources, r.Type, r.Source)
	case r.Notes.Data:
		return types.AnyData(r.Type)
	case r.Kind() == Member:
		return types.Any(r.Type)
	}
	return types.Recorded(r.Type)
}

// AnyTypeIn is TypeIn for work that is under way, which goes on though its type has been hidden since.
func (r *Record) AnyTypeIn(types *catalog.Catalog) *catalog.Type {
	return cmp.Or(r.TypeIn(types), types.Any(r.Type))
}

// TypeName is what the API calls the record's type t, or last called it if t is nil.
func (r *Record) TypeName(t *catalog.Type) string {
	if t != nil {
		return t.As
	}
	return cmp.Or(r.As, r.Type)
}

// Outdated reports an instance whose blueprint t has been edited since its last write. The type may be nil.
func (r *Record) Outdated(t *catalog.Type) bool {
	return t != nil && t.Blueprint != nil && r.Notes.Origin != "" && r.Notes.Origin != t.Blueprint.Digest
}

// HasObject reports whether the record, as far as it knows, stands for something that exists.
func (r *Record) HasObject() bool { return r != nil && r.Raw != nil && r.Status != store.Missing }

// KnownAs reports whether an import id is one by which the record knows its object.
func (r *Record) KnownAs(id string) bool {
	return slices.Contains([]string{r.ObjectID, r.ImportID, r.ImportedAs, r.ClaimedID}, id)
}

// FullState returns the raw state of a record that has an object, with its attributes.
func (r *Record) FullState() *RawState {
	raw := *r.Raw
	if len(raw.Attributes) == 0 || string(raw.Attributes) == "null" {
		raw.Attributes = r.State.Tree.AppendJSON(nil)
	}
	return &raw
}

// ShownID is the object's id, or "" if it has none that a caller may see. The type may be nil.
func (r *Record) ShownID(t *catalog.Type) string { return (&catalog.View{Type: t}).ID(r.State) }
