package auth

import (
	"context"
	"net/http"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tofugate/tofugate/internal/problem"
)

func TestIssuersCannotPassForEachOther(t *testing.T) {
	t.Parallel()
	staff, ci, cluster := startIssuer(t), startIssuer(t), startIssuer(t)
	anyone := Grant{Subjects: list("*"), Groups: list("*-admins", "c?:*")}
	ofCI := Grant{Subjects: list("ci:deploy*"), Groups: list("ci:sre")}
	a := New(&Config{
		Tokens: []Token{{Subject: "billing"}},
		Fleets: list("baseline"),
		OIDC: []OIDC{
			{Name: "ci", Issuer: ci.URL, Audience: "tofugate"},
			{Issuer: staff.URL, Audience: "tofugate"},
			{Name: "cluster", Issuer: cluster.URL, Audience: "tofugate"},
		},
		Grants: []Grant{anyone, ofCI},
	})
	for _, tt := range []struct {
		issuer *testIssuer
		claims claims
		want   Caller
	}{
		{ci, claims{"sub": "deployer"}, Caller{Identity{"ci:deployer", nil, true, "ci:"}, []Grant{ofCI}}},
		{ci, claims{"sub": "billing", "groups": list("sre", "db-admins")}, Caller{Identity{"ci:billing", list("ci:sre", "ci:db-admins"), true, "ci:"}, []Grant{ofCI}}},
		{cluster, claims{"sub": "deployer", "groups": list("sre")}, Caller{Identity{"cluster:deployer", list("cluster:sre"), true, "cluster:"}, nil}},
		{cluster, claims{"sub": "ci:deployer", "groups": list("ci:sre")}, Caller{Identity{"cluster:ci:deployer", list("cluster:ci:sre"), true, "cluster:"}, nil}},
		{cluster, claims{"sub": "fleet:baseline"}, Caller{Identity{"cluster:fleet:baseline", nil, true, "cluster:"}, nil}},
		{staff, claims{"sub": "deployer", "groups": list("sre", "ci:sre")}, Caller{Identity{"deployer", list("sre"), true, ""}, []Grant{anyone}}},
		{staff, claims{"sub": "fleet:of-trucks"}, Caller{Identity{"fleet:of-trucks", nil, true, ""}, []Grant{anyone}}},
	} {
		if diff := cmp.Diff(&tt.want, wantAccepted(t, a, tt.issuer.header(tt.issuer.key.Load(), tt.claims))); diff != "" {
			t.Errorf("%v: %s", tt.claims, diff)
		}
	}
	for _, subject := range list("ci:deployer", "billing", "fleet:baseline") {
		wantRefused(t, a, staff.header(staff.key.Load(), claims{"sub": subject}), problem.Unauthenticated)
	}
	wantRefused(t, a, ci.header(cluster.key.Load(), nil), problem.Unauthenticated)
}

func TestAnIssuerThatHangsHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	hung, sound := unstartedIssuer(t), startIssuer(t)
	asked, release := make(chan struct{}, 1), make(chan struct{})
	hung.Config.Handler = http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		hung.requests.Add(1)
		select {
		case asked <- struct{}{}:
		default:
		}
		<-release
	})
	hung.Start()
	defer close(release)
	a := New(&Config{OIDC: []OIDC{
		{Name: "hung", Issuer: hung.URL, Audience: "tofugate"},
		{Name: "sound", Issuer: sound.URL, Audience: "tofugate"},
	}})
	wantAccepted(t, a, sound.header(sound.key.Load(), nil))
	if n := hung.requests.Load(); n != 0 {
		t.Fatalf("the other issuer got %d requests", n)
	}

	ctx, giveUp := context.WithCancel(t.Context())
	var waiting sync.WaitGroup
	defer waiting.Wait()
	defer giveUp()
	waiting.Go(func() {
		if _, err := a.Authenticate(ctx, hung.header(hung.key.Load(), nil)); !problem.Is(err, problem.Unavailable) {
			t.Errorf("a caller of the issuer that hangs got %v", err)
		}
	})
	<-asked
	sound.key.Store(newKey("two"))
	eventuallyAccepted(t, a, sound.header(sound.key.Load(), nil))
}
