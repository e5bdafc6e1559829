package cli

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

const maxName = 63

var notInName = regexp.MustCompile(`[^a-z0-9_-]+`)

// nameFrom makes a valid resource name from any text. One that has nothing to use gives "object".
func nameFrom(text string) string {
	name := strings.TrimLeft(notInName.ReplaceAllString(strings.ToLower(text), "-"), "-_")
	return cmp.Or(shorten(name, maxName), "object")
}

func shorten(name string, length int) string {
	return strings.TrimRight(name[:min(len(name), length)], "-")
}

// takenNames is the set of names that resources of one type have, or are about to have.
type takenNames map[string]bool

// take returns the first free one of NAME, NAME-2, NAME-3 and so on, which is then taken.
func (taken takenNames) take(wanted string) string {
	name := wanted
	for n := 2; taken[name]; n++ {
		suffix := "-" + strconv.Itoa(n)
		name = shorten(wanted, maxName-len(suffix)) + suffix
	}
	taken[name] = true
	return name
}
