package engine

import (
	"context"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/rules"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

const (
	// upkeepTimeout bounds a call that renews or closes an ephemeral value, or opens one during a shutdown.
	upkeepTimeout = 30 * time.Second
	// renewalPause spares a provider that asks to be renewed at once, time after time.
	renewalPause = 50 * time.Millisecond
)

// Ephemeral is an open ephemeral value. It is renewed for as long as it is open, and keeps its
// provider's process from ending.
type Ephemeral struct {
	Value cty.Value

	session         *session
	closing, closed chan struct{}
}

// OpenEphemeral opens an ephemeral value. The key's name is what its rules see. The caller closes it.
func (e *Engine) OpenEphemeral(ctx context.Context, t *catalog.Type, key store.Key, region string, spec *catalog.Spec) (*Ephemeral, error) {
	s, err := e.open(ctx, site{typ: t, key: key, region: region}, e.pool.Borrow)
	if err != nil {
		return nil, err
	}
	resolved, err := t.Resolve(spec, nil, s.env())
	if err != nil {
		s.loan.Release()
		return nil, err
	}
	s.secret = resolved.Spec.Secret
	s.see(resolved.Config)

	// Detached from the request: a cancelled call could open what nobody can then close.
	ctx = context.WithoutCancel(ctx)
	opening, release := e.journal.UntilStop(ctx, upkeepTimeout)
	defer release()
	opening, cancel := context.WithTimeout(opening, t.Provider.Timeout)
	defer cancel()
	opened, warnings, err := s.loan.Process().OpenEphemeral(opening, t.Name, resolved.Config)
	if err != nil {
		defer s.loan.Release()
		return nil, problem.Ended(opening, s.explain(opening, rules.Data, err))
	}
	s.see(opened.Value)
	s.secret = []string{""} // from here on, all of it is kept out of the provider's text
	s.warn(warnings)
	s.loan.FreeSlot() // or the values could hold every slot that their readers need

	v := &Ephemeral{Value: opened.Value, session: s, closing: make(chan struct{}), closed: make(chan struct{})}
	e.journal.Go(ctx, func(ctx context.Context) { v.keep(ctx, opened) })
	if len(resolved.Broken(opened.Value)) > 0 {
		v.Close()
		return nil, problem.New(problem.NotFound, "no %s matches this spec", t.As)
	}
	return v, nil
}

// keep renews the value whenever that is due, and in the end closes it.
func (v *Ephemeral) keep(ctx context.Context, open tofu.Ephemeral) {
	defer close(v.closed)
	defer v.session.loan.Release()
	process := v.session.loan.Process()
	for {
		var due <-chan time.Time
		if !open.RenewAt.IsZero() {
			due = time.After(max(time.Until(open.RenewAt), renewalPause))
		}
		select {
		case <-due:
			v.tend(ctx, "renewed", func(ctx context.Context) (warnings tofu.Diagnostics, err error) {
				if open, warnings, err = process.RenewEphemeral(ctx, open); err != nil {
					open.RenewAt = time.Time{}
				}
				return warnings, err
			})
		case <-v.closing:
			v.tend(ctx, "closed", func(ctx context.Context) (tofu.Diagnostics, error) { return process.CloseEphemeral(ctx, open) })
			return
		}
	}
}

// tend makes a call whose failure is only a warning, since what read the value stands or falls by itself.
func (v *Ephemeral) tend(ctx context.Context, done string, call func(context.Context) (tofu.Diagnostics, error)) {
	ctx, cancel := context.WithTimeout(ctx, upkeepTimeout)
	defer cancel()
	s := v.session
	warnings, err := call(ctx)
	s.warn(warnings)
	if err != nil {
		p, _ := s.classify(ctx, rules.Data, err)
		s.note("it could not be " + done + ": " + p.Detail)
		s.engine.log.WarnContext(ctx, "an ephemeral value could not be "+done, "type", s.typ.As, "namespace", s.key.Namespace, "error", p)
	}
}

// Close ends the value, once, and returns the warnings of its whole life.
func (v *Ephemeral) Close() []string {
	close(v.closing)
	<-v.closed
	return v.session.warnings
}
