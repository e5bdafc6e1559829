package module

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// Module is a module that has passed every check that takes no inputs. It never changes.
type Module struct {
	Inputs, Outputs []catalog.Port
	Regions         []string
	Providers       map[string]*catalog.Provider // by the names that it gives them
	Source, Version string                       // for a module block that calls it
	Digest          string
	Dirs            []string // that hold its text
	Warnings        config.Faults

	root     *unit
	files    *files
	moves    []move
	removals []address
	imports  []*importBlock
}

// unit is one module, at one place among the calls.
type unit struct {
	dir       *directory
	call      *call   // nil for the root
	path      address // with no keys
	all       []*declaration
	byAddress map[string]*declaration
	variables []*variable
	outputs   []*output
	functions map[string]provided
}

// declaration is something in a unit that has a value in each instance of it.
type declaration struct {
	builder
	address string
	unit    *unit
	where   hcl.Range
	needs   []*declaration
}

// builder makes the expression for a declaration.
type builder interface {
	build(in *instance) *document.Expr
}

type compiler struct {
	findings
	types   *catalog.Catalog
	module  *Module
	all     []*declaration
	pending []*uses // resolved once every declaration is there
	used    map[*requirement]bool
	dirs    []*directory // of the units, each after those that it calls
}

// Compile checks the module against a catalog. Its functions cannot read what is private.
func (s *Source) Compile(types *catalog.Catalog, private []config.Private) (*Module, error) {
	m := &Module{Providers: map[string]*catalog.Provider{}, Source: s.exported(), Version: s.version, Digest: s.digest, Dirs: s.dirs, files: newFiles(s, private)}
	c := &compiler{types: types, module: m, used: map[*requirement]bool{}}
	m.root = &unit{dir: s.root}
	c.unit(m.root)
	for _, d := range c.dirs {
		c.checkUnused(d)
	}
	for _, u := range c.pending {
		c.resolve(u)
	}
	c.refuseCycles()
	m.Regions = c.regions()
	if c.faults != nil {
		return nil, c.faults
	}
	c.ports()
	m.Warnings = slices.Concat(s.warnings, c.warnings)
	return m, nil
}

func (c *compiler) unit(u *unit) {
	u.byAddress, u.functions = map[string]*declaration{}, map[string]provided{}
	for _, block := range u.dir.order {
		switch block.Type {
		case "variable":
			c.variable(u, block)
		case "local":
			c.local(u, block)
		case "output":
			c.output(u, block)
		case "module":
			c.call(u, block)
		case "check":
			c.check(u, block)
		default:
			c.resource(u, block)
		}
	}
	for _, block := range u.dir.unnamed["moved"] {
		c.moved(u, block)
	}
	for _, block := range u.dir.unnamed["removed"] {
		c.removed(u, block)
	}
	for _, block := range u.dir.unnamed["import"] {
		c.importBlock(u, block)
	}
	c.dirs = append(c.dirs, u.dir)
}

// declare adds a declaration. All in a module that is called comes after the call's own arguments.
func (c *compiler) declare(u *unit, address string, where hcl.Range, b builder) *declaration {
	d := &declaration{builder: b, address: address, unit: u, where: where}
	if u.call != nil {
		d.needs = append(d.needs, u.call.declaration)
	}
	u.all, c.all = append(u.all, d), append(c.all, d)
	u.byAddress[address] = d
	return d
}

// name is the declaration's address from the root, with no keys.
func (d *declaration) name() string {
	return append(slices.Clip(d.unit.path), step{name: d.address}).String()
}

func (c *compiler) refuseCycles() {
	finished := map[*declaration]bool{}
	var path []*declaration
	var visit func(d *declaration)
	visit = func(d *declaration) {
		if finished[d] {
			return
		}
		if i := slices.Index(path, d); i >= 0 {
			var names []string
			for _, member := range append(slices.Clone(path[i:]), d) {
				names = append(names, member.name())
			}
			c.fault(d.where, "a cycle: %s", strings.Join(names, " -> "))
			return
		}
		path = append(path, d)
		for _, need := range d.needs {
			visit(need)
		}
		path, finished[d] = path[:len(path)-1], true
	}
	for _, d := range c.all {
		visit(d)
	}
}
