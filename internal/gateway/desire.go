package gateway

import (
	"context"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

// desire turns a write's body into what the resource should be, and reports every fault in it.
func (w resource) desire(ctx context.Context, key store.Key, prior *record.Record) (*engine.Desired, error) {
	t := w.typ.Type
	var revealed, redacted *doc.Node
	tree := w.Body
	if prior != nil {
		tree = catalog.NormalizeKeys(tree)
		revealed, redacted = (&catalog.View{Type: t, Reveal: true}).Spec(prior.Spec), (&catalog.View{Type: t}).Spec(prior.Spec)
		if spec := tree.Get("spec"); spec != nil {
			tree = tree.With("spec", catalog.KeepSensitive(spec, revealed, redacted))
		}
	}
	if w.Method == Patch {
		tree = doc.MergePatch(&doc.Node{Kind: doc.Map, Fields: []doc.Field{
			{Key: "labels", Value: textNode(prior.Labels)}, {Key: "refs", Value: textNode(prior.Refs)}, {Key: "spec", Value: revealed},
		}}, tree)
	}

	b, faults := readBody(tree)
	if w.Method == Patch {
		faults = append(faults, t.MisspeltRemovals(w.Body.Get("spec"), revealed)...)
	}
	if b.name != "" && w.Name != "" && b.name != w.Name {
		faults = append(faults, faultAt("/name", tree.Get("name").Pos, "is not the name in the URL, and a name never changes"))
	}
	region, more := b.regionFor(t, prior)
	faults = append(faults, more...)
	d := &engine.Desired{Type: t, Key: key, Region: region, Labels: b.labels, Refs: b.refs, ImportID: b.importID}

	spec := b.spec
	switch {
	case spec == nil && t.Blueprint != nil:
		return nil, invalid(append(faults, faultAt("/spec", tree.Pos, "is required")), nil)
	case spec == nil && b.importID == "":
		return nil, invalid(append(faults, faultAt("/spec", tree.Pos, "is required, unless import_id is given")), nil)
	case spec == nil && len(b.refs) > 0:
		return nil, invalid(append(faults, faultAt("/refs", tree.Get("refs").Pos, "needs a spec to fill")), nil)
	case spec == nil:
		d.Derive = true
		if prior == nil || prior.Raw == nil {
			return d, invalid(faults, nil)
		}
		spec = revealed // the import has been made, and this repeats it
	}
	spec, err := w.fillRefs(ctx, d, spec, prior)
	if err == nil {
		d.Spec, err = t.Decode(spec, prior.HasObject())
	}
	if problem.Is(err, problem.Invalid) || err == nil {
		return d, invalid(faults, err)
	}
	return nil, err
}
