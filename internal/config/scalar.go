package config

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"net"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/expr"
)

// Every scalar is read from its text, so that any of them can come from the environment. A fault
// quotes at most what the file says, never what was substituted.

func (v value) isScalar() bool {
	return v.must(v.node.Kind == doc.String || v.node.Kind == doc.Number || v.node.Kind == doc.Bool, "be a single value")
}

func anyText(v value) (string, bool) {
	if !v.isScalar() {
		return "", false
	}
	return v.expand()
}

func text(v value) (string, bool) {
	s, ok := anyText(v)
	return s, ok && v.must(s != "", "not be empty")
}

// parsed reads text with parse, which reports whether it obeys the rule.
func parsed[T any](rule string, parse func(string) (T, bool)) reader[T] {
	return func(v value) (result T, ok bool) {
		s, ok := text(v)
		if !ok {
			return result, false
		}
		result, ok = parse(s)
		return result, v.must(ok, rule)
	}
}

func checked(rule string, valid func(string) bool) reader[string] {
	return parsed(rule, func(s string) (string, bool) { return s, valid(s) })
}

func matching(rule, pattern string) reader[string] {
	return checked(rule, regexp.MustCompile(pattern).MatchString)
}

func oneOf[T ~string](choices ...T) reader[T] {
	return func(v value) (T, bool) {
		s, ok := text(v)
		if ok && !slices.Contains(choices, T(s)) {
			v.failf("cannot be %q%s", v.node.Text, hint(v.node.Text, asStrings(choices)))
			ok = false
		}
		return T(s), ok
	}
}

func asStrings[T ~string](items []T) []string {
	all := make([]string, len(items))
	for i, item := range items {
		all[i] = string(item)
	}
	return all
}

const nameRule = "be 1 to 63 lower-case letters, digits, _ and -, starting with a letter or a digit"

var namePattern = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`)

// ValidName reports whether s can name a namespace, a resource, a region, a provider or a type.
func ValidName(s string) bool { return namePattern.MatchString(s) }

var (
	name = checked(nameRule, ValidName)
	glob = checked("be a name, or a glob such as acme-*", validGlob)

	boolean = parsed("be true or false", func(s string) (bool, bool) {
		b, err := strconv.ParseBool(s)
		return b, err == nil
	})
	size = parsed("be a size above zero, such as 8MiB", func(s string) (int64, bool) {
		n, err := humanize.ParseBytes(s)
		return int64(min(n, math.MaxInt64)), err == nil && n > 0 && n <= math.MaxInt64
	})
	hostPort = checked("be host:port, such as 127.0.0.1:8080", validHostPort)
	httpURL  = checked("be an http:// or https:// URL", func(s string) bool {
		u, err := url.Parse(s)
		return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
	})
)

func validGlob(s string) bool {
	_, err := path.Match(s, "")
	return err == nil
}

func isGlob(s string) bool { return strings.ContainsAny(s, `*?[\`) }

func validHostPort(s string) bool {
	_, port, _ := net.SplitHostPort(s)
	_, err := strconv.ParseUint(port, 10, 16)
	return err == nil
}

func integer(least, most int) reader[int] {
	rule := fmt.Sprintf("be a whole number from %d to %d", least, most)
	if most == math.MaxInt {
		rule = fmt.Sprintf("be a whole number, %d or more", least)
	}
	return parsed(rule, func(s string) (int, bool) {
		n, err := strconv.Atoi(s)
		return n, err == nil && least <= n && n <= most
	})
}

var positive = integer(1, math.MaxInt)

func length(v value) (*int, bool) {
	n, ok := integer(0, math.MaxInt)(v)
	return &n, ok
}

func number(v value) (*big.Float, bool) {
	s, ok := text(v)
	if !ok {
		return nil, false
	}
	n, err := expr.Number(doc.Text(s))
	if err != nil {
		v.failf("%v", err)
		return nil, false
	}
	return n.AsBigFloat(), true
}

func duration(least string) reader[time.Duration] {
	minimum, _ := ParseDuration(least)
	return parsed("be a duration such as 90s, 10m or 30d, and at least "+least, func(s string) (time.Duration, bool) {
		d, ok := ParseDuration(s)
		return d, ok && d >= minimum
	})
}

// ParseDuration reads what time.ParseDuration does, after an optional number of days: 30d, 1d12h.
func ParseDuration(s string) (time.Duration, bool) {
	const century = 100 * 365 * 24 * time.Hour // so that twice a duration does not overflow
	days, rest, found := strings.Cut(s, "d")
	if !found {
		days, rest = "0", s
	} else if rest == "" {
		rest = "0s"
	}
	perHour, daysErr := time.ParseDuration(days + "h")
	d, err := time.ParseDuration(rest)
	if daysErr != nil || err != nil || strings.Trim(days, "0123456789.") != "" || d < 0 || d > century || perHour > century/24 {
		return 0, false
	}
	return 24*perHour + d, true
}

func filePath(v value) (string, bool) {
	s, ok := text(v)
	return absolute(v.dir, s), ok
}

func absolute(dir, file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(dir, file)
}

func pattern(v value) (*regexp.Regexp, bool) {
	s, ok := text(v)
	if !ok {
		return nil, false
	}
	re, err := regexp.Compile(s)
	if cause, ok := errors.AsType[*syntax.Error](err); ok {
		v.failf("is not a regular expression: %s", cause.Code) // the whole error quotes the text
	}
	return re, err == nil
}
