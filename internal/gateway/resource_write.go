package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/store"
)

// Method is the kind of a write to a resource.
type Method string

// The methods.
const (
	Post   Method = "POST"
	Put    Method = "PUT"
	Patch  Method = "PATCH"
	Delete Method = "DELETE"
)

// Write asks for one resource to be made, changed or deleted.
type Write struct {
	Call
	Order
}

// Order is a write to a resource as plain data. Its gob form is a stored format.
type Order struct {
	Options
	Method Method
	Type   string
	Name   string    // empty for Post
	Body   *doc.Node // nil for Delete, and for a Put that restores a Revision
	// Part narrows a Delete with Forget to one part of a blueprint's instance.
	Part document.Address
	// Takeover makes a Post, with a Name, record a module's instance that Terraform has made.
	Takeover *Takeover
}

// resource is what the targets that are served as resources, objects and instances, have in common.
type resource struct {
	Write
	typ     typeRef
	records journal.Reader
}

// Write makes a change, or with DryRun only plans it.
func (g *Gateway) Write(ctx context.Context, w Write) (Answer, error) {
	w.Call = w.under(w.Options)
	r, err := g.resourceRequest(ctx, w)
	if err != nil {
		return Answer{}, err
	}
	answer, err := g.submit(ctx, r)
	answer.Created = answer.Created || w.Method == Post
	return answer, err
}

func (g *Gateway) resourceRequest(ctx context.Context, w Write) (request, error) {
	t, err := g.findType(ctx, w.Call, auth.Write, w.Order.Type)
	if err == nil && !w.Part.IsZero() {
		err = t.checkParts(w.Call)
	}
	if err != nil {
		return request{}, err
	}
	r := request{
		Call: w.Call, Options: w.Options, key: t.key(w.Namespace, w.recordName()), kind: "update",
		consent: consent{objects: w.AllowReplace, data: w.AllowDataLoss}, order: order{Resource: &w.Order},
	}
	switch {
	case w.Forget:
		r.kind = "forget"
	case w.Method == Delete:
		r.kind, r.consent = "delete", fullConsent
	case w.Takeover != nil && stack.ModuleOf(t.Type) == nil:
		return request{}, problem.New(problem.ImportNotSupported, "%s is not a Terraform module; a stack can take over any state", t.as)
	case w.Takeover != nil:
		r.kind = "import"
	case w.Method == Post:
		r.kind = "create"
	}
	common := resource{Write: w, typ: t, records: g.journal.Reader}
	if record.KindOf(t.stored) == record.Instance {
		r.target, r.timeout = instanceTarget{common, g.stacks(w.Snapshot)}, ownerTimeout
	} else {
		r.target, r.timeout = objectTarget{common, g.engine}, w.readTimeout()
	}
	return r, nil
}

// recordName is the name in the path, or else the one in the body, or else a new one.
func (w Write) recordName() string {
	if w.Name != "" {
		return w.Name
	}
	b, faults := readBody(w.Body)
	if slices.ContainsFunc(faults, func(f problem.Fault) bool { return f.Pointer == "/name" }) {
		b.name = "" // the fault is reported with the others
	}
	return cmp.Or(b.name, store.NewID(""))
}

func (w resource) authorize() error {
	if w.Body == nil {
		return nil
	}
	if w.Takeover != nil {
		return cmp.Or(checkKeys(w.Body, takeoverKeys, nil), w.may(auth.Import, w.typ.as))
	}
	if err := checkKeys(w.Body, bodyKeys, readOnlyKeys); err != nil || importKey(w.Body) == "" {
		return err
	}
	return w.may(auth.Import, w.typ.as)
}

// fingerprint leaves write-only values out: not even a keyed hash of them is stored.
func (w resource) fingerprint() string {
	body := w.Body
	if spec := body.Get("spec"); spec != nil && w.typ.Type != nil {
		body = body.With("spec", w.typ.WithoutWriteOnly(spec))
	}
	if w.Takeover != nil {
		body = body.With("module", doc.Text(w.Takeover.Module))
	}
	return fingerprint(body, w.Method, w.typ.stored, w.Name, w.frozen()) + w.Part.String()
}

// checkPrior holds the record against the method and the preconditions.
func (w resource) checkPrior(key store.Key, prior *record.Record, earlier *ending) error {
	switch {
	case prior == nil && w.typ.Type == nil && w.Method != Delete:
		return problem.New(problem.NotFound, "the type %s is no longer served", w.typ.as)
	case prior == nil && (w.Method == Delete || w.Method == Patch || w.Revision != 0):
		return w.typ.notFound(key)
	case prior == nil:
		return w.checkPreconditions(nil, false)
	case prior.Lock != "" && (w.Method != Post || prior.Revision == 0):
		return busy(prior)
	}
	// To a caller that retries a create, the record that the create left does not count as taken.
	retry := prior.Status == store.Unknown && prior.Revision == 0
	if earlier != nil && earlier.Record != nil {
		retry = retry || earlier.Record.UID == prior.UID && prior.Revision <= earlier.Record.Revision+1
	}
	switch err := w.checkPreconditions(prior, retry); {
	case err != nil:
		return err
	case w.Method == Post && !retry:
		return problem.Of(problem.AlreadyExists, problem.Fault{Pointer: "/name", Detail: "there is a " + w.typ.as + " of this name already; PUT changes it"})
	case prior.Lock != "":
		return busy(prior)
	case w.Forget:
		return nil
	}
	return engine.Stranded(w.typ.Type, prior)
}

func (w resource) renews() bool { return w.Method == Patch && isRenewal(w.Body) }

// ttl is as in plan.
func (w resource) ttl() *doc.Node { return w.Body.Get("ttl") }

func (w resource) holdsWriteOnly() bool {
	return w.typ.Type != nil && w.typ.Root().HasWriteOnly(w.Body.Get("spec"))
}

// checkUnused foretells that a delete would be refused. In a namespace that is being emptied, those that
// refer to the record go first.
func (w resource) checkUnused(ctx context.Context, doomed *record.Record) error {
	if w.Errand.traits().closes && w.DryRun {
		return nil
	}
	return w.inUse(ctx, doomed)
}

// explainReferenced names the records that kept one from being deleted. It keeps any other error.
func (w resource) explainReferenced(ctx context.Context, prior *record.Record, err error) error {
	if errors.Is(err, store.ErrReferenced) {
		return cmp.Or(w.inUse(ctx, prior), store.ErrStale)
	}
	return err
}

func (w resource) show(r *record.Record, reveal bool, warnings []string) (any, error) {
	return w.typ.show(r, reveal, warnings), nil
}

// explain points the caller at the record that a failed write left. A request with no name and no
// key would make another, so it is not to be sent again.
func (w resource) explain(p *problem.Problem, left *record.Record) {
	named := w.Name != "" || w.IdempotencyKey != "" || w.Body.Get("name") != nil && w.Body.Get("name").Text != ""
	if left == nil || left.Status == store.Ready && named {
		return
	}
	p.Record = Path(left.Namespace, w.typ.as, left.Name)
	if named {
		return
	}
	p.Retryable = false
	p.Detail += ". Carry on with its record, " + left.Name + ", since the same POST would make another"
	if left.Status == store.Unknown {
		p.Code, p.Status = problem.OutcomeUnknown, problem.OutcomeUnknown.Status()
	}
}

// Path is where a resource is served, below the base path.
func Path(namespace, typeName, name string) string {
	return "/v1/namespaces/" + namespace + "/resources/" + typeName + "/" + name
}
