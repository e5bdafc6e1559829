package stack

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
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
	Label        string           // the address in Terraform's spelling, if it is for a module
	Data         bool
	Type, Source string // by the provider's name; the source is empty if it is not known
	Region       string
	State        tofu.State
	Sensitive    [][]string
	Tainted      bool
	DependsOn    []document.Address
}

// PlanStateImport plans to record all the objects of a state, in one commit. Each is refreshed from its
// state, so its type need not be importable, and must then pass all that an import must. The plan
// gathers every reason why it cannot be done.
func (s Stacks) PlanStateImport(ctx context.Context, r Request, state []*Foreign) (*Plan, error) {
	p, err := s.newPlanner(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := p.importState(ctx, state); err != nil {
		return nil, err
	}
	// The last document would destroy what has come in, so one is derived from the records from now on.
	plan := p.mended()
	plan.Goal.Notes.Document, plan.Goal.Spec = catalog.Stored{}, catalog.Stored{}
	if plan.New {
		plan.Goal.Notes.Summary.Import = len(plan.Members)
	}
	return plan, nil
}

func (p *planner) importState(ctx context.Context, state []*Foreign) error {
	foreign := map[*Member]*Foreign{}
	taken := newAddresses(p.live, "the record at ")
	for _, f := range state {
		m, err := p.declareForeign(f, taken)
		if err != nil {
			return err
		} else if m != nil {
			foreign[m] = f
			p.add(m)
		}
	}
	if err := forEach(ctx, p.plan.Members, func(m *Member) error { return p.refreshForeign(ctx, m, foreign[m]) }); err != nil {
		return err
	}
	p.checkTwins(foreign)
	if err := p.report.orFaults(nil); err != nil {
		return err
	}
	return p.linkForeign(foreign)
}

func (f *Foreign) fault(detail string) problem.Fault {
	return problem.Fault{Pointer: f.Pointer, Detail: f.Name + ": " + detail, Line: f.Pos.Line, Column: f.Pos.Column}
}

// declareForeign returns nil for an object that is refused before any provider is asked.
func (p *planner) declareForeign(f *Foreign, taken addresses) (*Member, error) {
	faults := slices.Clone(f.Faults)
	if other := taken.add(f.Address, f.Name); other != "" {
		faults = append(faults, "its address would be "+f.Address.String()+", which clashes with "+other)
	}
	m := &Member{
		Node: &document.Node{Address: f.Address, Mode: document.Managed}, Address: f.Address.String(), From: f.Address,
		Type: p.catalog.Recorded(f.Type), Written: document.Spec{Region: f.Region},
	}
	verbs := []auth.Verb{auth.Write, auth.Import}
	if f.Data {
		m.Node.Mode, m.Type = document.Data, p.catalog.RecordedData(f.Type)
		verbs = []auth.Verb{auth.Read}
	}
	lack := "the type " + f.Type + " is not served"
	if module := p.request.Module; module != nil {
		m.Node.Native, m.Address, m.Type = &document.Native{Label: f.Label}, f.Label, module.TypeAt(f.Label)
		lack = "the module does not declare it"
	}
	if !canBeMember(m.Type) {
		faults = append(faults, lack)
	} else {
		for _, verb := range verbs {
			if err := p.request.Permit.check(verb, m.Type.As); err != nil {
				return nil, err
			}
		}
		if provider := m.Type.Provider; !provider.Succeeds(f.Source) {
			faults = append(faults, "it was written by the provider "+f.Source+", and the type comes from "+provider.Binary.Source)
		}
		if err := m.checkRegion(m.Written); err != nil {
			faults = append(faults, "its region "+problem.From(err).Faults[0].Detail)
		}
	}
	for _, detail := range faults {
		p.report.add(f.fault(detail))
	}
	if faults != nil {
		return nil, nil
	}
	m.key = p.newKey(m)
	return m, nil
}

// refreshForeign reads one object. Only a failure that a retry may cure ends the plan at once.
func (p *planner) refreshForeign(ctx context.Context, m *Member, f *Foreign) (err error) {
	if f.Data {
		err = p.queryForeign(ctx, m, f)
	} else {
		want := p.driver.desired(m)
		want.State, want.Spec = &f.State, &catalog.Spec{Secret: m.Type.SecretAt(f.Sensitive)}
		want.Derive, want.Notes.Imported = true, true
		err = p.planImport(ctx, m, want)
	}
	found, ok := errors.AsType[*problem.Problem](err)
	switch {
	case err == nil && f.Tainted && !f.Data:
		m.Result.Tainted, m.Result.Status = true, store.Failed
	case !ok || found.Retryable || found.Code == problem.UpstreamAuth || found.Code == problem.Timeout || errors.Is(err, tenant.ErrNoNamespace):
		return err
	case found.Code == problem.NotFound && !f.Data:
		p.report.add(f.fault("there is no such " + m.Type.As + "; if it has gone, run `tofu apply -refresh-only` first"))
	default:
		p.report.add(f.fault(found.Detail))
	}
	return nil
}

// queryForeign reads a data source again, with the spec that its state suggests.
func (p *planner) queryForeign(ctx context.Context, m *Member, f *Foreign) error {
	state, err := doc.ParseStored(f.State.Attributes)
	if err != nil {
		return err
	}
	var first error
	for _, withComputed := range []bool{false, true} {
		if m.spec, err = m.Type.Query(state, withComputed); err == nil {
			m.spec.Secret = m.Type.SecretAt(f.Sensitive)
			m.Result, err = p.driver.read(ctx, m)
		}
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return first
}

// checkTwins refuses two objects that are one, or want one unique name.
func (p *planner) checkTwins(foreign map[*Member]*Foreign) {
	holders := map[string]*Member{}
	for _, m := range p.plan.Members {
		if m.Result == nil {
			continue
		}
		for _, claim := range m.Result.Claims {
			if other := holders[claim]; other != nil {
				p.report.add(foreign[m].fault("it is the same object as " + foreign[other].Name + ", or has a name that must be unique in common with it"))
				break
			}
			holders[claim] = m
		}
	}
}

// linkForeign gives the records their edges, and makes them part of the opening commit.
func (p *planner) linkForeign(foreign map[*Member]*Foreign) error {
	taskOf := map[*Member]*task{}
	var tasks []*task
	for _, m := range p.plan.Members {
		taskOf[m] = &task{name: foreign[m].Name}
		tasks = append(tasks, taskOf[m])
	}
	for _, m := range p.plan.Members {
		for _, address := range foreign[m].DependsOn {
			if other := p.byNode[address]; other != m {
				m.Result.Edges = append(m.Result.Edges, other.Result.UID)
				taskOf[m].after = append(taskOf[m].after, taskOf[other])
			}
		}
		m.Result.Edges = record.Union(m.Result.Edges)
		p.plan.opening = append(p.plan.opening, journal.Change{After: m.Result})
	}
	if cycle := arrange(tasks, nil); cycle != nil {
		return invalid("", cycle[0].name+" depends on itself, by way of "+cycle[len(cycle)-1].name)
	}
	return nil
}
