// Tofugate serves Terraform and OpenTofu providers as a multi-tenant REST API.
package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/cli"
)

// release is set by the linker in a release build.
var release string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	root := &cobra.Command{
		Use:           "tofugate",
		Short:         "Serve Terraform and OpenTofu providers as a multi-tenant REST API",
		Version:       versionLine(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.AddCommand(serveCommand(), devCommand(), checkCommand(), installCommand(), openapiCommand())
	root.AddCommand(healthCommand(), storeCommand(), tokenCommand(), versionCommand())
	root.AddCommand(cli.Commands(compileFile)...)
	os.Exit(cli.Exit(root.ExecuteContext(ctx), os.Stderr))
}

func tokenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "token",
		Short: "Make a bearer token, and the hash that goes in the config",
		Long:  "Make a bearer token. Give the token to the caller, and put the hash under auth.tokens in the config.",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			token, hash := auth.NewToken()
			fmt.Fprintf(cmd.OutOrStdout(), "token: %s\nsha256: %s\n", token, hash)
		},
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version of this build",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintln(cmd.OutOrStdout(), versionLine())
		},
	}
}

func versionLine() string {
	return fmt.Sprintf("tofugate %s %s %s/%s", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// version is the release, or else the module's version, which Go derives from the commit.
func version() string {
	module := ""
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		module = info.Main.Version
	}
	return cmp.Or(release, module, "devel")
}
