package builtin

import (
	"context"
	"errors"

	"github.com/google/uuid"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"
)

var (
	dataSchema = &tfprotov6.Schema{Block: &tfprotov6.SchemaBlock{Attributes: []*tfprotov6.SchemaAttribute{
		{Name: "id", Type: tftypes.String, Computed: true},
		{Name: "input", Type: tftypes.DynamicPseudoType, Optional: true},
		{Name: "output", Type: tftypes.DynamicPseudoType, Computed: true},
		{Name: "triggers_replace", Type: tftypes.DynamicPseudoType, Optional: true},
	}}}
	dataType = cty.Object(map[string]cty.Type{
		"id": cty.String, "input": cty.DynamicPseudoType, "output": cty.DynamicPseudoType, "triggers_replace": cty.DynamicPseudoType,
	})
)

func (server) ValidateResourceConfig(context.Context, *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	return &tfprotov6.ValidateResourceConfigResponse{}, nil
}

func (server) UpgradeResourceState(_ context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	v, err := ctyjson.Unmarshal(req.RawState.JSON, dataType)
	if err != nil {
		refusal := &tfprotov6.Diagnostic{Severity: tfprotov6.DiagnosticSeverityError, Summary: "this is not the state of a terraform_data"}
		return &tfprotov6.UpgradeResourceStateResponse{Diagnostics: []*tfprotov6.Diagnostic{refusal}}, nil
	}
	state, err := pack(v, dataType)
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: state}, err
}

func (server) ReadResource(_ context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	return &tfprotov6.ReadResourceResponse{NewState: req.CurrentState}, nil
}

func (server) ImportResourceState(_ context.Context, req *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	null := cty.NullVal(cty.DynamicPseudoType)
	state, err := pack(cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal(req.ID), "input": null, "output": null, "triggers_replace": null}), dataType)
	return &tfprotov6.ImportResourceStateResponse{ImportedResources: []*tfprotov6.ImportedResource{{TypeName: req.TypeName, State: state}}}, err
}

// PlanResourceChange leaves the output unknown whenever the input changes, and the id too for a new object.
func (server) PlanResourceChange(_ context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	prior, priorErr := msgpack.Unmarshal(req.PriorState.MsgPack, dataType)
	proposed, err := msgpack.Unmarshal(req.ProposedNewState.MsgPack, dataType)
	if err := errors.Join(priorErr, err); err != nil || proposed.IsNull() {
		return &tfprotov6.PlanResourceChangeResponse{PlannedState: req.ProposedNewState}, err
	}
	differs := func(name string) bool {
		return prior.IsNull() || !prior.GetAttr(name).RawEquals(proposed.GetAttr(name))
	}
	resp, planned := &tfprotov6.PlanResourceChangeResponse{}, proposed.AsValueMap()
	fresh := differs("triggers_replace")
	if fresh {
		planned["id"] = cty.UnknownVal(cty.String)
	}
	if fresh && !prior.IsNull() {
		resp.RequiresReplace = []*tftypes.AttributePath{tftypes.NewAttributePath().WithAttributeName("triggers_replace")}
	}
	if input := planned["input"]; fresh && input.IsNull() {
		planned["output"] = input
	} else if fresh || differs("input") {
		planned["output"] = cty.UnknownVal(input.Type())
	}
	resp.PlannedState, err = pack(cty.ObjectVal(planned), dataType)
	return resp, err
}

func (server) ApplyResourceChange(_ context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	planned, err := msgpack.Unmarshal(req.PlannedState.MsgPack, dataType)
	if err != nil || planned.IsNull() {
		return &tfprotov6.ApplyResourceChangeResponse{NewState: req.PlannedState}, err
	}
	made := planned.AsValueMap()
	if !made["output"].IsKnown() {
		made["output"] = made["input"]
	}
	if !made["id"].IsKnown() {
		made["id"] = cty.StringVal(uuid.NewString())
	}
	state, err := pack(cty.ObjectVal(made), dataType)
	return &tfprotov6.ApplyResourceChangeResponse{NewState: state}, err
}
