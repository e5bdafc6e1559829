package document

import (
	"cmp"
	_ "embed" // for the schema
	"math"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
)

// Never is the Refresh of a document that says `refresh: never`: an age that no record reaches.
const Never = time.Duration(math.MaxInt64)

// Document is a stack's document that has passed every check that needs no inputs.
type Document struct {
	Description    string
	KeepUndeclared bool          // on_undeclared is keep
	Refresh        time.Duration // the age from which a record is read again; zero is always
	Inputs         []*Input
	Outputs        []*Output
	Values         *doc.Node // what stands under `values`, for Bind; nil if nothing does
	TTL            *doc.Node // what stands under `ttl`, which may be null, and is not checked; nil if nothing does

	tree      *doc.Node
	top       *module
	modules   []*module
	blueprint bool
}

// Tree returns the document as it was written, less its `values` and its `ttl`. Parse accepts it.
func (d *Document) Tree() *doc.Node { return d.tree }

//go:embed schema.json
var schema string

// Schema returns a JSON Schema (2020-12) of the document, for editors. It covers the shape alone:
// Parse also checks templates and references.
func Schema() []byte { return []byte(schema) }

// module is the top of a document, or an entry of its `modules`.
type module struct {
	name    string
	at      *place
	inputs  []*Input
	locals  []field
	members []*declaration
	outputs []*Output

	instances []*declaration // of other modules, at any depth
	checked   progress
	populated bool // it declares a resource
}

var (
	moduleKeys = []string{"description", "inputs", "locals", "resources", "outputs"}
	topKeys    = append([]string{"$schema", "version", "on_undeclared", "refresh", "modules", "values"}, moduleKeys...)
)

// Parse reads and checks a document. That takes in its references and cycles, except those that
// hang on the keys of a $for_each that is not written out.
func Parse(root *doc.Node) (*Document, error) { return parse(root, false) }

// ParseBlueprint is Parse for a document whose templates also see `name`.
func ParseBlueprint(root *doc.Node) (*Document, error) { return parse(root, true) }

type parser struct {
	*faults
	variables []string
	templates map[string]*template
	budget    *budget
	module    *module // the one being read
}

func parse(root *doc.Node, blueprint bool) (*Document, error) {
	root = cmp.Or(root, &doc.Node{})
	d := &Document{blueprint: blueprint}
	p := &parser{faults: &faults{}, variables: d.variables(), templates: map[string]*template{}, budget: newBudget()}
	at := &place{pos: root.Pos}
	if !p.is(root, doc.Map, at) {
		return nil, p.err()
	}
	if p.refuseRedacted(root, at); p.err() != nil {
		return nil, p.err()
	}
	keys := topKeys
	if !blueprint { // an instance has its own
		keys, d.TTL = append(slices.Clone(keys), "ttl"), root.Get("ttl")
	}
	d.top = p.readModule("", root, at, keys)
	d.Inputs, d.Outputs = d.top.inputs, d.top.outputs
	d.tree = root.Without("values", "ttl")
	for _, f := range root.Fields {
		if !f.Value.IsNull() {
			p.setting(d, f, at.field(f))
		}
	}
	p.connectModules(d)
	d.sketch(p.faults)
	if err := p.err(); err != nil {
		return nil, err
	}
	return d, nil
}

// refuseRedacted finds what the gateway puts in a document that it shows, in place of a value that it
// does not. Taken for a map, that would overwrite the secret.
func (p *parser) refuseRedacted(n *doc.Node, at *place) {
	if len(n.Fields) == 1 && n.Fields[0].Key == "$redacted" {
		p.add(at, "is $redacted; write the value. The document has it with reveal, unless it is write-only")
	}
	for i, item := range n.Items {
		p.refuseRedacted(item, at.item(i, item))
	}
	for _, f := range n.Fields {
		p.refuseRedacted(f.Value, at.field(f))
	}
}

// variables returns the names that no resource at the top of a document or a module may have.
func (d *Document) variables() []string {
	names := []string{"input", "local", "each", "ns", "labels"}
	if d.blueprint {
		return append(names, "name")
	}
	return names
}

