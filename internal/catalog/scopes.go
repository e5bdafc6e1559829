package catalog

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
)

// CheckScopes finds the types in quotas and in rules for drift, expiry and approvals that match none,
// and so would bind nothing.
func (c *Catalog) CheckScopes(cfg *config.Config) (faults config.Faults) {
	check := func(what string, pos doc.Pos, globs, names []string) {
		for _, glob := range globs {
			if !slices.ContainsFunc(names, func(name string) bool { ok, _ := path.Match(glob, name); return ok }) {
				detail := fmt.Sprintf("%s names the type %q, which is not served%s", what, glob, problem.Suggest(glob, names))
				faults = append(faults, config.Fault{File: cfg.File, Pos: pos, Detail: detail})
			}
		}
	}
	names := slices.Sorted(maps.Keys(c.resources.byAs))
	for _, q := range cfg.Quotas {
		check("a quota", q.Pos, q.Types, names)
	}
	withStacks := append(slices.Clone(names), config.StackName)
	for _, d := range cfg.Drift {
		check("a drift rule", d.Pos, d.Types, withStacks)
	}
	for _, e := range cfg.Expiry {
		check("an expiry rule", e.Pos, e.Types, withStacks)
	}
	names = withStacks
	for _, p := range c.providers { // a module may use any type of a provider, served or not
		names = slices.AppendSeq(names, maps.Keys(p.Schema.Resources))
	}
	slices.Sort(names)
	for _, a := range cfg.Approvals {
		check("an approval rule", a.Pos, a.Types, names)
	}
	return faults
}
