package engine

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/expr"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/tenant"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/tofu"
)

// session is the use of a provider process for one object. The errors of its calls are problems,
// scrubbed of the credentials and of every sensitive value that it has seen.
type session struct {
	site
	engine   *Engine
	loan     *tenant.Loan
	budget   *expr.Budget
	values   []cty.Value // whose sensitive parts the provider may quote
	secret   []string    // as in catalog.Spec
	warnings []string
}

type borrower func(context.Context, tenant.Key) (*tenant.Loan, error)

func (e *Engine) open(ctx context.Context, at site, borrow borrower) (*session, error) {
	loan, err := borrow(ctx, at.tenant())
	if at.known && errors.Is(err, tenant.ErrNoNamespace) {
		return nil, record.NotServed("the namespace's credentials are gone")
	} else if err != nil {
		return nil, err
	}
	return &session{site: at, engine: e, loan: loan, budget: expr.NewBudget()}, nil
}

// reads are provider calls that change nothing. So if the process dies under them, they can run again
// on its successor.
type reads func(context.Context, *session) error

// read runs calls in one of the namespace's slots. They have the provider's timeout, unless the
// context brings a deadline of its own.
func (e *Engine) read(ctx context.Context, at site, calls reads) error {
	timeout := at.typ.Provider.Timeout
	if deadline, ok := ctx.Deadline(); ok {
		timeout = time.Until(deadline)
	}
	return e.readWithin(ctx, at, e.pool.Borrow, timeout, calls)
}

// readUrgently reads a record's object with no slot, since stuck calls may hold them all.
func (e *Engine) readUrgently(ctx context.Context, t *catalog.Type, r *record.Record, calls reads) error {
	at, err := siteOf(t, r)
	if err != nil {
		return err
	}
	timeout := min(settleTimeout, max(t.Provider.Timeout, time.Second))
	return e.readWithin(ctx, at, e.pool.BorrowUrgent, timeout, func(ctx context.Context, s *session) error {
		s.secret = r.Secret
		return calls(ctx, s)
	})
}

// readWithin starts the timeout once it has a process. The pool bounds the time that one takes to start.
func (e *Engine) readWithin(ctx context.Context, at site, borrow borrower, timeout time.Duration, calls reads) error {
	for again := true; ; again = false {
		s, err := e.open(ctx, at, borrow)
		if err != nil {
			return err
		}
		err = s.releaseAfter(ctx, timeout, calls)
		if !again || !errors.Is(err, tofu.ErrNoAnswer) || !s.dies(ctx) {
			return err
		}
	}
}

func (s *session) releaseAfter(ctx context.Context, timeout time.Duration, calls reads) error {
	defer s.loan.Release()
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return s.engine.pool.RetryYoung(ctx, func() error { return calls(ctx, s) })
}

// dies waits a moment for the process to exit, since its connection breaks first.
func (s *session) dies(ctx context.Context) bool {
	select {
	case <-s.loan.Process().Done():
		return true
	case <-ctx.Done():
	case <-time.After(time.Second):
	}
	return false
}

func (s *session) env() catalog.Env {
	return catalog.Env{
		Namespace: s.key.Namespace, Region: s.region, Name: s.key.Name,
		Secret: s.loan.Secret(), Provider: s.loan.Settings(), Budget: s.budget,
	}
}

// see notes values whose sensitive parts the provider may quote.
func (s *session) see(values ...cty.Value) {
	for _, v := range values {
		if v != cty.NilVal {
			s.values = append(s.values, v)
		}
	}
}

// load turns stored state into an object. Only what another build of the provider wrote needs a call.
func (s *session) load(ctx context.Context, raw *record.RawState) (tofu.Object, error) {
	t := s.typ
	if raw.Build == t.Provider.Build && raw.SchemaVersion == t.Schema.Version {
		if object, err := t.Provider.Schema.Decode(t.Name, raw.State); err == nil {
			s.see(object.Value)
			return object, nil
		}
	}
	object, err := s.loan.Process().Upgrade(ctx, t.Name, raw.State)
	s.see(object.Value)
	if err != nil && !errors.Is(err, tofu.ErrNoAnswer) {
		// The state cannot be read, so its secrets cannot be told from the rest of the provider's text.
		return object, problem.New(problem.NotServed,
			"this version of the provider cannot read the record's state; it can still be read, or dropped with ?forget=true")
	}
	return object, s.explain(ctx, rules.Read, err)
}

func (s *session) read(ctx context.Context, object tofu.Object) (tofu.Object, error) {
	object, warnings, err := s.loan.Process().Read(ctx, s.typ.Name, object)
	return s.found(ctx, rules.Read, object, warnings, err)
}

