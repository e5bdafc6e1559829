package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
)

func outputCommand() *cobra.Command {
	var raw bool
	s := newSession("output STACK [NAME]", "Show a stack's outputs, or one of them", func(s *session, ctx context.Context, args []string) error {
		if raw && len(args) == 1 {
			return errors.New("--raw needs the name of an output")
		}
		stack, err := s.client.Stack(ctx, s.namespace, args[0], s.revealed())
		if err != nil {
			return err
		}
		if len(args) > 1 {
			return s.showOutput(stack, args[1], raw)
		}
		if s.json && len(stack.Redacted) > 0 {
			s.err.notice(yellow, "Warning:", "left out as sensitive: "+problem.Some(stack.Redacted)+"; --reveal shows them")
		}
		return s.show(stack.Outputs, func() { s.out.outputs(outputsOf(stack)) })
	}).inNamespace().revealing()
	s.Flags().BoolVar(&raw, "raw", false, "print a string, a number or a bool as it is, with no line end")
	s.MarkFlagsMutuallyExclusive("raw", "json")
	return s.Command
}

func outputsOf(stack *client.Stack) map[string]any {
	return redacted(stack.Outputs, "/outputs", stack.Redacted)
}

func (p *printer) outputs(outputs map[string]any) {
	diff{printer: p, whole: true, nulls: true}.fields(0, "", nil, outputs)
}

func (s *session) showOutput(stack *client.Stack, name string, raw bool) error {
	outputs := outputsOf(stack)
	value, ok := outputs[name]
	if !ok {
		return fmt.Errorf("the stack %s has no output %q%s", stack.Name, name, problem.Suggest(name, slices.Sorted(maps.Keys(outputs))))
	}
	// A program must not take a placeholder, or a part of a value, for the value.
	if (raw || s.json) && slices.ContainsFunc(stack.Redacted, func(pointer string) bool { return within(pointer, doc.Child("/outputs", name)) }) {
		return fmt.Errorf("the output %s is sensitive; to print it, add --reveal", name)
	}
	if !raw {
		return s.show(value, func() { diff{printer: s.out, whole: true, nulls: true}.entry(0, "", "", "", nil, value) })
	}
	switch value.(type) {
	case string, json.Number, bool:
		_, err := io.WriteString(s.out.w, fmt.Sprint(value))
		return err
	}
	return fmt.Errorf("the output %s is not a string, a number or a bool; use --json", name)
}
