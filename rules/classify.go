package rules

import (
	"path"
	"regexp"
	"slices"

	"github.com/tofugate/tofugate/internal/problem"
)

// Phase is what a provider was asked to do when it failed.
type Phase string

// The phases.
const (
	Configure Phase = "configure"
	Validate  Phase = "validate"
	Plan      Phase = "plan"
	Create    Phase = "create"
	Read      Phase = "read"
	Update    Phase = "update"
	Delete    Phase = "delete"
	Import    Phase = "import" // any import: an adoption, the existence check before a create, or recovery
	Adopt     Phase = "adopt"  // a caller's import; rules on Import match it too
	Data      Phase = "data"
	List      Phase = "list" // a discovery's list; each object that it finds is then read under Adopt
)

// Phases lists every phase.
func Phases() []Phase {
	return []Phase{Configure, Validate, Plan, Create, Read, Update, Delete, Import, Adopt, Data, List}
}

// ErrorRule gives a meaning to the provider errors whose text it matches.
type ErrorRule struct {
	Match     *regexp.Regexp
	Code      string
	Status    int // 0: Status and Retryable are those of the built-in Code
	Retryable bool
	Detail    string
	On        []Phase  // empty: every phase
	Types     []string // globs over the provider's type names; empty: every type
	Uncertain bool     // the change may have been made all the same
	Examples  []string
	Line      int // in the config file; 0 for a rule that a profile brought
}

// Verdict is what a provider error means to the caller.
type Verdict struct {
	Code                 string
	Status               int
	Retryable, Uncertain bool
	Detail               string // empty: use the scrubbed provider text
}

// Matches reports whether the rule applies to an error.
func (r ErrorRule) Matches(phase Phase, typeName, text string) bool {
	inPhase := len(r.On) == 0 || slices.Contains(r.On, phase) || phase == Adopt && slices.Contains(r.On, Import)
	ofType := len(r.Types) == 0 || slices.ContainsFunc(r.Types, func(glob string) bool {
		ok, _ := path.Match(glob, typeName) // a malformed glob matches nothing
		return ok
	})
	return inPhase && ofType && r.Match != nil && r.Match.MatchString(text)
}

// Classify judges a provider's error text by the first rule that matches, and else by generic rules:
// an HTTP status, a network failure, and a few common phrases. An error that nothing matches is a
// provider_error.
func Classify(rules []ErrorRule, phase Phase, typeName, text string) (v Verdict, matched bool) {
	for _, r := range rules {
		if r.Matches(phase, typeName, text) {
			v = verdict(problem.Code(r.Code), r.Uncertain)
			if r.Status != 0 {
				v.Status, v.Retryable = r.Status, r.Retryable
			}
			v.Detail = r.Detail
			return v, true
		}
	}
	if code, uncertain := generic(phase, text); code != "" {
		return verdict(code, uncertain), true
	}
	return verdict(problem.ProviderError, false), false
}

func verdict(code problem.Code, uncertain bool) Verdict {
	status := code.Status()
	if status == 0 {
		status = problem.ProviderError.Status()
	}
	return Verdict{Code: string(code), Status: status, Retryable: code.Retryable(), Uncertain: uncertain}
}
