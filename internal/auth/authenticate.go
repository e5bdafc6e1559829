package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/tofugate/tofugate/internal/problem"
)

// Authenticator turns an Authorization header into a caller. It is safe for concurrent use.
type Authenticator struct {
	anonymous *Caller // set if there is no authentication
	cfg       *Config
	byHash    map[[sha256.Size]byte]*Caller
	taken     map[string]bool // the subjects of static tokens and fleets
	issuers   []*issuer
}

// New returns an authenticator, without using the network. With a nil config, every request is
// the caller "anonymous", who may do everything.
func New(cfg *Config) *Authenticator {
	if cfg == nil {
		return &Authenticator{anonymous: Own("anonymous", "*")}
	}
	a := &Authenticator{cfg: cfg, byHash: map[[sha256.Size]byte]*Caller{}, taken: map[string]bool{}}
	for _, t := range cfg.Tokens {
		a.byHash[t.SHA256] = newCaller(Identity{Subject: t.Subject, Groups: t.Groups}, cfg.Grants)
		a.taken[t.Subject] = true
	}
	for _, name := range cfg.Fleets {
		a.taken[FleetPrefix+name] = true
	}
	for _, o := range cfg.OIDC {
		a.issuers = append(a.issuers, newIssuer(o))
	}
	return a
}

// Succeed is New for a config that follows a's. An issuer whose settings are the same keeps the keys
// that have been fetched, and so need not be up.
func (a *Authenticator) Succeed(cfg *Config) *Authenticator {
	next := New(cfg)
	for i, fresh := range next.issuers {
		for _, known := range a.issuers {
			if known.cfg == fresh.cfg {
				next.issuers[i] = known
			}
		}
	}
	return next
}

// Authenticate returns the caller that the header proves, which must not be changed. An error is a
// [problem.Problem] that never holds the token: Unauthenticated, or Unavailable if the token cannot
// be judged because its issuer does not answer.
func (a *Authenticator) Authenticate(ctx context.Context, authorizationHeader string) (*Caller, error) {
	if a.anonymous != nil {
		return a.anonymous, nil
	}
	scheme, token, _ := strings.Cut(strings.TrimSpace(authorizationHeader), " ")
	token = strings.TrimSpace(token)
	if !strings.EqualFold(scheme, "Bearer") || token == "" {
		return nil, problem.New(problem.Unauthenticated, "send a token in the header Authorization: Bearer TOKEN")
	}
	// The lookup's timing can tell only of the hash, which does not help to find the token.
	if caller, ok := a.byHash[sha256.Sum256([]byte(token))]; ok {
		return caller, nil
	}
	iss, isJWT := claimedIssuer(token)
	if len(a.issuers) == 0 || !isJWT {
		return nil, invalidToken()
	}
	// Only the issuer that the token names is asked, so another's outage costs it nothing.
	for _, i := range a.issuers {
		if i.cfg.Is(iss) {
			subject, groups, err := i.verify(ctx, iss, token)
			if err != nil {
				return nil, err
			}
			return a.admit(i.cfg.Prefix(), subject, groups)
		}
	}
	return nil, problem.New(problem.Unauthenticated, "the bearer token is from an issuer that the gateway does not accept")
}

// admit makes a caller of what an issuer has signed, under names that are no one else's. Grants,
// idempotency keys and the audit trail know a caller by those alone.
func (a *Authenticator) admit(prefix, subject string, groups []string) (*Caller, error) {
	foreign := func(name string) bool { return prefix == "" && a.cfg.Reserved(name) }
	subject = prefix + subject
	if a.taken[subject] || foreign(subject) {
		return nil, problem.New(problem.Unauthenticated, "the token's subject is reserved for a static token, a fleet or another issuer")
	}
	var own []string
	for _, group := range groups {
		if !foreign(group) {
			own = append(own, prefix+group)
		}
	}
	return newCaller(Identity{Subject: subject, Groups: own, Issued: true, Prefix: prefix}, a.cfg.Grants), nil
}

// Recall gives an identity that was proved earlier the grants that it has now. It has none once its
// token or its issuer has left the config, and a token keeps only the groups that it still has.
func (a *Authenticator) Recall(id Identity) *Caller {
	switch {
	case a.anonymous != nil:
		return a.anonymous
	case id.Issued && slices.ContainsFunc(a.cfg.OIDC, func(o OIDC) bool { return o.Prefix() == id.Prefix }):
		return newCaller(id, a.cfg.Grants)
	case id.Issued || !a.taken[id.Subject]:
		return &Caller{Identity: id}
	}
	id.Groups = slices.DeleteFunc(slices.Clone(id.Groups), func(group string) bool {
		return !slices.ContainsFunc(a.cfg.Tokens, func(t Token) bool { return t.Subject == id.Subject && slices.Contains(t.Groups, group) })
	})
	return newCaller(id, a.cfg.Grants)
}

func invalidToken() *problem.Problem {
	return problem.New(problem.Unauthenticated, "the bearer token is not valid")
}

// NewToken makes a static token, and the hash that goes into the config. The prefix lets secret
// scanners recognise it.
func NewToken() (token, sha256Hex string) {
	token = "tfg_" + strings.ToLower(rand.Text()+rand.Text())
	sum := sha256.Sum256([]byte(token))
	return token, hex.EncodeToString(sum[:])
}
