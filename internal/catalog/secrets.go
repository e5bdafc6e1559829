package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
)

// Secrets lists the texts in an object that must not reach a response or a log by way of the
// provider's messages. Secret is as in Spec.
func (t *Type) Secrets(v cty.Value, secret []string) []string { return t.Root().secrets(v, secret) }

func (f *Field) secrets(v cty.Value, secret []string) []string {
	var found []string
	walk(f, v, "", func(f *Field, v cty.Value, pointer string) bool {
		if f != nil && (f.Sensitive || f.WriteOnly || f.Withheld || slices.Contains(secret, pointer)) {
			found = append(found, texts(v)...)
			return false
		}
		return f != nil
	})
	return found
}

// secretPointers finds the values that came from something sensitive. One inside a list or a set
// makes the whole of it secret, since the provider may put the items in another order.
func (d *decoder) secretPointers(f *Field, n *doc.Node, pointer string) []string {
	if !holdsSecret(n) {
		return nil
	}
	if pointer != "" && (n.Secret || f.Kind != Object && f.Kind != Map) {
		return []string{pointer}
	}
	var pointers []string
	for _, entry := range n.Fields {
		key := cty.NormalizeString(entry.Key)
		child := f.at(key)
		if f.Kind == Object {
			child = d.find(f, entry.Key)
			key = child.Name
		}
		value := *entry.Value
		value.Secret = value.Secret || n.Secret
		pointers = append(pointers, d.secretPointers(child, &value, doc.Child(pointer, key))...)
	}
	return pointers
}

// spreadSecrets adds to a spec's secret pointers the places that rules fill from them.
func (t *Type) spreadSecrets(secret []string) []string {
	if len(secret) == 0 {
		return secret
	}
	secret = slices.Clone(secret)
	isSecret := func(reference []string) bool {
		return reference[0] == "spec" && slices.ContainsFunc(secret, func(pointer string) bool {
			return len(reference) == 1 || doc.Steps(pointer)[0] == reference[1]
		})
	}
	for _, r := range slices.Concat(t.defaults, t.pins) { // value rules read the defaults
		filler := cmp.Or(r.end().pin, r.end().fallback)
		if slices.ContainsFunc(filler.references, isSecret) && !slices.Contains(secret, r.pointer()) {
			secret = append(secret, r.pointer())
		}
	}
	return secret
}

// KeepingDefaults returns the spec with those of its record's secret pointers that defaults fill from
// the spec. A default is computed once, so it stays secret after the value that it read has gone.
func (t *Type) KeepingDefaults(spec *Spec, recorded []string) *Spec {
	secret := slices.Clone(spec.Secret)
	for _, r := range t.defaults {
		if p := r.pointer(); slices.Contains(recorded, p) && !slices.Contains(secret, p) && reads(r.end().fallback.references, "spec") {
			secret = append(secret, p)
		}
	}
	return &Spec{Value: spec.Value, Secret: secret}
}

// markSecrets marks each attribute of an object that one of the pointers leads into.
func markSecrets(object cty.Value, secret []string) cty.Value {
	if len(secret) == 0 || !present(object) {
		return object
	}
	attributes := object.AsValueMap()
	for name, v := range attributes {
		at := doc.Child("", name)
		if slices.ContainsFunc(secret, func(pointer string) bool { return pointer == at || strings.HasPrefix(pointer, at+"/") }) {
			attributes[name] = v.Mark(expr.Sensitive)
		}
	}
	return cty.ObjectVal(attributes)
}

func holdsSecret(n *doc.Node) bool {
	return !n.IsNull() && (n.Secret || slices.ContainsFunc(n.Items, holdsSecret) ||
		slices.ContainsFunc(n.Fields, func(entry doc.Field) bool { return holdsSecret(entry.Value) }))
}

// texts lists the strings and numbers in a value.
func texts(v cty.Value) []string {
	var found []string
	for _, v := range cty.DeepValues(v) {
		if present(v) && (v.Type() == cty.String || v.Type() == cty.Number) {
			found = append(found, encode(nil, v, false).Text)
		}
	}
	return found
}

// HasWriteOnly reports whether a config holds a write-only value.
func (t *Type) HasWriteOnly(config cty.Value) bool {
	found := false
	walk(t.Root(), config, "", func(f *Field, v cty.Value, _ string) bool {
		found = found || f != nil && f.WriteOnly && !v.IsNull()
		return f != nil && !found
	})
	return found
}

// WithoutWriteOnly returns a caller's spec less its write-only values, however wrong it may be. Any
// sensitive input of a blueprint may become one.
func (t *Type) WithoutWriteOnly(spec *doc.Node) *doc.Node {
	if spec == nil {
		return nil
	}
	return t.Root().withoutWriteOnly(spec.Without(t.sensitiveInputs...))
}

// HasWriteOnly reports whether a caller's value for the field holds a write-only one.
func (f *Field) HasWriteOnly(n *doc.Node) bool {
	return n != nil && f.Kind != Primitive && f.withoutWriteOnly(n).Size() < n.Size()
}

func (f *Field) withoutWriteOnly(n *doc.Node) *doc.Node {
	if f == nil || n == nil {
		return n
	}
	if f.sequence() && n.Kind == doc.Map {
		return f.Element.withoutWriteOnly(n)
	}
	out := &doc.Node{Kind: n.Kind, Text: n.Text}
	for _, item := range n.Items {
		out.Items = append(out.Items, f.Element.withoutWriteOnly(item))
	}
	for _, entry := range n.Fields {
		child := f.Element
		if i := slices.IndexFunc(f.Fields, func(f *Field) bool { return f.As == entry.Key }); i >= 0 {
			child = f.Fields[i]
		}
		if child == nil || !child.WriteOnly {
			out.Add(entry.Key, child.withoutWriteOnly(entry.Value))
		}
	}
	return out
}
