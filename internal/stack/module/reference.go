package module

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// uses is what some expressions of a declaration refer to.
type uses struct {
	owner *declaration // which comes to need them
	unit  *unit        // in which the names are looked up
	each  *repetition  // that gives count or each a value; may be nil
	self  *resource    // nil outside a postcondition
	// validating says that a variable is read as it was given, since its validations are what is reading.
	validating bool

	traversals []hcl.Traversal
	bindings   []*binding
}

// binding is one name in a scope, such as var.size.
type binding struct {
	path   []string
	target *declaration
	// outputs holds the names that are read of a module, or is nil if all of it is.
	outputs []string
	at      []hcl.Range
}

// formula is an expression with uses of its own.
type formula struct {
	*uses
	template *expr.Template
}

func (c *compiler) newUses(owner *declaration, each *repetition) *uses {
	u := &uses{owner: owner, unit: owner.unit, each: each}
	c.pending = append(c.pending, u)
	return u
}

// formula returns nil for a nil expression.
func (c *compiler) formula(u *uses, x hcl.Expression) *formula {
	if x == nil {
		return nil
	}
	return &formula{u, c.template(u, c.computed(x))}
}

// template checks the calls in an expression, and adds its references to u.
func (c *compiler) template(u *uses, x hclsyntax.Expression) *expr.Template {
	for _, err := range expr.CheckCalls(x, &expr.Host{Provided: c.finder(u.unit)}) {
		where, detail := expr.Locate(err)
		c.fault(where, "%s", detail)
	}
	u.traversals = append(u.traversals, x.Variables()...)
	return expr.Of(x)
}

// dependsOn takes a block's depends_on.
func (c *compiler) dependsOn(owner *declaration, content *content) *uses {
	u := c.newUses(owner, nil)
	for _, item := range c.list(content.take("depends_on")) {
		if t, keys := unwind(item); t != nil && len(keys) == 0 {
			u.traversals = append(u.traversals, t)
		} else {
			c.fault(item.Range(), "depends_on takes the addresses of resources and modules, written out")
		}
	}
	return u
}

var fixedNames = map[string][]string{
	"count": {"index"}, "each": {"key", "value"}, "path": {"module", "root", "cwd"},
	"terraform": {"workspace", "applying"}, "tofu": {"workspace", "applying"},
}

func (c *compiler) resolve(u *uses) {
	for _, t := range u.traversals {
		switch root, where := t.RootName(), t.SourceRange(); {
		case fixedNames[root] != nil:
			c.resolveFixed(u, t)
		case root == "self" && u.self == nil:
			c.fault(where, "self has a value only in a postcondition")
		case root == "self":
			c.checkAttribute(u.self, t, 1)
		default:
			c.resolveDeclared(u, t)
		}
	}
	for _, b := range u.bindings {
		u.owner.needs = append(u.owner.needs, b.needs()...)
	}
}

func (c *compiler) resolveFixed(u *uses, t hcl.Traversal) {
	switch root, name := t.RootName(), nameAt(t, 1); {
	case !slices.Contains(fixedNames[root], name):
		c.fault(t.SourceRange(), "%s has only %s", root, strings.Join(fixedNames[root], " and "))
	case root == "count" && u.each.kind() != counted:
		c.fault(t.SourceRange(), "count.index has a value only in a block with count")
	case root == "each" && u.each.kind() != keyed:
		c.fault(t.SourceRange(), "each has a value only in a block with for_each")
	case name == "applying":
		u.bind([]string{root, name}, &declaration{builder: applying{}}, t)
	}
}

type applying struct{}

func (applying) build(in *instance) *document.Expr { return in.builder.Applying() }

func (c *compiler) resolveDeclared(u *uses, t hcl.Traversal) {
	path := []string{t.RootName(), nameAt(t, 1)}
	if root := path[0]; root == "data" || root == "ephemeral" || root == "resource" {
		path = append(path, nameAt(t, 2))
	}
	address := strings.TrimSuffix(strings.TrimPrefix(strings.Join(path, "."), "resource."), ".")
	target := u.unit.byAddress[address]
	if target == nil || path[0] == "output" || path[0] == "check" {
		c.fault(t.SourceRange(), "%s is not declared%s", address, problem.Suggest(address, slices.Sorted(maps.Keys(u.unit.byAddress))))
		return
	}
	switch what := target.builder.(type) {
	case *variable:
		if u.validating {
			target = what.given
		}
	case *resource:
		if what.check != nil && what.check != u.owner {
			c.fault(t.SourceRange(), "%s can be read only in its own check block", address)
		}
		c.checkAttribute(what, t, len(path)+what.repetition.steps())
	case *call:
		c.resolveOutput(u.bind(path, target, t), what, t)
		return
	}
	u.bind(path, target, t)
}

func (u *uses) bind(path []string, target *declaration, t hcl.Traversal) *binding {
	i := slices.IndexFunc(u.bindings, func(b *binding) bool { return slices.Equal(b.path, path) })
	if i < 0 {
		i, u.bindings = len(u.bindings), append(u.bindings, &binding{path: path, target: target, outputs: []string{}})
	}
	u.bindings[i].at = append(u.bindings[i].at, t.SourceRange())
	return u.bindings[i]
}

func (c *compiler) resolveOutput(b *binding, of *call, t hcl.Traversal) {
	switch name := nameAt(t, 2+of.repetition.steps()); {
	case name == "":
		b.outputs = nil
	case of.unit.byAddress["output."+name] == nil:
		var names []string
		for _, o := range of.unit.outputs {
			names = append(names, o.name)
		}
		c.fault(t.SourceRange(), "%s has no output %s%s", of.declaration.address, name, problem.Suggest(name, names))
	case b.outputs != nil && !slices.Contains(b.outputs, name):
		b.outputs = append(b.outputs, name)
	}
}

// checkAttribute checks the name that a traversal has at one step, if it has one.
func (c *compiler) checkAttribute(r *resource, t hcl.Traversal, at int) {
	name := nameAt(t, at)
	if name == "" || r.typ == nil {
		return
	}
	if f := r.typ.Root().Named(name); f == nil {
		c.fault(t.SourceRange(), "%s has no attribute %s%s", r.typ.Name, name, problem.Suggest(name, namesOf(r.typ.Root())))
	} else if f.Hidden || f.Withheld {
		c.fault(t.SourceRange(), "the rules for %s hide %s, so a module cannot read it", r.typ.Name, name)
	}
}

// needs lists the declarations that must have their values first.
func (b *binding) needs() []*declaration {
	of, ok := b.target.builder.(*call)
	if !ok {
		return []*declaration{b.target}
	}
	if b.outputs == nil {
		return append(of.unit.everything(), b.target)
	}
	needs := []*declaration{b.target}
	for _, name := range b.outputs {
		needs = append(needs, of.unit.byAddress["output."+name])
	}
	return needs
}

// everything lists the declarations of a unit, and of all that it calls.
func (u *unit) everything() []*declaration {
	all := slices.Clone(u.all)
	for _, d := range u.all {
		if called, ok := d.builder.(*call); ok {
			all = append(all, called.unit.everything()...)
		}
	}
	return all
}
