package view

import (
	"encoding/json"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/record"
)

// Discovered shows an object that a discovery found in a region.
func Discovered(t *catalog.Type, region string, found engine.Discovered, reveal bool) *client.Discovered {
	shown := &client.Discovered{DisplayName: found.DisplayName, Region: region}
	var secret []string
	switch holder := found.Holder; {
	case holder == nil:
		shown.Name = found.Name
	case holder.Kind() == record.Member:
		shown.Record, secret = holder.Address, holder.Secret
	default:
		shown.Record, secret = t.As+"/"+holder.Name, holder.Secret
	}
	v := catalog.View{Type: t, Reveal: reveal, Redacted: []string{}}
	shown.Identity = v.Identity(found.Identity, secret).AppendJSON(nil)
	shown.Redacted = v.Redacted
	return shown
}

// discoveryTrees lists those that a type has of its identity and of its list's filter.
func discoveryTrees(t *catalog.Type) (trees []catalog.Tree) {
	if root := t.IdentityRoot(); root != nil {
		trees = append(trees, catalog.Tree{Name: "Identity", Root: root, Use: catalog.InSpec})
	}
	if listing, err := t.Listing(); err == nil {
		trees = append(trees, catalog.Tree{Name: "Filter", Root: listing.Filter.Root(), Use: catalog.InSpec})
	}
	return trees
}

// optionalJSON is nil for no tree, so that its key is left out.
func optionalJSON(n *doc.Node) json.RawMessage {
	if n == nil {
		return nil
	}
	return n.AppendJSON(nil)
}
