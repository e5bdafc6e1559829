package config

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/internal/auth"
	"github.com/tofugate/tofugate/internal/doc"
)

var (
	authNone = parsed("be `none`, or a map of tokens, oidc and grants", func(s string) (bool, bool) { return true, s == "none" })
	digest   = parsed("be the token's SHA-256 as 64 hex digits; `tofugate token` makes one", func(s string) (sum [sha256.Size]byte, ok bool) {
		b, err := hex.DecodeString(s)
		copy(sum[:], b)
		return sum, err == nil && len(b) == len(sum)
	})
)

// What auth.protect can put behind a token.
const (
	ProtectOpenAPI = "openapi"
	ProtectMetrics = "metrics"
)

func (c *Config) readAuth(v value) {
	if v.node.Kind == doc.String {
		into(&c.AuthNone, authNone)(v)
		return
	}
	c.Auth = &auth.Config{}
	// Each is read with those before it known: tokens keep off the issuers' names, and grants name someone.
	var tokens, grants *value
	v.object(keys{
		"oidc":    into(&c.Auth.OIDC, readIssuers),
		"tokens":  func(v value) { tokens = &v },
		"grants":  func(v value) { grants = &v },
		"protect": into(&c.Protect, list(oneOf(ProtectOpenAPI, ProtectMetrics))),
	})
	if tokens != nil {
		into(&c.Auth.Tokens, list(tokenReader(c.Auth)))(*tokens)
	}
	if grants != nil {
		into(&c.Auth.Grants, list(grantReader(c.Auth)))(*grants)
	}
	if v.node.Kind == doc.Map && len(c.Auth.Tokens) == 0 && len(c.Auth.OIDC) == 0 {
		v.failf("needs tokens or oidc, or nobody can call")
	}
}

// reserveFleets tells auth of the callers that need no token.
func (c *Config) reserveFleets() {
	if c.Auth == nil {
		return
	}
	for _, f := range c.Fleets {
		c.Auth.Fleets = append(c.Auth.Fleets, f.Name)
	}
}

func tokenReader(c *auth.Config) reader[auth.Token] {
	ownName := checked("not start with an issuer's name and a colon", func(s string) bool { return !c.Reserved(s) })
	lines := map[[sha256.Size]byte]int{}
	return func(v value) (t auth.Token, ok bool) {
		v.object(keys{
			"subject": into(&t.Subject, ownName),
			"groups":  into(&t.Groups, list(ownName)),
			"sha256": func(v value) {
				sum, ok := digest(v)
				if !ok {
					return
				}
				if line, taken := lines[sum]; taken {
					v.failf("is that of the token on line %d too", line)
				}
				v.must(sum != sha256.Sum256(nil), "not be the hash of an empty token")
				t.SHA256, lines[sum] = sum, v.key.Line
			},
		}, "subject", "sha256")
		return t, true
	}
}

// readIssuers reads one issuer, or a list of them.
func readIssuers(v value) ([]auth.OIDC, bool) {
	if v.node.Kind != doc.List {
		return []auth.OIDC{readIssuer(v)}, true
	}
	var earlier []auth.OIDC
	var hasUnnamed bool
	return some(func(v value) (auth.OIDC, bool) {
		o := readIssuer(v)
		for i, other := range earlier {
			if o.Issuer != "" && other.Is(o.Issuer) {
				v.failf("has the issuer of oidc[%d] too", i)
			}
			if o.Name != "" && o.Name == other.Name {
				v.failf("has the name of oidc[%d] too", i)
			}
		}
		if v.node.Kind == doc.Map && !v.has("name") {
			v.must(!hasUnnamed, "have a name, to keep its callers apart from those of the issuer that has none")
			hasUnnamed = true
		}
		earlier = append(earlier, o)
		return o, true
	})(v)
}

func readIssuer(v value) (o auth.OIDC) {
	v.object(keys{
		"name":          into(&o.Name, name),
		"issuer":        into(&o.Issuer, httpURL),
		"audience":      into(&o.Audience, text),
		"subject_claim": into(&o.SubjectClaim, text),
		"groups_claim":  into(&o.GroupsClaim, text),
		"jwks_url":      into(&o.JWKSURL, httpURL),
		"ca_file":       into(&o.CAFile, filePath),
		"token_file":    into(&o.TokenFile, filePath),
	}, "issuer", "audience")
	if o.Prefix() == auth.FleetPrefix {
		v.failf("cannot have the name %s, with which the subjects of fleets start", o.Name)
	}
	unread := v.has("jwks_url") && o.JWKSURL == ""
	if o.TokenFile != "" && !unread && inTheClear(o.FirstURL()) {
		v.failf("would send its token in the clear; use an HTTPS URL")
	}
	return o
}

// inTheClear reports whether a request to a URL would leave this machine without TLS.
func inTheClear(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Scheme == "http" && !isLoopback(u.Hostname())
}

func grantReader(c *auth.Config) reader[auth.Grant] {
	return func(v value) (g auth.Grant, ok bool) {
		faults := len(v.faults)
		v.object(keys{
			"subjects":   into(&g.Subjects, list(glob)),
			"groups":     into(&g.Groups, list(glob)),
			"namespaces": into(&g.Namespaces, some(glob)),
			"types":      into(&g.Types, some(glob)),
			"allow":      into(&g.Allow, some(oneOf(auth.Verbs...))),
		}, "namespaces", "types", "allow")

		switch why := namesNobody(c, g.Subjects, g.Groups); {
		case v.count("subjects", "groups") > 0 && (len(v.faults) > faults || len(v.unset) > 0):
			// A name may be missing here only because it could not be read.
		case why != "":
			v.failf("names nobody: %s", why)
		}
		return g, true
	}
}

// namesNobody says why no caller could match any of these globs, or returns "" if one could.
func namesNobody(c *auth.Config, subjects, groups []string) string {
	holder := func(t auth.Token) bool { return matchAny(subjects, t.Subject) || matchAny(groups, t.Groups...) }
	mayName := func(o auth.OIDC) bool {
		return slices.ContainsFunc(slices.Concat(subjects, groups), func(entry string) bool { return strings.HasPrefix(entry, o.Prefix()) })
	}
	switch {
	case len(subjects)+len(groups) == 0:
		return "it needs subjects or groups"
	case slices.ContainsFunc(c.Tokens, holder) || slices.ContainsFunc(c.OIDC, mayName):
		return ""
	case len(c.OIDC) == 0:
		return "no token has one of its subjects or groups, and there is no oidc"
	}
	return "no token has one of its subjects or groups, and none starts with an issuer's name, as in " + c.OIDC[0].Prefix() + "*"
}

// matchAny reports whether one of the globs matches one of the names.
func matchAny(globs []string, names ...string) bool {
	for _, glob := range globs {
		if slices.ContainsFunc(names, func(name string) bool { return match(glob, name) }) {
			return true
		}
	}
	return false
}

func match(glob, name string) bool {
	ok, _ := path.Match(glob, name) // globs are checked as they are read
	return ok
}
