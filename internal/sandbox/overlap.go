package sandbox

import (
	"path/filepath"
	"strings"
)

// Overlap reports whether one of two absolute paths may be the other, or lie below it, once links are
// followed. In either, a * stands for any part of one name.
func Overlap(a, b string) bool {
	return overlap(a, b) || overlap(Resolve(a), Resolve(b))
}

func overlap(a, b string) bool {
	separator := func(r rune) bool { return r == filepath.Separator }
	x, y := strings.FieldsFunc(a, separator), strings.FieldsFunc(b, separator)
	for i := range min(len(x), len(y)) {
		if !maySpellTheSame(x[i], y[i]) {
			return false
		}
	}
	return true
}

// maySpellTheSame goes by how two names start and end. Between two stars, anything may stand.
func maySpellTheSame(a, b string) bool {
	if !strings.Contains(a, "*") {
		a, b = b, a
	}
	start, end, open := ends(a)
	if !open {
		return a == b
	}
	otherStart, otherEnd, otherOpen := ends(b)
	return (strings.HasPrefix(otherStart, start) || otherOpen && strings.HasPrefix(start, otherStart)) &&
		(strings.HasSuffix(otherEnd, end) || otherOpen && strings.HasSuffix(end, otherEnd))
}

// ends returns what comes before a name's first star, and after its last. With none, both are the name.
func ends(name string) (start, end string, open bool) {
	start, _, open = strings.Cut(name, "*")
	return start, name[strings.LastIndex(name, "*")+1:], open
}

// Resolve follows the links in as much of an absolute path as exists.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(Resolve(parent), filepath.Base(path))
}
