package main

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/tofugate/tofugate/internal/testprovider/backend"
)

// lister lists the backend's objects as one resource type.
type lister struct {
	provider   *testProvider
	typeName   string
	identityOf func(backend.Object) any
}

type filterModel struct {
	Name    *string `tfsdk:"name"`
	Endless *bool   `tfsdk:"endless"`
}

func (l lister) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = l.typeName
}

func (lister) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"name":    schema.StringAttribute{Optional: true},
		"endless": schema.BoolAttribute{Optional: true},
	}
}

func (lister) ValidateListResourceConfig(ctx context.Context, req list.ValidateConfigRequest, resp *list.ValidateConfigResponse) {
	var filter filterModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &filter)...)
	if filter.Name != nil && *filter.Name == "" {
		resp.Diagnostics.AddAttributeError(path.Root("name"), "the prefix is empty", "")
	}
}

func (l lister) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var filter filterModel
	var objects []backend.Object
	diags := req.Config.Get(ctx, &filter)
	if diags.HasError() || report(&diags, "list objects", l.provider.call(ctx, http.MethodGet, "/search", nil, &objects)) {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	stream.Results = func(push func(list.ListResult) bool) {
		for _, o := range objects {
			if strings.HasPrefix(o.Name, orZero(filter.Name)) && !push(l.result(ctx, req, o)) {
				return
			}
		}
		for i := 0; orZero(filter.Endless); i++ {
			name := "phantom-" + strconv.Itoa(i)
			if !push(l.result(ctx, req, backend.Object{ID: name, Name: name})) {
				return
			}
		}
	}
}

func (l lister) result(ctx context.Context, req list.ListRequest, o backend.Object) list.ListResult {
	if o.Value == "unlistable" {
		return list.ListResult{Diagnostics: diag.Diagnostics{diag.NewErrorDiagnostic("list objects: cannot describe "+o.Name, "")}}
	}
	result := req.NewListResult(ctx)
	result.DisplayName = o.Name
	result.Diagnostics.Append(result.Identity.Set(ctx, l.identityOf(o))...)
	return result
}
