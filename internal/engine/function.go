package engine

import (
	"context"
	"errors"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/tenant"
	"github.com/tofugate/tofugate/tofu"
)

// Call calls a function of a provider, on the namespace's process. If the function refuses its arguments,
// the error is a tofu.Diagnostics. Any other is a problem with the provider.
func (e *Engine) Call(ctx context.Context, p *catalog.Provider, namespace, region, name string, args []cty.Value) (cty.Value, error) {
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	if !p.HasRegion(region) {
		region = p.DefaultRegion()
	}
	loan, err := e.pool.Borrow(ctx, tenant.Key{Provider: p, Namespace: namespace, Region: region})
	if err != nil {
		return cty.NilVal, err
	}
	defer loan.Release()
	v, err := loan.Process().Call(ctx, name, args)
	if _, refused := errors.AsType[tofu.Diagnostics](err); err != nil && !refused {
		return v, problem.New(problem.Unavailable, "the provider did not answer a call of its function %s", name).Because(err)
	}
	return v, err
}
