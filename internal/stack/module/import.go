package module

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/tofugate/tofugate/internal/stack/document"
)

// importBlock is an import block of the root.
type importBlock struct {
	to         spelledOut
	id         *formula
	repetition *repetition
	where      hcl.Range
}

func (c *compiler) importBlock(u *unit, block *hcl.Block) {
	if u.call != nil {
		c.fault(block.DefRange, "an import block can stand only in the module that is served, and not in one that it calls")
		return
	}
	content := c.read(body{block.Body}, nil)
	b, owner := &importBlock{where: block.DefRange}, &declaration{unit: u, address: "import", where: block.DefRange}
	if x := content.take("for_each"); x != nil {
		b.repetition = &repetition{how: keyed, formula: c.formula(c.newUses(owner, nil), x), where: x.Range(), listed: true}
	}
	b.id = c.formula(c.newUses(owner, b.repetition), content.need("id", block))
	to := content.need("to", block)
	content.providerName("")
	content.refuseRest("an import block")
	if to == nil {
		return
	}
	b.to, _ = c.spellOut(c.newUses(owner, b.repetition), c.spelled(to))
	var target *resource
	if a, rest := addressOf(b.to.traversal); a != nil && len(rest) == 0 && u.find(a) != nil {
		target, _ = u.find(a).builder.(*resource)
	}
	if target == nil || target.mode != document.Managed {
		c.fault(to.Range(), "to must be the address of a resource that is declared")
		return
	}
	target.imports, target.declaration.needs = append(target.imports, b), append(target.declaration.needs, owner)
	c.module.imports = append(c.module.imports, b)
}

// ids returns the id for each address that a block imports to, less those that a node has taken.
func (x *expansion) ids(b *importBlock) map[string]*document.Expr {
	if x.imported[b] != nil {
		return x.imported[b]
	}
	ids := map[string]*document.Expr{}
	at := site{instance: x.root, about: "import"}
	items, _ := at.repeat(b.repetition)
	for _, item := range items {
		at.item = item
		to, _ := addressOf(at.fill(b.to))
		if ids[to.String()] != nil {
			x.builder.Fail(to.String(), at.unit.errorAt(b.where, "it is imported twice"))
		}
		ids[to.String()] = at.value(b.id)
	}
	x.imported[b] = ids
	return ids
}

// importID returns the id to import the node at a site by, or nil.
func (s site) importID(r *resource) (id *document.Expr) {
	for _, b := range r.imports {
		ids := s.ids(b)
		if ids[s.about] == nil {
			continue
		}
		if id != nil {
			s.builder.Fail(s.about, s.root.unit.errorAt(b.where, "it is imported twice"))
		}
		id = ids[s.about]
		delete(ids, s.about)
	}
	return id
}

func (x *expansion) checkImports() {
	if x.builder.Failed() {
		return
	}
	for _, b := range x.module.imports {
		for _, label := range slices.Sorted(maps.Keys(x.ids(b))) {
			x.builder.Fail(label, x.root.unit.errorAt(b.where, "an import block names it, and there is no such instance"))
		}
	}
}
