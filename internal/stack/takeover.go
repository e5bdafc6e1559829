package stack

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/internal/tenant"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// Foreign is an object as another tool's state has it.
type Foreign struct {
	Name    string // in that tool
	Pointer string // to it in the state
	Pos     doc.Pos
	Faults  []string // found in reading it

	Address      document.Address // zero if it can have none
	Data         bool
	Type, Source string // by the provider's name; the source is empty if it is not known
	Region       string
	State        tofu.State
	Sensitive    [][]string
	Tainted      bool
	DependsOn    []document.Address
}

// takeover plans to take a whole state over. It gathers every reason why it cannot.
type takeover struct {
	*Plan
	foreign map[*member]*Foreign
}

// PlanTakeover plans to record all the objects of a state, in one commit. Each is refreshed from its
// state, so its type need not be importable, and must then pass all that an import must.
func (s *Stacks) PlanTakeover(ctx context.Context, r Request, state []*Foreign) (*Plan, error) {
	p, err := s.newEdit(ctx, r)
	if err != nil {
		return nil, err
	}
	t := takeover{Plan: p, foreign: map[*member]*Foreign{}}
	var tasks []*task
	taken := newAddresses(p.live, "the record at ")
	for _, f := range state {
		m, err := t.declare(f, taken)
		if err != nil {
			return nil, err
		} else if m != nil {
			tasks = append(tasks, &task{run: func(ctx context.Context) error { return t.refresh(ctx, m) }})
		}
	}
	if err := executeAll(ctx, tasks); err != nil {
		return nil, err
	}
	if t.checkTwins(); len(p.faults) == 0 {
		t.link()
	}
	if len(p.faults) > 0 {
		return nil, p.invalid()
	}
	// The last document would destroy what has come in, so one is derived from the records from now on.
	notes := Notes[OwnerNotes](p.owner)
	notes.Document, notes.Types = catalog.Stored{}, slices.Concat(notes.Types, p.types())
	if r.Owner == nil {
		notes.Summary.Import = len(p.members)
	}
	p.Goal.Notes, p.Goal.Spec = encodeNotes(notes), catalog.Stored{}
	return p, nil
}

func (t takeover) refuse(f *Foreign, detail string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.faults = append(t.faults, problem.Fault{Pointer: f.Pointer, Detail: f.Name + ": " + detail, Line: f.Pos.Line, Column: f.Pos.Column})
}

// declare returns nil for an object that is refused before any provider is asked.
func (t takeover) declare(f *Foreign, taken addresses) (*member, error) {
	faults := slices.Clone(f.Faults)
	if other := taken.add(f.Address, f.Name); other != "" {
		faults = append(faults, "its address would be "+f.Address.String()+", which clashes with "+other)
	}
	m := &member{
		node: &document.Node{Address: f.Address, Mode: document.Managed}, address: f.Address.String(), from: f.Address,
		typ: t.catalog.Recorded(f.Type), written: document.Spec{Region: f.Region},
	}
	verbs := []auth.Verb{auth.Write, auth.Import}
	if f.Data {
		m.node.Mode, m.typ, verbs = document.Data, t.catalog.RecordedData(f.Type), []auth.Verb{auth.Read}
	}
	if m.typ == nil || m.typ.Blueprint != nil {
		faults = append(faults, "the type "+f.Type+" is not served")
	} else {
		for _, verb := range verbs {
			if err := t.request.Permit.check(verb, m.typ.As); err != nil {
				return nil, err
			}
		}
		if provider := m.typ.Provider; !provider.Succeeds(f.Source) {
			faults = append(faults, "it was written by the provider "+f.Source+", and the type comes from "+provider.Binary.Source)
		}
		if err := m.checkRegion(m.written); err != nil {
			faults = append(faults, "its region "+problem.From(err).Faults[0].Detail)
		}
	}
	for _, detail := range faults {
		t.refuse(f, detail)
	}
	if faults != nil {
		return nil, nil
	}
	m.name, t.foreign[m], t.byNode[f.Address] = t.newName(m), f, m
	t.declared, t.members = append(t.declared, m), append(t.members, m)
	return m, nil
}

// refresh reads one object. Only a failure that a retry may cure ends the plan at once.
func (t takeover) refresh(ctx context.Context, m *member) (err error) {
	f := t.foreign[m]
	if f.Data {
		err = t.query(ctx, m, f)
	} else {
		m.change, err = t.engine.Plan(ctx, nil, &engine.Desired{
			Type: m.typ, Key: t.keyOf(m), Parent: t.owner.UID, Address: m.address, Region: m.region(), Derive: true,
			State: &f.State, Spec: &catalog.Spec{Secret: m.typ.SecretAt(f.Sensitive)}, Notes: encodeNotes(MemberNotes{Adopted: true}),
		})
		if err == nil {
			err = t.engine.Check(ctx, m.change, nil)
		}
	}
	found, ok := errors.AsType[*problem.Problem](err)
	switch {
	case err == nil && !f.Data:
		if m.result = m.change.Goal; f.Tainted {
			m.result.Tainted, m.result.Status = true, store.Failed
		}
		t.warn(m.address, m.change.Warnings...)
	case !ok || found.Retryable || found.Code == problem.UpstreamAuth || found.Code == problem.Timeout || errors.Is(err, tenant.ErrNoNamespace):
		return err
	case found.Code == problem.NotFound && !f.Data:
		t.refuse(f, "there is no such "+m.typ.As+"; if it has gone, run `tofu apply -refresh-only` first")
	default:
		t.refuse(f, found.Detail)
	}
	return nil
}

// query reads a data source again, with the spec that its state suggests.
func (t takeover) query(ctx context.Context, m *member, f *Foreign) error {
	state, err := doc.ParseStored(f.State.Attributes)
	if err != nil {
		return err
	}
	var first error
	for _, withComputed := range []bool{false, true} {
		if m.spec, err = m.typ.Query(state, withComputed); err == nil {
			m.spec.Secret = m.typ.SecretAt(f.Sensitive)
			m.result, err = t.read(ctx, m)
		}
		if first = cmp.Or(first, err); err == nil {
			return nil
		}
	}
	return first
}

// checkTwins refuses two instances that stand for one object, or want one unique name.
func (t takeover) checkTwins() {
	holders := map[string]*member{}
	for _, m := range t.members {
		if m.result == nil {
			continue
		}
		for _, claim := range m.result.Claims {
			if other := holders[claim]; other != nil {
				t.refuse(t.foreign[m], "it is the same object as "+t.foreign[other].Name+", or has a name that must be unique in common with it")
				break
			}
			holders[claim] = m
		}
	}
}

// link gives the records their edges, and makes them part of the opening commit.
func (t takeover) link() {
	tasks := map[*member]*task{}
	for _, m := range t.members {
		tasks[m] = &task{name: t.foreign[m].Name}
	}
	var all []*task
	for _, m := range t.members {
		for _, address := range t.foreign[m].DependsOn {
			if parent := t.byNode[address]; parent != m {
				m.result.Edges, tasks[m].after = append(m.result.Edges, parent.result.UID), append(tasks[m].after, tasks[parent])
			}
		}
		slices.Sort(m.result.Edges)
		m.result.Edges = slices.Compact(m.result.Edges)
		all, t.opening = append(all, tasks[m]), append(t.opening, engine.Transition(nil, m.result))
	}
	if cycle := arrange(all, nil); cycle != nil {
		t.faults = append(t.faults, problem.Fault{Detail: cycle[0].name + " depends on itself, by way of " + cycle[len(cycle)-1].name})
	}
}
