package catalog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/config"
)

// nameMarker stands for a resource's name while a rule is searched for it. No real text holds it.
const nameMarker = "q7name0marker7q"

// PinsName reports whether a value rule reads the resource's name. An object can then be imported only
// under a name that fits it.
func (t *Type) PinsName() bool {
	return slices.ContainsFunc(t.pins, func(r route) bool { return reads(r.end().pin.references, "name") })
}

// GuessNames lists the names under which an object may hold the value rules, as "db" is for the object
// "/acme/db" under the rule "/${ns}/${name}". Only Resolve and Broken can tell whether one does. A rule
// that changes more of the name than its case gives no guess.
func (t *Type) GuessNames(object cty.Value, env Env) []string {
	env.Name = nameMarker
	marked, err := t.Resolve(t.Derive(object, nil), t.ImportedDefaults(object), env)
	if err != nil {
		return nil
	}
	var names []string
	for _, r := range t.pins {
		for _, pattern := range texts(marked.pins[r.end()]) {
			for _, text := range texts(cty.TupleVal(r.collect(object))) {
				if name := nameIn(text, pattern); config.ValidName(name) && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	return names
}

// nameIn returns what a text has in the place of a pattern's first marker, or "" if they do not match.
func nameIn(text, pattern string) string {
	pattern = regexp.QuoteMeta(strings.ToLower(pattern))
	if !strings.Contains(pattern, nameMarker) {
		return ""
	}
	matcher, err := regexp.Compile("^" + strings.ReplaceAll(pattern, nameMarker, "(.+)") + "$")
	if err != nil {
		return ""
	}
	if groups := matcher.FindStringSubmatch(strings.ToLower(text)); groups != nil {
		return groups[1]
	}
	return ""
}
