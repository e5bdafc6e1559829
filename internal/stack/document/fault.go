package document

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
)

const (
	maxFaults      = 200
	maxSuggestWork = 20 << 20 // pairs of letters compared in search of nearest names
)

// place is where something stands. Its pointer is spelt out only for a fault.
type place struct {
	parent *place
	key    string // with no parent, a whole pointer
	pos    doc.Pos
	about  string // the address, or the name of the local or output, that a fault here concerns
}

func (p *place) field(f doc.Field) *place { return &place{p, f.Key, f.Value.Pos, p.about} }
func (p *place) keyOf(f doc.Field) *place {
	return &place{p, f.Key, cmp.Or(f.Pos, f.Value.Pos), p.about}
}
func (p *place) item(i int, n *doc.Node) *place { return &place{p, strconv.Itoa(i), n.Pos, p.about} }
func (p *place) as(about string) *place         { return &place{p.parent, p.key, p.pos, about} }

func (p *place) pointer() string {
	if p.parent == nil {
		return p.key
	}
	return doc.Child(p.parent.pointer(), doc.Clip(p.key, maxAddressLen))
}

// fault is one thing wrong. A mistake in a module or under a $for_each is met once for each
// instance, and reported for the first.
type fault struct {
	at           *place
	detail, more string
}

func (f fault) repeats(old fault) bool {
	return f.at.parent == old.at.parent && f.at.key == old.at.key && f.detail == old.detail
}

// faults collects what is wrong. The zero value is ready for use.
type faults struct {
	list        []fault
	tooLarge    bool
	foreign     error // a Resolver's
	suggestWork int
}

func (f *faults) add(at *place, format string, args ...any) {
	f.addOnce(at, fmt.Sprintf(format, args...), func() string { return "" })
}

// addOnce calls more, for the rest of the detail, only if the fault is a new one.
func (f *faults) addOnce(at *place, detail string, more func() string) {
	if found := (fault{at: at, detail: detail}); f.takes(found) {
		found.more = more()
		f.list = append(f.list, found)
	}
}

func (f *faults) takes(found fault) bool {
	return len(f.list) < maxFaults && !slices.ContainsFunc(f.list, found.repeats)
}

// unknown reports a name, with the nearest of those that would be right.
func (f *faults) unknown(at *place, what, name string, among ...[]string) {
	f.addOnce(at, fmt.Sprintf("unknown %s %q", what, clip(name)), func() string {
		candidates := slices.Concat(among...)
		for _, candidate := range candidates {
			f.suggestWork += len(name) * len(candidate)
		}
		if f.suggestWork > maxSuggestWork {
			return ""
		}
		return problem.Suggest(name, candidates)
	})
}

// exceed reports the first bound that is passed. Work stops there.
func (f *faults) exceed(at *place, format string, args ...any) {
	if !f.tooLarge {
		f.tooLarge, f.list = true, f.list[:min(len(f.list), maxFaults-1)]
		f.add(at, format, args...)
	}
}

// failed reports the error of a template.
func (f *faults) failed(at *place, err error) {
	if errors.Is(err, expr.ErrBudget) {
		f.exceed(at, "%v", err)
	} else {
		f.add(at, "%v", err)
	}
}

func (f *faults) merge(other *faults) {
	if f.stopped() {
		return
	}
	f.tooLarge, f.foreign = other.tooLarge, other.foreign
	for _, found := range other.list {
		if f.takes(found) {
			f.list = append(f.list, found)
		}
	}
}

func (f *faults) stopped() bool { return f.tooLarge || f.foreign != nil }
func (f *faults) any() bool     { return len(f.list) > 0 || f.stopped() }

// err returns the faults in the order of the source, or nil.
func (f *faults) err() error {
	if f.foreign != nil || !f.any() {
		return f.foreign
	}
	sorted := slices.SortedStableFunc(slices.Values(f.list), func(a, b fault) int {
		return cmp.Or(cmp.Compare(a.at.pos.Line, b.at.pos.Line), cmp.Compare(a.at.pos.Column, b.at.pos.Column))
	})
	list := make([]problem.Fault, len(sorted))
	for i, found := range sorted {
		list[i] = problem.Fault{Pointer: found.at.pointer(), Detail: found.detail + found.more, Line: found.at.pos.Line, Column: found.at.pos.Column}
	}
	summary := slices.Clone(list)
	for i, found := range sorted {
		if found.at.parent == nil && found.at.about != "" { // its pointer says no more than that it is in the spec
			summary[i] = problem.Fault{Detail: found.at.about + ": " + list[i].Detail}
		}
	}
	code := problem.Invalid
	if f.tooLarge {
		code = problem.TooLarge
	}
	// The summary names each place by its pointer. A fault may be shown without that, so it names its member.
	p := problem.Of(code, summary...)
	p.Faults = list
	for i, found := range sorted {
		if found.at.about != "" {
			p.Faults[i].Detail = doc.Clip(found.at.about, maxAddressLen) + ": " + p.Faults[i].Detail
		}
	}
	return p
}

func clip(s string) string { return doc.Clip(s, 80) }
