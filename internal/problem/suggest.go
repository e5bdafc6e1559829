package problem

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"
)

// Suggest returns `; did you mean "x"?` for the candidate nearest to a misspelt name, or "" when
// none is near. Case, dashes and underscores do not count as differences.
func Suggest(name string, candidates []string) string {
	const longestName = 128 // the distance is quadratic, and the name is input
	if len(name) > longestName {
		return ""
	}
	name = fold(name)
	best, bestDistance := "", max(2, len(name)/4)+1
	for _, candidate := range candidates {
		d := distance(name, fold(candidate))
		if d < bestDistance && d < max(len(name), len(candidate)) {
			best, bestDistance = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// distance counts two neighbours that were typed in the wrong order as one slip, if it is the only one.
func distance(a, b string) int {
	d := levenshtein.Distance(a, b, nil)
	for i := 0; d == 2 && i+1 < len(a); i++ {
		if a[:i]+a[i+1:i+2]+a[i:i+1]+a[i+2:] == b {
			return 1
		}
	}
	return d
}

var separators = strings.NewReplacer("-", "", "_", "")

func fold(name string) string { return separators.Replace(strings.ToLower(name)) }

// Some names the first few of a list.
func Some(names []string) string {
	const few = 5
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
