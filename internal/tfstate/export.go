package tfstate

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/store"
)

// Export is a configuration and its state, on which neither OpenTofu nor Terraform plans a change.
type Export struct {
	Config, State []byte
}

// exporter writes one export.
type exporter struct {
	namespace string
	blocks    []*block
	byUID     map[string]*block
	singles   map[string]*block    // by type/name
	names     map[string]int       // that are taken, each with its kind in front; the last suffix tried after it
	values    map[string]cty.Value // of the members and the locals, by their addresses in Terraform

	providers []*providerUse
	variables []*hclwrite.Block
	locals    *hclwrite.Block
	calls     []*hclwrite.Block
	outputs   []*hclwrite.Block
	state     file
	exported  []string // the uids of the records in the state
}

// block is one record as a resource or data block.
type block struct {
	*stack.Listed
	scope    *scope // nil for a single resource
	label    string
	provider *providerUse
	text     *hclwrite.Block

	sensitive [][]step        // the paths that the configuration makes so
	reads     map[*block]bool // by a reference
}

func (b *block) address() string {
	if b.Type.Data {
		return "data." + b.Type.Name + "." + b.label
	}
	return b.Type.Name + "." + b.label
}

// Write exports single resources, and the members of stacks and of blueprints' instances.
func Write(namespace string, singles []*stack.Listed, owners []*stack.Listing) (*Export, error) {
	x := &exporter{
		namespace: namespace, byUID: map[string]*block{}, singles: map[string]*block{}, names: map[string]int{},
		values: map[string]cty.Value{}, locals: hclwrite.NewBlock("locals", nil), state: newState(),
	}
	var faults []problem.Fault
	for _, r := range singles {
		faults = append(faults, x.declare(r, nil, r.Name)...)
	}
	var scopes []*scope
	for _, l := range owners {
		if l.Call != nil {
			faults = append(faults, x.writeCall(l)...)
			continue
		}
		s := &scope{exporter: x, Listing: l, members: map[string]*block{}, named: map[*document.Expr]named{}}
		scopes = append(scopes, s)
		if l.Owner.Kind() == record.Instance {
			s.prefix = l.Owner.As + "_" + l.Owner.Name + "_"
		}
		for _, m := range l.Members {
			// What came from Terraform gets its old name back.
			faults = append(faults, x.declare(m, s, s.prefix+strings.Replace(strings.TrimPrefix(m.Address, "data."), m.Record.Type+".", "", 1))...)
		}
	}
	if faults != nil {
		return nil, problem.Of(problem.NotServed, faults...)
	}
	for _, b := range x.blocks {
		x.write(b)
	}
	for _, s := range scopes {
		s.writeOutputs()
	}
	state, err := x.stateText()
	return &Export{Config: x.configText(), State: state}, err
}

// unfit refuses a record that the export could not be true to.
func unfit(r *stack.Listed) []problem.Fault {
	why := ""
	switch {
	case r.Type == nil:
		why = "its type is no longer served"
	case r.Status == store.Unknown:
		why = "its create was interrupted; adopt or forget it first"
	case r.Deposed:
		why = "it was replaced and awaits deletion; write its stack or instance again first"
	case !r.Type.Data && engine.Stranded(r.Type, r.Record) != nil:
		why = problem.From(engine.Stranded(r.Type, r.Record)).Detail
	}
	if why == "" {
		return nil
	}
	return []problem.Fault{{Detail: cmp.Or(r.Address, r.As+"/"+r.Name) + ": " + why}}
}

