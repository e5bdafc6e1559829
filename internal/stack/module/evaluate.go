package module

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/tofu"
)

// site is where expressions are evaluated: in one instance of a module, and maybe for one item of a block.
type site struct {
	*instance
	about   string // what a fault concerns
	pointer string // of a fault; empty for /spec
	item    item
	self    *document.Expr // for a postcondition
}

// evaluation is the work of one Computed expression.
type evaluation struct {
	unit    *unit
	scope   expr.Scope
	world   document.World
	host    *expr.Host
	budget  *expr.Budget
	failure error // of a provider, which try must not hide
}

// compute makes an expression of work that needs the scope of some uses.
func (s site) compute(u *uses, work func(*evaluation) (cty.Value, error)) *document.Expr {
	operands := append([]*document.Expr{cmp.Or(s.item.source, s.nothing), cmp.Or(s.self, s.nothing)}, s.operands(u)...)
	compute := func(values []cty.Value, world document.World, budget *expr.Budget) (cty.Value, error) {
		e := &evaluation{unit: s.unit, scope: s.scope(u, values[0], values[1], values[2:]), world: world, budget: budget}
		e.host = &expr.Host{Files: s.module.files, Planned: s.planned, Applying: world.Applying, Provided: e.provided}
		v, err := work(e)
		if e.failure != nil {
			return v, document.Foreign{Err: e.failure}
		}
		return v, err
	}
	return s.builder.Compute(document.Formula{About: s.about, Pointer: s.pointer, Operands: operands, Compute: compute})
}

// value makes the expression of a formula.
func (s site) value(f *formula) *document.Expr {
	return s.compute(f.uses, func(e *evaluation) (cty.Value, error) { return e.eval(f.template) })
}

// names is a scope as it is built. It holds values, and more names.
type names map[string]any

func (n names) set(path []string, v cty.Value) {
	for _, name := range path[:len(path)-1] {
		if n[name] == nil {
			n[name] = names{}
		}
		n = n[name].(names)
	}
	n[path[len(path)-1]] = v
}

func (n names) values() map[string]cty.Value {
	values := make(map[string]cty.Value, len(n))
	for name, entry := range n {
		if inner, ok := entry.(names); ok {
			values[name] = cty.ObjectVal(inner.values())
		} else {
			values[name] = entry.(cty.Value)
		}
	}
	return values
}

// scope gives names to the values of a block's for_each, of its object, and of the bindings.
func (s site) scope(u *uses, collection, self cty.Value, bound []cty.Value) expr.Scope {
	n := names{}
	for _, t := range u.traversals {
		switch path := []string{t.RootName(), nameAt(t, 1)}; strings.Join(path, ".") {
		case "path.module":
			n.set(path, cty.StringVal(s.unit.dir.path))
		case "path.root", "path.cwd":
			n.set(path, cty.StringVal(s.module.root.dir.path))
		case "terraform.workspace", "tofu.workspace":
			n.set(path, cty.StringVal("default"))
		case "count.index", "each.key":
			n.set(path, s.item.key)
		case "each.value":
			n.set(path, s.item.valueIn(collection))
		}
	}
	for i, b := range u.bindings {
		n.set(b.path, bound[i])
	}
	if s.self != nil {
		n["self"] = self
	}
	return n.values()
}

func (e *evaluation) eval(t *expr.Template) (cty.Value, error) {
	v, err := t.EvalIn(e.host, e.scope, e.budget)
	if err != nil {
		where, detail := expr.Locate(err)
		return v, located{e.unit.place(where) + detail, err}
	}
	return v, nil
}

// place starts a message about a line of the unit.
func (u *unit) place(where hcl.Range) string {
	return fmt.Sprintf("%s%s:%d: ", u.dir.name, filepath.Base(where.Filename), where.Start.Line)
}

func (u *unit) errorAt(where hcl.Range, format string, args ...any) error {
	return errors.New(u.place(where) + fmt.Sprintf(format, args...))
}

// located is an error in other words than its cause's.
type located struct {
	text  string
	cause error
}

func (l located) Error() string { return l.text }
func (l located) Unwrap() error { return l.cause }

// provided is a function that a provider defines.
type provided struct {
	*tofu.Function
	provider *catalog.Provider
	name     string
}

// finder looks for functions such as provider::aws::arn_parse, and keeps them for the unit's evaluations.
func (c *compiler) finder(u *unit) func(string) (function.Function, bool) {
	return func(full string) (function.Function, bool) {
		local, name, _ := strings.Cut(strings.TrimPrefix(full, "provider::"), "::")
		for _, p := range c.types.From(u.dir.sourceOf(local)) {
			if f := p.Schema.Functions[name]; f != nil {
				c.use(u.dir, local, p)
				u.functions[full] = provided{f, p, name}
				break
			}
		}
		return (&evaluation{unit: u}).provided(full)
	}
}

func (e *evaluation) provided(name string) (function.Function, bool) {
	f, ok := e.unit.functions[name]
	if !ok {
		return function.Function{}, false
	}
	call := func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		if e.world.Call == nil || !cty.TupleVal(args).IsWhollyKnown() {
			return cty.UnknownVal(f.Returns), nil
		}
		v, err := e.world.Call(f.provider.Name, f.name, args)
		if _, refused := errors.AsType[tofu.Diagnostics](err); err != nil && !refused {
			e.failure = err
		}
		return v, err
	}
	return function.New(&function.Spec{Params: f.Parameters, VarParam: f.Variadic, Type: function.StaticReturnType(f.Returns), Impl: call}), true
}
