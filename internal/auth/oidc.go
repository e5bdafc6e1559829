package auth

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/sync/singleflight"

	"github.com/tofugate/tofugate/internal/problem"
)

const (
	issuerTimeout = 5 * time.Second
	// keysMaxAge bounds how long a key that the issuer has withdrawn is still trusted.
	keysMaxAge = 5 * time.Minute
)

// algorithms holds only those with a public key: never "none", and never an HMAC.
var algorithms = []string{
	oidc.RS256, oidc.RS384, oidc.RS512, oidc.PS256, oidc.PS384, oidc.PS512,
	oidc.ES256, oidc.ES384, oidc.ES512, oidc.EdDSA,
}

// issuer verifies the tokens of one OpenID Connect provider, which it discovers at first use.
type issuer struct {
	cfg       OIDC
	client    *http.Client
	discovery singleflight.Group
	keys      atomic.Pointer[signingKeys]
}

// signingKeys caches what the issuer publishes at url, and fetches it again for an unknown key.
type signingKeys struct {
	*oidc.RemoteKeySet
	url   string
	since time.Time
}

func newIssuer(cfg OIDC) *issuer {
	cfg.SubjectClaim = cmp.Or(cfg.SubjectClaim, "sub")
	cfg.GroupsClaim = cmp.Or(cfg.GroupsClaim, "groups")
	return &issuer{cfg: cfg, client: &http.Client{Transport: newIssuerTransport(cfg), Timeout: issuerTimeout}}
}

// claimedIssuer reads a JWT's iss, which nothing has proven yet.
func claimedIssuer(token string) (iss string, isJWT bool) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return "", false
	}
	var claimed struct{ Iss string }
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claimed) != nil {
		return "", false
	}
	return claimed.Iss, true
}

// verify checks a JWT that names this issuer, spelt as iss.
func (i *issuer) verify(ctx context.Context, iss, jwt string) (subject string, groups []string, err error) {
	check := &signatureCheck{issuer: i}
	verifier := oidc.NewVerifier(iss, check, &oidc.Config{ClientID: i.cfg.Audience, SupportedSigningAlgs: algorithms})
	token, err := verifier.Verify(ctx, jwt)
	if check.outage != nil {
		return "", nil, problem.New(problem.Unavailable, "the token cannot be checked, because its issuer does not answer").Because(check.outage)
	}
	if _, ok := errors.AsType[*oidc.TokenExpiredError](err); ok {
		return "", nil, problem.New(problem.Unauthenticated, "the bearer token has expired")
	}
	if err != nil && check.passed {
		// Only now is the cause fit for the log: before, it may quote whatever was sent.
		return "", nil, problem.New(problem.Unauthenticated, "the bearer token is not for the audience %q, or is not valid yet", i.cfg.Audience).Because(err)
	}
	var payload claims
	if err != nil || token.Claims(&payload) != nil {
		return "", nil, invalidToken()
	}
	return payload.identity(i.cfg.SubjectClaim, i.cfg.GroupsClaim)
}

// signatureCheck is the key set for one verification. It keeps what the verifier's errors blur:
// whether the signature was wrong, or the keys could not be had.
type signatureCheck struct {
	issuer *issuer
	passed bool
	outage error
}

func (c *signatureCheck) VerifySignature(ctx context.Context, jwt string) ([]byte, error) {
	keys, err := c.issuer.discover(ctx)
	if err != nil {
		c.outage = err
		return nil, err
	}
	payload, err := c.issuer.checkSignature(ctx, keys, jwt)
	c.passed = err == nil
	if fetchFailed(err) {
		c.outage = err
	}
	return payload, err
}

// fetchFailed reads an error of [oidc.RemoteKeySet], which wraps a cause only if it could not
// fetch the keys.
func fetchFailed(err error) bool { return errors.Unwrap(err) != nil }

// checkSignature has one request replace keys that are too old. They stay in use while the issuer
// is down.
func (i *issuer) checkSignature(ctx context.Context, keys *signingKeys, jwt string) ([]byte, error) {
	if time.Since(keys.since) > keysMaxAge && i.keys.CompareAndSwap(keys, &signingKeys{keys.RemoteKeySet, keys.url, time.Now()}) {
		fresh := i.keysAt(ctx, keys.url)
		if payload, err := fresh.VerifySignature(context.WithoutCancel(ctx), jwt); !fetchFailed(err) {
			i.keys.Store(fresh)
			return payload, err
		}
	}
	return keys.VerifySignature(ctx, jwt)
}

func (i *issuer) keysAt(ctx context.Context, url string) *signingKeys {
	return &signingKeys{oidc.NewRemoteKeySet(oidc.ClientContext(ctx, i.client), url), url, time.Now()}
}

// discover finds the issuer's keys, once however many requests wait. A failure is not remembered.
func (i *issuer) discover(ctx context.Context) (*signingKeys, error) {
	if keys := i.keys.Load(); keys != nil {
		return keys, nil
	}
	result := i.discovery.DoChan("", func() (any, error) {
		url, err := i.keysURL(context.WithoutCancel(ctx))
		if err != nil {
			return nil, err
		}
		i.keys.Store(i.keysAt(ctx, url))
		return struct{}{}, nil
	})
	select {
	case r := <-result:
		return i.keys.Load(), r.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (i *issuer) keysURL(ctx context.Context) (string, error) {
	if i.cfg.JWKSURL != "" {
		return i.cfg.JWKSURL, nil
	}
	// The library would take a trailing slash for another issuer, so the check is made below.
	ctx = oidc.InsecureIssuerURLContext(oidc.ClientContext(ctx, i.client), i.cfg.Issuer)
	provider, err := oidc.NewProvider(ctx, i.cfg.Issuer)
	if err != nil {
		return "", err
	}
	var metadata oidc.ProviderConfig
	if err := provider.Claims(&metadata); err != nil {
		return "", err
	}
	if !i.cfg.Is(metadata.IssuerURL) {
		return "", fmt.Errorf("the issuer %s calls itself %q", i.cfg.Issuer, metadata.IssuerURL)
	}
	return metadata.JWKSURL, nil
}
