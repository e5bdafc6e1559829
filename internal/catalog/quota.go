package catalog

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/tofugate/tofugate/internal/config"
	"github.com/tofugate/tofugate/internal/problem"
)

// CheckQuotas finds the types of quotas that match none, and so would bound nothing.
func (c *Catalog) CheckQuotas(cfg *config.Config) (faults config.Faults) {
	names := slices.Sorted(maps.Keys(c.resources.byAs))
	for _, q := range cfg.Quotas {
		for _, glob := range q.Types {
			if !slices.ContainsFunc(names, func(name string) bool { ok, _ := path.Match(glob, name); return ok }) {
				detail := fmt.Sprintf("a quota names the type %q, which is not served%s", glob, problem.Suggest(glob, names))
				faults = append(faults, config.Fault{File: cfg.File, Pos: q.Pos, Detail: detail})
			}
		}
	}
	return faults
}
