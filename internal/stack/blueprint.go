package stack

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/internal/stack/module"
)

// LoadBlueprints reads the config's blueprints, and returns a catalog that serves them too. Its error
// is config.Faults.
func LoadBlueprints(cfg *config.Config, parts *catalog.Catalog, fetch module.Fetch) (*catalog.Catalog, error) {
	types := parts
	var faults config.Faults
	for _, entry := range cfg.Blueprints {
		b, err := loadBlueprint(cfg, entry, parts, fetch)
		var with *catalog.Catalog
		if err == nil {
			with, err = types.WithBlueprint(entry.Name, b)
		}
		if err != nil {
			faults = append(faults, cfg.FaultsOf(entry, err)...)
			continue
		}
		types = with
	}
	if len(faults) > 0 {
		return nil, faults
	}
	return types, nil
}

func loadBlueprint(cfg *config.Config, entry config.Blueprint, parts *catalog.Catalog, fetch module.Fetch) (b catalog.Blueprint, err error) {
	if entry.Module != "" {
		return loadModule(cfg, entry, parts, fetch)
	}
	d, err := readBlueprint(entry.File, parts)
	if err != nil {
		return b, faultsIn(entry.File, err)
	}
	sum := sha256.Sum256(d.Tree().AppendJSON(nil))
	b = catalog.Blueprint{Description: d.Description, Digest: hex.EncodeToString(sum[:]), Document: d}
	b.Inputs, b.Outputs = ports(d)
	return b, nil
}

func readBlueprint(file string, parts *catalog.Catalog) (*document.Document, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the blueprint: %w", errors.Unwrap(err))
	}
	tree, err := doc.Parse(data, doc.Detect)
	if err != nil {
		return nil, err
	}
	d, err := document.ParseBlueprint(tree)
	if err != nil {
		return nil, err
	}
	if faults := checkParts(tree, parts); len(faults) > 0 {
		return nil, problem.Of(problem.Invalid, faults...)
	}
	return d, nil
}

// checkParts finds the types and attributes that do not exist or are missing, which takes no inputs.
func checkParts(n *doc.Node, types *catalog.Catalog) (faults []problem.Fault) {
	fault := func(pos doc.Pos, format string, args ...any) {
		faults = append(faults, problem.Fault{Detail: fmt.Sprintf(format, args...), Line: pos.Line, Column: pos.Column})
	}
	for key, find := range map[string]func(string) *catalog.Type{"$type": types.Part, "$data": types.DataPart, "$ephemeral": types.EphemeralPart} {
		name := n.Get(key)
		if name == nil || n.Get("$value") != nil { // an output's $type is the type of its value
			continue
		}
		t := find(name.Text)
		if t == nil {
			fault(name.Pos, "no provider in the config serves %s; list it there, with `hidden: true` if it is for blueprints only", name.Text)
			return faults
		}
		var names []string
		for _, f := range t.Root().Fields {
			if f.Settable {
				names = append(names, f.As)
			}
			if f.Settable && f.Required && n.Get(f.As) == nil && n.Get("$state") == nil {
				fault(name.Pos, "%s requires the attribute %s", t.As, f.As)
			}
		}
		for _, entry := range n.Fields {
			if entry.Key[:min(1, len(entry.Key))] != "$" && !slices.Contains(names, entry.Key) {
				fault(entry.Pos, "%s has no attribute %s that can be set%s", t.As, entry.Key, problem.Suggest(entry.Key, names))
			}
		}
		return faults
	}
	for _, item := range n.Items {
		faults = append(faults, checkParts(item, types)...)
	}
	for _, entry := range n.Fields {
		if entry.Key != "$literal" {
			faults = append(faults, checkParts(entry.Value, types)...)
		}
	}
	return faults
}

func faultsIn(file string, err error) (faults config.Faults) {
	if syntax, ok := errors.AsType[*doc.Error](err); ok {
		return config.Faults{{File: file, Pos: syntax.Pos, Detail: syntax.Detail}}
	}
	p, ok := errors.AsType[*problem.Problem](err)
	if !ok || len(p.Faults) == 0 {
		return config.Faults{{File: file, Detail: err.Error()}}
	}
	for _, f := range p.Faults {
		faults = append(faults, config.Fault{File: file, Pos: doc.Pos{Line: f.Line, Column: f.Column}, Detail: f.Detail})
	}
	return faults
}

func ports(d *document.Document) (inputs, outputs []catalog.Port) {
	for _, in := range d.Inputs {
		inputs = append(inputs, catalog.Port{
			Name: in.Name, Description: in.Description, Type: in.Type, Required: in.Required, Sensitive: in.Sensitive, Checks: in.Checks,
			Default: expr.Tree(in.Default, doc.Pos{}),
		})
	}
	for _, out := range d.Outputs {
		outputs = append(outputs, catalog.Port{Name: out.Name, Description: out.Description, Type: out.Type, Sensitive: out.Sensitive})
	}
	return inputs, outputs
}

// PlanInstance plans a write to an instance of a blueprint. Prior is nil for a new one. The caller
// needs no grant for the parts.
func (s Stacks) PlanInstance(ctx context.Context, prior *record.Record, d *engine.Desired) (*Plan, error) {
	p, err := s.planInstance(ctx, prior, d, false)
	if err != nil {
		return nil, err
	}
	p.describe(d)
	return p, nil
}

// describe gives the owner what any resource has beside its spec.
func (p *Plan) describe(d *engine.Desired) {
	p.Goal.As, p.Goal.Refs = d.Type.As, d.Refs
	p.Goal.Edges, p.targets = d.Edges, d.Targets
}

func (s Stacks) planInstance(ctx context.Context, prior *record.Record, d *engine.Desired, look bool) (*Plan, error) {
	r := Request{Key: d.Key, Owner: prior, Permit: AllowAll, Labels: d.Labels, Origin: d.Type.Blueprint.Digest, Look: look}
	if ModuleOf(d.Type) != nil {
		return s.planModule(ctx, r, d)
	}
	r.Document = d.Type.Blueprint.Document.(*document.Document)
	r.Values = (&catalog.View{Type: d.Type, Reveal: true}).Spec(d.Type.StoreSpec(d.Spec))
	return s.Plan(ctx, r)
}
