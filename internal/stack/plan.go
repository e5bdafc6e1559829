package stack

import (
	"maps"
	"slices"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// Plan is a planned write to an owner and its members. It is a plain value, which calls nothing. It
// holds write-only values, so it stays in memory.
type Plan struct {
	// Owner is as the store has it, or the first form of a New one. Goal is as it would be, or nil if
	// it would end.
	Owner, Goal *record.Record
	New         bool
	Edits       bool // it changes the owner
	WriteOnly   bool // its document or inputs hold write-only values, which cannot be stored
	// WriteOnlyInputs says that some input is never stored, and so has its default unless the request gives it.
	WriteOnlyInputs bool

	Members  []*Member // in the graph's order
	Removals []*Removal
	Moves    []Move
	Hints    []string
	Warnings []string // the providers', each with its member's address
	Failing  []string // the checks of a module that fail now; the apply has its own say

	request   Request
	graph     *document.Graph  // nil if it applies no document
	declared  []*Member        // Members, and the ephemeral values among them
	targets   []*record.Row    // must be unchanged when the owner is locked
	opening   []journal.Change // made together with the owner's lock
	tasks     []*task
	remaining []string        // the types that the owner has once all is done
	completes bool            // it makes a new owner whole, though it applies no document
	immutable []problem.Fault // as in engine.Harm
}

// Removal is a record, or an object, that is no longer wanted.
type Removal struct {
	Record  *record.Record
	Type    *catalog.Type // nil if it is no longer served
	Why     string
	Release bool           // the object stays, and the record goes dormant
	Change  *engine.Change // nil for a release

	forget    bool // the object stays, and the record goes
	protected bool // the declaration that makes it absent says prevent_destroy too
	replaced  bool // it is what a replacement, which was agreed to, left behind
	wanted    bool // the document declares something else at its address
	// importFirst takes the object over, where there is no record of it.
	importFirst *engine.Change
	task        *task
}

// Forgets reports a removal that leaves the object alone, and drops its record.
func (r *Removal) Forgets() bool { return r.forget }

// Imports reports a removal of an object that has no record yet.
func (r *Removal) Imports() bool { return r.importFirst != nil }

// Quiet reports a removal that is only the stack's own housekeeping.
func (r *Removal) Quiet() bool { return r.Record.Notes.Data }

// Move is a record that is given another address by hand.
type Move struct {
	Type   *catalog.Type
	From   string
	Record *record.Record
}

// mends reports a plan that changes records and applies no document, so that the last apply's status
// and summary stand.
func (p *Plan) mends() bool { return p.Goal != nil && p.graph == nil }

// TTL is that of the document that the plan applies, or nil.
func (p *Plan) TTL() *doc.Node {
	if p.request.Document == nil {
		return nil
	}
	return p.request.Document.TTL
}

// Changes reports whether the apply would change any member.
func (p *Plan) Changes() bool {
	changes := func(m *Member) bool { return m.Changes() || m.Record != nil && m.Record.Status != store.Ready }
	return slices.ContainsFunc(p.Members, changes) || slices.ContainsFunc(p.Removals, func(r *Removal) bool { return !r.Quiet() })
}

// Updates reports whether the apply does anything to an owner that goes on.
func (p *Plan) Updates() bool {
	return p.Edits || p.Changes() || !maps.Equal(p.Goal.Labels, p.Owner.Labels) || !maps.Equal(p.Goal.Refs, p.Owner.Refs)
}

// revises reports whether the apply counts as a revision. Only its create makes an owner whole.
func (p *Plan) revises() bool {
	return p.Updates() && (!p.mends() || p.completes || !neverWhole(p.Owner))
}

// Preview is the owner as the apply would leave it, or for a delete as it is.
func (p *Plan) Preview() *record.Record {
	if p.Goal == nil {
		return p.Owner
	}
	owner := p.Goal.Clone()
	if p.revises() {
		owner.Revision++
	}
	return owner
}

// Harm leaves out the remains of failed creates, and the objects whose replacement was agreed to
// before, so that the next apply carries on by itself.
func (p *Plan) Harm() (h engine.Harm) {
	h.Immutable = p.immutable
	for _, m := range p.Members {
		if m.Change.Replaces() {
			h.Add(m.Address, m.Change, true)
		}
	}
	for _, r := range p.Removals {
		if r.Change.Steps() > 0 && !r.replaced {
			h.Add(r.Record.Address, r.Change, r.wanted)
		}
	}
	return h
}

// Growth counts the records that the apply makes and drops.
func (p *Plan) Growth() engine.Growth {
	g := engine.Growth{Adds: map[string]int{}, Drops: map[string]int{}, Replaces: map[string]bool{}}
	if p.New {
		g.Adds[p.Owner.Type]++
	}
	if p.Goal == nil {
		g.Drops[p.Owner.Type]++
	}
	for _, m := range p.Members {
		if m.Deposes {
			g.Replaces[m.Address] = true
		}
		if m.Record == nil && m.Change.Adds() {
			g.Adds[m.Type.Name]++
		}
	}
	for _, r := range p.Removals {
		if !r.Release && !r.Quiet() && r.importFirst == nil {
			g.Drops[r.Record.Type]++
		}
	}
	return g
}

// Summary counts what the apply would do.
func (p *Plan) Summary() record.Summary {
	summary := p.count(func(*task) bool { return true })
	summary.Move += len(p.Moves)
	return summary
}

// count counts the work of the tasks that are done. Records move as the apply opens, before any task.
func (p *Plan) count(done func(*task) bool) (s record.Summary) {
	add := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	for _, m := range p.Members {
		add(&s.Move, m.Moved())
		if done(m.make) {
			add(&s.Create, m.Action() == tofu.Create)
			add(&s.Update, m.Action() == tofu.Update)
			add(&s.Replace, m.Action() == tofu.Replace)
			add(&s.Import, m.Change != nil && m.Change.Imports)
			add(&s.Skipped, m.skipped)
		}
	}
	for _, r := range p.Removals {
		if !r.Quiet() && done(r.task) {
			add(&s.Release, r.Release)
			add(&s.Delete, !r.Release)
		}
	}
	return s
}

func (p *Plan) steps() (n int) {
	for _, m := range p.Members {
		n += m.Change.Steps()
	}
	for _, r := range p.Removals {
		n += r.Change.Steps()
	}
	return n
}
