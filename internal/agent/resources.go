package agent

import (
	"context"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
)

const largestPage = 64

// listResources asks again for fewer if a page is too large, since only the gateway can make a cursor.
func (c call) listResources(ctx context.Context) (*doc.Node, error) {
	listing, err := c.listing()
	if err != nil {
		return nil, err
	}
	for listing.Limit = largestPage; ; listing.Limit /= 2 {
		page, err := c.gateway.List(ctx, c.as, listing)
		if err != nil {
			return nil, err
		}
		items := &doc.Node{Kind: doc.List}
		for _, r := range page.Items {
			r.Spec, r.State = nil, nil
			brief := only(treeOf(r), "type", "name", "id", "status", "labels", "outdated", "drifted_at", "expires_at")
			kept, _ := shrink(brief, "", pageRoom)
			items.Items = append(items.Items, kept)
		}
		if cost(items) > pageRoom && listing.Limit > 1 {
			continue
		}
		answer := doc.NewMap().Add("items", items)
		if page.Next != nil {
			answer.Add("next", doc.Text(*page.Next))
		}
		return answer, nil
	}
}

func (c call) listing() (gateway.Listing, error) {
	listing := gateway.Listing{Type: c.text("type"), Labels: map[string]string{}, Paging: gateway.Paging{Cursor: c.text("cursor")}}
	if c.text("drifted") != "" {
		listing.Drifted = new(c.flag("drifted"))
	}
	labels := c.tree.Get("labels")
	if len(keysOf(labels)) > gateway.MaxLabelFilters {
		return listing, problem.New(problem.Malformed, "labels must have at most %d entries", gateway.MaxLabelFilters)
	}
	for _, key := range keysOf(labels) {
		if labels.Get(key).Kind != doc.String {
			return listing, problem.Of(problem.Malformed, problem.Fault{Pointer: doc.Child("/labels", key), Detail: "must be a string"})
		}
		listing.Labels[cty.NormalizeString(key)] = cty.NormalizeString(labels.Get(key).Text)
	}
	return listing, nil
}

func (c call) getResource(ctx context.Context) (*doc.Node, error) {
	answer, err := c.gateway.Get(ctx, c.as, c.text("type"), c.text("name"), c.flag("refresh"))
	if err != nil {
		return nil, err
	}
	return c.part(withETag(treeOf(answer.Body), answer.ETag))
}

func withETag(resource *doc.Node, etag string) *doc.Node {
	return resource.With("etag", doc.Text(strings.Trim(etag, `"`)))
}

func (c call) readData(ctx context.Context) (*doc.Node, error) {
	data, err := c.gateway.ReadData(ctx, c.as, c.text("type"), only(c.tree, "spec", "region"))
	if err != nil {
		return nil, err
	}
	return c.part(treeOf(data))
}

// getOperation leaves out the provider's own text, which an admin would get, since it may quote a secret.
func (c call) getOperation(ctx context.Context) (*doc.Node, error) {
	op, err := c.gateway.Operation(ctx, c.as, c.text("id"), time.Now().Add(c.wait()))
	if err != nil {
		return nil, err
	}
	return c.part(treeOf(op).Without("provider_text"))
}

// write is a PUT, a PATCH or a DELETE. It is never a POST: with a name, a retry cannot make a second object.
func (c call) write(ctx context.Context, deletes, dryRun bool) (gateway.Answer, error) {
	body := only(c.tree, "spec", "labels", "refs", "region", "ttl", "import_id")
	if c.text("ttl") == "never" {
		body = body.With("ttl", &doc.Node{Kind: doc.Null})
	}
	o := gateway.Order{Method: gateway.Put, Type: c.text("type"), Name: c.text("name"), Body: body, Options: gateway.Options{
		DryRun: dryRun, AllowReplace: c.flag("allow_replace"), AllowDataLoss: c.flag("allow_data_loss"),
		IdempotencyKey: c.text("idempotency_key"), Wait: c.wait(), Size: int64(len(body.AppendJSON(nil))),
	}}
	if etag := c.tree.Get("if_match"); !etag.IsNull() {
		o.IfMatch = []string{`"` + strings.Trim(etag.Text, `"`) + `"`}
	}
	switch {
	case deletes && len(body.Fields) > 0:
		return gateway.Answer{}, problem.Of(problem.Malformed, problem.Fault{Pointer: "/" + body.Fields[0].Key, Detail: "has no place in a delete"})
	case deletes:
		o.Method, o.Body = gateway.Delete, nil
	case c.flag("merge"):
		o.Method = gateway.Patch
	}
	return c.gateway.Write(ctx, gateway.Write{Call: c.as, Order: o})
}

func (c call) planResource(ctx context.Context) (*doc.Node, error) {
	answer, err := c.write(ctx, c.flag("delete"), true)
	if err != nil {
		return nil, err
	}
	plan := only(treeOf(answer.Body), "change", "spec", "labels", "expires_at", "warnings")
	return c.part(plan.Add("needs_approval", treeOf(answer.Awaiting)))
}

func (c call) applyResource(ctx context.Context) (*doc.Node, error) {
	answer, err := c.write(ctx, false, false)
	if err != nil {
		return nil, err
	}
	shown := outcomeOf(answer)
	if answer.Pending { // so there is no state to show that is true yet
		return shown, nil
	}
	shown.Fields = append(shown.Fields, treeOf(answer.Body).Without("operation", "spec").Fields...)
	return withETag(shown, answer.ETag), nil
}

func (c call) deleteResource(ctx context.Context) (*doc.Node, error) {
	answer, err := c.write(ctx, true, false)
	return outcomeOf(answer), err
}

func outcomeOf(answer gateway.Answer) *doc.Node {
	outcome := "succeeded"
	if answer.Awaiting {
		outcome = "awaiting_approval"
	} else if answer.Pending {
		outcome = "running"
	}
	shown := doc.NewMap().Add("outcome", doc.Text(outcome))
	if answer.Operation != "" {
		shown.Add("operation", doc.Text(answer.Operation))
	}
	if answer.Replayed {
		shown.Add("replayed", doc.True())
	}
	return shown
}
