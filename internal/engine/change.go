package engine

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// Desired is what a record should be.
type Desired struct {
	Type            *catalog.Type
	Key             store.Key
	Parent, Address string
	Region          string
	Labels          map[string]string
	// Spec may hold unknowns, though a change planned with them cannot be applied. It may be nil if
	// Derive is set and the record has no object.
	Spec *catalog.Spec
	// ImportID names an object to import if the record holds none. With Derive, its spec is then taken
	// from the object.
	ImportID string
	// ImportIdentity names it in place of ImportID, as Type.DecodeIdentity gives it.
	ImportIdentity json.RawMessage
	// State is another tool's record of an object, to import in place of one found by ImportID. It needs
	// Derive, and takes only Secret from Spec.
	State  *tofu.State
	Derive bool
	// Ignore lists attributes, by the API's names, that are set at create and then left as they are.
	Ignore  []rules.Path
	Replace bool // replace the object even if nothing asks for that

	Refs    map[string]string
	Edges   []string
	Targets []*record.Row // must be unchanged when the intent is committed
	Notes   record.Notes
}

// importName is the id or the identity of the object to import, or "" if there is neither.
func (d *Desired) importName() string { return cmp.Or(d.ImportID, string(d.ImportIdentity)) }

// Change is a planned write. It holds write-only values, so it stays in memory.
type Change struct {
	Action        tofu.Action
	Causes        []catalog.Cause // of a replacement
	Remake        bool            // the object to be replaced is the remains of a failed create
	Imports       bool
	ImportID      string    // as it was asked for, if it imports; of an identity, its JSON
	Creates       bool      // the caller has never been told that this record exists
	Before, After cty.Value // null where there is no object
	// Prior is the record as it now is, and Goal as it would be. Either may be nil.
	Prior, Goal *record.Record
	Warnings    []string
	// Touch stores when the object was seen, even if nothing else about the record changes.
	Touch bool
	// StartBy ends the wait for a slot that comes before the intent, unless it is zero.
	StartBy time.Time

	stored        *record.Record // as the store has it
	from, to      site
	destroy, make *tofu.Plan // the calls to make, in this order; either may be nil
	resolved      *catalog.Resolved
	places        map[string]catalog.Place // by claim
	vacant        string                   // an import id at which there must be no object yet
	targets       []*record.Row
	unreferenced  bool
	importedBy    importKind
}

// Replaces reports whether the change replaces an object that a caller may be relying on.
func (c *Change) Replaces() bool { return c != nil && c.Action == tofu.Replace && !c.Remake }

// Adds reports whether the change makes a record where the store has none.
func (c *Change) Adds() bool { return c != nil && c.stored == nil && c.Goal != nil }

// Growth counts the records that a plan makes and drops, by stored type. Data sources have no part in it.
type Growth struct {
	Adds, Drops map[string]int
	Replaces    map[string]bool // the addresses that have two records for a while, which counts as no growth
}

// LosesData reports whether the change destroys an object that holds data. What the record says
// counts too, so that dropping the rule does not evade it.
func (c *Change) LosesData() bool {
	return c != nil && c.destroy != nil && !c.Remake && (c.to.typ.LosesData || c.Prior.LosesData)
}

// Changed points at the attributes that an update or a replacement changes.
func (c *Change) Changed() []string {
	if c == nil || c.Action != tofu.Update && c.Action != tofu.Replace {
		return []string{}
	}
	return c.to.typ.Changed(c.Before, c.After)
}

// Steps counts the provider calls that the change takes. No change takes none.
func (c *Change) Steps() (n int) {
	if c != nil && c.destroy != nil {
		n++
	}
	if c != nil && c.make != nil {
		n++
	}
	return n
}

// Idle reports whether the change would do nothing, to the object or to its record.
func (c *Change) Idle() bool {
	return c.Steps() == 0 && c.Goal != nil && c.stored != nil && !c.Touch && sameRecord(c.Goal, c.stored)
}

// guarded is the change's first commit, which holds only if all is as the plan saw it.
func (c *Change) guarded(after *record.Record) journal.Change {
	return journal.Change{Before: c.stored, After: after, Targets: c.targets, Unreferenced: c.unreferenced}
}

// secret points at the values that are secret before the change, or after it.
func (c *Change) secret() (pointers []string) {
	for _, r := range []*record.Record{c.Prior, c.Goal} {
		if r != nil {
			pointers = record.Union(pointers, r.Secret)
		}
	}
	return pointers
}

func (c *Change) serializeKey() string {
	if c.make == nil {
		return c.Prior.SerializeKey
	}
	return c.Goal.SerializeKey
}

// Harm is what a plan destroys, which its caller must agree to. Each list holds names or addresses.
type Harm struct {
	Destroyed []string
	DataLost  []string // those of Destroyed that hold data
	Replaced  []string // those of DataLost that are still wanted
	// Immutable holds the immutable inputs of an instance that the plan changes, which takes the same consent.
	Immutable []problem.Fault
}

// Add notes a change that destroys an object.
func (h *Harm) Add(name string, c *Change, wanted bool) {
	h.Destroyed = append(h.Destroyed, name)
	if c.LosesData() {
		h.DataLost = append(h.DataLost, name)
	}
	if c.LosesData() && wanted {
		h.Replaced = append(h.Replaced, name)
	}
}

func (h Harm) String() string {
	text := "the plan destroys " + problem.Some(h.Destroyed)
	if h.DataLost != nil {
		text += ", and the data in " + problem.Some(h.DataLost) + " would be lost"
	}
	return text
}
