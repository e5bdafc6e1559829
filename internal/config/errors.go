package config

import (
	"slices"

	"github.com/tofugate/tofugate/internal/doc"
	"github.com/tofugate/tofugate/internal/problem"
	"github.com/tofugate/tofugate/rules"
)

var errorCode = matching("be lower-case letters, digits and _, such as quota_exceeded", `^[a-z][a-z0-9_]{0,62}$`)

func readErrorRule(v value) (rules.ErrorRule, bool) {
	r := rules.ErrorRule{Line: v.key.Line}
	v.object(keys{
		"match":     into(&r.Match, pattern),
		"code":      into(&r.Code, errorCode),
		"status":    into(&r.Status, integer(400, 599)),
		"retryable": into(&r.Retryable, boolean),
		"detail":    into(&r.Detail, text),
		"on":        into(&r.On, some(oneOf(rules.Phases()...))),
		"types":     into(&r.Types, some(glob)),
		"uncertain": into(&r.Uncertain, boolean),
		"examples":  into(&r.Examples, list(text)),
	}, "match", "code")

	switch code := problem.Code(r.Code); {
	case code.Recent() && v.has("status"): // it was the operator's own before it was built in
	case code.Status() != 0:
		if r.Status != 0 && r.Status != code.Status() || v.has("retryable") && r.Retryable != code.Retryable() {
			v.failf("has a built-in code, which brings its own status and retryable; to change those, use a code of your own")
		}
		r.Status, r.Retryable = code.Status(), code.Retryable()
	case code != "" && !v.has("status"):
		v.failf("has a code of your own, so it needs status%s", problem.Suggest(v.node.Get("code").Text, asStrings(problem.Codes())))
	}
	return r, r.Match != nil && r.Code != ""
}

// CheckExamples checks that each error rule decides its own examples: that it matches them, and
// that earlier rules do not always get there first. The user's rules may shadow the profile's.
func (p *Provider) CheckExamples() Faults {
	d := &decoder{file: p.file}
	for i, r := range p.Errors {
		earlier := slices.DeleteFunc(slices.Clone(p.Errors[:i]), func(e rules.ErrorRule) bool { return r.Line == 0 && e.Line != 0 })
		for n, example := range r.Examples {
			pos := doc.Pos{Line: r.Line}
			if !r.Match.MatchString(example) {
				d.faultf(pos, "this error rule does not match its examples[%d]", n)
			} else if by, shadowed := shadow(earlier, r, example); shadowed {
				d.faultf(pos, "examples[%d] never reaches this error rule: the one on line %d matches it first", n, by.Line)
			}
		}
	}
	return d.faults
}

// shadow reports whether earlier rules take a text in every phase and for every type that r is for,
// and returns one of them. A narrow rule before a broad one is no shadow.
func shadow(earlier []rules.ErrorRule, r rules.ErrorRule, text string) (by rules.ErrorRule, shadowed bool) {
	phases, types := r.On, r.Types
	if len(phases) == 0 {
		phases = rules.Phases()
	}
	if len(types) == 0 {
		types = []string{"*"}
	}
	for _, phase := range phases {
		for _, glob := range types { // a glob stands for its types: aws_* matches aws_iam_*
			i := slices.IndexFunc(earlier, func(e rules.ErrorRule) bool { return e.Matches(phase, glob, text) })
			if i < 0 {
				return by, false
			}
			by = earlier[i]
		}
	}
	return by, true
}
