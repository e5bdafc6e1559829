package catalog

import (
	"fmt"
	"maps"

	"github.com/zclconf/go-cty/cty"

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
}

// Blueprint is a document that is served as one type, with its inputs as the spec and its outputs as
// the state.
type Blueprint struct {
	Description     string
	Inputs, Outputs []Port
	Digest          string // changes when the document does
	Document        any    // package stack's, which the catalog only carries
}

// WithBlueprint returns a catalog that also serves a blueprint.
func (c *Catalog) WithBlueprint(name string, b Blueprint) (*Catalog, error) {
	if taken := c.Part(name); taken != nil {
		return nil, fmt.Errorf("%s is the name of the type %s already", name, taken.Name)
	}
	spec := portsField(b.Inputs, true)
	spec.Description = b.Description
	t := &Type{Name: BlueprintPrefix + name, As: name, Blueprint: &b, Root: func() *Field { return spec }}
	t.outputs = portsField(b.Outputs, false)
	for _, input := range b.Inputs {
		if input.Sensitive {
			t.sensitiveInputs = append(t.sensitiveInputs, input.Name)
		}
	}
	with := *c
	with.resources.byAs, with.resources.byName = maps.Clone(c.resources.byAs), maps.Clone(c.resources.byName)
	with.resources.byAs[t.As], with.resources.byName[t.Name] = t, t
	return &with, nil
}

func portsField(ports []Port, settable bool) *Field {
	root, types := &Field{Kind: Object, Settable: true}, map[string]cty.Type{}
	for _, port := range ports {
		ty := port.Type.WithoutOptionalAttributesDeep()
		f := typeField(ty)
		if ty.HasDynamicTypes() {
			f = typeField(cty.DynamicPseudoType) // its items may differ in type, which the document allows
		}
		f.Description, f.Required, f.Sensitive, f.Checks = port.Description, port.Required, port.Sensitive, port.Checks
		if f.Settable, f.Computed = settable, !settable; !port.Sensitive {
			f.preset = port.Default
		}
		root.add(port.Name, f)
		types[port.Name] = f.Type
	}
	root.Type = cty.Object(types)
	return root
}
