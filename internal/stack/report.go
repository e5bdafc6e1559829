package stack

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/stack/document"
)

const maxFaults = 200

// report gathers the faults and the warnings of members, and puts each in its place. It is safe for
// concurrent use.
type report struct {
	private  bool               // as in policy
	document *document.Document // nil if none is applied

	mu       sync.Mutex
	faults   []problem.Fault
	warnings []string
}

func invalid(pointer, detail string) error {
	return problem.Of(problem.Invalid, problem.Fault{Pointer: pointer, Detail: detail})
}

func (r *report) add(faults ...problem.Fault) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults = append(r.faults, faults...)
}

func (r *report) full() bool { return len(r.faults) >= maxFaults }

// orFaults returns the error, or else the problem that lists the faults, if there are any.
func (r *report) orFaults(err error) error {
	if err != nil || len(r.faults) == 0 {
		return err
	}
	slices.SortStableFunc(r.faults, func(a, b problem.Fault) int {
		return cmp.Or(a.Line-b.Line, a.Column-b.Column, cmp.Compare(a.Detail, b.Detail))
	})
	r.faults = slices.Compact(r.faults) // all that read a faulty local or ephemeral value report it
	return placedFaults(problem.Invalid, r.faults[:min(len(r.faults), maxFaults)])
}

// placedFaults is the problem with faults whose details each name their member already.
func placedFaults(code problem.Code, faults []problem.Fault) *problem.Problem {
	details := make([]problem.Fault, len(faults))
	for i, fault := range faults {
		details[i].Detail = fault.Detail
	}
	p := problem.Of(code, details...)
	p.Faults = faults
	return p
}

// fault reports something wrong in a member's declaration, at a pointer below it.
func (r *report) fault(m *Member, pointer, detail string) {
	m.faulty = true
	r.add(r.place(m, problem.Fault{Pointer: pointer, Detail: detail}))
}

// gather keeps the faults of an invalid spec, so that one answer lists those of every member. Any
// other error ends the plan. The member is nil for faults that have their place already.
func (r *report) gather(m *Member, err error) error {
	found, ok := errors.AsType[*problem.Problem](err)
	switch {
	case !ok:
		return err
	case m != nil:
		found = problem.From(r.blame(m, err))
	}
	if found.Code != problem.Invalid {
		return found
	}
	r.add(found.Faults...)
	return nil
}

func (r *report) warn(address string, warnings ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, warning := range warnings {
		if text := address + ": " + warning; len(r.warnings) < maxFaults && !slices.Contains(r.warnings, text) {
			r.warnings = append(r.warnings, text)
		}
	}
}

func (r *report) allWarnings() []string { return slices.Sorted(slices.Values(r.warnings)) }

// placed is an error that says already which member it concerns.
type placed struct{ error }

func (p placed) Unwrap() error { return p.error }

// blame makes an error say which member it concerns, unless it does.
func (r *report) blame(m *Member, err error) error {
	if _, ok := errors.AsType[placed](err); ok {
		return err
	}
	return placed{errors.Join(r.concerning(m, err), err)}
}

// concerning restates a problem with a single resource as one with a member of the document.
func (r *report) concerning(m *Member, err error) *problem.Problem {
	restated := r.about(m.Address, err)
	detail := strings.TrimPrefix(restated.Detail, m.Address+": ")
	if len(restated.Faults) == 0 || restated.Code == problem.ValueNotKept {
		restated.Faults = []problem.Fault{r.place(m, problem.Fault{Detail: detail})}
		return restated
	}
	var faults []problem.Fault
	for _, fault := range restated.Faults {
		faults = append(faults, r.place(m, inDeclaration(fault)))
	}
	remedy, ok := strings.CutPrefix(detail, problem.Of(restated.Code, restated.Faults...).Detail)
	restated.Faults, restated.Detail = faults, placedFaults(restated.Code, faults).Detail
	if ok {
		restated.Detail += remedy
	}
	return restated
}

// inDeclaration makes a fault in a resource's body one in a member's declaration.
func inDeclaration(fault problem.Fault) problem.Fault {
	switch name, inState := strings.CutPrefix(fault.Pointer, "/state/"); {
	case inState:
		fault.Pointer, fault.Detail = "", strings.ReplaceAll(name, "/", ".")+": "+fault.Detail
	case fault.Pointer == "/import_id":
		fault.Pointer = "/$import"
	case fault.Pointer == "/region":
		fault.Pointer = "/$region"
	default:
		fault.Pointer = strings.TrimPrefix(fault.Pointer, "/spec")
	}
	return fault
}

// place puts a fault, whose pointer starts at a member, in the document. The caller has not seen a
// private one, so there it points at the spec as a whole.
func (r *report) place(m *Member, fault problem.Fault) problem.Fault {
	where := m.Address
	if fault.Pointer != "" {
		where += ": " + strings.ReplaceAll(fault.Pointer[1:], "/", ".")
	}
	detail := where + ": " + fault.Detail
	switch {
	case r.private:
		return problem.Fault{Pointer: "/spec", Detail: detail}
	case r.document == nil:
		return problem.Fault{Detail: detail}
	}
	pointer, pos := m.Node.Pointer()+fault.Pointer, doc.Pos{Line: fault.Line, Column: fault.Column}
	if n := r.document.Tree().At(pointer); pos.Line == 0 && n != nil {
		pos = n.Pos
	}
	pos = cmp.Or(pos, m.Node.Pos)
	return problem.Fault{Pointer: pointer, Detail: detail, Line: pos.Line, Column: pos.Column}
}

// about says which member a failure concerns.
func (r *report) about(address string, err error) *problem.Problem {
	found := *journal.Problem(err)
	const unknown = "an interrupted create may have made this object. "
	switch {
	case found.Code != problem.OutcomeUnknown:
	case r.private:
		found.Detail = unknown + "An admin must destroy it if it exists, and then DELETE this resource's /parts/" +
			url.PathEscape(address) + "?forget=true"
	default:
		found.Detail = unknown + "If it exists, adopt it with $import; if not, drop the record with `state rm`"
	}
	found.Detail = address + ": " + found.Detail
	return &found
}
