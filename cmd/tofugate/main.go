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

const introduction = `tofugate serves Terraform and OpenTofu modules and providers as a multi-tenant REST API, and is its client.

Point it at a gateway, or start one on this machine with "tofugate dev hashicorp/random":

  export TOFUGATE_URL=https://tofugate.example.com  # the default is http://127.0.0.1:8080
  export TOFUGATE_TOKEN=...                         # if the gateway asks for one
  export TOFUGATE_NAMESPACE=acme                    # or -n; a namespace needs no creating

Then find a type, make a resource, change it, and undo the change:

  tofugate types
  tofugate describe random_integer
  tofugate put random_integer/port min=1024 max=65535
  tofugate patch random_integer/port max=2048
  tofugate history random_integer/port
  tofugate restore random_integer/port 1`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	root := &cobra.Command{
		Use:           "tofugate",
		Short:         "Serve Terraform and OpenTofu providers as a multi-tenant REST API",
		Long:          introduction,
		Version:       versionLine(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	cobra.EnableCommandSorting = false // each section is in the order of use
	cli.AddBySection(root, cli.Commands(compileFile))
	cli.AddBySection(root, cli.Section("Running a gateway",
		devCommand(), serveCommand(), checkCommand(), installCommand(), openapiCommand(), tokenCommand(), healthCommand(), storeCommand()))
	root.AddCommand(versionCommand())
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
