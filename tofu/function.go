package tofu

import (
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/tofugate/tofugate/tofu/internal/wire"
)

// Function is the signature of a function that a provider defines.
type Function struct {
	Parameters []function.Parameter
	Variadic   *function.Parameter // nil if it takes no more
	Returns    cty.Type
}

// Call calls one of the provider's functions, which needs no Configure. The arguments must have the
// types of its parameters, and no marks. If the function refuses them, the error is a Diagnostics.
func (p *Provider) Call(ctx context.Context, name string, args []cty.Value) (cty.Value, error) {
	f := p.schema.Functions[name]
	if f == nil || len(args) < len(f.Parameters) || len(args) > len(f.Parameters) && f.Variadic == nil {
		return cty.NilVal, fmt.Errorf("the provider has no function %q of %d arguments", name, len(args))
	}
	req := &wire.CallFunction_Request{Name: name}
	for i, arg := range args {
		parameter := f.Variadic
		if i < len(f.Parameters) {
			parameter = &f.Parameters[i]
		}
		encoded, err := encodeValue(arg, parameter.Type)
		if err != nil {
			return cty.NilVal, fmt.Errorf("argument %d of %s: %w", i+1, name, err)
		}
		req.Arguments = append(req.Arguments, encoded)
	}
	var resp wire.CallFunction_Response
	if _, err := p.call(ctx, "CallFunction", "", req, &resp); err != nil {
		return cty.NilVal, err
	}
	if resp.GetError() != nil {
		return cty.NilVal, Diagnostics{{Summary: resp.GetError().GetText()}}
	}
	return decodeValue(resp.GetResult(), f.Returns)
}

func (d schemaDecoder) functions(all map[string]*wire.Function) (map[string]*Function, error) {
	functions := make(map[string]*Function, len(all))
	for name, w := range all {
		f, err := d.function(w)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		functions[name] = f
	}
	return functions, nil
}

func (d schemaDecoder) function(w *wire.Function) (_ *Function, err error) {
	f := &Function{Parameters: make([]function.Parameter, len(w.GetParameters()))}
	for i, parameter := range w.GetParameters() {
		if f.Parameters[i], err = d.parameter(parameter); err != nil {
			return nil, err
		}
	}
	if w.GetVariadicParameter() != nil {
		f.Variadic = new(function.Parameter)
		if *f.Variadic, err = d.parameter(w.GetVariadicParameter()); err != nil {
			return nil, err
		}
	}
	f.Returns, err = d.valueType(w.GetReturn().GetType())
	return f, err
}

func (d schemaDecoder) parameter(w *wire.Function_Parameter) (function.Parameter, error) {
	ty, err := d.valueType(w.GetType())
	return function.Parameter{
		Name: w.GetName(), Type: ty, AllowNull: w.GetAllowNullValue(), AllowUnknown: w.GetAllowUnknownValues(),
		AllowDynamicType: w.GetAllowNullValue(), // a bare null has no type
	}, err
}
