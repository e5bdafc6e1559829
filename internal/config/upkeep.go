package config

import (
	"strings"
	"time"

	"github.com/tofugate/tofugate/internal/doc"
)

// StackName is the type by which a rule names stacks.
const StackName = "stack"

// namespaceGlob refuses one that no name could match, as with a capital letter. Its rule would hold nowhere.
var namespaceGlob = checked("be a namespace's name, in lower case, or a glob such as prod-*", func(s string) bool {
	return validGlob(s) && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789_-*?[]^") == ""
})

// Scope picks what a rule holds for.
type Scope struct {
	Pos        doc.Pos
	Namespaces []string // globs
	Types      []string // globs over the API's names
}

// Covers reports whether the rule holds in a namespace.
func (s Scope) Covers(namespace string) bool { return matchAny(s.Namespaces, namespace) }

// Holds reports whether the rule holds in a namespace, for a type that has one of these names.
func (s Scope) Holds(namespace string, typeNames ...string) bool {
	return s.Covers(namespace) && matchAny(s.Types, typeNames...)
}

// read reads a rule that has other keys beside its scope. With no types, it holds for all.
func (s *Scope) read(v value, others keys, required ...string) {
	s.Pos, s.Types = v.node.Pos, []string{"*"}
	others["namespaces"] = into(&s.Namespaces, some(namespaceGlob))
	others["types"] = into(&s.Types, some(glob))
	v.object(others, append(required, "namespaces")...)
}

// Drift has records checked against their objects. The first that holds for a record counts.
type Drift struct {
	Scope
	Every  time.Duration
	Repair bool
}

func readDrift(v value) (d Drift, ok bool) {
	d.read(v, keys{"every": into(&d.Every, duration("100ms")), "repair": into(&d.Repair, boolean)}, "every")
	return d, true
}

// Expiry bounds how long resources and stacks live. The first that holds for a record counts.
type Expiry struct {
	Scope
	Default time.Duration // for a new record that is given no ttl; zero: it does not expire
	Max     time.Duration // zero: any
}

func readExpiry(v value) (e Expiry, ok bool) {
	e.read(v, keys{"default": into(&e.Default, duration("1s")), "max": into(&e.Max, duration("1s"))})
	if e.Default == 0 {
		e.Default = e.Max // or leaving ttl out would be a way past the bound
	}
	if e.Max != 0 && e.Default > e.Max {
		v.failf("has a default above its max")
	}
	return e, true
}

// Action is something that a write does to a resource, as a rule for approvals names it.
type Action string

// The actions.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	Import  Action = "import"
	Forget  Action = "forget"
)

// Approval makes some writes wait for a second caller. Every one that holds for a write counts.
type Approval struct {
	Scope
	Actions          []Action
	Subjects, Groups []string // of the approvers, as in a grant
}

func readApproval(v value) (a Approval, ok bool) {
	a.read(v, keys{
		"actions": into(&a.Actions, some(oneOf(Create, Update, Replace, Delete, Import, Forget))),
		"approvers": func(v value) {
			v.object(keys{"subjects": into(&a.Subjects, some(glob)), "groups": into(&a.Groups, some(glob))})
			v.must(v.count("subjects", "groups") > 0, "have subjects or groups")
		},
	}, "actions", "approvers")
	return a, true
}

// checkApprovers finds the rules that nobody could meet.
func (c *Config) checkApprovers(v value) {
	if len(v.faults) > 0 || len(v.unset) > 0 { // a name may be missing only because it could not be read
		return
	}
	for _, a := range c.Approvals {
		if c.Auth == nil {
			v.faultf(a.Pos, "approvals need `auth` with tokens or oidc, to tell an approver from a requester")
		} else if why := namesNobody(c.Auth, a.Subjects, a.Groups); why != "" {
			v.faultf(a.Pos, "approvers names nobody: %s", why)
		}
	}
}
