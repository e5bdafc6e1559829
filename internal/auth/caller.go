package auth

import (
	"path"
	"slices"
	"strings"
)

// Caller is a proven identity. It may do only what its grants allow.
type Caller struct {
	Identity
	Grants []Grant // those that apply to it
}

// Identity is who a caller has proved to be. Its JSON form is a stored format.
type Identity struct {
	Subject string   `json:"subject"`
	Groups  []string `json:"groups,omitempty"`
	Issued  bool     `json:"issued,omitempty"` // an issuer vouched for it, and no static token
	Prefix  string   `json:"prefix,omitempty"` // that issuer's
}

// Among reports whether some globs name the subject, or one of the groups. Only those that spell the
// issuer's prefix out count, so that a glob which was written for others never lets a new issuer in.
func (id Identity) Among(subjects, groups []string) bool {
	names := func(entries []string, name string) bool {
		return slices.ContainsFunc(entries, func(entry string) bool {
			return strings.HasPrefix(entry, id.Prefix) && matches([]string{entry}, name)
		})
	}
	return names(subjects, id.Subject) || slices.ContainsFunc(id.Groups, func(group string) bool { return names(groups, group) })
}

// newCaller finds the grants that apply to an identity.
func newCaller(id Identity, grants []Grant) *Caller {
	c := &Caller{Identity: id}
	for _, g := range grants {
		if id.Among(g.Subjects, g.Groups) {
			c.Grants = append(c.Grants, g)
		}
	}
	return c
}

// Own is a caller that the gateway itself stands behind. It may do everything in some namespaces.
func Own(subject string, namespaces ...string) *Caller {
	all := Grant{Namespaces: namespaces, Types: []string{"*"}, Allow: []Verb{Read, Write, Import, Reveal, Admin}}
	return &Caller{Identity: Identity{Subject: subject}, Grants: []Grant{all}}
}

// InDryRun is the caller as a request that changes nothing takes it: it may write wherever it may plan.
func (c *Caller) InDryRun() *Caller {
	planner := &Caller{Identity: c.Identity, Grants: slices.Clone(c.Grants)}
	for i, g := range planner.Grants {
		if slices.Contains(g.Allow, Plan) {
			planner.Grants[i].Allow = append(slices.Clone(g.Allow), Write)
		}
	}
	return planner
}

// Without is the caller less a verb.
func (c *Caller) Without(verb Verb) *Caller {
	lesser := &Caller{Identity: c.Identity, Grants: slices.Clone(c.Grants)}
	for i, g := range lesser.Grants {
		lesser.Grants[i].Allow = slices.DeleteFunc(slices.Clone(g.Allow), func(v Verb) bool { return v == verb })
	}
	return lesser
}

// May reports whether one grant allows the verb on the type in the namespace.
func (c *Caller) May(verb Verb, namespace, typeName string) bool {
	return slices.ContainsFunc(c.Grants, func(g Grant) bool {
		return g.allows(verb, namespace) && matches(g.Types, typeName)
	})
}

// MayAny reports whether the verb is allowed on some type in the namespace.
func (c *Caller) MayAny(verb Verb, namespace string) bool {
	return slices.ContainsFunc(c.Grants, func(g Grant) bool {
		return g.allows(verb, namespace) && len(g.Types) > 0
	})
}

// MayAll reports whether the verb is allowed in the namespace by a grant whose types hold "*".
func (c *Caller) MayAll(verb Verb, namespace string) bool {
	return slices.ContainsFunc(c.Grants, func(g Grant) bool {
		return g.allows(verb, namespace) && slices.Contains(g.Types, "*")
	})
}

// MayEverywhere reports whether the verb is allowed by a grant whose namespaces and types both hold "*".
func (c *Caller) MayEverywhere(verb Verb) bool {
	return slices.ContainsFunc(c.Grants, func(g Grant) bool {
		return slices.Contains(g.Allow, verb) && slices.Contains(g.Namespaces, "*") && slices.Contains(g.Types, "*")
	})
}

// MaySomewhere reports whether the verb is allowed on the type in some namespace.
func (c *Caller) MaySomewhere(verb Verb, typeName string) bool {
	return slices.ContainsFunc(c.Grants, func(g Grant) bool { return slices.Contains(g.Allow, verb) && matches(g.Types, typeName) })
}

// MayReadSomething reports whether reading is allowed on some type in some namespace.
func (c *Caller) MayReadSomething() bool {
	return slices.ContainsFunc(c.Grants, func(g Grant) bool { return g.has(Read) })
}

// Reaches reports whether some grant names the namespace.
func (c *Caller) Reaches(namespace string) bool {
	return slices.ContainsFunc(c.Grants, func(g Grant) bool { return matches(g.Namespaces, namespace) })
}

// MayType reports whether some verb is allowed on the type in some namespace.
func (c *Caller) MayType(typeName string) bool {
	return slices.ContainsFunc(c.Grants, func(g Grant) bool {
		return len(g.Allow) > 0 && len(g.Namespaces) > 0 && matches(g.Types, typeName)
	})
}

func (g Grant) allows(verb Verb, namespace string) bool {
	return g.has(verb) && matches(g.Namespaces, namespace)
}

func (g Grant) has(verb Verb) bool {
	return slices.Contains(g.Allow, verb) || verb == Read && g.has(Plan) || verb == Plan && g.has(Write)
}

// matches reports whether one of the globs matches. A malformed glob matches nothing. A slash, which
// many issuers put in subjects and groups, is a character like any other.
func matches(globs []string, name string) bool {
	const slash = "\x00" // which path.Match does not stop at
	return slices.Contains(globs, "*") || !strings.Contains(name, slash) && slices.ContainsFunc(globs, func(glob string) bool {
		ok, err := path.Match(strings.ReplaceAll(glob, "/", slash), strings.ReplaceAll(name, "/", slash))
		return err == nil && ok
	})
}
