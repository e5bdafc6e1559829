package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
)

func importStateCommand() *cobra.Command {
	var aliases []string
	var dryRun bool
	s := newSession("import-tfstate STACK [FILE]", "Take over a Terraform state, whole or not at all", func(s *session, ctx context.Context, args []string) error {
		options := []client.Option{when(dryRun, client.DryRun())}
		for _, pair := range aliases {
			alias, region, ok := strings.Cut(pair, "=")
			if !ok {
				return fmt.Errorf("--alias must have the form ALIAS=REGION, not %q", pair)
			}
			options = append(options, client.Alias(alias, region))
		}
		if len(args) > 1 {
			s.source.file = args[1]
		}
		if err := s.readSource(ctx); err != nil {
			return err
		}
		stack, err := s.client.ImportState(ctx, s.namespace, args[0], s.source.text, options...)
		if err != nil {
			return err
		}
		return s.show(stack, func() {
			if dryRun {
				s.out.warnings(stack.Plan.Warnings)
				s.out.line("%s can be taken over. Nothing was changed.", plain(s.source.name()))
				return
			}
			s.out.warnings(stack.Warnings)
			s.out.line("Took over %s. Stop applying it with Terraform; `tofugate state document` prints a document for it.", plain(s.source.name()))
		})
	}).inNamespace()
	s.Example = "  tofu state pull | tofugate state import-tfstate -n acme web -"
	s.Flags().StringVarP(&s.source.file, "file", "f", "terraform.tfstate", "the state; - reads standard input")
	s.Flags().StringArrayVar(&aliases, "alias", nil, "map a provider alias to a region, as `ALIAS=REGION`; may be repeated")
	s.Flags().BoolVar(&dryRun, "dry-run", false, "only say whether it can be taken over")
	return s.Command
}

func (s *session) printDocument(ctx context.Context, args []string) error {
	document, err := s.client.Document(ctx, s.namespace, args[0], s.revealed())
	if err != nil {
		return err
	}
	return printJSON(s.out.w, document) // which is YAML too
}

func exportCommand() *cobra.Command {
	var dir string
	s := newSession("export [STACK]", "Write main.tf and terraform.tfstate for a stack, or for the namespace's other resources",
		func(s *session, ctx context.Context, args []string) error {
			files := []string{filepath.Join(dir, "main.tf"), filepath.Join(dir, "terraform.tfstate")}
			for _, file := range files {
				if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
					return fmt.Errorf("%s is in the way; name another directory with --dir", file)
				}
			}
			config, state, err := s.client.Export(ctx, s.namespace, append(args, "")[0])
			if err == nil {
				err = os.MkdirAll(dir, 0o700)
			}
			if err == nil { // both hold secrets
				err = errors.Join(os.WriteFile(files[0], config, 0o600), os.WriteFile(files[1], state, 0o600))
			}
			if err != nil {
				return err
			}
			return s.show(files, func() { s.out.line("Wrote %s and %s, which hold sensitive values.", plain(files[0]), plain(files[1])) })
		}).inNamespace()
	s.Flags().StringVarP(&dir, "dir", "d", ".", "the `DIR` to write to")
	_ = s.MarkFlagDirname("dir") // the flag was just made
	return s.Command
}
