package module

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
)

// findings gathers what is wrong in a module's files, and what is only worth a warning.
type findings struct{ faults, warnings config.Faults }

func finding(where hcl.Range, format string, args ...any) config.Fault {
	return config.Fault{File: where.Filename, Pos: doc.Pos{Line: where.Start.Line, Column: where.Start.Column}, Detail: fmt.Sprintf(format, args...)}
}

func (f *findings) fault(where hcl.Range, format string, args ...any) {
	f.faults = append(f.faults, finding(where, format, args...))
}

func (f *findings) warn(where hcl.Range, format string, args ...any) {
	f.warnings = append(f.warnings, finding(where, format, args...))
}

// accept reports HCL's errors, and returns whether there are none.
func (f *findings) accept(diagnostics hcl.Diagnostics) bool {
	for _, d := range diagnostics {
		if d.Severity == hcl.DiagError {
			f.fault(*cmp.Or(d.Subject, &hcl.Range{}), "%s: %s", d.Summary, d.Detail)
		}
	}
	return !diagnostics.HasErrors()
}

// body is that of a block, followed by those that override files give it.
type body []hcl.Body

// kinds names the blocks that a body may have, each with its number of labels. Only JSON needs to be told.
type kinds map[string]int

// content is what a body holds. Its reader takes what it knows, and has the rest refused.
type content struct {
	*findings
	attributes hcl.Attributes
	blocks     hcl.Blocks
	asked      []string
}

// read merges the layers of a body. An override replaces attributes by name and blocks by kind, but for
// lifecycle, which it adds to.
func (f *findings) read(b body, known kinds) *content {
	c := &content{findings: f, attributes: hcl.Attributes{}}
	for _, layer := range b {
		attributes, blocks := f.split(layer, known)
		c.blocks = slices.DeleteFunc(c.blocks, func(old *hcl.Block) bool {
			same := func(block *hcl.Block) bool { return kindOf(block) == kindOf(old) }
			return old.Type != "lifecycle" && (attributes[kindOf(old)] != nil || slices.ContainsFunc(blocks, same))
		})
		maps.Copy(c.attributes, attributes)
		c.blocks = append(c.blocks, blocks...)
	}
	return c
}

// kindOf is the type of a block, or that of the blocks which a dynamic one makes.
func kindOf(block *hcl.Block) string {
	if block.Type == "dynamic" && len(block.Labels) > 0 {
		return block.Labels[0]
	}
	return block.Type
}

func (f *findings) split(b hcl.Body, known kinds) (hcl.Attributes, hcl.Blocks) {
	if native, ok := b.(*hclsyntax.Body); ok {
		attributes := make(hcl.Attributes, len(native.Attributes))
		for name, a := range native.Attributes {
			attributes[name] = a.AsHCLAttribute()
		}
		var blocks hcl.Blocks
		for _, block := range native.Blocks {
			if want, ok := known[block.Type]; ok && want != len(block.Labels) {
				f.fault(block.DefRange(), "a %s block takes %d label(s), not %d", block.Type, want, len(block.Labels))
			} else {
				blocks = append(blocks, block.AsHCLBlock())
			}
		}
		return attributes, blocks
	}
	var schema hcl.BodySchema
	for kind, labels := range known {
		schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: kind, LabelNames: slices.Repeat([]string{"name"}, labels)})
	}
	found, rest, diagnostics := b.PartialContent(&schema)
	attributes, more := rest.JustAttributes()
	f.accept(append(diagnostics, more...))
	return attributes, found.Blocks
}

// take returns the expression of an attribute, or nil.
func (c *content) take(name string) hcl.Expression {
	c.asked = append(c.asked, name)
	a := c.attributes[name]
	if a == nil {
		return nil
	}
	delete(c.attributes, name)
	return a.Expr
}

// need is take for an attribute that a block must have.
func (c *content) need(name string, block *hcl.Block) hcl.Expression {
	x := c.take(name)
	if x == nil {
		c.fault(block.DefRange, "a %s block requires %s", block.Type, name)
	}
	return x
}

// takeBlocks returns the blocks of one type.
func (c *content) takeBlocks(kind string) hcl.Blocks {
	c.asked = append(c.asked, kind)
	found := c.blocks.OfType(kind)
	c.blocks = slices.DeleteFunc(c.blocks, func(block *hcl.Block) bool { return block.Type == kind })
	return found
}

// takeMerged returns the content of all the blocks of one type together.
func (c *content) takeMerged(kind string, known kinds) *content {
	var layers body
	for _, block := range c.takeBlocks(kind) {
		layers = append(layers, block.Body)
	}
	return c.read(layers, known)
}

// refuseRest reports all that nobody has taken.
func (c *content) refuseRest(within string) {
	for name, a := range c.attributes {
		c.fault(a.NameRange, "the argument %s is not supported in %s%s", name, within, problem.Suggest(name, c.asked))
	}
	for _, block := range c.blocks {
		c.fault(block.DefRange, "a %s block is not supported in %s%s", block.Type, within, problem.Suggest(block.Type, c.asked))
	}
}
