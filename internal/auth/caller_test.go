package auth

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func list(items ...string) []string { return items }

func TestGrants(t *testing.T) {
	t.Parallel()
	grants := []Grant{
		{Subjects: list("billing"), Namespaces: list("acme-*"), Types: list("folder", "team_*"), Allow: []Verb{Write}},
		{Groups: list("sre-*"), Namespaces: list("ops"), Types: list("*"), Allow: []Verb{Admin, Reveal}},
		{Subjects: list("billing"), Namespaces: list("bare"), Allow: Verbs},
		{Subjects: list("billing"), Types: list("nowhere"), Allow: Verbs},
		{Subjects: list("billing"), Namespaces: list("["), Types: list("*")},
		{Namespaces: list("*"), Types: list("*"), Allow: Verbs},
	}
	billing := newCaller(Identity{Subject: "billing"}, grants)
	oncall := newCaller(Identity{Subject: "oncall", Groups: list("staff", "sre-eu")}, grants)
	stranger := newCaller(Identity{Subject: "sre-eu", Groups: list("billing")}, grants)

	for name, tc := range map[string]struct{ got, want bool }{
		"granted verb":                {billing.May(Write, "acme-eu", "team_member"), true},
		"write implies read":          {billing.May(Read, "acme-eu", "folder"), true},
		"write does not imply import": {billing.May(Import, "acme-eu", "folder"), false},
		"write does not imply reveal": {billing.May(Reveal, "acme-eu", "folder"), false},
		"other namespace":             {billing.May(Read, "acme", "folder"), false},
		"other type":                  {billing.May(Read, "acme-eu", "dashboard"), false},
		"grants do not combine":       {billing.May(Read, "bare", "nowhere"), false},
		"by group":                    {oncall.May(Admin, "ops", "folder"), true},
		"admin does not imply read":   {oncall.May(Read, "ops", "folder"), false},
		"a subject is not a group":    {len(stranger.Grants) > 0, false},
		"some type":                   {billing.MayAny(Read, "acme-eu"), true},
		"no type":                     {billing.MayAny(Read, "bare"), false},
		"not every type":              {billing.MayAll(Read, "acme-eu"), false},
		"every type":                  {oncall.MayAll(Admin, "ops"), true},
		"every type elsewhere":        {oncall.MayAll(Admin, "acme-eu"), false},
		"type in some namespace":      {billing.MayType("folder"), true},
		"type in no namespace":        {billing.MayType("nowhere"), false},
		"type with no verb":           {billing.MayType("dashboard"), false},
	} {
		if tc.got != tc.want {
			t.Errorf("%s: got %t, want %t", name, tc.got, tc.want)
		}
	}
}

func TestAGlobTakesASlashAsAnyOtherCharacter(t *testing.T) {
	t.Parallel()
	const subject = "repo:org/app:ref:refs/heads/main"
	for glob, want := range map[string]bool{"*": true, "repo:org/*": true, subject: true, "repo:org?app:*": true, "repo:org/": false, "repo:other/*": false} {
		if got := matches(list(glob), subject); got != want {
			t.Errorf("%s: got %t", glob, got)
		}
	}
	if matches(list("a/b"), "a\x00b") {
		t.Error("another character passes for a slash")
	}
}

func TestQuestionsAgree(t *testing.T) {
	t.Parallel()
	globs := rapid.SliceOfN(rapid.SampledFrom(list("*", "a", "a*", "?", "b", "[")), 0, 2)
	name, verbs := rapid.SampledFrom(list("a", "ab", "b")), rapid.SampledFrom(Verbs)
	grant := rapid.Custom(func(t *rapid.T) Grant {
		return Grant{
			Subjects: globs.Draw(t, "subjects"), Namespaces: globs.Draw(t, "namespaces"),
			Types: globs.Draw(t, "types"), Allow: rapid.SliceOfN(verbs, 0, 3).Draw(t, "allow"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		grants := rapid.SliceOfN(grant, 0, 6).Draw(t, "grants")
		verb, ns, typ := verbs.Draw(t, "verb"), name.Draw(t, "ns"), name.Draw(t, "type")
		c := newCaller(Identity{Subject: "a"}, grants)
		may := c.May(verb, ns, typ)
		if alone := slices.ContainsFunc(grants, func(g Grant) bool { return newCaller(Identity{Subject: "a"}, []Grant{g}).May(verb, ns, typ) }); may != alone {
			t.Errorf("May is %t, but for one grant alone it is %t", may, alone)
		}
		if may && (!c.MayAny(verb, ns) || !c.MayType(typ)) {
			t.Error("May does not imply MayAny and MayType")
		}
		if c.MayAll(verb, ns) && !may {
			t.Error("MayAll does not imply May")
		}
	})
}
