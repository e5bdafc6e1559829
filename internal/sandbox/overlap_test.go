package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOverlap(t *testing.T) {
	for pair, want := range map[string]bool{
		"/srv /srv/key":                       true,
		"/ /srv/key":                          true,
		"/srv/data/x /srv/data":               true,
		"/srv/data2 /srv/data":                false,
		"/srv/* /srv/data":                    true,
		"/srv/out-* /srv/data":                false,
		"/srv/out/* /srv/*.json":              false,
		"/srv/creds/* /srv/creds/*.json":      true,
		"/srv/*.pem /srv/*.json":              false,
		"/srv/*/ca.pem /srv/*/secret.json":    false,
		"/srv/acme /srv/*/secret.json":        true,
		"/srv/[a]/x /srv/a/x":                 false,
		"/srv/team-*/x /srv/*-shared/x/token": true,
	} {
		a, b, _ := strings.Cut(pair, " ")
		if Overlap(a, b) != want || Overlap(b, a) != want {
			t.Errorf("%s: want %t", pair, want)
		}
	}
}

func TestOverlapFollowsLinks(t *testing.T) {
	private, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(private, link); err != nil {
		t.Fatal(err)
	}
	if !Overlap(filepath.Join(link, "not", "yet"), private) || Overlap(filepath.Join(link, "a"), filepath.Join(private, "b")) {
		t.Error("the link was not followed")
	}
}

// Two patterns that both stand for one name must be found to overlap.
func TestNoOverlapIsMissed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[ab.]{1,8}`).Draw(t, "name")
		blur := func() string {
			pattern := name
			for range rapid.IntRange(0, 2).Draw(t, "stars") {
				from := rapid.IntRange(0, len(pattern)).Draw(t, "from")
				pattern = pattern[:from] + "*" + pattern[rapid.IntRange(from, len(pattern)).Draw(t, "to"):]
			}
			return pattern
		}
		if a, b := blur(), blur(); !maySpellTheSame(a, b) {
			t.Fatalf("%s and %s are both %s", a, b, name)
		}
	})
}
