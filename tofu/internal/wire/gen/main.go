// Command gen writes wire.pb.go into the current directory, from the protocol
// definition in the pinned terraform-plugin-go module. It needs no protoc.
package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	_ "github.com/hashicorp/terraform-plugin-go/tftypes" // Keeps the module that holds the definition in go.mod.
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/pluginpb"
)

const (
	module = "github.com/hashicorp/terraform-plugin-go"
	header = "// SPDX-License-Identifier: MPL-2.0\n// See NOTICE in this directory.\n\n"

	// The protobuf runtime panics when two files in one binary share a name or
	// a message, as they would in a program that links terraform-plugin-go too.
	protoFile    = "tofugate/wire.proto"
	protoPackage = "tofugate.wire"
	goPackage    = "github.com/tofugate/tofugate/tofu/internal/wire"
)

// calls are the messages that the client uses. Only they and what they refer
// to are generated.
var calls = []string{
	"GetProviderSchema", "GetResourceIdentitySchemas", "StopProvider",
	"ValidateProviderConfig", "ConfigureProvider",
	"UpgradeResourceState", "UpgradeResourceIdentity",
	"ValidateResourceConfig", "PlanResourceChange", "ApplyResourceChange",
	"ReadResource", "ImportResourceState",
	"ValidateDataResourceConfig", "ReadDataSource",
	"ValidateEphemeralResourceConfig", "OpenEphemeralResource", "RenewEphemeralResource", "CloseEphemeralResource",
	"CallFunction",
	"ValidateListResourceConfig", "ListResource",
}

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "gen:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	definition, err := compile(ctx)
	if err != nil {
		return fmt.Errorf("compile the protocol definition: %w", err)
	}
	source, err := generate(ctx, extract(definition))
	if err != nil {
		return fmt.Errorf("run protoc-gen-go: %w", err)
	}
	return os.WriteFile("wire.pb.go", []byte(header+source), 0o644)
}

// compile reads the definition without source info, so no comment survives.
func compile(ctx context.Context) (*descriptorpb.FileDescriptorProto, error) {
	dir, err := goCommand(ctx, nil, "list", "-m", "-f", "{{.Dir}}", module)
	if err != nil {
		return nil, err
	}
	compiler := protocompile.Compiler{
		Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{
			ImportPaths: []string{filepath.Join(strings.TrimSpace(string(dir)), "tfprotov6", "internal", "tfplugin6")},
		}),
	}
	files, err := compiler.Compile(ctx, "tfplugin6.proto")
	if err != nil {
		return nil, err
	}
	return protodesc.ToFileDescriptorProto(files[0]), nil
}

// extract moves the messages that calls need into a file of our own name.
func extract(from *descriptorpb.FileDescriptorProto) *descriptorpb.FileDescriptorProto {
	needed := slices.Clone(calls)
	var visit func(*descriptorpb.DescriptorProto)
	visit = func(message *descriptorpb.DescriptorProto) {
		for _, field := range message.GetField() {
			name, ok := strings.CutPrefix(field.GetTypeName(), "."+from.GetPackage()+".")
			if !ok {
				continue
			}
			field.TypeName = new("." + protoPackage + "." + name)
			if outer, _, _ := strings.Cut(name, "."); !slices.Contains(needed, outer) {
				needed = append(needed, outer)
			}
		}
		for _, nested := range message.GetNestedType() {
			visit(nested)
		}
	}

	file := &descriptorpb.FileDescriptorProto{
		Name:       new(protoFile),
		Dependency: from.GetDependency(),
		Package:    new(protoPackage),
		Syntax:     from.Syntax,
		Options:    &descriptorpb.FileOptions{GoPackage: new(goPackage)},
		EnumType:   from.GetEnumType(),
	}
	for i := 0; i < len(needed); i++ { //nolint:intrange // visit appends to needed.
		for _, message := range from.GetMessageType() {
			if message.GetName() == needed[i] {
				file.MessageType = append(file.MessageType, message)
				visit(message)
			}
		}
	}
	return file
}

func generate(ctx context.Context, file *descriptorpb.FileDescriptorProto) (string, error) {
	request, err := proto.Marshal(&pluginpb.CodeGeneratorRequest{
		FileToGenerate: []string{file.GetName()},
		ProtoFile:      []*descriptorpb.FileDescriptorProto{protodesc.ToFileDescriptorProto(timestamppb.File_google_protobuf_timestamp_proto), file},
	})
	if err != nil {
		return "", err
	}
	output, err := goCommand(ctx, request, "run", "google.golang.org/protobuf/cmd/protoc-gen-go")
	if err != nil {
		return "", err
	}
	var response pluginpb.CodeGeneratorResponse
	if err := proto.Unmarshal(output, &response); err != nil {
		return "", err
	}
	if len(response.GetFile()) != 1 {
		return "", fmt.Errorf("got %d files: %s", len(response.GetFile()), response.GetError())
	}
	return response.GetFile()[0].GetContent(), nil
}

func goCommand(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	return cmd.Output()
}
