package builtin

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/tofugate/tofugate/internal/expr"
)

// maxTFVars bounds the text of decode_tfvars, and so how deep HCL's parser recurses.
const maxTFVars = 32 << 10

// functions each take one value of any type, and give one.
var functions = map[string]func(cty.Value) (cty.Value, error){
	"encode_expr":   encodeExpr,
	"encode_tfvars": encodeTFVars,
	"decode_tfvars": decodeTFVars,
}

func signatures() map[string]*tfprotov6.Function {
	all := map[string]*tfprotov6.Function{}
	for name := range functions {
		all[name] = &tfprotov6.Function{
			Parameters: []*tfprotov6.FunctionParameter{{Name: "value", Type: tftypes.DynamicPseudoType}},
			Return:     &tfprotov6.FunctionReturn{Type: tftypes.DynamicPseudoType},
		}
	}
	return all
}

func (server) CallFunction(_ context.Context, req *tfprotov6.CallFunctionRequest) (*tfprotov6.CallFunctionResponse, error) {
	v, err := msgpack.Unmarshal(req.Arguments[0].MsgPack, cty.DynamicPseudoType)
	if err == nil {
		v, err = functions[req.Name](v)
	}
	if err != nil {
		return &tfprotov6.CallFunctionResponse{Error: &tfprotov6.FunctionError{Text: err.Error()}}, nil
	}
	result, err := pack(v, cty.DynamicPseudoType)
	return &tfprotov6.CallFunctionResponse{Result: result}, err
}

func encodeExpr(v cty.Value) (cty.Value, error) {
	return cty.StringVal(string(hclwrite.TokensForValue(v).Bytes())), nil
}

func encodeTFVars(v cty.Value) (cty.Value, error) {
	if !v.Type().IsObjectType() && !v.Type().IsMapType() {
		return cty.NilVal, errors.New("it takes an object")
	}
	file := hclwrite.NewEmptyFile()
	for key, value := range v.Elements() {
		if !hclsyntax.ValidIdentifier(key.AsString()) {
			return cty.NilVal, fmt.Errorf("%q cannot name a variable", key.AsString())
		}
		file.Body().SetAttributeValue(key.AsString(), value)
	}
	return cty.StringVal(string(file.Bytes())), nil
}

func decodeTFVars(v cty.Value) (cty.Value, error) {
	if v.Type() != cty.String || len(v.AsString()) > maxTFVars {
		return cty.NilVal, fmt.Errorf("it takes a string of at most %d KiB", maxTFVars>>10)
	}
	file, diags := hclsyntax.ParseConfig([]byte(v.AsString()), "tfvars", hcl.InitialPos)
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	attributes, diags := file.Body.JustAttributes()
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	values, budget := map[string]cty.Value{}, expr.NewBudget()
	for name, attribute := range attributes {
		var err error
		if values[name], err = expr.Of(attribute.Expr.(hclsyntax.Expression)).Eval(nil, budget); err != nil {
			return cty.NilVal, err
		}
	}
	return cty.ObjectVal(values), nil
}
