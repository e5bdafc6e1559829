package main

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// listedResource adds an identity to test_object, which has none so that any CLI can drive it.
type listedResource struct{ objectResource }

type listedIdentity struct {
	ID   string `tfsdk:"id"`
	Name string `tfsdk:"name"`
}

func listedIdentityOf(o backend.Object) any { return listedIdentity{ID: o.ID, Name: o.Name} }

// identify gives a state its identity, if it has an object.
func identify(ctx context.Context, state tfsdk.State, identity *tfsdk.ResourceIdentity) diag.Diagnostics {
	if state.Raw.IsNull() {
		return nil
	}
	var m objectModel
	diags := state.Get(ctx, &m)
	return append(diags, identity.Set(ctx, listedIdentity{ID: orZero(m.ID), Name: orZero(m.Name)})...)
}

func (listedResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "test_listed"
}

func (listedResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{
		"id":   identityschema.StringAttribute{RequiredForImport: true},
		"name": identityschema.StringAttribute{OptionalForImport: true},
	}
}

func (r listedResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.objectResource.Create(ctx, req, resp)
	resp.Diagnostics.Append(identify(ctx, resp.State, resp.Identity)...)
}

func (r listedResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	// The framework wants an identity even beside an object that is gone.
	resp.Diagnostics.Append(identify(ctx, req.State, resp.Identity)...)
	r.objectResource.Read(ctx, req, resp)
	resp.Diagnostics.Append(identify(ctx, resp.State, resp.Identity)...)
}

func (listedResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughWithIdentity(ctx, path.Root("id"), path.Root("id"), req, resp)
}
