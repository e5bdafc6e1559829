package gateway

import (
	"context"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// ReadData reads a data source.
func (g *Gateway) ReadData(ctx context.Context, c Call, typeName string, tree *doc.Node) (*client.Data, error) {
	if err := c.need(auth.Read, typeName); err != nil {
		return nil, err
	}
	t := c.Catalog.DataSource(typeName)
	if t == nil {
		return nil, c.noSuchType("data source", typeName, c.Catalog.DataSources())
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