func (p *parser) setting(d *Document, f doc.Field, at *place) {
	switch n := f.Value; f.Key {
	case "version":
		if n.Text != "1" && n.Text != "1.0" { // as some JSON encoders write it
			p.add(at, "must be 1")
		}
	case "description":
		d.Description = p.text(n, at)
	case "on_undeclared":
		d.KeepUndeclared = p.choice(n, at, "destroy", "keep") == "keep"
	case "refresh":
		switch age, err := time.ParseDuration(n.Text); {
		case n.Text == "never":
			d.Refresh = Never
		case err == nil && age >= 0:
			d.Refresh = age
		case n.Text != "always":
			p.add(at, "must be always, never, or an age such as 30m or 1h")
		}
	case "values":
		if p.is(n, doc.Map, at) {
			d.Values = n
		}
	case "modules":
		for _, f := range p.fields(n, at) {
			d.modules = append(d.modules, p.readModule(f.Key, f.Value, at.field(f).as("module "+clip(f.Key)), moduleKeys))
		}
	}
}

func (p *parser) readModule(name string, n *doc.Node, at *place, keys []string) *module {
	m := &module{name: name, at: at}
	p.module = m
	for _, section := range p.known(n, at, keys) {
		if section.Key == "description" || !slices.Contains(moduleKeys, section.Key) {
			continue
		}
		at := at.field(section)
		for _, f := range p.fields(section.Value, at) {
			switch section.Key {
			case "inputs":
				m.inputs = append(m.inputs, p.input(f, at.field(f).as(p.about("input."+clip(f.Key)))))
			case "locals":
				m.locals = append(m.locals, field{f.Key, f.Pos, p.value(f.Value, at.field(f).as(p.about("local."+clip(f.Key))))})
			case "outputs":
				m.outputs = append(m.outputs, p.output(f, at.field(f).as(p.about("output."+clip(f.Key)))))
			case "resources":
				if slices.Contains(p.variables, f.Key) {
					p.add(at.keyOf(f), "%q is a variable, so a resource cannot have that name here", f.Key)
				}
				m.members = append(m.members, p.named(f, at, Address{}))
			}
		}
	}
	return m
}

// about names something in the module being read.
func (p *parser) about(name string) string {
	if p.module.at.about == "" {
		return name
	}
	return name + " in " + p.module.at.about
}

func (f *faults) is(n *doc.Node, kind doc.Kind, at *place) bool {
	if n.Kind != kind {
		f.add(at, "must be %s, not %s", kind, n.Kind)
	}
	return n.Kind == kind
}

// fields returns the entries of an object, or none for null. Their keys are in NFC, as templates
// see them, and so may collide.
func (f *faults) fields(n *doc.Node, at *place) []doc.Field {
	if n.IsNull() || !f.is(n, doc.Map, at) {
		return nil
	}
	if !slices.ContainsFunc(n.Fields, func(e doc.Field) bool { return cty.NormalizeString(e.Key) != e.Key }) {
		return n.Fields
	}
	var fields []doc.Field
	seen := map[string]bool{}
	for _, e := range n.Fields {
		if key := cty.NormalizeString(e.Key); seen[key] {
			f.add(at.keyOf(e), "two keys are the same once their Unicode is normalised")
		} else {
			seen[key], e.Key = true, key
			fields = append(fields, e)
		}
	}
	return fields
}

// known is fields for an object that takes only some keys.
func (p *parser) known(n *doc.Node, at *place, keys []string) []doc.Field {
	var fields []doc.Field
	for _, f := range p.fields(n, at) {
		if slices.Contains(keys, f.Key) {
			fields = append(fields, f)
		} else {
			p.unknown(at.keyOf(f), "key", f.Key, keys)
		}
	}
	return fields
}

func (p *parser) items(n *doc.Node, at *place) []*doc.Node {
	if n.IsNull() || !p.is(n, doc.List, at) {
		return nil
	}
	return n.Items
}

func isScalar(n *doc.Node) bool {
	return n.Kind == doc.String || n.Kind == doc.Number || n.Kind == doc.Bool
}

func (p *parser) text(n *doc.Node, at *place) string {
	if !isScalar(n) {
		p.add(at, "must be a string, not %s", n.Kind)
	}
	return n.Text
}

func (f *faults) truth(n *doc.Node, at *place) bool {
	value, ok := n.Truth()
	if !ok {
		f.add(at, "must be true or false")
	}
	return value
}

func (p *parser) choice(n *doc.Node, at *place, one, other string) string {
	if n.Text != one && n.Text != other {
		p.add(at, "must be %s or %s", one, other)
	}
	return n.Text
}
