package tenant

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tofugate/tofugate/internal/problem"
)

func TestSharesCredentials(t *testing.T) {
	t.Parallel()
	files := newFixture(t, `
credentials: {file: {path: "${ns}.json"}, public: [org]}
config: {label: "${secret.org}", token: '${secret.token}'}`, surroundings{})
	for ns, text := range map[string]string{
		"a":         `{"token": "1", "org": "a"}`,
		"other-org": `{"org": "b", "token": "1"}`,
		"annotated": `{"token": "1", "org": "a", "note": "unused"}`,
		"own-token": `{"token": "2", "org": "a"}`,
		"lacking":   `{"org": "a"}`,
		"broken":    `{`,
	} {
		files.write(ns+".json", text)
	}
	public := newFixture(t, "credentials: {file: {path: '${ns}.json'}, public: [token]}\nconfig: {label: '${secret.token}'}", surroundings{})
	public.setToken("a", "1")
	public.setToken("b", "2")
	onePlace := newFixture(t, "credentials: {file: {path: all.json}}", surroundings{})
	onePlace.setToken("all", "1")
	none := newFixture(t, "", surroundings{})
	none.provider.Name = "other"

	for _, tc := range []struct {
		f    *fixture
		b    Key
		want bool
	}{
		{files, files.key("other-org"), true},
		{files, files.key("annotated"), true},
		{files, files.key("own-token"), false},
		{files, files.key("lacking"), false},
		{files, files.key("gone"), false},
		{files, none.key("a"), false},
		{public, public.key("b"), false},
		{onePlace, onePlace.key("b"), true},
		{none, none.key("b"), true},
	} {
		if got, err := tc.f.SharesCredentials(t.Context(), tc.f.key("a"), tc.b); got != tc.want || err != nil || tc.f.starts() != 0 {
			t.Errorf("a and %s: got %t, %v and %d processes; want %t", tc.b.Namespace, got, err, tc.f.starts(), tc.want)
		}
	}

	_, err := files.SharesCredentials(t.Context(), files.key("a"), files.key("broken"))
	if !problem.Is(err, problem.Unavailable) || strings.Contains(problem.From(err).Detail, "broken") {
		t.Errorf("with an unreadable secret: got %v", err)
	}
	files.call("other-org")
	files.write("other-org.json", "{")
	if got, err := files.SharesCredentials(t.Context(), files.key("a"), files.key("other-org")); !got || err != nil {
		t.Errorf("with an unreadable secret that is in hand: got %t, %v", got, err)
	}
}

func TestBackends(t *testing.T) {
	t.Parallel()
	of := func(f *fixture, namespace, token string) []string {
		f.setToken(namespace, token)
		loan := f.borrow(namespace)
		defer loan.Release()
		return loan.Backends()
	}
	overlap := func(a, b []string) bool {
		return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
	}
	one, replica := newFixture(t, fromFiles, surroundings{}), newFixture(t, fromFiles, surroundings{})
	shared, named := newFixture(t, "", surroundings{}), newFixture(t, "config: {label: '${ns}'}", surroundings{})
	a := of(one, "a", "1")
	got := map[string]bool{
		"rotated, on another replica": overlap(a, of(replica, "a", "2")),
		"copied secret":               overlap(a, of(one, "copy", "1")),
		"other secret":                overlap(a, of(one, "b", "3")),
		"no credentials":              overlap(of(shared, "a", ""), of(shared, "b", "")),
		"config names the namespace":  overlap(of(named, "a", ""), of(named, "b", "")),
	}
	want := map[string]bool{
		"rotated, on another replica": true, "copied secret": true, "other secret": false,
		"no credentials": true, "config names the namespace": false,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDigestKeepsPartsApart(t *testing.T) {
	t.Parallel()
	parts := rapid.SliceOfN(rapid.StringMatching(`[01:]{0,3}`), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		a, b := parts.Draw(t, "a"), parts.Draw(t, "b")
		if (digest(a...) == digest(b...)) != slices.Equal(a, b) {
			t.Errorf("%q and %q", a, b)
		}
	})
}
