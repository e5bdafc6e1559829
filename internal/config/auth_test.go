package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/auth"
)

func TestSeveralIssuers(t *testing.T) {
	t.Parallel()
	got := mustParse(t, `
auth:
  oidc:
    - {issuer: "https://id.example.com/", audience: gate}
    - {name: cluster, issuer: "http://cluster", audience: gate, jwks_url: "https://api/keys", ca_file: ca.crt, token_file: token}
    - {name: local, issuer: "http://[::1]:8001", audience: gate, token_file: /token}
fleets: {baseline: {repo: repo, namespaces: ["*"]}}`, nil)
	want := &auth.Config{Fleets: []string{"baseline"}, OIDC: []auth.OIDC{
		{Issuer: "https://id.example.com/", Audience: "gate"},
		{Name: "cluster", Issuer: "http://cluster", Audience: "gate", JWKSURL: "https://api/keys", CAFile: "/etc/gate/ca.crt", TokenFile: "/etc/gate/token"},
		{Name: "local", Issuer: "http://[::1]:8001", Audience: "gate", TokenFile: "/token"},
	}}
	if diff := cmp.Diff(want, got.Auth); diff != "" {
		t.Error(diff)
	}
}

func TestIssuerFaults(t *testing.T) {
	t.Parallel()
	const a, b = "issuer: 'https://a', audience: gate", "issuer: 'https://b', audience: gate"
	const named = "oidc: {name: ci, " + a + "}"
	hash := "sha256: " + strings.Repeat("a", 64)
	for _, tt := range []struct{ section, want string }{
		{"oidc: []", "oidc must not be empty"},
		{"oidc: [{" + a + "}, {" + b + "}]", "oidc[1] must have a name"},
		{"oidc: [{name: ci, " + a + "}, {name: ci, " + b + "}]", "oidc[1] has the name of oidc[0] too"},
		{"oidc: [{" + a + "}, {name: ci, issuer: 'https://a/', audience: other}]", "oidc[1] has the issuer of oidc[0] too"},
		{"oidc: {name: fleet, " + a + "}", "cannot have the name fleet"},
		{"oidc: {name: 'ci:x', " + a + "}", "name must be 1 to 63"},
		{"oidc: {issuer: 'HTTP://a', audience: gate, token_file: t}", "would send its token in the clear"},
		{"oidc: {jwks_url: 'http://a', token_file: t, " + a + "}", "would send its token in the clear"},
		{"tokens: [{subject: 'ci:x', " + hash + "}], " + named, "subject must not start with an issuer's name"},
		{"tokens: [{subject: x, groups: ['ci:x'], " + hash + "}], " + named, "groups[0] must not start with an issuer's name"},
		{"grants: [{subjects: ['*'], namespaces: [a], types: [a], allow: [read]}], " + named, "none starts with an issuer's name, as in ci:*"},
	} {
		_, err := Parse(fmt.Appendf(nil, "version: 1\nauth: {%s}", tt.section), "c", env{}.options())
		if err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s:\n got %v\nwant %s", tt.section, err, tt.want)
		}
	}
}

func TestIssuersFromVariablesThatAreNotSet(t *testing.T) {
	t.Parallel()
	options := env{}.options()
	options.Lenient = true
	_, err := Parse([]byte(`
version: 1
auth:
  oidc:
    - {name: "${env.A}", issuer: "${env.A_URL}", audience: gate, token_file: token}
    - {name: "${env.B}", issuer: "${env.B_URL}", audience: gate}
    - {name: c, issuer: "http://c", jwks_url: "${env.C_KEYS}", audience: gate, token_file: token}
  grants: [{subjects: ["a:*"], namespaces: [a], types: [a], allow: [read]}]`), "c", options)
	if err != nil {
		t.Error(err)
	}
}
