package module

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/rules"
)

func (c *compiler) lifecycle(r *resource, content *content) {
	r.preconditions = c.conditions(content, "precondition", func() *uses { return c.newUses(r.declaration, r.repetition) })
	r.postconditions = c.conditions(content, "postcondition", func() *uses {
		u := c.newUses(r.declaration, r.repetition)
		u.self = r
		return u
	})
	if r.mode == document.Managed {
		r.lifecycle.CreateBeforeDestroy = content.flag("create_before_destroy", false)
		r.lifecycle.PreventDestroy = content.flag("prevent_destroy", false)
		if x := content.take("ignore_changes"); x != nil && r.typ != nil {
			r.lifecycle.IgnoreChanges = c.ignored(r.typ, x)
		}
		for _, x := range c.list(content.take("replace_triggered_by")) {
			c.trigger(r, x)
		}
	}
	content.refuseRest("the lifecycle of this block")
}

// ignored reads ignore_changes, and gives its paths by the names of the API.
func (c *compiler) ignored(t *catalog.Type, x hcl.Expression) (paths []rules.Path) {
	if hcl.ExprAsKeyword(x) == "all" {
		for _, f := range t.Root().Fields {
			if f.Settable && !f.WriteOnly {
				paths = append(paths, rules.Path{{Name: f.As}})
			}
		}
		return paths
	}
	for _, item := range c.list(x) {
		traversal, keys := unwind(item)
		if traversal == nil || len(keys) > 0 {
			c.fault(item.Range(), "ignore_changes takes all, or a list of attributes that are written out")
			continue
		}
		switch path, f := pathTo(t.Root(), traversal); {
		case f == nil:
			c.fault(item.Range(), "ignore_changes: %s has no attribute %s%s", t.Name, path, problem.Suggest(path.String(), namesOf(t.Root())))
		case !f.Settable: // only the provider or a rule changes it
		case !t.Ignorable(path):
			c.fault(item.Range(), "ignore_changes is not supported inside a set, as at %s", path)
		default:
			paths = append(paths, path)
		}
	}
	return paths
}

// pathTo stops at a field that cannot be set. The field is nil if there is none at the path.
func pathTo(f *catalog.Field, t hcl.Traversal) (path rules.Path, _ *catalog.Field) {
	for i, step := range t {
		name := nameAt(t, i)
		if index, ok := step.(hcl.TraverseIndex); ok {
			name = expr.Tree(index.Key, doc.Pos{}).Text
		}
		if f.Kind != catalog.Any {
			f = f.Named(name)
		}
		if f != nil && f.Name == name {
			name = f.As
		}
		if path = append(path, rules.Step{Name: name}); f == nil || !f.Settable {
			break
		}
	}
	return path, f
}

// spelledOut is a traversal whose keys may be computed.
type spelledOut struct {
	traversal hcl.Traversal
	keys      map[int]*formula
}

// spellOut returns false for an expression that is no traversal.
func (c *compiler) spellOut(u *uses, x hclsyntax.Expression) (spelledOut, bool) {
	traversal, keys := unwind(x)
	s := spelledOut{traversal, map[int]*formula{}}
	for i, key := range keys {
		s.keys[i] = c.formula(u, key)
	}
	return s, traversal != nil
}

// fill evaluates the keys of a traversal.
func (s site) fill(spelled spelledOut) hcl.Traversal {
	t := slices.Clone(spelled.traversal)
	for i, formula := range spelled.keys {
		key := s.builder.Resolve(s.value(formula), cty.Value.IsKnown)
		if !s.builder.Failed() && (key.IsMarked() || keyLabel(key) == "") {
			s.builder.Fail(s.about, s.unit.errorAt(t[i].SourceRange(), "a key must be a string or a number that is known, and not sensitive"))
		}
		if !s.builder.Failed() {
			t[i] = hcl.TraverseIndex{Key: key}
		}
	}
	return t
}

// trigger is an entry of replace_triggered_by.
type trigger struct {
	spelledOut
	uses *uses
}

func (c *compiler) trigger(r *resource, x hclsyntax.Expression) {
	t := &trigger{uses: c.newUses(r.declaration, r.repetition)}
	var ok bool
	if t.spelledOut, ok = c.spellOut(t.uses, x); ok {
		target := r.declaration.unit.dir.declared[nameAt(t.traversal, 0)+"."+nameAt(t.traversal, 1)]
		ok = target != nil && target.Type == "resource"
	}
	if !ok {
		c.fault(x.Range(), "replace_triggered_by takes the resources of this module, and their attributes")
		return
	}
	t.uses.traversals, r.triggers = append(t.uses.traversals, t.traversal), append(r.triggers, t)
}

func (s site) triggers(r *resource) (all []document.Trigger) {
	for _, t := range r.triggers {
		named, within := addressOf(s.fill(t.spelledOut))
		if s.builder.Failed() {
			return nil
		}
		before := len(all)
		for _, p := range s.parts[s.unit.byAddress[named[0].name].builder.(*resource)] {
			if p.label == named[0].key || named[0].key == "" && len(within) == 0 {
				all = append(all, document.Trigger{Address: p.node.Address, Within: within})
			}
		}
		if len(all) == before && (named[0].key != "" || len(within) > 0) {
			s.builder.Fail(s.about, s.unit.errorAt(t.traversal[0].SourceRange(), "replace_triggered_by names %s, which has no instance", named))
		}
	}
	return all
}
