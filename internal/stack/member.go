package stack

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/engine"
	"github.com/tofugate/tofugate/internal/record"
	"github.com/tofugate/tofugate/internal/stack/document"
	"github.com/tofugate/tofugate/store"
	"github.com/tofugate/tofugate/tofu"
)

// Read is the action of a data source that can be read only during the apply.
const Read tofu.Action = "read"

// Member is a declared node, and what is planned for it.
type Member struct {
	Node    *document.Node
	Address string
	From    document.Address // where its record is now
	Former  string           // the same, as the record spells it
	Type    *catalog.Type
	Record  *record.Record // as the store has it once the operation has opened; nil if there is none

	Written  document.Spec
	Change   *engine.Change // nil for a data source, and for what is skipped or absent
	Deferred bool           // a data source that can be read only during the apply
	Deposes  bool           // its replacement is made before the old object is destroyed
	Result   *record.Record // the record that it leads to; nil while nothing is known

	key          store.Key          // its name is what rules see
	dependencies []*Member          // direct, or through data sources and ephemeral values
	ephemerals   []document.Address // the ephemeral values that it depends on directly
	spec         *catalog.Spec
	reading      cty.Value // what a data source gave
	triggered    bool      // a change to another member calls for its replacement
	faulty       bool      // its declaration is, so nothing is planned for it
	planned      bool
	skipped      bool  // it is unchanged and fresh enough
	make, drop   *task // drop destroys the object that it replaces
}

// members holds declared members by their addresses.
type members map[document.Address]*Member

func (all members) value(n *document.Node) cty.Value { return all[n.Address].value() }

func (m *Member) value() cty.Value {
	switch {
	case m.Node.Native != nil:
		return m.object(m.Result)
	case m.Result != nil:
		return m.Type.Expose(m.Result.State)
	case m.Type != nil:
		return m.Type.ExposeUnknown()
	}
	return cty.DynamicVal
}

// Action is what the apply does about the member's object.
func (m *Member) Action() tofu.Action {
	switch {
	case m.Change != nil:
		return m.Change.Action
	case m.Deferred:
		return Read
	}
	return tofu.None
}

// Moved reports whether the member's record comes from another address.
func (m *Member) Moved() bool { return m.Record != nil && m.From != m.Node.Address }

// Changes reports whether the plan has anything to say of the member.
func (m *Member) Changes() bool {
	return m.Action() != tofu.None || m.Moved() && !m.Node.Absent || m.Change != nil && m.Change.Imports
}

// ephemeral reports a member that has no record, and gets its value when a template reads it.
func (m *Member) ephemeral() bool { return m.Node.Mode == document.Ephemeral || m.native().Transient }

// evaluate gives the member its spec anew.
func (m *Member) evaluate(open *opener, r *record.Record) (err error) {
	if m.Written, err = open.evaluate(m); err == nil {
		m.spec, err = m.decode(m.Written, r)
	}
	return err
}

// known reports whether all of the spec is known, but for write-only values.
func (m *Member) known() bool {
	return m.spec == nil || m.spec.Value.IsWhollyKnown() || !m.Type.StoreSpec(m.spec).Tree.HasUnknown()
}

func (m *Member) decode(written document.Spec, r *record.Record) (spec *catalog.Spec, err error) {
	if m.Node.Native != nil {
		spec, err = m.Type.Accept(written.Value, r.HasObject())
	} else {
		spec, err = m.Type.Decode(written.Attributes, r.HasObject())
	}
	if err != nil {
		return nil, err
	}
	// A value that was secret stays so while it stays the same, though it may now be written out plainly.
	if r != nil && r.Secret != nil {
		now := m.Type.StoreSpec(spec).Tree
		for _, pointer := range r.Secret {
			if !slices.Contains(spec.Secret, pointer) && doc.Equal(now.At(pointer), r.Spec.Tree.At(pointer)) {
				spec.Secret = append(spec.Secret, pointer)
			}
		}
	}
	slices.Sort(spec.Secret)
	return spec, m.checkRegion(written)
}

func (m *Member) checkRegion(written document.Spec) error {
	provider := m.Type.Provider
	// A group hands its $region down to members of every provider, even one that has no regions.
	if written.Region == "" || len(provider.Regions) == 0 || provider.HasRegion(written.Region) {
		return nil
	}
	return invalid("/region", "must be one of "+strings.Join(provider.Regions, ", "))
}

func (m *Member) region() string {
	if len(m.Type.Provider.Regions) == 0 {
		return ""
	}
	return cmp.Or(m.Written.Region, m.Type.Provider.DefaultRegion())
}

// waits reports whether the apply has yet to give a value to anything that a member depends on. A module's
// data source waits for what Terraform's does.
func (all members) waits(m *Member) bool {
	if m.Type.Data && m.Node.Native != nil {
		return slices.ContainsFunc(m.Node.Native.Awaits, func(address document.Address) bool {
			return all[address].Change != nil && all[address].Action() != tofu.None
		})
	}
	return slices.ContainsFunc(m.dependencies, func(d *Member) bool { return d.Action() != tofu.None || d.Result == nil })
}

// fresh reports whether the record can be trusted, up to an age, with no provider call.
func (m *Member) fresh(age time.Duration) bool {
	r := m.Record
	switch {
	case age == 0 || r == nil || r.Status != store.Ready || time.Since(r.ObservedAt) >= age:
		return false
	case m.Type.Data && slices.ContainsFunc(m.dependencies, func(d *Member) bool { return d.Result.UpdatedAt.After(r.ObservedAt) }):
		return false
	case !m.Type.Data && !engine.Current(m.Type, r):
		return false
	}
	return r.Region == m.region() && slices.Equal(r.Secret, m.spec.Secret) &&
		m.known() && m.Type.SameSpec(m.Type.StoreSpec(m.spec), r.Spec)
}
