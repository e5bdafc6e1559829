package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// version is "1" or "2", as the linker sets it.
var version = "1"

func main() {
	err := providerserver.Serve(context.Background(), func() provider.Provider { return &testProvider{} },
		providerserver.ServeOpts{Address: "example.com/tofugate/test"})
	if err != nil {
		log.Fatal(err)
	}
}

// testProvider holds the config. Resources point at it, and so see what Configure set.
type testProvider struct {
	URL   types.String `tfsdk:"url"`
	Token types.String `tfsdk:"token"`
	Label types.String `tfsdk:"label"`
}

func (*testProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "test", version+".0.0"
}

func (*testProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"url":   schema.StringAttribute{Optional: true},
		"token": schema.StringAttribute{Optional: true, Sensitive: true},
		"label": schema.StringAttribute{Optional: true},
	}
}

func (p *testProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	resp.Diagnostics.Append(req.Config.Get(ctx, p)...)
}

func (p *testProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		newNested, newDynamic, newWriteOnly, newVersioned, newInconsistent,
		func() resource.Resource { return identityResource{} },
		func() resource.Resource { return objectResource{p} },
		func() resource.Resource { return listedResource{objectResource{p}} },
		func() resource.Resource { return namedResource{p} },
	}
}

func (p *testProvider) ListResources(context.Context) []func() list.ListResource {
	return []func() list.ListResource{
		func() list.ListResource { return lister{p, "test_listed", listedIdentityOf} },
		func() list.ListResource { return lister{p, "test_named", namedIdentityOf} },
	}
}

func (p *testProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return objectData{p} },
		func() datasource.DataSource { return processData{p} },
	}
}

func (p *testProvider) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{func() ephemeral.EphemeralResource { return lease{p} }}
}
