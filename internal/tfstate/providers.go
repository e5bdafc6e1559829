package tfstate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
)

// providerUse is a provider in one region, which is one provider block.
type providerUse struct {
	*catalog.Provider
	region       string
	local, alias string
	host         string // the registry that its source names, if any
}

func (x *exporter) use(p *catalog.Provider, region string) *providerUse {
	region = cmp.Or(region, p.DefaultRegion())
	u := &providerUse{Provider: p, region: region, host: p.Binary.Host}
	shared := false
	for _, other := range x.providers {
		if other.Provider == p && other.region == region {
			return other
		}
		if other.source() == u.source() {
			u.local, u.host = other.local, other.host
			shared = shared || other.Provider != p
		}
	}
	if u.local == "" {
		u.local = x.name("provider", strings.ReplaceAll(u.source()[strings.LastIndex(u.source(), "/")+1:], "_", "-"))
	}
	if shared {
		u.alias = x.name("alias "+u.local, p.Name+"_"+region)
	} else if region != p.DefaultRegion() {
		u.alias = x.name("alias "+u.local, region)
	}
	x.providers = append(x.providers, u)
	return u
}

// source is the same for all addresses of the provider. One that the config names by its path alone
// gets a made-up one, which a filesystem mirror can serve.
func (u *providerUse) source() string {
	return cmp.Or(u.Binary.Source, "localhost/local/"+strings.ReplaceAll(u.Name, "_", "-"))
}

// address is the source with the host that the config gave it.
func (u *providerUse) address() string {
	if u.host != "" && strings.Count(u.source(), "/") == 1 {
		return u.host + "/" + u.source()
	}
	return u.source()
}

func (u *providerUse) reference() string { return strings.TrimSuffix(u.local+"."+u.alias, ".") }

// stateAddress is how a state file names it, which takes a host. A source with none gets Terraform's:
// OpenTofu reads that as its own unless the configuration spells it out, and Terraform has no such rule.
func (u *providerUse) stateAddress() string {
	source := u.address()
	if strings.Count(source, "/") == 1 {
		source = "registry.terraform.io/" + source
	}
	return strings.TrimSuffix(`provider["`+source+`"].`+u.alias, ".")
}

// providerBlocks returns the terraform block, and then the provider blocks.
func (x *exporter) providerBlocks() []*hclwrite.Block {
	blocks := []*hclwrite.Block{hclwrite.NewBlock("terraform", nil)}
	required := blocks[0].Body().AppendNewBlock("required_providers", nil).Body()
	for _, u := range x.providers {
		parts := []string{"source = " + quote(u.address())}
		if u.Binary.Version != "" {
			parts = append(parts, "version = "+quote(u.Binary.Version))
		}
		set(required, u.local, object(parts))

		block := hclwrite.NewBlock("provider", []string{u.local})
		if u.alias != "" {
			set(block.Body(), "alias", quote(u.alias))
		}
		if names := slices.Sorted(maps.Keys(u.Env)); names != nil {
			comment := "# The gateway also sets, in the environment: " + strings.Join(strings.Fields(strings.Join(names, ", ")), " ") + "\n"
			block.Body().AppendUnstructuredTokens(hclwrite.Tokens{{Type: hclsyntax.TokenComment, Bytes: []byte(comment)}})
		}
		root, settings := u.Settings()
		w := &writer{exporter: x, fixed: map[string]string{}}
		w.body(block.Body(), u.Schema.Provider, value{field: root, node: w.settle(u, root, settings, "")})
		if len(block.Body().BuildTokens(nil)) > 0 {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// settle evaluates a provider's settings. Each that is or may be a credential becomes a variable.
func (w *writer) settle(u *providerUse, f *catalog.Field, n *doc.Node, pointer string) *doc.Node {
	secret := f != nil && f.Sensitive && !n.IsNull()
	if n.Kind == doc.String && !secret {
		t, err := expr.Parse(n.Text)
		var v cty.Value
		if err == nil { // it fails if it reads the secret, which is not in scope
			v, err = t.Eval(expr.Scope{"ns": cty.StringVal(w.namespace), "region": cty.StringVal(u.region)}, nil)
		}
		if secret = err != nil; !secret {
			n = expr.Tree(v, doc.Pos{})
			secret = strings.Contains(n.Text, "://") && strings.Contains(n.Text, "@") ||
				slices.ContainsFunc(u.Secrets, func(s string) bool { return s != "" && strings.Contains(n.Text, s) })
		}
		if !secret {
			return n
		}
	}
	if secret {
		name := strings.ReplaceAll(u.reference()+pointer, "/0/", "/")
		w.fixed[pointer] = w.variable(name, "A setting of the provider "+u.reference(), false)
		if f != nil && f.Kind != catalog.Primitive && n.Kind == doc.String {
			return doc.NewMap()
		}
		return n
	}
	settled := &doc.Node{Kind: n.Kind, Text: n.Text}
	if f != nil && n.Kind == doc.Map && (f.Kind == catalog.List || f.Kind == catalog.Set) {
		return &doc.Node{Kind: doc.List, Items: []*doc.Node{w.settle(u, f.Element, n, pointer+"/0")}}
	}
	for i, item := range n.Items {
		settled.Items = append(settled.Items, w.settle(u, f.Named(""), item, pointer+"/"+strconv.Itoa(i)))
	}
	for _, entry := range n.Fields {
		settled.Add(entry.Key, w.settle(u, f.Named(entry.Key), entry.Value, doc.Child(pointer, entry.Key)))
	}
	return settled
}
