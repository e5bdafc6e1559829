// Package auth says who a caller is and what it may do. It knows bearer tokens, OpenID Connect and
// grants, and nothing of HTTP routes, records or providers.
package auth

import (
	"cmp"
	"slices"
	"strings"
)

// Config lists the ways to prove an identity, and what each identity may do.
type Config struct {
	Tokens []Token
	OIDC   []OIDC // at most one of which has no name
	Grants []Grant
	Fleets []string // by name: they are callers too, whose subjects no issuer may give out
}

// FleetPrefix starts the subject of a fleet, whose name follows.
const FleetPrefix = "fleet:"

// Token is a static bearer token, of which only the hash is kept.
type Token struct {
	Subject string
	SHA256  [32]byte
	Groups  []string
}

// OIDC accepts the JWTs that one issuer signed for one audience.
type OIDC struct {
	Name         string // empty: its subjects and groups have no prefix
	Issuer       string
	Audience     string
	SubjectClaim string // empty: sub
	GroupsClaim  string // empty: groups
	JWKSURL      string // empty: discovered from Issuer
	CAFile       string // empty: the system's roots
	TokenFile    string // a bearer token, which only the server of FirstURL is sent
}

// Prefix starts each subject and group of the issuer's callers, and each entry of a grant that means them.
func (o OIDC) Prefix() string {
	if o.Name == "" {
		return ""
	}
	return o.Name + ":"
}

// FirstURL is where the search for the issuer's keys starts.
func (o OIDC) FirstURL() string { return cmp.Or(o.JWKSURL, o.Issuer) }

// Is reports whether iss, as a token or a discovery document has it, means this issuer. Issuers differ
// in whether they end with a slash, and Google may leave out its scheme.
func (o OIDC) Is(iss string) bool {
	if iss == "accounts.google.com" {
		iss = "https://" + iss
	}
	return strings.TrimSuffix(iss, "/") == strings.TrimSuffix(o.Issuer, "/")
}

// Reserved reports whether a subject, a group or a grant's entry starts with an issuer's prefix.
func (c *Config) Reserved(name string) bool {
	return slices.ContainsFunc(c.OIDC, func(o OIDC) bool { return o.Name != "" && strings.HasPrefix(name, o.Prefix()) })
}

// Grant allows verbs on types in namespaces, to the callers that its subjects or its groups name.
// Every entry is a [path.Match] glob, and an empty list matches nothing.
type Grant struct {
	Subjects   []string
	Groups     []string
	Namespaces []string
	Types      []string
	Allow      []Verb
}

// Verb is a kind of access.
type Verb string

// The verbs. Write implies Plan, which implies Read, and nothing else is implied.
const (
	Read   Verb = "read"
	Plan   Verb = "plan"
	Write  Verb = "write"
	Import Verb = "import"
	Reveal Verb = "reveal"
	Admin  Verb = "admin"
)

// Verbs lists every verb.
var Verbs = []Verb{Read, Plan, Write, Import, Reveal, Admin}
