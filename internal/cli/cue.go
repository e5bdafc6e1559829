package cli

import (
	"bytes"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/internal/stackschema"
)

// cueExport is one run of `tofugate cue`.
type cueExport struct {
	configFile, pkg, output string
	globs                   []string
}

func cueCommand(compile Compiler) *cobra.Command {
	var e cueExport
	s := newSession("cue", "Write CUE definitions for the served types and for a stack", func(s *session, ctx context.Context, _ []string) error {
		if s.json {
			return errors.New("this command writes CUE; the gateway's /schemas/stack.json is a JSON Schema of the same types")
		}
		text, err := e.definitions(ctx, s, compile)
		if err != nil {
			return err
		}
		if e.output != "" && e.output != "-" {
			return os.WriteFile(e.output, text, 0o644) //nolint:gosec // source code, with no secret in it
		}
		_, err = s.out.w.Write(text)
		return err
	}).orConfig(&e.configFile)
	s.Long = s.Short + ":\n#Resource.TYPE, #Data.TYPE, #Ephemeral.TYPE, #Group and #Stack. They are closed, so `cue vet` refuses a misspelt\n" +
		"attribute, a wrong type and a missing required attribute. A \"${…}\" template may stand for any value."
	s.Example = "  tofugate cue -o tofugate.cue\n  tofugate cue --config tofugate.yaml --types 'aws_s3_*,aws_iam_role' --package infra"
	flags := s.Flags()
	flags.StringSliceVar(&e.globs, "types", nil, "define only the types that match these `GLOBS`, separated by commas")
	flags.StringVar(&e.pkg, "package", stackschema.DefaultPackage, "the `NAME` of the CUE package")
	flags.StringVarP(&e.output, "output", "o", "", "write to this `FILE`, and not to standard output")
	_ = flags.MarkHidden("json") // every session has the flag
	return s.Command
}

func (e *cueExport) definitions(ctx context.Context, s *session, compile Compiler) ([]byte, error) {
	if len(e.globs) == 0 {
		e.globs = nil // an empty --types narrows nothing, with a config as with a gateway
	}
	if e.configFile == "" {
		return s.client.CUE(ctx, e.pkg, e.globs...)
	}
	_, types, err := compile(ctx, e.configFile)
	if err != nil {
		return nil, err
	}
	text, err := stackschema.New(types).CUE(e.pkg, e.globs, stackschema.Everything)
	if err != nil {
		return nil, asAnswered(err)
	}
	var whole bytes.Buffer
	_, err = text.WriteTo(&whole)
	return whole.Bytes(), err
}
