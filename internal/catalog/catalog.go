// Package catalog compiles the config, the providers' schemas and the rules into immutable types.
// It alone converts between API values and a provider's: renames, pointers and redaction. It knows no
// caller, no store and no running provider beyond the one it asks for a schema.
package catalog

import (
	"cmp"
	"maps"
	"slices"
)

// Catalog is everything that one config serves.
type Catalog struct {
	providers []*Provider
	resources index
	data      index
	ephemeral index
	isolation Isolation
}

// index finds types by either of their names. It holds the hidden ones too.
type index struct{ byAs, byName map[string]*Type }

// Providers lists the providers in the config's order.
func (c *Catalog) Providers() []*Provider { return c.providers }

// Isolation says how far the providers are confined.
func (c *Catalog) Isolation() Isolation { return c.isolation }

// Resources lists the served resource types by their API names.
func (c *Catalog) Resources() []*Type { return c.resources.sorted() }

// DataSources lists the served data sources by their API names.
func (c *Catalog) DataSources() []*Type { return c.data.sorted() }

// Ephemerals lists the served ephemeral types by their API names.
func (c *Catalog) Ephemerals() []*Type { return c.ephemeral.sorted() }

// Ephemeral returns the ephemeral type that has this name in the API, or nil.
func (c *Catalog) Ephemeral(as string) *Type { return served(c.ephemeral.byAs[as]) }

// EphemeralPart is Part for an ephemeral type.
func (c *Catalog) EphemeralPart(as string) *Type { return c.ephemeral.byAs[as] }

// Resource returns the resource type that has this name in the API, or nil.
func (c *Catalog) Resource(as string) *Type { return served(c.resources.byAs[as]) }

// DataSource returns the data source that has this name in the API, or nil.
func (c *Catalog) DataSource(as string) *Type { return served(c.data.byAs[as]) }

// Recorded returns the resource type that the provider, and so the store, calls name, or nil.
func (c *Catalog) Recorded(name string) *Type { return served(c.resources.byName[name]) }

// RecordedData is Recorded for a data source.
func (c *Catalog) RecordedData(name string) *Type { return served(c.data.byName[name]) }

// Any is Recorded for the hidden types too, which only blueprints may use.
func (c *Catalog) Any(name string) *Type { return c.resources.byName[name] }

// AnyData is Any for a data source.
func (c *Catalog) AnyData(name string) *Type { return c.data.byName[name] }

// Part returns the resource type with this name in the API, even if it is hidden from callers, or nil.
func (c *Catalog) Part(as string) *Type { return c.resources.byAs[as] }

// DataPart is Part for a data source.
func (c *Catalog) DataPart(as string) *Type { return c.data.byAs[as] }

// served returns nil in place of a hidden type.
func served(t *Type) *Type {
	if t == nil || t.hidden {
		return nil
	}
	return t
}

func (x index) sorted() []*Type {
	types := slices.SortedFunc(maps.Values(x.byAs), func(a, b *Type) int { return cmp.Compare(a.As, b.As) })
	return slices.DeleteFunc(types, func(t *Type) bool { return t.hidden })
}
