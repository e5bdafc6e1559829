package gateway

import (
	"context"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// StackAction is the kind of a write to a stack.
type StackAction string

// The kinds, each with the fields of a StackOrder that it takes.
const (
	ApplyDocument StackAction = "apply"   // Body, Inputs, Replace
	ApplyPlan     StackAction = "plan"    // PlanID; it does what the plan showed, or nothing
	RestoreStack  StackAction = "restore" // Revision
	RenewStack    StackAction = "renew"   // Body, which has only ttl
	DeleteStack   StackAction = "delete"  // with Forget, it only drops the records
	ForgetMember  StackAction = "forget"  // Address
	MoveMember    StackAction = "move"    // Body, which has from and to
	ImportMember  StackAction = "import"  // Body, which has address, type, import_id and maybe region
	ImportState   StackAction = "tfstate" // Body, Aliases; the state is imported whole or not at all
)

// StackOrder is a write to a stack as plain data. Its gob form is a stored format.
type StackOrder struct {
	Options
	Action  StackAction
	Name    string
	Body    *doc.Node
	Inputs  map[string]string
	Replace []document.Address
	PlanID  string
	Address document.Address
	Aliases map[string]string // the region for each provider alias
}

// StackWrite asks for a write to a stack.
type StackWrite struct {
	Call
	StackOrder
}

// WriteStack makes a change to a stack, or with DryRun only plans it.
func (g *Gateway) WriteStack(ctx context.Context, w StackWrite) (Answer, error) {
	w.Call = w.under(w.Options)
	r, err := g.stackRequestFor(w)
	if err != nil {
		return Answer{}, err
	}
	return g.submit(ctx, r)
}

func (g *Gateway) stackRequestFor(w StackWrite) (request, error) {
	var t stackTarget
	var err error
	switch w.Action {
	case ApplyDocument:
		t = w.applyDocument()
	case ApplyPlan:
		t = g.applyPlan(w)
	case RestoreStack:
		t = w.restore()
	case RenewStack:
		t, err = w.renew()
	case DeleteStack:
		t = w.delete()
	case ForgetMember:
		t = w.forgetMember()
	case MoveMember:
		t, err = w.moveMember()
	case ImportMember:
		t, err = w.importMember()
	case ImportState:
		t = w.importState()
	}
	r := g.stackRequest(w, t)
	if w.Action == ApplyPlan || w.Action == DeleteStack {
		r.consent = fullConsent
	}
	return r, err
}

func (w StackWrite) applyDocument() stackTarget {
	return stackTarget{
		kind: "apply", mayCreate: true,
		identity: func() string {
			tree, inputs := stack.WithoutWriteOnly(w.Catalog, w.Body, w.Inputs)
			return fingerprint(tree, inputs, w.Replace)
		},
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (_ *stack.Plan, err error) {
			if r.Document, err = document.Parse(w.Body); err != nil {
				return nil, err
			}
			r.Texts, r.Replace = w.Inputs, w.Replace
			return s.Plan(ctx, r)
		},
	}
}

// SavePlan is a dry run of ApplyDocument whose plan is kept for ApplyPlan.
func (g *Gateway) SavePlan(ctx context.Context, w StackWrite) (*client.Plan, error) {
	var planned *stack.Plan
	w.DryRun = true
	t := w.applyDocument()
	planner := t.planner
	t.planner = func(ctx context.Context, s stack.Stacks, r stack.Request) (_ *stack.Plan, err error) {
		planned, err = planner(ctx, s, r)
		return planned, err
	}
	if _, err := g.submit(ctx, g.stackRequest(w, t)); err != nil {
		return nil, err
	}
	id, redacted, revealed := store.NewID(store.PlanPrefix), view.Plan(planned, false), view.Plan(planned, true)
	redacted.ID, revealed.ID = id, id
	err := g.stacks(w.Snapshot).Save(ctx, planned, id, record.Marshal(redacted), record.Marshal(revealed))
	if w.Reveal {
		return revealed, err
	}
	return redacted, err
}

// applyPlan checks the grants anew.
func (g *Gateway) applyPlan(w StackWrite) stackTarget {
	return stackTarget{
		kind: "apply", mayCreate: true, identity: func() string { return w.PlanID },
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (*stack.Plan, error) {
			saved, err := g.savedPlan(ctx, w.Call, auth.Write, r.Key, w.PlanID)
			if err != nil {
				return nil, err
			}
			return s.Replan(ctx, r, saved)
		},
	}
}

func (w StackWrite) renew() (t stackTarget, err error) {
	if !isRenewal(w.Body) {
		err = problem.New(problem.Malformed, `a PATCH of a stack takes only {"ttl": …}; to change more, PUT its document`)
	}
	return stackTarget{kind: "renew", identity: func() string { return fingerprint(w.Body) }}, err
}

func (w StackWrite) delete() stackTarget {
	kind := "delete"
	if w.Forget {
		kind = "forget"
	}
	return stackTarget{
		kind: kind, identity: func() string { return "" },
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (*stack.Plan, error) {
			return s.PlanDestroy(ctx, r, w.Forget)
		},
	}
}

func (w StackWrite) forgetMember() stackTarget {
	return stackTarget{
		kind: "forget", identity: w.Address.String,
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (*stack.Plan, error) {
			return s.PlanForget(ctx, r, w.Address)
		},
	}
}

func (w StackWrite) moveMember() (stackTarget, error) {
	if err := checkKeys(w.Body, []string{"from", "to"}, nil); err != nil {
		return stackTarget{}, err
	}
	reader := &bodyReader{tree: w.Body}
	from, to := reader.address("from"), reader.address("to")
	return stackTarget{
		kind: "move", identity: func() string { return fingerprint(w.Body) },
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (*stack.Plan, error) {
			return s.PlanMove(ctx, r, from, to)
		},
	}, invalid(reader.faults, nil)
}

func (w StackWrite) importMember() (stackTarget, error) {
	if err := checkKeys(w.Body, []string{"address", "type", "import_id", "region"}, nil); err != nil {
		return stackTarget{}, err
	}
	reader := &bodyReader{tree: w.Body}
	i := stack.Import{Address: reader.address("address"), Type: reader.required("type"), ID: reader.required("import_id"), Region: reader.text("region")}
	return stackTarget{
		kind: "import", mayCreate: true, identity: func() string { return fingerprint(w.Body) },
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (*stack.Plan, error) {
			return s.PlanImport(ctx, r, i)
		},
	}, invalid(reader.faults, nil)
}
