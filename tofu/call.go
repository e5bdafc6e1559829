package tofu

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/tofugate/tofugate/tofu/internal/wire"
)

// capabilities is what every request says about this client.
var capabilities = &wire.ClientCapabilities{WriteOnlyAttributesAllowed: true}

// errReported stands in for a provider's errors in [Options.Around].
var errReported = errors.New("the provider reported errors")

// call makes one RPC. When the error is a Diagnostics, resp holds the answer all
// the same.
func (p *Provider) call(ctx context.Context, method, typeName string, req, resp proto.Message) (Diagnostics, error) {
	return p.admit(ctx, method, typeName, p.unary(method, req, resp))
}

// exchange is the traffic of one RPC.
type exchange func(context.Context) (Diagnostics, error)

// admit sends an RPC once the reclaimer lets it in.
func (p *Provider) admit(ctx context.Context, method, typeName string, rpc exchange) (Diagnostics, error) {
	if err := p.reclaimer.enter(ctx); err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrNoAnswer, method, err)
	}
	defer p.reclaimer.leave()
	return p.send(ctx, method, typeName, rpc)
}

// send runs an RPC, through the Around hook if there is one.
func (p *Provider) send(ctx context.Context, method, typeName string, rpc exchange) (Diagnostics, error) {
	if p.around == nil {
		return rpc(ctx)
	}
	var (
		sent     bool
		warnings Diagnostics
		err      error
	)
	refusal := p.around(ctx, method, typeName, func(ctx context.Context) error {
		if !sent { // A hook that retried an apply could make an object twice.
			sent = true
			warnings, err = rpc(ctx)
		}
		switch {
		case err == nil:
			return nil
		case errors.Is(err, ErrNoAnswer):
			return ErrNoAnswer
		default:
			return errReported
		}
	})
	switch {
	case sent:
		return warnings, err
	case refusal != nil:
		return nil, fmt.Errorf("%s was not sent: %w", method, refusal)
	default:
		return nil, fmt.Errorf("%s was not sent: the Around hook skipped it", method)
	}
}

func (p *Provider) unary(method string, req, resp proto.Message) exchange {
	return func(ctx context.Context) (Diagnostics, error) { return p.invoke(ctx, method, req, resp) }
}

func (p *Provider) invoke(ctx context.Context, method string, req, resp proto.Message) (Diagnostics, error) {
	if err := p.process.Invoke(ctx, wire.Method(p.process.Protocol(), method), req, resp); err != nil {
		return nil, fmt.Errorf("%w: %s: %w", ErrNoAnswer, method, err)
	}
	diagnosed, ok := resp.(interface{ GetDiagnostics() []*wire.Diagnostic })
	if !ok {
		return nil, nil
	}
	warnings, err := splitDiagnostics(diagnosed.GetDiagnostics())
	if r, ok := resp.(interface{ GetDeferred() *wire.Deferred }); ok && err == nil && r.GetDeferred() != nil {
		err = fmt.Errorf("the provider deferred %s, which this client does not allow", method)
	}
	return warnings, err
}

// providerMeta returns the provider_meta of a module that sets none.
func (p *Provider) providerMeta() *wire.DynamicValue {
	if p.schema.providerMeta {
		return nullValue
	}
	return nil
}