// declare names a record's block.
func (x *exporter) declare(r *stack.Listed, s *scope, name string) []problem.Fault {
	if faults := unfit(r); faults != nil {
		return faults
	}
	b := &block{Listed: r, scope: s, reads: map[*block]bool{}, provider: x.use(r.Type.Provider, r.Region)}
	b.label = x.name(fmt.Sprint(r.Type.Data, r.Type.Name), name)
	if x.blocks, x.byUID[r.UID] = append(x.blocks, b), b; s != nil {
		s.members[r.Address], x.values[b.address()] = b, b.value()
	} else {
		x.singles[r.Type.As+"/"+r.Name] = b
	}
	return nil
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// name returns an identifier, like the given text, that nothing else of its kind has.
func (x *exporter) name(kind, text string) string {
	base := strings.Trim(notInName.ReplaceAllString(text, "_"), "_")
	if !hclsyntax.ValidIdentifier(base) {
		base = "_" + base
	}
	name := base
	for x.names[kind+" "+name] > 0 {
		x.names[kind+" "+base]++
		name = base + "_" + strconv.Itoa(x.names[kind+" "+base])
	}
	x.names[kind+" "+name] = 1
	return name
}

// variable declares a variable that is never shown, and returns the reference to it.
func (x *exporter) variable(name, description string, writeOnly bool) string {
	name = x.name("variable", strings.ReplaceAll(name, "-", "_")) // so that a shell can set TF_VAR_name
	v := hclwrite.NewBlock("variable", []string{name})
	set(v.Body(), "description", quote(description))
	if writeOnly { // it matters only when the object is next written
		set(v.Body(), "ephemeral", "true")
		set(v.Body(), "default", "null")
	} else {
		set(v.Body(), "sensitive", "true")
	}
	x.variables = append(x.variables, v)
	return "var." + name
}

// write makes a record's block.
func (x *exporter) write(b *block) {
	kind := "resource"
	if b.Type.Data {
		kind = "data"
	}
	b.text = hclwrite.NewBlock(kind, []string{b.Type.Name, b.label})
	body := b.text.Body()
	if reference := b.provider.reference(); reference != strings.Split(b.Type.Name, "_")[0] {
		set(body, "provider", reference)
	}
	v := value{field: b.Type.Root(), node: b.Attributes, state: b.State.Tree, name: b.Type.Name + "_" + b.label}
	if b.Node != nil {
		v.expr = b.Node.Attributes
	}
	(&writer{exporter: x, block: b, fixed: x.refs(b)}).body(body, b.Type.Schema.Block(), v)

	if after := x.parents(b, b.reads); after != nil {
		body.AppendNewline()
		set(body, "depends_on", "["+strings.Join(after, ", ")+"]")
	}
	writeLifecycle(body, b)
}

// parents lists the addresses of the blocks that b depends on, in order, less some.
func (x *exporter) parents(b *block, except map[*block]bool) (addresses []string) {
	for _, uid := range b.Edges {
		if parent := x.byUID[uid]; parent != nil && !except[parent] {
			addresses = append(addresses, parent.address())
		}
	}
	slices.Sort(addresses)
	return addresses
}

// refs returns the expressions for a single resource's refs, less those whose targets have changed.
func (x *exporter) refs(b *block) map[string]string {
	expressions := map[string]string{}
	for _, pointer := range slices.Sorted(maps.Keys(b.Refs)) {
		name, path, _ := strings.Cut(strings.NewReplacer("[", ".", "]", "").Replace(b.Refs[pointer]), ".")
		target, steps := x.singles[name], strings.Split(path, ".")
		if target == nil {
			continue
		}
		now := (&catalog.View{Type: target.Type, Reveal: true}).State(target.State)
		for _, key := range steps {
			now = now.At(doc.Child("", key))
		}
		was := b.Attributes.At(pointer)
		if now == nil || was == nil || !doc.Equal(now, was) && (now.Text == "" || now.Text != was.Text) {
			continue
		}
		if text, ok := traverse(target, steps); ok {
			expressions[pointer], b.reads[target] = text, true
		}
	}
	return expressions
}

func writeLifecycle(body *hclwrite.Body, b *block) {
	lifecycle := document.Lifecycle{PreventDestroy: b.Notes.PreventDestroy}
	if b.Node != nil {
		lifecycle.CreateBeforeDestroy, lifecycle.IgnoreChanges = b.Node.Lifecycle.CreateBeforeDestroy, b.Node.Lifecycle.IgnoreChanges
	}
	if !lifecycle.PreventDestroy && !lifecycle.CreateBeforeDestroy && lifecycle.IgnoreChanges == nil {
		return
	}
	body.AppendNewline()
	body = body.AppendNewBlock("lifecycle", nil).Body()
	if lifecycle.CreateBeforeDestroy {
		set(body, "create_before_destroy", "true")
	}
	if lifecycle.PreventDestroy {
		set(body, "prevent_destroy", "true")
	}
	var ignored []string
	for _, path := range lifecycle.IgnoreChanges {
		ignored = append(ignored, ignorePath(b.Type.Root(), path))
	}
	if ignored != nil {
		set(body, "ignore_changes", "["+strings.Join(ignored, ", ")+"]")
	}
}

// ignorePath stops at a list, since Terraform has no way to name each of its items.
func ignorePath(f *catalog.Field, path rules.Path) string {
	var text strings.Builder
	for _, step := range path {
		if f.Kind == catalog.List || f.Kind == catalog.Set {
			break
		}
		if f.Kind == catalog.Map {
			text.WriteString("[" + quote(step.Name) + "]")
		} else {
			text.WriteString("." + f.Called(step.Name).Name)
		}
		f = f.Called(step.Name)
	}
	return text.String()[1:]
}

func (x *exporter) configText() []byte {
	providers := x.providerBlocks() // first, since they declare variables
	all := slices.Concat(providers[:1], x.variables, providers[1:])
	if len(x.locals.Body().BuildTokens(nil)) > 0 {
		all = append(all, x.locals)
	}
	for _, b := range x.blocks {
		all = append(all, b.text)
	}
	f := hclwrite.NewEmptyFile()
	for i, b := range slices.Concat(all, x.calls, x.outputs) {
		if i > 0 {
			f.Body().AppendNewline()
		}
		f.Body().AppendBlock(b)
	}
	return hclwrite.Format(f.Bytes())
}

// set writes an attribute whose expression is given as text.
func set(body *hclwrite.Body, name, expression string) { body.SetAttributeRaw(name, raw(expression)) }

// add is set for a name that the body lacks. It does not look through all the others first.
func add(body *hclwrite.Body, name, expression string) {
	body.AppendUnstructuredTokens(raw(name + " = " + expression))
	body.AppendNewline()
}

func raw(text string) hclwrite.Tokens {
	return hclwrite.Tokens{{Type: hclsyntax.TokenIdent, Bytes: []byte(text)}}
}
