package catalog

import (
	"fmt"
	"maps"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/rules"
)

// BlueprintPrefix starts the Name of a blueprint's type. No provider's type can start so.
const BlueprintPrefix = "$blueprint."

// Port is an input or an output of a blueprint.
type Port struct {
	Name, Description   string
	Type                cty.Type
	Required, Sensitive bool
	Checks              rules.Checks
	Default             *doc.Node // nil if it has none

	// A module's variable's.
	Nullable, WriteOnly bool
	Deprecation         string
	Optionals           *typeexpr.Defaults // of its type's optional attributes; may be nil
}

// Blueprint is a document or a Terraform module that is served as one type, with its inputs as the spec and its outputs as
// the state.
type Blueprint struct {
	Description     string
	Inputs, Outputs []Port
	Digest          string // changes when the document does
	Document        any    // package stack's, which the catalog only carries

	// A module's.
	Rules   *config.Type // for its inputs; nil for a document
	Regions []string
	// Dirs hold its text, and Warnings say what in that is ignored.
	Dirs     []string
	Warnings config.Faults
}

// WithBlueprint returns a catalog that also serves a blueprint. Its error may be config.Faults, with no file.
func (c *Catalog) WithBlueprint(name string, b Blueprint) (*Catalog, error) {
	if taken := c.Part(name); taken != nil {
		return nil, fmt.Errorf("%s is the name of the type %s already", name, taken.label())
	}
	spec := portsField(b.Inputs, true, b.Rules != nil)
	spec.Description = b.Description
	t := &Type{Name: BlueprintPrefix + name, As: name, Blueprint: &b, Root: func() *Field { return spec }}
	t.outputs = portsField(b.Outputs, false, false)
	for _, input := range b.Inputs {
		if input.Sensitive && b.Rules == nil { // a module's say themselves whether they are write-only
			t.sensitiveInputs = append(t.sensitiveInputs, input.Name)
		}
	}
	if b.Rules != nil {
		compiler := newCompiler("")
		if compiler.attributeRules(t, b.Rules); compiler.faults != nil {
			return nil, compiler.faults
		}
		spec.refuseUnruledNulls()
	}
	with := *c
	with.resources.byAs, with.resources.byName = maps.Clone(c.resources.byAs), maps.Clone(c.resources.byName)
	with.resources.byAs[t.As], with.resources.byName[t.Name] = t, t
	return &with, nil
}

// label is what the config calls the type.
func (t *Type) label() string { return strings.TrimPrefix(t.Name, BlueprintPrefix) }

// Blueprints lists the types that are blueprints, in no order.
func (c *Catalog) Blueprints() (all []*Type) {
	for _, t := range c.resources.byName {
		if t.Blueprint != nil {
			all = append(all, t)
		}
	}
	return all
}

func portsField(ports []Port, settable, variables bool) *Field {
	root, types := &Field{Kind: Object, Settable: true}, map[string]cty.Type{}
	for _, port := range ports {
		ty := port.Type.WithoutOptionalAttributesDeep()
		f := typeField(ty)
		if variables {
			f = variableField(port.Type)
			if !port.Sensitive {
				f.presetAll(port.Optionals)
			}
		} else if ty.HasDynamicTypes() {
			f = typeField(cty.DynamicPseudoType) // its items may differ in type, which the document allows
		}
		f.Description, f.Required, f.Sensitive, f.Checks = port.Description, port.Required, port.Sensitive, port.Checks
		f.Nullable, f.WriteOnly = port.Nullable, port.WriteOnly
		f.Deprecated, f.DeprecationMessage = port.Deprecation != "", port.Deprecation
		if f.Settable, f.Computed = settable, !settable; !port.Sensitive {
			f.preset = port.Default
		}
		root.add(port.Name, f)
		types[port.Name] = f.Type
	}
	root.Type = cty.Object(types)
	return root
}
