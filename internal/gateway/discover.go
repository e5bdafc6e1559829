package gateway

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"time"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/view"
	"github.com/tofugate/tofugate/store"
)

// Discovery asks for the objects of a type that are in its backend.
type Discovery struct {
	Type   string
	Region string    // from the query
	Body   *doc.Node // with the filter as its spec; nil for none
	Paging
}

// Discover returns a page of the objects that the namespace may import, or holds already.
func (g *Gateway) Discover(ctx context.Context, c Call, d Discovery) (none client.Page[*client.Discovered], err error) {
	if err := c.need(auth.Import, d.Type); err != nil {
		return none, err
	}
	t := c.Catalog.Resource(d.Type)
	if t == nil {
		return none, c.noSuchType("resource type", d.Type, c.Catalog.Resources())
	}
	search, err := d.search(t)
	if err != nil {
		return none, err
	}
	search.Namespace = c.Namespace
	search.HurryAt = time.Now().Add(c.readTimeout() * 3 / 4)

	var found []engine.Discovered
	var more bool
	err = g.observe(ctx, c, c.readTimeout(), func(ctx context.Context) (err error) {
		found, more, err = g.engine.Discover(ctx, search)
		return err
	})
	if err != nil {
		return none, err
	}
	shown := client.Page[*client.Discovered]{Items: []*client.Discovered{}}
	if more {
		shown.Next = view.Optional(base64.RawURLEncoding.EncodeToString([]byte(found[len(found)-1].Position)))
	}
	for _, object := range found {
		shown.Items = append(shown.Items, view.Discovered(t, search.Region, object, c.Reveal))
	}
	slices.SortStableFunc(shown.Items, func(a, b *client.Discovered) int { return cmp.Compare(a.DisplayName, b.DisplayName) })
	return shown, g.auditReveal(ctx, c, store.Key{Namespace: c.Namespace, Type: t.Name})
}

// search reads the request, and reports every fault in its body.
func (d Discovery) search(t *catalog.Type) (none engine.Search, err error) {
	listing, err := t.Listing()
	if err != nil {
		return none, problem.New(problem.DiscoveryNotSupported, "%s cannot be listed, since %v", t.As, err)
	}
	after, err := d.after(1)
	if err != nil || d.Cursor != "" && !engine.IsPosition(after[0]) {
		return none, errForeignCursor()
	}
	tree, err := d.bodyWithRegion(t)
	if err != nil {
		return none, err
	}
	b, faults := readBody(tree)
	region, more := b.regionFor(t, nil)
	filter, err := listing.Filter.Decode(cmp.Or(b.spec, &doc.Node{Kind: doc.Map, Pos: tree.Pos}), false)
	if err := invalid(append(faults, more...), err); err != nil {
		return none, err
	}
	return engine.Search{Listing: listing, Region: region, Filter: filter, After: after[0], Limit: d.Limit}, nil
}

// bodyWithRegion returns the body, or an empty one, with the query's region in it.
func (d Discovery) bodyWithRegion(t *catalog.Type) (*doc.Node, error) {
	tree := cmp.Or(d.Body, doc.NewMap())
	if err := checkKeys(tree, []string{"spec", "region"}, nil); err != nil || d.Region == "" {
		return tree, err
	}
	if !tree.Get("region").IsNull() {
		return nil, problem.New(problem.Malformed, "region is given both in the query and in the body")
	}
	tree = tree.With("region", doc.Text(d.Region))
	if _, faults := (body{tree: tree, region: d.Region}).regionFor(t, nil); faults != nil {
		return nil, problem.New(problem.Malformed, "region: %s", faults[0].Detail)
	}
	return tree, nil
}
