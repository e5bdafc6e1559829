package main

import (
	"context"
	"net/http"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// namedResource has no id, so only its identity tells which object it is.
type namedResource struct{ provider *testProvider }

type namedModel struct {
	Name  string  `tfsdk:"name"`
	Owner *string `tfsdk:"owner"`
}

type namedIdentity struct {
	Name string `tfsdk:"name"`
}

func namedIdentityOf(o backend.Object) any { return namedIdentity{o.Name} }

func (namedResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "test_named"
}

func (namedResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Attributes = attributes{
		"name":  schema.StringAttribute{Required: true, PlanModifiers: replaces},
		"owner": schema.StringAttribute{Optional: true},
	}
}

func (namedResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{
		"name": identityschema.StringAttribute{RequiredForImport: true},
	}
}

func (r namedResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var m namedModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &m)...); resp.Diagnostics.HasError() {
		return
	}
	sent := backend.Object{Name: m.Name, Owner: orZero(m.Owner)}
	if !report(&resp.Diagnostics, "create object", r.provider.call(ctx, http.MethodPost, "/objects", sent, nil)) {
		resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
		resp.Diagnostics.Append(resp.Identity.Set(ctx, namedIdentity{m.Name})...)
	}
}

func (r namedResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var m namedModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &m)...); resp.Diagnostics.HasError() {
		return
	}
	resp.Diagnostics.Append(resp.Identity.Set(ctx, namedIdentity{m.Name})...)
	o, err := r.provider.objectNamed(ctx, m.Name)
	if isNotFound(err) {
		resp.State.RemoveResource(ctx)
	} else if !report(&resp.Diagnostics, "read object", err) {
		m.Owner = observed(m.Owner, o.Owner)
		resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
	}
}

func (r namedResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var m namedModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &m)...); resp.Diagnostics.HasError() {
		return
	}
	if !report(&resp.Diagnostics, "update object", r.write(ctx, http.MethodPut, m)) {
		resp.Diagnostics.Append(resp.State.Set(ctx, m)...)
	}
}

func (r namedResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var m namedModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &m)...); !resp.Diagnostics.HasError() {
		report(&resp.Diagnostics, "delete object", r.write(ctx, http.MethodDelete, m))
	}
}

// write finds the object by its name, since the backend changes one only by its id.
func (r namedResource) write(ctx context.Context, method string, m namedModel) error {
	o, err := r.provider.objectNamed(ctx, m.Name)
	if err != nil {
		return err
	}
	o.Owner = orZero(m.Owner)
	return r.provider.call(ctx, method, objectPath(o.ID), o, nil)
}

func (namedResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughWithIdentity(ctx, path.Root("name"), path.Root("name"), req, resp)
}
