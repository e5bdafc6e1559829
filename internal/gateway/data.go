package gateway

import (
	"context"
	"maps"
	"strings"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

func (c Call) findDataSource(typeName string) (*catalog.Type, error) {
	if err := c.need(auth.Read, typeName); err != nil {
		return nil, err
	}
	if t := c.Catalog.DataSource(typeName); t != nil {
		return t, nil
	}
	return nil, c.noSuchType("data source", typeName, c.Catalog.DataSources())
}

// QueryData is ReadData with the parameters of a URL for a body. Region is the gateway's if the type has
// regions, and otherwise an attribute like any other.
func (g *Gateway) QueryData(ctx context.Context, c Call, typeName string, query map[string][]string) (*client.Data, error) {
	t, err := c.findDataSource(typeName)
	if err != nil {
		return nil, err
	}
	tree := doc.NewMap()
	if regions := query["region"]; len(t.Regions()) > 0 && regions != nil {
		tree.Add("region", doc.Text(strings.Join(regions, ",")))
		query = maps.Clone(query)
		delete(query, "region")
	}
	spec, err := t.SpecOfQuery(query)
	if err != nil {
		return nil, err
	}
	return g.ReadData(ctx, c, typeName, tree.Add("spec", spec))
}

// ReadData reads a data source.
func (g *Gateway) ReadData(ctx context.Context, c Call, typeName string, tree *doc.Node) (*client.Data, error) {
	t, err := c.findDataSource(typeName)
	if err != nil {
		return nil, err
	}
	if err := checkKeys(tree, []string{"spec", "region"}, nil); err != nil {
		return nil, err
	}
	b, faults := readBody(tree)
	if b.spec == nil {
		b.spec = &doc.Node{Kind: doc.Map, Pos: tree.Pos}
	}
	spec, err := t.Decode(b.spec, false)
	region, more := b.regionFor(t, nil)
	if err := invalid(append(faults, more...), err); err != nil {
		return nil, err
	}

	key := store.Key{Namespace: c.Namespace, Type: t.Name}
	var reading engine.Reading
	err = g.observe(ctx, c, c.readTimeout(), func(ctx context.Context) (err error) {
		reading, err = g.engine.ReadData(ctx, t, key, region, spec)
		return err
	})
	if err != nil {
		return nil, err
	}
	return view.Data(t, reading, c.Reveal), g.auditReveal(ctx, c, key)
}
