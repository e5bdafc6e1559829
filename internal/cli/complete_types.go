package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tofugate/tofugate/api/client"
)

func isResourceType(t *client.Type) bool { return t.Kind == resourceKind }

func isBlueprint(t *client.Type) bool { return isResourceType(t) && t.Provider == "" }

func typeNames(ctx context.Context, c *client.Client, wanted func(*client.Type) bool, suffix string) (names []string) {
	types, _ := collect(c.Types(ctx)) // a completion has nowhere to show an error
	for _, t := range types {
		if wanted(t) {
			names = append(names, t.Name+suffix)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *session) completeType(wanted func(*client.Type) bool) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return s.offer(prefix, func(ctx context.Context, c *client.Client) []string { return typeNames(ctx, c, wanted, "") })
	}
}

// resourceNames lists only one type's resources, once the prefix has named it.
func (s *session) resourceNames(ctx context.Context, c *client.Client, prefix string) []string {
	t, _ := parseSubject(prefix) // with no slash yet, it has no type
	return namesOf(c.List(ctx, s.namespace, t.typ, largePages), func(r *client.Resource) string { return r.Type + "/" + r.Name })
}

func (s *session) completeResource(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return s.offer(prefix, func(ctx context.Context, c *client.Client) []string { return s.resourceNames(ctx, c, prefix) })
}

// completeNewResource offers every type, and then the names that are in use.
func (s *session) completeNewResource(c *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if strings.Contains(prefix, "/") {
		return s.completeResource(c, args, prefix)
	}
	names, directive := s.offer(prefix, func(ctx context.Context, c *client.Client) []string { return typeNames(ctx, c, isResourceType, "/") })
	return names, directive | cobra.ShellCompDirectiveNoSpace
}

// offerFromSpec offers what follows from the spec of the type that the first argument names.
func (s *session) offerFromSpec(args []string, kind, prefix string, names func(spec shape) []string) ([]string, cobra.ShellCompDirective) {
	return s.offer(prefix, func(ctx context.Context, c *client.Client) []string {
		if len(args) == 0 {
			return nil
		}
		name, _, _ := strings.Cut(args[0], "/")
		t, err := fetchType(ctx, c, name, kind)
		if err != nil {
			return nil
		}
		return names(t.spec)
	})
}

func (s *session) completePath(args []string, kind, prefix string) ([]string, cobra.ShellCompDirective) {
	return s.offerFromSpec(args, kind, prefix, func(spec shape) []string {
		return attributesBeside(spec, prefix, func(shape) string { return "" })
	})
}

// completeAssignment offers attributes, and after the = an attribute's choices.
func (s *session) completeAssignment(kind string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if path, rest := cutPath(prefix); path != nil && strings.HasPrefix(rest, "=") {
			return s.offerFromSpec(args, kind, prefix, func(spec shape) (names []string) {
				h := shapeAt(spec, path)
				choices := h.choices()
				if h.kind() == "boolean" {
					choices = []string{"true", "false"}
				}
				for _, choice := range choices {
					names = append(names, strings.TrimSuffix(prefix, rest)+"="+choice)
				}
				return names
			})
		}
		names, directive := s.offerFromSpec(args, kind, prefix, func(spec shape) []string {
			return attributesBeside(spec, prefix, func(h shape) string {
				if h.unlisted().attributes() != nil || h.entry().node != nil {
					return "."
				}
				return "="
			})
		})
		return names, directive | cobra.ShellCompDirectiveNoSpace
	}
}

// attributesBeside lists the paths that differ from an unfinished one only after its last dot.
func attributesBeside(spec shape, prefix string, suffix func(shape) string) (names []string) {
	parent := prefix[:strings.LastIndex(prefix, ".")+1]
	path, _ := cutPath(strings.TrimSuffix(parent, "."))
	object := shapeAt(spec, path).unlisted()
	for _, name := range object.attributes() {
		names = append(names, parent+label(name)+suffix(object.at(name)))
	}
	return names
}

func shapeAt(h shape, path attributePath) shape {
	for _, step := range path {
		if step.isIndex {
			h = h.item()
		} else {
			h = h.unlisted().at(step.key)
		}
	}
	return h
}