// find imports an object without recording it. The phase is Import or Adopt.
func (s *session) find(ctx context.Context, phase rules.Phase, id string) (tofu.Object, error) {
	id, err := s.lookUp(ctx, phase, id)
	if problem.Is(err, problem.NotFound) {
		return tofu.Object{}, nil
	} else if err != nil {
		return tofu.Object{}, err
	}
	state, err := s.typ.ImportState(id, s.env())
	if err != nil {
		return tofu.Object{}, err
	}
	if state != cty.NilVal {
		object, warnings, err := s.loan.Process().Read(ctx, s.typ.Name, tofu.Object{Value: state})
		return s.found(ctx, phase, object, warnings, err)
	}
	object, warnings, err := s.loan.Process().Import(ctx, s.typ.Name, id)
	return s.found(ctx, phase, object, warnings, err)
}

// findIdentity is find for a caller's import by identity. The rules that make sense of an id have no part in it.
func (s *session) findIdentity(ctx context.Context, identity json.RawMessage) (tofu.Object, error) {
	object, warnings, err := s.loan.Process().ImportIdentity(ctx, s.typ.Name, identity)
	return s.found(ctx, rules.Adopt, object, warnings, err)
}

// lookUp gives the provider's import id for an id, which differ only under a lookup rule.
func (s *session) lookUp(ctx context.Context, phase rules.Phase, id string) (string, error) {
	lookup := s.typ.Lookup
	if lookup == nil {
		return id, nil
	}
	config, err := lookup.Config(id, s.env())
	if err != nil || config == cty.NilVal {
		return id, err
	}
	state, _, err := s.loan.Process().ReadData(ctx, lookup.Source.Name, config)
	if err != nil {
		return "", s.explain(ctx, phase, err)
	}
	return lookup.ImportID(id, state, s.env())
}

// found knows the three ways for an object to be absent: a null, an error that a rule calls
// not_found, and a state that gone_when holds for.
func (s *session) found(ctx context.Context, phase rules.Phase, object tofu.Object, warnings tofu.Diagnostics, err error) (tofu.Object, error) {
	s.see(object.Value)
	if err = s.explain(ctx, phase, err); problem.Is(err, problem.NotFound) || err == nil && !object.Exists() {
		return tofu.Object{}, nil
	} else if err != nil {
		return tofu.Object{}, err
	}
	if gone, err := s.typ.Gone(object.Value, s.env()); gone || err != nil {
		return tofu.Object{}, err
	}
	if phase == rules.Read {
		s.warn(warnings)
	}
	return object, nil
}

// recognize looks for the object that an interrupted call would have made. It is ours if it has
// every value that the plan knew.
func (s *session) recognize(ctx context.Context, a *record.Attempt) (object tofu.Object, ours bool, err error) {
	planned, ok := s.planned(a) // first, so that a failed look is scrubbed of its secrets
	if object, err = s.find(ctx, rules.Import, a.ImportID); err != nil || !object.Exists() || !ok {
		return object, false, err
	}
	// An import loses whatever the backend does not report, such as a password. So start from the
	// plan, and let a read correct every value that it can see.
	attributes := object.Value.AsValueMap()
	for name, v := range planned.AsValueMap() {
		if name != "id" && !v.IsNull() && v.IsWhollyKnown() {
			attributes[name] = v
		}
	}
	object.Value = cty.ObjectVal(attributes)
	if object, err = s.read(ctx, object); err != nil || !object.Exists() {
		return object, false, err
	}
	// A provider may fill in what a create's plan left null.
	return object, !slices.ContainsFunc(tofu.Differences(planned, object.Value), func(path cty.Path) bool {
		v, err := path.Apply(planned)
		return err != nil || !v.IsNull()
	}), nil
}

// planned fails if the provider's schema has changed since the attempt.
func (s *session) planned(a *record.Attempt) (cty.Value, bool) {
	planned, err := msgpack.Unmarshal(a.Planned, s.typ.Schema.Block().ImpliedType())
	if err != nil || planned.IsNull() {
		return cty.NilVal, false
	}
	s.see(planned)
	return planned, true
}

// validate also reports whether the provider had nothing at all to say.
func (s *session) validate(ctx context.Context, config cty.Value) (clean bool, _ error) {
	s.see(config)
	warnings, err := s.loan.Process().Validate(ctx, s.typ.Name, config)
	s.warn(warnings)
	return err == nil && len(warnings) == 0, s.explain(ctx, rules.Validate, err)
}

func (s *session) plan(ctx context.Context, req tofu.PlanRequest) (*tofu.Plan, error) {
	req.Type = s.typ.Name
	s.see(req.Config)
	plan, warnings, err := s.loan.Process().Plan(ctx, req)
	s.warn(warnings)
	if req.Config == cty.NilVal {
		return plan, s.explain(ctx, rules.Delete, err)
	}
	return plan, s.explain(ctx, rules.Plan, err)
}

func (s *session) planDestroy(ctx context.Context, object tofu.Object) (*tofu.Plan, error) {
	return s.plan(ctx, tofu.PlanRequest{Prior: object})
}
