package api

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/tofugate/tofugate/internal/gateway"
	"github.com/tofugate/tofugate/internal/problem"
)

const defaultLimit, maxLimit = 100, 1000

// query reads a request's parameters, and gathers what is wrong with them. One that no handler asked
// for is wrong too: ?dry-run=true must not delete.
type query struct {
	values url.Values
	known  []string
	faults []problem.Fault
}

func newQuery(raw string) (q query) {
	if raw == "" {
		return q
	}
	var err error
	if q.values, err = url.ParseQuery(raw); err != nil {
		q.fault("the query cannot be read: %v", err)
	}
	return q
}

func (q *query) fault(format string, args ...any) {
	q.faults = append(q.faults, problem.Fault{Detail: fmt.Sprintf(format, args...)})
}

func (q *query) all(name string) []string {
	q.known = append(q.known, name)
	values := q.values[name]
	if slices.ContainsFunc(values, func(v string) bool { return !utf8.ValidString(v) || strings.ContainsRune(v, 0) }) {
		q.fault("%s must be UTF-8 text", name)
		return nil
	}
	return values
}

// allBut reads every parameter but one, for a route that has no fixed list of them.
func (q *query) allBut(option string) map[string][]string {
	parameters := map[string][]string{}
	for name := range q.values {
		if !utf8.ValidString(name) {
			q.fault("the name of a parameter must be UTF-8 text")
		} else if name != option {
			parameters[name] = q.all(name)
		}
	}
	return parameters
}

func (q *query) one(name string) (value string, given bool) {
	values := q.all(name)
	if len(values) > 1 {
		q.fault("%s is given more than once", name)
	}
	if len(values) == 0 {
		return "", false
	}
	return values[0], true
}

// text refuses an empty value, which would pick everything where it was meant to pick one thing.
func (q *query) text(name string) string {
	value, given := q.one(name)
	if given && value == "" {
		q.fault("%s must not be empty", name)
	}
	return value
}

// flag takes a bare ?name for true.
func (q *query) flag(name string) bool {
	value, given := q.one(name)
	if !given {
		return false
	}
	truth, err := strconv.ParseBool(cmp.Or(value, "true"))
	if err != nil {
		q.fault("%s must be true or false", name)
	}
	return truth
}

// optionalFlag is nil if the flag is not given.
func (q *query) optionalFlag(name string) *bool {
	if truth := q.flag(name); q.values.Has(name) {
		return &truth
	}
	return nil
}

func (q *query) choice(name string, choices ...string) string {
	value := q.text(name)
	if value != "" && !slices.Contains(choices, value) {
		q.fault("%s must be one of %s", name, strings.Join(choices, ", "))
	}
	return value
}

// pairs reads a parameter that is repeated as name=key=value.
func (q *query) pairs(name string, limit int) map[string]string {
	pairs := map[string]string{}
	for _, pair := range q.all(name) {
		key, value, ok := strings.Cut(cty.NormalizeString(pair), "=")
		if earlier, repeated := pairs[key]; !ok || key == "" {
			q.fault("%s must have the form key=value", name)
		} else if repeated && earlier != value {
			q.fault("%s gives two values for %.80q", name, key)
		}
		pairs[key] = value
	}
	if len(pairs) > limit {
		q.fault("%s is given more than %d times", name, limit)
	}
	return pairs
}

func (q *query) paging() gateway.Paging {
	paging := gateway.Paging{Limit: defaultLimit}
	paging.Cursor, _ = q.one("cursor")
	if text := q.text("limit"); text != "" {
		var err error
		if paging.Limit, err = strconv.Atoi(text); err != nil || paging.Limit < 1 || paging.Limit > maxLimit {
			q.fault("limit must be a number from 1 to %d", maxLimit)
		}
	}
	return paging
}

// check comes after every parameter has been read.
func (q *query) check() error {
	sorted := slices.Sorted(slices.Values(q.known))
	for _, name := range slices.Sorted(maps.Keys(q.values)) {
		if _, known := slices.BinarySearch(sorted, name); known {
			continue
		}
		hint := "; this route takes " + cmp.Or(strings.Join(q.known, ", "), "none")
		q.fault("%.80q is not a query parameter%s", name, cmp.Or(problem.Suggest(name, q.known), hint))
	}
	if len(q.faults) == 0 {
		return nil
	}
	return problem.Of(problem.Malformed, q.faults[:min(len(q.faults), 20)]...)
}
