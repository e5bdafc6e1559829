package gateway

import (
	"slices"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/view"
)

// Types returns a page of the types that the caller has some grant for: resource types, then data sources.
func (c Call) Types(p Paging) (none client.Page[*client.Type], err error) {
	after, err := p.after(2)
	if err != nil {
		return none, err
	}
	types := slices.DeleteFunc(c.typesOf(""), func(t *catalog.Type) bool {
		passed := after[0] == "data" && !t.Data || after[0] == view.Kind(t) && t.As <= after[1]
		return passed || !c.Caller.MayType(t.As)
	})
	return page(types, p.Limit, view.Type, func(t *catalog.Type) string { return view.Kind(t) + "/" + t.As }), nil
}

// Type returns a type with its schemas. Kind is "resource", "data", or empty for the first of those
// that has the name.
func (c Call) Type(name, kind string) (*client.Type, error) {
	if !c.Caller.MayType(name) {
		return nil, problem.New(problem.Forbidden, "%s has no grant for the type %.80q", c.Caller.Subject, name)
	}
	types := c.typesOf(kind)
	if i := slices.IndexFunc(types, func(t *catalog.Type) bool { return t.As == name }); i >= 0 {
		return view.TypeWithSchemas(types[i]), nil
	}
	what := map[string]string{"": "type", "resource": "resource type", "data": "data source"}
	return nil, c.noSuchType(what[kind], name, types)
}

func (c Call) typesOf(kind string) []*catalog.Type {
	return slices.DeleteFunc(slices.Concat(c.Catalog.Resources(), c.Catalog.DataSources()), func(t *catalog.Type) bool {
		return kind != "" && kind != view.Kind(t)
	})
}
