package tfstate

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/builtin"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
)

// writeCall exports the instance of a module as a module block, and its parts as they are in that.
func (x *exporter) writeCall(l *stack.Listing) (faults []problem.Fault) {
	for _, m := range l.Members {
		faults = append(faults, unfit(m)...)
	}
	if faults != nil {
		return faults
	}
	name := x.name("module", l.Call.Name+"_"+l.Owner.Name)
	block := hclwrite.NewBlock("module", []string{name})
	body := block.Body()
	set(body, "source", quote(l.Call.Source))
	if l.Call.Version != "" {
		set(body, "version", quote(l.Call.Version))
	}
	x.passProviders(body, l)
	body.AppendNewline()
	for _, variable := range slices.Sorted(maps.Keys(l.Call.Variables)) {
		set(body, variable, x.argument(l.Call, name, variable))
	}
	x.calls = append(x.calls, block)
	x.recordParts("module."+name+".", l)
	return nil
}

// provide is use for a provider of a module, which may not have the instance's region.
func (x *exporter) provide(p *catalog.Provider, region string) *providerUse {
	if !p.HasRegion(region) {
		region = ""
	}
	return x.use(p, region)
}

// passProviders names the module's providers if any is not the default one.
func (x *exporter) passProviders(body *hclwrite.Body, l *stack.Listing) {
	var passed []string
	aliased := false
	for _, local := range slices.Sorted(maps.Keys(l.Call.Providers)) {
		if p := l.Call.Providers[local]; p.Source != builtin.Source {
			u := x.provide(p, l.Owner.Region)
			passed, aliased = append(passed, local+" = "+u.reference()), aliased || u.alias != ""
		}
	}
	if aliased {
		set(body, "providers", object(passed))
	}
}

func (x *exporter) argument(call *stack.Call, module, variable string) string {
	v := call.Variables[variable]
	input := call.Inputs[slices.IndexFunc(call.Inputs, func(p catalog.Port) bool { return p.Name == variable })]
	if !v.IsKnown() {
		return x.variable(module+"_"+variable, "A write-only input of module."+module, call.Ephemeral(variable))
	}
	bare, marks := v.UnmarkDeep()
	tokens := hclwrite.TokensForValue(bare)
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenIdent && string(token.Bytes) == "for" { // as a bare key, it would start a loop
			token.Bytes = []byte(`"for"`)
		}
	}
	text := string(tokens.Bytes())
	if marks.Has(expr.Sensitive) && !input.Sensitive {
		return "sensitive(" + text + ")"
	}
	return text
}

var partAddress = regexp.MustCompile(`^((?:module\.[\w-]+(?:\[(?:\d+|` + quoted + `)\])?\.)*)([\w-]+)\.([\w-]+)(?:\[(\d+|` + quoted + `)\])?$`)

func (x *exporter) recordParts(prefix string, l *stack.Listing) {
	declarations := map[string]string{} // by uid, as dependencies name them
	for _, m := range l.Members {
		declarations[m.UID] = prefix + instanceKey.ReplaceAllString(m.Address, "")
	}
	places := map[string]int{}
	for _, m := range l.Members {
		parts := partAddress.FindStringSubmatch(prefix + m.Address)
		if m.Type.Data || !m.HasObject() || parts == nil {
			continue
		}
		var dependencies []string
		for _, uid := range m.Edges {
			if declarations[uid] != "" {
				dependencies = append(dependencies, declarations[uid])
			}
		}
		in := x.instance(m, markedPaths(m.Type.Root(), m.Block, nil), record.Union(dependencies))
		if text, err := strconv.Unquote(parts[4]); err == nil {
			in.IndexKey = marshal(text)
		} else if parts[4] != "" {
			in.IndexKey = json.RawMessage(parts[4])
		}
		r := resource{Module: strings.TrimSuffix(parts[1], "."), Mode: "managed", Type: parts[2], Name: parts[3], Provider: `provider["` + builtin.Source + `"]`}
		if p := m.Type.Provider; p.Source != builtin.Source {
			r.Provider = x.provide(p, m.Region).stateAddress()
		}
		if _, ok := places[r.address()]; !ok {
			places[r.address()], x.state.Resources = len(x.state.Resources), append(x.state.Resources, r)
		}
		held := &x.state.Resources[places[r.address()]]
		held.Instances = append(held.Instances, in)
	}
}

// markedPaths lists where a block's value is sensitive, once it has the type of its field. The field is nil inside
// a dynamic value.
func markedPaths(f *catalog.Field, v cty.Value, path []step) (paths [][]step) {
	if v == cty.NilVal || !v.ContainsMarked() || f != nil && f.WriteOnly {
		return nil
	}
	if v.IsMarked() || f != nil && f.Kind == catalog.Set {
		return [][]step{path}
	}
	for key, item := range v.Elements() {
		var child *catalog.Field
		var s step
		switch {
		case key.Type() == cty.String && f != nil && f.Kind != catalog.Any:
			child, s = f.Named(key.AsString()), keyStep(f, key.AsString())
		case key.Type() == cty.String && v.Type().IsMapType():
			s = indexStep(key.AsString(), "string")
		case key.Type() == cty.String:
			s = keyStep(nil, key.AsString())
		case f != nil && f.Kind == catalog.Object: // the one block of its kind
			return markedPaths(f, item, path)
		default:
			index, _ := key.AsBigFloat().Int64()
			if s = indexStep(index, "number"); f != nil {
				child = f.Element
			}
		}
		paths = append(paths, markedPaths(child, item, append(slices.Clip(path), s))...)
	}
	return paths
}
