package auth

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/problem"
)

func TestClaimPaths(t *testing.T) {
	t.Parallel()
	i := startIssuer(t)
	var payload claims
	if err := json.Unmarshal([]byte(`{
		"realm_access": {"roles": ["nested"]},
		"resource_access": {"my.app": {"roles": ["of an app"]}},
		"https://example.com/groups": ["at a URL"],
		"kubernetes.io": {"namespace": "acme", "serviceaccount": {"name": "deployer"}},
		"both.ways": ["whole name"], "both": {"ways": ["path"]}
	}`), &payload); err != nil {
		t.Fatal(err)
	}
	header := i.header(i.key.Load(), payload)
	for path, want := range map[string][]string{
		"realm_access.roles":           {"nested"},
		"resource_access.my.app.roles": {"of an app"},
		"https://example.com/groups":   {"at a URL"},
		"kubernetes.io.namespace":      {"acme"},
		"both.ways":                    {"whole name"},
		"realm_access":                 nil,
		"realm_access.roles.0":         nil,
		"realm_access.":                nil,
		".roles":                       nil,
	} {
		a := accepting(OIDC{Issuer: i.URL, SubjectClaim: "kubernetes.io.serviceaccount.name", GroupsClaim: path})
		if diff := cmp.Diff(&Caller{Identity: Identity{Subject: "deployer", Groups: want, Issued: true}}, wantAccepted(t, a, header)); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
	}
}

func TestASubjectThatIsNotVerifiedIsRefused(t *testing.T) {
	t.Parallel()
	i := startIssuer(t)
	key := i.key.Load()
	for _, claim := range list("email", "phone_number", "https://example.com/email") {
		a := accepting(OIDC{Issuer: i.URL, SubjectClaim: claim})
		for _, flag := range []any{false, "false", "False", "FALSE", 0, "0", "no", "", []any{false}, []any{true, false}} {
			wantRefused(t, a, i.header(key, claims{claim: "someone", claim + "_verified": flag}), problem.Unauthenticated)
		}
		for _, flag := range []any{nil, true, "true", "True", 1, "1", "yes", []any{"true"}} {
			wantAccepted(t, a, i.header(key, claims{claim: "someone", claim + "_verified": flag}))
		}
	}
	nested := claims{"user": claims{"email": "someone", "email_verified": false}, "email_verified": false}
	wantRefused(t, accepting(OIDC{Issuer: i.URL, SubjectClaim: "user.email"}), i.header(key, nested), problem.Unauthenticated)
	wantAccepted(t, accepting(OIDC{Issuer: i.URL}), i.header(key, nested)) // sub is the issuer's own choice
}
