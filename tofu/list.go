package tofu

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/tofu/internal/wire"
)

const (
	// listLimit stands for no limit, which the protocol cannot say. It fits the
	// 32 bits that a provider may cut it to.
	listLimit = math.MaxInt32
	// maxListWarnings bounds what is kept of a list that warns of every object.
	maxListWarnings = 100
)

// Listed is an object that a list has found.
type Listed struct {
	// Identity is for [Provider.ImportIdentity].
	Identity json.RawMessage
	// DisplayName is for people. It need not be unique, and may be empty.
	DisplayName string
}

// ValidateList checks a filter for [Provider.List].
func (p *Provider) ValidateList(ctx context.Context, typeName string, filter cty.Value) (Diagnostics, error) {
	encoded, err := p.schema.encodeFilter(typeName, filter)
	if err != nil {
		return nil, err
	}
	withObjects, errFlag := encodeValue(cty.False, cty.Bool)
	limit, errLimit := encodeValue(cty.NumberIntVal(listLimit), cty.Number)
	if err := errors.Join(errFlag, errLimit); err != nil {
		return nil, err
	}
	return p.call(ctx, "ValidateListResourceConfig", typeName, &wire.ValidateListResourceConfig_Request{
		TypeName:              typeName,
		Config:                encoded,
		IncludeResourceObject: withObjects,
		Limit:                 limit,
	}, &wire.ValidateListResourceConfig_Response{})
}

// List calls yield with each object of a resource type that the filter picks, in
// the provider's order, until there are no more or yield returns false. The filter
// fits the type's entry in [Schema.Lists], and holds no unknowns.
//
// The provider's first error ends the list, so yield may have been called before
// one. Only the first 100 warnings are kept.
func (p *Provider) List(ctx context.Context, typeName string, filter cty.Value, yield func(Listed) bool) (Diagnostics, error) {
	encoded, err := p.schema.encodeFilter(typeName, filter)
	if err != nil {
		return nil, err
	}
	const method = "ListResource"
	req := &wire.ListResource_Request{TypeName: typeName, Config: encoded, Limit: listLimit}
	return p.admit(ctx, method, typeName, func(ctx context.Context) (Diagnostics, error) {
		var event wire.ListResource_Event
		r := listReader{identity: p.schema.identities[typeName], yield: yield}
		err := p.process.Stream(ctx, wire.Method(p.process.Protocol(), method), req, &event, func() bool { return r.take(&event) })
		if err != nil {
			return r.warnings, fmt.Errorf("%w: %s: %w", ErrNoAnswer, method, err)
		}
		return r.warnings, r.failure
	})
}

func (s *Schema) encodeFilter(typeName string, filter cty.Value) (*wire.DynamicValue, error) {
	t := s.Lists[typeName]
	if t == nil || !s.identities[typeName].exists() {
		return nil, fmt.Errorf("the provider cannot list %q", typeName)
	}
	filter, encoded, err := encodeConfig(t.Block().shape(), filter)
	if err == nil {
		err = requireKnown(filter)
	}
	if err != nil {
		return nil, fmt.Errorf("filter of %s: %w", typeName, err)
	}
	return encoded, nil
}

// listReader follows the events of one list.
type listReader struct {
	identity identitySchema
	yield    func(Listed) bool

	warnings Diagnostics
	failure  error
}

// take deals with an event, and reports whether to read another.
func (r *listReader) take(event *wire.ListResource_Event) bool {
	warnings, err := splitDiagnostics(event.GetDiagnostic())
	r.warnings = append(r.warnings, warnings[:min(len(warnings), maxListWarnings-len(r.warnings))]...)
	if err != nil {
		r.failure = err
		return false
	}
	identity, err := r.identity.decode(event.GetIdentity())
	switch {
	case err != nil:
		r.failure = err
		return false
	case identity != nil:
		return r.yield(Listed{Identity: identity, DisplayName: event.GetDisplayName()})
	case len(warnings) == 0: // With some, the event is only there to carry them.
		r.failure = errors.New("the provider listed an object with no identity")
		return false
	}
	return true
}
