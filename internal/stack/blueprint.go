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
)

// LoadBlueprints reads the config's blueprints, and returns a catalog that serves them too. Its error
// is config.Faults.
func LoadBlueprints(cfg *config.Config, parts *catalog.Catalog) (*catalog.Catalog, error) {
	types := parts
	var faults config.Faults
	for _, entry := range cfg.Blueprints {
		d, err := readBlueprint(entry.File, parts)
		if err != nil {
			faults = append(faults, faultsIn(entry.File, err)...)
			continue
		}
		sum := sha256.Sum256(d.Tree().AppendJSON(nil))
		b := catalog.Blueprint{Description: d.Description, Digest: hex.EncodeToString(sum[:]), Document: d}
		b.Inputs, b.Outputs = ports(d)
		with, err := types.WithBlueprint(entry.Name, b)
		if err != nil {
			faults = append(faults, config.Fault{File: cfg.File, Pos: entry.Pos, Detail: err.Error()})
			continue
		}
		types = with
	}
	if len(faults) > 0 {
		return nil, faults
	}
	return types, nil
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
	p, err := s.Plan(ctx, instanceRequest(prior, d))
	if err != nil {
		return nil, err
	}
	p.Goal.As, p.Goal.Refs = d.Type.As, d.Refs
	p.Goal.Edges, p.targets = d.Edges, d.Targets
	return p, nil
}

func instanceRequest(prior *record.Record, d *engine.Desired) Request {
	b := d.Type.Blueprint
	values := (&catalog.View{Type: d.Type, Reveal: true}).Spec(d.Type.StoreSpec(d.Spec))
	return Request{
		Key: d.Key, Owner: prior, Permit: AllowAll,
		Document: b.Document.(*document.Document), Values: values, Labels: d.Labels, Origin: b.Digest,
	}
}
