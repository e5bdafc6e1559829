package cli

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
)

// completionTimeout keeps a gateway that is down from freezing a shell.
const completionTimeout = 5 * time.Second

func (s *session) completeFlag(name string, complete cobra.CompletionFunc) {
	if err := s.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err) // there is no such flag
	}
}

// completeArgument goes by the argument's name in the command's Use.
func (s *session) completeArgument(c *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	name := ""
	if names := s.parameters(); len(args) < len(names) || strings.HasSuffix(s.Use, "...") {
		name = strings.Trim(names[min(len(args), len(names)-1)], "[].")
	}
	if complete := s.completions[name]; complete != nil {
		return complete(c, args, prefix)
	}
	switch name {
	case "TYPE":
		return s.completeType(isResourceType)(c, args, prefix)
	case "STACK":
		return s.offer(prefix, func(ctx context.Context, c *client.Client) []string {
			return namesOf(c.Stacks(ctx, s.namespace), func(stack *client.Stack) string { return stack.Name })
		})
	case "NAMESPACE":
		return s.completeNamespace(c, args, prefix)
	case "TYPE/NAME":
		return s.offer(prefix, func(ctx context.Context, c *client.Client) []string {
			return slices.Concat(
				s.resourceNames(ctx, c, prefix),
				namesOf(c.Stacks(ctx, s.namespace), func(stack *client.Stack) string { return "stack/" + stack.Name }))
		})
	case "OPERATION":
		return s.offer(prefix, func(ctx context.Context, c *client.Client) []string {
			return namesOf(c.Operations(ctx, s.namespace, client.Where("status", "awaiting_approval")), func(op *client.Operation) string { return op.ID })
		})
	case "ADDRESS":
		return s.completeAddress(c, args, prefix)
	case "NAME":
		return s.offer(prefix, func(ctx context.Context, c *client.Client) []string {
			stack, err := c.Stack(ctx, s.namespace, args[0])
			if err != nil {
				return nil
			}
			return slices.Sorted(maps.Keys(outputsOf(stack)))
		})
	case "FILE":
		return nil, cobra.ShellCompDirectiveDefault
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

func (s *session) completeAddress(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return s.offer(prefix, func(ctx context.Context, c *client.Client) []string {
		return namesOf(c.Members(ctx, s.namespace, args[0], largePages), func(m *client.Member) string { return m.Address })
	})
}

func (s *session) completeNamespace(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return s.offer(prefix, func(ctx context.Context, c *client.Client) []string {
		return namesOf(c.Namespaces(ctx), func(n *client.Namespace) string { return n.Name })
	})
}

// offer asks the gateway once for names. It leaves out those that a shell might evaluate: an address
// is a tenant's text, and completion scripts expand what they are given.
func (s *session) offer(prefix string, names func(context.Context, *client.Client) []string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(s.Context(), completionTimeout)
	defer cancel()
	c := s.dial()
	c.Attempts = 1
	return slices.DeleteFunc(names(ctx, c), func(name string) bool {
		return !strings.HasPrefix(name, prefix) || plain(name) != name || strings.ContainsAny(name, "$`()")
	}), cobra.ShellCompDirectiveNoFileComp
}

// namesOf stops at an error, which a completion has nowhere to show.
func namesOf[T any](items iter.Seq2[T, error], name func(T) string) (names []string) {
	for item, err := range items {
		if err != nil {
			break
		}
		names = append(names, name(item))
	}
	return slices.Compact(names)
}
