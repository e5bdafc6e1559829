// Package stack plans and applies many objects as one: a caller's stack, or an instance of a blueprint.
// The planner reads and returns a Plan, and the runner carries one out. Each member is written by the
// engine, as a single object is. The package knows no caller, and asks the Permit that it is given.
//
// One operation at a time holds the lock on an owner, and with it the right to write the members.
package stack

import (
	"time"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/internal/stack/module"
	"github.com/tofugate/tofugate/store"
)

// Stacks plans and applies with one catalog.
type Stacks struct {
	Catalog *catalog.Catalog
	Engine  *engine.Engine
	Journal *journal.Journal
}

// Request asks for a write to an owner. Only Plan looks past its Permit.
type Request struct {
	Key    store.Key
	Owner  *record.Record // unlocked; nil if there is none yet
	Permit Permit

	Module   *module.Module // nil for a document
	Instance module.Instance

	Document *document.Document // nil for a module
	Values   *doc.Node          // the inputs; nil for the document's own `values`
	Texts    map[string]string  // inputs from a query, which win
	Labels   map[string]string
	Replace  []document.Address // to be replaced even if nothing asks for that
	Origin   string             // as in record.Notes
	// KeepUnknown refuses to create again what an interrupted create may have made, even where a
	// look for it finds nothing.
	KeepUnknown bool
	// Look says that the plan will not be applied. It reads every member however fresh, and opens no
	// ephemeral value, since that may issue a credential.
	Look bool
}

// refresh is the age from which a record is read again.
func (r Request) refresh() time.Duration {
	if r.Document == nil || r.Look {
		return 0
	}
	return r.Document.Refresh
}

// Permit returns an error unless a verb may be used on a type, by its name in the API. A nil Permit
// allows nothing.
type Permit func(verb auth.Verb, typeName string) error

// AllowAll is the Permit for what the operator has written.
func AllowAll(auth.Verb, string) error { return nil }

func (p Permit) check(verb auth.Verb, typeName string) error {
	if p == nil {
		return problem.New(problem.Forbidden, "nothing grants %s for %s", verb, typeName)
	}
	return p(verb, typeName)
}

// policy is all that differs between the kinds of owner.
type policy struct {
	// private says that the document is the operator's. It may use hidden types, it is not stored, and
	// no fault points into it.
	private bool
	// atomic says that a create is taken back unless all of it succeeds.
	atomic bool
}

var policies = map[record.Kind]policy{
	record.Stack:    {},
	record.Instance: {private: true, atomic: true},
}

// neverWhole reports an owner whose create has not succeeded, and so is to be taken back.
func neverWhole(owner *record.Record) bool {
	return policies[owner.Kind()].atomic && owner.Revision == 0
}

// ModeOf says whether a member is an object or a data source.
func ModeOf(r *record.Record) document.Mode {
	if r.Notes.Data {
		return document.Data
	}
	return document.Managed
}
