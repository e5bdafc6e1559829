package gateway

import (
	"context"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// Declaration is a document, and what a query adds to it.
type Declaration struct {
	Tree    *doc.Node
	Inputs  map[string]string
	Replace []document.Address
}

func (d Declaration) plan(ctx context.Context, s stack.Stacks, r stack.Request) (_ *stack.Plan, err error) {
	if r.Document, err = document.Parse(d.Tree); err != nil {
		return nil, err
	}
	r.Texts, r.Replace = d.Inputs, d.Replace
	return s.Plan(ctx, r)
}

// ApplyStack plans a document and applies it.
func (g *Gateway) ApplyStack(ctx context.Context, w StackWrite, d Declaration) (Answer, error) {
	identity := func() string {
		tree, inputs := stack.WithoutWriteOnly(w.Catalog, d.Tree, d.Inputs)
		return fingerprint(tree, inputs, d.Replace)
	}
	return g.submit(ctx, g.stackRequest(w, stackTarget{kind: "apply", mayCreate: true, identity: identity, planner: d.plan}))
}

// SavePlan is a dry run of ApplyStack whose plan is kept for ApplyPlan.
func (g *Gateway) SavePlan(ctx context.Context, w StackWrite, d Declaration) (*client.Plan, error) {
	var planned *stack.Plan
	w.DryRun = true
	_, err := g.submit(ctx, g.stackRequest(w, stackTarget{
		kind: "apply", mayCreate: true,
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (_ *stack.Plan, err error) {
			planned, err = d.plan(ctx, s, r)
			return planned, err
		},
	}))
	if err != nil {
		return nil, err
	}
	id, redacted, revealed := store.NewID(store.PlanPrefix), view.Plan(planned, false), view.Plan(planned, true)
	redacted.ID, revealed.ID = id, id
	err = g.stacks(w.Snapshot).Save(ctx, planned, id, record.Marshal(redacted), record.Marshal(revealed))
	if w.Reveal {
		return revealed, err
	}
	return redacted, err
}

// ApplyPlan does what a saved plan showed, or nothing. Grants are checked anew.
func (g *Gateway) ApplyPlan(ctx context.Context, w StackWrite, id string) (Answer, error) {
	r := g.stackRequest(w, stackTarget{
		kind: "apply", mayCreate: true, identity: func() string { return id },
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (*stack.Plan, error) {
			saved, err := g.savedPlan(ctx, w.Call, auth.Write, r.Key, id)
			if err != nil {
				return nil, err
			}
			return s.Replan(ctx, r, saved)
		},
	})
	r.consent = fullConsent
	return g.submit(ctx, r)
}

// DeleteStack destroys every member, or with Forget only drops their records.
func (g *Gateway) DeleteStack(ctx context.Context, w StackWrite) (Answer, error) {
	kind := "delete"
	if w.Forget {
		kind = "forget"
	}
	r := g.stackRequest(w, stackTarget{
		kind: kind, identity: func() string { return "" },
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (*stack.Plan, error) {
			return s.PlanDestroy(ctx, r, w.Forget)
		},
	})
	r.consent = fullConsent
	return g.submit(ctx, r)
}

// ForgetMember drops the record at an address, and leaves its object alone.
func (g *Gateway) ForgetMember(ctx context.Context, w StackWrite, address document.Address) (Answer, error) {
	return g.submit(ctx, g.stackRequest(w, stackTarget{
		kind: "forget", identity: address.String,
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (*stack.Plan, error) {
			return s.PlanForget(ctx, r, address)
		},
	}))
}

// MoveMember gives a record, or a group of them, another address. The body has from and to.
func (g *Gateway) MoveMember(ctx context.Context, w StackWrite, body *doc.Node) (Answer, error) {
	if err := checkKeys(body, []string{"from", "to"}, nil); err != nil {
		return Answer{}, err
	}
	reader := &bodyReader{tree: body}
	from, to := reader.address("from"), reader.address("to")
	if err := invalid(reader.faults, nil); err != nil {
		return Answer{}, err
	}
	return g.submit(ctx, g.stackRequest(w, stackTarget{
		kind: "move", identity: func() string { return fingerprint(body) },
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (*stack.Plan, error) {
			return s.PlanMove(ctx, r, from, to)
		},
	}))
}

// ImportMember imports an object into a stack. The body has address, type, import_id and maybe region.
func (g *Gateway) ImportMember(ctx context.Context, w StackWrite, body *doc.Node) (Answer, error) {
	if err := checkKeys(body, []string{"address", "type", "import_id", "region"}, nil); err != nil {
		return Answer{}, err
	}
	reader := &bodyReader{tree: body}
	i := stack.Import{Address: reader.address("address"), Type: reader.required("type"), ID: reader.required("import_id"), Region: reader.text("region")}
	if err := invalid(reader.faults, nil); err != nil {
		return Answer{}, err
	}
	return g.submit(ctx, g.stackRequest(w, stackTarget{
		kind: "import", mayCreate: true, identity: func() string { return fingerprint(body) },
		planner: func(ctx context.Context, s stack.Stacks, r stack.Request) (*stack.Plan, error) {
			return s.PlanImport(ctx, r, i)
		},
	}))
}
