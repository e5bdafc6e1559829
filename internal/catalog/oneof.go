package catalog

import (
	"strings"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/problem"
)

func (c *compiler) oneOf(t *Type, rule *config.OneOf) (routes []route) {
	if rule == nil {
		return nil
	}
	for _, path := range rule.Attributes {
		r, err := t.Root().follow(path)
		if err != nil {
			c.misfit(rule.Pos, "%s: needs_one_of: %v", t.Name, err)
			return nil
		}
		routes = append(routes, r)
	}
	return routes
}

// CheckNeeds refuses a config that sets none of the attributes in the type's needs_one_of rule.
func (r *Resolved) CheckNeeds() error {
	t := r.typ
	if len(t.needsOneOf) == 0 {
		return nil
	}
	var shown []string
	for _, route := range t.needsOneOf {
		for _, v := range route.collect(r.Config) {
			if !route.end().block || !empty(v) {
				return nil
			}
		}
		if place := t.Locate(route.path()); !place.Hidden {
			shown = append(shown, place.Pointer)
		}
	}
	if len(shown) == 0 {
		return problem.New(problem.ProviderError, "the needs_one_of rule of %s names only attributes that are hidden and unset", t.As)
	}
	detail := "is required for this write"
	if len(shown) > 1 {
		detail += ", unless /spec" + strings.Join(shown[1:], " or /spec") + " is set"
	}
	return problem.Of(problem.Invalid, problem.Fault{Pointer: "/spec" + shown[0], Detail: detail})
}
