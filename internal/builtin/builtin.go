// Package builtin is the provider that Terraform has built in: terraform_data, and the functions of
// provider::terraform. A process of the gateway's own binary serves it, so that its objects take the
// way that all others do.
package builtin

import (
	"context"
	"fmt"
	"os"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
)

const (
	// Source is the provider's address.
	Source = "terraform.io/builtin/terraform"
	// Data is its one resource type.
	Data = "terraform_data"
	// Switch is the environment variable that makes a provider of any binary that links this package.
	Switch = "TOFUGATE_BUILTIN_PROVIDER"
)

// It is served from here, and not from main, so that a test's binary can be the provider too.
func init() {
	if os.Getenv(Switch) == "" {
		return
	}
	if err := tf6server.Serve(Source, func() tfprotov6.ProviderServer { return server{} }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// server has the calls that its schema gives a client reason to make. The interface stands for the rest.
type server struct{ tfprotov6.ProviderServer }

func (server) GetProviderSchema(context.Context, *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	return &tfprotov6.GetProviderSchemaResponse{
		ServerCapabilities: &tfprotov6.ServerCapabilities{GetProviderSchemaOptional: true},
		Provider:           &tfprotov6.Schema{Block: &tfprotov6.SchemaBlock{}},
		ResourceSchemas:    map[string]*tfprotov6.Schema{Data: dataSchema},
		Functions:          signatures(),
	}, nil
}

func (server) GetResourceIdentitySchemas(context.Context, *tfprotov6.GetResourceIdentitySchemasRequest) (*tfprotov6.GetResourceIdentitySchemasResponse, error) {
	return &tfprotov6.GetResourceIdentitySchemasResponse{}, nil
}

func (server) ValidateProviderConfig(context.Context, *tfprotov6.ValidateProviderConfigRequest) (*tfprotov6.ValidateProviderConfigResponse, error) {
	return &tfprotov6.ValidateProviderConfigResponse{}, nil
}

func (server) ConfigureProvider(context.Context, *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	return &tfprotov6.ConfigureProviderResponse{}, nil
}

func (server) StopProvider(context.Context, *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	return &tfprotov6.StopProviderResponse{}, nil
}

func pack(v cty.Value, ty cty.Type) (*tfprotov6.DynamicValue, error) {
	packed, err := msgpack.Marshal(v, ty)
	return &tfprotov6.DynamicValue{MsgPack: packed}, err
}
