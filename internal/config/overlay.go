package config

import (
	"slices"

	"github.com/tofugate/tofugate/internal/doc"
)

// Resource reports whether a resource type is served, and returns its rules: those of its own
// entry, over those of the globs that match it, over the profile's, key by key. Of two globs the
// longer wins, and then the later. A key that is null switches off the rule below it.
func (p *Provider) Resource(typeName string) (*Type, bool) {
	return p.resolve(typeName, func(p *Provider) []*Type { return p.Resources })
}

// DataSource is Resource for a data source.
func (p *Provider) DataSource(typeName string) (*Type, bool) {
	return p.resolve(typeName, func(p *Provider) []*Type { return p.Data })
}

// EphemeralType is Resource for an ephemeral type.
func (p *Provider) EphemeralType(typeName string) (*Type, bool) {
	return p.resolve(typeName, func(p *Provider) []*Type { return p.Ephemeral })
}

// ImpliesEphemeral reports whether the provider serves, unasked, the ephemeral types that are named
// like its served resource types. That is so only where they can reach nothing that belongs to
// anyone: it has no credentials, config, env or pass_env. Ask it before WithProfile, which may add some.
func (p *Provider) ImpliesEphemeral() bool {
	return p.Ephemeral == nil && p.Credentials == nil && len(p.Env) == 0 && p.PassEnv == nil && (p.Config == nil || len(p.Config.Fields) == 0)
}

func (p *Provider) resolve(typeName string, entries func(*Provider) []*Type) (*Type, bool) {
	all := layers(entries(p), typeName)
	if len(all) == 0 {
		return nil, false
	}
	if p.profile != nil {
		all = append(layers(entries(p.profile), typeName), all...)
	}
	t := &Type{Name: typeName}
	for _, layer := range all {
		t.overlay(layer)
	}
	return t, true
}

// layers returns the entries that apply to a type, the weakest first.
func layers(entries []*Type, typeName string) []*Type {
	var globs, exact []*Type
	for _, entry := range entries {
		if entry.Name == typeName {
			exact = append(exact, entry)
		} else if isGlob(entry.Name) && match(entry.Name, typeName) {
			globs = append(globs, entry)
		}
	}
	slices.SortStableFunc(globs, func(a, b *Type) int { return len(a.Name) - len(b.Name) })
	return append(globs, exact...)
}

// override takes a rule from an entry that has written its key. So `false` and `null` override, and
// silence does not.
func override[T any](target *T, with T, written *doc.Node) {
	if written != nil {
		*target = with
	}
}

// overlay lays top over t, which must be no entry of a Provider.
func (t *Type) overlay(top *Type) {
	w := top.written
	t.Pos = top.Pos
	override(&t.As, top.As, w.Get("as"))
	override(&t.UnlistedHidden, top.UnlistedHidden, w.Get("unlisted"))
	override(&t.Hidden, top.Hidden, w.Get("hidden"))
	override(&t.ImportID, top.ImportID, w.Get("import_id"))
	override(&t.ImportState, top.ImportState, w.Get("import_state"))
	override(&t.NeedsOneOf, top.NeedsOneOf, w.Get("needs_one_of"))
	override(&t.Lookup, top.Lookup, w.Get("lookup"))
	override(&t.GoneWhen, top.GoneWhen, w.Get("gone_when"))
	override(&t.SerializeBy, top.SerializeBy, w.Get("serialize_by"))
	override(&t.SharedIDs, top.SharedIDs, w.Get("unique_ids"))
	override(&t.DestroyLosesData, top.DestroyLosesData, w.Get("destroy_loses_data"))
	override(&t.Unique, top.Unique, w.Get("unique"))
	for _, a := range top.Attributes {
		merged := t.attribute(a.Path)
		if merged == nil {
			merged = &Attribute{Path: a.Path}
			t.Attributes = append(t.Attributes, merged)
		}
		merged.overlay(a)
	}
}

func (a *Attribute) overlay(top *Attribute) {
	w := top.written
	a.Pos = top.Pos
	override(&a.As, top.As, w.Get("as"))
	override(&a.Description, top.Description, w.Get("description"))
	override(&a.Value, top.Value, w.Get("value"))
	override(&a.Default, top.Default, w.Get("default"))
	if a.Value != nil {
		a.Default = nil
	}
	override(&a.Hidden, top.Hidden, w.Get("hidden"))
	override(&a.JSON, top.JSON, w.Get("json"))
	override(&a.Immutable, top.Immutable, w.Get("immutable"))
	override(&a.Reason, top.Reason, w.Get("immutable"))
	override(&a.IgnoreDrift, top.IgnoreDrift, w.Get("ignore_drift"))
	override(&a.Checks.Pattern, top.Checks.Pattern, w.Get("pattern"))
	override(&a.Checks.MinLength, top.Checks.MinLength, w.Get("min_length"))
	override(&a.Checks.MaxLength, top.Checks.MaxLength, w.Get("max_length"))
	override(&a.Checks.Minimum, top.Checks.Minimum, w.Get("minimum"))
	override(&a.Checks.Maximum, top.Checks.Maximum, w.Get("maximum"))
	override(&a.Checks.Enum, top.Checks.Enum, w.Get("enum"))
}
