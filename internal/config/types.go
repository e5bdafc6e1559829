package config

import (
	"slices"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/rules"
)

var attributeName = matching("be letters, digits, _ and -, starting with a letter", `^[A-Za-z][\w-]*$`)

// types reads the entries of `resources` or `data`.
func types(read reader[*Type]) reader[[]*Type] {
	return func(v value) ([]*Type, bool) {
		entries, ok := named(read)(v)
		for _, t := range entries {
			v.checkAgainstGlobs(t, entries)
		}
		return entries, ok
	}
}

func readResource(v value) (*Type, bool) {
	t := &Type{}
	return t, t.read(v, keys{
		"import_id":          into(&t.ImportID, ruleTemplate(keyScope)),
		"import_state":       into(&t.ImportState, readImportState),
		"needs_one_of":       into(&t.NeedsOneOf, readOneOf),
		"lookup":             into(&t.Lookup, readLookup),
		"gone_when":          into(&t.GoneWhen, ruleTemplate(stateScope)),
		"serialize_by":       into(&t.SerializeBy, ruleTemplate(keyScope)),
		"unique":             into(&t.Unique, list(readUnique)),
		"destroy_loses_data": into(&t.DestroyLosesData, boolean),
		"unique_ids": func(v value) {
			unique, ok := boolean(v)
			t.SharedIDs = ok && !unique
		},
	})
}

func readImportState(v value) (*ImportState, bool) {
	state, ok := mapTree(lookupScope)(v)
	return &ImportState{v.key, state}, ok && v.must(len(state.Fields) > 0, "not be empty")
}

func readOneOf(v value) (*OneOf, bool) {
	attributes, ok := some(attributePath)(v)
	return &OneOf{v.key, attributes}, ok
}

func readLookup(v value) (*Lookup, bool) {
	l := &Lookup{Pos: v.key}
	v.object(keys{
		"data":      into(&l.Data, text),
		"spec":      into(&l.Spec, tree(lookupScope)),
		"import_id": into(&l.ImportID, ruleTemplate(foundScope)),
	}, "data", "spec", "import_id")
	return l, l.Data != "" && l.Spec != nil && l.ImportID != nil
}

func readDataSource(v value) (*Type, bool) {
	t := &Type{}
	return t, t.read(v, keys{})
}

// read reads the keys that resources and data sources share, beside those that are known already.
func (t *Type) read(v value, known keys) bool {
	t.Name, t.Pos, t.written = v.name, v.key, v.node
	known["as"] = into(&t.As, name)
	known["hidden"] = into(&t.Hidden, boolean)
	known["attributes"] = t.readAttributes
	known["unlisted"] = t.readUnlisted
	v.object(known)

	if isGlob(t.Name) && v.has("as") {
		v.failf("is a glob, so it cannot have `as`: each type needs a name of its own")
		t.As = ""
	}
	if t.Name == "" || !validGlob(t.Name) {
		v.faultf(v.key, "%q must be a type's name, or a glob such as aws_iam_*", t.Name)
		return false
	}
	return true
}

func (t *Type) readUnlisted(v value) {
	mode, _ := oneOf("hidden", "shown")(v)
	t.UnlistedHidden = mode == "hidden"
}

func (t *Type) readAttributes(v value) {
	attributes, _ := named(readAttribute)(v)
	for _, a := range attributes {
		if first := t.attribute(a.Path); first != nil {
			v.faultf(a.Pos, "%s has rules on line %d already", a.Path, first.Pos.Line)
			continue
		}
		t.Attributes = append(t.Attributes, a)
	}
}

func (t *Type) attribute(path rules.Path) *Attribute {
	for _, a := range t.Attributes {
		if slices.Equal(a.Path, path) {
			return a
		}
	}
	return nil
}

func readAttribute(v value) (*Attribute, bool) {
	path, err := rules.ParsePath(v.name)
	if err != nil {
		v.faultf(v.key, "%v", err)
	}
	a := &Attribute{Path: path, Pos: v.key, written: v.node}
	c := &a.Checks
	v.object(keys{
		"as":           into(&a.As, attributeName),
		"description":  into(&a.Description, text),
		"value":        into(&a.Value, tree(ruleScope)),
		"default":      into(&a.Default, tree(ruleScope)),
		"hidden":       into(&a.Hidden, boolean),
		"json":         into(&a.JSON, boolean),
		"immutable":    a.readImmutable,
		"ignore_drift": into(&a.IgnoreDrift, boolean),
		"pattern":      into(&c.Pattern, pattern),
		"enum":         into(&c.Enum, some(anyText)),
		"min_length":   into(&c.MinLength, length),
		"max_length":   into(&c.MaxLength, length),
		"minimum":      into(&c.Minimum, number),
		"maximum":      into(&c.Maximum, number),
	})
	v.notBoth("value", "default")
	if c.MinLength != nil && c.MaxLength != nil && *c.MinLength > *c.MaxLength {
		v.failf("has min_length above max_length")
	}
	if c.Minimum != nil && c.Maximum != nil && c.Minimum.Cmp(c.Maximum) > 0 {
		v.failf("has minimum above maximum")
	}
	return a, err == nil
}

func (a *Attribute) readImmutable(v value) {
	if v.node.Kind == doc.Bool {
		into(&a.Immutable, boolean)(v)
		return
	}
	switch reason, _ := text(v); reason {
	case "true", "false": // quoted, or from the environment
		a.Immutable = reason == "true"
	default:
		a.Immutable, a.Reason = true, reason
	}
}

var attributePath = parsed("be an attribute's path, such as a.b or a[].b", func(s string) (rules.Path, bool) {
	path, err := rules.ParsePath(s)
	return path, err == nil
})

func readUnique(v value) (Unique, bool) {
	u := Unique{Pos: v.key}
	// The bare words are the gateway's. An attribute of such a name is written ["region"].
	within := func(v value) (rules.Path, bool) {
		switch v.node.Text {
		case "ns":
			u.Namespace = true
		case "region":
			u.Region = true
		default:
			return attributePath(v)
		}
		return nil, false
	}
	v.object(keys{
		"attribute": into(&u.Attribute, attributePath),
		"within":    into(&u.Within, list(within)),
	}, "attribute")
	if v.has("attribute") && !v.has("within") {
		v.failf("needs within: [ns] for each namespace, or [] for the whole gateway")
	}
	return u, u.Attribute != nil
}

// checkAgainstGlobs finds value rules that would not do what they seem to. They are the tenant
// boundary, so none is lifted, or ignored, in passing.
func (d *decoder) checkAgainstGlobs(t *Type, entries []*Type) {
	below := &Type{}
	for _, entry := range layers(entries, t.Name) {
		if entry != t {
			below.overlay(entry)
		}
	}
	for _, a := range t.Attributes {
		under := below.attribute(a.Path)
		pinned := under != nil && under.Value != nil
		switch {
		case pinned && a.Default != nil && a.written.Get("value") == nil:
			d.faultf(a.Pos, "%s has a default, but line %d gives it a value; add `value: null` to lift that", a.Path, under.Pos.Line)
		case !pinned && a.written.Get("value") != nil && a.Value == nil:
			d.faultf(a.Pos, "%s has `value: null`, which lifts a glob's value, but no glob gives one; "+
				"to keep the attribute unset, use `hidden: true`", a.Path)
		}
	}
}
