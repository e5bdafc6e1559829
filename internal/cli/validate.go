package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/catalog"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/internal/stack"
	"github.com/tofugate/tofugate/internal/view"
)

// validation is one run of `tofugate validate`.
type validation struct {
	configFile string
	inputs     []string
	types      *catalog.Catalog // the config's; nil where a gateway checks
}

// fileVerdict is what was found in one file.
type fileVerdict struct {
	File        string         `json:"file"`
	Valid       bool           `json:"valid"`
	Errors      []client.Fault `json:"errors"`
	UnsetInputs []string       `json:"unset_inputs"`
}

func validateStackCommand(compile Compiler) *cobra.Command {
	var v validation
	s := newSession("validate FILE...", "Check stack documents against the served types", func(s *session, ctx context.Context, files []string) (err error) {
		if v.configFile != "" {
			if _, v.types, err = compile(ctx, v.configFile); err != nil {
				return err
			}
		}
		return v.run(ctx, s, files)
	}).orConfig(&v.configFile)
	s.Long = s.Short + ": their structure, references, types and attributes.\n" +
		"It reads no record and calls no provider. A FILE is YAML or JSON, and - is standard input.\n" +
		"Each fault is printed as FILE:LINE:COLUMN: TEXT, and the exit code is then 1."
	s.Example = "  tofugate validate stacks/*.yaml\n  tofugate validate --config tofugate.yaml web.yaml --input env=prod"
	s.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)
	s.Flags().StringArrayVar(&v.inputs, "input", nil, "set an input, as `NAME=VALUE`; may be repeated. One with no value is no fault")
	return s.Command
}

// orConfig lets a command take the types from a gateway's config, in place of the gateway.
func (s *session) orConfig(file *string) *session {
	s.Flags().StringVarP(file, "config", "c", "", "take the types from this config `FILE`, and call no gateway")
	_ = s.MarkFlagFilename("config", "yaml", "yml", "json") // the flag was just made
	s.MarkFlagsMutuallyExclusive("config", "url")
	return s
}

func (v *validation) run(ctx context.Context, s *session, files []string) error {
	texts := map[string]string{}
	for _, input := range v.inputs {
		name, value, ok := strings.Cut(input, "=")
		if !ok || name == "" {
			return errors.New("--input must have the form NAME=VALUE") // what was given may be a secret
		}
		if _, twice := texts[name]; twice {
			return fmt.Errorf("--input sets %s twice", name)
		}
		texts[name] = value
	}
	var verdicts []fileVerdict
	for _, file := range files {
		verdict, err := v.check(ctx, s, file, texts)
		if err != nil {
			return err
		}
		verdicts = append(verdicts, verdict)
		verdict.print(s)
	}
	valid := !slices.ContainsFunc(verdicts, func(verdict fileVerdict) bool { return !verdict.Valid })
	if err := s.show(map[string]any{"valid": valid, "files": verdicts}, func() {}); err != nil || valid {
		return err
	}
	return exitCode(1)
}

// check fails only for what is not the file's fault, and so would befall the next file too.
func (v *validation) check(ctx context.Context, s *session, file string, texts map[string]string) (fileVerdict, error) {
	s.source = source{file: file, inputs: v.inputs}
	verdict := fileVerdict{File: s.source.name(), Errors: []client.Fault{}, UnsetInputs: []string{}}
	if err := s.readSource(ctx); errors.Is(err, errInterrupted) {
		return verdict, err
	} else if err != nil {
		verdict.Errors = []client.Fault{{Detail: err.Error()}}
		return verdict, nil
	}
	var result *client.Validation
	var err error
	if v.types == nil {
		result, err = s.client.Validate(ctx, s.source.text, s.source.options...)
	} else {
		result, err = validateLocally(v.types, s.source.text, texts)
	}
	p, refused := errors.AsType[*client.Problem](err)
	switch {
	case err == nil && result == nil:
		return verdict, errors.New("the gateway gave no verdict")
	case err == nil:
		verdict.Valid, verdict.UnsetInputs = true, result.UnsetInputs
	case refused && len(p.Errors) > 0:
		verdict.Errors = p.Errors
	case hasCode(err, string(problem.TooLarge)):
		verdict.Errors = []client.Fault{{Detail: p.Detail}}
	default:
		return verdict, err
	}
	return verdict, nil
}

// validateLocally answers as a gateway with these types would answer a caller who may use them all.
func validateLocally(types *catalog.Catalog, text []byte, texts map[string]string) (*client.Validation, error) {
	tree, err := doc.Parse(text, doc.Detect)
	if unread, ok := errors.AsType[*doc.Error](err); ok {
		fault := client.Fault{Pointer: unread.Pointer, Detail: unread.Detail, Line: unread.Pos.Line, Column: unread.Pos.Column}
		return nil, &client.Problem{Errors: []client.Fault{fault}}
	} else if err != nil {
		return nil, err
	}
	result, err := gateway.Validate(types, tree, texts, stack.AllowAll)
	return result, asAnswered(err)
}

// asAnswered gives a problem that was found on this machine the form of a gateway's.
func asAnswered(err error) error {
	if p, ok := errors.AsType[*problem.Problem](err); ok {
		return view.Problem(p, "", "")
	}
	return err
}

func (v fileVerdict) print(s *session) {
	for _, f := range v.Errors {
		place := plain(v.File) + ":"
		if f.Line > 0 {
			place += fmt.Sprintf("%d:%d:", f.Line, cmp.Or(f.Column, 1))
		}
		s.err.notice(bold, place, faultText(f))
	}
	switch {
	case !v.Valid || s.json:
	case len(v.UnsetInputs) > 0:
		s.out.line("%s is valid; not set, so not checked: %s", plain(v.File), plain("input."+strings.Join(v.UnsetInputs, ", input.")))
	default:
		s.out.line("%s is valid", plain(v.File))
	}
}

// faultText names a top-level setting, which a fault's detail does not as it does a member.
func faultText(f client.Fault) string {
	if steps := doc.Steps(f.Pointer); len(steps) == 1 && strings.HasPrefix(f.Detail, "must ") {
		return steps[0] + ": " + f.Detail
	}
	return f.Detail
}
