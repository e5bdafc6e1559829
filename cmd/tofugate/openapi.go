package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/internal/openapi"
	"github.com/tofugate/tofugate/internal/server"
)

func openapiCommand() *cobra.Command {
	var flags configFlags
	var formatName string
	var only []string
	cmd := &cobra.Command{
		Use:   "openapi --config FILE",
		Short: "Print the OpenAPI document that a config would serve",
		Long:  "Print the OpenAPI document that a config would serve, with typed paths.\nIt needs no credentials and no store.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			format, ok := map[string]openapi.Format{"json": openapi.JSON, "yaml": openapi.YAML}[formatName]
			if !ok {
				return fmt.Errorf("--format must be json or yaml, not %q", formatName)
			}
			cfg, err := flags.load(true)
			if cfg == nil {
				return err
			}
			types, compileErr := server.Compile(cmd.Context(), cfg, server.NoSchemaCache)
			if err := server.JoinFaults(err, compileErr); err != nil {
				return err
			}
			text, err := openapi.New(types, cfg.BasePath).Text(format, only)
			if err == nil {
				_, err = text.WriteTo(cmd.OutOrStdout())
			}
			return err
		},
	}
	flags.addFile(cmd)
	flags.addDataDir(cmd)
	cmd.Flags().StringVar(&formatName, "format", "json", "json or yaml")
	cmd.Flags().StringSliceVar(&only, "types", nil, "give typed paths only to these `TYPES`, separated by commas")
	return cmd
}
