package main

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type identityResource struct{}

type identityModel struct {
	ID         types.String `tfsdk:"id"`
	Value      types.String `tfsdk:"value"`
	Generation types.Int64  `tfsdk:"generation"`
}

// privateData stands for a type that the framework does not export.
type privateData interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

const markKey = "mark"

// mark is the private data that belongs with this state.
func (m identityModel) mark() string {
	return fmt.Sprintf(`"%x/%d"`, m.ID.ValueString(), m.Generation.ValueInt64())
}

func (m identityModel) store(ctx context.Context, state *tfsdk.State, identity *tfsdk.ResourceIdentity, private privateData) diag.Diagnostics {
	diags := state.Set(ctx, m)
	diags.Append(identity.SetAttribute(ctx, path.Root("id"), m.ID)...)
	diags.Append(private.SetKey(ctx, markKey, []byte(m.mark()))...)
	return diags
}

// verify reads the state, and checks that its identity and private data came with it.
func verify(ctx context.Context, diags *diag.Diagnostics, state tfsdk.State, identity *tfsdk.ResourceIdentity, private privateData) identityModel {
	var m identityModel
	diags.Append(state.Get(ctx, &m)...)

	var id types.String
	if identity != nil {
		diags.Append(identity.GetAttribute(ctx, path.Root("id"), &id)...)
	}
	if !id.Equal(m.ID) {
		diags.AddError("identity was not carried", fmt.Sprintf("got %s, want %s", id, m.ID))
	}

	mark, more := private.GetKey(ctx, markKey)
	diags.Append(more...)
	if string(mark) != m.mark() {
		diags.AddError("private data was not carried", fmt.Sprintf("got %q, want %q", mark, m.mark()))
	}
	return m
}

func (identityResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "test_identity"
}

func (identityResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Attributes = attributes{
		"id":         idAttribute,
		"value":      schema.StringAttribute{Optional: true},
		"generation": schema.Int64Attribute{Computed: true},
	}
}

func (identityResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{
		"id": identityschema.StringAttribute{RequiredForImport: true},
	}
}

func (identityResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	m := identityModel{ID: types.StringValue(rand.Text()), Generation: types.Int64Value(1)}
	resp.Diagnostics.Append(req.Plan.GetAttribute(ctx, path.Root("value"), &m.Value)...)
	resp.Diagnostics.Append(m.store(ctx, &resp.State, resp.Identity, resp.Private)...)
}

func (identityResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	m := identityModel{ID: types.StringValue(req.ID), Generation: types.Int64Value(1)}
	if req.ID == "" {
		resp.Diagnostics.Append(req.Identity.GetAttribute(ctx, path.Root("id"), &m.ID)...)
	}
	resp.Diagnostics.Append(m.store(ctx, &resp.State, resp.Identity, resp.Private)...)
}

func (identityResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	verify(ctx, &resp.Diagnostics, req.State, req.Identity, req.Private)
}

func (identityResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	m := verify(ctx, &resp.Diagnostics, req.State, req.Identity, req.Private)
	if resp.Diagnostics.HasError() {
		return
	}
	m.Generation = types.Int64Value(m.Generation.ValueInt64() + 1)
	resp.Diagnostics.Append(req.Plan.GetAttribute(ctx, path.Root("value"), &m.Value)...)
	resp.Diagnostics.Append(m.store(ctx, &resp.State, resp.Identity, resp.Private)...)
}

func (identityResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	verify(ctx, &resp.Diagnostics, req.State, req.Identity, req.Private)
}
