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
	tree, revealed, err := w.wholeBody(ctx, prior)
	if err != nil {
		return nil, err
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
	identity, more, err := b.identityFor(t)
	if err != nil {
		return nil, err
	}
	faults = append(faults, more...)
	d := &engine.Desired{Type: t, Key: key, Region: region, Labels: b.labels, Refs: b.refs, ImportID: b.importID, ImportIdentity: identity}

	spec := b.spec
	switch {
	case spec == nil && t.Blueprint != nil:
		return nil, invalid(append(faults, faultAt("/spec", tree.Pos, "is required")), nil)
	case spec == nil && importKey(tree) == "":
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
	spec, err = w.fillRefs(ctx, d, spec, prior)
	if err == nil {
		d.Spec, err = t.Decode(spec, prior.HasObject())
	}
	if problem.Is(err, problem.Invalid) || err == nil {
		return d, invalid(faults, err)
	}
	return nil, err
}

// wholeBody is the body of a PUT that does what the write asks. Revealed is the spec that the record has
// now, or nil if there is no record.
func (w resource) wholeBody(ctx context.Context, prior *record.Record) (tree, revealed *doc.Node, err error) {
	if prior == nil {
		return w.Body, nil, nil
	}
	present := bodyOf(w.typ.Type, prior)
	revealed = present.Get("spec")
	if w.Revision != 0 {
		tree, err = w.restoredBody(ctx, prior)
		return tree, revealed, err
	}
	tree = catalog.NormalizeKeys(w.Body)
	if spec := tree.Get("spec"); spec != nil {
		tree = tree.With("spec", catalog.KeepSensitive(spec, revealed, (&catalog.View{Type: w.typ.Type}).Spec(prior.Spec)))
	}
	if w.Method == Patch {
		tree = doc.MergePatch(present, tree)
	}
	return tree, revealed, nil
}
