package gateway

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/store"
)

const (
	maxParallel      = 64
	previewsParallel = 8 // the dry runs of a sweep, which change nothing
)

// rollout is what a request for one asks.
type rollout struct {
	typ        *catalog.Type
	namespaces []string // globs
	labels     map[string]string
	terms      bulkTerms
}

func (c Call) readRollout(body *doc.Node) (r rollout, err error) {
	if err := checkPlainKeys(body, "type", "namespaces", "labels", "parallel", "max_failures", "allow_replace", "allow_data_loss"); err != nil {
		return r, err
	}
	reader := &bodyReader{tree: body}
	name := reader.required("type")
	r.namespaces, r.labels = reader.globs("namespaces"), reader.textMap("labels", maxLabels, checkLabel)
	if given := body.Get("labels"); reader.faults == nil && given != nil && len(given.Fields) > len(r.labels) {
		reader.fault("/labels", given, "must have no null, which would pick every instance")
	}
	r.terms = bulkTerms{
		Errand: rollingOut, Requester: c.Caller.Identity,
		Parallel: reader.number("parallel", 1, maxParallel), MaxFailures: reader.number("max_failures", 0, 1_000_000),
		AllowReplace: reader.flag("allow_replace"), AllowDataLoss: reader.flag("allow_data_loss"),
	}
	if err := invalid(reader.faults, nil); err != nil {
		return r, err
	}
	for _, verb := range []auth.Verb{auth.Admin, auth.Write} {
		if !c.Caller.MaySomewhere(verb, name) {
			return r, problem.New(problem.Forbidden, "%s has no %s grant for %.80s in any namespace", c.Caller.Subject, verb, name)
		}
	}
	switch r.typ = c.Catalog.Resource(name); {
	case r.typ == nil:
		return r, c.noSuchType("blueprint", name, c.Catalog.Blueprints())
	case r.typ.Blueprint == nil:
		return r, problem.Of(problem.Invalid, faultAt("/type", body.Get("type").Pos, "is not a blueprint, so it has no versions to roll out"))
	}
	r.terms.Blueprint = r.typ.Blueprint.Digest
	return r, nil
}

func (c Call) mayRollOut(namespace, typeName string) bool {
	return c.Caller.May(auth.Admin, namespace, typeName) && c.Caller.May(auth.Write, namespace, typeName)
}

// outdated finds the instances that a rollout is for, a namespace at a time.
func (g *Gateway) outdated(ctx context.Context, c Call, r rollout) (items []*item, err error) {
	namespaces, err := g.journal.Namespaces(ctx)
	if err != nil {
		return nil, err
	}
	for _, namespace := range namespaces {
		asked := slices.ContainsFunc(r.namespaces, func(glob string) bool { ok, _ := path.Match(glob, namespace); return ok })
		if !asked || !c.mayRollOut(namespace, r.typ.As) {
			continue
		}
		for instance, err := range g.journal.All(ctx, store.Filter{Namespace: namespace, Types: []string{r.typ.Name}, Labels: r.labels}) {
			if err != nil {
				return nil, err
			}
			if instance.Outdated(r.typ) {
				items = append(items, &item{Key: instance.Key})
			}
		}
	}
	return items, nil
}

// StartRollout starts to bring the outdated instances of a blueprint up to date, or with DryRun only plans
// each. Of the options it takes that, and the idempotency key.
func (g *Gateway) StartRollout(ctx context.Context, c Call, o Options, body *doc.Node) (_ *client.Rollout, replayed bool, err error) {
	c = c.under(o)
	r, err := c.readRollout(body)
	if err != nil {
		return nil, false, err
	}
	if o.DryRun {
		shown, err := g.previewRollout(ctx, c, r)
		return shown, false, err
	}
	id, replayed, err := g.startBulk(ctx, bulkRequest{
		Call: c, key: c.idempotency(o, fingerprint(body, "rollout")), kind: "rollout", terms: r.terms,
		target: store.Key{Type: record.RolloutType, Name: r.typ.As},
		choose: func(ctx context.Context) ([]*item, error) { return g.outdated(ctx, c, r) },
	})
	if err != nil {
		return nil, false, err
	}
	shown, err := g.Rollout(ctx, c, id)
	return shown, replayed, err
}

// previewRollout gives each item its change, and the status that it would end with if nothing went wrong.
func (g *Gateway) previewRollout(ctx context.Context, c Call, r rollout) (*client.Rollout, error) {
	var items []*item
	var changes []*client.Change
	err := g.observe(ctx, c, ownerTimeout, func(ctx context.Context) (err error) {
		if items, err = g.outdated(ctx, c, r); err != nil {
			return err
		}
		changes = make([]*client.Change, len(items))
		return g.sweeper.Each(ctx, len(items), max(r.terms.Parallel, previewsParallel), func(i int) error {
			changes[i] = g.previewInstance(ctx, c, r, items[i])
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	shown := c.showItems(items, c.RequestID)
	shown.Type, shown.Caller, shown.CreatedAt = r.typ.As, c.Caller.Subject, journal.Now()
	shown.Status = string(store.Succeeded)
	if shown.Counts.Failed > 0 {
		shown.Status = string(store.Unsuccessful)
	}
	for i, change := range changes {
		shown.Items[i].Change = change
	}
	return shown, nil
}

func (g *Gateway) previewInstance(ctx context.Context, c Call, r rollout, it *item) *client.Change {
	o := r.terms.options()
	o.DryRun, c.Namespace = true, it.Key.Namespace
	answer, err := g.send(ctx, c, order{Resource: &Order{Options: o, Method: Patch, Type: r.typ.As, Name: it.Key.Name, Body: emptyBody}})
	if it.end(answer, err); err != nil {
		return nil
	}
	change := answer.Body.(*client.Resource).Change
	if change.Action == "replace" && (!o.AllowReplace || change.LosesData && !o.AllowDataLoss) {
		it.Status = itemSkipped
	} else if it.Status == itemSucceeded {
		it.Status = itemPending
	}
	return change
}

// checkBlueprint ends a rollout whose blueprint is no longer the one that was asked for.
func (b *bulk) checkBlueprint(s *Snapshot) error {
	if t := s.Catalog.Resource(b.op.Target.Name); t == nil || t.Blueprint == nil || t.Blueprint.Digest != b.terms.Blueprint {
		return halt{problem.New(problem.StalePlan, "the blueprint is no longer the one that this rollout began with; start another")}
	}
	return nil
}

// bringUpToDate writes an instance, which is nil if it has gone, again as it is.
func (b *bulk) bringUpToDate(ctx context.Context, c Call, r *record.Record) (Answer, error) {
	switch {
	case r == nil:
		return Answer{}, problem.New(problem.NotFound, "it has been deleted").Because(errDeclined)
	case r.Notes.Origin == b.terms.Blueprint:
		return Answer{Operation: r.Operation}, nil
	}
	if halted, ok := errors.AsType[halt](b.checkBlueprint(c.Snapshot)); ok {
		return Answer{}, halted.Problem
	}
	if err := c.may(auth.Admin, b.op.Target.Name); err != nil {
		return Answer{}, err
	}
	return b.gateway.send(ctx, c, c.rewrite(r, b.terms.options()))
}
