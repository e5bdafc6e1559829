package catalog

import (
	"encoding/json"
	"slices"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/tofu"
)

// IdentityRoot returns the tree of fields of the type's identity, by the provider's names. It is nil if
// the type has none, or if the rules hide an attribute that an import needs.
func (t *Type) IdentityRoot() *Field {
	if t.Provider == nil || t.Data || t.Ephemeral {
		return nil
	}
	block := t.Provider.Schema.Identity(t.Name)
	if block == nil {
		return nil
	}
	return t.guardedLike(block)
}

// guardedLike builds the tree of an identity or a filter. No rule names their attributes, so each is as
// hidden and as sensitive as the type's own attribute of that name. It is nil if a required one is hidden.
func (t *Type) guardedLike(block *tofu.Block) *Field {
	root := blockField(block)
	for _, f := range root.Fields {
		namesake := t.Root().named(f.Name)
		if namesake == nil {
			continue
		}
		f.Sensitive = f.Sensitive || namesake.Sensitive
		if !namesake.Shown() {
			f.Hidden, f.Settable = true, false
		}
	}
	if slices.ContainsFunc(root.Fields, func(f *Field) bool { return f.Hidden && f.Required }) {
		return nil
	}
	return root
}

// DecodeIdentity reads the identity that a caller sent at a pointer. The same identity always gives the
// same text, however it was written.
func (t *Type) DecodeIdentity(n *doc.Node, pointer string) (json.RawMessage, error) {
	root := t.IdentityRoot()
	if root == nil {
		return nil, problem.Of(problem.ImportNotSupported, problem.Fault{
			Pointer: pointer, Detail: t.As + " has no identity to import by; use import_id", Line: n.Pos.Line, Column: n.Pos.Column,
		})
	}
	d := decoder{caller: true}
	identity := d.value(root, n, pointer)
	if len(d.faults) > 0 {
		return nil, problem.Of(problem.Invalid, d.faults...)
	}
	return encode(root, identity, true).AppendJSON(nil), nil
}

// Identity shows an identity. Secret is that of the object's Spec.
func (v *View) Identity(identity *doc.Node, secret []string) *doc.Node {
	return v.show(Stored{Tree: identity, Sensitive: secret}, "/identity", (*Type).IdentityRoot, (*Field).Shown)
}
