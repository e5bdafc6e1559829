package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/doc"
)

func importStateCommand() *cobra.Command {
	var aliases []string
	var dryRun bool
	var instance takeover
	const short = "Take over a Terraform state, whole or not at all, as a stack or as a module's TYPE/NAME"
	s := newSession("import-tfstate STACK [FILE]", short, func(s *session, ctx context.Context, args []string) error {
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
		if typ, name, ok := strings.Cut(args[0], "/"); ok {
			return s.takeOver(ctx, typ, name, instance, dryRun, options)
		}
		if instance != (takeover{}) {
			return errors.New("--module, --spec and --region are for a module's instance, which is named as TYPE/NAME")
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
	s.Example = "  tofu state pull | tofugate state import-tfstate -n acme web -\n" +
		"  tofugate state import-tfstate -n acme network/main --module module.vpc --spec vpc.yaml"
	s.Flags().StringVar(&instance.module, "module", "", "the `ADDRESS` of the instance in the state, if it is not the root")
	s.Flags().StringVar(&instance.spec, "spec", "", "a JSON or YAML `FILE` with the instance's variables")
	s.Flags().StringVar(&instance.region, "region", "", "the instance's region, if not the default")
	s.Flags().StringVarP(&s.source.file, "file", "f", "terraform.tfstate", "the state; - reads standard input")
	s.Flags().StringArrayVar(&aliases, "alias", nil, "map a provider alias to a region, as `ALIAS=REGION`; may be repeated")
	s.Flags().BoolVar(&dryRun, "dry-run", false, "only say whether it can be taken over")
	return s.Command
}

// takeover holds the flags that describe a module's instance.
type takeover struct{ module, spec, region string }

func (s *session) takeOver(ctx context.Context, typ, name string, t takeover, dryRun bool, options []client.Option) error {
	state, err := doc.Parse(s.source.text, doc.Detect)
	if err != nil {
		return fmt.Errorf("%s: %w", s.source.name(), err)
	}
	spec := doc.NewMap()
	if t.spec != "" {
		text, err := os.ReadFile(t.spec)
		if err != nil {
			return err
		}
		if spec, err = doc.Parse(text, doc.Detect); err != nil {
			return fmt.Errorf("%s: %w", t.spec, err)
		}
	}
	desired := client.Desired{Region: t.region, Spec: json.RawMessage(spec.AppendJSON(nil))}
	r, err := s.client.TakeOver(ctx, s.namespace, typ, name, t.module, desired, state.AppendJSON(nil), options...)
	if err != nil {
		return err
	}
	return s.show(r, func() {
		s.out.warnings(r.Warnings)
		if dryRun {
			s.out.line("%s can be taken over. Nothing was changed.", plain(typ+"/"+name))
		} else {
			s.out.line("Took over %s. Drop it from Terraform's state and configuration.", plain(typ+"/"+name))
		}
	})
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
	s := newSession("export [STACK]", "Write main.tf and terraform.tfstate for a stack, for a TYPE/NAME, or for all but the stacks",
		func(s *session, ctx context.Context, args []string) error {
			files := []string{filepath.Join(dir, "main.tf"), filepath.Join(dir, "terraform.tfstate")}
			for _, file := range files {
				if _, err := os.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
					return fmt.Errorf("%s is in the way; name another directory with --dir", file)
				}
			}
			config, state, err := s.export(ctx, append(args, "")[0])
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

func (s *session) export(ctx context.Context, what string) (config, state []byte, err error) {
	if typ, name, ok := strings.Cut(what, "/"); ok {
		return s.client.ExportResource(ctx, s.namespace, typ, name)
	}
	return s.client.Export(ctx, s.namespace, what)
}
