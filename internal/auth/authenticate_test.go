package auth

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/problem"
)

func wantRefused(t *testing.T, a *Authenticator, header string, code problem.Code) {
	t.Helper()
	caller, err := a.Authenticate(t.Context(), header)
	if caller != nil || !problem.Is(err, code) {
		t.Fatalf("Authenticate = %v, %v; want %s", caller, err, code)
	}
	if _, token, _ := strings.Cut(header, " "); len(token) > 8 && strings.Contains(err.Error(), token) {
		t.Errorf("the error holds the token: %v", err)
	}
}

func TestStaticTokens(t *testing.T) {
	t.Parallel()
	token, hash := NewToken()
	other, _ := NewToken()
	sum := sha256.Sum256([]byte(token))
	if hex.EncodeToString(sum[:]) != hash {
		t.Fatalf("NewToken's hash %s is not that of its token", hash)
	}
	mine := Grant{Groups: list("finance"), Namespaces: list("acme"), Types: list("*"), Allow: []Verb{Read}}
	a := New(&Config{
		Tokens: []Token{{Subject: "billing", SHA256: sum, Groups: list("finance")}, {Subject: "blank", SHA256: sha256.Sum256(nil)}},
		Grants: []Grant{{Subjects: list("other"), Allow: Verbs}, mine},
	})

	for _, header := range list("Bearer "+token, "bearer  "+token+" ") {
		got, err := a.Authenticate(t.Context(), header)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(&Caller{Identity: Identity{Subject: "billing", Groups: list("finance")}, Grants: []Grant{mine}}, got); diff != "" {
			t.Error(diff)
		}
	}
	for _, header := range list("", "Bearer", "Bearer ", token, "Basic "+token, "Bearer "+other, "Bearer "+hash, "Bearer a.b.c") {
		wantRefused(t, a, header, problem.Unauthenticated)
	}
}

func TestOnlyANilConfigLetsEveryoneIn(t *testing.T) {
	t.Parallel()
	caller, err := New(nil).Authenticate(t.Context(), "")
	if err != nil || caller.Subject != "anonymous" {
		t.Fatalf("Authenticate = %v, %v", caller, err)
	}
	for _, verb := range Verbs {
		if !caller.MayAll(verb, "acme") {
			t.Errorf("anonymous may not %s", verb)
		}
	}
	wantRefused(t, New(&Config{}), "", problem.Unauthenticated)
}

func TestAnIdentityIsRecalledWithTheGrantsThatItHasNow(t *testing.T) {
	a := New(&Config{
		Tokens: []Token{{Subject: "ada", Groups: list("dev")}},
		OIDC:   []OIDC{{Name: "ci"}},
		Grants: []Grant{
			{Groups: list("dev", "ci:dev", "gone:dev"), Namespaces: list("dev"), Types: list("*"), Allow: Verbs},
			{Groups: list("dba"), Namespaces: list("prod"), Types: list("*"), Allow: Verbs},
		},
	})
	for _, c := range []struct {
		id   Identity
		want int
	}{
		{Identity{Subject: "ada", Groups: list("dev", "dba")}, 1},
		{Identity{Subject: "bob", Groups: list("dev")}, 0},
		{Identity{Subject: "ci:job", Groups: list("ci:dev"), Issued: true, Prefix: "ci:"}, 1},
		{Identity{Subject: "gone:job", Groups: list("gone:dev"), Issued: true, Prefix: "gone:"}, 0},
		{Identity{Subject: "ada", Groups: list("dev"), Issued: true}, 0},
	} {
		if got := a.Recall(c.id).Grants; len(got) != c.want {
			t.Errorf("%+v has %+v", c.id, got)
		}
	}
}
