package main

import (
	"context"
	"net/http"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

type objectResource struct{ provider *testProvider }

// In objectModel nil is null.
type objectModel struct {
	ID       *string           `tfsdk:"id"`
	Name     *string           `tfsdk:"name"`
	Value    *string           `tfsdk:"value"`
	Owner    *string           `tfsdk:"owner"`
	Secret   *string           `tfsdk:"secret"`
	SecretWO *string           `tfsdk:"secret_wo"`
	Tags     map[string]string `tfsdk:"tags"`
	Rules    []ruleModel       `tfsdk:"rule"`
	Confirm  *bool             `tfsdk:"confirm"`
}

type ruleModel struct {
	Name *string `tfsdk:"name"`
	Port *int    `tfsdk:"port"`
}

func (m *objectModel) object() backend.Object {
	o := backend.Object{
		Name: orZero(m.Name), Value: orZero(m.Value), Owner: orZero(m.Owner),
		Secret: orZero(m.Secret), SecretWO: orZero(m.SecretWO), Tags: m.Tags, Confirmed: orZero(m.Confirm),
	}
	for _, rule := range m.Rules {
		o.Rules = append(o.Rules, backend.Rule{Name: orZero(rule.Name), Port: orZero(rule.Port)})
	}
	return o
}

// observe takes on what the backend holds.
func (m *objectModel) observe(o backend.Object) {
	m.ID, m.Name, m.SecretWO = &o.ID, &o.Name, nil
	m.Value, m.Owner = observed(m.Value, o.Value), observed(m.Owner, o.Owner)
	m.Secret, m.Confirm = observed(m.Secret, o.Secret), observed(m.Confirm, o.Confirmed)
	if len(m.Tags)+len(o.Tags) > 0 {
		m.Tags = o.Tags
	}
	rules := make([]ruleModel, len(o.Rules))
	copy(rules, m.Rules)
	for i, rule := range o.Rules {
		rules[i] = ruleModel{observed(rules[i].Name, rule.Name), observed(rules[i].Port, rule.Port)}
	}
	m.Rules = rules
}

// observed keeps the difference between null and zero, which the backend lacks.
func observed[T comparable](prior *T, now T) *T {
	switch now {
	case orZero(prior):
		return prior
	case orZero[T](nil):
		return nil
	}
	return &now
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

func (objectResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "test_object"
}

func (objectResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Attributes = attributes{
		"id":        idAttribute,
		"name":      schema.StringAttribute{Required: true, PlanModifiers: replaces},
		"value":     schema.StringAttribute{Optional: true},
		"owner":     schema.StringAttribute{Optional: true},
		"secret":    schema.StringAttribute{Optional: true, Sensitive: true},
		"secret_wo": schema.StringAttribute{Optional: true, WriteOnly: true},
		"tags":      schema.MapAttribute{Optional: true, ElementType: types.StringType},
		"confirm":   schema.BoolAttribute{Optional: true},
	}
	resp.Schema.Blocks = blocks{"rule": schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: attributes{
		"name": schema.StringAttribute{Optional: true},
		"port": schema.Int64Attribute{Optional: true},
	}}}}
}

// Create reads the config, since the plan lacks the write-only value.
func (r objectResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var m objectModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &m)...); resp.Diagnostics.HasError() {
		return
	}
	var o backend.Object
	if report(&resp.Diagnostics, "create object", r.provider.call(ctx, http.MethodPost, "/objects", m.object(), &o)) {
		return
	}
	if orZero(m.Confirm) {
		report(&resp.Diagnostics, "confirm object", r.provider.call(ctx, http.MethodPost, objectPath(o.ID)+"/confirm", nil, &o))
	}
	m.observe(o)
	resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
}

func (r objectResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var m objectModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &m)...) // which alone keeps to ignore_changes
	if resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("secret_wo"), &m.SecretWO)...); resp.Diagnostics.HasError() {
		return
	}
	var o backend.Object
	if report(&resp.Diagnostics, "update object", r.provider.call(ctx, http.MethodPut, objectPath(orZero(m.ID)), m.object(), &o)) {
		return
	}
	m.observe(o)
	resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
}

func (r objectResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var m objectModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &m)...); resp.Diagnostics.HasError() {
		return
	}
	var o backend.Object
	var err error
	if name, ok := strings.CutPrefix(orZero(m.ID), "name:"); ok {
		o, err = r.provider.objectNamed(ctx, name)
	} else {
		err = r.provider.call(ctx, http.MethodGet, objectPath(orZero(m.ID)), nil, &o)
	}
	if isNotFound(err) {
		resp.State.RemoveResource(ctx)
	} else if !report(&resp.Diagnostics, "read object", err) {
		m.observe(o)
		resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
	}
}

func (r objectResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var id string
	if resp.Diagnostics.Append(req.State.GetAttribute(ctx, path.Root("id"), &id)...); !resp.Diagnostics.HasError() {
		report(&resp.Diagnostics, "delete object", r.provider.call(ctx, http.MethodDelete, objectPath(id), nil, nil))
	}
}

func (objectResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root("id"), req, resp)
}

func (objectResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var value types.String
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("value"), &value)...)
	if file, ok := strings.CutPrefix(value.ValueString(), "crash:"); ok && os.Remove(file) == nil {
		os.Exit(1)
	}
}
