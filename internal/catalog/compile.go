package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
)

// attributeRules writes a type's attribute rules into its fields.
func (c *compiler) attributeRules(t *Type, rules *config.Type) {
	if t.plain {
		return
	}
	drifters := map[*config.Attribute]route{}
	listed := map[*Field]bool{} // true: a rule names it; false: a rule names something below it
	for _, rule := range rules.Attributes {
		r, err := t.Root().follow(rule.Path)
		if err != nil {
			c.misfit(rule.Pos, "%s: %v", t.label(), err)
			continue
		}
		if err := c.attributeRule(t, r, rule); err != nil {
			c.misfit(rule.Pos, "%s: %s: %v", t.label(), rule.Path, err)
		}
		if rule.IgnoreDrift {
			drifters[rule], r.end().drifts = r, true
		}
		if rule.Pos == (doc.Pos{}) {
			continue // a profile lists nothing on the operator's behalf
		}
		for _, hop := range r {
			listed[hop.Field] = listed[hop.Field] || hop.Field == r.end()
		}
	}
	if rules.UnlistedHidden {
		hideUnlisted(t.Root(), listed)
	}
	for _, rule := range rules.Attributes {
		if r := drifters[rule]; r != nil {
			t.drifters = append(t.drifters, r)
			if err := t.checkDrifter(r); err != nil {
				c.misfit(rule.Pos, "%s: %s: %v", t.label(), rule.Path, err)
			}
		}
	}
	// Value rules read the defaults, so those must be settled first.
	for _, r := range t.defaults {
		t.guardSecrets(r.end(), r.end().fallback)
		summon(r, false)
	}
	for _, r := range t.pins {
		t.guardSecrets(r.end(), r.end().pin)
		summon(r, true)
		t.bounds = append(t.bounds, boundsOf(r)...)
	}
	c.checkFields(t, t.Root(), rules.Pos)
}

func (c *compiler) attributeRule(t *Type, r route, rule *config.Attribute) error {
	f := r.end()
	if err := rule.Checks.Fit(f.Type); err != nil {
		return err
	}
	if rule.JSON && f.Type != cty.String {
		return errors.New("only a string can hold JSON")
	}
	f.Checks, f.JSON = rule.Checks, rule.JSON
	t.hasJSON = t.hasJSON || f.JSON
	if rule.Description != "" {
		f.Description = rule.Description
	}
	if f.Name == "" && (rule.As != "" || rule.Hidden || rule.IgnoreDrift || rule.Value != nil || rule.Default != nil) {
		return errors.New("the items of a collection take only checks, immutable and json")
	}
	if rule.As != "" {
		if len(r) > 1 && r[len(r)-2].Kind == Map {
			return errors.New("a key of a map cannot be renamed")
		}
		f.As = rule.As
	}
	if rule.Immutable {
		f.Immutable, f.Reason = true, rule.Reason
		t.immutables = append(t.immutables, r)
	}
	if err := c.fillRule(t, r, rule); err != nil {
		return err
	}
	if rule.Hidden {
		f.Hidden, f.Settable = true, false
	}
	return nil
}

// fillRule compiles a value or default rule.
func (c *compiler) fillRule(t *Type, r route, rule *config.Attribute) error {
	f, source := r.end(), cmp.Or(rule.Value, rule.Default)
	switch {
	case source == nil:
		return nil
	case slices.ContainsFunc(r, func(h hop) bool { return !h.Settable && !h.Hidden && !h.Pinned() }):
		return errors.New("the provider computes it, so no rule can set it")
	case rule.Value == nil && r.writeOnly():
		return errors.New("a default is stored and a write-only value never is; use value")
	}
	filler := parseTemplate(source)
	if err := t.checkReferences(filler.references, "spec"); err != nil {
		return err
	}
	if !c.fit(filler, f, t.label()+": "+rule.Path.String(), true) {
		return nil
	}
	f.Required = false
	for _, hop := range r {
		hop.filled = true
	}
	if rule.Value != nil {
		f.pin, f.Settable = filler, false
		t.pins = append(t.pins, r)
	} else {
		f.fallback, f.rulePath = filler, rule.Path.String()
		t.defaults = append(t.defaults, r)
	}
	return nil
}

// checkReferences checks what a template reads of the object, which it sees as the given variable.
func (t *Type) checkReferences(references [][]string, object string) error {
	for _, r := range references {
		if r[0] != "spec" && r[0] != "state" {
			continue
		}
		if r[0] != object {
			return fmt.Errorf("this rule sees %s, not %s", object, r[0])
		}
		t.readsSpec = t.readsSpec || object == "spec"
		if len(r) == 1 {
			continue
		}
		if f := t.Root().named(r[1]); f == nil {
			return fmt.Errorf("there is no attribute %s%s", r[1], problem.Suggest(r[1], t.Root().names()))
		} else if f.WriteOnly {
			return fmt.Errorf("%s is write-only, so no rule can read it", r[1])
		}
	}
	return nil
}

// guardSecrets makes a field as secret as what its rule reads.
func (t *Type) guardSecrets(f *Field, filler *template) {
	for _, r := range filler.references {
		switch r[0] {
		case "secret":
			f.Withheld = f.Withheld || len(r) == 1 || !t.Provider.public(r[1])
		case "spec":
			source := t.Root()
			if len(r) > 1 {
				source = source.named(r[1])
			}
			f.Sensitive = f.Sensitive || source.contains(func(f *Field) bool { return f.Sensitive })
			f.Withheld = f.Withheld || source.contains(func(f *Field) bool { return f.Withheld })
		}
	}
}

// summon makes sure of the blocks that hold a rule's attribute: leaving one out must not evade a
// value rule. A block that needs more than rules can give is required for a value rule, and is
// left alone for a default.
func summon(r route, pinned bool) {
	for i := len(r) - 2; i >= 0 && !r[i+1].each && !r[i].each; i-- {
		holder := r[i].Field
		incomplete := slices.ContainsFunc(holder.Fields, func(f *Field) bool { return f.Required }) ||
			holder.Element != nil && holder.Element.Required
		switch {
		case !incomplete:
			holder.summoned, holder.Required, holder.MinItems = true, false, 0
		case !pinned:
			return
		default:
			holder.Required = true
			if holder.sequence() {
				holder.MinItems = 1
			}
		}
	}
}

// hideUnlisted hides what no rule names. A map of which rules name only some keys takes no others.
func hideUnlisted(f *Field, listed map[*Field]bool) {
	if whole, ok := listed[f.Element]; ok {
		if !whole {
			hideUnlisted(f.Element, listed)
		}
		return
	}
	if f.Kind == Map {
		f.Element.Hidden, f.Element.Settable = true, false
	}
	for _, child := range f.Fields {
		if whole, ok := listed[child]; !ok && child.Settable {
			child.Hidden, child.Settable = true, false
		} else if ok && !whole {
			hideUnlisted(child, listed)
		}
	}
}

// checkFields reports what no caller could ever get right.
func (c *compiler) checkFields(t *Type, f *Field, pos doc.Pos) {
	taken := map[string]string{}
	for _, child := range f.Fields {
		if child.Hidden {
			if child.Required {
				c.misfit(pos, "%s: %s is required, but hidden; give it a value or a default, or list it", t.label(), child.Name)
			}
			continue
		}
		if other, ok := taken[child.As]; ok {
			c.misfit(pos, "%s: %s and %s would both be called %q", t.label(), other, child.Name, child.As)
		}
		taken[child.As] = child.Name
		c.checkFields(t, child, pos)
	}
	if f.Element != nil {
		c.checkFields(t, f.Element, pos)
	}
}
