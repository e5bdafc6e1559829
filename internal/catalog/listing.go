package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
)

// Listing is the way to list a resource type's objects in their backend.
type Listing struct {
	Type *Type
	// Filter is a type whose spec is the provider's filter for the list. It has no rules.
	Filter *Type

	identity *Field
}

// Listing returns the way to list the type, or says in words for a caller why there is none.
func (t *Type) Listing() (*Listing, error) {
	if t.Blueprint != nil {
		return nil, errors.New("it is a blueprint, and has no object of its own")
	}
	schema := t.Provider.Schema.Lists[t.Name]
	if schema == nil || t.Data || t.Ephemeral || t.Provider.Schema.Identity(t.Name) == nil {
		return nil, errors.New("its provider has no list of it")
	}
	identity, filter := t.IdentityRoot(), t.guardedLike(schema.Block())
	if identity == nil || filter == nil {
		return nil, errors.New("the gateway hides an attribute that its list needs")
	}
	return &Listing{
		Type: t, identity: identity,
		Filter: &Type{Name: t.Name, As: t.As, Provider: t.Provider, Schema: schema, Root: func() *Field { return filter }},
	}, nil
}

// Identity turns the identity of a listed object into one that a caller can send. That has no null,
// and no hidden attribute.
func (l *Listing) Identity(listed json.RawMessage) (*doc.Node, error) {
	tree, err := doc.Parse(listed, doc.JSON)
	if err != nil {
		return nil, fmt.Errorf("reading the identity of a listed %s: %w", l.Type.Name, err)
	}
	identity := doc.NewMap()
	for _, f := range l.identity.Fields {
		if value := tree.Get(f.Name); f.Settable && !value.IsNull() {
			identity.Add(f.Name, value)
		}
	}
	return identity, nil
}

// HiddenTexts lists the strings in an object's hidden attributes that no shown attribute gives away.
func (t *Type) HiddenTexts(object cty.Value) []string {
	var hidden, shown []string
	walk(t.Root(), object, "", func(f *Field, v cty.Value, _ string) bool {
		switch {
		case !present(v):
		case f != nil && f.Hidden && v.Type() == cty.String:
			hidden = append(hidden, v.AsString())
		case f != nil && f.Shown() && v.Type() == cty.String:
			shown = append(shown, v.AsString())
		}
		return f != nil && f.Shown()
	})
	return slices.DeleteFunc(hidden, func(text string) bool {
		return slices.ContainsFunc(shown, func(other string) bool { return strings.Contains(other, text) })
	})
}
