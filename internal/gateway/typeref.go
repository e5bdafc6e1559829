package gateway

import (
	"cmp"
	"context"
	"slices"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// typeRef is a type that records can have, whether or not it is still served.
type typeRef struct {
	as, stored    string
	*catalog.Type // nil if it is no longer served
}

func served(t *catalog.Type) typeRef { return typeRef{as: t.As, stored: t.Name, Type: t} }

func (t typeRef) key(namespace, name string) store.Key {
	return store.Key{Namespace: namespace, Type: t.stored, Name: name}
}

func (t typeRef) show(r *record.Record, reveal bool, warnings []string) *client.Resource {
	shown := view.Resource(t.Type, r, reveal)
	shown.Type, shown.Warnings = t.as, view.List(warnings)
	return shown
}

func (t typeRef) notFound(key store.Key) error {
	return problem.New(problem.NotFound, "there is no %s named %q in the namespace %s", t.as, key.Name, key.Namespace)
}

// checkParts refuses a request about parts to one who is no admin, or for a type that has none.
func (t typeRef) checkParts(c Call) error {
	if err := c.may(auth.Admin, t.as); err != nil || record.KindOf(t.stored) == record.Instance {
		return err
	}
	return problem.New(problem.NotFound, "%s is not a blueprint, so it has no parts", t.as)
}

// findType authorizes a verb on a type, and finds the type. One that is no longer served is still found
// while the namespace has records of it.
func (g *Gateway) findType(ctx context.Context, c Call, verb auth.Verb, as string) (typeRef, error) {
	if err := c.need(verb, as); err != nil {
		return typeRef{}, err
	}
	if t := c.Catalog.Resource(as); t != nil {
		return served(t), nil
	}
	types, err := g.recordedTypes(ctx, c)
	if err != nil {
		return typeRef{}, err
	}
	if i := slices.IndexFunc(types, func(t typeRef) bool { return t.as == as }); i >= 0 {
		return types[i], nil
	}
	return typeRef{}, c.noSuchType("resource type", as, c.Catalog.Resources())
}

func (c Call) noSuchType(what, name string, types []*catalog.Type) error {
	var names []string
	for _, t := range types {
		if !c.Caller.MayType(t.As) {
			continue
		}
		names = append(names, t.As)
		if t.Name == name {
			return problem.New(problem.NotFound, "there is no %s %q; did you mean %q?", what, name, t.As)
		}
	}
	return problem.New(problem.NotFound, "there is no %s %q%s", what, name,
		cmp.Or(problem.Suggest(name, names), "; GET "+c.Config.BasePath+"/v1/types lists them"))
}

// recordedTypes lists the types of a namespace's resources.
func (g *Gateway) recordedTypes(ctx context.Context, c Call) ([]typeRef, error) {
	names, err := g.journal.Types(ctx, c.Namespace)
	if err != nil {
		return nil, err
	}
	var types []typeRef
	for _, name := range names {
		if t := c.Catalog.Recorded(name); t != nil {
			types = append(types, served(t))
		} else if name != record.StackType {
			records, err := g.journal.List(ctx, store.Filter{Namespace: c.Namespace, Types: []string{name}, Limit: 1})
			if err != nil {
				return nil, err
			}
			for _, r := range records {
				types = append(types, typeRef{as: c.typeName(r), stored: name})
			}
		}
	}
	return types, nil
}

// typeName is what the API calls a resource's type. A type that is no longer served keeps its old
// name, unless another has taken it.
func (c Call) typeName(r *record.Record) string {
	t := r.TypeIn(c.Catalog)
	if name := r.TypeName(t); t != nil || c.Catalog.Resource(name) == nil {
		return name
	}
	return r.Type
}
