package stack

import (
	"cmp"
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/internal/stack/module"
	"github.com/tofugate/tofugate/tofu"
)

func loadModule(cfg *config.Config, entry config.Blueprint, parts *catalog.Catalog, fetch module.Fetch) (b catalog.Blueprint, err error) {
	source, err := module.Load(entry.Module, entry.Version, fetch)
	if err != nil {
		return b, err
	}
	m, err := source.Compile(parts, cfg.PrivatePaths())
	if err != nil {
		return b, err
	}
	return catalog.Blueprint{
		Inputs: m.Inputs, Outputs: m.Outputs, Digest: m.Digest, Document: m,
		Rules: entry.Inputs, Regions: m.Regions, Dirs: m.Dirs, Warnings: m.Warnings,
	}, nil
}

// ModuleOf returns the module that a type serves, or nil. The type may be nil.
func ModuleOf(t *catalog.Type) *module.Module {
	if t == nil || t.Blueprint == nil {
		return nil
	}
	m, _ := t.Blueprint.Document.(*module.Module)
	return m
}

// bindModule applies the rules to an instance's spec, and completes the request with what they give.
func (r *Request) bindModule(d *engine.Desired) (catalog.Variables, error) {
	var prior *catalog.Stored
	var frozen catalog.Defaults
	if r.Owner != nil && !neverWhole(r.Owner) {
		prior = &r.Owner.Spec
	}
	if r.Owner != nil {
		frozen = r.Owner.Defaults
	}
	env := catalog.Env{
		Namespace: d.Key.Namespace, Region: d.Region, Name: d.Key.Name,
		Secret: cty.EmptyObjectVal, Provider: cty.EmptyObjectVal, Budget: expr.NewBudget(),
	}
	variables, err := d.Type.Variables(d.Spec, prior, frozen, env)
	r.Module, r.Instance = ModuleOf(d.Type), module.Instance{Type: d.Type, Variables: variables.Values, Region: d.Region}
	return variables, err
}

func (s Stacks) planModule(ctx context.Context, r Request, d *engine.Desired) (*Plan, error) {
	variables, err := r.bindModule(d)
	if err != nil {
		return nil, err
	}
	p, err := s.newPlanner(ctx, r)
	if err != nil {
		return nil, err
	}
	if _, err := p.planAll(ctx, p.expandModule); err != nil {
		return nil, err
	}
	p.plan.storeVariables(d, variables)
	return p.finish(), nil
}

func (p *Plan) storeVariables(d *engine.Desired, variables catalog.Variables) {
	p.Goal.Spec, p.Goal.Region, p.Goal.Defaults = d.Type.StoreSpec(d.Spec), d.Region, variables.Defaults
	p.immutable = variables.Immutable
	p.WriteOnlyInputs = slices.ContainsFunc(d.Type.Root().Fields, func(f *catalog.Field) bool { return f.WriteOnly && f.Settable })
}

func (p *planner) expandModule(env document.Env) (*document.Graph, error) {
	instance := p.request.Instance
	for _, r := range p.live {
		if !r.Notes.Data {
			instance.Recorded = append(instance.Recorded, r.Address)
		}
	}
	slices.Sort(instance.Recorded)
	return p.request.Module.Expand(instance, env)
}

// world lets a module call the functions of the namespace's providers.
func (d driver) world(ctx context.Context, applying bool) document.World {
	return document.World{Applying: applying, Call: func(provider, function string, args []cty.Value) (cty.Value, error) {
		providers := d.catalog.Providers()
		p := providers[slices.IndexFunc(providers, func(p *catalog.Provider) bool { return p.Name == provider })]
		return d.engine.Call(ctx, p, d.request.Key.Namespace, d.request.Instance.Region, function, args)
	}}
}

var notNative = &document.Native{}

// native is the part of the node that is a module's, and empty for a document's.
func (m *Member) native() *document.Native { return cmp.Or(m.Node.Native, notNative) }

// object is a record of the member as a module sees it. With nil, only its type is known.
func (m *Member) object(r *record.Record) cty.Value {
	switch {
	case r == nil:
		return m.Type.UnknownObject()
	case m.reading != cty.NilVal:
		return m.Type.Object(r.State, m.reading)
	case m.Change != nil && r == m.Change.Goal:
		return m.Type.Object(r.State, m.Change.After)
	}
	return recordedObject(m.Type, r)
}

func recordedObject(t *catalog.Type, r *record.Record) cty.Value {
	exact := cty.NilVal
	if ty := t.Root().Type; ty.HasDynamicTypes() && r.Raw != nil {
		if v, err := ctyjson.Unmarshal(r.FullState().Attributes, ty); err == nil {
			exact = v
		}
	}
	return t.Object(r.State, exact)
}

// triggered reports whether replace_triggered_by names anything that is updated or replaced.
func (all members) triggered(m *Member) bool {
	return m.Record.HasObject() && slices.ContainsFunc(m.native().Triggers, func(t document.Trigger) bool {
		c := all[t.Address].Change
		if c == nil || c.Action != tofu.Update && c.Action != tofu.Replace {
			return false
		}
		before, _ := t.Within.TraverseRel(c.Before) // what either lacks is unknown
		after, _ := t.Within.TraverseRel(c.After)
		return len(t.Within) == 0 || !before.RawEquals(after)
	})
}

// Call is how Terraform would call the module of an instance.
type Call struct {
	*module.Module
	Name      string               // of the blueprint
	Variables map[string]cty.Value // those that are given, with their marks; unknown if they are write-only
}

// describeCall completes the listing of a module's instance. Live holds its members by their addresses.
func (l *Listing) describeCall(t *catalog.Type, live map[string]*Listed, world document.World) error {
	owner := l.Owner
	spec, err := t.Recall(owner.Spec)
	if err != nil {
		return problem.New(problem.NotServed, "the spec of %s no longer fits its module; write it with one that does", owner.Name)
	}
	r := Request{Owner: owner}
	if _, err := r.bindModule(&engine.Desired{Type: t, Key: owner.Key, Region: owner.Region, Spec: spec}); err != nil {
		return err
	}
	for _, input := range r.Module.Inputs {
		if input.WriteOnly && t.Root().Named(input.Name).Settable {
			r.Instance.Variables[input.Name] = cty.DynamicVal
		}
	}
	l.Call = &Call{Module: r.Module, Name: t.As, Variables: r.Instance.Variables}
	valueOf := func(n *document.Node) cty.Value {
		if m := live[n.Label()]; m != nil && m.State.Tree != nil {
			return recordedObject(m.Type, m.Record)
		}
		return cty.DynamicVal
	}
	resolve := func(n *document.Node, _ document.Spec) (cty.Value, error) { return valueOf(n), nil }
	// Without a graph, the state says less of what is sensitive, and is no less true.
	if graph, _ := r.Module.Expand(r.Instance, document.Env{Resolve: resolve, World: world}); graph != nil {
		pass := graph.NewPass(valueOf).In(world)
		for _, n := range graph.Nodes {
			if m := live[n.Label()]; m != nil {
				m.Node = n
				m.Block, _ = pass.Value(n.Attributes)
			}
		}
	}
	return nil
}
