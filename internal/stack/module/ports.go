package module

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
)

// ports describes the root's variables and outputs.
func (c *compiler) ports() {
	m := c.module
	unstored := c.unstored()
	for _, v := range m.root.variables {
		// A switch that only chooses between write-only values is no secret itself.
		v.WriteOnly = v.WriteOnly || unstored[v.given] && v.Type != cty.Bool
		m.Inputs = append(m.Inputs, v.Port)
	}
	for _, o := range m.root.outputs {
		if !o.ephemeral {
			m.Outputs = append(m.Outputs, catalog.Port{Name: o.name, Description: o.description, Type: cty.DynamicPseudoType, Sensitive: o.sensitive})
		}
	}
}

// Ephemeral reports whether a variable is declared so.
func (m *Module) Ephemeral(name string) bool {
	return m.root.byAddress["var."+name].builder.(*variable).ephemeral
}

// flow is a set of declarations, with all that their values are made from.
type flow map[*declaration]bool

// add follows values alone: no condition, and nothing that only decides an order.
func (f flow) add(d *declaration) {
	if f[d] {
		return
	}
	f[d] = true
	switch what := d.builder.(type) {
	case *variable:
		f.add(what.given)
	case givenValue:
		if what.argument != nil {
			f.addAll(what.argument.bindings...)
		}
	case *local:
		f.addAll(what.value.bindings...)
	case *output:
		f.addAll(what.value.bindings...)
	}
}

func (f flow) addAll(bindings ...*binding) {
	for _, b := range bindings {
		f.add(b.target)
		if k, ok := b.target.builder.(*call); ok {
			for _, o := range k.unit.outputs {
				if b.outputs == nil || slices.Contains(b.outputs, o.name) {
					f.add(o.declaration)
				}
			}
		}
	}
}

// unstored finds the declarations that write-only attributes are made from, and nothing that is stored.
func (c *compiler) unstored() flow {
	secret, stored := flow{}, flow{}
	for _, d := range c.all {
		stored.addAll(repetitionOf(d).bindings()...)
		switch what := d.builder.(type) {
		case *resource:
			for _, b := range what.uses.bindings {
				for _, at := range b.at {
					if slices.ContainsFunc(what.writeOnly, at.Overlaps) {
						secret.addAll(b)
					} else {
						stored.addAll(b)
					}
				}
			}
		case *output:
			if d.unit.call == nil && !what.ephemeral {
				stored.add(d)
			}
		}
	}
	for d := range stored {
		delete(secret, d)
	}
	return secret
}
