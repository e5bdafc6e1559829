package stack

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/journal"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
)

// opener is a pass that opens each ephemeral value, and reads the data source of each check block, when a
// template first needs it. A plan has one, and its apply another. It is safe for concurrent use.
type opener struct {
	driver driver
	pass   *document.Pass

	mu       sync.Mutex
	opened   []openValue
	failures map[document.Address]error
	closed   bool
}

type openValue struct {
	address string
	*engine.Ephemeral
}

// newOpener leaves unknown, in a plan, the values that must wait for the apply. The context bounds the waits
// for a process. The caller closes it.
func (d driver) newOpener(ctx context.Context, graph *document.Graph, all members, applying bool) *opener {
	o := &opener{driver: d, failures: map[document.Address]error{}}
	o.pass = graph.NewPass(func(n *document.Node) cty.Value {
		m := all[n.Address]
		if !m.ephemeral() || m.faulty || o.closed || !applying && all.waits(m) {
			return m.value()
		}
		v, err := o.open(ctx, m)
		if err != nil {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.failures[n.Address] = err
			return m.value()
		}
		return v
	}).In(d.world(ctx, applying))
	return o
}

// open works on a copy, since the member keeps the spec that it was planned with.
func (o *opener) open(ctx context.Context, declared *Member) (_ cty.Value, err error) {
	m := *declared
	if m.Written, err = o.evaluate(declared); err != nil {
		return cty.NilVal, err
	}
	if m.spec, err = m.decode(m.Written, nil); err != nil {
		return cty.NilVal, o.driver.report.blame(declared, err)
	}
	if !m.spec.Value.IsWhollyKnown() {
		return m.value(), nil
	}
	if m.Type.Data {
		if m.Result, err = o.driver.read(ctx, &m); err != nil {
			return cty.NilVal, o.driver.report.blame(declared, err)
		}
		return m.value(), nil
	}
	v, err := o.driver.engine.OpenEphemeral(ctx, m.Type, m.key, m.region(), m.spec)
	if err != nil {
		return cty.NilVal, o.driver.report.blame(declared, err)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.opened = append(o.opened, openValue{m.Address, v})
	m.reading, m.Result = v.Value, &record.Record{Contents: record.Contents{State: m.Type.StoreState(v.Value, m.spec.Secret)}}
	return m.value(), nil
}

// failingChecks evaluates the check blocks of a module.
func (o *opener) failingChecks() []string {
	before := maps.Clone(o.failures)
	warnings := o.pass.Warnings()
	for address, failure := range o.failures {
		if before[address] == nil {
			warnings = append(warnings, journal.Problem(failure).Detail)
		}
	}
	return record.Union(warnings)
}

// evaluate returns a member's spec. Its error says already which member it concerns.
func (o *opener) evaluate(m *Member) (document.Spec, error) {
	spec, err := o.pass.Evaluate(m.Node)
	return spec, o.explain(m.ephemerals, err)
}

// verify returns the failure of one of a member's conditions, which may be nil.
func (o *opener) verify(m *Member, condition *document.Expr) error {
	return o.explain(m.ephemerals, o.pass.Verify(condition))
}

// outputs is for when no member is being evaluated.
func (o *opener) outputs() (*doc.Node, error) {
	outputs, err := o.pass.Outputs()
	return outputs, o.explain(slices.SortedFunc(maps.Keys(o.failures), document.Address.Compare), err)
}

// explain puts the failure of a value that was read before that of the evaluation, to which it was only unknown.
func (o *opener) explain(read []document.Address, err error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, address := range read {
		if failure := o.failures[address]; failure != nil {
			return failure
		}
	}
	if err != nil {
		return placed{err}
	}
	return nil
}

// close closes what was opened, the last first, since it may rest on an earlier one. Nothing may be
// evaluated meanwhile, and nothing is opened afterwards.
func (o *opener) close() {
	for _, v := range slices.Backward(o.opened) {
		o.driver.report.warn(v.address, v.Close()...)
	}
	o.opened, o.closed = nil, true
}
